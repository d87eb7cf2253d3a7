#include "dataset/part_set.h"

#include "base/draft.h"
#include "base/glob.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/receipt_place.h"
#include "base/sync.h"
#include "base/target.h"
#include "dataset/part_record.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct tv_part {
    const char *path;
    struct tv_output *output;
    struct tv_part_entry entry;
    bool needs_record; /* it could not be marked */
};

/* A part of an earlier run that no new one replaces. */
struct stale_part {
    const char *path;
    ino_t inode;
};

struct commit {
    struct tv_part_set *set;
    const struct tv_part_place *place;
    struct tv_bytes inputs; /* of struct tv_file_id, sorted */
    const char *record_path;
    struct tv_bytes old_entries;
    bool has_old_parts;
    struct tv_bytes new_entries; /* of the hidden file */
    struct tv_output *record;    /* NULL if there is to be none */
    struct stale_part *stale;
    size_t n_stale;
    tv_status status;
    struct tv_error *err;
};

static bool note_folder_of(struct tv_part_set *set, const char *path)
{
    const char *const folder = tv_path_folder(&set->arena, path);
    tv_bytes_add(&set->changed_folders, &folder, sizeof folder);
    return folder && !set->changed_folders.failed;
}

static void remove_folder_if_empty(void *path)
{
    rmdir(path);
}

static tv_status make_folders(struct tv_part_set *set, const char *path, struct tv_error *err)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char *const folder = tv_arena_text(&set->arena, path, (size_t)(slash - path));
        TV_NEED(folder, err);
        if (mkdir(folder, ACCESSPERMS) == 0)
            TV_NEED(tv_arena_defer(&set->arena, remove_folder_if_empty, folder) &&
                        note_folder_of(set, folder),
                    err);
        else if (errno != EEXIST)
            return tv_fail_errno(err, "cannot make the folder \"%s\"", folder);
    }
    return TV_OK;
}

static void close_output(void *output)
{
    tv_output_close(output);
}

static tv_status open_output(struct tv_part_set *set, const char *path, struct tv_output **out,
                             struct tv_error *err)
{
    TV_TRY(tv_output_open(set->context, path, out, err));
    TV_NEED(tv_arena_defer(&set->arena, close_output, *out), err);
    tv_output_set_durability(*out, TV_SYNCED_BY_CALLER);
    return TV_OK;
}

static tv_status fail_shared(const char *path, struct tv_error *err)
{
    tv_fail(err, TV_ERR_USAGE, "two keys would share the file \"%s\"", path);
    return tv_hint(
        err, "put a / between the keys in the template; if the file system ignores letter case, split by "
             "'k=str_to_lower(k)'");
}

tv_status tv_part_set_add(struct tv_part_set *set, const char *path, struct tv_output **out,
                          struct tv_error *err)
{
    path = tv_arena_text(&set->arena, path, strlen(path));
    TV_NEED(path && tv_reserve(&set->parts, &set->capacity, set->n_parts + 1, sizeof *set->parts), err);
    if (!tv_outputs_are_dry(set->context)) TV_TRY(make_folders(set, path, err));
    if (open_output(set, path, out, err) != TV_OK)
        return err->status == TV_ERR_USAGE ? fail_shared(path, err) : err->status;
    set->parts[set->n_parts++] = (struct tv_part){.path = path, .output = *out};
    return TV_OK;
}

static bool is_input(const struct commit *commit, const char *path)
{
    struct stat info;
    if (commit->inputs.size == 0 || stat(path, &info)) return false;
    const struct tv_file_id id = tv_file_id_of(&info);
    return bsearch(&id, commit->inputs.data, commit->inputs.size / sizeof id, sizeof id, tv_file_id_compare);
}

static tv_status fail_input(const char *path, const char *action, struct tv_error *err)
{
    tv_fail(err, TV_ERR_USAGE, "\"%s\" is an input, and the parts would %s it", path, action);
    return tv_hint(err, "write the parts to another folder");
}

static tv_status check_new_parts(struct commit *commit, struct tv_error *err)
{
    const struct tv_part_set *const set = commit->set;
    struct tv_bytes *const inputs = &commit->inputs;
    tv_file_ids_copy(&set->context->inputs, 0, inputs);
    TV_NEED(!inputs->failed, err);
    if (inputs->size > 0)
        qsort(inputs->data, inputs->size / sizeof(struct tv_file_id), sizeof(struct tv_file_id),
              tv_file_id_compare);
    if (set->n_parts > 0) qsort(set->parts, set->n_parts, sizeof *set->parts, tv_compare_paths);
    for (size_t i = 0; i < set->n_parts; i++) {
        const char *const path = set->parts[i].path;
        if (i > 0 && strcmp(set->parts[i - 1].path, path) == 0) return fail_shared(path, err);
        if (is_input(commit, path)) return fail_input(path, "overwrite", err);
    }
    return TV_OK;
}

