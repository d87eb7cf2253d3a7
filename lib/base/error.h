/* Errors are values: a function returns a status and fills in the caller's tv_error. */
#ifndef TV_BASE_ERROR_H
#define TV_BASE_ERROR_H

#include "base/compiler.h"

typedef enum tv_status {
    TV_OK,
    TV_ERR_USAGE,
    TV_ERR_SYNTAX,
    TV_ERR_COLUMN_NOT_FOUND,
    TV_ERR_DUPLICATE_COLUMN,
    TV_ERR_PREDICATE_NOT_BOOL,
    TV_ERR_TYPE_MISMATCH,
    TV_ERR_LENGTH_MISMATCH,
    TV_ERR_CAPACITY,
    TV_ERR_BAD_INPUT,
    TV_ERR_TRUNCATED,
    TV_ERR_OVERFLOW,
    TV_ERR_IO,
    TV_ERR_MEMORY,
    TV_ERR_UNSUPPORTED,
    TV_ERR_CHECK_FAILED, /* a check said no: exit status 1 */

    /* These unwind like errors, but carry no message. */
    TV_UPSTREAM_FAILED, /* an earlier stage has printed the message; see exit_status */
    TV_OUTPUT_CLOSED,   /* the reader of our pipe has gone */
    TV_WRONG_GUESS,     /* a text reader's guessed types do not fit: survey and run again */
    TV_ENOUGH,          /* the receiver wants no more rows */
    TV_SCHEMA_UNKNOWN,  /* a stage must run as a process of its own */
} tv_status;

#define TV_NO_ROW SIZE_MAX

/* Fixed buffers, so that running out of memory can be reported too. */
struct tv_error {
    tv_status status;
    int exit_status;
    size_t row;        /* the row of the current batch at fault, or TV_NO_ROW */
    size_t stage;      /* the 1-based stage of the plan at fault, or 0 */
    char message[768]; /* one lower-case line, without tool name, tag or full stop */
    char hint[1024];   /* advice, or empty; may have several lines */
};

/* Starts a new error and returns its status. Control characters in the message are escaped. */
tv_status tv_fail(struct tv_error *err, tv_status status, const char *format, ...) TV_PRINTF(3, 4);
/* As tv_fail with TV_ERR_IO, followed by the text for errno. */
tv_status tv_fail_errno(struct tv_error *err, const char *format, ...) TV_PRINTF(2, 3);
tv_status tv_fail_memory(struct tv_error *err);
/* Starts one of the statuses that carry no message. */
tv_status tv_signal(struct tv_error *err, tv_status status);

/* These add to the error just started, and return its status. A hint replaces an earlier one; a prefix
 * brings its own separator, as in "line %zu: ". */
tv_status tv_hint(struct tv_error *err, const char *format, ...) TV_PRINTF(2, 3);
tv_status tv_error_prefix(struct tv_error *err, const char *format, ...) TV_PRINTF(2, 3);

/* The stable tag, such as "column-not-found", or NULL for a status without a message. */
const char *tv_status_tag(tv_status status);

/* A user's value in double quotes, escaped and cut to fit a message: tv_quote(bytes, n).text */
struct tv_quoted {
    char text[128];
};
struct tv_quoted tv_quote(const char *bytes, size_t n_bytes);
struct tv_quoted tv_quote_text(const char *text);

#define TV_TRY(call)                                     \
    do {                                                 \
        const tv_status tried_ = (call);                 \
        if (TV_UNLIKELY(tried_ != TV_OK)) return tried_; \
    } while (0)

/* Returns TV_ERR_MEMORY unless `allocated`, a pointer or a bool, holds. */
#define TV_NEED(allocated, err)          \
    do {                                 \
        if (TV_UNLIKELY(!(allocated))) { \
            tv_fail_memory(err);         \
            return TV_ERR_MEMORY;        \
        }                                \
    } while (0)

#endif
