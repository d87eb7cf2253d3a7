/* Ints at even steps. */
#include "exec/ranges.h"
#include "plan/bind.h"
#include "plan/nodes.h"

#include <inttypes.h>

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    struct tv_field column = {((const struct tv_series_spec *)node->spec)->name, .type.id = TV_INT};
    TV_NEED(node->schema = tv_plan_columns(plan, &(struct tv_schema){1, &column, 1}), err);
    return TV_OK;
}

static uint64_t estimate(const struct tv_node *node, uint64_t of_inputs)
{
    (void)of_inputs;
    return ((const struct tv_series_spec *)node->spec)->n_rows;
}

/* Every value fits an int, though a product on the way may wrap. */
static tv_status fetch(void *state, size_t first, size_t n_rows, struct tv_batch *out, struct tv_error *err)
{
    const struct tv_series_spec *const spec = state;
    TV_NEED(tv_batch_init(out, 1, n_rows) && (out->columns[0] = tv_vector_new(TV_STORE_I64, n_rows)), err);
    for (size_t i = 0; i < n_rows; i++)
        out->columns[0]->i64[i] = (int64_t)((uint64_t)spec->start + (first + i) * (uint64_t)spec->step);
    return TV_OK;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_series_spec *const spec = node->spec;
    const struct tv_ranges rows = {spec->n_rows, .fetch = fetch, .state = (void *)spec};
    return tv_flow_from_ranges(build->exec, &rows, node->schema, out, err);
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    const struct tv_series_spec *const spec = node->spec;
    tv_bytes_printf(out, " of %" PRIu64 " from %" PRId64 " by %" PRId64, spec->n_rows, spec->start,
                    spec->step);
}

const struct tv_node_class tv_series_node = {
    .name = "series", .bind = bind, .estimate = estimate, .build = build, .describe = describe};
