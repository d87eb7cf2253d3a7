#include "format/xlsx/grid.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>

#define BLOCK_BYTES ((size_t)256 << 10)

/* Before a row's fields, which have commas between them. The spool has blocks of rows, each after its size.
 */
struct row_head {
    uint32_t number;
    uint32_t first_column;
    uint32_t last_column;
    size_t n_bytes;
};

void tv_xlsx_grid_release(struct tv_xlsx_grid *grid)
{
    tv_spool_free(grid->spool);
    tv_bytes_release(&grid->rows);
    tv_bytes_release(&grid->merges);
}

static tv_status fail_swollen(const struct tv_xlsx_grid *grid, struct tv_error *err)
{
    tv_fail(err, TV_ERR_CAPACITY,
            "the sheet would swell to over %" PRIu64 " MiB of text, out of all proportion to its file",
            grid->max_bytes >> 20);
    return tv_hint(err, "if it has a stray cell far from the table, leave that out with --range");
}

tv_status tv_xlsx_grid_begin_cell(struct tv_xlsx_grid *grid, struct tv_xlsx_place place, size_t n_bytes,
                                  char **out, struct tv_error *err)
{
    if (grid->n_spooled_bytes + grid->rows.size > grid->max_bytes) return fail_swollen(grid, err);
    char *to = tv_bytes_reserve(&grid->rows, sizeof(struct row_head) + place.column + n_bytes);
    TV_NEED(to, err);
    if (grid->row_number == 0) {
        if (grid->used.last.row == 0) grid->used.first = place;
        grid->used.first.column = TV_MIN(grid->used.first.column, place.column);
        grid->row_start = grid->rows.size;
        grid->row_number = place.row;
        grid->last_column = place.column;
        to = mempcpy(to, &(struct row_head){place.row, place.column, 0, 0}, sizeof(struct row_head));
    }
    for (; grid->last_column < place.column; grid->last_column++)
        *to++ = ',';
    *out = to;
    return TV_OK;
}

tv_status tv_xlsx_grid_end_row(struct tv_xlsx_grid *grid, struct tv_error *err)
{
    struct tv_bytes *const rows = &grid->rows;
    if (grid->row_number == 0) return TV_OK;
    struct row_head head;
    memcpy(&head, rows->data + grid->row_start, sizeof head);
    head.last_column = grid->last_column;
    head.n_bytes = rows->size - grid->row_start - sizeof head;
    memcpy(rows->data + grid->row_start, &head, sizeof head);
    grid->used.last = (struct tv_xlsx_place){head.number, TV_MAX(grid->used.last.column, head.last_column)};
    struct tv_xlsx_area *const table = &grid->table;
    if (table->last.row == 0) table->first = (struct tv_xlsx_place){head.number, head.first_column};
    if (table->last.row > 0 || head.last_column > head.first_column) {
        table->first.column = TV_MIN(table->first.column, head.first_column);
        table->last = (struct tv_xlsx_place){head.number, TV_MAX(table->last.column, head.last_column)};
    }
    grid->row_number = 0;
    if (rows->size < BLOCK_BYTES) return TV_OK;
    TV_TRY(tv_spool_append(grid->spool, &rows->size, sizeof rows->size, NULL, err));
    TV_TRY(tv_spool_append(grid->spool, rows->data, rows->size, NULL, err));
    grid->n_spooled_bytes += rows->size;
    rows->size = 0;
    return TV_OK;
}

bool tv_xlsx_grid_merge(struct tv_xlsx_grid *grid, struct tv_xlsx_area area)
{
    if (area.last.row > area.first.row) tv_bytes_add(&grid->merges, &area, sizeof area);
    return !grid->merges.failed;
}

