/* x in (a, b, ...) means x == a || x == b || ..., but looks the constants up in one step. */
#include "expr/scalar/compare.h"
#include "keys/key_table.h"

static tv_status look_up(const struct tv_call *call, struct tv_error *err)
{
    const size_t n_rows = call->n_rows;
    TV_AUTO_FREE uint32_t *ids = tv_alloc(n_rows, sizeof *ids);
    TV_NEED(ids, err);
    TV_TRY(tv_key_table_find(call->bound->data, call->args, n_rows, ids, err));
    uint8_t *restrict const out = call->out->u8;
    for (size_t i = 0; i < n_rows; i++)
        out[i] = ids[i] != TV_NULL_ROW;
    return TV_OK;
}

static void free_set(void *set)
{
    tv_key_table_free(set);
}

/* The least and greatest of the constants bound the rows that can pass. */
static tv_status add_zone_tests(struct tv_arena *arena, struct tv_bound *lookup,
                                const struct tv_vector *constants, struct tv_error *err)
{
    struct tv_zone zone;
    tv_zone_measure(constants, constants->n_rows, &zone);
    if (!zone.has_bounds || lookup->args[0]->kind != TV_BOUND_COLUMN) return TV_OK;
    const size_t column = lookup->args[0]->column;
    const struct tv_zone_test tests[] = {{column, TV_GE, zone.min}, {column, TV_LE, zone.max}};
    lookup->n_zone_tests = TV_COUNT(tests);
    lookup->zone_tests = tv_arena_copy(arena, tests, TV_COUNT(tests), sizeof *tests);
    TV_NEED(lookup->zone_tests, err);
    return TV_OK;
}

/* `constants` have the type of x. */
static tv_status bind_lookup(struct tv_arena *arena, const struct tv_bound *call, struct tv_vector *constants,
                             const struct tv_bound **out, struct tv_error *err)
{
    struct tv_key_table *const set = tv_key_table_new(&constants->storage, 1);
    TV_NEED(set && tv_arena_defer(arena, free_set, set), err);
    TV_AUTO_FREE uint32_t *ids = tv_alloc(constants->n_rows, sizeof *ids);
    struct tv_bound *const lookup = tv_bound_new_call(arena, call->expr, call->args, 1);
    TV_NEED(ids && lookup, err);
    TV_TRY(tv_key_table_insert(set, &constants, constants->n_rows, ids, err));
    lookup->field = (struct tv_field){.type.id = TV_BOOL, .nullable = call->args[0]->field.nullable};
    lookup->kernel = look_up;
    lookup->data = set;
    TV_TRY(add_zone_tests(arena, lookup, constants, err));
    *out = lookup;
    return tv_bound_finish(arena, lookup, err);
}

/* Adds a constant to the list, unless no value of x can equal it. Sets *taken to false for any other item. */
static tv_status take_constant(struct tv_arena *arena, const struct tv_expr *call, const struct tv_bound *x,
                               const struct tv_bound *item, struct tv_vector *constants, bool *taken,
                               struct tv_error *err)
{
    const struct tv_bound *pair[] = {x, item};
    struct tv_type met;
    *taken = false;
    if (item->kind != TV_BOUND_CONSTANT || tv_bound_is_null(item) || x->kind == TV_BOUND_CONSTANT)
        return TV_OK;
    TV_TRY(tv_bound_meet_single(arena, &pair[0], &pair[1], err));
    x = pair[0];
    TV_TRY(tv_bound_meet(arena, call, pair, 2, &met, err));
    if (pair[0] != x) return TV_OK; /* this item takes x as a number */
    struct tv_zone_test test = {.comparison = TV_EQ};
    *taken = tv_comparison_restate(&x->field.type, &met, pair[1], &test);
    if (!*taken || test.comparison != TV_EQ) return TV_OK;
    if (constants->storage == TV_STORE_F64 && isnan(test.constant.f64)) return TV_OK;
    const size_t width = tv_storage_width(constants->storage);
    memcpy(constants->u8 + width * constants->n_rows++, &test.constant, width);
    return TV_OK;
}

static tv_status bind_membership(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const struct tv_bound *const x = call->args[0];
    if (tv_bound_is_null(x)) {
        call->evaluate = NULL;
        return TV_OK;
    }
    TV_AUTO_VECTOR struct tv_vector *constants = tv_vector_new(tv_type_storage(&x->field.type), call->n_args);
    TV_AUTO_FREE const struct tv_bound **terms =
        (const struct tv_bound **)tv_alloc(call->n_args, sizeof *terms);
    TV_NEED(constants && terms, err);
    constants->n_rows = 0;
    size_t n_terms = 1;
    for (size_t i = 1; i < call->n_args; i++) {
        bool taken = false;
        TV_TRY(take_constant(binder->arena, call->expr, x, call->args[i], constants, &taken, err));
        const struct tv_bound *const pair[] = {x, call->args[i]};
        if (!taken) TV_TRY(tv_bind_function(binder, call->expr, "==", pair, 2, &terms[n_terms++], err));
    }
    TV_TRY(bind_lookup(binder->arena, call, constants, &terms[0], err));
    if (n_terms > 1) return tv_bind_as(binder, call, "||", terms, n_terms, err);
    *call = *terms[0];
    return TV_OK;
}

/* It has `evaluate` so that it is bound even with a null in the list. */
const struct tv_scalar_class tv_membership_class = {"a", TV_BOOL, .bind = bind_membership,
                                                    .evaluate = tv_evaluate_first_arg};
