#include "format/text/reading.h"

#include "column/text_cause.h"
#include "format/text/amount.h"

#include <inttypes.h>

#define MAX_DEC_PLACES 4
#define NARROW_DEC_DIGITS 18
#define MICROSECOND_SCALE 6

struct tv_profile tv_profile_for(const struct tv_declaration *declaration, char decimal_mark)
{
    return (struct tv_profile){.declared = declaration->id == TV_FACTOR ? TV_STR : declaration->id,
                               .decimal_mark = decimal_mark};
}

/* The place of a witness, with none counting as the last. */
static uint64_t reach(const struct tv_witness *witness)
{
    return witness->place ? witness->place : UINT64_MAX;
}

/* The decimal mark with which the values stay numbers for longest. */
static size_t best_mark(const struct tv_profile *profile)
{
    if (profile->decimal_mark) return profile->decimal_mark == ',';
    return reach(&profile->witnesses[TV_NOT_COMMA_NUMBER]) > reach(&profile->witnesses[TV_NOT_POINT_NUMBER]);
}

static enum tv_date_order best_order(const struct tv_profile *profile)
{
    const struct tv_witness *const misfits = &profile->witnesses[TV_NOT_DATE];
    enum tv_date_order best = TV_YMD;
    for (enum tv_date_order order = 0; order < TV_N_DATE_ORDERS; order++)
        if (reach(&misfits[order]) > reach(&misfits[best])) best = order;
    return best;
}

static bool mark_is_open(const struct tv_evidence *evidence)
{
    const struct tv_profile *const profile = evidence->profile;
    if (!tv_profile_allows_mark(profile, 0) || !tv_profile_allows_mark(profile, 1)) return false;
    const struct tv_digits *const with_point = &profile->numbers[0];
    if (profile->numbers[1].most_decimals > 0) return true;
    return with_point->most_decimals > 0 &&
           (evidence->doubt == TV_POINT_DOUBTFUL ||
            (evidence->doubt == TV_POINT_DOUBTFUL_BESIDE_INTS && with_point->fewest_decimals == 0));
}

/* Of the counts that would print trimmed decimals as they came, the lowest: later rows seldom change it. */
static struct tv_spelling spell_decimals(const struct tv_digits *digits)
{
    if (!digits->any || digits->has_exponent || digits->padded_decimals > digits->fewest_decimals)
        return (struct tv_spelling){0};
    const bool is_fixed = digits->fewest_decimals == digits->most_decimals;
    return (struct tv_spelling){.kept = true,
                                .min_decimals = is_fixed ? digits->most_decimals : digits->padded_decimals};
}

static struct tv_type number_type(const struct tv_digits *digits)
{
    const unsigned n_digits = digits->most_whole + digits->most_decimals;
    if (digits->has_exponent || digits->has_word || digits->most_decimals > MAX_DEC_PLACES ||
        n_digits > TV_DEC_MAX_DIGITS)
        return (struct tv_type){.id = TV_FLOAT};
    if (digits->most_decimals == 0) return (struct tv_type){.id = TV_INT};
    return (struct tv_type){
        .id = TV_DEC, .scale = digits->most_decimals, .wide = n_digits > NARROW_DEC_DIGITS};
}

static void read_as_number(const struct tv_evidence *evidence, struct tv_reading *out)
{
    const struct tv_profile *const profile = evidence->profile;
    const struct tv_declaration *const declared = evidence->declaration;
    const size_t mark = best_mark(profile);
    const struct tv_digits *const digits = &profile->numbers[mark];
    struct tv_type *const type = &out->field.type;

    *type = declared->given ? (struct tv_type){.id = declared->id} : number_type(digits);
    if (declared->id == TV_DEC) {
        type->scale =
            declared->has_scale ? declared->scale : TV_MIN(digits->most_decimals, TV_DEC_MAX_DIGITS);
        type->wide = evidence->is_partial || digits->most_whole + type->scale > NARROW_DEC_DIGITS;
    }
    if (type->id != TV_INT && !declared->has_scale) out->field.spelling = spell_decimals(digits);

    /* Until something settles the mark, 1,234 is refused; a declared int is such a thing. */
    out->decimal_mark = TV_DECIMAL_MARKS[mark];
    out->allows_groups = !tv_profile_allows_mark(profile, !mark) || declared->id == TV_INT ||
                         !(evidence->is_partial || mark_is_open(evidence));
}

