/* The keys that one thread has met, by their flattened names, each with its values in the current piece. */
#ifndef TV_FORMAT_JSON_KEYS_H
#define TV_FORMAT_JSON_KEYS_H

#include "base/arena.h"
#include "format/json/items.h"

#define TV_JSON_MAX_KEYS ((size_t)100000)
#define TV_JSON_MAX_NAME_BYTES ((size_t)1024)

/* A value that is not null. Its row is counted within the piece. */
struct tv_json_value {
    struct tv_span span;
    uint32_t row;
};

/* What a survey learns of a key. */
struct tv_json_facts {
    uint64_t first_offset; /* in the input */
    uint64_t n_values;
    unsigned kinds; /* of enum tv_json_kind */
    bool has_members;
    bool has_null;
    const char *path; /* where it was first met, with no object nullable */
    struct tv_json_tree arrays;
    struct tv_profile profile;
};

struct tv_json_key {
    /* Records mostly repeat their keys in order, so the next key is guessed and compared as it was last
     * written, from after the comma or brace to the start of its value. */
    char lead[TV_JSON_END_BYTES];
    uint32_t lead_bits; /* one for each of its bytes */
    uint32_t lead_lines;
    size_t lead_bytes;
    const struct tv_json_key *parent; /* that it then had; NULL if there is no lead */
    struct tv_json_key *next;

    uint64_t last_record; /* in which it was met, to find a repeat */
    bool wanted;
    unsigned allowed_kinds;
    struct tv_json_value *values;
    size_t n_values;
    size_t capacity;
    size_t n_prepared; /* values up to this many need no more room, and the key is listed as filled */
    struct tv_json_key *next_filled;

    const char *name;
    size_t name_bytes;
    size_t column; /* or TV_NO_COLUMN */
    struct tv_json_facts facts;
};

/* A zeroed one is empty and ready. */
struct tv_json_keys {
    struct tv_arena arena;
    size_t count;
    struct tv_json_key **at; /* in order of addition */
    size_t n_slots;
    struct tv_json_key **slots;
    uint64_t seed;
    struct tv_json_items items;
};

struct tv_json_key *tv_json_keys_find(const struct tv_json_keys *keys, const char *name, size_t n_bytes);
/* Adds a name that is not there yet. NULL without memory. */
TV_MUST_CHECK struct tv_json_key *tv_json_keys_add(struct tv_json_keys *keys, const char *name,
                                                   size_t n_bytes);
/* Leaves them empty. */
void tv_json_keys_release(struct tv_json_keys *keys);

/* The error for a key beyond TV_JSON_MAX_KEYS. */
tv_status tv_json_fail_keys(struct tv_error *err);

#endif
