/* The table is stored, and each column is then grouped twice: by its values, and as a whole. */
#include "exec/describe.h"

#include "column/print.h"
#include "column/shape.h"
#include "column/table.h"
#include "column/text_facts.h"
#include "exec/as_typed.h"
#include "exec/collect.h"
#include "exec/lift.h"
#include "exec/store.h"

/* A store is read whole for each of its columns, so one with more than a few is dealt out again. */
#define MAX_STORES ((size_t)32)
#define MAX_SPAN ((size_t)4)

enum fact { COLUMN, TYPE, NULLS, DISTINCT, MIN, Q1, MEDIAN, Q3, MAX, MEAN, SD, COMMONEST, N_FACTS };

static const struct {
    const char *name;
    enum tv_type_id type;
    const char *aggregate; /* of the column as x; a float is for numbers only */
} facts[N_FACTS] = {
    [COLUMN] = {"column", TV_STR, NULL},
    [TYPE] = {"type", TV_STR, NULL},
    [NULLS] = {"nulls", TV_INT, NULL},
    [DISTINCT] = {"distinct", TV_INT, NULL},
    [MIN] = {"min", TV_STR, "min(x)"},
    [Q1] = {"q1", TV_FLOAT, "quantile(x, 0.25)"},
    [MEDIAN] = {"median", TV_FLOAT, "median(x)"},
    [Q3] = {"q3", TV_FLOAT, "quantile(x, 0.75)"},
    [MAX] = {"max", TV_STR, "max(x)"},
    [MEAN] = {"mean", TV_FLOAT, "mean(x)"},
    [SD] = {"sd", TV_FLOAT, "sd(x)"},
    [COMMONEST] = {"commonest", TV_STR, NULL},
};

/* The sink that deals the columns to stores, `span` neighbours to each. */
struct description {
    struct tv_sink sink;
    const struct tv_exec *exec;
    size_t span;
    struct tv_schema schemas[MAX_STORES];
    struct tv_store *stores[MAX_STORES];
    const struct tv_expr *const *aggregates; /* by fact */
    struct tv_table *rows;
};

static void release_description(struct description *description)
{
    for (size_t i = 0; i < MAX_STORES; i++)
        tv_store_free(description->stores[i]);
}

static tv_status deal(struct tv_sink *sink, void *local, struct tv_batch *batch,
                      struct tv_sink_output *output, struct tv_error *err)
{
    (void)local, (void)output;
    const struct description *const description = (const struct description *)sink;
    for (size_t i = 0; i < MAX_STORES && description->stores[i]; i++) {
        TV_AUTO_BATCH struct tv_batch part = {0};
        TV_NEED(tv_batch_init(&part, description->schemas[i].n_fields, batch->n_rows), err);
        for (size_t c = 0; c < part.n_columns; c++)
            part.columns[c] = tv_vector_move(&batch->columns[i * description->span + c]);
        part.position = batch->position;
        TV_TRY(tv_store_add(description->stores[i], &part, err));
    }
    return TV_OK;
}

static tv_status store_columns(struct description *description, struct tv_flow *flow, struct tv_error *err)
{
    static const struct tv_sink_class class = {.accepts = TV_ACCEPTS_ENCODED, .consume = deal};
    const size_t n_columns = flow->schema->n_fields;
    description->sink.class = &class;
    description->span = (n_columns + MAX_STORES - 1) / MAX_STORES;
    for (size_t i = 0, first = 0; first < n_columns; i++, first += description->span) {
        description->schemas[i] = (struct tv_schema){.n_fields = TV_MIN(description->span, n_columns - first),
                                                     .fields = flow->schema->fields + first};
        TV_NEED(description->stores[i] =
                    tv_store_new(description->exec, &description->schemas[i], TV_IN_MEMORY_FIRST),
                err);
    }
    return tv_flow_run(description->exec, flow, &description->sink, err);
}