static void read_as_bool(const struct tv_profile *profile, struct tv_reading *out)
{
    out->field.type.id = TV_BOOL;
    if (profile->bool_styles == TV_BOOL_UPPER) out->field.spelling.layout = "TRUE";
    if (profile->bool_styles == TV_BOOL_TITLE) out->field.spelling.layout = "True";
}

static const char *layout_of(struct tv_arena *arena, const struct tv_profile *profile, unsigned style,
                             enum tv_date_order order)
{
    TV_AUTO_BYTES struct tv_bytes layout = {0};
    tv_stamp_layout(&layout, &profile->family, style, order, profile->fractions.most_decimals > 0);
    return tv_bytes_keep(&layout, arena);
}

static void read_by_layout(const struct tv_evidence *evidence, struct tv_reading *out)
{
    const struct tv_declaration *const declared = evidence->declaration;
    const struct tv_digits *const fractions = &evidence->profile->fractions;
    out->layout = out->field.spelling.layout = declared->layout;
    out->field.type.id = declared->id;
    if (declared->id == TV_DATE) return;
    out->field.type.utc = declared->parts.offset;
    out->field.spelling.kept = true;
    if (!declared->parts.fraction) return;
    /* The profile knows the fractions only of layouts that it could have found itself. */
    const bool may_be_finer = evidence->is_partial || fractions->most_decimals > MICROSECOND_SCALE;
    out->field.type.scale = may_be_finer ? TV_TIME_MAX_SCALE : MICROSECOND_SCALE;
    out->field.spelling.min_decimals = spell_decimals(fractions).min_decimals;
}

static bool read_as_stamp(struct tv_arena *arena, const struct tv_evidence *evidence, struct tv_reading *out)
{
    const struct tv_profile *const profile = evidence->profile;
    const enum tv_type_id declared = evidence->declaration->id;
    struct tv_field *const field = &out->field;
    unsigned style = profile->stamp_style;

    /* Where the values leave the order open, each is refused, with a hint that asks for the layout. */
    out->order = tv_profile_count_orders(profile) > 1 ? TV_YMD : best_order(profile);
    field->type.id = declared != TV_NULL ? declared : style & TV_STAMP_CLOCK ? TV_TIME : TV_DATE;
    if (field->type.id == TV_TIME) {
        field->type.scale = profile->fractions.most_decimals;
        field->type.utc = profile->family.has_offset;
        field->spelling = spell_decimals(&profile->fractions);
        if (!profile->offsets_differ) field->spelling.offset_minutes = profile->offset_minutes;
        if (profile->offsets_differ) style &= ~(unsigned)TV_STAMP_UTC;
    }
    if (!profile->family.orders || (field->type.id == TV_TIME) != ((style & TV_STAMP_CLOCK) != 0))
        return true;

    const char *const layout = layout_of(arena, profile, style, out->order);
    if (layout && strcmp(layout, "%Y-%m-%d") != 0) field->spelling.layout = layout;
    return layout != NULL;
}

/* A value that keeps a column from being numbers or dates. */
struct obstacle {
    const struct tv_witness *witness;
    const char *predicate;
    const char *hint;
};

static struct obstacle number_obstacle(const struct tv_evidence *evidence)
{
    static const char *const damages[] = {
        [TV_LEADING_ZERO] = "would lose its leading zero as a number",
        [TV_LEADING_PLUS] = "would lose its plus sign as a number",
        [TV_TOO_MANY_DIGITS] = "has too many digits for an int",
        [TV_LIKE_A_LABEL] = "looks more like a label than a number",
        [TV_BEYOND_RANGE] = "is beyond the range of a float",
    };
    static const char by_type[] = "to read it as a number, give --type COLUMN=int, =dec or =float";
    static const char by_mark[] = "name the decimal mark with --decimal . or --decimal ,";
    const struct tv_profile *const profile = evidence->profile;
    const struct tv_witness *const witnesses = profile->witnesses;
    const size_t mark = best_mark(profile);

