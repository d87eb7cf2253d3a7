#include "exec/retype.h"

#include "dataset/options.h"
#include "format/text/declare.h"
#include "plan/compute.h"
#include "plan/nodes.h"

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    struct tv_retype_spec *const spec = tv_arena_copy(plan->arena, node->spec, 1, sizeof *spec);
    struct tv_schema *const schema = tv_schema_copy(plan->arena, node->inputs[0]->schema, 0);
    TV_NEED((node->spec = spec) && (node->schema = spec->all = schema), err);
    for (struct tv_field *field = schema->fields; field < schema->fields + schema->n_fields; field++)
        *field = (struct tv_field){field->name, .nullable = true, .id = field->id};
    TV_TRY(tv_read_options_settle_nulls(plan->arena, &spec->options.nulls, err));
    return tv_declare(plan->arena, &spec->options, schema, &spec->declarations, err);
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.uses_named_columns = true, .lineage = TV_LINEAGE_SAME_ROW};
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    const struct tv_retype_spec *const spec = node->spec;
    const size_t *const places = tv_schema_places(exec->arena, spec->all, node->schema);
    struct tv_declaration *const declarations =
        tv_arena_array(exec->arena, node->schema->n_fields, sizeof *declarations);
    TV_NEED(places && declarations, err);
    for (size_t i = 0; i < node->schema->n_fields; i++)
        declarations[i] = spec->declarations[places[i]];
    *out = build->inputs[0];
    TV_TRY(tv_flow_select(exec, out, node->schema, err));
    TV_TRY(tv_flow_retype(exec, out, &(struct tv_retyping){spec->options.nulls, declarations}, err));
    return tv_flow_label(exec, out, 0, node->schema, err);
}

const struct tv_node_class tv_retype_node = {
    .name = "retype", .bind = bind, .traits = traits, .build = build};

const struct tv_read_options *tv_node_read_options(const struct tv_node *node)
{
    if (node->class == &tv_retype_node) return &((const struct tv_retype_spec *)node->spec)->options;
    return tv_node_dataset(node) ? &tv_node_dataset(node)->options : NULL;
}
