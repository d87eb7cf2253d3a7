#include "base/spool.h"

#include "base/bytes.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/memory_manager.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* The first bytes stay in `memory`. Once an append does not fit there, it and all later ones go to the
 * file. */
struct tv_spool {
    const char *temp_dir;
    size_t memory_bytes;
    pthread_rwlock_t lock; /* guards `memory`, which moves as it grows, and `fd` */
    struct tv_bytes memory;
    int fd;
    _Atomic uint64_t size;
};

struct tv_spool *tv_spool_new(const struct tv_context *context, size_t memory_bytes)
{
    const size_t granted = tv_memory_grant(context, TV_MEMORY_BUFFER);
    struct tv_spool *spool = tv_alloc(1, sizeof *spool);
    if (spool)
        *spool = (struct tv_spool){.temp_dir = context->settings.temp_dir,
                                   .memory_bytes = TV_MIN(memory_bytes, granted),
                                   .lock = PTHREAD_RWLOCK_INITIALIZER,
                                   .fd = -1};
    return spool;
}

void tv_spool_free(struct tv_spool *spool)
{
    if (!spool) return;
    if (spool->fd >= 0) close(spool->fd);
    tv_bytes_release(&spool->memory);
    pthread_rwlock_destroy(&spool->lock);
    tv_free(spool);
}

static tv_status fail(const struct tv_spool *spool, const char *action, struct tv_error *err)
{
    tv_fail_errno(err, "cannot %s a temporary file in \"%s\"", action, spool->temp_dir);
    return tv_hint(err, "TMPDIR names the folder for temporary files");
}

static tv_status create_file(struct tv_spool *spool, struct tv_error *err)
{
    char path[PATH_MAX + TV_FILE_NAME_BYTES];
    snprintf(path, PATH_MAX, "%s/", spool->temp_dir);
    spool->fd = tv_file_create_unique(path, strlen(path), 0600);
    return spool->fd < 0 || unlink(path) ? fail(spool, "create", err) : TV_OK;
}

/* Claims the next n_bytes, and fills them if they lie in memory; else sets `fd`. */
static tv_status claim(struct tv_spool *spool, const void *bytes, size_t n_bytes, int *fd,
                       struct tv_error *err)
{
    if (spool->fd < 0 && n_bytes <= spool->memory_bytes - spool->memory.size) {
        tv_bytes_add(&spool->memory, bytes, n_bytes);
        TV_NEED(!spool->memory.failed, err);
    } else if (spool->fd < 0) {
        TV_TRY(create_file(spool, err));
    }
    *fd = spool->fd;
    spool->size += n_bytes;
    return TV_OK;
}

tv_status tv_spool_append(struct tv_spool *spool, const void *bytes, size_t n_bytes, uint64_t *offset,
                          struct tv_error *err)
{
    int fd = -1;
    pthread_rwlock_wrlock(&spool->lock);
    const uint64_t start = spool->size, file_offset = start - spool->memory.size;
    const tv_status status = claim(spool, bytes, n_bytes, &fd, err);
    pthread_rwlock_unlock(&spool->lock);
    if (offset) *offset = start;
    if (fd >= 0 && !tv_file_write(fd, file_offset, bytes, n_bytes)) return fail(spool, "write", err);
    return status;
}

tv_status tv_spool_read_at(struct tv_spool *spool, uint64_t offset, void *buffer, size_t n_bytes,
                           struct tv_error *err)
{
    pthread_rwlock_rdlock(&spool->lock);
    const int fd = spool->fd;
    const size_t n_held = spool->memory.size,
                 n_copied = offset < n_held ? TV_MIN(n_bytes, n_held - offset) : 0;
    if (n_copied) memcpy(buffer, spool->memory.data + offset, n_copied);
    pthread_rwlock_unlock(&spool->lock);
    if (n_copied == n_bytes) return TV_OK;

    const ssize_t n_read =
        tv_file_read_at(fd, offset + n_copied - n_held, (char *)buffer + n_copied, n_bytes - n_copied);
    if (n_read == (ssize_t)(n_bytes - n_copied)) return TV_OK;
    if (n_read >= 0) errno = ENODATA;
    return fail(spool, "read", err);
}

uint64_t tv_spool_size(const struct tv_spool *spool)
{
    return spool->size;
}