tv_status tv_xlsx_grid_extent(const struct tv_xlsx_grid *grid, uint32_t least_last_row,
                              struct tv_xlsx_area *out, struct tv_error *err)
{
    const struct tv_xlsx_area *const merges = (const struct tv_xlsx_area *)grid->merges.data;
    *out = grid->used;
    out->last.row = TV_MAX(out->last.row, least_last_row);
    for (size_t i = 0; i < grid->merges.size / sizeof *merges; i++) {
        const struct tv_xlsx_place first = merges[i].first;
        if (first.row <= grid->used.last.row && first.column >= out->first.column &&
            first.column <= out->last.column)
            out->last.row = TV_MAX(out->last.row, merges[i].last.row);
    }
    out->last.row = TV_MIN(out->last.row, grid->range.last.row);
    const uint64_t n_cells =
        (uint64_t)(out->last.row - out->first.row + 1) * (out->last.column - out->first.column + 1);
    return n_cells > grid->max_bytes ? fail_swollen(grid, err) : TV_OK;
}

/* A merged cell that is being repeated. */
struct label {
    uint32_t last_row;
    struct tv_bytes field;
};

struct text {
    struct tv_producer producer;
    struct tv_xlsx_grid *grid;
    struct tv_xlsx_area area;
    uint32_t row; /* the next */

    uint64_t n_spool_bytes; /* read */
    struct tv_bytes block;
    struct tv_text rows; /* what is left of the block */
    bool has_last_block;

    size_t n_merges;      /* begun */
    struct label *labels; /* by column */
    uint32_t last_labelled_row;
    struct tv_bytes lines;
    size_t n_given;
    uint64_t n_bytes; /* in all */
};

/* Takes the head and the fields of the next row, which may have no cell. */
static tv_status take_row(struct text *text, struct row_head *head, const char **fields, struct tv_error *err)
{
    struct tv_xlsx_grid *const grid = text->grid;
    if (text->rows.size == 0 && text->n_spool_bytes < tv_spool_size(grid->spool)) {
        size_t size = 0;
        TV_TRY(tv_spool_read_at(grid->spool, text->n_spool_bytes, &size, sizeof size, err));
        TV_NEED(tv_bytes_reserve(&text->block, size), err);
        TV_TRY(tv_spool_read_at(grid->spool, text->n_spool_bytes + sizeof size, text->block.data, size, err));
        text->n_spool_bytes += sizeof size + size;
        text->rows = (struct tv_text){text->block.data, size};
    } else if (text->rows.size == 0 && !text->has_last_block) {
        text->rows = (struct tv_text){grid->rows.data, grid->rows.size};
        text->has_last_block = true;
    }
    *head = (struct row_head){0};
    if (text->rows.size > 0) memcpy(head, text->rows.bytes, sizeof *head);
    if (head->number != text->row) {
        *head = (struct row_head){text->row, text->area.first.column, text->area.first.column, 0};
        *fields = "";
        return TV_OK;
    }
    *fields = text->rows.bytes + sizeof *head;
    text->rows = (struct tv_text){*fields + head->n_bytes, text->rows.size - sizeof *head - head->n_bytes};
    return TV_OK;
}

static void begin_merges(struct text *text)
{
    const struct tv_xlsx_area *const merges = (const struct tv_xlsx_area *)text->grid->merges.data;
    for (; text->n_merges < text->grid->merges.size / sizeof *merges; text->n_merges++) {
        const struct tv_xlsx_area *const merge = &merges[text->n_merges];
        if (merge->first.row > text->row) return;
        if (merge->first.row < text->row || merge->first.column > text->area.last.column) continue;
        text->labels[merge->first.column].last_row = merge->last.row;
        text->labels[merge->first.column].field.size = 0;
        text->last_labelled_row = TV_MAX(text->last_labelled_row, merge->last.row);
    }
}

