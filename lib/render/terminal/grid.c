#include "render/terminal/grid.h"

#include "column/print.h"
#include "column/text_facts.h"

#define GAP "  "
#define GAP_WIDTH (sizeof GAP - 1)
/* Columns are narrowed this far before any is left out. */
#define MIN_CAP ((size_t)14)
/* Off a terminal nothing is cut: a cell wider than this pushes its own row out of line. */
#define MAX_ALIGNED_WIDTH ((size_t)80)
/* A float that is cut keeps its point, two decimals and the ellipsis. */
#define MIN_CUT_TAIL ((size_t)4)

/* A cell, as it waits to be drawn. Its text follows it, with no alignment. */
struct cell {
    size_t n_bytes;
    size_t width;
    uint32_t tail_width;
    uint16_t min_tail_width;
    uint16_t is_null;
};

/* The width of a number is that of its head, before the point, and its tail. Other cells are all head. */
struct tv_grid_column {
    bool is_number;
    bool is_text;       /* it may be cut anywhere */
    size_t label_width; /* of the name, the type and any null, which line up with the column's edge */
    size_t head_width;
    size_t tail_width;
    size_t min_tail_width;
    size_t width; /* as fitted */
    size_t drawn_width;
};

bool tv_grid_init(struct tv_grid *grid, struct tv_arena *arena)
{
    grid->n_measured = TV_MIN(grid->schema->n_fields, grid->window.width / GAP_WIDTH + 1);
    grid->columns = tv_arena_array(arena, grid->n_measured, sizeof *grid->columns);
    for (size_t i = 0; grid->columns && i < grid->n_measured; i++) {
        const struct tv_field *const field = &grid->schema->fields[i];
        const size_t name_width = tv_display_width(field->name, strlen(field->name));
        const struct tv_type type = tv_field_shown(field).type;
        grid->columns[i].is_number = tv_type_is_number(&type);
        grid->columns[i].is_text = type.id == TV_STR || type.id == TV_FACTOR;
        if (grid->has_header)
            grid->columns[i].label_width = TV_MAX(name_width, strlen(tv_field_type_name(field)));
    }
    return grid->columns != NULL;
}

/* Quotes show what would else look like a null, or not be seen. */
static bool needs_quotes(const struct tv_grid *grid, const char *text, size_t n_bytes)
{
    return n_bytes == 0 || text[0] == ' ' || text[n_bytes - 1] == ' ' ||
           (n_bytes == strlen(grid->null_text) && memcmp(text, grid->null_text, n_bytes) == 0);
}

static struct cell add_value(const struct tv_grid *grid, size_t column, const struct tv_bytes *printed,
                             struct tv_bytes *out)
{
    if (grid->columns[column].is_number) {
        const char *const point = memchr(printed->data, '.', printed->size);
        const uint16_t tail_width = point ? (uint16_t)(printed->data + printed->size - point) : 0;
        const bool may_cut = tv_field_shown(&grid->schema->fields[column]).type.id == TV_FLOAT &&
                             !memchr(printed->data, 'e', printed->size);
        tv_bytes_add(out, printed->data, printed->size);
        return (struct cell){.width = printed->size,
                             .tail_width = tail_width,
                             .min_tail_width = may_cut ? TV_MIN(tail_width, MIN_CUT_TAIL) : tail_width};
    }
    const size_t n_quotes = needs_quotes(grid, printed->data, printed->size);
    tv_display_repeat(out, "\"", n_quotes);
    const size_t width = tv_display_add(out, printed->data, printed->size, grid->window.width);
    tv_display_repeat(out, "\"", n_quotes);
    return (struct cell){.width = width + 2 * n_quotes};
}

void tv_grid_encode(const struct tv_grid *grid, size_t column, const union tv_cell *value,
                    struct tv_bytes *scratch, struct tv_bytes *out)
{
    const size_t start = out->size;
    struct cell cell = {.is_null = true};
    tv_bytes_add(out, &cell, sizeof cell);
    if (value) {
        scratch->size = 0;
        tv_print_cell(scratch, &grid->schema->fields[column], value);
        out->failed |= scratch->failed;
        if (!out->failed) cell = add_value(grid, column, scratch, out);
    } else {
        cell.width = tv_display_add(out, grid->null_text, strlen(grid->null_text), grid->window.width);
    }
    if (out->failed) return;
    cell.n_bytes = out->size - start - sizeof cell;
    memcpy(out->data + start, &cell, sizeof cell);
}

