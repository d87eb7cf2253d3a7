/* The writer behind every format that is rows of text. A format is a dialect: how it escapes a value, and
 * what it puts around the values. */
#ifndef TV_FORMAT_ROWS_ROWS_H
#define TV_FORMAT_ROWS_ROWS_H

#include "format/text/cells.h"
#include "format/writer.h"

/* Text that a dialect gives to the writer is a C string, and lasts as long as the request. */
struct tv_dialect {
    /* Appends a printed value of this type as the format needs it. */
    void (*escape)(const struct tv_dialect *dialect, struct tv_bytes *out, enum tv_type_id type,
                   const char *text, size_t n_bytes);
    /* Optional, for an `escape` that leaves most values to another. */
    void (*inner_escape)(const struct tv_dialect *dialect, struct tv_bytes *out, enum tv_type_id type,
                         const char *text, size_t n_bytes);
    /* These let the writer spare most values that call. With `screens`, a value is written as it is unless
     * it holds a control character or a `special` byte, or starts or ends with an `edge` byte. The empty
     * text counts as a NUL. */
    bool screens;
    char special[4];
    bool edge[256];
    bool plain_numbers; /* no finite number needs escaping */
    bool plain_bools;   /* they ignore their spelling */
    bool plain_lists;   /* their JSON is written as it is */
    const char *null_text;
    enum tv_simd_level simd; /* this and the next are set by the writer */
    bool has_avx512;

    /* A row is its values with a separator between them and a line feed after, unless there are `leads`. */
    char separator;
    const char **leads; /* what comes before each column's value */
    const char *row_start;
    const char *row_end;
    size_t n_joint_bytes; /* the first row leaves out this much of row_start */
    const char *tail;     /* after the last row; may be NULL */
    /* Optional: may refuse the finished text of some rows. */
    tv_status (*check_rows)(size_t n_columns, struct tv_text rows, struct tv_error *err);
    /* Optional: whether the last line feed must be left out, as in format/csv/footer.h. */
    bool (*ends_like_footer)(char separator, struct tv_text rows, bool was);
};

/* Copies the dialect, and the `head` that comes before the first row. */
TV_MUST_CHECK tv_status tv_rows_open_writer(const struct tv_write_request *request,
                                            const struct tv_dialect *dialect, const struct tv_bytes *head,
                                            struct tv_writer **out, struct tv_error *err);

/* Appends a C string as the dialect writes text. */
void tv_dialect_add_text(const struct tv_dialect *dialect, struct tv_bytes *out, const char *text);
/* Sets null_text to --null, escaped, or else to nothing. False without memory. */
TV_MUST_CHECK bool tv_dialect_set_null(struct tv_dialect *dialect, const struct tv_write_request *request);

#endif
