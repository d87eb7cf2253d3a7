/* n_distinct. A key table drops most repeats as rows arrive, and a look at each group finds the rest. */
#include "column/size.h"
#include "column/text_facts.h"
#include "expr/aggregate/holistic.h"
#include "expr/frame/reducer.h"
#include "expr/scalar/tuple.h"
#include "format/text/values.h"
#include "keys/key_table.h"

enum { MAX_REMEMBERED = 1 << 18, MIN_REMEMBERED = 1 << 12, MIN_REMEMBERED_BYTES = 256 << 10 };

struct distinct {
    struct tv_holistic holistic;
    /* Numbers that must not be spelled two ways, or NULL. A record is then the value and its text. */
    const struct tv_field *spelled;
};

struct state {
    struct tv_holistic_state held;
    struct tv_key_table *recent; /* pairs of group and value */
    size_t n_filtered;           /* rows that it has seen */
    size_t n_bytes;              /* of its values */
    size_t n_to_pass;            /* rows to hold unfiltered, since it found few repeats */
};

static void *create(const struct tv_aggregate *aggregate)
{
    struct state *const state = tv_alloc_zeroed(1, sizeof *state);
    if (state) state->held.holistic = (const struct tv_holistic *)aggregate;
    return state;
}

static void destroy(void *state)
{
    if (state) tv_key_table_free(((struct state *)state)->recent);
    tv_holistic_destroy(state);
}

/* Clears `wanted` for each row whose value its group has had lately. */
static tv_status drop_repeats(struct state *state, const struct tv_aggregate_rows *rows, uint8_t *wanted,
                              struct tv_error *err)
{
    if (!state->recent)
        state->recent =
            tv_key_table_new((const enum tv_storage[]){rows->inputs[0]->storage, TV_STORE_I64}, 2);
    TV_AUTO_VECTOR struct tv_vector *groups = tv_vector_new(TV_STORE_I64, rows->n_rows);
    TV_AUTO_FREE uint32_t *ids = tv_alloc(rows->n_rows, sizeof *ids);
    TV_NEED(state->recent && groups && ids, err);
    for (size_t i = 0; i < rows->n_rows; i++)
        groups->i64[i] = rows->groups[i];
    const size_t n_old = tv_key_table_size(state->recent);
    size_t n_known = n_old;
    TV_TRY(tv_key_table_insert(state->recent, (struct tv_vector *[]){rows->inputs[0], groups}, rows->n_rows,
                               ids, err));
    for (size_t i = 0; i < rows->n_rows; i++) {
        wanted[i] &= ids[i] == n_known;
        n_known += ids[i] == n_known;
    }
    state->n_filtered += rows->n_rows;
    if (n_known > n_old)
        state->n_bytes += tv_batch_flat_bytes(&(struct tv_batch){
            rows->n_rows, 1, &(struct tv_vector *){rows->inputs[0]}, .n_selected = n_known - n_old});
    const bool is_short = tv_holistic_should_spill(state->held.holistic);
    if (n_known > (is_short ? MIN_REMEMBERED : MAX_REMEMBERED) ||
        (is_short && state->n_bytes > MIN_REMEMBERED_BYTES)) {
        state->n_to_pass = state->n_filtered < 2 * n_known ? 16 * state->n_filtered : 0;
        state->n_filtered = state->n_bytes = 0;
        tv_key_table_free(state->recent);
        state->recent = NULL;
    }
    return TV_OK;
}

/* Records sort by their bytes, and the lowest bytes of a number tell values apart soonest. */
static void add_record(struct tv_bytes *log, const struct tv_vector *input, size_t row)
{
    if (input->storage == TV_STORE_STR) {
        const uint32_t n_bytes = (uint32_t)tv_str_size(&input->str[row]);
        tv_bytes_add(log, &n_bytes, sizeof n_bytes);
        tv_bytes_add(log, tv_str_data(&input->str[row]), n_bytes);
    } else if (input->storage == TV_STORE_I128) {
        tv_bytes_add(log, &input->i128[row], sizeof *input->i128);
    } else {
        const bool is_zero = input->storage == TV_STORE_F64 && input->f64[row] == 0; /* of either sign */
        const uint64_t word = is_zero ? TV_SIGN_BIT : tv_order_word(input->storage, input->values, row);
        tv_bytes_add(log, &word, sizeof word);
    }
}

static size_t size_of_value(const struct tv_field *spelled)
{
    return spelled->text.wide ? sizeof(tv_i128) : sizeof(uint64_t);
}

static tv_status add_spelled(struct state *state, const struct tv_field *spelled,
                             const struct tv_aggregate_rows *rows, const uint8_t *wanted,
                             struct tv_error *err)
{
    const struct tv_field field = tv_field_of_values(spelled);
    TV_AUTO_VECTOR struct tv_vector *values = NULL;
    TV_TRY(tv_values_convert(rows->inputs[0], rows->n_rows, spelled, &field,
                             state->held.holistic->context->settings.simd, &values, err));
    for (size_t i = 0; i < rows->n_rows; i++) {
        if (!wanted[i]) continue;
        const tv_str *const text = &rows->inputs[0]->str[i];
        const uint32_t n_bytes = (uint32_t)(size_of_value(spelled) + tv_str_size(text));
        tv_bytes_add(&state->held.log, &n_bytes, sizeof n_bytes);
        add_record(&state->held.log, values, i);
        tv_bytes_add(&state->held.log, tv_str_data(text), tv_str_size(text));
    }
    return TV_OK;
}

