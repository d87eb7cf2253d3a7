/* Several inputs as one table, stacked by column name. */
#ifndef TV_DATASET_STACK_H
#define TV_DATASET_STACK_H

#include "dataset/hive.h"

struct tv_opened {
    struct tv_input *input;
    struct tv_reader *reader;
};

/* There is an input for each path. The keys, still as text, follow their columns, and stand in where a file
 * lacks a column of their name. Follows the options `source_column` and `share`. The inputs outlive the
 * stack, which needs no closing. */
TV_MUST_CHECK tv_status tv_stack_open(const struct tv_context *context, struct tv_arena *arena,
                                      const struct tv_opened *opened, struct tv_strings paths,
                                      struct tv_hive_keys keys, const struct tv_read_options *options,
                                      struct tv_reader **out, struct tv_error *err);

/* Whether --type and --schema name nothing but keys, which the stack has typed so. */
bool tv_stack_types_only_keys(const struct tv_reader *reader);

#endif
