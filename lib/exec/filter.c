#include "exec/fault.h"
#include "exec/ops.h"

/* A longer condition loads all its columns at once. */
#define MAX_STAGES 16

struct filter {
    struct tv_op op;
    const struct tv_exec *exec;
    const struct tv_bound *predicate;
    bool only_tries;
    /* Deferred columns are loaded term by term, so that none is decoded where the terms before it leave no
     * row. */
    const struct tv_bound *const *terms;
    size_t n_terms;
    const bool *reads[MAX_STAGES]; /* for each term, by column */
};

static tv_status narrow_by(const struct filter *filter, const struct tv_bound *predicate,
                           struct tv_evaluator *evaluator, struct tv_batch *batch, struct tv_error *err)
{
    if (batch->n_selected == 0) return TV_OK;
    size_t n_null = 0;
    TV_TRY(tv_evaluate_filter(predicate, evaluator, batch, filter->exec->meter ? &n_null : NULL, err));
    if (n_null > 0) tv_meter_add(filter->exec->meter, TV_ROWS_NULL_PREDICATE, n_null);
    return TV_OK;
}

static tv_status narrow(struct tv_op *op, void *evaluator, struct tv_batch *batch, struct tv_error *err)
{
    const struct filter *const filter = (const struct filter *)op;
    const tv_status status = narrow_by(filter, filter->predicate, evaluator, batch, err);
    return filter->only_tries && status != TV_ERR_MEMORY ? TV_OK : status;
}

/* One batch on its way through the terms. */
struct progress {
    struct tv_receiver to_load;
    struct tv_receiver to_test;
    struct filter *filter;
    struct tv_evaluator *evaluator;
    struct tv_receiver *next;
    size_t term;
    uint8_t *is_null; /* by row, once some term may have been */
};

/* A row that one term finds null counts as null only if no later one finds it false. Where a term can fail,
 * none sees such a row. */
static tv_status narrow_by_term(struct tv_op *op, void *state, struct tv_batch *batch, struct tv_error *err)
{
    const struct filter *const filter = (const struct filter *)op;
    struct progress *const progress = state;
    const struct tv_bound *const term = filter->terms[progress->term];
    if (filter->n_terms == 1 || tv_bound_can_fail(filter->predicate) || !tv_bound_may_be_null(term, batch))
        return narrow_by(filter, term, progress->evaluator, batch, err);
    if (!progress->is_null) TV_NEED(progress->is_null = tv_alloc_zeroed(batch->n_rows, 1), err);
    return tv_evaluate_not_false(term, progress->evaluator, batch, progress->is_null, err);
}

/* No later term may drop the row on which this one has failed. */
static tv_status try_term(struct tv_op *op, void *state, struct tv_batch *batch, struct tv_error *err)
{
    struct progress *const progress = state;
    const tv_status status = narrow_by_term(op, state, batch, err);
    if (status == TV_OK || status == TV_ERR_MEMORY || !progress->filter->only_tries) return status;
    progress->term = progress->filter->n_terms - 1;
    return TV_OK;
}

static tv_status drop_nulls(const struct progress *progress, struct tv_batch *batch, struct tv_error *err)
{
    uint32_t *const kept = tv_alloc(batch->n_selected, sizeof *kept);
    TV_NEED(kept, err);
    size_t n_kept = 0;
    for (size_t i = 0; i < batch->n_selected; i++) {
        kept[n_kept] = (uint32_t)tv_batch_row(batch, i);
        n_kept += !progress->is_null[kept[n_kept]];
    }
    tv_meter_add(progress->filter->exec->meter, TV_ROWS_NULL_PREDICATE, batch->n_selected - n_kept);
    tv_batch_select(batch, kept, n_kept);
    return TV_OK;
}

static tv_status test_term(struct tv_receiver *receiver, struct tv_batch *batch, struct tv_error *err)
{
    struct progress *const progress =
        (struct progress *)((char *)receiver - offsetof(struct progress, to_test));
    return tv_change_and_push(progress->filter->exec, try_term, &progress->filter->op, progress, batch,
                              &progress->to_load, err);
}

static tv_status load_next_term(struct tv_receiver *receiver, struct tv_batch *batch, struct tv_error *err)
{
    struct progress *const progress = (struct progress *)receiver;
    if (++progress->term < progress->filter->n_terms)
        return tv_load_and_push(batch, progress->filter->reads[progress->term], &progress->to_test, err);
    if (progress->is_null) TV_TRY(drop_nulls(progress, batch, err));
    return progress->next->push(progress->next, batch, err);
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    struct filter *const filter = (struct filter *)op;
    if (!tv_batch_has_deferred(batch))
        return tv_change_and_push(filter->exec, narrow, op, local, batch, next, err);
    struct progress progress = {{load_next_term}, {test_term}, filter, local, next, 0, NULL};
    const tv_status status = tv_load_and_push(batch, filter->reads[0], &progress.to_test, err);
    tv_free(progress.is_null);
    return status;
}

static void release_local(void *evaluator)
{
    tv_evaluator_release(evaluator);
}

static tv_status add_filter(const struct tv_exec *exec, struct tv_flow **flow,
                            const struct tv_bound *predicate, bool only_tries, struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ANY,
                                             .local_size = sizeof(struct tv_evaluator),
                                             .defers = true,
                                             .process = process,
                                             .release_local = release_local};
    struct filter *const filter = TV_NEW(exec->arena, struct filter);
    TV_NEED(filter, err);
    *filter = (struct filter){{&class}, exec, .predicate = predicate, .only_tries = only_tries};
    filter->n_terms = tv_bound_terms(&filter->predicate, &filter->terms);
    if (filter->n_terms > MAX_STAGES) {
        filter->terms = &filter->predicate;
        filter->n_terms = 1;
    }
    for (size_t i = 0; i < filter->n_terms; i++) {
        bool *const reads = tv_arena_array(exec->arena, (*flow)->schema->n_fields, sizeof *reads);
        TV_NEED(filter->reads[i] = reads, err);
        tv_bound_mark_loads(filter->terms[i], reads);
    }
    return tv_flow_step(exec, flow, &filter->op, (*flow)->schema, err);
}

tv_status tv_flow_filter(const struct tv_exec *exec, struct tv_flow **flow, const struct tv_bound *predicate,
                         struct tv_error *err)
{
    return add_filter(exec, flow, predicate, false, err);
}

tv_status tv_flow_try_filter(const struct tv_exec *exec, struct tv_flow **flow,
                             const struct tv_bound *predicate, struct tv_error *err)
{
    return add_filter(exec, flow, predicate, true, err);
}
