#include "format/text/cause.h"

#include "format/text/amount.h"

#include <inttypes.h>

#define BY_TYPE "to read it as a number, give --type COLUMN=int, =dec or =float"
#define AMONG_STRINGS "is in a key that holds strings"

/* A value that keeps a column from being numbers or dates. */
struct obstacle {
    const struct tv_witness *witness;
    const char *predicate;
    const char *hint;
};

static struct tv_text text_of(const struct tv_witness *witness)
{
    return (struct tv_text){witness->text, witness->size};
}

/* For a column that is read as values where it is used so. */
static struct obstacle open_obstacle(const struct tv_evidence *evidence, const struct tv_text_facts *text)
{
    const struct tv_profile *const profile = evidence->profile;
    const struct tv_witness *const witnesses = profile->witnesses;
    if (text->id == TV_TIME)
        return (struct obstacle){&witnesses[TV_FIRST_VALUE], "is a time of day",
                                 "parse_time(x, layout) reads it together with a date"};
    if (profile->unit == '%')
        return (struct obstacle){&witnesses[TV_FIRST_UNIT], "is a percentage",
                                 "parse_number(x) gives 12 for 12%, and parse_number(x) / 100 gives 0.12"};
    if (evidence->json_kinds) return (struct obstacle){&witnesses[TV_FIRST_VALUE], AMONG_STRINGS, BY_TYPE};
    return (struct obstacle){&witnesses[TV_FIRST_VALUE], "may be a code or a list",
                             witnesses[TV_FIRST_AMOUNT].place ? "parse_number(x) reads such amounts"
                                                              : BY_TYPE};
}

static struct obstacle number_obstacle(const struct tv_evidence *evidence)
{
    static const char *const damages[] = {
        [TV_LEADING_ZERO] = "would lose its leading zero as a number",
        [TV_LEADING_PLUS] = "would lose its plus sign as a number",
        [TV_TOO_MANY_DIGITS] = "has too many digits for an int",
        [TV_BEYOND_RANGE] = "is beyond the range of a float",
    };
    const struct tv_profile *const profile = evidence->profile;
    const struct tv_witness *const witnesses = profile->witnesses;
    const size_t mark = tv_profile_best_mark(profile);

    if (tv_evidence_has_two_marks(evidence))
        return (struct obstacle){&witnesses[TV_FIRST_MARKED], "may have a decimal mark or a thousands mark",
                                 "name the decimal mark with --decimal . or --decimal ,"};
    if (tv_profile_allows_mark(profile, mark) && witnesses[TV_OTHER_UNIT].place)
        return (struct obstacle){&witnesses[TV_OTHER_UNIT], "has another unit than the amounts before it",
                                 "parse_number(x) reads an amount without its unit"};
    if (tv_profile_allows_mark(profile, mark) && !witnesses[TV_FLOAT_CHANGES].place)
        return (struct obstacle){&witnesses[TV_FIRST_VALUE], AMONG_STRINGS,
                                 BY_TYPE ", and --null TEXT for a word"};
    if (tv_profile_allows_mark(profile, mark))
        return (struct obstacle){&witnesses[TV_FLOAT_CHANGES], "would be rounded as a float", BY_TYPE};

    const struct tv_witness *const misfit = &witnesses[TV_NOT_POINT_NUMBER + mark];
    struct tv_number number;
    const enum tv_number_verdict verdict = tv_number_scan(text_of(misfit), TV_DECIMAL_MARKS[mark], &number);
    if (damages[verdict]) return (struct obstacle){misfit, damages[verdict], BY_TYPE};
    if (tv_text_likeness(text_of(misfit)) == TV_LIKE_NUMBER || tv_amount_hint(text_of(misfit)))
        return (struct obstacle){misfit, "has another decimal mark than the column",
                                 "parse_number(x, mark) reads either kind"};
    return (struct obstacle){misfit, "is not a number",
                             "--null TEXT reads a word as null, and try_parse_number(x) gives null for it"};
}

