/* Divides the right rows by the first inequality, again and again until a part fits. A left row goes only to
 * the parts whose extremes do not rule it out. With two inequalities, all but one of those have a match for
 * it, so the work follows the result. */
#include "exec/join/skewed.h"
#include "keys/order.h"

#include <stdlib.h>

#define MAX_PARTS 32
#define SAMPLES_PER_PART 32

/* The row's number divides even a run of equal words. */
struct fence {
    uint64_t word;
    int64_t number;
};

struct part {
    struct fence first;
    bool can_match;
    uint64_t least[TV_MAX_INEQUALITIES];
    struct tv_store *sides[2];
};

struct division {
    const struct tv_spilled_join *spilled;
    pthread_mutex_t lock;
    size_t n_parts;
    struct part parts[MAX_PARTS];
};

static void release_stores(struct part *part)
{
    for (size_t side = TV_LEFT; side <= TV_RIGHT; side++) {
        tv_store_free(part->sides[side]);
        part->sides[side] = NULL;
    }
}

static void release_division(struct division *division)
{
    for (size_t p = 0; p < division->n_parts; p++)
        release_stores(&division->parts[p]);
}

#define AUTO_DIVISION __attribute__((cleanup(release_division)))

/* Words that need no table: they never contradict the values, but may tie where those do not. */
struct coarse_words {
    size_t n_rows;
    uint32_t *groups; /* TV_NULL_ROW for a row that can match nothing */
    uint64_t *words;  /* n_rows for each inequality, and for at least one */
};

static void release_words(struct coarse_words *words)
{
    tv_free(words->groups);
    tv_free(words->words);
}

#define AUTO_WORDS __attribute__((cleanup(release_words)))

static tv_status find_words(const struct tv_join *join, size_t side, struct tv_batch *batch,
                            struct coarse_words *out, struct tv_error *err)
{
    const struct tv_join_clauses *const clauses = join->residual.clauses;
    const size_t n_rows = batch->n_rows;
    *out = (struct coarse_words){n_rows, tv_alloc_zeroed(n_rows, sizeof *out->groups),
                                 tv_alloc_zeroed(n_rows, (clauses->n_inequalities + 1) * sizeof *out->words)};
    TV_AUTO_BATCH struct tv_batch view = {0};
    TV_NEED(out->groups && out->words &&
                (side == TV_LEFT || tv_clause_view_right(batch, join->residual.n_left, &view)),
            err);
    __attribute__((cleanup(tv_evaluator_release))) struct tv_evaluator evaluator = {0};
    struct tv_clause_rows rows = {side, &evaluator, side == TV_LEFT ? batch : &view, .groups = out->groups};
    TV_TRY(tv_clause_apply_filters(clauses, &rows, err));
    for (size_t i = 0; i < clauses->n_inequalities; i++) {
        TV_AUTO_OPERAND struct tv_operand operand = {0};
        TV_TRY(tv_clause_operand(&clauses->inequalities[i], &rows, &operand, err));
        tv_order_words(&(struct tv_sort_key){operand.values, false}, 0, NULL, n_rows,
                       out->words + i * n_rows);
        tv_clause_orient(&clauses->inequalities[i], &rows, &operand, out->words + i * n_rows);
    }
    return TV_OK;
}

static struct fence fence_at(const struct coarse_words *words, const struct tv_batch *right, size_t row)
{
    union tv_cell number;
    tv_vector_get(right->columns[right->n_columns - 1], row, &number);
    return (struct fence){words->groups[row] == TV_NULL_ROW ? UINT64_MAX : words->words[row], number.i64};
}

static int compare_fences(const void *a, const void *b)
{
    const struct fence *const x = a, *const y = b;
    if (x->word != y->word) return x->word < y->word ? -1 : 1;
    return (x->number > y->number) - (x->number < y->number);
}

