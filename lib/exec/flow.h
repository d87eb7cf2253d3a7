/* A flow is a table that has not been computed yet: sources, and the streaming steps after them. It can be
 * run once, into a sink. Operators that need all their input run it at once and start a new flow. */
#ifndef TV_EXEC_FLOW_H
#define TV_EXEC_FLOW_H

#include "base/bytes.h"
#include "base/memory_manager.h"
#include "base/meter.h"
#include "format/history.h"
#include "format/source.h"

/* What one node of a plan builds with. It lives in the arena. */
struct tv_exec {
    struct tv_context *context;
    struct tv_arena *arena;           /* lasts until the run ends; for the thread that builds */
    struct tv_meter *meter;           /* may be NULL */
    size_t stage;                     /* for errors */
    bool keep_hidden;                 /* unselected rows are wanted in the output */
    bool *said_no;                    /* set by a check that gives a whole table and yet exit status 1 */
    bool profile;                     /* measure time and memory */
    const struct tv_history *history; /* names the inputs of origins; may be NULL */
};

struct tv_flow;
struct tv_op;

struct tv_op_class {
    unsigned
        accepts; /* of enum tv_accepts; only with TV_ACCEPTS_SELECTION can a batch have no selected row */
    size_t local_size; /* zeroed for each thread */
    bool ordered;      /* `process` sees one batch at a time, in table order: keep it short */
    /* It passes deferred columns on at once, and loads those that it reads. For any other step, and for a
     * sink, the driver loads them all, so a filter spares the decoding of the rows that it drops. */
    bool defers;
    /* Pushes any number of batches to `next`. It may change or empty `batch`. At a bad row, push the rows
     * before it, then fail. An ordered step returns tv_signal(err, TV_ENOUGH) when it wants no more. */
    tv_status (*process)(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err);
    /* Optional: called once, after the last batch. It may set *out to a flow of further rows. */
    tv_status (*rest)(struct tv_op *op, struct tv_flow **out, struct tv_error *err);
    void (*release_local)(void *local); /* optional */
    void (*release)(struct tv_op *op);  /* optional; called with the arena's release, run or not */
};

/* The first member of each kind of streaming step. */
struct tv_op {
    const struct tv_op_class *class;
};

/* What a sink's parallel half hands to its ordered half. The driver releases it. */
struct tv_sink_output {
    struct tv_bytes bytes;
    struct tv_batch batch;
};

struct tv_sink;

struct tv_sink_class {
    unsigned accepts;
    size_t local_size;
    /* In parallel, in any order, though each thread's positions rise. It may change or empty `batch`.
     * `output` is empty, or NULL if there is no `deliver`. */
    tv_status (*consume)(struct tv_sink *sink, void *local, struct tv_batch *batch,
                         struct tv_sink_output *output, struct tv_error *err);
    /* Optional: one thread at a time, in table order. It may return TV_ENOUGH. */
    tv_status (*deliver)(struct tv_sink *sink, struct tv_sink_output *output, struct tv_error *err);
    /* Optional: after the last batch, once for each thread that had any, in parallel. */
    tv_status (*finish_local)(struct tv_sink *sink, void *local, struct tv_error *err);
    void (*release_local)(void *local); /* optional */
};

/* The first member of each kind of sink. */
struct tv_sink {
    const struct tv_sink_class *class;
};

enum tv_flow_kind { TV_FLOW_SOURCE, TV_FLOW_STEP, TV_FLOW_CONCAT };

/* Only `schema` is for operators. */
struct tv_flow {
    const struct tv_schema *schema;
    enum tv_flow_kind kind;
    const struct tv_exec *exec;
    struct tv_source *source;
    struct tv_op *op;
    size_t n_inputs;
    struct tv_flow **inputs;
};

/* All that take `struct tv_flow **flow` replace it with the longer flow. */

/* The source lives in the arena. Its `release` is called with the arena's, even if this fails. */
TV_MUST_CHECK tv_status tv_flow_from_source(const struct tv_exec *exec, struct tv_source *source,
                                            const struct tv_schema *schema, struct tv_flow **out,
                                            struct tv_error *err);
/* The step lives in the arena, and gives rows of `schema`. */
TV_MUST_CHECK tv_status tv_flow_step(const struct tv_exec *exec, struct tv_flow **flow, struct tv_op *op,
                                     const struct tv_schema *schema, struct tv_error *err);
/* One flow after another, all with the types of `schema`. With none, a table without rows. */
TV_MUST_CHECK tv_status tv_flow_concat(const struct tv_exec *exec, struct tv_flow *const *flows,
                                       size_t n_flows, const struct tv_schema *schema, struct tv_flow **out,
                                       struct tv_error *err);
/* The same rows under a schema with the same types: only names and ids differ. */
TV_MUST_CHECK tv_status tv_flow_relabel(const struct tv_exec *exec, struct tv_flow **flow,
                                        const struct tv_schema *schema, struct tv_error *err);
/* Adds the selected rows that pass this point to a counter of exec's meter. */
TV_MUST_CHECK tv_status tv_flow_count(const struct tv_exec *exec, struct tv_flow **flow,
                                      enum tv_counter counter, struct tv_error *err);

/* Whether its rows stream from a live source. */
bool tv_flow_is_live(const struct tv_flow *flow);

/* Runs the flow on all threads. Of several errors, the one in the earliest row is given. */
TV_MUST_CHECK tv_status tv_flow_run(const struct tv_exec *exec, struct tv_flow *flow, struct tv_sink *sink,
                                    struct tv_error *err);

#endif
