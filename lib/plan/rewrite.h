/* Rewriting a plan into a faster one. Where the first succeeds, the second gives the same table. */
#ifndef TV_PLAN_REWRITE_H
#define TV_PLAN_REWRITE_H

#include "plan/nodes.h"
#include "plan/run.h"

/* A rule that fired, or one that found its pattern and was blocked. */
struct tv_rule_event {
    struct tv_rule_event *next;
    const char *rule;
    bool fired;
    const char *text; /* what it did, or why it could not */
};

/* Which inputs a rewrite may open, to learn their names. Rules that need other names are blocked. */
enum tv_sight {
    TV_SEES_ALL,   /* for a plan that is about to run */
    TV_SEES_FILES, /* regular files, since a look at a pipe would take its bytes */
    TV_SEES_NOTHING,
};

/* Set the first members, and leave the rest zero. */
struct tv_rewrite {
    struct tv_plan *plan;
    enum tv_sight sight;
    /* The result will be printed as commands, so it must itself drop the columns that a run would not read,
     * and stages are worth merging. */
    bool for_pipes;
    bool for_plain_sh; /* which has no `<(...)`, so a join's right side stays a file */

    struct tv_rule_event *events; /* in order */
    size_t n_fired;
};

/* Mistakes in names are found in the plan as it was, so they keep their stages. */
TV_MUST_CHECK tv_status tv_plan_rewrite(struct tv_rewrite *rewrite, const struct tv_node *root,
                                        const struct tv_node **out, struct tv_error *err);

/* As tv_plan_names, but *out is NULL where the names depend on rows or on an input that is out of sight. */
TV_MUST_CHECK tv_status tv_rewrite_names(const struct tv_rewrite *rewrite, const struct tv_node *node,
                                         const struct tv_schema **out, struct tv_error *err);

/* Whether every input below a node is a regular file, or a reader that is open already. */
bool tv_node_reads_files(const struct tv_node *node);

#endif
