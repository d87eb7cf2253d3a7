/* Aggregates across the values of one row. Like those of a column, they skip nulls. */
#include "expr/aggregate/moments.h"
#include "expr/function.h"
#include "expr/scalar.h"
#include "expr/use.h"

/* Variants, beside those of enum tv_extreme. */
enum { COUNT = -1, JOIN = -2 };

/* The arguments' values, each flat or constant. */
struct operands {
    size_t count;
    struct tv_vector **at;
};

static void release_operands(struct operands *operands)
{
    for (size_t i = 0; i < operands->count; i++)
        tv_vector_release(operands->at[i]);
    tv_free(operands->at);
}

typedef tv_status reduction(const struct tv_bound *bound, struct operands operands, struct tv_vector *out,
                            struct tv_error *err);

static tv_status evaluate_by(reduction *reduce, const struct tv_bound *bound, const struct tv_scope *scope,
                             struct tv_vector **out, struct tv_error *err)
{
    __attribute__((cleanup(release_operands))) struct operands operands = {
        0, tv_alloc(bound->n_args, sizeof(struct tv_vector *))};
    TV_AUTO_VECTOR struct tv_vector *results =
        tv_vector_new(tv_type_storage(&bound->field.type), scope->n_rows);
    TV_NEED(operands.at && results, err);
    for (; operands.count < bound->n_args; operands.count++)
        TV_TRY(
            tv_scope_evaluate_plain(bound->args[operands.count], scope, &operands.at[operands.count], err));
    const tv_status status = reduce(bound, operands, results, err);
    if (status != TV_OK && err->row != TV_NO_ROW) err->row = tv_scope_row(scope, err->row);
    TV_TRY(status);
    *out = tv_vector_move(&results);
    return TV_OK;
}

TV_INLINE bool has_value(const struct tv_vector *vector, size_t row)
{
    return vector->storage != TV_STORE_NONE && (!vector->valid || vector->valid[row * tv_step(vector)]);
}

TV_INLINE tv_status add_up(const struct tv_moments_shape *shape, enum tv_storage storage,
                           struct operands operands, struct tv_vector *out, struct tv_error *err)
{
    __attribute__((cleanup(tv_sum_pool_release))) struct tv_sum_pool pool = {0};
    for (size_t row = 0; row < out->n_rows; row++) {
        union {
            struct tv_moments moments;
            char space[sizeof(struct tv_moments) + 3 * sizeof(struct tv_sum)];
        } state = {.space = {0}};
        struct tv_sum *const sums = state.moments.sums;
        pool.n_parts = 0;
        for (size_t i = 0; i < operands.count; i++) {
            const struct tv_vector *const values = operands.at[i];
            if (!has_value(values, row)) continue;
            const struct tv_addend x = tv_addend_at(storage, values->values, row * tv_step(values));
            state.moments.count++;
            sums->special |= (uint16_t)x.special;
            tv_moments_add_value(sums, &pool, x, 1);
            if (shape->statistic >= TV_VAR) tv_moments_add_product(sums + 1, &pool, x, x, 1);
        }
        TV_NEED(!pool.failed, err);
        TV_TRY(tv_moments_result(shape, &state.moments, &pool, out, row, err));
    }
    return TV_OK;
}

static tv_status reduce_moments(const struct tv_bound *bound, struct operands operands, struct tv_vector *out,
                                struct tv_error *err)
{
    const struct tv_moments_shape *const shape = bound->data;
    if (shape->storages[0] == TV_STORE_I64) return add_up(shape, TV_STORE_I64, operands, out, err);
    return add_up(shape, shape->storages[0], operands, out, err);
}

static tv_status reduce_extreme(const struct tv_bound *bound, struct operands operands, struct tv_vector *out,
                                struct tv_error *err)
{
    const int sign = tv_extreme_is_greatest(bound->variant) ? 1 : -1;
    for (size_t row = 0; row < out->n_rows; row++) {
        union tv_cell best = {.i128 = 0}, cell;
        bool found = false;
        for (size_t i = 0; i < operands.count; i++) {
            if (!tv_vector_get(operands.at[i], row, &cell)) continue;
            const bool has_nan = out->storage == TV_STORE_F64 && (isnan(cell.f64) || isnan(best.f64));
            if (!found ||
                (has_nan ? isnan(cell.f64) : sign * tv_cell_compare(out->storage, &cell, &best) > 0))
                best = cell;
            found = true;
        }
        TV_NEED(tv_vector_set(out, row, found ? &best : NULL), err);
    }
    return TV_OK;
}

