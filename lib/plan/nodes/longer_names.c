#include "plan/nodes/longer_names.h"

#include "keys/key_table.h"

#define VALUE ".value"

/* The pieces of all names, by where they go. */
struct pieces {
    size_t n_columns;
    size_t n_names;
    const char ***names; /* for each column of names, a piece of each listed column's */
    const char **values; /* for each listed column, the name of the column that its values go to */
};

static tv_status cut_names(struct tv_plan *plan, const struct tv_splitting *how,
                           const struct tv_schema *listed, size_t piece, size_t count, const char ***out,
                           struct tv_error *err)
{
    const struct tv_expr *expr = tv_expr_leaf(plan->arena, TV_EXPR_COLUMN, "name");
    TV_NEED(expr, err);
    if (how->separator || how->pattern)
        TV_TRY(tv_piece_expr(plan->arena, how, expr, piece, count, &expr, err));
    if (tv_names_compute(plan, expr, listed, out, err) != TV_OK)
        return err->status == TV_ERR_BAD_INPUT && how->separator
                   ? tv_hint(err, "--names-pattern takes the groups of a pattern instead")
                   : err->status;
    for (size_t i = 0; i < listed->n_fields; i++)
        if (!(*out)[i]) (*out)[i] = "";
    return TV_OK;
}

/* Numbers the different combinations of some lists of text, in the order in which they come. */
static tv_status number_texts(const char **const *lists, size_t n_lists, size_t n_texts, uint32_t *ids,
                              size_t *count, struct tv_error *err)
{
    TV_AUTO_BATCH struct tv_batch keys = {0};
    TV_AUTO_FREE enum tv_storage *storages = tv_alloc(n_lists, sizeof *storages);
    TV_NEED(storages && tv_batch_init(&keys, n_lists, n_texts), err);
    for (size_t k = 0; k < n_lists; k++) {
        TV_NEED(keys.columns[k] = tv_vector_new(storages[k] = TV_STORE_STR, n_texts), err);
        for (size_t i = 0; i < n_texts; i++)
            TV_NEED(tv_vector_set_text(keys.columns[k], i, lists[k][i], strlen(lists[k][i])), err);
    }
    struct tv_key_table *const table = tv_key_table_new(storages, n_lists);
    TV_NEED(table, err);
    const tv_status status = tv_key_table_insert(table, keys.columns, n_texts, ids, err);
    *count = tv_key_table_size(table);
    tv_key_table_free(table);
    return status;
}

static tv_status place_columns(struct tv_arena *arena, const struct pieces *pieces,
                               const struct tv_schema *listed, struct tv_longer_request *request,
                               struct tv_schema *made, struct tv_error *err)
{
    TV_AUTO_FREE uint32_t *rows = tv_alloc(pieces->n_columns, 2 * sizeof *rows);
    TV_NEED(rows, err);
    uint32_t *const values = rows + pieces->n_columns;
    TV_TRY(number_texts(pieces->names, pieces->n_names, pieces->n_columns, rows, &request->n_rows, err));
    TV_TRY(number_texts(&pieces->values, 1, pieces->n_columns, values, &request->n_values, err));
    if (request->n_rows * request->n_values > TV_MAX_COLUMNS)
        return tv_fail(err, TV_ERR_CAPACITY, "each row would give more than %zu values", TV_MAX_COLUMNS);
    const char **const names = tv_arena_array(arena, pieces->n_names * request->n_rows, sizeof *names);
    size_t *const sources = tv_arena_array(arena, request->n_values * request->n_rows, sizeof *sources);
    TV_NEED((request->names = names) && (request->sources = sources), err);
    request->n_names = pieces->n_names;
    for (size_t i = 0; i < request->n_values * request->n_rows; i++)
        sources[i] = TV_NO_COLUMN;
    for (size_t c = 0; c < pieces->n_columns; c++) {
        size_t *const source = &sources[values[c] * request->n_rows + rows[c]];
        if (*source != TV_NO_COLUMN)
            return tv_fail(err, TV_ERR_DUPLICATE_COLUMN, "%s and %s give the same names",
                           tv_quote_text(listed->fields[*source].name).text,
                           tv_quote_text(listed->fields[c].name).text);
        if (!pieces->values[c][0])
            return tv_fail(err, TV_ERR_BAD_INPUT, "%s gives no name for its values",
                           tv_quote_text(listed->fields[c].name).text);
        *source = c;
        for (size_t k = 0; k < pieces->n_names; k++)
            names[k * request->n_rows + rows[c]] = pieces->names[k][c];
        if (pieces->n_names + values[c] == made->n_fields)
            tv_schema_add(made, &(struct tv_field){pieces->values[c], .nullable = true});
    }
    return TV_OK;
}

tv_status tv_longer_lay_out(struct tv_plan *plan, struct tv_terms columns, struct tv_longer_spec *spec,
                            const struct tv_schema **made, struct tv_error *err)
{
    struct tv_arena *const arena = plan->arena;
    struct tv_strings targets = {1, &spec->names_to};
    if (spec->names.separator || spec->names.pattern)
        TV_TRY(tv_names_parse(arena, spec->names_to, &targets, err));
    else if (strncmp(spec->names_to, VALUE ",", strlen(VALUE ",")) == 0 || strstr(spec->names_to, "," VALUE))
        return tv_fail(err, TV_ERR_USAGE, "a list in --names-to needs --names-sep or --names-pattern");
    struct tv_schema *const listed = tv_schema_new(arena, columns.count), *const schema = tv_schema_new(
                                                                              arena,
                                                                              targets.count + columns.count);
    struct pieces pieces = {columns.count,
                            .names = tv_arena_array(arena, targets.count, sizeof *pieces.names)};
    TV_NEED(listed && (*made = schema) && pieces.names, err);
    for (size_t c = 0; c < columns.count; c++)
        tv_schema_add(listed, columns.at[c].column);
    for (size_t i = 0; i < targets.count; i++) {
        const bool is_value = strcmp(targets.at[i], VALUE) == 0;
        if (is_value && (pieces.values || spec->values_to))
            return tv_fail(
                err, TV_ERR_USAGE,
                VALUE " names the columns of values, so it goes with neither --values-to nor another " VALUE);
        if (!targets.at[i][0]) continue;
        TV_TRY(cut_names(plan, &spec->names, listed, i, targets.count,
                         is_value ? &pieces.values : &pieces.names[pieces.n_names++], err));
        if (!is_value) tv_schema_add(schema, &(struct tv_field){targets.at[i], .nullable = true});
    }
    if (!pieces.values) {
        TV_NEED(pieces.values = tv_arena_array(arena, columns.count, sizeof *pieces.values), err);
        for (size_t c = 0; c < columns.count; c++)
            pieces.values[c] = spec->values_to ? spec->values_to : "value";
    }
    return place_columns(arena, &pieces, listed, &spec->request, schema, err);
}
