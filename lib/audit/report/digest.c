#include "audit/report/digest.h"

#include "base/parallel.h"
#include "column/text_facts.h"
#include "column/used_levels.h"
#include "format/text/values.h"
#include "value/calendar.h"

#include <math.h>
#include <stdio.h>

#define PARALLEL_CELLS 16384
#define ONE_NAN 0x7FF8000000000000

static void hash_text(struct sha256_ctx *state, const char *text, size_t n_bytes)
{
    const uint32_t length = (uint32_t)n_bytes;
    sha256_update(state, sizeof length, (const uint8_t *)&length);
    sha256_update(state, n_bytes, (const uint8_t *)text);
}

/* A null is the byte 0, and a value the byte 1 and then a form that no storage or scale of time changes. Each
 * of these writes the selected rows of a flat vector, and returns the end. */

TV_INLINE char *put_numbers(char *to, const struct tv_vector *flat, const struct tv_batch *batch,
                            const struct tv_type *type, enum tv_type_id id)
{
    for (size_t i = 0; i < batch->n_selected; i++) {
        const size_t row = tv_batch_row(batch, i);
        const bool present = !flat->valid || flat->valid[row];
        size_t n_bytes = sizeof(int64_t);
        *to++ = (char)present;
        if (id == TV_BOOL) {
            *to = (char)flat->u8[row];
            n_bytes = 1;
        } else if (id == TV_DEC) {
            const tv_i128 units = type->wide ? flat->i128[row] : flat->i64[row];
            memcpy(to, &units, n_bytes = sizeof units);
        } else if (id == TV_TIME) {
            const struct tv_moment moment = tv_moment_from_units(flat->i64[row], type->scale);
            memcpy(to, &moment.seconds, sizeof moment.seconds);
            memcpy(to + sizeof moment.seconds, &moment.nanoseconds, sizeof moment.nanoseconds);
            n_bytes += sizeof moment.nanoseconds;
        } else {
            const int64_t bits = id == TV_FLOAT && isnan(flat->f64[row]) ? ONE_NAN : flat->i64[row];
            memcpy(to, &bits, sizeof bits);
        }
        to += present ? n_bytes : 0;
    }
    return to;
}

static const tv_str *text_at(const struct tv_vector *flat, size_t row, const struct tv_type *type)
{
    if (flat->valid && !flat->valid[row]) return NULL;
    return type->id == TV_FACTOR ? &type->levels[flat->i64[row]] : &flat->str[row];
}

static char *put_texts(char *to, const struct tv_vector *flat, const struct tv_batch *batch,
                       const struct tv_type *type)
{
    for (size_t i = 0; i < batch->n_selected; i++) {
        const tv_str *const text = text_at(flat, tv_batch_row(batch, i), type);
        *to++ = (char)(text != NULL);
        if (!text) continue;
        const uint32_t length = (uint32_t)tv_str_size(text);
        memcpy(to, &length, sizeof length);
        to += sizeof length;
        if (tv_str_is_long(text))
            memcpy(to, text->pointer, length);
        else
            memcpy(to, text, sizeof *text);
        to += length;
    }
    return to;
}

static char *put_values(char *to, const struct tv_vector *flat, const struct tv_batch *batch,
                        const struct tv_type *type)
{
    switch (type->id) {
    case TV_NULL:
        return (char *)memset(to, 0, batch->n_selected) + batch->n_selected;
    case TV_BOOL:
        return put_numbers(to, flat, batch, type, TV_BOOL);
    case TV_INT:
    case TV_DATE:
        return put_numbers(to, flat, batch, type, TV_INT);
    case TV_DEC:
        return put_numbers(to, flat, batch, type, TV_DEC);
    case TV_FLOAT:
        return put_numbers(to, flat, batch, type, TV_FLOAT);
    case TV_TIME:
        return put_numbers(to, flat, batch, type, TV_TIME);
    default:
        return put_texts(to, flat, batch, type);
    }
}

static size_t room_for_values(const struct tv_vector *flat, const struct tv_batch *batch,
                              const struct tv_type *type)
{
    size_t n_bytes = batch->n_selected * (1 + sizeof(uint32_t) + sizeof(union tv_cell));
    if (type->id != TV_FACTOR && (flat->storage != TV_STORE_STR || !tv_str_any_long(flat->str, flat->n_rows)))
        return n_bytes;
    for (size_t i = 0; i < batch->n_selected; i++) {
        const tv_str *const text = text_at(flat, tv_batch_row(batch, i), type);
        n_bytes += text ? tv_str_size(text) : 0;
    }
    return n_bytes;
}

