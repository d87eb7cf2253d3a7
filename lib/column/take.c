/* Moving a vector's rows: flatten, take, slice and scatter. */
#include "column/vector.h"

/* Rows taken at random from more than a cache holds are asked for this far ahead. */
#define PREFETCH_DISTANCE 32
#define CACHED_BYTES ((size_t)1 << 20)

/* Calls an inline loop with its last argument, the width of a value, as a constant. */
#define FOR_WIDTH(width, loop, ...) \
    do {                            \
        if ((width) == 1)           \
            loop(__VA_ARGS__, 1);   \
        else if ((width) == 4)      \
            loop(__VA_ARGS__, 4);   \
        else if ((width) == 8)      \
            loop(__VA_ARGS__, 8);   \
        else                        \
            loop(__VA_ARGS__, 16);  \
    } while (0)

TV_INLINE void pick_loop(char *restrict to, const char *restrict from, size_t n_from,
                         const uint32_t *restrict rows, size_t n_rows, size_t width)
{
    size_t i = 0;
    if (n_from * width > CACHED_BYTES) {
        for (; i + PREFETCH_DISTANCE < n_rows; i++) {
            __builtin_prefetch(from + rows[i + PREFETCH_DISTANCE] * width);
            memcpy(to + i * width, from + rows[i] * width, width);
        }
    }
#pragma GCC unroll 4
    for (; i < n_rows; i++)
        memcpy(to + i * width, from + rows[i] * width, width);
}

static void pick(void *to, const void *from, size_t n_from, const uint32_t *rows, size_t n_rows, size_t width)
{
    if (rows)
        FOR_WIDTH(width, pick_loop, to, from, n_from, rows, n_rows);
    else
        memcpy(to, from, n_rows * width);
}

TV_INLINE void repeat_loop(char *restrict to, const char *restrict value, size_t n_rows, size_t width)
{
    for (size_t i = 0; i < n_rows; i++)
        memcpy(to + i * width, value, width);
}

TV_INLINE void place_loop(char *restrict to, const char *restrict from, const uint32_t *restrict rows,
                          size_t n_rows, size_t width)
{
    for (size_t i = 0; i < n_rows; i++)
        memcpy(to + rows[i] * width, from + i * width, width);
}

static void decode(const struct tv_vector *vector, const uint32_t *rows, size_t n_rows, char *values)
{
    const struct tv_vector *const dictionary = vector->dictionary;
    const size_t width = tv_storage_width(vector->storage);
    uint32_t codes[1024];
    for (size_t done = 0; done < n_rows; done += TV_COUNT(codes)) {
        const size_t n = TV_MIN(n_rows - done, TV_COUNT(codes));
        if (rows) pick(codes, vector->codes, vector->n_rows, rows + done, n, sizeof *codes);
        pick(values + done * width, dictionary->values, dictionary->n_rows,
             rows ? codes : vector->codes + done, n, width);
    }
}

void tv_vector_gather(const struct tv_vector *vector, const uint32_t *rows, size_t n_rows, void *values,
                      uint8_t *valid)
{
    const size_t width = tv_storage_width(vector->storage);
    if (n_rows == 0) return;
    if (vector->form == TV_CONSTANT) {
        if (vector->valid) memset(valid, vector->valid[0], n_rows);
        if (width > 0) FOR_WIDTH(width, repeat_loop, values, vector->values, n_rows);
        return;
    }
    if (vector->valid) pick(valid, vector->valid, vector->n_rows, rows, n_rows, 1);
    if (vector->form == TV_FLAT) {
        pick(values, vector->values, vector->n_rows, rows, n_rows, width);
        return;
    }
    decode(vector, rows, n_rows, values);
    if (vector->valid) tv_zero_nulls(values, width, valid, n_rows);
}

static void drop_full_validity(struct tv_vector *vector)
{
    if (vector->valid && !memchr(vector->valid, 0, vector->n_rows)) vector->valid = NULL;
}

/* Short text lies in the values, so only long text keeps its parent alive. */
static bool share_text(struct tv_vector *flat, struct tv_vector *parent)
{
    if (flat->storage != TV_STORE_STR || !tv_str_any_long(flat->str, flat->n_rows)) return true;
    return tv_vector_keep(flat,
                          parent->form == TV_DICTIONARY ? &parent->dictionary->shared : &parent->shared);
}

static struct tv_vector *take_flat(struct tv_vector *vector, const uint32_t *rows, size_t n_rows)
{
    TV_AUTO_VECTOR struct tv_vector *out = tv_vector_new(vector->storage, n_rows);
    if (!out || (vector->valid && !tv_vector_validity(out))) return NULL;
    tv_vector_gather(vector, rows, n_rows, out->values, out->valid);
    drop_full_validity(out);
    return share_text(out, vector) ? tv_vector_move(&out) : NULL;
}

