/* Finds a schema's columns for thousands of expressions, which a search for each would make quadratic. */
#ifndef TV_COLUMN_LOOKUP_H
#define TV_COLUMN_LOOKUP_H

#include "column/schema.h"

/* One that has only its schema searches, and needs no release. The schema may gain columns. */
struct tv_lookup {
    const struct tv_schema *schema;
    struct tv_name_index names;
    uint64_t *by_id; /* ids above places, in order */
};

/* Indexes the schema if so many uses pay for that. Release the look-up even if this fails. */
TV_MUST_CHECK bool tv_lookup_init(struct tv_lookup *lookup, const struct tv_schema *schema, size_t n_uses);
void tv_lookup_release(struct tv_lookup *lookup);
#define TV_AUTO_LOOKUP __attribute__((cleanup(tv_lookup_release)))

/* As tv_schema_place and tv_schema_index. */
size_t tv_lookup_place(const struct tv_lookup *lookup, tv_column_id id);
size_t tv_lookup_name(const struct tv_lookup *lookup, const char *name);

#endif
