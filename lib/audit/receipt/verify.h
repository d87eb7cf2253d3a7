/* Holding a receipt against its inputs and a new run. */
#ifndef TV_AUDIT_RECEIPT_VERIFY_H
#define TV_AUDIT_RECEIPT_VERIFY_H

#include "audit/report.h"

/* Runs each receipt's pipeline again, and writes a row for each of its checks up to the first that fails. */
TV_MUST_CHECK tv_status tv_audit_verify(const struct tv_audit *audit, struct tv_strings paths, bool *differs,
                                        struct tv_error *err);

#endif
