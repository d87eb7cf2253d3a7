#include "format/columnar/outgoing.h"

#include "column/bits.h"
#include "column/widen.h"
#include "format/columnar/wire.h"

#include <math.h>

#define BLOCK_CELLS ((size_t)1 << 21)
#define BLOCK_TEXT_BYTES ((size_t)8 << 20)
#define LEAST_BLOCK_ROWS ((size_t)16)
#define MOST_FLAT_COLUMNS 128

struct tv_block_limit tv_flat_blocks(const struct tv_schema *schema, size_t most_rows)
{
    const size_t most_cells = schema->n_fields <= MOST_FLAT_COLUMNS ? BLOCK_CELLS : BLOCK_CELLS / 2;
    size_t n_rows = most_rows;
    while (n_rows > LEAST_BLOCK_ROWS && n_rows * schema->n_fields > most_cells)
        n_rows /= 2;
    return (struct tv_block_limit){n_rows, BLOCK_TEXT_BYTES, {0}};
}

struct tv_block_limit tv_sparse_blocks(const struct tv_schema *schema, size_t most_rows)
{
    if (schema->n_fields <= MOST_FLAT_COLUMNS) return tv_flat_blocks(schema, most_rows);
    const size_t value_bytes = BLOCK_TEXT_BYTES / BLOCK_CELLS;
    return (struct tv_block_limit){
        most_rows,
        TV_MAX(BLOCK_TEXT_BYTES, LEAST_BLOCK_ROWS * schema->n_fields * value_bytes),
        {.value = value_bytes}};
}

bool tv_outgoing_is_wide(const struct tv_zone *zone, enum tv_storage storage)
{
    const tv_i128 limit = tv_power_of_ten(TV_NARROW_DIGITS);
    if (!zone->has_bounds) return false;
    return storage == TV_STORE_I128 ? zone->min.i128 <= -limit || zone->max.i128 >= limit
                                    : zone->min.i64 <= -limit || zone->max.i64 >= limit;
}

static bool unify_nans(struct tv_vector **vector, size_t n_rows)
{
    const struct tv_vector *in = *vector;
    size_t n_nans = 0;
    for (size_t i = 0; i < n_rows; i++)
        n_nans += isnan(in->f64[i]) != 0;
    if (n_nans == 0) return true;
    struct tv_vector *out = tv_vector_new_like(in, TV_STORE_F64, n_rows);
    if (!out) return false;
    for (size_t i = 0; i < n_rows; i++)
        out->f64[i] = isnan(in->f64[i]) ? NAN : in->f64[i];
    return tv_vector_replace(vector, out);
}

tv_status tv_outgoing_values(const struct tv_field *field, uint8_t time_scale, struct tv_vector **vector,
                             size_t n_rows, struct tv_error *err)
{
    if (field->type.id == TV_NULL) return TV_OK;
    if (!field->nullable && tv_count_valid((*vector)->valid, n_rows) < n_rows)
        return tv_fail(err, TV_ERR_BAD_INPUT, "column %s holds a null, though its schema allows none",
                       tv_quote_text(field->name).text);
    if (field->type.id == TV_FLOAT) TV_NEED(unify_nans(vector, n_rows), err);
    if (field->type.id != TV_TIME || field->type.scale == time_scale) return TV_OK;

    struct tv_type stored = field->type;
    stored.scale = time_scale;
    struct tv_vector *scaled = NULL;
    TV_TRY(tv_vector_widen(*vector, n_rows, &field->type, &stored, &scaled, err));
    TV_NEED(tv_vector_replace(vector, scaled), err);
    return TV_OK;
}