static const struct tv_field *spelled_of(const struct state *state)
{
    return ((const struct distinct *)state->held.holistic)->spelled;
}

static tv_status update(void *opaque, const struct tv_aggregate_rows *rows, struct tv_error *err)
{
    struct state *const state = opaque;
    const struct tv_vector *const input = rows->inputs[0];
    if (input->storage == TV_STORE_NONE) return TV_OK;
    TV_AUTO_FREE uint8_t *wanted = tv_alloc(rows->n_rows, 1);
    TV_NEED(wanted, err);
    for (size_t i = 0; i < rows->n_rows; i++)
        wanted[i] = input->valid ? input->valid[i] : 1;
    if (state->n_to_pass > 0)
        state->n_to_pass -= TV_MIN(state->n_to_pass, rows->n_rows);
    else
        TV_TRY(drop_repeats(state, rows, wanted, err));
    const struct tv_field *const spelled = spelled_of(state);
    if (spelled) TV_TRY(add_spelled(state, spelled, rows, wanted, err));
    for (size_t i = 0; !spelled && i < rows->n_rows; i++) {
        if (wanted[i]) add_record(&state->held.log, input, i);
    }
    return tv_holistic_log(&state->held, rows->groups, wanted, rows->n_rows, err);
}

struct spelled_count {
    const struct tv_field *field;
    int64_t *count;
};

static tv_status count_spelled(void *visitor, const tv_str *records, const uint32_t *order, size_t n_records,
                               struct tv_error *err)
{
    const struct spelled_count *const job = visitor;
    const size_t size = size_of_value(job->field);
    for (size_t i = 0; i < n_records; i++) {
        const tv_str *const a = &records[order[i - (i > 0)]], *const b = &records[order[i]];
        if (i == 0 || memcmp(tv_str_data(a), tv_str_data(b), size) != 0) {
            ++*job->count;
            continue;
        }
        const tv_str first = tv_str_view(tv_str_data(a) + size, tv_str_size(a) - size);
        const tv_str other = tv_str_view(tv_str_data(b) + size, tv_str_size(b) - size);
        TV_TRY(tv_check_key_spellings(job->field->name, &first, &other, err));
    }
    return TV_OK;
}

static tv_status final(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                       struct tv_error *err)
{
    __attribute__((cleanup(tv_holistic_scratch_release))) struct tv_holistic_scratch scratch = {0};
    TV_AUTO_VECTOR struct tv_vector *counts = tv_vector_new(TV_STORE_I64, n_groups);
    TV_NEED(counts, err);
    for (size_t i = 0; i < n_groups; i++) {
        struct spelled_count job = {spelled_of(state), &counts->i64[i]};
        const struct tv_holistic_visit visit = {TV_HOLISTIC_BY_WORD, count_spelled, &job,
                                                .scratch = &scratch};
        counts->i64[i] = 0;
        TV_TRY(job.field ? tv_holistic_visit_sorted(state, groups[i], &visit, err)
                         : tv_holistic_count_distinct(state, groups[i], &scratch, job.count, err));
    }
    *out = tv_vector_move(&counts);
    return TV_OK;
}

static tv_status publish(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                         struct tv_error *err)
{
    return tv_holistic_publish(state, groups, n_groups, false, out, err);
}

static tv_status bind(const struct tv_group_call *call, struct tv_aggregate *aggregate, struct tv_error *err)
{
    if (call->expr->n_args > 1)
        TV_TRY(tv_bind_tuple(call->arena, call->expr, call->args, call->expr->n_args, call->args, err));
    if (tv_field_text_kind(tv_group_call_field(call, 0)) == TV_TEXT_VERBATIM_KEY)
        ((struct distinct *)aggregate)->spelled = tv_group_call_field(call, 0);
    else
        TV_TRY(tv_group_call_use(call, 0, TV_USE_VALUE, err));
    const enum tv_storage storage = tv_type_storage(&tv_group_call_field(call, 0)->type);
    aggregate->result = tv_group_call_result(call, (struct tv_type){.id = TV_INT});
    aggregate->result.nullable = false;
    const size_t record_size =
        storage == TV_STORE_STR ? 0 : TV_MAX(sizeof(uint64_t), tv_storage_width(storage));
    return tv_holistic_init(call, (struct tv_holistic *)aggregate, record_size, err);
}

static const struct tv_aggregate_class class = {
    .create = create,
    .destroy = destroy,
    .grow = tv_holistic_grow,
    .update = update,
    .save = tv_holistic_save,
    .merge = tv_holistic_merge,
    .seal = tv_holistic_seal,
    .final = final,
    .publish = publish,
};

const struct tv_aggregate_kind tv_distinct_kind = {
    &class, 1, sizeof(struct distinct), bind, &tv_count_reducer, true};
