/* A receipt's pipeline, globs and paths as text that still holds once the project's folder has moved. */
#ifndef TV_AUDIT_RECEIPT_WORDING_H
#define TV_AUDIT_RECEIPT_WORDING_H

#include "audit/receipt/receipt_text.h"
#include "shell/pipeline.h"

/* Sets the globs: those that the shell expanded into inputs, which the receipt must have already. */
TV_MUST_CHECK tv_status tv_receipt_take_globs(const struct tv_plan *plan, const struct tv_pipeline *pipeline,
                                              struct tv_receipt *receipt, struct tv_error *err);
/* Sets the pipeline and its stages' commands, and makes every path below the build's folder relative. It
 * changes the stages' words, so their run must be over. `redirected` is the file of standard output, or NULL.
 */
TV_MUST_CHECK tv_status tv_receipt_take_words(const struct tv_plan *plan, const struct tv_pipeline *pipeline,
                                              const char *redirected, struct tv_receipt *receipt,
                                              struct tv_error *err);

#endif
