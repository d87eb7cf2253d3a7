/* Inside a key table: the entries, and three indexes over them. */
#ifndef TV_KEYS_TABLE_TABLE_H
#define TV_KEYS_TABLE_TABLE_H

#include "column/records.h"
#include "keys/key_table.h"
#include "keys/mix.h"

/* A balanced tree of the entries that found no slot, so that colliding keys cost O(log n). */
struct tv_overflow {
    struct tv_overflow_node {
        uint32_t children[2];
        uint32_t level;
        uint32_t id;
    } * nodes; /* node 0 stands for none */
    size_t n_nodes;
    size_t capacity;
    uint32_t root;
};

/* Open addressing. A slot is a hash's top half above an id, or 0; the hash's top bits choose the slot. */
struct tv_hashed_index {
    uint64_t *slots;
    unsigned n_bits;
    uint64_t n_collisions;
    struct tv_overflow overflow;
};

/* For one integer key whose values lie close: an id, plus 1, for each value from `base` on. */
struct tv_direct_index {
    uint32_t *ids;
    int64_t base;
    size_t span;
    uint32_t null_id; /* plus 1 */
    int64_t least;    /* of all keys so far */
    int64_t greatest;
    bool had_no_news;   /* in the last rows, so the next are first tried without adding any */
    size_t given_up_at; /* the number of entries then */
};

/* For keys that are all dictionaries or small integers: an id for each combination of their codes, while they
 * stay the same. */
struct tv_code_index {
    uint64_t *dictionaries;
    uint32_t *ids;
};

struct tv_key_table {
    struct tv_records entries;     /* by id */
    struct tv_hashed_index hashed; /* only one of these two is in use */
    struct tv_direct_index direct;
    struct tv_code_index coded;
};

static inline uint64_t *tv_key_entry(const struct tv_key_table *table, size_t id)
{
    return (uint64_t *)(table->entries.bytes + id * table->entries.stride);
}

/* overflow.c */
int tv_entry_compare(const struct tv_key_table *table, const uint64_t *a, const uint64_t *b);
TV_MUST_CHECK bool tv_overflow_insert(struct tv_key_table *table, uint32_t id);
uint32_t tv_overflow_find(const struct tv_key_table *table, const uint64_t *row);

/* hashed.c */
TV_MUST_CHECK tv_status tv_hashed_insert(struct tv_key_table *table, struct tv_vector *const *keys,
                                         size_t n_rows, uint32_t *ids, struct tv_error *err);
TV_MUST_CHECK tv_status tv_hashed_find(const struct tv_key_table *table, struct tv_vector *const *keys,
                                       size_t n_rows, uint32_t *ids, struct tv_error *err);
void tv_hashed_release(struct tv_hashed_index *index);

/* direct.c: for a flat key, whose entry is its value and then, once there has been one, whether it is null */
/* Makes the index cover these rows, or gives it up if the values lie too far apart. */
TV_MUST_CHECK bool tv_direct_prepare(struct tv_key_table *table, const struct tv_vector *key, size_t n_rows);
TV_MUST_CHECK tv_status tv_direct_insert(struct tv_key_table *table, const struct tv_vector *key,
                                         size_t n_rows, uint32_t *ids, struct tv_error *err);
void tv_direct_find(const struct tv_key_table *table, const struct tv_vector *key, size_t n_rows,
                    uint32_t *ids);

#endif
