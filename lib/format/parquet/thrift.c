#include "format/parquet/thrift.h"

#define MAX_DEPTH 32
#define LONG_LIST 15

static uint8_t scan_byte(struct tv_scan *in)
{
    const char *byte = tv_scan_take(in, 1);
    return byte ? (uint8_t)*byte : 0;
}

uint64_t tv_scan_varint(struct tv_scan *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const uint8_t byte = scan_byte(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return value;
    }
    tv_scan_fail(in);
    return 0;
}

int64_t tv_scan_zigzag(struct tv_scan *in)
{
    const uint64_t value = tv_scan_varint(in);
    return (int64_t)(value >> 1 ^ -(value & 1));
}

void tv_put_varint(struct tv_bytes *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        tv_bytes_add_char(out, (char)(value | 0x80));
    tv_bytes_add_char(out, (char)value);
}

bool tv_thrift_next(struct tv_scan *in, struct tv_thrift_field *field)
{
    const uint8_t header = scan_byte(in);
    field->type = (enum tv_thrift_type)(header & 15);
    if (field->type == TV_THRIFT_STOP) return false;
    field->id = (uint16_t)(header >> 4 ? field->id + (header >> 4) : tv_scan_zigzag(in));
    return !in->failed;
}

static size_t scan_count(struct tv_scan *in, uint64_t count)
{
    if (count > tv_scan_left(in)) tv_scan_fail(in);
    return in->failed ? 0 : count;
}

static size_t scan_list(struct tv_scan *in, enum tv_thrift_type *items)
{
    const uint8_t header = scan_byte(in);
    *items = (enum tv_thrift_type)(header & 15);
    return scan_count(in, header >> 4 == LONG_LIST ? tv_scan_varint(in) : (uint64_t)(header >> 4));
}

static void skip_value(struct tv_scan *in, enum tv_thrift_type type, unsigned depth);

/* A field's header holds its bool, but an item takes a byte for it. */
static void skip_item(struct tv_scan *in, enum tv_thrift_type type, unsigned depth)
{
    skip_value(in, type == TV_THRIFT_TRUE || type == TV_THRIFT_FALSE ? TV_THRIFT_I8 : type, depth);
}

static void skip_container(struct tv_scan *in, enum tv_thrift_type type, unsigned depth)
{
    if (type == TV_THRIFT_STRUCT) {
        for (struct tv_thrift_field field = {0}; tv_thrift_next(in, &field);)
            skip_value(in, field.type, depth);
    } else if (type == TV_THRIFT_MAP) {
        const size_t n_pairs = scan_count(in, tv_scan_varint(in));
        const uint8_t types = n_pairs > 0 ? scan_byte(in) : 0;
        for (size_t i = 0; i < n_pairs && !in->failed; i++) {
            skip_item(in, (enum tv_thrift_type)(types >> 4), depth);
            skip_item(in, (enum tv_thrift_type)(types & 15), depth);
        }
    } else {
        enum tv_thrift_type items;
        for (size_t n = scan_list(in, &items); n > 0 && !in->failed; n--)
            skip_item(in, items, depth);
    }
}

static void skip_value(struct tv_scan *in, enum tv_thrift_type type, unsigned depth)
{
    if (type == TV_THRIFT_TRUE || type == TV_THRIFT_FALSE) return;
    if (type == TV_THRIFT_STOP || type > TV_THRIFT_UUID || depth > MAX_DEPTH)
        tv_scan_fail(in);
    else if (type >= TV_THRIFT_I16 && type <= TV_THRIFT_I64)
        tv_scan_varint(in);
    else if (type >= TV_THRIFT_LIST && type <= TV_THRIFT_STRUCT)
        skip_container(in, type, depth + 1);
    else if (type == TV_THRIFT_BINARY)
        tv_scan_take(in, tv_scan_varint(in));
    else
        tv_scan_take(in, type == TV_THRIFT_I8 ? 1 : type == TV_THRIFT_DOUBLE ? 8 : 16);
}

void tv_thrift_skip(struct tv_scan *in, const struct tv_thrift_field *field)
{
    skip_value(in, field->type, 0);
}

int64_t tv_thrift_int(struct tv_scan *in, const struct tv_thrift_field *field)
{
    if (field->type == TV_THRIFT_TRUE || field->type == TV_THRIFT_FALSE) return field->type == TV_THRIFT_TRUE;
    if (field->type == TV_THRIFT_I8) return (int8_t)scan_byte(in);
    if (field->type > TV_THRIFT_I64) tv_scan_fail(in);
    return tv_scan_zigzag(in);
}

uint64_t tv_thrift_size(struct tv_scan *in, const struct tv_thrift_field *field)
{
    const int64_t value = tv_thrift_int(in, field);
    if (value < 0 || (field->type != TV_THRIFT_I64 && value > INT32_MAX)) tv_scan_fail(in);
    return in->failed ? 0 : (uint64_t)value;
}

struct tv_binary tv_thrift_binary(struct tv_scan *in, const struct tv_thrift_field *field)
{
    if (field->type != TV_THRIFT_BINARY) tv_scan_fail(in);
    const size_t size = scan_count(in, tv_scan_varint(in));
    return (struct tv_binary){tv_scan_take(in, size), size};
}

size_t tv_thrift_list(struct tv_scan *in, const struct tv_thrift_field *field)
{
    if (field->type != TV_THRIFT_LIST) tv_scan_fail(in);
    enum tv_thrift_type items;
    return scan_list(in, &items);
}

static void put_header(struct tv_thrift_out *out, int id, enum tv_thrift_type type)
{
    tv_bytes_add_char(out->bytes, (char)((id - out->last_id) << 4 | (int)type));
    out->last_id = id;
}

void tv_thrift_put_bool(struct tv_thrift_out *out, int id, bool value)
{
    put_header(out, id, value ? TV_THRIFT_TRUE : TV_THRIFT_FALSE);
}

void tv_thrift_put_i32(struct tv_thrift_out *out, int id, int64_t value)
{
    put_header(out, id, TV_THRIFT_I32);
    tv_put_varint(out->bytes, (uint64_t)value << 1 ^ -(uint64_t)(value < 0));
}

void tv_thrift_put_i64(struct tv_thrift_out *out, int id, uint64_t value)
{
    put_header(out, id, TV_THRIFT_I64);
    tv_put_varint(out->bytes, value << 1);
}

void tv_thrift_put_binary(struct tv_thrift_out *out, int id, const void *bytes, size_t n_bytes)
{
    put_header(out, id, TV_THRIFT_BINARY);
    tv_put_varint(out->bytes, n_bytes);
    tv_bytes_add(out->bytes, bytes, n_bytes);
}

void tv_thrift_put_list(struct tv_thrift_out *out, int id, enum tv_thrift_type items, size_t n_items)
{
    put_header(out, id, TV_THRIFT_LIST);
    tv_bytes_add_char(out->bytes, (char)(TV_MIN(n_items, LONG_LIST) << 4 | items));
    if (n_items >= LONG_LIST) tv_put_varint(out->bytes, n_items);
}

struct tv_thrift_out tv_thrift_put_struct(struct tv_thrift_out *out, int id)
{
    put_header(out, id, TV_THRIFT_STRUCT);
    return (struct tv_thrift_out){out->bytes, 0};
}

void tv_thrift_put_empty_struct(struct tv_thrift_out *out, int id)
{
    struct tv_thrift_out empty = tv_thrift_put_struct(out, id);
    tv_thrift_end(&empty);
}

void tv_thrift_end(struct tv_thrift_out *out)
{
    tv_bytes_add_char(out->bytes, TV_THRIFT_STOP);
}
