#include "exec/join/residual.h"

#include "exec/fault.h"

bool tv_join_add_residual(struct tv_join *join, const struct tv_bound *predicate,
                          const struct tv_join_clauses *clauses)
{
    const size_t n_left = join->left->n_fields, n_right = join->right->n_fields;
    /* One more, for the row numbers of a spilled right side. */
    bool *const reads = tv_arena_array(join->exec->arena, n_left + n_right + 1, sizeof *reads);
    if (!reads) return false;
    tv_bound_mark_columns(predicate, reads);
    if (clauses) tv_clause_mark_columns(clauses, reads);
    join->residual = (struct tv_residual){predicate, clauses, n_left, n_right, reads, 0, NULL};
    for (size_t i = 0; i < n_right; i++)
        if (reads[n_left + i])
            join->residual.right_row_bytes += tv_storage_width(tv_type_storage(&join->right->fields[i].type));
    return true;
}

struct tv_deferred_error {
    struct tv_op op;
    pthread_mutex_t lock;
    size_t left_column;
    int64_t left_number; /* INT64_MAX until a pair fails */
    int64_t right_number;
    struct tv_error error;
};

struct pairs {
    size_t count;
    uint32_t *left;
    uint32_t *right;
};

/* The work on one left batch. */
struct matcher {
    const struct tv_join_table *table;
    struct tv_evaluator *evaluator;
    struct tv_batch *left;
    const uint32_t *ids;
    struct tv_range_search search; /* if the table has that index */
    bool in_any_order;             /* of a row's candidates */
    size_t capacity;               /* of each list of pairs */
    struct pairs candidates;
    uint32_t *n_listed;  /* for each left row, how far its candidates are listed */
    uint32_t *n_matches; /* for each left row */
    bool *has_failed;    /* for each left row, if candidates come in any order */
    size_t n_rows;       /* the left rows before the one that failed */
    uint32_t failed_right_row;
    struct tv_error failure;
};

/* Lists up to `most` further candidates of a row, as far as there is space. Says whether there were any. */
static bool list_candidates(struct matcher *matcher, uint32_t row, size_t most)
{
    struct pairs *const pairs = &matcher->candidates;
    const size_t room = TV_MIN(most, matcher->capacity - pairs->count);
    uint32_t *const right = pairs->right + pairs->count, *const n_listed = &matcher->n_listed[row];
    size_t n;
    if (!matcher->table->by_range)
        *n_listed += (uint32_t)(n = tv_join_table_candidates(matcher->table, matcher->ids[row], *n_listed,
                                                             room, right));
    else if (matcher->in_any_order)
        n = tv_range_search_any(&matcher->search, row, n_listed, room, right);
    else
        n = tv_range_search_in_order(&matcher->search, row, room, right);
    uint32_t *const left = pairs->left + pairs->count;
    for (size_t i = 0; i < n; i++)
        left[i] = row;
    pairs->count += n;
    return n > 0;
}

/* Tests n_pairs candidates from `first` on, and selects in `out` those that match. It stops at the first
 * that fails: then *n_tested is below n_pairs, and `err` has that pair's error although the status is OK. */
static tv_status test_pairs(const struct matcher *matcher, size_t first, size_t n_pairs, struct tv_batch *out,
                            size_t *n_tested, struct tv_error *err)
{
    const struct tv_residual *const residual = &matcher->table->join->residual;
    TV_NEED(tv_batch_init(out, residual->n_left + residual->n_right, n_pairs), err);
    *n_tested = n_pairs;
    if (matcher->search.is_exact) return TV_OK;
    for (size_t i = 0; i < out->n_columns; i++) {
        if (!residual->reads[i]) continue;
        const bool is_left = i < residual->n_left;
        struct tv_vector **const column =
            is_left ? &matcher->left->columns[i]
                    : &matcher->table->residual_columns.columns[i - residual->n_left];
        if (is_left) TV_TRY(tv_vector_unpack(column, err));
        const uint32_t *const rows = is_left ? matcher->candidates.left : matcher->candidates.right;
        TV_NEED(out->columns[i] = tv_vector_take(*column, rows + first, n_pairs), err);
    }
    /* Kernels run one after another, so a later one may fail at an earlier pair. */
    for (; *n_tested > 0; *n_tested = err->row) {
        struct tv_error attempt; /* which even a success may write to */
        if (tv_evaluate_filter(residual->predicate, matcher->evaluator, out, NULL, &attempt) == TV_OK) break;
        *err = attempt;
        if (err->row >= *n_tested) return err->status;
        TV_NEED(tv_batch_narrow(out, 0, err->row), err);
    }
    return TV_OK;
}

