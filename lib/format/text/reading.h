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
};

/* What the rest of the file says about a column such as 1.234, 5.678. */
enum tv_point_doubt {
    TV_POINT_IS_DECIMAL,
    TV_POINT_DOUBTFUL_BESIDE_INTS, /* 1.234 beside 950 is not settled */
    TV_POINT_DOUBTFUL,
};

struct tv_evidence {
    const struct tv_profile *profile;
    const struct tv_declaration *declaration;
    const char *const *inputs; /* the names of the inputs in places */
    enum tv_point_doubt doubt;
    bool is_partial; /* more rows will come than the profile saw */
};

/* An empty profile for a column so declared; a decimal mark of 0 leaves that to the values. */
struct tv_profile tv_profile_for(const struct tv_declaration *declaration, char decimal_mark);

/* Says false without memory. A declared factor is read as text, and tv_reader_open finds its levels. */
TV_MUST_CHECK bool tv_reading_decide(struct tv_arena *arena, const struct tv_evidence *evidence,
                                     struct tv_reading *out);
/* Whether both give the same values and field, apart from `nullable`. */
bool tv_reading_equal(const struct tv_reading *a, const struct tv_reading *b);

/* Sets the rows of a flat vector from first_row on, borrowing long text. Unless `profile` is NULL or the type
 * is text, also adds the cells to it. At a value that does not fit: bad-input, with err->row set, and the
 * rows before it done.
 */
TV_MUST_CHECK tv_status tv_reading_convert(const struct tv_reading *reading, const struct tv_cells *cells,
                                           enum tv_simd_level simd, struct tv_profile *profile,
                                           struct tv_vector *vector, size_t first_row, struct tv_error *err);

/* The same for text, into a vector of codes. */
TV_MUST_CHECK tv_status tv_reading_code(const struct tv_reading *reading, const struct tv_cells *cells,
                                        struct tv_coding *coding, struct tv_vector *vector, size_t first_row,
                                        struct tv_error *err);

/* Starts the error for a misfit (NULL for a null), without its place: put that in with tv_error_prefix. */
tv_status tv_reading_fail(const struct tv_reading *reading, const struct tv_text *text, struct tv_error *err);

#endif
