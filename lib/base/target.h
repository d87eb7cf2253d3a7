/* What the path of an output leads to, and what a file hands on to the one that replaces it. */
#ifndef TV_BASE_TARGET_H
#define TV_BASE_TARGET_H

#include "base/arena.h"

#include <sys/stat.h>

struct tv_target {
    const char *path;   /* after links; it need not exist */
    bool is_descriptor; /* it stands for a descriptor of some process, as /dev/stdout does, not for a name */
    int fd;             /* then that descriptor if it is this process's, and else -1 */
};

/* False without memory. */
TV_MUST_CHECK bool tv_target_find(struct tv_arena *arena, const char *path, struct tv_target *out);

/* Gives an open file the old one's mode and ACL, and its owner and group as far as this process may. Fails,
 * with errno, only if an ACL cannot be kept. */
TV_MUST_CHECK bool tv_target_copy_permissions(const char *old_path, const struct stat *old, int fd);

/* The folder that holds a path, which is "." for a bare name; NULL without memory. */
TV_MUST_CHECK const char *tv_path_folder(struct tv_arena *arena, const char *path);

#endif
