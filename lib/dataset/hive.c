#include "dataset/hive.h"

#include "format/text/values.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#define NULL_PARTITION "__HIVE_DEFAULT_PARTITION__"

/* A % that two hex digits do not follow stands for itself. */
static tv_status unescape(const char *text, const char *end, const char *path, struct tv_bytes *out,
                          struct tv_error *err)
{
    char *const bytes = tv_bytes_reserve(out, (size_t)(end - text) + 1);
    TV_NEED(bytes, err);
    size_t n_bytes = 0;
    for (; text < end; text++) {
        const bool is_escape =
            *text == '%' && end - text > 2 && isxdigit((uint8_t)text[1]) && isxdigit((uint8_t)text[2]);
        bytes[n_bytes++] = is_escape ? (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16) : *text;
        text += is_escape ? 2 : 0;
    }
    bytes[n_bytes] = '\0';
    out->size += n_bytes;
    if (tv_utf8_valid_prefix(bytes, n_bytes) == n_bytes) return TV_OK;
    return tv_fail(err, TV_ERR_BAD_INPUT, "the name of a folder in \"%s\" does not stand for UTF-8 text",
                   path);
}

static void release_keys(void *argument)
{
    struct tv_hive_key *const keys = argument;
    for (size_t i = 0; i < TV_MAX_HIVE_KEYS; i++)
        tv_vector_release(keys[i].values);
}

static tv_status find_key(struct tv_arena *arena, struct tv_hive_keys *keys, const char *name, size_t n_paths,
                          struct tv_hive_key **out, struct tv_error *err)
{
    if (!keys->at)
        TV_NEED((keys->at = tv_arena_array(arena, TV_MAX_HIVE_KEYS, sizeof *keys->at)) &&
                    tv_arena_defer(arena, release_keys, keys->at),
                err);
    for (*out = keys->at; *out < keys->at + keys->count; ++*out)
        if (strcmp((*out)->field.name, name) == 0) return TV_OK;
    if (keys->count == TV_MAX_HIVE_KEYS)
        return tv_fail(err, TV_ERR_CAPACITY, "the folders' names have more than %d keys", TV_MAX_HIVE_KEYS);
    keys->count++;
    struct tv_vector *const values = tv_vector_new(TV_STORE_STR, n_paths);
    **out = (struct tv_hive_key){{.name = tv_arena_printf(arena, "%s", name)}, values};
    TV_NEED((*out)->field.name && values && tv_vector_validity(values), err);
    memset(values->str, 0, n_paths * sizeof *values->str);
    memset(values->valid, 0, n_paths);
    return TV_OK;
}

static tv_status add_path(struct tv_arena *arena, struct tv_strings paths, size_t row,
                          struct tv_hive_keys *keys, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    const char *const path = paths.at[row];
    for (const char *name = path, *end; (end = strchr(name, '/')); name = end + 1) {
        const char *const equals = memchr(name, '=', (size_t)(end - name));
        if (!equals || equals == name) continue;
        struct tv_hive_key *key = NULL;
        text.size = 0;
        TV_TRY(unescape(name, equals, path, &text, err));
        TV_TRY(find_key(arena, keys, text.data, paths.count, &key, err));
        text.size = 0;
        TV_TRY(unescape(equals + 1, end, path, &text, err));
        TV_NEED(tv_vector_set_text(key->values, row, text.data, text.size), err);
        key->values->valid[row] = strncmp(equals + 1, NULL_PARTITION "/", sizeof NULL_PARTITION) != 0;
    }
    return TV_OK;
}

tv_status tv_hive_keys_find(struct tv_arena *arena, struct tv_strings paths, struct tv_hive_keys *out,
                            struct tv_error *err)
{
    *out = (struct tv_hive_keys){0};
    for (size_t row = 0; row < paths.count; row++)
        TV_TRY(add_path(arena, paths, row, out, err));
    return TV_OK;
}

static void null_out(struct tv_vector *text, const char *word)
{
    for (size_t row = 0; row < text->n_rows; row++)
        if (tv_str_size(&text->str[row]) == strlen(word) &&
            memcmp(tv_str_data(&text->str[row]), word, strlen(word)) == 0)
            text->valid[row] = 0;
}

tv_status tv_hive_key_type(struct tv_arena *arena, struct tv_hive_key *key, struct tv_strings paths,
                           struct tv_strings null_words, const struct tv_declaration *declaration,
                           enum tv_simd_level simd, struct tv_error *err)
{
    const char *const name = key->field.name;
    for (size_t i = 0; i < null_words.count; i++)
        null_out(key->values, null_words.at[i]);
    tv_vector_settle_nulls(key->values);

    struct tv_profile profile = tv_profile_for(declaration, '.');
    struct tv_reading reading;
    struct tv_vector *values = NULL;
    TV_TRY(tv_text_profile(&profile, key->values, paths.count, 1, simd, err));
    TV_NEED(tv_reading_decide(arena, &(struct tv_evidence){&profile, .declaration = declaration}, &reading),
            err);
    if (tv_text_read(&reading, key->values, paths.count, simd, &values, err) != TV_OK) {
        const char *const path = err->row < paths.count ? paths.at[err->row] : paths.at[0];
        err->row = TV_NO_ROW;
        return tv_error_prefix(err, "%s, key %s: ", path, tv_quote_text(name).text);
    }
    TV_NEED(tv_vector_replace(&key->values, values), err);
    key->field = reading.field;
    key->field.name = name;
    key->field.origin = "the names of folders";
    return TV_OK;
}

/* DuckDB takes a bare NULL for a null, in any letter case. */
static bool looks_null(const char *bytes, size_t n_bytes)
{
    return (n_bytes == strlen("NULL") && strncasecmp(bytes, "NULL", n_bytes) == 0) ||
           (n_bytes == strlen(NULL_PARTITION) && memcmp(bytes, NULL_PARTITION, n_bytes) == 0);
}

void tv_hive_escape(struct tv_bytes *out, const char *bytes, size_t n_bytes)
{
    if (!bytes) tv_bytes_add_text(out, NULL_PARTITION);
    for (size_t i = 0; bytes && i < n_bytes; i++) {
        const uint8_t c = (uint8_t)bytes[i];
        /* What Hive escapes, and what Windows allows in no name. */
        if (c < ' ' || c == 0x7f || strchr("\"#%'*/:=?\\{[]^<>|", c) ||
            (i == 0 && looks_null(bytes, n_bytes)))
            tv_bytes_printf(out, "%%%02X", c);
        else
            tv_bytes_add_char(out, bytes[i]);
    }
}
