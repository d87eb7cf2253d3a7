/* The quantiles and iqr. A record is a value's order word. Interpolation is exact, and rounded once. */
#include "expr/aggregate/quantile.h"
#include "column/layout_fit.h"

#include "column/print.h"
#include "expr/aggregate/holistic.h"
#include "expr/frame/reducer.h"
#include "value/period.h"

enum { MAX_BUCKET_BITS = 11, MAX_KEPT = 1 << 15, FEW_WORDS = 12, SQL_TIME_SCALE = 6 };

struct fraction {
    tv_i128 numerator;
    tv_i128 denominator;
};

struct quantile {
    struct tv_holistic holistic;
    enum tv_storage storage;
    unsigned scale;
    struct fraction probability;
    enum tv_quantile kind;
    struct tv_exact divisor;
    int64_t moment_factor; /* from the units of dates or times to those of the result; else 0 */
};

struct search {
    struct tv_holistic_cursor start;
    uint64_t count;
    struct tv_bytes *scratch;
};

#define WORD uint64_t
#define NAMED(name) name##_narrow
#include "expr/aggregate/select_template.h"
#define WORD tv_u128
#define NAMED(name) name##_wide
#include "expr/aggregate/select_template.h"

TV_INLINE size_t write_words(const struct tv_vector *input, size_t n_rows, enum tv_storage storage, char *out)
{
    const void *const values = input->values;
    const uint8_t *const valid = input->valid;
    size_t n_words = 0;
    for (size_t i = 0; i < n_rows; i++) {
        if (storage == TV_STORE_I128)
            ((tv_u128 *)out)[n_words] = (tv_u128)input->i128[i] ^ TV_WIDE_SIGN_BIT;
        else
            ((uint64_t *)out)[n_words] = tv_order_word(storage, values, i);
        n_words += valid ? valid[i] : 1;
    }
    return n_words;
}

static tv_status update(void *state, const struct tv_aggregate_rows *rows, struct tv_error *err)
{
    struct tv_holistic_state *const held = state;
    const struct tv_vector *const input = rows->inputs[0];
    const size_t n_rows = rows->n_rows;
    if (input->storage == TV_STORE_NONE) return TV_OK;
    char *const space = tv_bytes_reserve(&held->log, n_rows * held->holistic->record_size);
    TV_NEED(space, err);
    const size_t n_words = input->storage == TV_STORE_F64 ? write_words(input, n_rows, TV_STORE_F64, space)
                           : input->storage == TV_STORE_I64
                               ? write_words(input, n_rows, TV_STORE_I64, space)
                               : write_words(input, n_rows, input->storage, space);
    held->log.size += n_words * held->holistic->record_size;
    return tv_holistic_log(held, rows->groups, input->valid, n_rows, err);
}

/* Values times their weights, which add up to the probability's denominator. */
struct blend {
    struct tv_exact total;
    unsigned special; /* of enum tv_sum_special */
};

static void blend_in(const struct quantile *quantile, tv_u128 word, tv_i128 weight, struct blend *blend)
{
    if (weight == 0) return;
    const uint64_t bits = tv_order_word_bits(quantile->storage, (uint64_t)word);
    struct tv_exact value;
    if (quantile->storage == TV_STORE_F64) {
        double number;
        struct tv_binary term;
        memcpy(&number, &bits, sizeof number);
        blend->special |= tv_binary_of_float(weight < 0 ? -number : number, &term);
        tv_exact_set(&value, weight < 0 ? -term.mantissa : term.mantissa, term.exponent);
    } else {
        tv_exact_set(&value,
                     quantile->storage == TV_STORE_I128 ? (tv_i128)(word ^ TV_WIDE_SIGN_BIT) : (int64_t)bits,
                     0);
    }
    tv_exact_times(&value, weight);
    tv_exact_add(&blend->total, &value);
}

