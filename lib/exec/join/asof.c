#include "exec/join/asof.h"

#include "column/widen.h"
#include "keys/mix.h"
#include "value/parse.h"

#include <math.h>

#define FARTHEST (~(tv_u128)0)

/* Floats that are not negative compare as their bits do, and NaN is the farthest. */
static tv_u128 float_distance(double distance)
{
    return isnan(distance) ? FARTHEST : tv_load_u64(&distance);
}

tv_status tv_asof_match_init(struct tv_asof_match *match, const struct tv_asof *options,
                             const struct tv_field *key, struct tv_error *err)
{
    const struct tv_type *const type = &key->type;
    match->direction = options->direction;
    match->is_strict = options->is_strict;
    match->has_limit = options->within != NULL;
    const bool has_distance =
        tv_type_is_number(type) || type->id == TV_DATE || type->id == TV_TIME || type->id == TV_NULL;
    if (!has_distance && (match->has_limit || match->direction == TV_ASOF_NEAREST)) {
        tv_fail(err, TV_ERR_TYPE_MISMATCH, "the key %s is %s, so its values have no distance",
                tv_quote_text(key->name).text, tv_type_name(type->id));
        return tv_hint(err, "--within and --direction nearest take a key of numbers, dates or times");
    }
    tv_i128 units = 0;
    unsigned scale = 0;
    if (!match->has_limit) return TV_OK;
    if (!tv_parse_dec(options->within, strlen(options->within), &units, &scale) || units < 0) {
        tv_fail(err, TV_ERR_USAGE, "--within takes a decimal number that is not negative, not %s",
                tv_quote_text(options->within).text);
        return tv_hint(err, "it counts days between dates, and seconds between times");
    }
    if (type->id == TV_FLOAT)
        match->limit = float_distance(tv_dec_to_float(units, scale));
    else if (scale >= type->scale)
        match->limit = (tv_u128)(units / tv_power_of_ten(scale - type->scale));
    else if (__builtin_mul_overflow(units, tv_power_of_ten(type->scale - scale), &match->limit))
        match->limit = FARTHEST;
    return TV_OK;
}

static void forget_nulls(const struct tv_vector *values, size_t n_rows, uint32_t *ids)
{
    for (size_t i = 0; values->valid && i < n_rows; i++)
        ids[i] |= -(uint32_t)tv_key_is_null(values, i);
}

tv_status tv_asof_index_init(struct tv_asof_index *index, const struct tv_context *context, uint32_t *ids,
                             size_t n_keys, size_t n_rows, struct tv_error *err)
{
    TV_AUTO_FREE uint64_t *words = tv_alloc(n_rows, sizeof *words);
    TV_NEED(words, err);
    forget_nulls(index->values, n_rows, ids);
    TV_TRY(tv_word_scale_init(&index->scale, context, index->values, n_rows, words, err));
    return tv_sorted_rows_init(&index->sorted, context, ids, n_keys, words, n_rows, err);
}

void tv_asof_index_release(struct tv_asof_index *index)
{
    tv_vector_release(tv_vector_move(&index->values));
    tv_word_scale_release(&index->scale);
    tv_sorted_rows_release(&index->sorted);
}

static tv_u128 distance(const struct tv_vector *a, size_t a_row, const struct tv_vector *b, size_t b_row)
{
    if (a->storage == TV_STORE_F64) {
        const double x = a->f64[a_row], y = b->f64[b_row];
        return x == y ? 0 : float_distance(fabs(x - y));
    }
    const tv_i128 x = a->storage == TV_STORE_I128 ? a->i128[a_row] : a->i64[a_row];
    const tv_i128 y = a->storage == TV_STORE_I128 ? b->i128[b_row] : b->i64[b_row];
    return (tv_u128)TV_MAX(x, y) - (tv_u128)TV_MIN(x, y);
}

/* Of the right rows on either side of a place, the one that matches. */
static uint32_t choose(const struct tv_asof_index *index, const struct tv_asof_match *match,
                       const struct tv_vector *values, size_t row, uint32_t id, uint32_t end)
{
    const struct tv_sorted_rows *const sorted = &index->sorted;
    const bool has_earlier = match->direction != TV_ASOF_FORWARD && end > sorted->starts[id];
    const bool has_later = match->direction != TV_ASOF_BACKWARD && end < sorted->starts[id + 1];
    if (!has_earlier && !has_later) return TV_NULL_ROW;
    uint32_t right = sorted->rows[end - has_earlier];
    if (has_earlier && has_later &&
        distance(values, row, index->values, sorted->rows[end]) < distance(values, row, index->values, right))
        right = sorted->rows[end];
    return match->has_limit && distance(values, row, index->values, right) > match->limit ? TV_NULL_ROW
                                                                                          : right;
}

tv_status tv_asof_find(const struct tv_asof_index *index, const struct tv_asof_match *match,
                       struct tv_batch *left, uint32_t *found, struct tv_error *err)
{
    const size_t n_rows = left->n_rows;
    TV_TRY(tv_vector_unpack(&left->columns[match->left], err));
    TV_AUTO_VECTOR struct tv_vector *values = tv_vector_flatten(left->columns[match->left]);
    TV_AUTO_FREE uint64_t *words = tv_alloc(n_rows, sizeof *words);
    TV_AUTO_FREE uint32_t *ends = tv_alloc(n_rows, sizeof *ends);
    TV_NEED(values && words && ends, err);
    forget_nulls(values, n_rows, found);
    tv_word_scale_apply(&index->scale, values, n_rows, words);
    tv_sorted_rows_search(&index->sorted, found, words, n_rows, tv_asof_passes_equals(match), ends);
    for (size_t i = 0; i < n_rows; i++)
        if (found[i] != TV_NULL_ROW) found[i] = choose(index, match, values, i, found[i], ends[i]);
    return TV_OK;
}
