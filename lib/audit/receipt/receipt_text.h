/* A receipt to and from its JSON, as tv-audit(1) describes it. */
#ifndef TV_AUDIT_RECEIPT_RECEIPT_TEXT_H
#define TV_AUDIT_RECEIPT_RECEIPT_TEXT_H

#include "base/bytes.h"
#include "format/reader.h"

#define TV_RECEIPT_VERSION 2

/* One that does not exist has no hash. */
struct tv_receipt_file {
    const char *path;
    uint64_t n_bytes;
    const char *sha256;
    bool varies;  /* an output that another run may give in other bytes */
    bool is_made; /* an input that had a receipt, and so is no source */
};

struct tv_receipt_files {
    size_t count;
    struct tv_receipt_file *at;
};

/* A stage that a later one stopped has no counts. */
struct tv_receipt_stage {
    const char *command;
    struct tv_count rows_in;
    struct tv_count rows_out;
};

struct tv_receipt {
    uint64_t version; /* 1 has no outputs and no globs */
    const char *release;
    const char *pipeline;
    const char *folder;    /* where it ran, ending in a slash, if that is not where it is kept; or NULL */
    struct tv_count clock; /* in seconds since 1970, if the pipeline read it */
    struct tv_strings globs;
    struct tv_receipt_files inputs;
    size_t n_stages;
    struct tv_receipt_stage *stages;
    struct tv_receipt_files outputs;
    const char *digest; /* or NULL */
};

void tv_receipt_print(struct tv_bytes *out, const struct tv_receipt *receipt);
/* The result lives in the arena. */
TV_MUST_CHECK tv_status tv_receipt_load(struct tv_context *context, struct tv_arena *arena, const char *path,
                                        struct tv_receipt *out, struct tv_error *err);

#endif
