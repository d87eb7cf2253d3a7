/* Bitmaps against a plain loop, at every short length and offset. */
#include "column/bits.h"

#include "check.h"

#define MOST_BITS 70
#define UNTOUCHED 0x55

static void check_span(size_t first, size_t n, uint64_t *seed)
{
    char bits[MOST_BITS], packed[MOST_BITS];
    uint8_t bytes[MOST_BITS + 1];
    for (size_t i = 0; i < sizeof bits; i++)
        bits[i] = (char)next_random(seed);
    memset(bytes, UNTOUCHED, sizeof bytes);
    memset(packed, UNTOUCHED, sizeof packed);
    tv_bits_to_bytes(bits, first, n, bytes);
    tv_bytes_to_bits(bytes, n, packed);
    CHECK(bytes[n] == UNTOUCHED && packed[(n + 7) / 8] == UNTOUCHED);
    size_t n_set = 0;
    for (size_t i = 0; i < (n + 7) / 8 * 8; i++) {
        const int expected = i < n && (uint8_t)bits[(first + i) / 8] >> (first + i) % 8 & 1;
        CHECK(i >= n || bytes[i] == expected);
        CHECK(((uint8_t)packed[i / 8] >> i % 8 & 1) == expected);
        n_set += (size_t)expected;
    }
    CHECK(tv_count_valid(bytes, n) == n_set);
}

int main(void)
{
    uint64_t seed = 3;
    for (size_t first = 0; first < 18; first++)
        for (size_t n = 0; n <= MOST_BITS; n++)
            check_span(first, n, &seed);
    return 0;
}
