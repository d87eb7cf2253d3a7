/* A command line. One table for each tool drives parsing, --help, the manual's OPTIONS and completion. */
#ifndef TV_CLI_COMMAND_H
#define TV_CLI_COMMAND_H

#include "base/shell_word.h"
#include "cli/run.h"

enum tv_option_kind {
    TV_OPT_FLAG,    /* bool */
    TV_OPT_TEXT,    /* const char * */
    TV_OPT_COLUMNS, /* const char *; given twice, the lists are joined */
    TV_OPT_FILE,    /* const char * */
    TV_OPT_COUNT,   /* struct tv_count */
    TV_OPT_LIST,    /* struct tv_strings; may be repeated */
};

/* A table ends with a zeroed entry. */
struct tv_option {
    char letter; /* or 0 */
    const char *name;
    enum tv_option_kind kind;
    size_t offset;
    const char *value_name; /* as "N"; choices are written "last|none" */
    const char *help;
};

/* The tables of options that tools share. A tool's own option hides a shared one of the same name. */
enum tv_shared_options {
    TV_TAKES_INPUT = 1, /* -i */
    TV_TAKES_TYPES = 2, /* --null, --type, --schema, --infer, and those that describe a file, such as --sep */
    TV_TAKES_OUTPUT = 4, /* -o, --to, --keep-hidden */
    TV_TAKES_ARGS = 8,   /* --arg */
    TV_LISTS_DIALECT =
        16, /* its help and page explain the options that describe a file; others name tv-read */
    TV_TAKES_TABLE = TV_TAKES_INPUT | TV_TAKES_TYPES | TV_TAKES_OUTPUT,
};

/* What the words after the options are, for completion. */
enum tv_operands { TV_NO_OPERANDS, TV_FILE_OPERANDS, TV_COLUMN_OPERANDS, TV_EXPR_OPERANDS, TV_TEXT_OPERANDS };

struct tv_command {
    const char *name;
    const char *summary; /* lower case, as in a manual's NAME */
    const char *usage;   /* after the name; may have several lines */
    const char *example; /* a whole command line */
    const struct tv_option *options;
    size_t args_size;
    unsigned shared; /* of enum tv_shared_options */
    enum tv_operands operands;
};

/* Where the shared options land. */
struct tv_common {
    const char *input;
    struct tv_read_options read;
    struct tv_destination destination;
    struct tv_strings arguments;
    const char *threads;
    const char *memory;
    bool quiet;
    bool help;
    bool version;
};

struct tv_invocation {
    const struct tv_command *command;
    void *args; /* where the command's own options land */
    struct tv_common common;
    struct tv_strings operands;
    struct tv_arguments arguments; /* common.arguments, checked */
    const char *text;              /* the name and all words, quoted for a shell */
};

/* Whether it is one of the shared options that describe a file. */
bool tv_option_describes_file(const struct tv_option *option);
/* Calls `visit` for each option that the command takes: its own, then the shared ones. */
void tv_command_options(const struct tv_command *command,
                        void (*visit)(void *state, const struct tv_option *option, bool shared), void *state);
void tv_command_help(struct tv_bytes *out, const struct tv_command *command);

/* `words` follow the tool's name, and outlive the result. Not thread-safe, because getopt_long is not. */
TV_MUST_CHECK tv_status tv_invocation_parse(struct tv_arena *arena, const struct tv_command *command,
                                            struct tv_strings words, struct tv_invocation *out,
                                            struct tv_error *err);
/* Applies -j and --memory. */
TV_MUST_CHECK tv_status tv_invocation_settings(const struct tv_invocation *invocation,
                                               struct tv_settings *settings, struct tv_error *err);

#endif
