/* One column's values for one batch. Counted, and immutable once its maker has handed it on. */
#ifndef TV_COLUMN_VECTOR_H
#define TV_COLUMN_VECTOR_H

#include "base/error.h"
#include "base/memory.h"
#include "value/type.h"

enum tv_form {
    TV_FLAT,       /* a value for each row */
    TV_CONSTANT,   /* one value, and one validity byte, for every row */
    TV_DICTIONARY, /* a code for each row, into a flat vector that has an entry and no nulls */
    TV_PACKED,     /* still as on the wire: only `packed` is set */
};

struct tv_array;
struct tv_arrays;
struct tv_shape;
struct tv_vector;

/* A column as the stream carried it. It stays with the unpacked vector, so that it can be sent on as it
 * came. */
struct tv_packed {
    const char *bytes; /* NULL if the vector never was on the wire */
    size_t n_bytes;
    const void *detail; /* the stream format's own */
    tv_status (*unpack)(const struct tv_packed *packed, struct tv_vector **out, struct tv_error *err);
    /* Set instead of `unpack` for a deferred column: one that its reader has yet to decode, and can only
     * while it pushes the batch. Gives these rows (NULL for all), side by side or each in its place among
     * others that hold anything. A value that does not fit sets err->row to its place in the list. The caller
     * releases *out in any case. */
    tv_status (*load)(const struct tv_vector *deferred, const uint32_t *rows, size_t n_rows,
                      bool keeps_places, struct tv_vector **out, struct tv_error *err);
    /* Optional, for a list that is stored apart: lends the arrays of all its rows, as far as `parts` needs
     * them (column/arrays.h). They may lie in `room`, which is empty. It gives none if its own shape is
     * another. */
    tv_status (*lend_arrays)(const struct tv_vector *lists, const struct tv_shape *shape,
                             const uint8_t *parts, struct tv_arrays *room, const struct tv_array **out,
                             struct tv_error *err);
};

struct tv_vector {
    struct tv_shared shared;
    enum tv_storage storage;
    enum tv_form form;
    size_t n_rows;
    union { /* a null row holds zero bits, so sums and keys need no branch; TV_PADDING follows the end */
        void *values;
        uint8_t *u8;
        int64_t *i64;
        tv_i128 *i128;
        double *f64;
        tv_str *str;
        uint32_t *codes;
    };
    uint8_t *valid; /* a byte for each row, 1 or 0 for null; NULL if no row is null */
    struct tv_vector *dictionary;
    uint64_t id; /* unique in the process: work on a dictionary can be cached under it */
    _Atomic enum {
        TV_LONG_TEXT_UNKNOWN,
        TV_LONG_TEXT_NONE,
        TV_LONG_TEXT_SOME
    } long_text; /* of a dictionary */
    struct tv_packed packed;
    struct tv_shared *owner; /* the first thing kept, which so needs no room in the heap */
    struct tv_arena heap;    /* long text, and whatever else lives as long as the vector */
};

/* In a list of rows to take, stands for a null. */
#define TV_NULL_ROW UINT32_MAX

/* Every function that returns a vector gives the caller one reference, or NULL without memory. */

/* Flat, with values not yet set. TV_STORE_NONE gives the one static vector that is null in every row, at any
 * length: it is constant, has no values, and is what every form of a null column looks like. */
TV_MUST_CHECK struct tv_vector *tv_vector_new(enum tv_storage storage, size_t n_rows);
/* As tv_vector_new, with the nulls of the first n_rows values of `like`, which is not coded or packed. */
TV_MUST_CHECK struct tv_vector *tv_vector_new_like(const struct tv_vector *like, enum tv_storage storage,
                                                   size_t n_rows);
/* A NULL cell makes it null. Long text is copied. */
TV_MUST_CHECK struct tv_vector *tv_vector_constant(enum tv_storage storage, const union tv_cell *cell,
                                                   size_t n_rows);
/* With codes not yet set. Retains the dictionary. */
TV_MUST_CHECK struct tv_vector *tv_vector_coded(struct tv_vector *dictionary, size_t n_rows);
/* With no room for values: the maker points `values` or `packed` at memory that the vector keeps. */
TV_MUST_CHECK struct tv_vector *tv_vector_shell(enum tv_storage storage, enum tv_form form, size_t n_rows);

struct tv_vector *tv_vector_retain(struct tv_vector *vector);
void tv_vector_release(struct tv_vector *vector); /* takes NULL */
void tv_vector_release_at(struct tv_vector **vector);
#define TV_AUTO_VECTOR __attribute__((cleanup(tv_vector_release_at)))

