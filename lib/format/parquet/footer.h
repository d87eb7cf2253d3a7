/* A Parquet file's footer: its columns, and where each row group keeps them. */
#ifndef TV_FORMAT_PARQUET_FOOTER_H
#define TV_FORMAT_PARQUET_FOOTER_H

#include "format/columnar/stored.h"
#include "format/parquet/levels.h"
#include "format/parquet/spec.h"
#include "format/parquet/thrift.h"

#define TV_PQ_UNKNOWN UINT64_MAX

/* What Parquet knows of a column beyond its tv_stored. A list or map is one column of several leaves. */
struct tv_pq_leaf {
    size_t index;
    enum pq_type type;
    uint32_t max_level; /* the definition level of a value that is not null */
    uint32_t max_repetition;
    const struct tv_pq_depth *depths; /* of a list, by node */
    bool ordered;                     /* the footer vouches for the order of its statistics */
};

/* One column of one row group. */
struct tv_pq_chunk {
    uint64_t offset;
    uint64_t n_bytes;
    uint64_t n_plain_bytes; /* as the file says, unchecked */
    uint64_t codec;
    uint64_t n_values; /* with nulls and empty lists */
    uint64_t n_nulls;  /* this and n_nans may be TV_PQ_UNKNOWN */
    uint64_t n_nans;
    uint64_t n_distinct;   /* 0 if it is not stated */
    uint64_t bloom_offset; /* this and the next are 0 if there is none */
    uint64_t index_offset;
    uint32_t n_index_bytes;
    uint32_t encodings; /* a bit for each */
    bool elsewhere;     /* in another file, or encrypted */
    struct tv_binary min, max;
    struct tv_binary old_min, old_max; /* by signed comparison, whatever the type */
};

struct tv_pq_group {
    uint64_t n_before; /* rows in the groups before */
    uint64_t n_rows;
    struct tv_pq_chunk *chunks; /* by leaf */
};

/* See format/parquet/foreign.h. */
struct tv_pq_foreign {
    bool is_from_spark;
    bool has_julian_dates; /* and times of 64 bits */
    bool has_julian_int96;
    bool has_local_zone;
    bool is_from_arrow;
    struct tv_binary arrow_schema;
    struct tv_binary pandas;
};

struct tv_pq_file {
    struct tv_input *input;
    uint64_t footer_offset;
    size_t n_columns;
    size_t n_items; /* the values within lists, which follow the columns in both arrays */
    struct tv_stored *columns;
    struct tv_pq_leaf *leaves; /* by column */
    size_t n_leaves;
    size_t n_groups;
    struct tv_pq_group *groups;
    struct tv_pq_foreign foreign;
};

/* The input is seekable, and nothing of it has been consumed. Everything lives in the arena. */
TV_MUST_CHECK tv_status tv_pq_read_footer(struct tv_arena *arena, struct tv_input *input,
                                          struct tv_pq_file *file, struct tv_error *err);
/* Reads the footer's list of schema elements into the file's columns. */
TV_MUST_CHECK tv_status tv_pq_read_schema(struct tv_arena *arena, struct tv_scan *in, size_t n_elements,
                                          struct tv_pq_file *file, struct tv_error *err);

static inline const struct tv_pq_chunk *tv_pq_chunk(const struct tv_pq_file *file, size_t group,
                                                    size_t column)
{
    return &file->groups[group].chunks[file->leaves[column].index];
}

/* What the statistics say. The bounds are also the two rows of *holder, which the caller releases. */
TV_MUST_CHECK tv_status tv_pq_zone(const struct tv_pq_file *file, size_t group, size_t column,
                                   struct tv_zone *zone, struct tv_vector **holder, struct tv_error *err);

/* The same from other statistics of the column, such as a page's. */
TV_MUST_CHECK tv_status tv_pq_zone_of(const struct tv_pq_file *file, size_t column,
                                      const struct tv_pq_chunk *chunk, uint64_t n_rows, struct tv_zone *zone,
                                      struct tv_vector **holder, struct tv_error *err);
/* The same for all groups, with long text in the arena. */
TV_MUST_CHECK tv_status tv_pq_measure(const struct tv_pq_file *file, size_t column, struct tv_arena *arena,
                                      struct tv_zone *out, struct tv_error *err);

static inline uint64_t tv_pq_count_rows(const struct tv_pq_file *file)
{
    const struct tv_pq_group *const last = file->n_groups > 0 ? &file->groups[file->n_groups - 1] : NULL;
    return last ? last->n_before + last->n_rows : 0;
}

/* In lower case, or "unknown". */
const char *tv_pq_codec_name(uint64_t codec);

#endif
