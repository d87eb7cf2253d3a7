#include "expr/factor/levels.h"

static void free_table(void *table)
{
    tv_key_table_free(table);
}

tv_status tv_levels_index(struct tv_arena *arena, struct tv_vector *values, size_t n_values, uint32_t *ids,
                          const struct tv_key_table **out, struct tv_error *err)
{
    struct tv_key_table *const table = tv_key_table_new(&values->storage, 1);
    TV_NEED(table && tv_arena_defer(arena, free_table, table), err);
    *out = table;
    return tv_key_table_insert(table, &values, n_values, ids, err);
}

tv_status tv_levels_stated(const struct tv_group_call *call, size_t first, struct tv_vector **out,
                           struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *texts = tv_vector_new(TV_STORE_STR, call->expr->n_args - first);
    TV_NEED(texts, err);
    for (size_t i = 0; i < texts->n_rows; i++)
        TV_TRY(tv_group_call_text(call, first + i, &texts->str[i], err));
    *out = tv_vector_move(&texts);
    return TV_OK;
}

tv_status tv_levels_type(struct tv_arena *arena, struct tv_vector *texts, uint32_t *codes,
                         struct tv_type *type, const struct tv_key_table **index, struct tv_error *err)
{
    TV_TRY(tv_levels_index(arena, texts, texts->n_rows, codes, index, err));
    tv_str *const levels = tv_arena_array(arena, tv_key_table_size(*index), sizeof *levels);
    TV_NEED(levels, err);
    *type = (struct tv_type){.id = TV_FACTOR, .levels = levels};
    for (size_t i = 0; i < texts->n_rows; i++) {
        if (codes[i] < type->n_levels) continue;
        levels[type->n_levels] = texts->str[i];
        TV_NEED(tv_str_own(&levels[type->n_levels++], arena), err);
    }
    return TV_OK;
}
