/* The key table and the sort, against plain loops. */
#include "check.h"
#include "keys/key_table.h"
#include "keys/mix.h"
#include "keys/sort.h"

#include <math.h>

static struct tv_error err;

static struct tv_vector *random_key(enum tv_storage storage, size_t n_rows, uint64_t *seed)
{
    static const double odd_floats[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY};
    struct tv_vector *const key = tv_vector_new(storage, n_rows);
    CHECK(key);
    const uint64_t n_values = 1 + next_random(seed) % (next_random(seed) % 2 ? 8 : 3 * n_rows + 1);
    const uint64_t stride = next_random(seed) % 2 ? 1 : next_random(seed);
    const bool has_nulls = next_random(seed) % 3 == 0;
    for (size_t i = 0; i < n_rows; i++) {
        const uint64_t drawn = next_random(seed) % n_values;
        const int64_t value = (int64_t)((drawn - 2) * stride);
        char text[64];
        union tv_cell cell = {.i128 = 0};
        if (storage == TV_STORE_U8) cell.u8 = drawn & 1;
        if (storage == TV_STORE_I64) cell.i64 = value;
        if (storage == TV_STORE_I128) cell.i128 = (tv_i128)value * (int64_t)(drawn % 5);
        if (storage == TV_STORE_F64)
            cell.f64 = drawn < TV_COUNT(odd_floats) ? odd_floats[drawn] : (double)value / 3;
        if (storage == TV_STORE_STR)
            cell.str =
                tv_str_view(text, (size_t)snprintf(text, sizeof text, "%0*lu", (int)(drawn % 24), drawn));
        CHECK(tv_vector_set(key, i, has_nulls && next_random(seed) % 9 == 0 ? NULL : &cell));
    }
    return key;
}

static int compare_rows(const struct tv_sort_key *keys, size_t n_keys, size_t a, size_t b)
{
    for (size_t k = 0; k < n_keys; k++) {
        union tv_cell a_cell;
        union tv_cell b_cell;
        const bool has_a = tv_vector_get(keys[k].vector, a, &a_cell);
        const bool has_b = tv_vector_get(keys[k].vector, b, &b_cell);
        if (has_a != has_b) return has_a ? -1 : 1;
        const int order = has_a ? tv_cell_compare(keys[k].vector->storage, &a_cell, &b_cell) : 0;
        if (order != 0) return keys[k].descending ? -order : order;
    }
    return 0;
}

/* In sorted order, rows have the same id exactly where they tie. */
static void check_keys(const struct tv_context *context, size_t n_rows, uint64_t seed)
{
    const size_t n_keys = 1 + next_random(&seed) % 3;
    enum tv_storage storages[3];
    struct tv_vector *vectors[3];
    struct tv_sort_key keys[3];
    for (size_t k = 0; k < n_keys; k++) {
        storages[k] = TV_STORE_U8 + next_random(&seed) % 5;
        vectors[k] = random_key(storages[k], n_rows, &seed);
        keys[k] = (struct tv_sort_key){vectors[k], next_random(&seed) % 2};
    }
    TV_AUTO_FREE uint32_t *order = tv_alloc(n_rows, 3 * sizeof *order);
    struct tv_key_table *const table = tv_key_table_new(storages, n_keys);
    CHECK(order && table && tv_sort_rows(context, keys, n_keys, n_rows, order, &err) == TV_OK);
    uint32_t *const ids = order + n_rows;
    uint32_t *const found = ids + n_rows;
    for (size_t first = 0, n = 0; first < n_rows; first += n) {
        n = 1 + next_random(&seed) % (n_rows - first);
        struct tv_vector *slices[3];
        for (size_t k = 0; k < n_keys; k++)
            CHECK(slices[k] = tv_vector_slice(vectors[k], first, n));
        CHECK(tv_key_table_insert(table, slices, n, ids + first, &err) == TV_OK);
        for (size_t k = 0; k < n_keys; k++)
            tv_vector_release(slices[k]);
    }
    CHECK(tv_key_table_find(table, vectors, n_rows, found, &err) == TV_OK);

    size_t n_distinct = 0;
    for (size_t i = 0, next_id = 0; i < n_rows; i++) {
        const int step = i > 0 ? compare_rows(keys, n_keys, order[i - 1], order[i]) : -1;
        CHECK(step < 0 || (step == 0 && order[i - 1] < order[i] && ids[order[i - 1]] == ids[order[i]]));
        CHECK(found[i] == ids[i] && ids[i] <= next_id);
        n_distinct += step < 0;
        next_id += ids[i] == next_id;
    }
    CHECK(tv_key_table_size(table) == n_distinct);
    tv_key_table_free(table);
    for (size_t k = 0; k < n_keys; k++)
        tv_vector_release(vectors[k]);
}

/* A first word of TV_MIX_LEFT makes the hash's product zero. Quadratic work on so many keys would not end. */
static void check_colliding_keys(void)
{
    const size_t n_rows = 1000000;
    TV_AUTO_VECTOR struct tv_vector *same =
        tv_vector_constant(TV_STORE_I64, &(union tv_cell){.i64 = (int64_t)TV_MIX_LEFT}, n_rows);
    TV_AUTO_VECTOR struct tv_vector *rising = tv_vector_new(TV_STORE_I64, n_rows);
    TV_AUTO_FREE uint32_t *ids = tv_alloc(n_rows, sizeof *ids);
    struct tv_key_table *const table = tv_key_table_new((enum tv_storage[]){TV_STORE_I64, TV_STORE_I64}, 2);
    CHECK(same && rising && ids && table);
    for (size_t i = 0; i < n_rows; i++)
        rising->i64[i] = (int64_t)__builtin_bswap64(i);
    struct tv_vector *const keys[] = {same, rising};
    CHECK(tv_key_table_insert(table, keys, n_rows, ids, &err) == TV_OK && tv_key_table_size(table) == n_rows);
    CHECK(tv_key_table_find(table, keys, n_rows / 100, ids, &err) == TV_OK);
    for (size_t i = 0; i < n_rows; i++)
        CHECK(ids[i] == i);
    struct tv_meter meter = {0};
    tv_key_table_report(table, &meter);
    CHECK(meter.counters[TV_KEY_OVERFLOWS] > n_rows - 100);
    tv_key_table_free(table);
}

int main(void)
{
    struct tv_context context;
    CHECK(tv_context_init(&context, &err) == TV_OK);
    context.settings.n_threads = 3;
    for (uint64_t seed = 0; seed < 600; seed++)
        check_keys(NULL, seed * seed % 1500, seed);
    for (uint64_t seed = 0; seed < 8; seed++)
        check_keys(&context, 200000, seed);
    check_colliding_keys();
    tv_context_release(&context);
    return 0;
}
