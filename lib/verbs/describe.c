#include "cli/verb.h"

static const struct tv_option options[] = {{0}};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    struct tv_node select = {.class = &tv_select_node};
    TV_TRY(tv_lower_columns(lowering, &select.results, err));
    if (select.results.count > 0) TV_TRY(tv_lower_step(lowering, select, 0, out, err));
    return tv_lower_step(lowering, (struct tv_node){.class = &tv_describe_node}, 0, out, err);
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