/* For a column whose values do not settle one order. */
static struct obstacle date_obstacle(const struct tv_profile *profile)
{
    const struct tv_witness *const witnesses = profile->witnesses;
    if (tv_profile_count_orders(profile) > 1)
        return (struct obstacle){&witnesses[TV_FIRST_VALUE], "does not show which part is the day", NULL};
    const struct tv_witness *const misfit = &witnesses[TV_NOT_DATE + tv_profile_best_order(profile)];
    const struct tv_witness *const unlike = &witnesses[TV_OTHER_FAMILY];
    if (tv_witness_reach(unlike) < tv_witness_reach(misfit))
        return (struct obstacle){unlike, "is written unlike the dates before it",
                                 "parse_date(x, layout) in each branch of an if_else reads each kind"};
    return (struct obstacle){misfit, "is not a date", "--null TEXT reads a word as null"};
}

static const char *hint_at_layouts(struct tv_arena *arena, const struct tv_profile *profile)
{
    TV_AUTO_BYTES struct tv_bytes hint = {0};
    for (enum tv_date_order order = 0; order < TV_N_DATE_ORDERS; order++) {
        if (!tv_profile_allows_order(profile, order)) continue;
        tv_bytes_printf(&hint, "%s --type 'COLUMN=%s:", hint.size ? " or" : "give the layout, as",
                        profile->stamp_style & TV_STAMP_CLOCK ? "time" : "date");
        tv_stamp_layout(&hint, &profile->family, profile->stamp_style, order,
                        profile->fractions.most_decimals > 0);
        tv_bytes_add_char(&hint, '\'');
    }
    return tv_bytes_keep(&hint, arena);
}

/* A column came close if its first value, or a third of its values, are numbers or dates. */
static struct obstacle find_obstacle(const struct tv_evidence *evidence)
{
    const struct tv_profile *const profile = evidence->profile;
    const struct tv_witness *const first = &profile->witnesses[TV_FIRST_VALUE];
    const struct tv_text_stats *const stats = &profile->stats;
    const struct tv_witness *const not_clock = &profile->witnesses[TV_NOT_CLOCK];
    if (!(profile->bool_styles & TV_NOT_BOOL))
        return (struct obstacle){first, AMONG_STRINGS, "--type COLUMN=bool reads strings as bools"};
    if (!not_clock->place) return (struct obstacle){first, "is a time of day", NULL};
    if (not_clock->place > first->place)
        return (struct obstacle){not_clock, "is not a time of day", "--null TEXT reads a word as null"};

    enum tv_likeness likeness =
        tv_amount_hint(text_of(first)) ? TV_LIKE_NUMBER : tv_text_likeness(text_of(first));
    const bool is_word_first = likeness == TV_LIKE_TEXT || likeness == TV_LIKE_OTHER_VALUE;
    if (is_word_first) {
        if (profile->is_prose || 3 * TV_MAX(stats->n_numbers, stats->n_dates) < tv_text_stats_weight(stats))
            return (struct obstacle){first, "is not a number or a date", NULL};
        likeness = stats->n_dates > stats->n_numbers ? TV_LIKE_DATE : TV_LIKE_NUMBER;
    }

    struct obstacle obstacle = likeness == TV_LIKE_DATE ? date_obstacle(profile) : number_obstacle(evidence);
    if (is_word_first && obstacle.witness->place == first->place && stats->n_values > 2 &&
        stats->n_numbers + stats->n_dates + 1 == stats->n_values)
        obstacle.hint =
            "--skip-after-header 1 passes over a row of units, and --null TEXT reads a word as null";
    return obstacle;
}

bool tv_text_find_cause(struct tv_arena *arena, const struct tv_evidence *evidence,
                        struct tv_text_facts *text)
{
    struct obstacle obstacle =
        text->kind >= TV_TEXT_RANKED ? open_obstacle(evidence, text) : find_obstacle(evidence);
    if (tv_profile_count_orders(evidence->profile) > 1 &&
        !(obstacle.hint = hint_at_layouts(arena, evidence->profile)))
        return false;
    const struct tv_witness *const witness = obstacle.witness;
    text->hint = obstacle.hint;
    text->cause = tv_arena_printf(arena, "%s on line %" PRIu64 " of %s %s",
                                  tv_quote(witness->text, witness->size).text, TV_PLACE_LINE(witness->place),
                                  evidence->inputs[witness->place >> TV_PLACE_LINE_BITS], obstacle.predicate);
    return text->cause != NULL;
}
