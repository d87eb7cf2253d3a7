#include "cli/ends.h"

static const struct tv_option options[] = {
    {'n', "rows", TV_OPT_TEXT, offsetof(struct tv_end_args, n_rows), "N",
     "keep N rows, and not 10; +N starts at row N"},
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct tv_end_args, by), "COLS", "count rows in each group"},
    {0},
};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    struct tv_end end;
    TV_TRY(tv_end_parse(lowering, &end, err));
    if (end.sign == '+') return tv_end_filter(lowering, &end, "row_number() >=", out, err);
    return tv_lower_step(lowering,
                         (struct tv_node){.class = &tv_tail_node, .spec = &end.count, .keys = end.by},
                         sizeof end.count, out, err);
}

const struct tv_verb tv_verb_tail = {
    .command = {.name = "tv-tail",
                .summary = "keep the last rows",
                .usage = "[-n N] [--by COLS]",
                .example = "tv-tail -n 2 --by region -i sales.csv",
                .options = options,
                .args_size = sizeof(struct tv_end_args),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS,
                .operands = TV_NO_OPERANDS},
    .lower = lower,
};
