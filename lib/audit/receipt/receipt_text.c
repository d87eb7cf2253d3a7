#include "audit/receipt/receipt_text.h"

#include "format/json/token.h"
#include "format/json/writer.h"
#include "value/calendar.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAX_RECEIPT_BYTES ((size_t)64 << 20)
#define MAX_COUNT_DIGITS 18
#define VERSION_KEY "tidyview_receipt"

static void print_text(struct tv_bytes *out, const char *lead, const char *key, const char *text)
{
    tv_bytes_printf(out, "%s\"%s\": ", lead, key);
    tv_json_add_string(out, text, strlen(text));
}

static void print_count(struct tv_bytes *out, const char *key, struct tv_count count)
{
    if (count.given)
        tv_bytes_printf(out, ", \"%s\": %" PRIu64, key, count.value);
    else
        tv_bytes_printf(out, ", \"%s\": null", key);
}

static void print_files(struct tv_bytes *out, const char *key, struct tv_receipt_files files)
{
    tv_bytes_printf(out, ",\n  \"%s\": [", key);
    for (size_t i = 0; i < files.count; i++) {
        print_text(out, i > 0 ? ",\n    {" : "\n    {", "path", files.at[i].path);
        print_count(out, "bytes", (struct tv_count){true, files.at[i].n_bytes});
        print_text(out, ",\n     ", "sha256", files.at[i].sha256);
        if (files.at[i].is_made) tv_bytes_add_text(out, ", \"made\": true");
        tv_bytes_add_text(out, files.at[i].varies ? ", \"stream\": true}" : "}");
    }
    tv_bytes_add_text(out, "\n  ]");
}

void tv_receipt_print(struct tv_bytes *out, const struct tv_receipt *receipt)
{
    tv_bytes_printf(out, "{\n  \"" VERSION_KEY "\": %d", TV_RECEIPT_VERSION);
    print_text(out, ",\n  ", "release", receipt->release);
    print_text(out, ",\n  ", "pipeline", receipt->pipeline);
    if (receipt->folder) print_text(out, ",\n  ", "folder", receipt->folder);
    if (receipt->clock.given) tv_bytes_printf(out, ",\n  \"clock\": %" PRIu64, receipt->clock.value);
    for (size_t i = 0; i < receipt->globs.count; i++) {
        tv_bytes_add_text(out, i > 0 ? ", " : ",\n  \"globs\": [");
        tv_json_add_string(out, receipt->globs.at[i], strlen(receipt->globs.at[i]));
    }
    if (receipt->globs.count > 0) tv_bytes_add_char(out, ']');
    print_files(out, "inputs", receipt->inputs);
    tv_bytes_add_text(out, ",\n  \"stages\": [");
    for (size_t i = 0; i < receipt->n_stages; i++) {
        print_text(out, i > 0 ? ",\n    {" : "\n    {", "command", receipt->stages[i].command);
        print_count(out, "rows_in", receipt->stages[i].rows_in);
        print_count(out, "rows_out", receipt->stages[i].rows_out);
        tv_bytes_add_char(out, '}');
    }
    tv_bytes_add_text(out, "\n  ]");
    print_files(out, "outputs", receipt->outputs);
    if (receipt->digest) print_text(out, ",\n  ", "digest", receipt->digest);
    tv_bytes_add_text(out, "\n}\n");
}

/* Looks values up in text that is known to be JSON. After a fault every look-up gives nothing. */
struct finder {
    struct tv_arena *arena;
    struct tv_json_lexer lexer;
    const char *faulty_key;
    bool out_of_memory;
};

/* The first element of an array or member of an object, or the one after the value at `at`; NULL at the
 * end. */
static char *next_item(struct finder *finder, char *at, bool first)
{
    at = first ? at : tv_json_space(&finder->lexer, tv_json_skip(&finder->lexer, at, 0));
    if (!first && *at != ',') return NULL;
    at = tv_json_space(&finder->lexer, at + 1);
    return *at == ']' || *at == '}' ? NULL : at;
}

