#include "cli/verb.h"

static const struct tv_option options[] = {
    {0, "names-to", TV_OPT_TEXT, offsetof(struct tv_longer_spec, names_to), "NAME",
     "the column for the names (default: name)"},
    {0, "values-to", TV_OPT_TEXT, offsetof(struct tv_longer_spec, values_to), "NAME",
     "the column for the values (default: value)"},
    {0, "split", TV_OPT_TEXT, offsetof(struct tv_longer_spec, separator), "SEP",
     "give a row for each part of one column's text"},
    {0},
};

static tv_status check_text(const char *option, const char *text, struct tv_error *err)
{
    const size_t n_bytes = strlen(text);
    if (n_bytes > 0 && tv_utf8_valid_prefix(text, n_bytes) == n_bytes) return TV_OK;
    return tv_fail(err, TV_ERR_USAGE, "%s is %s", option, n_bytes > 0 ? "not UTF-8" : "empty");
}

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct tv_strings *const operands = &lowering->invocation->operands;
    struct tv_longer_spec spec = *(const struct tv_longer_spec *)lowering->invocation->args;
    TV_TRY(tv_lower_operands(lowering, 1, SIZE_MAX, "a list of columns", err));
    TV_AUTO_BYTES struct tv_bytes columns = {0};
    for (size_t i = 0; i < operands->count; i++)
        tv_bytes_printf(&columns, "%s%s", i > 0 ? "," : "", operands->at[i]);
    TV_NEED(spec.columns = tv_bytes_keep(&columns, lowering->arena), err);
    if (spec.separator) {
        TV_TRY(check_text("--split", spec.separator, err));
        if (spec.names_to || spec.values_to)
            return tv_fail(err, TV_ERR_USAGE, "--split makes no column for --names-to or --values-to");
    } else {
        if (!spec.names_to) spec.names_to = "name";
        if (!spec.values_to) spec.values_to = "value";
        TV_TRY(check_text("--names-to", spec.names_to, err));
        TV_TRY(check_text("--values-to", spec.values_to, err));
    }
    return tv_lower_step(lowering, (struct tv_node){.class = &tv_longer_node, .spec = &spec}, sizeof spec,
                         out, err);
}

const struct tv_verb tv_verb_longer = {
    .command = {.name = "tv-longer",
                .summary = "turn columns, or the parts of a text, into rows",
                .usage = "[--names-to NAME] [--values-to NAME] COLS...\nCOL --split SEP",
                .example = "tv-longer product,region --names-to kind -i sales.csv",
                .options = options,
                .args_size = sizeof(struct tv_longer_spec),
                .shared = TV_TAKES_TABLE,
                .operands = TV_COLUMN_OPERANDS},
    .lower = lower,
};
