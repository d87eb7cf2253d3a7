/* A radix sort of items that hold up to 32 bits of a key above a row's number. Rows that tie are sorted again
 * by the next bits, chunk or key. Large ranges are first split by their top bits into buckets that fit the
 * cache. */
#include "keys/sort.h"

#include "base/parallel.h"
#include "keys/mix.h"
#include "keys/order.h"

#define COMPARED_ROWS 4
#define INSERTED_ROWS 48
#define CACHED_ROWS ((size_t)1 << 16)
#define DIGIT_BITS 11
#define N_DIGITS ((size_t)1 << DIGIT_BITS)
#define MAX_SLICES 64

struct level {
    const struct tv_sort_key *key;
    size_t chunk;
    bool without_nulls;
};

/* Items to be sorted, in rising order of rows, and as much room again. */
struct range {
    const struct tv_context *context; /* NULL to use one thread */
    const struct tv_sort_key *end;
    struct level level;
    uint64_t *items;
    uint64_t *spare;
    size_t count;
};

/* What one thread knows of its slice of a range, or of the whole. */
struct spread {
    uint64_t least;
    uint64_t greatest;
    uint64_t differing; /* the bits in which the words are not all alike */
    bool sorted;
};

/* The part of a word that goes into an item. */
struct window {
    uint64_t base;
    unsigned shift;
    unsigned n_bits;
    bool whole; /* items that tie have equal words */
};

static void sort_range(struct range range);

static struct range part_of(const struct range *range, size_t first, size_t count)
{
    return (struct range){NULL, range->end, range->level, range->items + first, range->spare + first, count};
}

static void sort_by_comparing(const struct range *range)
{
    const struct tv_sort_key *const keys = range->level.key;
    for (size_t i = 1; i < range->count; i++) {
        const uint64_t item = range->items[i];
        size_t at = i;
        for (; at > 0 && tv_sort_compare(keys, (uint32_t)range->items[at - 1], keys, (uint32_t)item,
                                         (size_t)(range->end - keys)) > 0;
             at--)
            range->items[at] = range->items[at - 1];
        range->items[at] = item;
    }
}

static void move_nulls_last(struct range *range)
{
    const struct tv_vector *const vector = range->level.key->vector;
    size_t n_values = 0;
    size_t n_nulls = 0;
    for (size_t i = 0; i < range->count; i++) {
        const uint64_t item = range->spare[n_nulls] = range->items[n_values] = range->items[i];
        const bool null = tv_key_is_null(vector, (uint32_t)item);
        n_nulls += null;
        n_values += !null;
    }
    memcpy(range->items + n_values, range->spare, n_nulls * sizeof *range->items);
    struct range nulls = part_of(range, n_values, n_nulls);
    nulls.level = (struct level){range->level.key + 1, 0, false};
    range->level.without_nulls = true;
    range->count = n_values;
    /* The loop goes on with the larger part, which bounds the depth. */
    const struct tv_context *const context = range->context;
    sort_range(n_nulls > n_values ? *range : nulls);
    if (n_nulls > n_values) *range = nulls;
    range->context = context;
}

static struct spread fill_words(const struct range *range)
{
    const uint64_t *const words = range->spare;
    tv_order_words(range->level.key, range->level.chunk, range->items, range->count, range->spare);
    struct spread spread = {words[0], words[0], 0, true};
    for (size_t i = 1; i < range->count; i++) {
        spread.least = TV_MIN(spread.least, words[i]);
        spread.greatest = TV_MAX(spread.greatest, words[i]);
        spread.differing |= words[i] ^ words[0];
        spread.sorted &= words[i] >= words[i - 1];
    }
    return spread;
}

static struct window window_of(struct spread spread)
{
    if (spread.differing == 0) return (struct window){spread.least, 0, 0, true};
    const unsigned top = 64 - (unsigned)__builtin_clzll(spread.greatest - spread.least);
    const unsigned bottom = (unsigned)__builtin_ctzll(spread.differing);
    const unsigned n_bits = TV_MIN(top - bottom, 32);
    return (struct window){spread.least, top - n_bits, n_bits, top - bottom <= 32};
}

static void pack(const struct range *range, struct window window)
{
    for (size_t i = 0; i < range->count; i++)
        range->items[i] = (range->spare[i] - window.base) >> window.shift << 32 | (uint32_t)range->items[i];
}