static struct tv_vector *take_codes(struct tv_vector *vector, const uint32_t *rows, size_t n_rows)
{
    TV_AUTO_VECTOR struct tv_vector *out = tv_vector_coded(vector->dictionary, n_rows);
    if (!out || (vector->valid && !tv_vector_validity(out))) return NULL;
    pick(out->codes, vector->codes, vector->n_rows, rows, n_rows, sizeof *out->codes);
    if (vector->valid) pick(out->valid, vector->valid, vector->n_rows, rows, n_rows, 1);
    drop_full_validity(out);
    return tv_vector_move(&out);
}

static struct tv_vector *resize_constant(const struct tv_vector *vector, size_t n_rows)
{
    union tv_cell cell;
    return tv_vector_constant(vector->storage, tv_vector_get(vector, 0, &cell) ? &cell : NULL, n_rows);
}

struct tv_vector *tv_vector_flatten(struct tv_vector *vector)
{
    if (vector->form == TV_FLAT || vector->storage == TV_STORE_NONE) return tv_vector_retain(vector);
    return take_flat(vector, NULL, vector->n_rows);
}

struct tv_vector *tv_vector_take(struct tv_vector *vector, const uint32_t *rows, size_t n_rows)
{
    if (vector->form == TV_CONSTANT) return resize_constant(vector, n_rows);
    return vector->form == TV_DICTIONARY ? take_codes(vector, rows, n_rows) : take_flat(vector, rows, n_rows);
}

struct tv_vector *tv_vector_take_or_null(struct tv_vector *vector, const uint32_t *rows, size_t n_rows)
{
    size_t n_missing = 0;
    for (size_t i = 0; i < n_rows; i++)
        n_missing += rows[i] == TV_NULL_ROW;
    if (n_missing == 0 || vector->storage == TV_STORE_NONE) return tv_vector_take(vector, rows, n_rows);
    if (n_missing == n_rows) return tv_vector_constant(vector->storage, NULL, n_rows);

    TV_AUTO_FREE uint32_t *present = tv_alloc(n_rows, sizeof *present);
    if (!present) return NULL;
    for (size_t i = 0; i < n_rows; i++)
        present[i] = rows[i] == TV_NULL_ROW ? 0 : rows[i];
    TV_AUTO_VECTOR struct tv_vector *out = vector->form == TV_DICTIONARY ? take_codes(vector, present, n_rows)
                                                                         : take_flat(vector, present, n_rows);
    uint8_t *const valid = out ? tv_vector_validity(out) : NULL;
    if (!valid) return NULL;
    for (size_t i = 0; i < n_rows; i++)
        valid[i] &= rows[i] != TV_NULL_ROW;
    tv_vector_settle_nulls(out);
    return tv_vector_move(&out);
}

struct tv_vector *tv_vector_slice(struct tv_vector *vector, size_t first, size_t n_rows)
{
    if (first == 0 && n_rows == vector->n_rows) return tv_vector_retain(vector);
    if (vector->form == TV_CONSTANT) return resize_constant(vector, n_rows);
    TV_AUTO_VECTOR struct tv_vector *out = tv_vector_shell(vector->storage, vector->form, n_rows);
    if (!out || !tv_vector_keep(out, &vector->shared)) return NULL;
    if (vector->form == TV_DICTIONARY) {
        out->codes = vector->codes + first;
        out->dictionary = tv_vector_retain(vector->dictionary);
    } else {
        out->u8 = vector->u8 + first * tv_storage_width(vector->storage);
    }
    if (vector->valid) out->valid = vector->valid + first;
    drop_full_validity(out);
    return tv_vector_move(&out);
}

bool tv_vector_place(struct tv_vector *vector, struct tv_vector *from, const uint32_t *rows, size_t n_rows)
{
    if (vector->storage == TV_STORE_NONE) return true;
    TV_AUTO_VECTOR struct tv_vector *typed = from->storage == TV_STORE_NONE
                                                 ? tv_vector_constant(vector->storage, NULL, n_rows)
                                                 : tv_vector_retain(from);
    TV_AUTO_VECTOR struct tv_vector *flat = !typed                   ? NULL
                                            : typed->form == TV_FLAT ? tv_vector_retain(typed)
                                                                     : take_flat(typed, NULL, n_rows);
    if (!flat || (flat->valid && !tv_vector_validity(vector))) return false;
    const size_t width = tv_storage_width(vector->storage);
    FOR_WIDTH(width, place_loop, vector->values, flat->values, rows, n_rows);
    if (flat->valid) place_loop((char *)vector->valid, (const char *)flat->valid, rows, n_rows, 1);
    return flat->storage != TV_STORE_STR || !tv_str_any_long(flat->str, n_rows) ||
           tv_vector_keep(vector, &flat->shared);
}

struct tv_vector *tv_vector_scatter(struct tv_vector *vector, const uint32_t *rows, size_t n_rows,
                                    size_t n_total)
{
    if (vector->storage == TV_STORE_NONE) return tv_vector_retain(vector);
    TV_AUTO_VECTOR struct tv_vector *out = tv_vector_new(vector->storage, n_total);
    if (!out) return NULL;
    memset(out->values, 0, n_total * tv_storage_width(vector->storage));
    return tv_vector_place(out, vector, rows, n_rows) ? tv_vector_move(&out) : NULL;
}
