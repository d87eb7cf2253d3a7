#include "format/text/declare.h"

#include "column/cols.h"
#include "value/parse.h"

static tv_status parse_decimals(const char *text, size_t n_bytes, uint8_t *out, struct tv_error *err)
{
    int64_t count = 0;
    if (!tv_parse_int(text, n_bytes, &count) || count < 0 || count > TV_DEC_MAX_DIGITS)
        return tv_fail(err, TV_ERR_USAGE, "a number has 0 to %d decimals, and not %s", TV_DEC_MAX_DIGITS,
                       tv_quote(text, n_bytes).text);
    *out = (uint8_t)count;
    return TV_OK;
}

/* SCALE, or FEWEST-SCALE for decimals that are trimmed. */
static tv_status parse_scale(const char *detail, struct tv_declaration *out, struct tv_error *err)
{
    const char *const dash = *detail ? strchr(detail + 1, '-') : NULL;
    const char *const scale = dash ? dash + 1 : detail;
    out->has_scale = true;
    TV_TRY(parse_decimals(scale, strlen(scale), &out->scale, err));
    if (!dash) return TV_OK;
    out->spelling.kept = true;
    TV_TRY(parse_decimals(detail, (size_t)(dash - detail), &out->spelling.min_decimals, err));
    if (out->spelling.min_decimals <= out->scale) return TV_OK;
    return tv_fail(err, TV_ERR_USAGE, "in dec:%s, the fewest decimals exceed the scale", detail);
}

static tv_status parse_detail(const char *detail, struct tv_declaration *out, struct tv_error *err)
{
    if (out->id == TV_DATE || out->id == TV_TIME) {
        out->layout = detail;
        return tv_layout_check(detail, &out->parts, err);
    }
    if (out->id == TV_DEC) return parse_scale(detail, out, err);
    if (out->id == TV_FLOAT) {
        out->spelling.kept = true;
        return parse_decimals(detail, strlen(detail), &out->spelling.min_decimals, err);
    }
    if (out->id != TV_BOOL)
        return tv_fail(err, TV_ERR_USAGE, "the type %s takes nothing after a colon", tv_type_name(out->id));
    bool truth = false;
    if (!tv_parse_bool(detail, strlen(detail), &truth) || !truth)
        return tv_fail(err, TV_ERR_USAGE, "a bool is spelled true, True or TRUE, and not %s",
                       tv_quote_text(detail).text);
    out->spelling.layout = detail;
    return TV_OK;
}

tv_status tv_declaration_parse(const char *text, struct tv_declaration *out, struct tv_error *err)
{
    const size_t size = strcspn(text, ":");
    for (enum tv_type_id id = TV_NULL; id <= TV_FACTOR; id++) {
        if (size != strlen(tv_type_name(id)) || memcmp(text, tv_type_name(id), size) != 0) continue;
        *out = (struct tv_declaration){.given = true, .id = id};
        return text[size] ? parse_detail(text + size + 1, out, err) : TV_OK;
    }
    tv_fail(err, TV_ERR_USAGE, "there is no type %s", tv_quote(text, size).text);
    return tv_hint(err,
                   "the types are bool, int, dec, dec:SCALE, float, str, factor, date, date:LAYOUT, time and "
                   "time:LAYOUT");
}

static tv_status apply_schema_file(const struct tv_read_options *options, const struct tv_schema *names,
                                   struct tv_declaration *declarations, struct tv_error *err)
{
    const struct tv_schema_file *const file = options->schema_file;
    TV_AUTO_NAME_INDEX struct tv_name_index index = {0};
    TV_NEED(tv_name_index_init(&index, names), err);
    for (size_t i = 0; i < file->names->n_fields; i++) {
        const char *const name = file->names->fields[i].name;
        size_t column = tv_name_index_match(&index, name);
        if (column == TV_NO_COLUMN && options->types_are_shared) continue;
        if (column == TV_NO_COLUMN && tv_schema_find(names, name, &column, err) != TV_OK)
            return tv_error_prefix(err, "--schema: ");
        declarations[column] = file->declarations[i];
    }
    return TV_OK;
}

/* Item by item, so that one input of several takes the part of the list that it has. */
static tv_status fail_open_type(struct tv_error *err)
{
    tv_fail(err, TV_ERR_USAGE, "is() asks for types that are yet to be read");
    return tv_hint(err, "convert the columns afterwards: tv-mutate --across 'is(int)' '{col}=float({col})'");
}

