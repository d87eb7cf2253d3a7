#include "exec/window/frames.h"

#include "exec/window/halves.h"

static bool is_null_at(const struct tv_vector *vector, size_t row)
{
    return vector->storage == TV_STORE_NONE || (vector->valid && !vector->valid[row]);
}

enum tv_boundary tv_frame_boundary(const struct tv_sort_key *a_keys, size_t a,
                                   const struct tv_sort_key *b_keys, size_t b, size_t n_by, size_t n_keys)
{
    for (size_t k = 0; k < n_keys; k++) {
        const struct tv_vector *const x = a_keys[k].vector, *const y = b_keys[k].vector;
        const bool is_null = is_null_at(x, a), turns = is_null != is_null_at(y, b);
        if (!turns &&
            (is_null || (x->storage == TV_STORE_I64 ? x->i64[a] == y->i64[b]
                                                    : tv_sort_compare(a_keys + k, a, b_keys + k, b, 1) == 0)))
            continue;
        return k < n_by ? TV_NEW_GROUP : k + 1 < n_keys || turns ? TV_NEW_RUN : TV_NEW_PEERS;
    }
    return TV_NO_BOUNDARY;
}

tv_status tv_frame_compute(const struct tv_frame_job *job, struct tv_frame_walk *walk, struct tv_vector *out,
                           const uint32_t *numbers, const int64_t *wide_numbers, struct tv_error *err)
{
    struct tv_window_rows rows = {.end = out->n_rows, .out = out};
    while (out->storage != TV_STORE_NONE &&
           tv_frame_walk_run(walk, out, rows.first, rows.end, err) != TV_OK) {
        if (err->row == TV_NO_ROW) return err->status;
        tv_window_error_note(job->first_error,
                             numbers ? numbers[err->row] : (uint64_t)wide_numbers[err->row] - 1, &rows, err);
    }
    return TV_OK;
}

static bool share_keys(const struct tv_placed_frame *a, const struct tv_placed_frame *b)
{
    bool same = a->framed->n_keys == b->framed->n_keys;
    for (size_t k = 0; same && k < a->framed->n_keys; k++)
        same = a->keys[k] == b->keys[k] && a->framed->descending[k] == b->framed->descending[k];
    return same;
}

/* Moves those that share the first one's keys to the front, and counts them. */
static size_t gather_alike(struct tv_placed_frame *frames, size_t n_frames)
{
    size_t n_alike = 1;
    for (size_t i = 1; i < n_frames; i++) {
        const struct tv_placed_frame other = frames[i];
        if (!share_keys(frames, &other)) continue;
        frames[i] = frames[n_alike];
        frames[n_alike++] = other;
    }
    return n_alike;
}

static bool lay_out(struct tv_frame_job *job, struct tv_columns by, size_t n_columns)
{
    struct tv_arena *const arena = job->exec->arena;
    const struct tv_placed_frame *const first = job->frames;
    job->n_by = by.count;
    job->n_keys = by.count + first->framed->n_keys;
    struct tv_sort_column *const keys = tv_arena_array(arena, job->n_keys, sizeof *keys);
    struct tv_narrowing paged;
    job->views = tv_arena_array(arena, job->n_frames, sizeof *job->views);
    if (!(job->keys = keys) || !tv_narrowing_init(&paged, arena, n_columns) || !job->views) return false;
    for (size_t k = 0; k < job->n_keys; k++)
        keys[k] = k < by.count ? (struct tv_sort_column){by.at[k], false}
                               : (struct tv_sort_column){first->keys[k - by.count],
                                                         first->framed->descending[k - by.count]};
    for (size_t f = 0; f < job->n_frames; f++) {
        const struct tv_placed_frame *const placed = &job->frames[f];
        if (placed->framed->measures)
            job->views[f].last_key = 1 + tv_narrowing_place(&paged, keys[job->n_keys - 1].column);
        for (size_t i = 0; i < placed->framed->n_inputs; i++)
            job->views[f].inputs[i] = 1 + tv_narrowing_place(&paged, placed->inputs[i]);
    }
    job->paged = (struct tv_columns){paged.count, paged.columns};
    return true;
}

static tv_half_computer compute_half;

static tv_status add_alike(struct tv_frame_job *job, struct tv_columns by, struct tv_flow **flow,
                           struct tv_error *err)
{
    const struct tv_exec *const exec = job->exec;
    struct tv_attach *const attach = tv_attach_new(exec);
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, job->n_frames);
    TV_NEED(attach && schema && lay_out(job, by, (*flow)->schema->n_fields), err);
    for (size_t i = 0; i < job->n_frames; i++)
        tv_schema_add(schema, &job->frames[i].framed->result);
    if (!job->first_error) job->first_error = &attach->first_error;
    struct tv_store *store;
    TV_TRY(tv_flow_store(exec, *flow, &store, err));
    TV_TRY(tv_frames_in_memory(job, store, &attach->results, err));
    if (attach->results.n_columns == 0 &&
        TV_MIN(job->n_frames, job->paged.count) > TV_MOST_UNDIVIDED_WINDOWS) {
        TV_TRY(tv_flow_in_halves(exec, store, compute_half, job, job->n_frames, flow, err));
    } else {
        TV_TRY(tv_store_replay(exec, store, true, flow, err));
        if (attach->results.n_columns == 0) TV_TRY(tv_frames_between_sorts(job, flow, err));
    }
    return tv_flow_step(exec, flow, &attach->op, schema, err);
}

/* A bad row is noted for the whole job, and fails only there. */
static tv_status compute_half(const struct tv_exec *exec, const void *opaque, size_t first, size_t count,
                              struct tv_flow **flow, struct tv_error *err)
{
    const struct tv_frame_job *const whole = opaque;
    struct tv_frame_job *const job = TV_NEW(exec->arena, struct tv_frame_job);
    struct tv_placed_frame *const frames =
        tv_arena_copy(exec->arena, whole->frames + first, count, sizeof *frames);
    size_t *const by = tv_arena_array(exec->arena, whole->n_by, sizeof *by);
    struct tv_narrowing read;
    TV_NEED(job && frames && by && tv_narrowing_init(&read, exec->arena, (*flow)->schema->n_fields), err);
    for (size_t k = 0; k < whole->n_by; k++)
        by[k] = tv_narrowing_place(&read, whole->keys[k].column);
    for (struct tv_placed_frame *placed = frames; placed < frames + count; placed++) {
        placed->keys = tv_narrowing_places(&read, exec->arena, placed->keys, placed->framed->n_keys);
        placed->inputs = tv_narrowing_places(&read, exec->arena, placed->inputs, placed->framed->n_inputs);
        TV_NEED(placed->keys && placed->inputs, err);
    }
    TV_TRY(tv_flow_pick(exec, flow, (struct tv_columns){read.count, read.columns}, NULL, err));
    *job = (struct tv_frame_job){
        .exec = exec, .first_error = whole->first_error, .frames = frames, .n_frames = count};
    return add_alike(job, (struct tv_columns){whole->n_by, by}, flow, err);
}

tv_status tv_flow_frames(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns by,
                         struct tv_placed_frame *frames, size_t n_frames, struct tv_error *err)
{
    while (n_frames > 0) {
        struct tv_frame_job *const job = TV_NEW(exec->arena, struct tv_frame_job);
        TV_NEED(job, err);
        *job =
            (struct tv_frame_job){.exec = exec, .frames = frames, .n_frames = gather_alike(frames, n_frames)};
        TV_TRY(add_alike(job, by, flow, err));
        frames += job->n_frames;
        n_frames -= job->n_frames;
    }
    return TV_OK;
}
