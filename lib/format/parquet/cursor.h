/* Decodes a column chunk, page by page, into vectors. */
#ifndef TV_FORMAT_PARQUET_CURSOR_H
#define TV_FORMAT_PARQUET_CURSOR_H

#include "format/parquet/hybrid.h"
#include "format/parquet/pages.h"

/* What the threads that read one chunk share. */
struct tv_pq_open_chunk {
    struct tv_pq_pages pages;
    pthread_mutex_t *lock;        /* guards `dictionary` */
    struct tv_vector *dictionary; /* decoded by the first cursor that needs it */
};

/* Set the first members and leave the rest zero, then seek. */
struct tv_pq_cursor {
    const struct tv_pq_file *file;
    size_t column;
    enum tv_simd_level simd;
    struct tv_meter *meter;
    struct tv_bytes *scratch;

    struct tv_pq_open_chunk *chunk;
    struct tv_vector *dictionary; /* the chunk's, once seen */
    size_t next_page;
    size_t n_left; /* rows in the loaded page */
    struct tv_recycled_buffer page;
    struct tv_recycled_buffer transcoded;
    struct tv_hybrid levels;
    struct tv_hybrid codes;  /* also bools */
    struct tv_scan plain;    /* the values, if they are not codes */
    struct tv_shared *owner; /* of those bytes */
};

TV_MUST_CHECK tv_status tv_pq_cursor_seek(struct tv_pq_cursor *cursor, struct tv_pq_open_chunk *chunk,
                                          uint64_t row, struct tv_error *err);
/* How many of the next n_rows, which the chunk must have, can share a vector: all coded, or all not. */
size_t tv_pq_cursor_reach(const struct tv_pq_cursor *cursor, size_t n_rows);
/* Reads rows within reach. The caller releases *out, even if this fails. */
TV_MUST_CHECK tv_status tv_pq_cursor_read(struct tv_pq_cursor *cursor, size_t n_rows, struct tv_vector **out,
                                          struct tv_misfit *misfit, struct tv_error *err);
void tv_pq_cursor_release(struct tv_pq_cursor *cursor);

#endif
