/* A join's keys, and the names and places of its columns. */
#include "expr/grammar.h"
#include "plan/bind.h"
#include "plan/nodes/join.h"

static tv_status find_natural_keys(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    const struct tv_schema *const left = node->inputs[TV_LEFT]->schema, *const right =
                                                                            node->inputs[TV_RIGHT]->schema;
    TV_AUTO_BYTES struct tv_bytes names = {0};
    for (const struct tv_field *field = left->fields; field < left->fields + left->n_fields; field++) {
        const size_t place = tv_schema_index(right, field->name);
        if (place == TV_NO_COLUMN) continue;
        TV_TRY(tv_terms_add_key(plan, &node->keys, field->name, tv_expr_column(plan->arena, field), err));
        TV_TRY(tv_terms_add_key(plan, &node->right_keys, field->name,
                                tv_expr_column(plan->arena, &right->fields[place]), err));
        tv_bytes_printf(&names, "%s%s", names.size > 0 ? "," : "", field->name);
    }
    TV_NEED(!names.failed, err);
    if (node->keys.count == 0) {
        tv_fail(err, TV_ERR_USAGE, "the two sides share no column name");
        return tv_hint(err, "name the keys with --by LEFT=RIGHT, or use --cross");
    }
    tv_note(plan->context, "joining by %.*s", (int)names.size, names.data);
    return TV_OK;
}

static bool is_condition(const struct tv_expr *expr)
{
    if (expr->kind != TV_EXPR_CALL) return false;
    const struct tv_infix *const infix = tv_infix_spelled(expr->text, strlen(expr->text));
    return (infix && infix->level <= TV_LEVEL_COMPARE) || tv_expr_is_call(expr, "between") ||
           tv_expr_is_call(expr, "!");
}

/* Such a key is computed on each side, and would pair all the rows that agree in it. */
static tv_status check_pair(const struct tv_term *left, const struct tv_term *right, struct tv_error *err)
{
    if (!left->text || !right->text) return TV_OK;
    if (tv_expr_is_literal(left->expr) && tv_expr_is_literal(right->expr)) {
        tv_fail(err, TV_ERR_USAGE, "the key %s is the same in every row", tv_expr_brief(left->expr).text);
        return tv_hint(err,
                       "write a column's name, in backticks if it is not one word; --cross pairs all rows");
    }
    if (left->name != right->name || !is_condition(left->expr)) return TV_OK;
    tv_fail(err, TV_ERR_USAGE, "the key %s is a condition, and keys match only if they are equal",
            tv_quote_text(left->name).text);
    return tv_hint(err, "give it to --where; --asof finds the latest row at or before a key");
}

static tv_status bind_keys(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    for (size_t side = TV_LEFT; side <= TV_RIGHT; side++)
        if (tv_bind_keys(plan, &node->lists[side], node->inputs[side]->schema, err) != TV_OK)
            return tv_error_prefix(err, "on the %s: ", side == TV_LEFT ? "left" : "right");
    for (size_t k = 0; k < TV_MIN(node->keys.count, node->right_keys.count); k++)
        TV_TRY(check_pair(&node->keys.at[k], &node->right_keys.at[k], err));
    if (node->keys.count == node->right_keys.count) return TV_OK;
    return tv_fail(err, TV_ERR_LENGTH_MISMATCH, "there are %zu keys on the left and %zu on the right",
                   node->keys.count, node->right_keys.count);
}

bool tv_join_add_suffixes(struct tv_arena *arena, const char *const suffixes[2], struct tv_schema *schema,
                          size_t n_left, const bool *is_key)
{
    const struct tv_schema left = {n_left, tv_arena_copy(arena, schema->fields, n_left, sizeof *left.fields),
                                   n_left};
    TV_AUTO_NAME_INDEX struct tv_name_index index = {0};
    if (!left.fields || !tv_name_index_init(&index, &left)) return false;
    for (size_t i = n_left; i < schema->n_fields; i++) {
        const char *const name = schema->fields[i].name;
        const size_t clash = tv_name_index_exact(&index, name);
        if (clash == TV_NO_COLUMN) continue;
        schema->fields[i].name = tv_arena_printf(arena, "%s%s", name, suffixes[TV_RIGHT]);
        if (!is_key[clash])
            schema->fields[clash].name = tv_arena_printf(arena, "%s%s", name, suffixes[TV_LEFT]);
        if (!schema->fields[i].name || !schema->fields[clash].name) return false;
    }
    return true;
}

