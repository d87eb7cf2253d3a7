/* Reads the table that --schema names: a row for each column, with its name, type and perhaps nullable. */
#ifndef TV_DATASET_SCHEMA_FILE_H
#define TV_DATASET_SCHEMA_FILE_H

#include "format/text/declare.h"

TV_MUST_CHECK tv_status tv_schema_file_read(struct tv_context *context, struct tv_arena *arena,
                                            const char *path, const struct tv_schema_file **out,
                                            struct tv_error *err);

#endif
