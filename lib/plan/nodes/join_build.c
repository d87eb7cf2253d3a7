/* Brings a join's keys to common types, and runs it. */
#include "column/unify.h"
#include "exec/as_typed.h"
#include "exec/either.h"
#include "plan/compute.h"
#include "plan/nodes/join.h"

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

/* Adds a column without a name for a form of the columns at these places. */
static tv_status add_form(const struct tv_exec *exec, struct tv_flow **flow, const char *form,
                          struct tv_columns places, struct tv_error *err)
{
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 0);
    const struct tv_bound **const bound = TV_NEW(exec->arena, const struct tv_bound *);
    TV_NEED(schema && bound, err);
    for (size_t i = 0; i < schema->n_fields; i++)
        schema->fields[i].id = (tv_column_id)i + 1;
    const struct tv_expr *args[2] = {NULL, NULL}, *expr = NULL;
    for (size_t i = 0; i < places.count; i++)
        args[i] = tv_expr_column(exec->arena, &schema->fields[places.at[i]]);
    TV_TRY(tv_expr_fill(exec->arena, form, args, &expr, err));
    TV_TRY(tv_bind(exec->context, exec->arena, expr, schema, bound, err));
    TV_TRY(tv_flow_extend(exec, flow, bound, 1, err));
    (*flow)->schema->fields[schema->n_fields].name = "";
    return TV_OK;
}

/* An int that no float equals must not match the float that it rounds to, so whether it is exact is a key
 * too. It is rounded here, unless the result shows the common key: widening that fails if a value changes. */
static tv_status add_exactness_keys(const struct tv_exec *exec, struct tv_flow **sides, size_t n_equal_keys,
                                    bool shows_keys, struct tv_columns *keys, struct tv_error *err)
{
    size_t *lists[2];
    for (int side = TV_LEFT; side <= TV_RIGHT; side++) {
        TV_NEED(lists[side] = tv_arena_array(exec->arena, 2 * keys[side].count, sizeof(size_t)), err);
        for (size_t k = 0; k < keys[side].count; k++)
            lists[side][k] = keys[side].at[k];
        keys[side].at = lists[side];
    }
    for (size_t k = 0; k < n_equal_keys; k++) {
        const enum tv_type_id types[] = {sides[TV_LEFT]->schema->fields[lists[TV_LEFT][k]].type.id,
                                         sides[TV_RIGHT]->schema->fields[lists[TV_RIGHT][k]].type.id};
        if (TV_MIN(types[TV_LEFT], types[TV_RIGHT]) != TV_INT ||
            TV_MAX(types[TV_LEFT], types[TV_RIGHT]) != TV_FLOAT)
            continue;
        for (int side = TV_LEFT; side <= TV_RIGHT; side++) {
            lists[side][keys[side].count++] = sides[side]->schema->n_fields;
            const struct tv_columns key = {1, &lists[side][k]};
            TV_TRY(add_form(exec, &sides[side],
                            types[side] == TV_INT ? "coalesce(a == float(a), true)" : "true", key, err));
            if (shows_keys || types[side] != TV_INT) continue;
            TV_TRY(add_form(exec, &sides[side], "float(a)", key, err));
            lists[side][k] = sides[side]->schema->n_fields - 1;
        }
    }
    return TV_OK;
}

