#include "exec/join/range.h"

#define FAN_OUT 16
#define MAX_LEVELS 8 /* for 2^32 rows */
#define ROWS_AHEAD 8
#define LONGEST_INSERTION_SORT 32

/* A place in the order of the first inequality, with the words of the second. */
struct entry {
    uint64_t word;
    uint64_t least; /* in its group, up to here */
    uint32_t row;
};

struct tv_range_index {
    const struct tv_join_clauses *clauses;
    size_t n_rows;
    bool is_exact;
    struct tv_key_table *groups; /* by key id and the clauses' keys, if there are any */
    struct tv_word_scale scales[TV_MAX_INEQUALITIES];
    struct tv_sorted_rows sorted;
    struct entry *entries;
    uint64_t *minima[MAX_LEVELS];          /* of each FAN_OUT entries, of each FAN_OUT of those, and so on */
    uint64_t *others[TV_MAX_INEQUALITIES]; /* from the third on, by place */
};

size_t tv_range_index_row_bytes(const struct tv_join_clauses *clauses)
{
    const size_t to_sort = 40, for_key = 48, for_operand = 16;
    return to_sort + sizeof(struct entry) + clauses->keys[TV_RIGHT].count * for_key +
           clauses->n_inequalities * for_operand;
}

void tv_range_index_free(struct tv_range_index *index)
{
    if (!index) return;
    tv_key_table_free(index->groups);
    for (size_t i = 0; i < TV_MAX_INEQUALITIES; i++) {
        tv_word_scale_release(&index->scales[i]);
        tv_free(index->others[i]);
    }
    tv_sorted_rows_release(&index->sorted);
    tv_free(index->entries);
    for (size_t level = 0; level < MAX_LEVELS; level++)
        tv_free(index->minima[level]);
    tv_free(index);
}

/* The clauses' keys and then the groups so far, which together decide a row's group. */
static tv_status compute_keys(const struct tv_join_clauses *clauses, struct tv_clause_rows *rows,
                              struct tv_batch *keys, struct tv_error *err)
{
    TV_NEED(tv_batch_init(keys, clauses->keys[rows->side].count, rows->batch->n_rows), err);
    TV_TRY(tv_clause_keys(clauses, rows, keys->columns, err));
    struct tv_vector *const ids = tv_vector_new(TV_STORE_I64, keys->n_rows);
    for (size_t i = 0; ids && i < keys->n_rows; i++)
        ids->i64[i] = rows->groups[i] == TV_NULL_ROW ? -1 - (int64_t)rows->side : rows->groups[i];
    TV_NEED(tv_batch_add_column(keys, ids), err);
    return TV_OK;
}

static tv_status divide_groups(struct tv_range_index *index, struct tv_clause_rows *rows, size_t *n_groups,
                               struct tv_error *err)
{
    TV_AUTO_BATCH struct tv_batch keys = {0};
    TV_TRY(compute_keys(index->clauses, rows, &keys, err));
    TV_AUTO_FREE enum tv_storage *storages = tv_alloc(keys.n_columns, sizeof *storages);
    for (size_t k = 0; storages && k < keys.n_columns; k++)
        storages[k] = keys.columns[k]->storage;
    TV_NEED(storages && (index->groups = tv_key_table_new(storages, keys.n_columns)), err);
    TV_TRY(tv_key_table_insert(index->groups, keys.columns, keys.n_rows, rows->groups, err));
    *n_groups = tv_key_table_size(index->groups);
    return TV_OK;
}

/* A strict inequality is one that holds for the next word. */
static tv_status right_words(const struct tv_context *context, struct tv_range_index *index, size_t which,
                             struct tv_clause_rows *rows, uint64_t *words, struct tv_error *err)
{
    const struct tv_inequality *const inequality = &index->clauses->inequalities[which];
    TV_AUTO_OPERAND struct tv_operand operand = {0};
    TV_TRY(tv_clause_operand(inequality, rows, &operand, err));
    TV_TRY(tv_word_scale_init(&index->scales[which], context, operand.values, index->n_rows, words, err));
    tv_clause_orient(inequality, rows, &operand, words);
    for (size_t i = 0; inequality->is_strict && i < index->n_rows; i++) {
        if (operand.passes[i] || rows->groups[i] == TV_NULL_ROW) continue;
        index->is_exact &= words[i] < UINT64_MAX;
        words[i] += words[i] < UINT64_MAX;
    }
    return TV_OK;
}

