#include "column/objects.h"
#include "column/shape.h"
#include "column/unify.h"
#include "exec/lift.h"
#include "plan/bind.h"
#include "plan/nodes.h"
#include "plan/spell.h"

/* The spec, once bound. */
struct stack {
    tv_column_id first_id; /* the ids of its columns follow this one */
    size_t n_inputs;
    struct part {
        const struct tv_schema *schema;
        size_t *places; /* of its columns among all */
    } * parts;
    const struct tv_schema *columns; /* all, with any that may turn out to be null objects */
};

/* New names come last. */
static tv_status place_columns(struct tv_arena *arena, struct part *part, struct tv_name_index *all,
                               struct tv_error *err)
{
    part->places = tv_arena_array(arena, part->schema->n_fields, sizeof *part->places);
    TV_NEED(part->places && tv_name_index_match_all(all, part->schema, part->places), err);
    for (size_t c = 0; c < part->schema->n_fields; c++) {
        if (part->places[c] != TV_NO_COLUMN) continue;
        part->places[c] = all->schema.n_fields;
        TV_NEED(tv_name_index_add(all, &(struct tv_field){part->schema->fields[c].name, .nullable = true}),
                err);
    }
    return TV_OK;
}

/* Whether some name may be that of an object whose members are columns too. */
static tv_status may_have_object(const struct tv_name_index *all, bool *out, struct tv_error *err)
{
    TV_AUTO_FREE bool *is_object = tv_alloc_zeroed(all->schema.n_fields, sizeof *is_object);
    TV_NEED(is_object && tv_objects_find(&all->schema, false, all, is_object), err);
    *out = memchr(is_object, true, all->schema.n_fields);
    return TV_OK;
}

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    TV_AUTO_NAME_INDEX struct tv_name_index all = {0};
    struct stack stack = {plan->last_id + 1, node->n_inputs,
                          .parts = tv_arena_array(plan->arena, node->n_inputs, sizeof *stack.parts)};
    TV_NEED(stack.parts, err);
    for (size_t i = 0; i < node->n_inputs; i++) {
        stack.parts[i].schema = node->inputs[i]->schema;
        TV_TRY(place_columns(plan->arena, &stack.parts[i], &all, err));
    }
    const struct tv_stack_spec *const spec = node->spec;
    bool needs_types = false;
    if (spec && spec->drops_null_objects) TV_TRY(may_have_object(&all, &needs_types, err));
    TV_NEED(stack.columns = tv_plan_columns(plan, &all.schema), err);
    TV_NEED(node->spec = tv_arena_copy(plan->arena, &stack, 1, sizeof stack), err);
    node->schema = needs_types ? NULL : stack.columns;
    return TV_OK;
}

static struct tv_traits traits(const struct tv_node *node)
{
    return (struct tv_traits){
        .uses_named_columns = node->schema != NULL, .matches_names = true, .lineage = TV_LINEAGE_STACKED};
}

static void mark_uses(const struct tv_node *node, bool *used)
{
    const struct stack *const stack = node->spec;
    for (const struct part *part = stack->parts; part < stack->parts + stack->n_inputs; part++)
        for (size_t c = 0; c < part->schema->n_fields; c++)
            used[part->schema->fields[c].id] |= used[stack->first_id + part->places[c]];
}

static tv_status add_field(struct tv_arena *arena, struct tv_field *all, const struct tv_field *field,
                           const char *noun, size_t input, struct tv_error *err)
{
    TV_NEED(tv_field_cover_list(arena, all, field), err);
    if (tv_field_stack(all, field)) return TV_OK;
    tv_fail(err, TV_ERR_TYPE_MISMATCH, "column \"%s\" is %s in %s %zu and %s before it", all->name,
            tv_type_name(tv_field_shown(field).type.id), noun, input + 1,
            tv_type_name(tv_field_shown(all).type.id));
    return tv_field_explain_text(tv_field_shown(field).type.id == TV_STR ? field : all, err);
}

/* For each column of one input's flow, its place in the result, or TV_NO_COLUMN. `numbers` count from 1. */
static size_t *find_targets(struct tv_arena *arena, const struct part *part, const struct tv_schema *flow,
                            const size_t *numbers)
{
    size_t *const targets = tv_schema_places(arena, part->schema, flow);
    for (size_t c = 0; targets && c < flow->n_fields; c++) {
        const size_t number = numbers[part->places[targets[c]]];
        targets[c] = number > 0 ? number - 1 : TV_NO_COLUMN;
    }
    return targets;
}

