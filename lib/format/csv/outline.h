/* The shape of a file's first rows under one separator, and which of them is the header. */
#ifndef TV_FORMAT_CSV_OUTLINE_H
#define TV_FORMAT_CSV_OUTLINE_H

#include "format/csv/rows.h"

#define TV_CSV_HEAD_LINES 64

struct tv_csv_outline {
    size_t n_records; /* from the first that is not a blank line */
    struct tv_csv_record {
        size_t offset; /* in the text */
        size_t n_bytes;
        size_t width;    /* 0 for a blank line */
        size_t n_filled; /* fields that are not empty */
        size_t n_words;  /* fields that are like text */
        size_t n_typed;  /* fields that are like a value of another type */
        size_t n_quoted;
        size_t n_spaced; /* fields that start with a space, as after a comma in a sentence */
        bool starts_empty;
        bool starts_with_key; /* such as "Account:" */
        bool starts_with_phrase;
        bool ends_empty;
    } records[TV_CSV_HEAD_LINES];
    size_t usual_width; /* the commonest, and of those the earliest */
    size_t n_usual;
    bool has_decimal_point; /* some field is a number only with this mark */
    bool has_decimal_comma;
    bool spans_lines;
};

/* Outlines the rows before any malformed one, and fails only if that is the first. `rows` is scratch. */
TV_MUST_CHECK tv_status tv_csv_outline(const struct tv_csv_text *text, struct tv_csv_rows *rows,
                                       struct tv_csv_outline *out, struct tv_error *err);

/* Tries each usual separator, and leaves the best in the text's dialect, which `separator` is part of. */
TV_MUST_CHECK tv_status tv_csv_find_separator(const struct tv_csv_text *text, char *separator,
                                              struct tv_csv_rows *rows, struct tv_error *err);

/* Splits one record again, as the only row. */
TV_MUST_CHECK tv_status tv_csv_split_record(const struct tv_csv_text *text,
                                            const struct tv_csv_record *record, struct tv_csv_rows *rows,
                                            struct tv_error *err);
/* A field of that row, trimmed. */
struct tv_text tv_csv_record_field(const struct tv_csv_rows *rows, size_t column);

#endif
