/* What a plan can know before any row is read: its readers, each node's names, and the columns it needs. */
#include "plan/nodes.h"
#include "plan/run.h"

struct known {
    const void *key;               /* a node, or a read node's spec */
    struct tv_reader *reader;      /* of a spec */
    const struct tv_schema *names; /* of a node; NULL if they depend on the rows */
    struct known *next;
};

struct tv_plan_state {
    struct known *known;
};

static const struct known *recall(const struct tv_plan *plan, const void *key)
{
    const struct known *known = plan->state ? plan->state->known : NULL;
    while (known && known->key != key)
        known = known->next;
    return known;
}

static tv_status remember(struct tv_plan *plan, struct known fact, struct tv_error *err)
{
    if (!plan->state) TV_NEED(plan->state = TV_NEW(plan->arena, struct tv_plan_state), err);
    fact.next = plan->state->known;
    struct known *const copy = tv_arena_copy(plan->arena, &fact, 1, sizeof fact);
    TV_NEED(copy, err);
    plan->state->known = copy;
    return TV_OK;
}

const struct tv_node_class tv_read_node = {.name = "read"};

tv_status tv_plan_reader(struct tv_plan *plan, const struct tv_node *read, struct tv_reader **out,
                         struct tv_error *err)
{
    const struct tv_read_spec *const spec = read->spec;
    const struct known *const known = recall(plan, spec);
    *out = known ? known->reader : spec->reader;
    if (*out) return TV_OK;
    if (tv_reader_open(plan->context, plan->arena, &spec->paths, &spec->options, out, err) != TV_OK) {
        err->stage = read->stage;
        return err->status;
    }
    return remember(plan, (struct known){.key = spec, .reader = *out}, err);
}

static tv_status without_types(struct tv_arena *arena, const struct tv_schema *schema,
                               const struct tv_schema **out, struct tv_error *err)
{
    struct tv_schema *const names = tv_schema_new(arena, schema->n_fields);
    TV_NEED(names, err);
    for (size_t i = 0; i < schema->n_fields; i++)
        tv_schema_add(names, &(struct tv_field){.name = schema->fields[i].name, .nullable = true});
    *out = names;
    return TV_OK;
}

static tv_status rehearse(struct tv_plan *plan, const struct tv_node *node, const struct tv_schema **out,
                          struct tv_error *err)
{
    struct tv_exec *const exec = TV_NEW(plan->arena, struct tv_exec);
    struct tv_flow **const inputs = tv_arena_array(plan->arena, node->n_inputs, sizeof(struct tv_flow *));
    bool *const said_no = TV_NEW(plan->arena, bool);
    TV_NEED(exec && inputs && said_no, err);
    *exec = (struct tv_exec){.context = plan->context,
                             .arena = plan->arena,
                             .stage = node->stage,
                             .rehearsal = true,
                             .said_no = said_no};

    /* Every input is opened even if one is unknown, so that a missing file is found at once. */
    bool known = true;
    for (size_t i = 0; i < node->n_inputs; i++) {
        const struct tv_schema *names = NULL;
        const tv_status status = tv_plan_names(plan, node->inputs[i], &names, err);
        if (status == TV_SCHEMA_UNKNOWN)
            known = false;
        else
            TV_TRY(status == TV_OK ? tv_flow_concat(exec, NULL, 0, names, &inputs[i], err) : status);
    }
    if (!known) return tv_signal(err, TV_SCHEMA_UNKNOWN);

    struct tv_flow *flow = NULL;
    const tv_status status = node->class->build(node, &(struct tv_build){exec, inputs, NULL}, &flow, err);
    if (status == TV_OK) return without_types(plan->arena, flow->schema, out, err);
    /* Only the real types can tell whether they fit. */
    if (status == TV_ERR_TYPE_MISMATCH || status == TV_ERR_PREDICATE_NOT_BOOL)
        return tv_signal(err, TV_SCHEMA_UNKNOWN);
    if (err->stage == 0) err->stage = node->stage;
    return status;
}

tv_status tv_plan_names(struct tv_plan *plan, const struct tv_node *node, const struct tv_schema **out,
                        struct tv_error *err)
{
    const struct known *const known = recall(plan, node);
    *out = known ? known->names : NULL;
    if (!known && node->class == &tv_read_node) {
        struct tv_reader *reader = NULL;
        TV_TRY(tv_plan_reader(plan, node, &reader, err));
        TV_TRY(without_types(plan->arena, reader->schema, out, err));
    } else if (!known) {
        const tv_status status = rehearse(plan, node, out, err);
        if (status != TV_SCHEMA_UNKNOWN) TV_TRY(status);
    }
    if (!known) TV_TRY(remember(plan, (struct known){.key = node, .names = *out}, err));
    if (*out) return TV_OK;
    tv_signal(err, TV_SCHEMA_UNKNOWN);
    return TV_SCHEMA_UNKNOWN;
}

static bool *flags(struct tv_arena *arena, size_t count, bool value)
{
    bool *const all = tv_arena_array(arena, count, sizeof *all);
    if (all) memset(all, value, count);
    return all;
}

tv_status tv_plan_needs(struct tv_plan *plan, const struct tv_node *node, const bool *wanted, bool ***needed,
                        struct tv_error *err)
{
    const struct tv_schema **const inputs =
        tv_arena_array(plan->arena, node->n_inputs, sizeof(struct tv_schema *));
    TV_NEED(inputs && (*needed = tv_arena_array(plan->arena, node->n_inputs, sizeof(bool *))), err);
    for (size_t i = 0; i < node->n_inputs; i++) {
        TV_TRY(tv_plan_names(plan, node->inputs[i], &inputs[i], err));
        TV_NEED((*needed)[i] = flags(plan->arena, inputs[i]->n_fields, !node->class->needs), err);
    }
    if (!node->class->needs) return TV_OK;
    struct tv_needs needs = {.arena = plan->arena, .wanted = wanted, .inputs = inputs, .needed = *needed};
    TV_TRY(tv_plan_names(plan, node, &needs.output, err));
    if (!wanted) TV_NEED(needs.wanted = flags(plan->arena, needs.output->n_fields, true), err);
    return node->class->needs(node, &needs, err);
}
