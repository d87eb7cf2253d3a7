#include "column/lookup.h"

#include "base/memory.h"

#include <stdlib.h>

#define FEWEST_INDEXED_USES 64

static int compare_words(const void *a, const void *b)
{
    return (tv_load_u64(a) > tv_load_u64(b)) - (tv_load_u64(a) < tv_load_u64(b));
}

bool tv_lookup_init(struct tv_lookup *lookup, const struct tv_schema *schema, size_t n_uses)
{
    *lookup = (struct tv_lookup){.schema = schema};
    if (n_uses < FEWEST_INDEXED_USES) return true;
    lookup->by_id = tv_alloc(schema->n_fields, sizeof *lookup->by_id);
    if (!lookup->by_id) return false;
    for (size_t i = 0; i < schema->n_fields; i++)
        lookup->by_id[i] = (uint64_t)schema->fields[i].id << 32 | i;
    qsort(lookup->by_id, schema->n_fields, sizeof *lookup->by_id, compare_words);
    return tv_name_index_init(&lookup->names, schema);
}

void tv_lookup_release(struct tv_lookup *lookup)
{
    tv_name_index_release(&lookup->names);
    tv_free(lookup->by_id);
    lookup->by_id = NULL;
}

size_t tv_lookup_place(const struct tv_lookup *lookup, tv_column_id id)
{
    const size_t n_indexed = lookup->names.schema.n_fields;
    size_t low = 0;
    for (size_t high = n_indexed; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (lookup->by_id[middle] >> 32 < id)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < n_indexed && lookup->by_id[low] >> 32 == id) return (uint32_t)lookup->by_id[low];
    for (size_t i = n_indexed; i < lookup->schema->n_fields; i++)
        if (lookup->schema->fields[i].id == id) return i;
    return TV_NO_COLUMN;
}

size_t tv_lookup_name(const struct tv_lookup *lookup, const char *name)
{
    const size_t place = tv_name_index_exact(&lookup->names, name);
    for (size_t i = lookup->names.schema.n_fields; place == TV_NO_COLUMN && i < lookup->schema->n_fields; i++)
        if (strcmp(lookup->schema->fields[i].name, name) == 0) return i;
    return place;
}
