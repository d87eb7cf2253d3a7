#include "cli/verb.h"

struct diff_args {
    const char *by;
};

static const struct tv_option options[] = {
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct diff_args, by), "KEYS",
     "rows with equal keys are the same row"},
    {0},
};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct diff_args *const args = lowering->invocation->args;
    TV_TRY(tv_lower_operands(lowering, 2, 2, "an old and a new file", err));
    const char *const *const paths = lowering->invocation->operands.at;
    if (!args->by) {
        tv_fail(err, TV_ERR_USAGE, "needs --by, to know which rows are the same");
        return tv_hint(err, "to compare by position, use --by 'row=row_number()'");
    }
    if (strcmp(paths[0], "-") == 0 && strcmp(paths[1], "-") == 0)
        return tv_fail(err, TV_ERR_USAGE, "only one of the tables can be standard input");
    const struct tv_node *inputs[2];
    struct tv_node diff = {&tv_diff_node, NULL, lowering->stage, TV_COUNT(inputs), .inputs = inputs};
    lowering->invocation->common.read.types_are_shared = true;
    TV_TRY(tv_lower_keys(lowering, args->by, &diff.keys, err));
    for (size_t i = 0; i < TV_COUNT(inputs); i++)
        TV_TRY(tv_lower_file(lowering, paths[i], &inputs[i], err));
    return tv_node_new(lowering->arena, diff, 0, out, err);
}

const struct tv_verb tv_verb_diff = {
    .command = {.name = "tv-diff",
                .summary = "list the rows and cells in which two tables differ",
                .usage = "--by KEYS OLD NEW",
                .example = "tv-diff --by product prices.csv new-prices.csv",
                .options = options,
                .args_size = sizeof(struct diff_args),
                .shared = TV_TAKES_TYPES | TV_TAKES_OUTPUT | TV_TAKES_ARGS,
                .operands = TV_FILE_OPERANDS},
    .lower = lower,
    .can_say_no = true,
};
