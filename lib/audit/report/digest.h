/* The digest of a table: SHA-256 of its names, types and values, as tv-audit(1) defines it. */
#ifndef TV_AUDIT_REPORT_DIGEST_H
#define TV_AUDIT_REPORT_DIGEST_H

#include "base/sha256.h"
#include "exec/flow.h"

/* Adds a step that takes in the rows that pass. It fills in the result once the flow has ended. */
TV_MUST_CHECK tv_status tv_flow_digest(const struct tv_exec *exec, struct tv_flow **flow,
                                       struct tv_hex *result, struct tv_error *err);

#endif
