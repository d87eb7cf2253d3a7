/* Every read and write of data passes here, to be retried when interrupted and failed when a test asks.
 * These report as the system calls do, with -1 or false and errno. */
#ifndef TV_BASE_FILE_H
#define TV_BASE_FILE_H

#include "base/compiler.h"

#include <sys/types.h>

#define TV_FILE_IN_SEQUENCE UINT64_MAX

/* The descriptor is closed on exec, and is never one of the standard three. */
int tv_file_open(const char *path, int flags, mode_t mode);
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
/* Writes everything, at an offset or TV_FILE_IN_SEQUENCE. */
TV_MUST_CHECK bool tv_file_write(int fd, uint64_t offset, const void *bytes, size_t n_bytes);

/* Call it with the bytes that have passed before and after a transfer. A user may have only a few large
 * pipes, so one grows when it has proved busy. */
void tv_file_grow_pipe(int fd, uint64_t n_before, uint64_t n_after);

/* An exit status of 1 or 2, kept in the mode bits of an anonymous pipe. Other descriptors give false or 0. */
bool tv_file_set_mark(int fd, int exit_status);
int tv_file_mark(int fd);

#endif
