#include "plan/nodes.h"
#include "plan/spell.h"

#include <inttypes.h>

/* The rows are counted first, so that tables of unequal lengths give no row at all. */
static tv_status count_rows(const struct tv_exec *exec, struct tv_flow **flow, uint64_t *n_rows,
                            struct tv_error *err)
{
    struct tv_store *store;
    TV_TRY(tv_flow_store(exec, *flow, &store, err));
    *n_rows = tv_store_rows(store);
    return tv_store_replay(exec, store, true, flow, err);
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    uint64_t n_wanted;
    TV_TRY(count_rows(build->exec, &build->inputs[0], &n_wanted, err));
    for (size_t i = 1; i < node->n_inputs; i++) {
        uint64_t n_rows;
        TV_TRY(count_rows(build->exec, &build->inputs[i], &n_rows, err));
        if (n_rows != n_wanted) {
            tv_fail(err, TV_ERR_LENGTH_MISMATCH, "the input has %" PRIu64 " row%s, but file %zu has %" PRIu64,
                    n_wanted, n_wanted == 1 ? "" : "s", i, n_rows);
            return tv_hint(err, "tv-join matches rows by a key, and with --cross repeats a single row");
        }
    }
    return tv_flows_beside(build->exec, build->inputs, node->n_inputs, out, err);
}

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    TV_NEED(node->schema = tv_node_input_columns(plan->arena, node, 0), err);
    if (tv_schema_check_names(node->schema, err) == TV_OK) return TV_OK;
    return err->status == TV_ERR_DUPLICATE_COLUMN ? tv_hint(err, "rename or drop it on one side first")
                                                  : err->status;
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.uses_named_columns = true,
                              .matches_names = true,
                              .reads_first = ~0U,
                              .lineage = TV_LINEAGE_POSITION};
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    tv_spell_command(speller, node, "tv-bind", TV_BY_PIPE);
    tv_spell_flag(speller, "--beside", true);
    for (size_t i = 1; i < node->n_inputs; i++)
        tv_spell_side(speller, node, i);
}

const struct tv_node_class tv_beside_node = {
    .name = "beside", .bind = bind, .traits = traits, .build = build, .spell = spell};
