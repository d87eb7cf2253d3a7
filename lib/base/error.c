#include "base/error.h"

#include "base/escape.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#define ELLIPSIS "..."

enum escaping { AS_LINE, AS_LINES, AS_QUOTED };

/* As tv_escape_first, with the exceptions of this kind of text. */
static size_t escape_character(const char *bytes, size_t n_bytes, enum escaping escaping,
                               char shown[static TV_ESCAPE_BYTES])
{
    if (*bytes == '\n' && escaping == AS_LINES)
        snprintf(shown, TV_ESCAPE_BYTES, "\n");
    else if (*bytes == '"' && escaping == AS_QUOTED)
        snprintf(shown, TV_ESCAPE_BYTES, "\\\"");
    else
        return tv_escape_first(bytes, n_bytes, shown);
    return 1;
}

/* Text that does not fit is cut between characters. Returns the length. */
static size_t escape(char *out, size_t capacity, const char *bytes, size_t n_bytes, enum escaping escaping)
{
    size_t size = 0;
    for (size_t at = 0; at < n_bytes;) {
        char shown[TV_ESCAPE_BYTES];
        at += escape_character(bytes + at, n_bytes - at, escaping, shown);
        const size_t length = strlen(shown);
        if (size + length + sizeof ELLIPSIS > capacity) {
            memcpy(out + size, ELLIPSIS, sizeof ELLIPSIS);
            return size + strlen(ELLIPSIS);
        }
        memcpy(out + size, shown, length + 1);
        size += length;
    }
    out[size] = '\0';
    return size;
}

/* The arguments and `suffix` may point into `out`. */
TV_PRINTF(5, 0)
static void compose(char *out, size_t capacity, enum escaping escaping, const char *suffix,
                    const char *format, va_list arguments)
{
    char raw[2048] = "";
    vsnprintf(raw, sizeof raw, format, arguments);
    const size_t length = strlen(raw);
    snprintf(raw + length, sizeof raw - length, "%s", suffix);
    escape(out, capacity, raw, strlen(raw), escaping);
}

static tv_status start(struct tv_error *err, tv_status status)
{
    const bool quiet_success = status == TV_OK || status == TV_OUTPUT_CLOSED;
    err->status = status;
    err->exit_status = quiet_success ? 0 : status == TV_ERR_CHECK_FAILED ? 1 : 2;
    err->row = TV_NO_ROW;
    err->stage = 0;
    err->hint[0] = '\0';
    return status;
}

tv_status tv_fail(struct tv_error *err, tv_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(err->message, sizeof err->message, AS_LINE, "", format, arguments);
    va_end(arguments);
    return start(err, status);
}

tv_status tv_fail_errno(struct tv_error *err, const char *format, ...)
{
    char scratch[128], cause[160];
    snprintf(cause, sizeof cause, ": %s", strerror_r(errno, scratch, sizeof scratch));
    if (cause[2] >= 'A' && cause[2] <= 'Z') cause[2] += 'a' - 'A';
    va_list arguments;
    va_start(arguments, format);
    compose(err->message, sizeof err->message, AS_LINE, cause, format, arguments);
    va_end(arguments);
    return start(err, TV_ERR_IO);
}

tv_status tv_fail_memory(struct tv_error *err)
{
    return tv_fail(err, TV_ERR_MEMORY, "out of memory");
}

tv_status tv_signal(struct tv_error *err, tv_status status)
{
    err->message[0] = '\0';
    return start(err, status);
}

tv_status tv_hint(struct tv_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(err->hint, sizeof err->hint, AS_LINES, "", format, arguments);
    va_end(arguments);
    return err->status;
}

tv_status tv_error_prefix(struct tv_error *err, const char *format, ...)
{
    if (!tv_status_tag(err->status)) return err->status;
    va_list arguments;
    va_start(arguments, format);
    compose(err->message, sizeof err->message, AS_LINE, err->message, format, arguments);
    va_end(arguments);
    return err->status;
}

const char *tv_status_tag(tv_status status)
{
    static const char *const tags[] = {
        [TV_ERR_USAGE] = "usage",
        [TV_ERR_SYNTAX] = "syntax",
        [TV_ERR_COLUMN_NOT_FOUND] = "column-not-found",
        [TV_ERR_DUPLICATE_COLUMN] = "duplicate-column",
        [TV_ERR_PREDICATE_NOT_BOOL] = "predicate-not-bool",
        [TV_ERR_TYPE_MISMATCH] = "type-mismatch",
        [TV_ERR_LENGTH_MISMATCH] = "length-mismatch",
        [TV_ERR_CAPACITY] = "capacity-exceeded",
        [TV_ERR_BAD_INPUT] = "bad-input",
        [TV_ERR_TRUNCATED] = "truncated",
        [TV_ERR_OVERFLOW] = "overflow",
        [TV_ERR_IO] = "io",
        [TV_ERR_MEMORY] = "out-of-memory",
        [TV_ERR_UNSUPPORTED] = "unsupported",
        [TV_ERR_CHECK_FAILED] = "check-failed",
    };
    return (size_t)status < TV_COUNT(tags) ? tags[status] : NULL;
}

struct tv_quoted tv_quote(const char *bytes, size_t n_bytes)
{
    struct tv_quoted quoted = {"\""};
    const size_t length = escape(quoted.text + 1, sizeof quoted.text - 2, bytes, n_bytes, AS_QUOTED);
    memcpy(quoted.text + 1 + length, "\"", 2);
    return quoted;
}

struct tv_quoted tv_quote_text(const char *text)
{
    return tv_quote(text, strlen(text));
}
