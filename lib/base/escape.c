#include "base/escape.h"

#include <stdio.h>
#include <utf8proc.h>

bool tv_needs_escape(int32_t c)
{
    const bool is_control = c < ' ' || (c >= 0x7f && c < 0xa0) || c == 0x2028 || c == 0x2029;
    const bool directs_text = c == 0x61c || c == 0x200e || c == 0x200f || (c >= 0x202a && c <= 0x202e) ||
                              (c >= 0x2066 && c <= 0x2069);
    const bool is_unseen =
        c == 0xad || c == 0x200b || c == 0x2060 || c == 0xfeff || c == 0xfffe || c == 0xffff;
    return is_control || directs_text || is_unseen;
}

size_t tv_escape_first(const char *bytes, size_t n_bytes, char shown[static TV_ESCAPE_BYTES])
{
    utf8proc_int32_t c = 0;
    const utf8proc_ssize_t length =
        utf8proc_iterate((const uint8_t *)bytes, (utf8proc_ssize_t)TV_MIN(n_bytes, 4), &c);
    if (length > 0 && !tv_needs_escape(c))
        snprintf(shown, TV_ESCAPE_BYTES, "%.*s", (int)length, bytes);
    else if (length > 1)
        snprintf(shown, TV_ESCAPE_BYTES, "\\u%04x", (uint16_t)c);
    else if (c == '\n' || c == '\r' || c == '\t')
        snprintf(shown, TV_ESCAPE_BYTES, "\\%c", c == '\n' ? 'n' : c == '\r' ? 'r' : 't');
    else
        snprintf(shown, TV_ESCAPE_BYTES, "\\x%02x", (uint8_t)bytes[0]);
    return length > 0 ? (size_t)length : 1;
}

void tv_escape_lines(struct tv_bytes *out, const char *bytes, size_t n_bytes)
{
    for (size_t at = 0; at < n_bytes;) {
        char shown[TV_ESCAPE_BYTES] = {bytes[at]};
        at += bytes[at] == '\n' || bytes[at] == '\t' ? 1 : tv_escape_first(bytes + at, n_bytes - at, shown);
        tv_bytes_add_text(out, shown);
    }
}
