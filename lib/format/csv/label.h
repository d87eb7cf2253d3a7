/* Whether a field says that its row holds totals. */
#ifndef TV_FORMAT_CSV_LABEL_H
#define TV_FORMAT_CSV_LABEL_H

#include "column/schema.h"
#include "format/text/cells.h"

enum tv_label {
    TV_NO_LABEL,
    TV_LOOSE_LABEL, /* has such a word among others: Total Recall, West total */
    TV_CLEAR_LABEL, /* says nothing else: Grand total, Total 2024 (EUR), All shops */
};

/* `names` are the table's, or NULL. */
enum tv_label tv_csv_label_of(struct tv_text field, const struct tv_schema *names);

#endif
