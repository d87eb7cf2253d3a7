#include "format/text/plain.h"

#include "column/widen.h"
#include "value/digits.h"

#define MAX_DIGITS 19 /* as many as always fit 64 bits */
#define MAX_DECIMALS 24
#define FLOAT_EXACT_UNITS UINT64_C(1000000000000000)
#define FLOAT_EXACT_INTS (UINT64_C(1) << 53)

/* A number without its sign and mark. */
struct numeral {
    uint64_t units;
    unsigned n_whole;
    unsigned n_decimals;
};

static const uint32_t powers_of_ten[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};

/* The top bit of the first byte that is no digit's value, and perhaps of later ones. */
static uint64_t non_digits(uint64_t values)
{
    return (values | (values + 0x7676767676767676)) & 0x8080808080808080;
}

static uint64_t value_of_eight(uint64_t values)
{
    values = (values * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
    values = (values * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
    return (values * (UINT64_C(10000) << 32 | 1)) >> 32;
}

/* Appends one or more digits to *units, or says false. */
TV_INLINE bool add_digits(const char *text, size_t n_digits, uint64_t *units)
{
    bool is_wrong = false;
    for (size_t at = 0; at < n_digits; at += 8) {
        const size_t size = TV_MIN(n_digits - at, 8);
        const uint64_t values = (tv_load_u64(text + at) ^ TV_ZERO_CHARS) << (64 - 8 * size);
        is_wrong |= non_digits(values) != 0;
        is_wrong |= __builtin_mul_overflow(*units, powers_of_ten[size], units);
        is_wrong |= __builtin_add_overflow(*units, value_of_eight(values), units);
    }
    return !is_wrong;
}

TV_INLINE bool take_apart(struct tv_text text, char decimal_mark, struct numeral *out)
{
    size_t n_whole = 0;
    for (; n_whole < MAX_DIGITS; n_whole += 8) {
        const uint64_t others = non_digits(tv_load_u64(text.bytes + n_whole) ^ TV_ZERO_CHARS);
        if (!others) continue;
        n_whole += (size_t)__builtin_ctzll(others) / 8;
        break;
    }
    n_whole = TV_MIN(n_whole, text.size);
    if (n_whole == 0 || n_whole > MAX_DIGITS || (text.bytes[0] == '0' && n_whole > 1)) return false;
    *out = (struct numeral){.n_whole = (unsigned)n_whole};
    if (!add_digits(text.bytes, n_whole, &out->units)) return false;
    if (n_whole == text.size) return out->units <= INT64_MAX;

    const size_t n_decimals = text.size - n_whole - 1;
    out->n_decimals = (unsigned)n_decimals;
    return decimal_mark && text.bytes[n_whole] == decimal_mark && n_decimals > 0 &&
           n_decimals <= MAX_DECIMALS && add_digits(text.bytes + n_whole + 1, n_decimals, &out->units);
}

TV_INLINE bool store(const struct tv_plain_request *request, size_t i, const struct numeral *numeral,
                     bool is_negative)
{
    if (request->type == TV_NULL) return true;
    if (request->type == TV_FLOAT) {
        const double magnitude = tv_dec_to_float(numeral->units, numeral->n_decimals);
        ((uint64_t *)request->values)[i] = tv_load_u64(&magnitude) | (uint64_t)is_negative << 63;
        return true;
    }
    const unsigned n_missing = request->scale - numeral->n_decimals;
    int64_t units = 0;
    if (n_missing >= TV_COUNT(powers_of_ten) ||
        __builtin_mul_overflow(numeral->units, powers_of_ten[n_missing], &units))
        return false;
    ((int64_t *)request->values)[i] = is_negative ? -units : units;
    return true;
}

TV_INLINE bool loses_digits(const struct tv_plain_request *request, const struct numeral *numeral)
{
    if (numeral->units < FLOAT_EXACT_UNITS || !request->checks_digits) return false;
    if (numeral->n_decimals > 0 && request->allows_extra_digits && numeral->units < TV_UNITS_OF_18_DIGITS)
        return false;
    if (numeral->n_decimals > 0) return !tv_float_gives_back(numeral->units, numeral->n_decimals);
    return numeral->units > FLOAT_EXACT_INTS;
}

/* Reads what the lanes have left. */
static void read_singly(const struct tv_cells *cells, const struct tv_plain_request *request,
                        struct tv_plain_result *out)
{
    unsigned fewest = UINT8_MAX, most = 0, padded = 0, fewest_whole = UINT8_MAX, most_whole = 0, signs = 0;
    bool mark_is_decimal = false;
    for (size_t word = 0; word < TV_COUNT(out->left.words); word++) {
        uint64_t left = 0;
        for (uint64_t bits = out->left.words[word]; bits; bits &= bits - 1) {
            const size_t i = word * 64 + (size_t)__builtin_ctzll(bits);
            const struct tv_text cell = tv_cells_text(cells, i);
            left |= bits & -bits;
            if (cell.size == 0) continue;
            const bool is_negative = cell.bytes[0] == '-';
            const struct tv_text text = {cell.bytes + is_negative, cell.size - is_negative};
            struct numeral numeral;
            if (text.size == 0 || !take_apart(text, request->decimal_mark, &numeral) ||
                (is_negative && numeral.units == 0))
                continue;
            if (loses_digits(request, &numeral) || !store(request, i, &numeral, is_negative)) continue;
            left ^= bits & -bits;
            const unsigned n_decimals = numeral.n_decimals,
                           n_padded = n_decimals * (text.bytes[text.size - 1] == '0');
            fewest = TV_MIN(fewest, n_decimals);
            most = TV_MAX(most, n_decimals);
            padded = TV_MAX(padded, n_padded);
            fewest_whole = TV_MIN(fewest_whole, numeral.n_whole);
            most_whole = TV_MAX(most_whole, numeral.n_whole);
            mark_is_decimal |=
                (n_decimals > 0) & ((n_decimals != 3) | (numeral.n_whole > 3) | (text.bytes[0] == '0'));
            signs |= TV_HAS_QUANTITY | (is_negative ? TV_HAS_MINUS : 0);
            if (n_decimals > 3 && text.bytes[0] == '0' && memcmp(text.bytes + 2, "0000", 4) == 0)
                signs |= TV_HAS_TINY;
        }
        out->left.words[word] = left;
    }
    out->mark_is_decimal |= mark_is_decimal;
    tv_digits_merge(&out->digits,
                    &(struct tv_digits){most_whole > 0, (uint8_t)fewest, (uint8_t)most, (uint8_t)padded,
                                        (uint8_t)fewest_whole, (uint8_t)most_whole, (uint16_t)signs});
}

void tv_plain_read(enum tv_simd_level simd, const struct tv_cells *cells,
                   const struct tv_plain_request *request, struct tv_plain_result *out)
{
    *out = (struct tv_plain_result){.left = tv_cell_set_all(cells->count)};
#if defined(__x86_64__)
    if (simd == TV_SIMD_AVX2 && !tv_simd_has_avx512())
        tv_plain_read_avx2(cells, request, out);
    else if (simd == TV_SIMD_AVX2 && !tv_uniform_read_avx512(cells, request, out))
        tv_plain_read_avx512(cells, request, out);
#else
    (void)simd;
#endif
    if (tv_cell_set_next(&out->left, 0) < TV_MAX_CELLS) read_singly(cells, request, out);
}
