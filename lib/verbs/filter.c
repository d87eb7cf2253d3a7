#include "cli/verb.h"

struct filter_args {
    const char *by;
    const char *complete;
    bool lists_functions;
};

static const struct tv_option options[] = {
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct filter_args, by), "COLS",
     "compute aggregates and windows by group"},
    {0, "complete", TV_OPT_COLUMNS, offsetof(struct filter_args, complete), "COLS",
     "drop rows with a null in these columns"},
    {0, "functions", TV_OPT_FLAG, offsetof(struct filter_args, lists_functions), NULL,
     "give a table of all functions instead"},
    {0},
};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct filter_args *const args = lowering->invocation->args;
    if (args->lists_functions) return tv_lower_functions(lowering, out, err);
    const struct tv_expr *condition = NULL;
    struct tv_terms by;
    TV_TRY(tv_lower_operands(lowering, !args->complete, SIZE_MAX, "a condition", err));
    if (args->by && lowering->invocation->operands.count == 0)
        return tv_fail(err, TV_ERR_USAGE, "--by groups the rows for a condition, and none is given");
    TV_TRY(tv_lower_predicate(lowering, &condition, err));
    TV_TRY(tv_lower_keys(lowering, args->by, &by, err));
    return tv_lower_filter(lowering, condition, args->complete, by, out, err);
}

const struct tv_verb tv_verb_filter = {
    .command = {.name = "tv-filter",
                .summary = "keep the rows where conditions are true",
                .usage = "[--by COLS] [--complete COLS] EXPR...",
                .example = "tv-filter 'region == \"West\" && units > 10' -i sales.csv",
                .options = options,
                .args_size = sizeof(struct filter_args),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS,
                .operands = TV_EXPR_OPERANDS},
    .lower = lower,
};
