/* Hive partitioning: a folder named KEY=VALUE gives that value to every row of the files below it. */
#ifndef TV_DATASET_HIVE_H
#define TV_DATASET_HIVE_H

#include "format/text/declare.h"

#define TV_MAX_HIVE_KEYS 64

struct tv_hive_key {
    struct tv_field field;
    struct tv_vector *values; /* flat, with a row for each path; null where the path lacks the key */
};

struct tv_hive_keys {
    size_t count;
    struct tv_hive_key *at; /* in the order in which the paths first have them */
};

/* Gives the keys as text. They go with the arena. */
TV_MUST_CHECK tv_status tv_hive_keys_find(struct tv_arena *arena, struct tv_strings paths,
                                          struct tv_hive_keys *out, struct tv_error *err);
/* Types a key as a column of CSV with these values would be typed. */
TV_MUST_CHECK tv_status tv_hive_key_type(struct tv_arena *arena, struct tv_hive_key *key,
                                         struct tv_strings paths, struct tv_strings null_words,
                                         const struct tv_declaration *declaration, enum tv_simd_level simd,
                                         struct tv_error *err);

/* Appends a value as a folder's name has it. NULL bytes stand for a null. */
void tv_hive_escape(struct tv_bytes *out, const char *bytes, size_t n_bytes);

#endif
