/* Writing a table in any format: batches are encoded in parallel and emitted in order. */
#ifndef TV_FORMAT_WRITER_H
#define TV_FORMAT_WRITER_H

#include "base/bytes.h"
#include "base/output.h"
#include "column/block.h"
#include "format/reader.h"

/* The options of tv-write, as typed. */
struct tv_write_options {
    const char *separator;
    const char *decimal_mark;
    const char *null_text;
    const char *compression; /* of the pages or buffers within a file */
    bool no_header;
    bool spreadsheet;
    bool keep_hidden;
    struct tv_count max_rows;
    struct tv_xlsx_package
        *workbook; /* set by tv-split, whose parts are then its sheets and have no outputs */
};

/* Everything here outlives the writer. */
struct tv_write_request {
    struct tv_context *context;
    struct tv_arena *arena;
    const struct tv_schema *schema;
    const struct tv_write_options *options;
    const struct tv_history *history; /* its counts are final when `finish` is called */
    struct tv_output *output;
    /* For each column, or NULL: whether a dec has over 18 digits in any of the files that make one table. */
    const bool *has_wide_decimals;
    bool is_live; /* as in struct tv_source */
    bool stored;  /* the output will be kept (a file, or --to tv), so a stream gets an index */
    /* It may hold what was dropped: one of our tools reads it directly, or --keep-hidden says so. For a pipe,
     * the stream's writer finds that out itself. */
    bool trusted;
};

/* Whether the schema may be written with what rows have left in it, such as levels and quoted values. */
static inline bool tv_write_may_keep_traces(const struct tv_write_request *request)
{
    return request->trusted || (request->history && tv_history_only_copies(request->history));
}

struct tv_writer;

/* A writer writes nothing before its first `emit` or its `finish`, so a run that fails early leaves no
 * bytes. */
struct tv_writer_class {
    unsigned
        accepts; /* of enum tv_accepts; only with TV_ACCEPTS_SELECTION can a batch have no selected row */
    size_t local_size; /* zeroed for each thread */
    /* In parallel: appends the batch's encoding to `out`, which is empty. It may change the batch. */
    tv_status (*encode)(struct tv_writer *writer, void *local, struct tv_batch *batch, struct tv_bytes *out,
                        struct tv_error *err);
    /* One thread at a time, in table order: writes what `encode` made. It may take those bytes over. */
    tv_status (*emit)(struct tv_writer *writer, struct tv_bytes *encoded, struct tv_error *err);
    tv_status (*finish)(struct tv_writer *writer, struct tv_error *err);
    void (*release_local)(void *local);        /* optional */
    void (*release)(struct tv_writer *writer); /* optional; also called after a failure */
};

/* The first member of each kind of writer. */
struct tv_writer {
    const struct tv_writer_class *class;
    /* If it has rows, every batch but the last is a full block, whatever came in: the way for a format with
     * blocks to give the same bytes at any batch size. */
    struct tv_block_limit block;
};

/* Allocates the writer in the request's arena. */
typedef tv_status tv_writer_opener(const struct tv_write_request *request, struct tv_writer **out,
                                   struct tv_error *err);

#endif
