#include "cli/verb.h"

struct select_args {
    bool drop;
};

static const struct tv_option options[] = {
    {0, "drop", TV_OPT_FLAG, offsetof(struct select_args, drop), NULL,
     "remove these columns, and keep the others"},
    {0},
};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct select_args *const args = lowering->invocation->args;
    struct tv_node select = {.class = &tv_select_node};
    TV_TRY(tv_lower_operands(lowering, 1, SIZE_MAX, "a list of columns", err));
    TV_TRY(tv_lower_columns(lowering, args->drop ? &select.keys : &select.results, err));
    for (size_t i = 0; i < select.keys.count; i++)
        if (select.keys.at[i].kind != TV_TERM_COLS)
            return tv_fail(err, TV_ERR_USAGE, "--drop takes columns, and makes none called %s",
                           tv_quote_text(select.keys.at[i].name).text);
    return tv_lower_step(lowering, select, 0, out, err);
}

const struct tv_verb tv_verb_select = {
    .command = {.name = "tv-select",
                .summary = "keep, order or drop columns",
                .usage = "[--drop] COLS...",
                .example = "tv-select product,units -i sales.csv",
                .options = options,
                .args_size = sizeof(struct select_args),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS,
                .operands = TV_COLUMN_OPERANDS},
    .lower = lower,
};