static void count_digits(const uint64_t *items, size_t count, unsigned shift, size_t mask, uint32_t *counts)
{
    memset(counts, 0, (mask + 1) * sizeof *counts);
    for (size_t i = 0; i < count; i++)
        counts[items[i] >> shift & mask]++;
}

static void scatter(const uint64_t *from, size_t count, unsigned shift, size_t mask, uint32_t *cursors,
                    uint64_t *to)
{
    for (size_t i = 0; i < count; i++)
        to[cursors[from[i] >> shift & mask]++] = from[i];
}

/* Sorts by the lowest n_bits of the key. The items start in `from`, which is either of the range's arrays. */
__attribute__((noinline)) static void sort_items(const struct range *range, uint64_t *from, unsigned n_bits)
{
    const size_t count = range->count;
    uint64_t *const items = range->items;
    if (count <= INSERTED_ROWS) {
        for (size_t i = 0; i < count; i++) {
            const uint64_t item = from[i];
            size_t at = i;
            for (; at > 0 && items[at - 1] > item; at--)
                items[at] = items[at - 1];
            items[at] = item;
        }
        return;
    }
    const unsigned widest = count < 1024 ? 8 : DIGIT_BITS;
    const unsigned n_passes = (n_bits + widest - 1) / widest;
    for (unsigned pass = 0; pass < n_passes; pass++) {
        const unsigned width = (n_bits + n_passes - 1) / n_passes;
        const size_t mask = ((size_t)1 << width) - 1;
        uint32_t cursors[N_DIGITS];
        count_digits(from, count, 32 + pass * width, mask, cursors);
        for (uint32_t digit = 0, total = 0; digit <= mask; digit++) {
            total += cursors[digit];
            cursors[digit] = total - cursors[digit];
        }
        uint64_t *const to = from == items ? range->spare : items;
        scatter(from, count, 32 + pass * width, mask, cursors, to);
        from = to;
    }
    if (from != items) memcpy(items, from, count * sizeof *items);
}

/* Sorts each run of ties, but returns the one that is more than half of the range, if any. */
static struct range sort_ties(const struct range *range, struct window window)
{
    const struct level level = range->level;
    const enum tv_storage storage = level.key->vector->storage;
    struct range large = {0};
    if (window.whole && level.key + 1 == range->end && tv_storage_words(storage) < 2) return large;
    for (size_t first = 0, end = 1; first < range->count; first = end++) {
        while (end < range->count && (range->items[end] ^ range->items[first]) >> 32 == 0)
            end++;
        if (end - first == 1) continue;
        struct range ties = part_of(range, first, end - first);
        if (window.whole && tv_order_has_more(level.key, level.chunk, (uint32_t)ties.items[0]))
            ties.level.chunk++;
        else if (window.whole)
            ties.level = (struct level){level.key + 1, 0, false};
        if (ties.count > range->count / 2)
            large = ties;
        else
            sort_range(ties);
    }
    return large;
}

/* A range too large for the cache, which threads work on in slices and then in buckets. */
struct split {
    struct range range;
    size_t n_slices;
    struct spread spreads[MAX_SLICES];
    struct window window;
    unsigned low_bits;
    uint32_t starts[N_DIGITS + 1];
    struct range large;
    uint32_t cursors[][N_DIGITS];
};

static struct range slice_of(const struct split *split, size_t slice)
{
    const size_t first = split->range.count * slice / split->n_slices;
    return part_of(&split->range, first, split->range.count * (slice + 1) / split->n_slices - first);
}

static void fill_slice(struct split *split, size_t slice)
{
    const struct range part = slice_of(split, slice);
    split->spreads[slice] = fill_words(&part);
}

static void pack_slice(struct split *split, size_t slice)
{
    const struct range part = slice_of(split, slice);
    pack(&part, split->window);
    count_digits(part.items, part.count, 32 + split->low_bits, N_DIGITS - 1, split->cursors[slice]);
}

static void scatter_slice(struct split *split, size_t slice)
{
    const struct range part = slice_of(split, slice);
    scatter(part.items, part.count, 32 + split->low_bits, N_DIGITS - 1, split->cursors[slice],
            split->range.spare);
}

