/* The rows that should be there are made by joining each key's values, and then joined with those that are.
 */
#include "column/print.h"
#include "exec/calls.h"
#include "exec/lift.h"
#include "exec/pivot/pivot.h"
#include "exec/pivot/run.h"
#include "exec/visit.h"

#include <inttypes.h>

struct job {
    const struct tv_exec *exec;
    struct tv_store *rows;
    const struct tv_schema *schema;
    size_t n_by;
    const size_t *all; /* 0, 1, 2 and so on */
};

static tv_status join_on_first(const struct job *job, enum tv_join_kind kind, struct tv_flow **left,
                               struct tv_flow *right, size_t n_keys, struct tv_error *err)
{
    const size_t n_left = (*left)->schema->n_fields, n_right = right->schema->n_fields;
    struct tv_join_request *const request = TV_NEW(job->exec->arena, struct tv_join_request);
    bool *const wanted = tv_arena_array(job->exec->arena, n_right, sizeof *wanted);
    const size_t *const all = tv_first_columns(job->exec->arena, n_left + n_right, 0);
    TV_NEED(request && wanted && all, err);
    memset(wanted + n_keys, true, n_right - n_keys);
    *request = (struct tv_join_request){
        kind, {n_keys, all}, {n_keys, all}, .match_nulls = true, .wanted_right = wanted};
    TV_TRY(tv_flow_join(job->exec, left, right, request, err));
    return tv_flow_keep_then(job->exec, left, n_left,
                             (struct tv_columns){n_right - n_keys, all + n_left + n_keys}, NULL, err);
}

static tv_status keep_distinct(const struct job *job, struct tv_flow **flow, size_t n_columns,
                               struct tv_error *err)
{
    struct tv_group_request *const request = TV_NEW(job->exec->arena, struct tv_group_request);
    TV_NEED(request, err);
    request->keys = (struct tv_columns){n_columns, job->all};
    return tv_flow_group(job->exec, flow, request, err);
}

/* The groups' columns, and then one key. */
static tv_status replay_key(const struct job *job, size_t key, struct tv_flow **out, struct tv_error *err)
{
    TV_TRY(tv_store_replay(job->exec, job->rows, false, out, err));
    return tv_flow_keep_then(job->exec, out, job->n_by, (struct tv_columns){1, &job->all[key]}, NULL, err);
}

static tv_status list_groups(const struct job *job, struct tv_flow **out, struct tv_error *err)
{
    TV_TRY(tv_store_replay(job->exec, job->rows, false, out, err));
    return keep_distinct(job, out, job->n_by, err);
}

/* Each group with each level of a factor. */
static tv_status list_levels(const struct job *job, size_t key, struct tv_flow **out, struct tv_error *err)
{
    struct tv_field *const field = &job->schema->fields[key];
    const struct tv_schema *const schema =
        tv_schema_copy(job->exec->arena, &(struct tv_schema){1, field, 1}, 0);
    TV_AUTO_BATCH struct tv_batch batch = {0};
    TV_NEED(schema && tv_batch_init(&batch, 1, field->type.n_levels) &&
                (batch.columns[0] = tv_vector_new(TV_STORE_I64, batch.n_rows)),
            err);
    for (size_t i = 0; i < batch.n_rows; i++)
        batch.columns[0]->i64[i] = (int64_t)i;
    struct tv_flow *levels;
    TV_TRY(tv_flow_from_batch(job->exec, &batch, schema, job->n_by > 0 ? &levels : out, err));
    if (job->n_by == 0) return TV_OK;
    TV_TRY(list_groups(job, out, err));
    return join_on_first(job, TV_JOIN_INNER, out, levels, 0, err);
}

static tv_status list_values(const struct job *job, size_t key, struct tv_flow **out, struct tv_error *err)
{
    const struct tv_type *const type = &job->schema->fields[key].type;
    TV_TRY(replay_key(job, key, out, err));
    /* A level that was not stated may be all that is left of a dropped row. */
    if (type->id == TV_FACTOR && type->levels_stated) {
        struct tv_flow **const both = tv_arena_array(job->exec->arena, 2, sizeof(struct tv_flow *));
        TV_NEED(both, err);
        both[1] = *out;
        TV_TRY(list_levels(job, key, &both[0], err));
        TV_TRY(tv_flow_concat(job->exec, both, 2, both[1]->schema, out, err));
    }
    TV_TRY(keep_distinct(job, out, job->n_by + 1, err));
    if (type->id != TV_FACTOR || type->levels_stated) return TV_OK;
    struct tv_flow *sorted = *out;
    TV_TRY(tv_flow_sort_by(job->exec, &sorted, (struct tv_columns){1, &job->all[job->n_by]}, err));
    *out = sorted;
    if (job->n_by == 0) return TV_OK;
    TV_TRY(list_groups(job, out, err));
    return join_on_first(job, TV_JOIN_INNER, out, sorted, job->n_by, err);
}

