/* What other writers of JSON share with that of tables. */
#ifndef TV_FORMAT_JSON_WRITER_H
#define TV_FORMAT_JSON_WRITER_H

#include "base/bytes.h"
#include "column/schema.h"

struct tv_dialect;

/* Appends UTF-8 text as a string, with its quotes. */
void tv_json_add_string(struct tv_bytes *out, const char *text, size_t n_bytes);

/* Appends a value that is not null. `scratch` is for its own use. */
void tv_json_add_value(struct tv_bytes *out, const struct tv_field *field, const union tv_cell *cell,
                       struct tv_bytes *scratch);

/* Sets how a dialect prints values. */
void tv_json_spell_values(struct tv_dialect *dialect);

#endif
