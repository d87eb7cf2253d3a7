/* Every read and write of data passes here, to be retried when interrupted and failed when a test asks.
 * These report as the system calls do, with -1 or false and errno. */
#ifndef TV_BASE_FILE_H
#define TV_BASE_FILE_H

#include "base/compiler.h"

#include <sys/types.h>

#define TV_FILE_IN_SEQUENCE UINT64_MAX
#define TV_FILE_BY_LOAN (UINT64_MAX - 1) /* see base/loan.h */

/* The descriptor is closed on exec, and is never one of the standard three. */
int tv_file_open(const char *path, int flags, mode_t mode);
/* Moves a new descriptor, or -1, off the standard three. With one of those closed, results or messages would
 * land in it. */
int tv_file_above_standard(int fd);
/* A large pipe, whose ends are as tv_file_open's descriptors. */
#define TV_LARGE_PIPE_BYTES (1 << 20)
TV_MUST_CHECK bool tv_file_pipe(int ends[static 2]);
/* Creates a file with a new hidden name. `path` holds the folder in its first folder_bytes, with a final
 * slash unless that is 0, and has room for TV_FILE_NAME_BYTES more. */
#define TV_FILE_NAME_BYTES 48
int tv_file_create_unique(char *path, size_t folder_bytes, mode_t mode);

/* One read of whatever has come; 0 at the end. */
ssize_t tv_file_read_some(int fd, void *buffer, size_t capacity);
/* Gives fewer than n_bytes only at the end of the file. */
ssize_t tv_file_read_at(int fd, uint64_t offset, void *buffer, size_t n_bytes);
/* Writes everything, at an offset or in one of the two ways above. */
TV_MUST_CHECK bool tv_file_write(int fd, uint64_t offset, const void *bytes, size_t n_bytes);

/* Call it with the bytes that have passed before and after a transfer. A user may have only a few large
 * pipes, so one grows when it has proved busy. */
void tv_file_grow_pipe(int fd, uint64_t n_before, uint64_t n_after);

/* What a writer leaves in the mode bits of an anonymous pipe, for a reader that has come to the end. */
struct tv_pipe_mark {
    int exit_status;    /* 1 or 2 after a failure */
    bool is_unfinished; /* an output has begun, and not ended */
};

/* Other descriptors give false, or zeros. */
bool tv_file_set_mark(int fd, struct tv_pipe_mark mark);
struct tv_pipe_mark tv_file_mark(int fd);

#endif
