/* What a text column remembers about why it is text. */
#ifndef TV_COLUMN_TEXT_CAUSE_H
#define TV_COLUMN_TEXT_CAUSE_H

#include "column/schema.h"

/* Starts the hint of a column of dates that do not show which part is the day. */
#define TV_LAYOUT_HINT "give the layout, as"

/* Whether the column came close to being numbers or dates. Plain words have a cause, but no remedy. */
static inline bool tv_field_is_near_miss(const struct tv_field *field)
{
    return field->type.id == TV_STR && field->text_cause && field->text_hint;
}

static inline bool tv_field_lacks_layout(const struct tv_field *field)
{
    return tv_field_is_near_miss(field) &&
           strncmp(field->text_hint, TV_LAYOUT_HINT, strlen(TV_LAYOUT_HINT)) == 0;
}

#endif
