#include "cluster/folder.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define JOB_FILE "%s/%zu.%s"

const char *tv_job_file(struct tv_arena *arena, const struct tv_round *round, size_t job, const char *ending)
{
    return tv_arena_printf(arena, JOB_FILE, round->folder, job, ending);
}

const char *tv_job_part(struct tv_arena *arena, const struct tv_round *round, size_t job, size_t shard)
{
    return tv_arena_printf(arena, "%s/%zu-to-%zu.tv", round->folder, job, shard);
}

bool tv_job_has(const struct tv_round *round, size_t job, const char *ending)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, JOB_FILE, round->folder, job, ending) < PATH_MAX &&
           access(path, F_OK) == 0;
}

const char *tv_stamp_of(struct tv_arena *arena, const struct tv_bytes *bytes)
{
    return bytes->failed ? NULL
                         : tv_arena_printf(arena, "%016" PRIx64, XXH3_64bits(bytes->data, bytes->size));
}

tv_status tv_folder_make(const char *path, struct tv_error *err)
{
    TV_NEED(path, err);
    return mkdir(path, 0777) == 0 || errno == EEXIST ? TV_OK
                                                     : tv_fail_errno(err, "cannot make the folder %s", path);
}

tv_status tv_folder_save(const struct tv_context *context, const char *path, const void *bytes,
                         size_t n_bytes, struct tv_error *err)
{
    TV_NEED(path, err);
    return tv_output_save(context, path, TV_NOT_SYNCED, bytes, n_bytes, err);
}

uint64_t tv_folder_bytes(const char *path)
{
    DIR *const folder = opendir(path);
    if (!folder) return 0;
    uint64_t n_bytes = 0;
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.' && fstatat(dirfd(folder), entry->d_name, &status, 0) == 0)
            n_bytes += (uint64_t)status.st_size;
    closedir(folder);
    return n_bytes;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

void tv_folder_remove(const char *path)
{
    (void)nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
