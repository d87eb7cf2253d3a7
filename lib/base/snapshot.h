/* Notices that a file has been rewritten since it was opened, so that no run mixes two versions of it.
 *
 * The file's times show any write. Only one that has grown may have been appended to, and samples of what has
 * been read from it tell that from a longer new version. */
#ifndef TV_BASE_SNAPSHOT_H
#define TV_BASE_SNAPSHOT_H

#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#define TV_SNAPSHOT_SAMPLES 32

struct tv_snapshot {
    const char *name;
    uint64_t size;        /* when it was opened */
    pthread_mutex_t lock; /* guards the rest */
    struct stat last_seen;
    atomic_bool is_checked;
    bool has_waited; /* in vain, for a change to prove an append */
    struct tv_sample {
        uint64_t offset;
        uint64_t hash;
        size_t n_bytes;                 /* 0 until that place has been read */
    } samples[TV_SNAPSHOT_SAMPLES + 1]; /* spread evenly, and the last at the end */
    char *tail; /* the bytes of that last sample, where footers are, until they are dropped; or NULL */
};

/* For a regular file that is not empty. The name outlives the snapshot. Release it even if this fails. */
TV_MUST_CHECK tv_status tv_snapshot_init(struct tv_snapshot *snapshot, const char *name, int fd,
                                         const struct stat *info, struct tv_error *err);
/* Not while others read. */
void tv_snapshot_drop_tail(struct tv_snapshot *snapshot);
void tv_snapshot_release(struct tv_snapshot *snapshot);

/* Reads exactly n_bytes of the version that was opened, or fails. Threads may call it at once. */
TV_MUST_CHECK tv_status tv_snapshot_read(struct tv_snapshot *snapshot, int fd, uint64_t offset, void *buffer,
                                         size_t n_bytes, struct tv_error *err);

#endif
