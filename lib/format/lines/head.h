/* What the options and the first lines say of a format of lines: its layout, its names and its first row. */
#ifndef TV_FORMAT_LINES_HEAD_H
#define TV_FORMAT_LINES_HEAD_H

#include "format/csv/head.h"

/* Whether the options name a layout, whatever the input's name or first bytes suggest. */
bool tv_options_name_layout(const struct tv_read_options *options);

/* As tv_csv_read_head, for such options or --from lines or logfmt. */
TV_MUST_CHECK tv_status tv_lines_read_head(struct tv_context *context, struct tv_arena *arena,
                                           struct tv_input *input, const struct tv_read_options *options,
                                           struct tv_csv_head *out, struct tv_error *err);

#endif
