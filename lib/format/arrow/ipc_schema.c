/* From an IPC schema to the declarations that the C data interface would make. */
#include "format/arrow/ipc.h"

#include <inttypes.h>
#include <stdio.h>

/* Tables and strings can be shared, so a small schema could stand for an endless one. */
#define MOST_BYTES_PER_STORED_BYTE 16
#define BYTES_PER_FIELD 16

struct walk {
    struct tv_arena *arena;
    struct tv_flat *in;
    int64_t version;
    size_t n_allowed_bytes;
    struct tv_ipc *ipc;
};

struct format {
    char text[48];
};

static const struct {
    const char *format; /* or its start */
    uint8_t n_buffers;
} kinds[IPC_N_TYPES] = {
    [IPC_NULL] = {"n", 0},          [IPC_INT] = {"", 2},
    [IPC_FLOAT] = {"", 2},          [IPC_BINARY] = {"z", 3},
    [IPC_UTF8] = {"u", 3},          [IPC_BOOL] = {"b", 2},
    [IPC_DECIMAL] = {"d:", 2},      [IPC_DATE] = {"td", 2},
    [IPC_TIME] = {"tt", 2},         [IPC_TIMESTAMP] = {"ts", 2},
    [IPC_INTERVAL] = {"ti", 2},     [IPC_LIST] = {"+l", 2},
    [IPC_STRUCT] = {"+s", 1},       [IPC_UNION] = {"+u", 1},
    [IPC_FIXED_BINARY] = {"w:", 2}, [IPC_FIXED_LIST] = {"+w:", 1},
    [IPC_MAP] = {"+m", 2},          [IPC_DURATION] = {"tD", 2},
    [IPC_LARGE_BINARY] = {"Z", 3},  [IPC_LARGE_UTF8] = {"U", 3},
    [IPC_LARGE_LIST] = {"+L", 2},   [IPC_RUN_ENDS] = {"+r", 0},
    [IPC_BINARY_VIEW] = {"vz", 2},  [IPC_UTF8_VIEW] = {"vu", 2},
    [IPC_LIST_VIEW] = {"+vl", 3},   [IPC_LARGE_LIST_VIEW] = {"+vL", 3},
};

static char letter(const char *letters, int64_t index)
{
    return (uint64_t)index < strlen(letters) ? letters[index] : (char)'?';
}

static char letter_of_parameter(struct tv_flat *in, size_t type, const char *letters, int64_t if_absent)
{
    return letter(letters, tv_flat_int(in, type, IPC_TYPE_PARAMETER, sizeof(int16_t), if_absent));
}

static char letter_of_integer(struct tv_flat *in, size_t type)
{
    const uint64_t n_bits = (uint64_t)tv_flat_int(in, type, IPC_INT_BITS, sizeof(int32_t), 0);
    const char *letters = tv_flat_int(in, type, IPC_INT_SIGNED, 1, 0) ? "csil" : "CSIL";
    return letter(letters, __builtin_popcountll(n_bits) == 1 ? __builtin_ctzll(n_bits) - 3 : -1);
}

