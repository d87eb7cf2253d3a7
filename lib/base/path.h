/* Paths as text. Nothing here follows a link. */
#ifndef TV_BASE_PATH_H
#define TV_BASE_PATH_H

#include "base/arena.h"

/* The rest of an absolute path below the working folder; any other path as it is. Takes NULL. */
const char *tv_path_from_here(const char *path);
/* `path`, taken from a folder that is empty or ends in a slash, as one spelling: from here, and without ".",
 * doubled slashes or a ".." that can go. NULL without memory. */
TV_MUST_CHECK const char *tv_path_tidy(struct tv_arena *arena, const char *folder, const char *path);
/* The working folder, ending in a slash. NULL without memory, and "/" if it has no name. */
TV_MUST_CHECK const char *tv_path_here(struct tv_arena *arena);
/* The relative way to an absolute path from an absolute folder that ends in a slash. NULL without memory. */
TV_MUST_CHECK const char *tv_path_between(struct tv_arena *arena, const char *base, const char *path);
/* As tv_path_tidy, with such a base for the working folder, and with no detour through the base's parents. */
TV_MUST_CHECK const char *tv_path_tidy_from(struct tv_arena *arena, const char *base, const char *folder,
                                            const char *path);

#endif
