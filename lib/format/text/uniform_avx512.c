/* Reads a run of short numbers that all have as many decimals as the first, as a program prints them. Knowing
 * where the mark stands saves most of the work of plain_template.h. */
#include "format/text/plain.h"

#if defined(__x86_64__)
#include "base/avx512.h"

#define KERNEL TV_AVX512 TV_INLINE
#define MAX_BYTES 15
#define MAX_DECIMALS 7 /* so that the mark is in the last word */
#define MAX_UNIT_DIGITS 18

static const int64_t powers_of_ten[MAX_BYTES + 1] = {1,
                                                     10,
                                                     100,
                                                     1000,
                                                     10000,
                                                     100000,
                                                     1000000,
                                                     10000000,
                                                     100000000,
                                                     1000000000,
                                                     10000000000,
                                                     100000000000,
                                                     1000000000000,
                                                     10000000000000,
                                                     100000000000000,
                                                     1000000000000000};

struct form {
    unsigned n_decimals;
    __m512i mark;    /* in its place in the last word, as a digit's value would be */
    __m512i limits;  /* of that word's bytes once the mark is taken off: 0 there, and else 9 */
    __m512i closing; /* the shuffle that moves the digits before the mark over it */
};

/* What the numbers so far have shown. */
struct findings {
    __m512i wrong;
    __m512i fewest_bytes, most_bytes; /* without the sign */
    __m512i least_units, least_last_digit;
    unsigned negatives;
};

KERNEL __m512i sizes_of(const struct tv_span *spans)
{
    const __m512i bounds = _mm512_loadu_si512(spans);
    return _mm512_srli_epi64(_mm512_sub_epi32(bounds, _mm512_slli_epi64(bounds, 32)), 32);
}

KERNEL __m512i value_of_eight(__m512i digits)
{
    const __m512i pairs = _mm512_maddubs_epi16(digits, _mm512_set1_epi16(10 | 1 << 8));
    const __m512i fours = _mm512_madd_epi16(pairs, _mm512_set1_epi32(100 | 1 << 16));
    return _mm512_add_epi64(_mm512_mul_epu32(fours, tv_each_word(10000)), _mm512_srli_epi64(fours, 32));
}

/* Gives the numbers without mark and sign, and says which cells are negative and which not empty. */
KERNEL __m512i read_eight(const char *text, const struct tv_span *spans, const struct form *form,
                          bool has_mark, bool is_wide, struct findings *found, __mmask8 *negative,
                          __mmask8 *filled)
{
    const __m512i even = tv_load_quarters(text + spans[0].start, text + spans[2].start, text + spans[4].start,
                                          text + spans[6].start);
    const __m512i odd = tv_load_quarters(text + spans[1].start, text + spans[3].start, text + spans[5].start,
                                         text + spans[7].start);
    const __m512i sizes = sizes_of(spans), n_bits = _mm512_slli_epi64(sizes, 3), zeros = tv_each_byte('0');
    __m512i start = _mm512_xor_si512(_mm512_unpacklo_epi64(even, odd), zeros);
    *filled = _mm512_test_epi64_mask(sizes, sizes);
    *negative = _mm512_mask_testn_epi64_mask(*filled, _mm512_xor_si512(start, tv_each_word('-' ^ '0')),
                                             tv_each_word(0xff));
    start = _mm512_mask_xor_epi64(start, *negative, start, tv_each_word('-' ^ '0'));

    /* A shift by 64 or more, or by a negative count, gives zero. */
    __m512i last = _mm512_sllv_epi64(start, _mm512_sub_epi64(tv_each_word(64), n_bits)),
            first = _mm512_setzero_si512();
    if (is_wide) {
        const __m512i rest = _mm512_xor_si512(_mm512_unpackhi_epi64(even, odd), zeros);
        const __m512i n_spare = _mm512_sub_epi64(tv_each_word(128), n_bits);
        last |= _mm512_srlv_epi64(start, _mm512_sub_epi64(n_bits, tv_each_word(64))) |
                _mm512_sllv_epi64(rest, n_spare);
        first = _mm512_sllv_epi64(start, n_spare);
        found->wrong |= _mm512_subs_epu8(first, tv_each_byte(9));
    }
    if (has_mark) last = _mm512_maskz_xor_epi64(*filled, last, form->mark);
    found->wrong |= _mm512_subs_epu8(last, form->limits);
    if (has_mark) {
        found->least_last_digit =
            _mm512_mask_min_epu64(found->least_last_digit, *filled, found->least_last_digit, last);
        last = _mm512_shuffle_epi8(last, form->closing) | _mm512_srli_epi64(first, 56);
        first = _mm512_slli_epi64(first, 8);
    }
    __m512i units = value_of_eight(last);
    if (is_wide)
        units = _mm512_add_epi64(units, _mm512_mul_epu32(value_of_eight(first), tv_each_word(100000000)));

    /* Only a single whole digit may be a leading zero, and zero has no sign. */
    const __m512i n_bytes = _mm512_mask_sub_epi64(sizes, *negative, sizes, tv_each_word(1));
    const __m512i least = _mm512_permutex2var_epi64(_mm512_loadu_si512(powers_of_ten),
                                                    _mm512_sub_epi64(n_bytes, tv_each_word(1 + has_mark)),
                                                    _mm512_loadu_si512(powers_of_ten + 8));
    const __mmask8 is_long = _mm512_cmpgt_epi64_mask(n_bytes, tv_each_word(1 + has_mark + form->n_decimals));
    const __m512i floor = _mm512_mask_mov_epi64(_mm512_maskz_set1_epi64(*negative, 1), is_long, least);
    found->wrong |= _mm512_srli_epi64(_mm512_sub_epi64(units, floor), 63);
    found->fewest_bytes = _mm512_mask_min_epu64(found->fewest_bytes, *filled, found->fewest_bytes, n_bytes);
    found->most_bytes = _mm512_max_epu32(found->most_bytes, n_bytes);
    if (has_mark)
        found->least_units = _mm512_mask_min_epu64(found->least_units, *filled, found->least_units, units);
    found->negatives |= *negative;
    return units;
}