static struct format format_of(struct tv_flat *in, int64_t kind, size_t type)
{
    struct format format = {{0}};
    char *rest = stpcpy(format.text, kinds[kind].format);
    const size_t n_free = sizeof format.text - strlen(format.text);
    if (kind == IPC_INT) {
        *rest = letter_of_integer(in, type);
    } else if (kind == IPC_FLOAT) {
        *rest = letter_of_parameter(in, type, "efg", 0);
    } else if (kind == IPC_DATE) {
        *rest = letter_of_parameter(in, type, "Dm", IPC_MILLISECONDS);
    } else if (kind == IPC_TIME || kind == IPC_DURATION) {
        *rest = letter_of_parameter(in, type, "smun", IPC_MILLISECONDS);
    } else if (kind == IPC_TIMESTAMP) {
        snprintf(rest, n_free, "%c:%s", letter_of_parameter(in, type, "smun", 0),
                 tv_flat_list(in, type, IPC_TIMESTAMP_ZONE, 1).count > 0 ? "UTC" : "");
    } else if (kind == IPC_FIXED_BINARY || kind == IPC_FIXED_LIST) {
        snprintf(rest, n_free, "%" PRId64, tv_flat_int(in, type, IPC_TYPE_PARAMETER, sizeof(int32_t), 0));
    } else if (kind == IPC_DECIMAL) {
        snprintf(rest, n_free, "%" PRId64 ",%" PRId64 ",%" PRId64,
                 tv_flat_int(in, type, IPC_DECIMAL_PRECISION, sizeof(int32_t), 0),
                 tv_flat_int(in, type, IPC_DECIMAL_SCALE, sizeof(int32_t), 0),
                 tv_flat_int(in, type, IPC_DECIMAL_BITS, sizeof(int32_t), 128));
    }
    return format;
}

/* Checks a field, and gives its kind of type. */
static tv_status enter_field(struct walk *walk, size_t field, int64_t *kind, struct tv_error *err)
{
    const size_t n_bytes = BYTES_PER_FIELD + tv_flat_list(walk->in, field, IPC_FIELD_NAME, 1).count;
    *kind = (uint8_t)tv_flat_int(walk->in, field, IPC_FIELD_KIND, 1, 0);
    if (walk->in->failed || *kind == 0 || n_bytes > walk->n_allowed_bytes)
        return tv_fail_corrupt(err, "its schema cannot be read");
    walk->n_allowed_bytes -= n_bytes;
    if (*kind < IPC_N_TYPES) return TV_OK;
    return tv_fail(err, TV_ERR_UNSUPPORTED, "a column has the unknown Arrow type %" PRId64, *kind);
}

/* Adds a field and all its descendants. */
static tv_status add_to_span(struct walk *walk, size_t field, size_t depth, struct tv_ipc_span *span,
                             struct tv_error *err)
{
    struct tv_flat *in = walk->in;
    int64_t kind = 0;
    TV_TRY(enter_field(walk, field, &kind, err));
    TV_TRY(tv_check_nesting(depth, err));
    span->n_field_nodes++;
    if (tv_flat_table(in, field, IPC_FIELD_CODING)) {
        span->n_buffers += kinds[IPC_INT].n_buffers;
        return TV_OK;
    }
    span->n_buffers += kinds[kind].n_buffers;
    span->n_variadic += kind == IPC_BINARY_VIEW || kind == IPC_UTF8_VIEW;
    if (kind == IPC_UNION) { /* a dense one has offsets, and an old one has validity */
        const size_t type = tv_flat_table(in, field, IPC_FIELD_TYPE);
        span->n_buffers += tv_flat_int(in, type, IPC_TYPE_PARAMETER, sizeof(int16_t), 0) != 0;
        span->n_buffers += walk->version < IPC_V5;
    }
    const struct tv_flat_list children = tv_flat_tables(in, field, IPC_FIELD_CHILDREN);
    for (size_t i = 0; i < children.count; i++)
        TV_TRY(add_to_span(walk, tv_flat_table_at(in, children, i), depth + 1, span, err));
    return TV_OK;
}

static tv_str text_of(struct tv_flat *in, size_t table, int slot)
{
    const struct tv_flat_list text = tv_flat_list(in, table, slot, 1);
    return tv_str_view(in->bytes + text.at, text.count);
}

static bool is_marked_uuid(struct walk *walk, size_t field)
{
    struct tv_flat *in = walk->in;
    const struct tv_flat_list pairs = tv_flat_tables(in, field, IPC_FIELD_PAIRS);
    for (size_t i = 0; i < pairs.count && walk->n_allowed_bytes > 0; i++, walk->n_allowed_bytes--) {
        const size_t pair = tv_flat_table_at(in, pairs, i);
        if (tv_arrow_marks_uuid(text_of(in, pair, IPC_PAIR_KEY), text_of(in, pair, IPC_PAIR_VALUE)))
            return true;
    }
    return false;
}

