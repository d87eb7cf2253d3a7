#include "cli/verb.h"

static const struct tv_option options[] = {
    {0, "names-to", TV_OPT_TEXT, offsetof(struct tv_longer_spec, names_to), "NAME",
     "the column for the names (default: name)"},
    {0, "names-sep", TV_OPT_TEXT, offsetof(struct tv_longer_spec, names.separator), "SEP",
     "split the names, for a list in --names-to"},
    {0, "names-pattern", TV_OPT_TEXT, offsetof(struct tv_longer_spec, names.pattern), "REGEX",
     "or take the groups of this pattern"},
    {0, "values-to", TV_OPT_TEXT, offsetof(struct tv_longer_spec, values_to), "NAME",
     "the column for the values (default: value)"},
    {0, "split", TV_OPT_TEXT, offsetof(struct tv_longer_spec, separator), "SEP",
     "give a row for each part of one column's text"},
    {0, "uncount", TV_OPT_FLAG, offsetof(struct tv_longer_spec, uncounts), NULL,
     "give as many rows as one column says, numbered there"},
    {0},
};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct tv_strings *const operands = &lowering->invocation->operands;
    struct tv_longer_spec spec = *(const struct tv_longer_spec *)lowering->invocation->args;
    TV_TRY(tv_lower_operands(lowering, 1, SIZE_MAX, "a list of columns", err));
    TV_AUTO_BYTES struct tv_bytes columns = {0};
    for (size_t i = 0; i < operands->count; i++)
        tv_bytes_printf(&columns, "%s%s", i > 0 ? "," : "", operands->at[i]);
    TV_NEED(spec.columns = tv_bytes_keep(&columns, lowering->arena), err);
    const bool splits_names = spec.names.separator || spec.names.pattern;
    if (spec.names.separator && spec.names.pattern)
        return tv_fail(err, TV_ERR_USAGE, "give --names-sep or --names-pattern, not both");
    if (splits_names && !spec.names_to)
        return tv_fail(err, TV_ERR_USAGE, "--names-sep and --names-pattern need a list in --names-to");
    if (splits_names)
        TV_TRY(tv_lower_check_text(spec.names.pattern ? "--names-pattern" : "--names-sep",
                                   spec.names.pattern ? spec.names.pattern : spec.names.separator, err));
    if (spec.separator && spec.uncounts)
        return tv_fail(err, TV_ERR_USAGE, "give --split or --uncount, not both");
    if (spec.separator) TV_TRY(tv_lower_check_text("--split", spec.separator, err));
    if (spec.separator || spec.uncounts) {
        if (spec.names_to || spec.values_to)
            return tv_fail(err, TV_ERR_USAGE, "%s makes no column for --names-to or --values-to",
                           spec.uncounts ? "--uncount" : "--split");
    } else {
        if (!spec.names_to) spec.names_to = "name";
        TV_TRY(tv_lower_check_text("--names-to", spec.names_to, err));
        if (spec.values_to) TV_TRY(tv_lower_check_text("--values-to", spec.values_to, err));
    }
    return tv_lower_step(lowering, (struct tv_node){.class = &tv_longer_node, .spec = &spec}, sizeof spec,
                         out, err);
}

const struct tv_verb tv_verb_longer = {
    .command = {.name = "tv-longer",
                .summary = "turn columns, or the parts of a text, into rows",
                .usage = "[--names-to NAME] [--values-to NAME] COLS...\n--names-to NAMES --names-sep SEP "
                         "COLS...\nCOL --split SEP\nCOL --uncount",
                .example = "tv-longer product,region --names-to kind -i sales.csv",
                .options = options,
                .args_size = sizeof(struct tv_longer_spec),
                .shared = TV_TAKES_TABLE,
                .operands = TV_COLUMN_OPERANDS},
    .lower = lower,
};
