/* What a streaming step does at a bad row: it finds the first one, sends the rows before it, and fails. */
#ifndef TV_EXEC_FAULT_H
#define TV_EXEC_FAULT_H

#include "exec/flow.h"

/* Changes the batch in place. On failure it must be able to start again, and a bad row is in err->row, as a
 * place among the selected rows. */
typedef tv_status tv_batch_change(struct tv_op *op, void *local, struct tv_batch *batch,
                                  struct tv_error *err);

TV_MUST_CHECK tv_status tv_change_and_push(const struct tv_exec *exec, tv_batch_change *change,
                                           struct tv_op *op, void *local, struct tv_batch *batch,
                                           struct tv_receiver *next, struct tv_error *err);

/* The same for tv_batch_load. A batch without selected rows is dropped. */
TV_MUST_CHECK tv_status tv_load_and_push(struct tv_batch *batch, const bool *wanted, struct tv_receiver *next,
                                         struct tv_error *err);

/* Puts the origin of the selected row at err->row, if it has one, before the message. */
void tv_error_name_origin(const struct tv_exec *exec, struct tv_batch *batch, struct tv_error *err);

#endif
