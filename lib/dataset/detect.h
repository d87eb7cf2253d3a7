/* Tells an input's format from its first bytes and its name. */
#ifndef TV_DATASET_DETECT_H
#define TV_DATASET_DETECT_H

#include "dataset/formats.h"

/* Gives a format that can be read, or says what else the input is. `file_name` is that of its content.
 * Consumes nothing, and waits for no more of a pipe than it needs. */
TV_MUST_CHECK tv_status tv_detect_format(struct tv_input *input, const char *file_name,
                                         const struct tv_read_options *options, const struct tv_format **out,
                                         struct tv_error *err);

/* The error for an input of no bytes. */
tv_status tv_refuse_empty(const struct tv_input *input, struct tv_error *err);

#endif
