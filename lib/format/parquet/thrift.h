/* Thrift's compact protocol, in which Parquet writes its metadata, and the varints that its pages share. */
#ifndef TV_FORMAT_PARQUET_THRIFT_H
#define TV_FORMAT_PARQUET_THRIFT_H

#include "base/bytes.h"

enum tv_thrift_type {
    TV_THRIFT_STOP,
    TV_THRIFT_TRUE,
    TV_THRIFT_FALSE,
    TV_THRIFT_I8,
    TV_THRIFT_I16,
    TV_THRIFT_I32,
    TV_THRIFT_I64,
    TV_THRIFT_DOUBLE,
    TV_THRIFT_BINARY,
    TV_THRIFT_LIST,
    TV_THRIFT_SET,
    TV_THRIFT_MAP,
    TV_THRIFT_STRUCT,
    TV_THRIFT_UUID,
};

/* Bytes being read. After a fault `failed` stays set and reads give zero: read freely, then check once. */
struct tv_scan {
    const char *at;
    const char *end;
    bool failed;
};

/* Some bytes, or none at all if `at` is NULL. */
struct tv_binary {
    const char *at;
    size_t size;
};

static inline bool tv_binary_starts_with(struct tv_binary text, const char *prefix)
{
    return text.at && text.size >= strlen(prefix) && memcmp(text.at, prefix, strlen(prefix)) == 0;
}

static inline size_t tv_scan_left(const struct tv_scan *in)
{
    return (size_t)(in->end - in->at);
}

static inline void tv_scan_fail(struct tv_scan *in)
{
    in->at = in->end;
    in->failed = true;
}

/* Consumes n_bytes and returns their start, or NULL if there are fewer. */
static inline const char *tv_scan_take(struct tv_scan *in, uint64_t n_bytes)
{
    if (n_bytes > tv_scan_left(in)) {
        tv_scan_fail(in);
        return NULL;
    }
    in->at += n_bytes;
    return in->at - n_bytes;
}

uint64_t tv_scan_varint(struct tv_scan *in);
int64_t tv_scan_zigzag(struct tv_scan *in);
void tv_put_varint(struct tv_bytes *out, uint64_t value);

/* The current field of a struct. Start from a zeroed one, and read or skip each field. */
struct tv_thrift_field {
    int id;
    enum tv_thrift_type type;
};

bool tv_thrift_next(struct tv_scan *in, struct tv_thrift_field *field);
void tv_thrift_skip(struct tv_scan *in, const struct tv_thrift_field *field);
/* Each fails the scan if the field has another type. A bool is 0 or 1, and a size is not negative. */
int64_t tv_thrift_int(struct tv_scan *in, const struct tv_thrift_field *field);
uint64_t tv_thrift_size(struct tv_scan *in, const struct tv_thrift_field *field);
struct tv_binary tv_thrift_binary(struct tv_scan *in, const struct tv_thrift_field *field);
/* The number of items that follow, which is never more than the bytes left. */
size_t tv_thrift_list(struct tv_scan *in, const struct tv_thrift_field *field);

/* A struct being written. Fields go in rising order, at most 15 apart. */
struct tv_thrift_out {
    struct tv_bytes *bytes;
    int last_id;
};

void tv_thrift_put_bool(struct tv_thrift_out *out, int id, bool value);
void tv_thrift_put_i32(struct tv_thrift_out *out, int id, int64_t value);
void tv_thrift_put_i64(struct tv_thrift_out *out, int id, uint64_t value);
void tv_thrift_put_binary(struct tv_thrift_out *out, int id, const void *bytes, size_t n_bytes);
/* The items follow: bare numbers or binaries, or structs that start from a `last_id` of 0. */
void tv_thrift_put_list(struct tv_thrift_out *out, int id, enum tv_thrift_type items, size_t n_items);
struct tv_thrift_out tv_thrift_put_struct(struct tv_thrift_out *out, int id);
void tv_thrift_put_empty_struct(struct tv_thrift_out *out, int id);
void tv_thrift_end(struct tv_thrift_out *out);

#endif
