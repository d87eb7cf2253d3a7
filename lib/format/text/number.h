/* Numbers as people write them, with either decimal mark and with thousands marks. */
#ifndef TV_FORMAT_TEXT_NUMBER_H
#define TV_FORMAT_TEXT_NUMBER_H

#include "format/text/cells.h"
#include "value/type.h"

/* What at least one of some numbers shows. */
enum tv_number_sign {
    TV_HAS_EXPONENT = 1,
    TV_HAS_WORD = 1 << 1,     /* NaN or Inf */
    TV_HAS_QUANTITY = 1 << 2, /* it is not grouped like a telephone number or a network address */
    TV_HAS_MINUS = 1 << 3,
    TV_HAS_TINY = 1 << 4,         /* it has no exponent where a float prints with one, as 0.00001 */
    TV_HAS_ODD_FORM = 1 << 5,     /* no spelling prints it so: .5, 3., -0, 1E3, nan */
    TV_HAS_EXTRA_DIGITS = 1 << 6, /* a float would give back other digits */
    TV_HAS_GROUPS = 1 << 7,
    TV_HAS_PROOF = 1 << 8,    /* of its marks, which no code or list would have: 1,234.5 or 1,234,567 */
    TV_HAS_LABEL = 1 << 9,    /* 12e34 */
    TV_HAS_SCIENCE = 1 << 10, /* an exponent that is no label: 1.2e3 or 1e-3 */
};

/* How some numbers are written. A zeroed one describes none. */
struct tv_digits {
    bool any; /* the counts hold; they leave out words, and numbers with an exponent */
    uint8_t fewest_decimals;
    uint8_t most_decimals;
    uint8_t padded_decimals; /* the most, among numbers whose last decimal is 0 */
    uint8_t fewest_whole;    /* digits before the decimal mark */
    uint8_t most_whole;
    uint16_t signs; /* of enum tv_number_sign */
};

void tv_digits_merge(struct tv_digits *into, const struct tv_digits *other);

enum tv_number_verdict {
    TV_NOT_A_NUMBER,
    TV_SOUND_NUMBER,
    /* These can be read as numbers on request, but would lose something. */
    TV_LEADING_ZERO,
    TV_LEADING_PLUS,
    TV_TOO_MANY_DIGITS,
    TV_BEYOND_RANGE,
};

struct tv_number {
    struct tv_digits digits;
    bool has_mark;         /* a point or a comma, in either role */
    bool float_changes;    /* no float is it, not even one that was printed with too many digits */
    uint8_t n_whole_bytes; /* up to the decimal mark */
};

/* Whether it has any mark but a decimal point. */
static inline bool tv_number_has_marks(const struct tv_number *number, char decimal_mark)
{
    return (number->digits.signs & TV_HAS_GROUPS) || (number->has_mark && decimal_mark != '.');
}

/* Whether the float nearest to units * 10^-n_decimals prints with those digits. */
bool tv_float_gives_back(uint64_t units, unsigned n_decimals);
/* Copies a number of at most TV_MAX_MARKED_BYTES without thousands marks and with a decimal point. */
#define TV_MAX_MARKED_BYTES 128
size_t tv_number_drop_marks(struct tv_text text, char decimal_mark, char *plain);

/* Both take trimmed text, and a decimal mark of '.' or ','. */
enum tv_number_verdict tv_number_scan(struct tv_text text, char decimal_mark, struct tv_number *out);
/* For text that scanned as a number: false unless the int, dec or float type holds it. */
bool tv_number_value(struct tv_text text, char decimal_mark, const struct tv_number *number,
                     const struct tv_type *type, union tv_cell *out);

#endif
