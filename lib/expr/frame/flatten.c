/* str_flatten of a frame. Each piece has a queue of its values as text. */
#include "expr/aggregate/flatten.h"
#include "expr/frame/reducer.h"
#include "expr/scalar/text.h"
#include "expr/window/kinds.h"

#include <stdlib.h>

struct texts {
    struct tv_reducer base;
    struct tv_ring rings[TV_N_PIECES]; /* an entry's `row` is its place in the order */
    struct tv_bytes text;
    struct tv_bytes sorted;
};

static const struct tv_flatten *flatten_of(const struct tv_reducer *reducer)
{
    return (const struct tv_flatten *)reducer->framed->aggregate;
}

static tv_status add(struct tv_reducer *reducer, size_t piece, const struct tv_cursor *row,
                     struct tv_error *err)
{
    struct texts *const texts = (struct texts *)reducer;
    struct tv_entry entry = {.row = reducer->framed->n_inputs > 1 ? (uint64_t)row->inputs[1]->i64[row->at]
                                                                  : row->row};
    if (!tv_vector_get(row->inputs[0], row->at, &entry.cell)) return TV_OK;
    texts->text.size = 0;
    tv_print_within_text(&texts->text, &flatten_of(reducer)->input, &entry.cell);
    TV_NEED(!texts->text.failed, err);
    entry.cell.str = tv_str_view(texts->text.data, texts->text.size);
    struct tv_entry *const last = tv_ring_push(&texts->rings[piece], entry);
    TV_NEED(last && tv_entry_own(last, TV_STORE_STR), err);
    return TV_OK;
}

static void take_out(struct tv_reducer *reducer, size_t piece, const struct tv_cursor *row)
{
    if (tv_cursor_has(row, 0))
        tv_entry_release(tv_ring_shift(&((struct texts *)reducer)->rings[piece]), TV_STORE_STR);
}

static int by_place(const void *a, const void *b)
{
    const struct tv_entry *const x = a, *const y = b;
    return (x->row > y->row) - (x->row < y->row);
}

static int by_text(const void *a, const void *b)
{
    const int order =
        tv_str_compare(&((const struct tv_entry *)a)->cell.str, &((const struct tv_entry *)b)->cell.str);
    return order != 0 ? order : by_place(a, b);
}

static size_t drop_repeats(struct tv_entry *entries, size_t count)
{
    size_t n_kept = 1;
    qsort(entries, count, sizeof *entries, by_text);
    for (size_t i = 1; i < count; i++)
        if (!tv_str_equal(&entries[i].cell.str, &entries[n_kept - 1].cell.str))
            entries[n_kept++] = entries[i];
    return n_kept;
}

static tv_status give(struct tv_reducer *reducer, struct tv_vector *out, size_t row, struct tv_error *err)
{
    struct texts *const texts = (struct texts *)reducer;
    const bool distinct = reducer->framed->variant != 0;
    texts->sorted.size = texts->text.size = 0;
    for (const struct tv_ring *ring = texts->rings; ring < texts->rings + TV_N_PIECES; ring++)
        for (size_t i = 0; i < ring->count; i++)
            tv_bytes_add(&texts->sorted, tv_ring_at(ring, i), sizeof(struct tv_entry));
    TV_NEED(!texts->sorted.failed, err);
    struct tv_entry *const entries = (struct tv_entry *)texts->sorted.data;
    size_t count = texts->sorted.size / sizeof *entries;
    if (count > 1 && distinct) count = drop_repeats(entries, count);
    if (count > 1 && (distinct || reducer->framed->n_inputs > 1))
        qsort(entries, count, sizeof *entries, by_place);
    const tv_str *const separator = &flatten_of(reducer)->separator;
    for (size_t i = 0; i < count; i++) {
        if (i > 0) tv_bytes_add(&texts->text, tv_str_data(separator), tv_str_size(separator));
        tv_bytes_add(&texts->text, tv_str_data(&entries[i].cell.str), tv_str_size(&entries[i].cell.str));
        if (texts->text.size > TV_STR_MAX_BYTES) return tv_flatten_too_long(flatten_of(reducer), row, err);
    }
    TV_NEED(!texts->text.failed, err);
    TV_NEED(count > 0 ? tv_vector_set_text(out, row, texts->text.data, texts->text.size)
                      : tv_vector_set_null(out, row),
            err);
    return TV_OK;
}

static void clear(struct tv_reducer *reducer)
{
    struct texts *const texts = (struct texts *)reducer;
    for (struct tv_ring *ring = texts->rings; ring < texts->rings + TV_N_PIECES; ring++)
        while (ring->count > 0)
            tv_entry_release(tv_ring_shift(ring), TV_STORE_STR);
}

static void release(struct tv_reducer *reducer)
{
    struct texts *const texts = (struct texts *)reducer;
    for (size_t piece = 0; piece < TV_N_PIECES; piece++)
        tv_free(texts->rings[piece].entries);
    tv_bytes_release(&texts->text);
    tv_bytes_release(&texts->sorted);
}

/* Which of two equal values stays depends on their order, so the walk must not drop repeats. */
static void bind(struct tv_framed *framed)
{
    framed->variant = framed->distinct;
    framed->distinct = false;
}

const struct tv_reducer_class tv_flatten_reducer = {sizeof(struct texts),
                                                    TV_REDUCER_HOLDS_VALUES | TV_REDUCER_SORTS,
                                                    bind,
                                                    add,
                                                    take_out,
                                                    give,
                                                    clear,
                                                    release};
