#include "exec/join/sorted.h"

#include "keys/sort.h"

/* So many binary searches advance together, so that their cache misses overlap. */
#define SEARCHES 32
#define SIGN ((uint64_t)1 << 63)

tv_status tv_sorted_rows_init(struct tv_sorted_rows *sorted, const struct tv_context *context,
                              const uint32_t *groups, size_t n_groups, const uint64_t *words, size_t n_rows,
                              struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *by_group = tv_vector_new(TV_STORE_I64, n_rows);
    TV_AUTO_VECTOR struct tv_vector *by_word = tv_vector_new(TV_STORE_I64, n_rows);
    sorted->starts = tv_alloc_zeroed(n_groups + 1, sizeof *sorted->starts);
    sorted->rows = tv_alloc(n_rows, sizeof *sorted->rows);
    TV_NEED(by_group && by_word && sorted->starts && sorted->rows, err);
    for (size_t i = 0; i < n_rows; i++) {
        const bool is_kept = groups[i] != TV_NULL_ROW;
        by_group->i64[i] = is_kept ? groups[i] : (int64_t)n_groups;
        by_word->i64[i] = is_kept ? (int64_t)(words[i] ^ SIGN) : 0;
        if (is_kept) sorted->starts[groups[i] + 1]++;
    }
    for (size_t g = 0; g < n_groups; g++)
        sorted->starts[g + 1] += sorted->starts[g];
    const struct tv_sort_key order[] = {{by_group, false}, {by_word, false}};
    TV_TRY(tv_sort_rows(context, order, TV_COUNT(order), n_rows, sorted->rows, err));
    TV_NEED(sorted->words = tv_alloc(sorted->starts[n_groups], sizeof *sorted->words), err);
    for (size_t place = 0; place < sorted->starts[n_groups]; place++)
        sorted->words[place] = words[sorted->rows[place]];
    return TV_OK;
}

void tv_sorted_rows_release(struct tv_sorted_rows *sorted)
{
    tv_free(sorted->starts);
    tv_free(sorted->rows);
    tv_free(sorted->words);
    *sorted = (struct tv_sorted_rows){0};
}

static void search(const struct tv_sorted_rows *sorted, const uint32_t *groups, const uint64_t *words,
                   size_t n_rows, bool or_equal, uint32_t *ends)
{
    const uint64_t *const all = sorted->words;
    uint64_t most[SEARCHES];
    uint32_t places[SEARCHES], lengths[SEARCHES], longest = 0;
    for (size_t i = 0; i < n_rows; i++) {
        const bool has_group = groups[i] != TV_NULL_ROW;
        most[i] = words[i] - !or_equal;
        places[i] = has_group ? sorted->starts[groups[i]] : 0;
        lengths[i] = has_group && (or_equal || words[i] > 0) ? sorted->starts[groups[i] + 1] - places[i] : 0;
        longest = TV_MAX(longest, lengths[i]);
    }
    for (; longest > 1; longest -= longest / 2) {
        for (size_t i = 0; i < n_rows; i++) {
            const uint32_t half = lengths[i] / 2;
            places[i] += half & -(uint32_t)(all[places[i] + half] <= most[i]);
            lengths[i] -= half;
            __builtin_prefetch(&all[places[i] + lengths[i] / 2]);
        }
    }
    for (size_t i = 0; i < n_rows; i++)
        ends[i] = places[i] + (lengths[i] > 0 && all[places[i]] <= most[i]);
}

void tv_sorted_rows_search(const struct tv_sorted_rows *sorted, const uint32_t *groups, const uint64_t *words,
                           size_t n_rows, bool or_equal, uint32_t *ends)
{
    for (size_t first = 0; first < n_rows; first += SEARCHES)
        search(sorted, groups + first, words + first, TV_MIN(SEARCHES, n_rows - first), or_equal,
               ends + first);
}
