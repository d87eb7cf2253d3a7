#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/explain.h"
#include "plan/nodes.h"
#include "plan/spell.h"

#include <inttypes.h>

static uint64_t count_of(const struct tv_node *node)
{
    return *(const uint64_t *)node->spec;
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.uses_named_columns = true,
                              .reads_first = 1,
                              .lineage = TV_LINEAGE_SAME_ROW,
                              .why_dropped = {"it is not among the last rows"}};
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    struct tv_columns by;
    *out = build->inputs[0];
    TV_TRY(tv_terms_compute_keys(build->exec, out, node->keys, &by, err));
    return tv_flow_tail(build->exec, out, by, count_of(node), err);
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    tv_bytes_printf(out, " %" PRIu64, count_of(node));
    tv_describe_terms(out, " by ", node->keys);
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    tv_spell_command(speller, node, "tv-tail", TV_BY_OPTION);
    tv_spell_count(speller, "-n", (struct tv_count){true, count_of(node)});
    tv_spell_keys(speller, node->keys);
}

const struct tv_node_class tv_tail_node = {.name = "tail",
                                           .bind = tv_bind_same_columns,
                                           .traits = traits,
                                           .build = build,
                                           .describe = describe,
                                           .spell = spell};
