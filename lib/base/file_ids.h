/* Files by what they are and not by name, so that an output can be told from an input. */
#ifndef TV_BASE_FILE_IDS_H
#define TV_BASE_FILE_IDS_H

#include "base/bytes.h"

#include <pthread.h>
#include <sys/stat.h>

struct tv_file_id {
    uint64_t device;
    uint64_t inode;
};

static inline struct tv_file_id tv_file_id_of(const struct stat *info)
{
    return (struct tv_file_id){info->st_dev, info->st_ino};
}

/* A list that only grows. Set the lock and zero the rest. Threads may use it at once. */
struct tv_file_ids {
    pthread_mutex_t lock;
    struct tv_bytes ids;
};

TV_MUST_CHECK bool tv_file_ids_add(struct tv_file_ids *list, const struct tv_file_id *ids, size_t n_ids);
/* Appends those after the first n_skipped to `out`. */
void tv_file_ids_copy(struct tv_file_ids *list, size_t n_skipped, struct tv_bytes *out);
void tv_file_ids_release(struct tv_file_ids *list);

/* For qsort and bsearch. */
int tv_file_id_compare(const void *a, const void *b);

#endif