/* Shows each pair of bare keys once, in the left one's place. The condition sees the columns of a matching
 * pair. */
static tv_status name_columns(struct tv_plan *plan, struct tv_node *node, struct tv_join_spec *spec,
                              struct tv_schema *schema, struct tv_error *err)
{
    const size_t n_left = node->inputs[TV_LEFT]->schema->n_fields, n_all = schema->n_fields;
    TV_AUTO_FREE bool *is_key = tv_alloc_zeroed(n_all, sizeof *is_key);
    size_t *const places = tv_arena_array(plan->arena, node->keys.count, sizeof *places);
    tv_column_id *const merged = tv_arena_array(plan->arena, node->keys.count, sizeof *merged);
    TV_NEED(is_key && places && (spec->merged = merged), err);
    for (size_t k = 0; k < node->keys.count; k++) {
        places[k] = tv_schema_place(schema, node->keys.at[k].column->id);
        const size_t right = tv_schema_place(schema, node->right_keys.at[k].column->id);
        if (right == TV_NO_COLUMN || (places[k] != TV_NO_COLUMN && is_key[places[k]]))
            places[k] = TV_NO_COLUMN;
        if (places[k] != TV_NO_COLUMN) is_key[places[k]] = is_key[right] = true;
    }
    schema->n_fields = n_left;
    for (size_t i = n_left; i < n_all; i++)
        if (!is_key[i]) schema->fields[schema->n_fields++] = schema->fields[i];
    TV_NEED(tv_join_add_suffixes(plan->arena, spec->suffixes, schema, n_left, is_key), err);
    const struct tv_schema *const pair = node->condition ? tv_schema_copy(plan->arena, schema, 0) : schema;
    TV_NEED(pair, err);
    TV_TRY(tv_bind_condition(plan, &node->condition, NULL, pair, err));
    if (node->condition && !tv_expr_is_row_local(node->condition))
        return tv_fail(err, TV_ERR_USAGE,
                       "--where tests one pair of rows, so it takes no aggregate or window");

    for (size_t k = 0; tv_join_keeps_all_right(spec) && k < node->keys.count; k++) {
        if (places[k] == TV_NO_COLUMN) continue;
        merged[k] = ++plan->last_id;
        schema->fields[places[k]] =
            (struct tv_field){schema->fields[places[k]].name, .nullable = true, .id = merged[k]};
    }
    if (spec->side_name) {
        TV_NEED(spec->side = tv_plan_column(plan, (struct tv_field){spec->side_name, .type.id = TV_STR}),
                err);
        tv_schema_add(schema, spec->side);
        TV_TRY(tv_schema_check_new_name(schema, spec->side_name, err));
    }
    if (!tv_join_gives_right_columns(spec) || tv_schema_check_names(schema, err) == TV_OK) return TV_OK;
    return tv_hint(err, "choose other suffixes with --suffix L,R");
}

tv_status tv_join_bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    struct tv_join_spec *const spec = tv_arena_copy(plan->arena, node->spec, 1, sizeof *spec);
    struct tv_schema *const schema = tv_node_input_columns(plan->arena, node, 1);
    TV_NEED((node->spec = spec) && schema, err);
    TV_TRY((spec->natural ? find_natural_keys : bind_keys)(plan, node, err));
    if (!node->is_bound) TV_TRY(name_columns(plan, node, spec, schema, err));
    node->schema = tv_join_gives_right_columns(spec) ? schema : node->inputs[TV_LEFT]->schema;
    return TV_OK;
}
