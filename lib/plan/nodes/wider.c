/* Once bound, its `keys` are the ids, and its `results` the columns of names and then those of values. */
#include "base/list.h"
#include "exec/as_typed.h"
#include "exec/pivot/pivot.h"
#include "expr/function.h"
#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/nodes.h"
#include "plan/spell.h"

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    struct tv_wider_spec *const spec = tv_arena_copy(plan->arena, node->spec, 1, sizeof *spec);
    TV_NEED(node->spec = spec, err);
    const struct tv_schema *const input = node->inputs[0]->schema;
    struct tv_terms values = {1, &(struct tv_term){TV_TERM_COLS, .text = spec->values_from}};
    node->results = (struct tv_terms){1, &(struct tv_term){TV_TERM_COLS, .text = spec->names_from}};
    TV_TRY(tv_bind_keys(plan, &node->results, input, err));
    TV_TRY(tv_bind_keys(plan, &values, input, err));
    spec->n_values = values.count;
    for (size_t i = 0; i < values.count; i++)
        TV_NEED(TV_PUSH(plan->arena, node->results, values.at[i]), err);
    TV_AUTO_FREE bool *is_listed = tv_plan_id_flags(plan);
    TV_NEED(is_listed, err);
    tv_node_mark_reads(node, is_listed);
    for (const struct tv_field *field = input->fields; field < input->fields + input->n_fields; field++)
        if (!is_listed[field->id])
            TV_TRY(tv_terms_add_key(plan, &node->keys, field->name, tv_expr_column(plan->arena, field), err));
    return TV_OK;
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.reads_first = 1, .lineage = TV_LINEAGE_KEYS};
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_wider_spec *const spec = node->spec;
    const struct tv_exec *const exec = build->exec;
    const size_t count = node->keys.count + node->results.count;
    struct tv_schema *const cells = tv_schema_new(exec->arena, count);
    size_t *const picked = tv_first_columns(exec->arena, count, 0);
    TV_NEED(cells && picked, err);
    for (size_t i = 0; i < count; i++)
        tv_schema_add(
            cells,
            (i < node->keys.count ? &node->keys.at[i] : &node->results.at[i - node->keys.count])->column);
    struct tv_columns keys = {count - spec->n_values, picked};
    *out = build->inputs[0];
    TV_TRY(tv_flow_select(exec, out, cells, err));
    TV_TRY(tv_flow_settle_keys(exec, out, &keys, err));
    memmove(picked, keys.at, keys.count * sizeof *picked);
    TV_TRY(tv_flow_pick(exec, out, (struct tv_columns){count, picked}, NULL, err));
    TV_TRY(tv_flow_label(exec, out, 0, cells, err));
    return tv_flow_wider(exec, out,
                         &(struct tv_wider_request){node->keys.count, spec->aggregate, spec->fill,
                                                    spec->n_values, spec->prefix ? spec->prefix : "",
                                                    spec->separator ? spec->separator : "_",
                                                    spec->sorts_names},
                         err);
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    const struct tv_wider_spec *const spec = node->spec;
    if (spec->aggregate) tv_bytes_printf(out, " %s of", spec->aggregate->name);
    tv_bytes_printf(out, " %s under %s", spec->values_from, spec->names_from);
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    const struct tv_wider_spec *const spec = node->spec;
    tv_spell_command(speller, node, "tv-wider", TV_BY_OPTION);
    tv_shell_option(speller->out, "--names-from", spec->names_from);
    tv_shell_option(speller->out, "--values-from", spec->values_from);
    tv_shell_option(speller->out, "--agg", spec->aggregate ? spec->aggregate->name : NULL);
    tv_shell_option(speller->out, "--fill", spec->fill);
    tv_spell_flag(speller, "--names-sort", spec->sorts_names);
    tv_shell_option(speller->out, "--names-prefix", spec->prefix);
    tv_shell_option(speller->out, "--names-sep", spec->separator);
}

const struct tv_node_class tv_wider_node = {
    .name = "wider", .bind = bind, .traits = traits, .build = build, .describe = describe, .spell = spell};
