#include "verbs/verb.h"

#define DEFAULT_ROWS 10

struct tail_args {
    struct tv_count n_rows;
    const char *by;
};

static const struct tv_option options[] = {
    {'n', "rows", TV_OPT_COUNT, offsetof(struct tail_args, n_rows), "N", "keep N rows, and not 10"},
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct tail_args, by), "COLS", "count rows in each group"},
    {0},
};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct tail_args *const args = lowering->invocation->args;
    struct tv_tail_spec spec = {.n_kept = args->n_rows.given ? args->n_rows.value : DEFAULT_ROWS};
    TV_TRY(tv_lower_operands(lowering, 0, 0, NULL, err));
    TV_TRY(tv_lower_keys(lowering, args->by, &spec.by, err));
    return tv_lower_step(lowering, &tv_tail_node, &spec, sizeof spec, out, err);
}

const struct tv_verb tv_verb_tail = {
    .command = {.name = "tv-tail",
                .summary = "keep the last rows",
                .usage = "[-n N] [--by COLS]",
                .example = "tv-tail -n 2 --by region -i sales.csv",
                .options = options,
                .args_size = sizeof(struct tail_args),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS,
                .operands = TV_NO_OPERANDS},
    .lower = lower,
};
