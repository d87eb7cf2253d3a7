/* Dates and times whose layout is not given: 2022-04-28T09:30:00Z, 28/04/2022, Apr 28, 2022 9:30 AM. */
#ifndef TV_FORMAT_TEXT_STAMP_H
#define TV_FORMAT_TEXT_STAMP_H

#include "format/text/cells.h"
#include "value/layout.h"
#include "value/type.h"

#define TV_STAMP_MAX_BYTES 56
#define TV_STAMP_N_PARTS 6 /* three of the date as written, then hour, minute and second */

enum tv_date_order { TV_YMD, TV_DMY, TV_MDY, TV_N_DATE_ORDERS };

/* What all the values of a column must share. */
struct tv_stamp_family {
    char gap;           /* between the parts of the date */
    bool has_comma;     /* before the year */
    bool has_offset;    /* from UTC */
    bool short_year;    /* of two digits */
    uint8_t named_part; /* which part is a month's name, from 1; else 0 */
    uint8_t orders;     /* a bit for each tv_date_order that the widths of the parts allow */
};

/* What may differ between them. A column's style is the union of its values' styles. */
enum tv_stamp_style {
    TV_STAMP_UNPADDED = 1, /* four bits: a part of the date, or the hour, has one digit */
    TV_STAMP_LONG_NAME = 1 << 4,
    TV_STAMP_CLOCK = 1 << 5,
    TV_STAMP_JOINED_BY_T = 1 << 6,
    TV_STAMP_SECONDS = 1 << 7,
    TV_STAMP_12_HOURS = 1 << 8,
    TV_STAMP_SPACED_OFFSET = 1 << 9,
    TV_STAMP_Z = 1 << 10,
    TV_STAMP_UTC = 1 << 11,
    TV_STAMP_OFFSET_COLON = 1 << 12,
    TV_STAMP_OFFSET_MINUTES = 1 << 13,
    TV_STAMP_SHORT_NAME = 1 << 14, /* of a month that has a longer one */
    TV_STAMP_ODD_FORM = 1 << 15,   /* no layout prints it so: APR, 9:30pm, -00:00 */
    TV_STAMP_PADDED = 1 << 16,     /* four bits: a part of the date, or the hour, may have a leading zero */
};

/* The styles that one layout gives to all its values or to none. */
#define TV_STAMP_OF_LAYOUT (TV_STAMP_SHORT_NAME - TV_STAMP_CLOCK)

/* Where the digits lie in one value. A zeroed form matches nothing. */
struct tv_stamp_form {
    struct tv_stamp_family family;
    unsigned style;
    struct tv_stamp_digits {
        uint8_t at;
        uint8_t count;
    } parts[TV_STAMP_N_PARTS], fraction, offset_hours, offset_minutes;
    uint8_t named_month;
    bool is_afternoon;
    bool is_west;
    bool is_iso; /* the date is laid out as 2022-04-28 is */

    /* The value with its digits as '0', and a mask of them, to recognise the next of its kind. */
    size_t size;
    char pattern[TV_STAMP_MAX_BYTES];
    unsigned char digit_mask[TV_STAMP_MAX_BYTES];
};

static inline bool tv_stamp_has_form(struct tv_text text, const struct tv_stamp_form *form)
{
    if (text.size != form->size || text.size < 8) return false;
    uint64_t wrong = 0;
    for (size_t next = 0; next < text.size; next += 8) {
        const size_t at = TV_MIN(next, text.size - 8);
        const uint64_t difference = tv_load_u64(text.bytes + at) ^ tv_load_u64(form->pattern + at);
        const uint64_t digits = tv_load_u64(form->digit_mask + at);
        /* A digit differs from '0' by less than 10, and any other byte not at all. */
        wrong |= (difference & ~(digits & 0x0f0f0f0f0f0f0f0f)) |
                 ((difference + (digits & 0x0606060606060606)) & 0x1010101010101010);
    }
    return wrong == 0;
}

/* The TV_STAMP_PADDED bits of text of this form. */
static inline unsigned tv_stamp_padding(const char *text, const struct tv_stamp_form *form)
{
    unsigned bits = 0;
    for (unsigned part = 0; part < 4; part++)
        bits |=
            (unsigned)(form->parts[part].count == 2 && (form->is_iso || text[form->parts[part].at] == '0'))
            << part;
    return bits * TV_STAMP_PADDED;
}

/* Makes *form that of the trimmed text, quickly if it already is; false if the text has none. */
bool tv_stamp_match(struct tv_text text, struct tv_stamp_form *form);
/* Reads text of this form; false unless that gives a real date and time. */
bool tv_stamp_read(const char *text, const struct tv_stamp_form *form, enum tv_date_order order,
                   struct tv_parsed_time *out);

/* Whether text starts like a date of any other form: 05jan2024, 12/2023, Monday, March 25. */
bool tv_stamp_resembles(struct tv_text text);
/* Whether a word is the English name of a month, or short for one. */
bool tv_is_month(struct tv_text word);

/* The same two for a time of day alone, such as 9:30 or 2:15:07 PM, which is read as one of 1970-01-01. */
bool tv_clock_match(struct tv_text text, struct tv_stamp_form *form);
bool tv_clock_read(const char *text, const struct tv_stamp_form *form, struct tv_parsed_time *out);

/* As a value of a date or time type; false if that would lose something. */
static inline bool tv_stamp_value(const struct tv_parsed_time *parsed, const struct tv_type *type,
                                  int64_t *out)
{
    if (parsed->has_offset != type->utc) return false;
    if (type->id == TV_TIME) return tv_moment_to_units(parsed->moment, type->scale, out);
    *out = parsed->moment.seconds / TV_SECONDS_PER_DAY;
    return parsed->moment.seconds % TV_SECONDS_PER_DAY == 0 && parsed->moment.nanoseconds == 0;
}

/* Appends the layout that writes such values. */
void tv_stamp_layout(struct tv_bytes *out, const struct tv_stamp_family *family, unsigned style,
                     enum tv_date_order order, bool has_fraction);
void tv_clock_layout(struct tv_bytes *out, unsigned style, bool has_fraction);

#endif
