/* Receipts: what a pipeline read and wrote, as JSON from which tv-audit verify can run it again. */
#ifndef TV_AUDIT_RECEIPT_RECEIPT_H
#define TV_AUDIT_RECEIPT_RECEIPT_H

#include "shell/pipeline.h"

/* Each takes a pipeline that tv_pipeline_lower has lowered into the plan, and that has not been rewritten. */

/* The file that it writes as a whole, or the template of its files, or NULL. */
TV_MUST_CHECK tv_status tv_receipt_output(struct tv_arena *arena, const struct tv_pipeline *pipeline,
                                          const char **out, struct tv_error *err);
/* Fails unless every input is a regular file other than `output`, which may be NULL. Opens nothing. */
TV_MUST_CHECK tv_status tv_receipt_check(const struct tv_pipeline *pipeline, const char *output,
                                         struct tv_error *err);

struct tv_receipt_request {
    const char *path;
    const char *folder; /* of the run, from that for which the receipt is kept; or NULL */
    bool has_digest;    /* even where the output's hash can stand for the table */
    /* NULL to run the stages here and as written. Any other way leaves them uncounted. */
    tv_status (*run)(void *state, struct tv_plan *plan, const struct tv_pipeline *pipeline,
                     struct tv_error *err);
    void *state;
};

/* Makes the folder of receipts if need be, and gives the request its place there for this output. */
TV_MUST_CHECK tv_status tv_receipt_make_place(const struct tv_context *context, struct tv_arena *arena,
                                              const char *output, struct tv_receipt_request *request,
                                              struct tv_error *err);
/* Takes the place of tv_verb_run, and then writes the receipt. After a failure it writes none. The caller
 * blames the stage. */
TV_MUST_CHECK tv_status tv_receipt_run(struct tv_plan *plan, const struct tv_pipeline *pipeline,
                                       const struct tv_receipt_request *request, struct tv_error *err);

#endif
