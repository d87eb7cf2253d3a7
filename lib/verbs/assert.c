/* tv-assert holds the table, tries each check on it, and only then lets it go on. */
#include "cli/verb.h"
#include "column/show.h"
#include "exec/calls.h"
#include "exec/lift.h"
#include "exec/visit.h"
#include "expr/function.h"

#include <inttypes.h>

#define N_SHOWN_ROWS 5
#define SHOWN_ROW_BYTES 100

struct assert_args {
    const char *by;
    const char *complete;
    struct tv_strings unique;
};

static const struct tv_option options[] = {
    {0, "unique", TV_OPT_LIST, offsetof(struct assert_args, unique), "COLS",
     "no two rows may agree in all these columns"},
    {0, "complete", TV_OPT_COLUMNS, offsetof(struct assert_args, complete), "COLS",
     "no row may have a null in these columns"},
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct assert_args, by), "COLS",
     "compute aggregates and windows by group"},
    {0},
};

/* A row passes a check if that filter would keep it. */
struct check {
    struct tv_filter_spec filter;
    const char *complaint; /* followed by "in 2 of 9 rows" */
    bool shows_calls;      /* the values of its aggregates and windows */
};

struct assert_spec {
    size_t n_checks;
    struct check *checks;
};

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

/* Keeps, and shows beside the table's own columns, the aggregates and windows that the predicate reads. */
static tv_status show_calls(const struct tv_exec *exec, struct tv_flow **flow,
                            const struct tv_expr *predicate, struct failures *failures, struct tv_error *err)
{
    const size_t n_own = failures->schema->n_fields, n_all = (*flow)->schema->n_fields;
    bool *const relevant = tv_arena_array(exec->arena, n_all, sizeof *relevant);
    size_t *const calls = tv_arena_array(exec->arena, n_all, sizeof *calls);
    TV_NEED(relevant && calls, err);
    tv_expr_mark_columns(predicate, (*flow)->schema, relevant);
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
                               const struct tv_expr *predicate, const struct check *check,
                               struct failures *failures, struct tv_error *err)
{
    struct tv_columns by;
    const struct tv_bound *bound = NULL;
    TV_TRY(tv_items_compute(exec, flow, check->filter.by, &by, err));
    TV_TRY(tv_flow_lift(exec, flow, by, &predicate, 1, err));
    if (check->shows_calls) TV_TRY(show_calls(exec, flow, predicate, failures, err));
    TV_TRY(tv_bind_predicate(exec->context, exec->arena, predicate, (*flow)->schema, &bound, err));

    const struct tv_expr *const args[] = {predicate, tv_expr_leaf(exec->arena, TV_EXPR_BOOL, "false")};
    const struct tv_expr *passes = NULL;
    const struct tv_expr *fails = NULL;
    TV_TRY(tv_expr_call(exec->arena, "coalesce", args, TV_COUNT(args), &passes, err));
    TV_TRY(tv_expr_call(exec->arena, "!", &passes, 1, &fails, err));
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

/* Tests those parts of a condition that speak of the table, such as n() > 0, where there is no row to test.
 */
static tv_status try_without_rows(const struct tv_exec *exec, struct tv_store *store,
                                  const struct check *check, const struct tv_expr *part, struct tv_error *err)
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
    TV_TRY(tv_flow_summarise(exec, &flow, (struct tv_columns){0}, &(struct tv_definition){part, NULL}, 1,
                             TV_GROUP_WHOLE, err));
    TV_TRY(tv_flow_collect(exec, flow, "a check", &verdict, err));
    if (tv_vector_get(verdict.columns[0], 0, &passes) && passes.u8) return TV_OK;
    return tv_fail(err, TV_ERR_CHECK_FAILED, "%s of a table without rows", check->complaint);
}

