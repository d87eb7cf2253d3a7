#include "column/unify.h"

#include "column/shape.h"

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
        tv_spelling_inherit(&into->spelling, &other->spelling);
    else if (into->type.id != other->type.id || !tv_spelling_equal(&into->spelling, &other->spelling))
        into->spelling = (struct tv_spelling){0};
    into->type = type;
    return true;
}

/* Whether one reading serves text that stands for values, and those of another column as they print. */
static bool are_read_alike(const struct tv_text_facts *a, const struct tv_field *other)
{
    const struct tv_text_facts *const b = &other->text;
    if (is_number(other)) return !a->has_decimal_comma || other->type.id == TV_INT;
    return a->kind == b->kind && a->has_decimal_comma == b->has_decimal_comma &&
           (!a->unit || !b->unit || a->unit == b->unit);
}

/* Lists stay such if one's shape covers the other's. */
static const struct tv_shape *common_list(const struct tv_shape *a, const struct tv_shape *b)
{
    if (!a || !b) return NULL;
    return tv_shape_covers(a, b) ? a : tv_shape_covers(b, a) ? b : NULL;
}

/* `other` is text, or numbers beside text that may be such. */
static void unify_texts(struct tv_field *into, const struct tv_field *other)
{
    const struct tv_text_facts ours = into->text, *const theirs = &other->text;
    struct tv_field values = tv_field_of_values(into);
    const struct tv_field other_values = tv_field_of_values(other);
    if (tv_field_has_values(into) && are_read_alike(&ours, other) && unify_values(&values, &other_values)) {
        tv_field_hold_as_text(&values, ours.kind);
        *into = values;
        into->text.has_decimal_comma = ours.has_decimal_comma;
        into->text.unit = ours.unit ? ours.unit : theirs->unit;
    } else if (tv_field_has_values(into) && (tv_field_has_values(other) || is_number(other))) {
        into->text = (struct tv_text_facts){.kind = TV_TEXT_UNORDERED,
                                            .cause = "it joins columns with different units or decimal marks",
                                            .hint = "read each with parse_number(x) first"};
        return;
    } else if (tv_text_facts_pack(&ours) != tv_text_facts_pack(theirs)) {
        const enum tv_text_kind most = TV_MAX(ours.kind, theirs->kind);
        const bool is_in_order = most <= TV_TEXT_ALIGNED && TV_MIN(ours.kind, theirs->kind) == TV_TEXT_PLAIN;
        into->text = (struct tv_text_facts){.kind = is_in_order                 ? TV_TEXT_PLAIN
                                                    : most == TV_TEXT_UNSETTLED ? most
                                                                                : TV_TEXT_UNORDERED};
        into->text.is_cut = is_in_order && (ours.is_cut || theirs->is_cut);
    }
    const struct tv_text_facts *const explained =
        !ours.cause || (!ours.hint && theirs->hint) ? theirs : &ours;
    into->text.cause = explained->cause;
    into->text.hint = explained->hint;
    into->text.list = common_list(ours.list, theirs->list);
}

static void take_nulls(struct tv_field *into, const struct tv_field *other)
{
    into->nullable |= other->nullable;
    if (into->type.id != TV_NULL) return;
    into->type = other->type;
    into->spelling = other->spelling;
    into->text = other->text;
    if (!into->path) into->path = other->path;
}

static bool is_open_beside_number(const struct tv_field *text, const struct tv_field *number)
{
    return tv_field_text_kind(text) == TV_TEXT_OPEN && is_number(number);
}

bool tv_field_unify(struct tv_field *into, const struct tv_field *other)
{
    if (into->type.id == TV_NULL || other->type.id == TV_NULL) {
        take_nulls(into, other);
        return true;
    }
    /* Text that may be numbers is those beside a number. */
    const bool are_open = is_open_beside_number(into, other) || is_open_beside_number(other, into);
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
    const bool have_one_order =
        tv_field_is_verbatim(a) && tv_field_is_verbatim(b) && a->text.date_order == b->text.date_order;
    return id == tv_field_shown(b).type.id && (have_one_order || (has_iso_dates(a) && has_iso_dates(b)));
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
    if (is_open_beside_number(other, into)) {
        *into = *other;
        into->name = first.name;
        into->origin = first.origin;
        other = &first;
    }
    if (is_open_beside_number(into, other)) {
        unify_texts(into, other);
        into->nullable |= other->nullable;
        return true;
    }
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
