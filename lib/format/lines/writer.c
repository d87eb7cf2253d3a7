/* --to lines and --to nul: the values of one column as they are, each followed by a terminator. */
#include "column/print.h"
#include "format/openers.h"

#include <inttypes.h>

struct lines_writer {
    struct tv_writer base;
    const struct tv_field *field;
    struct tv_output *output;
    const char *null_text;
    char terminator;
    uint64_t n_rows;
};

/* Comes before the encoded rows. A value that holds the terminator follows them, so that they are written
 * before the error wherever their batch ends. */
struct run_header {
    size_t n_rows;
    size_t n_bytes;
};

static tv_status encode(struct tv_writer *base, void *local, struct tv_batch *batch, struct tv_bytes *out,
                        struct tv_error *err)
{
    (void)local;
    const struct lines_writer *const writer = (const struct lines_writer *)base;
    const struct tv_vector *const values = batch->columns[0];
    const bool is_text = writer->field->type.id == TV_STR && values->storage == TV_STORE_STR;
    struct run_header header = {0};
    tv_bytes_add(out, &header, sizeof header);
    for (; header.n_rows < batch->n_rows; header.n_rows++) {
        const size_t start = out->size, row = header.n_rows;
        union tv_cell cell;
        if (is_text && (!values->valid || values->valid[row]))
            tv_bytes_add(out, tv_str_data(&values->str[row]), tv_str_size(&values->str[row]));
        else if (tv_vector_get(values, row, &cell))
            tv_print_cell(out, writer->field, &cell);
        else
            tv_bytes_add_text(out, writer->null_text);
        TV_NEED(!out->failed, err);
        if (memchr(out->data + start, writer->terminator, out->size - start)) break;
        tv_bytes_add_char(out, writer->terminator);
        header.n_bytes = out->size - sizeof header;
    }
    TV_NEED(!out->failed, err);
    memcpy(out->data, &header, sizeof header);
    return TV_OK;
}

static tv_status emit(struct tv_writer *base, struct tv_bytes *encoded, struct tv_error *err)
{
    struct lines_writer *const writer = (struct lines_writer *)base;
    struct run_header header;
    memcpy(&header, encoded->data, sizeof header);
    const char *const text = encoded->data + sizeof header;
    TV_TRY(tv_output_write(writer->output, text, header.n_bytes, err));
    writer->n_rows += header.n_rows;
    const size_t n_left = encoded->size - sizeof header - header.n_bytes;
    if (n_left == 0) return TV_OK;
    tv_fail(err, TV_ERR_BAD_INPUT,
            "row %" PRIu64 ", column %s: %s holds a %s, so it would be read as several values",
            writer->n_rows + 1, tv_quote_text(writer->field->name).text,
            tv_quote(text + header.n_bytes, n_left).text, writer->terminator ? "line feed" : "NUL");
    return tv_hint(err, "%stake it out with str_replace_all()",
                   writer->terminator ? "write --to nul, or " : "");
}

static tv_status finish(struct tv_writer *base, struct tv_error *err)
{
    (void)base, (void)err;
    return TV_OK;
}

static tv_status open_writer(const struct tv_write_request *request, char terminator, struct tv_writer **out,
                             struct tv_error *err)
{
    static const struct tv_writer_class class = {.encode = encode, .emit = emit, .finish = finish};
    if (request->schema->n_fields != 1) {
        tv_fail(err, TV_ERR_USAGE, "--to %s writes one column, and the table has %zu",
                terminator ? "lines" : "nul", request->schema->n_fields);
        return tv_hint(err, "choose it with tv-select, or write several with tv-write --to tsv --no-header");
    }
    const char *const null_text = request->options->null_text ? request->options->null_text : "";
    if (terminator && strchr(null_text, terminator))
        return tv_fail(err, TV_ERR_USAGE, "--null %s holds a line feed", tv_quote_text(null_text).text);
    struct lines_writer *const writer = TV_NEW(request->arena, struct lines_writer);
    TV_NEED(writer, err);
    *writer = (struct lines_writer){.base.class = &class,
                                    .field = request->schema->fields,
                                    .output = request->output,
                                    .null_text = null_text,
                                    .terminator = terminator};
    *out = &writer->base;
    return TV_OK;
}

tv_status tv_lines_open_writer(const struct tv_write_request *request, struct tv_writer **out,
                               struct tv_error *err)
{
    return open_writer(request, '\n', out, err);
}

tv_status tv_nul_open_writer(const struct tv_write_request *request, struct tv_writer **out,
                             struct tv_error *err)
{
    return open_writer(request, '\0', out, err);
}
