#include "verbs/diff.h"

#include "cli/verb.h"
#include "exec/diff.h"

struct diff_args {
    const char *by;
};

static const struct tv_option options[] = {
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct diff_args, by), "KEYS",
     "rows with equal keys are the same row"},
    {0},
};

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    struct tv_diff_side sides[2];
    struct tv_terms keys[2];
    for (int side = TV_DIFF_OLD; side <= TV_DIFF_NEW; side++) {
        sides[side] = (struct tv_diff_side){.flow = build->inputs[side],
                                            .n_own = build->inputs[side]->schema->n_fields};
        if (tv_items_resolve(exec->arena, *(const struct tv_items *)node->spec, sides[side].flow->schema,
                             &keys[side], err) != TV_OK ||
            tv_terms_compute_keys(exec, &sides[side].flow, keys[side], &sides[side].keys, err) != TV_OK)
            return tv_error_prefix(err, "in the %s table: ", side == TV_DIFF_OLD ? "old" : "new");
    }
    const size_t n_keys = keys[TV_DIFF_OLD].count;
    if (keys[TV_DIFF_NEW].count != n_keys)
        return tv_fail(err, TV_ERR_LENGTH_MISMATCH, "there are %zu keys in the old table and %zu in the new",
                       n_keys, keys[TV_DIFF_NEW].count);
    const char **const names = tv_arena_array(exec->arena, n_keys, sizeof *names);
    TV_NEED(names, err);
    for (size_t k = 0; k < n_keys; k++)
        names[k] = keys[TV_DIFF_OLD].at[k].name;
    return tv_flow_diff(exec, sides, names, out, err);
}

const struct tv_node_class tv_diff_node = {.name = "diff",
                                           .build = build,
                                           .reads_first = 1U << TV_DIFF_NEW,
                                           .drops_origins = 1U << TV_DIFF_OLD | 1U << TV_DIFF_NEW};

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
    struct tv_items *const keys = TV_NEW(lowering->arena, struct tv_items);
    TV_NEED(keys, err);
    const struct tv_node *inputs[2];
    lowering->invocation->common.read.types_are_shared = true;
    TV_TRY(tv_lower_keys(lowering, args->by, keys, err));
    TV_TRY(tv_lower_file(lowering, paths[0], &inputs[TV_DIFF_OLD], err));
    TV_TRY(tv_lower_file(lowering, paths[1], &inputs[TV_DIFF_NEW], err));
    TV_NEED(*out =
                tv_node_new(lowering->arena, &tv_diff_node, keys, lowering->stage, inputs, TV_COUNT(inputs)),
            err);
    return TV_OK;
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
};
