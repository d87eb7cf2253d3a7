/* Read options are applied or refused, never ignored. */
#ifndef TV_DATASET_OPTIONS_H
#define TV_DATASET_OPTIONS_H

#include "format/reader.h"

enum tv_input_kind { TV_DELIMITED_INPUT = 1, TV_SHEET_INPUT = 2, TV_JSON_INPUT = 4, TV_LAID_OUT_INPUT = 8 };

/* The first option that is given and that applies to none of these kinds, or NULL. */
const char *tv_read_option_unused(const struct tv_read_options *options, unsigned kinds);
/* Whether the options can change a table that already has types. */
bool tv_read_options_retype(const struct tv_read_options *options);
/* The options that every input of a tool shares, without those that describe one file. */
struct tv_read_options tv_read_options_shared(const struct tv_read_options *options);

/* Refuses a word of --null that looks like a list, and takes the quotes off one that has them. */
TV_MUST_CHECK tv_status tv_read_options_settle_nulls(struct tv_arena *arena, struct tv_strings *nulls,
                                                     struct tv_error *err);

#endif
