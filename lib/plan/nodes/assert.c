/* Holds the table, tries each check on it, and only then lets it go on. */
#include "column/show.h"
#include "exec/calls.h"
#include "exec/lift.h"
#include "exec/visit.h"
#include "expr/function.h"
#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/nodes.h"

#include <inttypes.h>

#define N_SHOWN_ROWS 5
#define SHOWN_ROW_BYTES 100

struct failures {
    const struct tv_schema *schema;
    bool *relevant;
    uint64_t count;
    struct tv_bytes shown;
};

/* The batch's last column numbers the rows. */
static tv_status note_failures(void *state, struct tv_batch *batch, struct tv_error *err)
{
    struct failures *const failures = state;
    if (failures->count < N_SHOWN_ROWS && batch->n_selected > 0)
        TV_TRY(tv_batch_conform(batch, TV_ACCEPTS_SELECTION | TV_ACCEPTS_ENCODED, err));
    for (size_t i = 0; i < batch->n_selected && failures->count + i < N_SHOWN_ROWS; i++) {
        union tv_cell number;
        tv_vector_get(batch->columns[batch->n_columns - 1], tv_batch_row(batch, i), &number);
        tv_bytes_printf(&failures->shown, "%srow %" PRId64 ": ", failures->shown.size > 0 ? "\n" : "",
                        number.i64);
        tv_show_row(&failures->shown, failures->schema, failures->relevant, batch, tv_batch_row(batch, i),
                    SHOWN_ROW_BYTES);
    }
    failures->count += batch->n_selected;
    return TV_OK;
}

struct marking {
    const struct tv_schema *schema;
    bool *relevant;
};

/* The leaf for a lifted call has a name and no id. */
static void mark_call(void *state, const struct tv_expr *node)
{
    const struct marking *const marking = state;
    if (node->kind == TV_EXPR_COLUMN && !node->column)
        marking->relevant[tv_schema_index(marking->schema, node->text)] = true;
}

/* Keeps, and shows beside the table's own columns, the aggregates and windows that the predicate reads. */
static tv_status show_calls(const struct tv_exec *exec, struct tv_flow **flow,
                            const struct tv_expr *predicate, struct failures *failures, struct tv_error *err)
{
    const size_t n_own = failures->schema->n_fields, n_all = (*flow)->schema->n_fields;
    bool *const relevant = tv_arena_array(exec->arena, n_all, sizeof *relevant);
    size_t *const calls = tv_arena_array(exec->arena, n_all, sizeof *calls);
    TV_NEED(relevant && calls, err);
    tv_expr_walk(predicate, mark_call, &(struct marking){(*flow)->schema, relevant});
    size_t n_calls = 0;
    for (size_t i = n_own; i < n_all; i++)
        if (relevant[i]) calls[n_calls++] = i;
    for (size_t i = 0; i < n_own + n_calls; i++)
        relevant[i] = i >= n_own || failures->relevant[i];
    TV_TRY(tv_flow_keep_then(exec, flow, n_own, (struct tv_columns){n_calls, calls}, NULL, err));
    failures->schema = (*flow)->schema;
    failures->relevant = relevant;
    return TV_OK;
}

/* Numbers the rows in a last column, and keeps those where the predicate is false or null. */
static tv_status keep_failures(const struct tv_exec *exec, struct tv_flow **flow,
                               const struct tv_expr *predicate, const struct tv_check *check,
                               struct failures *failures, struct tv_error *err)
{
    struct tv_columns by;
    const struct tv_bound *bound = NULL;
    TV_TRY(tv_terms_compute_keys(exec, flow, check->filter.keys, &by, err));
    TV_TRY(tv_flow_lift(exec, flow, by, &predicate, 1, err));
    if (check->shows_calls) TV_TRY(show_calls(exec, flow, predicate, failures, err));
    TV_TRY(tv_bind_predicate(exec->context, exec->arena, predicate, (*flow)->schema, &bound, err));

    const struct tv_expr *fails = NULL;
    TV_TRY(tv_expr_fill(exec->arena, "!coalesce(a, false)", &predicate, &fails, err));
    TV_TRY(tv_flow_number(exec, flow, err));
    TV_TRY(tv_bind_predicate(exec->context, exec->arena, fails, (*flow)->schema, &bound, err));
    return tv_flow_filter(exec, flow, bound, err);
}

/* Whether it has a value without any row: outside its aggregates, it reads no column and has no window. */
static bool is_of_whole_table(const struct tv_expr *expr)
{
    if (expr->kind != TV_EXPR_CALL) return expr->kind != TV_EXPR_COLUMN;
    for (size_t i = 0; expr->function->kind == TV_SCALAR && i < expr->n_args; i++)
        if (!is_of_whole_table(expr->args[i])) return false;
    return expr->function->kind != TV_WINDOW;
}

