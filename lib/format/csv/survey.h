/* A pass over a file that profiles the wanted columns, checks the rows, and lists the pieces. */
#ifndef TV_FORMAT_CSV_SURVEY_H
#define TV_FORMAT_CSV_SURVEY_H

#include "format/csv/pieces.h"

struct tv_csv_survey {
    struct tv_csv_file *file;
    size_t input; /* the file's number in places */
    const bool *wanted;
    struct tv_columns columns;   /* the wanted ones */
    struct tv_profile *profiles; /* for each of `columns` */
    struct tv_lexicon *lexicons; /* for every column, which the sample teaches; or NULL */
    uint64_t n_rows;             /* seen by the last pass */
};

/* Profiles the first max_rows rows, on this thread. */
TV_MUST_CHECK tv_status tv_csv_sample(struct tv_csv_survey *survey, uint64_t max_rows, struct tv_error *err);
/* Tries the columns that the sample took for prose on a few rows from each part of a seekable file. Where
 * those are mostly numbers or dates, the column is prose no more, so that all its values are counted. */
TV_MUST_CHECK tv_status tv_csv_probe(struct tv_csv_survey *survey, struct tv_error *err);
/* Goes on after the sample, with all threads. Without a limit (UINT64_MAX), the input must be seekable. */
TV_MUST_CHECK tv_status tv_csv_survey(struct tv_csv_survey *survey, uint64_t max_rows, struct tv_error *err);

#endif
