#include "base/sha256.h"

#include "base/file.h"
#include "base/memory.h"

#include <fcntl.h>
#include <nettle/base16.h>
#include <unistd.h>

#define READ_BYTES ((size_t)256 << 10)

struct tv_hex tv_hash_finish(struct sha256_ctx *state)
{
    uint8_t hash[SHA256_DIGEST_SIZE];
    struct tv_hex hex = {0};
    sha256_digest(state, sizeof hash, hash);
    base16_encode_update(hex.text, sizeof hash, hash);
    return hex;
}

struct tv_hex tv_hash_text(const char *text)
{
    struct sha256_ctx state;
    sha256_init(&state);
    sha256_update(&state, strlen(text), (const uint8_t *)text);
    return tv_hash_finish(&state);
}

tv_status tv_hash_file(const char *path, const atomic_bool *stop, struct tv_hex *hash, uint64_t *n_bytes,
                       struct tv_error *err)
{
    TV_AUTO_FREE uint8_t *buffer = tv_alloc(READ_BYTES, 1);
    TV_NEED(buffer, err);
    const int fd = tv_file_open(path, O_RDONLY, 0);
    if (fd < 0) return tv_fail_errno(err, "cannot open %s", path);
    struct sha256_ctx state;
    sha256_init(&state);
    ssize_t n_read = 0;
    for (*n_bytes = 0; !*stop && (n_read = tv_file_read_some(fd, buffer, READ_BYTES)) > 0;
         *n_bytes += (uint64_t)n_read)
        sha256_update(&state, (size_t)n_read, buffer);
    const tv_status status = n_read < 0 ? tv_fail_errno(err, "cannot read %s", path) : TV_OK;
    close(fd);
    *hash = tv_hash_finish(&state);
    return status;
}
