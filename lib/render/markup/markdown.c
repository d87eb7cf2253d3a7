/* Markdown out: a pipe table, as GitHub's dialect defines it. */
#include "column/text_facts.h"
#include "format/rows/rows.h"
#include "render/markup/escape.h"
#include "render/writers.h"

static bool is_alphanumeric(char c)
{
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* What stands for the byte at `i`, where Markdown needs more than HTML does; else NULL. */
static const char *replacement(const char *text, size_t n_bytes, size_t i)
{
    static const char *const escaped[128] = {
        ['\\'] = "\\\\", ['`'] = "\\`", ['*'] = "\\*", ['['] = "\\[",   [']'] = "\\]",   ['|'] = "\\|",
        ['~'] = "\\~",   ['$'] = "\\$", ['"'] = "\"",  ['\n'] = "<br>", ['\t'] = "&#9;",
    };
    const uint8_t c = (uint8_t)text[i];
    const bool inside = i > 0 && i + 1 < n_bytes;
    if (c == ' ') return inside ? NULL : "&#32;"; /* A cell is trimmed. */
    /* Within a word an underscore is no emphasis, and unit_price stays readable. */
    if (c == '_')
        return inside && is_alphanumeric(text[i - 1]) && is_alphanumeric(text[i + 1]) ? NULL : "\\_";
    return c < TV_COUNT(escaped) ? escaped[c] : NULL;
}

static void escape(const struct tv_dialect *dialect, struct tv_bytes *out, enum tv_type_id type,
                   const char *text, size_t n_bytes)
{
    (void)dialect;
    (void)type;
    size_t n_done = 0;
    for (size_t i = 0; i < n_bytes; i++) {
        const char *const with = replacement(text, n_bytes, i);
        if (!with) continue;
        tv_markup_escape(out, text + n_done, i - n_done);
        tv_bytes_add_text(out, with);
        n_done = i + 1;
    }
    tv_markup_escape(out, text + n_done, n_bytes - n_done);
}

/* A table must have a header, so --no-header leaves its cells empty. */
static void add_header(struct tv_bytes *head, const struct tv_dialect *dialect,
                       const struct tv_write_request *request)
{
    const struct tv_schema *const schema = request->schema;
    for (size_t i = 0; i < schema->n_fields; i++) {
        tv_bytes_add_text(head, dialect->leads[i]);
        if (!request->options->no_header) tv_dialect_add_text(dialect, head, schema->fields[i].name);
    }
    tv_bytes_add_text(head, dialect->row_end);
    for (size_t i = 0; i < schema->n_fields; i++) {
        tv_bytes_add_text(head, dialect->leads[i]);
        tv_bytes_add_text(
            head, tv_type_is_number(&(struct tv_type){.id = tv_field_shown(&schema->fields[i]).type.id})
                      ? "---:"
                      : "---");
    }
    tv_bytes_add_text(head, dialect->row_end);
}

tv_status tv_markdown_open_writer(const struct tv_write_request *request, struct tv_writer **out,
                                  struct tv_error *err)
{
    struct tv_dialect dialect = {
        .escape = escape,
        .plain_numbers = true,
        .leads = tv_arena_array(request->arena, request->schema->n_fields, sizeof *dialect.leads),
        .row_start = "",
        .row_end = " |\n",
    };
    TV_NEED(dialect.leads && tv_dialect_set_null(&dialect, request), err);
    for (size_t i = 0; i < request->schema->n_fields; i++)
        dialect.leads[i] = i == 0 ? "| " : " | ";

    TV_AUTO_BYTES struct tv_bytes head = {0};
    add_header(&head, &dialect, request);
    return tv_rows_open_writer(request, &dialect, &head, out, err);
}
