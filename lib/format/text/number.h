/* Numbers as people write them, with either decimal mark and with thousands marks. */
#ifndef TV_FORMAT_TEXT_NUMBER_H
#define TV_FORMAT_TEXT_NUMBER_H

#include "column/type.h"
#include "format/text/cells.h"

/* How some numbers are written. A zeroed one describes none. */
struct tv_digits {
    bool any; /* the four counts hold */
    uint8_t fewest_decimals;
    uint8_t most_decimals;
    uint8_t padded_decimals; /* the most, among numbers whose last decimal is 0 */
    uint8_t most_whole;      /* digits before the decimal mark */
    bool has_exponent;
    bool has_word;     /* NaN or Inf */
    bool has_quantity; /* not all are grouped like a telephone number or a network address */
};

void tv_digits_merge(struct tv_digits *into, const struct tv_digits *other);

enum tv_number_verdict {
    TV_NOT_A_NUMBER,
    TV_SOUND_NUMBER,
    /* These can be read as numbers on request, but would lose something. */
    TV_LEADING_ZERO,
    TV_LEADING_PLUS,
    TV_TOO_MANY_DIGITS,
    TV_LIKE_A_LABEL, /* 4E2 */
    TV_BEYOND_RANGE,
};

struct tv_number {
    struct tv_digits digits;
    bool is_grouped;
    bool has_mark;      /* a point or a comma, in either role */
    bool float_changes; /* a whole number that no float equals */
};

/* Both take trimmed text, and a decimal mark of '.' or ','. */
enum tv_number_verdict tv_number_scan(struct tv_text text, char decimal_mark, struct tv_number *out);
/* For text that scanned as a number: false unless the int, dec or float type holds it. */
bool tv_number_value(struct tv_text text, char decimal_mark, const struct tv_number *number,
                     const struct tv_type *type, union tv_cell *out);

#endif
