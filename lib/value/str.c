#include "value/str.h"

#include "base/context.h"

#define LEAST_WIDE_UTF8_BYTES 512

#define LOW_BYTES(n) ((UINT64_C(1) << (8 * (n))) - 1)

const uint64_t tv_str_masks[TV_STR_INLINE_BYTES + 1][2] = {
    {0, 0},
    {LOW_BYTES(1), 0},
    {LOW_BYTES(2), 0},
    {LOW_BYTES(3), 0},
    {LOW_BYTES(4), 0},
    {LOW_BYTES(5), 0},
    {LOW_BYTES(6), 0},
    {LOW_BYTES(7), 0},
    {UINT64_MAX, 0},
    {UINT64_MAX, LOW_BYTES(1)},
    {UINT64_MAX, LOW_BYTES(2)},
    {UINT64_MAX, LOW_BYTES(3)},
    {UINT64_MAX, LOW_BYTES(4)},
    {UINT64_MAX, LOW_BYTES(5)},
    {UINT64_MAX, LOW_BYTES(6)},
    {UINT64_MAX, LOW_BYTES(7)},
};

int tv_str_compare(const tv_str *a, const tv_str *b)
{
    if (!tv_str_is_long(a) && !tv_str_is_long(b)) {
        /* The length comes last, so it settles a tie between padding and real zero bytes. */
        const size_t word = a->words[0] == b->words[0];
        const uint64_t left = __builtin_bswap64(a->words[word]);
        const uint64_t right = __builtin_bswap64(b->words[word]);
        return (left > right) - (left < right);
    }
    const size_t a_size = tv_str_size(a);
    const size_t b_size = tv_str_size(b);
    const int order = memcmp(tv_str_data(a), tv_str_data(b), TV_MIN(a_size, b_size));
    return order != 0 ? order : (a_size > b_size) - (a_size < b_size);
}

bool tv_str_any_long(const tv_str *values, size_t n_values)
{
    uint64_t flags = 0;
    for (size_t i = 0; i < n_values; i++)
        flags |= values[i].words[1];
    return (flags & TV_STR_LONG_FLAG) != 0;
}

bool tv_str_own(tv_str *s, struct tv_arena *arena)
{
    if (!tv_str_is_long(s)) return true;
    char *const copy = tv_arena_bytes(arena, tv_str_size(s));
    if (!copy) return false;
    memcpy(copy, s->pointer, tv_str_size(s));
    s->pointer = copy;
    return true;
}

static size_t skip_ascii(const uint8_t *bytes, size_t at, size_t end)
{
    const uint64_t high_bits = UINT64_C(0x8080808080808080);
    for (; end - at >= 64; at += 64) {
        uint64_t block = 0;
        for (size_t word = 0; word < 8; word++)
            block |= tv_load_u64(bytes + at + 8 * word);
        if (block & high_bits) break;
    }
    for (; end - at >= 8; at += 8) {
        const uint64_t high = tv_load_u64(bytes + at) & high_bits;
        if (high) return at + (size_t)__builtin_ctzll(high) / 8;
    }
    while (at < end && bytes[at] < 0x80)
        at++;
    return at;
}

static bool continues(uint8_t byte)
{
    return (byte & 0xC0) == 0x80;
}

/* The length of the multi-byte sequence here, or 0. The second byte's range rules out overlong forms,
 * surrogates and values past U+10FFFF. */
static size_t sequence_length(const uint8_t *s, size_t n_left)
{
    if (s[0] < 0xC2 || s[0] > 0xF4 || n_left < 2 || !continues(s[1])) return 0;
    if (s[0] < 0xE0) return 2;
    if (n_left < 3 || !continues(s[2])) return 0;
    if (s[0] < 0xF0) return (s[0] == 0xE0 && s[1] < 0xA0) || (s[0] == 0xED && s[1] > 0x9F) ? 0 : 3;
    if (n_left < 4 || !continues(s[3])) return 0;
    return (s[0] == 0xF0 && s[1] < 0x90) || (s[0] == 0xF4 && s[1] > 0x8F) ? 0 : 4;
}

size_t tv_utf8_valid_prefix(const char *bytes, size_t n_bytes)
{
#if defined(__x86_64__)
    if (n_bytes >= LEAST_WIDE_UTF8_BYTES && n_bytes <= TV_STR_MAX_BYTES && tv_simd_has_avx512() &&
        tv_str_all_utf8_avx512((tv_str[]){tv_str_view(bytes, n_bytes)}, 1))
        return n_bytes;
#endif
    const uint8_t *const s = (const uint8_t *)bytes;
    size_t at = 0;
    while (at < n_bytes) {
        if (s[at] < 0x80) {
            at = skip_ascii(s, at, n_bytes);
            continue;
        }
        const size_t length = sequence_length(s + at, n_bytes - at);
        if (length == 0) break;
        at += length;
    }
    return at;
}