static char *find_member(struct finder *finder, char *object, const char *key)
{
    const size_t length = strlen(key);
    for (char *at = *object == '{' ? next_item(finder, object, true) : NULL; at;) {
        char *const colon = tv_json_space(&finder->lexer, tv_json_skip(&finder->lexer, at, 0));
        char *const value = tv_json_space(&finder->lexer, colon + 1);
        if (strncmp(at + 1, key, length) == 0 && at[length + 1] == '"') return value;
        at = next_item(finder, value, false);
    }
    return NULL;
}

/* The key's value, which starts with one of `starts`. */
static char *find(struct finder *finder, char *object, const char *key, const char *starts)
{
    if (finder->faulty_key) return NULL;
    char *const value = find_member(finder, object, key);
    if (value && strchr(starts, *value)) return value;
    finder->faulty_key = key;
    return NULL;
}

static const char *read_text(struct finder *finder, char *value, const char *key)
{
    if (!value) return NULL;
    /* Escapes are resolved in place, so in a copy. */
    const size_t n_bytes = (size_t)(tv_json_skip(&finder->lexer, value, 0) - value);
    char *const copy = tv_arena_array(finder->arena, n_bytes + TV_JSON_END_BYTES, 1);
    finder->out_of_memory |= !copy;
    char *end = NULL;
    if (copy && tv_json_string(&finder->lexer, memcpy(copy, value, n_bytes), &end)) *end = '\0';
    if (!end || copy + strlen(copy) != end) finder->faulty_key = key;
    return end ? copy + 1 : NULL;
}

static const char *find_text(struct finder *finder, char *object, const char *key)
{
    return read_text(finder, find(finder, object, key, "\""), key);
}

static struct tv_count find_count(struct finder *finder, char *object, const char *key, const char *starts)
{
    char *const value = find(finder, object, key, starts);
    if (!value || *value == 'n') return (struct tv_count){0};
    char *end = NULL;
    const struct tv_count count = {true, strtoull(value, &end, 10)};
    if (end != tv_json_skip(&finder->lexer, value, 0) || end - value > MAX_COUNT_DIGITS)
        finder->faulty_key = key;
    return count;
}

#define COUNT "0123456789"
#define COUNT_OR_NULL COUNT "n"

/* Room for the array's elements, which start with `start`, and the first of which is left in *first. */
static void *find_array(struct finder *finder, char *object, const char *key, char start, size_t size,
                        size_t *count, char **first)
{
    char *const array = find(finder, object, key, "[");
    *first = array ? next_item(finder, array, true) : NULL;
    for (char *at = *first; at; at = next_item(finder, at, false)) {
        if (*at != start) finder->faulty_key = key;
        ++*count;
    }
    void *const space = finder->faulty_key ? NULL : tv_arena_array(finder->arena, *count, size);
    finder->out_of_memory |= !space && !finder->faulty_key;
    if (!space) *first = NULL;
    return space;
}

static void find_files(struct finder *finder, char *top, const char *key, struct tv_receipt_files *out)
{
    char *at = NULL;
    out->at = find_array(finder, top, key, '{', sizeof *out->at, &out->count, &at);
    for (struct tv_receipt_file *file = out->at; at; at = next_item(finder, at, false), file++) {
        file->path = find_text(finder, at, "path");
        file->n_bytes = find_count(finder, at, "bytes", COUNT).value;
        file->sha256 = find_text(finder, at, "sha256");
        file->varies = find_member(finder, at, "stream") && find(finder, at, "stream", "t");
        file->is_made = find_member(finder, at, "made") && find(finder, at, "made", "t");
    }
}

