#include "cli/verb.h"

struct group_args {
    const char *by;
    const char *across;
    bool totals;
    const char *label;
    bool sorted;
    bool partial;
    bool merge;
    bool lists_functions;
};

static const struct tv_option options[] = {
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct group_args, by), "COLS", "the keys; a key may be NAME=EXPR"},
    {0, "across", TV_OPT_COLUMNS, offsetof(struct group_args, across), "COLS",
     "repeat what holds {col} for these columns"},
    {0, "totals", TV_OPT_FLAG, offsetof(struct group_args, totals), NULL,
     "add a row for all groups, and subtotals for several keys"},
    {0, "totals-label", TV_OPT_TEXT, offsetof(struct group_args, label), "TEXT",
     "the key of such rows (default: " TV_TOTALS_LABEL ")"},
    {0, "sorted", TV_OPT_FLAG, offsetof(struct group_args, sorted), NULL,
     "the keys rise: give each group when the next begins"},
    {0, "partial", TV_OPT_FLAG, offsetof(struct group_args, partial), NULL,
     "give the states of one shard, for --merge"},
    {0, "merge", TV_OPT_FLAG, offsetof(struct group_args, merge), NULL,
     "finish from the shards' states, stacked in order"},
    {0, "functions", TV_OPT_FLAG, offsetof(struct group_args, lists_functions), NULL,
     "give a table of all functions instead"},
    {0},
};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    static const char *const count[] = {"n=n()"};
    const struct tv_invocation *const invocation = lowering->invocation;
    const struct group_args *const args = invocation->args;
    if (args->lists_functions) return tv_lower_functions(lowering, out, err);
    if (args->partial && args->merge)
        return tv_fail(err, TV_ERR_USAGE, "give --partial or --merge, not both");
    if (args->sorted && (!args->by || args->totals || args->partial || args->merge))
        return tv_fail(err, TV_ERR_USAGE,
                       "--sorted needs --by, and goes with none of --totals, --partial and --merge");
    struct tv_group_spec spec = {args->partial ? TV_GROUP_PARTIAL : TV_GROUP_WHOLE, args->sorted};
    if (args->merge) spec.phase = TV_GROUP_MERGE;
    struct tv_node group = {.class = &tv_group_node, .spec = &spec};
    const size_t n_results = invocation->operands.count;
    TV_TRY(tv_terms_parse_assignments(lowering->arena, n_results > 0 ? invocation->operands.at : count,
                                      TV_MAX(n_results, 1), args->across, &invocation->arguments,
                                      &group.results, err));
    TV_TRY(tv_lower_keys(lowering, args->by, &group.keys, err));
    if (!args->totals && !args->label) return tv_lower_step(lowering, group, sizeof spec, out, err);
    if (!args->totals) return tv_fail(err, TV_ERR_USAGE, "--totals-label needs --totals");
    if (!args->by || spec.phase != TV_GROUP_WHOLE)
        return tv_fail(err, TV_ERR_USAGE, "--totals needs --by, and goes with neither --partial nor --merge");
    const struct tv_totals_spec totals = {.label = args->label ? args->label : TV_TOTALS_LABEL};
    TV_TRY(tv_lower_check_text("--totals-label", totals.label, err));
    group.class = &tv_totals_node;
    group.spec = &totals;
    return tv_lower_step(lowering, group, sizeof totals, out, err);
}

const struct tv_verb tv_verb_group = {
    .command = {.name = "tv-group",
                .summary = "give one row for each group",
                .usage = "[--by COLS [--totals|--sorted]] [--across COLS] [NAME=EXPR...]",
                .example = "tv-group --by product 'total=sum(units)' -i sales.csv",
                .options = options,
                .args_size = sizeof(struct group_args),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS,
                .operands = TV_EXPR_OPERANDS},
    .lower = lower,
};
