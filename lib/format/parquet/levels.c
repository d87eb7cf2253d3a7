#include "format/parquet/levels.h"

void tv_pq_levels_release(struct tv_pq_levels *levels)
{
    tv_free(levels->repetitions);
    tv_free(levels->definitions);
    *levels = (struct tv_pq_levels){0};
}

TV_WIDE_LOOPS size_t tv_pq_count_defined(const uint8_t *definitions, size_t count, uint8_t level)
{
    /* A byte can count so many, which keeps the loop in lanes of that size. */
    enum { RUN = 192 };
    size_t total = 0;
    for (size_t first = 0; first < count; first += RUN) {
        const size_t n = TV_MIN((size_t)RUN, count - first);
        uint8_t n_found = 0;
        for (size_t i = 0; i < n; i++)
            n_found += definitions[first + i] >= level;
        total += n_found;
    }
    return total;
}

/* Here and below, a loop stores for each entry and moves on only for a row, so that it needs no branch. */
static size_t find_valid(struct tv_pq_levels levels, struct tv_pq_depth depth, uint8_t *restrict valid)
{
    size_t n_rows = 0;
    for (size_t i = 0; i < levels.count; i++) {
        valid[n_rows] = levels.definitions[i] >= depth.defined;
        n_rows += (levels.repetitions[i] <= depth.repetition) & (levels.definitions[i] >= depth.present);
    }
    return n_rows;
}

static size_t find_offsets(struct tv_pq_levels levels, struct tv_pq_depth list, struct tv_pq_depth item,
                           uint32_t *restrict offsets)
{
    size_t n_rows = 0;
    uint32_t n_items = 0;
    for (size_t i = 0; i < levels.count; i++) {
        offsets[n_rows] = n_items;
        n_rows += (levels.repetitions[i] <= list.repetition) & (levels.definitions[i] >= list.present);
        n_items += (levels.repetitions[i] <= item.repetition) & (levels.definitions[i] >= item.present);
    }
    offsets[n_rows] = n_items;
    return n_rows;
}

TV_WIDE_LOOPS static size_t count_rows(struct tv_pq_levels levels, struct tv_pq_depth depth)
{
    uint32_t n_rows = 0;
    for (size_t i = 0; i < levels.count; i++)
        n_rows += (levels.repetitions[i] <= depth.repetition) & (levels.definitions[i] >= depth.present);
    return n_rows;
}

bool tv_pq_levels_to_array(const struct tv_pq_levels *levels, const struct tv_shape *shape,
                           const struct tv_pq_depth *depths, struct tv_array *out)
{
    out->n_rows = count_rows(*levels, *depths);
    if (tv_pq_count_defined(levels->definitions, levels->count, depths->present) >
        tv_pq_count_defined(levels->definitions, levels->count, depths->defined)) {
        if (!(out->valid = tv_alloc(out->n_rows + 1, 1))) return false;
        find_valid(*levels, *depths, out->valid);
    }
    if (shape->kind != TV_SHAPE_LIST) return true;
    if (!(out->offsets = tv_alloc(out->n_rows + 1, sizeof *out->offsets))) return false;
    find_offsets(*levels, depths[0], depths[1], out->offsets);
    return true;
}

bool tv_pq_levels_add_nulls(const struct tv_pq_levels *levels, struct tv_pq_depth depth,
                            struct tv_array *array)
{
    array->n_rows = tv_pq_count_defined(levels->definitions, levels->count, depth.present);
    if (array->values->storage == TV_STORE_NONE || array->values->n_rows == array->n_rows) return true;
    if (array->values->n_rows == 0)
        return tv_vector_replace(&array->values,
                                 tv_vector_constant(array->values->storage, NULL, array->n_rows));
    TV_AUTO_FREE uint32_t *rows = tv_alloc(array->n_rows + 1, sizeof *rows);
    uint32_t n_values = 0;
    for (size_t i = 0, n_rows = 0; rows && i < levels->count; i++) {
        const bool is_value = levels->definitions[i] >= depth.defined;
        rows[n_rows] = is_value ? n_values : TV_NULL_ROW;
        n_rows += levels->definitions[i] >= depth.present;
        n_values += is_value;
    }
    return rows &&
           tv_vector_replace(&array->values, tv_vector_take_or_null(array->values, rows, array->n_rows));
}

bool tv_pq_levels_start(struct tv_pq_levels *levels, size_t n_rows)
{
    *levels = (struct tv_pq_levels){n_rows, tv_alloc_zeroed(n_rows, 1), tv_alloc_zeroed(n_rows, 1)};
    return levels->repetitions && levels->definitions;
}

bool tv_pq_levels_copy(struct tv_pq_levels *to, const struct tv_pq_levels *from)
{
    if (!tv_pq_levels_start(to, from->count)) return false;
    memcpy(to->repetitions, from->repetitions, from->count);
    memcpy(to->definitions, from->definitions, from->count);
    return true;
}

void tv_pq_levels_enter_nullable(struct tv_pq_levels *levels, struct tv_pq_depth *depth,
                                 const struct tv_array *array)
{
    uint8_t *restrict const definitions = levels->definitions;
    const uint8_t *const valid = array->values ? array->values->valid : array->valid;
    const uint8_t around = depth->defined++, present = depth->present;
    const size_t count = levels->count;
    if (array->values && array->values->storage == TV_STORE_NONE) return;
    for (size_t i = 0; !valid && i < count; i++)
        definitions[i] += definitions[i] == around;
    for (size_t i = 0, row = 0; valid && i < count; i++) {
        const bool has_row = definitions[i] >= present;
        definitions[i] += definitions[i] == around && valid[row];
        row += has_row;
    }
}

bool tv_pq_levels_enter_list(struct tv_pq_levels *levels, struct tv_pq_depth *depth,
                             const struct tv_array *list)
{
    const struct tv_pq_depth items = {depth->repetition + 1, depth->defined + 1, depth->defined + 1};
    const size_t most = levels->count + list->offsets[list->n_rows];
    TV_AUTO_LEVELS struct tv_pq_levels around = *levels;
    *levels = (struct tv_pq_levels){0, tv_alloc(most, 1), tv_alloc(most, 1)};
    if (!levels->repetitions || !levels->definitions) return false;
    memset(levels->repetitions, items.repetition, most);
    memset(levels->definitions, items.defined, most);
    for (size_t i = 0, row = 0; i < around.count; i++) {
        const bool has_row = around.definitions[i] >= depth->present;
        const size_t n_items = has_row ? list->offsets[row + 1] - list->offsets[row] : 0;
        levels->repetitions[levels->count] = around.repetitions[i];
        levels->definitions[levels->count] = n_items > 0 ? items.defined : around.definitions[i];
        levels->count += TV_MAX(n_items, 1);
        row += has_row;
    }
    *depth = items;
    return true;
}
