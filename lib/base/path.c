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

/* In place. Takes NULL. */
static const char *simplify(char *tidy)
{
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
    return tidy;
}

const char *tv_path_tidy(struct tv_arena *arena, const char *folder, const char *path)
{
    return tv_path_from_here(simplify(tv_arena_printf(arena, "%s%s", *path == '/' ? "" : folder, path)));
}

const char *tv_path_here(struct tv_arena *arena)
{
    char folder[PATH_MAX];
    return tv_arena_printf(arena, "%s/", getcwd(folder, sizeof folder) && folder[1] ? folder : "");
}

const char *tv_path_between(struct tv_arena *arena, const char *base, const char *path)
{
    size_t n_shared = 0;
    for (size_t i = 0; base[i] && base[i] == path[i]; i++)
        if (base[i] == '/') n_shared = i + 1;
    const char *way = tv_arena_printf(arena, "%s", path + n_shared);
    for (const char *slash = base + n_shared; way && (slash = strchr(slash, '/')); slash++)
        way = tv_arena_printf(arena, "../%s", way);
    return way;
}

const char *tv_path_tidy_from(struct tv_arena *arena, const char *base, const char *folder, const char *path)
{
    if (*path == '/') folder = "";
    const bool is_absolute = *path == '/' || *folder == '/';
    const char *const whole =
        simplify(tv_arena_printf(arena, "%s%s%s", is_absolute ? "" : base, folder, path));
    return !whole || (is_absolute && strncmp(whole, base, strlen(base)) != 0)
               ? whole
               : tv_path_between(arena, base, whole);
}
