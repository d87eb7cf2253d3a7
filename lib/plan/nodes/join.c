/* A join's keys, and the names and places of its columns. */
#include "column/unify.h"
#include "exec/as_typed.h"
#include "exec/either.h"
#include "expr/grammar.h"
#include "plan/nodes.h"

enum { LEFT, RIGHT };

static bool gives_right_columns(const struct tv_join_spec *spec)
{
    return spec->kind != TV_JOIN_SEMI && spec->kind != TV_JOIN_ANTI;
}

static bool keeps_all_right(const struct tv_join_spec *spec)
{
    return spec->kind == TV_JOIN_RIGHT || spec->kind == TV_JOIN_FULL;
}

static tv_status natural_keys(struct tv_arena *arena, const struct tv_schema *const *inputs,
                              struct tv_terms *keys, struct tv_error *err)
{
    TV_TRY(tv_terms_of_schema(arena, inputs[LEFT], 0, &keys[LEFT], err));
    TV_TRY(tv_terms_of_schema(arena, inputs[LEFT], 0, &keys[RIGHT], err));
    size_t n_keys = 0;
    for (size_t i = 0; i < inputs[LEFT]->n_fields; i++) {
        const size_t column = tv_schema_index(inputs[RIGHT], inputs[LEFT]->fields[i].name);
        if (column == TV_NO_COLUMN) continue;
        keys[LEFT].at[n_keys] = keys[RIGHT].at[n_keys] = keys[LEFT].at[i];
        keys[RIGHT].at[n_keys++].column = column;
    }
    keys[LEFT].count = keys[RIGHT].count = n_keys;
    if (n_keys > 0) return TV_OK;
    tv_fail(err, TV_ERR_USAGE, "the two sides share no column name");
    return tv_hint(err, "name the keys with --by LEFT=RIGHT, or use --cross");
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
    if (!left->is_written_key || !right->is_written_key) return TV_OK;
    if (tv_expr_is_literal(left->expr) && tv_expr_is_literal(right->expr)) {
        tv_fail(err, TV_ERR_USAGE, "the key %s is the same in every row", tv_expr_brief(left->expr).text);
        return tv_hint(err,
                       "write a column's name, in backticks if it is not one word; --cross pairs all rows");
    }
    if (left->name != right->name || !is_condition(left->expr)) return TV_OK;
    tv_fail(err, TV_ERR_USAGE, "the key %s is a condition, and a join matches equal keys only",
            tv_quote_text(left->name).text);
    return tv_hint(err, "--asof finds the latest row at or before a key; or join by the other keys or "
                        "--cross, and then use tv-filter");
}

static tv_status resolve_keys(struct tv_arena *arena, const struct tv_join_spec *spec,
                              const struct tv_schema *const *inputs, struct tv_terms *keys,
                              struct tv_error *err)
{
    if (spec->natural) return natural_keys(arena, inputs, keys, err);
    if (tv_items_resolve(arena, spec->left_keys, inputs[LEFT], &keys[LEFT], err) != TV_OK)
        return tv_error_prefix(err, "on the left: ");
    if (tv_items_resolve(arena, spec->right_keys, inputs[RIGHT], &keys[RIGHT], err) != TV_OK)
        return tv_error_prefix(err, "on the right: ");
    for (size_t k = 0; k < TV_MIN(keys[LEFT].count, keys[RIGHT].count); k++)
        TV_TRY(check_pair(&keys[LEFT].at[k], &keys[RIGHT].at[k], err));
    if (keys[LEFT].count == keys[RIGHT].count) return TV_OK;
    return tv_fail(err, TV_ERR_LENGTH_MISMATCH, "there are %zu keys on the left and %zu on the right",
                   keys[LEFT].count, keys[RIGHT].count);
}

/* Where the output's columns come from: all left ones, then these right ones. */
struct layout {
    struct tv_terms keys[2];
    size_t *key_of_left;    /* by left column: the pair of keys that appears once there, or TV_NO_COLUMN */
    bool shows_common_keys; /* such a pair appears in its common type, for right rows without a match */
    size_t n_right;
    size_t *right;
};

