#include "column/bits.h"

#define ONES UINT64_C(0x0101010101010101)

static uint8_t bit_at(const char *bits, size_t index)
{
    return (uint8_t)bits[index / 8] >> index % 8 & 1;
}

void tv_bits_to_bytes(const char *bits, size_t first, size_t n, uint8_t *bytes)
{
    size_t i = 0;
    for (; i < n && (first + i) % 8 != 0; i++)
        bytes[i] = bit_at(bits, first + i);
    for (const char *at = bits + (first + i) / 8; n - i >= 8; i += 8, at++) {
        /* Each copy of the byte keeps its own bit, which the addition carries to the top. */
        const uint64_t kept = (uint8_t)*at * ONES & UINT64_C(0x8040201008040201);
        const uint64_t eight = (kept + 0x7f * ONES) >> 7 & ONES;
        memcpy(bytes + i, &eight, sizeof eight);
    }
    for (; i < n; i++)
        bytes[i] = bit_at(bits, first + i);
}

/* The product gathers the low bits of eight bytes in its top byte. */
static char gather(uint64_t eight)
{
    return (char)(eight * UINT64_C(0x0102040810204080) >> 56);
}

void tv_bytes_to_bits(const uint8_t *bytes, size_t n, char *bits)
{
    for (size_t i = 0; i < n / 8; i++)
        bits[i] = gather(tv_load_u64(bytes + 8 * i));
    if (n % 8 == 0) return;
    uint64_t rest = 0;
    memcpy(&rest, bytes + n / 8 * 8, n % 8);
    bits[n / 8] = gather(rest);
}

size_t tv_count_valid(const uint8_t *valid, size_t n)
{
    if (!valid) return n;
    uint32_t count = 0;
    for (size_t i = 0; i < n; i++)
        count += valid[i];
    return count;
}
