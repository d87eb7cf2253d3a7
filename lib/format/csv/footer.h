/* What lies below a table: rows of bare separators, notes, and a row of totals. */
#ifndef TV_FORMAT_CSV_FOOTER_H
#define TV_FORMAT_CSV_FOOTER_H

#include "format/csv/head.h"
#include "format/csv/label.h"

/* Offsets in the text that was looked at. */
struct tv_csv_footer {
    size_t start;            /* the end of the text if there is no footer */
    size_t start_with_total; /* where it starts if the row labelled as a total is one */
    struct tv_text total;    /* that row, with its line end; or empty */
    enum tv_label label;     /* of that row */
    bool may_be_longer;      /* it may start before the text does */
};

/* `text` is the last lines of a file, or the last so far. `is_all` says that it starts with the first row. */
struct tv_csv_footer tv_csv_find_footer(const struct tv_csv_head *head, struct tv_count n_rows_given,
                                        struct tv_text text, bool is_all);

/* For a writer, whose lines end in line feeds: whether its last rows would be taken for a footer. A reader
 * keeps them if the last has no line feed. `was` says the same of the rows before the text. */
bool tv_csv_ends_like_footer(char separator, struct tv_text text, bool was);

#endif
