/* Numbers, eight at a time. */
#include "format/rows/avx512.h"

#if defined(__x86_64__)
#include "base/avx512.h"
#include "format/rows/numbers.h"
#include "value/digits.h"

#define KERNEL TV_AVX512 TV_INLINE
#define NEAREST (_MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)
#define DOWN (_MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)
#define FLOAT_DIGITS 17

/* As tv_eight_digits, in each lane. */
KERNEL __m512i eight_digits(__m512i values)
{
    const __m512i high = _mm512_srli_epi64(_mm512_mul_epu32(values, tv_each_word(0xd1b71759)), 45);
    const __m512i low = _mm512_sub_epi64(values, _mm512_mul_epu32(high, tv_each_word(10000)));
    const __m512i fours = high | _mm512_slli_epi64(low, 32);
    const __m512i hundreds = _mm512_srli_epi16(_mm512_mulhi_epu16(fours, _mm512_set1_epi16(5243)), 3);
    const __m512i rests = _mm512_sub_epi16(fours, _mm512_madd_epi16(hundreds, _mm512_set1_epi32(100)));
    const __m512i twos = hundreds | _mm512_slli_epi32(rests, 16);
    const __m512i tens = _mm512_mulhi_epu16(twos, _mm512_set1_epi16(6554));
    return _mm512_sub_epi16(_mm512_slli_epi16(twos, 8),
                            _mm512_mullo_epi16(tens, _mm512_set1_epi16((10 << 8) - 1)));
}

/* Leaves the last eight digits in *values, and gives the others. The estimate is a little low, and so at most
 * one too small. */
KERNEL __m512i split_off_eight(__m512i *values)
{
    const __m512i guess = _mm512_cvttpd_epi64(_mm512_cvtepi64_pd(*values) * (1e-8 * (1 - 0x1p-40)));
    const __m512i rest = _mm512_sub_epi64(*values, _mm512_mul_epu32(guess, tv_each_word(TV_1E8)));
    const __mmask8 is_low = _mm512_cmpge_epi64_mask(rest, tv_each_word(TV_1E8));
    *values = _mm512_mask_sub_epi64(rest, is_low, rest, tv_each_word(TV_1E8));
    return _mm512_mask_add_epi64(guess, is_low, guess, tv_each_word(1));
}

/* How many of eight digits are zeros at their end, or at their start. */
KERNEL __m512i count_last_zeros(__m512i digits)
{
    return _mm512_srli_epi64(_mm512_lzcnt_epi64(digits), 3);
}

KERNEL __m512i count_first_zeros(__m512i digits)
{
    return count_last_zeros(_mm512_shuffle_epi8(digits, tv_places_in_quarters() ^ tv_each_byte(7)));
}

/* The short text of four numbers, whose bounds are bytes 0 and 1 of half of the words. */
KERNEL void put_four(__m512i text, __m512i bounds, unsigned half, __mmask8 negative, tv_str *cells)
{
    text =
        _mm512_shuffle_epi8(text, _mm512_add_epi8(tv_places_in_quarters(), tv_spread_byte(bounds, half, 0)));
    if (negative)
        text = _mm512_mask_mov_epi8(text, _pdep_u64(negative >> 4 * half, TV_FIRST_BYTES), tv_each_byte('-'));
    _mm512_storeu_si512(cells + 4 * half,
                        _mm512_mask_mov_epi8(text, TV_LAST_BYTES, tv_spread_byte(bounds, half, 1)));
}