static uint64_t hash_name(const struct commit *commit, const char *path)
{
    return tv_part_hash_name(commit->place->pattern, path + strlen(commit->place->folder));
}

static tv_status judge_file(struct commit *commit, const char *path, struct tv_error *err)
{
    struct tv_part_entry entry = {.name = hash_name(commit, path)};
    const bool was_part = tv_part_record_has_name(&commit->old_entries, entry.name);
    /* What has come since a run that kept a record is the user's. */
    if (!was_part && commit->has_old_parts) return TV_OK;
    if (is_input(commit, path)) return was_part ? fail_input(path, "take the place of", err) : TV_OK;
    struct stat info;
    if (was_part && lstat(path, &info) == 0 && S_ISREG(info.st_mode)) {
        TV_TRY(tv_part_hash_content(path, &entry.content, err));
        if (tv_part_record_has(&commit->old_entries, entry)) {
            commit->stale[commit->n_stale++] = (struct stale_part){path, info.st_ino};
            TV_NEED(note_folder_of(commit->set, path), err);
            return TV_OK;
        }
    }
    bool is_part = false;
    if (stat(path, &info) == 0 && S_ISREG(info.st_mode))
        TV_TRY(commit->place->looks_like_part(commit->place->state, path, was_part, &is_part, err));
    if (!is_part) return TV_OK;
    tv_fail(err, TV_ERR_USAGE, "\"%s\" would stay beside the new parts, and %s", path,
            was_part ? "has been changed since an earlier run wrote it"
                     : "looks like one of an earlier run that left no record");
    return tv_hint(err, "remove it and any other old parts, or write to another folder");
}

static tv_status find_stale_parts(struct commit *commit, struct tv_error *err)
{
    struct tv_part_set *const set = commit->set;
    const char **paths = NULL;
    size_t n_paths = 0;
    TV_TRY(
        tv_glob_readable(&set->arena, commit->place->folder, commit->place->pattern, &paths, &n_paths, err));
    TV_TRY(tv_part_record_read(set->context, commit->record_path, paths, n_paths, &commit->old_entries, err));
    for (size_t i = 0; i < n_paths; i++)
        commit->has_old_parts |= tv_part_record_has_name(&commit->old_entries, hash_name(commit, paths[i]));
    TV_NEED(commit->stale = tv_arena_array(&set->arena, n_paths, sizeof *commit->stale), err);
    for (size_t i = 0; i < n_paths; i++)
        if (set->n_parts == 0 ||
            !bsearch((const void *)&paths[i], set->parts, set->n_parts, sizeof *set->parts, tv_compare_paths))
            TV_TRY(judge_file(commit, paths[i], err));
    return TV_OK;
}

static tv_status mark_part(void *argument, size_t index, size_t worker, struct tv_error *err)
{
    (void)worker;
    const struct commit *const commit = argument;
    struct tv_part *const part = &commit->set->parts[index];
    if (!tv_output_is_private(part->output)) return TV_OK;
    const char *const draft = tv_output_draft_path(part->output);
    part->entry.name = hash_name(commit, part->path);
    TV_TRY(tv_part_hash_content(draft, &part->entry.content, err));
    part->needs_record = !tv_part_mark(draft, part->entry);
    return TV_OK;
}

/* While the set is being replaced, the record has both runs' parts, so the next run can mend a crash. */
static tv_status save_both_records(struct commit *commit, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes both = {0};
    tv_bytes_add(&both, commit->old_entries.data, commit->old_entries.size);
    tv_bytes_add(&both, commit->new_entries.data, commit->new_entries.size);
    struct tv_output *output = NULL;
    tv_status status = tv_output_open(commit->set->context, commit->record_path, &output, err);
    if (status == TV_OK) tv_output_skip_log(output);
    if (status == TV_OK) status = tv_part_record_write(output, &both, err);
    if (status == TV_OK) status = tv_output_commit(output, err);
    tv_output_close(output);
    return status;
}

static tv_status prepare_record(struct commit *commit, struct tv_error *err)
{
    struct tv_part_set *const set = commit->set;
    TV_TRY(tv_parallel_for(set->context, set->n_parts, mark_part, commit, err));
    for (size_t i = 0; i < set->n_parts; i++)
        if (set->parts[i].needs_record)
            tv_bytes_add(&commit->new_entries, &set->parts[i].entry, sizeof(struct tv_part_entry));
    TV_NEED(!commit->new_entries.failed, err);
    /* The folders of the parts may be open to writing where the one above them is not. */
    if (commit->new_entries.size == 0 || access(*commit->place->folder ? commit->place->folder : ".", W_OK))
        return TV_OK;
    if (commit->old_entries.size > 0) TV_TRY(save_both_records(commit, err));
    TV_TRY(open_output(set, commit->record_path, &commit->record, err));
    tv_output_skip_log(commit->record);
    return tv_part_record_write(commit->record, &commit->new_entries, err);
}

