#include "cli/parts.h"

#include "exec/ops.h"
#include "format/openers.h"
#include "plan/bind.h"
#include "plan/compute.h"

const char *tv_part_name(const struct tv_part_namer *namer, struct tv_arena *arena,
                         const struct tv_batch *batch, size_t row, size_t number)
{
    const size_t n_fields = namer->template.fields->n_fields;
    TV_AUTO_FREE union tv_cell *cells = tv_alloc(n_fields, sizeof *cells);
    TV_AUTO_FREE const union tv_cell **values = tv_alloc(n_fields, sizeof(union tv_cell *));
    if (!cells || !values) return NULL;
    cells[0].i64 = (int64_t)number;
    values[0] = cells;
    for (size_t i = 0; i < namer->keys.count; i++)
        values[i] = tv_vector_get(batch->columns[namer->keys.at[i]], row, &cells[i]) ? &cells[i] : NULL;
    TV_AUTO_BYTES struct tv_bytes path = {0};
    tv_template_fill(&namer->template, values, &path);
    return tv_bytes_keep(&path, arena);
}

tv_status tv_part_namer_init(const struct tv_lowering *lowering, const char *by, const struct tv_exec *exec,
                             struct tv_flow **flow, struct tv_part_namer *out, struct tv_error *err)
{
    struct tv_schema *const columns = tv_plan_columns(lowering->plan, (*flow)->schema);
    struct tv_terms terms;
    TV_NEED(columns, err);
    TV_TRY(tv_lower_keys(lowering, by, &terms, err));
    TV_TRY(tv_bind_keys(lowering->plan, &terms, columns, err));
    TV_TRY(tv_flow_relabel(exec, flow, columns, err));
    TV_TRY(tv_terms_compute_typed_keys(exec, flow, terms, &out->typed_keys, &out->keys, err));
    struct tv_schema *const fields = tv_schema_new(exec->arena, terms.count + 1);
    TV_NEED(fields, err);
    for (size_t i = 0; i < terms.count; i++)
        tv_schema_add(fields, &(*flow)->schema->fields[out->keys.at[i]])->name = terms.at[i].name;
    if (!by) tv_schema_add(fields, &(struct tv_field){.name = "part", .type = {.id = TV_INT}});
    return tv_template_parse(exec->arena, lowering->invocation->operands.at[0], fields, &out->template, err);
}

const char *tv_part_header(struct tv_arena *arena, const struct tv_schema *schema)
{
    TV_AUTO_BYTES struct tv_bytes names = {0};
    for (size_t i = 0; i < schema->n_fields; i++)
        tv_bytes_printf(&names, "%s\n", schema->fields[i].name);
    return tv_bytes_keep(&names, arena);
}

/* A look at the first row of a file that may be an old part. */
struct probe {
    struct tv_drain drain;
    const struct tv_part_likeness *likeness;
    const char *path; /* which its key must give, or NULL */
    bool is_part;
};

static tv_status probe_flow(struct tv_drain *drain, const struct tv_exec *exec, struct tv_flow *flow,
                            const struct tv_history *history, struct tv_error *err)
{
    (void)history;
    struct probe *const probe = (struct probe *)drain;
    const char *const header = tv_part_header(exec->arena, flow->schema);
    TV_NEED(header, err);
    probe->is_part = strcmp(header, probe->likeness->header) == 0;
    if (!probe->is_part || !probe->path) return TV_OK;

    struct tv_part_namer namer;
    TV_AUTO_BATCH struct tv_batch first = {0};
    TV_TRY(tv_flow_slice(exec, &flow, 0, 1, err));
    TV_TRY(tv_part_namer_init(probe->likeness->lowering, probe->likeness->by, exec, &flow, &namer, err));
    TV_TRY(tv_flow_collect(exec, flow, "a look at an old part", &first, err));
    const char *const name = first.n_rows > 0 ? tv_part_name(&namer, exec->arena, &first, 0, 0) : "";
    TV_NEED(name, err);
    probe->is_part = strcmp(name, probe->path) == 0;
    return TV_OK;
}

tv_status tv_looks_like_part(void *state, const char *path, bool was_part, bool *out, struct tv_error *err)
{
    const struct tv_part_likeness *const likeness = state;
    const bool has_next_number = likeness->next_path && strcmp(path, likeness->next_path) == 0;
    *out = was_part || has_next_number;
    /* Any text could be lines, so their content shows nothing. */
    if (!likeness->format->open_reader || likeness->format->open_writer == tv_lines_open_writer ||
        (likeness->next_path && !*out))
        return TV_OK;

    /* Its own context keeps the notes about the file from the user. */
    struct tv_context context;
    tv_status status = tv_context_init(&context, err);
    struct tv_arena arena = {0};
    const struct tv_read_options first_row = {.from = likeness->format->name, .rows = {true, 1}};
    const struct tv_node *scan = NULL;
    struct probe probe = {.drain.run = probe_flow,
                          .likeness = likeness,
                          .path = *out || likeness->leaves_keys_out ? NULL : path};
    if (status == TV_OK)
        status = tv_scan_new(&arena, tv_dataset_new(&arena, (struct tv_strings){1, &path}, &first_row), 0,
                             &scan, err);
    if (status == TV_OK)
        status =
            tv_plan_run(&(struct tv_plan){.context = &context, .arena = &arena}, scan, &probe.drain, err);
    tv_arena_release(&arena);
    tv_context_release(&context);
    *out = status == TV_OK && probe.is_part;
    return status == TV_ERR_MEMORY ? status : TV_OK;
}
