#include "base/list.h"
#include "cli/verb.h"
#include "column/cols.h"

struct rename_args {
    bool clean;
    const char *with;
    const char *across;
};

static const struct tv_option options[] = {
    {0, "clean", TV_OPT_FLAG, offsetof(struct rename_args, clean), NULL,
     "make the other names small words with underscores"},
    {0, "with", TV_OPT_TEXT, offsetof(struct rename_args, with), "EXPR",
     "compute the other names from `name`"},
    {0, "across", TV_OPT_COLUMNS, offsetof(struct rename_args, across), "COLS",
     "do either for only these columns"},
    {0},
};

static tv_status parse_pair(struct tv_arena *arena, const char *pair, size_t length, const char **new_name,
                            const char **old_name, struct tv_error *err)
{
    const size_t n_before = tv_cols_span(pair, ",=");
    if (n_before < length) {
        *new_name = tv_cols_unquote(arena, pair, n_before);
        *old_name = tv_cols_unquote(arena, pair + n_before + 1, length - n_before - 1);
        TV_NEED(*new_name && *old_name, err);
        if (**new_name && **old_name) return TV_OK;
    }
    tv_fail(err, TV_ERR_USAGE, "%s is not of the form NEW=OLD", tv_quote(pair, length).text);
    return tv_hint(err, "quote a name that holds a comma, a bracket or = in backticks: 'size=`w,h`'");
}

/* An operand may list several pairs, as a=x,b=y. */
static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct rename_args *const args = lowering->invocation->args;
    const char *const with = args->clean ? "clean_name(name)" : args->with;
    struct tv_rename_spec spec = {.across = args->across, .numbers_repeats = args->clean};
    if (args->clean && args->with) return tv_fail(err, TV_ERR_USAGE, "give --clean or --with, not both");
    if (args->across && !with) return tv_fail(err, TV_ERR_USAGE, "--across needs --clean or --with");
    if (with) TV_TRY(tv_expr_parse(lowering->arena, with, &lowering->invocation->arguments, &spec.with, err));
    TV_TRY(tv_lower_operands(lowering, !with, SIZE_MAX, "NEW=OLD", err));
    const struct tv_strings *const operands = &lowering->invocation->operands;
    struct tv_node rename = {.class = &tv_rename_node, .spec = with ? &spec : NULL};
    for (size_t i = 0; i < operands->count; i++) {
        for (const char *rest = operands->at[i]; rest;) {
            const size_t length = tv_cols_span(rest, ",");
            struct tv_term pair = {0};
            TV_TRY(parse_pair(lowering->arena, rest, length, &pair.name, &pair.text, err));
            pair.expr = tv_expr_leaf(lowering->arena, TV_EXPR_COLUMN, pair.text);
            TV_NEED(pair.expr && TV_PUSH(lowering->arena, rename.results, pair), err);
            rest = rest[length] ? rest + length + 1 : NULL;
        }
    }
    return tv_lower_step(lowering, rename, with ? sizeof spec : 0, out, err);
}

const struct tv_verb tv_verb_rename = {
    .command = {.name = "tv-rename",
                .summary = "give columns new names",
                .usage = "NEW=OLD...\n--clean | --with EXPR [--across COLS] [NEW=OLD...]",
                .example = "tv-rename item=product sold=units -i sales.csv",
                .options = options,
                .args_size = sizeof(struct rename_args),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS,
                .operands = TV_COLUMN_OPERANDS},
    .lower = lower,
};
