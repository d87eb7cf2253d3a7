/* Decodes sixteen Snappy elements at a time. Where an element starts depends on all those before it, which
 * is what makes a scalar decoder wait. Here each of 64 bytes is taken for a tag, which gives a table of where
 * the next would be, and composing that table with itself finds the true starts in four steps. */
#include "format/columnar/snappy.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define WIDE __attribute__((target("avx512f,avx512bw,avx512dq,avx512vbmi,bmi,bmi2")))
#define N_LANES 16
#define MAX_ELEMENT_BYTES 64
/* An element that starts here has its tag and its offset within the window. */
#define LAST_START 60

WIDE TV_INLINE __m512i count_bytes(void)
{
    return _mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
                            0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
}

/* The place in the window of each of the first elements, in all four bytes of its lane. One that is past the
 * window has its last byte. */
WIDE TV_INLINE __m512i find_starts(__m512i window, __m512i *nexts)
{
    const __m512i places = count_bytes();
    const __m512i kinds = _mm512_and_si512(window, _mm512_set1_epi8(3));
    const __m512i uppers = _mm512_and_si512(_mm512_srli_epi16(window, 2), _mm512_set1_epi8(63));
    /* A literal has a tag and one more byte than that says; a copy has a tag and 1 or 2 bytes. */
    const __m512i steps =
        _mm512_mask_add_epi8(kinds, _mm512_testn_epi8_mask(kinds, kinds), uppers, _mm512_set1_epi8(1));
    *nexts = _mm512_add_epi8(steps, _mm512_add_epi8(places, _mm512_set1_epi8(1)));
    const __m512i after_1 = _mm512_min_epu8(*nexts, _mm512_set1_epi8(63));
    const __m512i after_2 = _mm512_permutexvar_epi8(after_1, after_1);
    const __m512i after_4 = _mm512_permutexvar_epi8(after_2, after_2);
    const __m512i after_8 = _mm512_permutexvar_epi8(after_4, after_4);
    __m512i starts = _mm512_maskz_permutexvar_epi8(0xf0f0f0f0f0f0f0f0, _mm512_setzero_si512(), after_1);
    starts = _mm512_mask_permutexvar_epi8(starts, 0xff00ff00ff00ff00, starts, after_2);
    starts = _mm512_mask_permutexvar_epi8(starts, 0xffff0000ffff0000, starts, after_4);
    return _mm512_mask_permutexvar_epi8(starts, 0xffffffff00000000, starts, after_8);
}

/* The sum of each lane and those before it. */
WIDE TV_INLINE __m512i add_up(__m512i lanes)
{
    const __m512i zero = _mm512_setzero_si512();
    lanes = _mm512_add_epi32(lanes, _mm512_alignr_epi32(lanes, zero, 15));
    lanes = _mm512_add_epi32(lanes, _mm512_alignr_epi32(lanes, zero, 14));
    lanes = _mm512_add_epi32(lanes, _mm512_alignr_epi32(lanes, zero, 12));
    return _mm512_add_epi32(lanes, _mm512_alignr_epi32(lanes, zero, 8));
}

/* Eight addresses: in the input for the lanes in `are_literal`, and else in the output. */
WIDE TV_INLINE __m512i addresses(__m256i distances, __mmask8 are_literal, const char *in, const char *out)
{
    const __m512i bases = _mm512_mask_blend_epi64(are_literal, _mm512_set1_epi64((intptr_t)out),
                                                  _mm512_set1_epi64((intptr_t)in));
    return _mm512_add_epi64(bases, _mm512_cvtepi32_epi64(distances));
}

