#include "base/spool.h"

#include "base/bytes.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/memory_manager.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* Further spools share one file, so that thousands of them do not use up the descriptors. */
#define MOST_OWN_FILES 192

static struct {
    pthread_mutex_t lock;
    size_t n_own;
    size_t n_sharing;
    int shared_fd;
    _Atomic uint64_t shared_size;
} files = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* From `start` on, and up to the next extent, a spool's bytes lie at this offset of its file. */
struct extent {
    uint64_t start;
    uint64_t file_offset;
};

/* The first bytes stay in `memory`. Once an append does not fit there, it and all later ones go to the
 * file. */
struct tv_spool {
    const char *temp_dir;
    size_t memory_bytes;
    pthread_rwlock_t lock; /* guards `memory` and `extents`, which move as they grow, and `fd` */
    struct tv_bytes memory;
    int fd;
    bool shares_file;
    struct extent *extents;
    size_t n_extents;
    size_t capacity;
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

static uint64_t extent_end(const struct tv_spool *spool, size_t index)
{
    return index + 1 < spool->n_extents ? spool->extents[index + 1].start : spool->size;
}

static void close_file(const struct tv_spool *spool)
{
    /* Where no holes can be made, the room comes back when the file is closed. */
    for (size_t i = 0; spool->shares_file && i < spool->n_extents; i++)
        if (fallocate(spool->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                      (off_t)spool->extents[i].file_offset,
                      (off_t)(extent_end(spool, i) - spool->extents[i].start)))
            break;
    pthread_mutex_lock(&files.lock);
    files.n_own -= !spool->shares_file;
    if (!spool->shares_file || --files.n_sharing == 0) close(spool->fd);
    pthread_mutex_unlock(&files.lock);
}

void tv_spool_free(struct tv_spool *spool)
{
    if (!spool) return;
    if (spool->fd >= 0) close_file(spool);
    tv_free(spool->extents);
    tv_bytes_release(&spool->memory);
    pthread_rwlock_destroy(&spool->lock);
    tv_free(spool);
}

static tv_status fail(const struct tv_spool *spool, const char *action, struct tv_error *err)
{
    tv_fail_errno(err, "cannot %s a temporary file in \"%s\"", action, spool->temp_dir);
    return tv_hint(err, "TMPDIR names the folder for temporary files");
}

static int create_file(const char *temp_dir)
{
    char path[PATH_MAX + TV_FILE_NAME_BYTES];
    snprintf(path, PATH_MAX, "%s/", temp_dir);
    const int fd = tv_file_create_unique(path, strlen(path), 0600);
    if (fd < 0 || unlink(path) == 0) return fd;
    close(fd);
    return -1;
}

static tv_status open_file(struct tv_spool *spool, struct tv_error *err)
{
    pthread_mutex_lock(&files.lock);
    spool->shares_file = files.n_own == MOST_OWN_FILES;
    spool->fd = spool->shares_file && files.n_sharing > 0 ? files.shared_fd : create_file(spool->temp_dir);
    const tv_status status = spool->fd < 0 ? fail(spool, "create", err) : TV_OK;
    if (status == TV_OK && !spool->shares_file) {
        files.n_own++;
    } else if (status == TV_OK && files.n_sharing++ == 0) {
        files.shared_fd = spool->fd;
        files.shared_size = 0;
    }
    pthread_mutex_unlock(&files.lock);
    return status;
}

/* Where bytes lie in a file; `fd` is negative if they lie in memory. */
struct place {
    int fd;
    uint64_t offset;
    uint64_t n_bytes;
};

/* Claims the next n_bytes, and fills them if they lie in memory. */
static tv_status claim(struct tv_spool *spool, const void *bytes, size_t n_bytes, struct place *out,
                       struct tv_error *err)
{
    if (spool->fd < 0 && n_bytes <= spool->memory_bytes - spool->memory.size) {
        tv_bytes_add(&spool->memory, bytes, n_bytes);
        TV_NEED(!spool->memory.failed, err);
    } else if (n_bytes > 0) {
        if (spool->fd < 0) TV_TRY(open_file(spool, err));
        TV_NEED(tv_reserve(&spool->extents, &spool->capacity, spool->n_extents + 1, sizeof *spool->extents),
                err);
        const struct extent next = {spool->size, spool->shares_file
                                                     ? atomic_fetch_add(&files.shared_size, n_bytes)
                                                     : spool->size - spool->memory.size};
        const struct extent *const last = spool->n_extents > 0 ? &spool->extents[spool->n_extents - 1] : NULL;
        if (!last || next.file_offset - last->file_offset != next.start - last->start)
            spool->extents[spool->n_extents++] = next;
        *out = (struct place){spool->fd, next.file_offset, n_bytes};
    }
    spool->size += n_bytes;
    return TV_OK;
}

tv_status tv_spool_append(struct tv_spool *spool, const void *bytes, size_t n_bytes, uint64_t *offset,
                          struct tv_error *err)
{
    struct place place = {.fd = -1};
    pthread_rwlock_wrlock(&spool->lock);
    if (offset) *offset = spool->size;
    const tv_status status = claim(spool, bytes, n_bytes, &place, err);
    pthread_rwlock_unlock(&spool->lock);
    if (place.fd >= 0 && !tv_file_write(place.fd, place.offset, bytes, n_bytes))
        return fail(spool, "write", err);
    return status;
}

/* Finds as many of these bytes as lie together, and copies them if they lie in memory. */
static struct place locate(const struct tv_spool *spool, uint64_t offset, void *buffer, size_t n_bytes)
{
    if (offset >= spool->size) return (struct place){.fd = -1};
    if (offset < spool->memory.size) {
        n_bytes = TV_MIN(n_bytes, spool->memory.size - offset);
        memcpy(buffer, spool->memory.data + offset, n_bytes);
        return (struct place){-1, 0, n_bytes};
    }
    size_t index = 0;
    for (size_t n_left = spool->n_extents; n_left > 1; n_left -= n_left / 2)
        if (spool->extents[index + n_left / 2].start <= offset) index += n_left / 2;
    const struct extent extent = spool->extents[index];
    return (struct place){spool->fd, extent.file_offset + offset - extent.start,
                          TV_MIN(n_bytes, extent_end(spool, index) - offset)};
}

tv_status tv_spool_read_at(struct tv_spool *spool, uint64_t offset, void *buffer, size_t n_bytes,
                           struct tv_error *err)
{
    for (size_t n_done = 0; n_done < n_bytes;) {
        char *const rest = (char *)buffer + n_done;
        pthread_rwlock_rdlock(&spool->lock);
        const struct place place = locate(spool, offset + n_done, rest, n_bytes - n_done);
        pthread_rwlock_unlock(&spool->lock);
        const ssize_t n_read = place.fd < 0 ? (ssize_t)place.n_bytes
                                            : tv_file_read_at(place.fd, place.offset, rest, place.n_bytes);
        if (n_read >= 0 && (place.n_bytes == 0 || n_read != (ssize_t)place.n_bytes)) errno = ENODATA;
        if (place.n_bytes == 0 || n_read != (ssize_t)place.n_bytes) return fail(spool, "read", err);
        n_done += place.n_bytes;
    }
    return TV_OK;
}

uint64_t tv_spool_size(const struct tv_spool *spool)
{
    return spool->size;
}
