#include "cli/verb.h"

#define WRITE(member) offsetof(struct tv_write_options, member)

static const struct tv_option options[] = {
    {0, "sep", TV_OPT_TEXT, WRITE(separator), "C", "separate fields by C, or by tab"},
    {0, "decimal", TV_OPT_TEXT, WRITE(decimal_mark), "C", "write numbers with a point or a comma"},
    {0, "null", TV_OPT_TEXT, WRITE(null_text), "TEXT", "write a null as TEXT"},
    {0, "no-header", TV_OPT_FLAG, WRITE(no_header), NULL, "leave out the line of names"},
    {0, "max-rows", TV_OPT_COUNT, WRITE(max_rows), "N", "write at most N rows"},
    {0, "spreadsheet", TV_OPT_FLAG, WRITE(spreadsheet), NULL, "add a BOM, and keep formulas from running"},
    {0, "compression", TV_OPT_TEXT, WRITE(compression), "NAME",
     "compress Parquet or Arrow with NAME, such as zstd"},
    {0},
};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    if (tv_lower_operands(lowering, 0, 0, NULL, err) != TV_OK)
        return tv_hint(err, "name the output with -o FILE, and an input with -i FILE");
    struct tv_destination *const destination = &lowering->invocation->common.destination;
    const bool keep_hidden = destination->options.keep_hidden;
    destination->options = *(const struct tv_write_options *)lowering->invocation->args;
    destination->options.keep_hidden = keep_hidden;
    destination->default_format = "csv";
    return tv_lower_input(lowering, out, err);
}

const struct tv_verb tv_verb_write = {
    .command = {.name = "tv-write",
                .summary = "write a table as CSV or in another format",
                .usage = "[OPTION...]",
                .example = "tv-read sales.csv | tv-write --to markdown",
                .options = options,
                .args_size = sizeof(struct tv_write_options),
                .shared = TV_TAKES_TABLE,
                .operands = TV_NO_OPERANDS},
    .lower = lower,
};
