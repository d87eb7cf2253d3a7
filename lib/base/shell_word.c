#include "base/shell_word.h"

void tv_shell_quote(struct tv_bytes *out, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (word[0] != '\0' && word[strspn(word, plain)] == '\0') {
        tv_bytes_add_text(out, word);
        return;
    }
    tv_bytes_add_char(out, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            tv_bytes_add_text(out, "'\\''");
        else
            tv_bytes_add_char(out, *word);
    }
    tv_bytes_add_char(out, '\'');
}

void tv_shell_option(struct tv_bytes *out, const char *option, const char *value)
{
    if (!value) return;
    tv_bytes_printf(out, " %s ", option);
    tv_shell_quote(out, value);
}