static tv_status lay_out(struct tv_arena *arena, const struct tv_join_spec *spec,
                         const struct tv_schema *const *inputs, struct layout *layout, struct tv_error *err)
{
    TV_TRY(resolve_keys(arena, spec, inputs, layout->keys, err));
    layout->key_of_left = tv_arena_array(arena, inputs[LEFT]->n_fields, sizeof(size_t));
    layout->right = tv_first_columns(arena, inputs[RIGHT]->n_fields, 0);
    TV_NEED(layout->key_of_left && layout->right, err);
    for (size_t i = 0; i < inputs[LEFT]->n_fields; i++)
        layout->key_of_left[i] = TV_NO_COLUMN;
    for (size_t k = 0; !spec->keep_keys && k < layout->keys[LEFT].count; k++) {
        const size_t left = layout->keys[LEFT].at[k].column;
        const size_t right = layout->keys[RIGHT].at[k].column;
        if (left == TV_NO_COLUMN || right == TV_NO_COLUMN || layout->key_of_left[left] != TV_NO_COLUMN)
            continue;
        layout->key_of_left[left] = k;
        layout->right[right] = TV_NO_COLUMN;
    }
    layout->shows_common_keys = keeps_all_right(spec) && !spec->keep_keys;
    layout->n_right = 0;
    for (size_t i = 0; gives_right_columns(spec) && i < inputs[RIGHT]->n_fields; i++)
        if (layout->right[i] != TV_NO_COLUMN) layout->right[layout->n_right++] = i;
    return TV_OK;
}

static tv_status unify_keys(const char *name, const struct tv_field *left, const struct tv_field *right,
                            struct tv_field *out, struct tv_error *err)
{
    *out = *left;
    const bool unified = tv_field_unify(out, right);
    out->name = name;
    if (unified) return TV_OK;
    tv_fail(err, TV_ERR_TYPE_MISMATCH, "key \"%s\" is %s on the left and %s on the right", name,
            tv_type_name(left->type.id), tv_type_name(right->type.id));
    tv_hint(err, "read both as text with --type '%s=str'", name);
    return tv_field_explain_text(left->type.id == TV_STR ? left : right, err);
}

/* Leaves a side with its own columns and then its keys, in their common types. An own column that is not
 * wanted, such as one that was read to be a key, becomes null. `out` lists the keys, with last_key at the
 * end. */
static tv_status append_keys(const struct tv_exec *exec, struct tv_flow **flow, size_t n_own,
                             const bool *wanted, struct tv_columns keys, const struct tv_field *common,
                             size_t last_key, struct tv_columns *out, struct tv_error *err)
{
    size_t *const picked = tv_first_columns(exec->arena, n_own, keys.count);
    size_t *const places = tv_first_columns(exec->arena, n_own + keys.count, 0);
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, keys.count);
    TV_NEED(picked && places && schema, err);
    schema->n_fields = n_own;
    for (size_t i = 0; wanted && i < n_own; i++) {
        if (wanted[i]) continue;
        picked[i] = TV_NO_COLUMN;
        schema->fields[i].type = (struct tv_type){.id = TV_NULL};
    }
    for (size_t k = 0; k < keys.count; k++) {
        picked[n_own + k] = keys.at[k];
        tv_schema_add(schema, &common[k]);
        places[n_own + k] = n_own + (k + 1 == keys.count ? last_key : k + (k >= last_key));
    }
    *out = (struct tv_columns){keys.count, places + n_own};
    return tv_flow_pick(exec, flow, (struct tv_columns){schema->n_fields, picked}, schema, err);
}

/* Adds a column. Any `key` is known to the text as \1key. */
static tv_status add_expr(const struct tv_exec *exec, struct tv_flow **flow, const char *text, size_t key,
                          const char *name, struct tv_error *err)
{
    const struct tv_expr *expr = NULL;
    const struct tv_bound **const bound = TV_NEW(exec->arena, const struct tv_bound *);
    struct tv_schema *const names = tv_schema_copy(exec->arena, (*flow)->schema, 0);
    TV_NEED(bound && names, err);
    if (key != TV_NO_COLUMN) names->fields[key].name = "\1key";
    TV_TRY(tv_expr_parse(exec->arena, text, NULL, &expr, err));
    TV_TRY(tv_bind(exec->context, exec->arena, expr, names, bound, err));
    TV_TRY(tv_flow_extend(exec, flow, bound, 1, err));
    (*flow)->schema->fields[(*flow)->schema->n_fields - 1].name = name;
    return TV_OK;
}

