/* A receipt to and from its JSON, as tv-audit(1) describes it. */
#ifndef TV_AUDIT_RECEIPT_RECEIPT_TEXT_H
#define TV_AUDIT_RECEIPT_RECEIPT_TEXT_H

#include "base/bytes.h"
#include "format/reader.h"

#define TV_RECEIPT_VERSION 1

struct tv_receipt_input {
    const char *path;
    struct tv_count n_bytes;
    const char *sha256;
};

/* A stage that a later one stopped has no counts. */
struct tv_receipt_stage {
    const char *command;
    struct tv_count rows_in;
    struct tv_count rows_out;
};

struct tv_receipt {
    const char *release;
    const char *pipeline;
    struct tv_count clock; /* in seconds since 1970, if the pipeline read it */
    size_t n_inputs;
    struct tv_receipt_input *inputs;
    size_t n_stages;
    struct tv_receipt_stage *stages;
    const char *digest;
};

void tv_receipt_print(struct tv_bytes *out, const struct tv_receipt *receipt);
/* The result lives in the arena. */
TV_MUST_CHECK tv_status tv_receipt_load(struct tv_context *context, struct tv_arena *arena, const char *path,
                                        struct tv_receipt *out, struct tv_error *err);

#endif