/* The groups, each with the least and the greatest value of a key. */
static tv_status list_ends(const struct job *job, size_t key, struct tv_flow **out, struct tv_error *err)
{
    struct tv_arena *const arena = job->exec->arena;
    const struct tv_expr *const column = tv_expr_column(arena, &job->schema->fields[key]);
    struct tv_definition ends[2] = {{0}};
    TV_TRY(tv_expr_fill(arena, "min(a)", &column, &ends[0].expr, err));
    TV_TRY(tv_expr_fill(arena, "max(a)", &column, &ends[1].expr, err));
    TV_TRY(replay_key(job, key, out, err));
    return tv_flow_summarise(job->exec, out, (struct tv_columns){job->n_by, job->all}, ends, TV_COUNT(ends),
                             TV_GROUP_WHOLE, err);
}

/* A mark follows the keys of each row that should be there, so a row without one lies between two steps. */
struct strays {
    const struct tv_field *key;
    size_t mark;
    const char *step;
};

static tv_status refuse_strays(void *state, struct tv_batch *batch, struct tv_error *err)
{
    const struct strays *const strays = state;
    const struct tv_vector *const marks = batch->columns[strays->mark];
    for (size_t row = 0; (marks->valid || marks->storage == TV_STORE_NONE) && row < batch->n_rows; row++) {
        union tv_cell cell;
        if (tv_vector_get(marks, row, &cell) || !tv_vector_get(batch->columns[strays->mark - 1], row, &cell))
            continue;
        TV_AUTO_BYTES struct tv_bytes text = {0};
        tv_print_cell(&text, strays->key, &cell);
        TV_NEED(!text.failed, err);
        tv_fail(err, TV_ERR_BAD_INPUT, "%s in %s is no whole number of steps of %s from the least value",
                tv_quote(text.data, text.size).text, tv_quote_text(strays->key->name).text, strays->step);
        return tv_hint(err, "take a smaller step, or round first, as by floor_date(x, \"month\")");
    }
    return TV_OK;
}

static tv_status add_mark(const struct tv_exec *exec, struct tv_flow **flow, struct tv_error *err)
{
    const struct tv_definition mark = {tv_expr_leaf(exec->arena, TV_EXPR_BOOL, "true"), 0};
    const size_t *column = NULL;
    TV_NEED(mark.expr, err);
    return tv_flow_define(exec, flow, (struct tv_columns){0}, &mark, 1, &column, err);
}

/* The rows end with their number among the combinations of the keys before this one, if there are any. Makes
 * it that among the combinations with this key's values too. */
static tv_status count_in(const struct job *job, size_t key, struct tv_store *values, struct tv_flow **rows,
                          struct tv_error *err)
{
    const struct tv_exec *const exec = job->exec;
    const size_t n_columns = (*rows)->schema->n_fields;
    struct tv_join_request *const request = TV_NEW(exec->arena, struct tv_join_request);
    static const bool wanted[] = {false, true};
    struct tv_flow *numbered;
    TV_NEED(request, err);
    *request = (struct tv_join_request){
        TV_JOIN_INNER, {1, &job->all[key]}, {1, job->all}, .match_nulls = true, .wanted_right = wanted};
    TV_TRY(tv_store_replay(exec, values, false, &numbered, err));
    TV_TRY(tv_flow_number(exec, &numbered, err));
    TV_TRY(tv_flow_join(exec, rows, numbered, request, err));
    const size_t *number = &(size_t){n_columns + 1};
    if (key > 0) {
        struct tv_schema *const named = tv_schema_copy(exec->arena, (*rows)->schema, 0);
        const char *const text =
            tv_arena_printf(exec->arena, "(outer - 1) * %" PRIu64 " + inner", tv_store_rows(values));
        struct tv_definition combined = {0};
        TV_NEED(named && text, err);
        for (size_t i = 0; i < named->n_fields; i++)
            named->fields[i].name = i + 1 == n_columns ? "outer" : i == *number ? "inner" : "";
        TV_TRY(tv_flow_relabel(exec, rows, named, err));
        TV_TRY(tv_expr_parse(exec->arena, text, NULL, &combined.expr, err));
        TV_TRY(tv_flow_define(exec, rows, (struct tv_columns){0}, &combined, 1, &number, err));
    }
    return tv_flow_keep_then(exec, rows, job->schema->n_fields, (struct tv_columns){1, number}, NULL, err);
}

