/* Running a plan. Readers are opened to learn the names, a rehearsal finds each node's names, the columns
 * that are needed go down to the readers, and then the nodes are built with real types. */
#ifndef TV_PLAN_RUN_H
#define TV_PLAN_RUN_H

#include "dataset/formats.h"
#include "plan/node.h"

/* What a node did in the last run. */
struct tv_node_report {
    const struct tv_node *node;
    struct tv_meter meter;
};

/* Set the first members, and leave the rest zero. All that it opens goes with the arena. */
struct tv_plan {
    struct tv_context *context;
    struct tv_arena *arena;
    struct tv_strings commands; /* by stage, as shell words, for the stream's history */
    bool profile;               /* measure each node's time and memory too */
    /* Optional: called with each node's result in a real run, and may lengthen the flow, but not change its
     * columns. Every node then gets all its columns. */
    tv_status (*observe)(void *observer, const struct tv_node *node, const struct tv_exec *exec,
                         struct tv_flow **flow, struct tv_error *err);
    void *observer;

    bool said_no; /* see struct tv_exec */
    size_t n_reports;
    struct tv_node_report **reports; /* inputs before the nodes that read them */
    struct tv_meter drain_meter;
    struct tv_plan_state *state;
};

/* The reader behind a read node, opened if need be. */
TV_MUST_CHECK tv_status tv_plan_reader(struct tv_plan *plan, const struct tv_node *read,
                                       struct tv_reader **out, struct tv_error *err);
/* The names of a node's columns, or TV_SCHEMA_UNKNOWN. Reads no more than headers. */
TV_MUST_CHECK tv_status tv_plan_names(struct tv_plan *plan, const struct tv_node *node,
                                      const struct tv_schema **out, struct tv_error *err);
/* For each input of a node whose names are known, which columns it needs; `wanted` may be NULL for all. */
TV_MUST_CHECK tv_status tv_plan_needs(struct tv_plan *plan, const struct tv_node *node, const bool *wanted,
                                      bool ***needed, struct tv_error *err);

/* Where a plan's rows end. */
struct tv_drain {
    /* Runs the flow. The counts of the history are final once the flow has ended. The flow, its schema and
     * the history are in the arena of `exec`, which is released when the run returns. */
    tv_status (*run)(struct tv_drain *drain, const struct tv_exec *exec, struct tv_flow *flow,
                     const struct tv_history *history, struct tv_error *err);
    /* Optional: takes back all that `run` did. With it, text types can be guessed for any plan. */
    tv_status (*restart)(struct tv_drain *drain, struct tv_error *err);
    bool origins;          /* the rows' origins are wanted */
    bool ignores_nullable; /* as in struct tv_read_hints */
    bool keep_hidden;
};

/* A plan whose readers are all rewindable can be run again, also from another root. */
TV_MUST_CHECK tv_status tv_plan_run(struct tv_plan *plan, const struct tv_node *root, struct tv_drain *drain,
                                    struct tv_error *err);

/* -o, --to and the options of tv-write. */
struct tv_destination {
    const char *path;           /* NULL for standard output */
    const char *format;         /* NULL to go by the path or the terminal */
    const char *default_format; /* in place of the stream or the table, where the path shows none */
    struct tv_write_options options;
};

/* Runs the plan into a destination and commits it. A stream that has begun and then fails is aborted. */
TV_MUST_CHECK tv_status tv_plan_write(struct tv_plan *plan, const struct tv_node *root,
                                      const struct tv_destination *destination, struct tv_error *err);

#endif
