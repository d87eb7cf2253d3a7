/* A workbook being written. Its sheets wait, deflated, in a spool, since a sheet starts with the widths of
 * its columns. So nothing is written unless all of it fits Excel's limits. */
#ifndef TV_FORMAT_XLSX_PACKAGE_H
#define TV_FORMAT_XLSX_PACKAGE_H

#include "base/compressor.h"
#include "base/output.h"
#include "base/spool.h"

#define TV_XLSX_HEADER_STYLE 1
#define TV_XLSX_FIRST_FORMAT_STYLE 3

struct tv_xlsx_package;

/* The caller sets `head` and the counts, and adds the rest with tv_xlsx_part_add. */
struct tv_xlsx_part {
    struct tv_xlsx_package *package;
    const char *name;
    struct tv_bytes head;    /* the XML before the rows */
    struct tv_bytes extents; /* of the rest in the spool */
    uint64_t n_bytes;        /* of that rest */
    uint32_t crc;
};

/* NULL without memory. */
TV_MUST_CHECK struct tv_xlsx_package *tv_xlsx_package_new(const struct tv_context *context);
void tv_xlsx_package_free(struct tv_xlsx_package *package); /* takes NULL */

/* One thread at a time calls these three. */

/* Fails if Excel would not take the name. The next writer that is opened on the package fills this sheet. */
TV_MUST_CHECK tv_status tv_xlsx_package_add_sheet(struct tv_xlsx_package *package, const char *name,
                                                  struct tv_error *err);
struct tv_xlsx_part *tv_xlsx_package_last_sheet(struct tv_xlsx_package *package); /* NULL if there is none */
/* The style that has this number format. False without memory. */
TV_MUST_CHECK bool tv_xlsx_package_style(struct tv_xlsx_package *package, const char *code, unsigned *out);

/* Moves deflated bytes into the part. Threads may do so for different parts at once. */
TV_MUST_CHECK tv_status tv_xlsx_part_add(struct tv_xlsx_part *part, struct tv_bytes *deflated,
                                         struct tv_error *err);

TV_MUST_CHECK tv_status tv_xlsx_package_write(struct tv_xlsx_package *package, struct tv_output *output,
                                              struct tv_error *err);

#endif
