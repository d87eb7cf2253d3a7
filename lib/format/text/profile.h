/* What a column's text says about its type. Profiles of parts of a column merge into the profile of the
 * whole, however it was divided, provided that each part saw its values in rising order of place. */
#ifndef TV_FORMAT_TEXT_PROFILE_H
#define TV_FORMAT_TEXT_PROFILE_H

#include "format/text/plain.h"
#include "format/text/stats.h"

/* The first value of some kind. */
struct tv_witness {
    uint64_t place; /* 0 while there is none */
    uint8_t size;
    char text[39]; /* ends in "..." where cut */
};

/* The place of a witness, with none counting as the last. */
static inline uint64_t tv_witness_reach(const struct tv_witness *witness)
{
    return witness->place ? witness->place : UINT64_MAX;
}

enum tv_witness_kind {
    TV_NOT_POINT_NUMBER, /* is no number, with a point as the decimal mark */
    TV_NOT_COMMA_NUMBER,
    TV_NOT_DATE,                                      /* one for each tv_date_order */
    TV_OTHER_FAMILY = TV_NOT_DATE + TV_N_DATE_ORDERS, /* is a date unlike the first */
    TV_NOT_CLOCK,
    TV_FIRST_VALUE,
    TV_FIRST_MARKED, /* is a number with a point or comma */
    TV_FLOAT_CHANGES,
    TV_FIRST_AMOUNT,
    TV_FIRST_UNIT, /* is an amount with a currency or percent sign */
    TV_OTHER_UNIT,
    TV_N_WITNESSES
};

#define TV_N_DECIMAL_MARKS 2
#define TV_DECIMAL_MARKS ".," /* in the order of their witnesses */

enum tv_bool_style { TV_BOOL_LOWER = 1, TV_BOOL_UPPER = 2, TV_BOOL_TITLE = 4, TV_NOT_BOOL = 8 };

/* A zeroed profile has seen nothing. Set the first three members before it does. */
struct tv_profile {
    enum tv_type_id declared; /* by the user, or null. A declared number may be written as 007 or +7. */
    char decimal_mark;        /* likewise, or 0 */
    bool will_be_probed;      /* in other parts of the input, so that fewer values may show it to be prose */

    bool has_null;
    bool has_null_word;
    bool has_other_null_word; /* than the empty text */
    bool has_na;              /* NA, which may be null even among text */
    bool has_lookalikes;      /* set by the reader: some numbers or bools were stored as text */
    bool is_of_cells;         /* likewise: numbers were stored as such, and only formats spell them apart */
    bool na_is_null;          /* set by the reader, where the file shows that */
    bool is_prose; /* the rows that were tried are text with hardly a number or date, and `stats` counts no
                      more */
    uint8_t bool_styles;
    struct tv_digits numbers[TV_N_DECIMAL_MARKS];
    int32_t unit; /* of the first amount that has one */

    struct tv_stamp_family family;
    unsigned stamp_style;       /* of any value */
    unsigned lacking_style;     /* what some value lacks */
    struct tv_digits fractions; /* of seconds */
    int16_t offset_minutes;     /* of the first value */
    bool offsets_differ;

    struct tv_text_stats stats;
    struct tv_witness witnesses[TV_N_WITNESSES];
};

void tv_profile_add_cells(struct tv_profile *profile, const struct tv_cells *cells, enum tv_simd_level simd);
void tv_profile_add_some(struct tv_profile *profile, const struct tv_cells *cells,
                         const struct tv_cell_set *some);
/* For cells that tv_plain_read has just read with this decimal mark. */
void tv_profile_add_plain(struct tv_profile *profile, const struct tv_cells *cells, char decimal_mark,
                          const struct tv_plain_result *plain);
/* Optional, after the first rows of an input: spares ordinary text any further look. */
void tv_profile_end_sample(struct tv_profile *profile);
void tv_profile_merge(struct tv_profile *into, const struct tv_profile *other);

/* Whether the column is plain text whatever else it holds. */
bool tv_profile_is_text(const struct tv_profile *profile);
/* Whether only nulls still matter. */
static inline bool tv_profile_is_done(const struct tv_profile *profile)
{
    return profile->is_prose || profile->declared == TV_STR;
}
/* Whether tv_plain_read must check the digits of long numbers for it. */
static inline bool tv_profile_checks_digits(const struct tv_profile *profile)
{
    return profile->declared == TV_NULL && !profile->witnesses[TV_FLOAT_CHANGES].place;
}
/* Whether some number is already known not to be the shortest form of a float. */
static inline bool tv_profile_has_extra_digits(const struct tv_profile *profile, char decimal_mark)
{
    return profile->numbers[decimal_mark == ','].signs & TV_HAS_EXTRA_DIGITS;
}
/* Whether every value so far is a number, with the decimal mark of this index. */
bool tv_profile_allows_mark(const struct tv_profile *profile, size_t mark);
bool tv_profile_allows_order(const struct tv_profile *profile, enum tv_date_order order);
static inline bool tv_profile_allows_clocks(const struct tv_profile *profile)
{
    return !profile->witnesses[TV_NOT_CLOCK].place;
}
unsigned tv_profile_count_orders(const struct tv_profile *profile);
/* The decimal mark, and the order, with which the values stay numbers or dates for longest. */
size_t tv_profile_best_mark(const struct tv_profile *profile);
enum tv_date_order tv_profile_best_order(const struct tv_profile *profile);

enum tv_likeness {
    TV_LIKE_TEXT,
    TV_LIKE_NULL,
    TV_LIKE_NUMBER,
    TV_LIKE_DATE,
    TV_LIKE_OTHER_VALUE, /* an amount, a time of day or a bool */
};

/* What one value looks like on its own. */
enum tv_likeness tv_text_likeness(struct tv_text text);
/* Whether it is like text, and no mere dash. */
bool tv_text_has_words(struct tv_text text);

#endif
