#include "format/text/views_avx512.h"

#if defined(__x86_64__)
#include "base/avx512.h"
#include "keys/mix.h"

/* The two words of eight values. */
struct words {
    __m512i first, second;
    __mmask8 filled;
};

TV_AVX512 TV_INLINE struct words view_eight(const char *text, const struct tv_span *spans)
{
    const __m512i even = tv_load_quarters(text + spans[0].start, text + spans[2].start, text + spans[4].start,
                                          text + spans[6].start);
    const __m512i odd = tv_load_quarters(text + spans[1].start, text + spans[3].start, text + spans[5].start,
                                         text + spans[7].start);
    const __m512i bounds = _mm512_loadu_si512(spans), ones = tv_each_word(-1);
    const __m512i starts = bounds & tv_each_word(UINT32_MAX);
    const __m512i sizes = _mm512_sub_epi64(_mm512_srli_epi64(bounds, 32), starts),
                  n_bits = _mm512_slli_epi64(sizes, 3);
    const __mmask8 is_long = _mm512_cmpgt_epu64_mask(sizes, tv_each_word(TV_STR_INLINE_BYTES));
    /* A shift by 64 or more gives zero. */
    const __m512i first = _mm512_unpacklo_epi64(even, odd) & ~_mm512_sllv_epi64(ones, n_bits);
    const __m512i second = (_mm512_unpackhi_epi64(even, odd) &
                            _mm512_srlv_epi64(ones, _mm512_sub_epi64(tv_each_word(128), n_bits))) |
                           _mm512_slli_epi64(sizes, 56);
    return (struct words){
        _mm512_mask_add_epi64(first, is_long, starts, tv_each_word((int64_t)(uintptr_t)text)),
        _mm512_mask_or_epi64(second, is_long, sizes, tv_each_word(INT64_MIN)),
        _mm512_test_epi64_mask(sizes, sizes)};
}

static void take_out(struct tv_cell_set *left, const uint8_t *done)
{
    for (size_t w = 0; w < TV_COUNT(left->words); w++)
        left->words[w] &= ~tv_load_u64(done + 8 * w);
}

TV_AVX512 void tv_cells_view_avx512(const struct tv_cells *cells, tv_str *views, struct tv_cell_set *left)
{
    const char *const text = cells->text;
    const size_t count = cells->count;
    uint8_t done[sizeof *left] = {0};
    for (size_t i = 0; i + 8 <= count; i += 8) {
        const struct words words = view_eight(text, cells->spans + i);
        _mm512_storeu_si512(views + i, tv_pair_words(words.first, words.second, 0));
        _mm512_storeu_si512(views + i + 4, tv_pair_words(words.first, words.second, 1));
        done[i / 8] = words.filled;
    }
    take_out(left, done);
}

/* In three passes, so that no load waits for the store just before it. */
TV_AVX512 void tv_cells_code_avx512(const struct tv_lexicon *lexicon, const struct tv_cells *cells,
                                    uint32_t *codes, struct tv_cell_set *left)
{
    const char *const text = cells->text;
    const size_t count = cells->count - cells->count % 8;
    const uint16_t *const slots = lexicon->slots;
    const tv_str *const entries = lexicon->entries->str;
    const __m512i shift = tv_each_word(64 - (int64_t)lexicon->slot_bits);
    __m512i firsts[TV_MAX_CELLS / 8], seconds[TV_MAX_CELLS / 8];
    uint32_t homes[TV_MAX_CELLS];
    uint8_t done[sizeof *left] = {0};
    for (size_t i = 0; i < count; i += 8) {
        const struct words words = view_eight(text, cells->spans + i);
        const __m512i sum = _mm512_add_epi64(
            words.first, _mm512_mullo_epi64(words.second, tv_each_word((int64_t)TV_MIX_LEFT)));
        const __m512i home =
            _mm512_srlv_epi64(_mm512_mullo_epi64(sum, tv_each_word((int64_t)TV_MIX_SPREAD)), shift);
        _mm256_storeu_si256((__m256i *)(homes + i), _mm512_cvtepi64_epi32(home));
        firsts[i / 8] = words.first;
        seconds[i / 8] = words.second;
        done[i / 8] = words.filled;
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        uint32_t code = slots[homes[i]];
        __asm__("" : "+r"(code)); /* plain loads are faster than the gather that a compiler would build */
        codes[i] = code - (code > 0);
    }
    for (size_t i = 0; i < count; i += 8) {
        const uint32_t *const at = codes + i;
        const __m512i even =
            tv_load_quarters(entries + at[0], entries + at[2], entries + at[4], entries + at[6]);
        const __m512i odd =
            tv_load_quarters(entries + at[1], entries + at[3], entries + at[5], entries + at[7]);
        const __m512i differences = (_mm512_unpacklo_epi64(even, odd) ^ firsts[i / 8]) |
                                    (_mm512_unpackhi_epi64(even, odd) ^ seconds[i / 8]);
        done[i / 8] &= _mm512_testn_epi64_mask(differences, differences);
    }
    take_out(left, done);
}
#endif
