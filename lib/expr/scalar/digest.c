#include "expr/function.h"
#include "expr/scalar/text.h"

#include <nettle/base16.h>
#include <nettle/md5.h>
#include <nettle/sha1.h>
#include <nettle/sha2.h>

enum algorithm { SHA256, SHA1, MD5 };

/* Returns the size of the hash. */
static size_t hash(enum algorithm algorithm, struct tv_span text, uint8_t *out)
{
    const uint8_t *const bytes = (const uint8_t *)text.data;
    if (algorithm == SHA256) {
        struct sha256_ctx state;
        sha256_init(&state);
        sha256_update(&state, text.size, bytes);
        sha256_digest(&state, SHA256_DIGEST_SIZE, out);
        return SHA256_DIGEST_SIZE;
    }
    if (algorithm == SHA1) {
        struct sha1_ctx state;
        sha1_init(&state);
        sha1_update(&state, text.size, bytes);
        sha1_digest(&state, SHA1_DIGEST_SIZE, out);
        return SHA1_DIGEST_SIZE;
    }
    struct md5_ctx state;
    md5_init(&state);
    md5_update(&state, text.size, bytes);
    md5_digest(&state, MD5_DIGEST_SIZE, out);
    return MD5_DIGEST_SIZE;
}

static tv_status hash_rows(const struct tv_call *call, struct tv_error *err)
{
    TV_EACH_ROW (call, row) {
        uint8_t digest[SHA256_DIGEST_SIZE];
        char hex[BASE16_ENCODE_LENGTH(sizeof digest)];
        const size_t n_bytes = hash((enum algorithm)call->bound->variant, tv_arg_text(call, 0, row), digest);
        base16_encode_update(hex, n_bytes, digest);
        TV_NEED(tv_vector_set_text(call->out, row, hex, BASE16_ENCODE_LENGTH(n_bytes)), err);
    }
    return TV_OK;
}

static const struct tv_scalar_class class = {"p", TV_STR, .kernel = hash_rows};

static const struct tv_function functions[] = {
    {"sha256", "x", "the SHA-256 of x as it is printed, in hexadecimal", TV_SCALAR, 1, 1, 0, &class, SHA256},
    {"sha1", "x", "the same with SHA-1", TV_SCALAR, 1, 1, 0, &class, SHA1},
    {"md5", "x", "the same with MD5", TV_SCALAR, 1, 1, 0, &class, MD5},
};

const struct tv_family tv_digest_family = {"Hash", TV_COUNT(functions), functions};
