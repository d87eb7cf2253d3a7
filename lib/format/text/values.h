/* Between text that stands for values and those values: see column/text_facts.h. */
#ifndef TV_FORMAT_TEXT_VALUES_H
#define TV_FORMAT_TEXT_VALUES_H

#include "format/text/reading.h"

/* Takes n_rows in any form but packed, and gives a flat vector. A misfit is bad-input, with err->row set. */
TV_MUST_CHECK tv_status tv_text_read(const struct tv_reading *reading, struct tv_vector *text, size_t n_rows,
                                     enum tv_simd_level simd, struct tv_vector **out, struct tv_error *err);
/* Adds such rows to a profile, at places from first_place on. */
TV_MUST_CHECK tv_status tv_text_profile(struct tv_profile *profile, struct tv_vector *text, size_t n_rows,
                                        uint64_t first_place, enum tv_simd_level simd, struct tv_error *err);
/* The text of such rows, as a file would show them. NULL without memory. */
TV_MUST_CHECK struct tv_vector *tv_text_print(const struct tv_field *field, struct tv_vector *values,
                                              size_t n_rows);

/* Whether text reads as one of the values that a field stands for, or as a null. */
bool tv_text_is_among_values(tv_str text, const struct tv_field *field);

/* Whether tv_values_convert has anything to do. */
bool tv_values_differ(const struct tv_field *from, const struct tv_field *to);
/* Converts unpacked rows to a field that column/unify.h gave for theirs, or that is of their values, or to
 * text. A value that does not fit sets err->row. */
TV_MUST_CHECK tv_status tv_values_convert(struct tv_vector *vector, size_t n_rows,
                                          const struct tv_field *from, const struct tv_field *to,
                                          enum tv_simd_level simd, struct tv_vector **out,
                                          struct tv_error *err);

#endif
