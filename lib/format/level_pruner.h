/* Keeps the factor levels of dropped rows out of a format that stores levels. */
#ifndef TV_FORMAT_LEVEL_PRUNER_H
#define TV_FORMAT_LEVEL_PRUNER_H

#include "format/writer.h"

/* Opens the writer at once, unless the table may have such levels. Then the rows are spooled, and it is
 * opened at the end, with the levels that they have. */
TV_MUST_CHECK tv_status tv_open_pruning_levels(tv_writer_opener *open, const struct tv_write_request *request,
                                               struct tv_writer **out, struct tv_error *err);

#endif
