/* What the Parquet and Arrow writers share. */
#ifndef TV_FORMAT_COLUMNAR_OUTGOING_H
#define TV_FORMAT_COLUMNAR_OUTGOING_H

#include "column/block.h"
#include "column/zone.h"

/* Blocks of up to most_rows, and fewer of a wide table or of long text. No setting changes them. */
struct tv_block_limit tv_flat_blocks(const struct tv_schema *schema, size_t most_rows);
/* The same for a format in which a null costs next to nothing. The blocks of a wide table are not flat. */
struct tv_block_limit tv_sparse_blocks(const struct tv_schema *schema, size_t most_rows);

/* Both formats count time in seconds, or their thousandths, millionths or billionths. */
static inline uint8_t tv_time_unit_scale(uint8_t scale)
{
    return (uint8_t)((scale + 2) / 3 * 3);
}

static inline bool tv_outgoing_nullable(const struct tv_field *field)
{
    return field->nullable || field->type.id == TV_NULL;
}

/* Whether the zone of a dec holds a value of more than TV_NARROW_DIGITS. */
bool tv_outgoing_is_wide(const struct tv_zone *zone, enum tv_storage storage);

/* Readies a flat vector for a file: every NaN gets the same bits, which differ between CPUs, and times are
 * counted in 10^-time_scale seconds. Fails if a time does not fit, or a null is where none may be. */
TV_MUST_CHECK tv_status tv_outgoing_values(const struct tv_field *field, uint8_t time_scale,
                                           struct tv_vector **vector, size_t n_rows, struct tv_error *err);

#endif