static void fail_at(struct matcher *matcher, size_t pair, const struct tv_error *err)
{
    matcher->failure = *err;
    matcher->failure.row = matcher->n_rows = matcher->candidates.left[pair];
    matcher->failed_right_row = matcher->candidates.right[pair];
    tv_error_name_origin(matcher->table->join->exec, matcher->left, &matcher->failure);
    matcher->failure.row = TV_NO_ROW;
}

/* Semi and anti joins */

/* An error after a row's first match does not count, so testing resumes behind it. It resumes in short
 * steps, or many such errors would take quadratic time. */
static tv_status mark_first_matches(struct matcher *matcher, struct tv_error *err)
{
    struct pairs *const pairs = &matcher->candidates;
    for (size_t first = 0, step = pairs->count; first < pairs->count;) {
        if (pairs->left[first] >= matcher->n_rows || matcher->n_matches[pairs->left[first]] > 0) {
            first++;
            continue;
        }
        TV_AUTO_BATCH struct tv_batch tested = {0};
        size_t n_tested;
        TV_TRY(test_pairs(matcher, first, TV_MIN(step, pairs->count - first), &tested, &n_tested, err));
        for (size_t i = 0; i < tested.n_selected; i++)
            matcher->n_matches[pairs->left[first + tv_batch_row(&tested, i)]] = 1;
        first += n_tested;
        step = n_tested < tested.n_rows ? 1 : 2 * step;
        if (n_tested == tested.n_rows || matcher->n_matches[pairs->left[first]] > 0) continue;
        if (matcher->in_any_order)
            matcher->has_failed[pairs->left[first++]] = true;
        else
            fail_at(matcher, first, err);
    }
    pairs->count = 0;
    return TV_OK;
}

/* Finds the first failing pair of the first row that has one, and no match. */
static tv_status find_failure(struct matcher *matcher, atomic_bool *only_note, struct tv_error *err)
{
    uint32_t row = 0;
    while (row < matcher->n_rows && (!matcher->has_failed[row] || matcher->n_matches[row] > 0))
        row++;
    if (only_note && row < matcher->n_rows) *only_note = true;
    matcher->in_any_order = false;
    while (!only_note && row < matcher->n_rows && list_candidates(matcher, row, SIZE_MAX))
        TV_TRY(mark_first_matches(matcher, err));
    return TV_OK;
}

/* Each round gives the rows without a match twice as many candidates, so a row is tested at most about twice
 * as far as its first match. */
static tv_status filter_left(struct matcher *matcher, struct tv_probe_request request, struct tv_error *err)
{
    TV_AUTO_FREE uint32_t *rows = tv_alloc(matcher->n_rows, sizeof *rows);
    TV_AUTO_FREE bool *has_failed = tv_alloc_zeroed(matcher->n_rows, sizeof *has_failed);
    TV_NEED(rows && (matcher->has_failed = has_failed), err);
    matcher->in_any_order = matcher->table->by_range != NULL;
    size_t n_open = matcher->n_rows;
    for (uint32_t row = 0; row < n_open; row++)
        rows[row] = row;
    for (size_t most = 1; n_open > 0; most = TV_MIN(2 * most, matcher->capacity)) {
        const size_t n_before = n_open;
        n_open = 0;
        for (size_t i = 0; i < n_before && rows[i] < matcher->n_rows; i++) {
            if (matcher->n_matches[rows[i]] > 0 || !list_candidates(matcher, rows[i], most)) continue;
            rows[n_open++] = rows[i];
            if (matcher->candidates.count == matcher->capacity) TV_TRY(mark_first_matches(matcher, err));
        }
        TV_TRY(mark_first_matches(matcher, err));
    }
    TV_TRY(find_failure(matcher, request.has_failed, err));
    size_t n_kept = 0;
    for (uint32_t row = 0; row < matcher->n_rows; row++) {
        rows[n_kept] = row;
        n_kept += (matcher->n_matches[row] > 0) == (request.kind == TV_JOIN_SEMI);
    }
    tv_batch_select(matcher->left, rows, n_kept);
    rows = NULL;
    return TV_OK;
}

/* Joins that give pairs */

struct output {
    struct pairs pairs;
    struct tv_receiver *next;
    bool keeps_left;
    uint32_t n_closed; /* the left rows that can get no further match */
};

