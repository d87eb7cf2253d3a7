/* The table of formats. */
#ifndef TV_DATASET_FORMATS_H
#define TV_DATASET_FORMATS_H

#include "format/openers.h"
#include "render/writers.h"

struct tv_format {
    const char *name;              /* for --from and --to */
    const char *extensions[3];     /* without the dot */
    tv_reader_opener *open_reader; /* NULL if it is only written */
    tv_writer_opener *open_writer;
    bool typed;     /* it stores types, and whether a column can hold nulls */
    bool needs_end; /* no row can be read before its last bytes */
};

extern const struct tv_format tv_formats[];
extern const size_t tv_n_formats;

/* Fails with a usage error that lists the formats. */
TV_MUST_CHECK tv_status tv_format_named(const char *name, const struct tv_format **out, struct tv_error *err);
/* By extension, in any letter case and before that of any compression; NULL if it names none. */
const struct tv_format *tv_format_of_path(const char *path);
/* Refuses --compression, unless it is NULL, for a format that has none within it. */
TV_MUST_CHECK tv_status tv_format_check_compression(const struct tv_format *format, const char *compression,
                                                    struct tv_error *err);
/* Whether a verbatim column must come to its writer as values. */
bool tv_format_takes_values(const struct tv_format *format);

#endif
