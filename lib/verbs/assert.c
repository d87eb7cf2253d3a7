#include "cli/verb.h"

struct assert_args {
    const char *by;
    const char *complete;
    struct tv_strings unique;
};

static const struct tv_option options[] = {
    {0, "unique", TV_OPT_LIST, offsetof(struct assert_args, unique), "COLS",
     "no two rows may agree in all these columns"},
    {0, "complete", TV_OPT_COLUMNS, offsetof(struct assert_args, complete), "COLS",
     "no row may have a null in these columns"},
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct assert_args, by), "COLS",
     "compute aggregates and windows by group"},
    {0},
};

static tv_status add_check(const struct tv_lowering *lowering, struct tv_assert_spec *spec,
                           const char *predicate, const char *by, const char *complaint, struct tv_error *err)
{
    struct tv_check *const check = &spec->checks[spec->n_checks++];
    TV_NEED(check->complaint = complaint, err);
    TV_TRY(tv_lower_keys(lowering, by, &check->filter.keys, err));
    if (!predicate) return TV_OK;
    return tv_expr_parse(lowering->arena, predicate, &lowering->invocation->arguments,
                         &check->filter.condition, err);
}

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct assert_args *const args = lowering->invocation->args;
    const struct tv_strings *const conditions = &lowering->invocation->operands;
    struct tv_arena *const arena = lowering->arena;
    TV_TRY(tv_lower_operands(lowering, !args->complete && args->unique.count == 0, SIZE_MAX,
                             "a condition, --unique or --complete", err));
    if (args->by && conditions->count == 0) {
        tv_fail(err, TV_ERR_USAGE, "--by groups the rows for a condition, and none is given");
        return tv_hint(err,
                       "for a key that is unique in each group, list the group's columns in --unique too");
    }
    struct tv_assert_spec spec = {
        .checks = tv_arena_array(arena, conditions->count + args->unique.count + 1, sizeof *spec.checks)};
    TV_NEED(spec.checks, err);
    if (args->complete) {
        spec.checks[0].filter.spec = args->complete;
        TV_TRY(add_check(lowering, &spec, NULL, NULL,
                         tv_arena_printf(arena, "%.400s has a null", args->complete), err));
    }
    for (size_t i = 0; i < args->unique.count; i++)
        TV_TRY(add_check(lowering, &spec, "n() == 1", args->unique.at[i],
                         tv_arena_printf(arena, "%.400s is not unique", args->unique.at[i]), err));
    for (size_t i = 0; i < conditions->count; i++) {
        spec.checks[spec.n_checks].shows_calls = true;
        TV_TRY(add_check(lowering, &spec, conditions->at[i], args->by,
                         tv_arena_printf(arena, "%.400s is not true", conditions->at[i]), err));
    }
    return tv_lower_step(lowering, (struct tv_node){.class = &tv_assert_node, .spec = &spec}, sizeof spec,
                         out, err);
}

const struct tv_verb tv_verb_assert = {
    .command = {.name = "tv-assert",
                .summary = "pass a table on only if every row passes checks",
                .usage = "[--unique COLS] [--complete COLS] [--by COLS] [EXPR...]",
                .example = "tv-assert --complete product 'units > 0' -i sales.csv",
                .options = options,
                .args_size = sizeof(struct assert_args),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS,
                .operands = TV_EXPR_OPERANDS},
    .lower = lower,
};
