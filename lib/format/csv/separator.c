#include "format/csv/separator.h"

static bool can_separate(char c)
{
    const bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
    return (uint8_t)c < 0x80 && !is_letter && !strchr("0123456789\"\r\n", c);
}

tv_status tv_separator_parse(const char *text, char *separator, struct tv_error *err)
{
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0) text = "\t";
    if (can_separate(text[0]) && text[1] == '\0') {
        *separator = text[0];
        return TV_OK;
    }
    tv_fail(err, TV_ERR_USAGE, "%s cannot be a separator", tv_quote_text(text).text);
    if (strcmp(text, "t") == 0) return tv_hint(err, "the shell turns \\t into t: write --sep tab");
    return tv_hint(err,
                   "give one ASCII character that is no letter, digit or quote, as --sep ';', or --sep tab");
}

tv_status tv_decimal_mark_parse(const char *mark, char *out, struct tv_error *err)
{
    if (!mark) return TV_OK;
    *out = mark[0];
    if (strcmp(mark, ".") == 0 || strcmp(mark, ",") == 0) return TV_OK;
    return tv_fail(err, TV_ERR_USAGE, "--decimal takes . or , and not %s", tv_quote_text(mark).text);
}
