/* The functions over frames, and their arguments. */
#include "base/list.h"
#include "expr/frame/edge.h"
#include "expr/frame/multiset.h"
#include "expr/function.h"
#include "expr/scalar.h"
#include "expr/window.h"

static const struct tv_window_kind over_kind = {0}, order_kind = {0}, unique_kind = {0};

const char *const tv_exclusion_names[] = {"exclude no others", "exclude current row", "exclude group",
                                          "exclude ties"};

#define OVER_PARAMETERS "aggregate, from, to, key..."

static const struct tv_function functions[] = {
    {"over_rows", OVER_PARAMETERS,
     "the aggregate of the rows from `from` to `to` places on, in the order of the keys", TV_WINDOW,
     TV_OVER_KEYS, TV_ANY_NUMBER, 0, &over_kind, TV_FRAME_ROWS},
    {"over_range", OVER_PARAMETERS, "the same for the rows whose last key lies that far from this row's",
     TV_WINDOW, TV_OVER_KEYS, TV_ANY_NUMBER, 0, &over_kind, TV_FRAME_RANGE},
    {"over_groups", OVER_PARAMETERS, "the same, where rows that tie count as one place", TV_WINDOW,
     TV_OVER_KEYS, TV_ANY_NUMBER, 0, &over_kind, TV_FRAME_GROUPS},
    {"row_order", "key, ...", "the place in the order of the keys, with nulls last and ties in row order",
     TV_WINDOW, 1, TV_ANY_NUMBER, TV_NUMBERS_ROWS, &order_kind, TV_FRAME_ROWS},
    {"unique", "x, y...", "x, or null where an earlier row has the same values", TV_WINDOW, 1, TV_ANY_NUMBER,
     0, &unique_kind, TV_FRAME_GROUPS},
};

const struct tv_family tv_frame_family = {"Frame", TV_COUNT(functions), functions};

bool tv_function_takes_aggregate(const struct tv_function *function)
{
    return function->implementation == &over_kind;
}

bool tv_function_is_framed(const struct tv_function *function)
{
    return tv_function_takes_aggregate(function) || function->implementation == &order_kind ||
           function->implementation == &unique_kind;
}

static bool is_unique(const struct tv_expr *expr)
{
    return expr->function && expr->function->implementation == &unique_kind;
}

static bool has_exclusion(const struct tv_expr *call)
{
    return tv_function_takes_aggregate(call->function) && call->n_args > TV_OVER_KEYS &&
           call->args[call->n_args - 1]->kind == TV_EXPR_TEXT;
}

size_t tv_framed_keys(const struct tv_expr *call, size_t *first)
{
    *first = tv_function_takes_aggregate(call->function) ? TV_OVER_KEYS : 0;
    return call->n_args - *first - has_exclusion(call);
}

static bool is_descending(const struct tv_expr *call, size_t arg)
{
    return !is_unique(call) && tv_expr_is_call(call->args[arg], "desc");
}

const struct tv_expr *tv_framed_bare_key(const struct tv_expr *call, size_t arg)
{
    return is_descending(call, arg) ? call->args[arg]->args[0] : call->args[arg];
}

/* Within a frame, unique(x) speaks of that frame's rows. */
static bool is_distinct(const struct tv_expr *aggregate)
{
    return aggregate->n_args > 0 && is_unique(aggregate->args[0]);
}

static bool is_aggregate(const struct tv_expr *expr)
{
    return expr->function && expr->function->kind == TV_AGGREGATE;
}

static tv_status fail_no_aggregate(const struct tv_function *over, const char *given, struct tv_error *err)
{
    tv_fail(err, TV_ERR_USAGE, "%s needs an aggregate first, not %s", over->name, given);
    return tv_hint(err, "write, for example, %s(mean(x), -2, 0) in tv-mutate", over->name);
}

tv_status tv_frame_refuse_form(const struct tv_function *over, const struct tv_expr *aggregate,
                               struct tv_error *err)
{
    if (!aggregate || !aggregate->form || is_aggregate(aggregate)) return TV_OK;
    if (aggregate->form->kind != TV_AGGREGATE) return fail_no_aggregate(over, aggregate->form->name, err);
    tv_fail(err, TV_ERR_UNSUPPORTED, "%s is not supported over a frame", aggregate->form->name);
    return tv_hint(err, "join the table with itself, and group the pairs");
}

