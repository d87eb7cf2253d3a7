/* A verb turns its command line into plan nodes, for a lone tool and for a fused pipeline alike. */
#ifndef TV_CLI_VERB_H
#define TV_CLI_VERB_H

#include "cli/command.h"
#include "plan/nodes.h"

/* A file operand that stands for a part of the same plan, as `<(tv-read ...)` does when it is fused. */
struct tv_side {
    const char *path;
    const struct tv_node *node;
};

struct tv_lowering {
    struct tv_plan *plan;
    struct tv_arena *arena;
    struct tv_invocation *invocation; /* a verb may fill in common.read and common.destination */
    size_t stage;
    const struct tv_node *upstream; /* what standard input stands for, or NULL for the real one */
    size_t n_sides;
    const struct tv_side *sides;
    bool is_survey; /* the stage may yet run as a process, so a pipe must be left unread */
};

/* Is told the file of each row, in order. */
struct tv_row_placer {
    tv_status (*place)(struct tv_row_placer *placer, const char *path, struct tv_error *err);
};

struct tv_verb {
    struct tv_command command;
    /* *out is NULL at first. TV_SCHEMA_UNKNOWN asks that the stage run as a process of its own. */
    tv_status (*lower)(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err);
    /* Optional: runs the plan in place of tv_plan_write. Such a verb gives no table, so it ends a plan. */
    tv_status (*run)(const struct tv_lowering *lowering, const struct tv_node *root, struct tv_error *err);
    /* For one whose `run` deals every row out to files: adds steps that only say where each would go. */
    tv_status (*place_rows)(const struct tv_lowering *lowering, const struct tv_exec *exec,
                            struct tv_flow **flow, struct tv_row_placer *placer, struct tv_error *err);
    bool can_say_no;       /* by exit status 1, though its table is whole */
    bool drops_duplicates; /* which tv-audit why-not then gives as the reason */
};

/* The Makefile lists every `const struct tv_verb tv_verb_NAME` that is defined in this folder. */
extern const struct tv_verb *const tv_verbs[];
extern const size_t tv_n_verbs;
const struct tv_verb *tv_verb_named(const char *name); /* as "tv-sort"; NULL if there is none */

/* A scan for these paths, typed together and stacked. */
TV_MUST_CHECK tv_status tv_lower_paths(const struct tv_lowering *lowering, struct tv_strings paths,
                                       const struct tv_node **out, struct tv_error *err);
/* The node for a file operand, read with the invocation's options; "-" is standard input. */
TV_MUST_CHECK tv_status tv_lower_file(const struct tv_lowering *lowering, const char *path,
                                      const struct tv_node **out, struct tv_error *err);
/* The same for a file beside the input, which the options that describe one file leave alone. */
TV_MUST_CHECK tv_status tv_lower_other_file(const struct tv_lowering *lowering, const char *path,
                                            const struct tv_node **out, struct tv_error *err);
/* The node for -i, or else for standard input. */
TV_MUST_CHECK tv_status tv_lower_input(const struct tv_lowering *lowering, const struct tv_node **out,
                                       struct tv_error *err);
/* Puts a copy of a node of one input on top of *node, or on top of the input if *node is NULL. */
TV_MUST_CHECK tv_status tv_lower_step(const struct tv_lowering *lowering, struct tv_node step,
                                      size_t spec_size, const struct tv_node **node, struct tv_error *err);
/* The same for a filter, which works within the groups of `by`. `condition` or `complete` may be NULL. */
TV_MUST_CHECK tv_status tv_lower_filter(const struct tv_lowering *lowering, const struct tv_expr *condition,
                                        const char *complete, struct tv_terms by, const struct tv_node **node,
                                        struct tv_error *err);
/* The text of --by, or NULL, with the invocation's --arg values. */
TV_MUST_CHECK tv_status tv_lower_keys(const struct tv_lowering *lowering, const char *text,
                                      struct tv_terms *out, struct tv_error *err);
/* The same, but it appends to keys from other lists. */
TV_MUST_CHECK tv_status tv_lower_more_keys(const struct tv_lowering *lowering, const char *text,
                                           struct tv_terms *keys, struct tv_error *err);
/* The operands as one text of COLS; NULL if there are none. */
TV_MUST_CHECK tv_status tv_lower_cols(const struct tv_lowering *lowering, const char **out,
                                      struct tv_error *err);
/* The operands as one list of keys. */
TV_MUST_CHECK tv_status tv_lower_columns(const struct tv_lowering *lowering, struct tv_terms *out,
                                         struct tv_error *err);
/* The operands as expressions joined by &&; NULL if there are none. */
TV_MUST_CHECK tv_status tv_lower_predicate(const struct tv_lowering *lowering, const struct tv_expr **out,
                                           struct tv_error *err);
/* For --functions, which takes the place of the verb's work. */
TV_MUST_CHECK tv_status tv_lower_functions(const struct tv_lowering *lowering, const struct tv_node **out,
                                           struct tv_error *err);
/* Fails with a usage error if an option's text is empty, or not UTF-8. */
TV_MUST_CHECK tv_status tv_lower_check_text(const char *option, const char *text, struct tv_error *err);
/* Fails with a usage error unless there are so many operands; `what` names them, as "a file to join". */
TV_MUST_CHECK tv_status tv_lower_operands(const struct tv_lowering *lowering, size_t at_least, size_t at_most,
                                          const char *what, struct tv_error *err);

/* Calls the verb's `lower`, and checks what concerns all its inputs. */
TV_MUST_CHECK tv_status tv_verb_lower(const struct tv_verb *verb, const struct tv_lowering *lowering,
                                      const struct tv_node **out, struct tv_error *err);
/* Runs a plan whose last stage is this one: into its destination, or as its verb has it. */
TV_MUST_CHECK tv_status tv_verb_run(const struct tv_verb *verb, const struct tv_lowering *lowering,
                                    const struct tv_node *root, struct tv_error *err);

#endif