    if (mark_is_open(evidence))
        return (struct obstacle){&witnesses[TV_FIRST_MARKED], "may have a decimal mark or a thousands mark",
                                 by_mark};
    if (tv_profile_allows_mark(profile, mark)) {
        if (!profile->numbers[mark].has_quantity)
            return (struct obstacle){&witnesses[TV_FIRST_VALUE], damages[TV_LIKE_A_LABEL], by_type};
        if (witnesses[TV_FLOAT_CHANGES].place && number_type(&profile->numbers[mark]).id == TV_FLOAT)
            return (struct obstacle){&witnesses[TV_FLOAT_CHANGES], "would be rounded as a float", by_type};
        return (struct obstacle){0};
    }

    const struct tv_witness *const misfit = &witnesses[TV_NOT_POINT_NUMBER + mark];
    const struct tv_text text = {misfit->text, misfit->size};
    struct tv_number number;
    const enum tv_number_verdict verdict = tv_number_scan(text, TV_DECIMAL_MARKS[mark], &number);
    if (damages[verdict]) return (struct obstacle){misfit, damages[verdict], by_type};
    if (tv_text_likeness(text) == TV_LIKE_NUMBER)
        return (struct obstacle){misfit, "has another decimal mark than the column",
                                 "parse_number(x, mark) reads either kind"};
    if (tv_amount_hint(text)) return (struct obstacle){misfit, "is not a plain number", tv_amount_hint(text)};
    return (struct obstacle){
        misfit, "is not a number",
        "--null TEXT reads a word as null, and parse_number() reads amounts such as $5 or 12%"};
}

/* For a column whose values do not settle one order. */
static struct obstacle date_obstacle(const struct tv_profile *profile)
{
    const struct tv_witness *const witnesses = profile->witnesses;
    if (tv_profile_count_orders(profile) > 1)
        return (struct obstacle){&witnesses[TV_FIRST_VALUE], "does not show which part is the day", NULL};
    const struct tv_witness *const misfit = &witnesses[TV_NOT_DATE + best_order(profile)];
    const struct tv_witness *const unlike = &witnesses[TV_OTHER_FAMILY];
    if (reach(unlike) < reach(misfit))
        return (struct obstacle){unlike, "is written unlike the dates before it",
                                 "parse_date(x, layout) in each branch of an if_else reads each kind"};
    return (struct obstacle){misfit, "is not a date", "--null TEXT reads a word as null"};
}

static bool hint_at_layouts(struct tv_arena *arena, const struct tv_profile *profile, struct tv_field *field)
{
    TV_AUTO_BYTES struct tv_bytes hint = {0};
    for (enum tv_date_order order = 0; order < TV_N_DATE_ORDERS; order++) {
        if (!tv_profile_allows_order(profile, order)) continue;
        tv_bytes_printf(&hint, "%s --type 'COLUMN=%s:", hint.size ? " or" : TV_LAYOUT_HINT,
                        profile->stamp_style & TV_STAMP_CLOCK ? "time" : "date");
        tv_stamp_layout(&hint, &profile->family, profile->stamp_style, order,
                        profile->fractions.most_decimals > 0);
        tv_bytes_add_char(&hint, '\'');
    }
    field->text_hint = tv_bytes_keep(&hint, arena);
    return field->text_hint != NULL;
}

static bool remember(struct tv_arena *arena, const struct tv_evidence *evidence, struct obstacle obstacle,
                     struct tv_field *field)
{
    const struct tv_witness *const witness = obstacle.witness;
    field->text_hint = obstacle.hint;
    field->text_cause =
        tv_arena_printf(arena, "%s on line %" PRIu64 " of %s %s", tv_quote(witness->text, witness->size).text,
                        TV_PLACE_LINE(witness->place), evidence->inputs[witness->place >> TV_PLACE_LINE_BITS],
                        obstacle.predicate);
    return field->text_cause != NULL;
}

