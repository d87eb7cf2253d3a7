/* Where a result goes: standard output, or a file that is replaced only on success. */
#ifndef TV_BASE_OUTPUT_H
#define TV_BASE_OUTPUT_H

#include "base/context.h"

struct tv_output;

/* A path of NULL or "-" is standard output. A regular file is written beside its target (after links) and
 * keeps the target's mode; a device or FIFO is written directly. A path ending in .gz or .zst is compressed.
 */
TV_MUST_CHECK tv_status tv_output_open(const struct tv_context *context, const char *path,
                                       struct tv_output **out, struct tv_error *err);
/* Writes everything, unbuffered. Gives TV_OUTPUT_CLOSED when the reader of a pipe has gone. */
TV_MUST_CHECK tv_status tv_output_write(struct tv_output *output, const void *bytes, size_t n_bytes,
                                        struct tv_error *err);
/* Finishes compression and closes, so that many outputs can wait for their commit. */
TV_MUST_CHECK tv_status tv_output_finish(struct tv_output *output, struct tv_error *err);
/* Finishes the output if need be, and moves the file into place. */
TV_MUST_CHECK tv_status tv_output_commit(struct tv_output *output, struct tv_error *err);
/* Removes what was not committed. Takes NULL. */
void tv_output_close(struct tv_output *output);
/* Opens, writes and commits in one call. */
TV_MUST_CHECK tv_status tv_output_save(const struct tv_context *context, const char *path, const void *bytes,
                                       size_t n_bytes, struct tv_error *err);

/* Bytes written so far, before compression. */
uint64_t tv_output_size(const struct tv_output *output);
/* Whether no one sees the bytes before the commit, so that tv_output_restart can take them back. */
bool tv_output_is_private(const struct tv_output *output);
TV_MUST_CHECK tv_status tv_output_restart(struct tv_output *output, struct tv_error *err);
/* Whether the bytes go to a regular file, by path or by redirection. */
bool tv_output_is_file(const struct tv_output *output);
/* The terminal's size; false, with nothing set, if this is no terminal. */
bool tv_output_terminal(const struct tv_output *output, size_t *n_columns, size_t *n_lines);
/* The name of the regular file that standard output is redirected to, in the arena; else NULL. */
const char *tv_output_redirected_name(struct tv_arena *arena);

/* If standard output is an anonymous pipe, leaves exit status 1 or 2 in the pipe's mode bits and says true.
 * A tool that fails before its first byte uses this: the next tool finds no bytes and the mark, and exits
 * alike without a second message, while any other reader gets no binary. */
bool tv_output_mark_failure(int exit_status);

/* For programs, not for the library's callers: ignores SIGPIPE and SIGXFSZ, and makes SIGINT, SIGTERM and
 * SIGHUP remove uncommitted files before they take effect. */
void tv_output_handle_signals(void);
/* Before an exec, since the next program would inherit what is ignored. */
void tv_output_restore_signals(void);

#endif
