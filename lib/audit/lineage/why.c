/* Lists the marked rows of each input file. */
#include "audit/lineage/why.h"

#include "audit/lineage/trace.h"
#include "audit/report/origins.h"
#include "base/list.h"
#include "column/unify.h"
#include "exec/ranges.h"
#include "exec/visit.h"

#include <inttypes.h>

/* A file, with every place where the pipeline reads it. */
struct source {
    const struct tv_trace *trace;
    size_t index;
    struct {
        size_t count;
        const struct tv_traced_file **at;
    } readings;
    uint64_t n_rows; /* no later row was read */
    uint64_t n_seen;
    const struct sources *all;
};

struct sources {
    struct tv_strings paths;
    struct source *at;
    struct tv_flow **flows; /* one without rows that gives the first names, then one for each */
};

static uint64_t rows_read(const struct tv_trace *trace, const struct tv_traced_file *file)
{
    const uint64_t n_rows = trace->marks.tables[file->table].n_marks;
    return TV_MIN(file->n_rows, n_rows - TV_MIN(n_rows, file->n_before));
}

/* The first marked row of the file in this range, or 0. */
static uint64_t next_marked(const struct tv_trace *trace, const struct tv_traced_file *file, uint64_t first,
                            uint64_t last)
{
    const uint64_t found = tv_next_marked(&trace->marks, file->table, file->n_before + first,
                                          file->n_before + TV_MIN(last, rows_read(trace, file)));
    return found ? found - file->n_before : 0;
}

static tv_status find_sources(struct tv_arena *arena, const struct tv_trace *trace, struct sources *out,
                              struct tv_error *err)
{
    *out = (struct sources){{0, tv_arena_array(arena, trace->files.count, sizeof(char *))},
                            tv_arena_array(arena, trace->files.count, sizeof *out->at),
                            tv_arena_array(arena, trace->files.count + 1, sizeof(struct tv_flow *))};
    TV_NEED(out->paths.at && out->at && out->flows, err);
    for (const struct tv_traced_file *file = trace->files.at; file != TV_END(trace->files); file++) {
        if (!next_marked(trace, file, 1, UINT64_MAX)) continue;
        size_t index = 0;
        while (index < out->paths.count && strcmp(out->paths.at[index], file->path) != 0)
            index++;
        if (index == out->paths.count) {
            out->paths.at[out->paths.count++] = file->path;
            out->at[index] = (struct source){trace, index, .all = out};
        }
        struct source *const source = &out->at[index];
        TV_NEED(TV_PUSH(arena, source->readings, file), err);
        source->n_rows = TV_MAX(source->n_rows, rows_read(trace, file));
    }
    return TV_OK;
}

static uint64_t next_in_any_reading(const struct source *source, uint64_t first, uint64_t last)
{
    uint64_t earliest = 0;
    for (size_t i = 0; i < source->readings.count; i++) {
        const uint64_t found =
            next_marked(source->trace, source->readings.at[i], first, earliest ? earliest : last);
        if (found) earliest = found;
    }
    return earliest;
}

static tv_status keep_marked(void *state, struct tv_batch *batch, struct tv_error *err)
{
    struct source *const source = state;
    const uint64_t first = source->n_seen + 1;
    source->n_seen += batch->n_rows;
    TV_NEED(tv_vector_replace(&batch->origins, tv_origins_new(0, first, batch->n_rows)), err);
    uint32_t *const rows = tv_alloc(batch->n_rows, sizeof *rows);
    TV_NEED(rows, err);
    size_t n_kept = 0;
    for (uint64_t row = first; (row = next_in_any_reading(source, row, source->n_seen)); row++)
        rows[n_kept++] = (uint32_t)(row - first);
    tv_batch_select(batch, rows, n_kept);
    return tv_batch_conform(batch, TV_ACCEPTS_ENCODED, err);
}

static tv_status fetch_blanks(void *state, size_t first, size_t n_rows, struct tv_batch *out,
                              struct tv_error *err)
{
    (void)state, (void)first;
    TV_NEED(tv_batch_init(out, 0, n_rows), err);
    return TV_OK;
}

/* Whether a column can go under its own name, beside `source`, `row` and the columns of the files before. */
static bool fits_in(const struct tv_field *field, struct tv_flow *const *before, size_t n_before)
{
    if (strcmp(field->name, "source") == 0 || strcmp(field->name, "row") == 0) return false;
    struct tv_field common = *field;
    for (size_t i = 0; i < n_before; i++) {
        const size_t column = tv_schema_index(before[i]->schema, field->name);
        if (column != TV_NO_COLUMN && !tv_field_stack(&common, &before[i]->schema->fields[column]))
            return false;
    }
    return true;
}