WIDE void tv_snappy_advance_avx512(struct tv_snappy *snappy, const char *until)
{
    const char *in = snappy->in;
    char *out = snappy->out;
    const char *const in_end = snappy->in_end, *const plain = snappy->plain, *const out_end = snappy->out_end;
    while (out < until && in_end - in >= 2 * MAX_ELEMENT_BYTES &&
           out_end - out >= (ptrdiff_t)(N_LANES + 1) * MAX_ELEMENT_BYTES) {
        const __m512i window = _mm512_loadu_si512(in);
        __m512i nexts;
        const __m512i start_bytes = find_starts(window, &nexts);
        const __m512i starts = _mm512_srli_epi32(start_bytes, 24);
        const __m512i words =
            _mm512_permutexvar_epi8(_mm512_add_epi8(start_bytes, _mm512_set1_epi32(0x03020100)), window);

        const __m512i kinds = _mm512_and_si512(words, _mm512_set1_epi32(3));
        const __mmask16 are_literal = _mm512_testn_epi32_mask(kinds, kinds);
        const __mmask16 are_near = _mm512_cmpeq_epi32_mask(kinds, _mm512_set1_epi32(1));
        const __m512i uppers = _mm512_and_si512(_mm512_srli_epi32(words, 2), _mm512_set1_epi32(63));
        const __m512i sizes =
            _mm512_mask_add_epi32(_mm512_add_epi32(uppers, _mm512_set1_epi32(1)), are_near,
                                  _mm512_and_si512(uppers, _mm512_set1_epi32(7)), _mm512_set1_epi32(4));
        const __m512i rest = _mm512_and_si512(_mm512_srli_epi32(words, 8), _mm512_set1_epi32(UINT16_MAX));
        const __m512i offsets =
            _mm512_mask_or_epi32(rest, are_near, _mm512_and_si512(rest, _mm512_set1_epi32(UINT8_MAX)),
                                 _mm512_slli_epi32(_mm512_srli_epi32(uppers, 3), 8));
        const __m512i ends = add_up(sizes), targets = _mm512_sub_epi32(ends, sizes);
        const __m512i copied = _mm512_sub_epi32(targets, offsets);

        /* Long literals, far copies, copies that overlap themselves and faults are the scalar code's. */
        const __m512i earliest = _mm512_set1_epi32(-(int)TV_MIN(out - plain, UINT16_MAX));
        const unsigned are_outside = _mm512_cmpgt_epu32_mask(starts, _mm512_set1_epi32(LAST_START));
        const unsigned are_odd = _mm512_cmpeq_epi32_mask(kinds, _mm512_set1_epi32(3)) |
                                 _mm512_mask_cmpge_epu32_mask(
                                     are_literal, uppers, _mm512_set1_epi32(TV_SNAPPY_MAX_TAGGED_LITERAL)) |
                                 _mm512_mask_cmplt_epu32_mask((__mmask16)~are_literal, offsets, sizes) |
                                 _mm512_mask_cmplt_epi32_mask((__mmask16)~are_literal, copied, earliest);
        const unsigned n_elements = _tzcnt_u32(are_outside | are_odd | 1U << N_LANES);
        if (n_elements == 0) break;

        /* The other lanes write past the end, where the next elements will write again. */
        const __mmask16 are_input = (__mmask16)(are_literal | ~0U << n_elements);
        const __m512i distances = _mm512_mask_add_epi32(copied, are_input, starts, _mm512_set1_epi32(1));
        _Alignas(64) const char *sources[N_LANES];
        _Alignas(64) uint32_t places[N_LANES], out_ends[N_LANES], in_ends[N_LANES];
        _mm512_store_si512((void *)sources,
                           addresses(_mm512_castsi512_si256(distances), (__mmask8)are_input, in, out));
        _mm512_store_si512((void *)(sources + 8), addresses(_mm512_extracti32x8_epi32(distances, 1),
                                                            (__mmask8)(are_input >> 8), in, out));
        _mm512_store_si512(places, targets);
        _mm512_store_si512(out_ends, ends);
        _mm512_store_si512(in_ends, _mm512_permutexvar_epi8(start_bytes, nexts));
        /* Keeps the lanes in memory, from where they load faster than they are extracted. */
        __asm__("" : "+m"(sources), "+m"(places));
        if (_mm512_cmpgt_epu32_mask(sizes, _mm512_set1_epi32(32)) & ~(~0U << n_elements)) {
#pragma GCC unroll 16
            for (size_t i = 0; i < N_LANES; i++)
                _mm512_storeu_si512(out + places[i], _mm512_loadu_si512(sources[i]));
        } else {
#pragma GCC unroll 16
            for (size_t i = 0; i < N_LANES; i++)
                _mm256_storeu_si256((__m256i_u *)(out + places[i]),
                                    _mm256_loadu_si256((const __m256i_u *)sources[i]));
        }
        in += (uint8_t)in_ends[n_elements - 1];
        out += out_ends[n_elements - 1];
    }
    snappy->in = in;
    snappy->out = out;
}

/* A page of 64-bit values is mostly pairs that make one value each: a literal of up to four low bytes, or
 * none, and a copy of the rest. Eight pairs fit a window. Where the next window starts is known after three
 * steps, and need not wait for the checks, since those seldom fail. */
#define N_WORDS 8

/* The place in the window of each of the first pairs, in all eight bytes of its lane. */
WIDE TV_INLINE __m512i find_pairs(__m512i window, size_t *n_bytes)
{
    const __m512i kinds = _mm512_and_si512(window, _mm512_set1_epi8(3));
    const __m512i uppers = _mm512_and_si512(_mm512_srli_epi16(window, 2), _mm512_set1_epi8(63));
    const __m512i after_copy = _mm512_add_epi8(kinds, _mm512_add_epi8(count_bytes(), _mm512_set1_epi8(1)));
    const __m512i after_literal =
        _mm512_add_epi8(uppers, _mm512_add_epi8(count_bytes(), _mm512_set1_epi8(2)));
    const __m512i after_1 = _mm512_mask_permutexvar_epi8(
        after_copy, _mm512_testn_epi8_mask(window, _mm512_set1_epi8(3)), after_literal, after_copy);
    const __m512i after_2 = _mm512_permutexvar_epi8(after_1, after_1);
    const __m512i after_4 = _mm512_permutexvar_epi8(after_2, after_2);
    *n_bytes = (uint8_t)_mm_cvtsi128_si32(_mm512_castsi512_si128(_mm512_permutexvar_epi8(after_4, after_4)));
    __m512i starts = _mm512_maskz_permutexvar_epi8(0xff00ff00ff00ff00, _mm512_setzero_si512(), after_1);
    starts = _mm512_mask_permutexvar_epi8(starts, 0xffff0000ffff0000, starts, after_2);
    return _mm512_mask_permutexvar_epi8(starts, 0xffffffff00000000, starts, after_4);
}

