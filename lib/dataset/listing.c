#include "dataset/listing.h"

#include "base/glob.h"
#include "base/list.h"
#include "base/member.h"
#include "base/parallel.h"
#include "dataset/archive.h"
#include "dataset/formats.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define FOLDERS_PER_TASK 32

/* What one thread has found. */
struct findings {
    struct tv_arena arena;
    struct tv_strings files;
    struct tv_strings folders; /* of the next depth; each ends in a slash */
};

/* A folder is listed one depth at a time, with the folders of a depth in parallel. */
struct walk {
    struct tv_strings folders;
    struct findings *findings; /* by worker */
    size_t n_workers;
};

static bool ends_with(const char *name, const char *end)
{
    return strlen(name) >= strlen(end) && strcmp(name + strlen(name) - strlen(end), end) == 0;
}

static const char *base_name(const char *path)
{
    const char *const slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Hadoop's convention, which Spark and pyarrow follow. A key may start with an underscore all the same. */
static bool is_private(const char *name, size_t n_bytes)
{
    return name[0] == '.' || (name[0] == '_' && !memchr(name, '=', n_bytes));
}

static bool is_sidecar(const char *name)
{
    return ends_with(name, ".crc") || ends_with(name, "._COPYING_") || ends_with(name, "_$folder$");
}

/* What a glob may match beside data files. `_2024.csv` is not among it, since the glob may well mean that. */
static bool is_marker(const char *path)
{
    const char *const name = base_name(path);
    return is_sidecar(name) || (name[0] == '_' && is_private(name, strlen(name)) && !tv_format_of_path(name));
}

/* What the shell may put among the files that it finds for a glob. Any other name may have been typed. */
static bool is_job_marker(const char *name)
{
    return is_sidecar(name) || strcmp(name, "_SUCCESS") == 0 || strcmp(name, "_metadata") == 0 ||
           strcmp(name, "_common_metadata") == 0;
}

static bool is_folder(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static bool is_glob(const char *path)
{
    return strpbrk(path, "*?[") && access(path, F_OK) != 0;
}

/* A table with a log also holds the files of its earlier versions. */
static tv_status check_no_log(const char *folder, const char *name, struct tv_error *err)
{
    const char *const kind = strcmp(name, "_delta_log") == 0 ? "Delta Lake"
                             : strcmp(name, ".hoodie") == 0  ? "Hudi"
                                                             : NULL;
    if (!kind) return TV_OK;
    tv_fail(err, TV_ERR_UNSUPPORTED, "\"%s\" is a %s table, and only its log tells which files are current",
            folder, kind);
    return tv_hint(err, "to read every file, deleted rows included, name '%s**/*.parquet'", folder);
}

static tv_status check_no_loop(char *link, const struct stat *target, struct tv_error *err)
{
    for (char *slash = link; (slash = strchr(slash + 1, '/'));) {
        struct stat above;
        *slash = '\0';
        const bool is_same =
            stat(link, &above) == 0 && above.st_dev == target->st_dev && above.st_ino == target->st_ino;
        *slash = '/';
        if (is_same) return tv_fail(err, TV_ERR_IO, "\"%s\" is a link to a folder that holds it", link);
    }
    return TV_OK;
}

static tv_status add_entry(struct findings *found, const char *folder, const struct dirent *entry,
                           struct tv_error *err)
{
    const size_t n_name_bytes = strlen(entry->d_name);
    TV_TRY(check_no_log(folder, entry->d_name, err));
    if (is_private(entry->d_name, n_name_bytes) || is_sidecar(entry->d_name)) return TV_OK;
    char *const path = tv_arena_bytes(&found->arena, strlen(folder) + n_name_bytes + sizeof "/");
    TV_NEED(path, err);
    char *const end = stpcpy(stpcpy(path, folder), entry->d_name);
    bool holds_more = entry->d_type == DT_DIR;
    struct stat info;
    /* A link that leads nowhere counts as a file, so that opening it fails. */
    if (!holds_more && entry->d_type != DT_REG && stat(path, &info) == 0) {
        holds_more = S_ISDIR(info.st_mode);
        if (holds_more) TV_TRY(check_no_loop(path, &info, err));
        if (!holds_more && !S_ISREG(info.st_mode)) return TV_OK;
    }
    if (holds_more) memcpy(end, "/", sizeof "/");
    TV_NEED(holds_more ? TV_PUSH(&found->arena, found->folders, path)
                       : TV_PUSH(&found->arena, found->files, path),
            err);
    return TV_OK;
}

static tv_status list_folder(struct findings *found, const char *folder, struct tv_error *err)
{
    DIR *const listing = opendir(folder);
    tv_status status = TV_OK;
    for (const struct dirent *entry; listing && status == TV_OK && (errno = 0, entry = readdir(listing));)
        status = add_entry(found, folder, entry, err);
    if (status == TV_OK && errno) status = tv_fail_errno(err, "cannot list the folder \"%s\"", folder);
    if (listing) closedir(listing);
    return status;
}

static tv_status list_some(void *argument, size_t task, size_t worker, struct tv_error *err)
{
    const struct walk *const walk = argument;
    const size_t end = TV_MIN((task + 1) * FOLDERS_PER_TASK, walk->folders.count);
    for (size_t i = task * FOLDERS_PER_TASK; i < end; i++)
        TV_TRY(list_folder(&walk->findings[worker], walk->folders.at[i], err));
    return TV_OK;
}

static void release_findings(void *argument)
{
    const struct walk *const walk = argument;
    for (size_t i = 0; i < walk->n_workers; i++)
        tv_arena_release(&walk->findings[i].arena);
}

static bool move_all(struct tv_arena *arena, struct tv_strings *from, struct tv_strings *to)
{
    for (size_t i = 0; i < from->count; i++)
        if (!TV_PUSH(arena, *to, from->at[i])) return false;
    *from = (struct tv_strings){0};
    return true;
}

static void sort_paths(struct tv_strings paths)
{
    if (paths.count > 1) qsort((void *)paths.at, paths.count, sizeof *paths.at, tv_compare_paths);
}

/* A stray note among Parquet files would else be read as CSV, and add rows. */
static tv_status check_one_format(const char *folder, struct tv_strings files, struct tv_error *err)
{
    const struct tv_format *const first = files.count > 0 ? tv_format_of_path(files.at[0]) : NULL;
    for (size_t i = 1; i < files.count; i++) {
        const struct tv_format *const format = tv_format_of_path(files.at[i]);
        if (format == first || (format && first && format->open_reader == first->open_reader)) continue;
        tv_fail(err, TV_ERR_USAGE, "the folder holds files of several kinds: \"%s\" and \"%s\"", files.at[0],
                files.at[i]);
        return tv_hint(err, "choose among them with a quoted glob, as in '%s**/*.%s'", folder,
                       (!format || (first && first->open_reader) ? first : format)->extensions[0]);
    }
    return TV_OK;
}

static tv_status walk_folder(const struct tv_context *context, struct tv_arena *arena, const char *path,
                             struct tv_strings *files, struct tv_error *err)
{
    const char *folder = tv_arena_printf(arena, "%s%s", path, ends_with(path, "/") ? "" : "/");
    struct walk *const walk = TV_NEW(arena, struct walk);
    TV_NEED(folder && walk, err);
    *walk = (struct walk){{1, &folder},
                          tv_arena_array(arena, context->settings.n_threads, sizeof *walk->findings),
                          context->settings.n_threads};
    TV_NEED(walk->findings && tv_arena_defer(arena, release_findings, walk), err);
    while (walk->folders.count > 0) {
        TV_TRY(
            tv_parallel_for(context, (walk->folders.count - 1) / FOLDERS_PER_TASK + 1, list_some, walk, err));
        walk->folders = (struct tv_strings){0};
        for (size_t i = 0; i < walk->n_workers; i++)
            TV_NEED(move_all(arena, &walk->findings[i].folders, &walk->folders) &&
                        move_all(arena, &walk->findings[i].files, files),
                    err);
        sort_paths(walk->folders);
    }
    sort_paths(*files);
    return check_one_format(folder, *files, err);
}

/* Whether a wildcard has led into a folder such as _temporary. */
static bool is_in_private_folder(const char *pattern, const char *path)
{
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1) {
        const size_t n_bytes = (size_t)(slash - path);
        if (path[0] == '_' && is_private(path, n_bytes) &&
            !memmem(pattern, strlen(pattern), path, n_bytes + 1))
            return true;
    }
    return false;
}

static tv_status match(struct tv_arena *arena, const char *pattern, struct tv_strings *files,
                       struct tv_error *err)
{
    size_t n_matches = 0;
    TV_NEED(pattern, err);
    TV_TRY(tv_glob(arena, pattern, &files->at, &n_matches, err));
    for (size_t i = 0; i < n_matches; i++)
        if (!is_marker(files->at[i]) && !is_in_private_folder(pattern, files->at[i]))
            files->at[files->count++] = files->at[i];
    return TV_OK;
}

static tv_status match_members(const struct tv_context *context, struct tv_arena *arena, const char *operand,
                               struct tv_strings *members, struct tv_error *err)
{
    const char *file = tv_path_file(arena, operand);
    struct tv_strings files = {0};
    TV_NEED(file, err);
    if (is_glob(file))
        TV_TRY(match(arena, file, &files, err));
    else
        files = (struct tv_strings){1, &file};
    for (size_t i = 0; i < files.count; i++)
        TV_TRY(tv_archive_match(context, arena, files.at[i], tv_path_member(operand), members, err));
    return TV_OK;
}

static tv_status expand(const struct tv_context *context, struct tv_arena *arena, const char *operand,
                        struct tv_strings *files, struct tv_error *err)
{
    if (strcmp(operand, "-") == 0) return TV_OK;
    if (is_folder(operand)) return walk_folder(context, arena, operand, files, err);
    if (!is_glob(operand)) return TV_OK;
    if (tv_path_member(operand)) return match_members(context, arena, operand, files, err);
    TV_TRY(match(arena, operand, files, err));
    if (files->count > 0) return TV_OK;
    /* It may match folders. */
    return match(arena, tv_arena_printf(arena, "%s%s**", operand, ends_with(operand, "/") ? "" : "/"), files,
                 err);
}

tv_status tv_list_files(const struct tv_context *context, struct tv_arena *arena, struct tv_strings operands,
                        struct tv_strings *out, bool *expanded, struct tv_error *err)
{
    *out = (struct tv_strings){0};
    *expanded = false;
    for (size_t i = 0; i < operands.count; i++) {
        if (operands.count > 1 && is_job_marker(base_name(operands.at[i]))) continue;
        struct tv_strings files = {0};
        TV_TRY(expand(context, arena, operands.at[i], &files, err));
        *expanded |= files.count > 0;
        TV_NEED(files.count > 0 ? move_all(arena, &files, out) : TV_PUSH(arena, *out, operands.at[i]), err);
    }
    if (out->count == 0) *out = operands;
    return TV_OK;
}

tv_status tv_explain_unlisted(const char *path, struct tv_error *err)
{
    if (err->status != TV_ERR_IO) return err->status;
    if (is_glob(path)) return tv_fail(err, TV_ERR_IO, "no file matches %s", tv_quote_text(path).text);
    if (!is_folder(path)) return err->status;
    tv_fail(err, TV_ERR_IO, "the folder \"%s\" holds no data files", path);
    return tv_hint(err, "names that start with . or _ are passed over");
}
