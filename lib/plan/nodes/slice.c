#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/explain.h"
#include "plan/nodes.h"
#include "plan/spell.h"

#include <inttypes.h>

static struct tv_traits traits(const struct tv_node *node)
{
    const struct tv_slice_spec *const spec = node->spec;
    return (struct tv_traits){
        .uses_named_columns = true,
        .top = {spec->n_kept < TV_ALL_ROWS - spec->n_skipped, spec->n_skipped + spec->n_kept},
        .stops_early = node->keys.count == 0,
        .lineage = TV_LINEAGE_SAME_ROW,
        .sharding = TV_SHARDS_AS_SLICE};
}

static uint64_t estimate(const struct tv_node *node, uint64_t of_inputs)
{
    const struct tv_slice_spec *const spec = node->spec;
    return node->keys.count > 0 ? of_inputs : TV_MIN(of_inputs, spec->n_kept);
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_slice_spec *const spec = node->spec;
    *out = build->inputs[0];
    if (node->keys.count == 0) return tv_flow_slice(build->exec, out, spec->n_skipped, spec->n_kept, err);
    /* Unless a sort has taken it over, it would only be done twice. */
    if (node->stage == TV_DEMANDED) return TV_OK;
    struct tv_columns by;
    TV_TRY(tv_terms_compute_keys(build->exec, out, node->keys, &by, err));
    return tv_flow_head_by(build->exec, out, by, spec->n_kept, err);
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    const struct tv_slice_spec *const spec = node->spec;
    if (spec->n_kept != TV_ALL_ROWS) tv_bytes_printf(out, " first %" PRIu64, spec->n_kept);
    if (spec->n_skipped > 0) tv_bytes_printf(out, " after row %" PRIu64, spec->n_skipped);
    tv_describe_terms(out, " by ", node->keys);
}

static bool is_rows_option(const struct tv_node *node)
{
    const struct tv_slice_spec *const spec = node->spec;
    const struct tv_dataset *const dataset = tv_node_dataset(node->inputs[0]);
    return dataset && dataset->options.rows.given && dataset->options.rows.value == spec->n_kept &&
           spec->n_skipped == 0 && node->keys.count == 0;
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    const struct tv_slice_spec *const spec = node->spec;
    const bool is_bounded = spec->n_kept < TV_ALL_ROWS - spec->n_skipped;
    if (is_rows_option(node)) {
        tv_spell_node(speller, node->inputs[0]);
    } else if (is_bounded && (spec->n_skipped == 0 || spec->n_kept == 0)) {
        /* By -i, tv-head would take the types from its rows alone. */
        tv_spell_command(speller, node, "tv-head", TV_BY_PIPE);
        tv_spell_count(speller, "-n", (struct tv_count){true, spec->n_kept});
        tv_spell_keys(speller, node->keys);
    } else {
        tv_spell_command(speller, node, "tv-slice", TV_BY_PIPE);
        tv_bytes_printf(speller->out, " %" PRIu64 ":", spec->n_skipped + 1);
        if (is_bounded) tv_bytes_printf(speller->out, "%" PRIu64, spec->n_skipped + spec->n_kept);
    }
}

const struct tv_node_class tv_slice_node = {.name = "slice",
                                            .bind = tv_bind_same_columns,
                                            .traits = traits,
                                            .estimate = estimate,
                                            .build = build,
                                            .describe = describe,
                                            .spell = spell,
                                            .spells_unbound = true};
