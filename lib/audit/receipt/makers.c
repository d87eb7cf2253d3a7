#include "audit/receipt/makers.h"

#include "base/list.h"
#include "base/path.h"
#include "base/receipt_place.h"
#include "base/sha256.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

const char *tv_makers_folder(const struct tv_context *context)
{
    return context->settings.receipts_dir ? context->settings.receipts_dir : "receipts";
}

const char *tv_makers_path(struct tv_makers *makers, const char *folder, const char *path)
{
    if (!makers->here) makers->here = tv_path_here(makers->arena);
    return makers->here ? tv_path_tidy_from(makers->arena, makers->here, folder, path) : NULL;
}

tv_status tv_makers_load(struct tv_makers *makers, const char *path, const char *home, struct tv_recipe **out,
                         struct tv_error *err)
{
    struct tv_arena *const arena = makers->arena;
    struct tv_recipe *const recipe = *out = TV_NEW(arena, struct tv_recipe);
    TV_NEED(recipe && path, err);
    *recipe = (struct tv_recipe){.path = path};
    TV_TRY(tv_receipt_load(makers->context, arena, path, &recipe->receipt, err));
    const struct tv_receipt_files outputs = recipe->receipt.outputs;
    recipe->folder = tv_makers_path(makers, home, recipe->receipt.folder ? recipe->receipt.folder : "");
    recipe->inputs = tv_arena_array(arena, recipe->receipt.inputs.count, sizeof(struct tv_chain_file *));
    recipe->outputs = tv_arena_array(arena, outputs.count, sizeof(struct tv_chain_file *));
    TV_NEED(recipe->folder && recipe->inputs && recipe->outputs, err);
    for (size_t i = 0; i < outputs.count; i++) {
        const size_t number = tv_text_set_add(arena, &recipe->output_paths,
                                              tv_makers_path(makers, recipe->folder, outputs.at[i].path));
        TV_NEED(number != TV_NO_TEXT, err);
        if (number != i)
            return tv_fail(err, TV_ERR_BAD_INPUT, "%s is not a receipt: it lists an output twice", path);
    }
    return TV_OK;
}

static void close_listing(void *listing)
{
    closedir(listing);
}

struct tv_kept_receipt {
    const char *path;
    const char *home;
    const char *output; /* as its name tells; NULL until that is needed, and so are the rest */
    bool output_exists;
    dev_t device;
    ino_t inode;
};

static tv_status list_folder(struct tv_makers *makers, const struct tv_receipt_place *place,
                             struct tv_error *err)
{
    struct tv_arena *const arena = makers->arena;
    if (tv_text_set_find(&makers->folders, place->receipts) != TV_NO_TEXT) return TV_OK;
    TV_NEED(tv_text_set_add(arena, &makers->folders, place->receipts) != TV_NO_TEXT, err);
    TV_AUTO_ARENA struct tv_arena scope = {0};
    DIR *const listing = opendir(place->receipts);
    TV_NEED(!listing || tv_arena_defer(&scope, close_listing, listing), err);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *const name = entry->d_name, *const dot = strrchr(name, '.');
        if (*name == '.' || !dot || strcmp(dot, ".json") != 0) continue;
        const char *const path = tv_arena_printf(arena, "%s/%s", place->receipts, name);
        struct tv_recipe *set = NULL;
        if (strchr(name, TV_RECEIPT_SET_MARK)) TV_TRY(tv_makers_load(makers, path, place->home, &set, err));
        TV_NEED(path && (set ? TV_PUSH(arena, makers->sets, set)
                             : TV_PUSH(arena, makers->others,
                                       (struct tv_kept_receipt){path, .home = place->home})),
                err);
    }
    return TV_OK;
}

/* Of two receipts that claim a file, the choice must not depend on the order of a listing. */
static void offer(struct tv_made *best, struct tv_made made)
{
    if (!best->recipe || strcmp(made.recipe->path, best->recipe->path) < 0) *best = made;
}

struct search {
    struct tv_makers *makers;
    const char *path;
    const char *sha256;
    struct tv_hex hash;
    struct tv_made found;
};

static tv_status look_in(struct search *search, const struct tv_receipt_place *place, struct tv_error *err)
{
    struct tv_makers *const makers = search->makers;
    if (access(place->path, F_OK) == 0) {
        struct tv_recipe *recipe = NULL;
        TV_TRY(tv_makers_load(makers, place->path, place->home, &recipe, err));
        search->found = (struct tv_made){recipe, tv_text_set_find(&recipe->output_paths, search->path)};
        if (search->found.output != TV_NO_TEXT || recipe->receipt.version == 1) return TV_OK;
        return tv_fail(err, TV_ERR_BAD_INPUT, "%s is not the receipt of %s", recipe->path, search->path);
    }
    TV_TRY(list_folder(makers, place, err));
    for (struct tv_recipe *const *set = makers->sets.at; set != TV_END(makers->sets); set++) {
        const size_t output = tv_text_set_find(&(*set)->output_paths, search->path);
        if (output != TV_NO_TEXT) offer(&search->found, (struct tv_made){*set, output});
    }
    return TV_OK;
}

