/* Where a result goes: standard output, or a file that is replaced only on success. */
#ifndef TV_BASE_OUTPUT_H
#define TV_BASE_OUTPUT_H

#include "base/bytes.h"
#include "base/context.h"
#include "base/handshake.h"

struct tv_output;

/* A path of NULL or "-" is standard output. A regular file is written beside its target (after links), keeps
 * the target's permissions, and is synced. A device, a FIFO or an open descriptor such as /dev/stdout is
 * written directly. A path ending in .gz, .zst, .xz, .bz2 or .zip is compressed. One that names a member
 * (base/member.h) replaces the whole file. Opening one file twice, by any names, is TV_ERR_USAGE. */
TV_MUST_CHECK tv_status tv_output_open(const struct tv_context *context, const char *path,
                                       struct tv_output **out, struct tv_error *err);
enum tv_durability {
    TV_SYNCED,           /* the file before it is moved into place, and its folder afterwards */
    TV_SYNCED_BY_CALLER, /* which can do so for many files at once */
    TV_NOT_SYNCED,       /* it is of no use after a crash */
};
/* Changes the default, which is the first, before anything is written. */
void tv_output_set_durability(struct tv_output *output, enum tv_durability durability);
/* See base/output_log.h. What is not synced is not logged either. */
bool tv_outputs_are_dry(const struct tv_context *context);
void tv_output_skip_log(struct tv_output *output);
void tv_output_set_varying(struct tv_output *output);
/* Writes everything, unbuffered. Gives TV_OUTPUT_CLOSED when the reader of a pipe has gone. */
TV_MUST_CHECK tv_status tv_output_write(struct tv_output *output, const void *bytes, size_t n_bytes,
                                        struct tv_error *err);
/* The same, but it may take the bytes over, and leave another buffer. */
TV_MUST_CHECK tv_status tv_output_give(struct tv_output *output, struct tv_bytes *bytes,
                                       struct tv_error *err);
/* Finishes compression and closes, so that many outputs can wait for their commit. */
TV_MUST_CHECK tv_status tv_output_finish(struct tv_output *output, struct tv_error *err);
/* Finishes the output if need be, and moves the file into place, once its old receipt is gone. */
TV_MUST_CHECK tv_status tv_output_commit(struct tv_output *output, struct tv_error *err);
/* Removes what was not committed. Takes NULL. */
void tv_output_close(struct tv_output *output);
/* Opens, writes and commits in one call. */
TV_MUST_CHECK tv_status tv_output_save(const struct tv_context *context, const char *path,
                                       enum tv_durability durability, const void *bytes, size_t n_bytes,
                                       struct tv_error *err);

/* Whether the output is a pipe whose reader has been greeted, or still can be. */
bool tv_output_can_greet(const struct tv_output *output);
/* As tv_pipe_has_foreign_reader. */
bool tv_output_has_foreign_reader(const struct tv_output *output);
/* Writes the TV_GREETING_BYTES of a handshake, once. If the reader is late, it leaves the rest to a relay.
 * With `backchannel`, it offers one and waits longer, and sets that if the reader takes it. */
TV_MUST_CHECK tv_status tv_output_greet(struct tv_output *output, const void *greeting, int *backchannel,
                                        struct tv_error *err);
/* Where to write what is meant for this kind of reader, or NULL if the reader is of the other kind. Without a
 * greeting it is foreign. The result is the output itself, or a part of it that is committed and closed with
 * it. */
struct tv_output *tv_output_for_peer(struct tv_output *output, enum tv_peer peer);

/* The sheet that the path names, or NULL. */
const char *tv_output_sheet(const struct tv_output *output);
/* Gives the member of a zip archive this extension, unless it has one. False without memory. */
TV_MUST_CHECK bool tv_output_extend_member(struct tv_output *output, const char *extension);

/* Bytes written so far, before compression. */
uint64_t tv_output_size(const struct tv_output *output);
/* Whether no one sees the bytes before the commit, so that tv_output_restart can take them back. */
bool tv_output_is_private(const struct tv_output *output);
TV_MUST_CHECK tv_status tv_output_restart(struct tv_output *output, struct tv_error *err);
/* Of a private output: where the bytes are until the commit, and where they are afterwards. */
const char *tv_output_draft_path(const struct tv_output *output);
const char *tv_output_target_path(const struct tv_output *output);
/* Whether the bytes go to a regular file, by path or by redirection. */
bool tv_output_is_file(const struct tv_output *output);
/* Whether that file is still empty. */
bool tv_output_starts_file(const struct tv_output *output);
/* The terminal's size; false, with nothing set, if this is no terminal. */
bool tv_output_terminal(const struct tv_output *output, size_t *n_columns, size_t *n_lines);
/* The name of the regular file that a shell has opened for this output, or with NULL for standard output, in
 * the arena; else NULL. */
const char *tv_output_redirected_name(const struct tv_output *output, struct tv_arena *arena);

/* If standard output is an anonymous pipe, leaves exit status 1 or 2 in the pipe's mode bits and says true.
 * The next tool then exits alike without a second message, if it finds no bytes or an output that is
 * unfinished. */
bool tv_output_mark_failure(int exit_status);

#endif
