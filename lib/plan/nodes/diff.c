#include "exec/diff.h"

#include "column/objects.h"
#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/nodes.h"

static tv_status fail_in_table(size_t side, struct tv_error *err)
{
    return tv_error_prefix(err, "in the %s table: ", side == TV_DIFF_OLD ? "old" : "new");
}

/* It leaves its columns to exec/diff.h, so any step after it is bound in the run. */
static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    node->right_keys = node->keys;
    for (size_t side = TV_DIFF_OLD; side <= TV_DIFF_NEW; side++)
        if (tv_bind_keys(plan, &node->lists[side], node->inputs[side]->schema, err) != TV_OK)
            return fail_in_table(side, err);
    if (node->keys.count == node->right_keys.count) return TV_OK;
    return tv_fail(err, TV_ERR_LENGTH_MISMATCH, "there are %zu keys in the old table and %zu in the new",
                   node->keys.count, node->right_keys.count);
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.reads_first = 1U << TV_DIFF_NEW, .lineage = TV_LINEAGE_KEYS};
}

static bool is_read(struct tv_terms keys, tv_column_id id)
{
    for (size_t k = 0; k < keys.count; k++)
        if (tv_expr_reads(keys.at[k].expr, id)) return true;
    return false;
}

/* An object that is null throughout one table is a column of type null there. It gives way to nulls for the
 * members that the other table has. */
static tv_status open_null_objects(const struct tv_exec *exec, struct tv_flow **flow, struct tv_terms keys,
                                   const struct tv_schema *other, struct tv_error *err)
{
    const struct tv_schema *const own = (*flow)->schema;
    TV_AUTO_NAME_INDEX struct tv_name_index names = {0};
    TV_AUTO_NAME_INDEX struct tv_name_index added = {0};
    TV_AUTO_FREE bool *is_opened = tv_alloc_zeroed(own->n_fields, sizeof *is_opened);
    size_t *const picked = tv_arena_array(exec->arena, own->n_fields + other->n_fields, sizeof *picked);
    struct tv_schema *const schema = tv_schema_new(exec->arena, own->n_fields + other->n_fields);
    TV_NEED(is_opened && picked && schema && tv_name_index_init(&names, own) &&
                tv_objects_find(other, true, &names, is_opened),
            err);
    bool has_opened = false;
    for (size_t c = 0; c < own->n_fields; c++) {
        const struct tv_field *const field = &own->fields[c];
        if (!is_opened[c] || field->type.id != TV_NULL || is_read(keys, field->id)) {
            picked[schema->n_fields] = c;
            tv_schema_add(schema, field);
            continue;
        }
        has_opened = true;
        for (size_t m = 0; m < other->n_fields; m++) {
            const struct tv_field member = {other->fields[m].name, .nullable = true};
            if (!tv_field_is_member(&other->fields[m], field->name) ||
                tv_name_index_exact(&names, member.name) != TV_NO_COLUMN ||
                tv_name_index_exact(&added, member.name) != TV_NO_COLUMN)
                continue;
            TV_NEED(tv_name_index_add(&added, &member), err);
            picked[schema->n_fields] = c;
            tv_schema_add(schema, &member);
        }
    }
    return has_opened ? tv_flow_pick(exec, flow, (struct tv_columns){schema->n_fields, picked}, schema, err)
                      : TV_OK;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    struct tv_diff_side sides[2];
    for (size_t side = TV_DIFF_OLD; side <= TV_DIFF_NEW; side++) {
        struct tv_flow *flow = build->inputs[side];
        TV_TRY(open_null_objects(exec, &flow, node->lists[side], build->inputs[!side]->schema, err));
        sides[side] = (struct tv_diff_side){.flow = flow, .n_own = flow->schema->n_fields};
        if (tv_terms_compute_typed_keys(exec, &sides[side].flow, node->lists[side], &sides[side].typed_keys,
                                        &sides[side].keys, err) != TV_OK)
            return fail_in_table(side, err);
    }
    const char **const names = tv_arena_array(exec->arena, node->keys.count, sizeof *names);
    TV_NEED(names, err);
    for (size_t k = 0; k < node->keys.count; k++)
        names[k] = node->keys.at[k].name;
    return tv_flow_diff(exec, sides, names, out, err);
}

const struct tv_node_class tv_diff_node = {.name = "diff", .bind = bind, .traits = traits, .build = build};
