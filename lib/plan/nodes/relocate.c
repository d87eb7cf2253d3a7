#include "column/cols.h"
#include "plan/nodes.h"

/* The moved columns go before this column of the input, which may be one past the last. */
static tv_status find_place(struct tv_arena *arena, const struct tv_relocate_spec *spec,
                            const struct tv_schema *input, size_t *place, struct tv_error *err)
{
    *place = 0;
    if (!spec->before && !spec->after) return TV_OK;
    struct tv_columns anchors;
    TV_TRY(tv_cols_resolve(arena, spec->before ? spec->before : spec->after, input, &anchors, err));
    if (spec->before) *place = input->n_fields;
    for (size_t i = 0; i < anchors.count; i++)
        *place = spec->before ? TV_MIN(*place, anchors.at[i]) : TV_MAX(*place, anchors.at[i] + 1);
    return TV_OK;
}

static tv_status arrange(struct tv_arena *arena, const struct tv_relocate_spec *spec,
                         const struct tv_schema *input, struct tv_columns *out, struct tv_error *err)
{
    struct tv_columns moved;
    size_t place;
    TV_TRY(tv_cols_resolve(arena, spec->columns, input, &moved, err));
    TV_TRY(find_place(arena, spec, input, &place, err));
    bool *const moves = tv_arena_array(arena, input->n_fields, sizeof *moves);
    size_t *const order = tv_arena_array(arena, input->n_fields, sizeof *order);
    TV_NEED(moves && order, err);
    for (size_t i = 0; i < moved.count; i++)
        moves[moved.at[i]] = true;
    *out = (struct tv_columns){0, order};
    for (size_t column = 0; column <= input->n_fields; column++) {
        for (size_t i = 0; column == place && i < moved.count; i++)
            order[out->count++] = moved.at[i];
        if (column < input->n_fields && !moves[column]) order[out->count++] = column;
    }
    return TV_OK;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    struct tv_columns order;
    *out = build->inputs[0];
    TV_TRY(arrange(build->exec->arena, node->spec, (*out)->schema, &order, err));
    return tv_flow_pick(build->exec, out, order, NULL, err);
}

static tv_status needs(const struct tv_node *node, const struct tv_needs *needs, struct tv_error *err)
{
    struct tv_columns order;
    TV_TRY(arrange(needs->arena, node->spec, needs->inputs[0], &order, err));
    for (size_t i = 0; i < order.count; i++)
        needs->needed[0][order.at[i]] = needs->wanted[i];
    return TV_OK;
}

const struct tv_node_class tv_relocate_node = {.name = "relocate", .build = build, .needs = needs};