/* What the inputs have in one column. */
struct mixture {
    struct tv_field common;
    bool has_misfit;
    bool has_text;
};

static tv_status print_mixed(const struct tv_exec *exec, struct tv_flow **flow, const size_t *targets,
                             const struct mixture *mixtures, struct tv_error *err)
{
    const size_t n_columns = (*flow)->schema->n_fields;
    size_t *const picked = tv_first_columns(exec->arena, n_columns, 0);
    TV_NEED(picked, err);
    for (size_t c = 0; c < n_columns; c++) {
        if (targets[c] == TV_NO_COLUMN || !mixtures[targets[c]].has_misfit || !mixtures[targets[c]].has_text)
            continue;
        const struct tv_expr *const leaf = tv_expr_column(exec->arena, &(*flow)->schema->fields[c]);
        struct tv_definition text = {0};
        const size_t *place = NULL;
        TV_TRY(tv_expr_fill(exec->arena, "str_sql(a)", &leaf, &text.expr, err));
        TV_TRY(tv_flow_define(exec, flow, (struct tv_columns){0}, &text, 1, &place, err));
        picked[c] = *place;
    }
    if ((*flow)->schema->n_fields == n_columns) return TV_OK;
    return tv_flow_pick(exec, flow, (struct tv_columns){n_columns, picked}, NULL, err);
}

/* A column that has text and values that do not stack with it becomes text in every input. */
static tv_status settle_as_text(const struct tv_node *node, const struct tv_build *build, size_t n_columns,
                                size_t *const *targets, struct tv_error *err)
{
    TV_AUTO_FREE struct mixture *mixtures = tv_alloc_zeroed(n_columns, sizeof *mixtures);
    TV_NEED(mixtures, err);
    for (size_t i = 0; i < node->n_inputs; i++) {
        const struct tv_schema *const input = build->inputs[i]->schema;
        for (size_t c = 0; c < input->n_fields; c++) {
            if (targets[i][c] == TV_NO_COLUMN) continue;
            struct mixture *const mixture = &mixtures[targets[i][c]];
            const enum tv_type_id type = tv_field_shown(&input->fields[c]).type.id;
            mixture->has_misfit |= !tv_field_stack(&mixture->common, &input->fields[c]);
            mixture->has_text |= type == TV_STR || type == TV_FACTOR;
        }
    }
    for (size_t i = 0; i < node->n_inputs; i++)
        TV_TRY(print_mixed(build->exec, &build->inputs[i], targets[i], mixtures, err));
    return TV_OK;
}

/* The columns without the objects that are null throughout some inputs, and have members in others. */
static tv_status drop_null_objects(const struct stack *stack, const struct tv_build *build,
                                   const struct tv_schema **out, struct tv_error *err)
{
    struct tv_arena *const arena = build->exec->arena;
    TV_AUTO_NAME_INDEX struct tv_name_index names = {0};
    TV_AUTO_FREE bool *is_dropped = tv_alloc_zeroed(stack->columns->n_fields, sizeof *is_dropped);
    struct tv_schema *const kept = tv_schema_new(arena, stack->columns->n_fields);
    TV_NEED((*out = kept) && is_dropped && tv_name_index_init(&names, stack->columns), err);
    for (size_t i = 0; i < stack->n_inputs; i++)
        TV_NEED(tv_objects_find(build->inputs[i]->schema, true, &names, is_dropped), err);
    for (size_t i = 0; i < stack->n_inputs; i++) {
        const struct tv_schema *const input = build->inputs[i]->schema;
        const size_t *const own = tv_schema_places(arena, stack->parts[i].schema, input);
        TV_NEED(own, err);
        for (size_t c = 0; c < input->n_fields; c++)
            is_dropped[stack->parts[i].places[own[c]]] &= input->fields[c].type.id == TV_NULL;
    }
    for (size_t c = 0; c < stack->columns->n_fields; c++)
        if (!is_dropped[c]) tv_schema_add(kept, &stack->columns->fields[c]);
    return TV_OK;
}