/* Returns the cell's text, and moves *row past it. */
static const char *take_cell(const char **row, struct cell *cell)
{
    const char *const text = *row + sizeof *cell;
    memcpy(cell, *row, sizeof *cell);
    *row = text + cell->n_bytes;
    return text;
}

const char *tv_grid_measure(struct tv_grid *grid, const char *row)
{
    for (size_t i = 0; i < grid->n_measured; i++) {
        struct tv_grid_column *const column = &grid->columns[i];
        struct cell cell;
        take_cell(&row, &cell);
        if (cell.is_null) {
            column->label_width = TV_MAX(column->label_width, cell.width);
            continue;
        }
        column->head_width = TV_MAX(column->head_width, cell.width - cell.tail_width);
        column->tail_width = TV_MAX(column->tail_width, cell.tail_width);
        column->min_tail_width = TV_MAX(column->min_tail_width, cell.min_tail_width);
    }
    return row;
}

static size_t capped_width(const struct tv_grid_column *column, size_t cap)
{
    const size_t whole = TV_MAX(column->label_width, column->head_width + column->tail_width);
    const size_t least = column->is_text ? 0 : column->head_width + column->min_tail_width;
    return TV_MAX(TV_MIN(whole, cap), TV_MAX(least, 1));
}

static size_t count_fitting(const struct tv_grid *grid, size_t cap)
{
    size_t width = 0;
    for (size_t i = 0; i < grid->n_measured; i++) {
        width += capped_width(&grid->columns[i], cap) + (i > 0 ? GAP_WIDTH : 0);
        if (width > grid->window.width) return i;
    }
    return grid->n_measured;
}

/* Shows as many columns as can be, and then gives them all the room there is. */
void tv_grid_fit(struct tv_grid *grid)
{
    size_t cap = grid->window.is_terminal ? TV_MIN(MIN_CAP, grid->window.width) : MAX_ALIGNED_WIDTH;
    const size_t n_fitting = count_fitting(grid, cap);
    grid->n_shown = TV_MIN(TV_MAX(n_fitting, 1), grid->n_measured);
    while (grid->window.is_terminal && cap < grid->window.width &&
           count_fitting(grid, cap + 1) >= grid->n_shown)
        cap++;
    for (size_t i = 0; i < grid->n_shown; i++) {
        struct tv_grid_column *const column = &grid->columns[i];
        column->width = capped_width(column, cap);
        if (column->is_number)
            column->tail_width = TV_MIN(column->tail_width, column->width - column->head_width);
    }
}

bool tv_grid_refit(struct tv_grid *grid)
{
    const size_t n_shown = grid->n_shown;
    tv_grid_fit(grid);
    bool has_changed = grid->n_shown != n_shown;
    for (struct tv_grid_column *column = grid->columns; column < grid->columns + grid->n_shown; column++) {
        has_changed |= column->width != column->drawn_width;
        column->drawn_width = column->width;
    }
    return has_changed;
}

/* Draws text at the column's edge: the right one for numbers. `style` may be NULL. */
static void draw_text(const struct tv_grid *grid, size_t at, const char *text, size_t n_bytes,
                      const char *style, struct tv_bytes *out)
{
    const struct tv_grid_column *const column = &grid->columns[at];
    const size_t n_before =
        column->is_number ? column->width - TV_MIN(column->width, tv_display_width(text, n_bytes)) : 0;
    if (at > 0) tv_bytes_add_text(out, GAP);
    tv_display_repeat(out, " ", n_before);
    if (style) tv_display_style(out, &grid->window, style);
    const size_t width =
        tv_display_add(out, text, n_bytes, grid->window.is_terminal ? column->width : TV_ANY_WIDTH);
    if (style) tv_display_style(out, &grid->window, TV_PLAIN);
    tv_display_pad(out, column->width, n_before + width);
}