static tv_status flush(const struct matcher *matcher, struct output *output, struct tv_error *err)
{
    const struct pairs pairs = output->pairs;
    output->pairs.count = 0;
    return tv_join_table_push_pairs(matcher->table, matcher->left, pairs.left, pairs.right, pairs.count,
                                    output->next, err);
}

static tv_status add_pair(const struct matcher *matcher, struct output *output, uint32_t left, uint32_t right,
                          struct tv_error *err)
{
    output->pairs.left[output->pairs.count] = left;
    output->pairs.right[output->pairs.count++] = right;
    return output->pairs.count == matcher->capacity ? flush(matcher, output, err) : TV_OK;
}

static tv_status close_rows_before(const struct matcher *matcher, struct output *output, size_t end,
                                   struct tv_error *err)
{
    for (; output->keeps_left && output->n_closed < end; output->n_closed++)
        if (matcher->n_matches[output->n_closed] == 0)
            TV_TRY(add_pair(matcher, output, output->n_closed, TV_NULL_ROW, err));
    return TV_OK;
}

static tv_status add_matches(struct matcher *matcher, struct output *output, struct tv_error *err)
{
    struct pairs *const pairs = &matcher->candidates;
    TV_AUTO_BATCH struct tv_batch tested = {0};
    size_t n_tested;
    TV_TRY(test_pairs(matcher, 0, pairs->count, &tested, &n_tested, err));
    if (n_tested < pairs->count) fail_at(matcher, n_tested, err);
    pairs->count = 0;
    for (size_t i = 0; i < tested.n_selected; i++) {
        const size_t pair = tv_batch_row(&tested, i);
        TV_TRY(close_rows_before(matcher, output, pairs->left[pair], err));
        matcher->n_matches[pairs->left[pair]]++;
        tv_join_table_mark(matcher->table, pairs->right[pair]);
        TV_TRY(add_pair(matcher, output, pairs->left[pair], pairs->right[pair], err));
    }
    return TV_OK;
}

static tv_status push_matches(struct matcher *matcher, bool keeps_left, struct tv_receiver *next,
                              struct tv_error *err)
{
    TV_TRY(tv_batch_conform(matcher->left, TV_ACCEPTS_ENCODED, err));
    TV_AUTO_FREE uint32_t *rows = tv_alloc(matcher->capacity, 2 * sizeof *rows);
    TV_NEED(rows, err);
    struct output output = {{0, rows, rows + matcher->capacity}, next, keeps_left, 0};
    for (uint32_t row = 0; row < matcher->n_rows;) {
        list_candidates(matcher, row, SIZE_MAX);
        if (matcher->candidates.count < matcher->capacity)
            row++;
        else
            TV_TRY(add_matches(matcher, &output, err));
    }
    if (matcher->candidates.count > 0) TV_TRY(add_matches(matcher, &output, err));
    TV_TRY(close_rows_before(matcher, &output, matcher->n_rows, err));
    return flush(matcher, &output, err);
}

static void count_left(const struct matcher *matcher, bool gives_pairs)
{
    size_t n_unmatched = 0;
    uint32_t fan_out = 0;
    for (size_t row = 0; row < matcher->n_rows; row++) {
        n_unmatched += matcher->n_matches[row] == 0;
        fan_out = TV_MAX(fan_out, matcher->n_matches[row]);
    }
    struct tv_meter *const meter = matcher->table->join->exec->meter;
    tv_meter_add(meter, TV_ROWS_LEFT_UNMATCHED, n_unmatched);
    if (gives_pairs) tv_meter_raise(meter, TV_LARGEST_FAN_OUT, fan_out);
}

static tv_status defer_failure(const struct matcher *matcher, struct tv_error *err)
{
    const struct tv_residual *const residual = &matcher->table->join->residual;
    struct tv_vector **const left_numbers = &matcher->left->columns[residual->n_left];
    TV_TRY(tv_vector_unpack(left_numbers, err));
    union tv_cell left;
    tv_vector_get(*left_numbers, matcher->n_rows, &left);
    TV_AUTO_VECTOR struct tv_vector *right = NULL;
    TV_NEED(tv_records_load(&matcher->table->rows, (struct tv_columns){1, &residual->n_right},
                            &matcher->failed_right_row, 1, &right),
            err);
    struct tv_deferred_error *const first = residual->deferred;
    pthread_mutex_lock(&first->lock);
    if (left.i64 < first->left_number ||
        (left.i64 == first->left_number && right->i64[0] < first->right_number)) {
        first->left_number = left.i64;
        first->right_number = right->i64[0];
        first->error = matcher->failure;
    }
    pthread_mutex_unlock(&first->lock);
    return TV_OK;
}