struct words {
    _Alignas(64) uint64_t offsets[N_WORDS], copied_bits[N_WORDS], literals[N_WORDS];
};

/* Returns a bit for each pair that makes one value, from no further back than `reach`. */
WIDE TV_INLINE unsigned read_pairs(__m512i pairs, ptrdiff_t reach, struct words *out)
{
    const __m512i three = _mm512_set1_epi64(3), eight = _mm512_set1_epi64(8);
    const __mmask8 have_literal = _mm512_testn_epi64_mask(pairs, three);
    const __m512i n_literal_bits = _mm512_maskz_add_epi64(
        have_literal, _mm512_slli_epi64(_mm512_and_si512(pairs, _mm512_set1_epi64(UINT8_MAX)), 1), eight);
    const __m512i after_tag = _mm512_mask_srli_epi64(pairs, have_literal, pairs, 8);
    const __m512i copies = _mm512_srlv_epi64(after_tag, n_literal_bits);
    const __m512i kinds = _mm512_and_si512(copies, three);
    const __mmask8 are_near = _mm512_cmpeq_epi64_mask(kinds, _mm512_set1_epi64(1));
    const __m512i uppers = _mm512_and_si512(_mm512_srli_epi64(copies, 2), _mm512_set1_epi64(63));
    const __m512i sizes =
        _mm512_mask_add_epi64(_mm512_add_epi64(uppers, _mm512_set1_epi64(1)), are_near,
                              _mm512_and_si512(uppers, _mm512_set1_epi64(7)), _mm512_set1_epi64(4));
    const __m512i rest = _mm512_and_si512(_mm512_srli_epi64(copies, 8), _mm512_set1_epi64(UINT16_MAX));
    const __m512i offsets =
        _mm512_mask_or_epi64(rest, are_near, _mm512_and_si512(rest, _mm512_set1_epi64(UINT8_MAX)),
                             _mm512_slli_epi64(_mm512_srli_epi64(uppers, 3), 8));
    const __m512i copied_bits = _mm512_sllv_epi64(_mm512_set1_epi64(-1), n_literal_bits);
    _mm512_store_si512(out->offsets, offsets);
    _mm512_store_si512(out->copied_bits, copied_bits);
    _mm512_store_si512(out->literals, _mm512_andnot_si512(copied_bits, after_tag));

    __mmask8 are_sound = are_near | _mm512_cmpeq_epi64_mask(kinds, _mm512_set1_epi64(2));
    are_sound = _mm512_mask_cmple_epu64_mask(are_sound, n_literal_bits, _mm512_set1_epi64(32));
    are_sound = _mm512_mask_cmpeq_epi64_mask(
        are_sound, _mm512_add_epi64(_mm512_slli_epi64(sizes, 3), n_literal_bits), _mm512_set1_epi64(64));
    return _mm512_mask_cmple_epu64_mask(are_sound, _mm512_sub_epi64(offsets, eight),
                                        _mm512_set1_epi64(reach - 8));
}

/* Each value is stored whole, so that a later load of it is forwarded at once. */
TV_INLINE void put_words(char *out, const struct words *words, size_t count)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++, out += sizeof(uint64_t)) {
        const uint64_t word =
            (tv_load_u64(out - words->offsets[i]) & words->copied_bits[i]) | words->literals[i];
        memcpy(out, &word, sizeof word);
    }
}

WIDE void tv_snappy_advance_words_avx512(struct tv_snappy *snappy, const char *until)
{
    const char *in = snappy->in;
    char *out = snappy->out;
    const char *const in_end = snappy->in_end, *const plain = snappy->plain, *const out_end = snappy->out_end;
    const ptrdiff_t window_bytes = sizeof(__m512i);
    while (out < until && in_end - in > window_bytes && out_end - out > window_bytes &&
           out - plain >= window_bytes) {
        const __m512i window = _mm512_loadu_si512(in);
        size_t n_bytes = 0;
        struct words words;
        const __m512i starts = find_pairs(window, &n_bytes);
        const __m512i pairs =
            _mm512_permutexvar_epi8(_mm512_add_epi8(starts, _mm512_set1_epi64(0x0706050403020100)), window);
        const unsigned are_sound = read_pairs(pairs, out - plain, &words);
        __asm__("" : "+m"(words));
        if (TV_UNLIKELY(are_sound != UINT8_MAX)) {
            const size_t count = _tzcnt_u32(~are_sound);
            _Alignas(64) uint64_t places[N_WORDS];
            _mm512_store_si512(places, starts);
            put_words(out, &words, count);
            in += (uint8_t)places[count];
            out += count * sizeof(uint64_t);
            break;
        }
        put_words(out, &words, N_WORDS);
        in += n_bytes;
        out += N_WORDS * sizeof(uint64_t);
    }
    snappy->in = in;
    snappy->out = out;
}
#endif
