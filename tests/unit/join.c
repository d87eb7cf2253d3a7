/* Joins with a residual give the rows, the counts and the first error of nested loops, under any setting. */
#include "tables.h"

#include "exec/collect.h"

#include <inttypes.h>

#define MAX_ROWS 90
#define HUGE_VALUE ((int64_t)1 << 40) /* the product of two overflows */

enum { ID, KEY, VALUE, N_COLUMNS };

struct side {
    size_t n_rows;
    int64_t cells[MAX_ROWS][N_COLUMNS];
};

struct row {
    int64_t left; /* ids */
    int64_t right;
};

struct result {
    size_t n_rows;
    struct row rows[MAX_ROWS * (MAX_ROWS + 2)];
    uint64_t counters[TV_N_ROW_COUNTERS];
    char error[200];
};

struct example {
    struct side left;
    struct side right;
    struct tv_join_request request;
    int64_t threshold;
};

static void make_side(struct side *side, uint64_t n_keys, bool has_huge, uint64_t *seed)
{
    side->n_rows = next_random(seed) % (next_random(seed) % 5 == 0 ? 3 : MAX_ROWS);
    for (size_t i = 0; i < side->n_rows; i++) {
        int64_t *const row = side->cells[i];
        row[ID] = (int64_t)i;
        row[KEY] = next_random(seed) % 12 == 0 ? NULL_INT : (int64_t)(next_random(seed) % n_keys);
        row[VALUE] = next_random(seed) % 12 == 0 ? NULL_INT : (int64_t)(next_random(seed) % 20);
        if (has_huge && next_random(seed) % 6 == 0) row[VALUE] = HUGE_VALUE + (int64_t)i;
    }
}

static bool keys_match(const struct example *example, const int64_t *left, const int64_t *right)
{
    if (example->request.left_keys.count == 0) return true;
    return left[KEY] == right[KEY] && (left[KEY] != NULL_INT || example->request.match_nulls);
}

static void join_by_loops(const struct example *example, struct result *out)
{
    const enum tv_join_kind kind = example->request.kind;
    const bool filters = kind == TV_JOIN_SEMI || kind == TV_JOIN_ANTI;
    bool matched[MAX_ROWS] = {false};
    for (size_t l = 0; l < example->left.n_rows; l++) {
        const int64_t *const left = example->left.cells[l];
        uint64_t n_matches = 0;
        for (size_t r = 0; r < example->right.n_rows && !(filters && n_matches > 0); r++) {
            const int64_t *const right = example->right.cells[r];
            if (!keys_match(example, left, right) || left[VALUE] == NULL_INT || right[VALUE] == NULL_INT)
                continue;
            if (left[VALUE] >= HUGE_VALUE && right[VALUE] >= HUGE_VALUE) {
                snprintf(out->error, sizeof out->error,
                         "row %zu of t.csv: in x * y, %" PRId64 " and %" PRId64, l + 1, left[VALUE],
                         right[VALUE]);
                return;
            }
            if (left[VALUE] * right[VALUE] <= example->threshold) continue;
            n_matches++;
            matched[r] = true;
            if (!filters) out->rows[out->n_rows++] = (struct row){left[ID], right[ID]};
        }
        if (n_matches > 0 ? kind == TV_JOIN_SEMI
                          : kind == TV_JOIN_ANTI || kind == TV_JOIN_LEFT || kind == TV_JOIN_FULL)
            out->rows[out->n_rows++] = (struct row){left[ID], NULL_INT};
        out->counters[TV_ROWS_LEFT_UNMATCHED] += n_matches == 0;
        if (!filters)
            out->counters[TV_LARGEST_FAN_OUT] = TV_MAX(out->counters[TV_LARGEST_FAN_OUT], n_matches);
    }
    for (size_t r = 0; r < example->right.n_rows && !filters; r++) {
        out->counters[TV_ROWS_RIGHT_UNMATCHED] += !matched[r];
        if (!matched[r] && (kind == TV_JOIN_RIGHT || kind == TV_JOIN_FULL))
            out->rows[out->n_rows++] = (struct row){NULL_INT, (int64_t)r};
    }
}

struct checker {
    struct tv_sink sink;
    const struct example *example;
    const struct result *expected;
    size_t n_rows;
};

static int64_t value_of(const struct side *side, int64_t id)
{
    return id == NULL_INT ? NULL_INT : side->cells[id][VALUE];
}

