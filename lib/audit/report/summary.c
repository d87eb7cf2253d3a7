/* The reports on a table as a whole: its history, and its schema. */
#include "audit/report/origins.h"
#include "audit/report/reports.h"
#include "column/shape.h"
#include "column/text_facts.h"
#include "exec/visit.h"
#include "render/terminal/grid.h"

#include <inttypes.h>

struct tally {
    _Atomic uint64_t n_carried;
    _Atomic uint64_t n_selected;
};

static tv_status count_rows(void *state, struct tv_batch *batch, struct tv_error *err)
{
    (void)err;
    struct tally *const tally = state;
    tally->n_carried += batch->n_rows;
    tally->n_selected += batch->n_selected;
    return TV_OK;
}

/* Every column is unpacked, so that damage anywhere is found. */
static tv_status add_tally(const struct tv_exec *exec, struct tv_flow **flow, struct tally *tally,
                           struct tv_error *err)
{
    tally->n_carried = tally->n_selected = 0;
    return tv_flow_visit(
        exec, flow,
        (struct tv_visit){count_rows, tally, .accepts = TV_ACCEPTS_SELECTION | TV_ACCEPTS_ENCODED}, err);
}

static void add_detail(struct tv_bytes *text, uint64_t count, const char *one, const char *many)
{
    if (count > 0)
        tv_bytes_printf(text, "%s%" PRIu64 " %s", text->size > 0 ? "; " : "", count, count == 1 ? one : many);
}

static void describe_stage(struct tv_bytes *text, const struct tv_stage_record *stage)
{
    const uint64_t *const counters = stage->counters;
    if (!stage->counted) {
        tv_bytes_add_text(text, "not counted, because not all rows were read");
        return;
    }
    add_detail(text, counters[TV_ROWS_SKIPPED], "row skipped unread", "rows skipped unread");
    add_detail(text, counters[TV_ROWS_NULL_PREDICATE], "row dropped for a null condition",
               "rows dropped for a null condition");
    add_detail(text, counters[TV_ROWS_RIGHT], "right row", "right rows");
    add_detail(text, counters[TV_ROWS_LEFT_UNMATCHED], "left row unmatched", "left rows unmatched");
    add_detail(text, counters[TV_ROWS_RIGHT_UNMATCHED], "right row unmatched", "right rows unmatched");
    if (counters[TV_LARGEST_FAN_OUT] > 0)
        tv_bytes_printf(text, "%sfan-out up to %" PRIu64, text->size > 0 ? "; " : "",
                        counters[TV_LARGEST_FAN_OUT]);
}

/* What --type reads after the type's name and a colon. */
static void spell_detail(struct tv_bytes *text, const struct tv_field *field)
{
    const struct tv_field shown = tv_field_shown(field);
    const struct tv_type *const type = &shown.type;
    const struct tv_spelling *const spelling = &field->spelling;
    if (tv_field_list(field)) tv_shape_print(text, tv_field_list(field) + 1);
    if (type->id == TV_STR) return;
    if (type->id == TV_DEC && spelling->kept && spelling->min_decimals < type->scale)
        tv_bytes_printf(text, "%d-%d", spelling->min_decimals, type->scale);
    else if (type->id == TV_DEC)
        tv_bytes_printf(text, "%d", type->scale);
    else if (type->id == TV_FLOAT && spelling->kept)
        tv_bytes_printf(text, "%d", spelling->min_decimals);
    else if (spelling->layout)
        tv_bytes_add_text(text, spelling->layout);
    else if (type->id == TV_TIME)
        tv_bytes_printf(text, "%%Y-%%m-%%dT%%H:%%M:%%S%s%s", type->scale > 0 ? "%f" : "",
                        type->utc ? "%Z" : "");
}

static struct tv_value value_of(const struct tv_bytes *text)
{
    return text->size > 0 ? tv_value_bytes(text->data, text->size) : tv_value_text(NULL);
}

enum { PART, NAME, TYPE, ROWS_IN, ROWS_OUT, DETAIL, N_SUMMARY_COLUMNS };

