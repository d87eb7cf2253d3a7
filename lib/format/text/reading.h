/* How a column of text is read: decided from its profile, then applied to each value. */
#ifndef TV_FORMAT_TEXT_READING_H
#define TV_FORMAT_TEXT_READING_H

#include "format/text/declare.h"
#include "format/text/lexicon.h"
#include "format/text/profile.h"

struct tv_reading {
    struct tv_field field; /* without name and origin */
    char decimal_mark;
    bool allows_groups;
    bool is_declared;
    enum tv_date_order order;
    const char *layout; /* as declared, or NULL */
    bool is_of_values;  /* for a column that was read as text before */
    bool takes_amounts;
    bool takes_clocks; /* and no dates */

    /* For text that stands for values. */
    bool drops_marks;   /* it is held without thousands marks, and with a decimal point */
    bool checks_values; /* no profile has seen them all */
    bool keeps_words;   /* those for null are text */
    /* For plain text. */
    bool nulls_na; /* NA without quotes is null */
    bool is_close; /* its kind depends on how many of its values are numbers or dates */
};

/* What the rest of the file says about a column such as 1.234, 5.678. */
enum tv_point_doubt {
    TV_POINT_IS_DECIMAL, /* for want of any other sign */
    TV_POINT_IS_SHOWN,
    TV_POINT_DOUBTFUL_BESIDE_INTS, /* 1.234 beside 950 is not settled */
    TV_POINT_DOUBTFUL,
};

enum tv_json_kind {
    TV_JSON_NUMBER = 1,
    TV_JSON_STRING = 2,
    TV_JSON_BOOL = 4,
    TV_JSON_ARRAY = 8,
    TV_JSON_ANY = 15
};

struct tv_evidence {
    const struct tv_profile *profile;
    const struct tv_declaration *declaration;
    const char *const *inputs; /* the names of the inputs in places; NULL if no cause is wanted */
    enum tv_point_doubt doubt;
    bool is_partial;          /* more rows will come than the profile saw */
    char separator;           /* of a delimited file with several columns; else 0 */
    unsigned json_kinds;      /* of the values, if they come from JSON */
    bool quotes_without_need; /* so "" alone does not show that a column is text */
};

/* Whether the values are numbers with either decimal mark, and nothing says which. */
bool tv_evidence_has_two_marks(const struct tv_evidence *evidence);

/* An empty profile for a column so declared; a decimal mark of 0 leaves that to the values. */
struct tv_profile tv_profile_for(const struct tv_declaration *declaration, char decimal_mark);

/* Says false without memory. A declared factor is read as text, and tv_reader_open finds its levels. */
TV_MUST_CHECK bool tv_reading_decide(struct tv_arena *arena, const struct tv_evidence *evidence,
                                     struct tv_reading *out);
/* Whether both give the same values and field, apart from `nullable`. */
bool tv_reading_equal(const struct tv_reading *a, const struct tv_reading *b);

/* Sets the rows of a flat vector from first_row on, borrowing long text. Unless `profile` is NULL or done,
 * also adds the cells to it. At a value that does not fit: bad-input, with err->row set, and the
 * rows before it
 * done. */
TV_MUST_CHECK tv_status tv_reading_convert(const struct tv_reading *reading, const struct tv_cells *cells,
                                           enum tv_simd_level simd, struct tv_profile *profile,
                                           struct tv_vector *vector, size_t first_row, struct tv_error *err);

/* The same for plain text, into a vector of codes. */
TV_MUST_CHECK tv_status tv_reading_code(const struct tv_reading *reading, const struct tv_cells *cells,
                                        struct tv_coding *coding, struct tv_vector *vector, size_t first_row,
                                        struct tv_error *err);

/* Whether text is a value of a type other than text, or a word for null. */
bool tv_reading_takes(const struct tv_reading *reading, struct tv_text text);
/* How the text of a field that has values is read as those. */
struct tv_reading tv_reading_of_values(const struct tv_field *field);

/* Starts the error for a misfit (NULL for a null), without its place: put that in with tv_error_prefix. */
tv_status tv_reading_fail(const struct tv_reading *reading, const struct tv_text *text, struct tv_error *err);

#endif
