/* Cells go into a grid as they come. If that outgrows memory, they are spilled and sorted by the first row
 * of their ids, after which a small grid takes a few ids at a time. */
#include "column/layout_fit.h"
#include "column/show.h"
#include "column/text_facts.h"
#include "exec/calls.h"
#include "exec/collect.h"
#include "exec/lift.h"
#include "exec/pivot/grid.h"
#include "exec/pivot/names.h"
#include "exec/pivot/pivot.h"
#include "exec/ranges.h"
#include "exec/store.h"
#include "expr/scalar.h"
#include "format/text/values.h"

#define CELLS_PER_BATCH ((size_t)1 << 17)
#define MAX_SHOWN_BYTES 200

struct wider {
    struct tv_sink sink;
    const struct tv_exec *exec;
    struct tv_pivot_names *names;
    struct tv_grid_shape shape;
    struct tv_grid grid;
    struct tv_store *overflow; /* once there is one, it has all the cells */
    struct tv_batch repeated;  /* the first cell to come twice */
};

static void release_wider(void *opaque)
{
    struct wider *const wider = opaque;
    tv_grid_release(&wider->grid);
    tv_store_free(wider->overflow);
    tv_batch_release(&wider->repeated);
}

static size_t rows_per_batch(const struct tv_grid *grid, const struct tv_exec *exec, size_t n_columns)
{
    const size_t row_bytes = (grid->key_bytes + grid->text_bytes) / TV_MAX(grid->n_rows, 1);
    return TV_MIN(tv_memory_batch_rows(exec->context, n_columns, row_bytes),
                  CELLS_PER_BATCH / (n_columns + 1));
}

static bool flatten_from(struct tv_batch *batch, size_t first)
{
    for (size_t i = first; i < batch->n_columns; i++)
        if (!tv_vector_replace(&batch->columns[i], tv_vector_flatten(batch->columns[i]))) return false;
    return true;
}

static tv_status consume(struct tv_sink *sink, void *local, struct tv_batch *batch,
                         struct tv_sink_output *output, struct tv_error *err)
{
    TV_NEED(flatten_from(batch, ((const struct wider *)sink)->shape.ids.count), err);
    return tv_consume_unchanged(sink, local, batch, output, err);
}

static tv_status spill_grid(struct wider *wider, struct tv_error *err)
{
    const struct tv_grid *const grid = &wider->grid;
    TV_NEED(wider->overflow = tv_store_new(wider->exec, wider->shape.cells, TV_IN_MEMORY_FIRST), err);
    const size_t step = TV_MAX(1, rows_per_batch(grid, wider->exec, grid->n_columns));
    for (size_t first = 0; first < grid->n_rows; first += step) {
        TV_AUTO_BATCH struct tv_batch cells = {0};
        TV_TRY(tv_grid_cells(grid, first, TV_MIN(step, grid->n_rows - first), &cells, err));
        TV_TRY(tv_store_add(wider->overflow, &cells, err));
    }
    tv_grid_release(&wider->grid);
    return TV_OK;
}

/* The message has to wait until no thread is adding names. */
static tv_status stop_at_repeat(struct wider *wider, const struct tv_batch *cells, size_t row,
                                struct tv_error *err)
{
    TV_NEED(tv_batch_slice(cells, row, 1, &wider->repeated), err);
    return tv_signal(err, TV_ENOUGH);
}

static tv_status deliver(struct tv_sink *sink, struct tv_sink_output *output, struct tv_error *err)
{
    struct wider *const wider = (struct wider *)sink;
    if (!wider->overflow) {
        struct tv_grid_outcome outcome;
        TV_TRY(tv_grid_add(&wider->grid, &output->batch, wider->exec->context, &outcome, err));
        if (outcome.repeated != TV_NO_ROW)
            return stop_at_repeat(wider, &output->batch, outcome.repeated, err);
        if (!outcome.full) return TV_OK;
        TV_TRY(spill_grid(wider, err));
    }
    tv_vector_release(tv_vector_move(&output->batch.origins));
    return tv_store_add(wider->overflow, &output->batch, err);
}

