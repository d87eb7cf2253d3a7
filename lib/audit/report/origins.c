#include "audit/report/origins.h"

#include "audit/report.h"
#include "exec/visit.h"

struct origin_reader {
    struct tv_reader reader;
    struct tv_reader *inner;
    struct tv_arena *arena;
};

static void mirror(struct origin_reader *reader)
{
    const struct tv_reader_class *const class = reader->reader.class;
    reader->reader = *reader->inner;
    reader->reader.class = class;
}

static tv_status start(struct tv_reader *base, const struct tv_read_hints *hints, struct tv_source **out,
                       struct tv_error *err)
{
    struct origin_reader *const reader = (struct origin_reader *)base;
    struct tv_read_hints *const own = tv_arena_copy(reader->arena, hints, 1, sizeof *hints);
    TV_NEED(own, err);
    own->origins = true;
    /* The reports on a table show `nullable` as a value, whatever format they are written in. */
    own->ignores_nullable = false;
    own->may_guess = false;
    const tv_status status = reader->inner->class->start(reader->inner, own, out, err);
    mirror(reader);
    return status;
}

tv_status tv_read_with_origins(struct tv_context *context, struct tv_arena *arena, struct tv_dataset *dataset,
                               const struct tv_node **out, struct tv_error *err)
{
    /* The inner reader is closed with the arena. */
    static const struct tv_reader_class class = {.start = start};
    struct origin_reader *const reader = TV_NEW(arena, struct origin_reader);
    TV_NEED(dataset && reader, err);
    *reader = (struct origin_reader){.reader.class = &class, .arena = arena};
    TV_TRY(tv_reader_open(context, arena, &dataset->paths, &dataset->options, &reader->inner, err));
    mirror(reader);
    dataset->reader = &reader->reader;
    return tv_scan_new(arena, dataset, 1, out, err);
}

tv_status tv_batch_origins(struct tv_batch *batch, struct tv_vector **out, struct tv_error *err)
{
    if (batch->origins) TV_TRY(tv_vector_unpack(&batch->origins, err));
    TV_AUTO_VECTOR struct tv_vector *origins =
        batch->origins ? tv_vector_retain(batch->origins)
                       : tv_vector_constant(TV_STORE_I64, &(union tv_cell){.i64 = 0}, batch->n_rows);
    TV_NEED(origins && (*out = tv_vector_flatten(origins)), err);
    return TV_OK;
}

static tv_status add_origins(void *state, struct tv_batch *batch, struct tv_error *err)
{
    (void)state;
    struct tv_vector *origins = NULL;
    TV_TRY(tv_batch_origins(batch, &origins, err));
    TV_NEED(tv_batch_add_column(batch, origins), err);
    return TV_OK;
}

tv_status tv_flow_add_origins(const struct tv_exec *exec, struct tv_flow **flow, const char *name,
                              struct tv_error *err)
{
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 1);
    TV_NEED(schema, err);
    tv_schema_add(schema, &(struct tv_field)TV_REPORT_FIELD(name, TV_INT));
    return tv_flow_visit(exec, flow, (struct tv_visit){add_origins, NULL, TV_ACCEPTS_ANY, .schema = schema},
                         err);
}

/* `names` has an entry for each input, and one to spare. */
static tv_status add_sources(void *state, struct tv_batch *batch, struct tv_error *err)
{
    struct tv_vector *const names = state;
    TV_AUTO_VECTOR struct tv_vector *origins = NULL;
    TV_TRY(tv_batch_origins(batch, &origins, err));
    TV_AUTO_VECTOR struct tv_vector *sources = tv_vector_coded(names, batch->n_rows);
    TV_AUTO_VECTOR struct tv_vector *rows = tv_vector_new(TV_STORE_I64, batch->n_rows);
    TV_NEED(sources && rows, err);
    for (size_t i = 0; i < batch->n_rows; i++) {
        const uint64_t origin = (uint64_t)origins->i64[i];
        sources->codes[i] = (uint32_t)tv_origin_input(origin);
        rows->i64[i] = (int64_t)tv_origin_row(origin);
        if (rows->i64[i] == 0 || sources->codes[i] + 1 >= names->n_rows)
            TV_NEED(tv_vector_set_null(sources, i) && tv_vector_set_null(rows, i), err);
    }
    TV_NEED(tv_batch_add_column(batch, tv_vector_move(&sources)) &&
                tv_batch_add_column(batch, tv_vector_move(&rows)),
            err);
    return TV_OK;
}

static void release_vector(void *vector)
{
    tv_vector_release(vector);
}

tv_status tv_flow_add_sources(const struct tv_exec *exec, struct tv_flow **flow, struct tv_strings inputs,
                              struct tv_error *err)
{
    static struct tv_field source[] = {TV_REPORT_FIELD("source", TV_STR)};
    static const struct tv_schema sources = TV_REPORT_SCHEMA(source);
    TV_AUTO_REPORT struct tv_report report = {0};
    TV_AUTO_BATCH struct tv_batch names = {0};
    TV_NEED(tv_report_init(&report, &sources), err);
    for (size_t i = 0; i <= inputs.count; i++) {
        const struct tv_value name = tv_value_text(i < inputs.count && inputs.at[i] ? inputs.at[i] : "");
        TV_TRY(tv_report_add(&report, &name, err));
    }
    TV_TRY(tv_table_finish(&report.table, &names, err));

    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 2);
    TV_NEED(schema && tv_arena_defer(exec->arena, release_vector, tv_vector_retain(names.columns[0])), err);
    tv_schema_add(schema, source);
    tv_schema_add(schema, &(struct tv_field)TV_REPORT_FIELD("row", TV_INT));
    return tv_flow_visit(
        exec, flow, (struct tv_visit){add_sources, names.columns[0], TV_ACCEPTS_ANY, .schema = schema}, err);
}

static tv_status forget_origins(void *state, struct tv_batch *batch, struct tv_error *err)
{
    (void)state, (void)err;
    tv_vector_release(tv_vector_move(&batch->origins));
    return TV_OK;
}

tv_status tv_flow_forget_origins(const struct tv_exec *exec, struct tv_flow **flow, struct tv_error *err)
{
    return tv_flow_visit(exec, flow, (struct tv_visit){forget_origins, .accepts = TV_ACCEPTS_ANY}, err);
}
