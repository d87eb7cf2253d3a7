#include "cli/ends.h"

static const struct tv_option options[] = {
    {'n', "rows", TV_OPT_TEXT, offsetof(struct tv_end_args, n_rows), "N",
     "keep N rows, and not 10; -N keeps all but the last N"},
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct tv_end_args, by), "COLS", "count rows in each group"},
    {0},
};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    struct tv_end end;
    TV_TRY(tv_end_parse(lowering, &end, err));
    if (end.sign == '-') return tv_end_filter(lowering, &end, "n() - row_number() >=", out, err);
    const struct tv_slice_spec spec = {.n_kept = end.count};
    if (end.by.count == 0) lowering->invocation->common.read.rows = (struct tv_count){true, spec.n_kept};
    return tv_lower_step(lowering, (struct tv_node){.class = &tv_slice_node, .spec = &spec, .keys = end.by},
                         sizeof spec, out, err);
}

const struct tv_verb tv_verb_head = {
    .command = {.name = "tv-head",
                .summary = "keep the first rows",
                .usage = "[-n N] [--by COLS]",
                .example = "tv-head -n 2 --by region -i sales.csv",
                .options = options,
                .args_size = sizeof(struct tv_end_args),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS,
                .operands = TV_NO_OPERANDS},
    .lower = lower,
};