/* A column came close if its first value, or a third of its first values, are numbers or dates. */
static bool explain_text(struct tv_arena *arena, const struct tv_evidence *evidence, struct tv_field *field)
{
    const struct tv_profile *const profile = evidence->profile;
    const struct tv_witness *const first = &profile->witnesses[TV_FIRST_VALUE];
    const struct tv_resemblance sample = profile->resemblance;
    const struct tv_text first_text = {first->text, first->size};
    enum tv_likeness likeness = tv_amount_hint(first_text) ? TV_LIKE_NUMBER : tv_text_likeness(first_text);
    const bool is_word_first = likeness == TV_LIKE_TEXT;
    if (is_word_first && !tv_amount_hint((struct tv_text){first->text, first->size})) {
        const unsigned n_alike = TV_MAX(sample.n_numbers, sample.n_dates);
        if (n_alike == 0 || 3 * n_alike < sample.n_values)
            return remember(arena, evidence, (struct obstacle){first, "is not a number or a date", NULL},
                            field);
        likeness = sample.n_dates > sample.n_numbers ? TV_LIKE_DATE : TV_LIKE_NUMBER;
    }

    struct obstacle obstacle = likeness == TV_LIKE_DATE ? date_obstacle(profile) : number_obstacle(evidence);
    const struct tv_witness *const witness = obstacle.witness;
    if (!witness) return true;
    const bool may_be_units = is_word_first && witness->place == first->place && sample.n_values > 2 &&
                              sample.n_numbers + sample.n_dates + 1 == sample.n_values;
    if (may_be_units)
        obstacle.hint =
            "--skip-after-header 1 passes over a row of units, and --null TEXT reads a word as null";
    return remember(arena, evidence, obstacle, field) &&
           (tv_profile_count_orders(profile) < 2 || hint_at_layouts(arena, profile, field));
}

/* Int stands for any number, and date for a date or time. */
static enum tv_type_id infer_kind(const struct tv_evidence *evidence)
{
    const struct tv_profile *const profile = evidence->profile;
    if (!profile->witnesses[TV_FIRST_VALUE].place)
        return profile->has_null_word || evidence->is_partial ? TV_STR : TV_NULL;
    if (!(profile->bool_styles & TV_NOT_BOOL)) return TV_BOOL;
    if (tv_profile_count_orders(profile) == 1) return TV_DATE;
    return tv_profile_allows_mark(profile, best_mark(profile)) && !number_obstacle(evidence).witness ? TV_INT
                                                                                                     : TV_STR;
}

bool tv_reading_decide(struct tv_arena *arena, const struct tv_evidence *evidence, struct tv_reading *out)
{
    const struct tv_profile *const profile = evidence->profile;
    const struct tv_declaration *const declared = evidence->declaration;
    const enum tv_type_id kind = declared->given ? declared->id : infer_kind(evidence);
    const bool is_text = kind == TV_STR || kind == TV_FACTOR;
    *out = (struct tv_reading){.is_declared = declared->given};
    out->field.nullable = !declared->never_null && (profile->has_null || evidence->is_partial ||
                                                    kind == TV_NULL || (profile->has_null_word && !is_text));
    if (is_text) {
        out->field.type.id = TV_STR;
        return declared->given || !profile->witnesses[TV_FIRST_VALUE].place ||
               explain_text(arena, evidence, &out->field);
    }
    if (declared->layout)
        read_by_layout(evidence, out);
    else if (kind == TV_DATE || kind == TV_TIME)
        return read_as_stamp(arena, evidence, out);
    else if (kind == TV_BOOL)
        read_as_bool(profile, out);
    else if (kind != TV_NULL)
        read_as_number(evidence, out);
    if (declared->spelling.kept || declared->spelling.layout) out->field.spelling = declared->spelling;
    return true;
}

bool tv_reading_equal(const struct tv_reading *a, const struct tv_reading *b)
{
    const struct tv_spelling *const x = &a->field.spelling, *const y = &b->field.spelling;
    return tv_type_equal(&a->field.type, &b->field.type) && a->field.type.wide == b->field.type.wide &&
           a->decimal_mark == b->decimal_mark && a->order == b->order && x->kept == y->kept &&
           x->min_decimals == y->min_decimals && x->offset_minutes == y->offset_minutes &&
           strcmp(x->layout ? x->layout : "", y->layout ? y->layout : "") == 0;
}