static tv_status apply_type(const char *option, bool is_shared, const struct tv_schema *names,
                            struct tv_declaration *declarations, const char **named, struct tv_error *err)
{
    const size_t cols_size = tv_cols_span(option, "=");
    if (cols_size == 0 || !option[cols_size]) {
        tv_fail(err, TV_ERR_USAGE, "%s is not COLS=TYPE", tv_quote_text(option).text);
        return tv_hint(err, "write it as in --type zip=str");
    }
    struct tv_declaration declaration;
    TV_TRY(tv_declaration_parse(option + cols_size + 1, &declaration, err));

    TV_AUTO_ARENA struct tv_arena scratch = {0};
    for (size_t at = 0, size = 0; at < cols_size; at += size + 1) {
        size = tv_cols_span(option + at, tv_cols_has_exception(option) ? "=" : ",=");
        const char *const item = tv_arena_text(&scratch, option + at, size);
        TV_NEED(item, err);
        struct tv_columns columns = {0};
        const tv_status status = tv_cols_resolve(&scratch, item, names, &columns, err);
        if (status == TV_SCHEMA_UNKNOWN) return fail_open_type(err);
        if (status == TV_ERR_COLUMN_NOT_FOUND && is_shared) continue;
        TV_TRY(status);
        for (size_t i = 0; i < columns.count; i++)
            declarations[columns.at[i]] = declaration;
        /* A later item may single a column out of a range. */
        if (columns.count != 1) continue;
        const char **const earlier = &named[columns.at[0]];
        if (*earlier && strcmp(*earlier, option + cols_size) != 0)
            return tv_fail(err, TV_ERR_USAGE, "--type gives %s twice, with different types",
                           tv_quote_text(names->fields[columns.at[0]].name).text);
        *earlier = option + cols_size;
    }
    return TV_OK;
}

tv_status tv_declare(struct tv_arena *arena, const struct tv_read_options *options,
                     const struct tv_schema *names, const struct tv_declaration **out, struct tv_error *err)
{
    struct tv_declaration *const declarations = tv_arena_array(arena, names->n_fields, sizeof *declarations);
    TV_AUTO_FREE const char **named = tv_alloc_zeroed(names->n_fields, sizeof *named); /* with which type */
    TV_NEED(declarations && named, err);
    if (options->schema_file) TV_TRY(apply_schema_file(options, names, declarations, err));
    for (size_t i = 0; i < options->types.count; i++)
        if (apply_type(options->types.at[i], options->types_are_shared, names, declarations, named, err) !=
            TV_OK)
            return tv_error_prefix(err, "--type: ");
    for (size_t i = 0; i < names->n_fields; i++)
        declarations[i].is_live = options->live;
    *out = declarations;
    return TV_OK;
}

tv_status tv_declare_fail_list(const char *column, const char *input, struct tv_error *err)
{
    tv_fail(err, TV_ERR_TYPE_MISMATCH, "--schema: column %s is declared a list, but is none in %s",
            tv_quote_text(column).text, input);
    return tv_hint(
        err, "--type %s=str reads it as text, in which tv-unnest and the list_ functions find JSON arrays",
        tv_quote_text(column).text);
}

tv_status tv_declare_check_names(const struct tv_read_options *options, const struct tv_schema *const *tables,
                                 size_t n_tables, struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena scratch = {0};
    for (size_t i = 0; i < options->types.count; i++) {
        const char *const option = options->types.at[i];
        for (size_t at = 0, size = 0, end = tv_cols_span(option, "="); at < end; at += size + 1) {
            size = tv_cols_span(option + at, tv_cols_has_exception(option) ? "=" : ",=");
            const char *const item = tv_arena_text(&scratch, option + at, size);
            TV_NEED(item, err);
            struct tv_columns columns;
            tv_status status = TV_ERR_COLUMN_NOT_FOUND;
            for (size_t table = n_tables; table-- > 0 && status == TV_ERR_COLUMN_NOT_FOUND;)
                status = tv_cols_resolve(&scratch, item, tables[table], &columns, err);
            if (status == TV_SCHEMA_UNKNOWN) fail_open_type(err);
            if (status != TV_OK) return tv_error_prefix(err, "--type: ");
        }
    }
    return TV_OK;
}

bool tv_declaration_is_complete(const struct tv_declaration *declaration)
{
    if (declaration->id == TV_DEC) return declaration->has_scale;
    if (declaration->id == TV_TIME) return declaration->layout != NULL;
    return declaration->given;
}