/* An int that no float equals must not match the float that it rounds to, so whether it is exact is a key
 * too. It is rounded here, unless the result shows the common key: widening that fails if a value changes. */
static tv_status add_exactness_keys(const struct tv_exec *exec, struct tv_flow **sides, size_t n_equal_keys,
                                    bool shows_keys, struct tv_columns *keys, struct tv_error *err)
{
    size_t *lists[2];
    for (int side = LEFT; side <= RIGHT; side++) {
        TV_NEED(lists[side] = tv_arena_array(exec->arena, 2 * keys[side].count, sizeof(size_t)), err);
        for (size_t k = 0; k < keys[side].count; k++)
            lists[side][k] = keys[side].at[k];
        keys[side].at = lists[side];
    }
    for (size_t k = 0; k < n_equal_keys; k++) {
        const enum tv_type_id types[] = {sides[LEFT]->schema->fields[lists[LEFT][k]].type.id,
                                         sides[RIGHT]->schema->fields[lists[RIGHT][k]].type.id};
        if (TV_MIN(types[LEFT], types[RIGHT]) != TV_INT || TV_MAX(types[LEFT], types[RIGHT]) != TV_FLOAT)
            continue;
        for (int side = LEFT; side <= RIGHT; side++) {
            lists[side][keys[side].count++] = sides[side]->schema->n_fields;
            const char *const text =
                types[side] == TV_INT ? "coalesce(`\1key` == float(`\1key`), true)" : "true";
            TV_TRY(add_expr(exec, &sides[side], text, lists[side][k], "exact", err));
            if (shows_keys || types[side] != TV_INT) continue;
            TV_TRY(add_expr(exec, &sides[side], "float(`\1key`)", lists[side][k], "", err));
            lists[side][k] = sides[side]->schema->n_fields - 1;
        }
    }
    return TV_OK;
}

/* Text that may be numbers is numbers where the other side's key is. */
static tv_status meet_numbers(const struct tv_exec *exec, struct tv_flow **sides, size_t n_equal_keys,
                              struct tv_columns *keys, struct tv_error *err)
{
    for (int side = LEFT; side <= RIGHT; side++) {
        size_t *const at = tv_arena_copy(exec->arena, keys[side].at, keys[side].count, sizeof *at);
        TV_NEED(keys[side].at = at, err);
        for (size_t k = 0; k < n_equal_keys; k++) {
            if (!tv_type_is_number(&sides[!side]->schema->fields[keys[!side].at[k]].type)) continue;
            struct tv_columns key = {1, &at[k]};
            TV_TRY(tv_flow_add_values(exec, &sides[side], TV_USE_NUMBER, &key, err));
            at[k] = key.at[0];
        }
    }
    return TV_OK;
}

/* Keys after the first n_equal are ordered. */
static tv_status compute_keys(const struct tv_exec *exec, struct tv_flow **flow, struct tv_terms terms,
                              size_t n_equal, struct tv_columns *out, struct tv_error *err)
{
    struct tv_columns parts[2];
    TV_TRY(tv_terms_compute_keys(exec, flow, (struct tv_terms){n_equal, terms.at}, &parts[0], err));
    TV_TRY(tv_flow_add_values(exec, flow, TV_USE_VALUE, &parts[0], err));
    TV_TRY(tv_terms_compute(exec, flow, (struct tv_terms){terms.count - n_equal, terms.at + n_equal},
                            (struct tv_columns){0}, &parts[1], err));
    TV_TRY(tv_flow_add_values(exec, flow, TV_USE_ORDER, &parts[1], err));
    size_t *const at = tv_arena_array(exec->arena, terms.count, sizeof *at);
    TV_NEED(at, err);
    for (size_t k = 0; k < terms.count; k++)
        at[k] = k < n_equal ? parts[0].at[k] : parts[1].at[k - n_equal];
    *out = (struct tv_columns){terms.count, at};
    return TV_OK;
}

