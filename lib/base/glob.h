/* The files that a pattern names. */
#ifndef TV_BASE_GLOB_H
#define TV_BASE_GLOB_H

#include "base/arena.h"
#include "base/error.h"

/* Matches as a shell does, and `**` also crosses any number of folders, but not hidden ones or links to them.
 * Gives no folder. The paths are in the arena, in the order of their bytes. There may be none. A folder that
 * cannot be listed is an error, since it might hold a match. */
TV_MUST_CHECK tv_status tv_glob(struct tv_arena *arena, const char *pattern, const char ***paths,
                                size_t *n_paths, struct tv_error *err);

/* The same within a folder, which is empty or ends in a slash, and passing over what this process may not
 * list. */
TV_MUST_CHECK tv_status tv_glob_readable(struct tv_arena *arena, const char *folder, const char *pattern,
                                         const char ***paths, size_t *n_paths, struct tv_error *err);

/* For qsort and bsearch, on items that start with a `const char *`. */
int tv_compare_paths(const void *a, const void *b);

#endif
