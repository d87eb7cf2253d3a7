#include "base/list.h"
#include "cli/verb.h"
#include "column/cols.h"

#include <strings.h>

struct sort_args {
    struct tv_count top;
    const char *by;
    bool ties;
};

static const struct tv_option options[] = {
    {0, "top", TV_OPT_COUNT, offsetof(struct sort_args, top), "N", "keep only the first N rows"},
    {0, "ties", TV_OPT_FLAG, offsetof(struct sort_args, ties), NULL,
     "with --top, also keep the rows that tie with the last"},
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct sort_args, by), "COLS",
     "with --top, keep N rows of each group"},
    {0},
};

static bool strip_suffix(char *text, const char *suffix)
{
    const size_t length = strlen(text);
    if (length <= strlen(suffix) || strcasecmp(text + length - strlen(suffix), suffix) != 0) return false;
    text[length - strlen(suffix)] = '\0';
    return true;
}

/* An operand may list several keys, as a,b:desc. */
static tv_status parse_keys(const struct tv_lowering *lowering, struct tv_terms *out, struct tv_error *err)
{
    const struct tv_strings *const operands = &lowering->invocation->operands;
    for (size_t i = 0; i < operands->count; i++) {
        for (const char *rest = operands->at[i]; rest;) {
            const size_t length = tv_cols_span(rest, ",");
            char *const text = tv_arena_text(lowering->arena, rest, length);
            TV_NEED(text, err);
            const bool descending = !strip_suffix(text, ":asc") && strip_suffix(text, ":desc");
            struct tv_term key;
            TV_TRY(tv_term_parse_key(lowering->arena, text, &lowering->invocation->arguments, &key, err));
            key.descending = descending;
            TV_NEED(TV_PUSH(lowering->arena, *out, key), err);
            rest = rest[length] ? rest + length + 1 : NULL;
        }
    }
    return TV_OK;
}

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct sort_args *const args = lowering->invocation->args;
    if (args->by && !args->top.given) {
        tv_fail(err, TV_ERR_USAGE, "--by needs --top");
        return tv_hint(err, "the keys are operands: tv-sort %s", args->by);
    }
    if (args->ties && !args->top.given) return tv_fail(err, TV_ERR_USAGE, "--ties needs --top");
    const struct tv_sort_spec spec = {.top = args->top.given ? args->top.value : TV_ALL_ROWS};
    struct tv_node sort = {.class = args->ties ? &tv_ties_node : &tv_sort_node, .spec = &spec};
    TV_TRY(tv_lower_operands(lowering, 1, SIZE_MAX, "a key", err));
    TV_TRY(parse_keys(lowering, &sort.order, err));
    TV_TRY(tv_lower_keys(lowering, args->by, &sort.keys, err));
    return tv_lower_step(lowering, sort, sizeof spec, out, err);
}

const struct tv_verb tv_verb_sort = {
    .command = {.name = "tv-sort",
                .summary = "order rows, stably",
                .usage = "[--top N [--ties] [--by COLS]] KEY[:desc]...",
                .example = "tv-sort region units:desc -i sales.csv",
                .options = options,
                .args_size = sizeof(struct sort_args),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS,
                .operands = TV_COLUMN_OPERANDS},
    .lower = lower,
};
