#include "audit/report.h"

#include "exec/ops.h"

tv_status tv_audit_write(const struct tv_audit *audit, const struct tv_node *root, struct tv_error *err)
{
    const char *command = audit->invocation->text;
    struct tv_plan plan = {.context = audit->context, .arena = audit->arena, .commands = {1, &command}};
    return tv_plan_write(&plan, root, &audit->invocation->common.destination, err);
}

tv_status tv_audit_write_step(const struct tv_audit *audit, const struct tv_node_class *class,
                              const void *spec, const struct tv_node *input, struct tv_error *err)
{
    return tv_audit_write(audit, &(struct tv_node){class, spec, 1, input != NULL, .inputs = &input}, err);
}

struct finished {
    const struct tv_schema *schema;
    const struct tv_batch *batch;
};

static tv_status build_finished(const struct tv_node *node, const struct tv_build *build,
                                struct tv_flow **out, struct tv_error *err)
{
    const struct finished *const finished = node->spec;
    TV_AUTO_BATCH struct tv_batch copy = {0};
    TV_NEED(tv_batch_slice(finished->batch, 0, finished->batch->n_rows, &copy), err);
    return tv_flow_from_batch(build->exec, &copy, finished->schema, out, err);
}

tv_status tv_audit_write_batch(const struct tv_audit *audit, const struct tv_schema *schema,
                               const struct tv_batch *batch, struct tv_error *err)
{
    static const struct tv_node_class class = {.name = "report", .build = build_finished};
    const struct finished finished = {schema, batch};
    return tv_audit_write_step(audit, &class, &finished, NULL, err);
}

struct tv_traits tv_traits_of_counting(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.uses_named_columns = true, .lineage = TV_LINEAGE_SAME_ROW};
}

struct tv_value tv_value_text(const char *text)
{
    return text ? tv_value_bytes(text, strlen(text)) : (struct tv_value){0};
}

struct tv_value tv_value_bytes(const char *text, size_t n_bytes)
{
    return (struct tv_value){true, {.str = tv_str_view(text, n_bytes)}};
}

struct tv_value tv_value_count(bool present, uint64_t count)
{
    return (struct tv_value){present, {.i64 = (int64_t)count}};
}

struct tv_value tv_value_bool(bool truth)
{
    return (struct tv_value){true, {.u8 = truth}};
}

bool tv_report_init(struct tv_report *report, const struct tv_schema *schema)
{
    report->schema = schema;
    return tv_table_init(&report->table, schema);
}

void tv_report_release(struct tv_report *report)
{
    tv_table_release(&report->table);
}

static bool mend_text(tv_str *text, struct tv_arena *arena)
{
    const size_t n_bytes = tv_str_size(text);
    size_t at = tv_utf8_valid_prefix(tv_str_data(text), n_bytes);
    if (at == n_bytes) return true;
    char *const copy = tv_arena_text(arena, tv_str_data(text), n_bytes);
    if (!copy) return false;
    for (; at < n_bytes; at += tv_utf8_valid_prefix(copy + at, n_bytes - at))
        copy[at] = '?';
    *text = tv_str_view(copy, n_bytes);
    return true;
}

tv_status tv_report_add(struct tv_report *report, const struct tv_value *row, struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena scratch = {0};
    union tv_cell cells[TV_REPORT_MAX_COLUMNS];
    const union tv_cell *present[TV_REPORT_MAX_COLUMNS] = {0};
    for (size_t i = 0; i < report->schema->n_fields; i++) {
        if (!row[i].present) continue;
        cells[i] = row[i].cell;
        present[i] = &cells[i];
        if (report->schema->fields[i].type.id == TV_STR) TV_NEED(mend_text(&cells[i].str, &scratch), err);
    }
    return tv_table_append_row(&report->table, present, err);
}

tv_status tv_report_flow(struct tv_report *report, const struct tv_exec *exec, struct tv_flow **out,
                         struct tv_error *err)
{
    TV_AUTO_BATCH struct tv_batch batch = {0};
    TV_TRY(tv_table_finish(&report->table, &batch, err));
    return tv_flow_from_batch(exec, &batch, report->schema, out, err);
}

tv_status tv_report_write(struct tv_report *report, const struct tv_audit *audit, struct tv_error *err)
{
    TV_AUTO_BATCH struct tv_batch batch = {0};
    TV_TRY(tv_table_finish(&report->table, &batch, err));
    return tv_audit_write_batch(audit, report->schema, &batch, err);
}
