/* Finds what an index can judge in a join's condition. */
#include "base/list.h"
#include "expr/scalar/compare.h"
#include "plan/nodes/join.h"

#define BOTH_SIDES 2

struct finder {
    const struct tv_exec *exec;
    const struct tv_schema *const *sides;
    const struct tv_schema *pair;
    struct tv_join_clauses *clauses;
    struct tv_error *err;
};

/* `lesser` is at most `greater`, or below it. */
struct comparison {
    const struct tv_expr *lesser;
    const struct tv_expr *greater;
    bool is_strict;
    bool holds_for_nan;
};

/* A constant is of the left side. */
static size_t side_of(const struct finder *finder, const struct tv_expr *expr)
{
    if (!tv_expr_reads_any(expr, finder->sides[TV_RIGHT])) return TV_LEFT;
    return tv_expr_reads_any(expr, finder->sides[TV_LEFT]) ? BOTH_SIDES : TV_RIGHT;
}

static bool are_opposite(const struct finder *finder, const struct tv_expr *a, const struct tv_expr *b)
{
    const size_t sides[] = {side_of(finder, a), side_of(finder, b)};
    return sides[0] != BOTH_SIDES && sides[1] != BOTH_SIDES && sides[0] != sides[1];
}

static tv_status bind(const struct finder *finder, const struct tv_expr *expr, const struct tv_bound **out)
{
    return tv_bind(finder->exec->context, finder->exec->arena, expr, finder->pair, out, finder->err);
}

/* Gives the operands of a comparison of the two sides as that compares them, by side. They stay NULL if
 * folding left none. */
static tv_status bind_operands(const struct finder *finder, const char *name, const struct tv_expr *a,
                               const struct tv_expr *b, const struct tv_bound *operands[2])
{
    const struct tv_expr *call = NULL;
    const struct tv_bound *bound = NULL;
    TV_TRY(tv_expr_call(finder->exec->arena, name, (const struct tv_expr *[]){a, b}, 2, &call, finder->err));
    TV_TRY(bind(finder, call, &bound));
    const struct tv_bound *const *const args = tv_comparison_operands(bound);
    const bool has_both =
        args && args[1]->kind != TV_BOUND_CONSTANT && are_opposite(finder, args[0]->expr, args[1]->expr);
    for (size_t i = 0; has_both && i < 2; i++)
        operands[side_of(finder, args[i]->expr)] = args[i];
    finder->clauses->are_exact &= has_both;
    return TV_OK;
}

static bool have_one_storage(const struct tv_bound *const operands[2])
{
    return tv_type_storage(&operands[TV_LEFT]->field.type) ==
           tv_type_storage(&operands[TV_RIGHT]->field.type);
}

static void add_inequality(struct tv_join_clauses *clauses, struct tv_inequality inequality)
{
    const bool fits = clauses->n_inequalities < TV_MAX_INEQUALITIES;
    inequality.is_strict &= !inequality.is_approximate;
    clauses->are_exact &= fits && !inequality.is_approximate;
    if (fits) clauses->inequalities[clauses->n_inequalities++] = inequality;
}

static tv_status add_equality(const struct finder *finder, const struct tv_expr *equality)
{
    const struct tv_bound *operands[2] = {NULL, NULL};
    TV_TRY(bind_operands(finder, "==", equality->args[0], equality->args[1], operands));
    if (!operands[TV_LEFT]) return TV_OK;
    const bool is_key =
        have_one_storage(operands) && !operands[TV_LEFT]->can_fail && !operands[TV_RIGHT]->can_fail;
    for (size_t side = TV_LEFT; side <= TV_RIGHT; side++) {
        if (is_key)
            TV_NEED(TV_PUSH(finder->exec->arena, finder->clauses->keys[side], operands[side]), finder->err);
        else
            add_inequality(finder->clauses,
                           (struct tv_inequality){{operands[TV_LEFT], operands[TV_RIGHT]},
                                                  side,
                                                  .is_approximate = !have_one_storage(operands)});
    }
    return TV_OK;
}

