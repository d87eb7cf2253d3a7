/* The table for reading. No line can be drawn before every width is known, so the rows to show wait in a
 * spool, and the others are only counted. Live rows are drawn at once, below a new header if a column has
 * grown. */
#include "base/spool.h"
#include "render/terminal/grid.h"
#include "render/writers.h"

/* The header, the footer, and the prompts above and below. */
#define LINES_BESIDE_ROWS ((size_t)7)
#define MIN_ROWS ((size_t)5)
#define SPOOL_MEMORY_BYTES ((size_t)8 << 20)
#define FLUSH_BYTES ((size_t)1 << 16)

struct terminal_writer {
    struct tv_writer base;
    struct tv_grid grid;
    struct tv_output *output;
    struct tv_spool *spool; /* NULL for live rows */
    bool has_drawn;
    uint64_t n_rows;
    uint64_t n_rows_shown;
    _Atomic uint64_t n_rows_wanted; /* still */
};

/* What comes before a batch's rows, as encoded and in the spool. */
struct run_header {
    uint64_t n_rows; /* as encoded, also counting those left out */
    uint64_t n_bytes;
};

static tv_status terminal_encode(struct tv_writer *base, void *local, struct tv_batch *batch,
                                 struct tv_bytes *out, struct tv_error *err)
{
    struct terminal_writer *const writer = (struct terminal_writer *)base;
    const uint64_t n_wanted = atomic_load(&writer->n_rows_wanted);
    const struct run_header header = {.n_rows = batch->n_selected};
    tv_bytes_add(out, &header, sizeof header);
    for (size_t i = 0; i < TV_MIN(batch->n_selected, n_wanted); i++) {
        for (size_t column = 0; column < writer->grid.n_measured; column++) {
            union tv_cell value;
            const bool valid = tv_vector_get(batch->columns[column], tv_batch_row(batch, i), &value);
            tv_grid_encode(&writer->grid, column, valid ? &value : NULL, local, out);
        }
    }
    TV_NEED(!out->failed, err);
    return TV_OK;
}

static tv_status flush(const struct terminal_writer *writer, struct tv_bytes *lines, struct tv_error *err)
{
    TV_NEED(!lines->failed, err);
    const size_t n_bytes = lines->size;
    lines->size = 0;
    return tv_output_write(writer->output, lines->data, n_bytes, err);
}

static tv_status draw_live(struct terminal_writer *writer, const char *row, size_t n_rows,
                           struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes lines = {0};
    for (size_t i = 0; i < n_rows; i++) {
        tv_grid_measure(&writer->grid, row);
        if (tv_grid_refit(&writer->grid) || !writer->has_drawn) tv_grid_draw_header(&writer->grid, &lines);
        writer->has_drawn = true;
        row = tv_grid_draw_row(&writer->grid, row, &lines);
    }
    return flush(writer, &lines, err);
}

static tv_status terminal_emit(struct tv_writer *base, struct tv_bytes *encoded, struct tv_error *err)
{
    struct terminal_writer *const writer = (struct terminal_writer *)base;
    struct run_header header;
    memcpy(&header, encoded->data, sizeof header);
    writer->n_rows += header.n_rows;
    const uint64_t n_wanted = atomic_load(&writer->n_rows_wanted);
    header.n_rows = TV_MIN(header.n_rows, n_wanted);
    if (header.n_rows == 0) return TV_OK;
    atomic_store(&writer->n_rows_wanted, n_wanted - header.n_rows);
    writer->n_rows_shown += header.n_rows;

    const char *const rows = encoded->data + sizeof header;
    if (!writer->spool) return draw_live(writer, rows, header.n_rows, err);
    const char *end = rows;
    for (size_t i = 0; i < header.n_rows; i++)
        end = tv_grid_measure(&writer->grid, end);
    header.n_bytes = (uint64_t)(end - rows);
    TV_TRY(tv_spool_append(writer->spool, &header, sizeof header, NULL, err));
    return tv_spool_append(writer->spool, rows, header.n_bytes, NULL, err);
}

static tv_status draw_run(const struct terminal_writer *writer, uint64_t *offset, struct tv_bytes *lines,
                          struct tv_error *err)
{
    struct run_header header;
    TV_TRY(tv_spool_read_at(writer->spool, *offset, &header, sizeof header, err));
    TV_AUTO_FREE char *rows = tv_alloc(header.n_bytes, 1);
    TV_NEED(rows, err);
    TV_TRY(tv_spool_read_at(writer->spool, *offset + sizeof header, rows, header.n_bytes, err));
    *offset += sizeof header + header.n_bytes;
    const char *row = rows;
    for (size_t i = 0; i < header.n_rows; i++) {
        row = tv_grid_draw_row(&writer->grid, row, lines);
        if (lines->size >= FLUSH_BYTES) TV_TRY(flush(writer, lines, err));
    }
    return TV_OK;
}

static tv_status terminal_finish(struct tv_writer *base, struct tv_error *err)
{
    struct terminal_writer *const writer = (struct terminal_writer *)base;
    TV_AUTO_BYTES struct tv_bytes lines = {0};
    tv_grid_fit(&writer->grid);
    if (!writer->has_drawn) tv_grid_draw_header(&writer->grid, &lines);
    for (uint64_t offset = 0; writer->spool && offset < tv_spool_size(writer->spool);)
        TV_TRY(draw_run(writer, &offset, &lines, err));
    tv_grid_draw_footer(&writer->grid, writer->n_rows, writer->n_rows_shown, &lines);
    return flush(writer, &lines, err);
}

static void terminal_release_local(void *local)
{
    tv_bytes_release(local);
}

static void terminal_release(struct tv_writer *base)
{
    tv_spool_free(((struct terminal_writer *)base)->spool);
}

static const struct tv_writer_class terminal_class = {
    .accepts = TV_ACCEPTS_SELECTION | TV_ACCEPTS_ENCODED,
    .local_size = sizeof(struct tv_bytes),
    .encode = terminal_encode,
    .emit = terminal_emit,
    .finish = terminal_finish,
    .release_local = terminal_release_local,
    .release = terminal_release,
};

static uint64_t rows_to_show(const struct tv_window *window, struct tv_count max_rows, bool is_live)
{
    if (max_rows.given) return max_rows.value;
    if (is_live) return UINT64_MAX;
    return TV_MAX(window->height, MIN_ROWS + LINES_BESIDE_ROWS) - LINES_BESIDE_ROWS;
}

tv_status tv_terminal_open_writer(const struct tv_write_request *request, struct tv_writer **out,
                                  struct tv_error *err)
{
    const struct tv_write_options *const options = request->options;
    struct terminal_writer *const writer = TV_NEW(request->arena, struct terminal_writer);
    TV_NEED(writer, err);
    writer->base.class = &terminal_class;
    writer->output = request->output;
    writer->grid = (struct tv_grid){
        .schema = request->schema,
        .window = tv_window_of(request->output),
        .null_text = options->null_text ? options->null_text : "null",
        .has_header = !options->no_header,
    };
    atomic_init(&writer->n_rows_wanted,
                rows_to_show(&writer->grid.window, options->max_rows, request->is_live));
    TV_NEED(tv_grid_init(&writer->grid, request->arena), err);
    TV_NEED(request->is_live || (writer->spool = tv_spool_new(request->context, SPOOL_MEMORY_BYTES)), err);
    *out = &writer->base;
    return TV_OK;
}
