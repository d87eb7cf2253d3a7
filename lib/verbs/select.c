#include "cli/verb.h"

static const struct tv_option options[] = {
    {0, "drop", TV_OPT_FLAG, offsetof(struct tv_select_spec, drop), NULL,
     "remove these columns, and keep the others"},
    {0},
};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    struct tv_select_spec *const spec = lowering->invocation->args;
    TV_TRY(tv_lower_operands(lowering, 1, SIZE_MAX, "a list of columns", err));
    TV_TRY(tv_lower_columns(lowering, &spec->columns, err));
    for (size_t i = 0; spec->drop && i < spec->columns.count; i++)
        if (spec->columns.at[i].kind != TV_ITEM_COLS)
            return tv_fail(err, TV_ERR_USAGE, "--drop takes columns, and makes none called %s",
                           tv_quote_text(spec->columns.at[i].name).text);
    return tv_lower_step(lowering, &tv_select_node, spec, sizeof *spec, out, err);
}

const struct tv_verb tv_verb_select = {
    .command = {.name = "tv-select",
                .summary = "keep, order or drop columns",
                .usage = "[--drop] COLS...",
                .example = "tv-select product,units -i sales.csv",
                .options = options,
                .args_size = sizeof(struct tv_select_spec),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS,
                .operands = TV_COLUMN_OPERANDS},
    .lower = lower,
};
