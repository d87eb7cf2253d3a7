/* Holding receipts against their files, and against a new run that writes nothing. */
#ifndef TV_AUDIT_RECEIPT_VERIFY_H
#define TV_AUDIT_RECEIPT_VERIFY_H

#include "audit/report.h"

/* Each path is a receipt, or a file whose chain of receipts is followed. Writes a row for each check. */
TV_MUST_CHECK tv_status tv_audit_verify(const struct tv_audit *audit, struct tv_strings paths,
                                        bool only_hashes, bool *differs, struct tv_error *err);

#endif
