/* Counts and moments of a frame. Sums are exact, so a value that leaves takes out just what it put in. */
#include "expr/aggregate/moments.h"
#include "expr/frame/reducer.h"

struct count {
    struct tv_reducer base;
    int64_t count;
};

static tv_status count_in(struct tv_reducer *reducer, size_t piece, const struct tv_cursor *row,
                          struct tv_error *err)
{
    (void)piece, (void)err;
    ((struct count *)reducer)->count += reducer->framed->n_inputs == 0 || tv_cursor_has(row, 0);
    return TV_OK;
}

static void count_out(struct tv_reducer *reducer, size_t piece, const struct tv_cursor *row)
{
    (void)piece;
    ((struct count *)reducer)->count -= reducer->framed->n_inputs == 0 || tv_cursor_has(row, 0);
}

static tv_status give_count(struct tv_reducer *reducer, struct tv_vector *out, size_t row,
                            struct tv_error *err)
{
    (void)err;
    out->i64[row] = ((struct count *)reducer)->count;
    return TV_OK;
}

static void clear_count(struct tv_reducer *reducer)
{
    ((struct count *)reducer)->count = 0;
}

const struct tv_reducer_class tv_count_reducer = {sizeof(struct count), TV_REDUCER_IGNORES_ORDER,
                                                  .add = count_in,      .remove = count_out,
                                                  .result = give_count, .clear = clear_count};

struct sums {
    struct tv_reducer base;
    struct tv_sum_pool pool;
    struct infinities {
        int64_t n_above; /* as in enum tv_sum_special */
        int64_t n_below;
    } infinities[2];
    _Alignas(struct tv_moments) char moments[sizeof(struct tv_moments) +
                                             TV_MAX_MOMENT_SUMS * sizeof(struct tv_sum)];
};

static const struct tv_moments_shape *shape_of(const struct tv_reducer *reducer)
{
    return &((const struct tv_moments_aggregate *)reducer->framed->aggregate)->shape;
}

TV_INLINE void add_value(struct sums *sums, size_t input, struct tv_addend x, int sign)
{
    struct tv_sum *const sum = &((struct tv_moments *)sums->moments)->sums[input];
    struct infinities *const met = &sums->infinities[input];
    tv_moments_add_value(sum, &sums->pool, x, sign);
    if (TV_LIKELY(!x.special)) return;
    met->n_above += x.special & TV_SUM_ABOVE ? sign : 0;
    met->n_below += x.special & TV_SUM_BELOW ? sign : 0;
    sum->special = (met->n_above ? TV_SUM_ABOVE : 0) | (met->n_below ? TV_SUM_BELOW : 0);
}

static void tally_pair(struct sums *sums, const struct tv_cursor *row, int sign)
{
    struct tv_moments *const moments = (struct tv_moments *)sums->moments;
    const struct tv_addend x = tv_addend_at(row->inputs[0]->storage, row->inputs[0]->values, row->at);
    const struct tv_addend y = tv_addend_at(row->inputs[1]->storage, row->inputs[1]->values, row->at);
    const size_t step = x.storage == TV_STORE_F64 || y.storage == TV_STORE_F64 ? 2 : 1;
    moments->count += (uint64_t)sign;
    add_value(sums, 0, x, sign);
    add_value(sums, 1, y, sign);
    tv_moments_add_product(&moments->sums[2], &sums->pool, x, y, sign);
    if (shape_of(&sums->base)->statistic < TV_COR) return;
    tv_moments_add_product(&moments->sums[2 + step], &sums->pool, x, x, sign);
    tv_moments_add_product(&moments->sums[2 + 2 * step], &sums->pool, y, y, sign);
}

TV_INLINE void tally_value(struct sums *sums, enum tv_storage storage, const struct tv_cursor *row, int sign)
{
    struct tv_moments *const moments = (struct tv_moments *)sums->moments;
    const struct tv_addend x = tv_addend_at(storage, row->inputs[0]->values, row->at);
    moments->count += (uint64_t)sign;
    add_value(sums, 0, x, sign);
    if (shape_of(&sums->base)->statistic >= TV_VAR)
        tv_moments_add_product(&moments->sums[1], &sums->pool, x, x, sign);
}

TV_INLINE void tally(struct tv_reducer *reducer, const struct tv_cursor *row, int sign)
{
    struct sums *const sums = (struct sums *)reducer;
    const enum tv_storage storage = row->inputs[0]->storage;
    if (!tv_cursor_has(row, 0)) return;
    if (reducer->framed->n_inputs > 1) {
        if (tv_cursor_has(row, 1)) tally_pair(sums, row, sign);
    } else if (storage == TV_STORE_I64) {
        tally_value(sums, TV_STORE_I64, row, sign);
    } else {
        tally_value(sums, storage, row, sign);
    }
}

static tv_status sum_in(struct tv_reducer *reducer, size_t piece, const struct tv_cursor *row,
                        struct tv_error *err)
{
    (void)piece, (void)err;
    tally(reducer, row, 1);
    return TV_OK;
}

static void sum_out(struct tv_reducer *reducer, size_t piece, const struct tv_cursor *row)
{
    (void)piece;
    tally(reducer, row, -1);
}

static tv_status give_statistic(struct tv_reducer *reducer, struct tv_vector *out, size_t row,
                                struct tv_error *err)
{
    const struct sums *const sums = (const struct sums *)reducer;
    TV_NEED(!sums->pool.failed, err);
    return tv_moments_result(shape_of(reducer), (const struct tv_moments *)sums->moments, &sums->pool, out,
                             row, err);
}

static void clear_sums(struct tv_reducer *reducer)
{
    struct sums *const sums = (struct sums *)reducer;
    memset(sums->infinities, 0, sizeof sums->infinities);
    memset(sums->moments, 0, tv_moments_size(shape_of(reducer)));
    sums->pool.n_parts = 0;
}

static void release_sums(struct tv_reducer *reducer)
{
    tv_sum_pool_release(&((struct sums *)reducer)->pool);
}

const struct tv_reducer_class tv_moments_reducer = {
    sizeof(struct sums), TV_REDUCER_IGNORES_ORDER, NULL, sum_in, sum_out, give_statistic, clear_sums,
    release_sums};
