/* An Arrow IPC stream or file: its schema, the list of its messages, and their arrays. */
#ifndef TV_FORMAT_ARROW_IPC_H
#define TV_FORMAT_ARROW_IPC_H

#include "format/arrow/flat.h"
#include "format/arrow/import.h"
#include "format/arrow/spec.h"

/* What a node takes up in a record batch, with the children of an unsupported type. */
struct tv_ipc_span {
    size_t n_field_nodes;
    size_t n_buffers;
    size_t n_variadic; /* arrays that state their number of further buffers */
    int64_t dictionary_id;
};

/* A record batch or a dictionary batch. */
struct tv_ipc_entry {
    uint64_t offset;
    uint64_t n_rows;
    uint64_t n_before; /* rows before a record batch; record batches before a dictionary */
    int64_t dictionary_id;
    bool is_delta;
};

struct tv_ipc_entries {
    size_t count;
    size_t capacity;
    struct tv_ipc_entry *at;
};

struct tv_ipc {
    struct tv_input *input;
    struct tv_arrow_fields fields;
    struct tv_ipc_span *spans; /* by node */
    size_t span_capacity;
    struct tv_ipc_entries batches;
    struct tv_ipc_entries dictionaries; /* by id, then in order */
};

/* The input is seekable. Reads every message's metadata, so a cut shows here. Release `ipc` even on
 * failure. */
TV_MUST_CHECK tv_status tv_ipc_open(struct tv_arena *arena, struct tv_input *input, struct tv_ipc *ipc,
                                    struct tv_error *err);
void tv_ipc_release(struct tv_ipc *ipc);
TV_MUST_CHECK tv_status tv_ipc_read_schema(struct tv_arena *arena, struct tv_flat *in, size_t schema,
                                           int64_t version, struct tv_ipc *ipc, struct tv_error *err);

/* A zeroed one can be read into, any number of times. Release its storage afterwards. */
struct tv_ipc_message {
    struct tv_bytes storage;
    struct tv_flat flat;
    size_t root;
    int64_t kind;
    size_t header;
    size_t batch; /* the record batch of either kind of batch */
    uint64_t body_offset;
    uint64_t end;
};

TV_MUST_CHECK tv_status tv_ipc_read_message(struct tv_input *input, uint64_t offset,
                                            struct tv_ipc_message *message, struct tv_error *err);

/* Goes through the arrays of a batch message in order. */
struct tv_ipc_body {
    struct tv_input *input;
    struct tv_ipc_message *message;
    struct tv_meter *meter;
    struct tv_flat_list field_nodes, buffers, variadic_counts; /* those still to come */
    uint64_t n_unread_bytes;
};

struct tv_ipc_body tv_ipc_body_of(struct tv_input *input, struct tv_ipc_message *message,
                                  struct tv_meter *meter);
/* The length of an array within a list. */
#define TV_IPC_ANY_ROWS UINT64_MAX
/* Reads the next array, or skips it if `array` is NULL. The caller releases its owner, even on failure. */
TV_MUST_CHECK tv_status tv_ipc_next_array(struct tv_ipc_body *body, const struct tv_ipc_span *span,
                                          uint64_t n_rows, struct tv_arrow_array *array,
                                          struct tv_error *err);

#endif