static tv_status declare(struct walk *walk, size_t field, size_t parent, struct tv_error *err)
{
    struct tv_flat *in = walk->in;
    int64_t kind = 0;
    TV_TRY(enter_field(walk, field, &kind, err));
    const struct tv_flat_list name = tv_flat_list(in, field, IPC_FIELD_NAME, 1);
    const struct format format = format_of(in, kind, tv_flat_table(in, field, IPC_FIELD_TYPE));
    const size_t coding = tv_flat_table(in, field, IPC_FIELD_CODING);
    const size_t index_type = tv_flat_table(in, coding, IPC_CODING_INDEX_TYPE);
    const struct format index_format = index_type ? format_of(in, IPC_INT, index_type) : (struct format){"i"};
    const struct tv_arrow_declaration declaration = {
        .parent = parent,
        .name = in->bytes + name.at,
        .n_name_bytes = name.count,
        .format = format.text,
        .index_format = coding ? index_format.text : NULL,
        .ordered = tv_flat_int(in, coding, IPC_CODING_ORDERED, 1, 0) != 0,
        .nullable = tv_flat_int(in, field, IPC_FIELD_NULLABLE, 1, 0) != 0,
        .marked_uuid = is_marked_uuid(walk, field)};
    return tv_arrow_fields_add(walk->arena, &walk->ipc->fields, &declaration, err);
}

static tv_status add_members(struct walk *walk, struct tv_flat_list members, size_t parent,
                             struct tv_error *err)
{
    struct tv_ipc *ipc = walk->ipc;
    struct tv_flat *in = walk->in;
    for (size_t i = 0; i < members.count; i++) {
        const size_t field = tv_flat_table_at(in, members, i), node = ipc->fields.n_nodes;
        TV_TRY(declare(walk, field, parent, err));
        TV_NEED(tv_reserve(&ipc->spans, &ipc->span_capacity, node + 1, sizeof *ipc->spans), err);
        if (tv_arrow_has_children(ipc->fields.nodes[node].layout)) {
            const uint8_t kind = (uint8_t)tv_flat_int(in, field, IPC_FIELD_KIND, 1, 0);
            ipc->spans[node] = (struct tv_ipc_span){.n_field_nodes = 1, .n_buffers = kinds[kind].n_buffers};
            TV_TRY(add_members(walk, tv_flat_tables(in, field, IPC_FIELD_CHILDREN), node, err));
            continue;
        }
        const size_t coding = tv_flat_table(in, field, IPC_FIELD_CODING);
        ipc->spans[node] =
            (struct tv_ipc_span){.dictionary_id = tv_flat_int(in, coding, IPC_CODING_ID, sizeof(int64_t), 0)};
        TV_TRY(add_to_span(walk, field, ipc->fields.nodes[node].depth, &ipc->spans[node], err));
    }
    return TV_OK;
}

tv_status tv_ipc_read_schema(struct tv_arena *arena, struct tv_flat *in, size_t schema, int64_t version,
                             struct tv_ipc *ipc, struct tv_error *err)
{
    if (tv_flat_int(in, schema, IPC_SCHEMA_ENDIANNESS, sizeof(int16_t), 0) != 0)
        return tv_fail(err, TV_ERR_UNSUPPORTED, "big-endian Arrow cannot be read");
    struct walk walk = {arena, in, version, in->size * MOST_BYTES_PER_STORED_BYTE, ipc};
    TV_TRY(add_members(&walk, tv_flat_tables(in, schema, IPC_SCHEMA_FIELDS), TV_ARROW_TOP, err));
    if (in->failed || schema == 0) return tv_fail_corrupt(err, "its schema cannot be read");
    return tv_arrow_fields_finish(arena, &ipc->fields, err);
}
