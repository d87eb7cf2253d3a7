/* The numbers that Arrow's Schema.fbs, Message.fbs and File.fbs assign: enums, then the slots of tables. */
#ifndef TV_FORMAT_ARROW_SPEC_H
#define TV_FORMAT_ARROW_SPEC_H

#include <stdint.h>

#define IPC_MAGIC "ARROW1"
#define IPC_MAGIC_BYTES 6
#define IPC_PADDED_MAGIC_BYTES 8
#define IPC_CONTINUATION UINT32_MAX
/* Ours, in a stream's first message: its writer ends it with the marker, so without that it was cut. */
#define IPC_ENDS_WITH_MARKER_KEY "tidyview-end"
#define IPC_PREFIX_BYTES 8 /* the continuation mark, and the size of a message's metadata */

enum { IPC_V4 = 3, IPC_V5 };
enum { IPC_END, IPC_SCHEMA, IPC_DICTIONARY_BATCH, IPC_RECORD_BATCH };
enum { IPC_LZ4_FRAME, IPC_ZSTD };
enum { IPC_EACH_BUFFER };
enum { IPC_DOUBLE = 2 };
enum { IPC_DAYS, IPC_MILLISECONDS };

enum {
    IPC_NULL = 1,
    IPC_INT,
    IPC_FLOAT,
    IPC_BINARY,
    IPC_UTF8,
    IPC_BOOL,
    IPC_DECIMAL,
    IPC_DATE,
    IPC_TIME,
    IPC_TIMESTAMP,
    IPC_INTERVAL,
    IPC_LIST,
    IPC_STRUCT,
    IPC_UNION,
    IPC_FIXED_BINARY,
    IPC_FIXED_LIST,
    IPC_MAP,
    IPC_DURATION,
    IPC_LARGE_BINARY,
    IPC_LARGE_UTF8,
    IPC_LARGE_LIST,
    IPC_RUN_ENDS,
    IPC_BINARY_VIEW,
    IPC_UTF8_VIEW,
    IPC_LIST_VIEW,
    IPC_LARGE_LIST_VIEW,
    IPC_N_TYPES
};

enum { IPC_MESSAGE_VERSION, IPC_MESSAGE_KIND, IPC_MESSAGE_HEADER, IPC_MESSAGE_BODY_BYTES, IPC_MESSAGE_PAIRS };
enum { IPC_FOOTER_VERSION, IPC_FOOTER_SCHEMA, IPC_FOOTER_DICTIONARIES, IPC_FOOTER_BATCHES, IPC_FOOTER_PAIRS };
enum { IPC_PAIR_KEY, IPC_PAIR_VALUE };
enum { IPC_SCHEMA_ENDIANNESS, IPC_SCHEMA_FIELDS };
enum {
    IPC_FIELD_NAME,
    IPC_FIELD_NULLABLE,
    IPC_FIELD_KIND,
    IPC_FIELD_TYPE,
    IPC_FIELD_CODING,
    IPC_FIELD_CHILDREN,
    IPC_FIELD_PAIRS
};
enum { IPC_CODING_ID, IPC_CODING_INDEX_TYPE, IPC_CODING_ORDERED };
enum { IPC_BATCH_ROWS, IPC_BATCH_NODES, IPC_BATCH_BUFFERS, IPC_BATCH_COMPRESSION, IPC_BATCH_VARIADIC_COUNTS };
enum { IPC_DICTIONARY_ID, IPC_DICTIONARY_DATA, IPC_DICTIONARY_IS_DELTA };
enum { IPC_COMPRESSION_CODEC, IPC_COMPRESSION_METHOD };
enum { IPC_INT_BITS, IPC_INT_SIGNED };
enum { IPC_DECIMAL_PRECISION, IPC_DECIMAL_SCALE, IPC_DECIMAL_BITS };
/* The first slot of the other types is their unit, precision, mode or width. */
enum { IPC_TYPE_PARAMETER, IPC_TIMESTAMP_ZONE };

struct ipc_field_node {
    uint64_t n_rows;
    uint64_t n_nulls;
};

struct ipc_buffer {
    uint64_t offset;
    uint64_t size;
};

struct ipc_block {
    uint64_t offset;
    uint64_t n_metadata_bytes; /* 32 bits, then padding */
    uint64_t n_body_bytes;
};

#endif
