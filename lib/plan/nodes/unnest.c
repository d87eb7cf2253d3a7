#include "exec/unnest.h"

#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/nodes.h"
#include "plan/spell.h"

#define GUESSED_ITEMS 4

/* The input's columns with those of the items: in the place of the list or, if that stays, at the end. */
static struct tv_schema *result_of(struct tv_arena *arena, const struct tv_node *node,
                                   const struct tv_schema *input, const struct tv_schema *made)
{
    const struct tv_unnest_spec *const spec = node->spec;
    const size_t place = spec->name ? input->n_fields : tv_schema_place(input, node->keys.at->column->id);
    struct tv_schema *const schema = tv_schema_new(arena, input->n_fields + made->n_fields);
    for (size_t i = 0; schema && i <= input->n_fields; i++) {
        for (size_t c = 0; i == place && c < made->n_fields; c++)
            tv_schema_add(schema, &made->fields[c]);
        if (i != place && i < input->n_fields) tv_schema_add(schema, &input->fields[i]);
    }
    return schema;
}

static tv_status find_items(struct tv_arena *arena, const struct tv_unnest_spec *spec,
                            const struct tv_field *list, struct tv_item_columns *out, struct tv_error *err)
{
    TV_TRY(
        tv_item_columns_of(arena, list, spec->name ? spec->name : list->name, spec->keeps_structs, out, err));
    /* SQL orders the pieces of a text by their bytes. */
    const struct tv_shape *const item = out->shape + 1;
    if (spec->column && item->kind == TV_SHAPE_VALUE && item->field.type.id == TV_STR &&
        item->field.text.kind == TV_TEXT_PLAIN && !item->field.text.is_binary)
        out->schema->fields[0].text.is_cut = true;
    return TV_OK;
}

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    const struct tv_schema *const input = node->inputs[0]->schema;
    struct tv_unnest_spec *const spec = tv_arena_copy(plan->arena, node->spec, 1, sizeof *spec);
    TV_NEED(node->spec = spec, err);
    struct tv_term written = {TV_TERM_COLS, .text = spec->column};
    if (spec->column) node->keys = (struct tv_terms){1, &written};
    TV_TRY(tv_bind_keys(plan, &node->keys, input, err));
    if (node->keys.count != 1) {
        tv_fail(err, TV_ERR_USAGE, "%s names %zu columns, and one is needed",
                tv_quote_text(spec->column).text, node->keys.count);
        return tv_hint(err, "a tv-unnest for each gives every combination of their items");
    }
    const struct tv_field *const list = node->keys.at->column;
    spec->keeps_structs |= list->type.id == TV_NULL && spec->name;
    if (list->type.id == TV_NULL && !spec->name) return TV_OK;
    struct tv_item_columns items;
    TV_TRY(find_items(plan->arena, spec, list, &items, err));
    TV_NEED((spec->made = tv_plan_columns(plan, items.schema)) &&
                (node->schema = result_of(plan->arena, node, input, spec->made)),
            err);
    return spec->name ? TV_OK : tv_schema_check_names(node->schema, err);
}

static struct tv_traits traits(const struct tv_node *node)
{
    const struct tv_unnest_spec *const spec = node->spec;
    return (struct tv_traits){.uses_named_columns = node->schema != NULL,
                              .matches_names = true,
                              .passes_filters = node->schema != NULL,
                              .why_filters_stay = "it needs the items",
                              .can_fail = true, /* text may be no list */
                              .lineage = TV_LINEAGE_SAME_ROW,
                              .why_dropped = {spec->keeps_empty ? NULL : "its list is null or empty"},
                              .sharding = node->schema ? TV_SHARDS_BY_ROW : TV_SHARDS_NOT};
}

static uint64_t estimate(const struct tv_node *node, uint64_t of_inputs)
{
    (void)node;
    return of_inputs > UINT64_MAX / GUESSED_ITEMS ? UINT64_MAX : of_inputs * GUESSED_ITEMS;
}

