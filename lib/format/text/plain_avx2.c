/* Each of four 64-bit lanes holds one cell's bytes, and a number is never looked at byte by byte. */
#include "format/text/plain.h"

#define MAX_SCALE 7 /* 10^7 fits the 32 bits that a lane can be multiplied by */

#if defined(__x86_64__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2")))
#define N_LANES 4
#define EACH_BYTE(byte) _mm256_set1_epi8((char)(byte))
#define EACH_LANE(value) _mm256_set1_epi64x(value)
#define ZERO _mm256_setzero_si256()

/* Up to 16 digit values, right-aligned. The earlier digit is in the lower byte. */
struct numerals {
    __m256i upper;
    __m256i lower;
};

struct numbers {
    struct numerals numerals; /* without sign or mark */
    __m256i n_whole;
    __m256i n_decimals;
    __m256i is_negative; /* this and the rest are masks */
    __m256i starts_with_zero;
    __m256i is_plain;
};

/* What is reported of each number, a byte each, so that one instruction keeps the maximum of all. */
enum { WHOLE, DECIMALS, INVERTED_DECIMALS, PADDED_DECIMALS, MARK_IS_DECIMAL };

AVX2 TV_INLINE __m256i is_zero(__m256i lanes)
{
    return _mm256_cmpeq_epi64(lanes, ZERO);
}

AVX2 TV_INLINE __m256i sizes_of(const struct tv_span *spans)
{
    const __m256i bounds = _mm256_loadu_si256((const void *)spans);
    return _mm256_srli_epi64(bounds, 32) - (bounds & EACH_LANE(UINT32_MAX));
}

/* The 16 bytes at the start of each cell, as two words. Where `is_long` is false only the first is set. */
AVX2 TV_INLINE void load_words(const char *text, const struct tv_span *spans, bool is_long, __m256i words[2])
{
    const __m256i even =
        _mm256_loadu2_m128i((const void *)(text + spans[2].start), (const void *)(text + spans[0].start));
    const __m256i odd =
        _mm256_loadu2_m128i((const void *)(text + spans[3].start), (const void *)(text + spans[1].start));
    words[0] = _mm256_unpacklo_epi64(even, odd);
    words[1] = is_long ? _mm256_unpackhi_epi64(even, odd) : ZERO;
}

/* Shifts out whatever follows the cell. A shift by 64 or more, or by a negative count, gives zero. */
AVX2 TV_INLINE struct numerals align_right(__m256i first, __m256i second, __m256i size, bool is_long)
{
    const __m256i n_bits = size << 3, up = EACH_LANE(64) - n_bits;
    if (!is_long) return (struct numerals){ZERO, _mm256_sllv_epi64(first, up)};
    const __m256i long_up = EACH_LANE(128) - n_bits;
    return (struct numerals){_mm256_sllv_epi64(first, long_up), _mm256_sllv_epi64(first, up) |
                                                                    _mm256_srlv_epi64(first, -up) |
                                                                    _mm256_sllv_epi64(second, long_up)};
}

/* A mask of the bytes after the first that is set in `bytes`. */
AVX2 TV_INLINE __m256i bytes_after(__m256i bytes)
{
    return _mm256_slli_epi64(bytes | _mm256_sub_epi64(ZERO, bytes), 8);
}

/* Closes the gap that the first mark leaves, and returns a mask of the lanes that had one. */
AVX2 TV_INLINE __m256i remove_mark(struct numerals *numerals, __m256i mark, bool is_long, __m256i *n_decimals)
{
    const __m256i in_lower = _mm256_cmpeq_epi8(numerals->lower, mark);
    const __m256i in_upper = is_long ? _mm256_cmpeq_epi8(numerals->upper, mark) : ZERO;
    const __m256i unmarked = is_zero(in_lower | in_upper);
    const __m256i upper_stays = bytes_after(in_upper) | unmarked;
    const __m256i lower_stays = bytes_after(in_lower) | (is_long ? ~is_zero(in_upper) : ZERO) | unmarked;

    numerals->lower =
        _mm256_blendv_epi8(_mm256_slli_epi64(numerals->lower, 8) | _mm256_srli_epi64(numerals->upper, 56),
                           numerals->lower, lower_stays);
    if (is_long)
        numerals->upper =
            _mm256_blendv_epi8(_mm256_slli_epi64(numerals->upper, 8), numerals->upper, upper_stays);
    const __m256i counts = _mm256_abs_epi8(is_long ? _mm256_add_epi8(lower_stays, upper_stays) : lower_stays);
    *n_decimals = _mm256_andnot_si256(unmarked, _mm256_sad_epu8(counts, ZERO));
    return ~unmarked;
}