/* The parts start at the quantiles of an even sample, so none is empty. */
static tv_status choose_fences(struct division *division, struct tv_store *right, struct tv_error *err)
{
    struct fence samples[MAX_PARTS * SAMPLES_PER_PART];
    uint32_t rows[TV_COUNT(samples)];
    const uint64_t step = tv_store_rows(right) / (division->n_parts * SAMPLES_PER_PART) + 1;
    size_t n_samples = 0;
    for (uint64_t b = 0, next = step - 1; b < tv_store_batches(right); b++) {
        TV_AUTO_BATCH struct tv_batch batch = {0}, drawn = {0};
        AUTO_WORDS struct coarse_words words = {0};
        TV_TRY(tv_store_take(right, b, &batch, err));
        size_t count = 0;
        for (; next < batch.n_rows; next += step)
            rows[count++] = (uint32_t)next;
        next -= batch.n_rows;
        if (count == 0) continue;
        TV_NEED(tv_batch_take(&batch, rows, count, &drawn), err);
        TV_TRY(find_words(&division->spilled->join, TV_RIGHT, &drawn, &words, err));
        for (size_t i = 0; i < count; i++)
            samples[n_samples++] = fence_at(&words, &drawn, i);
    }
    qsort(samples, n_samples, sizeof *samples, compare_fences);
    for (size_t p = 1; p < division->n_parts; p++)
        division->parts[p].first = samples[p * n_samples / division->n_parts];
    return TV_OK;
}

/* Sends rows to the parts. */
struct router {
    struct tv_sink sink;
    struct division *division;
    size_t end;                /* left rows go only to parts before this one */
    struct tv_store *leftover; /* if set, each goes to the last such part only, or else here */
};

static tv_status add_rows(struct tv_store *store, const struct tv_batch *batch, const uint32_t *rows,
                          size_t n_rows, uint64_t position, struct tv_error *err)
{
    TV_AUTO_BATCH struct tv_batch taken = {0};
    if (n_rows == 0) return TV_OK;
    TV_NEED(tv_batch_take(batch, rows, n_rows, &taken), err);
    taken.position = position;
    return tv_store_add(store, &taken, err);
}

static tv_status route_right(struct tv_sink *sink, void *local, struct tv_batch *batch,
                             struct tv_sink_output *output, struct tv_error *err)
{
    (void)local, (void)output;
    struct division *const division = ((struct router *)sink)->division;
    const size_t n_inequalities = division->spilled->join.residual.clauses->n_inequalities;
    AUTO_WORDS struct coarse_words words = {0};
    TV_AUTO_FREE uint32_t *ids = tv_alloc_zeroed(batch->n_rows, sizeof *ids);
    TV_NEED(ids, err);
    TV_TRY(find_words(&division->spilled->join, TV_RIGHT, batch, &words, err));
    for (size_t row = 0; row < batch->n_rows; row++) {
        const struct fence fence = fence_at(&words, batch, row);
        for (uint32_t step = MAX_PARTS / 2; step > 0; step /= 2)
            if (ids[row] + step < division->n_parts &&
                compare_fences(&division->parts[ids[row] + step].first, &fence) <= 0)
                ids[row] += step;
    }
    pthread_mutex_lock(&division->lock);
    for (size_t row = 0; row < batch->n_rows; row++) {
        if (words.groups[row] == TV_NULL_ROW) continue;
        struct part *const part = &division->parts[ids[row]];
        part->can_match = true;
        for (size_t i = 0; i < n_inequalities; i++)
            part->least[i] = TV_MIN(part->least[i], words.words[i * words.n_rows + row]);
    }
    pthread_mutex_unlock(&division->lock);
    TV_AUTO_PARTITIONING struct tv_partitioning by_part = {0};
    TV_NEED(tv_partition_by_id(ids, batch->n_rows, division->n_parts, &by_part), err);
    for (size_t p = 0; p < division->n_parts; p++)
        TV_TRY(add_rows(division->parts[p].sides[TV_RIGHT], batch, tv_partition_rows(&by_part, p),
                        tv_partition_size(&by_part, p), batch->position, err));
    return TV_OK;
}

