#include "cli/verb.h"

struct distinct_args {
    const char *keep;
    const char *by;
};

static const struct tv_option options[] = {
    {0, "keep", TV_OPT_TEXT, offsetof(struct distinct_args, keep), "first|last|none",
     "which row of a repeated key stays"},
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct distinct_args, by), "COLS",
     "more keys: rows are distinct in each group"},
    {0},
};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct distinct_args *const args = lowering->invocation->args;
    const char *const keep = args->keep;
    const char *text = NULL;
    TV_TRY(tv_lower_cols(lowering, &text, err));
    struct tv_terms keys = {0};
    TV_TRY(tv_lower_more_keys(lowering, args->by, &keys, err));
    TV_TRY(tv_lower_more_keys(lowering, text || args->by ? text : "*", &keys, err));
    if (!keep || strcmp(keep, "first") == 0) {
        const struct tv_slice_spec spec = {.n_kept = 1};
        return tv_lower_step(lowering, (struct tv_node){.class = &tv_slice_node, .spec = &spec, .keys = keys},
                             sizeof spec, out, err);
    }
    if (strcmp(keep, "last") == 0) {
        const uint64_t count = 1;
        return tv_lower_step(lowering, (struct tv_node){.class = &tv_tail_node, .spec = &count, .keys = keys},
                             sizeof count, out, err);
    }
    if (strcmp(keep, "none") != 0)
        return tv_fail(err, TV_ERR_USAGE, "--keep takes first, last or none, not %s",
                       tv_quote_text(keep).text);
    const struct tv_expr *is_alone = NULL;
    TV_TRY(tv_expr_parse(lowering->arena, "n() == 1", NULL, &is_alone, err));
    return tv_lower_filter(lowering, is_alone, NULL, keys, out, err);
}

const struct tv_verb tv_verb_distinct = {
    .command = {.name = "tv-distinct",
                .summary = "keep one row for each key",
                .usage = "[--keep first|last|none] [--by COLS] [COLS...]",
                .example = "tv-distinct product -i sales.csv",
                .options = options,
                .args_size = sizeof(struct distinct_args),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS,
                .operands = TV_COLUMN_OPERANDS},
    .lower = lower,
    .drops_duplicates = true,
};
