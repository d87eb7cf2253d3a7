/* Several inputs as one table, stacked by column name. */
#ifndef TV_DATASET_STACK_H
#define TV_DATASET_STACK_H

#include "format/reader.h"

struct tv_opened {
    struct tv_input *input;
    struct tv_reader *reader;
};

/* Follows the options `source_column` and `share`. The inputs outlive the stack, which needs no
 * closing. */
TV_MUST_CHECK tv_status tv_stack_open(const struct tv_context *context, struct tv_arena *arena,
                                      const struct tv_opened *opened, size_t n_opened,
                                      const struct tv_read_options *options, struct tv_reader **out,
                                      struct tv_error *err);

#endif
