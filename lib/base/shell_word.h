/* Text as words for a shell. */
#ifndef TV_BASE_SHELL_WORD_H
#define TV_BASE_SHELL_WORD_H

#include "base/bytes.h"

/* Appends a word so that a POSIX shell reads it back as that one word. */
void tv_shell_quote(struct tv_bytes *out, const char *word);
/* Appends a space, the option and its quoted value, or nothing if the value is NULL. */
void tv_shell_option(struct tv_bytes *out, const char *option, const char *value);

#endif