static struct tv_field summary_fields[N_SUMMARY_COLUMNS] = {
    TV_REPORT_FIELD("part", TV_STR),     TV_REPORT_FIELD("name", TV_STR),
    TV_REPORT_FIELD("type", TV_STR),     TV_REPORT_FIELD("rows_in", TV_INT),
    TV_REPORT_FIELD("rows_out", TV_INT), TV_REPORT_FIELD("detail", TV_STR),
};
static const struct tv_schema summary_schema = TV_REPORT_SCHEMA(summary_fields);

static tv_status add_stage(struct tv_report *report, const struct tv_stage_record *stage,
                           struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes detail = {0};
    describe_stage(&detail, stage);
    TV_NEED(!detail.failed, err);
    const struct tv_value row[N_SUMMARY_COLUMNS] = {
        [PART] = tv_value_text("stage"),
        [NAME] = tv_value_text(stage->command),
        [ROWS_IN] = tv_value_count(stage->counted, stage->counters[TV_ROWS_IN]),
        [ROWS_OUT] = tv_value_count(stage->counted, stage->counters[TV_ROWS_OUT]),
        [DETAIL] = value_of(&detail),
    };
    return tv_report_add(report, row, err);
}

static tv_status add_count(struct tv_report *report, const char *name, uint64_t count, struct tv_error *err)
{
    const struct tv_value row[N_SUMMARY_COLUMNS] = {[PART] = tv_value_text("rows"),
                                                    [NAME] = tv_value_text(name),
                                                    [ROWS_OUT] = tv_value_count(true, count)};
    return tv_report_add(report, row, err);
}

static tv_status add_column(struct tv_report *report, const struct tv_field *field, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes detail = {0};
    if (field->origin) tv_bytes_printf(&detail, "from %s", field->origin);
    if (field->nullable) tv_bytes_printf(&detail, "%smay be null", field->origin ? "; " : "");
    TV_NEED(!detail.failed, err);
    const struct tv_value row[N_SUMMARY_COLUMNS] = {[PART] = tv_value_text("column"),
                                                    [NAME] = tv_value_text(field->name),
                                                    [TYPE] = tv_value_text(tv_field_type_name(field)),
                                                    [DETAIL] = value_of(&detail)};
    return tv_report_add(report, row, err);
}

static tv_status summarise(const struct tv_reader *reader, const struct tally *tally,
                           struct tv_report *report, struct tv_error *err)
{
    TV_NEED(tv_report_init(report, &summary_schema), err);
    for (size_t i = 0; i < reader->history.n_stages; i++)
        TV_TRY(add_stage(report, &reader->history.stages[i], err));
    TV_TRY(add_count(report, "carried", tally->n_carried, err));
    TV_TRY(add_count(report, "selected", tally->n_selected, err));
    for (size_t i = 0; i < reader->schema->n_fields; i++)
        TV_TRY(add_column(report, &reader->schema->fields[i], err));
    return TV_OK;
}

static tv_status build_summary(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                               struct tv_error *err)
{
    struct tally tally;
    TV_AUTO_REPORT struct tv_report report = {0};
    TV_TRY(add_tally(build->exec, &build->inputs[0], &tally, err));
    TV_TRY(tv_flow_exhaust(build->exec, build->inputs[0], err));
    TV_TRY(summarise(tv_node_dataset(node->inputs[0])->reader, &tally, &report, err));
    return tv_report_flow(&report, build->exec, out, err);
}

tv_status tv_audit_summary(const struct tv_audit *audit, struct tv_error *err)
{
    static const struct tv_node_class class = {.name = "summary", .build = build_summary};
    return tv_audit_report(audit, &class, audit, err);
}

