#include "format/lines/words.h"

size_t tv_words_count(struct tv_text line)
{
    size_t count = 0;
    for (size_t i = 0; i < line.size; i++)
        count += !tv_is_blank(line.bytes[i]) && (i == 0 || tv_is_blank(line.bytes[i - 1]));
    return count;
}

size_t tv_words_cut(struct tv_text line, size_t n_fields, struct tv_text *fields)
{
    const char *at = line.bytes, *const end = at + line.size;
    size_t n_filled = 0;
    for (size_t i = 0; i + 1 < n_fields; i++) {
        const char *const start = tv_find_blank(at, end, false);
        at = tv_find_blank(start, end, true);
        fields[i] = (struct tv_text){start, (size_t)(at - start)};
        n_filled += at > start;
    }
    fields[n_fields - 1] = tv_text_trim((struct tv_text){at, (size_t)(end - at)});
    return n_filled + (fields[n_fields - 1].size > 0);
}

tv_status tv_words_fail_short(struct tv_text line, size_t n_columns, struct tv_error *err)
{
    const size_t count = tv_words_count(line);
    tv_fail(err, TV_ERR_BAD_INPUT, "%s has %zu field%s, not %zu", tv_quote(line.bytes, line.size).text, count,
            count == 1 ? "" : "s", n_columns);
    return tv_hint(err,
                   "--ragged fills short rows, --skip N passes over lines above the header, and --header "
                   "--names A,B,C says which columns there are");
}

static tv_status cut_line(const struct tv_line_layout *layout, struct tv_text line, struct tv_line_cut *cut,
                          struct tv_error *err)
{
    if (tv_words_cut(line, layout->n_columns, cut->fields) == layout->n_columns || layout->is_ragged)
        return TV_OK;
    return tv_words_fail_short(line, layout->n_columns, err);
}

tv_status tv_words_layout(struct tv_arena *arena, size_t n_columns, struct tv_line_layout **out,
                          struct tv_error *err)
{
    TV_NEED(*out = TV_NEW(arena, struct tv_line_layout), err);
    **out = (struct tv_line_layout){.cut = cut_line, .n_columns = n_columns};
    return TV_OK;
}
