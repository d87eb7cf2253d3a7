/* Taking down what a receipt says: the same code for making one and for verifying it. */
#ifndef TV_AUDIT_RECEIPT_WITNESS_H
#define TV_AUDIT_RECEIPT_WITNESS_H

#include "audit/receipt/receipt_text.h"
#include "audit/report/digest.h"
#include "base/output_log.h"
#include "shell/pipeline.h"

/* Sets each file's size and hash from its path. `hashes` has room for them. It allocates in no arena, so it
 * can work beside a run. */
TV_MUST_CHECK tv_status tv_witness_files(const struct tv_context *context, struct tv_receipt_files files,
                                         struct tv_hex *hashes, const atomic_bool *stop,
                                         struct tv_error *err);

/* Set the first member, and whether the log is dry. */
struct tv_witness {
    bool takes_digest;
    struct tv_output_log log;
    struct tv_hex digest;
    struct tv_history history;
};

/* Runs a lowered pipeline as it is written, into its outputs. No reader skips rows, so the counts are whole.
 */
TV_MUST_CHECK tv_status tv_witness_run(struct tv_plan *plan, const struct tv_pipeline *pipeline,
                                       struct tv_witness *witness, struct tv_error *err);
/* The same for the rows of any plan, with no output. */
TV_MUST_CHECK tv_status tv_witness_rows(struct tv_plan *plan, const struct tv_node *root,
                                        struct tv_witness *witness, struct tv_error *err);

/* Sets the receipt's stages, outputs and digest. `redirected` is the file of standard output, or NULL. */
TV_MUST_CHECK tv_status tv_witness_results(const struct tv_plan *plan, const struct tv_witness *witness,
                                           const char *redirected, struct tv_receipt *receipt,
                                           struct tv_error *err);

#endif
