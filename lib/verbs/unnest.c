#include "cli/verb.h"

static const struct tv_option options[] = {
    {0, "keep-empty", TV_OPT_FLAG, offsetof(struct tv_unnest_spec, keeps_empty), NULL,
     "give a row of nulls for a list that is null or empty"},
    {0},
};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    struct tv_unnest_spec spec = *(const struct tv_unnest_spec *)lowering->invocation->args;
    TV_TRY(tv_lower_operands(lowering, 1, 1, "a column", err));
    spec.column = lowering->invocation->operands.at[0];
    return tv_lower_step(lowering, (struct tv_node){.class = &tv_unnest_node, .spec = &spec}, sizeof spec,
                         out, err);
}

const struct tv_verb tv_verb_unnest = {
    .command = {.name = "tv-unnest",
                .summary = "give a row for each item of a list",
                .usage = "[--keep-empty] COL",
                .example = "tv-group --by region 'sold=list(product)' -i sales.csv | tv-unnest sold",
                .options = options,
                .args_size = sizeof(struct tv_unnest_spec),
                .shared = TV_TAKES_TABLE,
                .operands = TV_COLUMN_OPERANDS},
    .lower = lower,
};