static tv_status reduce_count(const struct tv_bound *bound, struct operands operands, struct tv_vector *out,
                              struct tv_error *err)
{
    (void)bound, (void)err;
    memset(out->i64, 0, out->n_rows * sizeof *out->i64);
    for (size_t i = 0; i < operands.count; i++)
        for (size_t row = 0; row < out->n_rows; row++)
            out->i64[row] += has_value(operands.at[i], row);
    return TV_OK;
}

/* The first operand is the separator. */
static tv_status reduce_text(const struct tv_bound *bound, struct operands operands, struct tv_vector *out,
                             struct tv_error *err)
{
    (void)bound;
    TV_AUTO_BYTES struct tv_bytes text = {0};
    for (size_t row = 0; row < out->n_rows; row++, text.size = 0) {
        union tv_cell separator, cell;
        const bool has_separator = tv_vector_get(operands.at[0], row, &separator);
        for (size_t i = 1, n_joined = 0; has_separator && i < operands.count && text.size <= TV_STR_MAX_BYTES;
             i++) {
            if (!tv_vector_get(operands.at[i], row, &cell)) continue;
            if (n_joined++ > 0) tv_bytes_add_cell(&text, TV_STORE_STR, &separator);
            tv_bytes_add_cell(&text, TV_STORE_STR, &cell);
        }
        if (text.size > TV_STR_MAX_BYTES)
            return tv_fail(err, TV_ERR_CAPACITY, "the joined text is longer than 2 GiB");
        TV_NEED(!text.failed && (has_separator ? tv_vector_set_text(out, row, text.data, text.size)
                                               : tv_vector_set_null(out, row)),
                err);
    }
    return TV_OK;
}

static tv_status evaluate(const struct tv_bound *bound, const struct tv_scope *scope, struct tv_vector **out,
                          struct tv_error *err)
{
    reduction *const reduce = bound->data               ? reduce_moments
                              : bound->variant == COUNT ? reduce_count
                              : bound->variant == JOIN  ? reduce_text
                                                        : reduce_extreme;
    return evaluate_by(reduce, bound, scope, out, err);
}

static tv_status bind_moments(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    struct tv_type met;
    for (size_t i = 0; i < call->n_args; i++) {
        if (tv_arg_type(call, i)->id == TV_BOOL)
            TV_TRY(tv_bind_function(binder, call->expr, "int", &call->args[i], 1, &call->args[i], err));
        TV_TRY(tv_bound_expect(binder->arena, call->expr, &call->args[i], 'n', err));
    }
    TV_TRY(tv_bound_meet(binder->arena, call->expr, call->args, call->n_args, &met, err));
    for (size_t i = 0; i < call->n_args; i++)
        TV_TRY(met.id == TV_FLOAT ? tv_bound_expect(binder->arena, call->expr, &call->args[i], 'f', err)
                                  : tv_bound_widen(binder->arena, &call->args[i], &met, err));
    struct tv_moments_shape *const shape = TV_NEW(binder->arena, struct tv_moments_shape);
    struct tv_bound common = {.field.type = met};
    const struct tv_bound *args = &common;
    const struct tv_group_call as_aggregate = {
        .arena = binder->arena,
        .expr = call->expr,
        .args = &args,
        .name = tv_arena_printf(binder->arena, "%s", tv_expr_brief(call->expr).text)};
    TV_NEED((call->data = shape) && as_aggregate.name, err);
    TV_TRY(tv_moments_bind(&as_aggregate, (enum tv_statistic)call->variant, shape, err));
    call->field.type = shape->result.type;
    call->field.nullable |= shape->statistic >= TV_VAR;
    tv_bound_inherit_spelling(call);
    return TV_OK;
}