static tv_status prepare_sides(const struct tv_exec *exec, struct tv_flow **sides,
                               const struct layout *layout, const bool *wanted_right,
                               struct tv_join_request *request, struct tv_error *err)
{
    const size_t n_own[] = {sides[LEFT]->schema->n_fields, sides[RIGHT]->schema->n_fields};
    const size_t n_given = layout->keys[LEFT].count;
    const size_t n_equal = n_given - (request->kind == TV_JOIN_ASOF);
    struct tv_columns keys[2];
    for (int side = LEFT; side <= RIGHT; side++)
        TV_TRY(compute_keys(exec, &sides[side], layout->keys[side], n_equal, &keys[side], err));
    TV_TRY(meet_numbers(exec, sides, n_equal, keys, err));
    TV_TRY(add_exactness_keys(exec, sides, n_equal, layout->shows_common_keys, keys, err));
    struct tv_field *const common = tv_arena_array(exec->arena, keys[LEFT].count, sizeof *common);
    TV_NEED(common, err);
    for (size_t k = 0; k < keys[LEFT].count; k++) {
        const struct tv_field *const left = &sides[LEFT]->schema->fields[keys[LEFT].at[k]];
        TV_TRY(unify_keys(k < n_given ? layout->keys[LEFT].at[k].name : left->name, left,
                          &sides[RIGHT]->schema->fields[keys[RIGHT].at[k]], &common[k], err));
    }
    const size_t last = n_equal < n_given ? n_equal : keys[LEFT].count - 1;
    TV_TRY(append_keys(exec, &sides[LEFT], n_own[LEFT], NULL, keys[LEFT], common, last, &request->left_keys,
                       err));
    return append_keys(exec, &sides[RIGHT], n_own[RIGHT], wanted_right, keys[RIGHT], common, last,
                       &request->right_keys, err);
}

static tv_status add_suffixes(struct tv_arena *arena, const struct tv_join_spec *spec,
                              struct tv_schema *schema, size_t n_left, const size_t *key_of_left,
                              struct tv_error *err)
{
    const struct tv_schema left = {n_left, tv_arena_copy(arena, schema->fields, n_left, sizeof *left.fields),
                                   n_left};
    TV_NEED(left.fields, err);
    for (size_t i = n_left; i < schema->n_fields; i++) {
        const char *const name = schema->fields[i].name;
        const size_t clash = tv_schema_index(&left, name);
        if (clash == TV_NO_COLUMN) continue;
        TV_NEED(schema->fields[i].name =
                    tv_arena_printf(arena, "%s%s", name, spec->right_suffix ? spec->right_suffix : ".y"),
                err);
        if (key_of_left[clash] != TV_NO_COLUMN) continue;
        TV_NEED(schema->fields[clash].name =
                    tv_arena_printf(arena, "%s%s", name, spec->left_suffix ? spec->left_suffix : ".x"),
                err);
    }
    return TV_OK;
}

static tv_status pick_output(const struct tv_exec *exec, const struct tv_join_spec *spec,
                             const struct layout *layout, const size_t *typed_by, size_t n_left,
                             size_t first_right, struct tv_flow **flow, struct tv_error *err)
{
    const struct tv_schema *const joined = (*flow)->schema;
    size_t *const picked = tv_first_columns(exec->arena, n_left, layout->n_right + 1);
    struct tv_schema *const schema = tv_schema_new(exec->arena, n_left + layout->n_right + 1);
    TV_NEED(picked && schema, err);
    for (size_t i = 0; i < n_left; i++) {
        if (layout->shows_common_keys && layout->key_of_left[i] != TV_NO_COLUMN && !typed_by[i])
            picked[i] = n_left + layout->key_of_left[i];
        tv_schema_add(schema, &joined->fields[picked[i]])->name = joined->fields[i].name;
    }
    for (size_t i = 0; i < layout->n_right; i++) {
        picked[n_left + i] = first_right + layout->right[i];
        tv_schema_add(schema, &joined->fields[picked[n_left + i]]);
    }
    TV_TRY(add_suffixes(exec->arena, spec, schema, n_left, layout->key_of_left, err));
    if (spec->side_column) {
        picked[schema->n_fields] = joined->n_fields - 1;
        tv_schema_add(schema, &joined->fields[joined->n_fields - 1])->origin = "the side of the join";
        TV_TRY(tv_schema_check_new_name(schema, spec->side_column, err));
    }
    if (tv_schema_check_names(schema, err) != TV_OK)
        return tv_hint(err, "choose other suffixes with --suffix L,R");
    return tv_flow_pick(exec, flow, (struct tv_columns){schema->n_fields, picked}, schema, err);
}

