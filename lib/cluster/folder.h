/* The files of a run. Each appears whole or not at all, and a job's `done` appears last. */
#ifndef TV_CLUSTER_FOLDER_H
#define TV_CLUSTER_FOLDER_H

#include "cluster/rounds.h"

/* All that give text give NULL without memory. */

/* `ending` is tv, survey, done (which holds the job's notes) or failed. */
const char *tv_job_file(struct tv_arena *arena, const struct tv_round *round, size_t job, const char *ending);
const char *tv_job_part(struct tv_arena *arena, const struct tv_round *round, size_t job, size_t shard);
bool tv_job_has(const struct tv_round *round, size_t job, const char *ending);

/* A name that changes with the bytes. */
const char *tv_stamp_of(struct tv_arena *arena, const struct tv_bytes *bytes);

/* These take a NULL path for a lack of memory. */
TV_MUST_CHECK tv_status tv_folder_make(const char *path, struct tv_error *err);
TV_MUST_CHECK tv_status tv_folder_save(const struct tv_context *context, const char *path, const void *bytes,
                                       size_t n_bytes, struct tv_error *err);
uint64_t tv_folder_bytes(const char *path);
void tv_folder_remove(const char *path); /* as far as it can */

#endif