tv_status tv_framed_operands(struct tv_arena *arena, const struct tv_expr *call, struct tv_exprs *out,
                             struct tv_error *err)
{
    size_t first = 0;
    const size_t n_keys = tv_framed_keys(call, &first);
    const struct tv_expr *const aggregate = call->args[TV_OVER_AGGREGATE];
    if (first > 0 && !is_aggregate(aggregate))
        return fail_no_aggregate(call->function, tv_expr_brief(aggregate).text, err);
    for (size_t i = 0; first > 0 && i < aggregate->n_args; i++) {
        const struct tv_expr *const arg = aggregate->args[i];
        TV_NEED(TV_PUSH(arena, *out, i == 0 && is_distinct(aggregate) ? arg->args[0] : arg), err);
    }
    for (size_t i = first > 0 ? TV_OVER_FROM : 0; i < first + n_keys; i++)
        TV_NEED(TV_PUSH(arena, *out, i >= first ? tv_framed_bare_key(call, i) : call->args[i]), err);
    return TV_OK;
}

/* Replaces *call by the same with other first arguments. */
static tv_status replace_args(struct tv_arena *arena, const struct tv_expr **call,
                              const struct tv_expr *const *args, size_t n_args, struct tv_error *err)
{
    const struct tv_expr *const old = *call;
    if (n_args == 0) return TV_OK;
    const struct tv_expr **const all = tv_arena_copy(arena, old->args, old->n_args, sizeof(struct tv_expr *));
    TV_NEED(all, err);
    memcpy(all, args, n_args * sizeof(struct tv_expr *));
    return tv_expr_call(arena, old->function->name, all, old->n_args, call, err);
}

tv_status tv_framed_with_operands(struct tv_arena *arena, const struct tv_expr *call,
                                  const struct tv_expr *const *operands, const struct tv_expr **out,
                                  struct tv_error *err)
{
    size_t first = 0;
    const size_t n_keys = tv_framed_keys(call, &first);
    const struct tv_expr **const args =
        tv_arena_copy(arena, call->args, call->n_args, sizeof(struct tv_expr *));
    TV_NEED(args, err);
    if (first > 0) {
        const struct tv_expr *const aggregate = args[TV_OVER_AGGREGATE];
        TV_TRY(replace_args(arena, &args[TV_OVER_AGGREGATE], operands, aggregate->n_args, err));
        if (is_distinct(aggregate)) {
            const struct tv_expr *unique = aggregate->args[0];
            TV_TRY(replace_args(arena, &unique, operands, 1, err));
            TV_TRY(replace_args(arena, &args[TV_OVER_AGGREGATE], &unique, 1, err));
        }
        operands += aggregate->n_args;
    }
    for (size_t i = first > 0 ? TV_OVER_FROM : 0; i < first + n_keys; i++, operands++) {
        if (i >= first && is_descending(call, i))
            TV_TRY(replace_args(arena, &args[i], operands, 1, err));
        else
            args[i] = *operands;
    }
    *out = call;
    return replace_args(arena, out, args, call->n_args, err);
}

static tv_status bind_exclusion(const struct tv_expr *call, struct tv_framed *framed, struct tv_error *err)
{
    const char *const *const names = tv_exclusion_names;
    if (!has_exclusion(call)) return TV_OK;
    const char *const text = call->args[call->n_args - 1]->text;
    for (framed->exclusion = TV_EXCLUDE_NONE; framed->exclusion <= TV_EXCLUDE_TIES; framed->exclusion++)
        if (strcmp(names[framed->exclusion], text) == 0) return TV_OK;
    tv_fail(err, TV_ERR_USAGE, "%s is neither a key nor an exclusion", tv_quote_text(text).text);
    return tv_hint(err, "write \"%s\", \"%s\" or \"%s\"", names[1], names[2], names[3]);
}

static tv_status fail_in_frame(const struct tv_expr *aggregate, const char *what, struct tv_error *err)
{
    tv_fail(err, TV_ERR_UNSUPPORTED, "%s %s is not supported over a frame", aggregate->function->name, what);
    return tv_hint(err, "join the table with itself, and group the pairs");
}

