/* Questions about one row of a pipeline, which is run again under trace. */
#ifndef TV_AUDIT_LINEAGE_WHY_H
#define TV_AUDIT_LINEAGE_WHY_H

#include "audit/report.h"

/* The input rows behind a row of the result; with `show`, their values too. */
TV_MUST_CHECK tv_status tv_audit_why(const struct tv_audit *audit, uint64_t row, const char *pipeline,
                                     bool show, struct tv_error *err);
/* The rows of the result that an input row reached, or else where it was dropped. */
TV_MUST_CHECK tv_status tv_audit_why_not(const struct tv_audit *audit, const char *path, uint64_t row,
                                         const char *pipeline, struct tv_error *err);

#endif
