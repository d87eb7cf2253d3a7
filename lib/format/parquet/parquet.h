/* What the rest of the library needs of Parquet beyond its reader and writer. See tv-formats(7). */
#ifndef TV_FORMAT_PARQUET_PARQUET_H
#define TV_FORMAT_PARQUET_PARQUET_H

#include "format/reader.h"

#define TV_PARQUET_MAGIC "PAR1"

/* A table with a row for each column of each row group: batch, column, rows, nulls, encoding, compression,
 * bytes, min and max. Reads the footer alone, from an input of which nothing has been consumed. The schema
 * lives in the arena. Release `rows` even if this fails. */
TV_MUST_CHECK tv_status tv_parquet_describe(struct tv_arena *arena, struct tv_input *input,
                                            const struct tv_schema **schema, struct tv_batch *rows,
                                            struct tv_error *err);

#endif
