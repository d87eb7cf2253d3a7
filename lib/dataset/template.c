#include "dataset/template.h"

#include "column/print.h"
#include "dataset/hive.h"

static tv_status fail_unused(const char *name, struct tv_error *err)
{
    tv_fail(err, TV_ERR_USAGE, "the template has no {%s}, so its files would share a name", name);
    return tv_hint(err, "write, say, 'out/{%s}.csv'", name);
}

/* `after` is the text after the piece's value. */
static void find_hive_key(struct tv_template_piece *piece, bool is_first, const char *field_name,
                          const char *after)
{
    const char *const end = piece->text + piece->n_bytes, *const slash =
                                                              memrchr(piece->text, '/', piece->n_bytes);
    const char *const name = slash ? slash + 1 : piece->text;
    const size_t n_bytes = (size_t)(end - name);
    piece->is_hive_value =
        (slash || is_first) && *after == '/' && n_bytes > 1 && memchr(name, '=', n_bytes) == end - 1;
    piece->is_hive_key = piece->is_hive_value && n_bytes - 1 == strlen(field_name) &&
                         memcmp(name, field_name, n_bytes - 1) == 0 && name[0] != '.' &&
                         !memchr(name, '%', n_bytes);
}

bool tv_template_has_hive_key(const struct tv_template *template, size_t field)
{
    for (const struct tv_template_piece *piece = template->pieces; piece->field != TV_NO_COLUMN; piece++)
        if (piece->field == field && piece->is_hive_key) return true;
    return false;
}

tv_status tv_template_parse(struct tv_arena *arena, const char *text, const struct tv_schema *fields,
                            struct tv_template *out, struct tv_error *err)
{
    *out = (struct tv_template){fields, tv_arena_array(arena, strlen(text) + 1, sizeof *out->pieces)};
    bool *const used = tv_arena_array(arena, fields->n_fields, sizeof *used);
    TV_NEED(out->pieces && used, err);
    struct tv_template_piece *piece = out->pieces;
    for (const char *open; (open = strchr(text, '{')); piece++) {
        const char *const close = strchr(open, '}');
        if (!close) return tv_fail(err, TV_ERR_USAGE, "a { in the template is never closed");
        const char *const name = tv_arena_text(arena, open + 1, (size_t)(close - open - 1));
        TV_NEED(name, err);
        *piece =
            (struct tv_template_piece){text, (size_t)(open - text), .field = tv_schema_match(fields, name)};
        if (piece->field == TV_NO_COLUMN) {
            tv_fail(err, TV_ERR_USAGE, "{%s} in the template is not a key", name);
            return tv_hint(err, "it takes the keys of --by, or {part} with --rows");
        }
        used[piece->field] = true;
        find_hive_key(piece, piece == out->pieces, fields->fields[piece->field].name, close + 1);
        text = close + 1;
    }
    *piece = (struct tv_template_piece){text, strlen(text), .field = TV_NO_COLUMN};
    for (size_t i = 0; i < fields->n_fields; i++)
        if (!used[i]) return fail_unused(fields->fields[i].name, err);
    return TV_OK;
}

/* A dot at the start hides a file or leaves the folder, and a dash there reads as an option. */
static bool is_safe(uint8_t c, bool first)
{
    if (c < ' ' || c == 0x7f || strchr("%/\\:*?\"<>|", c)) return false;
    return !first || (c != '.' && c != '-');
}

static void add_value(struct tv_bytes *out, const struct tv_field *field, const union tv_cell *value)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    if (value) tv_print_cell(&text, field, value);
    out->failed |= text.failed;
    if (text.size == 0) tv_bytes_add_text(out, value ? "%empty" : "%null");
    for (size_t i = 0; i < text.size; i++) {
        if (is_safe((uint8_t)text.data[i], i == 0))
            tv_bytes_add_char(out, text.data[i]);
        else
            tv_bytes_printf(out, "%%%02X", (uint8_t)text.data[i]);
    }
}

/* Other programs know dates and bools only in their usual spelling. */
static void add_hive_value(struct tv_bytes *out, struct tv_field field, const union tv_cell *value)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    if (field.spelling.layout) field.spelling = (struct tv_spelling){0};
    if (value) tv_print_cell(&text, &field, value);
    out->failed |= text.failed;
    tv_hive_escape(out, !value ? NULL : text.data ? text.data : "", text.size);
}

void tv_template_fill(const struct tv_template *template, const union tv_cell *const *values,
                      struct tv_bytes *out)
{
    for (const struct tv_template_piece *piece = template->pieces;; piece++) {
        tv_bytes_add(out, piece->text, piece->n_bytes);
        if (piece->field == TV_NO_COLUMN) return;
        const struct tv_field *const field = &template->fields->fields[piece->field];
        if (piece->is_hive_value)
            add_hive_value(out, *field, values[piece->field]);
        else
            add_value(out, field, values[piece->field]);
    }
}

bool tv_template_glob(const struct tv_template *template, struct tv_arena *arena, const char **folder,
                      const char **pattern)
{
    const struct tv_template_piece *const first = template->pieces;
    const char *const slash = memrchr(first->text, '/', first->n_bytes);
    const size_t folder_bytes = slash ? (size_t)(slash + 1 - first->text) : 0;
    TV_AUTO_BYTES struct tv_bytes glob = {0};
    for (const struct tv_template_piece *piece = first;; piece++) {
        for (size_t i = piece == first ? folder_bytes : 0; i < piece->n_bytes; i++) {
            if (strchr("*?[\\", piece->text[i])) tv_bytes_add_char(&glob, '\\');
            tv_bytes_add_char(&glob, piece->text[i]);
        }
        if (piece->field == TV_NO_COLUMN) break;
        /* Two stars together would cross folders. */
        if (piece == first || piece->n_bytes > 0) tv_bytes_add_char(&glob, '*');
    }
    *folder = tv_arena_text(arena, first->text, folder_bytes);
    *pattern = tv_bytes_keep(&glob, arena);
    return *folder && *pattern;
}
