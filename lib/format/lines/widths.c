/* --widths: fields of so many characters each. */
#include "column/cols.h"
#include "format/lines/layout.h"
#include "value/parse.h"
#include "value/utf8.h"

#define THE_REST SIZE_MAX

struct widths {
    struct tv_line_layout layout;
    size_t *at;
};

static tv_status fail_line(const struct widths *widths, struct tv_text line, const char *fault,
                           struct tv_error *err)
{
    size_t total = 0;
    for (size_t i = 0; i < widths->layout.n_columns; i++)
        total += widths->at[i] == THE_REST ? 0 : widths->at[i];
    tv_fail(err, TV_ERR_BAD_INPUT, "%s %s: it has %zu characters, and the widths add up to %zu",
            tv_quote(line.bytes, line.size).text, fault, tv_utf8_length(line.bytes, line.size), total);
    return tv_hint(err,
                   "--ragged fills short lines and cuts long ones, and a last width of * takes the rest");
}

static tv_status cut_line(const struct tv_line_layout *layout, struct tv_text line, struct tv_line_cut *cut,
                          struct tv_error *err)
{
    const struct widths *const widths = (const struct widths *)layout;
    struct tv_text rest = line;
    for (size_t i = 0; i < layout->n_columns; i++) {
        const size_t width = widths->at[i];
        if (rest.size == 0 && width != THE_REST && !layout->is_ragged)
            return fail_line(widths, line, "ends before its last field", err);
        const size_t size =
            cut->is_ascii ? TV_MIN(width, rest.size) : tv_utf8_span(rest.bytes, rest.size, width);
        cut->fields[i] = tv_text_trim((struct tv_text){rest.bytes, size});
        rest = (struct tv_text){rest.bytes + size, rest.size - size};
    }
    if (tv_text_trim(rest).size == 0) return TV_OK;
    cut->lost_text = true;
    return layout->is_ragged ? TV_OK : fail_line(widths, line, "goes on after its last field", err);
}

static tv_status fail_item(struct tv_text item, const char *fault, struct tv_error *err)
{
    tv_fail(err, TV_ERR_USAGE, "--widths: %s %s", tv_quote(item.bytes, item.size).text, fault);
    return tv_hint(err, "write it as code=2,n=4,note=* or, for a file with a header, as 2,4,*");
}

/* The item is part of a C string. */
static tv_status parse_item(struct tv_arena *arena, struct tv_text item, struct tv_text *name, size_t *width,
                            struct tv_error *err)
{
    const size_t name_size = tv_cols_span(item.bytes, ",=");
    struct tv_text digits = item;
    if (name_size < item.size) {
        TV_NEED(name->bytes = tv_cols_unquote(arena, item.bytes, name_size), err);
        name->size = strlen(name->bytes);
        if (name->size == 0) return fail_item(item, "has an empty name", err);
        digits = (struct tv_text){item.bytes + name_size + 1, item.size - name_size - 1};
    }
    digits = tv_text_trim(digits);
    *width = THE_REST;
    if (tv_text_is(digits, "*"))
        return item.bytes[item.size] ? fail_item(item, "is not the last", err) : TV_OK;
    int64_t count = 0;
    if (!tv_parse_int(digits.bytes, digits.size, &count) || count < 1 || count > INT32_MAX)
        return fail_item(item, "has no width from 1 up", err);
    *width = (size_t)count;
    return TV_OK;
}

tv_status tv_widths_layout(struct tv_arena *arena, const char *text, struct tv_line_layout **out,
                           struct tv_error *err)
{
    size_t count = 1;
    for (const char *at = text; *(at += tv_cols_span(at, ",")); at++)
        count++;
    struct widths *const widths = TV_NEW(arena, struct widths);
    struct tv_text *const names = tv_arena_array(arena, count, sizeof *names);
    TV_NEED(widths && names && (widths->at = tv_arena_array(arena, count, sizeof *widths->at)), err);
    for (size_t i = 0; i < count; i++) {
        const struct tv_text item = {text, tv_cols_span(text, ",")};
        TV_TRY(parse_item(arena, item, &names[i], &widths->at[i], err));
        if (!names[i].bytes != !names[0].bytes)
            return fail_item(item, "differs from the first: name all or none", err);
        text += item.size + 1;
    }
    widths->layout =
        (struct tv_line_layout){.cut = cut_line, .n_columns = count, .names = names[0].bytes ? names : NULL};
    *out = &widths->layout;
    return TV_OK;
}
