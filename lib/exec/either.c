#include "exec/either.h"

#include "column/print.h"
#include "column/unify.h"
#include "exec/visit.h"

struct either {
    const struct tv_schema *input;
    size_t columns[2];
};

bool tv_keys_lose_spelling(const struct tv_field *left, const struct tv_field *right)
{
    struct tv_field compared = *left, typed = *left;
    return tv_field_unify(&compared, right) && tv_field_stack(&typed, right) && typed.type.id == TV_STR &&
           compared.type.id != TV_STR;
}

static tv_status choose(void *state, struct tv_batch *batch, struct tv_error *err)
{
    const struct either *const either = state;
    TV_AUTO_VECTOR struct tv_vector *out = tv_vector_new(TV_STORE_STR, batch->n_rows);
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_NEED(out, err);
    for (size_t row = 0; row < batch->n_rows; row++) {
        union tv_cell cell;
        size_t side = 0;
        while (side < 2 && !tv_vector_get(batch->columns[either->columns[side]], row, &cell))
            side++;
        text.size = 0;
        if (side < 2) tv_print_cell(&text, &either->input->fields[either->columns[side]], &cell);
        TV_NEED(!text.failed && (side < 2 ? tv_vector_set_text(out, row, text.data, text.size)
                                          : tv_vector_set(out, row, NULL)),
                err);
    }
    TV_NEED(tv_vector_replace(&batch->columns[either->columns[0]], tv_vector_move(&out)), err);
    return TV_OK;
}

tv_status tv_flow_either(const struct tv_exec *exec, struct tv_flow **flow, size_t left, size_t right,
                         struct tv_error *err)
{
    struct either *const either = TV_NEW(exec->arena, struct either);
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 0);
    TV_NEED(either && schema, err);
    *either = (struct either){(*flow)->schema, {left, right}};
    tv_field_stack(&schema->fields[left], &schema->fields[right]);
    return tv_flow_visit(exec, flow, (struct tv_visit){choose, either, TV_ACCEPTS_ENCODED, .schema = schema},
                         err);
}
