/* Aggregates across processes: one wrapper gives saved states as its results, each ending in a stamp of its
 * input types, and one checks and merges them. */
#include "expr/aggregate/kinds.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct wrapper {
    struct tv_aggregate base;
    struct tv_aggregate_class class;
    const struct tv_aggregate *inner;
    uint32_t stamp; /* ends each state that is not empty */
};

struct state {
    const struct wrapper *wrapper;
    const struct tv_aggregate_class *class;
    void *inner;
};

static void *create(const struct tv_aggregate *aggregate)
{
    const struct wrapper *const wrapper = (const struct wrapper *)aggregate;
    struct state *const state = tv_alloc(1, sizeof *state);
    if (!state) return NULL;
    *state = (struct state){wrapper, wrapper->inner->class, wrapper->inner->class->create(wrapper->inner)};
    if (state->inner) return state;
    tv_free(state);
    return NULL;
}

static void destroy(void *opaque)
{
    struct state *const state = opaque;
    if (state) state->class->destroy(state->inner);
    tv_free(state);
}

static bool grow(void *opaque, size_t n_groups)
{
    const struct state *const state = opaque;
    return state->class->grow(state->inner, n_groups);
}

static tv_status update(void *opaque, const struct tv_aggregate_rows *rows, struct tv_error *err)
{
    const struct state *const state = opaque;
    return state->class->update(state->inner, rows, err);
}

static tv_status save(void *opaque, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                      struct tv_error *err)
{
    const struct state *const state = opaque;
    return state->class->save(state->inner, groups, n_groups, out, err);
}

static tv_status merge(void *opaque, const uint32_t *groups, const struct tv_vector *saved, size_t n_rows,
                       struct tv_error *err)
{
    const struct state *const state = opaque;
    return state->class->merge(state->inner, groups, saved, n_rows, err);
}

static tv_status seal(void *opaque, struct tv_error *err)
{
    const struct state *const state = opaque;
    return state->class->seal ? state->class->seal(state->inner, err) : TV_OK;
}

static tv_status final(void *opaque, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                       struct tv_error *err)
{
    const struct state *const state = opaque;
    return state->class->final(state->inner, groups, n_groups, out, err);
}

static tv_status give_states(void *opaque, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                             struct tv_error *err)
{
    const struct state *const state = opaque;
    TV_AUTO_VECTOR struct tv_vector *bare = NULL;
    TV_TRY(state->class->publish(state->inner, groups, n_groups, &bare, err));
    TV_AUTO_VECTOR struct tv_vector *stamped = tv_vector_new(TV_STORE_STR, n_groups);
    TV_AUTO_BYTES struct tv_bytes bytes = {0};
    TV_NEED(stamped, err);
    for (size_t i = 0; i < n_groups; i++) {
        bytes.size = 0;
        tv_bytes_add(&bytes, tv_str_data(&bare->str[i]), tv_str_size(&bare->str[i]));
        if (bytes.size > 0) tv_bytes_add(&bytes, &state->wrapper->stamp, sizeof state->wrapper->stamp);
        TV_NEED(!bytes.failed && tv_vector_set_text(stamped, i, bytes.data, bytes.size), err);
    }
    *out = tv_vector_move(&stamped);
    return TV_OK;
}

static tv_status take_states(void *opaque, const struct tv_aggregate_rows *rows, struct tv_error *err)
{
    const struct state *const state = opaque;
    const struct tv_aggregate *const inner = state->wrapper->inner;
    const struct tv_vector *const stamped = rows->inputs[0];
    TV_AUTO_VECTOR struct tv_vector *bare = tv_vector_new(TV_STORE_STR, rows->n_rows);
    TV_NEED(bare && tv_vector_keep(bare, &rows->inputs[0]->shared), err);
    for (size_t i = 0; i < rows->n_rows; i++) {
        if (stamped->storage != TV_STORE_STR || (stamped->valid && !stamped->valid[i])) {
            tv_fail(err, TV_ERR_BAD_INPUT, "a shard has no state of %s", inner->result.name);
            return tv_hint(err, "give every --partial the expressions of the --merge");
        }
        const char *const bytes = tv_str_data(&stamped->str[i]);
        size_t n_bytes = tv_str_size(&stamped->str[i]);
        if (n_bytes > 0) {
            if (n_bytes <= sizeof(uint32_t)) return tv_saved_damaged(inner, err);
            n_bytes -= sizeof(uint32_t);
            if (tv_load_u32(bytes + n_bytes) != state->wrapper->stamp) {
                tv_fail(err, TV_ERR_TYPE_MISMATCH, "the shards computed %s from different types",
                        inner->result.name);
                return tv_hint(err, "read every shard with the same --schema");
            }
        }
        bare->str[i] = tv_str_view_padded(bytes, n_bytes);
    }
    return state->class->merge(state->inner, rows->groups, bare, rows->n_rows, err);
}

static uint32_t stamp_of(const struct tv_group_call *call, const struct tv_aggregate *inner)
{
    uint64_t hash = 0;
    /* A count is the same for any type. */
    const size_t n_typed =
        call->expr->function->implementation == &tv_count_values_kind ? 0 : inner->n_inputs;
    for (size_t i = 0; i < n_typed; i++) {
        const struct tv_type *const type = &tv_group_call_field(call, i)->type;
        /* Sums are saved alike for both widths of dec, and held values are not. */
        const uint8_t facts[] = {(uint8_t)type->id, type->scale, type->wide && inner->holds_rows};
        hash = XXH64(facts, sizeof facts, hash);
        for (size_t level = 0; level < type->n_levels; level++)
            hash = XXH64(tv_str_data(&type->levels[level]), tv_str_size(&type->levels[level]), hash);
    }
    return (uint32_t)hash;
}

static tv_status wrap(const struct tv_group_call *call, struct wrapper **out, struct tv_error *err)
{
    struct wrapper *const wrapper = TV_NEW(call->arena, struct wrapper);
    TV_NEED(wrapper, err);
    TV_TRY(tv_aggregate_bind(call, &wrapper->inner, err));
    wrapper->class =
        (struct tv_aggregate_class){create, destroy, grow, update, save, merge, seal, final, NULL};
    wrapper->base = *wrapper->inner;
    wrapper->base.class = &wrapper->class;
    wrapper->stamp = stamp_of(call, wrapper->inner);
    *out = wrapper;
    return TV_OK;
}

tv_status tv_aggregate_bind_partial(const struct tv_group_call *call, const struct tv_aggregate **out,
                                    struct tv_error *err)
{
    struct wrapper *wrapper;
    struct tv_group_call published = *call;
    published.published = true;
    TV_TRY(wrap(&published, &wrapper, err));
    wrapper->class.final = give_states;
    wrapper->base.result = tv_group_call_result(call, (struct tv_type){.id = TV_BYTES});
    wrapper->base.result.nullable = false;
    *out = &wrapper->base;
    return TV_OK;
}

tv_status tv_aggregate_bind_merge(const struct tv_group_call *call, const struct tv_aggregate **out,
                                  struct tv_error *err)
{
    struct wrapper *wrapper;
    TV_TRY(wrap(call, &wrapper, err));
    wrapper->class.update = take_states;
    wrapper->base.n_inputs = 1;
    *out = &wrapper->base;
    return TV_OK;
}
