#ifndef TV_VERBS_SQL_H
#define TV_VERBS_SQL_H

#include "cli/verb.h"

/* tv-sql as a program, which rewrites its own plan and can print it. The tv-sql of the registry leaves the
 * rewriting to the pipeline that it is fused into. */
extern const struct tv_verb tv_verb_sql_alone;

#endif