KERNEL void store_eight(const struct tv_plain_request *request, enum tv_type_id type, unsigned n_decimals,
                        size_t i, __m512i units, __mmask8 negative)
{
    units = _mm512_mask_sub_epi64(units, negative, _mm512_setzero_si512(), units);
    if (type == TV_FLOAT)
        units = _mm512_castpd_si512(
            _mm512_div_pd(_mm512_cvtepi64_pd(units), _mm512_set1_pd((double)powers_of_ten[n_decimals])));
    if (type == TV_DEC)
        units = _mm512_mullo_epi64(units, tv_each_word(powers_of_ten[request->scale - n_decimals]));
    if (type != TV_NULL) _mm512_storeu_si512((int64_t *)request->values + i, units);
}

KERNEL bool report(const struct findings *found, const struct tv_plain_request *request, unsigned n_decimals,
                   struct tv_plain_result *out)
{
    const unsigned n_after = n_decimals + (n_decimals > 0);
    const uint64_t fewest = _mm512_reduce_min_epu64(found->fewest_bytes);
    const uint64_t most_whole = _mm512_reduce_max_epu64(found->most_bytes) - n_after;
    if (_mm512_test_epi64_mask(found->wrong, found->wrong) || fewest <= n_after ||
        (request->type == TV_DEC && most_whole + request->scale > MAX_UNIT_DIGITS))
        return false;
    const bool is_below_one =
        _mm512_cmplt_epu64_mask(found->least_units, tv_each_word(powers_of_ten[n_decimals]));
    const bool is_tiny =
        n_decimals >= 4 &&
        _mm512_cmplt_epu64_mask(found->least_units, tv_each_word(powers_of_ten[n_decimals - 4]));
    const bool is_padded =
        _mm512_testn_epi64_mask(found->least_last_digit, tv_each_word((int64_t)(UINT64_MAX << 56)));
    out->mark_is_decimal = n_decimals > 0 && (n_decimals != 3 || most_whole > 3 || is_below_one);
    out->digits = (struct tv_digits){.any = true,
                                     .fewest_decimals = (uint8_t)n_decimals,
                                     .most_decimals = (uint8_t)n_decimals,
                                     .padded_decimals = (uint8_t)(is_padded ? n_decimals : 0),
                                     .fewest_whole = (uint8_t)(fewest - n_after),
                                     .most_whole = (uint8_t)most_whole,
                                     .signs = TV_HAS_QUANTITY | (found->negatives ? TV_HAS_MINUS : 0) |
                                              (is_tiny ? TV_HAS_TINY : 0)};
    return true;
}

