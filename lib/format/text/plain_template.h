/* Reads numbers with one cell in each 64-bit lane, so that none is looked at byte by byte. A number is a head
 * of up to seven bytes before its mark, and a tail: the digits after the mark, or all of them if it has none.
 *
 * Define these, then include this file:
 *
 *   PLAIN_NAME, PLAIN_TARGET   the function, and its attributes
 *   N_LANES, lanes, reals      a vector's length, and its types for integers and for doubles
 *   WIDE(name)                 the intrinsic of that name at this width
 *   load_pairs(text, spans, words)   gives the first 16 bytes of each cell, as two words
 *   look_up(table, indexes)    gives items of a table of eight, by the lowest three bits
 *   bits_of(mask)              gives a bit for each
 * lane */

#define KERNEL PLAIN_TARGET TV_INLINE
#define EACH_BYTE(byte) WIDE(set1_epi8)((char)(byte))
#define EACH_LANE(value) ((lanes){0} + (value))
/* By 64 or more, or by a negative count, these give zero. */
#define SHIFT_UP WIDE(sllv_epi64)
#define SHIFT_DOWN WIDE(srlv_epi64)
#define TIMES WIDE(mul_epu32) /* the lower halves */

#define MAX_WORDS 3
#define MAX_SCALE 17
#define MAX_DECIMALS 22 /* 5^22 is below 2^52 */
#define FLOAT_EXACT_UNITS 999999999999999
#define MANTISSA_BITS 52
#define MANTISSA_ONE ((int64_t)1 << MANTISSA_BITS)

static const int32_t powers_of_five[8] = {1, 5, 25, 125, 625, 3125, 15625, 78125};

struct numbers {
    lanes head;            /* digit values, right-aligned: the earlier digit is in the lower byte */
    lanes tail[MAX_WORDS]; /* from its end */
    lanes n_whole;
    lanes n_decimals;
    lanes is_negative; /* this and the next are masks */
    lanes starts_with_zero;
    lanes is_tiny; /* it starts as 0.0000 */
    lanes wrong;   /* not zero where the cell is no plain number */
    bool is_long;  /* in some lane there is more than tail[0] and seven decimals */
};

/* What is reported of each number, a byte each, so that one instruction keeps the maximum of all. */
enum { WHOLE, DECIMALS, INVERTED_DECIMALS, PADDED_DECIMALS, MARK_IS_DECIMAL, INVERTED_WHOLE, MINUS, TINY };

KERNEL lanes sizes_of(const struct tv_span *spans)
{
    lanes bounds;
    memcpy(&bounds, spans, sizeof bounds);
    return WIDE(srli_epi64)(bounds, 32) - (bounds & UINT32_MAX);
}

/* a - b, or zero where that is negative. Both are small. */
KERNEL lanes beyond(lanes a, int64_t b)
{
    return WIDE(subs_epu16)(a, EACH_LANE(b));
}

/* The eight bytes that end this many bits into the words. */
KERNEL lanes word_ending_at(const lanes *words, size_t n_words, lanes n_bits)
{
    lanes word = SHIFT_UP(words[0], 64 - n_bits);
    for (size_t i = 1; i < n_words; i++)
        word |= SHIFT_DOWN(words[i - 1], n_bits - 64 * (int64_t)i) |
                SHIFT_UP(words[i], 64 * (int64_t)(i + 1) - n_bits);
    return word;
}

/* How many bytes at the start of the word are digits. */
KERNEL lanes count_digits(lanes word)
{
    const lanes others = WIDE(subs_epu8)(word, EACH_BYTE(9));
    return WIDE(sad_epu8)(WIDE(srli_epi64)((others - 1) & ~others, 7) & EACH_BYTE(1), EACH_LANE(0));
}

