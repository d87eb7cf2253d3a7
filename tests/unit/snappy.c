/* Our Snappy decoder against libsnappy, on blocks that it wrote, on random elements, and on damaged ones. */
#include "format/columnar/snappy.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "check.h"

#include <snappy-c.h>

#define MOST_PLAIN_BYTES 200000

/* Returns whether the block is sound. */
static bool compare(const char *block, size_t n_bytes)
{
    TV_AUTO_FREE char *bytes = tv_alloc(n_bytes, 1);
    CHECK(bytes);
    memcpy(bytes, block, n_bytes);
    size_t n_plain = 0;
    if (snappy_uncompressed_length(bytes, n_bytes, &n_plain) != SNAPPY_OK || n_plain > MOST_PLAIN_BYTES)
        return false;
    TV_AUTO_FREE char *expected = tv_alloc(n_plain, 1), *given = tv_alloc(n_plain, 1);
    CHECK(expected && given);
    const bool sound = snappy_uncompress(bytes, n_bytes, expected, &(size_t){n_plain}) == SNAPPY_OK;
    CHECK(tv_snappy_expand(bytes, n_bytes, given, n_plain, TV_SIMD_SCALAR) == sound);
    CHECK(!sound || memcmp(given, expected, n_plain) == 0);

    memset(given, 0, n_plain);
    struct tv_snappy snappy;
    bool goes_on = tv_snappy_start(&snappy, bytes, n_bytes, given, n_plain, tv_simd_best());
    for (size_t n_done = 0; goes_on && n_done < n_plain; n_done += 700)
        goes_on = tv_snappy_advance(&snappy, given + n_done);
    CHECK((goes_on && tv_snappy_advance(&snappy, given + n_plain)) == sound);
    CHECK(!sound || memcmp(given, expected, n_plain) == 0);
    return sound;
}

static size_t add_literal(struct tv_bytes *out, uint64_t *seed)
{
    const uint64_t draw = next_random(seed);
    const size_t less_one = draw % (draw >> 32 & 1 ? 5 : 200);
    const size_t n_size_bytes = less_one >= 60 || draw >> 60 == 0 ? 1 + (draw >> 40) % 4 : 0;
    tv_bytes_add_char(out, (char)((n_size_bytes > 0 ? 59 + n_size_bytes : less_one) << 2));
    tv_bytes_add(out, &less_one, n_size_bytes);
    for (size_t i = 0; i <= less_one; i++)
        tv_bytes_add_char(out, (char)next_random(seed));
    return less_one + 1;
}

static size_t add_copy(struct tv_bytes *out, size_t n_before, uint64_t *seed)
{
    const uint64_t draw = next_random(seed);
    const size_t kind = 1 + draw % 3, offset = 1 + (draw >> 8) % TV_MIN(n_before, draw >> 63 ? 20 : 2047);
    const size_t n_bytes = kind == 1 ? 4 + (draw >> 40) % 8 : 1 + (draw >> 40) % 64;
    tv_bytes_add_char(
        out, (char)(kind | (kind == 1 ? (n_bytes - 4) << 2 | offset >> 8 << 5 : (n_bytes - 1) << 2)));
    tv_bytes_add(out, &offset, (size_t)1 << (kind - 1));
    return n_bytes;
}

/* Mostly the elements of one 64-bit value, or of a run of it. */
static size_t add_value(struct tv_bytes *out, size_t n_before, uint64_t *seed)
{
    const uint64_t draw = next_random(seed), literal = next_random(seed);
    const size_t n_literal = draw % 5, n_copied = 8 - n_literal + (draw >> 4 & 31 ? 0 : (draw >> 9) % 40);
    const size_t reach = TV_MIN(n_before, 2047);
    const size_t offset = draw >> 16 & 1    ? 8
                          : draw >> 17 & 31 ? 8 + (draw >> 24) % (reach - 7)
                                            : 1 + (draw >> 24) % 8;
    const size_t kind = n_copied > 11 || draw >> 40 & 1 ? 2 : 1;
    if (n_literal > 0) tv_bytes_add_char(out, (char)((n_literal - 1) << 2));
    tv_bytes_add(out, &literal, n_literal);
    tv_bytes_add_char(
        out, (char)(kind | (kind == 1 ? (n_copied - 4) << 2 | offset >> 8 << 5 : (n_copied - 1) << 2)));
    tv_bytes_add(out, &offset, kind);
    const size_t n_repeated = draw >> 44 & 15 ? 0 : 8 * (1 + (draw >> 48) % 8);
    if (n_repeated > 0) tv_bytes_add(out, (char[]){(char)(2 | (n_repeated - 1) << 2), 8, 0}, 3);
    return n_literal + n_copied + n_repeated;
}

static void check_random_elements(bool are_values, uint64_t *seed)
{
    TV_AUTO_BYTES struct tv_bytes block = {0};
    tv_bytes_add(&block, "..", 2);
    size_t n_plain = add_literal(&block, seed);
    for (size_t n = next_random(seed) % 120; n > 0; n--)
        n_plain += are_values && n_plain >= 8 ? add_value(&block, n_plain, seed)
                   : next_random(seed) % 2    ? add_literal(&block, seed)
                                              : add_copy(&block, n_plain, seed);
    CHECK(!block.failed);
    block.data[0] = (char)(n_plain | 0x80);
    block.data[1] = (char)(n_plain >> 7);
    CHECK(compare(block.data, block.size));
    CHECK(!compare(block.data, next_random(seed) % block.size));
    for (int i = 0; i < 4; i++) {
        block.data[next_random(seed) % block.size] = (char)next_random(seed);
        compare(block.data, block.size);
    }
}

static void check_numbers(uint64_t range, uint64_t *seed)
{
    static uint64_t numbers[MOST_PLAIN_BYTES / sizeof(uint64_t)];
    static char block[2 * MOST_PLAIN_BYTES];
    for (size_t i = 0; i < TV_COUNT(numbers); i++)
        numbers[i] = i / 3 + next_random(seed) % range;
    size_t n_bytes = sizeof block;
    CHECK(snappy_compress((const char *)numbers, sizeof numbers, block, &n_bytes) == SNAPPY_OK);
    CHECK(compare(block, n_bytes));
}

int main(void)
{
    uint64_t seed = 5;
    CHECK(compare("", 1));
    for (int i = 0; i < 10000; i++)
        check_random_elements(i % 2, &seed);
    for (uint64_t range = 1; range != 0; range <<= 7)
        check_numbers(range, &seed);
    return 0;
}