static tv_status route_left(struct tv_sink *sink, void *local, struct tv_batch *batch,
                            struct tv_sink_output *output, struct tv_error *err)
{
    (void)local, (void)output;
    const struct router *const router = (const struct router *)sink;
    const struct tv_join *const join = &router->division->spilled->join;
    const size_t n_rows = batch->n_rows;
    /* Rows that are passed on from part to part are sorted at the end. */
    const uint64_t position = router->leftover ? 0 : batch->position;
    AUTO_WORDS struct coarse_words words = {0};
    TV_AUTO_FREE uint32_t *rows = tv_alloc(n_rows, sizeof *rows);
    TV_AUTO_FREE bool *is_sent = tv_alloc_zeroed(n_rows, sizeof *is_sent);
    TV_NEED(rows && is_sent, err);
    TV_TRY(find_words(join, TV_LEFT, batch, &words, err));
    for (size_t p = router->end; p-- > 0;) {
        const struct part *const part = &router->division->parts[p];
        size_t count = 0;
        for (uint32_t row = 0; part->can_match && row < n_rows; row++) {
            bool goes = words.groups[row] != TV_NULL_ROW && !is_sent[row];
            for (size_t i = 0; i < join->residual.clauses->n_inequalities; i++)
                goes &= part->least[i] <= words.words[i * n_rows + row];
            rows[count] = row;
            count += goes;
            is_sent[row] |= goes && router->leftover;
        }
        TV_TRY(add_rows(part->sides[TV_LEFT], batch, rows, count, position, err));
    }
    size_t n_unsent = 0;
    for (uint32_t row = 0; router->leftover && row < n_rows; row++)
        if (!is_sent[row]) rows[n_unsent++] = row;
    return add_rows(router->leftover, batch, rows, n_unsent, position, err);
}

static tv_status route(struct router router, size_t side, struct tv_store *store, struct tv_error *err)
{
    static const struct tv_sink_class classes[] = {
        [TV_LEFT] = {.consume = route_left}, [TV_RIGHT] = {.consume = route_right}};
    const struct tv_exec *const exec = router.division->spilled->join.exec;
    struct tv_flow *flow;
    if (tv_store_rows(store) == 0) return TV_OK;
    router.sink.class = &classes[side];
    TV_TRY(tv_store_replay(exec, store, false, &flow, err));
    /* Or batches would shrink at each level. */
    TV_TRY(tv_flow_rebatch(exec, &flow, exec->context->settings.batch_rows, err));
    return tv_flow_run(exec, flow, &router.sink, err);
}

