#include "column/used_levels.h"

static bool has_found_levels(const struct tv_type *type)
{
    return type->id == TV_FACTOR && !type->levels_stated && type->n_levels > 0;
}

bool tv_schema_has_found_levels(const struct tv_schema *schema)
{
    for (size_t c = 0; c < schema->n_fields; c++)
        if (has_found_levels(&schema->fields[c].type)) return true;
    return false;
}

bool tv_used_levels_init(struct tv_used_levels *used, struct tv_arena *arena, const struct tv_schema *schema)
{
    *used = (struct tv_used_levels){schema, tv_arena_array(arena, schema->n_fields, sizeof *used->codes)};
    for (size_t c = 0; used->codes && c < schema->n_fields; c++) {
        const struct tv_type *const type = &schema->fields[c].type;
        if (!has_found_levels(type)) continue;
        used->codes[c] = tv_arena_array(arena, type->n_levels, sizeof **used->codes);
        if (!used->codes[c]) return false;
    }
    return used->codes != NULL;
}

bool tv_used_levels_mark(const struct tv_used_levels *used, const struct tv_batch *batch)
{
    for (size_t c = 0; c < used->schema->n_fields; c++) {
        if (!used->codes[c]) continue;
        TV_AUTO_VECTOR struct tv_vector *flat = tv_vector_flatten(batch->columns[c]);
        if (!flat) return false;
        for (size_t i = 0; flat->storage != TV_STORE_NONE && i < batch->n_selected; i++) {
            const size_t row = tv_batch_row(batch, i);
            _Atomic uint32_t *const mark = &used->codes[c][flat->i64[row]];
            /* Looking first keeps threads from taking the cache line from each other. */
            if ((!flat->valid || flat->valid[row]) && !atomic_load_explicit(mark, memory_order_relaxed))
                *mark = true;
        }
    }
    return true;
}

const struct tv_schema *tv_used_levels_schema(const struct tv_used_levels *used, struct tv_arena *arena)
{
    struct tv_schema *const schema = tv_schema_copy(arena, used->schema, 0);
    for (size_t c = 0; schema && c < schema->n_fields; c++) {
        _Atomic uint32_t *const codes = used->codes[c];
        if (!codes) continue;
        struct tv_type *const type = &schema->fields[c].type;
        uint32_t n_used = 0;
        for (size_t level = 0; level < type->n_levels; level++)
            n_used += codes[level];
        tv_str *const levels = tv_arena_array(arena, n_used, sizeof *levels);
        if (!levels) return NULL;
        for (uint32_t level = 0, code = 0; code < n_used; level++) {
            if (!codes[level]) continue;
            levels[code] = type->levels[level];
            codes[level] = code++;
        }
        type->levels = levels;
        type->n_levels = n_used;
    }
    return schema;
}

bool tv_used_levels_recode(const struct tv_used_levels *used, struct tv_batch *batch)
{
    for (size_t c = 0; c < used->schema->n_fields; c++) {
        if (!used->codes[c] || batch->columns[c]->storage == TV_STORE_NONE) continue;
        TV_AUTO_VECTOR struct tv_vector *flat = tv_vector_flatten(batch->columns[c]);
        struct tv_vector *const recoded = flat ? tv_vector_new_like(flat, TV_STORE_I64, batch->n_rows) : NULL;
        /* A null holds zero, and the first level's new code is zero whether it is used or not. */
        for (size_t row = 0; recoded && row < batch->n_rows; row++)
            recoded->i64[row] = used->codes[c][flat->i64[row]];
        if (!tv_vector_replace(&batch->columns[c], recoded)) return false;
    }
    return true;
}
