/* Short text, four values at a time. */
#include "format/rows/avx512.h"

#if defined(__x86_64__)
#include "base/avx512.h"

TV_AVX512 TV_INLINE __m512i sizes_of(__m512i texts)
{
    return _mm512_shuffle_epi8(texts, tv_each_byte(TV_STR_INLINE_BYTES));
}

TV_AVX512 size_t tv_screen_texts_avx512(const struct tv_dialect *dialect, const tv_str *values,
                                        size_t n_values, tv_str *cells)
{
    const __m512i places = tv_places_in_quarters();
    const __m512i edges[] = {_mm512_loadu_si512(dialect->edge), _mm512_loadu_si512(dialect->edge + 64),
                             _mm512_loadu_si512(dialect->edge + 128),
                             _mm512_loadu_si512(dialect->edge + 192)};
    const __m512i special[] = {tv_each_byte(dialect->special[0]), tv_each_byte(dialect->special[1]),
                               tv_each_byte(dialect->special[2]), tv_each_byte(dialect->special[3])};
    size_t i = 0;
    for (; i + 4 <= n_values; i += 4) {
        const __m512i texts = _mm512_loadu_si512(values + i), sizes = sizes_of(texts);
        const uint64_t inside = _mm512_cmplt_epi8_mask(places, sizes), high = _mm512_movepi8_mask(texts);
        __mmask64 plain = _mm512_cmpge_epu8_mask(texts, tv_each_byte(' '));
        for (size_t s = 0; s < TV_COUNT(special); s++)
            plain = _mm512_mask_cmpneq_epi8_mask(plain, texts, special[s]);
        const __m512i edge = _mm512_mask_blend_epi8(high, _mm512_permutex2var_epi8(edges[0], texts, edges[1]),
                                                    _mm512_permutex2var_epi8(edges[2], texts, edges[3]));
        const uint64_t ends = TV_FIRST_BYTES | (inside & ~(inside >> 1));
        if ((inside & ~plain) | (high & TV_LAST_BYTES) | (ends & _mm512_test_epi8_mask(edge, edge))) break;
        _mm512_storeu_si512(cells + i, texts);
    }
    return i;
}

/* A separator takes the place of each cell's size, and the bytes between are squeezed out. `kept` has the
 * bytes of the cells that count. */
TV_AVX512 TV_INLINE char *join_four(char *at, __m512i cells, __m512i separators, uint64_t kept,
                                    __m512i *all_sizes)
{
    const __m512i sizes = sizes_of(cells);
    const __m512i places = _mm512_mask_mov_epi8(tv_places_in_quarters(), TV_LAST_BYTES, tv_each_byte(-1));
    const __mmask64 shown = _mm512_mask_cmplt_epi8_mask(kept, places, sizes);
    const __m512i text = _mm512_mask_mov_epi8(cells, TV_LAST_BYTES, separators);
    *all_sizes |= sizes;
    _mm512_storeu_si512(at, _mm512_mask_compress_epi8(text, shown, text));
    return at + __builtin_popcountll(shown);
}

TV_AVX512 size_t tv_join_cells_avx512(const tv_str *cells, size_t stride, size_t n_columns, size_t n_rows,
                                      char separator, char **at)
{
    const size_t n_last = (n_columns - 1) % 4 + 1, n_before = (n_columns - n_last) * stride;
    const size_t second = n_last > 1 ? stride : 0, third = n_last > 2 ? 2 * stride : 0,
                 fourth = n_last > 3 ? 3 * stride : 0;
    const uint64_t last_kept = UINT64_MAX >> (64 - 16 * n_last);
    const __m512i separators = tv_each_byte(separator);
    const __m512i row_end =
        _mm512_mask_mov_epi8(separators, (uint64_t)1 << (16 * n_last - 1), tv_each_byte('\n'));
    char *end = *at;
    size_t row = 0;
    for (; row < n_rows; row++) {
        __m512i all_sizes = _mm512_setzero_si512();
        const tv_str *cell = cells + row;
        char *next = end;
        for (const tv_str *const last = cell + n_before; cell < last; cell += 4 * stride)
            next =
                join_four(next, tv_load_quarters(cell, cell + stride, cell + 2 * stride, cell + 3 * stride),
                          separators, UINT64_MAX, &all_sizes);
        next = join_four(next, tv_load_quarters(cell, cell + second, cell + third, cell + fourth), row_end,
                         last_kept, &all_sizes);
        if (_mm512_movepi8_mask(all_sizes)) break;
        end = next;
    }
    *at = end;
    return row;
}
#endif