struct digest {
    struct tv_op op;
    const struct tv_exec *exec;
    const struct tv_schema *schema;
    struct tv_used_levels used; /* a file of the table would have only those */
    struct sha256_ctx *columns;
    const struct tv_batch *batch;
    struct tv_hex *result;
};

static tv_status hash_column(void *argument, size_t column, size_t worker, struct tv_error *err)
{
    (void)worker;
    const struct digest *const digest = argument;
    const struct tv_batch *const batch = digest->batch;
    const struct tv_field *const field = &digest->schema->fields[column], shown = tv_field_shown(field);
    const struct tv_type *const type = &shown.type;
    TV_AUTO_VECTOR struct tv_vector *flat = NULL;
    if (tv_field_is_verbatim(field))
        TV_TRY(tv_values_convert(batch->columns[column], batch->n_rows, field, &shown,
                                 digest->exec->context->settings.simd, &flat, err));
    else
        flat = tv_vector_flatten(batch->columns[column]);
    TV_AUTO_FREE char *values = flat ? tv_alloc(room_for_values(flat, batch, type), 1) : NULL;
    TV_NEED(values, err);
    sha256_update(&digest->columns[column], (size_t)(put_values(values, flat, batch, type) - values),
                  (const uint8_t *)values);
    return TV_OK;
}

/* Rows come in order, so the work is shared by columns, where a batch has enough to be worth threads. */
static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    struct digest *const digest = (struct digest *)op;
    digest->batch = batch;
    TV_NEED(tv_used_levels_mark(&digest->used, batch), err);
    if (batch->n_selected * batch->n_columns >= PARALLEL_CELLS) {
        TV_TRY(tv_parallel_for(digest->exec->context, batch->n_columns, hash_column, digest, err));
    } else {
        for (size_t i = 0; batch->n_selected > 0 && i < batch->n_columns; i++)
            TV_TRY(hash_column(digest, i, 0, err));
    }
    return next->push(next, batch, err);
}

static void hash_type(struct sha256_ctx *state, const struct tv_type *type)
{
    char name[sizeof "time:utc"];
    if (type->id == TV_DEC)
        (void)snprintf(name, sizeof name, "dec:%d", type->scale);
    else
        (void)snprintf(name, sizeof name, "%s",
                       type->id == TV_TIME && type->utc ? "time:utc" : tv_type_name(type->id));
    hash_text(state, name, strlen(name));
    for (size_t i = 0; type->id == TV_FACTOR && i < type->n_levels; i++)
        hash_text(state, tv_str_data(&type->levels[i]), tv_str_size(&type->levels[i]));
}

static tv_status finish(struct tv_op *op, struct tv_flow **out, struct tv_error *err)
{
    (void)out;
    const struct digest *const digest = (const struct digest *)op;
    const struct tv_schema *const schema = tv_used_levels_schema(&digest->used, digest->exec->arena);
    TV_NEED(schema, err);
    struct sha256_ctx table;
    sha256_init(&table);
    for (size_t i = 0; i < schema->n_fields; i++) {
        const struct tv_field *const field = &schema->fields[i];
        uint8_t values[SHA256_DIGEST_SIZE];
        sha256_digest(&digest->columns[i], sizeof values, values);
        hash_text(&table, field->name, strlen(field->name));
        const struct tv_field shown = tv_field_shown(field);
        hash_type(&table, &shown.type);
        sha256_update(&table, sizeof values, values);
    }
    *digest->result = tv_hash_finish(&table);
    return TV_OK;
}

tv_status tv_flow_digest(const struct tv_exec *exec, struct tv_flow **flow, struct tv_hex *result,
                         struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_SELECTION | TV_ACCEPTS_ENCODED,
                                             .ordered = true,
                                             .process = process,
                                             .rest = finish};
    const struct tv_schema *const schema = (*flow)->schema;
    struct digest *const digest = TV_NEW(exec->arena, struct digest);
    struct sha256_ctx *const columns = tv_arena_array(exec->arena, schema->n_fields, sizeof *columns);
    TV_NEED(digest && columns, err);
    for (size_t i = 0; i < schema->n_fields; i++)
        sha256_init(&columns[i]);
    *digest = (struct digest){{&class}, exec, schema, .columns = columns, .result = result};
    TV_NEED(tv_used_levels_init(&digest->used, exec->arena, schema), err);
    return tv_flow_step(exec, flow, &digest->op, schema, err);
}
