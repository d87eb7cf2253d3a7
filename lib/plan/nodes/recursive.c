/* A table that grows in rounds. Each round is built in an arena of its own, and leaves only a store. */
#include "exec/store.h"
#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/nodes.h"

#include <inttypes.h>

/* Small rounds are merged so that each store is over twice as long as the next. A long recursion then keeps
 * few stores and full batches, and copies a row only a few times. */
enum { MERGED_ROWS = 4096 };

struct part {
    struct tv_store *store;
    struct tv_schema *schema;
};

struct tv_rounds {
    const struct tv_exec *exec;
    const struct tv_node *node;
    struct part *parts; /* the last is the last round, alone */
    size_t n_parts;
    size_t capacity;
    uint64_t n_rows;
    struct tv_arena arena; /* of the current round */
    bool keeps_arena;      /* a column's description lies in it */
};

static void release_part(struct part *part)
{
    tv_store_free(part->store);
    tv_free(part->schema);
}

static void release(void *state)
{
    struct tv_rounds *const rounds = state;
    tv_arena_release(&rounds->arena);
    for (size_t i = 0; i < rounds->n_parts; i++)
        release_part(&rounds->parts[i]);
    tv_free(rounds->parts);
}

static void release_arena(void *arena)
{
    tv_arena_release(arena);
}

static bool shares_description(const struct tv_field *field, const struct tv_field *known)
{
    return (!field->type.levels || field->type.levels == known->type.levels) &&
           (!field->spelling.layout || field->spelling.layout == known->spelling.layout) &&
           (!field->text.cause || field->text.cause == known->text.cause) &&
           (!field->text.hint || field->text.hint == known->text.hint);
}

/* Runs the flow into a part. Release that either way. */
static tv_status fill_part(struct tv_rounds *rounds, struct tv_flow *flow, struct part *out,
                           struct tv_error *err)
{
    const struct tv_schema *const labels = rounds->node->schema;
    const struct tv_schema *const known =
        rounds->n_parts > 0 ? rounds->parts[rounds->n_parts - 1].schema : NULL;
    TV_NEED(out->schema = tv_alloc(1, sizeof *out->schema + labels->n_fields * sizeof *labels->fields), err);
    *out->schema = (struct tv_schema){0, (struct tv_field *)(out->schema + 1), labels->n_fields};
    for (size_t i = 0; i < labels->n_fields; i++) {
        struct tv_field *const field = tv_schema_add(out->schema, &flow->schema->fields[i]);
        field->name = labels->fields[i].name;
        field->origin = NULL;
        rounds->keeps_arena |= known && !shares_description(field, &known->fields[i]);
    }
    TV_NEED(out->store = tv_store_new(rounds->exec, out->schema, TV_IN_MEMORY_FIRST), err);
    return tv_store_fill(out->store, flow, err);
}

static tv_status add_round(struct tv_rounds *rounds, struct tv_flow *flow, struct tv_error *err)
{
    __attribute__((cleanup(release_part))) struct part part = {0};
    TV_TRY(fill_part(rounds, flow, &part, err));
    TV_NEED(tv_reserve(&rounds->parts, &rounds->capacity, rounds->n_parts + 1, sizeof part), err);
    rounds->n_rows += tv_store_rows(part.store);
    rounds->parts[rounds->n_parts++] = part;
    part = (struct part){0};
    return TV_OK;
}

static tv_status replay(const struct tv_rounds *rounds, const struct tv_exec *exec, size_t first,
                        size_t count, const struct tv_schema *labels, struct tv_flow **out,
                        struct tv_error *err)
{
    struct tv_flow **const flows = tv_arena_array(exec->arena, count, sizeof(struct tv_flow *));
    TV_NEED(flows, err);
    for (size_t i = 0; i < count; i++)
        TV_TRY(tv_store_replay(exec, rounds->parts[first + i].store, false, &flows[i], err));
    return tv_flows_stack(exec, flows, count, labels, "round", out, err);
}

static tv_status merge_parts(struct tv_rounds *rounds, const struct tv_exec *exec, struct tv_error *err)
{
    while (rounds->n_parts > 2) {
        struct part *const pair = &rounds->parts[rounds->n_parts - 3];
        const uint64_t n_older = tv_store_rows(pair[0].store), n_newer = tv_store_rows(pair[1].store);
        if (n_older > 2 * n_newer || n_older >= MERGED_ROWS) break;
        __attribute__((cleanup(release_part))) struct part merged = {0};
        struct tv_flow *flow = NULL;
        TV_TRY(replay(rounds, exec, rounds->n_parts - 3, 2, rounds->node->schema, &flow, err));
        TV_TRY(tv_flow_rebatch(exec, &flow, exec->context->settings.batch_rows, err));
        TV_TRY(fill_part(rounds, flow, &merged, err));
        release_part(&pair[0]);
        release_part(&pair[1]);
        pair[0] = merged;
        pair[1] = pair[2];
        rounds->n_parts--;
        merged = (struct part){0};
    }
    return TV_OK;
}

