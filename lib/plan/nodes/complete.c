/* Once bound, its `keys` are the columns of groups and then those to complete. */
#include "base/list.h"
#include "exec/as_typed.h"
#include "exec/pivot/pivot.h"
#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/nodes.h"
#include "plan/spell.h"

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    const struct tv_schema *const input = node->inputs[0]->schema;
    struct tv_complete_spec *const spec = tv_arena_copy(plan->arena, node->spec, 1, sizeof *spec);
    struct tv_schema *const schema = tv_schema_new(plan->arena, input->n_fields);
    TV_AUTO_FREE bool *is_key = tv_plan_id_flags(plan);
    TV_NEED((node->spec = spec) && schema && is_key, err);
    const char *const lists[] = {spec->by, spec->columns};
    for (size_t i = !spec->by; i < TV_COUNT(lists); i++) {
        struct tv_terms keys = {1, &(struct tv_term){TV_TERM_COLS, .text = lists[i]}};
        spec->n_by = node->keys.count;
        TV_TRY(tv_bind_keys(plan, &keys, input, err));
        for (const struct tv_term *key = keys.at; key < keys.at + keys.count; key++) {
            if (is_key[key->column->id])
                return tv_fail(err, TV_ERR_USAGE, "%s is in --by too", tv_quote_text(key->name).text);
            is_key[key->column->id] = true;
            TV_NEED(TV_PUSH(plan->arena, node->keys, *key), err);
            tv_schema_add(schema, &(struct tv_field){key->name, .nullable = true});
        }
    }
    for (size_t i = 0; i < input->n_fields; i++)
        if (!is_key[input->fields[i].id]) tv_schema_add(schema, &input->fields[i])->nullable = true;
    for (size_t k = 0; k < node->keys.count; k++)
        schema->fields[k].id = ++plan->last_id;
    node->schema = schema;
    TV_NEED(spec->made = tv_arena_copy(
                plan->arena, &(struct tv_schema){node->keys.count, schema->fields, node->keys.count}, 1,
                sizeof *schema),
            err);
    return TV_OK;
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.uses_named_columns = true,
                              .matches_names = true,
                              .can_fail = true,
                              .reads_first = 1,
                              .lineage = TV_LINEAGE_KEYS};
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_complete_spec *const spec = node->spec;
    const struct tv_exec *const exec = build->exec;
    struct tv_columns keys;
    *out = build->inputs[0];
    TV_TRY(tv_terms_compute_keys(exec, out, node->keys, &keys, err));
    struct tv_columns last = {1, &keys.at[keys.count - 1]};
    if (spec->step) TV_TRY(tv_flow_add_values(exec, out, TV_USE_NUMBER, &last, err));
    size_t *const picked = tv_arena_array(exec->arena, keys.count + node->schema->n_fields, sizeof *picked);
    const size_t *const places = tv_schema_places(exec->arena, (*out)->schema, node->schema);
    TV_NEED(picked && places, err);
    size_t count = 0;
    for (; count < keys.count; count++)
        picked[count] = count + 1 < keys.count ? keys.at[count] : last.at[0];
    for (size_t i = 0; i < node->schema->n_fields; i++)
        if (places[i] != TV_NO_COLUMN) picked[count++] = places[i];
    TV_TRY(tv_flow_pick(exec, out, (struct tv_columns){count, picked}, NULL, err));
    TV_TRY(tv_flow_label(exec, out, 0, spec->made, err));
    TV_TRY(
        tv_flow_complete(exec, out, &(struct tv_complete_request){spec->n_by, keys.count, spec->step}, err));
    return tv_flow_label(exec, out, 0, spec->made, err);
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    const struct tv_complete_spec *const spec = node->spec;
    tv_bytes_printf(out, " %s", spec->columns);
    if (spec->step) tv_bytes_printf(out, " in steps of %s", spec->step);
    if (spec->by) tv_bytes_printf(out, " by %s", spec->by);
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    const struct tv_complete_spec *const spec = node->spec;
    tv_spell_command(speller, node, "tv-complete", TV_BY_OPTION);
    tv_spell_operand(speller, spec->columns);
    tv_shell_option(speller->out, "--by", spec->by);
    tv_shell_option(speller->out, "--step", spec->step);
}

const struct tv_node_class tv_complete_node = {
    .name = "complete", .bind = bind, .traits = traits, .build = build, .describe = describe, .spell = spell};
