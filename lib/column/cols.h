/* COLS: a comma-separated list of names, ranges a:c, globs v*, the selectors of column/selectors.h and
 * exceptions !x, where backticks quote a name. */
#ifndef TV_COLUMN_COLS_H
#define TV_COLUMN_COLS_H

#include "base/bytes.h"
#include "column/schema.h"

/* The columns that the list names, in its order and each once. An item that chooses nothing is an error. */
TV_MUST_CHECK tv_status tv_cols_resolve(struct tv_arena *arena, const char *cols,
                                        const struct tv_schema *schema, struct tv_columns *out,
                                        struct tv_error *err);
/* The same, for many lists in one schema. */
TV_MUST_CHECK tv_status tv_cols_resolve_in(struct tv_arena *arena, const char *cols,
                                           const struct tv_name_index *index, struct tv_columns *out,
                                           struct tv_error *err);

/* The length of the text before the first of `stops` that lies outside backticks and parentheses (and, inside
 * parentheses or after an `=`, outside quotes); the whole length if there is none. */
size_t tv_cols_span(const char *text, const char *stops);
/* Whether an item is an exception, whose meaning depends on the items around it. */
bool tv_cols_has_exception(const char *text);
/* One item as a name: trimmed, and without its backticks. NULL without memory. */
TV_MUST_CHECK char *tv_cols_unquote(struct tv_arena *arena, const char *item, size_t n_bytes);
/* Appends a name so that it reads back as that one item. */
void tv_cols_quote(struct tv_bytes *out, const char *name);

#endif
