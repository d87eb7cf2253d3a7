/* The field in which the values of two columns meet. Both functions make *into that field, or say false if
 * there is none. format/text/values.h converts the values. */
#ifndef TV_COLUMN_UNIFY_H
#define TV_COLUMN_UNIFY_H

#include "column/text_facts.h"

/* For values that are compared. It keeps a spelling that both share. */
bool tv_field_unify(struct tv_field *into, const struct tv_field *other);
/* For values that go on in one column. Each is still written as it was typed. */
bool tv_field_stack(struct tv_field *into, const struct tv_field *other);

#endif
