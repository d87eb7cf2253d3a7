/* The frames whose heads vary in shape: the schema, the stages' counts and the abort. */
#ifndef TV_FORMAT_STREAM_RECORDS_H
#define TV_FORMAT_STREAM_RECORDS_H

#include "column/schema.h"
#include "format/history.h"
#include "format/stream/wire.h"

/* Each appends a whole frame; see out->failed. A schema quotes a value of the input only if `may_quote`. */
void tv_schema_frame_add(struct tv_bytes *out, const struct tv_schema *schema, bool may_quote,
                         const struct tv_history *history);
void tv_counts_frame_add(struct tv_bytes *out, const struct tv_history *history);
void tv_abort_frame_add(struct tv_bytes *out, int exit_status, const char *message);

/* Each reads a head. `name` is the input's. */
TV_MUST_CHECK tv_status tv_schema_frame_read(struct tv_arena *arena, const struct tv_bytes *head,
                                             const char *name, const struct tv_schema **schema,
                                             struct tv_history *history, struct tv_error *err);
TV_MUST_CHECK tv_status tv_counts_frame_read(const struct tv_bytes *head, const char *name,
                                             struct tv_history *history, struct tv_error *err);
/* Always fails: silently if the input is `live`, where the failed stage has had its say. */
tv_status tv_abort_frame_read(const struct tv_bytes *head, const char *name, bool live, struct tv_error *err);

#endif
