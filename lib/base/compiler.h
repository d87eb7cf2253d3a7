/* The compiler extensions that the whole library uses. */
#ifndef TV_BASE_COMPILER_H
#define TV_BASE_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "TidyView needs a little-endian machine"
#endif

__extension__ typedef __int128 tv_i128;
__extension__ typedef unsigned __int128 tv_u128;

#define TV_MUST_CHECK __attribute__((warn_unused_result))
#define TV_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
/* For loops written once and specialised by constant arguments. */
#define TV_INLINE static inline __attribute__((always_inline))
/* For plain loops that the compiler vectorises: the loader picks the widest version that the CPU runs. That
 * happens before a sanitizer is ready, so those builds have only one. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define TV_WIDE_LOOPS __attribute__((target_clones("avx2", "default")))
#else
#define TV_WIDE_LOOPS
#endif
#define TV_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TV_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define TV_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TV_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TV_MAX(a, b) ((a) > (b) ? (a) : (b))

static inline uint64_t tv_load_u64(const void *unaligned)
{
    uint64_t word;
    memcpy(&word, unaligned, sizeof word);
    return word;
}

static inline uint32_t tv_load_u32(const void *unaligned)
{
    uint32_t word;
    memcpy(&word, unaligned, sizeof word);
    return word;
}

#endif
