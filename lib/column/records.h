/* Rows kept whole and narrow, so that fetching one at random costs one cache miss, and not one for each
 * column. One thread adds; any number may then read. */
#ifndef TV_COLUMN_RECORDS_H
#define TV_COLUMN_RECORDS_H

#include "column/batch.h"
#include "column/slot.h"

/* A zeroed one can be released. */
struct tv_records {
    size_t n_slots;
    struct tv_slot *slots;
    size_t stride; /* a multiple of 8; the bytes that no slot uses are zero */
    char *bytes;
    size_t capacity;
    size_t count;
    bool has_long_text;
    size_t n_text_bytes;    /* of the long text that was copied */
    struct tv_vector *text; /* its heap holds the long text */
    uint64_t *kept_dictionaries;
    size_t n_moved; /* by widening */
};

/* The caller then sets each slot's `storage`, and perhaps `as_key`. */
TV_MUST_CHECK bool tv_records_init(struct tv_records *records, size_t n_slots);
/* With a slot for each column, and one for the origins. */
TV_MUST_CHECK bool tv_records_init_for(struct tv_records *records, const struct tv_schema *schema);
void tv_records_release(struct tv_records *records);
#define TV_AUTO_RECORDS __attribute__((cleanup(tv_records_release)))
struct tv_records tv_records_move(struct tv_records *from);

/* What a row takes on average when it is flat. */
size_t tv_records_row_bytes(const struct tv_records *records);

/* In these three, there is an unpacked vector for each slot, or NULL for zeros. */

/* Widens the slots to take these rows, which may rewrite every record. */
TV_MUST_CHECK bool tv_records_fit(struct tv_records *records, struct tv_vector *const *vectors, size_t n_rows,
                                  bool *rewritten);
/* Lays out some rows in memory of the caller's, and says whether any has long text, which stays borrowed. */
bool tv_records_lay_out(const struct tv_records *records, struct tv_vector *const *vectors, size_t first,
                        size_t n_rows, char *out);
TV_MUST_CHECK tv_status tv_records_reserve(struct tv_records *records, size_t n_more, struct tv_error *err);

/* Appends an unpacked batch that has no selection, to records that were made for its schema. */
TV_MUST_CHECK tv_status tv_records_append(struct tv_records *records, const struct tv_batch *batch,
                                          struct tv_error *err);

/* Both give flat vectors for these rows, of which any may be TV_NULL_ROW; without a list, for the first
 * n_rows. */

/* Sets out[i] for each of the slots. Release the vectors even if this fails. */
TV_MUST_CHECK bool tv_records_load(const struct tv_records *records, struct tv_columns slots,
                                   const uint32_t *rows, size_t n_rows, struct tv_vector **out);
/* As the batch that was appended. A column that is not `wanted` is null; NULL wants all, and the origins. */
TV_MUST_CHECK bool tv_records_take(const struct tv_records *records, const bool *wanted, const uint32_t *rows,
                                   size_t n_rows, struct tv_batch *out);

#endif
