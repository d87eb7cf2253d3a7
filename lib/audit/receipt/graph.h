/* The chain behind a file, as a table of edges or as a picture. */
#ifndef TV_AUDIT_RECEIPT_GRAPH_H
#define TV_AUDIT_RECEIPT_GRAPH_H

#include "audit/report.h"

TV_MUST_CHECK tv_status tv_audit_graph(const struct tv_audit *audit, const char *path, struct tv_error *err);

#endif
