#include "cli/verb.h"

static const struct tv_option options[] = {{0}};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    struct tv_select_spec select = {0};
    TV_TRY(tv_lower_columns(lowering, &select.columns, err));
    TV_TRY(tv_lower_input(lowering, out, err));
    if (select.columns.count > 0)
        TV_TRY(tv_lower_step(lowering, &tv_select_node, &select, sizeof select, out, err));
    TV_NEED(*out = tv_node_new(lowering->arena, &tv_describe_node, NULL, lowering->stage, out, 1), err);
    return TV_OK;
}

const struct tv_verb tv_verb_describe = {
    .command = {.name = "tv-describe",
                .summary = "summarise each column",
                .usage = "[COLS...]",
                .example = "tv-describe -i sales.csv",
                .options = options,
                .shared = TV_TAKES_TABLE,
                .operands = TV_COLUMN_OPERANDS},
    .lower = lower,
};
