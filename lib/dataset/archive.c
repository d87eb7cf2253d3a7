#include "dataset/archive.h"

#include "base/list.h"
#include "base/member.h"
#include "base/suggest.h"
#include "format/xlsx/sheet.h"

#include <fnmatch.h>
#include <strings.h>

#define MAX_NAMED_MEMBERS 6

void tv_archive_cache_release(struct tv_archive_cache *cache)
{
    tv_arena_release(&cache->arena);
}

/* What macOS and others add beside the files that were packed. */
static bool is_litter(const char *name)
{
    return strncmp(name, "__MACOSX/", strlen("__MACOSX/")) == 0 || basename(name)[0] == '.';
}

static tv_status list_once(struct tv_archive_cache *cache, struct tv_input *input, struct tv_zip *out,
                           struct tv_error *err)
{
    const char *const path = tv_path_file(&cache->arena, tv_input_name(input));
    TV_NEED(path, err);
    if (!cache->path || strcmp(cache->path, path) != 0 || tv_input_is_live(input)) {
        cache->path = NULL;
        TV_TRY(tv_zip_list(&cache->arena, input, &cache->zip, err));
        TV_NEED(cache->path = tv_arena_text(&cache->arena, path, strlen(path)), err);
    }
    *out = cache->zip;
    return TV_OK;
}

static tv_status fail_to_choose(const char *path, const struct tv_zip *zip, const char *wanted,
                                struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes names = {0};
    struct tv_suggestion suggestion = {.typed = wanted};
    size_t count = 0;
    for (const struct tv_zip_entry *entry = zip->at; entry < zip->at + zip->count; entry++) {
        if (wanted) tv_suggestion_offer(&suggestion, entry->name);
        if (!is_litter(entry->name) && count++ < MAX_NAMED_MEMBERS)
            tv_bytes_printf(&names, "%s%s", count > 1 ? ", " : "", tv_quote_text(entry->name).text);
    }
    tv_bytes_printf(&names, "%s%c", count > MAX_NAMED_MEMBERS ? " and more" : count ? "" : "no file", '\0');
    TV_NEED(!names.failed, err);
    if (!wanted) {
        tv_fail(err, TV_ERR_USAGE, "the archive %s holds %s", path, names.data);
        return tv_hint(
            err,
            "name one member, as in 'FILE.zip#NAME', or stack several by a glob, as in 'FILE.zip#*.csv'");
    }
    tv_fail(err, TV_ERR_USAGE, "%s: the archive has no such member", path);
    if (suggestion.best) return tv_hint(err, "did you mean %s?", tv_quote_text(suggestion.best).text);
    return tv_hint(err, "it holds %s", names.data);
}

static const struct tv_zip_entry *only_member(const struct tv_zip *zip)
{
    const struct tv_zip_entry *found = NULL;
    for (size_t i = 0; i < zip->count; i++) {
        if (is_litter(zip->at[i].name)) continue;
        if (found) return NULL;
        found = &zip->at[i];
    }
    return found;
}

tv_status tv_archive_enter(struct tv_context *context, struct tv_archive_cache *cache,
                           const struct tv_read_options *options, struct tv_input **input, const char **name,
                           struct tv_error *err)
{
    const char *const path = *name = tv_input_name(*input), *const member = tv_path_member(path);
    bool is_zip = false;
    TV_TRY(tv_input_is_zip(*input, &is_zip, err));
    if (member && !is_zip)
        return tv_fail(err, TV_ERR_BAD_INPUT,
                       "%s: the file is neither a zip archive nor an unencrypted workbook", path);
    if (!is_zip || (member && !tv_path_is_zip(path))) return TV_OK;
    struct tv_zip zip = {0};
    TV_TRY(tv_input_hold(*input, err));
    pthread_mutex_lock(&cache->lock);
    tv_status status = list_once(cache, *input, &zip, err);
    pthread_mutex_unlock(&cache->lock);
    if (status != TV_OK || (!member && tv_zip_is_document(&zip))) return status;