TV_AVX512 size_t tv_short_numbers_avx512(const int64_t *values, size_t n_values, unsigned scale,
                                         unsigned max_trimmed, tv_str *cells)
{
    /* Sixteen digits become text that ends with the sixteenth byte. The first one makes room for a point. */
    const __m512i places = tv_places_in_quarters(),
                  point_place = tv_each_byte(scale > 0 ? 15 - (int)scale : -1);
    const __mmask64 is_point = _mm512_cmpeq_epi8_mask(places, point_place);
    const __m512i spread =
        _mm512_mask_add_epi8(places, _mm512_cmplt_epi8_mask(places, point_place), places, tv_each_byte(1)) |
        _mm512_movm_epi8(is_point);
    const __m512i chars = _mm512_mask_mov_epi8(tv_each_byte('0'), is_point, tv_each_byte('.'));
    const __m512i one = tv_each_word(1), last_whole = tv_each_word((int64_t)1 << (56 - 8 * scale));
    size_t i = 0;
    for (; i + 8 <= n_values; i += 8) {
        const __m512i numbers = _mm512_loadu_si512(values + i);
        const __mmask8 negative = _mm512_movepi64_mask(numbers);
        __m512i low = _mm512_abs_epi64(numbers), high = _mm512_setzero_si512(), start = tv_each_word(8);
        __mmask8 is_small = _mm512_cmplt_epu64_mask(low, tv_each_word(TV_1E8));
        if (is_small != UINT8_MAX) {
            if (_mm512_cmpge_epu64_mask(low, tv_each_word(TV_SHORT_UNITS_LIMIT))) break;
            high = eight_digits(split_off_eight(&low));
            start = count_first_zeros(high);
        }
        low = eight_digits(low);
        start = _mm512_mask_add_epi64(start, is_small, start, count_first_zeros(low | last_whole));
        start = _mm512_sub_epi64(_mm512_mask_sub_epi64(start, negative, start, one), tv_each_word(scale > 0));
        __m512i size = _mm512_sub_epi64(tv_each_word(16), start);
        if (max_trimmed > 0) {
            const __m512i n_trimmed = _mm512_min_epu32(count_last_zeros(low), tv_each_word(max_trimmed));
            size = _mm512_sub_epi64(size, n_trimmed);
            size = _mm512_mask_sub_epi64(size, _mm512_cmpeq_epi64_mask(n_trimmed, tv_each_word(scale)), size,
                                         one);
        }
        const __m512i bounds = start | _mm512_slli_epi64(size, 8);
        for (unsigned half = 0; half < 2; half++)
            put_four(_mm512_add_epi8(_mm512_shuffle_epi8(tv_pair_words(high, low, half), spread), chars),
                     bounds, half, negative, cells + i);
    }
    return i;
}

/* Up to 10^22, each of which a double holds exactly. */
KERNEL __m512d power_of_ten(__m512i exponents)
{
    const __m512d power =
        _mm512_permutex2var_pd(_mm512_setr_pd(1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7), exponents,
                               _mm512_setr_pd(1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15));
    return _mm512_mask_mul_pd(power, _mm512_test_epi64_mask(exponents, tv_each_word(16)), power,
                              _mm512_set1_pd(1e16));
}

KERNEL __m512d nearest_multiple(__m512d x, double step)
{
    return _mm512_roundscale_pd(x * (1 / step), NEAREST) * step;
}

KERNEL __mmask8 is_close(__m512d a, __m512d b)
{
    return _mm512_cmplt_pd_mask(_mm512_abs_pd(a - b), _mm512_set1_pd(1e-9));
}

/* The shortest digits of some floats, filled up with zeros to 17. */
struct figures {
    __m512i first, middle, last;
    __m512i point; /* how many come before it */
    __mmask8 are_sure;
};

/* A float times a power of ten is exactly the sum of two floats, here from 1e16 to 1e17. All that lies within
 * `reach` of that sum reads as the same float, and reach is from 0.55 to 11.2. So the answer is the nearest
 * multiple of 100, if it is within reach; or else that of 10, or else that of 1. Ties are left to Dragonbox.
 */
