/* Paths that name a part of a file: book.xlsx#Sheet, or archive.zip#folder/name.csv. */
#ifndef TV_BASE_MEMBER_H
#define TV_BASE_MEMBER_H

#include "base/arena.h"

#include <sys/stat.h>

/* What follows the first # after .xlsx, .xlsm or .zip, unless a file has the whole name; else NULL. */
const char *tv_path_member(const char *path);
/* The path of the file that holds it: the path itself, or a copy in the arena. NULL without memory. */
TV_MUST_CHECK const char *tv_path_file(struct tv_arena *arena, const char *path);
/* Whether that file is named .zip. */
bool tv_path_is_zip(const char *path);
/* As stat, of that file. */
int tv_path_stat(const char *path, struct stat *info);

#endif