static tv_status try_check(const struct tv_exec *exec, struct tv_store *store, const struct check *check,
                           struct tv_error *err)
{
    struct tv_flow *flow = NULL;
    TV_TRY(tv_store_replay(exec, store, false, &flow, err));
    struct failures failures = {
        flow->schema, tv_arena_array(exec->arena, flow->schema->n_fields, sizeof(bool)), 0, {0}};
    TV_NEED(failures.relevant, err);
    const struct tv_expr *predicate = NULL;
    TV_TRY(tv_filter_predicate(exec->arena, &check->filter, flow->schema, &predicate, err));
    TV_TRY(tv_items_mark_columns(exec->arena, check->filter.by, flow->schema, failures.relevant, err));
    tv_expr_mark_columns(predicate, flow->schema, failures.relevant);

    TV_TRY(keep_failures(exec, &flow, predicate, check, &failures, err));
    TV_TRY(tv_flow_visit(exec, &flow,
                         (struct tv_visit){note_failures, &failures, TV_ACCEPTS_ANY, .ordered = true}, err));
    const tv_status status = tv_flow_exhaust(exec, flow, err);
    TV_AUTO_BYTES struct tv_bytes shown = failures.shown;
    TV_TRY(status);
    const uint64_t n_rows = tv_store_rows(store);
    if (n_rows == 0 && !exec->rehearsal && check->filter.by.count == 0)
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
    const struct assert_spec *const spec = node->spec;
    struct tv_store *store = NULL;
    TV_TRY(tv_flow_store(build->exec, build->inputs[0], &store, err));
    for (size_t i = 0; i < spec->n_checks; i++)
        TV_TRY(try_check(build->exec, store, &spec->checks[i], err));
    return tv_store_replay(build->exec, store, true, out, err);
}

static const struct tv_node_class assert_node = {.name = "assert", .build = build, .reads_first = 1};

static tv_status add_check(const struct tv_lowering *lowering, struct assert_spec *spec,
                           const char *predicate, const char *by, const char *complaint, struct tv_error *err)
{
    struct check *const check = &spec->checks[spec->n_checks++];
    TV_NEED(check->complaint = complaint, err);
    TV_TRY(tv_lower_keys(lowering, by, &check->filter.by, err));
    if (!predicate) return TV_OK;
    return tv_expr_parse(lowering->arena, predicate, &lowering->invocation->arguments,
                         &check->filter.predicate, err);
}

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct assert_args *const args = lowering->invocation->args;
    const struct tv_strings *const conditions = &lowering->invocation->operands;
    struct tv_arena *const arena = lowering->arena;
    TV_TRY(tv_lower_operands(lowering, !args->complete && args->unique.count == 0, SIZE_MAX,
                             "a condition, --unique or --complete", err));
    if (args->by && conditions->count == 0) {
        tv_fail(err, TV_ERR_USAGE, "--by groups the rows for a condition, and none is given");
        return tv_hint(err,
                       "for a key that is unique in each group, list the group's columns in --unique too");
    }
    struct assert_spec spec = {
        .checks = tv_arena_array(arena, conditions->count + args->unique.count + 1, sizeof *spec.checks)};
    TV_NEED(spec.checks, err);
    if (args->complete) {
        spec.checks[0].filter.complete = args->complete;
        TV_TRY(add_check(lowering, &spec, NULL, NULL,
                         tv_arena_printf(arena, "%.400s has a null", args->complete), err));
    }
    for (size_t i = 0; i < args->unique.count; i++)
        TV_TRY(add_check(lowering, &spec, "n() == 1", args->unique.at[i],
                         tv_arena_printf(arena, "%.400s is not unique", args->unique.at[i]), err));
    for (size_t i = 0; i < conditions->count; i++) {
        spec.checks[spec.n_checks].shows_calls = true;
        TV_TRY(add_check(lowering, &spec, conditions->at[i], args->by,
                         tv_arena_printf(arena, "%.400s is not true", conditions->at[i]), err));
    }
    return tv_lower_step(lowering, &assert_node, &spec, sizeof spec, out, err);
}

const struct tv_verb tv_verb_assert = {
    .command = {.name = "tv-assert",
                .summary = "pass a table on only if every row passes checks",
                .usage = "[--unique COLS] [--complete COLS] [--by COLS] [EXPR...]",
                .example = "tv-assert --complete product 'units > 0' -i sales.csv",
                .options = options,
                .args_size = sizeof(struct assert_args),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS,
                .operands = TV_EXPR_OPERANDS},
    .lower = lower,
};
