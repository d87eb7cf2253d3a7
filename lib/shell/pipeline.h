/* A pipeline of tv-* commands as data: from text to stages, and from stages to one plan. No shell is run. */
#ifndef TV_SHELL_PIPELINE_H
#define TV_SHELL_PIPELINE_H

#include "cli/verb.h"
#include "shell/scan.h"

#define TV_MAX_STAGES 500

struct tv_stage {
    const struct tv_verb *verb;
    struct tv_strings words;    /* after the name */
    struct tv_pipeline **sides; /* for each word, the pipeline of a `<(...)`, or NULL */

    /* The rest is set by lowering. */
    const char *label;             /* for messages, as "stage 3 (tv-sort)" */
    struct tv_lowering lowering;   /* with its number and its invocation, whose `text` is the command */
    const struct tv_node *node;    /* its result */
    const char *why_not_fused;     /* or NULL: why it can be in no plan with others */
    const char *why_not_connected; /* or NULL: why its input is not simply the table of the stage before */
};

struct tv_pipeline {
    size_t n_stages;
    struct tv_stage *stages;
    size_t n_before;    /* commands ahead of it in the shell's pipeline, for labels */
    const char *input;  /* the file of `<`, or NULL */
    const char *output; /* the file of `>`, or NULL */
    const char *globs;  /* or NULL: the patterns that a shell has expanded into its words, one to a line */

    /* Set by lowering: all stages by their nodes' `stage` less one. A side's come before its reader. */
    size_t n_numbered;
    struct tv_stage **numbered;
};

/* Reads one pipeline of verbs with quotes, `<(...)` sides, and `<` and `>` at its ends. Anything that only a
 * shell could do, such as a variable, a glob or another program, is an error that names it. */
TV_MUST_CHECK tv_status tv_pipeline_parse(struct tv_arena *arena, const char *text, struct tv_pipeline *out,
                                          struct tv_error *err);
/* The same, but a glob outside quotes stands for its files. */
TV_MUST_CHECK tv_status tv_pipeline_parse_with_globs(struct tv_arena *arena, const char *text,
                                                     struct tv_pipeline *out, struct tv_error *err);
/* The same for so many commands that have been scanned. */
TV_MUST_CHECK tv_status tv_pipeline_from_commands(struct tv_arena *arena, const struct tv_script *script,
                                                  const struct tv_shell_command *first, size_t n_commands,
                                                  struct tv_pipeline *out, struct tv_error *err);
/* Some stages of a pipeline as one of their own, without redirections. It shares the stages. */
struct tv_pipeline tv_pipeline_part(const struct tv_pipeline *pipeline, size_t first, size_t n_stages);

/* Appends the stages as shell text, with their sides and without redirections. */
void tv_pipeline_print(struct tv_bytes *out, const struct tv_pipeline *pipeline);

/* Lowers all stages to one plan and sets plan->commands. It opens no file, and applies no -j or --memory.
 * `standard_input` may be NULL for the real one; the files of `<` and `>` become the first stage's -i and the
 * last stage's -o. Stages that only pipes can join, such as one that writes text and the next, are
 * TV_ERR_UNSUPPORTED. Errors name their stage. Not thread-safe, like tv_invocation_parse. */
TV_MUST_CHECK tv_status tv_pipeline_lower(struct tv_plan *plan, struct tv_pipeline *pipeline,
                                          const struct tv_node *standard_input, struct tv_error *err);
/* The same, but what cannot be joined is left in each stage's `why_not_` members. */
TV_MUST_CHECK tv_status tv_pipeline_survey(struct tv_plan *plan, struct tv_pipeline *pipeline,
                                           const struct tv_node *standard_input, struct tv_error *err);

/* After a survey: the first stage that has a `why_not_`, or NULL; and the stages from `first` up to the
 * next. */
const struct tv_stage *tv_pipeline_barrier(const struct tv_pipeline *pipeline);
struct tv_pipeline tv_pipeline_fusable_part(const struct tv_pipeline *pipeline, size_t first);

/* Its `node` is the root: tv_verb_run(last->verb, &last->lowering, last->node, err) runs the pipeline. */
static inline struct tv_stage *tv_pipeline_last(const struct tv_pipeline *pipeline)
{
    return &pipeline->stages[pipeline->n_stages - 1];
}

/* Puts the label of err->stage, if there is one, before a message from running the plan. Returns its
 * status. */
tv_status tv_pipeline_blame(const struct tv_pipeline *pipeline, struct tv_error *err);

#endif
