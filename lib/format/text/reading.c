#include "format/text/reading.h"

#include "column/shape.h"
#include "column/text_facts.h"
#include "format/text/amount.h"
#include "format/text/cause.h"
#include "format/text/live.h"

#define MAX_DEC_PLACES 8
#define MAX_PLAIN_WHOLE 16 /* digits of a float that prints without an exponent */
#define NARROW_DEC_DIGITS 18
#define MICROSECOND_SCALE 6

bool tv_evidence_has_two_marks(const struct tv_evidence *evidence)
{
    const struct tv_profile *const profile = evidence->profile;
    if (!tv_profile_allows_mark(profile, 0) || !tv_profile_allows_mark(profile, 1)) return false;
    const struct tv_digits *const with_point = &profile->numbers[0];
    if (profile->numbers[1].most_decimals > 0) return true;
    if (with_point->most_decimals == 0 || evidence->doubt == TV_POINT_IS_SHOWN) return false;
    /* Money seldom has three decimals. */
    const bool is_money = profile->unit && profile->unit != '%';
    if (evidence->doubt == TV_POINT_IS_DECIMAL) return is_money && !tv_unit_groups_by_comma(profile->unit);
    return evidence->doubt == TV_POINT_DOUBTFUL || is_money || with_point->fewest_decimals == 0;
}

struct tv_profile tv_profile_for(const struct tv_declaration *declaration, char decimal_mark)
{
    return (struct tv_profile){.declared = declaration->id == TV_FACTOR ? TV_STR : declaration->id,
                               .decimal_mark = decimal_mark};
}

static bool has_one_spelling(const struct tv_digits *digits)
{
    const bool has_both_forms = (digits->signs & TV_HAS_EXPONENT) &&
                                ((digits->signs & TV_HAS_TINY) || digits->most_whole > MAX_PLAIN_WHOLE);
    return digits->padded_decimals <= digits->fewest_decimals && !has_both_forms &&
           !(digits->signs & TV_HAS_ODD_FORM);
}

/* Of the counts that would print trimmed decimals as they came, the lowest: later rows seldom change it. */
static struct tv_spelling spell_decimals(const struct tv_digits *digits)
{
    if (!digits->any || digits->padded_decimals > digits->fewest_decimals) return (struct tv_spelling){0};
    const bool is_fixed = digits->fewest_decimals == digits->most_decimals;
    const uint8_t min_decimals = is_fixed ? digits->most_decimals : digits->padded_decimals;
    const bool has_exponents = digits->signs & TV_HAS_EXPONENT;
    if (has_exponents && min_decimals <= 1 && digits->fewest_decimals > 0) return (struct tv_spelling){0};
    return (struct tv_spelling){.kept = true, .min_decimals = min_decimals, .has_exponents = has_exponents};
}

static struct tv_type number_type(const struct tv_digits *digits)
{
    const unsigned n_digits = digits->most_whole + digits->most_decimals;
    const bool is_long = digits->most_decimals > MAX_DEC_PLACES && !(digits->signs & TV_HAS_EXTRA_DIGITS);
    if ((digits->signs & (TV_HAS_EXPONENT | TV_HAS_WORD)) || is_long || n_digits > TV_DEC_MAX_DIGITS)
        return (struct tv_type){.id = TV_FLOAT};
    if (digits->most_decimals == 0) return (struct tv_type){.id = TV_INT};
    return (struct tv_type){
        .id = TV_DEC, .scale = digits->most_decimals, .wide = n_digits > NARROW_DEC_DIGITS};
}

static bool has_marks_to_drop(const struct tv_digits *digits, size_t mark)
{
    return (digits->signs & TV_HAS_GROUPS) || (mark == 1 && digits->most_decimals > 0);
}

/* Whether numbers may as well be codes or lists. */
static bool is_open(const struct tv_evidence *evidence, size_t mark)
{
    const struct tv_profile *const profile = evidence->profile;
    const struct tv_digits *const digits = &profile->numbers[mark];
    if (evidence->json_kinds) return evidence->json_kinds != TV_JSON_NUMBER;
    if (profile->has_lookalikes || profile->witnesses[TV_FIRST_AMOUNT].place ||
        !(digits->signs & TV_HAS_QUANTITY))
        return true;
    if ((digits->signs & TV_HAS_LABEL) && !(digits->signs & (TV_HAS_SCIENCE | TV_HAS_MINUS)) &&
        digits->most_decimals == 0)
        return true;
    const bool is_proven = profile->decimal_mark || (digits->signs & TV_HAS_PROOF) ||
                           (digits->most_decimals > 0 && (mark == 0 || evidence->separator == ';'));
    return has_marks_to_drop(digits, mark) && !is_proven;
}