KERNEL struct figures find_figures(__m512d magnitudes)
{
    const __mmask8 in_range = _mm512_cmple_pd_mask(_mm512_set1_pd(1e-4), magnitudes) &
                              _mm512_cmplt_pd_mask(magnitudes, _mm512_set1_pd(1e15));
    const __m512d x = _mm512_mask_mov_pd(_mm512_set1_pd(1), in_range, magnitudes),
                  exponent = _mm512_getexp_pd(x);
    __m512i n_places = _mm512_sub_epi64(tv_each_word(FLOAT_DIGITS - 1),
                                        _mm512_cvt_roundpd_epi64(exponent * 0.30102999566, DOWN));
    n_places = _mm512_mask_sub_epi64(n_places,
                                     _mm512_cmple_pd_mask(_mm512_set1_pd(1e17), x * power_of_ten(n_places)),
                                     n_places, tv_each_word(1));
    const __m512d factor = power_of_ten(n_places), product = x * factor,
                  excess = _mm512_fmsub_pd(x, factor, product);
    const __m512d reach = _mm512_scalef_pd(factor, exponent - 53);

    const __m512d whole_excess = _mm512_roundscale_pd(excess, DOWN);
    __m512i last = _mm512_add_epi64(_mm512_cvttpd_epi64(product), _mm512_cvttpd_epi64(whole_excess));
    __m512i upper = split_off_eight(&last);
    const __m512i hundreds = _mm512_mul_epu32(
        _mm512_srli_epi64(_mm512_mul_epu32(last, tv_each_word(1374389535)), 37), tv_each_word(100));
    const __m512d tail = _mm512_cvtepi64_pd(_mm512_sub_epi64(last, hundreds)) + (excess - whole_excess);
    __m512d chosen = nearest_multiple(tail, 1), tie = _mm512_set1_pd(0.5);
    __mmask8 doubts = 0;
    for (unsigned step = 10; step <= 100; step *= 10) {
        const __m512d multiple = nearest_multiple(tail, step), distance = _mm512_abs_pd(tail - multiple);
        const __mmask8 is_within = _mm512_cmplt_pd_mask(distance, reach);
        chosen = _mm512_mask_mov_pd(chosen, is_within, multiple);
        tie = _mm512_mask_mov_pd(tie, is_within, _mm512_set1_pd(step * 0.5));
        doubts |= is_close(distance, reach);
    }
    doubts |= is_close(_mm512_abs_pd(tail - chosen), tie);
    /* Below a power of two, the reach is half as long. */
    doubts |= _mm512_testn_epi64_mask(_mm512_castpd_si512(x), tv_each_word(((int64_t)1 << 52) - 1)) &
              _mm512_cmpneq_pd_mask(tail, chosen);

    last = _mm512_add_epi64(hundreds, _mm512_cvttpd_epi64(chosen));
    const __mmask8 carries = _mm512_cmpeq_epi64_mask(last, tv_each_word(TV_1E8));
    upper = _mm512_mask_add_epi64(upper, carries, upper, tv_each_word(1));
    const __m512i first = _mm512_srli_epi64(_mm512_mul_epu32(upper, tv_each_word(1441151881)), 57);
    const __mmask8 has_all_digits =
        _mm512_cmplt_epu64_mask(_mm512_sub_epi64(first, tv_each_word(1)), tv_each_word(9));
    return (struct figures){
        first, eight_digits(_mm512_sub_epi64(upper, _mm512_mul_epu32(first, tv_each_word(TV_1E8)))),
        eight_digits(_mm512_maskz_mov_epi64((__mmask8)~carries, last)),
        _mm512_sub_epi64(tv_each_word(FLOAT_DIGITS), n_places),
        (__mmask8)(in_range & has_all_digits & ~doubts)};
}

enum { SIGN_BYTE, WHOLE_BYTE, ZEROS_BYTE }; /* of a word that says how to lay a float out */