static void release_matcher(struct matcher *matcher)
{
    tv_range_search_release(&matcher->search);
}

tv_status tv_residual_probe(const struct tv_join_table *table, struct tv_probe_request request,
                            struct tv_evaluator *evaluator, struct tv_batch *left, uint32_t *ids,
                            struct tv_receiver *next, struct tv_error *err)
{
    const size_t capacity = tv_join_table_batch_pairs(table, left), n_rows = left->n_rows;
    TV_AUTO_FREE uint32_t *pairs = tv_alloc(capacity, 2 * sizeof *pairs);
    TV_AUTO_FREE uint32_t *counts = tv_alloc_zeroed(n_rows, 2 * sizeof *counts);
    TV_NEED(pairs && counts, err);
    __attribute__((cleanup(release_matcher))) struct matcher matcher = {
        .table = table,
        .evaluator = evaluator,
        .left = left,
        .ids = ids,
        .capacity = capacity,
        .candidates = {0, pairs, pairs + capacity},
        .n_listed = counts,
        .n_matches = counts + n_rows,
        .n_rows = n_rows};
    if (table->by_range)
        TV_TRY(tv_range_search_init(&matcher.search, table->by_range,
                                    &(struct tv_clause_rows){TV_LEFT, evaluator, left, .groups = ids}, err));
    const bool filters = tv_join_only_filters(request.kind);
    TV_TRY(filters ? filter_left(&matcher, request, err)
                   : push_matches(&matcher, tv_join_keeps_left(request.kind), next, err));
    if (request.counts & TV_COUNT_LEFT) count_left(&matcher, !filters);
    const bool defers = table->join->residual.deferred != NULL;
    if (matcher.n_rows < n_rows && defers) TV_TRY(defer_failure(&matcher, err));
    if (filters) TV_TRY(next->push(next, left, err));
    if (matcher.n_rows == n_rows || defers) return TV_OK;
    *err = matcher.failure;
    return err->status;
}

/* Deferred errors */

static tv_status keep_rows_before(struct tv_op *op, void *local, struct tv_batch *batch,
                                  struct tv_receiver *next, struct tv_error *err)
{
    (void)local;
    const struct tv_deferred_error *const first = (const struct tv_deferred_error *)op;
    const bool has_right = batch->n_columns > first->left_column + 1;
    size_t n_kept = 0;
    for (union tv_cell left, right; n_kept < batch->n_rows; n_kept++) {
        if (!tv_vector_get(batch->columns[first->left_column], n_kept, &left)) break;
        if (left.i64 < first->left_number) continue;
        if (left.i64 > first->left_number || !has_right ||
            !tv_vector_get(batch->columns[batch->n_columns - 1], n_kept, &right) ||
            right.i64 >= first->right_number)
            break;
    }
    const bool reached = n_kept < batch->n_rows;
    TV_NEED(tv_batch_narrow(batch, 0, n_kept), err);
    TV_TRY(next->push(next, batch, err));
    if (reached) *err = first->error;
    return reached ? err->status : TV_OK;
}

static tv_status fail_at_end(struct tv_op *op, struct tv_flow **out, struct tv_error *err)
{
    (void)out;
    *err = ((const struct tv_deferred_error *)op)->error;
    return err->status;
}

bool tv_residual_defer_errors(struct tv_join *join)
{
    static const struct tv_op_class class = {
        .accepts = TV_ACCEPTS_ENCODED, .process = keep_rows_before, .rest = fail_at_end};
    const struct tv_deferred_error none = {.op = {&class},
                                           .lock = PTHREAD_MUTEX_INITIALIZER,
                                           .left_column = join->residual.n_left,
                                           .left_number = INT64_MAX};
    if (!join->residual.predicate) return true;
    join->residual.deferred = tv_arena_copy(join->exec->arena, &none, 1, sizeof none);
    return join->residual.deferred != NULL;
}

tv_status tv_flow_deferred_error(const struct tv_join *join, struct tv_flow **flow, struct tv_error *err)
{
    struct tv_deferred_error *const first = join->residual.deferred;
    if (!first || first->left_number == INT64_MAX) return TV_OK;
    return tv_flow_step(join->exec, flow, &first->op, (*flow)->schema, err);
}
