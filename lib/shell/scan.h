/* Finds the pipelines in bash text, and their commands and words. It expands and runs nothing. */
#ifndef TV_SHELL_SCAN_H
#define TV_SHELL_SCAN_H

#include "base/arena.h"
#include "base/error.h"

#define TV_SHELL_MAX_DEPTH 64

/* Offsets into the text. */
struct tv_text_span {
    size_t start;
    size_t end;
};

struct tv_shell_word {
    struct tv_shell_word *next;
    struct tv_text_span span;
    const char *literal;            /* its value; NULL if the shell would expand it */
    const char *pattern;            /* its value as a glob, if nothing but that expands */
    bool has_wildcard;              /* outside quotes */
    struct tv_shell_pipeline *side; /* if the word is `<(...)` around one pipeline and nothing else */
};

struct tv_shell_command {
    struct tv_shell_command *next; /* the one that it is piped to */
    struct tv_text_span span;
    struct tv_shell_word *words;
    const struct tv_shell_word *input;  /* after `<` */
    const struct tv_shell_word *output; /* after `>` or `>>` */
    bool appends;
    struct tv_text_span messages; /* a redirection of standard error alone; empty if it has none */
    bool simple;                  /* it has words and those redirections, and nothing else */
};

struct tv_shell_pipeline {
    struct tv_shell_pipeline *next; /* in the order of their first bytes, nested ones too */
    struct tv_shell_command *commands;
    bool absorbed; /* set by tv_script_runs: it is a side in a run */
};

struct tv_script {
    const char *text;
    struct tv_shell_pipeline *pipelines;
    struct tv_shell_pipeline *only; /* if the text is one pipeline and nothing else */
    bool defines_tool;              /* it has a function whose name begins with "tv-" */
    bool keeps_receipts;            /* set by the caller: runs are to take in all that a receipt needs */
    bool expands_globs;             /* set by the caller: tv_pipeline_from_commands stands in for the shell */
};

/* Text that it cannot follow is TV_ERR_SYNTAX. The result borrows the text. */
TV_MUST_CHECK tv_status tv_script_scan(struct tv_arena *arena, const char *text, struct tv_script *out,
                                       struct tv_error *err);

/* The first word of a command if that is literal, and else "". */
const char *tv_shell_command_name(const struct tv_shell_command *command);

#endif
