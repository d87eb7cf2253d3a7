/* What an aggregate's FILTER, DISTINCT, ORDER BY and frame do to each of the engine's aggregates in its form.
 */
#include "base/list.h"
#include "expr/function.h"
#include "sql/binder.h"

/* Where a call's inputs stand, after its arguments. */
struct layout {
    size_t window_order; /* after the partition */
    size_t filter;
    size_t order;
    size_t edges;
};

static struct layout layout_of(const struct tv_sql_expr *call)
{
    struct layout at = {.window_order = call->args.count + (call->over ? call->over->partition.count : 0)};
    at.filter = at.window_order + (call->over ? call->over->order.count : 0);
    at.order = at.filter + (call->filter != NULL);
    at.edges = at.order + call->order.count;
    return at;
}

tv_status tv_sql_call_inputs(const struct tv_sql *sql, const struct tv_sql_expr *call,
                             struct tv_sql_exprs *out)
{
    const struct tv_sql_over *const over = call->over ? call->over : &(struct tv_sql_over){0};
    bool ok = true;
    for (size_t i = 0; i < call->args.count; i++)
        ok &= TV_PUSH(sql->arena, *out, call->args.at[i]);
    for (size_t i = 0; i < over->partition.count; i++)
        ok &= TV_PUSH(sql->arena, *out, over->partition.at[i]);
    for (size_t i = 0; i < over->order.count; i++)
        ok &= TV_PUSH(sql->arena, *out, over->order.at[i].expr);
    if (call->filter) ok &= TV_PUSH(sql->arena, *out, call->filter);
    for (size_t i = 0; i < call->order.count; i++)
        ok &= TV_PUSH(sql->arena, *out, call->order.at[i].expr);
    for (size_t i = 0; i < TV_COUNT(over->edges); i++) {
        const struct tv_sql_expr *const distance = over->edges[i].distance;
        if (distance)
            ok &= TV_PUSH(sql->arena, *out,
                          distance->kind == TV_SQL_INTERVAL ? distance->args.at[0] : distance);
    }
    TV_NEED(ok, sql->err);
    return TV_OK;
}

struct dressing {
    const struct tv_sql *sql;
    const struct tv_sql_expr *call;
    const struct tv_expr *const *inputs;
    bool picks_rows; /* FILTER and DISTINCT have yet to be applied */
};

static tv_status add_keys(const struct tv_sql *sql, struct tv_sql_keys keys,
                          const struct tv_expr *const *values, struct tv_exprs *out)
{
    for (size_t i = 0; i < keys.count; i++) {
        const struct tv_expr *key = values[i], *is_set = NULL;
        if (tv_expr_is_literal(key)) continue;
        if (keys.at[i].nulls_first) {
            TV_TRY(tv_sql_fill(sql, "!is_null(a)", &key, &is_set));
            TV_NEED(TV_PUSH(sql->arena, *out, is_set), sql->err);
        }
        if (keys.at[i].descending) TV_TRY(tv_sql_fill(sql, "desc(a)", &values[i], &key));
        TV_NEED(TV_PUSH(sql->arena, *out, key), sql->err);
    }
    return TV_OK;
}

/* Makes the first of some values null in the rows that do not count. Any second one is its partner. */
static tv_status pick_rows(const struct dressing *job, bool distinct, const struct tv_expr **values,
                           size_t n_values)
{
    const struct tv_sql *const sql = job->sql;
    const struct tv_expr *const filter = job->call->filter ? job->inputs[layout_of(job->call).filter] : NULL;
    for (size_t i = 0; filter && i < n_values; i++)
        TV_TRY(
            tv_sql_fill(sql, "case_when(a, b)", (const struct tv_expr *[]){filter, values[i]}, &values[i]));
    if (!distinct) return TV_OK;
    const bool is_pair = job->call->args.count > 1 && !tv_expr_is_constant(job->inputs[1]);
    const struct tv_expr *const args[] = {values[0], job->inputs[0], is_pair ? job->inputs[1] : NULL};
    return tv_sql_fill(sql, is_pair ? "unique(a, b, c)" : "unique(a)", args, values);
}