static void hold_as_text(const struct tv_evidence *evidence, enum tv_text_kind kind, struct tv_reading *out)
{
    tv_field_hold_as_text(&out->field, kind);
    out->field.text.date_order = (uint8_t)out->order;
    out->checks_values = evidence->is_partial;
}

static void read_as_number(const struct tv_evidence *evidence, struct tv_reading *out)
{
    const struct tv_profile *const profile = evidence->profile;
    const struct tv_declaration *const declared = evidence->declaration;
    const size_t mark = tv_profile_best_mark(profile);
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
                         !(evidence->is_partial || tv_evidence_has_two_marks(evidence));
    if (declared->given) return;

    const bool is_respelled = type->id == TV_FLOAT && (digits->signs & TV_HAS_EXTRA_DIGITS);
    if (is_open(evidence, mark)) {
        hold_as_text(evidence, profile->unit == '%' ? TV_TEXT_RANKED : TV_TEXT_OPEN, out);
        out->field.text.has_decimal_comma = mark == 1;
        out->field.text.unit = profile->unit;
    } else if (!has_one_spelling(digits) || is_respelled) {
        hold_as_text(evidence, profile->is_of_cells ? TV_TEXT_VERBATIM : TV_TEXT_VERBATIM_KEY, out);
        out->drops_marks = has_marks_to_drop(digits, mark) || mark == 1;
    }
}

static void read_as_bool(const struct tv_evidence *evidence, struct tv_reading *out)
{
    const unsigned styles = evidence->profile->bool_styles;
    out->field.type.id = TV_BOOL;
    if (styles == TV_BOOL_UPPER) out->field.spelling.layout = "TRUE";
    if (styles == TV_BOOL_TITLE) out->field.spelling.layout = "True";
    if (!out->is_declared && (styles & (styles - 1))) hold_as_text(evidence, TV_TEXT_VERBATIM, out);
}

/* Whether one layout prints every value as it was written. */
static bool has_one_layout(const struct tv_profile *profile)
{
    const unsigned style = profile->stamp_style, names = TV_STAMP_LONG_NAME | TV_STAMP_SHORT_NAME;
    return !(style & profile->lacking_style) && !(style & (style / TV_STAMP_PADDED)) &&
           (style & names) != names && !(style & TV_STAMP_ODD_FORM) && !profile->offsets_differ &&
           has_one_spelling(&profile->fractions);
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
    out->order = tv_profile_count_orders(profile) > 1 ? TV_YMD : tv_profile_best_order(profile);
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
    if (declared == TV_NULL && !has_one_layout(profile)) hold_as_text(evidence, TV_TEXT_VERBATIM, out);
    return layout != NULL;
}

/* Bytes order times of day only if all have an hour of two digits, from 00 to 23. */
static bool is_unordered_clocks(const struct tv_profile *profile)
{
    const unsigned unpadded_hour = TV_STAMP_UNPADDED << 3;
    return tv_profile_allows_clocks(profile) && (profile->stamp_style & (unpadded_hour | TV_STAMP_12_HOURS));
}

static bool read_as_clock(struct tv_arena *arena, const struct tv_evidence *evidence, struct tv_reading *out)
{
    const struct tv_profile *const profile = evidence->profile;
    TV_AUTO_BYTES struct tv_bytes layout = {0};
    tv_clock_layout(&layout, profile->stamp_style, profile->fractions.most_decimals > 0);
    out->field.type = (struct tv_type){.id = TV_TIME, .scale = profile->fractions.most_decimals};
    out->field.spelling = spell_decimals(&profile->fractions);
    out->field.spelling.layout = tv_bytes_keep(&layout, arena);
    hold_as_text(evidence, TV_TEXT_RANKED, out);
    return out->field.spelling.layout != NULL;
}