static tv_status run_round(struct tv_rounds *rounds, const struct tv_build *build, struct tv_error *err)
{
    struct tv_exec exec = *rounds->exec;
    struct tv_flow *flow = NULL;
    exec.arena = &rounds->arena;
    exec.meter = NULL;
    TV_TRY(build->repeater->build(build->repeater, 1, exec.arena, &flow, err));
    TV_TRY(add_round(rounds, flow, err));
    const struct tv_exec *const lasting = tv_arena_copy(exec.arena, &exec, 1, sizeof exec);
    TV_NEED(lasting, err);
    TV_TRY(merge_parts(rounds, lasting, err));
    if (rounds->keeps_arena) {
        struct tv_arena *const kept = tv_arena_copy(rounds->exec->arena, exec.arena, 1, sizeof *kept);
        TV_NEED(kept, err);
        rounds->arena = (struct tv_arena){0};
        rounds->keeps_arena = false;
        TV_NEED(tv_arena_defer(rounds->exec->arena, release_arena, kept), err);
    }
    tv_arena_release(&rounds->arena);
    return TV_OK;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_recursive_spec *const spec = node->spec;
    struct tv_rounds *const rounds = spec->recursion->rounds = TV_NEW(build->exec->arena, struct tv_rounds);
    TV_NEED(rounds && tv_arena_defer(build->exec->arena, release, rounds), err);
    *rounds = (struct tv_rounds){.exec = build->exec, .node = node};
    TV_TRY(add_round(rounds, build->inputs[0], err));
    for (size_t n = 0;
         tv_store_rows(rounds->parts[rounds->n_parts - 1].store) > 0 && rounds->n_rows < spec->n_wanted;
         n++) {
        if (n > TV_MAX_ROUNDS) {
            tv_fail(err, TV_ERR_CAPACITY, "the recursive table %s still grows after %d rounds",
                    tv_quote_text(spec->recursion->name).text, TV_MAX_ROUNDS);
            return tv_hint(err, "end it by a condition; UNION in place of UNION ALL ends a cycle");
        }
        TV_TRY(run_round(rounds, build, err));
    }
    /* A last round without rows is not to widen any type. */
    const bool is_spare = rounds->n_parts > 1 && tv_store_rows(rounds->parts[rounds->n_parts - 1].store) == 0;
    return replay(rounds, build->exec, 0, rounds->n_parts - is_spare, node->schema, out, err);
}

/* The types are open, since a later round may widen them. NULL without memory. */
static const struct tv_schema *new_columns(struct tv_plan *plan, const struct tv_recursion *recursion)
{
    struct tv_schema *const schema = tv_plan_columns(plan, recursion->columns);
    for (size_t i = 0; schema && i < schema->n_fields; i++)
        schema->fields[i] =
            (struct tv_field){schema->fields[i].name, .nullable = true, .id = schema->fields[i].id};
    return schema;
}

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    TV_NEED(node->schema = new_columns(plan, ((const struct tv_recursive_spec *)node->spec)->recursion), err);
    return TV_OK;
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.reads_first = ~0U, .repeats = 1U << 1, .lineage = TV_LINEAGE_STACKED};
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    const struct tv_recursive_spec *const spec = node->spec;
    tv_bytes_printf(out, " %s", spec->recursion->name);
    if (spec->n_wanted != TV_ALL_ROWS)
        tv_bytes_printf(out, ", until it has %" PRIu64 " rows", spec->n_wanted);
}

const struct tv_node_class tv_recursive_node = {
    .name = "recursive table", .bind = bind, .traits = traits, .build = build, .describe = describe};

struct reading {
    const struct tv_recursion *recursion;
    enum tv_which_rounds which;
};

static tv_status build_reading(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                               struct tv_error *err)
{
    const struct reading *const reading = node->spec;
    const struct tv_rounds *const rounds = reading->recursion->rounds;
    const size_t count = reading->which == TV_LAST_ROUND ? 1 : rounds->n_parts;
    return replay(rounds, build->exec, rounds->n_parts - count, count, node->schema, out, err);
}

static void describe_reading(struct tv_bytes *out, const struct tv_node *node)
{
    const struct reading *const reading = node->spec;
    tv_bytes_printf(out, " %s of %s", reading->which == TV_LAST_ROUND ? "the last round" : "all rounds",
                    reading->recursion->name);
}

tv_status tv_plan_rounds(struct tv_plan *plan, const struct tv_recursion *recursion,
                         enum tv_which_rounds which, size_t stage, const struct tv_node **out,
                         struct tv_error *err)
{
    static const struct tv_node_class class = {
        .name = "replay", .build = build_reading, .describe = describe_reading};
    const struct tv_node leaf = {&class, &(struct reading){recursion, which}, stage, .is_bound = true,
                                 .schema = new_columns(plan, recursion)};
    TV_NEED(leaf.schema, err);
    return tv_node_new(plan->arena, leaf, sizeof(struct reading), out, err);
}
