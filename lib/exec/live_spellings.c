/* The first spelling of each key, as a streaming step. */
#include "column/text_facts.h"
#include "exec/as_typed.h"
#include "exec/live_keys.h"

struct speller {
    struct tv_op op;
    size_t typed;
    size_t values;
    struct tv_live_keys keys;
    tv_str *firsts;
    size_t count;
    size_t capacity;
    struct tv_arena text;
};

static void release(struct tv_op *op)
{
    struct speller *const speller = (struct speller *)op;
    tv_key_table_free(speller->keys.table);
    tv_free(speller->firsts);
    tv_arena_release(&speller->text);
}

/* Leaves *row at any row that fails. */
static tv_status respell(struct speller *speller, const struct tv_vector *typed, const uint32_t *ids,
                         struct tv_vector *out, size_t *row, struct tv_error *err)
{
    const struct tv_field *const key = &speller->keys.schema->fields[speller->typed];
    for (; *row < out->n_rows; ++*row) {
        const tv_str *const text = &typed->str[*row];
        if (ids[*row] == speller->count) {
            TV_NEED(tv_reserve(&speller->firsts, &speller->capacity, speller->count + 1, sizeof *text), err);
            speller->firsts[speller->count] = *text;
            TV_NEED(tv_str_own(&speller->firsts[speller->count++], &speller->text), err);
        }
        const tv_str *const first = &speller->firsts[ids[*row]];
        if (key->text.kind == TV_TEXT_VERBATIM_KEY)
            TV_TRY(tv_check_key_spellings(*key->name ? key->name : key->origin, first, text, err));
        TV_NEED(tv_vector_set_text(out, *row, tv_str_data(first), tv_str_size(first)), err);
    }
    return TV_OK;
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    struct speller *const speller = (struct speller *)op;
    const struct tv_vector *const typed = batch->columns[speller->typed];
    TV_AUTO_FREE uint32_t *ids = tv_alloc(batch->n_rows, sizeof *ids);
    TV_AUTO_VECTOR struct tv_vector *firsts = tv_vector_new_like(typed, TV_STORE_STR, batch->n_rows);
    TV_NEED(ids && firsts, err);
    TV_TRY(tv_live_keys_insert(&speller->keys, batch, ids, err));
    size_t n_good = 0;
    struct tv_error fault;
    const tv_status status = respell(speller, typed, ids, firsts, &n_good, &fault);
    TV_NEED(tv_vector_replace(&batch->columns[speller->values], tv_vector_move(&firsts)), err);
    if (status == TV_OK) return next->push(next, batch, err);
    TV_AUTO_BATCH struct tv_batch good = {0};
    TV_NEED(tv_batch_slice(batch, 0, n_good, &good), err);
    TV_TRY(next->push(next, &good, err));
    return (*err = fault).status;
}

tv_status tv_flow_respell_live(const struct tv_exec *exec, struct tv_flow **flow, size_t typed,
                               struct tv_error *err)
{
    static const struct tv_op_class class = {.ordered = true, .process = process, .release = release};
    const struct tv_schema *const input = (*flow)->schema;
    struct speller *const speller = TV_NEW(exec->arena, struct speller);
    struct tv_schema *const schema = tv_schema_copy(exec->arena, input, 0);
    TV_NEED(speller && schema, err);
    *speller =
        (struct speller){.op = {&class},
                         .typed = typed,
                         .values = input->n_fields - 1,
                         .keys = {exec, input, {1, &speller->values}, .state_bytes = 2 * sizeof(tv_str)}};
    schema->fields[speller->values] = input->fields[typed];
    return tv_flow_step(exec, flow, &speller->op, schema, err);
}
