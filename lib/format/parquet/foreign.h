/* What other writers say of their columns in a footer's key-value metadata. */
#ifndef TV_FORMAT_PARQUET_FOREIGN_H
#define TV_FORMAT_PARQUET_FOREIGN_H

#include "format/parquet/footer.h"

/* Keeps an entry if it is one that matters. */
void tv_pq_foreign_take(struct tv_pq_foreign *foreign, struct tv_binary key, struct tv_binary value);

/* Changes the types of the file's columns by its entries, which may take a look at its dictionaries. */
TV_MUST_CHECK tv_status tv_pq_foreign_apply(struct tv_context *context, struct tv_arena *arena,
                                            struct tv_pq_file *file, struct tv_error *err);

#endif