static tv_status add_quantile(const struct quantile *quantile, const struct tv_ranked *ranked,
                              tv_i128 numerator, int sign, struct blend *blend, struct tv_error *err)
{
    const tv_i128 denominator = quantile->probability.denominator;
    const tv_i128 place = numerator * (ranked->count - 1);
    const tv_i128 beyond = place % denominator;
    struct tv_neighbours found;
    TV_TRY(ranked->find(ranked->values, (uint64_t)(place / denominator), &found, err));
    if (quantile->storage == TV_STORE_F64 && found.greatest == UINT64_MAX &&
        quantile->kind != TV_QUANTILE_CONT)
        blend->special = TV_SUM_NAN;
    blend_in(quantile, found.word, sign * (denominator - beyond), blend);
    blend_in(quantile, found.next, sign * beyond, blend);
    return TV_OK;
}

/* The first value at which the count so far reaches the probability's share. */
static tv_status pick_value(const struct quantile *quantile, const struct tv_ranked *ranked,
                            union tv_cell *out, struct tv_error *err)
{
    const struct fraction p = quantile->probability;
    const tv_i128 place = (p.numerator * ranked->count + p.denominator - 1) / p.denominator;
    struct tv_neighbours found;
    TV_TRY(ranked->find(ranked->values, (uint64_t)TV_MAX(place, 1) - 1, &found, err));
    *out = tv_cell_of_order_word(quantile->storage, found.word);
    return TV_OK;
}

/* A date or a time between two others, rounded down. */
static tv_status pick_moment(const struct quantile *quantile, const struct tv_ranked *ranked,
                             union tv_cell *out, struct tv_error *err)
{
    const tv_i128 place = quantile->probability.numerator * (ranked->count - 1);
    struct fraction beyond = {place % quantile->probability.denominator, quantile->probability.denominator};
    struct tv_neighbours found;
    TV_TRY(ranked->find(ranked->values, (uint64_t)(place / beyond.denominator), &found, err));
    while (beyond.numerator > INT64_MAX)
        beyond = (struct fraction){beyond.numerator / 2, beyond.denominator / 2};
    const tv_i128 gap =
        beyond.numerator == 0 ? 0 : (tv_i128)(found.next - found.word) * quantile->moment_factor;
    out->i64 =
        (int64_t)((tv_i128)tv_cell_of_order_word(TV_STORE_I64, found.word).i64 * quantile->moment_factor +
                  gap * beyond.numerator / beyond.denominator);
    return TV_OK;
}

tv_status tv_quantile_result(const struct tv_aggregate *aggregate, const struct tv_ranked *ranked,
                             struct tv_vector *out, size_t row, struct tv_error *err)
{
    const struct quantile *const quantile = (const struct quantile *)aggregate;
    if (ranked->count == 0 || quantile->kind == TV_QUANTILE_DISC || quantile->moment_factor) {
        union tv_cell cell = {.i128 = 0};
        if (ranked->count > 0)
            TV_TRY((quantile->kind == TV_QUANTILE_DISC ? pick_value : pick_moment)(quantile, ranked, &cell,
                                                                                   err));
        TV_NEED(tv_vector_set(out, row, ranked->count > 0 ? &cell : NULL), err);
        return TV_OK;
    }
    struct blend blend;
    blend.special = 0;
    tv_exact_set(&blend.total, 0, 0);
    TV_TRY(add_quantile(quantile, ranked, quantile->probability.numerator, 1, &blend, err));
    if (quantile->kind == TV_IQR) TV_TRY(add_quantile(quantile, ranked, 1, -1, &blend, err));
    out->f64[row] = blend.special ? tv_sum_special_value(blend.special)
                                  : tv_exact_ratio(&blend.total, &quantile->divisor);
    return TV_OK;
}

static tv_status search_records(const void *values, uint64_t rank, struct tv_neighbours *found,
                                struct tv_error *err)
{
    const struct search *const search = values;
    return (search->start.held->holistic->record_size > sizeof(uint64_t) ? select_wide : select_narrow)(
        search, rank, found, err);
}