/* Empties a variable and returns what it held: the way out of a TV_AUTO_VECTOR. */
static inline struct tv_vector *tv_vector_move(struct tv_vector **from)
{
    struct tv_vector *const vector = *from;
    *from = NULL;
    return vector;
}

/* Releases *slot and stores `with` there. If `with` is NULL, changes nothing and says false. */
TV_MUST_CHECK bool tv_vector_replace(struct tv_vector **slot, struct tv_vector *with);

/* For the maker of a vector. All say false or NULL without memory. */
TV_MUST_CHECK bool tv_vector_keep(struct tv_vector *vector, struct tv_shared *owner); /* retains the owner */
TV_MUST_CHECK uint8_t *tv_vector_validity(struct tv_vector *vector); /* `valid`, made all 1 if absent */
TV_MUST_CHECK bool tv_vector_set_null(struct tv_vector *vector, size_t row);
TV_MUST_CHECK bool tv_vector_set_text(struct tv_vector *vector, size_t row, const char *bytes,
                                      size_t n_bytes);
/* A NULL cell sets a null. Long text is copied. */
TV_MUST_CHECK bool tv_vector_set(struct tv_vector *vector, size_t row, const union tv_cell *cell);
/* Zeroes the values of null rows, and drops `valid` if there are none. */
void tv_vector_settle_nulls(struct tv_vector *vector);
/* The first half of that, for bare values of 1, 4, 8 or 16 bytes. */
void tv_zero_nulls(void *restrict values, size_t width, const uint8_t *restrict valid, size_t n_rows);

/* Constant null vectors of one length, for the columns of a batch to share: a wide table may have thousands
 * without a value. A zeroed one is ready. */
struct tv_nulls {
    struct tv_vector *by_storage[TV_N_STORAGES];
};

TV_MUST_CHECK struct tv_vector *tv_nulls_get(struct tv_nulls *nulls, enum tv_storage storage, size_t n_rows);
void tv_nulls_release(struct tv_nulls *nulls);
#define TV_AUTO_NULLS __attribute__((cleanup(tv_nulls_release)))

static inline bool tv_vector_is_constant_null(const struct tv_vector *vector)
{
    return vector->form == TV_CONSTANT && vector->valid && !vector->valid[0];
}

/* The functions below take any form but TV_PACKED. */

/* Reads one row, the slow way; false for a null. Long text is borrowed. */
bool tv_vector_get(const struct tv_vector *vector, size_t row, union tv_cell *cell);

size_t tv_vector_count_nulls(const struct tv_vector *vector, size_t n_rows);

/* The same values, flat (a null column stays as it is). */
TV_MUST_CHECK struct tv_vector *tv_vector_flatten(struct tv_vector *vector);
/* These rows (NULL for the first n_rows), flat whatever the form, into memory of the caller's. Long text is
 * borrowed. `valid` is written only if the vector has one. */
void tv_vector_gather(const struct tv_vector *vector, const uint32_t *rows, size_t n_rows, void *values,
                      uint8_t *valid);
/* These rows in this order, in the same form. */
TV_MUST_CHECK struct tv_vector *tv_vector_take(struct tv_vector *vector, const uint32_t *rows, size_t n_rows);
/* As tv_vector_take, but a row may be TV_NULL_ROW. */
TV_MUST_CHECK struct tv_vector *tv_vector_take_or_null(struct tv_vector *vector, const uint32_t *rows,
                                                       size_t n_rows);
/* A run of rows, sharing their memory. */
TV_MUST_CHECK struct tv_vector *tv_vector_slice(struct tv_vector *vector, size_t first, size_t n_rows);
/* For the maker of a flat vector: row i of `from` goes to rows[i], which has not been null. */
TV_MUST_CHECK bool tv_vector_place(struct tv_vector *vector, struct tv_vector *from, const uint32_t *rows,
                                   size_t n_rows);
/* The opposite of a take: row i goes to rows[i] of n_total. The other rows hold zero and are not null. */
TV_MUST_CHECK struct tv_vector *tv_vector_scatter(struct tv_vector *vector, const uint32_t *rows,
                                                  size_t n_rows, size_t n_total);

static inline bool tv_vector_is_deferred(const struct tv_vector *vector) /* takes NULL */
{
    return vector && vector->form == TV_PACKED && vector->packed.load;
}

/* Replaces a packed vector, which is not deferred, by its values; does nothing to another form. */
TV_MUST_CHECK tv_status tv_vector_unpack(struct tv_vector **vector, struct tv_error *err);

#endif
