/* Late materialisation for a few rows: their other columns are read from the dataset, by their origins. */
#include "keys/sort.h"
#include "plan/compute.h"
#include "plan/nodes.h"

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.reads_first = 1, .lineage = TV_LINEAGE_SAME_ROW};
}

static const struct tv_node *scan_below(const struct tv_node *node)
{
    while (node->n_inputs > 0)
        node = node->inputs[0];
    return node;
}

/* Gives the rows in the dataset's order. `origins` rise, and outlive the reader. */
static tv_status read_rows(const struct tv_node *node, const struct tv_exec *exec, const int64_t *origins,
                           size_t n_rows, struct tv_flow **out, struct tv_error *err)
{
    const struct tv_fetch_spec *const spec = node->spec;
    const struct tv_scan_spec *const scan = scan_below(node)->spec;
    const struct tv_read_hints hints = {.only_rows = origins,
                                        .n_only_rows = n_rows,
                                        .first_input = scan->top->first_input,
                                        .defers = true,
                                        .meter = exec->meter};
    struct tv_read_hints *const kept = tv_arena_copy(exec->arena, &hints, 1, sizeof hints);
    TV_NEED(kept, err);
    TV_TRY(tv_scan_start(exec, scan, spec->columns, kept, out, err));
    return tv_flow_select(exec, out, spec->columns, err);
}

/* Sets places[i] to the place of row i among the rising origins. */
static tv_status sort_origins(const struct tv_batch *rows, int64_t *origins, uint32_t *places,
                              struct tv_error *err)
{
    TV_AUTO_FREE uint32_t *order = tv_alloc(rows->n_rows, sizeof *order);
    TV_NEED(order, err);
    if (rows->n_rows == 0) return TV_OK;
    TV_TRY(tv_sort_rows(NULL, &(struct tv_sort_key){rows->origins, false}, 1, rows->n_rows, order, err));
    for (uint32_t i = 0; i < rows->n_rows; i++) {
        origins[i] = rows->origins->i64[order[i]];
        places[order[i]] = i;
    }
    return TV_OK;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    TV_AUTO_BATCH struct tv_batch rows = {0}, fetched = {0};
    TV_TRY(tv_flow_collect(exec, build->inputs[0], "the top rows", &rows, err));
    int64_t *const origins = tv_arena_array(exec->arena, rows.n_rows, sizeof *origins);
    TV_AUTO_FREE uint32_t *places = tv_alloc(rows.n_rows, sizeof *places);
    TV_NEED(origins && places, err);
    TV_TRY(sort_origins(&rows, origins, places, err));

    struct tv_flow *flow = NULL;
    TV_TRY(read_rows(node, exec, origins, rows.n_rows, &flow, err));
    TV_TRY(tv_flow_collect(exec, flow, "the top rows", &fetched, err));
    struct tv_schema *const schema = tv_schema_copy(exec->arena, build->inputs[0]->schema, fetched.n_columns);
    TV_NEED(schema, err);
    for (size_t i = 0; i < fetched.n_columns; i++) {
        tv_schema_add(schema, &flow->schema->fields[i]);
        TV_NEED(tv_batch_add_column(&rows, tv_vector_take(fetched.columns[i], places, rows.n_rows)), err);
    }
    return tv_flow_from_batch(exec, &rows, schema, out, err);
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    const size_t n_columns = ((const struct tv_fetch_spec *)node->spec)->columns->n_fields;
    tv_bytes_printf(out, " %zu more column%s of these rows", n_columns, n_columns == 1 ? "" : "s");
}

const struct tv_node_class tv_fetch_node = {
    .name = "fetch", .traits = traits, .build = build, .describe = describe};
