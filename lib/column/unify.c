#include "column/unify.h"

static bool is_text(const struct tv_field *field)
{
    return tv_field_shown(field).type.id == TV_STR || field->type.id == TV_FACTOR;
}

static bool is_number(const struct tv_field *field)
{
    const struct tv_type type = tv_field_shown(field).type;
    return tv_type_is_number(&type);
}

static bool unify_values(struct tv_field *into, const struct tv_field *other)
{
    struct tv_type type;
    if (!tv_type_unify(&into->type, &other->type, &type)) return false;
    if (type.id == TV_DEC && (into->spelling.float_like || other->spelling.float_like))
        into->spelling = TV_FLOAT_LIKE_SPELLING;
    else if (into->type.id != other->type.id || !tv_spelling_equal(&into->spelling, &other->spelling))
        into->spelling = (struct tv_spelling){0};
    into->type = type;
    return true;
}

static void unify_texts(struct tv_field *into, const struct tv_field *other)
{
    const struct tv_text_facts ours = into->text, *const theirs = &other->text;
    const bool read_alike = tv_field_has_values(into) && ours.kind == theirs->kind &&
                            ours.has_decimal_comma == theirs->has_decimal_comma;
    struct tv_field values = tv_field_of_values(into);
    const struct tv_field other_values = tv_field_of_values(other);
    if (read_alike && unify_values(&values, &other_values)) {
        tv_field_hold_as_text(&values, ours.kind);
        *into = values;
        into->text.has_decimal_comma = ours.has_decimal_comma;
    } else if (tv_text_facts_pack(&ours) != tv_text_facts_pack(theirs)) {
        const enum tv_text_kind most = TV_MAX(ours.kind, theirs->kind);
        const bool is_in_order = most == TV_TEXT_ALIGNED && TV_MIN(ours.kind, theirs->kind) == TV_TEXT_PLAIN;
        into->text = (struct tv_text_facts){.kind = is_in_order                 ? TV_TEXT_PLAIN
                                                    : most == TV_TEXT_UNSETTLED ? most
                                                                                : TV_TEXT_UNORDERED};
    }
    const struct tv_text_facts *const explained =
        !ours.cause || (!ours.hint && theirs->hint) ? theirs : &ours;
    into->text.cause = explained->cause;
    into->text.hint = explained->hint;
}

static void take_nulls(struct tv_field *into, const struct tv_field *other)
{
    into->nullable |= other->nullable;
    if (into->type.id != TV_NULL) return;
    into->type = other->type;
    into->spelling = other->spelling;
    into->text = other->text;
}

bool tv_field_unify(struct tv_field *into, const struct tv_field *other)
{
    if (into->type.id == TV_NULL || other->type.id == TV_NULL) {
        take_nulls(into, other);
        return true;
    }
    /* Text that may be numbers is those beside a number. */
    const bool are_open = (into->text.kind == TV_TEXT_OPEN && is_number(other)) ||
                          (other->text.kind == TV_TEXT_OPEN && is_number(into));
    struct tv_field ours = are_open ? tv_field_of_values(into) : tv_field_shown(into);
    const struct tv_field theirs = are_open ? tv_field_of_values(other) : tv_field_shown(other);
    if (ours.type.id == TV_STR && theirs.type.id == TV_STR) {
        unify_texts(&ours, &theirs);
    } else {
        if (!unify_values(&ours, &theirs)) return false;
        ours.text = (struct tv_text_facts){0};
    }
    *into = ours;
    into->nullable |= other->nullable;
    return true;
}

static bool has_iso_dates(const struct tv_field *field)
{
    const char *const layout = field->spelling.layout;
    return !layout || strncmp(layout, "%Y-%m-%d", strlen("%Y-%m-%d")) == 0;
}

/* Whether text with the values of both reads back as those values. */
static bool can_share_text(const struct tv_field *a, const struct tv_field *b)
{
    const enum tv_type_id id = tv_field_shown(a).type.id;
    if (id != TV_DATE && id != TV_TIME) return true;
    const bool are_read_alike =
        tv_field_is_verbatim(a) && tv_field_is_verbatim(b) && a->text.date_order == b->text.date_order;
    return id == tv_field_shown(b).type.id && (are_read_alike || (has_iso_dates(a) && has_iso_dates(b)));
}

/* An int prints as a dec does that is trimmed to no decimals. */
static struct tv_spelling spelling_of(const struct tv_field *field)
{
    return field->type.id == TV_INT ? (struct tv_spelling){.kept = true} : field->spelling;
}

static bool was_typed(const struct tv_field *field)
{
    if (tv_field_is_verbatim(field) || !is_number(field)) return true;
    return spelling_of(field).kept && !field->spelling.float_like;
}

bool tv_field_stack(struct tv_field *into, const struct tv_field *other)
{
    const struct tv_field first = *into;
    if (!tv_field_unify(into, other)) return false;
    if (first.type.id == TV_NULL || other->type.id == TV_NULL || is_text(&first) || is_text(other))
        return true;

    const struct tv_spelling ours = spelling_of(&first), theirs = spelling_of(other);
    const enum tv_text_kind kind = TV_MAX(tv_field_text_kind(&first), tv_field_text_kind(other));
    const bool are_typed = was_typed(&first) && was_typed(other);
    if (kind < TV_TEXT_VERBATIM && tv_spelling_equal(&ours, &theirs)) {
        if (is_number(into) && into->type.id != TV_INT && are_typed) into->spelling = ours;
    } else if ((are_typed || kind >= TV_TEXT_VERBATIM) && can_share_text(&first, other)) {
        tv_field_hold_as_text(into, TV_MAX(kind, TV_TEXT_VERBATIM));
        into->text.date_order = TV_MAX(first.text.date_order, other->text.date_order);
    }
    return true;
}