/* An object that was a column, and is dropped, may be null. */
static tv_status allow_null_objects(struct tv_arena *arena, const struct stack *stack, struct tv_schema *all,
                                    struct tv_error *err)
{
    TV_AUTO_NAME_INDEX struct tv_name_index names = {0};
    TV_NEED(tv_name_index_init(&names, stack->columns), err);
    for (size_t c = 0; c < all->n_fields; c++)
        TV_NEED(tv_path_allow_nulls(arena, &all->fields[c], &names), err);
    return TV_OK;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    const struct stack *const stack = node->spec;
    const struct tv_schema *result = node->schema;
    if (!result) TV_TRY(drop_null_objects(stack, build, &result, err));
    struct tv_schema *const all = tv_schema_copy(exec->arena, result, 0);
    size_t **const targets = tv_arena_array(exec->arena, node->n_inputs, sizeof *targets);
    TV_AUTO_FREE size_t *numbers = tv_alloc_zeroed(stack->columns->n_fields, sizeof *numbers);
    TV_AUTO_FREE size_t *n_having = tv_alloc_zeroed(result->n_fields, sizeof *n_having);
    TV_NEED(all && targets && numbers && n_having, err);
    for (size_t c = 0; c < all->n_fields; c++) {
        all->fields[c].nullable = false;
        numbers[all->fields[c].id - stack->first_id] = c + 1;
    }
    for (size_t i = 0; i < node->n_inputs; i++)
        TV_NEED(targets[i] = find_targets(exec->arena, &stack->parts[i], build->inputs[i]->schema, numbers),
                err);
    if (node->class == &tv_text_stack_node) TV_TRY(settle_as_text(node, build, all->n_fields, targets, err));
    for (size_t i = 0; i < node->n_inputs; i++) {
        const struct tv_schema *const input = build->inputs[i]->schema;
        for (size_t own = 0; own < input->n_fields; own++) {
            const size_t c = targets[i][own];
            if (c == TV_NO_COLUMN) continue;
            struct tv_field *const field = &all->fields[c];
            if (!field->origin) field->origin = input->fields[own].origin;
            TV_TRY(add_field(exec->arena, field, &input->fields[own], "table", i, err));
            field->id = result->fields[c].id;
            n_having[c]++;
        }
    }
    for (size_t c = 0; c < all->n_fields; c++)
        all->fields[c].nullable |= n_having[c] < node->n_inputs;
    if (all->n_fields < stack->columns->n_fields && !node->schema)
        TV_TRY(allow_null_objects(exec->arena, stack, all, err));
    for (size_t i = 0; i < node->n_inputs; i++)
        TV_TRY(tv_flow_place(exec, &build->inputs[i], targets[i], all, err));
    return tv_flow_concat(exec, build->inputs, node->n_inputs, all, out, err);
}

tv_status tv_flows_stack(const struct tv_exec *exec, struct tv_flow **flows, size_t n_flows,
                         const struct tv_schema *labels, const char *noun, struct tv_flow **out,
                         struct tv_error *err)
{
    struct tv_schema *const all = tv_schema_copy(exec->arena, flows[0]->schema, 0);
    const struct tv_columns columns = {labels->n_fields, tv_first_columns(exec->arena, labels->n_fields, 0)};
    TV_NEED(all && columns.at, err);
    for (size_t c = 0; c < all->n_fields; c++) {
        for (size_t i = 1; i < n_flows; i++) {
            all->fields[c].name = labels->fields[c].name;
            TV_TRY(add_field(exec->arena, &all->fields[c], &flows[i]->schema->fields[c], noun, i, err));
        }
        all->fields[c].name = labels->fields[c].name;
        all->fields[c].id = labels->fields[c].id;
    }
    for (size_t i = 0; i < n_flows; i++)
        TV_TRY(tv_flow_pick(exec, &flows[i], columns, all, err));
    return tv_flow_concat(exec, flows, n_flows, all, out, err);
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    tv_spell_command(speller, node, "tv-bind", TV_BY_PIPE);
    for (size_t i = 1; i < node->n_inputs; i++)
        tv_spell_side(speller, node, i);
    tv_spell_flag(speller, "--as-text", node->class == &tv_text_stack_node);
}

const struct tv_node_class tv_stack_node = {
    .name = "stack", .bind = bind, .traits = traits, .mark_uses = mark_uses, .build = build, .spell = spell};
const struct tv_node_class tv_text_stack_node = {
    .name = "stack", .bind = bind, .traits = traits, .mark_uses = mark_uses, .build = build, .spell = spell};
