/* A plan is an immutable tree of nodes in an arena. Nodes know columns by name. */
#ifndef TV_PLAN_NODE_H
#define TV_PLAN_NODE_H

#include "exec/flow.h"

struct tv_node;

/* Which input columns a node must have, given those of its output that are wanted. */
struct tv_needs {
    struct tv_arena *arena;
    const struct tv_schema *output; /* names only, like `inputs` */
    const bool *wanted;
    const struct tv_schema *const *inputs;
    bool *const *needed; /* for each input; all false at first */
};

/* For a node whose first columns are those of its first input: the wanted ones are needed. */
void tv_needs_pass_through(const struct tv_needs *needs);

/* What `build` is given. */
struct tv_build {
    const struct tv_exec *exec;
    struct tv_flow **inputs;
    /* For each output column, or NULL for all. An unwanted column may be given as type null, like the input
     * columns that `needs` left out. */
    const bool *wanted;
};

struct tv_node_class {
    const char *name;
    /* Called first in a rehearsal, where a node whose names depend on rows gives TV_SCHEMA_UNKNOWN. */
    tv_status (*build)(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err);
    /* Optional. Without it a node needs every column, which is always safe. */
    tv_status (*needs)(const struct tv_node *node, const struct tv_needs *needs, struct tv_error *err);
    /* Optional promises that make a run cheaper, with a bit for each input. */
    unsigned reads_first;   /* `build` reads this input to its end */
    unsigned drops_origins; /* no row of the result has this input's origins */
};

struct tv_node {
    const struct tv_node_class *class;
    const void *spec; /* the class's own */
    size_t stage;     /* the 1-based command that it came from */
    size_t n_inputs;
    const struct tv_node *const *inputs;
};

/* Copies `inputs`, but not `spec`. NULL without memory. */
TV_MUST_CHECK const struct tv_node *tv_node_new(struct tv_arena *arena, const struct tv_node_class *class,
                                                const void *spec, size_t stage,
                                                const struct tv_node *const *inputs, size_t n_inputs);

#endif