static tv_status deliver_counted(struct tv_sink *sink, struct tv_sink_output *output, struct tv_error *err)
{
    const struct tv_batch *const cells = &output->batch;
    const int64_t *const counts = cells->columns[cells->n_columns - 1]->i64;
    for (size_t row = 0; row < cells->n_rows; row++)
        if (counts[row] > 1) return stop_at_repeat((struct wider *)sink, cells, row, err);
    return TV_OK;
}

static tv_status find_stored_repeat(struct wider *wider, struct tv_error *err)
{
    static const struct tv_sink_class class = {
        .accepts = TV_ACCEPTS_ENCODED, .consume = consume, .deliver = deliver_counted};
    const struct tv_columns cell = {wider->shape.ids.count + 1, wider->shape.ids.at};
    struct tv_flow *cells;
    wider->sink.class = &class;
    TV_TRY(tv_store_replay(wider->exec, wider->overflow, false, &cells, err));
    TV_TRY(tv_flow_trim(wider->exec, &cells, cell.count, err));
    TV_TRY(tv_flow_number_by(wider->exec, &cells, cell, 2, err));
    return tv_flow_run(wider->exec, cells, &wider->sink, err);
}

static tv_status fail_repeat(const struct wider *wider, struct tv_error *err)
{
    struct tv_schema ids = *wider->shape.cells;
    ids.n_fields = wider->shape.ids.count;
    const char *name;
    TV_TRY(tv_pivot_name(wider->names, (uint32_t)wider->repeated.columns[ids.n_fields]->i64[0], &name, err));
    TV_AUTO_BYTES struct tv_bytes row = {0};
    if (ids.n_fields > 0) tv_bytes_add_text(&row, " where ");
    tv_show_row(&row, &ids, NULL, &wider->repeated, 0, MAX_SHOWN_BYTES);
    const char *const where = tv_bytes_keep(&row, wider->exec->arena);
    TV_NEED(where, err);
    tv_fail(err, TV_ERR_BAD_INPUT, "column %s has more than one value%s", tv_quote_text(name).text, where);
    return tv_hint(err, "combine them with --agg sum, mean, first or another aggregate");
}

/* The step that makes rows of cells which are sorted by their last column, one value of it to a row. */
struct assembly {
    struct tv_op op;
    struct wider *wider;
    const struct tv_schema *schema;
    int64_t last_row;
    size_t n_rows; /* begun since the grid was emptied */
};

static tv_status add_sorted(struct tv_grid *grid, const struct tv_batch *batch, size_t first, size_t end,
                            struct tv_error *err)
{
    TV_AUTO_BATCH struct tv_batch cells = {0};
    struct tv_grid_outcome outcome;
    if (first == end) return TV_OK;
    TV_NEED(tv_batch_slice(batch, first, end - first, &cells), err);
    return tv_grid_add(grid, &cells, NULL, &outcome, err);
}

static tv_status assemble(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                          struct tv_error *err)
{
    (void)local;
    struct assembly *const assembly = (struct assembly *)op;
    struct tv_grid *const grid = &assembly->wider->grid;
    const size_t max_rows = rows_per_batch(grid, assembly->wider->exec, grid->shape->n_columns);
    const int64_t *const rows = batch->columns[batch->n_columns - 1]->i64;
    size_t first = 0;
    for (size_t i = 0; i < batch->n_rows; i++) {
        if (rows[i] == assembly->last_row) continue;
        assembly->last_row = rows[i];
        if (assembly->n_rows++ < max_rows) continue;
        TV_AUTO_BATCH struct tv_batch wide = {0};
        TV_TRY(add_sorted(grid, batch, first, i, err));
        TV_TRY(tv_grid_fetch(grid, 0, grid->n_rows, &wide, err));
        tv_grid_release(grid);
        TV_TRY(next->push(next, &wide, err));
        assembly->n_rows = 1;
        first = i;
    }
    return add_sorted(grid, batch, first, batch->n_rows, err);
}

static tv_status flow_of_grid(struct wider *wider, const struct tv_schema *schema, struct tv_flow **out,
                              struct tv_error *err)
{
    const struct tv_ranges ranges = {wider->grid.n_rows,
                                     rows_per_batch(&wider->grid, wider->exec, wider->shape.n_columns),
                                     tv_grid_fetch, tv_grid_release, &wider->grid};
    return tv_flow_from_ranges(wider->exec, &ranges, schema, out, err);
}