static tv_status make_edge(const struct dressing *job, size_t side, const struct tv_expr **out)
{
    const struct tv_sql *const sql = job->sql;
    const struct tv_sql_edge *const edges = job->call->over->edges, *const edge = &edges[side];
    if (!edge->distance)
        return tv_sql_fill(sql, !edge->is_unbounded ? "0" : side == 0 ? "-Inf" : "Inf", NULL, out);
    const struct tv_expr *const given =
        job->inputs[layout_of(job->call).edges + (side == 1 && edges[0].distance)];
    const bool is_interval = edge->distance->kind == TV_SQL_INTERVAL;
    if (job->call->over->unit == TV_FRAME_RANGE && job->call->over->order.count != 1) {
        tv_fail(sql->err, TV_ERR_SYNTAX, "a RANGE with a distance needs exactly one key in ORDER BY");
        return tv_sql_point(sql, edge->distance->at);
    }
    if (is_interval ? !tv_expr_is_literal(given) : !tv_expr_is_constant(given)) {
        tv_fail(sql->err, TV_ERR_UNSUPPORTED,
                "a frame whose reach is computed for each row is not supported");
        tv_hint(sql->err, "write a number or an INTERVAL, or join the table with itself");
        return tv_sql_point(sql, edge->distance->at);
    }
    if (!is_interval && given->kind != TV_EXPR_TEXT)
        return tv_sql_fill(sql, edge->precedes ? "-a" : "a", &given, out);
    const char *const count = given->value ? given->value : given->text;
    const char *const period = tv_arena_printf(
        sql->arena, "%s%s%s%s", edge->precedes != (*count == '-') ? "-" : "", count + (*count == '-'),
        is_interval ? " " : "", is_interval ? edge->distance->name : "");
    TV_NEED(*out = tv_expr_leaf(sql->arena, TV_EXPR_TEXT, period), sql->err);
    return TV_OK;
}

bool tv_sql_sees_whole_partition(const struct tv_sql_over *over)
{
    const bool all_tie = over->order.count == 0 && over->unit != TV_FRAME_ROWS;
    bool is_whole = over->exclusion == TV_EXCLUDE_NONE;
    for (size_t i = 0; i < TV_COUNT(over->edges); i++)
        is_whole &= over->edges[i].is_unbounded || (all_tie && !over->edges[i].distance);
    return is_whole;
}

static tv_status add_frame(const struct dressing *job, const struct tv_expr **aggregate)
{
    static const char *const names[] = {
        [TV_FRAME_ROWS] = "over_rows", [TV_FRAME_RANGE] = "over_range", [TV_FRAME_GROUPS] = "over_groups"};
    const struct tv_sql *const sql = job->sql;
    const struct tv_sql_over *const over = job->call->over;
    const struct tv_expr *edges[2] = {NULL, NULL};
    struct tv_exprs args = {0};
    TV_TRY(make_edge(job, 0, &edges[0]));
    TV_TRY(make_edge(job, 1, &edges[1]));
    TV_NEED(TV_PUSH(sql->arena, args, *aggregate) && TV_PUSH(sql->arena, args, edges[0]) &&
                TV_PUSH(sql->arena, args, edges[1]),
            sql->err);
    TV_TRY(add_keys(sql, over->order, job->inputs + layout_of(job->call).window_order, &args));
    if (over->exclusion != TV_EXCLUDE_NONE)
        TV_NEED(TV_PUSH(sql->arena, args,
                        tv_expr_leaf(sql->arena, TV_EXPR_TEXT, tv_exclusion_names[over->exclusion])),
                sql->err);
    return tv_expr_call(sql->arena, names[over->unit], args.at, args.count, aggregate, sql->err);
}