KERNEL struct numbers take_apart(const char *text, const struct tv_span *spans, lanes mark, size_t n_words,
                                 bool has_marks)
{
    struct numbers out = {0};
    lanes words[MAX_WORDS + 1];
    for (size_t i = 0; i < n_words; i += 2)
        load_pairs(text + 8 * i, spans, &words[i]);
    for (size_t i = 0; i < n_words; i++)
        words[i] ^= EACH_BYTE('0');
    const lanes size = sizes_of(spans);

    /* A minus sign becomes a leading zero. */
    out.is_negative = (words[0] & 0xff) == ('-' ^ '0');
    words[0] ^= out.is_negative & ('-' ^ '0');
    out.starts_with_zero = (words[0] & (0xff | (out.is_negative & 0xff00))) == 0;

    lanes n_tail = size;
    out.n_whole = size;
    if (has_marks) {
        const lanes n_head = count_digits(words[0]);
        const lanes is_marked = ((SHIFT_DOWN(words[0], n_head << 3) & 0xff) == mark) & (n_head + 1 < size);
        out.head = SHIFT_UP(words[0], 64 - (n_head << 3)) & is_marked;
        n_tail -= (n_head + 1) & is_marked;
        out.n_decimals = n_tail & is_marked;
        out.n_whole += is_marked - out.n_decimals;
        out.is_tiny = SHIFT_UP(words[0], 16 - (out.is_negative & 8)) == WIDE(slli_epi64)(mark, 24);
    }
    out.n_whole += out.is_negative;
    out.is_long = n_words > 1 && (!has_marks || bits_of(n_tail > 7));

    lanes largest = {0};
    for (size_t i = 0; i < n_words && (i == 0 || out.is_long); i++) {
        const lanes earlier = SHIFT_DOWN(EACH_LANE(-1), beyond(n_tail << 3, 64 * (int64_t)i));
        out.tail[i] = word_ending_at(words, n_words - i, (size - 8 * (int64_t)i) << 3) & ~earlier;
        largest = WIDE(max_epu8)(largest, out.tail[i]);
    }
    out.wrong = WIDE(subs_epu8)(largest, EACH_BYTE(9)) | (out.n_whole < 1) |
                (out.starts_with_zero & (out.n_whole - 1)) | (out.is_negative & ((largest | out.head) == 0));
    /* Sixteen digits are more than a float is sure to hold. */
    if (n_words > 1) out.wrong |= (out.n_whole > 15) | (size > 8 * (int64_t)n_words);
    return out;
}

KERNEL lanes describe(const struct numbers *numbers, bool has_marks)
{
    const lanes decimals = numbers->n_decimals;
    const lanes whole = numbers->n_whole | (numbers->n_whole ^ 0xff) << 8 * INVERTED_WHOLE |
                        (numbers->is_negative & (int64_t)1 << 8 * MINUS);
    if (!has_marks) return whole | 0xff << 8 * INVERTED_DECIMALS;
    const lanes ends_in_zero = WIDE(srli_epi64)(numbers->tail[0], 56) == 0;
    const lanes unlike_group = (decimals ^ 3) | (numbers->n_whole & ~3) | numbers->starts_with_zero;
    return whole | (numbers->is_tiny & (int64_t)1 << 8 * TINY) | decimals << 8 * DECIMALS |
           (decimals ^ 0xff) << 8 * INVERTED_DECIMALS | (decimals & ends_in_zero) << 8 * PADDED_DECIMALS |
           (decimals & (unlike_group != 0)) << 8 * MARK_IS_DECIMAL;
}

/* Joins neighbouring digits into pairs, then fours, then eights. */
KERNEL lanes value_of_eight(lanes digits)
{
    const lanes pairs = WIDE(maddubs_epi16)(digits, WIDE(set1_epi16)(10 | 1 << 8));
    const lanes fours = WIDE(madd_epi16)(pairs, WIDE(set1_epi32)(100 | 1 << 16));
    return TIMES(fours, EACH_LANE(10000)) + WIDE(srli_epi64)(fours, 32);
}

/* The lower 64 bits of the product. */
KERNEL lanes wrapping_product(lanes a, lanes b)
{
    typedef uint64_t naturals __attribute__((vector_size(sizeof(lanes))));
    return (lanes)((naturals)a * (naturals)b);
}

/* For exponents below 8, or if is_long, below 24. */
KERNEL lanes power_of_five(lanes exponent, bool is_long)
{
    const lanes power = look_up(powers_of_five, exponent);
    if (!is_long) return power;
    const int64_t eighth = 390625;
    return wrapping_product(power, 1 + ((exponent > 7) & (eighth - 1)) +
                                       ((exponent > 15) & (eighth * eighth - eighth)));
}

