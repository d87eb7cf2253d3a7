/* The life of a program: start-up, options, messages and exit status. Only this prints. */
#ifndef TV_CLI_TOOL_H
#define TV_CLI_TOOL_H

#include "cli/verb.h"

struct tv_tool {
    struct tv_context context;
    struct tv_arena arena;
    struct tv_invocation invocation;
    int exit_status; /* for work that succeeds and yet says no */
};

typedef tv_status tv_tool_work(struct tv_tool *tool, struct tv_error *err);

/* Parses the command line, answers --help and --version, does the work, then prints notes or the error and
 * tells the next stage of a failure. Returns the exit status. */
int tv_tool_main(const struct tv_command *command, tv_tool_work *work, int argc, char **argv);
int tv_verb_main(const struct tv_verb *verb, int argc, char **argv);

/* Writes text to standard output. For a terminal it is escaped, since it may hold the names of columns. */
TV_MUST_CHECK tv_status tv_tool_print(const struct tv_context *context, const struct tv_bytes *text,
                                      struct tv_error *err);

#endif
