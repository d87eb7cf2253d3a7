/* The rarer encodings, each turned into the plain one a page at a time. */
#ifndef TV_FORMAT_PARQUET_TRANSCODE_H
#define TV_FORMAT_PARQUET_TRANSCODE_H

#include "format/parquet/footer.h"

#define TV_PQ_MAX_PAGE_BYTES ((size_t)INT32_MAX)

struct tv_pq_encoded {
    int64_t encoding;
    enum pq_type type;
    size_t width; /* of one plain value, or 0 if it varies */
    size_t max_values;
    struct tv_scan in; /* followed by TV_PADDING */
};

/* The caller releases *plain, even if this fails. */
TV_MUST_CHECK tv_status tv_pq_transcode(struct tv_pq_encoded *page, struct tv_buffer **plain, size_t *n_bytes,
                                        struct tv_error *err);

#endif
