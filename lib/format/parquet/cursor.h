/* Decodes rows of a column chunk into vectors. Pages that hold none of those rows are never read. */
#ifndef TV_FORMAT_PARQUET_CURSOR_H
#define TV_FORMAT_PARQUET_CURSOR_H

#include "format/parquet/hybrid.h"
#include "format/parquet/pages.h"

/* What the threads that read one chunk share. Set the first members and leave the rest zero. */
struct tv_pq_open_chunk {
    size_t group;
    bool is_tested;        /* its pages have been held against a test, before any thread had it */
    pthread_mutex_t *lock; /* guards the rest, which the first cursor that needs it fills in */
    struct tv_pq_pages pages;
    struct tv_vector *dictionary;
};

/* Lists the pages, unless that has been done. */
TV_MUST_CHECK tv_status tv_pq_chunk_list(struct tv_pq_open_chunk *chunk, const struct tv_pq_file *file,
                                         size_t column, struct tv_error *err);
void tv_pq_chunk_release(struct tv_pq_open_chunk *chunk);

/* Set the first members and leave the rest zero, then attach it. */
struct tv_pq_cursor {
    const struct tv_pq_file *file;
    size_t column;
    enum tv_simd_level simd;
    struct tv_meter *meter;
    struct tv_bytes *scratch;

    struct tv_pq_open_chunk *chunk;
    bool is_listed;               /* the chunk's pages, as this thread knows */
    struct tv_vector *dictionary; /* the chunk's, once seen */
    uint64_t row;                 /* the next of the group */
    size_t next_page;
    size_t n_left; /* rows in the loaded page */
    struct tv_pq_loaded_page page;
    struct tv_recycled_buffer transcoded;
    struct tv_hybrid levels;
    struct tv_hybrid repetitions;
    struct tv_hybrid codes;  /* also bools */
    struct tv_scan plain;    /* the values, if they are not codes, as far as they are decompressed */
    struct tv_shared *owner; /* of those bytes */
};

/* Reads nothing yet. */
void tv_pq_cursor_attach(struct tv_pq_cursor *cursor, struct tv_pq_open_chunk *chunk);

/* Decodes the dictionary of a chunk that is listed, unless that has been done. */
TV_MUST_CHECK tv_status tv_pq_cursor_fetch_dictionary(struct tv_pq_cursor *cursor, struct tv_error *err);

/* Rows of a group: the `count` from `first` on, or those at these rising distances from it. */
struct tv_pq_rows {
    uint64_t first;
    const uint32_t *at;
    size_t count; /* at least 1 */
};

/* Is fastest if each call's rows follow the last one's. The caller releases *out, even if this fails. */
TV_MUST_CHECK tv_status tv_pq_cursor_read(struct tv_pq_cursor *cursor, struct tv_pq_rows rows,
                                          struct tv_vector **out, struct tv_misfit *misfit,
                                          struct tv_error *err);
/* Whether reading the page of this row is mostly the same work for some of its rows as for all. */
TV_MUST_CHECK tv_status tv_pq_cursor_is_cheap(struct tv_pq_cursor *cursor, uint64_t row, bool *out,
                                              struct tv_error *err);

/* For a column within a list, whose reader takes the levels itself and counts down n_left. */

TV_MUST_CHECK tv_status tv_pq_cursor_next_page(struct tv_pq_cursor *cursor, bool *found,
                                               struct tv_error *err);
/* The next values of the loaded page, which are not null. The caller releases *out, even if this fails. */
TV_MUST_CHECK tv_status tv_pq_cursor_read_values(struct tv_pq_cursor *cursor, size_t n_values,
                                                 struct tv_vector **out, struct tv_misfit *misfit,
                                                 struct tv_error *err);

void tv_pq_cursor_release(struct tv_pq_cursor *cursor);

#endif
