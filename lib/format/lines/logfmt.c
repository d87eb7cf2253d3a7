/* --from logfmt: each value goes to the column of its key. */
#include "format/lines/keys.h"
#include "format/lines/pairs.h"

struct logfmt {
    struct tv_line_layout layout;
    const struct tv_logfmt_keys *keys;
};

static void release_bytes(void *bytes)
{
    tv_bytes_release(bytes);
}

/* The room is that of the whole line, so that earlier values stay where they are. */
static tv_status unescape(struct tv_text *value, size_t n_line_bytes, struct tv_line_cut *cut,
                          struct tv_error *err)
{
    if (!cut->state)
        TV_NEED((cut->state = TV_NEW(&cut->arena, struct tv_bytes)) &&
                    tv_arena_defer(&cut->arena, release_bytes, cut->state),
                err);
    struct tv_bytes *const room = cut->state;
    char *const space = tv_bytes_reserve(room, n_line_bytes - room->size);
    TV_NEED(space, err);
    TV_TRY(tv_pair_unescape(*value, space, &value->size, err));
    value->bytes = space;
    room->size += value->size;
    return TV_OK;
}

static tv_status fail_key(struct tv_text key, bool is_known, struct tv_error *err)
{
    const struct tv_quoted name = tv_quote(key.bytes, key.size);
    if (is_known) {
        tv_fail(err, TV_ERR_BAD_INPUT, "the key %s is there twice", name.text);
        return tv_hint(err, "--ragged keeps the first value");
    }
    tv_fail(err, TV_ERR_BAD_INPUT, "the key %s is not one of the columns", name.text);
    return tv_hint(err, "list all keys with --names A,B,C, or drop the others with --ragged");
}

static tv_status cut_line(const struct tv_line_layout *layout, struct tv_text line, struct tv_line_cut *cut,
                          struct tv_error *err)
{
    static const char flag_value[sizeof tv_empty_text] = "true";
    memset(cut->fields, 0, layout->n_columns * sizeof *cut->fields);
    if (cut->state) ((struct tv_bytes *)cut->state)->size = 0;
    bool has_pair = false;
    size_t expected = 0;
    for (struct tv_text rest = tv_text_trim(line); rest.size > 0;) {
        struct tv_pair pair;
        TV_TRY(tv_pair_take(&rest, &pair, err));
        has_pair |= !pair.is_flag;
        const size_t key = tv_logfmt_keys_find(((const struct logfmt *)layout)->keys, pair.key, expected);
        if (key == TV_NO_KEY || cut->fields[key].bytes) {
            if (!layout->is_ragged) return fail_key(pair.key, key != TV_NO_KEY, err);
            cut->lost_text = true;
            continue;
        }
        if (pair.has_escapes) TV_TRY(unescape(&pair.value, line.size, cut, err));
        if (pair.is_quoted && pair.value.size == 0) pair.value.bytes = tv_empty_text;
        cut->fields[key] = pair.is_flag ? (struct tv_text){flag_value, strlen(flag_value)} : pair.value;
        expected = key + 1;
    }
    if (has_pair) return TV_OK;
    tv_fail(err, TV_ERR_BAD_INPUT, "%s has no key=value", tv_quote(line.bytes, line.size).text);
    return tv_hint(err, "--skip and --comment pass over lines, and --pattern reads other kinds");
}

tv_status tv_logfmt_layout(struct tv_arena *arena, const struct tv_logfmt_keys *keys,
                           struct tv_line_layout **out, struct tv_error *err)
{
    struct logfmt *const logfmt = TV_NEW(arena, struct logfmt);
    /* A table needs a column, though lines without a key will only be refused. */
    const size_t n_columns = TV_MAX(keys->count, 1);
    struct tv_text *const names = tv_arena_array(arena, n_columns, sizeof *names);
    TV_NEED(logfmt && names, err);
    names[0] = (struct tv_text){"X1", 2};
    for (size_t i = 0; i < keys->count; i++)
        names[i] = keys->at[i].name;
    *logfmt = (struct logfmt){{.cut = cut_line, .n_columns = n_columns, .names = names}, keys};
    *out = &logfmt->layout;
    return TV_OK;
}