static tv_status build_schema(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                              struct tv_error *err)
{
    static struct tv_field fields[] = {TV_REPORT_FIELD("name", TV_STR), TV_REPORT_FIELD("type", TV_STR),
                                       TV_REPORT_FIELD("nullable", TV_BOOL),
                                       TV_REPORT_FIELD("origin", TV_STR), TV_REPORT_FIELD("detail", TV_STR)};
    static const struct tv_schema detailed = TV_REPORT_SCHEMA(fields);
    static const struct tv_schema plain = {TV_COUNT(fields) - 1, fields, TV_COUNT(fields) - 1};
    (void)node;
    const struct tv_schema *const input = build->inputs[0]->schema;
    /* Only the end of a stream tells whether the stages before it succeeded. */
    TV_TRY(tv_flow_exhaust(build->exec, build->inputs[0], err));
    TV_AUTO_REPORT struct tv_report report = {0};
    TV_AUTO_BYTES struct tv_bytes detail = {0};
    for (size_t i = 0; i < input->n_fields && detail.size == 0; i++)
        spell_detail(&detail, &input->fields[i]);
    TV_NEED(tv_report_init(&report, detail.size > 0 ? &detailed : &plain), err);
    for (size_t i = 0; i < input->n_fields; i++) {
        const struct tv_field *const field = &input->fields[i];
        detail.size = 0;
        spell_detail(&detail, field);
        TV_NEED(!detail.failed, err);
        const struct tv_value row[] = {tv_value_text(field->name), tv_value_text(tv_field_type_name(field)),
                                       tv_value_bool(field->nullable), tv_value_text(field->origin),
                                       value_of(&detail)};
        TV_TRY(tv_report_add(&report, row, err));
    }
    return tv_report_flow(&report, build->exec, out, err);
}

tv_status tv_audit_schema(const struct tv_audit *audit, struct tv_error *err)
{
    static const struct tv_node_class class = {.name = "schema", .build = build_schema};
    return tv_audit_report(audit, &class, audit, err);
}

static tv_status draw(struct tv_arena *arena, struct tv_report *report, struct tv_bytes *text,
                      struct tv_error *err)
{
    struct tv_grid grid = {.schema = report->schema,
                           .window = {.width = TV_ANY_WIDTH, .height = TV_ANY_WIDTH},
                           .null_text = "",
                           .has_header = true};
    TV_AUTO_BATCH struct tv_batch batch = {0};
    TV_AUTO_BYTES struct tv_bytes cells = {0};
    TV_AUTO_BYTES struct tv_bytes scratch = {0};
    TV_NEED(tv_grid_init(&grid, arena), err);
    TV_TRY(tv_table_finish(&report->table, &batch, err));
    for (size_t row = 0; row < batch.n_rows; row++) {
        for (size_t i = 0; i < grid.n_measured; i++) {
            union tv_cell cell;
            tv_grid_encode(&grid, i, tv_vector_get(batch.columns[i], row, &cell) ? &cell : NULL, &scratch,
                           &cells);
        }
    }
    TV_NEED(!cells.failed && !scratch.failed, err);
    for (const char *row = cells.data; row < cells.data + cells.size;)
        row = tv_grid_measure(&grid, row);
    tv_grid_fit(&grid);
    tv_grid_draw_header(&grid, text);
    for (const char *row = cells.data; row < cells.data + cells.size;)
        row = tv_grid_draw_row(&grid, row, text);
    TV_NEED(!text->failed, err);
    return TV_OK;
}

static tv_status build_tee(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                           struct tv_error *err)
{
    *out = build->inputs[0];
    return add_tally(build->exec, out, *(struct tally *const *)node->spec, err);
}

tv_status tv_audit_tee(const struct tv_audit *audit, struct tv_bytes *text, struct tv_error *err)
{
    static const struct tv_node_class class = {.name = "tee", .build = build_tee};
    struct tally tally;
    struct tally *const spec = &tally;
    const struct tv_node *input = NULL;
    TV_AUTO_REPORT struct tv_report report = {0};
    TV_TRY(tv_audit_input(audit, &input, err));
    TV_TRY(tv_audit_write_step(audit, &class, &spec, input, err));
    TV_TRY(summarise(tv_node_dataset(input)->reader, &tally, &report, err));
    return draw(audit->arena, &report, text, err);
}
