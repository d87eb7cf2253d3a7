/* Reads a text column that has few distinct values straight into codes.
 *
 * The lexicon holds the values of the input's first rows and then never changes, so every batch that has no
 * other value shares one dictionary, and which thread read a batch makes no difference to it. */
#ifndef TV_FORMAT_TEXT_LEXICON_H
#define TV_FORMAT_TEXT_LEXICON_H

#include "base/context.h"
#include "column/vector.h"
#include "format/text/cells.h"

/* A zeroed one is empty. */
struct tv_lexicon {
    struct tv_vector *entries;
    uint16_t *slots; /* a code plus 1, or 0 */
    unsigned slot_bits;
    size_t n_seen;
    size_t n_text_bytes;
    bool has_long_text;
    bool is_given_up; /* there were too many distinct values */
};

/* All say false without memory. */
TV_MUST_CHECK bool tv_lexicon_learn(struct tv_lexicon *lexicon, const struct tv_cells *cells);
/* Whether the values that it has learnt repeat enough to be worth coding. */
bool tv_lexicon_pays(const struct tv_lexicon *lexicon);
void tv_lexicon_release(struct tv_lexicon *lexicon);

/* One batch's column on its way into codes. */
struct tv_coding {
    const struct tv_lexicon *lexicon;
    enum tv_simd_level simd;
    struct tv_lexicon extended; /* from the first value that the lexicon lacks */
};

/* Sets the codes from first_row on, in a vector that was made for the lexicon's entries. A null gets code 0,
 * and goes into `nulls`. */
TV_MUST_CHECK bool tv_coding_add(struct tv_coding *coding, const struct tv_cells *cells,
                                 struct tv_vector *vector, size_t first_row, struct tv_cell_set *nulls);

#endif
