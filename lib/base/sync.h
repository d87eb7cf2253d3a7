/* Getting what was written onto the disk. These report failure with errno. A file system that cannot sync
 * counts as done. */
#ifndef TV_BASE_SYNC_H
#define TV_BASE_SYNC_H

#include "base/compiler.h"

TV_MUST_CHECK bool tv_sync_descriptor(int fd);
/* Syncs files or folders, and many of them with one wait for each file system. Gives NULL, or the path that
 * failed. */
TV_MUST_CHECK const char *tv_sync_paths(const char *const *paths, size_t n_paths);

/* Sends a growing file to the disk in the background, so that little is left for its sync. */
struct tv_writeback;

/* Says that the file now has this size. *writeback starts as NULL, and stays so while the file is small. */
void tv_writeback_advance(struct tv_writeback **writeback, int fd, uint64_t size);
/* Call it before the descriptor is closed. Leaves NULL. False if a write did not reach the disk. */
bool tv_writeback_stop(struct tv_writeback **writeback);
/* For a complete file that will be synced later: starts on what is left, and does not wait. */
void tv_writeback_rest(int fd, uint64_t size);

#endif
