#include "cli/verb.h"

struct sample_args {
    struct tv_count n_rows;
    const char *fraction;
    struct tv_count seed;
    const char *by;
    bool rest;
};

#define SAMPLE(member) offsetof(struct sample_args, member)

static const struct tv_option options[] = {
    {'n', "rows", TV_OPT_COUNT, SAMPLE(n_rows), "N", "draw N rows"},
    {0, "fraction", TV_OPT_TEXT, SAMPLE(fraction), "F", "draw this share of the rows, from 0 to 1"},
    {0, "seed", TV_OPT_COUNT, SAMPLE(seed), "S", "draw by the seed S, and not 0"},
    {'b', "by", TV_OPT_COLUMNS, SAMPLE(by), "COLS", "draw from each group"},
    {0, "rest", TV_OPT_FLAG, SAMPLE(rest), NULL, "keep the rows that were not drawn"},
    {0},
};

/* Not as a float, in which 0.29 of 100 rows is less than 29. */
static tv_status parse_fraction(const char *text, uint64_t *billionths, struct tv_error *err)
{
    const char *at = text;
    *billionths = *at == '1' ? TV_SAMPLE_WHOLE : 0;
    at += *at == '0' || *at == '1';
    if (*at == '.' && at[1]) {
        uint64_t place = TV_SAMPLE_WHOLE / 10;
        for (at++; *at >= '0' && *at <= '9'; at++, place /= 10)
            *billionths += place * (uint64_t)(*at - '0');
    }
    if (at > text && !*at && *billionths <= TV_SAMPLE_WHOLE) return TV_OK;
    return tv_fail(err, TV_ERR_USAGE, "--fraction takes a decimal from 0 to 1, as 0.8, not %s",
                   tv_quote_text(text).text);
}

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct sample_args *const args = lowering->invocation->args;
    TV_TRY(tv_lower_operands(lowering, 0, 0, NULL, err));
    if (args->n_rows.given == (args->fraction != NULL))
        return tv_fail(err, TV_ERR_USAGE, "give either -n N or --fraction F");
    struct tv_draw draw = {args->n_rows.value, args->fraction != NULL, args->seed.value, args->rest};
    struct tv_node sample = {.class = &tv_sample_node, .spec = &draw};
    if (args->fraction) TV_TRY(parse_fraction(args->fraction, &draw.size, err));
    TV_TRY(tv_lower_keys(lowering, args->by, &sample.keys, err));
    return tv_lower_step(lowering, sample, sizeof draw, out, err);
}

const struct tv_verb tv_verb_sample = {
    .command = {.name = "tv-sample",
                .summary = "keep a random sample of the rows, repeatably",
                .usage = "-n N|--fraction F [--seed S] [--by COLS] [--rest]",
                .example = "tv-sample -n 3 --seed 7 -i sales.csv",
                .options = options,
                .args_size = sizeof(struct sample_args),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS,
                .operands = TV_NO_OPERANDS},
    .lower = lower,
};
