/* Quantiles and the mode of a frame. */
#include "expr/aggregate/quantile.h"
#include "expr/frame/multiset.h"

struct values {
    struct tv_reducer base;
    struct tv_multiset set;
};

static struct tv_multiset *set_of(struct tv_reducer *reducer)
{
    return &((struct values *)reducer)->set;
}

static tv_status add(struct tv_reducer *reducer, size_t piece, const struct tv_cursor *row,
                     struct tv_error *err)
{
    (void)piece;
    uint64_t count;
    return tv_cursor_has(row, 0) ? tv_multiset_add(set_of(reducer), reducer->framed, row, &count, err)
                                 : TV_OK;
}

static void take_out(struct tv_reducer *reducer, size_t piece, const struct tv_cursor *row)
{
    (void)piece;
    if (tv_cursor_has(row, 0)) tv_multiset_remove(set_of(reducer), row);
}

static void clear(struct tv_reducer *reducer)
{
    tv_multiset_clear(set_of(reducer));
}

static void release(struct tv_reducer *reducer)
{
    tv_multiset_release(set_of(reducer));
}

static tv_status find_neighbours(const void *set, uint64_t rank, struct tv_neighbours *found,
                                 struct tv_error *err)
{
    (void)err;
    const uint64_t last = tv_multiset_total(set) - 1;
    *found = (struct tv_neighbours){tv_multiset_at(set, rank)->word,
                                    tv_multiset_at(set, TV_MIN(rank + 1, last))->word,
                                    tv_multiset_at(set, last)->word};
    return TV_OK;
}

static tv_status give_quantile(struct tv_reducer *reducer, struct tv_vector *out, size_t row,
                               struct tv_error *err)
{
    const struct tv_ranked ranked = {tv_multiset_total(set_of(reducer)), find_neighbours, set_of(reducer)};
    return tv_quantile_result(reducer->framed->aggregate, &ranked, out, row, err);
}

static tv_status give_mode(struct tv_reducer *reducer, struct tv_vector *out, size_t row,
                           struct tv_error *err)
{
    const struct tv_multiset *const set = set_of(reducer);
    union tv_cell cell = {.i128 = 0};
    if (set->root && set->is_text) cell.str = tv_multiset_commonest(set)->text;
    if (set->root && !set->is_text)
        cell = tv_cell_of_order_word(out->storage, tv_multiset_commonest(set)->word);
    TV_NEED(tv_vector_set(out, row, set->root ? &cell : NULL), err);
    return TV_OK;
}

enum { TRAITS = TV_REDUCER_IGNORES_ORDER | TV_REDUCER_HOLDS_VALUES };

const struct tv_reducer_class tv_quantile_reducer = {sizeof(struct values), TRAITS, NULL,   add, take_out,
                                                     give_quantile,         clear,  release};
const struct tv_reducer_class tv_mode_reducer = {
    sizeof(struct values), TRAITS, NULL, add, take_out, give_mode, clear, release};
