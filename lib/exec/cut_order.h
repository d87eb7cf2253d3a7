/* Text that was cut out of other text streams on unseen. Only a step that orders it counts its numbers. */
#ifndef TV_EXEC_CUT_ORDER_H
#define TV_EXEC_CUT_ORDER_H

#include "exec/flow.h"

/* Fails after the last row if the column is mostly numbers or dates, which bytes put in another order. */
TV_MUST_CHECK tv_status tv_flow_check_cut_order(const struct tv_exec *exec, struct tv_flow **flow,
                                                size_t column, struct tv_error *err);

#endif
