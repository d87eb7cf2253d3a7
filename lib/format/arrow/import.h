/* From Arrow arrays to vectors. No offset, length or index is trusted. */
#ifndef TV_FORMAT_ARROW_IMPORT_H
#define TV_FORMAT_ARROW_IMPORT_H

#include "format/arrow/fields.h"

struct tv_arrow_buffer {
    const char *bytes;
    size_t size; /* SIZE_MAX where the C data interface does not tell */
};

struct tv_arrow_array {
    size_t offset; /* of the first row, with those of the structs around it */
    size_t n_rows;
    bool has_nulls;
    size_t n_buffers;
    const struct tv_arrow_buffer *buffers;
    /* Keeps the buffers, each of which TV_PADDING follows. If NULL, neither holds, and text is copied. */
    struct tv_shared *owner;
    struct tv_vector *dictionary; /* for a coded node */
};

/* The arrays of one record batch, by node. Only those of columns that the schema gives a type are read. */
struct tv_arrow_records {
    const struct tv_arrow_fields *fields;
    const struct tv_schema *schema;
    const struct tv_arrow_array *arrays;
    size_t first_row; /* the rows to push */
    size_t end_row;
    uint64_t n_before; /* rows in earlier record batches */
    size_t index;      /* of this one, for messages */
    const char *input_name;
};

TV_MUST_CHECK tv_status tv_arrow_push(const struct tv_arrow_records *records, size_t batch_rows,
                                      const struct tv_read_hints *hints, struct tv_receiver *next,
                                      struct tv_error *err);

/* The values of a coded node's dictionary: flat, perhaps empty or with nulls. Release *out even on
 * failure. */
TV_MUST_CHECK tv_status tv_arrow_import_dictionary(const struct tv_arrow_fields *fields, size_t node,
                                                   const struct tv_arrow_array *array, size_t n_values,
                                                   struct tv_vector **out, struct tv_error *err);
/* Makes a node's column a factor, whose levels are those of these text values that are not null. */
TV_MUST_CHECK tv_status tv_arrow_set_levels(struct tv_arena *arena, struct tv_arrow_fields *fields,
                                            size_t node, const struct tv_vector *values,
                                            struct tv_error *err);

#endif
