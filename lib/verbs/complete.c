#include "base/list.h"
#include "cli/verb.h"
#include "column/cols.h"
#include "plan/nodes.h"

struct complete_args {
    const char *by;
    const char *step;
    struct tv_strings fills;
};

static const struct tv_option options[] = {
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct complete_args, by), "COLS", "complete each group by itself"},
    {0, "step", TV_OPT_TEXT, offsetof(struct complete_args, step), "STEP",
     "the last column runs by this number or period"},
    {0, "fill", TV_OPT_LIST, offsetof(struct complete_args, fills), "COLS=VALUE",
     "replace the nulls of these columns"},
    {0},
};

/* The value goes in as an @argument, so it takes its column's type and is never code. */
static tv_status add_fill(struct tv_arena *arena, const char *columns, const char *value,
                          struct tv_terms *results, struct tv_error *err)
{
    const size_t number = results->count + 1;
    const char **const given = TV_NEW(arena, const char *);
    const struct tv_term term = {
        TV_TERM_ACROSS, TV_ACROSS_PLACEHOLDER, .across = columns,
        .text = tv_arena_printf(arena, "fill_with(" TV_ACROSS_PLACEHOLDER ", @fill%zu)", number),
        .arguments = tv_arena_copy(arena, &(struct tv_arguments){1, given}, 1, sizeof(struct tv_arguments))};
    TV_NEED(columns && value && given && (*given = tv_arena_printf(arena, "fill%zu=%s", number, value)) &&
                term.text && term.arguments && TV_PUSH(arena, *results, term),
            err);
    return TV_OK;
}

/* An option may list several, as a=0,b=none. */
static tv_status parse_fills(struct tv_arena *arena, const char *text, struct tv_terms *results,
                             struct tv_error *err)
{
    for (const char *rest = text; rest;) {
        const size_t n_columns = tv_cols_span(rest, "=");
        if (n_columns == 0 || !rest[n_columns]) {
            tv_fail(err, TV_ERR_USAGE, "--fill takes COLS=VALUE, not %s", tv_quote_text(text).text);
            return tv_hint(err, "write, say, --fill units=0");
        }
        const char *const value = rest + n_columns + 1, *const comma = strchr(value, ',');
        const bool has_more = comma && strchr(comma, '=');
        TV_TRY(add_fill(arena, tv_arena_text(arena, rest, n_columns),
                        has_more ? tv_arena_text(arena, value, (size_t)(comma - value)) : value, results,
                        err));
        rest = has_more ? comma + 1 : NULL;
    }
    return TV_OK;
}

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct complete_args *const args = lowering->invocation->args;
    struct tv_complete_spec spec = {.by = args->by, .step = args->step};
    struct tv_node fill = {.class = &tv_mutate_node};
    TV_TRY(tv_lower_operands(lowering, 1, SIZE_MAX, "a list of columns", err));
    TV_TRY(tv_lower_cols(lowering, &spec.columns, err));
    for (size_t i = 0; i < args->fills.count; i++)
        TV_TRY(parse_fills(lowering->arena, args->fills.at[i], &fill.results, err));
    TV_TRY(tv_lower_step(lowering, (struct tv_node){.class = &tv_complete_node, .spec = &spec}, sizeof spec,
                         out, err));
    return fill.results.count > 0 ? tv_lower_step(lowering, fill, 0, out, err) : TV_OK;
}

const struct tv_verb tv_verb_complete = {
    .command = {.name = "tv-complete",
                .summary = "add the rows that are missing",
                .usage = "[--by COLS] [--step STEP] [--fill COLS=VALUE]... COLS...",
                .example = "tv-complete product,region --fill units=0 -i sales.csv",
                .options = options,
                .args_size = sizeof(struct complete_args),
                .shared = TV_TAKES_TABLE,
                .operands = TV_COLUMN_OPERANDS},
    .lower = lower,
};
