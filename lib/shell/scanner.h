/* What the two halves of the scanner share: words hold lists of commands, and lists hold words. */
#ifndef TV_SHELL_SCANNER_H
#define TV_SHELL_SCANNER_H

#include "shell/scan.h"

struct tv_scanner {
    struct tv_arena *arena;
    struct tv_error *err;
    struct tv_script *script;
    const char *at;
    size_t depth;
    struct tv_shell_pipeline **next_pipeline;
    struct tv_here_document *pending; /* those whose bodies start at the next line */
};

static inline size_t tv_scan_offset(const struct tv_scanner *scanner)
{
    return (size_t)(scanner->at - scanner->script->text);
}

/* Passes over `token` if it comes next. */
bool tv_scan_take(struct tv_scanner *scanner, const char *token);
/* A syntax error at the current line. */
tv_status tv_scan_fail(const struct tv_scanner *scanner, const char *problem);
/* Goes one level deeper; the caller lowers `depth` again. */
TV_MUST_CHECK tv_status tv_scan_descend(struct tv_scanner *scanner);

bool tv_scan_at_word(const struct tv_scanner *scanner);
TV_MUST_CHECK tv_status tv_scan_word(struct tv_scanner *scanner, struct tv_shell_word **out);
/* Passes over text that holds no commands of its own, up to and including the bracket that closes it. */
TV_MUST_CHECK tv_status tv_scan_brackets(struct tv_scanner *scanner, char opener, char closer);

/* Commands up to and including a `)`. *only is their pipeline if there is just one, and else NULL. */
TV_MUST_CHECK tv_status tv_scan_nested(struct tv_scanner *scanner, struct tv_shell_pipeline **only);

#endif