    const struct tv_zip_entry *const entry = member ? tv_zip_find(&zip, member) : only_member(&zip);
    if (!entry) return fail_to_choose(path, &zip, member, err);
    struct tv_producer *producer = NULL;
    struct tv_input *inner = NULL;
    status = tv_zip_open_member(*input, entry, &producer, err);
    if (status != TV_OK && producer) producer->close(producer);
    TV_TRY(status);
    TV_TRY(tv_input_from_producer(context, path, producer, options->encoding, &inner, err));
    tv_input_set_source(inner, *input, *input == options->input);
    *input = inner;
    *name = entry->name;
    return TV_OK;
}

struct members {
    struct tv_strings names;
    size_t n_blank; /* sheets, which are not among the names */
};

static tv_status list_open(const struct tv_context *context, struct tv_arena *arena, struct tv_input *input,
                           struct members *out, struct tv_error *err)
{
    TV_AUTO_BOOK struct tv_xlsx_book book = {0};
    struct tv_zip zip = {0};
    TV_TRY(tv_path_is_zip(tv_input_name(input)) ? tv_zip_list(arena, input, &zip, err)
                                                : tv_xlsx_book_open(&book, context, arena, input, err));
    for (size_t i = 0; i < zip.count; i++)
        if (!is_litter(zip.at[i].name)) TV_NEED(TV_PUSH(arena, out->names, zip.at[i].name), err);
    for (size_t i = 0; i < book.sheets.count; i++) {
        bool is_blank = false;
        TV_TRY(tv_xlsx_sheet_is_blank(&book, &book.sheets.at[i], &is_blank, err));
        out->n_blank += is_blank;
        TV_NEED(is_blank || TV_PUSH(arena, out->names, book.sheets.at[i].name), err);
    }
    return TV_OK;
}

/* Lists nothing unless it is a regular file. A context of its own keeps it from counting
 * as an input. */
static tv_status list_names(const struct tv_context *context, struct tv_arena *arena, const char *file,
                            struct members *out, struct tv_error *err)
{
    struct stat info;
    *out = (struct members){0};
    if (stat(file, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size == 0) return TV_OK;
    struct tv_context own;
    struct tv_input *input = NULL;
    tv_status status = tv_context_init(&own, err);
    if (status == TV_OK) status = tv_input_open(&own, file, NULL, &input, err);
    if (status == TV_OK) status = list_open(context, arena, input, out, err);
    tv_input_close(input);
    tv_context_release(&own);
    return status;
}

static bool add_path(struct tv_arena *arena, const char *file, const char *name, struct tv_strings *paths)
{
    const char *const path = tv_arena_printf(arena, "%s#%s", file, name);
    return path && TV_PUSH(arena, *paths, path);
}

tv_status tv_archive_match(const struct tv_context *context, struct tv_arena *arena, const char *file,
                           const char *pattern, struct tv_strings *paths, struct tv_error *err)
{
    struct members members = {0};
    if (strpbrk(pattern, "*?[")) TV_TRY(list_names(context, arena, file, &members, err));
    struct tv_strings names = members.names;
    if (names.count == 0 && members.n_blank > 0) return TV_OK;
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.at[i], pattern) == 0) names.count = 0;
    if (names.count == 0) TV_NEED(add_path(arena, file, pattern, paths), err);
    /* A star crosses folders here, so a leading pair of them may stand for no folder too. */
    const char *const short_form =
        strncmp(pattern, "**/", strlen("**/")) == 0 ? pattern + strlen("**/") : pattern;
    for (size_t i = 0; i < names.count; i++)
        if (fnmatch(pattern, names.at[i], 0) == 0 || fnmatch(short_form, names.at[i], 0) == 0)
            TV_NEED(add_path(arena, file, names.at[i], paths), err);
    return TV_OK;
}

tv_status tv_archive_check_output(const struct tv_context *context, const char *path, struct tv_error *err)
{
    const char *const member = tv_path_member(path);
    if (!member) return TV_OK;
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct members members;
    const char *const file = tv_path_file(&arena, path);
    TV_NEED(file, err);
    TV_TRY(list_names(context, &arena, file, &members, err));
    const struct tv_strings names = members.names;
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(names.at[i], member) == 0) continue;
        tv_fail(err, TV_ERR_USAGE, "writing %s would replace the whole file, and lose %s", path,
                tv_quote_text(names.at[i]).text);
        return tv_hint(err, "remove the file first; tv-split writes several sheets at once");
    }
    return TV_OK;
}
