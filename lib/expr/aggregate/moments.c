#include "expr/aggregate/moments.h"
#include "column/layout_fit.h"
#include "expr/scalar/exact.h"

#include <math.h>

static size_t sums_per_product(const struct tv_moments_shape *shape)
{
    return shape->storages[0] == TV_STORE_F64 || shape->storages[1] == TV_STORE_F64 ? 2 : 1;
}

static struct tv_type type_of_sum(const struct tv_type *input)
{
    if (input->id == TV_DEC) return (struct tv_type){.id = TV_DEC, .scale = input->scale, .wide = true};
    return (struct tv_type){.id = input->id == TV_BOOL ? TV_INT : input->id};
}

tv_status tv_moments_bind(const struct tv_group_call *call, enum tv_statistic statistic,
                          struct tv_moments_shape *shape, struct tv_error *err)
{
    const bool paired = statistic >= TV_COV;
    for (size_t i = 0; i < 2; i++) {
        const size_t arg = paired ? i : 0;
        TV_TRY((statistic == TV_MEAN ? tv_group_call_measure : tv_group_call_number)(call, arg, err));
        const struct tv_type *const type = &tv_group_call_field(call, arg)->type;
        shape->storages[i] = tv_type_storage(type);
        shape->scales[i] = type->scale;
    }
    shape->statistic = statistic;
    shape->published = call->published;
    shape->n_sums = paired                ? 2 + 3 * sums_per_product(shape)
                    : statistic >= TV_VAR ? 1 + sums_per_product(shape)
                                          : 1;
    const struct tv_type *const input = &tv_group_call_field(call, 0)->type;
    shape->result = tv_group_call_result(call, statistic == TV_SUM ? type_of_sum(input)
                                                                   : (struct tv_type){.id = TV_FLOAT});
    if (input->id == TV_DATE || input->id == TV_TIME) shape->result = tv_group_call_same(call);
    if (statistic == TV_SUM)
        tv_spelling_inherit(&shape->result.spelling, &tv_group_call_field(call, 0)->spelling);
    return tv_layout_fit_step(&shape->result, 1, err);
}

static void set_exact(struct tv_exact *exact, struct tv_addend x)
{
    tv_exact_set(exact, x.storage == TV_STORE_F64 ? x.term.mantissa : x.whole, x.term.exponent);
}

void tv_moments_add_wide_product(struct tv_sum *sum, struct tv_sum_pool *pool, struct tv_addend x,
                                 struct tv_addend y, int sign)
{
    struct tv_exact product;
    struct tv_exact factor;
    set_exact(&product, x);
    set_exact(&factor, y);
    tv_exact_multiply(&product, &factor);
    tv_exact_times(&product, sign);
    tv_sum_add_exact(sum, pool, &product);
}

static void total_of_products(const struct tv_moments_shape *shape, const struct tv_moments *moments,
                              const struct tv_sum_pool *pool, size_t first, struct tv_exact *out)
{
    tv_sum_total(&moments->sums[first], pool, out);
    if (sums_per_product(shape) == 1) return;
    struct tv_exact high;
    tv_sum_total(&moments->sums[first + 1], pool, &high);
    tv_exact_add(out, &high);
}

/* n * sum(xy) - sum(x) * sum(y), where the three arguments say which sums those are. */
static void comoment(const struct tv_moments_shape *shape, const struct tv_moments *moments,
                     const struct tv_sum_pool *pool, const size_t x_y_xy[3], struct tv_exact *out)
{
    struct tv_exact x;
    struct tv_exact y;
    total_of_products(shape, moments, pool, x_y_xy[2], out);
    tv_exact_times(out, moments->count);
    tv_sum_total(&moments->sums[x_y_xy[0]], pool, &x);
    tv_sum_total(&moments->sums[x_y_xy[1]], pool, &y);
    tv_exact_multiply(&x, &y);
    tv_exact_subtract(out, &x);
}

static double covariance(const struct tv_moments_shape *shape, const struct tv_moments *moments,
                         const struct tv_sum_pool *pool)
{
    struct tv_exact spread;
    struct tv_exact divisor;
    comoment(shape, moments, pool,
             shape->statistic == TV_COV ? (const size_t[]){0, 1, 2} : (const size_t[]){0, 0, 1}, &spread);
    tv_exact_set(&divisor, (tv_i128)moments->count * (moments->count - 1), 0);
    tv_exact_times(&divisor, tv_power_of_ten(shape->scales[0]));
    tv_exact_times(&divisor, tv_power_of_ten(shape->scales[1]));
    return shape->statistic == TV_SD ? tv_exact_root(&spread, &divisor) : tv_exact_ratio(&spread, &divisor);
}

