/* A plan is an immutable tree of nodes in an arena. A verb or a query makes nodes that name their columns.
 * Binding replaces them by nodes that know columns by id, and all later questions are answered from those
 * alone. */
#ifndef TV_PLAN_NODE_H
#define TV_PLAN_NODE_H

#include "exec/ops.h"
#include "plan/terms.h"

struct tv_plan;
struct tv_speller;

enum { TV_N_TERM_LISTS = 4 };

/* The stage of a step that the next tool in a pipe has asked for. That tool repeats it, so it may keep more
 * rows than it should, and leaves any error to that tool. */
#define TV_DEMANDED SIZE_MAX

/* Its expressions stand here and not in its spec, so that no rule needs to know its class to find them. */
struct tv_node {
    const struct tv_node_class *class;
    const void *spec; /* the class's own */
    size_t stage;     /* the 1-based command that it came from */
    size_t n_inputs;
    const struct tv_node *const *inputs;
    union {
        struct {
            struct tv_terms keys;       /* that group the rows of the first input, or match them */
            struct tv_terms right_keys; /* of the second input */
            struct tv_terms order;
            struct tv_terms results; /* the columns that it computes. Each may read those before it. */
        };
        struct tv_terms lists[TV_N_TERM_LISTS];
    };
    const struct tv_expr *condition; /* or NULL */

    bool is_bound;
    /* NULL until it is bound, and also where its columns depend on the rows. The nodes above it are then
     * bound during the run. A column has type null where only the rows can tell its type. */
    const struct tv_schema *schema;
};

/* Which input rows a row of the result is made of. */
enum tv_lineage {
    TV_LINEAGE_ALL_ROWS,
    TV_LINEAGE_SAME_ROW, /* one row of the first input, whose origin it keeps */
    TV_LINEAGE_STACKED,  /* the same, of any input */
    TV_LINEAGE_FRAME,    /* the same, and the rows in `frames` */
    TV_LINEAGE_PAIR,     /* the same, and a row of the second input */
    TV_LINEAGE_POSITION, /* the same, and the row in its place in each other input */
    TV_LINEAGE_KEYS,     /* the rows with its keys, which are the first columns that `build` gives */
    TV_LINEAGE_LEVELS,   /* the same, but the next column says how many of the keys count */
};

/* How its work divides among the shards of a cluster. To divide AS another node, it must have that one's
 * spec. */
enum tv_sharding {
    TV_SHARDS_NOT,
    TV_SHARDS_BY_ROW,
    TV_SHARDS_AS_SCAN,
    TV_SHARDS_AS_SLICE,
    TV_SHARDS_AS_SORT,
    TV_SHARDS_AS_GROUP,
    TV_SHARDS_AS_JOIN,
};

/* What a node says of itself. Zero is always the safe answer, so one that says nothing blocks every rewrite.
 * Each `unsigned` has a bit for each input. */
struct tv_traits {
    /* It needs only the columns that it is to pass on and those that its expressions read. */
    bool uses_named_columns;
    bool matches_names; /* but its command needs its inputs whole, under their names */

    unsigned passes_filters;      /* a condition on that input's columns gives the same table below it */
    const char *why_filters_stay; /* for --explain; without it, no filter passes */
    bool is_projection;           /* each row gives one row, in order, from that row alone */
    bool sorts;                   /* by `order`, stably. Its spec is a struct tv_sort_spec. */
    struct tv_count top;     /* it needs only so many rows: the first by `order`, in each group of `keys` */
    bool only_drops_rows;    /* of its first input, each for what that row alone holds */
    double kept_share;       /* a guess at how many of them it keeps, if no `condition` says that */
    unsigned needs_matches;  /* a row of that input counts only if the other has its keys */
    bool keeps_groups_apart; /* each result is made from the rows with its `keys` alone */
    unsigned ignores_order;  /* that input's order changes nothing */
    bool can_fail;           /* on some row, though its expressions cannot */

    unsigned reads_first; /* `build` reads this input to its end */
    unsigned repeats;     /* `build` builds this input itself, any number of times */
    bool comes_first;     /* it is built before the other inputs of the node above */
    bool stops_early;     /* it may leave rows of an input unread */

