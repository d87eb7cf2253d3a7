/* What the first lines of a file show: its separator, where its header is, and the names. */
#ifndef TV_FORMAT_CSV_HEAD_H
#define TV_FORMAT_CSV_HEAD_H

#include "format/csv/rows.h"
#include "format/text/reading.h"

struct tv_csv_head {
    struct tv_csv_dialect dialect;
    struct tv_schema *names;
    uint64_t data_offset;
    uint64_t first_data_line;
    enum tv_point_doubt doubt;
    bool quotes_without_need; /* as R and many exports do */
    bool has_returns;         /* the header ends in CR or CRLF */
    bool rows_span_lines; /* or lines end in CR: either way, a line feed does not show where a row starts */
};

/* Consumes nothing. `dialect` holds what the options say; a separator of 0 is found from the text. */
TV_MUST_CHECK tv_status tv_csv_read_head(struct tv_context *context, struct tv_arena *arena,
                                         struct tv_input *input, const struct tv_read_options *options,
                                         struct tv_csv_dialect dialect, struct tv_csv_head *out,
                                         struct tv_error *err);

#endif
