/* What the stack of several inputs needs of the CSV reader. */
#ifndef TV_FORMAT_CSV_READER_H
#define TV_FORMAT_CSV_READER_H

#include "format/text/member.h"

bool tv_reader_is_csv(const struct tv_reader *reader);
/* Whether it is such a reader for a format of lines. */
bool tv_reader_has_layout(const struct tv_reader *reader);

/* Decides the types of the wanted columns from all these readers' values, for their next start. */
TV_MUST_CHECK tv_status tv_csv_type_together(const struct tv_text_member *members, size_t n_members,
                                             size_t n_positions, struct tv_error *err);
/* How the next start reads each column, once they are typed together. The caller may change them to text. */
struct tv_reading *tv_csv_readings(struct tv_reader *reader);

#endif
