/* The reports that are a step or two over their input: rows, groups and digest. */
#include "audit/report/reports.h"

#include "audit/report/digest.h"
#include "audit/report/dropped.h"
#include "audit/report/origins.h"
#include "exec/visit.h"
#include "plan/bind.h"
#include "plan/compute.h"

tv_status tv_audit_input(const struct tv_audit *audit, const struct tv_node **out, struct tv_error *err)
{
    const struct tv_common *const common = &audit->invocation->common;
    const char *path = common->input ? common->input : "-";
    struct tv_dataset *dataset = NULL;
    TV_TRY(tv_dataset_list(audit->context, audit->arena, (struct tv_strings){1, &path}, &common->read,
                           &dataset, err));
    return tv_read_with_origins(audit->context, audit->arena, dataset, out, err);
}

tv_status tv_audit_report(const struct tv_audit *audit, const struct tv_node_class *class, const void *spec,
                          struct tv_error *err)
{
    const struct tv_node *input = NULL;
    TV_TRY(tv_audit_input(audit, &input, err));
    return tv_audit_write_step(audit, class, spec, input, err);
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
        .name = "rows", .build = build_rows, .traits = tv_traits_of_counting};
    const struct tv_node *input = NULL;
    TV_TRY(tv_audit_input(audit, &input, err));
    struct dropping dropping = {.reader = tv_node_dataset(input)->reader};
    struct dropping *const spec = dropped ? &dropping : NULL;
    TV_TRY(tv_audit_write_step(audit, &class, &spec, input, err));

    const struct tv_history *const history = &dropping.reader->history;
    if (dropped && !dropping.is_whole && history->n_stages > 0 && history->stages[0].counted &&
        history->stages[0].counters[TV_ROWS_IN] > dropping.n_carried)
        tv_note(audit->context, "the stream no longer carries every dropped row; give each filter "
                                "--keep-hidden, or ask tv-audit why-not");
    return TV_OK;
}

/* Adds `source` and `row`, which are its spec. */
static tv_status build_sources(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                               struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    *out = build->inputs[0];
    TV_TRY(tv_flow_visit(
        exec, out, (struct tv_visit){note_missing_origins, exec->context, .accepts = TV_ACCEPTS_ANY}, err));
    TV_TRY(tv_flow_add_sources(exec, out, inputs_of(exec), err));
    return tv_flow_label(exec, out, node->inputs[0]->schema->n_fields, node->spec, err);
}

/* Becomes a group on top of a node that adds the sources, which the keys cannot name. */
static tv_status bind_groups(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    static const struct tv_node_class class = {
        .name = "sources", .traits = tv_traits_of_counting, .build = build_sources};
    static struct tv_field fields[] = {TV_REPORT_FIELD("source", TV_STR), TV_REPORT_FIELD("row", TV_INT)};
    static const struct tv_schema origin = TV_REPORT_SCHEMA(fields);
    const struct tv_schema *const added = tv_plan_columns(plan, &origin);
    struct tv_schema *const schema = tv_node_input_columns(plan->arena, node, origin.n_fields);
    const struct tv_node **const input = TV_NEW(plan->arena, const struct tv_node *);
    TV_NEED(added && schema && input, err);
    TV_TRY(tv_bind_keys(plan, &node->keys, schema, err));
    const struct tv_expr *args[TV_COUNT(fields)];
    for (size_t i = 0; i < TV_COUNT(fields); i++)
        args[i] = tv_expr_column(plan->arena, tv_schema_add(schema, &added->fields[i]));
    TV_TRY(tv_plan_make(plan, (struct tv_node){&class, added, node->stage, 1, node->inputs, .schema = schema},
                        0, input, err));

    const bool has_several = tv_node_dataset(node->inputs[0])->reader->history.n_inputs > 1;
    const struct tv_expr *count = NULL, *rows = NULL;
    TV_TRY(tv_expr_fill(plan->arena, "n()", args, &count, err));
    TV_TRY(tv_expr_fill(plan->arena,
                        has_several ? "str_flatten(str_c(a, ':', str(b)), ',')" : "str_flatten(str(b), ',')",
                        args, &rows, err));
    TV_TRY(tv_terms_add_result(plan, &node->results, "n", count, err));
    TV_TRY(tv_terms_add_result(plan, &node->results, "rows", rows, err));
    node->class = &tv_group_node;
    node->inputs = input;
    return node->class->bind(plan, node, err);
}

tv_status tv_audit_groups(const struct tv_audit *audit, const char *by, struct tv_error *err)
{
    static const struct tv_node_class class = {.name = "groups", .bind = bind_groups};
    const struct tv_node *input = NULL;
    struct tv_node groups = {&class, NULL, 1, 1, .inputs = &input};
    TV_TRY(tv_terms_parse_keys(audit->arena, by, NULL, &groups.keys, err));
    TV_TRY(tv_audit_input(audit, &input, err));
    return tv_audit_write(audit, &groups, err);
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
    static const struct tv_node_class class = {.name = "digest", .build = build_digest};
    return tv_audit_report(audit, &class, audit, err);
}