AVX2 TV_INLINE struct numbers take_apart(const char *text, const struct tv_span *spans, __m256i mark,
                                         bool is_long, bool has_marks)
{
    struct numbers out;
    __m256i words[2];
    load_words(text, spans, is_long, words);
    const __m256i size = sizes_of(spans);

    /* A minus sign becomes a leading zero. */
    __m256i first = words[0] ^ EACH_BYTE('0');
    out.is_negative = _mm256_cmpeq_epi64(first & EACH_LANE(0xff), EACH_LANE('-' ^ '0'));
    first ^= out.is_negative & EACH_LANE('-' ^ '0');
    out.starts_with_zero = is_zero(first & (EACH_LANE(0xff) | (out.is_negative & EACH_LANE(0xff00))));
    out.numerals = align_right(first, words[1] ^ EACH_BYTE('0'), size, is_long);

    __m256i wrong = _mm256_cmpgt_epi64(size, EACH_LANE(is_long ? 16 : 8));
    out.n_decimals = ZERO;
    out.n_whole = size + out.is_negative;
    if (has_marks) {
        const __m256i marked = remove_mark(&out.numerals, mark, is_long, &out.n_decimals);
        out.n_whole += marked - out.n_decimals;
        wrong |= marked & is_zero(out.n_decimals);
    }
    /* Sixteen digits are more than a float is sure to hold. */
    if (is_long) wrong |= _mm256_cmpgt_epi64(out.n_whole, EACH_LANE(15));
    wrong |= is_zero(out.n_whole) | (out.starts_with_zero & (out.n_whole - EACH_LANE(1)));
    wrong |= _mm256_subs_epu8(_mm256_max_epu8(out.numerals.lower, out.numerals.upper), EACH_BYTE(9));
    out.is_plain = is_zero(wrong);
    return out;
}

AVX2 TV_INLINE __m256i describe(const struct numbers *numbers, bool has_marks)
{
    const __m256i decimals = numbers->n_decimals;
    if (!has_marks) return numbers->n_whole | EACH_LANE(0xff << 8 * INVERTED_DECIMALS);
    const __m256i ends_in_zero = is_zero(_mm256_srli_epi64(numbers->numerals.lower, 56));
    const __m256i unlike_group =
        (decimals ^ EACH_LANE(3)) | _mm256_srli_epi64(numbers->n_whole, 2) | numbers->starts_with_zero;
    const __m256i mark_is_decimal = _mm256_andnot_si256(is_zero(unlike_group), decimals);
    return numbers->n_whole | decimals << 8 * DECIMALS |
           (decimals ^ EACH_LANE(0xff)) << 8 * INVERTED_DECIMALS |
           (decimals & ends_in_zero) << 8 * PADDED_DECIMALS | mark_is_decimal << 8 * MARK_IS_DECIMAL;
}

/* Joins neighbouring digits into pairs, then fours, then eights. */
AVX2 TV_INLINE __m256i value_of_eight(__m256i numerals)
{
    const __m256i pairs = _mm256_maddubs_epi16(numerals, _mm256_set1_epi16(10 | 1 << 8));
    const __m256i fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(100 | 1 << 16));
    return _mm256_mul_epu32(fours, EACH_LANE(10000)) + _mm256_srli_epi64(fours, 32);
}

/* 10^(exponent mod 8) in the lower half of each lane, and 1 in the upper. */
AVX2 TV_INLINE __m256i power_of_ten(__m256i exponent)
{
    return _mm256_permutevar8x32_epi32(_mm256_setr_epi32(1, 10, 100, 1000, 10000, 100000, 1000000, 10000000),
                                       exponent);
}

/* Exact below 2^52. */
AVX2 TV_INLINE __m256d to_float(__m256i integers)
{
    const __m256d offset = _mm256_set1_pd(0x1p52);
    return _mm256_castsi256_pd(integers | _mm256_castpd_si256(offset)) - offset;
}