static tv_status final(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                       struct tv_error *err)
{
    const struct tv_holistic_state *const held = state;
    const struct tv_aggregate *const aggregate = &held->holistic->base;
    TV_AUTO_BYTES struct tv_bytes piece = {0};
    TV_AUTO_BYTES struct tv_bytes scratch = {0};
    TV_AUTO_VECTOR struct tv_vector *results =
        tv_vector_new(tv_type_storage(&aggregate->result.type), n_groups);
    TV_NEED(results, err);
    for (size_t i = 0; results->storage != TV_STORE_NONE && i < n_groups; i++) {
        const struct search search = {tv_holistic_open(held, groups[i], &piece),
                                      held->groups[groups[i]].n_bytes / held->holistic->record_size,
                                      &scratch};
        TV_TRY(tv_quantile_result(aggregate, &(struct tv_ranked){search.count, search_records, &search},
                                  results, i, err));
    }
    *out = tv_vector_move(&results);
    return TV_OK;
}

static tv_status publish(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                         struct tv_error *err)
{
    return tv_holistic_publish(state, groups, n_groups, true, out, err);
}

/* A probability counts as it prints, so that 0.9 is nine tenths. */
static struct fraction as_printed(double probability)
{
    if (probability == 0) return (struct fraction){0, 1};
    uint64_t digits;
    int exponent;
    tv_float_shortest(probability, &digits, &exponent);
    for (; exponent < -TV_DEC_MAX_DIGITS; exponent++)
        digits /= 10;
    return (struct fraction){digits, tv_power_of_ten((unsigned)-exponent)};
}

static tv_status bind(const struct tv_group_call *call, struct tv_aggregate *aggregate, struct tv_error *err)
{
    struct quantile *const quantile = (struct quantile *)aggregate;
    quantile->kind = (enum tv_quantile)call->expr->function->variant;
    const bool picks = quantile->kind == TV_QUANTILE_DISC;
    if (picks) TV_TRY(tv_group_call_use(call, 0, TV_USE_ORDER, err));
    TV_TRY((quantile->kind == TV_IQR ? tv_group_call_number : tv_group_call_measure)(call, 0, err));
    const struct tv_type *const type = &tv_group_call_field(call, 0)->type;
    quantile->storage = tv_type_storage(type);
    quantile->scale = type->scale;
    quantile->probability = quantile->kind == TV_IQR ? (struct fraction){3, 4} : (struct fraction){1, 2};
    if (call->expr->n_args > 1) {
        double probability;
        TV_TRY(tv_group_call_fraction(call, 1, &probability, err));
        quantile->probability = as_printed(probability);
    }
    tv_exact_set(&quantile->divisor, quantile->probability.denominator, 0);
    tv_exact_times(&quantile->divisor, tv_power_of_ten(quantile->scale));
    quantile->moment_factor = type->id == TV_DATE || type->id == TV_TIME;
    aggregate->result = picks || quantile->moment_factor
                            ? tv_group_call_same(call)
                            : tv_group_call_result(call, (struct tv_type){.id = TV_FLOAT});
    if (quantile->moment_factor && quantile->kind == TV_QUANTILE_CONT) {
        const struct tv_type time = {
            .id = TV_TIME, .scale = TV_MAX(type->scale, SQL_TIME_SCALE), .utc = type->utc};
        quantile->moment_factor =
            (int64_t)(tv_period_unit_nanoseconds(type) / tv_period_unit_nanoseconds(&time));
        aggregate->result = tv_group_call_result(call, time);
    }
    if (!picks) TV_TRY(tv_layout_fit_step(&aggregate->result, 1, err));
    return tv_holistic_init(call, &quantile->holistic,
                            TV_MAX(sizeof(uint64_t), tv_storage_width(quantile->storage)), err);
}

static const struct tv_aggregate_class class = {
    TV_HOLISTIC_MEMBERS,
    .update = update,
    .final = final,
    .publish = publish,
};

const struct tv_aggregate_kind tv_quantile_kind = {&class, 1, sizeof(struct quantile), bind,
                                                   .reducer = &tv_quantile_reducer};
