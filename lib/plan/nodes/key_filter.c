/* A pair of steps around a join: one side notes its keys, and the other drops rows that lack them. */
#include "plan/bind.h"
#include "plan/explain.h"
#include "plan/nodes.h"

static struct tv_key_filter *filters_of(const struct tv_node *node)
{
    return (struct tv_key_filter *)node->spec;
}

static size_t place_of(const struct tv_flow *flow, const struct tv_term *key)
{
    return tv_schema_place(flow->schema, key->column->id);
}

static struct tv_traits note_traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){
        .uses_named_columns = true, .reads_first = 1, .comes_first = true, .lineage = TV_LINEAGE_SAME_ROW};
}

static tv_status build_note(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                            struct tv_error *err)
{
    struct tv_store *store = NULL;
    TV_TRY(tv_flow_store(build->exec, build->inputs[0], &store, err));
    for (size_t k = 0; k < node->keys.count; k++)
        TV_TRY(tv_key_set_collect(build->exec, store, place_of(build->inputs[0], &node->keys.at[k]),
                                  &filters_of(node)[k].set, err));
    return tv_store_replay(build->exec, store, true, out, err);
}

static void describe_note(struct tv_bytes *out, const struct tv_node *node)
{
    tv_describe_keys(out, " ", node->keys);
}

const struct tv_node_class tv_note_keys_node = {.name = "note the keys",
                                                .bind = tv_bind_same_columns,
                                                .traits = note_traits,
                                                .build = build_note,
                                                .describe = describe_note};

static struct tv_traits keep_traits(const struct tv_node *node)
{
    return (struct tv_traits){.uses_named_columns = true,
                              .only_drops_rows = true,
                              .kept_share = filters_of(node)->share,
                              .lineage = TV_LINEAGE_SAME_ROW};
}

static tv_status build_keep(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                            struct tv_error *err)
{
    *out = build->inputs[0];
    return tv_flow_keep_keys(build->exec, out, place_of(*out, node->keys.at), filters_of(node)->set, err);
}

static void describe_keep(struct tv_bytes *out, const struct tv_node *node)
{
    tv_describe_keys(out, " ", node->keys);
    tv_bytes_printf(out, " among the keys %s", filters_of(node)->name);
}

const struct tv_node_class tv_keep_keys_node = {.name = "keep",
                                                .bind = tv_bind_same_columns,
                                                .traits = keep_traits,
                                                .build = build_keep,
                                                .describe = describe_keep};