/* Without groups or a step, a row's place among all combinations follows from its keys. That number is a
 * dense key, which a join finds without hashing. */
static tv_status join_by_place(const struct job *job, size_t n_keys, struct tv_flow **out,
                               struct tv_error *err)
{
    const struct tv_exec *const exec = job->exec;
    const size_t n_columns = job->schema->n_fields;
    struct tv_store **const values = tv_arena_array(exec->arena, n_keys, sizeof(struct tv_store *));
    struct tv_join_request *const request = TV_NEW(exec->arena, struct tv_join_request);
    size_t *const picked = tv_first_columns(exec->arena, n_columns, 0);
    bool *const wanted = tv_arena_array(exec->arena, n_columns + 1, sizeof *wanted);
    TV_NEED(values && request && picked && wanted, err);
    struct tv_flow *flow, *rows;
    for (size_t key = 0; key < n_keys; key++) {
        TV_TRY(list_values(job, key, &flow, err));
        TV_TRY(tv_flow_store(exec, flow, &values[key], err));
        TV_TRY(tv_store_replay(exec, values[key], false, key == 0 ? out : &flow, err));
        if (key > 0) TV_TRY(join_on_first(job, TV_JOIN_INNER, out, flow, 0, err));
    }
    TV_TRY(tv_store_replay(exec, job->rows, true, &rows, err));
    for (size_t key = 0; key < n_keys; key++)
        TV_TRY(count_in(job, key, values[key], &rows, err));
    for (size_t i = n_keys; i < n_columns; i++) {
        wanted[i] = true;
        picked[i] += n_keys + 1;
    }
    *request = (struct tv_join_request){
        TV_JOIN_LEFT, {1, &job->all[n_keys]}, {1, &job->all[n_columns]}, .wanted_right = wanted};
    TV_TRY(tv_flow_number(exec, out, err));
    TV_TRY(tv_flow_join(exec, out, rows, request, err));
    return tv_flow_pick(exec, out, (struct tv_columns){n_columns, picked}, NULL, err);
}

tv_status tv_flow_complete(const struct tv_exec *exec, struct tv_flow **flow,
                           const struct tv_complete_request *request, struct tv_error *err)
{
    const struct tv_schema *const schema = (*flow)->schema;
    const size_t n_keys = request->n_keys;
    struct job job = {exec, NULL, schema, request->n_by,
                      tv_first_columns(exec->arena, schema->n_fields + 1, 0)};
    const struct strays *const strays = tv_arena_copy(
        exec->arena, &(struct strays){&schema->fields[n_keys - 1], n_keys, request->step}, 1, sizeof *strays);
    struct tv_schema *const result = tv_schema_copy(exec->arena, schema, 0);
    TV_NEED(job.all && strays && result, err);
    for (size_t i = n_keys; i < result->n_fields; i++)
        result->fields[i].nullable = true;
    TV_TRY(tv_flow_store(exec, *flow, &job.rows, err));
    if (job.n_by == 0 && !request->step && n_keys > 1) {
        TV_TRY(join_by_place(&job, n_keys, flow, err));
        return tv_flow_relabel(exec, flow, result, err);
    }
    for (size_t key = job.n_by; key < n_keys; key++) {
        const bool runs = request->step && key + 1 == n_keys;
        struct tv_flow *values;
        TV_TRY((runs ? list_ends : list_values)(&job, key, &values, err));
        if (runs) {
            TV_TRY(tv_flow_runs(exec, &values, &schema->fields[key], request->step, err));
            result->fields[key].spelling = values->schema->fields[job.n_by].spelling;
        }
        if (key > job.n_by)
            TV_TRY(join_on_first(&job, TV_JOIN_INNER, flow, values, job.n_by, err));
        else
            *flow = values;
    }
    struct tv_flow *rows;
    TV_TRY(tv_store_replay(exec, job.rows, true, &rows, err));
    if (request->step) TV_TRY(add_mark(exec, flow, err));
    TV_TRY(join_on_first(&job, request->step ? TV_JOIN_FULL : TV_JOIN_LEFT, flow, rows, n_keys, err));
    if (request->step)
        TV_TRY(tv_flow_visit(exec, flow,
                             (struct tv_visit){refuse_strays, (void *)strays, .accepts = TV_ACCEPTS_ENCODED},
                             err));

    TV_TRY(tv_flow_keep_then(
        exec, flow, n_keys,
        (struct tv_columns){schema->n_fields - n_keys, job.all + n_keys + (request->step != NULL)}, NULL,
        err));
    return tv_flow_relabel(exec, flow, result, err);
}
