/* A text value in 16 bytes. Short text lies inside it, so most keys compare and hash as two words. */
#ifndef TV_VALUE_STR_H
#define TV_VALUE_STR_H

#include "base/arena.h"

#define TV_STR_INLINE_BYTES 15
#define TV_STR_MAX_BYTES ((size_t)INT32_MAX)
#define TV_STR_LONG_FLAG ((uint64_t)1 << 63)

/* Short: the bytes, then zeros, with the length in the last byte; all zeros is "".
 * Long: a pointer, then the length with TV_STR_LONG_FLAG. Text that fits is always short.
 * Long text is followed by at least 16 readable bytes, as every block of base/memory.h is. */
typedef union tv_str {
    uint64_t words[2];
    char bytes[16];
    const char *pointer;
} tv_str;

static inline bool tv_str_is_long(const tv_str *s)
{
    return (s->words[1] & TV_STR_LONG_FLAG) != 0;
}

static inline size_t tv_str_size(const tv_str *s)
{
    return tv_str_is_long(s) ? (uint32_t)s->words[1] : (size_t)(s->words[1] >> 56);
}

/* Not NUL-terminated. For short text this points into *s itself. */
static inline const char *tv_str_data(const tv_str *s)
{
    return tv_str_is_long(s) ? s->pointer : s->bytes;
}

/* Long text is borrowed, not copied. */
static inline tv_str tv_str_view(const char *bytes, size_t n_bytes)
{
    tv_str s = {{0, 0}};
    if (n_bytes > TV_STR_INLINE_BYTES) {
        s.pointer = bytes;
        s.words[1] = TV_STR_LONG_FLAG | n_bytes;
    } else if (n_bytes > 0) {
        memcpy(s.bytes, bytes, n_bytes);
        s.bytes[TV_STR_INLINE_BYTES] = (char)n_bytes;
    }
    return s;
}

extern const uint64_t tv_str_masks[TV_STR_INLINE_BYTES + 1][2];

/* As tv_str_view but faster, where 16 bytes can be read at `bytes`. */
static inline tv_str tv_str_view_padded(const char *bytes, size_t n_bytes)
{
    if (n_bytes > TV_STR_INLINE_BYTES) return tv_str_view(bytes, n_bytes);
    return (tv_str){{tv_load_u64(bytes) & tv_str_masks[n_bytes][0],
                     (tv_load_u64(bytes + 8) & tv_str_masks[n_bytes][1]) | (uint64_t)n_bytes << 56}};
}

static inline bool tv_str_equal(const tv_str *a, const tv_str *b)
{
    if (a->words[1] != b->words[1]) return false;
    if (a->words[0] == b->words[0]) return true;
    return tv_str_is_long(a) && memcmp(a->pointer, b->pointer, tv_str_size(a)) == 0;
}

/* Asks for both ends of long text. For short text it is wasted, but harmless. */
static inline void tv_str_prefetch(const tv_str *s)
{
    __builtin_prefetch(s->pointer);
    __builtin_prefetch((const char *)(uintptr_t)(s->words[0] + (uint32_t)s->words[1] - 1));
}

/* By bytes: negative, zero or positive. */
int tv_str_compare(const tv_str *a, const tv_str *b);

bool tv_str_any_long(const tv_str *values, size_t n_values);

/* Moves long text into the arena, so that *s no longer borrows it. */
TV_MUST_CHECK bool tv_str_own(tv_str *s, struct tv_arena *arena);

/* The length of the longest prefix that is well-formed UTF-8. */
size_t tv_utf8_valid_prefix(const char *bytes, size_t n_bytes);
/* Whether all of these are well-formed. Needs tv_simd_has_avx512. */
bool tv_str_all_utf8_avx512(const tv_str *texts, size_t n_texts);

#endif
