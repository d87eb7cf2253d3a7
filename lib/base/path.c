#include "base/path.h"

#include <limits.h>
#include <unistd.h>

const char *tv_path_from_here(const char *path)
{
    char folder[PATH_MAX];
    if (!path || *path != '/' || !getcwd(folder, sizeof folder)) return path;
    const size_t length = strlen(folder);
    if (strncmp(path, folder, length) != 0 || path[length] != '/') return path;
    const char *const rest = path + length + strspn(path + length, "/");
    return *rest ? rest : path;
}

const char *tv_path_tidy(struct tv_arena *arena, const char *folder, const char *path)
{
    char *const tidy = tv_arena_printf(arena, "%s%s", *path == '/' ? "" : folder, path);
    if (!tidy) return NULL;
    char *const start = tidy + (*tidy == '/'), *end = start;
    size_t n_names = 0; /* that a ".." can take away */
    for (const char *name = start; *name;) {
        const size_t length = strcspn(name, "/"), n_bytes = length + (name[length] == '/');
        const bool goes_up = length == 2 && memcmp(name, "..", length) == 0;
        if (goes_up && n_names > 0) {
            char *const slash = memrchr(start, '/', (size_t)(end - start) - 1);
            end = slash ? slash + 1 : start;
            n_names--;
        } else if (length > 1 || (length == 1 && *name != '.')) {
            end = (char *)memmove(end, name, n_bytes) + n_bytes;
            n_names += !goes_up;
        }
        name += n_bytes;
    }
    *end = '\0';
    return tv_path_from_here(tidy);
}
