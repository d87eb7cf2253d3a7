/* File names made from values, as 'out/{region}.csv'. */
#ifndef TV_DATASET_TEMPLATE_H
#define TV_DATASET_TEMPLATE_H

#include "base/bytes.h"
#include "column/schema.h"

/* Text, then the field whose value follows it; the last piece has TV_NO_COLUMN. */
struct tv_template {
    const struct tv_schema *fields;
    struct tv_template_piece {
        const char *text;
        size_t n_bytes;
        size_t field;
        bool is_hive_value; /* it makes a whole folder's name with the NAME= before it */
        bool is_hive_key;   /* and that NAME is the field's own */
    } * pieces;
};

/* Each {name} must be one of `fields`, and each of those must appear. */
TV_MUST_CHECK tv_status tv_template_parse(struct tv_arena *arena, const char *text,
                                          const struct tv_schema *fields, struct tv_template *out,
                                          struct tv_error *err);

/* Whether reading the files by their folder gives this field's value back. */
bool tv_template_has_hive_key(const struct tv_template *template, size_t field);

/* Appends the name for a value of each field, NULL being null. Values are escaped, so that no two look alike
 * and none can name another folder. */
void tv_template_fill(const struct tv_template *template, const union tv_cell *const *values,
                      struct tv_bytes *out);

/* The folder before the first value, which is empty or ends in a slash, and a glob for all names in it. False
 * without memory. */
TV_MUST_CHECK bool tv_template_glob(const struct tv_template *template, struct tv_arena *arena,
                                    const char **folder, const char **pattern);

#endif
