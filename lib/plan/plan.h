/* What the steps of one run share: bind, optimize and execute. All that it opens goes with the arena. */
#ifndef TV_PLAN_PLAN_H
#define TV_PLAN_PLAN_H

#include "plan/node.h"

/* Which inputs binding may open, to learn their columns. The nodes above any other stay unbound. */
enum tv_access {
    TV_OPENS_ALL,   /* for a plan that is about to run */
    TV_OPENS_FILES, /* regular files, since a look at a pipe would take its bytes */
    TV_OPENS_NOTHING,
};

/* What the optimizer may do. It always orders the joins of a query. */
struct tv_optimizing {
    bool rewrites;       /* move and merge steps, which changes the row counts of the stages */
    bool for_commands;   /* the result will be printed as commands */
    bool for_plain_sh;   /* which has no `<(...)`, so a join's right side stays a file */
    bool for_jobs;       /* it will be cut into jobs, which share no memory and each read a share */
    bool reads_all_rows; /* no scan may skip any */
    bool keeps_columns;
    bool ignores_history; /* no one will see how many rows came in, so a tool before it may send fewer */
};

/* A rule that fired, or one that found its pattern and was blocked. */
struct tv_rule_event {
    const char *rule;
    bool fired;
    const char *text; /* what it did, or why it could not */
};

struct tv_rule_log {
    size_t count;
    struct tv_rule_event *at;
};

/* Builds each bound node in place of its class, to follow its rows. */
struct tv_observer {
    void (*begin)(struct tv_observer *observer); /* before each try at the run */
    tv_status (*build)(struct tv_observer *observer, const struct tv_node *node, const struct tv_build *build,
                       struct tv_flow **out, struct tv_error *err);
};

/* What a node did in the last run. */
struct tv_node_report {
    const struct tv_node *node;
    struct tv_meter meter;
};

/* Set the first members, and leave the rest zero. */
struct tv_plan {
    struct tv_context *context;
    struct tv_arena *arena;
    struct tv_strings commands; /* by stage, as shell words, for the stream's history */
    enum tv_access access;
    bool takes_demand; /* it tells the tools before it in a pipe what it needs, and hears the next one */
    struct tv_optimizing optimizing;
    struct tv_rule_log *log;      /* or NULL */
    struct tv_observer *observer; /* or NULL */
    bool profile;                 /* measure each node's time and memory too */

    tv_column_id last_id;
    size_t n_shared; /* subplans, which are numbered for people */
    bool said_no;    /* see struct tv_exec */
    struct {
        size_t count;
        struct tv_node_report **at;
    } reports; /* inputs before the nodes that read them */
    struct tv_meter drain_meter;
};

/* A flag for each id of the plan, all false. NULL without memory. */
TV_MUST_CHECK static inline bool *tv_plan_id_flags(const struct tv_plan *plan)
{
    return tv_alloc_zeroed((size_t)plan->last_id + 1, sizeof(bool));
}

#endif
