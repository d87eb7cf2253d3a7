/* Read options are applied or refused, never ignored. */
#ifndef TV_DATASET_OPTIONS_H
#define TV_DATASET_OPTIONS_H

#include "format/reader.h"

/* The name of the first option given that only delimited text has a use for, or NULL. */
const char *tv_read_option_for_delimited(const struct tv_read_options *options);
/* Whether the options can change a table that already has types. */
bool tv_read_options_retype(const struct tv_read_options *options);
/* The options that every input of a tool shares, without those that describe one file. */
struct tv_read_options tv_read_options_shared(const struct tv_read_options *options);

/* Refuses a word of --null that looks like a list, and takes the quotes off one that has them. */
TV_MUST_CHECK tv_status tv_read_options_settle_nulls(struct tv_arena *arena, struct tv_strings *nulls,
                                                     struct tv_error *err);

#endif
