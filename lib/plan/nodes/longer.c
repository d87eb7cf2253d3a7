/* Once bound, its `keys` are the columns that become rows. */
#include "exec/pivot/pivot.h"
#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/nodes.h"
#include "plan/nodes/longer_names.h"
#include "plan/spell.h"

static tv_status check_names(const struct tv_schema *schema, const struct tv_schema *made,
                             struct tv_error *err)
{
    tv_status status = tv_schema_check_names(schema, err);
    for (size_t i = 0; status == TV_OK && i < made->n_fields; i++)
        status = tv_schema_check_new_name(schema, made->fields[i].name, err);
    if (status == TV_ERR_DUPLICATE_COLUMN) tv_hint(err, "choose other names with --names-to and --values-to");
    return status;
}

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    const struct tv_schema *const input = node->inputs[0]->schema;
    struct tv_longer_spec *const spec = tv_arena_copy(plan->arena, node->spec, 1, sizeof *spec);
    TV_NEED(node->spec = spec, err);
    node->keys = (struct tv_terms){1, &(struct tv_term){TV_TERM_COLS, .text = spec->columns}};
    TV_TRY(tv_bind_keys(plan, &node->keys, input, err));
    const bool is_in_place = spec->separator || spec->uncounts;
    if (is_in_place && node->keys.count != 1)
        return tv_fail(err, TV_ERR_USAGE, "%s takes one column, and %s names %zu",
                       spec->uncounts ? "--uncount" : "--split", tv_quote_text(spec->columns).text,
                       node->keys.count);

    const struct tv_schema *made =
        &(struct tv_schema){1, &(struct tv_field){node->keys.at[0].name, .nullable = true}, 1};
    if (!is_in_place) TV_TRY(tv_longer_lay_out(plan, node->keys, spec, &made, err));
    struct tv_schema *const schema = tv_schema_new(plan->arena, input->n_fields + made->n_fields);
    TV_NEED((node->schema = schema) && (spec->made = tv_plan_columns(plan, made)), err);
    TV_AUTO_FREE bool *is_listed = tv_plan_id_flags(plan);
    TV_NEED(is_listed, err);
    tv_node_mark_reads(node, is_listed);
    for (const struct tv_field *field = input->fields; field < input->fields + input->n_fields; field++)
        if (!is_listed[field->id] || is_in_place)
            tv_schema_add(schema, is_listed[field->id] ? spec->made->fields : field);
    if (is_in_place) return TV_OK;
    for (size_t i = 0; i < spec->made->n_fields; i++)
        tv_schema_add(schema, &spec->made->fields[i]);
    return check_names(schema, spec->made, err);
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.uses_named_columns = true,
                              .matches_names = true,
                              .can_fail = true, /* a value may not fit the common type */
                              .lineage = TV_LINEAGE_SAME_ROW,
                              .sharding = TV_SHARDS_BY_ROW};
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_longer_spec *const spec = node->spec;
    const struct tv_exec *const exec = build->exec;
    struct tv_schema *const wide = tv_schema_new(exec->arena, node->schema->n_fields + node->keys.count);
    TV_NEED(wide, err);
    for (size_t i = 0; i < node->schema->n_fields; i++)
        if (tv_schema_place(spec->made, node->schema->fields[i].id) == TV_NO_COLUMN)
            tv_schema_add(wide, &node->schema->fields[i]);
    const size_t n_kept = wide->n_fields;
    for (size_t k = 0; k < node->keys.count; k++)
        tv_schema_add(wide, node->keys.at[k].column);
    *out = build->inputs[0];
    TV_TRY(tv_flow_select(exec, out, wide, err));
    TV_TRY(spec->uncounts    ? tv_flow_repeat(exec, out, n_kept, err)
           : spec->separator ? tv_flow_parts(exec, out, n_kept, spec->separator, err)
                             : tv_flow_longer(exec, out, n_kept, &spec->request, err));
    return tv_flow_label(exec, out, n_kept, spec->made, err);
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    const struct tv_longer_spec *const spec = node->spec;
    tv_bytes_printf(out, " %s%s",
                    spec->uncounts    ? "counts in "
                    : spec->separator ? "parts of "
                                      : "",
                    spec->columns);
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    const struct tv_longer_spec *const spec = node->spec;
    tv_spell_command(speller, node, "tv-longer", TV_BY_OPTION);
    tv_spell_operand(speller, spec->columns);
    tv_shell_option(speller->out, "--names-to", spec->names_to);
    tv_shell_option(speller->out, "--names-sep", spec->names.separator);
    tv_shell_option(speller->out, "--names-pattern", spec->names.pattern);
    tv_shell_option(speller->out, "--values-to", spec->values_to);
    tv_shell_option(speller->out, "--split", spec->separator);
    tv_spell_flag(speller, "--uncount", spec->uncounts);
}

const struct tv_node_class tv_longer_node = {
    .name = "longer", .bind = bind, .traits = traits, .build = build, .describe = describe, .spell = spell};
