/* The reports on one table. Each reads the invocation's input to its end, and writes to its output. */
#ifndef TV_AUDIT_REPORT_REPORTS_H
#define TV_AUDIT_REPORT_REPORTS_H

#include "audit/report.h"

TV_MUST_CHECK tv_status tv_audit_summary(const struct tv_audit *audit, struct tv_error *err);
/* Writes the table itself, and appends the summary to `text`. */
TV_MUST_CHECK tv_status tv_audit_tee(const struct tv_audit *audit, struct tv_bytes *text,
                                     struct tv_error *err);
TV_MUST_CHECK tv_status tv_audit_schema(const struct tv_audit *audit, struct tv_error *err);
TV_MUST_CHECK tv_status tv_audit_rows(const struct tv_audit *audit, bool dropped, struct tv_error *err);
TV_MUST_CHECK tv_status tv_audit_groups(const struct tv_audit *audit, const char *by, struct tv_error *err);
TV_MUST_CHECK tv_status tv_audit_batches(const struct tv_audit *audit, struct tv_error *err);
TV_MUST_CHECK tv_status tv_audit_digest(const struct tv_audit *audit, struct tv_error *err);

/* The read node for -i or standard input, whose rows have their origins. */
TV_MUST_CHECK tv_status tv_audit_input(const struct tv_audit *audit, const struct tv_node **out,
                                       struct tv_error *err);
/* Writes the table of one node, whose spec is `spec`, over that input. */
TV_MUST_CHECK tv_status tv_audit_report(const struct tv_audit *audit, const struct tv_node_class *class,
                                        const void *spec, struct tv_error *err);

#endif
