/* A table written as many files. */
#ifndef TV_EXEC_SPLIT_H
#define TV_EXEC_SPLIT_H

#include "exec/ops.h"

/* A part ends with its key, or after rows_per_part rows. */
struct tv_split_request {
    struct tv_columns keys;
    uint64_t rows_per_part;
    const struct tv_schema *schema; /* of the files: the flow's first columns */
    tv_writer_opener *open_writer;
    const struct tv_write_options *options;
    bool sizes_decimals; /* the format gives a dec its precision by its values, so all must be seen first */
    /* Opens the output of a part, given its first row. The caller commits it, and closes it in any case. It
     * may be NULL for a writer that needs none. */
    tv_status (*open_output)(void *state, const struct tv_batch *batch, size_t row, struct tv_output **out,
                             struct tv_error *err);
    void *state;
};

/* Opens the parts in order, one thread at a time, and has only a few unfinished at once. */
TV_MUST_CHECK tv_status tv_flow_split(const struct tv_exec *exec, struct tv_flow *flow,
                                      const struct tv_split_request *request, struct tv_error *err);

#endif
