/* logfmt out: every key on every line, with a null as key= and quotes where a value needs them. */
#include "format/json/writer.h"
#include "format/openers.h"
#include "format/rows/rows.h"

static bool is_bare(const char *text, size_t n_bytes)
{
    for (size_t i = 0; i < n_bytes; i++)
        if ((uint8_t)text[i] <= ' ' || text[i] == '=' || text[i] == '"') return false;
    return n_bytes > 0;
}

static void escape(const struct tv_dialect *dialect, struct tv_bytes *out, enum tv_type_id type,
                   const char *text, size_t n_bytes)
{
    (void)dialect, (void)type;
    if (is_bare(text, n_bytes))
        tv_bytes_add(out, text, n_bytes);
    else
        tv_json_add_string(out, text, n_bytes);
}

tv_status tv_logfmt_open_writer(const struct tv_write_request *request, struct tv_writer **out,
                                struct tv_error *err)
{
    const struct tv_schema *const schema = request->schema;
    const struct tv_dialect dialect = {.escape = escape,
                                       .plain_numbers = true,
                                       .null_text = "",
                                       .leads =
                                           tv_arena_array(request->arena, schema->n_fields, sizeof(char *)),
                                       .row_start = "",
                                       .row_end = "\n"};
    TV_NEED(dialect.leads, err);
    for (size_t i = 0; i < schema->n_fields; i++) {
        const char *const name = schema->fields[i].name;
        if (!is_bare(name, strlen(name))) {
            tv_fail(err, TV_ERR_USAGE, "%s cannot be a key of logfmt", tv_quote_text(name).text);
            return tv_hint(err, "give it a name without spaces, quotes or = with tv-rename");
        }
        TV_NEED(dialect.leads[i] = tv_arena_printf(request->arena, "%s%s=", i > 0 ? " " : "", name), err);
    }
    return tv_rows_open_writer(request, &dialect, &(struct tv_bytes){0}, out, err);
}