/* Leaves the division without parts if the rows fit as they are. */
static tv_status divide(const struct tv_spilled_join *spilled, struct tv_store *right,
                        struct division *division, struct tv_error *err)
{
    const struct tv_join *const join = &spilled->join;
    const uint64_t n_bytes = tv_spilled_table_bytes(spilled, right);
    *division = (struct division){spilled, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (n_bytes < spilled->budget_bytes) return TV_OK;
    const uint64_t n_wanted =
        TV_MIN(2 * n_bytes / spilled->budget_bytes, tv_store_rows(right) / TV_FEWEST_BLOCK_ROWS + 1);
    division->n_parts = TV_MIN(n_wanted, MAX_PARTS);
    for (struct part *part = division->parts; part < division->parts + division->n_parts; part++) {
        memset(part->least, 0xff, sizeof part->least);
        part->sides[TV_LEFT] = tv_store_new(join->exec, join->left, TV_ON_DISK);
        part->sides[TV_RIGHT] = tv_store_new(join->exec, join->right, TV_ON_DISK);
        TV_NEED(part->sides[TV_LEFT] && part->sides[TV_RIGHT], err);
    }
    TV_TRY(choose_fences(division, right, err));
    return route((struct router){.division = division}, TV_RIGHT, right, err);
}

/* Makes runs of the matches of left rows that are in table order. A semi or anti join only comes here to find
 * the error of rows that have none. */
static tv_status join_pairs(const struct tv_spilled_join *spilled, struct tv_store *left,
                            struct tv_store *right, struct tv_error *err)
{
    AUTO_DIVISION struct division division = {0};
    TV_TRY(divide(spilled, right, &division, err));
    if (division.n_parts == 0) {
        TV_AUTO_JOIN_TABLE struct tv_join_table table = {0};
        TV_TRY(tv_spilled_load_block(spilled, right, &(size_t){0}, &table, err));
        const enum tv_join_kind kind = tv_join_only_filters(spilled->kind)  ? TV_JOIN_SEMI
                                       : tv_join_keeps_right(spilled->kind) ? TV_JOIN_RIGHT
                                                                            : TV_JOIN_INNER;
        return tv_spilled_write_run(spilled, &table, left, kind, err);
    }
    TV_TRY(route((struct router){.division = &division, .end = division.n_parts}, TV_LEFT, left, err));
    for (struct part *part = division.parts; part < division.parts + division.n_parts; part++) {
        TV_TRY(join_pairs(spilled, part->sides[TV_LEFT], part->sides[TV_RIGHT], err));
        release_stores(part);
    }
    return TV_OK;
}

/* What a search for each left row's first match finds, in no order. */
struct sifted {
    struct tv_store *matched; /* or NULL */
    atomic_bool has_failed;
};

/* A left row tries one part after another, and stops at a match. */
static tv_status sift(const struct tv_spilled_join *spilled, struct tv_store *left, struct tv_store *right,
                      struct sifted *sifted, struct tv_store *unmatched, struct tv_error *err)
{
    AUTO_DIVISION struct division division = {0};
    if (tv_store_rows(left) == 0) return TV_OK;
    TV_TRY(divide(spilled, right, &division, err));
    if (division.n_parts == 0) {
        TV_AUTO_JOIN_TABLE struct tv_join_table table = {0};
        TV_TRY(tv_spilled_load_block(spilled, right, &(size_t){0}, &table, err));
        struct tv_probe_request request = {TV_JOIN_ANTI, .has_failed = &sifted->has_failed};
        TV_TRY(tv_spilled_probe_into(&table, left, request, unmatched, err));
        request.kind = TV_JOIN_SEMI;
        return sifted->matched ? tv_spilled_probe_into(&table, left, request, sifted->matched, err) : TV_OK;
    }
    struct router router = {.division = &division, .end = division.n_parts, .leftover = unmatched};
    TV_TRY(route(router, TV_LEFT, left, err));
    while (router.end > 0) {
        struct part *const part = &division.parts[--router.end];
        TV_AUTO_STORE struct tv_store *missed =
            tv_store_new(spilled->join.exec, spilled->join.left, TV_ON_DISK);
        TV_NEED(missed, err);
        TV_TRY(sift(spilled, part->sides[TV_LEFT], part->sides[TV_RIGHT], sifted, missed, err));
        release_stores(part);
        TV_TRY(route(router, TV_LEFT, missed, err));
    }
    return TV_OK;
}

tv_status tv_join_in_ranges(const struct tv_spilled_join *spilled, struct tv_store *left,
                            struct tv_store *right, struct tv_error *err)
{
    const struct tv_exec *const exec = spilled->join.exec;
    const bool filters = tv_join_only_filters(spilled->kind), wants_matched = spilled->kind == TV_JOIN_SEMI;
    tv_meter_strategy(exec->meter, "join in ranges");
    if (!filters) TV_TRY(join_pairs(spilled, left, right, err));
    if (!filters && !tv_join_keeps_left(spilled->kind)) return TV_OK;

    size_t *const number = TV_NEW(exec->arena, size_t);
    TV_AUTO_STORE struct tv_store *matched = tv_store_new(exec, spilled->join.left, TV_ON_DISK);
    TV_AUTO_STORE struct tv_store *unmatched = tv_store_new(exec, spilled->join.left, TV_ON_DISK);
    TV_AUTO_STORE struct tv_store *sorted = NULL;
    TV_NEED(number && matched && unmatched, err);
    *number = spilled->join.left->n_fields - 1;
    const struct tv_columns order = {1, number};
    struct sifted sifted = {wants_matched ? matched : NULL, false};
    TV_TRY(sift(spilled, left, right, &sifted, unmatched, err));
    const bool seeks_error = filters && sifted.has_failed;
    if (!wants_matched || seeks_error) TV_TRY(tv_spilled_sort(exec, unmatched, order, &sorted, err));
    if (seeks_error) TV_TRY(join_pairs(spilled, sorted, right, err));
    if (!wants_matched) return tv_spilled_write_unmatched(spilled, sorted, err);
    struct tv_flow *flow;
    TV_TRY(tv_store_replay(exec, matched, true, &flow, err));
    TV_TRY(tv_flow_sort_by(exec, &flow, order, err));
    return tv_runs_add_flow(spilled->runs, flow, err);
}
