/* Making, counting and reading vectors. Moving their rows is in take.c. */
#include "column/vector.h"
#include "column/bits.h"

/* Values lie in the same block as the vector that made them. */
struct vector_block {
    struct tv_vector vector;
    _Alignas(16) char values[];
};

static struct tv_vector *null_vector(void)
{
    static _Alignas(16) uint8_t zeros[sizeof(union tv_cell) + TV_PADDING];
    static struct tv_vector vector = {
        .storage = TV_STORE_NONE, .form = TV_CONSTANT, .values = zeros, .valid = zeros};
    return &vector;
}

static void destroy(struct tv_shared *shared)
{
    struct tv_vector *const vector = (struct tv_vector *)shared;
    tv_vector_release(vector->dictionary);
    tv_shared_release(vector->owner);
    tv_arena_release(&vector->heap);
    tv_free(vector);
}

static struct tv_vector *allocate(enum tv_storage storage, enum tv_form form, size_t n_rows, size_t n_values,
                                  size_t width)
{
    static _Atomic uint64_t last_id;
    if (storage == TV_STORE_NONE) return null_vector();
    if (n_values > SIZE_MAX / 2 / sizeof(union tv_cell)) return NULL;
    struct vector_block *const block = tv_alloc(1, sizeof *block + n_values * width);
    if (!block) return NULL;
    block->vector =
        (struct tv_vector){.storage = storage,
                           .form = form,
                           .n_rows = n_rows,
                           .values = width > 0 ? block->values : NULL,
                           .id = atomic_fetch_add_explicit(&last_id, 1, memory_order_relaxed) + 1};
    tv_shared_init(&block->vector.shared, destroy);
    return &block->vector;
}

struct tv_vector *tv_vector_new(enum tv_storage storage, size_t n_rows)
{
    return allocate(storage, TV_FLAT, n_rows, n_rows, tv_storage_width(storage));
}

struct tv_vector *tv_vector_new_like(const struct tv_vector *like, enum tv_storage storage, size_t n_rows)
{
    TV_AUTO_VECTOR struct tv_vector *vector = tv_vector_new(storage, n_rows);
    if (!vector || (like->valid && !tv_vector_validity(vector))) return NULL;
    if (like->valid) memcpy(vector->valid, like->valid, n_rows);
    return tv_vector_move(&vector);
}

struct tv_vector *tv_vector_constant(enum tv_storage storage, const union tv_cell *cell, size_t n_rows)
{
    if (storage == TV_STORE_NONE) return null_vector();
    TV_AUTO_VECTOR struct tv_vector *vector = allocate(storage, TV_CONSTANT, n_rows, 1, sizeof *cell);
    return vector && tv_vector_set(vector, 0, cell) ? tv_vector_move(&vector) : NULL;
}

struct tv_vector *tv_nulls_get(struct tv_nulls *nulls, enum tv_storage storage, size_t n_rows)
{
    struct tv_vector **const shared = &nulls->by_storage[storage];
    if (!*shared) *shared = tv_vector_constant(storage, NULL, n_rows);
    return *shared ? tv_vector_retain(*shared) : NULL;
}

void tv_nulls_release(struct tv_nulls *nulls)
{
    for (size_t i = 0; i < TV_N_STORAGES; i++)
        tv_vector_release(nulls->by_storage[i]);
}

struct tv_vector *tv_vector_coded(struct tv_vector *dictionary, size_t n_rows)
{
    if (dictionary->storage == TV_STORE_NONE) return null_vector();
    struct tv_vector *const vector =
        allocate(dictionary->storage, TV_DICTIONARY, n_rows, n_rows, sizeof(uint32_t));
    if (vector) vector->dictionary = tv_vector_retain(dictionary);
    return vector;
}

struct tv_vector *tv_vector_shell(enum tv_storage storage, enum tv_form form, size_t n_rows)
{
    return allocate(storage, form, n_rows, 0, 0);
}

struct tv_vector *tv_vector_retain(struct tv_vector *vector)
{
    tv_shared_retain(&vector->shared);
    return vector;
}

void tv_vector_release(struct tv_vector *vector)
{
    if (vector) tv_shared_release(&vector->shared);
}

void tv_vector_release_at(struct tv_vector **vector)
{
    tv_vector_release(*vector);
}

bool tv_vector_replace(struct tv_vector **slot, struct tv_vector *with)
{
    if (!with) return false;
    tv_vector_release(*slot);
    *slot = with;
    return true;
}

static void release_kept(void *owner)
{
    tv_shared_release(owner);
}

bool tv_vector_keep(struct tv_vector *vector, struct tv_shared *owner)
{
    if (vector->storage == TV_STORE_NONE || vector->owner == owner) return true;
    tv_shared_retain(owner);
    if (vector->owner) return tv_arena_defer(&vector->heap, release_kept, owner);
    vector->owner = owner;
    return true;
}