/* As arithmetic takes it. */
static tv_status bind_term(const struct finder *finder, const struct tv_expr *expr,
                           const struct tv_bound **out)
{
    TV_TRY(bind(finder, expr, out));
    TV_TRY(tv_bound_use(finder->exec->arena, out, TV_USE_NUMBER, finder->err));
    return tv_bound_as_printed(finder->exec->arena, out, finder->err);
}

/* For a - b <= margin, or with `negates`, a - b <= -margin. */
static tv_status add_band(const struct finder *finder, const struct tv_expr *a, const struct tv_expr *b,
                          const struct tv_expr *margin, bool negates, bool holds_for_nan)
{
    struct tv_inequality band = {.lesser = side_of(finder, a),
                                 .holds_for_nan = holds_for_nan,
                                 .is_approximate = true,
                                 .margin_side = side_of(finder, margin),
                                 .negates_margin = negates};
    if (!are_opposite(finder, a, b) || band.margin_side == BOTH_SIDES) return TV_OK;
    TV_TRY(bind_term(finder, a, &band.operands[band.lesser]));
    TV_TRY(bind_term(finder, b, &band.operands[!band.lesser]));
    TV_TRY(bind_term(finder, margin, &band.margin));
    const struct tv_type *const x = &band.operands[0]->field.type, *const y = &band.operands[1]->field.type;
    const bool have_one_unit = (tv_type_is_number(x) && tv_type_is_number(y)) ||
                               (x->id == y->id && (x->id == TV_DATE || x->id == TV_TIME));
    if (have_one_unit && tv_type_is_number(&band.margin->field.type)) add_inequality(finder->clauses, band);
    return TV_OK;
}

static tv_status add_comparison(const struct finder *finder, struct comparison given)
{
    if (are_opposite(finder, given.lesser, given.greater)) {
        struct tv_inequality inequality = {.lesser = side_of(finder, given.lesser),
                                           .is_strict = given.is_strict,
                                           .holds_for_nan = given.holds_for_nan};
        TV_TRY(bind_operands(finder, "<=", given.lesser, given.greater, inequality.operands));
        if (!inequality.operands[TV_LEFT]) return TV_OK;
        inequality.is_approximate = !have_one_storage(inequality.operands);
        add_inequality(finder->clauses, inequality);
        return TV_OK;
    }
    finder->clauses->are_exact = false;
    const bool is_distance = tv_expr_is_call(given.lesser, "abs");
    const struct tv_expr *const lesser = is_distance ? given.lesser->args[0] : given.lesser;
    const struct tv_expr *const greater = given.greater;
    for (size_t i = 0; tv_expr_is_call(lesser, "-") && i <= is_distance; i++)
        TV_TRY(add_band(finder, lesser->args[i], lesser->args[!i], greater, false, given.holds_for_nan));
    if (!tv_expr_is_call(greater, "-")) return TV_OK;
    return add_band(finder, greater->args[1], greater->args[0], given.lesser, true, given.holds_for_nan);
}

static tv_status add_filter(const struct finder *finder, const struct tv_expr *part, bool is_negated)
{
    const struct tv_exec *const exec = finder->exec;
    const struct tv_bound *filter = NULL;
    if (is_negated) TV_TRY(tv_expr_call(exec->arena, "!", &part, 1, &part, finder->err));
    TV_TRY(tv_bind_predicate(exec->context, exec->arena, part, finder->pair, &filter, finder->err));
    TV_NEED(TV_PUSH(exec->arena, finder->clauses->filters[side_of(finder, part) == TV_RIGHT], filter),
            finder->err);
    return TV_OK;
}

