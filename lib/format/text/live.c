#include "format/text/live.h"

#include "column/text_facts.h"

/* A whole number may be followed by fractions. What is computed from them shows no more zeros than they did.
 */
static void widen_exact(const struct tv_profile *profile, struct tv_field *values)
{
    const struct tv_digits *const digits = &profile->numbers[tv_profile_best_mark(profile)];
    if (values->type.scale > TV_FIXED_SCALE || digits->most_whole + TV_FIXED_SCALE > TV_DEC_MAX_DIGITS)
        return;
    values->type = (struct tv_type){.id = TV_DEC, .scale = TV_FIXED_SCALE, .wide = true};
    values->spelling = (struct tv_spelling){
        .kept = true, .min_decimals = digits->fewest_decimals, .float_like = true, .is_fixed_point = true};
}

static void widen_time(struct tv_field *values)
{
    if (!values->spelling.kept) values->spelling.min_decimals = values->type.scale;
    values->spelling.kept = true;
    values->type.scale = TV_TIME_MAX_SCALE;
}

/* Nothing shows whether numbers will come, which bytes would put in a wrong order. */
static void doubt_order(struct tv_field *field)
{
    field->text = (struct tv_text_facts){.kind = TV_TEXT_UNORDERED,
                                         .cause = "it has no value in the row that decides under --live",
                                         .hint = "give its type with --type"};
}

void tv_reading_widen(const struct tv_evidence *evidence, struct tv_reading *reading)
{
    const struct tv_declaration *const declared = evidence->declaration;
    struct tv_field *const field = &reading->field;
    if (declared->given) {
        if (declared->id == TV_DEC && !declared->has_scale) widen_exact(evidence->profile, field);
        if (declared->id == TV_TIME && !declared->layout) widen_time(field);
        return;
    }
    if (!evidence->profile->witnesses[TV_FIRST_VALUE].place) doubt_order(field);
    struct tv_field values = tv_field_of_values(field);
    if (values.type.id == TV_STR || (!tv_type_is_number(&values.type) && values.type.id != TV_BOOL &&
                                     values.type.id != TV_DATE && values.type.id != TV_TIME))
        return;
    if (values.type.id == TV_INT || values.type.id == TV_DEC) widen_exact(evidence->profile, &values);
    if (values.type.id == TV_TIME) widen_time(&values);

    const struct tv_text_facts facts = field->text;
    const bool is_number = tv_type_is_number(&values.type);
    const bool is_open = tv_field_has_values(field) && !tv_field_is_verbatim(field);
    *field = values;
    tv_field_hold_as_text(field, is_open ? facts.kind : is_number ? TV_TEXT_VERBATIM_KEY : TV_TEXT_VERBATIM);
    field->text.date_order = (uint8_t)reading->order;
    field->text.has_decimal_comma = facts.has_decimal_comma;
    field->text.unit = facts.unit;
    /* Text that may be codes stays text whatever comes, and fails only a use as numbers. */
    reading->checks_values = !is_open;
    reading->keeps_words = is_open && (evidence->json_kinds & TV_JSON_STRING);
    if (!is_open && is_number) reading->drops_marks |= reading->decimal_mark == ',' || reading->allows_groups;
}
