/* Runs of verbs in a script, and scripts in which only those runs have changed. */
#ifndef TV_SHELL_RUNS_H
#define TV_SHELL_RUNS_H

#include "shell/pipeline.h"

/* Neighbours in a pipeline that are all verbs, with no redirection between them. */
struct tv_run {
    struct tv_run *next;
    const struct tv_shell_command *first;
    size_t n_commands;
    size_t n_before; /* commands ahead of it in its pipeline */
    struct tv_text_span span;
    bool has_sides;
    bool comes_first; /* nothing runs before it that could change a file or the folder */

    /* Only where the script keeps receipts. */
    const struct tv_shell_command *tee;       /* the `tee FILE` after it, or NULL */
    bool is_read_back;                        /* by the next run, which comes straight after that */
    const struct tv_shell_command *teed_from; /* that run's */
};

/* Why a verb's name in this script might not be the verb, or its stages might be watched; else NULL. */
const char *tv_script_doubt(const struct tv_script *script);

/* In the order of the text. A `<(...)` that is all verbs belongs to the run that reads it. */
TV_MUST_CHECK tv_status tv_script_runs(struct tv_arena *arena, struct tv_script *script, struct tv_run **out,
                                       struct tv_error *err);

/* Changes to a text, which do not overlap. A zeroed list is empty. */
struct tv_edits {
    struct tv_edit *first;
};

/* Borrows the text; NULL means no memory. */
TV_MUST_CHECK tv_status tv_edits_add(struct tv_arena *arena, struct tv_edits *edits, struct tv_text_span span,
                                     const char *text, struct tv_error *err);
void tv_edits_apply(struct tv_bytes *out, const char *text, const struct tv_edits *edits);

/* Makes a run one command: `opening`, then its words as typed, for the shell to expand, with words made of
 * `mark` in place of its pipes and its sides' brackets. Every line keeps its number. */
TV_MUST_CHECK tv_status tv_run_fuse(struct tv_arena *arena, const struct tv_script *script,
                                    const struct tv_run *run, const char *opening, const char *mark,
                                    struct tv_edits *edits, struct tv_error *err);
/* Appends a pipeline as such words, quoted. */
void tv_pipeline_print_marked(struct tv_bytes *out, const struct tv_pipeline *pipeline, const char *mark);
/* Reads those words back, once they are expanded. */
TV_MUST_CHECK tv_status tv_pipeline_from_words(struct tv_arena *arena, struct tv_strings words,
                                               const char *mark, struct tv_pipeline *out,
                                               struct tv_error *err);

#endif
