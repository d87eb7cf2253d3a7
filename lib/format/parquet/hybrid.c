#include "format/parquet/hybrid.h"

#include "column/bits.h"

#define GROUP 8
#define MOST_UNPACKED_FLAGS ((size_t)256)
#define LEAST_REPEATS 16

static inline uint32_t low_bits(uint64_t bits, unsigned width)
{
    return (uint32_t)(bits & (((uint64_t)1 << width) - 1));
}

static inline uint32_t unpack_one(const char *packed, unsigned width, size_t index)
{
    const size_t bit = index * width;
    return low_bits(tv_load_u64(packed + bit / 8) >> bit % 8, width);
}

static void unpack_groups(const struct tv_hybrid *hybrid, const char *packed, size_t n_groups,
                          uint32_t *restrict values)
{
    const unsigned width = hybrid->width;
#if defined(__x86_64__)
    if (hybrid->simd == TV_SIMD_AVX2 && width <= TV_UNPACK_AVX2_MAX_WIDTH) {
        tv_unpack_avx2(packed, width, n_groups, values);
        return;
    }
#endif
    for (size_t group = 0; group < n_groups; group++, packed += width, values += GROUP)
        for (size_t i = 0; i < GROUP; i++)
            values[i] = unpack_one(packed, width, i);
}

static void unpack(struct tv_hybrid *hybrid, size_t n, uint32_t *values)
{
    const size_t first = hybrid->n_taken;
    size_t i = 0;
    for (; i < n && (first + i) % GROUP != 0; i++)
        values[i] = unpack_one(hybrid->packed, hybrid->width, first + i);
    const size_t n_groups = (n - i) / GROUP;
    unpack_groups(hybrid, hybrid->packed + (first + i) / GROUP * hybrid->width, n_groups, values + i);
    for (i += n_groups * GROUP; i < n; i++)
        values[i] = unpack_one(hybrid->packed, hybrid->width, first + i);
    hybrid->n_taken += n;
}

/* Some writers leave out the padding of their last run, so a run holds only what its bytes do. */
static void start_packed(struct tv_hybrid *hybrid, size_t n_groups)
{
    const size_t n_bytes = TV_MIN(n_groups * hybrid->width, tv_scan_left(&hybrid->in));
    hybrid->n_left = n_bytes == n_groups * hybrid->width ? n_groups * GROUP : n_bytes * 8 / hybrid->width;
    hybrid->packed = tv_scan_take(&hybrid->in, n_bytes);
    hybrid->n_taken = 0;
}

static bool next_run(struct tv_hybrid *hybrid)
{
    const uint64_t header = tv_scan_varint(&hybrid->in);
    if (hybrid->in.failed || header > UINT32_MAX) return false;
    if (header & 1) {
        start_packed(hybrid, header >> 1);
        return true;
    }
    const unsigned n_bytes = (hybrid->width + 7) / 8;
    const char *value = tv_scan_take(&hybrid->in, n_bytes);
    if (!value) return false;
    hybrid->value = low_bits(tv_load_u32(value), 8 * n_bytes);
    if (tv_bit_width(hybrid->value) > hybrid->width) return false;
    hybrid->packed = NULL;
    hybrid->n_left = header >> 1;
    return true;
}

void tv_hybrid_all_packed(struct tv_hybrid *hybrid)
{
    start_packed(hybrid, tv_scan_left(&hybrid->in));
}

static bool have_run(struct tv_hybrid *hybrid)
{
    while (hybrid->n_left == 0) {
        if (next_run(hybrid)) continue;
        tv_scan_fail(&hybrid->in);
        return false;
    }
    return true;
}

bool tv_hybrid_read(struct tv_hybrid *hybrid, size_t n, uint32_t *values)
{
    while (n > 0) {
        if (!have_run(hybrid)) return false;
        const size_t count = TV_MIN(n, hybrid->n_left);
        if (hybrid->packed) {
            unpack(hybrid, count, values);
        } else {
            const uint32_t value = hybrid->value;
            for (size_t i = 0; i < count; i++)
                values[i] = value;
        }
        hybrid->n_left -= count;
        values += count;
        n -= count;
    }
    return true;
}

bool tv_hybrid_read_flags(struct tv_hybrid *hybrid, size_t n, uint32_t wanted, uint8_t *restrict flags)
{
    while (n > 0) {
        if (!have_run(hybrid)) return false;
        size_t count = TV_MIN(n, hybrid->n_left);
        if (!hybrid->packed) {
            memset(flags, hybrid->value == wanted, count);
        } else if (hybrid->width == 1 && wanted == 1) {
            tv_bits_to_bytes(hybrid->packed, hybrid->n_taken, count, flags);
            hybrid->n_taken += count;
        } else {
            uint32_t values[MOST_UNPACKED_FLAGS];
            unpack(hybrid, count = TV_MIN(count, MOST_UNPACKED_FLAGS), values);
            for (size_t i = 0; i < count; i++)
                flags[i] = values[i] == wanted;
        }
        hybrid->n_left -= count;
        flags += count;
        n -= count;
    }
    return true;
}

bool tv_hybrid_skip(struct tv_hybrid *hybrid, size_t n)
{
    while (n > 0) {
        if (!have_run(hybrid)) return false;
        const size_t count = TV_MIN(n, hybrid->n_left);
        hybrid->n_taken += count;
        hybrid->n_left -= count;
        n -= count;
    }
    return true;
}

bool tv_hybrid_skip_repeats(struct tv_hybrid *hybrid, size_t n, uint32_t value)
{
    if (!have_run(hybrid) || hybrid->packed || hybrid->value != value || hybrid->n_left < n) return false;
    hybrid->n_left -= n;
    return true;
}

static void write_packed(struct tv_bytes *out, const uint32_t *values, size_t n, unsigned width)
{
    if (n == 0) return;
    const size_t n_groups = (n + GROUP - 1) / GROUP;
    tv_put_varint(out, n_groups << 1 | 1);
    char *at = tv_bytes_reserve(out, n_groups * width);
    if (!at) return;
    out->size += n_groups * width;
    memset(at + (n_groups - 1) * width, 0, width);
    uint64_t pending = 0;
    unsigned n_pending = 0;
    for (size_t i = 0; i < n; i++) {
        pending |= (uint64_t)values[i] << n_pending;
        n_pending += width;
        memcpy(at, &pending, sizeof pending);
        at += n_pending / 8;
        pending >>= n_pending / 8 * 8;
        n_pending %= 8;
    }
}

void tv_hybrid_write(struct tv_bytes *out, const uint32_t *values, size_t n, unsigned width)
{
    size_t n_written = 0;
    /* A run of repeats can start only where the values before it fill whole groups. */
    for (size_t i = 0; i < n;) {
        size_t end = i + 1;
        while (end < n && values[end] == values[i])
            end++;
        if (end - i < LEAST_REPEATS && end < n) {
            i += GROUP;
            continue;
        }
        write_packed(out, values + n_written, i - n_written, width);
        tv_put_varint(out, (end - i) << 1);
        tv_bytes_add(out, &values[i], (width + 7) / 8);
        n_written = i = end;
    }
    write_packed(out, values + n_written, n - n_written, width);
}