/* All the digits as one number. */
KERNEL lanes units_of(struct numbers *numbers, size_t n_words, bool has_marks)
{
    lanes units = value_of_eight(numbers->tail[0]);
    if (numbers->is_long) units += TIMES(value_of_eight(numbers->tail[1]), EACH_LANE(100000000));
    if (!has_marks) return units;

    const lanes head = value_of_eight(numbers->head), decimals = numbers->n_decimals;
    const lanes fives = power_of_five(decimals, numbers->is_long);
    if (numbers->is_long && n_words > 2) {
        const lanes top = value_of_eight(numbers->tail[2]);
        units = WIDE(add_epi64)(units, wrapping_product(top, EACH_LANE(10000000000000000)));
        numbers->wrong |=
            (top > 999) | (decimals > MAX_DECIMALS) | ((head != 0) & (numbers->n_whole + decimals > 19));
    }
    return WIDE(add_epi64)(
        units, SHIFT_UP(numbers->is_long ? wrapping_product(head, fives) : TIMES(head, fives), decimals));
}

/* Exact below 2^52. */
KERNEL reals to_real(lanes integers)
{
    return (reals)(integers | (lanes)((reals){0} + 0x1p52)) - 0x1p52;
}

/* Of a number of 16 or 17 digits, a float gives back the same digits if they are the nearest to it, and no
 * shorter number reads as that float. `excess` is by how much the units exceed it, and `reach` how far on
 * each side numbers still read as it. What is too close to call is left to the exact test. */
KERNEL lanes loses_digits(const struct numbers *numbers, reals excess, reals reach)
{
    const reals below = to_real(WIDE(srli_epi64)(numbers->tail[0], 56)) - excess;
    const reals limit = reach + 0x1p-20;
    return (excess > 0.5 - 0x1p-20) | (excess < 0x1p-20 - 0.5) | (below < limit) | (10 - below < limit);
}

/* Units above 2^53 are rounded before the division, which so may miss by one in the last place. The remainder
 * is small, and therefore exact in wrapping arithmetic, and shows which way. There is no tie, as `fives` is
 * odd. */
KERNEL lanes divide_long(struct numbers *numbers, lanes units, lanes fives, bool checks_digits)
{
    const lanes is_large = (units > FLOAT_EXACT_UNITS) | (units < 0);
    const reals rounded = to_real(WIDE(srli_epi64)(units, 32)) * 0x1p32 + to_real(units & UINT32_MAX);
    const lanes quotient = (lanes)(rounded / to_real(fives));
    const lanes fraction = quotient & (MANTISSA_ONE - 1);
    const lanes shift = 1023 + MANTISSA_BITS - WIDE(srli_epi64)(quotient, MANTISSA_BITS);
    const lanes remainder =
        WIDE(sub_epi64)(SHIFT_UP(units, shift), wrapping_product(fraction | MANTISSA_ONE, fives));
    const lanes twice = WIDE(slli_epi64)(remainder, 1) & is_large;
    numbers->wrong |= is_large & ((shift < 0) | (fraction == 0) | (twice > 3 * fives) | (twice < -3 * fives));
    const lanes step = (twice < -fives) - (twice > fives);
    if (checks_digits) {
        const lanes left = (remainder & is_large) - (fives & (twice > fives)) + (fives & (twice < -fives));
        const reals unit = (reals)WIDE(slli_epi64)((1023 - shift) & is_large, MANTISSA_BITS);
        const reals excess = (to_real(left + fives) - to_real(fives)) * unit;
        numbers->wrong |= is_large & (loses_digits(numbers, excess, to_real(fives) * unit * 0.5) |
                                      (((fraction + step) & (MANTISSA_ONE - 1)) == 0));
    }
    return quotient + step;
}

KERNEL lanes value_of(struct numbers *numbers, lanes units, enum tv_type_id type, int64_t scale,
                      bool checks_digits)
{
    const lanes decimals = numbers->n_decimals;
    if (type == TV_FLOAT) {
        /* Dividing by 5^decimals is the one rounding, and 2^decimals comes off the exponent. */
        const lanes fives = power_of_five(decimals, numbers->is_long);
        const lanes quotient = numbers->is_long ? divide_long(numbers, units, fives, checks_digits)
                                                : (lanes)(to_real(units) / to_real(fives));
        return (quotient - ((decimals << MANTISSA_BITS) & (units != 0))) | (numbers->is_negative & INT64_MIN);
    }
    if (type == TV_DEC) {
        const lanes n_missing = scale - decimals;
        units = SHIFT_UP(wrapping_product(units, power_of_five(n_missing, scale > 7)), n_missing);
        numbers->wrong |= (n_missing < 0) | (numbers->n_whole > 18 - scale);
    }
    return WIDE(sub_epi64)(units ^ numbers->is_negative, numbers->is_negative);
}

