/* Making a receipt while a pipeline runs. */
#include "audit/receipt/receipt.h"

#include "audit/receipt/makers.h"
#include "audit/receipt/witness.h"
#include "audit/receipt/wording.h"
#include "audit/rerun.h"
#include "base/member.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/receipt_place.h"
#include "base/target.h"
#include "dataset/naming.h"

#include <errno.h>
#include <unistd.h>

/* The file that the shell has opened for the result alone, or NULL. */
static const char *redirected_file(struct tv_arena *arena)
{
    struct stat info;
    return fstat(STDOUT_FILENO, &info) == 0 && info.st_size == 0
               ? tv_path_from_here(tv_output_redirected_name(NULL, arena))
               : NULL;
}

static const char *destination_of(const struct tv_pipeline *pipeline)
{
    const char *const path = tv_pipeline_last(pipeline)->lowering.invocation->common.destination.path;
    return path && strcmp(path, "-") != 0 ? path : NULL;
}

tv_status tv_receipt_output(struct tv_arena *arena, const struct tv_pipeline *pipeline, const char **out,
                            struct tv_error *err)
{
    struct tv_target target = {.is_descriptor = true, .fd = STDOUT_FILENO};
    struct stat info;
    *out = destination_of(pipeline);
    TV_NEED(!*out || ((*out = tv_path_file(arena, *out)) && tv_target_find(arena, *out, &target)), err);
    if (target.is_descriptor)
        *out = target.fd == STDOUT_FILENO ? redirected_file(arena) : NULL;
    else if (stat(*out, &info) == 0 && !S_ISREG(info.st_mode))
        *out = NULL;
    return TV_OK;
}

static bool is_among(const char *path, struct tv_strings paths)
{
    for (size_t i = 0; path && i < paths.count; i++)
        if (tv_same_file(path, paths.at[i])) return true;
    return false;
}

static bool is_utf8(const char *text)
{
    return tv_utf8_valid_prefix(text, strlen(text)) == strlen(text);
}

tv_status tv_receipt_check(const struct tv_pipeline *pipeline, const char *output, struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_strings paths;
    TV_TRY(tv_plan_files(&arena, tv_pipeline_last(pipeline)->node, &paths, err));
    TV_TRY(tv_check_rereadable(paths, err));
    if (is_among(output, paths)) return tv_fail(err, TV_ERR_USAGE, "it replaces its own input");
    bool is_text = !output || is_utf8(output);
    for (size_t i = 0; i < paths.count; i++)
        is_text &= is_utf8(paths.at[i]);
    for (size_t i = 0; i < pipeline->n_numbered; i++)
        is_text &= is_utf8(pipeline->numbered[i]->lowering.invocation->text);
    return is_text ? TV_OK
                   : tv_fail(err, TV_ERR_UNSUPPORTED, "a receipt is JSON, so the pipeline must be UTF-8");
}

/* The inputs are hashed beside the run, and their times show that both saw one version. */
struct input_watch {
    const struct tv_context *context;
    struct tv_receipt_files files;
    struct tv_hex *hashes;
    struct stat *before;
    atomic_bool stop;
    tv_status status;
    struct tv_error err;
};

static void hash_inputs(void *argument, size_t worker)
{
    (void)worker;
    struct input_watch *const watch = argument;
    watch->status = tv_witness_files(watch->context, watch->files, watch->hashes, &watch->stop, &watch->err);
}

static tv_status start_watch(struct tv_plan *plan, struct tv_strings paths, struct input_watch *watch,
                             struct tv_error *err)
{
    *watch = (struct input_watch){
        .context = plan->context,
        .files = {paths.count, tv_arena_array(plan->arena, paths.count, sizeof *watch->files.at)},
        .hashes = tv_arena_array(plan->arena, paths.count, sizeof *watch->hashes),
        .before = tv_arena_array(plan->arena, paths.count, sizeof *watch->before)};
    TV_NEED(watch->files.at && watch->hashes && watch->before, err);
    for (size_t i = 0; i < paths.count; i++) {
        watch->files.at[i].path = paths.at[i];
        if (stat(paths.at[i], &watch->before[i]) != 0)
            return tv_fail_errno(err, "cannot open %s", paths.at[i]);
    }
    return TV_OK;
}

/* The first input that is no longer as it was, or NULL. `replaced` is one that the run itself has changed. */
static const char *changed_input(const struct input_watch *watch, const char *replaced)
{
    for (size_t i = 0; i < watch->files.count; i++) {
        const struct tv_receipt_file *const file = &watch->files.at[i];
        const struct stat *const before = &watch->before[i];
        struct stat now;
        if (file->sha256 && replaced && tv_same_file(file->path, replaced)) continue;
        if (!file->sha256 || stat(file->path, &now) != 0 || now.st_ino != before->st_ino ||
            now.st_size != before->st_size || now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != before->st_mtim.tv_nsec)
            return file->path;
    }
    return NULL;
}

