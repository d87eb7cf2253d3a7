#include "column/print.h"
#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/explain.h"
#include "plan/nodes.h"
#include "plan/spell.h"

#include <inttypes.h>

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.uses_named_columns = true,
                              .reads_first = 1,
                              .lineage = TV_LINEAGE_SAME_ROW,
                              .why_dropped = {"it is not in the sample"}};
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    struct tv_columns by;
    *out = build->inputs[0];
    TV_TRY(tv_terms_compute_keys(build->exec, out, node->keys, &by, err));
    return tv_flow_sample(build->exec, out, by, node->spec, err);
}

static void print_options(struct tv_bytes *out, const struct tv_draw *draw)
{
    char fraction[TV_NUMBER_MAX_BYTES];
    *tv_print_dec(fraction, draw->size, TV_SAMPLE_PLACES, &(struct tv_spelling){.kept = true}) = '\0';
    if (draw->is_fraction)
        tv_bytes_printf(out, " --fraction %s", fraction);
    else
        tv_bytes_printf(out, " -n %" PRIu64, draw->size);
    if (draw->seed != 0) tv_bytes_printf(out, " --seed %" PRIu64, draw->seed);
    if (draw->rest) tv_bytes_add_text(out, " --rest");
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    print_options(out, node->spec);
    tv_describe_terms(out, " by ", node->keys);
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    tv_spell_command(speller, node, "tv-sample", TV_BY_OPTION);
    print_options(speller->out, node->spec);
    tv_spell_keys(speller, node->keys);
}

const struct tv_node_class tv_sample_node = {.name = "sample",
                                             .bind = tv_bind_same_columns,
                                             .traits = traits,
                                             .build = build,
                                             .describe = describe,
                                             .spell = spell};
