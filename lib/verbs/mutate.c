#include "cli/verb.h"

struct mutate_args {
    const char *by;
    const char *across;
    bool lists_functions;
};

static const struct tv_option options[] = {
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct mutate_args, by), "COLS",
     "compute aggregates and windows by group"},
    {0, "across", TV_OPT_COLUMNS, offsetof(struct mutate_args, across), "COLS",
     "repeat what holds {col} for these columns"},
    {0, "functions", TV_OPT_FLAG, offsetof(struct mutate_args, lists_functions), NULL,
     "give a table of all functions instead"},
    {0},
};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct tv_invocation *const invocation = lowering->invocation;
    const struct mutate_args *const args = invocation->args;
    if (args->lists_functions) return tv_lower_functions(lowering, out, err);
    struct tv_node mutate = {.class = &tv_mutate_node};
    TV_TRY(tv_lower_operands(lowering, 1, SIZE_MAX, "NAME=EXPR", err));
    TV_TRY(tv_terms_parse_assignments(lowering->arena, invocation->operands.at, invocation->operands.count,
                                      args->across, &invocation->arguments, &mutate.results, err));
    TV_TRY(tv_lower_keys(lowering, args->by, &mutate.keys, err));
    if (args->by) mutate.class = &tv_window_node;
    return tv_lower_step(lowering, mutate, 0, out, err);
}

const struct tv_verb tv_verb_mutate = {
    .command = {.name = "tv-mutate",
                .summary = "add or replace columns",
                .usage = "[--by COLS] [--across COLS] NAME=EXPR...",
                .example = "tv-mutate --by region 'share=units / sum(units)' -i sales.csv",
                .options = options,
                .args_size = sizeof(struct mutate_args),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS,
                .operands = TV_EXPR_OPERANDS},
    .lower = lower,
};