static void find_all(struct finder *finder, char *top, struct tv_receipt *out)
{
    char *at = NULL;
    out->release = find_text(finder, top, "release");
    out->pipeline = find_text(finder, top, "pipeline");
    if (find_member(finder, top, "folder")) out->folder = find_text(finder, top, "folder");
    if (out->folder && *basename(out->folder)) finder->faulty_key = "folder";
    find_files(finder, top, "inputs", &out->inputs);
    out->stages = find_array(finder, top, "stages", '{', sizeof *out->stages, &out->n_stages, &at);
    for (struct tv_receipt_stage *stage = out->stages; at; at = next_item(finder, at, false), stage++) {
        stage->command = find_text(finder, at, "command");
        stage->rows_in = find_count(finder, at, "rows_in", COUNT_OR_NULL);
        stage->rows_out = find_count(finder, at, "rows_out", COUNT_OR_NULL);
    }
    if (out->version > 1) find_files(finder, top, "outputs", &out->outputs);
    if (out->version == 1 || find_member(finder, top, "digest"))
        out->digest = find_text(finder, top, "digest");
    if (find_member(finder, top, "globs"))
        out->globs.at = find_array(finder, top, "globs", '"', sizeof *out->globs.at, &out->globs.count, &at);
    for (const char **glob = out->globs.at; at; at = next_item(finder, at, false))
        *glob++ = read_text(finder, at, "globs");
    if (find_member(finder, top, "clock")) out->clock = find_count(finder, top, "clock", COUNT);
    if (out->clock.value / TV_SECONDS_PER_DAY > TV_LAST_DAY) finder->faulty_key = "clock";
}

static tv_status parse(struct tv_arena *arena, const char *path, char *text, size_t n_bytes,
                       struct tv_receipt *out, struct tv_error *err)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    struct finder finder = {.arena = arena, .lexer.line = 1};
    const size_t n_marked =
        strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0 ? strlen(byte_order_mark) : 0;
    char *const top = tv_json_space(&finder.lexer, text + n_marked);
    char *const end = tv_json_skip(&finder.lexer, top, 0);
    if (!end || tv_json_space(&finder.lexer, end) != text + n_bytes)
        return tv_fail(err, TV_ERR_BAD_INPUT, "%s is not a receipt: line %" PRIu32 " is not JSON", path,
                       finder.lexer.line);

    out->version = find_count(&finder, top, VERSION_KEY, COUNT).value;
    if (!finder.faulty_key && (out->version < 1 || out->version > TV_RECEIPT_VERSION))
        return tv_fail(err, TV_ERR_UNSUPPORTED,
                       "%s is a receipt of version %" PRIu64 ", and this release reads versions 1 to %d",
                       path, out->version, TV_RECEIPT_VERSION);
    find_all(&finder, top, out);
    TV_NEED(!finder.out_of_memory, err);
    if (!finder.faulty_key) return TV_OK;
    return tv_fail(err, TV_ERR_BAD_INPUT,
                   "%s is not a receipt: \"%s\" is missing or has the wrong kind of value", path,
                   finder.faulty_key);
}

static tv_status read_whole(struct tv_input *input, struct tv_bytes *text, struct tv_error *err)
{
    const size_t step = (size_t)64 << 10;
    for (size_t n_read = step; n_read == step; text->size += n_read) {
        if (text->size > MAX_RECEIPT_BYTES)
            return tv_fail(err, TV_ERR_CAPACITY, "%s is not a receipt: it is longer than %zu MiB",
                           tv_input_name(input), MAX_RECEIPT_BYTES >> 20);
        char *const space = tv_bytes_reserve(text, step);
        TV_NEED(space, err);
        TV_TRY(tv_input_read(input, space, step, step, &n_read, err));
    }
    memset(text->data + text->size, 0, TV_JSON_END_BYTES);
    return TV_OK;
}

tv_status tv_receipt_load(struct tv_context *context, struct tv_arena *arena, const char *path,
                          struct tv_receipt *out, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    struct tv_input *input = NULL;
    *out = (struct tv_receipt){0};
    tv_status status = tv_input_open(context, path, NULL, &input, err);
    if (status == TV_OK) status = read_whole(input, &text, err);
    if (status == TV_OK) status = parse(arena, tv_input_name(input), text.data, text.size, out, err);
    tv_input_close(input);
    return status;
}