/* Appends the argument that orders an aggregate's rows: by its own keys, and then by its window's. */
static tv_status add_order(const struct dressing *job, const struct tv_function *function,
                           struct tv_exprs *args)
{
    const struct tv_sql *const sql = job->sql;
    const struct layout at = layout_of(job->call);
    struct tv_exprs keys = {0};
    const struct tv_expr *order = NULL;
    TV_TRY(add_keys(sql, job->call->order, job->inputs + at.order, &keys));
    if (job->call->over) TV_TRY(add_keys(sql, job->call->over->order, job->inputs + at.window_order, &keys));
    if (keys.count == 0) return TV_OK;
    if (args->count + 1 != function->max_args) {
        tv_fail(sql->err, TV_ERR_UNSUPPORTED, "ORDER BY is not supported in %s with these arguments",
                job->call->name);
        return tv_sql_point(sql, job->call->at);
    }
    TV_TRY(tv_expr_call(sql->arena, "row_order", keys.at, keys.count, &order, sql->err));
    TV_NEED(TV_PUSH(sql->arena, *args, order), sql->err);
    return TV_OK;
}

static tv_status dress(void *state, const struct tv_expr *node, const struct tv_expr **replacement,
                       struct tv_error *err)
{
    const struct dressing *const job = state;
    const struct tv_sql_expr *const call = job->call;
    struct tv_arena *const arena = job->sql->arena;
    if (!node->function || node->function->kind != TV_AGGREGATE) return TV_OK;
    const unsigned traits = node->function->traits;
    const bool counts_rows = node->n_args == 0 && call->filter;
    const bool is_whole = !call->over || tv_sql_sees_whole_partition(call->over);
    struct tv_exprs args = {0};
    for (size_t i = 0; i < node->n_args; i++)
        TV_NEED(TV_PUSH(arena, args, node->args[i]), err);
    if (counts_rows) TV_NEED(TV_PUSH(arena, args, tv_expr_leaf(arena, TV_EXPR_BOOL, "true")), err);
    if (job->picks_rows && args.count > 0)
        TV_TRY(pick_rows(job, call->distinct && !(traits & TV_IGNORES_REPEATS), args.at,
                         traits & TV_OF_PAIRS ? 2 : 1));
    if (traits & TV_TAKES_ORDER && (is_whole || call->order.count > 0))
        TV_TRY(add_order(job, node->function, &args));
    TV_TRY(tv_expr_call(arena, counts_rows ? "count" : node->function->name, args.at, args.count, replacement,
                        err));
    return is_whole ? TV_OK : add_frame(job, replacement);
}

static bool nests(const struct tv_expr *form, bool is_inside)
{
    const bool spans_rows = form->function && form->function->kind != TV_SCALAR;
    for (size_t i = 0; i < form->n_args; i++)
        if (nests(form->args[i], is_inside || spans_rows)) return true;
    return is_inside && spans_rows;
}

tv_status tv_sql_apply_aggregate(const struct tv_sql *sql, const struct tv_sql_expr *call, const char *form,
                                 const struct tv_expr *const *inputs, const struct tv_expr **out)
{
    struct dressing job = {sql, call, inputs, true};
    TV_TRY(form ? tv_sql_fill(sql, form, inputs, out) : tv_sql_apply(sql, call, inputs, out));
    if (nests(*out, false)) {
        if (call->over && !tv_sql_sees_whole_partition(call->over)) {
            tv_fail(sql->err, TV_ERR_UNSUPPORTED, "%s over a moving frame is not supported", call->name);
            return tv_sql_point(sql, call->at);
        }
        /* Such a form skips nulls throughout, so its argument can stand for the rows that count. */
        const struct tv_expr **const args =
            tv_arena_copy(sql->arena, inputs, call->args.count, sizeof(struct tv_expr *));
        TV_NEED(args, sql->err);
        TV_TRY(pick_rows(&job, call->distinct, args, 1));
        TV_TRY(tv_sql_apply(sql, call, args, out));
        job.picks_rows = false;
    }
    return tv_expr_rewrite(sql->arena, *out, dress, &job, out, sql->err);
}
