#include "base/receipt_place.h"

#include "base/path.h"
#include "base/sha256.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* With the endings that are added, a name stays within what file systems allow. */
#define MAX_NAME_BYTES 200

/* The variable holds the folder and then the value of TV_RECEIPTS, since a build that sets another is its
 * own. */
static size_t start_length(const struct tv_settings *settings)
{
    const char *const mark = settings->receipts_start, *const receipts = settings->receipts_dir;
    if (!mark || !receipts || *mark != '/' || strlen(mark) < strlen(receipts) + strlen("/:")) return 0;
    const size_t length = strlen(mark) - strlen(receipts) - strlen(":");
    return mark[length - 1] == '/' && mark[length] == ':' && strcmp(mark + length + 1, receipts) == 0 ? length
                                                                                                      : 0;
}

const char *tv_receipt_start(const struct tv_context *context, struct tv_arena *arena)
{
    const size_t length = start_length(&context->settings);
    return length > 0 ? tv_arena_text(arena, context->settings.receipts_start, length) : tv_path_here(arena);
}

bool tv_receipt_mark_start(const struct tv_context *context, struct tv_arena *arena)
{
    if (!context->settings.receipts_dir) return true;
    const char *const start = tv_receipt_start(context, arena);
    const char *const mark =
        start ? tv_arena_printf(arena, "%s:%s", start, context->settings.receipts_dir) : NULL;
    return mark && setenv("TV_RECEIPTS_START", mark, 1) == 0;
}

const char *tv_receipt_path(struct tv_arena *arena, const char *receipts, const char *output)
{
    TV_AUTO_BYTES struct tv_bytes name = {0};
    for (const char *c = output; *c; c++) {
        if (*c == '/' || *c == '%' || (*c == '.' && c == output))
            tv_bytes_printf(&name, "%%%02X", *c);
        else
            tv_bytes_add_char(&name, *c);
    }
    if (name.size > MAX_NAME_BYTES) {
        name.size = 0;
        if (strchr(output, TV_RECEIPT_SET_MARK)) tv_bytes_add_char(&name, TV_RECEIPT_SET_MARK);
        tv_bytes_printf(&name, "%s", tv_hash_text(output).text);
    }
    return name.failed ? NULL : tv_arena_printf(arena, "%s/%.*s.json", receipts, (int)name.size, name.data);
}

const char *tv_receipt_named_output(struct tv_arena *arena, const char *name)
{
    char *const output = tv_arena_text(arena, name, strlen(name) - strlen(".json")), *to = output;
    for (const char *from = output; output && *from; from++) {
        const bool is_escape = from[0] == '%' && from[1] == '2' && from[2];
        *to++ = (char)(!is_escape ? *from : from[2] == 'F' ? '/' : from[2] == 'E' ? '.' : '%');
        if (is_escape) from += 2;
    }
    if (output) *to = '\0';
    return output;
}

bool tv_receipt_place(const struct tv_context *context, struct tv_arena *arena, const char *receipts,
                      const char *output, struct tv_receipt_place *out)
{
    const char *const here = tv_path_here(arena), *const start = tv_receipt_start(context, arena);
    const char *name = here && start ? tv_path_tidy_from(arena, here, "", output) : NULL;
    *out = (struct tv_receipt_place){"", "", receipts, NULL};
    if (name && (*receipts == '/' || *name == '/' || strncmp(name, "../", strlen("../")) == 0)) {
        out->home = tv_path_between(arena, here, start);
        out->way_back = tv_path_between(arena, start, here);
        if (!out->home || !out->way_back) return false;
        if (*receipts != '/') out->receipts = tv_arena_printf(arena, "%s%s", out->home, receipts);
        name = tv_path_tidy_from(arena, start, out->way_back, name);
    }
    return name && out->receipts && (out->path = tv_receipt_path(arena, out->receipts, name));
}

tv_status tv_receipt_remove(const struct tv_context *context, const char *output, struct tv_error *err)
{
    if (!context->settings.receipts_dir || !output) return TV_OK;
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_receipt_place place;
    TV_NEED(tv_receipt_place(context, &arena, context->settings.receipts_dir, output, &place), err);
    const char *const path = place.path;
    /* A folder that is closed to writing refuses even where it has no such file. */
    if (access(path, F_OK) != 0 || unlink(path) == 0 || errno == ENOENT) return TV_OK;
    return tv_fail_errno(err, "cannot remove the old receipt \"%s\"", path);
}
