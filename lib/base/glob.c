#include "base/glob.h"

#include "base/bytes.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>

struct search {
    struct tv_arena *arena;
    bool only_readable;
    struct tv_bytes found; /* of const char * */
    /* The folder that was listed last, since `**` looks into each twice; for each entry, its type and its
     * name. */
    struct tv_bytes listed_folder;
    struct tv_bytes listing;
    struct tv_error *err;
};

/* `folder` is empty or ends in a slash, and the pattern is what is left to match in it. */
static tv_status search_in(struct search *search, const char *folder, const char *pattern);

static bool is_absent(const struct search *search)
{
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP ||
           (errno == EACCES && search->only_readable);
}

/* A link that leads nowhere is a match, so that opening it fails. */
static tv_status add_if_file(struct search *search, const char *path, unsigned type)
{
    struct stat info = {0};
    if (type != DT_REG && stat(path, &info) && lstat(path, &info))
        return is_absent(search) ? TV_OK : tv_fail_errno(search->err, "cannot open \"%s\"", path);
    if (S_ISDIR(info.st_mode)) return TV_OK;
    const char *const kept = tv_arena_text(search->arena, path, strlen(path));
    tv_bytes_add(&search->found, &kept, sizeof kept);
    TV_NEED(kept && !search->found.failed, search->err);
    return TV_OK;
}

/* `rest` follows the name in the pattern, and is empty or starts with a slash. */
static tv_status follow(struct search *search, const char *folder, const char *name, unsigned type,
                        const char *rest)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    const char *const path = tv_arena_printf(&arena, "%s%s%s", folder, name, *rest ? "/" : "");
    TV_NEED(path, search->err);
    return *rest ? search_in(search, path, rest + 1) : add_if_file(search, path, type);
}

static char type_of(DIR *listing, const struct dirent *entry)
{
    struct stat info;
    if (entry->d_type != DT_UNKNOWN || fstatat(dirfd(listing), entry->d_name, &info, AT_SYMLINK_NOFOLLOW))
        return (char)entry->d_type;
    return (char)IFTODT(info.st_mode);
}

/* The folder is closed before any name is followed, so that depth costs no descriptors. */
static tv_status list(struct search *search, const char *folder)
{
    if (search->listed_folder.size > 0 && strcmp(search->listed_folder.data, folder) == 0) return TV_OK;
    search->listed_folder.size = search->listing.size = 0;
    DIR *const listing = opendir(*folder ? folder : ".");
    if (!listing && is_absent(search)) return TV_OK;
    for (const struct dirent *entry; listing && (errno = 0, entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        tv_bytes_add_char(&search->listing, type_of(listing, entry));
        tv_bytes_add(&search->listing, entry->d_name, strlen(entry->d_name) + 1);
    }
    const tv_status status =
        errno ? tv_fail_errno(search->err, "cannot list the folder \"%s\"", *folder ? folder : ".") : TV_OK;
    if (listing) closedir(listing);
    TV_TRY(status);
    tv_bytes_add(&search->listed_folder, folder, strlen(folder) + 1);
    TV_NEED(!search->listing.failed && !search->listed_folder.failed, search->err);
    return TV_OK;
}

static tv_status follow_matches(struct search *search, const char *folder, const char *part,
                                bool only_real_folders, const char *rest)
{
    TV_TRY(list(search, folder));
    TV_AUTO_BYTES struct tv_bytes matches = {0};
    for (size_t at = 0, size = 0; at < search->listing.size; at += size) {
        const char *const entry = search->listing.data + at;
        size = strlen(entry + 1) + 2;
        if ((!only_real_folders || *entry == DT_DIR) && fnmatch(part, entry + 1, FNM_PERIOD) == 0)
            tv_bytes_add(&matches, entry, size);
    }
    TV_NEED(!matches.failed, search->err);
    for (size_t at = 0; at < matches.size; at += strlen(matches.data + at + 1) + 2)
        TV_TRY(follow(search, folder, matches.data + at + 1, (uint8_t)matches.data[at], rest));
    return TV_OK;
}

/* The first `**` of a part of a pattern that is not escaped, or NULL. */
static const char *find_globstar(const char *part)
{
    for (; *part && strncmp(part, "**", 2) != 0; part++)
        if (*part == '\\' && part[1]) part++;
    return *part ? part : NULL;
}

static tv_status search_in(struct search *search, const char *folder, const char *pattern)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    const char *const rest = strchrnul(pattern, '/');
    const char *const part = tv_arena_text(&arena, pattern, (size_t)(rest - pattern));
    TV_NEED(part, search->err);
    if (!strpbrk(part, "*?[\\")) return follow(search, folder, part, DT_UNKNOWN, rest);

    /* The stars match within this folder, or they take a folder's whole name and go on inside it. */
    const char *const stars = find_globstar(part);
    const bool may_be_no_folder = *rest && strcmp(part, "**") == 0;
    TV_TRY(may_be_no_folder ? search_in(search, folder, rest + 1)
                            : follow_matches(search, folder, part, false, rest));
    if (!stars) return TV_OK;
    const char *const head = tv_arena_text(&arena, part, (size_t)(stars - part) + 1);
    const char *const tail = tv_arena_printf(&arena, "/%s%s", stars, rest);
    TV_NEED(head && tail, search->err);
    return follow_matches(search, folder, head, true, tail);
}

int tv_compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static tv_status keep_sorted(const struct search *search, const char ***paths, size_t *n_paths)
{
    const size_t n_found = search->found.size / sizeof **paths;
    if (n_found == 0) return TV_OK;
    TV_NEED(*paths = tv_arena_copy(search->arena, search->found.data, n_found, sizeof **paths), search->err);
    qsort((void *)*paths, n_found, sizeof **paths, tv_compare_paths);
    /* Two `**` can reach one file in several ways. */
    for (size_t i = 0; i < n_found; i++)
        if (i == 0 || strcmp((*paths)[i], (*paths)[*n_paths - 1]) != 0) (*paths)[(*n_paths)++] = (*paths)[i];
    return TV_OK;
}

static tv_status find(struct search search, const char *folder, const char *pattern, const char ***paths,
                      size_t *n_paths)
{
    *paths = NULL;
    *n_paths = 0;
    tv_status status = search_in(&search, folder, pattern);
    if (status == TV_OK) status = keep_sorted(&search, paths, n_paths);
    tv_bytes_release(&search.found);
    tv_bytes_release(&search.listed_folder);
    tv_bytes_release(&search.listing);
    return status;
}

tv_status tv_glob(struct tv_arena *arena, const char *pattern, const char ***paths, size_t *n_paths,
                  struct tv_error *err)
{
    return find((struct search){.arena = arena, .err = err}, "", pattern, paths, n_paths);
}

tv_status tv_glob_readable(struct tv_arena *arena, const char *folder, const char *pattern,
                           const char ***paths, size_t *n_paths, struct tv_error *err)
{
    return find((struct search){.arena = arena, .only_readable = true, .err = err}, folder, pattern, paths,
                n_paths);
}
