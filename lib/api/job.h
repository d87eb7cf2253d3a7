/* A plan that runs on a thread of its own, so that the caller can pull its batches. */
#ifndef TV_API_JOB_H
#define TV_API_JOB_H

#include "shell/pipeline.h"
#include "tidyview.h"

/* Makes stages of a caller's text. */
typedef tv_status tv_job_parser(struct tv_arena *arena, const char *text, struct tv_pipeline *out,
                                struct tv_error *err);

/* As tidyview_run. */
TV_MUST_CHECK tv_status tv_job_start(tv_job_parser *parse, const char *text, struct ArrowArrayStream *input,
                                     struct ArrowArrayStream *result, struct tv_error *err);

/* The errno value for a failure. */
int tv_job_code(tv_status status);

#endif