/* Some writers leave values under a merged cell, which no one sees. */
static void add_labelled_line(struct text *text, const struct row_head *head, const char *fields)
{
    const char *const end = fields + head->n_bytes;
    for (uint32_t column = text->area.first.column; column <= text->area.last.column; column++) {
        struct tv_text field = {fields, 0};
        if (column >= head->first_column && column <= head->last_column) {
            for (bool is_quoted = false; fields < end && (is_quoted || *fields != ','); fields++)
                is_quoted ^= *fields == '"';
            field.size = (size_t)(fields - field.bytes);
            fields += fields < end;
        }
        struct label *const label = &text->labels[column];
        if (text->row <= label->last_row) {
            if (label->field.size == 0) tv_bytes_add(&label->field, field.bytes, field.size);
            text->lines.failed |= label->field.failed;
            if (label->field.size > 0) field = (struct tv_text){label->field.data, label->field.size};
        }
        tv_bytes_add(&text->lines, field.bytes, field.size);
        tv_bytes_add_char(&text->lines, column < text->area.last.column ? ',' : '\n');
    }
}

static void add_line(struct text *text, const struct row_head *head, const char *fields)
{
    const size_t n_before = head->first_column - text->area.first.column;
    const size_t n_after = text->area.last.column - head->last_column;
    char *const to = tv_bytes_reserve(&text->lines, n_before + head->n_bytes + n_after + 1);
    if (!to) return;
    memset(to, ',', n_before);
    memset(mempcpy(to + n_before, fields, head->n_bytes), ',', n_after);
    text->lines.size += n_before + head->n_bytes + n_after;
    text->lines.data[text->lines.size++] = '\n';
}

static tv_status read_text(struct tv_producer *producer, char *buffer, size_t capacity, size_t *n_read,
                           struct tv_error *err)
{
    struct text *const text = (struct text *)producer;
    if (text->n_given == text->lines.size) text->n_given = text->lines.size = 0;
    for (; text->n_given == 0 && text->lines.size < capacity && text->row <= text->area.last.row;
         text->row++) {
        struct row_head head;
        const char *fields = NULL;
        TV_TRY(take_row(text, &head, &fields, err));
        begin_merges(text);
        if (text->row < text->grid->used.first.row || head.first_column < text->area.first.column ||
            head.last_column > text->area.last.column)
            tv_bytes_add_char(&text->lines, '\n');
        else
            (text->row <= text->last_labelled_row ? add_labelled_line : add_line)(text, &head, fields);
        TV_NEED(!text->lines.failed, err);
    }
    *n_read = TV_MIN(capacity, text->lines.size - text->n_given);
    if (*n_read > 0) memcpy(buffer, text->lines.data + text->n_given, *n_read);
    text->n_given += *n_read;
    text->n_bytes += *n_read;
    return text->n_bytes > text->grid->max_bytes ? fail_swollen(text->grid, err) : TV_OK;
}

static void close_text(struct tv_producer *producer)
{
    struct text *const text = (struct text *)producer;
    for (size_t column = 0; text->labels && column <= text->area.last.column; column++)
        tv_bytes_release(&text->labels[column].field);
    tv_free(text->labels);
    tv_bytes_release(&text->block);
    tv_bytes_release(&text->lines);
    tv_free(text);
}

static int compare_merges(const void *a, const void *b)
{
    const struct tv_xlsx_area *const x = a, *const y = b;
    if (x->first.row != y->first.row) return x->first.row < y->first.row ? -1 : 1;
    return (x->last.row > y->last.row) - (x->last.row < y->last.row);
}

struct tv_producer *tv_xlsx_grid_text(struct tv_xlsx_grid *grid, struct tv_xlsx_area area)
{
    struct text *const text = tv_alloc(1, sizeof *text);
    if (!text) return NULL;
    *text = (struct text){{read_text, close_text},
                          grid,
                          area,
                          area.first.row,
                          .labels = tv_alloc_zeroed(area.last.column + 1, sizeof *text->labels)};
    if (grid->merges.size > 0)
        qsort(grid->merges.data, grid->merges.size / sizeof area, sizeof area, compare_merges);
    if (text->labels) return &text->producer;
    close_text(&text->producer);
    return NULL;
}
