/* What need not be read, by a file's statistics, page indexes and Bloom filters. */
#ifndef TV_FORMAT_PARQUET_SKIP_H
#define TV_FORMAT_PARQUET_SKIP_H

#include "format/parquet/pages.h"

/* Says false only if the hints' tests rule out every row of the group. */
TV_MUST_CHECK tv_status tv_pq_group_may_pass(const struct tv_pq_file *file, size_t group,
                                             const struct tv_read_hints *hints, bool *out,
                                             struct tv_error *err);
/* Says false only if no row of the group sorts within the bound. */
TV_MUST_CHECK tv_status tv_pq_group_may_lead(const struct tv_pq_file *file, size_t group, size_t column,
                                             const struct tv_top_bound *bound, bool *out,
                                             struct tv_error *err);
/* Lowers the bound to what the statistics prove, if all rows take part. */
TV_MUST_CHECK tv_status tv_pq_lower_bound(const struct tv_pq_file *file, size_t column,
                                          struct tv_top_bound *bound, struct tv_error *err);
/* Sets `is_ruled_out` for the pages of the test's column that its index shows to fail it. */
TV_MUST_CHECK tv_status tv_pq_rule_out_pages(const struct tv_pq_file *file, size_t group,
                                             const struct tv_zone_test *test, struct tv_pq_pages *pages,
                                             struct tv_error *err);

#endif