static tv_status add_part(const struct finder *finder, const struct tv_expr *part, bool is_negated)
{
    if (side_of(finder, part) != BOTH_SIDES) return add_filter(finder, part, is_negated);
    const struct tv_expr *const *const args = part->args;
    if (tv_expr_is_call(part, "!")) return add_part(finder, args[0], !is_negated);
    if (tv_expr_is_call(part, is_negated ? "||" : "&&")) {
        TV_TRY(add_part(finder, args[0], is_negated));
        return add_part(finder, args[1], is_negated);
    }
    if (tv_expr_is_call(part, "between") && !is_negated) {
        TV_TRY(tv_expr_fill(finder->exec->arena, "a >= b && a <= c", args, &part, finder->err));
        return add_part(finder, part, false);
    }
    /* Such as one with a column that has no values. */
    const struct tv_bound *bound = NULL;
    TV_TRY(bind(finder, part, &bound));
    if (bound->kind == TV_BOUND_CONSTANT) return add_filter(finder, part, is_negated);
    if (tv_expr_is_call(part, "==") && !is_negated && are_opposite(finder, args[0], args[1]))
        return add_equality(finder, part);
    const bool rises = tv_expr_is_call(part, "<") || tv_expr_is_call(part, "<=");
    if (rises || tv_expr_is_call(part, ">") || tv_expr_is_call(part, ">=")) {
        const size_t lesser = rises == is_negated;
        const bool is_strict = (strlen(part->text) == 1) != is_negated;
        return add_comparison(finder,
                              (struct comparison){args[lesser], args[!lesser], is_strict, is_negated});
    }
    finder->clauses->are_exact = false;
    return TV_OK;
}

/* How well two inequalities enclose a value: best if one operand is bounded from both ends. */
static int enclosure(const struct tv_inequality *a, const struct tv_inequality *b)
{
    if (a->lesser == b->lesser) return 0;
    return 1 + (tv_expr_equal(a->operands[TV_LEFT]->expr, b->operands[TV_LEFT]->expr) ||
                tv_expr_equal(a->operands[TV_RIGHT]->expr, b->operands[TV_RIGHT]->expr));
}

static void put_best_pair_first(struct tv_join_clauses *clauses)
{
    struct tv_inequality *const all = clauses->inequalities;
    size_t best[] = {0, 1};
    for (size_t i = 0; i < clauses->n_inequalities; i++)
        for (size_t j = i + 1; j < clauses->n_inequalities; j++)
            if (enclosure(&all[i], &all[j]) > enclosure(&all[best[0]], &all[best[1]])) {
                best[0] = i;
                best[1] = j;
            }
    for (size_t i = 0; i < TV_COUNT(best); i++) {
        const struct tv_inequality moved = all[best[i]];
        all[best[i]] = all[i];
        all[i] = moved;
    }
}

tv_status tv_join_bind_residual(const struct tv_exec *exec, const struct tv_expr *condition,
                                const struct tv_schema *const sides[2], struct tv_join_request *request,
                                struct tv_error *err)
{
    struct tv_schema *const pair = tv_schema_copy(exec->arena, sides[TV_LEFT], sides[TV_RIGHT]->n_fields);
    struct tv_join_clauses *const clauses = TV_NEW(exec->arena, struct tv_join_clauses);
    TV_NEED(pair && clauses, err);
    for (size_t i = 0; i < sides[TV_RIGHT]->n_fields; i++)
        tv_schema_add(pair, &sides[TV_RIGHT]->fields[i]);
    TV_TRY(tv_bind_predicate(exec->context, exec->arena, condition, pair, &request->residual, err));
    *clauses = (struct tv_join_clauses){.are_exact = true, .can_fail = request->residual->can_fail};
    TV_TRY(add_part(&(struct finder){exec, sides, pair, clauses, err}, condition, false));
    put_best_pair_first(clauses);
    const size_t n_clauses = clauses->n_inequalities + clauses->keys[TV_LEFT].count +
                             clauses->filters[TV_LEFT].count + clauses->filters[TV_RIGHT].count;
    if (n_clauses > 0) request->clauses = clauses;
    return TV_OK;
}
