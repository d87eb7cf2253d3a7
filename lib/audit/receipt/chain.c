#include "audit/receipt/chain.h"

#include "base/file.h"
#include "base/list.h"
#include "base/member.h"
#include "base/path.h"

#include <fcntl.h>
#include <unistd.h>

static struct tv_makers *makers_of(struct tv_chain *chain)
{
    chain->makers.context = chain->audit->context;
    chain->makers.arena = chain->audit->arena;
    return &chain->makers;
}

static tv_status enter_file(struct tv_chain *chain, const char *folder, const char *path,
                            struct tv_chain_file **out, bool *is_new, struct tv_error *err)
{
    struct tv_arena *const arena = chain->audit->arena;
    const size_t number =
        tv_text_set_add(arena, &chain->paths, tv_makers_path(makers_of(chain), folder, path));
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

/* `sha256` is what a reader saw, or NULL. */
static tv_status add_file(struct tv_chain *chain, const char *folder, const char *path, const char *sha256,
                          struct tv_chain_file **out, struct tv_error *err)
{
    bool is_new = false;
    struct tv_made made = {0};
    TV_TRY(enter_file(chain, folder, path, out, &is_new, err));
    struct tv_chain_file *const file = *out;
    if (is_new) TV_TRY(tv_makers_find(makers_of(chain), file->now.path, sha256, &made, err));
    struct tv_recipe *const maker = made.recipe;
    if (!maker) return TV_OK;
    if (made.output != TV_NO_TEXT) maker->outputs[made.output] = file;
    file->maker = maker;
    if (maker->state != TV_RECIPE_UNSEEN) return TV_OK;

    if (++chain->depth > TV_MAX_CHAIN_DEPTH)
        return tv_fail(err, TV_ERR_CAPACITY, "the chain is more than %d recipes deep", TV_MAX_CHAIN_DEPTH);
    maker->state = TV_RECIPE_OPEN;
    for (size_t i = 0; i < maker->receipt.inputs.count; i++) {
        const struct tv_receipt_file *const input = &maker->receipt.inputs.at[i];
        TV_TRY(add_file(chain, maker->folder, input->path, input->sha256, &maker->inputs[i], err));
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
    return add_file(chain, "", path, NULL, out, err);
}

tv_status tv_chain_add_receipt(struct tv_chain *chain, const char *path, struct tv_error *err)
{
    struct tv_recipe *recipe = NULL;
    bool is_new = false;
    TV_TRY(tv_makers_load(makers_of(chain), path, "", &recipe, err));
    for (size_t i = 0; i < recipe->receipt.outputs.count; i++)
        TV_TRY(enter_file(chain, recipe->folder, recipe->receipt.outputs.at[i].path, &recipe->outputs[i],
                          &is_new, err));
    for (size_t i = 0; i < recipe->receipt.inputs.count; i++)
        TV_TRY(enter_file(chain, recipe->folder, recipe->receipt.inputs.at[i].path, &recipe->inputs[i],
                          &is_new, err));
    TV_NEED(TV_PUSH(chain->audit->arena, chain->recipes, recipe), err);
    return TV_OK;
}

tv_status tv_chain_find(const struct tv_chain *chain, const char *folder, const char *path,
                        struct tv_chain_file **out, struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    *out = NULL;
    if (chain->files.count == 0) return TV_OK;
    TV_NEED((path = tv_path_file(&arena, path)) &&
                (path = tv_path_tidy_from(&arena, chain->makers.here, folder, path)),
            err);
    const size_t number = tv_text_set_find(&chain->paths, path);
    *out = number == TV_NO_TEXT ? NULL : chain->files.at[number];
    return TV_OK;
}

tv_status tv_chain_fail_unproved(const struct tv_chain *chain, const char *path, struct tv_error *err)
{
    const char *const receipts = tv_makers_folder(chain->audit->context);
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
