/* Every operator keeps count of rows that have no columns, with and without origins, in memory and
 * spilled. */
#include "tables.h"

#include "dataset/formats.h"
#include "exec/store.h"

#define N_ROWS ((size_t)100)

static bool with_origins;

static tv_status drop_origins(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                              struct tv_error *err)
{
    (void)op, (void)local;
    if (!with_origins) tv_vector_release(tv_vector_move(&batch->origins));
    return next->push(next, batch, err);
}

static struct tv_flow *rows(struct run *run, size_t n_rows)
{
    static const struct tv_op_class class = {.process = drop_origins};
    static struct tv_op op = {&class};
    struct tv_flow *flow = int_table(run, "", NULL, n_rows);
    CHECK_OK(run, tv_flow_step(&run->exec, &flow, &op, flow->schema, &run->err));
    return flow;
}

static size_t count(struct run *run, struct tv_flow *flow)
{
    TV_AUTO_BATCH struct tv_batch batch = {0};
    CHECK_OK(run, tv_flow_collect(&run->exec, flow, "the test", &batch, &run->err));
    CHECK(batch.n_columns == flow->schema->n_fields);
    return batch.n_rows;
}

/* Applies an operator to N_ROWS rows. */
#define CHECK_GIVES(run, n_rows, function, ...)                     \
    do {                                                            \
        struct tv_flow *flow_ = rows(run, N_ROWS);                  \
        CHECK_OK(run, function(&(run)->exec, &flow_, __VA_ARGS__)); \
        CHECK(count(run, flow_) == (n_rows));                       \
    } while (0)

static void check_operators(struct run *run)
{
    struct tv_error *const err = &run->err;
    const struct tv_columns none = {0};
    CHECK_GIVES(run, 30, tv_flow_slice, 70, 50, err);
    CHECK_GIVES(run, N_ROWS, tv_flow_number, err);
    CHECK_GIVES(run, N_ROWS, tv_flow_rebatch, 7, err);
    CHECK_GIVES(run, N_ROWS, tv_flow_pick, none, NULL, err);
    CHECK_GIVES(run, N_ROWS, tv_flow_sort_by, none, err);
    CHECK_GIVES(run, 60, tv_flow_sort, &(struct tv_sort_request){.top = 60}, err);
    CHECK_GIVES(run, 9, tv_flow_number_by, none, 9, err);
    CHECK_GIVES(run, 9, tv_flow_head_by, none, 9, err);
    CHECK_GIVES(run, 41, tv_flow_tail, none, 41, err);
    CHECK_GIVES(run, 13, tv_flow_sample, none, &(struct tv_draw){.size = 13}, err);
    CHECK_GIVES(run, N_ROWS - 13, tv_flow_sample, none, (&(struct tv_draw){.size = 13, .rest = true}), err);
    CHECK_GIVES(run, N_ROWS / 4, tv_flow_sample, none,
                (&(struct tv_draw){.size = TV_SAMPLE_WHOLE / 4, .is_fraction = true}), err);
    CHECK_GIVES(run, 1, tv_flow_group, &(struct tv_group_request){0}, err);
}

static void check_joins(struct run *run)
{
    const size_t n_right = 40;
    for (enum tv_join_kind kind = TV_JOIN_INNER; kind < TV_JOIN_ASOF; kind++) {
        const struct tv_join_request request = {.kind = kind};
        const size_t n_given = kind == TV_JOIN_ANTI ? 0 : kind == TV_JOIN_SEMI ? N_ROWS : N_ROWS * n_right;
        CHECK_GIVES(run, n_given, tv_flow_join, rows(run, n_right), &request, &run->err);
        const bool keeps_left = kind == TV_JOIN_LEFT || kind == TV_JOIN_FULL || kind == TV_JOIN_ANTI;
        CHECK_GIVES(run, keeps_left ? N_ROWS : 0, tv_flow_join, rows(run, 0), &request, &run->err);
        struct tv_flow *flow = rows(run, 0);
        CHECK_OK(run, tv_flow_join(&run->exec, &flow, rows(run, n_right), &request, &run->err));
        CHECK(count(run, flow) == (kind == TV_JOIN_RIGHT || kind == TV_JOIN_FULL ? n_right : 0));
    }
}

static void check_store(struct run *run)
{
    struct tv_store *store = NULL;
    struct tv_flow *flow = NULL;
    CHECK_OK(run, tv_flow_store(&run->exec, rows(run, N_ROWS), &store, &run->err));
    for (size_t is_last = 0; is_last < 2; is_last++) {
        CHECK_OK(run, tv_store_replay(&run->exec, store, is_last, &flow, &run->err));
        CHECK(tv_store_rows(store) == N_ROWS && count(run, flow) == N_ROWS);
    }
}

static void check_stream(struct run *run, bool stored)
{
    struct tv_flow *flow = rows(run, N_ROWS);
    CHECK_OK(run, tv_flow_slice(&run->exec, &flow, 1, N_ROWS, &run->err));
    struct tv_write_request request = {
        &run->context, &run->arena, flow->schema,     &(struct tv_write_options){0},
        &run->history, NULL,        .stored = stored, .trusted = true};
    const char *path = "rows.tv";
    CHECK_OK(run, tv_output_open(&run->context, path, &request.output, &run->err));
    tv_output_set_durability(request.output, TV_NOT_SYNCED);
    CHECK_OK(run, tv_flow_write(&run->exec, flow, tv_format_of_path(path)->open_writer, &request, &run->err));
    CHECK_OK(run, tv_output_commit(request.output, &run->err));
    tv_output_close(request.output);

    static const struct tv_read_options options;
    static const struct tv_read_hints hints = {.origins = true};
    struct tv_reader *reader = NULL;
    struct tv_source *source = NULL;
    CHECK_OK(run, tv_reader_open(&run->context, &run->arena, &(struct tv_strings){1, &path}, &options,
                                 &reader, &run->err));
    CHECK_OK(run, reader->class->start(reader, &hints, &source, &run->err));
    CHECK_OK(run, tv_flow_from_source(&run->exec, source, reader->schema, &flow, &run->err));
    CHECK(count(run, flow) == N_ROWS - 1);
}

int main(void)
{
    for (size_t setting = 0; setting < 8; setting++) {
        struct run run;
        with_origins = setting & 1;
        start_run(&run, 2, setting & 2 ? 3 : 1024, setting & 4 ? 16 : (size_t)1 << 30);
        check_operators(&run);
        check_joins(&run);
        check_store(&run);
        check_stream(&run, false);
        check_stream(&run, true);
        end_run(&run);
    }
    return 0;
}
