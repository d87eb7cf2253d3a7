#include "audit/receipt/chain.h"

#include "base/file.h"
#include "base/list.h"
#include "base/member.h"
#include "base/path.h"
#include "base/receipt_place.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

static const char *receipts_of(const struct tv_chain *chain)
{
    const char *const named = chain->audit->context->settings.receipts_dir;
    return named ? named : "receipts";
}

static tv_status load_recipe(struct tv_chain *chain, const char *path, const char *folder,
                             struct tv_recipe **out, struct tv_error *err)
{
    struct tv_arena *const arena = chain->audit->arena;
    struct tv_recipe *const recipe = *out = TV_NEW(arena, struct tv_recipe);
    TV_NEED(recipe && path, err);
    *recipe = (struct tv_recipe){.path = path, .folder = folder};
    TV_TRY(tv_receipt_load(chain->audit->context, arena, path, &recipe->receipt, err));
    const struct tv_receipt_files outputs = recipe->receipt.outputs;
    recipe->inputs = tv_arena_array(arena, recipe->receipt.inputs.count, sizeof(struct tv_chain_file *));
    recipe->outputs = tv_arena_array(arena, outputs.count, sizeof(struct tv_chain_file *));
    TV_NEED(recipe->inputs && recipe->outputs, err);
    for (size_t i = 0; i < outputs.count; i++) {
        const size_t number =
            tv_text_set_add(arena, &recipe->output_paths, tv_path_tidy(arena, folder, outputs.at[i].path));
        TV_NEED(number != TV_NO_TEXT, err);
        if (number != i)
            return tv_fail(err, TV_ERR_BAD_INPUT, "%s is not a receipt: it lists an output twice", path);
    }
    return TV_OK;
}

static int names_a_set(const struct dirent *entry)
{
    const char *const dot = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && strchr(entry->d_name, TV_RECEIPT_SET_MARK) && dot &&
           strcmp(dot, ".json") == 0;
}

static void close_listing(void *listing)
{
    closedir(listing);
}

static tv_status load_sets(struct tv_chain *chain, const char *receipts, const char *folder,
                           struct tv_error *err)
{
    struct tv_arena *const arena = chain->audit->arena;
    if (tv_text_set_find(&chain->folders, receipts) != TV_NO_TEXT) return TV_OK;
    TV_NEED(tv_text_set_add(arena, &chain->folders, receipts) != TV_NO_TEXT, err);
    TV_AUTO_ARENA struct tv_arena scope = {0};
    DIR *const listing = opendir(receipts);
    TV_NEED(!listing || tv_arena_defer(&scope, close_listing, listing), err);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct tv_recipe *set = NULL;
        if (!names_a_set(entry)) continue;
        TV_TRY(
            load_recipe(chain, tv_arena_printf(arena, "%s/%s", receipts, entry->d_name), folder, &set, err));
        TV_NEED(TV_PUSH(arena, chain->sets, set), err);
    }
    return TV_OK;
}

/* Looks among the receipts of the runs in one folder, which starts the path. */
static tv_status find_maker_in(struct tv_chain *chain, const char *path, size_t n_folder_bytes,
                               struct tv_recipe **out, struct tv_error *err)
{
    struct tv_arena *const arena = chain->audit->arena;
    const char *const folder = tv_arena_text(arena, path, n_folder_bytes);
    const char *const receipts = folder ? tv_arena_printf(arena, "%s%s", folder, receipts_of(chain)) : NULL;
    const char *const own = receipts ? tv_receipt_place(arena, receipts, path + n_folder_bytes) : NULL;
    TV_NEED(own, err);
    if (access(own, F_OK) == 0) return load_recipe(chain, own, folder, out, err);
    TV_TRY(load_sets(chain, receipts, folder, err));
    /* Of two sets that claim a file, the choice must not depend on the order of a listing. */
    for (struct tv_recipe *const *set = chain->sets.at; set != TV_END(chain->sets); set++)
        if (tv_text_set_find(&(*set)->output_paths, path) != TV_NO_TEXT &&
            (!*out || strcmp((*set)->path, (*out)->path) < 0))
            *out = *set;
    return TV_OK;
}

/* A recipe may have run in any folder on the way to its output, after a cd or under make -C. */
static tv_status find_maker(struct tv_chain *chain, const char *path, struct tv_recipe **out,
                            struct tv_error *err)
{
    *out = NULL;
    TV_TRY(find_maker_in(chain, path, 0, out, err));
    for (const char *slash = path; !*out && *receipts_of(chain) != '/' && (slash = strchr(slash, '/'));
         slash++)
        TV_TRY(find_maker_in(chain, path, (size_t)(slash + 1 - path), out, err));
    return TV_OK;
}

static tv_status enter_file(struct tv_chain *chain, const char *folder, const char *path,
                            struct tv_chain_file **out, bool *is_new, struct tv_error *err)
{
    struct tv_arena *const arena = chain->audit->arena;
    const size_t number = tv_text_set_add(arena, &chain->paths, tv_path_tidy(arena, folder, path));
    TV_NEED(number != TV_NO_TEXT, err);
    *is_new = number == chain->files.count;
    if (*is_new) {
        const struct tv_chain_file file = {.now.path = chain->paths.at[number], .number = number};
        struct tv_chain_file *const copy = tv_arena_copy(arena, &file, 1, sizeof file);
        TV_NEED(copy && TV_PUSH(arena, chain->files, copy), err);
    }
    *out = chain->files.at[number];
    return TV_OK;
}

