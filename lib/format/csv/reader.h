/* What the stack of several inputs needs of the CSV reader. */
#ifndef TV_FORMAT_CSV_READER_H
#define TV_FORMAT_CSV_READER_H

#include "format/reader.h"

/* One input of a stack. */
struct tv_csv_member {
    struct tv_reader *reader;
    const bool *wanted;           /* for each of its columns */
    const size_t *position;       /* of each of its columns in the stack */
    const struct tv_share *share; /* or NULL */
};

bool tv_reader_is_csv(const struct tv_reader *reader);

/* Decides the types of the wanted columns from all these readers' values, for their next start. */
TV_MUST_CHECK tv_status tv_csv_type_together(const struct tv_csv_member *members, size_t n_members,
                                             size_t n_positions, struct tv_error *err);

#endif
