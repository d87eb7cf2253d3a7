/* A caller's Arrow C stream as a reader. */
#ifndef TV_API_SUPPLY_H
#define TV_API_SUPPLY_H

#include "format/reader.h"
#include "tidyview.h"

/* The reader can be started once, and is closed with the arena. The caller releases the stream after that. */
TV_MUST_CHECK tv_status tv_supply_open(const struct tv_context *context, struct tv_arena *arena,
                                       struct ArrowArrayStream *stream, struct tv_reader **out,
                                       struct tv_error *err);

#endif
