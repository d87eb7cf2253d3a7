#include "format/csv/names.h"

#include "column/cols.h"
#include "format/csv/sheet.h"

#include <inttypes.h>

static tv_status check_name(const struct tv_csv_naming *naming, struct tv_text name, struct tv_error *err)
{
    if (tv_utf8_valid_prefix(name.bytes, name.size) == name.size && !memchr(name.bytes, '\0', name.size))
        return TV_OK;
    TV_TRY(tv_csv_check_cell(naming->input, name.bytes, name.size, err));
    tv_fail(err, TV_ERR_BAD_INPUT, "%s, line %" PRIu64 ": the name %s is not UTF-8 text", naming->input,
            naming->line, tv_quote(name.bytes, name.size).text);
    return tv_hint(err, "name the encoding, as in --encoding windows-1252 or --encoding utf-16le");
}

/* Repeats become a_2, a_3 and so on. Two such names never clash, since each shows what it was made from. */
static bool rename_repeats(struct tv_arena *arena, struct tv_schema *names, const char **example)
{
    TV_AUTO_ARENA struct tv_arena scratch = {0};
    const struct tv_schema *const given = tv_schema_copy(&scratch, names, 0);
    size_t *const n_repeats = tv_arena_array(&scratch, names->n_fields, sizeof *n_repeats);
    struct tv_name_index index = {0};
    bool ok = given && n_repeats && tv_name_index_init(&index, given);
    for (size_t i = 0; ok && i < names->n_fields; i++) {
        const char **const name = &names->fields[i].name;
        const size_t first = tv_name_index_exact(&index, *name);
        if (first == i) continue;
        do
            *name = tv_arena_printf(arena, "%s_%zu", given->fields[i].name, ++n_repeats[first] + 1);
        while (*name && tv_name_index_exact(&index, *name) != TV_NO_COLUMN);
        ok = *name != NULL;
        if (!*example) *example = *name;
    }
    tv_name_index_release(&index);
    return ok;
}

static tv_status give_names(const struct tv_csv_naming *naming, struct tv_arena *arena,
                            struct tv_schema *names, struct tv_error *err)
{
    size_t count = 0;
    for (const char *text = naming->option; text; count++) {
        const size_t size = tv_cols_span(text, ",");
        const char *const name = tv_cols_unquote(arena, text, size);
        TV_NEED(name, err);
        if (!name[0]) return tv_fail(err, TV_ERR_USAGE, "--names has an empty name");
        if (count < names->n_fields) names->fields[count].name = name;
        text = text[size] ? text + size + 1 : NULL;
    }
    if (count == names->n_fields) return tv_schema_check_names(names, err);
    tv_fail(err, TV_ERR_LENGTH_MISMATCH, "%s has %zu columns, and --names gives %zu", naming->input,
            names->n_fields, count);
    return tv_hint(
        err, "give a name for each column; --sep names the separator, and --skip N passes over a title");
}

size_t tv_csv_count_names(const char *text)
{
    size_t count = 1;
    for (; *(text += tv_cols_span(text, ",")); text++)
        count++;
    return count;
}

tv_status tv_csv_make_names(struct tv_context *context, struct tv_arena *arena,
                            const struct tv_csv_naming *naming, struct tv_schema **out, struct tv_error *err)
{
    const char *const origin = tv_arena_text(arena, naming->input, strlen(naming->input));
    const char *example = NULL;
    struct tv_schema *const names = *out = tv_schema_new(arena, naming->count);
    TV_NEED(origin && names, err);
    for (size_t i = 0; i < naming->count; i++) {
        const struct tv_text given =
            naming->given && !naming->option ? naming->given[i] : (struct tv_text){0};
        if (given.size) TV_TRY(check_name(naming, given, err));
        const char *const name = given.size ? tv_arena_text(arena, given.bytes, given.size)
                                            : tv_arena_printf(arena, "X%zu", i + 1);
        TV_NEED(name, err);
        if (!given.size && !example) example = name;
        tv_schema_add(names, &(struct tv_field){.name = name, .nullable = true, .origin = origin});
    }
    if (naming->option) return give_names(naming, arena, names, err);
    TV_NEED(rename_repeats(arena, names, &example), err);
    if (naming->has_row_names)
        tv_note(context, "%s has no name for its first column, which is taken for R's row names and named %s",
                origin, names->fields[0].name);
    else if (example && naming->given)
        tv_note(context, "%s has empty or repeated names, so some columns are named like %s", origin,
                tv_quote_text(example).text);
    return TV_OK;
}