    enum tv_lineage lineage;
    const struct tv_frames *frames;
    const char *why_dropped[2]; /* a row of that input, for tv-audit why-not */
    enum tv_sharding sharding;
};

/* Builds an input of the node once more. The flow lasts at least as long as the arena. */
struct tv_repeater {
    tv_status (*build)(struct tv_repeater *repeater, size_t input, struct tv_arena *arena,
                       struct tv_flow **out, struct tv_error *err);
};

/* What `build` is given. */
struct tv_build {
    const struct tv_exec *exec;
    struct tv_flow **inputs;      /* with the columns of the nodes' schemas */
    tv_column_id last_id;         /* of the plan */
    struct tv_read_hints *hints;  /* for a scan: what the run asks of its reader */
    struct tv_repeater *repeater; /* for the inputs that it repeats, which are NULL above */
};

/* Only `name` and `build` are needed. */
struct tv_node_class {
    const char *name;
    /* Binds the terms and sets the schema of a copy whose inputs have theirs. It may put another node
     * there. */
    tv_status (*bind)(struct tv_plan *plan, struct tv_node *node, struct tv_error *err);
    /* Also asked of a node that is not bound. */
    struct tv_traits (*traits)(const struct tv_node *node);
    /* Sets used[id] for columns that it needs though no expression reads them. Those that it gives are
     * set. */
    void (*mark_uses)(const struct tv_node *node, bool *used);
    /* A guess at the number of its rows, given the largest of its inputs'. */
    uint64_t (*estimate)(const struct tv_node *node, uint64_t of_inputs);
    /* Gives a flow that has each column of the schema, by id, in any order and among any others. */
    tv_status (*build)(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err);
    /* Appends what follows its name in --explain. */
    void (*describe)(struct tv_bytes *out, const struct tv_node *node);
    /* Writes it as a command: see plan/spell.h. */
    void (*spell)(struct tv_speller *speller, const struct tv_node *node);
    bool spells_unbound;
};

/* Copies the node and its list of inputs, and the spec unless its size is given as 0. */
TV_MUST_CHECK tv_status tv_node_new(struct tv_arena *arena, struct tv_node node, size_t spec_size,
                                    const struct tv_node **out, struct tv_error *err);
/* Replaces *node by a copy with another input, unless it has that input already. */
TV_MUST_CHECK tv_status tv_node_set_input(struct tv_arena *arena, const struct tv_node **node, size_t which,
                                          const struct tv_node *input, struct tv_error *err);
/* The same for a loop over the inputs of `original`: *node starts as that, and is copied only once. */
TV_MUST_CHECK tv_status tv_node_edit_input(struct tv_arena *arena, const struct tv_node *original,
                                           const struct tv_node **node, size_t which,
                                           const struct tv_node *input, struct tv_error *err);
/* Replaces *root by a tree that has `with` in the place of `old`. */
TV_MUST_CHECK tv_status tv_node_replace(struct tv_arena *arena, const struct tv_node **root,
                                        const struct tv_node *old, const struct tv_node *with,
                                        struct tv_error *err);

struct tv_nodes {
    size_t count;
    const struct tv_node **at;
};

/* Appends all nodes of a tree, inputs first. False without memory. */
TV_MUST_CHECK bool tv_node_list(struct tv_arena *arena, const struct tv_node *root, struct tv_nodes *out);

/* The columns of all its inputs, side by side, with room for more. NULL without memory. */
TV_MUST_CHECK struct tv_schema *tv_node_input_columns(struct tv_arena *arena, const struct tv_node *node,
                                                      size_t extra_capacity);

struct tv_traits tv_node_traits(const struct tv_node *node);
uint64_t tv_node_estimate(const struct tv_node *node);
/* Whether none of its expressions has an aggregate or a window. */
bool tv_node_is_row_local(const struct tv_node *node);
bool tv_node_can_fail(const struct tv_node *node);

static inline bool tv_has_bit(unsigned inputs, size_t input)
{
    return inputs == ~0U || (input < 32 && (inputs >> input & 1));
}

/* Sets used[id] for each column that the expression, or any of the node's, reads. */
void tv_expr_mark_reads(const struct tv_expr *expr, bool *used);
void tv_node_mark_reads(const struct tv_node *node, bool *used);

#endif
