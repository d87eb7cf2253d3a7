/* Encodes one column of a row group as Parquet pages. */
#ifndef TV_FORMAT_PARQUET_ENCODE_H
#define TV_FORMAT_PARQUET_ENCODE_H

#include "format/columnar/compress.h"
#include "format/columnar/outgoing.h"
#include "format/parquet/levels.h"

#define TV_PQ_MAX_BOUND_BYTES 64
#define TV_PQ_DECIMAL_BYTES 16

struct tv_pq_bound {
    size_t size;
    char bytes[TV_PQ_MAX_BOUND_BYTES];
};

/* What the footer must say of a chunk. */
struct tv_pq_summary {
    size_t n_bytes;
    size_t n_plain_bytes;
    size_t n_dictionary_bytes; /* 0 without one */
    size_t n_entries;
    size_t n_nulls;
    size_t n_nans;
    bool has_wide_values; /* a dec of more than 18 digits */
    bool has_bounds;
    struct tv_pq_bound min, max;
};

/* Parquet has no unit of seconds. */
static inline uint8_t tv_pq_time_scale(const struct tv_type *type)
{
    return tv_time_unit_scale(TV_MAX(type->scale, 1));
}

/* The values of one leaf. */
struct tv_pq_values {
    const struct tv_field *field;
    struct tv_array *array;            /* its vector is flat, and may be replaced */
    const struct tv_pq_levels *levels; /* NULL for a column of the table */
    struct tv_pq_depth depth;
};

/* Appends their pages. */
TV_MUST_CHECK tv_status tv_pq_encode_chunk(const struct tv_pq_values *values, enum tv_codec codec,
                                           struct tv_bytes *scratch, struct tv_bytes *out,
                                           struct tv_pq_summary *summary, struct tv_error *err);

#endif