static tv_status give_last_rows(struct tv_op *op, struct tv_flow **out, struct tv_error *err)
{
    const struct assembly *const assembly = (const struct assembly *)op;
    return flow_of_grid(assembly->wider, assembly->schema, out, err);
}

/* Calls an aggregate of at most one argument on the flow's last column, and leaves the others nameless. */
static tv_status call_on_last(const struct tv_exec *exec, struct tv_flow **flow, const char *function,
                              size_t n_args, const char *name, const struct tv_expr **out,
                              struct tv_error *err)
{
    const size_t count = (*flow)->schema->n_fields;
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 0);
    const size_t *const all = tv_first_columns(exec->arena, count, 0);
    const struct tv_expr *const last = tv_expr_leaf(exec->arena, TV_EXPR_COLUMN, name);
    TV_NEED(schema && all && last, err);
    for (size_t i = 0; i < count; i++)
        schema->fields[i].name = i + 1 < count ? "" : name;
    TV_TRY(tv_flow_pick(exec, flow, (struct tv_columns){count, all}, schema, err));
    return tv_expr_call(exec->arena, function, &last, n_args, out, err);
}

static tv_status flow_of_overflow(struct wider *wider, const struct tv_schema *schema, struct tv_flow **out,
                                  struct tv_error *err)
{
    static const struct tv_op_class class = {.ordered = true, .process = assemble, .rest = give_last_rows};
    const struct tv_exec *const exec = wider->exec;
    const size_t n_columns = wider->shape.cells->n_fields;
    struct assembly *const assembly = TV_NEW(exec->arena, struct assembly);
    struct tv_sort_column *const key = TV_NEW(exec->arena, struct tv_sort_column);
    struct tv_sort_request *const sort = TV_NEW(exec->arena, struct tv_sort_request);
    TV_NEED(assembly && key && sort, err);
    *assembly = (struct assembly){.op = {&class}, .wider = wider, .schema = schema};
    *sort = (struct tv_sort_request){.n_keys = 1, .keys = key, .top = TV_ALL_ROWS};
    key->column = n_columns;
    tv_meter_strategy(exec->meter, "pivot after a sort");

    const struct tv_expr *first_row;
    TV_TRY(tv_store_replay(exec, wider->overflow, true, out, err));
    TV_TRY(tv_flow_number(exec, out, err));
    TV_TRY(call_on_last(exec, out, "min", 1, "row", &first_row, err));
    TV_TRY(tv_flow_lift(exec, out, wider->shape.ids, &first_row, 1, err));
    TV_TRY(
        tv_flow_keep_then(exec, out, n_columns, (struct tv_columns){1, &(size_t){n_columns + 1}}, NULL, err));
    TV_TRY(tv_flow_sort(exec, out, sort, err));
    return tv_flow_step(exec, out, &assembly->op, schema, err);
}

/* Gives the values a type that holds the fill too. */
static tv_status bind_fill(struct wider *wider, struct tv_flow **flow, const char *text, struct tv_error *err)
{
    const struct tv_exec *const exec = wider->exec;
    const size_t last = (*flow)->schema->n_fields - 1;
    struct tv_field field = (*flow)->schema->fields[last];
    const struct tv_expr argument = {.kind = TV_EXPR_ARGUMENT, .text = "fill", .value = text, .depth = 1};
    const struct tv_expr *const expr = tv_arena_copy(exec->arena, &argument, 1, sizeof argument);
    TV_NEED(expr, err);
    const struct tv_bound *fill;
    struct tv_type type;
    TV_TRY(tv_bind(exec->context, exec->arena, expr, (*flow)->schema, &fill, err));
    /* Values that are held as typed stay so, beside a fill that is one of them. */
    const bool is_like_values =
        tv_field_has_values(&field) && tv_text_is_among_values(tv_str_view(text, strlen(text)), &field);
    if (!is_like_values) field = tv_field_shown(&field);
    if (!is_like_values && tv_field_has_values(&field))
        field.text = (struct tv_text_facts){.kind = TV_TEXT_UNORDERED};
    if (strcmp(text, "[]") != 0) field.text.list = NULL; /* as in a choice, lists beside text are text */
    if (tv_bound_beside(exec->arena, &fill, &field.type, err) != TV_OK ||
        !tv_type_unify(&field.type, &fill->field.type, &type)) {
        return tv_fail(err, TV_ERR_TYPE_MISMATCH, "--fill %s does not fit values of type %s",
                       tv_quote_text(text).text, tv_type_name(field.type.id));
    }
    TV_TRY(tv_bound_widen(exec->arena, &fill, &type, err));
    if (!tv_bound_constant(fill, &wider->shape.fill))
        return tv_fail(err, TV_ERR_OVERFLOW, "--fill %s is out of range", tv_quote_text(text).text);
    if (type.id != field.type.id) field.spelling = (struct tv_spelling){0};
    field.type = type;
    TV_TRY(tv_layout_fit_value(&field, wider->shape.fill, err));
    return tv_flow_keep_then(exec, flow, last, (struct tv_columns){1, &last}, &field, err);
}

