#include "verbs/verb.h"

#define DEFAULT_ROWS 10

struct head_args {
    struct tv_count n_rows;
    const char *by;
};

static const struct tv_option options[] = {
    {'n', "rows", TV_OPT_COUNT, offsetof(struct head_args, n_rows), "N", "keep N rows, and not 10"},
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct head_args, by), "COLS", "count rows in each group"},
    {0},
};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct head_args *const args = lowering->invocation->args;
    struct tv_slice_spec spec = {.n_kept = args->n_rows.given ? args->n_rows.value : DEFAULT_ROWS};
    TV_TRY(tv_lower_operands(lowering, 0, 0, NULL, err));
    TV_TRY(tv_lower_keys(lowering, args->by, &spec.by, err));
    if (!args->by) lowering->invocation->common.read.rows = (struct tv_count){true, spec.n_kept};
    return tv_lower_step(lowering, &tv_slice_node, &spec, sizeof spec, out, err);
}

const struct tv_verb tv_verb_head = {
    .command = {.name = "tv-head",
                .summary = "keep the first rows",
                .usage = "[-n N] [--by COLS]",
                .example = "tv-head -n 2 --by region -i sales.csv",
                .options = options,
                .args_size = sizeof(struct head_args),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS,
                .operands = TV_NO_OPERANDS},
    .lower = lower,
};
