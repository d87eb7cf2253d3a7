/* The reports that are a step or two over their input: rows, groups and digest. */
#include "audit/report/reports.h"

#include "audit/report/digest.h"
#include "audit/report/dropped.h"
#include "audit/report/origins.h"
#include "exec/visit.h"

tv_status tv_audit_input(const struct tv_audit *audit, const struct tv_node **out, struct tv_error *err)
{
    const struct tv_common *const common = &audit->invocation->common;
    const char **const path = TV_NEW(audit->arena, const char *);
    TV_NEED(path, err);
    *path = common->input ? common->input : "-";
    const struct tv_read_spec spec = {.paths = {1, path}, .options = common->read};
    return tv_read_with_origins(audit->context, audit->arena, &spec, out, err);
}

tv_status tv_audit_report(const struct tv_audit *audit, const struct tv_node_class *class, const void *spec,
                          struct tv_error *err)
{
    const struct tv_node *input = NULL;
    TV_TRY(tv_audit_input(audit, &input, err));
    return tv_audit_write(audit, tv_audit_node(audit, class, spec, input), err);
}

static struct tv_strings inputs_of(const struct tv_exec *exec)
{
    return exec->history ? (struct tv_strings){exec->history->n_inputs, exec->history->inputs}
                         : (struct tv_strings){0};
}

static tv_status note_missing_origins(void *context, struct tv_batch *batch, struct tv_error *err)
{
    (void)err;
    if (!batch->origins)
        tv_note(context,
                "rows that a group or a pivot made have no one input row; tv-audit why finds theirs");
    return TV_OK;
}

struct dropping {
    const struct tv_reader *reader;
    _Atomic uint64_t n_carried;
    bool is_whole;
};

static tv_status count_carried(void *state, struct tv_batch *batch, struct tv_error *err)
{
    (void)err;
    ((struct dropping *)state)->n_carried += batch->n_rows;
    return TV_OK;
}

static tv_status invert_selection(void *state, struct tv_batch *batch, struct tv_error *err)
{
    (void)state;
    uint32_t *const others = tv_alloc(batch->n_rows - batch->n_selected, sizeof *others);
    TV_NEED(others, err);
    size_t n_passed = 0;
    for (size_t row = 0; row < batch->n_rows; row++) {
        if (n_passed < batch->n_selected && tv_batch_row(batch, n_passed) == row)
            n_passed++;
        else
            others[row - n_passed] = (uint32_t)row;
    }
    tv_batch_select(batch, others, batch->n_rows - batch->n_selected);
    return TV_OK;
}

static tv_status select_dropped(const struct tv_exec *exec, struct tv_flow **flow, struct dropping *dropping,
                                struct tv_error *err)
{
    TV_TRY(tv_flow_visit(exec, flow, (struct tv_visit){count_carried, dropping, .accepts = TV_ACCEPTS_ANY},
                         err));
    /* The history does not say how many rows each of several inputs had. */
    if (dropping->reader->history.n_inputs == 1)
        return tv_flow_dropped(exec, flow, dropping->reader, &dropping->is_whole, err);
    return tv_flow_visit(exec, flow, (struct tv_visit){invert_selection, .accepts = TV_ACCEPTS_ANY}, err);
}

static tv_status build_rows(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                            struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    *out = build->inputs[0];
    TV_TRY(tv_flow_trim(exec, out, 0, err));
    TV_TRY(tv_flow_visit(
        exec, out, (struct tv_visit){note_missing_origins, exec->context, .accepts = TV_ACCEPTS_ANY}, err));
    struct dropping *const dropping = *(struct dropping *const *)node->spec;
    if (dropping) TV_TRY(select_dropped(exec, out, dropping, err));
    return tv_flow_add_sources(exec, out, inputs_of(exec), err);
}

tv_status tv_audit_rows(const struct tv_audit *audit, bool dropped, struct tv_error *err)
{
    static const struct tv_node_class class = {
        .name = "rows", .build = build_rows, .needs = tv_needs_nothing};
    const struct tv_node *input = NULL;
    TV_TRY(tv_audit_input(audit, &input, err));
    struct dropping dropping = {.reader = ((const struct tv_read_spec *)input->spec)->reader};
    struct dropping *const spec = dropped ? &dropping : NULL;
    TV_TRY(tv_audit_write(audit, tv_audit_node(audit, &class, &spec, input), err));

    const struct tv_history *const history = &dropping.reader->history;
    if (dropped && !dropping.is_whole && history->n_stages > 0 && history->stages[0].counted &&
        history->stages[0].counters[TV_ROWS_IN] > dropping.n_carried)
        tv_note(audit->context, "the stream no longer carries every dropped row; give each filter "
                                "--keep-hidden, or ask tv-audit why-not");
    return TV_OK;
}

/* Names that no one would give a column. */
#define SOURCE "\1source"
#define ROW "\1row"

static tv_status build_sources(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                               struct tv_error *err)
{
    (void)node;
    const struct tv_exec *const exec = build->exec;
    *out = build->inputs[0];
    TV_TRY(tv_flow_visit(
        exec, out, (struct tv_visit){note_missing_origins, exec->context, .accepts = TV_ACCEPTS_ANY}, err));
    TV_TRY(tv_flow_add_sources(exec, out, inputs_of(exec), err));
    const struct tv_schema *const schema = (*out)->schema;
    schema->fields[schema->n_fields - 2].name = SOURCE;
    schema->fields[schema->n_fields - 1].name = ROW;
    return TV_OK;
}

tv_status tv_audit_groups(const struct tv_audit *audit, const char *by, struct tv_error *err)
{
    static const struct tv_node_class sources = {
        .name = "sources", .build = build_sources, .needs = tv_needs_wanted};
    struct tv_group_spec group = {0};
    const struct tv_node *node = NULL;
    TV_TRY(tv_items_parse_keys(audit->arena, by, NULL, &group.keys, err));
    TV_TRY(tv_audit_input(audit, &node, err));
    const bool several = ((const struct tv_read_spec *)node->spec)->reader->history.n_inputs > 1;
    const char *const results[] = {"n=n()", several ? "rows=str_flatten(str_c(`" SOURCE "`, ':', str(`" ROW
                                                      "`)), ',')"
                                                    : "rows=str_flatten(str(`" ROW "`), ',')"};
    TV_TRY(tv_items_parse_assignments(audit->arena, results, TV_COUNT(results), NULL, NULL, &group.results,
                                      err));
    TV_NEED(node = tv_audit_node(audit, &sources, &group, node), err);
    return tv_audit_write(audit, tv_audit_node(audit, &tv_group_node, &group, node), err);
}

static tv_status build_digest(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                              struct tv_error *err)
{
    static struct tv_field fields[] = {TV_REPORT_FIELD("digest", TV_STR)};
    static const struct tv_schema schema = TV_REPORT_SCHEMA(fields);
    (void)node;
    struct tv_hex digest = {0};
    TV_TRY(tv_flow_digest(build->exec, &build->inputs[0], &digest, err));
    TV_TRY(tv_flow_exhaust(build->exec, build->inputs[0], err));
    TV_AUTO_REPORT struct tv_report report = {0};
    TV_NEED(tv_report_init(&report, &schema), err);
    const struct tv_value value = tv_value_text(digest.text);
    TV_TRY(tv_report_add(&report, &value, err));
    return tv_report_flow(&report, build->exec, out, err);
}

tv_status tv_audit_digest(const struct tv_audit *audit, struct tv_error *err)
{
    static const struct tv_node_class class = {.name = "digest", .build = build_digest, .reads_first = 1};
    return tv_audit_report(audit, &class, audit, err);
}
