#include "expr/scalar/tuple.h"

#include "expr/scalar/text.h"
#include "expr/use.h"

static tv_status pack(const struct tv_call *call, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes bytes = {0};
    TV_EACH_ROW (call, row) {
        for (size_t arg = 0; arg < call->bound->n_args; arg++) {
            const enum tv_storage storage = call->args[arg]->storage;
            union tv_cell cell;
            tv_vector_get(call->args[arg], row, &cell);
            if (storage == TV_STORE_F64) cell.f64 = tv_canonical(cell.f64 + 0.0);
            if (storage != TV_STORE_STR || !tv_str_is_long(&cell.str)) {
                tv_bytes_add(&bytes, &cell, tv_storage_width(storage));
                continue;
            }
            const tv_str size = {{0, cell.str.words[1]}};
            tv_bytes_add(&bytes, &size, sizeof size);
            tv_bytes_add(&bytes, cell.str.pointer, tv_str_size(&cell.str));
        }
        TV_TRY(tv_store_text(call, row, &bytes, err));
    }
    return TV_OK;
}

tv_status tv_bind_tuple(struct tv_arena *arena, const struct tv_expr *call,
                        const struct tv_bound *const *args, size_t n_args, const struct tv_bound **out,
                        struct tv_error *err)
{
    struct tv_bound *const tuple = tv_bound_new_call(arena, call, args, n_args);
    TV_NEED(tuple, err);
    for (size_t i = 0; i < n_args; i++)
        TV_TRY(tv_bound_use(arena, &tuple->args[i], TV_USE_VALUE, err));
    tuple->kernel = pack;
    tuple->field = (struct tv_field){.type.id = TV_BYTES, .nullable = true};
    TV_TRY(tv_bound_finish(arena, tuple, err));
    tuple->field.name = "";
    *out = tuple;
    return TV_OK;
}