/* `type` is int also for a dec that has just these decimals. */
KERNEL bool read_run(const struct tv_cells *cells, size_t count, const struct tv_plain_request *request,
                     const struct form *form, enum tv_type_id type, bool has_mark, bool is_wide,
                     struct tv_plain_result *out)
{
    const __m512i none = _mm512_setzero_si512(), most = tv_each_word(-1);
    const struct tv_plain_request wanted = *request;
    const char *const text = cells->text;
    struct findings found = {none, most, none, most, most, 0};
    uint8_t read[sizeof out->left] = {0};
    for (size_t i = 0; i < count; i += 8) {
        __mmask8 negative, filled;
        const __m512i units =
            read_eight(text, cells->spans + i, form, has_mark, is_wide, &found, &negative, &filled);
        store_eight(&wanted, type, form->n_decimals, i, units, negative);
        read[i / 8] = filled;
        if (has_mark && i == 8 && _mm512_test_epi64_mask(found.wrong, found.wrong)) return false;
    }
    if (!report(&found, request, form->n_decimals, out)) return false;
    for (size_t w = 0; w < TV_COUNT(out->left.words); w++)
        out->left.words[w] &= ~tv_load_u64(read + 8 * w);
    return true;
}

KERNEL struct form form_of(unsigned n_decimals, char decimal_mark)
{
    if (n_decimals == 0) return (struct form){.limits = tv_each_byte(9)};
    const unsigned place = 8 * (MAX_DECIMALS - n_decimals);
    const __m512i places = tv_places_in_quarters(), in_word = places & tv_each_byte(7);
    const __m512i moved = _mm512_mask_sub_epi8(
        places, _mm512_cmple_epu8_mask(in_word, tv_each_byte((int)place / 8)), places, tv_each_byte(1));
    return (struct form){
        n_decimals, tv_each_word((int64_t)(uint8_t)(decimal_mark ^ '0') << place),
        tv_each_word((int64_t)(0x0909090909090909 & ~((uint64_t)0xff << place))),
        _mm512_mask_mov_epi8(moved, _mm512_testn_epi8_mask(in_word, in_word), tv_each_byte(-1))};
}

TV_AVX512 bool tv_uniform_read_avx512(const struct tv_cells *cells, const struct tv_plain_request *request,
                                      struct tv_plain_result *out)
{
    const size_t count = cells->count - cells->count % 8;
    __m512i longest = _mm512_setzero_si512();
    for (size_t i = 0; i < count; i += 8)
        longest = _mm512_max_epu32(longest, sizes_of(cells->spans + i));
    const uint64_t n_bytes = _mm512_reduce_max_epu64(longest);
    if (n_bytes == 0 || n_bytes > MAX_BYTES || request->scale > MAX_BYTES) return false;

    struct tv_text first = {0};
    for (size_t i = 0; first.size == 0; i++)
        first = tv_cells_text(cells, i);
    const char *const mark =
        request->decimal_mark ? memchr(first.bytes, request->decimal_mark, first.size) : NULL;
    const unsigned n_decimals = mark ? (unsigned)(first.bytes + first.size - mark - 1) : 0;
    const bool is_exact = request->type == TV_INT || request->type == TV_DEC;
    if (n_decimals > (is_exact ? TV_MIN(request->scale, MAX_DECIMALS) : MAX_DECIMALS)) return false;

    const struct form form = form_of(n_decimals, request->decimal_mark);
    const enum tv_type_id type = is_exact && request->scale == n_decimals ? TV_INT : request->type;
    if (type == TV_INT && n_decimals == 0 && n_bytes <= 8)
        return read_run(cells, count, request, &form, TV_INT, false, false, out);
    if (n_decimals == 0) return read_run(cells, count, request, &form, type, false, true, out);
    return n_bytes <= 8 ? read_run(cells, count, request, &form, type, true, false, out)
                        : read_run(cells, count, request, &form, type, true, true, out);
}
#endif
