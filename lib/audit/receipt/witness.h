/* Taking down what a receipt says: the same code for making one and for verifying it. */
#ifndef TV_AUDIT_RECEIPT_WITNESS_H
#define TV_AUDIT_RECEIPT_WITNESS_H

#include "audit/receipt/receipt_text.h"
#include "audit/report/digest.h"
#include "cli/run.h"

/* Sets the receipt's inputs. One that does not exist gets no size and no hash. */
TV_MUST_CHECK tv_status tv_witness_inputs(struct tv_plan *plan, struct tv_strings paths,
                                          struct tv_receipt *receipt, struct tv_error *err);

struct tv_witness {
    struct tv_hex digest;
    struct tv_history history;
};

/* The same plan, which now tells the witness what it does. No reader skips rows, so the counts are whole. */
TV_MUST_CHECK tv_status tv_witness_plan(struct tv_plan *plan, struct tv_witness *witness,
                                        const struct tv_node *root, const struct tv_node **out,
                                        struct tv_error *err);
/* After a run that has seen every row, sets the receipt's stages and digest. */
TV_MUST_CHECK tv_status tv_witness_results(const struct tv_plan *plan, const struct tv_witness *witness,
                                           struct tv_receipt *receipt, struct tv_error *err);

#endif