/* Groups one stored column, under the name x, by its first n_keys columns. */
static tv_status summarise(const struct description *description, const struct tv_exec *exec, size_t column,
                           size_t n_keys, const struct tv_definition *results, size_t n_results,
                           struct tv_flow **out, struct tv_error *err)
{
    static const size_t first = 0;
    size_t *const place = TV_NEW(exec->arena, size_t);
    struct tv_schema *const schema = tv_schema_new(exec->arena, 1);
    TV_NEED(place && schema, err);
    *place = column % description->span;
    TV_TRY(tv_store_replay(exec, description->stores[column / description->span], false, out, err));
    tv_schema_add(schema, &(*out)->schema->fields[*place])->name = "x";
    TV_TRY(tv_flow_pick(exec, out, (struct tv_columns){1, place}, schema, err));
    return tv_flow_summarise(exec, out, (struct tv_columns){n_keys, &first}, results, n_results,
                             TV_GROUP_WHOLE, err);
}

/* One column's facts. As a sink, it takes each value with its count. */
struct row {
    struct tv_sink sink;
    const struct tv_field *field;
    union tv_cell cells[N_FACTS];
    const union tv_cell *known[N_FACTS];
    struct tv_bytes texts[N_FACTS];
    int64_t highest_count;
};

static void release_row(struct row *row)
{
    for (size_t i = 0; i < N_FACTS; i++)
        tv_bytes_release(&row->texts[i]);
}

static bool set_fact(struct row *row, enum fact fact, const struct tv_vector *values, size_t index)
{
    if (!tv_vector_get(values, index, &row->cells[fact])) return true;
    row->known[fact] = &row->cells[fact];
    if (facts[fact].type != TV_STR) return true;
    struct tv_bytes *const text = &row->texts[fact];
    text->size = 0;
    const struct tv_field field = fact == COMMONEST ? *row->field : tv_field_of_values(row->field);
    tv_print_cell(text, &field, &row->cells[fact]);
    row->cells[fact].str = tv_str_view(text->data, text->size);
    return !text->failed;
}

static tv_status count_values(struct tv_sink *sink, struct tv_sink_output *output, struct tv_error *err)
{
    struct row *const row = (struct row *)sink;
    const struct tv_vector *const values = output->batch.columns[0];
    const int64_t *const counts = output->batch.columns[1]->i64;
    size_t commonest = TV_NO_ROW;
    for (size_t i = 0; i < output->batch.n_rows; i++) {
        if (values->valid && !values->valid[i]) {
            row->cells[NULLS].i64 = counts[i];
            continue;
        }
        row->cells[DISTINCT].i64++;
        if (counts[i] <= row->highest_count) continue;
        row->highest_count = counts[i];
        commonest = i;
    }
    TV_NEED(commonest == TV_NO_ROW || set_fact(row, COMMONEST, values, commonest), err);
    return TV_OK;
}

static tv_status add_counts(const struct description *description, const struct tv_exec *exec, size_t column,
                            struct row *row, struct tv_error *err)
{
    static const struct tv_sink_class class = {.consume = tv_consume_unchanged, .deliver = count_values};
    struct tv_definition count = {0};
    struct tv_flow *flow;
    row->sink.class = &class;
    TV_TRY(tv_expr_call(exec->arena, "n", NULL, 0, &count.expr, err));
    TV_TRY(summarise(description, exec, column, 1, &count, 1, &flow, err));
    return tv_flow_run(exec, flow, &row->sink, err);
}

static tv_status add_aggregates(const struct description *description, const struct tv_exec *exec,
                                size_t column, struct row *row, struct tv_error *err)
{
    const enum tv_text_kind kind = tv_field_text_kind(row->field);
    if (kind == TV_TEXT_UNORDERED || kind == TV_TEXT_UNSETTLED || tv_field_list(row->field)) return TV_OK;
    const bool is_number =
        tv_type_is_number(&row->field->type) || row->field->type.id == TV_BOOL || kind == TV_TEXT_OPEN;
    struct tv_definition wanted[N_FACTS];
    enum fact asked[N_FACTS];
    size_t n_asked = 0;
    for (enum fact fact = COLUMN; fact < N_FACTS; fact++) {
        wanted[n_asked] = (struct tv_definition){description->aggregates[fact], 0};
        asked[n_asked] = fact;
        n_asked += facts[fact].aggregate && (is_number || facts[fact].type != TV_FLOAT);
    }
    struct tv_flow *flow;
    TV_AUTO_BATCH struct tv_batch results = {0};
    TV_TRY(summarise(description, exec, column, 0, wanted, n_asked, &flow, err));
    TV_TRY(tv_flow_collect(exec, flow, "a column's extremes", &results, err));
    for (size_t i = 0; i < n_asked; i++)
        TV_NEED(set_fact(row, asked[i], results.columns[i], 0), err);
    return TV_OK;
}

