#include "base/file_ids.h"

bool tv_file_ids_add(struct tv_file_ids *list, const struct tv_file_id *ids, size_t n_ids)
{
    pthread_mutex_lock(&list->lock);
    tv_bytes_add(&list->ids, ids, n_ids * sizeof *ids);
    const bool added = !list->ids.failed;
    pthread_mutex_unlock(&list->lock);
    return added;
}

void tv_file_ids_copy(struct tv_file_ids *list, size_t n_skipped, struct tv_bytes *out)
{
    const size_t start = n_skipped * sizeof(struct tv_file_id);
    pthread_mutex_lock(&list->lock);
    if (list->ids.size > start) tv_bytes_add(out, list->ids.data + start, list->ids.size - start);
    pthread_mutex_unlock(&list->lock);
}

void tv_file_ids_release(struct tv_file_ids *list)
{
    tv_bytes_release(&list->ids);
    pthread_mutex_destroy(&list->lock);
}

int tv_file_id_compare(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct tv_file_id));
}
