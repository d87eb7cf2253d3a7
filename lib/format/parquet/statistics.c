/* A column chunk's statistics as a zone map, as far as they can be trusted. */
#include "format/parquet/footer.h"

#include <math.h>

/* Whether a signed comparison of the stored values is also the order of the column's type. */
static bool old_bounds_hold(const struct tv_pq_leaf *leaf, const struct tv_wire *wire)
{
    return leaf->type != PQ_BYTES && leaf->type != PQ_FIXED_BYTES && wire->kind != TV_WIRE_UNSIGNED;
}

static bool decode_bound(struct tv_wire wire, struct tv_binary bound, struct tv_vector *vector, size_t row)
{
    if (!bound.at) return false;
    if (wire.kind == TV_WIRE_TEXT || wire.kind == TV_WIRE_FIXED_TEXT) {
        vector->str[row] = tv_str_view(bound.at, bound.size);
        return true;
    }
    if (wire.kind == TV_WIRE_BOOL) {
        vector->u8[row] = bound.size > 0 && (bound.at[0] & 1);
        return bound.size == 1;
    }
    if (bound.size == 0 || (wire.width > 0 && wire.width != bound.size)) return false;
    wire.width = bound.size;
    tv_wire_decode(&wire, bound.at, 1, (char *)vector->values + row * tv_storage_width(vector->storage));
    return wire.kind != TV_WIRE_FLOAT || !isnan(vector->f64[row]);
}

tv_status tv_pq_zone(const struct tv_pq_file *file, size_t group, size_t column, struct tv_zone *zone,
                     struct tv_vector **holder, struct tv_error *err)
{
    return tv_pq_zone_of(file, column, tv_pq_chunk(file, group, column), file->groups[group].n_rows, zone,
                         holder, err);
}

tv_status tv_pq_zone_of(const struct tv_pq_file *file, size_t column, const struct tv_pq_chunk *chunk,
                        uint64_t n_rows, struct tv_zone *zone, struct tv_vector **holder,
                        struct tv_error *err)
{
    const struct tv_pq_leaf *leaf = &file->leaves[column];
    const struct tv_wire *wire = &file->columns[column].wire;
    const bool counts_rows =
        wire->kind != TV_WIRE_UNSUPPORTED && wire->kind != TV_WIRE_LIST && chunk->n_nulls <= n_rows;
    *zone = (struct tv_zone){.n_rows = n_rows,
                             .n_nulls = counts_rows ? chunk->n_nulls : SIZE_MAX,
                             .n_distinct = chunk->n_distinct <= n_rows ? chunk->n_distinct : 0,
                             .may_hold_nan = wire->type.id == TV_FLOAT && chunk->n_nans != 0};
    /* A factor's bounds are those of its text, and old timestamps have no agreed order. */
    if (wire->type.id == TV_NULL || wire->type.id == TV_FACTOR || wire->kind == TV_WIRE_JULIAN) return TV_OK;
    /* Neither has the order of its text. */
    if (wire->kind == TV_WIRE_LIST || wire->is_binary) return TV_OK;
    const bool use_new = leaf->ordered && chunk->min.at && chunk->max.at;
    if (!use_new && !old_bounds_hold(leaf, wire)) return TV_OK;

    *holder = tv_vector_new(tv_wire_storage(wire), 2);
    TV_NEED(*holder, err);
    if (!decode_bound(*wire, use_new ? chunk->min : chunk->old_min, *holder, 0) ||
        !decode_bound(*wire, use_new ? chunk->max : chunk->old_max, *holder, 1))
        return TV_OK;
    struct tv_misfit misfit = {0};
    TV_TRY(tv_stored_finish(&file->columns[column], holder, &misfit, err));
    zone->has_bounds = !misfit.why && tv_vector_get(*holder, 0, &zone->min) &&
                       tv_vector_get(*holder, 1, &zone->max) &&
                       tv_cell_compare((*holder)->storage, &zone->min, &zone->max) <= 0;
    return TV_OK;
}

tv_status tv_pq_measure(const struct tv_pq_file *file, size_t column, struct tv_arena *arena,
                        struct tv_zone *out, struct tv_error *err)
{
    const enum tv_storage storage = tv_type_storage(&file->columns[column].wire.type);
    *out = (struct tv_zone){0};
    for (size_t group = 0; group < file->n_groups; group++) {
        struct tv_zone zone;
        TV_AUTO_VECTOR struct tv_vector *holder = NULL;
        TV_TRY(tv_pq_zone(file, group, column, &zone, &holder, err));
        if (storage == TV_STORE_STR && zone.has_bounds)
            TV_NEED(tv_str_own(&zone.min.str, arena) && tv_str_own(&zone.max.str, arena), err);
        tv_zone_merge(out, &zone, storage);
    }
    return TV_OK;
}