static void draw_number(const struct tv_grid *grid, size_t at, const char *text, const struct cell *cell,
                        struct tv_bytes *out)
{
    const struct tv_grid_column *const column = &grid->columns[at];
    const size_t head_width = cell->width - cell->tail_width;
    const size_t max_width = grid->window.is_terminal ? head_width + column->tail_width : TV_ANY_WIDTH;
    if (at > 0) tv_bytes_add_text(out, GAP);
    tv_display_pad(out, column->width - column->tail_width, head_width);
    tv_display_pad(out, column->tail_width, tv_display_add(out, text, cell->n_bytes, max_width) - head_width);
}

void tv_grid_draw_header(const struct tv_grid *grid, struct tv_bytes *out)
{
    const struct tv_field *const fields = grid->schema->fields;
    if (!grid->has_header || grid->n_shown == 0) return;
    for (size_t i = 0; i < grid->n_shown; i++)
        draw_text(grid, i, fields[i].name, strlen(fields[i].name), TV_BOLD, out);
    tv_display_end_line(out);
    for (size_t i = 0; i < grid->n_shown; i++) {
        const char *const type = tv_field_type_name(&fields[i]);
        draw_text(grid, i, type, strlen(type), TV_FAINT, out);
    }
    tv_display_end_line(out);
    tv_display_style(out, &grid->window, TV_FAINT);
    for (size_t i = 0; i < grid->n_shown; i++) {
        if (i > 0) tv_bytes_add_text(out, GAP);
        tv_display_repeat(out, grid->window.is_terminal ? "─" : "-", grid->columns[i].width);
    }
    tv_display_style(out, &grid->window, TV_PLAIN);
    tv_display_end_line(out);
}

const char *tv_grid_draw_row(const struct tv_grid *grid, const char *row, struct tv_bytes *out)
{
    for (size_t i = 0; i < grid->n_measured; i++) {
        struct cell cell;
        const char *const text = take_cell(&row, &cell);
        if (i >= grid->n_shown) continue;
        if (grid->columns[i].is_number && !cell.is_null)
            draw_number(grid, i, text, &cell, out);
        else
            draw_text(grid, i, text, cell.n_bytes, cell.is_null ? TV_FAINT : NULL, out);
    }
    tv_display_end_line(out);
    return row;
}

static void add_more(struct tv_bytes *line, uint64_t count, const char *noun)
{
    tv_bytes_add_text(line, "# ");
    tv_display_count(line, count);
    tv_bytes_printf(line, " more %s%s", noun, count == 1 ? "" : "s");
}

/* Empties `line`. */
static void draw_remark(const struct tv_grid *grid, struct tv_bytes *line, struct tv_bytes *out)
{
    out->failed |= line->failed;
    if (line->size == 0) return;
    tv_display_style(out, &grid->window, TV_FAINT);
    tv_display_add(out, line->data, line->size, grid->window.width);
    tv_display_style(out, &grid->window, TV_PLAIN);
    tv_display_end_line(out);
    line->size = 0;
}

void tv_grid_draw_footer(const struct tv_grid *grid, uint64_t n_rows, uint64_t n_rows_shown,
                         struct tv_bytes *out)
{
    TV_AUTO_BYTES struct tv_bytes line = {0};
    if (n_rows == 0) tv_bytes_add_text(&line, "# no rows");
    if (n_rows > n_rows_shown) {
        add_more(&line, n_rows - n_rows_shown, "row");
        tv_bytes_add_text(&line, ", ");
        tv_display_count(&line, n_rows);
        tv_bytes_add_text(&line, " in all");
    }
    draw_remark(grid, &line, out);

    const size_t n_columns = grid->schema->n_fields;
    if (n_columns > grid->n_shown) add_more(&line, n_columns - grid->n_shown, "column");
    for (size_t i = grid->n_shown; i < n_columns && i - grid->n_shown < grid->window.width; i++)
        tv_bytes_printf(&line, "%s %s", i == grid->n_shown ? ":" : ",", grid->schema->fields[i].name);
    draw_remark(grid, &line, out);
}
