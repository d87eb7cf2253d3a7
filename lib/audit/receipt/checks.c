#include "audit/receipt/checks.h"

#include "audit/receipt/witness.h"
#include "base/list.h"
#include "base/member.h"
#include "base/path.h"
#include "dataset/listing.h"

#include <inttypes.h>
#include <unistd.h>

tv_status tv_findings_add(struct tv_arena *arena, struct tv_findings *checks, struct tv_finding check,
                          struct tv_error *err)
{
    TV_NEED(check.name && check.recorded && check.found && TV_PUSH(arena, *checks, check), err);
    if (!checks->first_failed && !tv_finding_holds(&check))
        TV_NEED(checks->first_failed = tv_arena_copy(arena, &check, 1, sizeof check), err);
    return TV_OK;
}

const char *tv_finding_describe(struct tv_arena *arena, const struct tv_receipt_file *file)
{
    return file && file->sha256
               ? tv_arena_printf(arena, "%" PRIu64 " bytes, SHA-256 %s", file->n_bytes, file->sha256)
               : "no such file";
}

const char *tv_finding_complaint(const struct tv_finding *check)
{
    return strcmp(check->found, TV_FINDING_NO_RECEIPT) == 0 ? "has lost its receipt, and is no source in"
                                                            : "differs from";
}

static tv_status hash_files(struct tv_chain *chain, struct tv_error *err)
{
    const size_t count = chain->files.count;
    const struct tv_receipt_files files = {count,
                                           tv_arena_array(chain->audit->arena, count, sizeof *files.at)};
    struct tv_hex *const hashes = tv_arena_array(chain->audit->arena, count, sizeof *hashes);
    TV_NEED(files.at && hashes, err);
    for (size_t i = 0; i < count; i++) {
        const char *path = files.at[i].path = chain->paths.at[i];
        if (strcmp(path, "-") == 0 || access(path, F_OK) == 0)
            TV_TRY(tv_check_rereadable((struct tv_strings){1, &path}, err));
    }
    const atomic_bool never = false;
    TV_TRY(tv_witness_files(chain->audit->context, files, hashes, &never, err));
    for (size_t i = 0; i < count; i++)
        chain->files.at[i]->now = files.at[i];
    return TV_OK;
}

tv_status tv_recipe_prepare(const struct tv_audit *audit, const struct tv_recipe *recipe,
                            struct tv_rerun *rerun, struct tv_error *err)
{
    const char *const release = recipe->receipt.release;
    if (tv_rerun_prepare(audit, recipe->receipt.pipeline, rerun, err) == TV_OK) return TV_OK;
    if (strcmp(release, TV_VERSION) == 0) return tv_error_prefix(err, "the pipeline of %s: ", recipe->path);
    return tv_error_prefix(err, "the pipeline of %s, which release %s ran, is refused by release %s: ",
                           recipe->path, release, TV_VERSION);
}

struct checking {
    struct tv_chain *chain;
    struct tv_findings *checks;
    struct tv_text_set known; /* the recipe's inputs as it names them, and then the files that have arrived */
};

static tv_status check_files(const struct checking *checking, const struct tv_recipe *recipe,
                             const char *part, struct tv_receipt_files recorded,
                             struct tv_chain_file *const *files, bool *are_same, struct tv_error *err)
{
    struct tv_arena *const arena = checking->chain->audit->arena;
    *are_same = true;
    for (size_t i = 0; i < recorded.count; i++) {
        if (!files[i]) continue;
        const struct tv_finding check = {recipe,
                                         part,
                                         files[i]->now.path,
                                         tv_finding_describe(arena, &recorded.at[i]),
                                         tv_finding_describe(arena, &files[i]->now),
                                         "hash"};
        TV_TRY(tv_findings_add(arena, checking->checks, check, err));
        *are_same &= tv_finding_holds(&check);
        /* Only a chain that was followed from a file has looked for the makers of its inputs. */
        if (!recorded.at[i].is_made || files[i]->maker || recipe->state != TV_RECIPE_LISTED) continue;
        TV_TRY(tv_findings_add(
            arena, checking->checks,
            (struct tv_finding){recipe, "input", check.name, "a receipt", TV_FINDING_NO_RECEIPT, "listing"},
            err));
    }
    return TV_OK;
}

static tv_status fail_lists(const struct tv_recipe *recipe, const char *list, struct tv_error *err)
{
    return tv_fail(err, TV_ERR_BAD_INPUT, "%s is not a receipt: its %s are not those of its pipeline",
                   recipe->path, list);
}

static tv_status add_arrival(struct checking *checking, struct tv_recipe *recipe, const char *path,
                             struct tv_error *err)
{
    struct tv_arena *const arena = checking->chain->audit->arena;
    if (tv_text_set_find(&checking->known, path) != TV_NO_TEXT || access(path, F_OK) != 0) return TV_OK;
    TV_NEED(tv_text_set_add(arena, &checking->known, path) != TV_NO_TEXT, err);
    return tv_findings_add(arena, checking->checks,
                           (struct tv_finding){recipe, "input", tv_path_tidy(arena, recipe->folder, path),
                                               "no such file", "a new file", "listing"},
                           err);
}

