/* A file or standard input as plain bytes: decompressed (gzip, zstd, xz, bzip2) and converted to UTF-8. A
 * file gives the bytes that it had when it was opened, or an error. */
#ifndef TV_BASE_INPUT_H
#define TV_BASE_INPUT_H

#include "base/bytes.h"
#include "base/context.h"

struct tv_input;

/* A path of "-" is standard input. `encoding` is an iconv name, or NULL to leave the bytes alone, as those of
 * a zip archive always are. A path that names a member (base/member.h) opens the file that holds it. */
TV_MUST_CHECK tv_status tv_input_open(struct tv_context *context, const char *path, const char *encoding,
                                      struct tv_input **out, struct tv_error *err);
void tv_input_close(struct tv_input *input); /* takes NULL */

/* Bytes that come from no file. The first member of each kind. */
struct tv_producer {
    /* Gives no bytes only at the end. */
    tv_status (*read)(struct tv_producer *producer, char *buffer, size_t capacity, size_t *n_read,
                      struct tv_error *err);
    void (*close)(struct tv_producer *producer);
};

/* Takes over the producer, even on failure. */
TV_MUST_CHECK tv_status tv_input_from_producer(struct tv_context *context, const char *name,
                                               struct tv_producer *producer, const char *encoding,
                                               struct tv_input **out, struct tv_error *err);
/* Makes such an input live or a file as the one is that its producer reads, and closes that with it unless it
 * is only lent. */
void tv_input_set_source(struct tv_input *input, struct tv_input *source, bool is_lent);

/* For messages and origins: the path as given, or "stdin". */
const char *tv_input_name(const struct tv_input *input);
/* Whether the bytes come from a pipe, socket or terminal, and not from a stored file. */
bool tv_input_is_live(const struct tv_input *input);
/* The size, as stored, of a regular file that was opened by name; UINT64_MAX for any other input. */
uint64_t tv_input_file_bytes(const struct tv_input *input);
/* For an input of zero bytes: the exit status that a failed tool left on the pipe, or 0. */
int tv_input_failure_mark(const struct tv_input *input);

/* Shows the next bytes without consuming them: at least n_wanted, unless the input ends first. They stay
 * valid until the next call on this input. */
TV_MUST_CHECK tv_status tv_input_peek(struct tv_input *input, size_t n_wanted, const char **bytes,
                                      size_t *n_bytes, struct tv_error *err);
/* Waits for the first bytes of a pipe, and sets *backchannel if their writer offers one. The caller closes
 * it. */
TV_MUST_CHECK tv_status tv_input_greet(struct tv_input *input, int *backchannel, struct tv_error *err);
/* Consumes up to `capacity` bytes, waiting only until n_wanted have come; fewer than n_wanted means the end.
 * A wait ends with TV_ENOUGH once context->stop_reading is set. */
TV_MUST_CHECK tv_status tv_input_read(struct tv_input *input, void *buffer, size_t n_wanted, size_t capacity,
                                      size_t *n_read, struct tv_error *err);
/* A patient input waits on in spite of that. */
void tv_input_set_patience(struct tv_input *input, bool is_patient);

/* Whether tv_input_size and tv_input_read_at work: for a plain file at once, else after tv_input_hold. */
bool tv_input_is_seekable(const struct tv_input *input);
/* Reads to the end into a spool, unless already seekable. Call it before anything is consumed. */
TV_MUST_CHECK tv_status tv_input_hold(struct tv_input *input, struct tv_error *err);
uint64_t tv_input_size(const struct tv_input *input);
/* Reads exactly n_bytes, or fails with TV_ERR_TRUNCATED. Any number of threads may call it at once. */
TV_MUST_CHECK tv_status tv_input_read_at(struct tv_input *input, uint64_t offset, void *buffer,
                                         size_t n_bytes, struct tv_error *err);
/* Gives a seekable input's descriptor back until the next read, so that any number of files can be open.
 * No other thread may be reading it. */
void tv_input_rest(struct tv_input *input);

/* Appends all of a small file. */
TV_MUST_CHECK tv_status tv_input_read_file(struct tv_context *context, const char *path, struct tv_bytes *out,
                                           struct tv_error *err);

#endif
