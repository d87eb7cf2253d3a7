/* Chooses how a file's types are found: from a sample that is all of it, by a guess, or by a survey. */
#ifndef TV_FORMAT_CSV_TYPING_H
#define TV_FORMAT_CSV_TYPING_H

#include "format/csv/decode.h"
#include "format/csv/survey.h"

struct tv_csv_reader {
    struct tv_reader reader;
    struct tv_arena *arena;
    struct tv_csv_file file;
    struct tv_read_options options;
    const struct tv_declaration *declarations;
    char decimal_mark;
    struct tv_count taken; /* its share of --rows */
    bool is_one_of_many;

    struct tv_reading *readings;
    struct tv_lexicon *lexicons; /* or NULL */
    bool *is_settled;            /* the column's reading is certain */
    bool has_findings;           /* the shares' surveys have settled them all */
    struct tv_csv_survey survey;
    struct tv_csv_source source;
};

static inline size_t tv_csv_width(const struct tv_csv_reader *csv)
{
    return csv->file.head.dialect.n_columns;
}

static inline bool tv_csv_may_never_end(const struct tv_read_options *options)
{
    return options->rows.given || options->infer.given || options->schema_path;
}

/* Starts a new survey, of the `wanted` columns or with NULL of all. */
TV_MUST_CHECK tv_status tv_csv_choose_columns(struct tv_csv_reader *csv, const bool *wanted,
                                              struct tv_error *err);
/* Fills in the readings of those columns. If they are a guess, source.guesses is set. */
TV_MUST_CHECK tv_status tv_csv_find_types(struct tv_csv_reader *csv, const struct tv_read_hints *hints,
                                          struct tv_error *err);
/* Finds where the table ends. A pipe is held for that, unless it may never end. */
TV_MUST_CHECK tv_status tv_csv_reach_end(struct tv_csv_reader *csv, struct tv_error *err);
void tv_csv_typing_release(struct tv_csv_reader *csv);

#endif