static tv_status sync_drafts(const struct commit *commit, struct tv_error *err)
{
    struct tv_part_set *const set = commit->set;
    const char **const paths = tv_arena_array(&set->arena, set->n_parts + 1, sizeof *paths);
    TV_NEED(paths, err);
    size_t n_paths = 0;
    for (size_t i = 0; i <= set->n_parts; i++) {
        const struct tv_output *const output = i < set->n_parts ? set->parts[i].output : commit->record;
        if (!output || !tv_output_is_private(output)) continue;
        paths[n_paths++] = tv_output_draft_path(output);
        TV_NEED(note_folder_of(set, tv_output_target_path(output)), err);
    }
    const char *const failed = tv_sync_paths(paths, n_paths);
    return failed ? tv_fail_errno(err, "cannot sync \"%s\"", failed) : TV_OK;
}

static tv_status remove_stale(const struct stale_part *part, struct tv_error *err)
{
    /* Where letter case is ignored, a new part may have taken its name. */
    struct stat info;
    if (lstat(part->path, &info) || info.st_ino != part->inode || unlink(part->path) == 0) return TV_OK;
    return tv_fail_errno(err, "cannot remove the old part \"%s\"", part->path);
}

static tv_status commit_parts(const struct tv_part_set *set, struct tv_error *err)
{
    for (size_t i = 0; i < set->n_parts; i++)
        TV_TRY(tv_output_commit(set->parts[i].output, err));
    return TV_OK;
}

static tv_status replace_parts(const struct commit *commit, struct tv_error *err)
{
    TV_TRY(tv_receipt_remove(commit->set->context, commit->place->template, err));
    TV_TRY(commit_parts(commit->set, err));
    for (size_t i = 0; i < commit->n_stale; i++)
        TV_TRY(remove_stale(&commit->stale[i], err));
    if (commit->record) return tv_output_commit(commit->record, err);
    unlink(commit->record_path);
    return TV_OK;
}

static void replace_uninterrupted(void *argument)
{
    struct commit *const commit = argument;
    commit->status = replace_parts(commit, commit->err);
}

static tv_status sync_folders(const struct tv_part_set *set, struct tv_error *err)
{
    const char **const folders = (const char **)set->changed_folders.data;
    const size_t n_noted = set->changed_folders.size / sizeof *folders;
    if (n_noted == 0) return TV_OK;
    qsort((void *)folders, n_noted, sizeof *folders, tv_compare_paths);
    size_t n_folders = 1;
    for (size_t i = 1; i < n_noted; i++)
        if (strcmp(folders[i], folders[n_folders - 1]) != 0) folders[n_folders++] = folders[i];
    const char *const failed = tv_sync_paths(folders, n_folders);
    return failed ? tv_fail_errno(err, "the parts are written, but \"%s\" cannot be synced", failed) : TV_OK;
}

/* Only the folders that keys have named. */
static void remove_emptied_folders(const struct commit *commit)
{
    for (size_t i = 0; i < commit->n_stale; i++) {
        char path[PATH_MAX];
        (void)snprintf(path, sizeof path, "%s", commit->stale[i].path);
        for (char *slash; (slash = strrchr(path + strlen(commit->place->folder), '/'));) {
            *slash = '\0';
            if (rmdir(path)) break;
        }
    }
}

static tv_status commit_set(struct commit *commit, struct tv_error *err)
{
    struct tv_part_set *const set = commit->set;
    TV_TRY(check_new_parts(commit, err));
    commit->record_path = tv_part_record_path(&set->arena, commit->place->folder, commit->place->pattern);
    TV_NEED(commit->record_path, err);
    TV_TRY(find_stale_parts(commit, err));
    TV_TRY(prepare_record(commit, err));
    TV_TRY(sync_drafts(commit, err));
    tv_draft_defer_signals(replace_uninterrupted, commit);
    TV_TRY(commit->status);
    TV_TRY(sync_folders(set, err));
    remove_emptied_folders(commit);
    return TV_OK;
}

tv_status tv_part_set_commit(struct tv_part_set *set, const struct tv_part_place *place, struct tv_error *err)
{
    if (tv_outputs_are_dry(set->context)) return commit_parts(set, err);
    struct commit commit = {.set = set, .place = place, .err = err};
    const tv_status status = commit_set(&commit, err);
    tv_bytes_release(&commit.inputs);
    tv_bytes_release(&commit.old_entries);
    tv_bytes_release(&commit.new_entries);
    return status;
}

void tv_part_set_release(struct tv_part_set *set)
{
    tv_arena_release(&set->arena);
    tv_free(set->parts);
    tv_bytes_release(&set->changed_folders);
    *set = (struct tv_part_set){.context = set->context};
}
