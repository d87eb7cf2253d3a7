/* The public functions. */
#include "api/job.h"

#include <stdio.h>

static int start(tv_job_parser *parse, const char *text, struct ArrowArrayStream *input,
                 struct ArrowArrayStream *result, struct tidyview_error *error)
{
    struct tv_error err = {0};
    const tv_status status = tv_job_start(parse, text, input, result, &err);
    if (status == TV_OK) return 0;
    if (error) {
        (void)snprintf(error->tag, sizeof error->tag, "%s", tv_status_tag(status));
        (void)snprintf(error->message, sizeof error->message, "%s", err.message);
        (void)snprintf(error->hint, sizeof error->hint, "%s", err.hint);
    }
    return tv_job_code(status);
}

static tv_status parse_query(struct tv_arena *arena, const char *query, struct tv_pipeline *out,
                             struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes command = {0};
    tv_bytes_add_text(&command, "tv-sql -- ");
    tv_shell_quote(&command, query);
    const char *text = tv_bytes_keep(&command, arena);
    TV_NEED(text, err);
    return tv_pipeline_parse(arena, text, out, err);
}

int tidyview_run(const char *pipeline, struct ArrowArrayStream *input, struct ArrowArrayStream *result,
                 struct tidyview_error *error)
{
    return start(tv_pipeline_parse, pipeline, input, result, error);
}

int tidyview_query(const char *query, struct ArrowArrayStream *input, struct ArrowArrayStream *result,
                   struct tidyview_error *error)
{
    return start(parse_query, query, input, result, error);
}

const char *tidyview_version(void)
{
    return TV_VERSION;
}
