#include "cli/verb.h"

struct read_args {
    struct tv_count n_rows;
    const char *columns;
    struct tv_strings where;
};

static const struct tv_option options[] = {
    {0, "columns", TV_OPT_COLUMNS, offsetof(struct read_args, columns), "COLS", "give only these columns"},
    {0, "where", TV_OPT_LIST, offsetof(struct read_args, where), "EXPR", "give only rows where EXPR is true"},
    {0, "rows", TV_OPT_COUNT, offsetof(struct read_args, n_rows), "N",
     "take the first N rows as the whole input"},
    {0},
};

static tv_status lower_files(const struct tv_lowering *lowering, const struct tv_node **out,
                             struct tv_error *err)
{
    struct tv_invocation *const invocation = lowering->invocation;
    invocation->common.read.rows = ((const struct read_args *)invocation->args)->n_rows;
    if (invocation->operands.count == 0) return tv_lower_input(lowering, out, err);
    if (invocation->common.input)
        return tv_fail(err, TV_ERR_USAGE, "give files as operands or with -i, not both");
    if (invocation->operands.count == 1) return tv_lower_file(lowering, invocation->operands.at[0], out, err);
    return tv_lower_paths(lowering, invocation->operands, out, err);
}

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct read_args *const args = lowering->invocation->args;
    TV_TRY(lower_files(lowering, out, err));
    if (args->n_rows.given) {
        const struct tv_slice_spec slice = {.n_kept = args->n_rows.value};
        TV_TRY(tv_lower_step(lowering, (struct tv_node){.class = &tv_slice_node, .spec = &slice},
                             sizeof slice, out, err));
    }
    for (size_t i = 0; i < args->where.count; i++) {
        const struct tv_expr *condition = NULL;
        TV_TRY(tv_expr_parse(lowering->arena, args->where.at[i], &lowering->invocation->arguments, &condition,
                             err));
        TV_TRY(tv_lower_filter(lowering, condition, NULL, (struct tv_terms){0}, out, err));
    }
    if (!args->columns) return TV_OK;
    struct tv_node select = {.class = &tv_select_node};
    TV_TRY(tv_lower_keys(lowering, args->columns, &select.results, err));
    return tv_lower_step(lowering, select, 0, out, err);
}

const struct tv_verb tv_verb_read = {
    .command = {.name = "tv-read",
                .summary = "read CSV, TSV, JSON, Parquet, Arrow, workbooks or the stream",
                .usage = "[OPTION...] [FILE...]",
                .example = "tv-read sales.csv --type zip=str --where 'units > 10'",
                .options = options,
                .args_size = sizeof(struct read_args),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS | TV_LISTS_DIALECT,
                .operands = TV_FILE_OPERANDS},
    .lower = lower,
};
