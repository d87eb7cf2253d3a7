/* The digest of a table: SHA-256 of its names, types and values, as tv-audit(1) defines it. */
#ifndef TV_AUDIT_REPORT_DIGEST_H
#define TV_AUDIT_REPORT_DIGEST_H

#include "exec/flow.h"

struct tv_hex {
    char text[65];
};

/* Adds a step that takes in the rows that pass. It fills in the result once the flow has ended. */
TV_MUST_CHECK tv_status tv_flow_digest(const struct tv_exec *exec, struct tv_flow **flow,
                                       struct tv_hex *result, struct tv_error *err);

/* SHA-256 of a file's bytes as they are stored, and their number. */
TV_MUST_CHECK tv_status tv_hash_file(const char *path, struct tv_hex *hash, uint64_t *n_bytes,
                                     struct tv_error *err);

/* SHA-256 of the text, without its NUL. */
struct tv_hex tv_hash_text(const char *text);

#endif
