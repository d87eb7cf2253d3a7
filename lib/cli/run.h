/* A whole run: bind, optimize, and execute into a drain or an output. */
#ifndef TV_CLI_RUN_H
#define TV_CLI_RUN_H

#include "dataset/formats.h"
#include "optimize/optimize.h"

TV_MUST_CHECK tv_status tv_plan_run(struct tv_plan *plan, const struct tv_node *root, struct tv_drain *drain,
                                    struct tv_error *err);

/* -o, --to and the options of tv-write. */
struct tv_destination {
    const char *path;           /* NULL for standard output */
    const char *format;         /* NULL to go by the path or the terminal */
    const char *default_format; /* in place of the stream or the table, where the path shows none */
    struct tv_write_options options;
};

/* Whether --to or -o asks for the stream. */
bool tv_destination_names_stream(const struct tv_destination *destination);
/* Runs the plan into a destination and commits it. A stream that has begun and then fails is aborted. */
TV_MUST_CHECK tv_status tv_plan_write(struct tv_plan *plan, const struct tv_node *root,
                                      const struct tv_destination *destination, struct tv_error *err);

#endif
