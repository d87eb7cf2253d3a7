#include "exec/join/words.h"

#include "keys/order.h"

static bool needs_ranks(const struct tv_vector *right, size_t n_rows)
{
    bool has_more = right->storage == TV_STORE_STR;
    for (size_t i = 0; right->storage == TV_STORE_I128 && i < n_rows; i++)
        has_more |= tv_order_has_more(&(struct tv_sort_key){right, false}, 0, i);
    return has_more;
}

static int compare(const struct tv_vector *a, size_t a_row, const struct tv_vector *b, size_t b_row)
{
    if (a->storage == TV_STORE_STR) return tv_str_compare(&a->str[a_row], &b->str[b_row]);
    return (a->i128[a_row] > b->i128[b_row]) - (a->i128[a_row] < b->i128[b_row]);
}

/* Right values have the odd words, and the gaps between them the even ones. */
tv_status tv_word_scale_init(struct tv_word_scale *scale, const struct tv_context *context,
                             struct tv_vector *right, size_t n_rows, uint64_t *words, struct tv_error *err)
{
    const struct tv_sort_key key = {right, false};
    if (!needs_ranks(right, n_rows)) {
        tv_order_words(&key, 0, NULL, n_rows, words);
        return TV_OK;
    }
    TV_AUTO_FREE uint32_t *order = tv_alloc(n_rows, sizeof *order);
    TV_NEED(order, err);
    TV_TRY(tv_sort_rows(context, &key, 1, n_rows, order, err));
    memset(words, 0, n_rows * sizeof *words);
    size_t n_distinct = 0;
    for (size_t i = 0, n_values = n_rows - tv_vector_count_nulls(right, n_rows); i < n_values; i++) {
        const uint32_t row = order[i];
        if (i == 0 || compare(right, order[n_distinct - 1], right, row) != 0) order[n_distinct++] = row;
        words[row] = 2 * n_distinct - 1;
    }
    TV_NEED(scale->ranked = tv_vector_take(right, order, n_distinct), err);
    return TV_OK;
}

void tv_word_scale_release(struct tv_word_scale *scale)
{
    tv_vector_release(tv_vector_move(&scale->ranked));
}

static uint64_t rank(const struct tv_vector *ranked, const struct tv_vector *left, size_t row)
{
    size_t low = 0;
    for (size_t high = ranked->n_rows; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const int order = compare(ranked, middle, left, row);
        if (order == 0) return 2 * middle + 1;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return 2 * low;
}

void tv_word_scale_apply(const struct tv_word_scale *scale, const struct tv_vector *left, size_t n_rows,
                         uint64_t *words)
{
    if (!scale->ranked) tv_order_words(&(struct tv_sort_key){left, false}, 0, NULL, n_rows, words);
    for (size_t i = 0; scale->ranked && i < n_rows; i++)
        words[i] = rank(scale->ranked, left, i);
}
