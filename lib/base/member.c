#include "base/member.h"

#include <errno.h>
#include <limits.h>
#include <strings.h>
#include <unistd.h>

static bool ends_with(const char *path, const char *end, const char *extension)
{
    const size_t size = strlen(extension);
    return (size_t)(end - path) > size && strncasecmp(end - size, extension, size) == 0;
}

const char *tv_path_member(const char *path)
{
    for (const char *mark = path; (mark = strchr(mark, '#')); mark++)
        if (ends_with(path, mark, ".xlsx") || ends_with(path, mark, ".xlsm") || ends_with(path, mark, ".zip"))
            return access(path, F_OK) == 0 ? NULL : mark + 1;
    return NULL;
}

static size_t file_size(const char *path)
{
    const char *const member = tv_path_member(path);
    return member ? (size_t)(member - 1 - path) : strlen(path);
}

const char *tv_path_file(struct tv_arena *arena, const char *path)
{
    const size_t size = file_size(path);
    return path[size] ? tv_arena_text(arena, path, size) : path;
}

bool tv_path_is_zip(const char *path)
{
    return ends_with(path, path + file_size(path), ".zip");
}

int tv_path_stat(const char *path, struct stat *info)
{
    char file[PATH_MAX];
    const size_t size = file_size(path);
    errno = ENAMETOOLONG;
    if (size >= sizeof file) return -1;
    *(char *)mempcpy(file, path, size) = '\0';
    return stat(file, info);
}
