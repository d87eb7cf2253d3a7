#include "value/caret.h"

#include "value/utf8.h"

enum { BYTES_BEFORE = 60, BYTES_AFTER = 30 };

tv_status tv_hint_caret(struct tv_error *err, const char *advice, const char *text, size_t offset)
{
    size_t first = offset;
    while (first > 0 && offset - first < BYTES_BEFORE && text[first - 1] != '\n')
        first--;
    while (first < offset && tv_utf8_continues(text[first]))
        first++;
    size_t end = offset + TV_MIN(strcspn(text + offset, "\n"), (size_t)BYTES_AFTER);
    while (end > offset && tv_utf8_continues(text[end]))
        end--;

    char line[BYTES_BEFORE + BYTES_AFTER + 1] = {0};
    for (size_t i = first; i < end; i++)
        line[i - first] = (char)((unsigned char)text[i] < ' ' ? ' ' : text[i]);
    const int n_before = (int)tv_utf8_length(text + first, offset - first);
    return tv_hint(err, "%s\n%s\n%*s^", advice ? advice : "the mistake is here", line, n_before, "");
}

tv_status tv_hint_point(struct tv_error *err, const char *text, size_t offset)
{
    char advice[sizeof err->hint];
    memcpy(advice, err->hint, sizeof advice);
    return tv_hint_caret(err, *advice ? advice : NULL, text, offset);
}
