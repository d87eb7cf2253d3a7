/* The files that folders and globs stand for. */
#ifndef TV_DATASET_LISTING_H
#define TV_DATASET_LISTING_H

#include "format/reader.h"

/* Replaces each folder or glob among the operands by its data files, in the order of their bytes. One that
 * has none stays, so that a plan can name what an earlier command has yet to write. *expanded says whether
 * any was replaced. */
TV_MUST_CHECK tv_status tv_list_files(const struct tv_context *context, struct tv_arena *arena,
                                      struct tv_strings operands, struct tv_strings *out, bool *expanded,
                                      struct tv_error *err);

/* For a path that could not be opened: says so in other words if it is a folder or glob without data files.
 */
tv_status tv_explain_unlisted(const char *path, struct tv_error *err);

#endif