static tv_status bind_extreme(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    TV_TRY(tv_bound_use_in_order(binder->arena, call->args, call->n_args, err));
    TV_TRY(tv_bound_meet(binder->arena, call->expr, call->args, call->n_args, &call->field.type, err));
    tv_bound_inherit_spelling(call);
    for (size_t i = 0; i < call->n_args; i++)
        TV_TRY(tv_bound_widen(binder->arena, &call->args[i], &call->field.type, err));
    return TV_OK;
}

static tv_status bind_count(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    (void)binder, (void)err;
    call->field.nullable = false;
    return TV_OK;
}

/* The plan's binder has replaced every one that is in its place. */
static tv_status refuse_cols(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    (void)binder;
    tv_fail(err, TV_ERR_USAGE, "%s cannot stand here", tv_expr_brief(call->expr).text);
    return tv_hint(err,
                   "it takes COLS in quotes, and stands for arguments of a call: row_sum(cols(\"q1:q4\"))");
}

static const struct tv_scalar_class moments_class = {"a", TV_NULL, .bind = bind_moments,
                                                     .evaluate = evaluate};
static const struct tv_scalar_class extreme_class = {"a", TV_NULL, .bind = bind_extreme,
                                                     .evaluate = evaluate};
static const struct tv_scalar_class truth_class = {"b", TV_NULL, .bind = bind_extreme, .evaluate = evaluate};
static const struct tv_scalar_class count_class = {"a", TV_INT, .bind = bind_count, .evaluate = evaluate};
static const struct tv_scalar_class join_class = {"sw", TV_STR, .evaluate = evaluate};
static const struct tv_scalar_class cols_class = {"a", TV_NULL, .bind = refuse_cols, .evaluate = evaluate};

static const struct tv_function functions[] = {
    {"cols", "COLS", "the columns of a list in quotes, as so many arguments of the call around it", TV_SCALAR,
     1, 1, TV_LISTS_COLUMNS, &cols_class, 0},
    {"row_sum", "x, ...", "the exact sum of those that are not null; null if all are", TV_SCALAR, 1,
     TV_ANY_NUMBER, TV_CAN_FAIL | TV_OF_AMOUNT, &moments_class, TV_SUM},
    {"row_mean", "x, ...", "their mean", TV_SCALAR, 1, TV_ANY_NUMBER, TV_CAN_FAIL | TV_OF_AMOUNT,
     &moments_class, TV_MEAN},
    {"row_var", "x, ...", "their sample variance", TV_SCALAR, 1, TV_ANY_NUMBER, TV_CAN_FAIL, &moments_class,
     TV_VAR},
    {"row_sd", "x, ...", "their sample standard deviation", TV_SCALAR, 1, TV_ANY_NUMBER, TV_CAN_FAIL,
     &moments_class, TV_SD},
    {"row_min", "x, ...", "the least of them", TV_SCALAR, 1, TV_ANY_NUMBER, TV_CAN_FAIL, &extreme_class,
     TV_LEAST},
    {"row_max", "x, ...", "the greatest of them", TV_SCALAR, 1, TV_ANY_NUMBER, TV_CAN_FAIL, &extreme_class,
     TV_GREATEST},
    {"row_any", "x, ...", "whether one of them is true", TV_SCALAR, 1, TV_ANY_NUMBER, 0, &truth_class,
     TV_ANY},
    {"row_all", "x, ...", "whether each of them is true", TV_SCALAR, 1, TV_ANY_NUMBER, 0, &truth_class,
     TV_ALL},
    {"row_count", "x, ...", "how many they are", TV_SCALAR, 1, TV_ANY_NUMBER, TV_TESTS_NULL, &count_class,
     COUNT},
    {"row_flatten", "sep, x, ...", "them, printed and joined by sep", TV_SCALAR, 2, TV_ANY_NUMBER,
     TV_CAN_FAIL | TV_JOINS_TEXT, &join_class, JOIN},
};

const struct tv_family tv_row_family = {"Across a row", TV_COUNT(functions), functions};