/* Keeps the columns that the plan needs, and gives them their ids. */
static tv_status keep_needed(const struct tv_node *node, const struct tv_field *list,
                             struct tv_item_columns *items, struct tv_error *err)
{
    const struct tv_schema *const made = ((const struct tv_unnest_spec *)node->spec)->made;
    bool is_as_bound = made->n_fields == items->schema->n_fields;
    for (size_t c = 0; is_as_bound && c < made->n_fields; c++)
        is_as_bound = strcmp(made->fields[c].name, items->schema->fields[c].name) == 0;
    if (!is_as_bound) {
        tv_fail(err, TV_ERR_TYPE_MISMATCH, "the items of %s are not of one kind in all inputs",
                tv_quote_text(list->name).text);
        return tv_hint(err,
                       "str(x) makes them text; or unnest each input, and stack the results with tv-bind");
    }
    items->schema->n_fields = 0;
    for (size_t c = 0; c < made->n_fields; c++) {
        if (tv_schema_place(node->schema, made->fields[c].id) == TV_NO_COLUMN) continue;
        items->nodes[items->schema->n_fields] = items->nodes[c];
        tv_schema_add(items->schema, &items->schema->fields[c])->id = made->fields[c].id;
    }
    return TV_OK;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_unnest_spec *const spec = node->spec;
    const struct tv_exec *const exec = build->exec;
    struct tv_columns key;
    *out = build->inputs[0];
    TV_TRY(tv_terms_compute(exec, out, node->keys, (struct tv_columns){0}, &key, err));
    const struct tv_schema *const input = (*out)->schema;
    struct tv_field list = input->fields[key.at[0]];
    list.name = node->keys.at->column->name;
    if (list.type.id == TV_NULL) { /* as where no input that has the column is read */
        list.type = node->keys.at->column->type;
        list.text = node->keys.at->column->text;
    }
    struct tv_item_columns items;
    TV_TRY(find_items(exec->arena, spec, &list, &items, err));
    if (node->schema) TV_TRY(keep_needed(node, &list, &items, err));
    for (size_t c = 0; !node->schema && c < items.schema->n_fields; c++)
        items.schema->fields[c].id = build->last_id + 1 + (tv_column_id)c;
    const struct tv_schema *const result =
        node->schema ? node->schema : result_of(exec->arena, node, input, items.schema);

    size_t *const kept = tv_arena_array(exec->arena, input->n_fields + 1, sizeof *kept), n_kept = 0;
    const size_t *const places = result ? tv_schema_places(exec->arena, input, result) : NULL;
    TV_NEED(kept && places, err);
    if (!node->schema) TV_TRY(tv_schema_check_names(result, err));
    for (size_t c = 0; c < result->n_fields; c++)
        if (places[c] != TV_NO_COLUMN) kept[n_kept++] = places[c];
    kept[n_kept++] = key.at[0];
    TV_TRY(tv_flow_pick(exec, out, (struct tv_columns){n_kept, kept}, NULL, err));
    TV_TRY(tv_flow_unnest(exec, out, &items, spec->keeps_empty, err));
    return tv_flow_select(exec, out, result, err);
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    const struct tv_unnest_spec *const spec = node->spec;
    if (spec->column && !node->is_bound) tv_bytes_printf(out, " %s", spec->column);
    if (node->is_bound) tv_bytes_add_char(out, ' ');
    if (node->is_bound) tv_expr_print(out, node->keys.at->expr);
    if (spec->keeps_empty) tv_bytes_add_text(out, ", keeping empty lists");
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    const struct tv_unnest_spec *const spec = node->spec;
    tv_spell_command(speller, node, "tv-unnest", TV_BY_OPTION);
    if (spec->column)
        tv_spell_operand(speller, spec->column);
    else
        speller->problem = "SQL's unnest";
    tv_spell_flag(speller, "--keep-empty", spec->keeps_empty);
}

const struct tv_node_class tv_unnest_node = {.name = "unnest",
                                             .bind = bind,
                                             .traits = traits,
                                             .estimate = estimate,
                                             .build = build,
                                             .describe = describe,
                                             .spell = spell};
