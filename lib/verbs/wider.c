#include "cli/verb.h"
#include "expr/function.h"

struct wider_args {
    struct tv_wider_spec spec;
    const char *by;
    const char *aggregate;
};

static const struct tv_option options[] = {
    {0, "names-from", TV_OPT_COLUMNS, offsetof(struct wider_args, spec.names_from), "COLS",
     "whose values name the new columns (default: name)"},
    {0, "values-from", TV_OPT_COLUMNS, offsetof(struct wider_args, spec.values_from), "COLS",
     "whose values fill them (default: value)"},
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct wider_args, by), "IDS",
     "what tells rows apart (default: all other columns)"},
    {0, "agg", TV_OPT_TEXT, offsetof(struct wider_args, aggregate), "FUNC",
     "combine the rows of a cell, as with sum or n"},
    {0, "fill", TV_OPT_TEXT, offsetof(struct wider_args, spec.fill), "VALUE", "for cells that no row has"},
    {0, "names-sort", TV_OPT_FLAG, offsetof(struct wider_args, spec.sorts_names), NULL,
     "order the new columns by the values that name them"},
    {0, "names-prefix", TV_OPT_TEXT, offsetof(struct wider_args, spec.prefix), "TEXT",
     "put this before each such value"},
    {0, "names-sep", TV_OPT_TEXT, offsetof(struct wider_args, spec.separator), "SEP",
     "between the parts of a name (default: _)"},
    {0},
};

static tv_status find_aggregate(const char *name, const struct tv_function **out, struct tv_error *err)
{
    *out = tv_function_named(name, 1);
    if (*out && (*out)->kind == TV_AGGREGATE && (*out)->min_args <= 1 && !((*out)->traits & TV_IS_FORM))
        return TV_OK;
    tv_fail(err, TV_ERR_USAGE, "--agg %s is not an aggregate of one column", tv_quote_text(name).text);
    return tv_hint(err,
                   "give a name alone, such as sum, mean, max, first or n; for more, first run tv-group");
}

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct wider_args *const args = lowering->invocation->args;
    struct tv_wider_spec spec = args->spec;
    TV_TRY(tv_lower_operands(lowering, 0, 0, "", err));
    if (!spec.names_from) spec.names_from = "name";
    if (!spec.values_from) spec.values_from = "value";
    if (spec.prefix) TV_TRY(tv_lower_check_text("--names-prefix", spec.prefix, err));
    if (spec.separator && *spec.separator) TV_TRY(tv_lower_check_text("--names-sep", spec.separator, err));
    if (args->aggregate) TV_TRY(find_aggregate(args->aggregate, &spec.aggregate, err));
    if (args->by) {
        struct tv_node select = {.class = &tv_select_node};
        const char *const lists[] = {args->by, spec.names_from, spec.values_from};
        for (size_t i = 0; i < TV_COUNT(lists); i++)
            TV_TRY(tv_lower_more_keys(lowering, lists[i], &select.results, err));
        TV_TRY(tv_lower_step(lowering, select, 0, out, err));
    }
    return tv_lower_step(lowering, (struct tv_node){.class = &tv_wider_node, .spec = &spec}, sizeof spec, out,
                         err);
}

const struct tv_verb tv_verb_wider = {
    .command = {.name = "tv-wider",
                .summary = "turn rows into columns",
                .usage = "--names-from COLS --values-from COLS [--by IDS] [--agg FUNC] [--fill VALUE]",
                .example =
                    "tv-wider --by product --names-from region --values-from units --agg sum -i sales.csv",
                .options = options,
                .args_size = sizeof(struct wider_args),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS},
    .lower = lower,
};