static size_t count_slots(const struct tv_vector *vector)
{
    return vector->form == TV_CONSTANT ? 1 : vector->n_rows;
}

uint8_t *tv_vector_validity(struct tv_vector *vector)
{
    if (vector->valid) return vector->valid;
    vector->valid = (uint8_t *)tv_arena_bytes(&vector->heap, TV_MAX(count_slots(vector), 1));
    if (vector->valid) memset(vector->valid, 1, count_slots(vector));
    return vector->valid;
}

static size_t slot_width(const struct tv_vector *vector)
{
    return vector->form == TV_DICTIONARY ? sizeof(uint32_t) : tv_storage_width(vector->storage);
}

bool tv_vector_set_null(struct tv_vector *vector, size_t row)
{
    if (vector->storage == TV_STORE_NONE) return true;
    if (!tv_vector_validity(vector)) return false;
    vector->valid[row] = 0;
    memset(vector->u8 + row * slot_width(vector), 0, slot_width(vector));
    return true;
}

bool tv_vector_set_text(struct tv_vector *vector, size_t row, const char *bytes, size_t n_bytes)
{
    vector->str[row] = tv_str_view(bytes, n_bytes);
    if (vector->valid) vector->valid[row] = 1;
    return tv_str_own(&vector->str[row], &vector->heap);
}

bool tv_vector_set(struct tv_vector *vector, size_t row, const union tv_cell *cell)
{
    if (!cell || vector->storage == TV_STORE_NONE) return tv_vector_set_null(vector, row);
    const size_t width = tv_storage_width(vector->storage);
    memcpy(vector->u8 + row * width, cell, width);
    if (vector->valid) vector->valid[row] = 1;
    return vector->storage != TV_STORE_STR || tv_str_own(&vector->str[row], &vector->heap);
}

void tv_vector_settle_nulls(struct tv_vector *vector)
{
    if (!vector->valid || vector->storage == TV_STORE_NONE) return;
    const size_t n_slots = count_slots(vector);
    if (memchr(vector->valid, 0, n_slots))
        tv_zero_nulls(vector->values, slot_width(vector), vector->valid, n_slots);
    else
        vector->valid = NULL;
}

void tv_zero_nulls(void *restrict values, size_t width, const uint8_t *restrict valid, size_t n_rows)
{
    if (width == 1) {
        for (size_t i = 0; i < n_rows; i++)
            ((uint8_t *)values)[i] &= (uint8_t)-valid[i];
    } else if (width == 4) {
        for (size_t i = 0; i < n_rows; i++)
            ((uint32_t *)values)[i] &= -(uint32_t)valid[i];
    } else if (width == 8) {
        for (size_t i = 0; i < n_rows; i++)
            ((uint64_t *)values)[i] &= -(uint64_t)valid[i];
    } else {
        for (size_t i = 0; i < n_rows; i++)
            ((tv_u128 *)values)[i] &= -(tv_u128)valid[i];
    }
}

bool tv_vector_get(const struct tv_vector *vector, size_t row, union tv_cell *cell)
{
    memset(cell, 0, sizeof *cell);
    if (vector->form == TV_CONSTANT) row = 0;
    if (vector->valid && !vector->valid[row]) return false;
    if (vector->form == TV_DICTIONARY) {
        row = vector->codes[row];
        vector = vector->dictionary;
    }
    if (vector->storage == TV_STORE_U8)
        cell->u8 = vector->u8[row];
    else if (tv_storage_width(vector->storage) == sizeof cell->i64)
        cell->i64 = vector->i64[row];
    else
        cell->str = vector->str[row];
    return true;
}

size_t tv_vector_count_nulls(const struct tv_vector *vector, size_t n_rows)
{
    if (!vector->valid) return 0;
    if (vector->form == TV_CONSTANT) return vector->valid[0] ? 0 : n_rows;
    return n_rows - tv_count_valid(vector->valid, n_rows);
}

tv_status tv_vector_unpack(struct tv_vector **vector, struct tv_error *err)
{
    struct tv_vector *const packed = *vector;
    if (packed->form != TV_PACKED) return TV_OK;
    TV_AUTO_VECTOR struct tv_vector *unpacked = NULL;
    TV_TRY(packed->packed.unpack(&packed->packed, &unpacked, err));
    TV_NEED(tv_vector_keep(unpacked, &packed->shared), err);
    if (unpacked->storage != TV_STORE_NONE) unpacked->packed = packed->packed;
    *vector = tv_vector_move(&unpacked);
    tv_vector_release(packed);
    return TV_OK;
}