/* Tests those parts of a condition that speak of the table, such as n() > 0, where there is no row to
 * test. */
static tv_status try_without_rows(const struct tv_exec *exec, struct tv_store *store,
                                  const struct tv_check *check, const struct tv_expr *part,
                                  struct tv_error *err)
{
    if (tv_expr_is_call(part, "&&")) {
        TV_TRY(try_without_rows(exec, store, check, part->args[0], err));
        return try_without_rows(exec, store, check, part->args[1], err);
    }
    if (tv_expr_is_row_local(part) || !is_of_whole_table(part)) return TV_OK;
    struct tv_flow *flow = NULL;
    TV_AUTO_BATCH struct tv_batch verdict = {0};
    union tv_cell passes;
    TV_TRY(tv_store_replay(exec, store, false, &flow, err));
    TV_TRY(tv_flow_summarise(exec, &flow, (struct tv_columns){0}, &(struct tv_definition){part, 0}, 1,
                             TV_GROUP_WHOLE, err));
    TV_TRY(tv_flow_collect(exec, flow, "a check", &verdict, err));
    if (tv_vector_get(verdict.columns[0], 0, &passes) && passes.u8) return TV_OK;
    return tv_fail(err, TV_ERR_CHECK_FAILED, "%s of a table without rows", check->complaint);
}

static tv_status try_check(const struct tv_build *build, struct tv_store *store, const struct tv_check *check,
                           struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    struct tv_flow *flow = NULL;
    TV_TRY(tv_store_replay(exec, store, false, &flow, err));
    struct failures failures = {
        flow->schema, tv_arena_array(exec->arena, flow->schema->n_fields, sizeof(bool)), 0, {0}};
    TV_AUTO_FREE bool *is_read = tv_alloc_zeroed((size_t)build->last_id + 1, sizeof *is_read);
    TV_NEED(failures.relevant && is_read, err);
    const struct tv_expr *const predicate = check->filter.condition;
    tv_node_mark_reads(&check->filter, is_read);
    for (size_t i = 0; i < flow->schema->n_fields; i++)
        failures.relevant[i] = is_read[flow->schema->fields[i].id];

    TV_TRY(keep_failures(exec, &flow, predicate, check, &failures, err));
    TV_TRY(tv_flow_visit(exec, &flow,
                         (struct tv_visit){note_failures, &failures, TV_ACCEPTS_ANY, .ordered = true}, err));
    const tv_status status = tv_flow_exhaust(exec, flow, err);
    TV_AUTO_BYTES struct tv_bytes shown = failures.shown;
    TV_TRY(status);
    const uint64_t n_rows = tv_store_rows(store);
    if (n_rows == 0 && check->filter.keys.count == 0)
        return try_without_rows(exec, store, check, predicate, err);
    if (failures.count == 0) return TV_OK;
    TV_NEED(!shown.failed, err);
    tv_fail(err, TV_ERR_CHECK_FAILED, "%s in %" PRIu64 " of %" PRIu64 " row%s", check->complaint,
            failures.count, n_rows, n_rows == 1 ? "" : "s");
    return tv_hint(err, "%.*s", (int)shown.size, shown.data);
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_assert_spec *const spec = node->spec;
    struct tv_store *store = NULL;
    TV_TRY(tv_flow_store(build->exec, build->inputs[0], &store, err));
    for (size_t i = 0; i < spec->n_checks; i++)
        TV_TRY(try_check(build, store, &spec->checks[i], err));
    return tv_store_replay(build->exec, store, true, out, err);
}

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    struct tv_assert_spec *const spec = tv_arena_copy(plan->arena, node->spec, 1, sizeof *spec);
    TV_NEED((node->spec = spec) && (spec->checks = tv_arena_copy(plan->arena, spec->checks, spec->n_checks,
                                                                 sizeof *spec->checks)),
            err);
    node->schema = node->inputs[0]->schema;
    for (size_t i = 0; i < spec->n_checks; i++) {
        struct tv_node *const filter = &spec->checks[i].filter;
        TV_TRY(tv_bind_condition(plan, &filter->condition, filter->spec, node->schema, err));
        TV_TRY(tv_bind_keys(plan, &filter->keys, node->schema, err));
    }
    return TV_OK;
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.reads_first = 1, .lineage = TV_LINEAGE_SAME_ROW};
}

const struct tv_node_class tv_assert_node = {
    .name = "assert", .bind = bind, .traits = traits, .build = build};
