/* One column of one batch, to and from its bytes. */
#ifndef TV_FORMAT_STREAM_CHUNK_H
#define TV_FORMAT_STREAM_CHUNK_H

#include "column/schema.h"
#include "format/stream/wire.h"

#include <pthread.h>

/* Appends an unpacked vector's bytes and describes them, but for their length and checksum. A `thorough`
 * chunk is for keeping: it has bounds whatever they cost, and no dictionary entry that is not used. */
TV_MUST_CHECK bool tv_pack_vector(struct tv_vector *vector, size_t n_rows, bool thorough,
                                  struct tv_chunk *chunk, struct tv_bytes *out);
/* Describes origins that count up by one, which take no bytes; says false for any others. */
bool tv_pack_sequence(const struct tv_vector *vector, size_t n_rows, struct tv_chunk *chunk);
/* Appends a bit for each byte of 0 or 1. */
TV_MUST_CHECK bool tv_pack_bits(const uint8_t *bytes, size_t n_rows, struct tv_bytes *out);

/* The flat text as a dictionary vector in *out, or NULL there if too few values repeat. It borrows from
 * `text`. */
TV_MUST_CHECK bool tv_find_dictionary(const struct tv_vector *text, size_t n_rows, bool sorted,
                                      struct tv_vector **out);

/* The dictionary that a column last had. A batch with the same entries gets the same vector, so that what
 * later steps have worked out for each entry still holds. */
struct tv_last_dictionary {
    pthread_mutex_t lock;
    struct tv_vector *entries; /* keeps the bytes */
    struct tv_chunk chunk;
    const char *bytes;
    size_t n_bytes;
};

/* What a packed vector's `detail` points to. */
struct tv_packed_detail {
    struct tv_chunk chunk;
    size_t n_rows;
    const struct tv_field *field;
    const char *input_name;
    struct tv_shared *memory;                   /* holds the bytes */
    struct tv_last_dictionary *last_dictionary; /* may be NULL */
    bool is_outgoing;                           /* made for the writer, in the terms of its schema */
};

TV_MUST_CHECK tv_status tv_unpack_chunk(const struct tv_packed *packed, struct tv_vector **out,
                                        struct tv_error *err);
TV_MUST_CHECK tv_status tv_verify_chunk(const struct tv_packed *packed, struct tv_error *err);
/* Unpacks the values of a chunk that has been verified. They may lie in its bytes. */
TV_MUST_CHECK tv_status tv_read_chunk(const struct tv_packed_detail *detail, const char *bytes,
                                      struct tv_vector **out, struct tv_error *err);
tv_status tv_fail_chunk(const struct tv_packed_detail *detail, struct tv_error *err);

#endif
