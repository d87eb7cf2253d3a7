/* The items of COLS that choose by something other than a name: is(TYPE), matches(REGEX) and at(N). */
#ifndef TV_COLUMN_SELECTORS_H
#define TV_COLUMN_SELECTORS_H

#include "column/schema.h"

/* Whether an item is written as one of them. */
bool tv_is_selector(const char *item);

/* Sets chosen[i] for each column that it chooses, which may be none. While a type that it needs is open, the
 * status is TV_SCHEMA_UNKNOWN. */
TV_MUST_CHECK tv_status tv_selector_apply(struct tv_arena *scratch, const char *item,
                                          const struct tv_schema *schema, bool *chosen, struct tv_error *err);

#endif