KERNEL void report(lanes maxima, struct tv_plain_result *out)
{
    uint8_t bytes[N_LANES][8], most[8] = {0};
    memcpy(bytes, &maxima, sizeof bytes);
    for (size_t lane = 0; lane < N_LANES; lane++)
        for (size_t i = 0; i < sizeof most; i++)
            most[i] = TV_MAX(most[i], bytes[lane][i]);
    out->mark_is_decimal = most[MARK_IS_DECIMAL] > 0;
    out->digits =
        (struct tv_digits){.any = most[WHOLE] > 0,
                           .fewest_decimals = (uint8_t)~most[INVERTED_DECIMALS],
                           .most_decimals = most[DECIMALS],
                           .padded_decimals = most[PADDED_DECIMALS],
                           .fewest_whole = (uint8_t)~most[INVERTED_WHOLE],
                           .most_whole = most[WHOLE],
                           .signs = (most[WHOLE] ? TV_HAS_QUANTITY : 0) | (most[MINUS] ? TV_HAS_MINUS : 0) |
                                    (most[TINY] ? TV_HAS_TINY : 0)};
}

KERNEL void read_lanes(const struct tv_cells *cells, size_t count, const struct tv_plain_request *request,
                       struct tv_plain_result *out, enum tv_type_id type, bool has_marks, size_t n_words)
{
    const lanes mark = EACH_LANE(request->decimal_mark ^ '0');
    const char *const text = cells->text;
    const unsigned scale = request->scale;
    const bool counts_digits = request->checks_digits && request->allows_extra_digits;
    const bool checks_digits = request->checks_digits && !counts_digits;
    int64_t *const values = request->values;
    lanes maxima = {0};
    for (size_t first = 0; first < count; first += 64) {
        const size_t n_cells = TV_MIN(count - first, 64);
        uint64_t plain = 0;
        for (size_t i = 0; i < n_cells; i += N_LANES) {
            struct numbers numbers = take_apart(text, &cells->spans[first + i], mark, n_words, has_marks);
            if (type != TV_NULL) {
                const lanes units = units_of(&numbers, n_words, has_marks);
                const lanes value = value_of(&numbers, units, type, scale, checks_digits);
                memcpy(&values[first + i], &value, sizeof value);
            } else if (has_marks && numbers.is_long && checks_digits) {
                value_of(&numbers, units_of(&numbers, n_words, has_marks), TV_FLOAT, 0, true);
            }
            if (numbers.is_long && counts_digits) {
                const lanes units = units_of(&numbers, n_words, has_marks);
                numbers.wrong |= (units < 0) | (units >= TV_UNITS_OF_18_DIGITS) |
                                 ((numbers.n_decimals == 0) & (units > FLOAT_EXACT_UNITS));
            }
            const lanes is_plain = numbers.wrong == 0;
            maxima = WIDE(max_epu8)(maxima, describe(&numbers, has_marks) & is_plain);
            plain |= (uint64_t)bits_of(is_plain) << i;
        }
        out->left.words[first / 64] &= ~plain;
    }
    report(maxima, out);
}

KERNEL void read_by_length(const struct tv_cells *cells, size_t count, const struct tv_plain_request *request,
                           struct tv_plain_result *out, enum tv_type_id type, bool has_marks)
{
    lanes longest = {0};
    for (size_t i = 0; i < count; i += N_LANES)
        longest = WIDE(max_epu32)(longest, sizes_of(&cells->spans[i]));
    if (has_marks && type != TV_DEC && bits_of(longest > 16))
        read_lanes(cells, count, request, out, type, has_marks, MAX_WORDS);
    else if (bits_of(longest > 8))
        read_lanes(cells, count, request, out, type, has_marks, 2);
    else
        read_lanes(cells, count, request, out, type, has_marks, 1);
}

PLAIN_TARGET void PLAIN_NAME(const struct tv_cells *cells, const struct tv_plain_request *request,
                             struct tv_plain_result *out)
{
    const size_t count = cells->count - cells->count % N_LANES;
    if (request->scale > MAX_SCALE) return;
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
