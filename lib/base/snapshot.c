#include "base/snapshot.h"

#include "base/file.h"
#include "base/memory.h"

#include <poll.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define SAMPLE_BYTES ((size_t)4 << 10)
/* An append sets the file's time before its size, and its process may be held up in between. */
#define LONGEST_APPEND_MILLISECONDS 256

static tv_status fail_read(const struct tv_snapshot *snapshot, struct tv_error *err)
{
    return tv_fail_errno(err, "cannot read \"%s\"", snapshot->name);
}

static tv_status fail_changed(const struct tv_snapshot *snapshot, bool shrank, struct tv_error *err)
{
    tv_fail(err, shrank ? TV_ERR_TRUNCATED : TV_ERR_IO, "\"%s\" %s while it was being read", snapshot->name,
            shrank ? "shrank" : "was changed");
    return tv_hint(
        err, "run it again when the file is complete; to replace a file safely, rename a new one onto it");
}

static tv_status read_exactly(const struct tv_snapshot *snapshot, int fd, uint64_t offset, void *buffer,
                              size_t n_bytes, struct tv_error *err)
{
    const ssize_t n_read = tv_file_read_at(fd, offset, buffer, n_bytes);
    if (n_read < 0) return fail_read(snapshot, err);
    return (size_t)n_read == n_bytes ? TV_OK : fail_changed(snapshot, true, err);
}

static tv_status hash_sample(const struct tv_snapshot *snapshot, int fd, const struct tv_sample *sample,
                             uint64_t *hash, struct tv_error *err)
{
    char bytes[SAMPLE_BYTES];
    TV_TRY(read_exactly(snapshot, fd, sample->offset, bytes, sample->n_bytes, err));
    *hash = XXH3_64bits(bytes, sample->n_bytes);
    return TV_OK;
}

tv_status tv_snapshot_init(struct tv_snapshot *snapshot, const char *name, int fd, const struct stat *info,
                           struct tv_error *err)
{
    *snapshot = (struct tv_snapshot){
        .name = name, .size = (uint64_t)info->st_size, .lock = PTHREAD_MUTEX_INITIALIZER, .last_seen = *info};
    /* The end is sampled at once, since a change of length anywhere before it moves it. */
    struct tv_sample *const end = &snapshot->samples[TV_SNAPSHOT_SAMPLES];
    end->n_bytes = TV_MIN(snapshot->size, SAMPLE_BYTES);
    end->offset = snapshot->size - end->n_bytes;
    TV_NEED(snapshot->tail = tv_alloc(end->n_bytes, 1), err);
    TV_TRY(read_exactly(snapshot, fd, end->offset, snapshot->tail, end->n_bytes, err));
    end->hash = XXH3_64bits(snapshot->tail, end->n_bytes);
    return TV_OK;
}

void tv_snapshot_drop_tail(struct tv_snapshot *snapshot)
{
    tv_free(snapshot->tail);
    snapshot->tail = NULL;
}

void tv_snapshot_release(struct tv_snapshot *snapshot)
{
    tv_snapshot_drop_tail(snapshot);
    pthread_mutex_destroy(&snapshot->lock);
}

/* Samples the first bytes that are read of each part of the file. */
static void take_samples(struct tv_snapshot *snapshot, uint64_t offset, const char *bytes, size_t n_bytes)
{
    const uint64_t part_bytes = TV_MAX(snapshot->size / TV_SNAPSHOT_SAMPLES + 1, SAMPLE_BYTES);
    for (uint64_t at = offset, end = offset + n_bytes; at < end; at = (at / part_bytes + 1) * part_bytes) {
        struct tv_sample *const sample = &snapshot->samples[at / part_bytes];
        const size_t n_sampled = TV_MIN(end - at, SAMPLE_BYTES);
        if (n_sampled > sample->n_bytes)
            *sample = (struct tv_sample){at, XXH3_64bits(bytes + (at - offset), n_sampled), n_sampled};
    }
}

static tv_status check_samples(const struct tv_snapshot *snapshot, int fd, struct tv_error *err)
{
    for (size_t i = 0; i < TV_COUNT(snapshot->samples); i++) {
        const struct tv_sample *const sample = &snapshot->samples[i];
        uint64_t hash = sample->hash;
        if (sample->n_bytes > 0) TV_TRY(hash_sample(snapshot, fd, sample, &hash, err));
        if (hash != sample->hash) return fail_changed(snapshot, false, err);
    }
    return TV_OK;
}

static bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* A writer can set the time of modification back, as cp -p does, so a new time of change needs another
 * cause. */
static bool only_attributes_changed(const struct tv_snapshot *snapshot, const struct stat *now)
{
    const struct stat *const last = &snapshot->last_seen;
    struct stat named;
    return same_time(now->st_mtim, last->st_mtim) &&
           (now->st_nlink != last->st_nlink || now->st_mode != last->st_mode || now->st_uid != last->st_uid ||
            now->st_gid != last->st_gid || stat(snapshot->name, &named) || named.st_ino != now->st_ino);
}

static tv_status check_unchanged(struct tv_snapshot *snapshot, int fd, struct tv_error *err)
{
    const struct stat *const last = &snapshot->last_seen;
    struct stat now;
    for (int milliseconds = 1;; milliseconds *= 2) {
        if (fstat(fd, &now)) return fail_read(snapshot, err);
        if (now.st_size < last->st_size) return fail_changed(snapshot, true, err);
        if (now.st_size > last->st_size) break;
        if (same_time(now.st_mtim, last->st_mtim) && same_time(now.st_ctim, last->st_ctim)) return TV_OK;
        if (only_attributes_changed(snapshot, &now)) break;
        snapshot->has_waited |= milliseconds > LONGEST_APPEND_MILLISECONDS;
        if (snapshot->has_waited) return fail_changed(snapshot, false, err);
        poll(NULL, 0, milliseconds);
    }
    TV_TRY(check_samples(snapshot, fd, err));
    snapshot->last_seen = now;
    return TV_OK;
}

tv_status tv_snapshot_read(struct tv_snapshot *snapshot, int fd, uint64_t offset, void *buffer,
                           size_t n_bytes, struct tv_error *err)
{
    /* The tail is of the version that was opened once any later read has passed its check. */
    const uint64_t tail_offset = snapshot->size - TV_MIN(snapshot->size, SAMPLE_BYTES);
    if (snapshot->tail && snapshot->is_checked && offset >= tail_offset) {
        memcpy(buffer, snapshot->tail + (offset - tail_offset), n_bytes);
        return TV_OK;
    }
    TV_TRY(read_exactly(snapshot, fd, offset, buffer, n_bytes, err));
    pthread_mutex_lock(&snapshot->lock);
    const tv_status status = check_unchanged(snapshot, fd, err);
    snapshot->is_checked = status == TV_OK;
    if (status == TV_OK) take_samples(snapshot, offset, buffer, n_bytes);
    pthread_mutex_unlock(&snapshot->lock);
    return status;
}