/* The text of floats `pair` and the next. */
KERNEL __m512i lay_out_two(const struct figures *figures, __m512i layouts, int64_t pair)
{
    const int64_t each = 0x0101010101010101;
    const __m512i halves = _mm512_set_epi64(each, each, each, each, 0, 0, 0, 0),
                  places = _mm512_set_epi64(0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908,
                                            0x0706050403020100, 0x1f1e1d1c1b1a1918, 0x1716151413121110,
                                            0x0f0e0d0c0b0a0908, 0x0706050403020100);
    const __m512i words = _mm512_add_epi64(_mm512_set_epi64(1, 0, 9, 1, 0, 0, 8, 0), tv_each_word(pair));
    /* In each half, the sixteen later digits, zeros, and the first digit, which so is the one before them. */
    const __m512i digits = _mm512_mask_permutexvar_epi64(
        _mm512_maskz_permutex2var_epi64(0x33, figures->middle, words, figures->last), 0x88, words,
        _mm512_slli_epi64(figures->first, 56));
    const __m512i own = _mm512_add_epi8(_mm512_slli_epi64(halves, 3), tv_each_byte(8 * (int)pair));
    const __m512i place =
        _mm512_sub_epi8(places, _mm512_permutexvar_epi8(own | tv_each_byte(SIGN_BYTE), layouts));
    const __m512i n_whole = _mm512_permutexvar_epi8(own | tv_each_byte(WHOLE_BYTE), layouts);
    __m512i source = _mm512_sub_epi8(place, _mm512_permutexvar_epi8(own | tv_each_byte(ZEROS_BYTE), layouts));
    source = _mm512_mask_sub_epi8(source, _mm512_cmpgt_epi8_mask(place, n_whole), source, tv_each_byte(1));
    source = (source & tv_each_byte(31)) | _mm512_slli_epi64(halves, 5);
    const __m512i text = _mm512_add_epi8(_mm512_permutexvar_epi8(source, digits), tv_each_byte('0'));
    return _mm512_mask_mov_epi8(
        _mm512_mask_mov_epi8(text, _mm512_cmpeq_epi8_mask(place, n_whole), tv_each_byte('.')),
        _mm512_movepi8_mask(place), tv_each_byte('-'));
}

TV_AVX512 uint64_t tv_plain_floats_avx512(const double *values, size_t n_values, unsigned min_decimals,
                                          char *text, tv_str *cells)
{
    const __m512i one = tv_each_word(1);
    uint64_t done = 0;
    for (size_t i = 0; i + 8 <= n_values; i += 8, text += (size_t)8 * TV_PLAIN_FLOAT_BYTES) {
        const __m512d floats = _mm512_loadu_pd(values + i);
        const struct figures figures = find_figures(_mm512_abs_pd(floats));
        const __m512i n_signs = _mm512_srli_epi64(_mm512_castpd_si512(floats), 63);
        const __m512i n_whole = _mm512_max_epi64(figures.point, one),
                      n_zeros = _mm512_sub_epi64(n_whole, figures.point);
        const __m512i layouts = n_signs | _mm512_slli_epi64(n_whole, 8 * WHOLE_BYTE) |
                                _mm512_slli_epi64(_mm512_add_epi64(n_zeros, one), 8 * ZEROS_BYTE);
        for (int64_t pair = 0; pair < 8; pair += 2)
            _mm512_storeu_si512(text + pair * TV_PLAIN_FLOAT_BYTES, lay_out_two(&figures, layouts, pair));

        __m512i n_unshown = count_last_zeros(figures.last);
        n_unshown = _mm512_mask_add_epi64(n_unshown, _mm512_testn_epi64_mask(figures.last, figures.last),
                                          n_unshown, count_last_zeros(figures.middle));
        const __m512i n_decimals = _mm512_max_epi64(
            _mm512_sub_epi64(tv_each_word(FLOAT_DIGITS), _mm512_add_epi64(n_unshown, figures.point)),
            tv_each_word(min_decimals));
        const __m512i sizes =
            _mm512_add_epi64(_mm512_add_epi64(n_signs, n_whole),
                             _mm512_add_epi64(n_decimals, _mm512_min_epi64(n_decimals, one)));
        const __m512i starts =
            _mm512_add_epi64(tv_each_word((int64_t)(uintptr_t)text),
                             _mm512_slli_epi64(_mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0), 5));
        for (unsigned half = 0; half < 2; half++)
            _mm512_storeu_si512(cells + i + 4 * half,
                                tv_pair_words(starts, sizes | tv_each_word(INT64_MIN), half));
        done |= (uint64_t)figures.are_sure << i;
    }
    return done;
}
#endif
