/* The names of a text's columns, from its header or from --names. */
#ifndef TV_FORMAT_CSV_NAMES_H
#define TV_FORMAT_CSV_NAMES_H

#include "format/reader.h"
#include "format/text/text.h"

struct tv_csv_naming {
    const char *input;
    uint64_t line;      /* of the header, for messages; or 0 */
    const char *option; /* --names, which replaces all; or NULL */
    size_t count;
    const struct tv_text *given; /* for each column, or NULL. An empty one is named by its number. */
    bool has_row_names;          /* the first column is R's */
};

TV_MUST_CHECK tv_status tv_csv_make_names(struct tv_context *context, struct tv_arena *arena,
                                          const struct tv_csv_naming *naming, struct tv_schema **out,
                                          struct tv_error *err);
/* In the text of --names. */
size_t tv_csv_count_names(const char *text);

#endif
