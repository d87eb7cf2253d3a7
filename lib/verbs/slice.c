#include "cli/verb.h"

#include <stdlib.h>

static const struct tv_option options[] = {{0}};

/* Leaves *row as it is where there are no digits. A number too large for any table stays too large. */
static const char *scan_row(const char *text, uint64_t *row)
{
    const size_t n_digits = strspn(text, "0123456789");
    if (n_digits > 0) *row = strtoull(text, NULL, 10);
    return text + n_digits;
}

static tv_status parse_range(const char *text, struct tv_slice_spec *spec, struct tv_error *err)
{
    uint64_t from = 1;
    uint64_t to = TV_ALL_ROWS;
    const char *end = scan_row(text, &from);
    if (*end == ':')
        end = scan_row(end + 1, &to);
    else
        to = from;
    const struct tv_quoted quoted = tv_quote_text(text);
    if (*end || end == text) {
        tv_fail(err, TV_ERR_USAGE, "%s is not a range of rows", quoted.text);
        return tv_hint(err, "write 2:5, 2: or :5; tv-tail keeps the last rows, and tv-filter 'row_number() < "
                            "n()' drops the last");
    }
    if (from == 0)
        return tv_fail(err, TV_ERR_USAGE, "the range %s starts at 0, but rows count from 1", quoted.text);
    if (to < from) return tv_fail(err, TV_ERR_USAGE, "the range %s ends before it starts", quoted.text);
    *spec = (struct tv_slice_spec){.n_skipped = from - 1, .n_kept = to == TV_ALL_ROWS ? to : to - from + 1};
    return TV_OK;
}

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    struct tv_slice_spec spec;
    TV_TRY(tv_lower_operands(lowering, 1, 1, "a range of rows", err));
    TV_TRY(parse_range(lowering->invocation->operands.at[0], &spec, err));
    return tv_lower_step(lowering, (struct tv_node){.class = &tv_slice_node, .spec = &spec}, sizeof spec, out,
                         err);
}

const struct tv_verb tv_verb_slice = {
    .command = {.name = "tv-slice",
                .summary = "keep a range of rows",
                .usage = "[FROM]:[TO]",
                .example = "tv-slice 2:4 -i sales.csv",
                .options = options,
                .shared = TV_TAKES_TABLE,
                .operands = TV_TEXT_OPERANDS},
    .lower = lower,
};
