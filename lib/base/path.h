/* Paths as text. Nothing here follows a link. */
#ifndef TV_BASE_PATH_H
#define TV_BASE_PATH_H

#include "base/arena.h"

/* The rest of an absolute path below the working folder; any other path as it is. Takes NULL. */
const char *tv_path_from_here(const char *path);
/* `path`, taken from a folder that is empty or ends in a slash, as one spelling: from here, and without ".",
 * doubled slashes or a ".." that can go. NULL without memory. */
TV_MUST_CHECK const char *tv_path_tidy(struct tv_arena *arena, const char *folder, const char *path);

#endif
