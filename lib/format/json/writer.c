/* JSON and NDJSON out: an object for each row, on a line of its own. */
#include "format/json/writer.h"

#include "column/print.h"
#include "column/shape.h"
#include "column/text_facts.h"
#include "format/json/nest.h"
#include "format/openers.h"
#include "format/rows/rows.h"

void tv_json_add_string(struct tv_bytes *out, const char *text, size_t n_bytes)
{
    static const char letters[] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
    tv_bytes_add_char(out, '"');
    size_t n_done = 0;
    for (size_t i = 0; i < n_bytes; i++) {
        const uint8_t c = (uint8_t)text[i];
        if (c >= ' ' && c != '"' && c != '\\') continue;
        tv_bytes_add(out, text + n_done, i - n_done);
        n_done = i + 1;
        if (letters[c])
            tv_bytes_add(out, (const char[]){'\\', letters[c]}, 2);
        else
            tv_bytes_printf(out, "\\u%04x", c);
    }
    tv_bytes_add(out, text + n_done, n_bytes - n_done);
    tv_bytes_add_char(out, '"');
}

/* JSON has no NaN or infinity. As strings, they at least stay apart from null. A verbatim number is mended
 * where JSON is stricter: .5 and 5.e3 get a zero. */
static void add_number(struct tv_bytes *out, const char *text, size_t n_bytes)
{
    if (n_bytes == 0 || text[n_bytes - 1] > '9') {
        tv_json_add_string(out, text, n_bytes);
        return;
    }
    const char *const point = memchr(text, '.', n_bytes);
    const size_t n_whole = point ? (size_t)(point - text) : n_bytes;
    tv_bytes_add(out, text, n_whole);
    if (!point) return;
    tv_bytes_add_text(out, point == text || point[-1] == '-' ? "0." : ".");
    if (n_whole + 1 == n_bytes || point[1] > '9') tv_bytes_add_char(out, '0');
    tv_bytes_add(out, point + 1, n_bytes - n_whole - 1);
}

static void escape(const struct tv_dialect *dialect, struct tv_bytes *out, enum tv_type_id type,
                   const char *text, size_t n_bytes)
{
    (void)dialect;
    if (type == TV_BOOL)
        tv_bytes_add_text(out, n_bytes == strlen("true") ? "true" : "false");
    else if (tv_type_is_number(&(struct tv_type){.id = type}))
        add_number(out, text, n_bytes);
    else
        tv_json_add_string(out, text, n_bytes);
}

void tv_json_add_value(struct tv_bytes *out, const struct tv_field *field, const union tv_cell *cell,
                       struct tv_bytes *scratch)
{
    const enum tv_type_id id = field->type.id;
    if (id == TV_INT || id == TV_DEC || tv_field_list(field)) {
        tv_print_cell(out, field, cell);
    } else if (id == TV_STR) {
        escape(NULL, out, tv_field_is_verbatim(field) ? field->text.id : id, tv_str_data(&cell->str),
               tv_str_size(&cell->str));
    } else {
        scratch->size = 0;
        tv_print_cell(scratch, field, cell);
        out->failed |= scratch->failed;
        if (!out->failed) escape(NULL, out, id, scratch->size > 0 ? scratch->data : "", scratch->size);
    }
}

void tv_json_spell_values(struct tv_dialect *dialect)
{
    dialect->escape = escape;
    dialect->plain_numbers = dialect->plain_bools = dialect->plain_lists = true;
    dialect->null_text = "null";
}

static tv_status open_writer(const struct tv_write_request *request, struct tv_dialect dialect,
                             const char *opening, struct tv_writer **out, struct tv_error *err)
{
    tv_json_spell_values(&dialect);
    dialect.leads = tv_arena_array(request->arena, request->schema->n_fields, sizeof *dialect.leads);
    TV_NEED(dialect.leads, err);

    TV_AUTO_BYTES struct tv_bytes text = {0};
    for (size_t i = 0; i < request->schema->n_fields; i++) {
        if (i > 0) tv_bytes_add_char(&text, ',');
        tv_dialect_add_text(&dialect, &text, request->schema->fields[i].name);
        tv_bytes_add_char(&text, ':');
        dialect.leads[i] = tv_bytes_keep(&text, request->arena);
        TV_NEED(dialect.leads[i], err);
        text.size = 0;
    }
    tv_bytes_add_text(&text, opening);
    return tv_rows_open_writer(request, &dialect, &text, out, err);
}

static tv_status open_array_writer(const struct tv_write_request *request, struct tv_writer **out,
                                   struct tv_error *err)
{
    const struct tv_dialect array = {
        .row_start = ",\n{", .n_joint_bytes = 1, .row_end = "}", .tail = "\n]\n"};
    return open_writer(request, array, "[", out, err);
}

static tv_status open_line_writer(const struct tv_write_request *request, struct tv_writer **out,
                                  struct tv_error *err)
{
    return open_writer(request, (struct tv_dialect){.row_start = "{", .row_end = "}\n"}, "", out, err);
}

tv_status tv_json_open_writer(const struct tv_write_request *request, struct tv_writer **out,
                              struct tv_error *err)
{
    return tv_open_nesting_objects(open_array_writer, request, out, err);
}

tv_status tv_ndjson_open_writer(const struct tv_write_request *request, struct tv_writer **out,
                                struct tv_error *err)
{
    return tv_open_nesting_objects(open_line_writer, request, out, err);
}
