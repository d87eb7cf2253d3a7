#include "plan/nodes/rename.h"

#include "base/list.h"
#include "column/cols.h"

/* A name that several columns would get stays with one that is not free to change, or else with the first.
 * The others end in _2, _3 and so on. */
static tv_status number_repeats(struct tv_arena *arena, struct tv_schema *schema, const bool *is_free,
                                struct tv_error *err)
{
    struct tv_schema *const wanted = tv_schema_copy(arena, schema, 0);
    TV_AUTO_NAME_INDEX struct tv_name_index names = {0};
    TV_AUTO_FREE size_t *counts = tv_alloc_zeroed(schema->n_fields, sizeof *counts);
    TV_NEED(wanted && counts && tv_name_index_init(&names, wanted), err);
    for (size_t i = 0; i < schema->n_fields; i++)
        if (!is_free[i]) counts[tv_name_index_exact(&names, wanted->fields[i].name)] = 1;
    for (size_t i = 0; i < schema->n_fields; i++) {
        size_t *const count = &counts[tv_name_index_exact(&names, wanted->fields[i].name)];
        if (!is_free[i] || ++*count == 1) continue;
        for (;; ++*count) {
            TV_NEED(schema->fields[i].name = tv_arena_printf(arena, "%s_%zu", wanted->fields[i].name, *count),
                    err);
            if (tv_name_index_exact(&names, schema->fields[i].name) == TV_NO_COLUMN) break;
        }
    }
    return TV_OK;
}

static tv_status compute_names(struct tv_plan *plan, const struct tv_rename_spec *spec,
                               const struct tv_schema *input, struct tv_schema *schema, struct tv_error *err)
{
    struct tv_columns columns = {input->n_fields, NULL};
    if (spec->across) TV_TRY(tv_cols_resolve(plan->arena, spec->across, input, &columns, err));
    struct tv_schema *const old = tv_schema_new(plan->arena, columns.count);
    TV_AUTO_FREE bool *is_free = tv_alloc_zeroed(input->n_fields, sizeof *is_free);
    TV_NEED(old && is_free, err);
    for (size_t i = 0; i < columns.count; i++) {
        const size_t column = columns.at ? columns.at[i] : i;
        is_free[column] = schema->fields[column].name == input->fields[column].name;
    }
    for (size_t i = 0; i < input->n_fields; i++)
        if (is_free[i]) tv_schema_add(old, &input->fields[i]);
    const char **names = NULL;
    TV_TRY(tv_names_compute(plan, spec->with, old, &names, err));
    for (size_t i = 0; i < input->n_fields; i++) {
        if (!is_free[i]) continue;
        if (!*names || !**names) {
            tv_fail(err, TV_ERR_BAD_INPUT, "--with gives %s no name",
                    tv_quote_text(input->fields[i].name).text);
            return tv_hint(err, "--across COLS chooses the columns to rename");
        }
        schema->fields[i].name = *names++;
    }
    return spec->numbers_repeats ? number_repeats(plan->arena, schema, is_free, err) : TV_OK;
}

tv_status tv_rename_columns(struct tv_plan *plan, const struct tv_node *node, struct tv_schema *schema,
                            struct tv_error *err)
{
    const struct tv_schema *const input = node->inputs[0]->schema;
    for (const struct tv_term *pair = node->results.at; pair != TV_END(node->results); pair++) {
        size_t column = 0;
        if (tv_schema_find(input, pair->text, &column, err) != TV_OK) {
            if (tv_schema_match(input, pair->name) != TV_NO_COLUMN)
                tv_hint(err, "the new name comes first: %s=%s", pair->text, pair->name);
            return err->status;
        }
        if (schema->fields[column].name != input->fields[column].name)
            return tv_fail(err, TV_ERR_DUPLICATE_COLUMN, "column \"%s\" is renamed twice", pair->text);
        schema->fields[column].name = pair->name;
    }
    return node->spec ? compute_names(plan, node->spec, input, schema, err) : TV_OK;
}