static bool is_numbers(const struct tv_evidence *evidence)
{
    const struct tv_profile *const profile = evidence->profile;
    const size_t mark = tv_profile_best_mark(profile);
    if (!tv_profile_allows_mark(profile, mark) || tv_evidence_has_two_marks(evidence)) return false;
    return !profile->witnesses[TV_OTHER_UNIT].place && !(profile->witnesses[TV_FLOAT_CHANGES].place &&
                                                         number_type(&profile->numbers[mark]).id == TV_FLOAT);
}

/* Int stands for any number, date for a date or time, and time for times of day. */
static enum tv_type_id infer_kind(const struct tv_evidence *evidence)
{
    const struct tv_profile *const profile = evidence->profile;
    if (!profile->witnesses[TV_FIRST_VALUE].place) {
        const bool has_text =
            !profile->na_is_null &&
            (evidence->quotes_without_need ? profile->has_other_null_word : profile->has_null_word);
        return has_text || evidence->is_partial ? TV_STR : TV_NULL;
    }
    if (evidence->json_kinds & TV_JSON_ARRAY) return TV_STR;
    if (!(profile->bool_styles & TV_NOT_BOOL))
        return evidence->json_kinds & TV_JSON_STRING || profile->has_lookalikes ? TV_STR : TV_BOOL;
    if (tv_profile_count_orders(profile) == 1) return TV_DATE;
    if (is_unordered_clocks(profile)) return TV_TIME;
    /* A JSON string says that NA is no null. */
    if ((evidence->json_kinds & TV_JSON_STRING) && profile->has_null_word) return TV_STR;
    return is_numbers(evidence) ? TV_INT : TV_STR;
}

static void read_as_text(const struct tv_evidence *evidence, struct tv_reading *out)
{
    const struct tv_profile *const profile = evidence->profile;
    out->field.type.id = TV_STR;
    out->nulls_na = profile->na_is_null;
    out->field.nullable |= profile->na_is_null && !evidence->declaration->never_null;
    if (!out->is_declared && evidence->json_kinds == TV_JSON_ARRAY) {
        out->field.text.list = tv_list_of_nulls; /* until the reader puts in the shape that it has found */
        return;
    }
    if (out->is_declared || profile->is_prose || !profile->witnesses[TV_FIRST_VALUE].place) return;
    out->is_close = tv_text_stats_is_close(&profile->stats);
    if (tv_profile_count_orders(profile) > 1 || tv_evidence_has_two_marks(evidence))
        out->field.text.kind = TV_TEXT_UNSETTLED;
    else if (tv_text_stats_misleads(&profile->stats))
        out->field.text.kind = TV_TEXT_UNORDERED;
    else if ((out->field.text.scale = tv_text_stats_common_width(&profile->stats)))
        out->field.text.kind = TV_TEXT_ALIGNED;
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
    bool ok = true;
    if (is_text)
        read_as_text(evidence, out);
    else if (declared->layout)
        read_by_layout(evidence, out);
    else if (kind == TV_TIME && !declared->given)
        ok = read_as_clock(arena, evidence, out);
    else if (kind == TV_DATE || kind == TV_TIME)
        ok = read_as_stamp(arena, evidence, out);
    else if (kind == TV_BOOL)
        read_as_bool(evidence, out);
    else if (kind != TV_NULL)
        read_as_number(evidence, out);
    if (!declared->layout && (declared->spelling.kept || declared->spelling.layout))
        out->field.spelling = declared->spelling;
    if (declared->is_live) tv_reading_widen(evidence, out);

    const bool needs_cause = out->field.type.id == TV_STR && !out->field.text.list &&
                             !tv_field_is_verbatim(&out->field) && !declared->given && evidence->inputs &&
                             profile->witnesses[TV_FIRST_VALUE].place;
    return ok && (!needs_cause || tv_text_find_cause(arena, evidence, &out->field.text));
}

bool tv_reading_equal(const struct tv_reading *a, const struct tv_reading *b)
{
    return tv_type_equal(&a->field.type, &b->field.type) &&
           tv_text_facts_pack(&a->field.text) == tv_text_facts_pack(&b->field.text) &&
           tv_spelling_equal(&a->field.spelling, &b->field.spelling) && a->decimal_mark == b->decimal_mark &&
           a->order == b->order && a->drops_marks == b->drops_marks && a->is_close == b->is_close;
}
