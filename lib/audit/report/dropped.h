/* The rows of a pipeline's one input that have not reached its end. */
#ifndef TV_AUDIT_REPORT_DROPPED_H
#define TV_AUDIT_REPORT_DROPPED_H

#include "exec/flow.h"
#include "format/reader.h"

/* Replaces a flow without columns by a row for each such origin, in order. These are the hidden rows and,
 * where the reader's history vouches for them, the rows that a stage has shed. *is_whole says whether it did.
 * Hidden rows that have no origin come first. */
TV_MUST_CHECK tv_status tv_flow_dropped(const struct tv_exec *exec, struct tv_flow **flow,
                                        const struct tv_reader *reader, bool *is_whole, struct tv_error *err);

#endif