/* Text that may be numbers is numbers where the other side's key is. */
static tv_status meet_numbers(const struct tv_exec *exec, struct tv_flow **sides, size_t n_equal_keys,
                              struct tv_columns *keys, struct tv_error *err)
{
    for (int side = TV_LEFT; side <= TV_RIGHT; side++) {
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
    TV_TRY(tv_terms_compute(exec, flow, (struct tv_terms){n_equal, terms.at}, (struct tv_columns){0},
                            &parts[0], err));
    /* To compare their spellings, a live side would have to remember all its keys. */
    if (!tv_flow_is_live(*flow)) TV_TRY(tv_flow_settle_keys(exec, flow, &parts[0], err));
    TV_TRY(tv_flow_add_values(exec, flow, TV_USE_VALUE, &parts[0], err));
    TV_TRY(tv_terms_compute(exec, flow,
                            (struct tv_terms){terms.count - n_equal, n_equal ? terms.at + n_equal : terms.at},
                            (struct tv_columns){0}, &parts[1], err));
    TV_TRY(tv_flow_add_values(exec, flow, TV_USE_ORDER, &parts[1], err));
    size_t *const at = tv_arena_array(exec->arena, terms.count, sizeof *at);
    TV_NEED(at, err);
    for (size_t k = 0; k < terms.count; k++)
        at[k] = k < n_equal ? parts[0].at[k] : parts[1].at[k - n_equal];
    *out = (struct tv_columns){terms.count, at};
    return TV_OK;
}

/* The places of a pair of keys that appears once, if their common type would not print them as they were
 * typed. */
static bool find_typed_keys(const struct tv_node *node, const struct tv_schema *const sides[2], size_t pair,
                            size_t places[2])
{
    const struct tv_join_spec *const spec = node->spec;
    if (!spec->merged || !spec->merged[pair]) return false;
    for (size_t side = TV_LEFT; side <= TV_RIGHT; side++)
        places[side] = tv_schema_place(sides[side], node->lists[side].at[pair].column->id);
    return tv_keys_lose_spelling(&sides[TV_LEFT]->fields[places[TV_LEFT]],
                                 &sides[TV_RIGHT]->fields[places[TV_RIGHT]]);
}

/* Shows each such pair as the side that has the row typed it. */
static tv_status show_typed_keys(const struct tv_exec *exec, const struct tv_node *node,
                                 const struct tv_schema *const sides[2], size_t first_right,
                                 struct tv_flow **flow, struct tv_error *err)
{
    const struct tv_join_spec *const spec = node->spec;
    for (size_t k = 0, places[2]; k < node->keys.count; k++) {
        if (!find_typed_keys(node, sides, k, places)) continue;
        TV_TRY(tv_flow_either(exec, flow, places[TV_LEFT], first_right + places[TV_RIGHT], err));
        (*flow)->schema->fields[tv_schema_place((*flow)->schema, spec->merged[k])].id = 0;
        (*flow)->schema->fields[places[TV_LEFT]].id = spec->merged[k];
    }
    return TV_OK;
}

static tv_status prepare_sides(const struct tv_exec *exec, struct tv_flow **sides, const struct tv_node *node,
                               const bool *wanted_right, struct tv_join_request *request,
                               struct tv_error *err)
{
    const struct tv_join_spec *const spec = node->spec;
    const size_t n_own[] = {sides[TV_LEFT]->schema->n_fields, sides[TV_RIGHT]->schema->n_fields};
    const size_t n_given = node->keys.count;
    const size_t n_equal = n_given - (request->kind == TV_JOIN_ASOF);
    struct tv_columns keys[2];
    for (int side = TV_LEFT; side <= TV_RIGHT; side++)
        TV_TRY(compute_keys(exec, &sides[side], node->lists[side], n_equal, &keys[side], err));
    TV_TRY(meet_numbers(exec, sides, n_equal, keys, err));
    TV_TRY(
        add_exactness_keys(exec, sides, n_equal, spec->merged && tv_join_keeps_all_right(spec), keys, err));
    struct tv_field *const common = tv_arena_array(exec->arena, keys[TV_LEFT].count, sizeof *common);
    TV_NEED(common, err);
    for (size_t k = 0; k < keys[TV_LEFT].count; k++) {
        const struct tv_field *const left = &sides[TV_LEFT]->schema->fields[keys[TV_LEFT].at[k]];
        TV_TRY(unify_keys(k < n_given ? node->keys.at[k].name : left->name, left,
                          &sides[TV_RIGHT]->schema->fields[keys[TV_RIGHT].at[k]], &common[k], err));
        common[k].id = k < n_given && spec->merged ? spec->merged[k] : 0;
    }
    const size_t last = n_equal < n_given ? n_equal : keys[TV_LEFT].count - 1;
    TV_TRY(append_keys(exec, &sides[TV_LEFT], n_own[TV_LEFT], NULL, keys[TV_LEFT], common, last,
                       &request->left_keys, err));
    return append_keys(exec, &sides[TV_RIGHT], n_own[TV_RIGHT], wanted_right, keys[TV_RIGHT], common, last,
                       &request->right_keys, err);
}

/* Of the right side's columns, those that the result has. Two more for each key, and one for the side,
 * follow. */
static tv_status find_wanted_right(struct tv_arena *arena, const struct tv_node *node,
                                   const struct tv_schema *right, bool **out, struct tv_error *err)
{
    const size_t *const places = tv_schema_places(arena, node->schema, right);
    TV_NEED(places &&
                (*out = tv_arena_array(arena, right->n_fields + 2 * node->keys.count + 1, sizeof **out)),
            err);
    for (size_t i = 0; i < right->n_fields; i++)
        (*out)[i] = places[i] != TV_NO_COLUMN ||
                    (node->condition && tv_expr_reads(node->condition, right->fields[i].id));
    return TV_OK;
}

tv_status tv_join_build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                        struct tv_error *err)
{
    const struct tv_join_spec *const spec = node->spec;
    const struct tv_exec *const exec = build->exec;
    struct tv_flow **const sides = build->inputs;
    bool *wanted_right = NULL;
    TV_TRY(find_wanted_right(exec->arena, node, sides[TV_RIGHT]->schema, &wanted_right, err));
    const struct tv_schema *const given[] = {sides[TV_LEFT]->schema, sides[TV_RIGHT]->schema};
    for (size_t k = 0, places[2]; k < node->keys.count; k++)
        if (find_typed_keys(node, given, k, places)) wanted_right[places[TV_RIGHT]] = true;
    struct tv_join_request request = {.kind = spec->kind,
                                      .match_nulls = spec->match_nulls,
                                      .unique_left = spec->unique_left,
                                      .unique_right = spec->unique_right,
                                      .wanted_right = wanted_right,
                                      .asof = spec->asof};
    TV_TRY(prepare_sides(exec, sides, node, wanted_right, &request, err));
    /* Each side gets a column of true, which is null where the side has no row. */
    if (spec->side) wanted_right[sides[TV_RIGHT]->schema->n_fields] = true;
    for (size_t side = TV_LEFT; spec->side && side <= TV_RIGHT; side++)
        TV_TRY(add_form(exec, &sides[side], "true", (struct tv_columns){0}, err));
    const struct tv_schema *const prepared[] = {sides[TV_LEFT]->schema, sides[TV_RIGHT]->schema};
    if (node->condition) TV_TRY(tv_join_bind_residual(exec, node->condition, prepared, &request, err));
    const size_t n_left = sides[TV_LEFT]->schema->n_fields;
    *out = sides[TV_LEFT];
    TV_TRY(tv_flow_join(exec, out, sides[TV_RIGHT], &request, err));
    TV_TRY(show_typed_keys(exec, node, given, n_left, out, err));
    if (!spec->side) return TV_OK;
    const size_t n_all = (*out)->schema->n_fields, marks[] = {n_left - 1, n_all - 1};
    TV_TRY(add_form(exec, out, "case_when(is_null(b), 'left', is_null(a), 'right', 'both')",
                    (struct tv_columns){2, marks}, err));
    (*out)->schema->fields[n_all].id = spec->side->id;
    (*out)->schema->fields[n_all].origin = "the side of the join";
    return TV_OK;
}