/* Moves `source` and `row` from the end to the front. */
static tv_status arrange(const struct tv_exec *exec, struct tv_flow **flows, size_t index, const char *path,
                         struct tv_error *err)
{
    const struct tv_schema *const input = flows[index]->schema;
    size_t *const columns = tv_arena_array(exec->arena, input->n_fields, sizeof *columns);
    struct tv_schema *const schema = tv_schema_new(exec->arena, input->n_fields);
    TV_NEED(columns && schema, err);
    for (size_t i = 0; i < input->n_fields; i++) {
        columns[i] = (i + input->n_fields - 2) % input->n_fields;
        struct tv_field *const field = tv_schema_add(schema, &input->fields[columns[i]]);
        if (i >= 2 && !fits_in(field, flows, index))
            TV_NEED(field->name = tv_arena_printf(exec->arena, "%s (%s)", field->name, path), err);
    }
    return tv_flow_pick(exec, &flows[index], (struct tv_columns){input->n_fields, columns}, schema, err);
}

static const struct tv_schema no_columns = {0};

static tv_status build_names(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                             struct tv_error *err)
{
    TV_TRY(tv_flow_concat(build->exec, NULL, 0, &no_columns, out, err));
    TV_TRY(tv_flow_add_sources(build->exec, out, (struct tv_strings){0}, err));
    ((const struct sources *)node->spec)->flows[0] = *out;
    return TV_OK;
}

/* The marked rows of one source, with their values if the node has an input. */
static tv_status build_rows(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                            struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    const struct sources *const all = ((const struct source *)node->spec)->all;
    struct source *const source = &all->at[((const struct source *)node->spec)->index];
    struct tv_flow **const flow = &all->flows[source->index + 1];
    source->n_seen = 0;
    if (node->n_inputs > 0)
        *flow = build->inputs[0];
    else
        TV_TRY(tv_flow_from_ranges(exec, &(struct tv_ranges){source->n_rows, .fetch = fetch_blanks},
                                   &no_columns, flow, err));
    TV_TRY(tv_flow_visit(
        exec, flow,
        (struct tv_visit){keep_marked, source, TV_ACCEPTS_ENCODED | TV_ACCEPTS_PACKED, .ordered = true},
        err));
    TV_TRY(tv_flow_add_sources(exec, flow, (struct tv_strings){1, &all->paths.at[source->index]}, err));
    TV_TRY(tv_flow_forget_origins(exec, flow, err));
    TV_TRY(arrange(exec, all->flows, source->index + 1, all->paths.at[source->index], err));
    *out = *flow;
    return TV_OK;
}

tv_status tv_audit_why(const struct tv_audit *audit, uint64_t row, const char *pipeline, bool show,
                       struct tv_error *err)
{
    static const struct tv_node_class names = {.name = "names", .build = build_names},
                                      rows = {.name = "why", .build = build_rows};
    struct tv_trace *trace = NULL;
    TV_TRY(tv_trace_new(audit, pipeline, &trace, err));
    const uint64_t id = tv_row_id(trace->result, row);
    TV_TRY(tv_trace_follow(trace, &id, 1, true, err));
    const uint64_t n_rows = trace->marks.tables[trace->result].n_marks;
    if (row > n_rows)
        return tv_fail(err, TV_ERR_USAGE, "row %" PRIu64 " is out of range: the result has %" PRIu64 " row%s",
                       row, n_rows, n_rows == 1 ? "" : "s");

    struct sources sources;
    TV_TRY(find_sources(audit->arena, trace, &sources, err));
    const struct tv_node **const inputs =
        tv_arena_array(audit->arena, sources.paths.count + 1, sizeof(struct tv_node *));
    TV_NEED(inputs, err);
    TV_TRY(tv_node_new(audit->arena, (struct tv_node){&names, &sources, .stage = 1}, 0, &inputs[0], err));
    for (size_t i = 0; i < sources.paths.count; i++) {
        const struct tv_node *scan = NULL;
        if (show) TV_TRY(tv_traced_file_scan(audit->arena, sources.at[i].readings.at[0], &scan, err));
        TV_TRY(tv_node_new(audit->arena, (struct tv_node){&rows, &sources.at[i], 1, show, .inputs = &scan}, 0,
                           &inputs[i + 1], err));
    }
    return tv_audit_write(
        audit, &(struct tv_node){&tv_stack_node, NULL, 1, sources.paths.count + 1, .inputs = inputs}, err);
}
