/* The source that turns a file's pieces into batches. */
#ifndef TV_FORMAT_CSV_DECODE_H
#define TV_FORMAT_CSV_DECODE_H

#include "format/csv/pieces.h"

struct tv_csv_source {
    struct tv_source source;
    struct tv_csv_cursor cursor;
    const struct tv_read_hints *hints;
    struct tv_columns columns;         /* the wanted ones */
    const struct tv_reading *readings; /* for every column */
    const struct tv_lexicon *lexicons; /* likewise, or NULL */
    bool may_be_wrong;                 /* any fault in the text is TV_WRONG_GUESS */
    /* What the types were guessed from, for each of `columns`; NULL if they are certain. */
    const struct tv_evidence *guesses;
    /* Blind pieces learn their first row from each other, in turn. */
    struct {
        pthread_mutex_t lock;
        pthread_cond_t advanced;
        size_t n_pieces;
        uint64_t n_rows;
    } numbering;
};

extern const struct tv_source_class tv_csv_source_class;

#endif