/* Leaves a flow of cells, in order of their first rows. */
static tv_status make_cells(struct wider *wider, struct tv_flow **flow,
                            const struct tv_wider_request *request, struct tv_error *err)
{
    const struct tv_exec *const exec = wider->exec;
    const size_t n_ids = request->n_ids;
    const size_t *const columns = tv_first_columns(exec->arena, n_ids + 2, 0);
    TV_NEED(columns, err);
    TV_TRY(tv_flow_number_names(exec, flow, request, &wider->names, err));
    const struct tv_schema *const named = (*flow)->schema;
    if (request->aggregate) {
        const struct tv_expr *call;
        TV_TRY(call_on_last(exec, flow, request->aggregate->name, request->aggregate->min_args,
                            named->fields[n_ids + 1].name, &call, err));
        TV_TRY(tv_flow_summarise(exec, flow, (struct tv_columns){n_ids + 1, columns},
                                 &(struct tv_definition){call, 0}, 1, TV_GROUP_WHOLE, err));
    }
    if (request->fill) TV_TRY(bind_fill(wider, flow, request->fill, err));
    struct tv_schema *const cells = tv_schema_copy(exec->arena, named, 0);
    TV_NEED(cells, err);
    struct tv_field *const value = &cells->fields[n_ids + 1];
    *value = (*flow)->schema->fields[n_ids + 1];
    value->nullable |= !request->fill;
    wider->shape.cells = cells;
    wider->shape.ids = (struct tv_columns){n_ids, columns};
    wider->shape.storage = tv_type_storage(&value->type);
    return TV_OK;
}

static tv_status name_columns(const struct wider *wider, const struct tv_schema **out, struct tv_error *err)
{
    const struct tv_grid_shape *const shape = &wider->shape;
    struct tv_schema *const schema = tv_schema_copy(wider->exec->arena, shape->cells, shape->n_columns);
    TV_NEED(*out = schema, err);
    schema->n_fields = shape->ids.count;
    for (uint32_t i = 0; i < shape->n_columns; i++) {
        struct tv_field *const field = tv_schema_add(schema, &shape->cells->fields[shape->ids.count + 1]);
        TV_TRY(tv_pivot_name(wider->names, i, &field->name, err));
    }
    return TV_OK;
}