static tv_status run_witnessed(struct tv_plan *plan, const struct tv_pipeline *pipeline,
                               const struct tv_receipt_request *request, struct tv_witness *witness,
                               struct tv_error *err)
{
    if (request->run) {
        witness->log.arena = plan->arena;
        plan->context->output_log = &witness->log;
        const tv_status status = request->run(request->state, plan, pipeline, err);
        plan->context->output_log = NULL;
        TV_TRY(status);
    } else {
        TV_TRY(tv_witness_run(plan, pipeline, witness, err));
    }
    /* Streams prove nothing by their bytes, and only a whole table can be read back. */
    const struct tv_stage *const last = tv_pipeline_last(pipeline);
    if (witness->takes_digest || !last->verb->place_rows || witness->log.count == 0 ||
        !witness->log.at->varies)
        return TV_OK;
    witness->takes_digest = true;
    return tv_witness_rows(plan, last->node, witness, err);
}

static tv_status run_watched(struct tv_plan *plan, const struct tv_pipeline *pipeline,
                             const struct tv_receipt_request *request, struct input_watch *watch,
                             bool hashes_first, struct tv_witness *witness, struct tv_error *err)
{
    struct tv_crew crew = {0};
    if (!hashes_first) tv_crew_start(&crew, 2, hash_inputs, watch);
    const bool is_beside = crew.n_started > 0;
    if (!is_beside) hash_inputs(watch, 0);
    const tv_status status =
        is_beside || watch->status == TV_OK ? run_witnessed(plan, pipeline, request, witness, err) : TV_OK;
    watch->stop = status != TV_OK;
    tv_crew_join(&crew);
    TV_TRY(status);
    if (watch->status != TV_OK) *err = watch->err;
    return watch->status;
}

static tv_status witness_and_write(struct tv_plan *plan, const struct tv_pipeline *pipeline,
                                   const struct tv_receipt_request *request, struct tv_strings inputs,
                                   struct tv_output *output, struct tv_error *err)
{
    struct tv_receipt receipt = {.release = TV_VERSION, .folder = request->folder};
    struct tv_witness witness = {.takes_digest = request->has_digest};
    struct input_watch watch;
    const char *const destination = destination_of(pipeline), *const redirected =
                                                                  redirected_file(plan->arena);
    const char *const replaced = is_among(destination, inputs) ? destination : NULL;
    TV_TRY(start_watch(plan, inputs, &watch, err));
    receipt.inputs = watch.files;
    TV_TRY(tv_receipt_take_globs(plan, pipeline, &receipt, err));
    TV_TRY(run_watched(plan, pipeline, request, &watch, replaced || plan->context->settings.n_threads == 1,
                       &witness, err));
    const char *const changed = changed_input(&watch, replaced);
    if (changed && request->has_digest)
        return tv_fail(err, TV_ERR_IO, "no receipt is written, since %s changed during the run", changed);
    if (changed) {
        tv_note(plan->context, "no receipt: %s changed during the run", changed);
        return TV_OK;
    }
    TV_TRY(tv_witness_results(plan, &witness, redirected, &receipt, err));
    if (!request->has_digest) TV_TRY(tv_makers_mark(plan->context, receipt.inputs, err));
    TV_TRY(tv_receipt_take_words(plan, pipeline, destination ? NULL : redirected, &receipt, err));
    receipt.clock = (struct tv_count){plan->context->has_read_clock, (uint64_t)plan->context->clock_seconds};

    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_receipt_print(&text, &receipt);
    TV_NEED(!text.failed, err);
    TV_TRY(tv_output_write(output, text.data, text.size, err));
    return tv_output_commit(output, err);
}

tv_status tv_receipt_run(struct tv_plan *plan, const struct tv_pipeline *pipeline,
                         const struct tv_receipt_request *request, struct tv_error *err)
{
    const char *const result = destination_of(pipeline);
    struct tv_strings inputs;
    TV_TRY(tv_plan_files(plan->arena, tv_pipeline_last(pipeline)->node, &inputs, err));
    if (tv_same_file(request->path, result ? result : "-") || is_among(request->path, inputs))
        return tv_fail(err, TV_ERR_USAGE, "the receipt cannot go to %s, which the pipeline itself uses",
                       request->path);
    TV_TRY(tv_check_file_name(request->path, "json", false, err));
    /* Opened first, so that a receipt that cannot be written stops the run before it has replaced
     * anything. */
    struct tv_output *output = NULL;
    tv_status status = tv_output_open(plan->context, request->path, &output, err);
    if (status == TV_OK) status = witness_and_write(plan, pipeline, request, inputs, output, err);
    tv_output_close(output);
    return status;
}

static tv_status make_folders(char *folder, struct tv_error *err)
{
    for (char *end = folder; *end;) {
        end = strchrnul(end + 1, '/');
        const char after = *end;
        *end = '\0';
        if (mkdir(folder, S_IRWXU | S_IRWXG | S_IRWXO) != 0 && errno != EEXIST)
            return tv_fail_errno(err, "cannot make the folder %s", folder);
        *end = after;
    }
    return TV_OK;
}

tv_status tv_receipt_make_place(const struct tv_context *context, struct tv_arena *arena, const char *output,
                                struct tv_receipt_request *request, struct tv_error *err)
{
    struct tv_receipt_place place;
    TV_NEED(tv_receipt_place(context, arena, context->settings.receipts_dir, output, &place), err);
    char *const copy = tv_arena_printf(arena, "%s", place.receipts);
    TV_NEED(copy, err);
    request->path = place.path;
    request->folder = *place.way_back ? place.way_back : NULL;
    return make_folders(copy, err);
}