/* May clear lanes of is_plain, where a dec cannot hold the number. */
AVX2 TV_INLINE __m256i value_of(struct numbers *numbers, enum tv_type_id type, unsigned scale, bool is_long)
{
    __m256i units = value_of_eight(numbers->numerals.lower);
    if (is_long) units += _mm256_mul_epu32(value_of_eight(numbers->numerals.upper), EACH_LANE(100000000));

    if (type == TV_FLOAT) {
        /* Both operands are exact, so the quotient is correctly rounded. */
        const __m256i beyond = _mm256_cmpgt_epi64(numbers->n_decimals, EACH_LANE(7));
        const __m256i divisor = _mm256_mul_epu32(power_of_ten(numbers->n_decimals),
                                                 EACH_LANE(1) + (beyond & EACH_LANE(100000000 - 1)));
        return _mm256_castpd_si256(to_float(units) / to_float(divisor)) |
               (numbers->is_negative & EACH_LANE(INT64_MIN));
    }
    if (type == TV_DEC) {
        const __m256i factor = power_of_ten(EACH_LANE(scale) - numbers->n_decimals);
        const __m256i carried = _mm256_slli_epi64(_mm256_mul_epu32(_mm256_srli_epi64(units, 32), factor), 32);
        units = _mm256_add_epi64(_mm256_mul_epu32(units, factor), carried);
        numbers->is_plain &= ~(_mm256_cmpgt_epi64(numbers->n_decimals, EACH_LANE(scale)) |
                               _mm256_cmpgt_epi64(numbers->n_whole, EACH_LANE(18 - scale)));
    }
    return _mm256_sub_epi64(units ^ numbers->is_negative, numbers->is_negative);
}

AVX2 static void report(__m256i maxima, struct tv_plain_result *out)
{
    __m128i half = _mm_max_epu8(_mm256_castsi256_si128(maxima), _mm256_extracti128_si256(maxima, 1));
    half = _mm_max_epu8(half, _mm_srli_si128(half, 8));
    uint8_t most[16];
    memcpy(most, &half, sizeof most);
    out->mark_is_decimal = most[MARK_IS_DECIMAL] > 0;
    out->digits = (struct tv_digits){.any = most[WHOLE] > 0,
                                     .fewest_decimals = (uint8_t)~most[INVERTED_DECIMALS],
                                     .most_decimals = most[DECIMALS],
                                     .padded_decimals = most[PADDED_DECIMALS],
                                     .most_whole = most[WHOLE],
                                     .has_quantity = most[WHOLE] > 0};
}

AVX2 TV_INLINE void read_lanes(const struct tv_cells *cells, size_t count,
                               const struct tv_plain_request *request, struct tv_plain_result *out,
                               enum tv_type_id type, bool has_marks, bool is_long)
{
    const __m256i mark = EACH_BYTE(request->decimal_mark ^ '0');
    const char *const text = cells->text;
    const unsigned scale = request->scale;
    int64_t *const values = request->values;
    __m256i maxima = ZERO;
    for (size_t first = 0; first < count; first += 64) {
        const size_t n_cells = TV_MIN(count - first, 64);
        uint64_t plain = 0;
        for (size_t i = 0; i < n_cells; i += N_LANES) {
            struct numbers numbers = take_apart(text, &cells->spans[first + i], mark, is_long, has_marks);
            if (type != TV_NULL) {
                const __m256i value = value_of(&numbers, type, scale, is_long);
                _mm256_storeu_si256((void *)&values[first + i], value);
            }
            maxima = _mm256_max_epu8(maxima, describe(&numbers, has_marks) & numbers.is_plain);
            plain |= (uint64_t)_mm256_movemask_pd(_mm256_castsi256_pd(numbers.is_plain)) << i;
        }
        out->left.words[first / 64] &= ~plain;
    }
    report(maxima, out);
}

AVX2 TV_INLINE void read_by_length(const struct tv_cells *cells, size_t count,
                                   const struct tv_plain_request *request, struct tv_plain_result *out,
                                   enum tv_type_id type, bool has_marks)
{
    __m256i longest = ZERO;
    for (size_t i = 0; i < count; i += N_LANES)
        longest = _mm256_max_epu32(longest, sizes_of(&cells->spans[i]));
    if (_mm256_movemask_epi8(_mm256_cmpgt_epi64(longest, EACH_LANE(8))))
        read_lanes(cells, count, request, out, type, has_marks, true);
    else
        read_lanes(cells, count, request, out, type, has_marks, false);
}

AVX2 void tv_plain_read_avx2(const struct tv_cells *cells, const struct tv_plain_request *request,
                             struct tv_plain_result *out)
{
    const size_t count = cells->count - cells->count % N_LANES;
    /* Where the first cells are too long for a lane, most others will be. */
    if (count == 0 || request->scale > MAX_SCALE ||
        (tv_cells_text(cells, 0).size > 16 && tv_cells_text(cells, 1).size > 16))
        return;
    if (request->type == TV_FLOAT)
        read_by_length(cells, count, request, out, TV_FLOAT, true);
    else if (request->type == TV_DEC)
        read_by_length(cells, count, request, out, TV_DEC, true);
    else if (request->type == TV_INT)
        read_by_length(cells, count, request, out, TV_INT, false);
    else if (request->decimal_mark)
        read_by_length(cells, count, request, out, TV_NULL, true);
    else
        read_by_length(cells, count, request, out, TV_NULL, false);
}
#endif
