/* The values of both sides as 64-bit words, such that a left word compares with a right one exactly as their
 * values do. Numbers are their own words. Text and very wide decs are ranked among the right values. */
#ifndef TV_EXEC_JOIN_WORDS_H
#define TV_EXEC_JOIN_WORDS_H

#include "base/context.h"
#include "column/vector.h"

/* A zeroed one can be released. */
struct tv_word_scale {
    struct tv_vector *ranked; /* the right values in order, or NULL if there is no need */
};

/* Vectors are flat and of one storage. The word of a null row means nothing. */

TV_MUST_CHECK tv_status tv_word_scale_init(struct tv_word_scale *scale, const struct tv_context *context,
                                           struct tv_vector *right, size_t n_rows, uint64_t *words,
                                           struct tv_error *err);
void tv_word_scale_release(struct tv_word_scale *scale);
void tv_word_scale_apply(const struct tv_word_scale *scale, const struct tv_vector *left, size_t n_rows,
                         uint64_t *words);

#endif