static tv_status describe_column(struct description *description, const struct tv_field *field, size_t column,
                                 struct tv_error *err)
{
    /* In an arena of its own, so that one column's work is gone before the next begins. */
    struct tv_arena arena = {0};
    struct tv_exec exec = *description->exec;
    exec.arena = &arena;
    __attribute__((cleanup(release_row))) struct row row = {.field = field};
    const char *const type = tv_field_type_name(field);
    row.cells[COLUMN].str = tv_str_view(field->name, strlen(field->name));
    row.cells[TYPE].str = tv_str_view(type, strlen(type));
    for (enum fact fact = COLUMN; fact <= DISTINCT; fact++)
        row.known[fact] = &row.cells[fact];
    if (field->text.hint && field->text.cause)
        tv_note(exec.context, "%s is text, because %s", tv_quote_text(field->name).text, field->text.cause);
    tv_status status = add_counts(description, &exec, column, &row, err);
    if (status == TV_OK) status = add_aggregates(description, &exec, column, &row, err);
    tv_arena_release(&arena);
    return status == TV_OK ? tv_table_append_row(description->rows, row.known, err) : status;
}

static tv_status describe_columns(const struct description *outer, struct tv_flow *flow, struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_exec exec = *outer->exec;
    exec.arena = &arena;
    __attribute__((cleanup(release_description))) struct description description = {
        .exec = &exec, .aggregates = outer->aggregates, .rows = outer->rows};
    TV_TRY(store_columns(&description, flow, err));
    for (size_t i = 0; i < MAX_STORES && description.stores[i]; i++) {
        const struct tv_schema *const schema = &description.schemas[i];
        if (schema->n_fields > MAX_SPAN) {
            TV_TRY(tv_store_replay(&exec, description.stores[i], true, &flow, err));
            TV_TRY(tv_flow_rebatch(&exec, &flow, exec.context->settings.batch_rows, err));
            TV_TRY(describe_columns(&description, flow, err));
        }
        for (size_t c = 0; schema->n_fields <= MAX_SPAN && c < schema->n_fields; c++)
            TV_TRY(describe_column(&description, &schema->fields[c], i * description.span + c, err));
        tv_store_free(description.stores[i]);
        description.stores[i] = NULL;
    }
    return TV_OK;
}

struct tv_schema *tv_description_schema(struct tv_arena *arena)
{
    struct tv_schema *const schema = tv_schema_new(arena, N_FACTS);
    for (enum fact fact = COLUMN; schema && fact < N_FACTS; fact++)
        tv_schema_add(schema, &(struct tv_field){.name = facts[fact].name,
                                                 .type = {.id = facts[fact].type},
                                                 .nullable = fact > DISTINCT});
    return schema;
}

tv_status tv_flow_describe(const struct tv_exec *exec, struct tv_flow **flow, struct tv_error *err)
{
    TV_TRY(tv_flow_read_values(exec, flow, TV_USE_VALUE, err));
    const struct tv_schema *const schema = tv_description_schema(exec->arena);
    __attribute__((cleanup(tv_table_release))) struct tv_table table = {0};
    TV_NEED(schema && tv_table_init(&table, schema), err);
    const struct tv_expr *aggregates[N_FACTS] = {0};
    for (enum fact fact = COLUMN; fact < N_FACTS; fact++)
        if (facts[fact].aggregate)
            TV_TRY(tv_expr_parse(exec->arena, facts[fact].aggregate, NULL, &aggregates[fact], err));
    TV_TRY(describe_columns(&(struct description){.exec = exec, .aggregates = aggregates, .rows = &table},
                            *flow, err));
    TV_AUTO_BATCH struct tv_batch rows = {0};
    TV_TRY(tv_table_finish(&table, &rows, err));
    return tv_flow_from_batch(exec, &rows, schema, flow, err);
}
