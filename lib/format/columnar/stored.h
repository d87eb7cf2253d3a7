/* The columns of a Parquet or Arrow input: their names, the checks on their values, and their batches. */
#ifndef TV_FORMAT_COLUMNAR_STORED_H
#define TV_FORMAT_COLUMNAR_STORED_H

#include "column/objects.h"
#include "format/columnar/wire.h"
#include "format/reader.h"
#include "keys/key_table.h"

#define TV_MAX_STRUCT_NAME_BYTES 1024
#define TV_MAX_STORED_ROWS (((uint64_t)1 << TV_ORIGIN_ROW_BITS) - 1)

/* How a date or time counts its days. */
enum tv_stored_calendar {
    TV_GREGORIAN,
    TV_HYBRID,         /* by the Julian calendar before 15 October 1582 */
    TV_HYBRID_IN_ZONE, /* the same in local time, by offsets that before 1900 only Java knows */
};

struct tv_stored {
    const char *name;
    struct tv_wire wire;
    bool nullable;
    enum tv_stored_calendar calendar;
    enum tv_simd_level simd; /* for the checks */
    struct tv_spelling spelling;
    struct tv_text_facts text;
    const struct tv_key_table *level_numbers; /* of a factor */
    const char *path;                         /* as a field's */
    /* Of a list. Its values are described too: they follow all the columns, from this one among them on. */
    struct tv_shape *list;
    size_t first_item;
};

/* Both name the damage after "the file is corrupt: ". The caller adds the file's name. */
tv_status tv_fail_corrupt(struct tv_error *err, const char *what);
tv_status tv_fail_cut(struct tv_error *err, const char *what);
/* Passes a status on, with the input's name before a complaint about its content. */
tv_status tv_in_input(tv_status status, const char *input_name, struct tv_error *err);
/* The same with a place in it, as `row group 2, column "x"`. The part counts from 0. */
tv_status tv_in_column(tv_status status, const char *input_name, const char *part_kind, size_t part,
                       const struct tv_stored *column, struct tv_error *err);

/* The name of a member `depth` structs down, as `parent.name`. Enforces the limits on nesting. */
TV_MUST_CHECK tv_status tv_stored_name(struct tv_arena *arena, const char *parent, size_t depth,
                                       const char *name, size_t n_bytes, const char **out,
                                       struct tv_error *err);
/* Makes a text column a factor, whose levels are the distinct values of a flat vector without nulls. */
TV_MUST_CHECK tv_status tv_stored_set_levels(struct tv_arena *arena, struct tv_stored *column,
                                             struct tv_vector *levels, struct tv_error *err);

static inline bool tv_hints_want(const struct tv_read_hints *hints, size_t column)
{
    return !hints->wanted || hints->wanted[column];
}

/* Fills in the part that every reader has, and gives the values of lists their types. A column of an
 * unsupported type has type null. */
TV_MUST_CHECK tv_status tv_stored_reader_init(struct tv_arena *arena, struct tv_stored *columns,
                                              size_t n_columns, const char *input_name,
                                              struct tv_reader *reader, struct tv_error *err);
/* Gives the reader the schema of the wanted columns, and fails if one of those is unsupported.
 * Without hints, it describes every column and refuses none. */
TV_MUST_CHECK tv_status tv_stored_start(struct tv_arena *arena, const struct tv_stored *columns,
                                        size_t n_columns, const struct tv_read_hints *hints,
                                        struct tv_reader *reader, struct tv_error *err);

/* The first value of a batch that its column's type cannot hold. A zeroed one says that there is none. */
struct tv_misfit {
    const char *why;
    const struct tv_stored *column;
    size_t row;
};

/* Keeps the earlier of the two. */
void tv_misfit_note(struct tv_misfit *misfit, const struct tv_stored *column, size_t row, const char *why);

/* Takes a new flat vector of the wire's storage, with zero in its null rows, to the column's type. A value
 * that does not fit is noted and set to zero. */
TV_MUST_CHECK tv_status tv_stored_finish(const struct tv_stored *column, struct tv_vector **vector,
                                         struct tv_misfit *misfit, struct tv_error *err);
/* As tv_stored_finish, for the entries of a dictionary, where a misfit is an error at once. */
TV_MUST_CHECK tv_status tv_stored_finish_dictionary(const struct tv_stored *column, struct tv_vector **vector,
                                                    struct tv_error *err);

/* The error for a misfit in this row of an input, from 1. */
tv_status tv_misfit_fail(const struct tv_misfit *misfit, const char *input_name, uint64_t row,
                         struct tv_error *err);

/* Completes a batch that follows n_before rows, and pushes it. After a misfit it pushes the rows before, and
 * fails. Columns left NULL become null. */
TV_MUST_CHECK tv_status tv_stored_push(struct tv_batch *batch, uint64_t n_before,
                                       const struct tv_misfit *misfit, const char *input_name,
                                       const struct tv_read_hints *hints, struct tv_receiver *next,
                                       struct tv_error *err);

#endif