static tv_status bind_aggregate(const struct tv_group_call *call, struct tv_framed *framed,
                                struct tv_error *err)
{
    struct tv_group_call inner = *call;
    inner.expr = call->expr->args[TV_OVER_AGGREGATE];
    const struct tv_function *const function = inner.expr->function;
    const struct tv_aggregate_kind *const kind = function->implementation;
    const bool asks_distinct = is_distinct(inner.expr) && !(function->traits & TV_IGNORES_REPEATS);
    if (asks_distinct && (inner.expr->args[0]->n_args > 1 || kind->n_inputs > 1))
        return fail_in_frame(inner.expr, "of distinct pairs", err);
    framed->distinct = asks_distinct || kind->counts_distinct;
    if (framed->distinct) TV_TRY(tv_group_call_use(&inner, 0, TV_USE_VALUE, err));
    TV_TRY(tv_aggregate_bind(&inner, &framed->aggregate, err));
    framed->result = framed->aggregate->result;
    framed->n_inputs = framed->aggregate->n_inputs;
    memcpy(framed->inputs, inner.args, framed->n_inputs * sizeof(struct tv_bound *));
    framed->reducer = kind->reducer;
    framed->variant = function->variant;
    if (!kind->reducer) return fail_in_frame(inner.expr, "of values", err);
    if (kind->reducer->bind) kind->reducer->bind(framed);
    if (framed->distinct && !(framed->reducer->traits & TV_REDUCER_IGNORES_ORDER))
        return fail_in_frame(inner.expr, "of distinct values", err);
    if (framed->aggregate->has_order && framed->reducer == kind->reducer &&
        !(kind->reducer->traits & TV_REDUCER_SORTS))
        return fail_in_frame(inner.expr, "with an order of its own", err);
    return TV_OK;
}

static tv_status bind_keys(const struct tv_group_call *call, size_t first_operand, struct tv_framed *framed,
                           struct tv_error *err)
{
    size_t first = 0;
    framed->n_keys = tv_framed_keys(call->expr, &first);
    framed->keys = call->args + first_operand;
    TV_NEED(framed->descending = tv_arena_array(call->arena, framed->n_keys, sizeof(bool)), err);
    for (size_t k = 0; k < framed->n_keys; k++) {
        framed->descending[k] = is_descending(call->expr, first + k);
        TV_TRY(tv_group_call_use(call, first_operand + k, is_unique(call->expr) ? TV_USE_VALUE : TV_USE_ORDER,
                                 err));
    }
    return TV_OK;
}

tv_status tv_framed_bind(const struct tv_group_call *call, const struct tv_framed **out, struct tv_error *err)
{
    struct tv_framed *const framed = TV_NEW(call->arena, struct tv_framed);
    TV_NEED(*out = framed, err);
    framed->context = call->context;
    framed->unit = (enum tv_frame_unit)call->expr->function->variant;
    if (tv_function_takes_aggregate(call->expr->function)) {
        const size_t edges = call->expr->args[TV_OVER_AGGREGATE]->n_args;
        TV_TRY(bind_exclusion(call->expr, framed, err));
        TV_TRY(bind_keys(call, edges + 2, framed, err));
        TV_TRY(tv_frame_bind_edges(call, edges, framed, err));
        return bind_aggregate(call, framed, err);
    }
    if (is_unique(call->expr)) {
        framed->result = tv_group_call_same(call);
        framed->inputs[framed->n_inputs++] = call->args[0];
        framed->reducer = &tv_first_peer_reducer;
    } else {
        framed->result = tv_group_call_result(call, (struct tv_type){.id = TV_INT});
        framed->result.nullable = false;
        framed->edges[0].is_unbounded = true;
        framed->reducer = &tv_count_reducer;
    }
    return bind_keys(call, 0, framed, err);
}

size_t tv_framed_row_bytes(const struct tv_framed *framed)
{
    const size_t n_sets = (size_t)framed->distinct + !!(framed->reducer->traits & TV_REDUCER_HOLDS_VALUES);
    return n_sets * 2 * sizeof(struct tv_multiset_node);
}
