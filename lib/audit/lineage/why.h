/* Questions about one row, for which the pipelines of a route are run again under trace. */
#ifndef TV_AUDIT_LINEAGE_WHY_H
#define TV_AUDIT_LINEAGE_WHY_H

#include "audit/lineage/route.h"

/* The source rows behind a row of the target; with `show`, their values too. */
TV_MUST_CHECK tv_status tv_audit_why(struct tv_route *route, uint64_t row, bool show, struct tv_error *err);
/* The rows of the target that a row of a file reached, or else where it was dropped. */
TV_MUST_CHECK tv_status tv_audit_why_not(struct tv_route *route, const char *path, uint64_t row,
                                         struct tv_error *err);

#endif
