#include "cli/verb.h"
#include "plan/nodes.h"

struct separate_args {
    struct tv_separate_spec spec;
    const char *into;
};

#define SPEC(member) offsetof(struct separate_args, spec.member)

static const struct tv_option options[] = {
    {0, "into", TV_OPT_TEXT, offsetof(struct separate_args, into), "NAMES",
     "the new columns; an empty name drops its piece"},
    {0, "delim", TV_OPT_TEXT, SPEC(splitting.separator), "TEXT", "the plain text between the pieces"},
    {0, "pattern", TV_OPT_TEXT, SPEC(splitting.pattern), "REGEX",
     "the pieces are the groups of this pattern"},
    {0, "too-few", TV_OPT_TEXT, SPEC(splitting.too_few), "error|start|end",
     "which columns get the pieces that there are"},
    {0, "too-many", TV_OPT_TEXT, SPEC(splitting.too_many), "error|merge|drop", "what becomes of the rest"},
    {0, "keep", TV_OPT_FLAG, SPEC(keeps), NULL, "keep COL too"},
    {0},
};

static tv_status check_choice(const char *option, const char *given, const char *one, const char *other,
                              struct tv_error *err)
{
    if (!given || strcmp(given, "error") == 0 || strcmp(given, one) == 0 || strcmp(given, other) == 0)
        return TV_OK;
    return tv_fail(err, TV_ERR_USAGE, "%s takes error, %s or %s, not %s", option, one, other,
                   tv_quote_text(given).text);
}

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct separate_args *const args = lowering->invocation->args;
    struct tv_separate_spec spec = args->spec;
    const struct tv_splitting *const how = &spec.splitting;
    TV_TRY(tv_lower_operands(lowering, 1, 1, "a column", err));
    spec.column = lowering->invocation->operands.at[0];
    if (!args->into || !args->into[strspn(args->into, ", ")] || !how->separator == !how->pattern) {
        tv_fail(err, TV_ERR_USAGE, "needs --into, and one of --delim and --pattern");
        return tv_hint(err, "for example: %s", lowering->invocation->command->example);
    }
    if (how->pattern && (how->too_few || how->too_many))
        return tv_fail(err, TV_ERR_USAGE, "--too-few and --too-many go with --delim");
    TV_TRY(tv_lower_check_text(how->pattern ? "--pattern" : "--delim",
                               how->pattern ? how->pattern : how->separator, err));
    TV_TRY(check_choice("--too-few", how->too_few, "start", "end", err));
    TV_TRY(check_choice("--too-many", how->too_many, "merge", "drop", err));
    TV_TRY(tv_names_parse(lowering->arena, args->into, &spec.into, err));
    return tv_lower_step(lowering, (struct tv_node){.class = &tv_separate_node, .spec = &spec}, sizeof spec,
                         out, err);
}

const struct tv_verb tv_verb_separate = {
    .command = {.name = "tv-separate",
                .summary = "split one column into several",
                .usage = "COL --into NAMES --delim TEXT\nCOL --into NAMES --pattern REGEX",
                .example = "tv-separate day --into year,month,date --delim - -i sales.csv",
                .options = options,
                .args_size = sizeof(struct separate_args),
                .shared = TV_TAKES_TABLE,
                .operands = TV_COLUMN_OPERANDS},
    .lower = lower,
};
