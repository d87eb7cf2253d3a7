/* Receipts: what a pipeline read and gave, as JSON from which tv-audit verify can run it again. */
#ifndef TV_AUDIT_RECEIPT_RECEIPT_H
#define TV_AUDIT_RECEIPT_RECEIPT_H

#include "shell/pipeline.h"

/* Both take a pipeline that tv_pipeline_lower has lowered into the plan, and that has not been rewritten. */

/* Fails unless every input is a regular file, which a receipt needs. Opens nothing. */
TV_MUST_CHECK tv_status tv_receipt_check(const struct tv_pipeline *pipeline, struct tv_error *err);

/* Takes the place of tv_verb_run: runs the stages as written, since their counts are the receipt's, and then
 * writes the receipt to `path`. After a failure it writes none. The caller blames the stage. */
TV_MUST_CHECK tv_status tv_receipt_run(struct tv_plan *plan, const struct tv_pipeline *pipeline,
                                       const char *path, struct tv_error *err);

/* For TV_RECEIPTS: makes the folder if need be, and names the receipt in it for this output file. */
TV_MUST_CHECK tv_status tv_receipt_path(struct tv_arena *arena, const char *folder, const char *output,
                                        const char **path, struct tv_error *err);

#endif
