/* HTML out: a page that holds one table. */
#include "column/text_facts.h"
#include "format/rows/rows.h"
#include "render/markup/escape.h"
#include "render/writers.h"

static const char page_top[] =
    "<!DOCTYPE html>\n"
    "<html>\n"
    "<head>\n"
    "<meta charset=\"utf-8\">\n"
    "<title>Table</title>\n"
    "<style>\n"
    ":root { color-scheme: light dark; font: 14px system-ui, sans-serif }\n"
    "table { border-collapse: collapse }\n"
    "th, td { padding: .3em .8em; text-align: left; vertical-align: top; white-space: pre-wrap }\n"
    "th { position: sticky; top: 0; background: Canvas; box-shadow: inset 0 -2px #888 }\n"
    "tbody tr:nth-child(even) { background: #8882 }\n"
    ".n { text-align: right; font-variant-numeric: tabular-nums }\n"
    ".t { white-space: nowrap }\n"
    "</style>\n"
    "</head>\n"
    "<body>\n"
    "<table>\n";

static void escape(const struct tv_dialect *dialect, struct tv_bytes *out, enum tv_type_id type,
                   const char *text, size_t n_bytes)
{
    (void)dialect;
    (void)type;
    tv_markup_escape(out, text, n_bytes);
}

static const char *class_of(const struct tv_field *field)
{
    const struct tv_type type = tv_field_shown(field).type;
    if (tv_type_is_number(&type)) return " class=\"n\"";
    return type.id == TV_DATE || type.id == TV_TIME ? " class=\"t\"" : "";
}

static void add_header(struct tv_bytes *head, const struct tv_dialect *dialect,
                       const struct tv_schema *schema)
{
    tv_bytes_add_text(head, "<thead>\n<tr>");
    for (size_t i = 0; i < schema->n_fields; i++) {
        tv_bytes_printf(head, "<th%s>", class_of(&schema->fields[i]));
        tv_dialect_add_text(dialect, head, schema->fields[i].name);
        tv_bytes_add_text(head, "</th>");
    }
    tv_bytes_add_text(head, "</tr>\n</thead>\n");
}

tv_status tv_html_open_writer(const struct tv_write_request *request, struct tv_writer **out,
                              struct tv_error *err)
{
    const struct tv_schema *const schema = request->schema;
    struct tv_dialect dialect = {
        .escape = escape,
        .plain_numbers = true,
        .leads = tv_arena_array(request->arena, schema->n_fields, sizeof *dialect.leads),
        .row_start = "<tr>",
        .row_end = schema->n_fields > 0 ? "</td></tr>\n" : "</tr>\n",
        .tail = "</tbody>\n</table>\n</body>\n</html>\n",
    };
    TV_NEED(dialect.leads && tv_dialect_set_null(&dialect, request), err);
    for (size_t i = 0; i < schema->n_fields; i++)
        TV_NEED(dialect.leads[i] = tv_arena_printf(request->arena, "%s<td%s>", i > 0 ? "</td>" : "",
                                                   class_of(&schema->fields[i])),
                err);

    TV_AUTO_BYTES struct tv_bytes head = {0};
    tv_bytes_add_text(&head, page_top);
    if (!request->options->no_header) add_header(&head, &dialect, schema);
    tv_bytes_add_text(&head, "<tbody>\n");
    return tv_rows_open_writer(request, &dialect, &head, out, err);
}
