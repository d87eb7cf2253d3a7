#include "cli/verb.h"

static const struct tv_option options[] = {
    {0, "before", TV_OPT_COLUMNS, offsetof(struct tv_relocate_spec, before), "X", "put them before X"},
    {0, "after", TV_OPT_COLUMNS, offsetof(struct tv_relocate_spec, after), "X",
     "put them after X; '*' is the end"},
    {0},
};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    struct tv_relocate_spec *const spec = lowering->invocation->args;
    if (spec->before && spec->after) return tv_fail(err, TV_ERR_USAGE, "give --before or --after, not both");
    TV_TRY(tv_lower_operands(lowering, 1, SIZE_MAX, "a list of columns", err));
    TV_TRY(tv_lower_cols(lowering, &spec->columns, err));
    return tv_lower_step(lowering, (struct tv_node){.class = &tv_relocate_node, .spec = spec}, 0, out, err);
}

const struct tv_verb tv_verb_relocate = {
    .command = {.name = "tv-relocate",
                .summary = "move columns",
                .usage = "COLS... [--before X|--after X]",
                .example = "tv-relocate units --after day -i sales.csv",
                .options = options,
                .args_size = sizeof(struct tv_relocate_spec),
                .shared = TV_TAKES_TABLE,
                .operands = TV_COLUMN_OPERANDS},
    .lower = lower,
};
