/* What a column's text says about its type. Profiles of parts of a column merge into the profile of the
 * whole, however it was divided, provided that each part saw its values in rising order of place. */
#ifndef TV_FORMAT_TEXT_PROFILE_H
#define TV_FORMAT_TEXT_PROFILE_H

#include "format/text/plain.h"
#include "format/text/stamp.h"

/* The first value of some kind. */
struct tv_witness {
    uint64_t place; /* 0 while there is none */
    uint8_t size;
    char text[39]; /* ends in "..." where cut */
};

enum tv_witness_kind {
    TV_NOT_POINT_NUMBER, /* is no number, with a point as the decimal mark */
    TV_NOT_COMMA_NUMBER,
    TV_NOT_DATE,                                      /* one for each tv_date_order */
    TV_OTHER_FAMILY = TV_NOT_DATE + TV_N_DATE_ORDERS, /* is a date unlike the first */
    TV_FIRST_VALUE,
    TV_FIRST_MARKED, /* is a number with a point or comma */
    TV_FLOAT_CHANGES,
    TV_N_WITNESSES
};

#define TV_N_DECIMAL_MARKS 2
#define TV_DECIMAL_MARKS ".," /* in the order of their witnesses */

enum tv_bool_style { TV_BOOL_LOWER = 1, TV_BOOL_UPPER = 2, TV_BOOL_TITLE = 4, TV_NOT_BOOL = 8 };

/* A zeroed profile has seen nothing. Set the first two members before it does. */
struct tv_profile {
    enum tv_type_id declared; /* by the user, or null. A declared number may be written as 007 or +7. */
    char decimal_mark;        /* likewise, or 0 */

    bool has_null;
    bool has_null_word;
    uint8_t bool_styles;
    struct tv_digits numbers[TV_N_DECIMAL_MARKS];
    struct tv_stamp_family family;
    unsigned stamp_style;
    struct tv_digits fractions; /* of seconds */
    int16_t offset_minutes;     /* of the first value */
    bool offsets_differ;
    struct tv_resemblance { /* of the first values, which tell a near miss from ordinary text */
        uint8_t n_values;
        uint8_t n_numbers;
        uint8_t n_dates;
    } resemblance;
    struct tv_witness witnesses[TV_N_WITNESSES];
};

void tv_profile_add_cells(struct tv_profile *profile, const struct tv_cells *cells, enum tv_simd_level simd);
void tv_profile_add_some(struct tv_profile *profile, const struct tv_cells *cells,
                         const struct tv_cell_set *some);
/* For cells that tv_plain_read has just read with this decimal mark. */
void tv_profile_add_plain(struct tv_profile *profile, const struct tv_cells *cells, char decimal_mark,
                          const struct tv_plain_result *plain);
/* Optional: counts a value towards `resemblance`. Give it the first values of an input, in order, until it
 * says false. */
bool tv_profile_sample(struct tv_profile *profile, struct tv_text text);
void tv_profile_merge(struct tv_profile *into, const struct tv_profile *other);

/* Whether the column is text whatever else it holds, so that only nulls still matter. */
bool tv_profile_is_text(const struct tv_profile *profile);
/* Whether every value so far is a number, with the decimal mark of this index. */
bool tv_profile_allows_mark(const struct tv_profile *profile, size_t mark);
bool tv_profile_allows_order(const struct tv_profile *profile, enum tv_date_order order);
unsigned tv_profile_count_orders(const struct tv_profile *profile);

enum tv_likeness { TV_LIKE_TEXT, TV_LIKE_NULL, TV_LIKE_NUMBER, TV_LIKE_DATE };
/* What one value looks like on its own. */
enum tv_likeness tv_text_likeness(struct tv_text text);

#endif