/* For one column of values. */
static tv_status spread(const struct tv_exec *exec, struct tv_flow **flow,
                        const struct tv_wider_request *request, struct tv_error *err)
{
    static const struct tv_sink_class class = {
        .accepts = TV_ACCEPTS_ENCODED, .consume = consume, .deliver = deliver};
    struct wider *const wider = TV_NEW(exec->arena, struct wider);
    TV_NEED(wider && tv_arena_defer(exec->arena, release_wider, wider), err);
    *wider = (struct wider){.sink = {&class}, .exec = exec, .grid = {.shape = &wider->shape}};
    TV_TRY(make_cells(wider, flow, request, err));
    const tv_status status = tv_flow_run(exec, *flow, &wider->sink, err);
    /* A repeat among the spilled cells comes before the row that ended the run. */
    const struct tv_error failure = status != TV_OK ? *err : (struct tv_error){0};
    const bool bad_row = status == TV_ERR_CAPACITY || status == TV_ERR_BAD_INPUT || status == TV_ERR_OVERFLOW;
    if (wider->overflow && !request->aggregate && (status == TV_OK || bad_row))
        TV_TRY(find_stored_repeat(wider, err));
    if (wider->repeated.n_rows > 0 && status != TV_ERR_MEMORY) return fail_repeat(wider, err);
    if (status != TV_OK) *err = failure;
    TV_TRY(status);

    const struct tv_schema *schema;
    wider->shape.n_columns = tv_pivot_names_count(wider->names);
    TV_TRY(name_columns(wider, &schema, err));
    TV_TRY((wider->overflow ? flow_of_overflow : flow_of_grid)(wider, schema, flow, err));
    if (!request->sorts_names) return TV_OK;
    size_t *const order = tv_arena_array(exec->arena, wider->shape.n_columns, sizeof *order);
    TV_NEED(order, err);
    TV_TRY(tv_pivot_names_sort(exec, wider->names, order, err));
    for (size_t i = 0; i < wider->shape.n_columns; i++)
        order[i] += request->n_ids;
    return tv_flow_keep_then(exec, flow, request->n_ids, (struct tv_columns){wider->shape.n_columns, order},
                             NULL, err);
}

/* Sets the new columns of one table beside the other, which has the same rows. */
static tv_status set_beside(const struct tv_exec *exec, struct tv_flow **flow, struct tv_flow *other,
                            size_t n_ids, struct tv_error *err)
{
    const size_t n_left = (*flow)->schema->n_fields, n_new = other->schema->n_fields - n_ids;
    const size_t *const all = tv_first_columns(exec->arena, n_left + n_ids + n_new + 1, 0);
    struct tv_join_request *const join = TV_NEW(exec->arena, struct tv_join_request);
    TV_NEED(all && join, err);
    if (n_left + n_new - n_ids > TV_WIDER_MAX_COLUMNS)
        return tv_fail(err, TV_ERR_CAPACITY, "the values would give more than %d columns",
                       TV_WIDER_MAX_COLUMNS);
    *join = (struct tv_join_request){TV_JOIN_INNER, .left_keys = {1, all + n_left},
                                     .right_keys = {1, all + n_new}};
    TV_TRY(tv_flow_pick(exec, &other, (struct tv_columns){n_new, all + n_ids}, NULL, err));
    TV_TRY(tv_flow_number(exec, &other, err));
    TV_TRY(tv_flow_number(exec, flow, err));
    TV_TRY(tv_flow_join(exec, flow, other, join, err));
    return tv_flow_keep_then(exec, flow, n_left, (struct tv_columns){n_new, all + n_left + 1}, NULL, err);
}

static tv_status spread_each(const struct tv_exec *exec, struct tv_flow **flow,
                             const struct tv_wider_request *request, struct tv_error *err)
{
    const struct tv_schema *const input = (*flow)->schema;
    const size_t first = input->n_fields - request->n_values;
    struct tv_store *rows;
    TV_TRY(tv_flow_store(exec, *flow, &rows, err));
    for (size_t value = first; value < input->n_fields; value++) {
        struct tv_wider_request one = *request;
        struct tv_flow *wide;
        TV_NEED(one.prefix = tv_arena_printf(exec->arena, "%s%s%s", input->fields[value].name,
                                             request->separator, request->prefix),
                err);
        TV_TRY(tv_store_replay(exec, rows, value + 1 == input->n_fields, &wide, err));
        TV_TRY(tv_flow_keep_then(exec, &wide, first, (struct tv_columns){1, &value}, NULL, err));
        TV_TRY(spread(exec, &wide, &one, err));
        if (value > first)
            TV_TRY(set_beside(exec, flow, wide, request->n_ids, err));
        else
            *flow = wide;
    }
    return TV_OK;
}

tv_status tv_flow_wider(const struct tv_exec *exec, struct tv_flow **flow,
                        const struct tv_wider_request *request, struct tv_error *err)
{
    TV_TRY((request->n_values == 1 ? spread : spread_each)(exec, flow, request, err));
    const tv_status status = tv_schema_check_names((*flow)->schema, err);
    if (status != TV_ERR_DUPLICATE_COLUMN) return status;
    return tv_hint(err, "a value of --names-from gives that name: first change it with tv-mutate");
}
