#include "base/target.h"

#include "base/memory.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

#define MAX_LINKS 40
#define MAX_DESCRIPTOR_DIGITS 9
#define POSIX_ACL "system.posix_acl_access"

const char *tv_path_folder(struct tv_arena *arena, const char *path)
{
    const char *const slash = strrchr(path, '/');
    return slash ? tv_arena_text(arena, path, TV_MAX((size_t)(slash - path), 1)) : ".";
}

static bool is_own_folder(const char *folder)
{
    char own[PATH_MAX];
    if (!realpath("/proc/self", own)) return false;
    return strncmp(folder, own, strlen(own)) == 0 && folder[strlen(own)] == '/';
}

/* False without memory. */
static bool find_descriptor(struct tv_arena *arena, struct tv_target *target)
{
    const char *const name = basename(target->path);
    const size_t n_digits = strspn(name, "0123456789");
    if (n_digits == 0 || n_digits > MAX_DESCRIPTOR_DIGITS || name[n_digits]) return true;
    const char *const folder = tv_path_folder(arena, target->path);
    if (!folder) return false;
    /* These two need no /proc. */
    bool is_own = strcmp(folder, "/dev/fd") == 0 || strcmp(folder, "/proc/self/fd") == 0;
    char real[PATH_MAX];
    if (!is_own && (!realpath(folder, real) || fnmatch("/proc/[0-9]*/fd", real, 0) != 0)) return true;
    target->is_descriptor = true;
    if (is_own || is_own_folder(real)) target->fd = (int)strtol(name, NULL, 10);
    return true;
}

/* Not realpath, which fails on a link to a file that does not exist yet. */
bool tv_target_find(struct tv_arena *arena, const char *path, struct tv_target *out)
{
    *out = (struct tv_target){.path = path, .fd = -1};
    for (size_t n_links = 0; n_links < MAX_LINKS; n_links++) {
        if (!find_descriptor(arena, out)) return false;
        char link[PATH_MAX];
        const ssize_t length = out->is_descriptor ? 0 : readlink(out->path, link, sizeof link);
        if (length <= 0) break;
        const int folder_bytes = link[0] == '/' ? 0 : (int)(basename(out->path) - out->path);
        out->path = tv_arena_printf(arena, "%.*s%.*s", folder_bytes, out->path, (int)length, link);
        if (!out->path) return false;
    }
    return true;
}

/* Where the old file lacks the attribute, the new one keeps none that it has inherited from its folder. */
static bool copy_attribute(const char *old_path, const char *name, int fd)
{
    const ssize_t capacity = getxattr(old_path, name, NULL, 0);
    if (capacity < 0 && errno == ENOTSUP) return true;
    if (capacity < 0)
        return errno == ENODATA && (fgetxattr(fd, name, NULL, 0) < 0 || fremovexattr(fd, name) == 0);
    TV_AUTO_FREE char *value = tv_alloc((size_t)capacity, 1);
    errno = ENOMEM;
    const ssize_t n_bytes = value ? getxattr(old_path, name, value, (size_t)capacity) : -1;
    return n_bytes >= 0 && fsetxattr(fd, name, value, (size_t)n_bytes, 0) == 0;
}

bool tv_target_copy_permissions(const char *old_path, const struct stat *old, int fd)
{
    const bool same_group = !fchown(fd, old->st_uid, old->st_gid) || !fchown(fd, (uid_t)-1, old->st_gid);
    /* Without the ACL, the mode would give the file's group all that the ACL's mask allows. */
    if (!copy_attribute(old_path, POSIX_ACL, fd)) return false;
    /* Another group gets no more than everyone had. Some file systems have no modes. */
    const mode_t as_for_everyone = S_IRWXU | (old->st_mode & S_IRWXO) << 3 | S_IRWXO;
    fchmod(fd, old->st_mode & (same_group ? ALLPERMS : as_for_everyone));
    /* A server or a policy may refuse these. A change of mode would have rewritten the first. */
    if (same_group) copy_attribute(old_path, "system.nfs4_acl", fd);
    copy_attribute(old_path, "security.selinux", fd);
    return true;
}