static tv_status add_file(struct tv_chain *chain, const char *folder, const char *path,
                          struct tv_chain_file **out, struct tv_error *err)
{
    bool is_new = false;
    struct tv_recipe *maker = NULL;
    TV_TRY(enter_file(chain, folder, path, out, &is_new, err));
    struct tv_chain_file *const file = *out;
    if (is_new) TV_TRY(find_maker(chain, file->now.path, &maker, err));
    if (!maker) return TV_OK;
    const size_t output = tv_text_set_find(&maker->output_paths, file->now.path);
    if (output == TV_NO_TEXT && maker->receipt.version > 1)
        return tv_fail(err, TV_ERR_BAD_INPUT, "%s is not the receipt of %s", maker->path, file->now.path);
    if (output != TV_NO_TEXT) maker->outputs[output] = file;
    file->maker = maker;
    if (maker->state != TV_RECIPE_UNSEEN) return TV_OK;

    if (++chain->depth > TV_MAX_CHAIN_DEPTH)
        return tv_fail(err, TV_ERR_CAPACITY, "the chain is more than %d recipes deep", TV_MAX_CHAIN_DEPTH);
    maker->state = TV_RECIPE_OPEN;
    for (size_t i = 0; i < maker->receipt.inputs.count; i++) {
        TV_TRY(add_file(chain, maker->folder, maker->receipt.inputs.at[i].path, &maker->inputs[i], err));
        if (maker->inputs[i]->maker && maker->inputs[i]->maker->state == TV_RECIPE_OPEN)
            return tv_fail(err, TV_ERR_CHECK_FAILED, "by its receipts, %s is made from itself",
                           maker->inputs[i]->now.path);
    }
    maker->state = TV_RECIPE_LISTED;
    chain->depth--;
    TV_NEED(TV_PUSH(chain->audit->arena, chain->recipes, maker), err);
    return TV_OK;
}

tv_status tv_chain_add_file(struct tv_chain *chain, const char *path, struct tv_chain_file **out,
                            struct tv_error *err)
{
    TV_NEED(path = tv_path_file(chain->audit->arena, path), err);
    return add_file(chain, "", path, out, err);
}

tv_status tv_chain_add_receipt(struct tv_chain *chain, const char *path, struct tv_error *err)
{
    struct tv_recipe *recipe = NULL;
    bool is_new = false;
    TV_TRY(load_recipe(chain, path, "", &recipe, err));
    for (size_t i = 0; i < recipe->receipt.outputs.count; i++)
        TV_TRY(enter_file(chain, "", recipe->receipt.outputs.at[i].path, &recipe->outputs[i], &is_new, err));
    for (size_t i = 0; i < recipe->receipt.inputs.count; i++)
        TV_TRY(enter_file(chain, "", recipe->receipt.inputs.at[i].path, &recipe->inputs[i], &is_new, err));
    TV_NEED(TV_PUSH(chain->audit->arena, chain->recipes, recipe), err);
    return TV_OK;
}

tv_status tv_chain_find(const struct tv_chain *chain, const char *folder, const char *path,
                        struct tv_chain_file **out, struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    TV_NEED((path = tv_path_file(&arena, path)) && (path = tv_path_tidy(&arena, folder, path)), err);
    const size_t number = tv_text_set_find(&chain->paths, path);
    *out = number == TV_NO_TEXT ? NULL : chain->files.at[number];
    return TV_OK;
}

tv_status tv_chain_fail_unproved(const struct tv_chain *chain, const char *path, struct tv_error *err)
{
    const char *const receipts = receipts_of(chain);
    if (!chain->audit->context->settings.receipts_dir && access(receipts, F_OK) != 0) {
        tv_fail(err, TV_ERR_USAGE, "the receipt of %s cannot be found, since TV_RECEIPTS is not set", path);
        return tv_hint(err, "set it to the folder that it named when the file was made");
    }
    tv_fail(err, TV_ERR_CHECK_FAILED, "%s has no receipt in %s", path, receipts);
    return tv_hint(err, "make it again under tv-plan, from files alone");
}

tv_status tv_recipe_visit(struct tv_context *context, struct tv_recipe *recipe, tv_recipe_work *work,
                          void *state, struct tv_error *err)
{
    if (recipe->receipt.clock.given) context->clock_seconds = (int64_t)recipe->receipt.clock.value;
    if (!*recipe->folder) return work(state, recipe, err);
    const int here = tv_file_open(".", O_PATH | O_DIRECTORY, 0);
    tv_status status = here < 0 || chdir(recipe->folder) != 0
                           ? tv_fail_errno(err, "cannot go to the folder %s", recipe->folder)
                           : work(state, recipe, err);
    if (here >= 0 && fchdir(here) != 0)
        status = tv_fail_errno(err, "cannot come back from %s", recipe->folder);
    if (here >= 0) close(here);
    return status;
}
