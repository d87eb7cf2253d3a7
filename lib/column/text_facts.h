/* Text columns that stand for numbers, dates or bools, or that came close to it. */
#ifndef TV_COLUMN_TEXT_FACTS_H
#define TV_COLUMN_TEXT_FACTS_H

#include "column/schema.h"

static inline enum tv_text_kind tv_field_text_kind(const struct tv_field *field)
{
    return field->type.id == TV_STR ? field->text.kind : TV_TEXT_PLAIN;
}

/* Whether format/text/values.h can read the text as values. */
static inline bool tv_field_has_values(const struct tv_field *field)
{
    return tv_field_text_kind(field) >= TV_TEXT_RANKED;
}

/* Whether users know the column by the type of its values, and not as text. */
static inline bool tv_field_is_verbatim(const struct tv_field *field)
{
    return tv_field_text_kind(field) >= TV_TEXT_VERBATIM;
}

/* Whether the column came close to being numbers or dates. */
static inline bool tv_field_is_near_miss(const struct tv_field *field)
{
    return field->type.id == TV_STR && (field->text.hint || field->text.kind != TV_TEXT_PLAIN);
}

/* Whether only its values can tell if bytes give its order: see exec/cut_order.h. */
static inline bool tv_field_is_cut(const struct tv_field *field)
{
    return field->type.id == TV_STR && field->text.is_cut;
}

/* The field of the values that the text stands for, or else the field itself. */
struct tv_field tv_field_of_values(const struct tv_field *field);
/* The field as users know it. */
struct tv_field tv_field_shown(const struct tv_field *field);
/* The name of that type, or "list". */
const char *tv_field_type_name(const struct tv_field *field);
/* Makes a field of values one of text that stands for them. */
void tv_field_hold_as_text(struct tv_field *field, enum tv_text_kind kind);

/* The facts of text that is made from the field's by replacing or cutting out some of it. */
struct tv_text_facts tv_text_facts_after_edit(const struct tv_field *field);
/* The same for a piece that may be numbers or dates though the whole is not. */
struct tv_text_facts tv_text_facts_of_piece(const struct tv_field *field);

/* Fails if two texts of one number could be two codes, as 3.1 and 3.10 could. */
TV_MUST_CHECK tv_status tv_check_key_spellings(const char *key, const tv_str *first, const tv_str *other,
                                               struct tv_error *err);
/* Adds to a type-mismatch just started why this column is text, if it remembers. Returns the status. */
tv_status tv_field_explain_text(const struct tv_field *field, struct tv_error *err);
/* Fails if the column has no order but that of its bytes, and that would mislead. */
TV_MUST_CHECK tv_status tv_field_check_order(const struct tv_field *field, struct tv_error *err);

/* The facts without their texts, as stored. Unpacking says false for a word that no packing gives. */
uint64_t tv_text_facts_pack(const struct tv_text_facts *facts);
bool tv_text_facts_unpack(uint64_t word, struct tv_text_facts *facts);

#endif
