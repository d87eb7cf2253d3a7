#include "render/markup/escape.h"

void tv_markup_escape(struct tv_bytes *out, const char *text, size_t n_bytes)
{
    static const char *const spellings['>' + 1] = {
        ['\t'] = "\t",   ['\n'] = "\n",  ['\r'] = "&#13;", ['"'] = "&quot;",
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;",
    };
    size_t n_done = 0;
    for (size_t i = 0; i < n_bytes; i++) {
        const uint8_t c = (uint8_t)text[i];
        if (c >= TV_COUNT(spellings) || (c >= ' ' && !spellings[c])) continue;
        tv_bytes_add(out, text + n_done, i - n_done);
        n_done = i + 1;
        if (spellings[c])
            tv_bytes_add_text(out, spellings[c]);
        else
            tv_bytes_add(out, (const uint8_t[]){0xe2, 0x90, (uint8_t)(0x80 + c)}, 3);
    }
    tv_bytes_add(out, text + n_done, n_bytes - n_done);
}
