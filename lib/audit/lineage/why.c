/* Lists the marked rows of each input file. */
#include "audit/lineage/why.h"

#include "audit/report/origins.h"
#include "column/unify.h"
#include "exec/ranges.h"
#include "exec/visit.h"

struct source {
    const struct tv_stop *stop;
    size_t index;
    uint64_t n_seen;
    uint64_t next_marked;
    const struct sources *all;
};

struct sources {
    struct tv_strings paths;
    struct source *at;
    struct tv_flow **flows; /* one without rows that gives the first names, then one for each */
};

/* In the order in which the pipelines read them. */
static tv_status find_sources(struct tv_arena *arena, const struct tv_route *route, struct sources *out,
                              struct tv_error *err)
{
    const size_t n_stops = route->stops.count;
    bool *const is_listed = tv_arena_array(arena, n_stops, sizeof *is_listed);
    *out = (struct sources){{0, tv_arena_array(arena, n_stops, sizeof(char *))},
                            tv_arena_array(arena, n_stops, sizeof *out->at),
                            tv_arena_array(arena, n_stops + 1, sizeof(struct tv_flow *))};
    TV_NEED(is_listed && out->paths.at && out->at && out->flows, err);
    for (const struct tv_leg *leg = route->legs; leg < route->legs + route->n_legs; leg++)
        for (size_t i = 0; leg->trace && i < leg->trace->files.count; i++) {
            const struct tv_stop *const stop = leg->inputs[i];
            if (is_listed[stop->number] || (stop->file && stop->file->maker) || !tv_stop_next(stop, 1))
                continue;
            is_listed[stop->number] = true;
            out->at[out->paths.count] = (struct source){stop, out->paths.count, .all = out};
            out->paths.at[out->paths.count++] = stop->name;
        }
    return TV_OK;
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
    for (uint64_t *row = &source->next_marked; *row && *row <= source->n_seen;
         *row = tv_stop_next(source->stop, *row + 1))
        rows[n_kept++] = (uint32_t)(*row - first);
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
    source->next_marked = tv_stop_next(source->stop, 1);
    if (node->n_inputs > 0)
        *flow = build->inputs[0];
    else
        TV_TRY(tv_flow_from_ranges(exec,
                                   &(struct tv_ranges){tv_stop_extent(source->stop), .fetch = fetch_blanks},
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

tv_status tv_audit_why(struct tv_route *route, uint64_t row, bool show, struct tv_error *err)
{
    static const struct tv_node_class names = {.name = "names", .build = build_names},
                                      rows = {.name = "why", .build = build_rows};
    const struct tv_audit *const audit = route->audit;
    struct sources sources;
    TV_TRY(tv_route_follow_back(route, row, err));
    TV_TRY(find_sources(audit->arena, route, &sources, err));
    const struct tv_node **const inputs =
        tv_arena_array(audit->arena, sources.paths.count + 1, sizeof(struct tv_node *));
    TV_NEED(inputs, err);
    TV_TRY(tv_node_new(audit->arena, (struct tv_node){&names, &sources, .stage = 1}, 0, &inputs[0], err));
    for (size_t i = 0; i < sources.paths.count; i++) {
        const struct tv_node *scan = NULL;
        if (show) TV_TRY(tv_stop_scan(sources.at[i].stop, &scan, err));
        TV_TRY(tv_node_new(audit->arena, (struct tv_node){&rows, &sources.at[i], 1, show, .inputs = &scan}, 0,
                           &inputs[i + 1], err));
    }
    return tv_audit_write(
        audit, &(struct tv_node){&tv_stack_node, NULL, 1, sources.paths.count + 1, .inputs = inputs}, err);
}