static tv_status check_rows(struct tv_sink *sink, struct tv_sink_output *output, struct tv_error *err)
{
    (void)err;
    struct checker *const checker = (struct checker *)sink;
    const struct example *const example = checker->example;
    struct tv_vector *const *const columns = output->batch.columns;
    for (size_t i = 0; i < output->batch.n_rows; i++) {
        CHECK(checker->n_rows < checker->expected->n_rows);
        const struct row row = checker->expected->rows[checker->n_rows++];
        CHECK(int_at(columns[ID], i) == row.left &&
              int_at(columns[VALUE], i) == value_of(&example->left, row.left));
        CHECK(row.left == NULL_INT || int_at(output->batch.origins, i) == row.left + 1);
        if (output->batch.n_columns == N_COLUMNS) continue;
        CHECK(int_at(columns[N_COLUMNS + ID], i) == row.right);
        CHECK(int_at(columns[N_COLUMNS + VALUE], i) ==
              value_of(&example->right, example->request.wanted_right ? NULL_INT : row.right));
    }
    return TV_OK;
}

static const struct tv_bound *compile_residual(struct run *run, int64_t threshold)
{
    static char text[40];
    snprintf(text, sizeof text, "x * y > %" PRId64, threshold);
    const struct tv_expr *expr = NULL;
    const struct tv_bound *bound = NULL;
    CHECK_OK(run, tv_expr_parse(&run->arena, text, NULL, &expr, &run->err));
    CHECK_OK(run, tv_bind_predicate(&run->context, &run->arena, expr,
                                    int_table(run, "ikxjly", NULL, 0)->schema, &bound, &run->err));
    return bound;
}

static void check_join(struct run *run, const struct example *example, const struct result *expected)
{
    static const struct tv_sink_class class = {.consume = tv_consume_unchanged, .deliver = check_rows};
    struct tv_join_request request = example->request;
    request.residual = compile_residual(run, example->threshold);
    struct tv_flow *flow = int_table(run, "ikx", example->left.cells[0], example->left.n_rows);
    struct tv_flow *const right = int_table(run, "jly", example->right.cells[0], example->right.n_rows);
    CHECK_OK(run, tv_flow_join(&run->exec, &flow, right, &request, &run->err));
    struct checker checker = {{&class}, example, expected, 0};
    const tv_status status = tv_flow_run(&run->exec, flow, &checker.sink, &run->err);
    CHECK(checker.n_rows == expected->n_rows);
    if (expected->error[0]) {
        CHECK(status == TV_ERR_OVERFLOW && strstr(run->err.message, expected->error));
        return;
    }
    CHECK_OK(run, status);
    for (size_t i = TV_ROWS_LEFT_UNMATCHED; i <= TV_LARGEST_FAN_OUT; i++)
        CHECK(run->meter.counters[i] == expected->counters[i]);
}

int main(void)
{
    static const size_t key = KEY;
    static const bool only_id[N_COLUMNS] = {true};
    static const uint64_t key_counts[] = {1, 4, 40, 4000};
    static struct example example;
    static struct result expected;
    size_t n_spilled = 0, n_failed = 0;
    for (uint64_t round = 0; round < 180; round++) {
        uint64_t seed = round;
        const uint64_t n_keys = key_counts[next_random(&seed) % TV_COUNT(key_counts)];
        const bool has_huge = next_random(&seed) % 3 == 0;
        make_side(&example.left, n_keys, has_huge, &seed);
        make_side(&example.right, n_keys, has_huge, &seed);
        const struct tv_columns keys = {next_random(&seed) % 4 > 0, &key};
        example.request = (struct tv_join_request){.kind = (enum tv_join_kind)(round % TV_JOIN_ASOF),
                                                   .left_keys = keys,
                                                   .right_keys = keys,
                                                   .match_nulls = next_random(&seed) % 2,
                                                   .wanted_right = next_random(&seed) % 2 ? only_id : NULL};
        example.threshold = (int64_t)(next_random(&seed) % 300);
        expected = (struct result){0};
        join_by_loops(&example, &expected);
        n_failed += expected.error[0] != '\0';
        for (size_t setting = 0; setting < 4; setting++) {
            struct run run;
            start_run(&run, 1 + next_random(&seed) % 3, setting % 2 ? 1 + next_random(&seed) % 9 : 1024,
                      setting / 2 ? 600 : (size_t)1 << 30);
            check_join(&run, &example, &expected);
            n_spilled += run.meter.counters[TV_BYTES_SPILLED] > 0;
            end_run(&run);
        }
    }
    CHECK(n_spilled > 200 && n_failed > 15);
    return 0;
}
