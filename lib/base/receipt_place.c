#include "base/receipt_place.h"

#include "base/path.h"
#include "base/sha256.h"

#include <errno.h>
#include <unistd.h>

/* With the endings that are added, a name stays within what file systems allow. */
#define MAX_NAME_BYTES 200

const char *tv_receipt_place(struct tv_arena *arena, const char *folder, const char *output)
{
    TV_AUTO_BYTES struct tv_bytes name = {0};
    if (!(output = tv_path_tidy(arena, "", output))) return NULL;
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
    return name.failed ? NULL : tv_arena_printf(arena, "%s/%.*s.json", folder, (int)name.size, name.data);
}

tv_status tv_receipt_remove(const struct tv_context *context, const char *output, struct tv_error *err)
{
    if (!context->settings.receipts_dir || !output) return TV_OK;
    TV_AUTO_ARENA struct tv_arena arena = {0};
    const char *const path = tv_receipt_place(&arena, context->settings.receipts_dir, output);
    TV_NEED(path, err);
    /* A folder that is closed to writing refuses even where it has no such file. */
    if (access(path, F_OK) != 0 || unlink(path) == 0 || errno == ENOENT) return TV_OK;
    return tv_fail_errno(err, "cannot remove the old receipt \"%s\"", path);
}