/* The files that the chain itself makes may match such a glob, and are no news. */
static tv_status check_globs(struct checking *checking, struct tv_recipe *recipe, struct tv_error *err)
{
    const struct tv_audit *const audit = checking->chain->audit;
    struct tv_strings files;
    bool is_any = false;
    TV_TRY(tv_list_files(audit->context, audit->arena, recipe->receipt.globs, &files, &is_any, err));
    for (size_t i = 0; i < files.count; i++) {
        struct tv_chain_file *file = NULL;
        TV_TRY(tv_chain_find(checking->chain, recipe->folder, files.at[i], &file, err));
        if (file && (file->maker || tv_text_set_find(&recipe->output_paths, file->now.path) != TV_NO_TEXT))
            continue;
        TV_TRY(add_arrival(checking, recipe, files.at[i], err));
    }
    return TV_OK;
}

/* Whether a word of the pipeline is this file's name, and no folder or glob has led to it. */
static bool is_named(struct tv_nodes nodes, const char *path)
{
    for (size_t n = 0; n < nodes.count; n++) {
        const struct tv_dataset *const dataset = tv_node_dataset(nodes.at[n]);
        const struct tv_strings named = dataset ? tv_dataset_operands(dataset) : (struct tv_strings){0};
        for (size_t i = 0; i < named.count; i++)
            if (strcmp(named.at[i], path) == 0) return true;
    }
    return false;
}

/* Whether the receipt has the stages and inputs of its own pipeline, with the folders as they are now. */
static tv_status check_lists(struct checking *checking, struct tv_recipe *recipe,
                             const struct tv_rerun *rerun, struct tv_error *err)
{
    struct tv_arena *const arena = rerun->plan.arena;
    const struct tv_receipt *const receipt = &recipe->receipt;
    if (receipt->n_stages != rerun->plan.commands.count) return fail_lists(recipe, "stages", err);
    for (size_t i = 0; i < receipt->n_stages; i++)
        if (strcmp(receipt->stages[i].command, rerun->plan.commands.at[i]) != 0)
            return fail_lists(recipe, "stages", err);
    struct tv_strings paths;
    struct tv_nodes nodes = {0};
    TV_TRY(tv_plan_files(arena, rerun->root, &paths, err));
    TV_NEED(tv_node_list(arena, rerun->root, &nodes), err);
    const size_t n_recorded = checking->known.count;
    size_t n_found = 0;
    for (size_t i = 0; i < paths.count; i++) {
        const bool is_recorded = tv_text_set_find(&checking->known, paths.at[i]) < n_recorded;
        struct stat info;
        const bool is_file = stat(paths.at[i], &info) == 0 && S_ISREG(info.st_mode);
        n_found += is_recorded;
        /* A folder or glob that has lost all its files stands for itself. */
        if (is_recorded || (!is_file && !recipe->reads_the_same)) continue;
        if (!is_file || is_named(nodes, paths.at[i])) return fail_lists(recipe, "inputs", err);
        TV_TRY(add_arrival(checking, recipe, paths.at[i], err));
    }
    return recipe->reads_the_same && n_found != n_recorded ? fail_lists(recipe, "inputs", err) : TV_OK;
}

static tv_status check_listings(void *state, struct tv_recipe *recipe, struct tv_error *err)
{
    struct checking *const checking = state;
    const struct tv_audit *const audit = checking->chain->audit;
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_rerun rerun;
    checking->known = (struct tv_text_set){0};
    for (size_t i = 0; i < recipe->receipt.inputs.count; i++)
        TV_NEED(tv_text_set_add(audit->arena, &checking->known, recipe->receipt.inputs.at[i].path) !=
                    TV_NO_TEXT,
                err);
    const size_t n_recorded = checking->known.count;
    recipe->name = recipe->path;
    /* A pipeline may well fail over a file that is gone, which has been said. */
    if (tv_recipe_prepare(&(struct tv_audit){audit->context, &arena, audit->invocation}, recipe, &rerun,
                          err) != TV_OK)
        return recipe->reads_the_same || err->status != TV_ERR_IO ? err->status : TV_OK;
    const char *const output =
        tv_pipeline_last(&rerun.pipeline)->lowering.invocation->common.destination.path;
    if (output || rerun.redirected)
        TV_NEED(recipe->name =
                    tv_path_tidy(audit->arena, recipe->folder, rerun.redirected ? rerun.redirected : output),
                err);
    TV_TRY(check_lists(checking, recipe, &rerun, err));
    recipe->reads_the_same &= checking->known.count == n_recorded;
    return check_globs(checking, recipe, err);
}

tv_status tv_chain_check(struct tv_chain *chain, struct tv_findings *checks, struct tv_error *err)
{
    struct checking checking = {.chain = chain, .checks = checks};
    TV_TRY(hash_files(chain, err));
    for (size_t i = chain->recipes.count; i-- > 0;) {
        struct tv_recipe *const recipe = chain->recipes.at[i];
        bool wrote_the_same = false;
        TV_TRY(check_files(&checking, recipe, "file", recipe->receipt.outputs, recipe->outputs,
                           &wrote_the_same, err));
        TV_TRY(check_files(&checking, recipe, "input", recipe->receipt.inputs, recipe->inputs,
                           &recipe->reads_the_same, err));
        TV_TRY(tv_recipe_visit(chain->audit->context, recipe, check_listings, &checking, err));
    }
    return TV_OK;
}
