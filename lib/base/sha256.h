/* SHA-256, as the text that sha256sum prints. */
#ifndef TV_BASE_SHA256_H
#define TV_BASE_SHA256_H

#include "base/error.h"

#include <nettle/sha2.h>
#include <stdatomic.h>

struct tv_hex {
    char text[2 * SHA256_DIGEST_SIZE + 1];
};

struct tv_hex tv_hash_finish(struct sha256_ctx *state);
/* Without its NUL. */
struct tv_hex tv_hash_text(const char *text);
/* Of a file's bytes as they are stored. Once *stop is set, it returns with a hash of no use. */
TV_MUST_CHECK tv_status tv_hash_file(const char *path, const atomic_bool *stop, struct tv_hex *hash,
                                     uint64_t *n_bytes, struct tv_error *err);

#endif