/* Says false if either input is constant. */
static bool correlation(const struct tv_moments_shape *shape, const struct tv_moments *moments,
                        const struct tv_sum_pool *pool, double *value)
{
    const size_t step = sums_per_product(shape);
    struct tv_exact xy;
    struct tv_exact xx;
    struct tv_exact yy;
    comoment(shape, moments, pool, (const size_t[]){0, 1, 2}, &xy);
    comoment(shape, moments, pool, (const size_t[]){0, 0, 2 + step}, &xx);
    comoment(shape, moments, pool, (const size_t[]){1, 1, 2 + 2 * step}, &yy);
    if (xx.n_limbs == 0 || yy.n_limbs == 0) return false;
    const bool negative = xy.negative;
    tv_exact_multiply(&xy, &xy);
    tv_exact_multiply(&xx, &yy);
    *value = negative ? -tv_exact_root(&xy, &xx) : tv_exact_root(&xy, &xx);
    return true;
}

/* The first input weighted by the second. Says false if the weights add up to zero. */
static bool weighted_mean(const struct tv_moments_shape *shape, const struct tv_moments *moments,
                          const struct tv_sum_pool *pool, double *value)
{
    struct tv_exact products;
    struct tv_exact weights;
    total_of_products(shape, moments, pool, 2, &products);
    tv_sum_total(&moments->sums[1], pool, &weights);
    if (weights.n_limbs == 0) return false;
    if (weights.negative) tv_exact_times(&products, -1);
    weights.negative = false;
    tv_exact_times(&weights, tv_power_of_ten(shape->scales[0]));
    *value = tv_exact_ratio(&products, &weights);
    return true;
}

/* Of the least-squares line that gives the first input from the second. Says false if that is constant. */
static bool line(const struct tv_moments_shape *shape, const struct tv_moments *moments,
                 const struct tv_sum_pool *pool, double *value)
{
    struct tv_exact top;
    struct tv_exact bottom;
    comoment(shape, moments, pool, (const size_t[]){0, 1, 2}, &top);
    comoment(shape, moments, pool, (const size_t[]){1, 1, 2 + 2 * sums_per_product(shape)}, &bottom);
    if (bottom.n_limbs == 0) return false;
    if (shape->statistic == TV_INTERCEPT) {
        struct tv_exact total;
        tv_sum_total(&moments->sums[1], pool, &total);
        tv_exact_multiply(&top, &total);
        tv_sum_total(&moments->sums[0], pool, &total);
        tv_exact_multiply(&total, &bottom);
        tv_exact_subtract(&top, &total);
        tv_exact_times(&top, -1);
        tv_exact_times(&bottom, moments->count);
    } else {
        tv_exact_times(&top, tv_power_of_ten(shape->scales[1]));
    }
    tv_exact_times(&bottom, tv_power_of_ten(shape->scales[0]));
    *value = tv_exact_ratio(&top, &bottom);
    return true;
}

/* A sum, or the mean of dates or times. */
static tv_status whole_sum(const struct tv_moments_shape *shape, const struct tv_moments *moments,
                           const struct tv_sum_pool *pool, struct tv_vector *out, size_t row,
                           struct tv_error *err)
{
    tv_i128 value;
    const bool is_dec = out->storage == TV_STORE_I128, is_whole = tv_sum_whole(moments->sums, pool, &value);
    if (is_whole && shape->statistic == TV_MEAN) value = tv_divide_down(value, moments->count).quotient;
    if (is_whole && (is_dec ? tv_dec_fits(value) : value == (int64_t)value)) {
        if (is_dec)
            out->i128[row] = value;
        else
            out->i64[row] = (int64_t)value;
        return TV_OK;
    }
    tv_fail(err, TV_ERR_OVERFLOW, "%s does not fit in %s", shape->result.name,
            is_dec ? "a dec of 38 digits" : "an int of 64 bits");
    err->row = row;
    return tv_hint(err, is_dec ? "add up float(x) instead" : "add up dec(x, 0) or float(x) instead");
}

tv_status tv_moments_result(const struct tv_moments_shape *shape, const struct tv_moments *moments,
                            const struct tv_sum_pool *pool, struct tv_vector *out, size_t row,
                            struct tv_error *err)
{
    const enum tv_statistic statistic = shape->statistic;
    const struct tv_sum *const sums = moments->sums;
    bool has_value = moments->count >= (statistic >= TV_VAR && statistic != TV_WEIGHTED_MEAN ? 2 : 1);
    if (has_value) {
        if (out->storage != TV_STORE_F64) return whole_sum(shape, moments, pool, out, row, err);
        if (statistic <= TV_MEAN)
            out->f64[row] =
                tv_sum_divide(sums, pool, statistic == TV_MEAN ? moments->count : 1, shape->scales[0]);
        else if (sums[0].special || sums[1].special)
            out->f64[row] = NAN;
        else if (statistic == TV_WEIGHTED_MEAN)
            has_value = weighted_mean(shape, moments, pool, &out->f64[row]);
        else if (statistic > TV_COR)
            has_value = line(shape, moments, pool, &out->f64[row]);
        else if (statistic == TV_COR)
            has_value = correlation(shape, moments, pool, &out->f64[row]);
        else
            out->f64[row] = covariance(shape, moments, pool);
    }
    TV_NEED(has_value || tv_vector_set_null(out, row), err);
    return TV_OK;
}