static bool add_entries(struct tv_range_index *index, size_t n_groups, const uint64_t *words)
{
    const struct tv_sorted_rows *const sorted = &index->sorted;
    const size_t n_places = sorted->starts[n_groups];
    struct entry *const entries = index->entries = tv_alloc(n_places, sizeof *entries);
    if (!entries) return false;
    for (size_t g = 0; g < n_groups; g++) {
        uint64_t least = UINT64_MAX;
        for (size_t place = sorted->starts[g]; place < sorted->starts[g + 1]; place++) {
            const uint32_t row = sorted->rows[place];
            least = TV_MIN(least, words[row]);
            entries[place] = (struct entry){words[row], least, row};
        }
    }
    /* A search only ever enters a full node. */
    for (size_t level = 0, count = n_places / FAN_OUT; count > 0; level++, count /= FAN_OUT) {
        uint64_t *const minima = index->minima[level] = tv_alloc(count, sizeof *minima);
        if (!minima) return false;
        memset(minima, 0xff, count * sizeof *minima);
        for (size_t i = 0; i < count * FAN_OUT; i++)
            minima[i / FAN_OUT] =
                TV_MIN(minima[i / FAN_OUT], level == 0 ? entries[i].word : index->minima[level - 1][i]);
    }
    return true;
}

/* An inequality that is missing has words of 0, and so always holds. */
static uint64_t *new_words(const struct tv_join_clauses *clauses, size_t n_rows)
{
    return tv_alloc_zeroed(n_rows, TV_MAX(clauses->n_inequalities, 2) * sizeof(uint64_t));
}

tv_status tv_range_index_new(const struct tv_context *context, const struct tv_join_clauses *clauses,
                             struct tv_clause_rows *rows, size_t n_keys, struct tv_range_index **out,
                             struct tv_error *err)
{
    const size_t n_rows = rows->batch->n_rows;
    struct tv_range_index *const index = *out = tv_alloc_zeroed(1, sizeof *index);
    TV_AUTO_FREE uint64_t *words = new_words(clauses, n_rows);
    TV_NEED(index && words, err);
    *index = (struct tv_range_index){clauses, n_rows, .is_exact = clauses->are_exact};
    TV_TRY(tv_clause_apply_filters(clauses, rows, err));
    for (size_t i = 0; i < clauses->n_inequalities; i++)
        TV_TRY(right_words(context, index, i, rows, words + i * n_rows, err));
    index->is_exact &= !rows->has_failed;
    size_t n_groups = n_keys;
    if (clauses->keys[TV_RIGHT].count > 0) TV_TRY(divide_groups(index, rows, &n_groups, err));
    TV_TRY(tv_sorted_rows_init(&index->sorted, context, rows->groups, n_groups, words, n_rows, err));
    TV_NEED(add_entries(index, n_groups, words + n_rows), err);
    for (size_t i = 2; i < clauses->n_inequalities; i++) {
        TV_NEED(index->others[i] = tv_alloc(n_rows, sizeof *words), err);
        for (size_t place = 0; place < n_rows; place++)
            index->others[i][place] = words[i * n_rows + index->sorted.rows[place]];
    }
    return TV_OK;
}

/* Searching */

static size_t bitmap_words(const struct tv_range_index *index)
{
    return (index->n_rows + 63) / 64;
}

/* With more candidates than this, reading a bitmap of all rows costs less than sorting. */
static size_t list_capacity(const struct tv_range_index *index)
{
    return bitmap_words(index) + LONGEST_INSERTION_SORT;
}

tv_status tv_range_search_init(struct tv_range_search *search, const struct tv_range_index *index,
                               struct tv_clause_rows *rows, struct tv_error *err)
{
    const struct tv_join_clauses *const clauses = index->clauses;
    const size_t n_rows = rows->batch->n_rows;
    *search = (struct tv_range_search){.index = index,
                                       .n_rows = n_rows,
                                       .groups = rows->groups,
                                       .ends = tv_alloc(n_rows, sizeof *search->ends),
                                       .words = new_words(clauses, n_rows),
                                       .row = SIZE_MAX,
                                       .list = tv_alloc(list_capacity(index), 2 * sizeof *search->list),
                                       .bitmap = tv_alloc(bitmap_words(index), sizeof *search->bitmap)};
    TV_NEED(search->ends && search->words && search->list && search->bitmap, err);
    TV_TRY(tv_clause_apply_filters(clauses, rows, err));
    for (size_t i = 0; i < clauses->n_inequalities; i++) {
        TV_AUTO_OPERAND struct tv_operand operand = {0};
        TV_TRY(tv_clause_operand(&clauses->inequalities[i], rows, &operand, err));
        tv_word_scale_apply(&index->scales[i], operand.values, n_rows, search->words + i * n_rows);
        tv_clause_orient(&clauses->inequalities[i], rows, &operand, search->words + i * n_rows);
    }
    search->is_exact = index->is_exact && !rows->has_failed;
    if (index->groups) {
        TV_AUTO_BATCH struct tv_batch keys = {0};
        TV_TRY(compute_keys(clauses, rows, &keys, err));
        TV_TRY(tv_key_table_find(index->groups, keys.columns, n_rows, rows->groups, err));
    }
    tv_sorted_rows_search(&index->sorted, rows->groups, search->words, n_rows, true, search->ends);
    return TV_OK;
}