static bool find_output(struct tv_makers *makers, struct tv_kept_receipt *kept)
{
    struct stat info;
    const char *const output = tv_receipt_named_output(makers->arena, basename(kept->path));
    if (!output || !(kept->output = tv_makers_path(makers, kept->home, output))) return false;
    kept->output_exists = stat(kept->output, &info) == 0;
    kept->device = kept->output_exists ? info.st_dev : 0;
    kept->inode = kept->output_exists ? info.st_ino : 0;
    return true;
}

/* As x.csv.tmp, x.new or tmp/x.csv for x.csv. Equal bytes alone would take a source for a copy's output. */
static bool is_draft_name(const char *draft, const char *path)
{
    const char *const of_draft = basename(draft), *const name = basename(path);
    return strstr(of_draft, name) || strncmp(of_draft, name, strcspn(name, ".") + 1) == 0;
}

static bool adds_suffix(const char *draft, const char *path)
{
    return strncmp(draft, path, strlen(path)) == 0 && draft[strlen(path)];
}

static bool reads_bytes(const struct tv_recipe *recipe, const char *sha256)
{
    for (size_t i = 0; i < recipe->receipt.inputs.count; i++)
        if (strcmp(recipe->receipt.inputs.at[i].sha256, sha256) == 0) return true;
    return false;
}

static tv_status try_other(struct search *search, const struct tv_kept_receipt *kept, struct tv_error *err)
{
    struct tv_recipe *recipe = NULL;
    /* A bad receipt of what may be another file is none of this chain's business. */
    if (tv_makers_load(search->makers, kept->path, kept->home, &recipe, err) != TV_OK)
        return err->status == TV_ERR_MEMORY || err->status == TV_ERR_IO ? err->status : TV_OK;
    if (!search->sha256) {
        const atomic_bool never = false;
        uint64_t n_bytes = 0;
        TV_TRY(tv_hash_file(search->path, &never, &search->hash, &n_bytes, err));
        search->sha256 = search->hash.text;
    }
    const struct tv_receipt_files outputs = recipe->receipt.outputs;
    if (outputs.count != 1 || strcmp(outputs.at->sha256, search->sha256) != 0) return TV_OK;
    /* A run that changed no byte may as well have copied this very file. */
    if (kept->output_exists || adds_suffix(kept->output, search->path) ||
        !reads_bytes(recipe, search->sha256))
        offer(&search->found, (struct tv_made){recipe, 0});
    return TV_OK;
}

/* Among the receipts of the folders that have been listed. */
static tv_status look_by_hash(struct search *search, struct tv_error *err)
{
    struct tv_makers *const makers = search->makers;
    struct stat info;
    if (stat(search->path, &info) != 0 || !S_ISREG(info.st_mode)) return TV_OK;
    for (struct tv_kept_receipt *kept = makers->others.at; kept != TV_END(makers->others); kept++) {
        TV_NEED(kept->output || find_output(makers, kept), err);
        if (kept->output_exists ? kept->device == info.st_dev && kept->inode == info.st_ino
                                : is_draft_name(kept->output, search->path))
            TV_TRY(try_other(search, kept, err));
    }
    return TV_OK;
}

/* A recipe may have run in any folder on the way to its output, after a cd or under make -C. */
static tv_status look_by_name(struct search *search, struct tv_error *err)
{
    struct tv_arena *const arena = search->makers->arena;
    const char *const receipts = tv_makers_folder(search->makers->context), *const path = search->path;
    const char *const local = tv_path_from_here(receipts);
    struct tv_receipt_place place;
    TV_NEED(tv_receipt_place(search->makers->context, arena, receipts, path, &place), err);
    TV_TRY(look_in(search, &place, err));
    for (const char *slash = path; !search->found.recipe && *local != '/' && (slash = strchr(slash, '/'));
         slash++) {
        TV_NEED((place.home = tv_arena_text(arena, path, (size_t)(slash + 1 - path))) &&
                    (place.receipts = tv_arena_printf(arena, "%s%s", place.home, local)) &&
                    (place.path = tv_receipt_path(arena, place.receipts, slash + 1)),
                err);
        TV_TRY(look_in(search, &place, err));
    }
    return TV_OK;
}

tv_status tv_makers_find(struct tv_makers *makers, const char *path, const char *sha256, struct tv_made *out,
                         struct tv_error *err)
{
    struct search search = {.makers = makers, .path = path, .sha256 = sha256};
    TV_TRY(look_by_name(&search, err));
    if (!search.found.recipe) TV_TRY(look_by_hash(&search, err));
    *out = search.found;
    return TV_OK;
}

tv_status tv_makers_mark(struct tv_context *context, struct tv_receipt_files files, struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_makers makers = {.context = context, .arena = &arena};
    for (struct tv_receipt_file *file = files.at; file != TV_END(files); file++) {
        struct search search = {.makers = &makers, .path = tv_makers_path(&makers, "", file->path)};
        TV_NEED(search.path, err);
        /* A receipt that cannot be read is for verify to report. */
        const tv_status status = look_by_name(&search, err);
        if (status == TV_ERR_MEMORY) return status;
        file->is_made = status == TV_OK && search.found.recipe;
    }
    return TV_OK;
}