static void note_natural_keys(struct tv_context *context, struct tv_terms keys)
{
    TV_AUTO_BYTES struct tv_bytes names = {0};
    for (size_t k = 0; k < keys.count; k++)
        tv_bytes_printf(&names, "%s%s", k > 0 ? "," : "", keys.at[k].name);
    if (!names.failed) tv_note(context, "joining by %.*s", (int)names.size, names.data);
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_join_spec *const spec = node->spec;
    const struct tv_exec *const exec = build->exec;
    struct tv_flow **const sides = build->inputs;
    const struct tv_schema *const inputs[] = {sides[LEFT]->schema, sides[RIGHT]->schema};
    const size_t n_left = inputs[LEFT]->n_fields;
    struct layout layout;
    TV_TRY(lay_out(exec->arena, spec, inputs, &layout, err));
    if (spec->natural) note_natural_keys(exec->context, layout.keys[LEFT]);

    const size_t most_right = inputs[RIGHT]->n_fields + 2 * layout.keys[RIGHT].count + 1;
    bool *const wanted_right = tv_arena_array(exec->arena, most_right, sizeof *wanted_right);
    TV_NEED(wanted_right, err);
    for (size_t i = 0; i < layout.n_right; i++)
        wanted_right[layout.right[i]] = !build->wanted || build->wanted[n_left + i];
    size_t *const typed_by = tv_arena_array(exec->arena, n_left, sizeof *typed_by); /* a right key, from 1 */
    TV_NEED(typed_by, err);
    for (size_t i = 0; layout.shows_common_keys && i < n_left; i++) {
        if (layout.key_of_left[i] == TV_NO_COLUMN) continue;
        const size_t right = layout.keys[RIGHT].at[layout.key_of_left[i]].column;
        if (!tv_keys_lose_spelling(&inputs[LEFT]->fields[i], &inputs[RIGHT]->fields[right])) continue;
        wanted_right[right] = true;
        typed_by[i] = right + 1;
    }
    struct tv_join_request request = {.kind = spec->kind,
                                      .match_nulls = spec->match_nulls,
                                      .unique_left = spec->unique_left,
                                      .unique_right = spec->unique_right,
                                      .wanted_right = wanted_right};
    TV_TRY(prepare_sides(exec, sides, &layout, wanted_right, &request, err));
    if (spec->side_column) {
        /* Each side gets a column of true, which is null where the side has no row. */
        wanted_right[sides[RIGHT]->schema->n_fields] = true;
        TV_TRY(add_expr(exec, &sides[LEFT], "true", TV_NO_COLUMN, "\1left", err));
        TV_TRY(add_expr(exec, &sides[RIGHT], "true", TV_NO_COLUMN, "\1right", err));
    }
    const size_t first_right = sides[LEFT]->schema->n_fields;
    *out = sides[LEFT];
    TV_TRY(tv_flow_join(exec, out, sides[RIGHT], &request, err));
    for (size_t i = 0; i < n_left; i++)
        if (typed_by[i]) TV_TRY(tv_flow_either(exec, out, i, first_right + typed_by[i] - 1, err));
    if (spec->side_column)
        TV_TRY(add_expr(exec, out,
                        "case_when(is_null(`\1right`), 'left', is_null(`\1left`), 'right', 'both')",
                        TV_NO_COLUMN, spec->side_column, err));
    return pick_output(exec, spec, &layout, typed_by, n_left, first_right, out, err);
}

static tv_status needs(const struct tv_node *node, const struct tv_needs *needs, struct tv_error *err)
{
    struct layout layout;
    TV_TRY(lay_out(needs->arena, node->spec, needs->inputs, &layout, err));
    tv_needs_pass_through(needs);
    for (size_t i = 0; i < layout.n_right; i++)
        needs->needed[RIGHT][layout.right[i]] = needs->wanted[needs->inputs[LEFT]->n_fields + i];
    for (int side = LEFT; side <= RIGHT; side++)
        tv_terms_mark_columns(layout.keys[side], needs->inputs[side], needs->needed[side]);
    return TV_OK;
}

const struct tv_node_class tv_join_node = {
    .name = "join", .build = build, .needs = needs, .reads_first = 1U << RIGHT, .drops_origins = 1U << RIGHT};
