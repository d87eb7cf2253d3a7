/* The nodes that only SQL needs. */
#include "sql/lower.h"

static tv_status build_one_row(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                               struct tv_error *err)
{
    (void)node;
    struct tv_schema *const schema = tv_schema_new(build->exec->arena, 1);
    TV_AUTO_BATCH struct tv_batch row = {0};
    TV_NEED(schema && tv_batch_init(&row, 1, 1), err);
    /* A query cannot write an empty name. */
    tv_schema_add(schema, &(struct tv_field){.name = "", .type.id = TV_BOOL});
    TV_NEED(row.columns[0] = tv_vector_new(TV_STORE_U8, 1), err);
    row.columns[0]->u8[0] = true;
    return tv_flow_from_batch(build->exec, &row, schema, out, err);
}

const struct tv_node_class tv_sql_one_row_node = {.name = "one row", .build = build_one_row};

static tv_status build_single(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                              struct tv_error *err)
{
    *out = build->inputs[0];
    if (build->exec->rehearsal) return TV_OK;
    struct tv_store *store = NULL;
    TV_TRY(tv_flow_slice(build->exec, out, 0, 2, err));
    TV_TRY(tv_flow_store(build->exec, *out, &store, err));
    if (tv_store_rows(store) <= 1) return tv_store_replay(build->exec, store, true, out, err);
    tv_fail(err, TV_ERR_LENGTH_MISMATCH,
            "the subquery at %s stands for one value, but gives more than one row",
            ((const struct tv_quoted *)node->spec)->text);
    return tv_hint(err, "write IN in place of =, or give it an aggregate or LIMIT 1");
}

const struct tv_node_class tv_sql_single_node = {.name = "at most one row", .build = build_single};

static tv_status build_replay(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                              struct tv_error *err)
{
    const struct tv_sql_kept *const kept = *(struct tv_sql_kept *const *)node->spec;
    if (build->exec->rehearsal) return tv_flow_concat(build->exec, NULL, 0, kept->names, out, err);
    return tv_store_replay(build->exec, kept->store, false, out, err);
}

const struct tv_node_class tv_sql_replay_node = {.name = "replay of a kept table", .build = build_replay};

static tv_status build_keep(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                            struct tv_error *err)
{
    struct tv_sql_kept *const kept = *(struct tv_sql_kept *const *)node->spec;
    if (!build->exec->rehearsal) TV_TRY(tv_flow_store(build->exec, build->inputs[0], &kept->store, err));
    return build_replay(node, build, out, err);
}

const struct tv_node_class tv_sql_keep_node = {
    .name = "keep for another use", .build = build_keep, .reads_first = 1};
