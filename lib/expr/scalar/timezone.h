/* Time zones, from the system's TZif files (RFC 8536). TZ and the locale play no part. */
#ifndef TV_EXPR_SCALAR_TIMEZONE_H
#define TV_EXPR_SCALAR_TIMEZONE_H

#include "base/context.h"

/* Lives in the arena, never changes, and serves all threads. */
struct tv_timezone;

/* `name` is UTC, or a name in the database such as Europe/Oslo. */
TV_MUST_CHECK tv_status tv_timezone_load(struct tv_context *context, struct tv_arena *arena, const char *name,
                                         const struct tv_timezone **out, struct tv_error *err);

/* The seconds by which the zone's clocks are ahead of UTC at an instant. */
int32_t tv_timezone_offset(const struct tv_timezone *zone, int64_t utc_seconds);
/* The last instant at which the zone's clocks show this time; false if they skip it. */
bool tv_timezone_instant(const struct tv_timezone *zone, int64_t local_seconds, int64_t *utc_seconds);

#endif