void tv_range_search_release(struct tv_range_search *search)
{
    tv_free(search->ends);
    tv_free(search->words);
    tv_free(search->list);
    tv_free(search->bitmap);
}

/* The last place before `end` whose word is at most `most`. There is one. */
static inline size_t last_at_most(const struct tv_range_index *index, size_t end, uint64_t most)
{
    size_t at = end;
    do {
        if (index->entries[--at].word <= most) return at;
    } while (at % FAN_OUT != 0);

    size_t level = 0;
    for (at /= FAN_OUT; at % FAN_OUT == 0 || index->minima[level][--at] > most;)
        if (at % FAN_OUT == 0) {
            at /= FAN_OUT;
            level++;
        }
    while (level-- > 0)
        for (at = (at + 1) * FAN_OUT - 1; index->minima[level][at] > most;)
            at--;
    for (at = (at + 1) * FAN_OUT - 1; index->entries[at].word > most;)
        at--;
    return at;
}

size_t tv_range_search_any(const struct tv_range_search *search, size_t row, uint32_t *progress, size_t most,
                           uint32_t *out)
{
    const struct tv_range_index *const index = search->index;
    if (row + ROWS_AHEAD < search->n_rows && search->ends[row + ROWS_AHEAD] > 0)
        __builtin_prefetch(&index->entries[search->ends[row + ROWS_AHEAD] - 1].least);
    if (search->groups[row] == TV_NULL_ROW) return 0;
    const size_t start = index->sorted.starts[search->groups[row]];
    const uint64_t word = search->words[search->n_rows + row];
    size_t end = search->ends[row] - *progress, count = 0;
    while (count < most && end > start && index->entries[end - 1].least <= word) {
        end = last_at_most(index, end, word);
        bool passes = true;
        for (size_t i = 2; i < index->clauses->n_inequalities; i++)
            passes &= index->others[i][end] <= search->words[i * search->n_rows + row];
        out[count] = index->entries[end].row;
        count += passes;
    }
    *progress = (uint32_t)(search->ends[row] - end);
    return count;
}

/* `spare` has room for as many, and every row is below `limit`. */
static void sort_rows(uint32_t *rows, size_t count, uint32_t *spare, size_t limit)
{
    for (size_t i = 1; count <= LONGEST_INSERTION_SORT && i < count; i++) {
        const uint32_t row = rows[i];
        size_t at = i;
        for (; at > 0 && rows[at - 1] > row; at--)
            rows[at] = rows[at - 1];
        rows[at] = row;
    }
    for (unsigned shift = 0; count > LONGEST_INSERTION_SORT && limit >> shift > 0; shift += 8) {
        uint32_t starts[UINT8_MAX + 2] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(rows[i] >> shift) + 1]++;
        for (size_t digit = 1; digit <= UINT8_MAX; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[(uint8_t)(rows[i] >> shift)]++] = rows[i];
        memcpy(rows, spare, count * sizeof *rows);
    }
}

static void gather(struct tv_range_search *search, size_t row)
{
    const size_t capacity = list_capacity(search->index);
    uint32_t progress = 0;
    size_t count = search->n_listed = tv_range_search_any(search, row, &progress, capacity, search->list);
    search->row = row;
    search->next = 0;
    search->is_dense = count == capacity;
    if (!search->is_dense) {
        sort_rows(search->list, count, search->list + capacity, search->index->n_rows - 1);
        return;
    }
    memset(search->bitmap, 0, bitmap_words(search->index) * sizeof *search->bitmap);
    for (; count > 0; count = tv_range_search_any(search, row, &progress, capacity, search->list))
        for (size_t i = 0; i < count; i++)
            search->bitmap[search->list[i] / 64] |= (uint64_t)1 << search->list[i] % 64;
}

size_t tv_range_search_in_order(struct tv_range_search *search, size_t row, size_t most, uint32_t *out)
{
    if (search->row != row) gather(search, row);
    size_t count = 0;
    while (!search->is_dense && count < most && search->next < search->n_listed)
        out[count++] = search->list[search->next++];
    while (search->is_dense && count < most && search->next < bitmap_words(search->index)) {
        uint64_t *const bits = &search->bitmap[search->next];
        for (; *bits && count < most; *bits &= *bits - 1)
            out[count++] = (uint32_t)(search->next * 64 + (size_t)__builtin_ctzll(*bits));
        search->next += *bits == 0;
    }
    return count;
}