static void sort_bucket(struct split *split, size_t bucket)
{
    const struct range part =
        part_of(&split->range, split->starts[bucket], split->starts[bucket + 1] - split->starts[bucket]);
    if (!split->spreads[0].sorted) sort_items(&part, part.spare, split->low_bits);
    const struct range large = sort_ties(&part, split->window);
    if (large.count > split->range.count / 2)
        split->large = large;
    else
        sort_range(large);
}

struct step {
    struct split *split;
    void (*run)(struct split *split, size_t task);
};

static tv_status run_step(void *argument, size_t task, size_t worker, struct tv_error *err)
{
    (void)worker, (void)err;
    const struct step *const step = argument;
    step->run(step->split, task);
    return TV_OK;
}

static void for_each(struct split *split, size_t n_tasks, void (*run)(struct split *, size_t))
{
    struct tv_error unused;
    const struct tv_context *const context = split->range.context;
    if (context && tv_parallel_for(context, n_tasks, run_step, &(struct step){split, run}, &unused) == TV_OK)
        return;
    for (size_t task = 0; task < n_tasks; task++)
        run(split, task);
}

static struct range sort_by_splitting(struct split *split)
{
    for_each(split, split->n_slices, fill_slice);
    struct spread *const all = &split->spreads[0];
    for (size_t slice = 1; slice < split->n_slices; slice++) {
        const struct spread *const own = &split->spreads[slice];
        all->sorted &= own->sorted && own->least >= all->greatest;
        all->differing |= own->differing | (own->least ^ all->least);
        all->least = TV_MIN(all->least, own->least);
        all->greatest = TV_MAX(all->greatest, own->greatest);
    }
    split->window = window_of(*all);
    const unsigned count_bits = 64 - (unsigned)__builtin_clzll(split->range.count);
    split->low_bits =
        split->window.n_bits - TV_MIN(split->window.n_bits, TV_MIN(DIGIT_BITS, count_bits - 11));
    for_each(split, split->n_slices, pack_slice);

    uint32_t total = 0;
    for (size_t bucket = 0; bucket < N_DIGITS; bucket++) {
        for (size_t slice = 0; slice < split->n_slices; slice++) {
            total += split->cursors[slice][bucket];
            split->cursors[slice][bucket] = total - split->cursors[slice][bucket];
        }
        split->starts[bucket + 1] = total;
    }
    if (!all->sorted) for_each(split, split->n_slices, scatter_slice);
    for_each(split, (size_t)1 << (split->window.n_bits - split->low_bits), sort_bucket);
    split->large.context = split->range.context;
    return split->large;
}

/* Sorts by one window of one word, and returns the large run of ties that is left, if any. */
static struct range sort_level(const struct range *range)
{
    const size_t n_slices =
        range->context
            ? TV_MIN(MAX_SLICES, TV_MIN(range->context->settings.n_threads, range->count / CACHED_ROWS))
            : 1;
    /* Without memory for this, the plain way below is only slower. */
    TV_AUTO_FREE struct split *split =
        range->count > CACHED_ROWS ? tv_alloc_zeroed(1, sizeof *split + n_slices * sizeof split->cursors[0])
                                   : NULL;
    if (split) {
        split->range = *range;
        split->n_slices = n_slices;
        return sort_by_splitting(split);
    }
    const struct spread spread = fill_words(range);
    const struct window window = window_of(spread);
    pack(range, window);
    if (!spread.sorted) sort_items(range, range->items, window.n_bits);
    return sort_ties(range, window);
}

static void sort_range(struct range range)
{
    while (range.count > 1 && range.level.key != range.end) {
        if (range.count <= COMPARED_ROWS) {
            sort_by_comparing(&range);
            return;
        }
        if (range.level.key->vector->valid && !range.level.without_nulls)
            move_nulls_last(&range);
        else
            range = sort_level(&range);
    }
}

tv_status tv_sort_rows(const struct tv_context *context, const struct tv_sort_key *keys, size_t n_keys,
                       size_t n_rows, uint32_t *order, struct tv_error *err)
{
    TV_AUTO_FREE uint64_t *items = tv_alloc(n_rows, 2 * sizeof *items);
    TV_NEED(items, err);
    for (size_t i = 0; i < n_rows; i++)
        items[i] = i;
    sort_range((struct range){context, keys + n_keys, {keys, 0, false}, items, items + n_rows, n_rows});
    for (size_t i = 0; i < n_rows; i++)
        order[i] = (uint32_t)items[i];
    return TV_OK;
}
