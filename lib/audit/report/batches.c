/* The report on batches: a row for each column of each. */
#include "audit/report/reports.h"

#include "column/print.h"
#include "exec/visit.h"
#include "format/parquet/parquet.h"
#include "format/stream/stream.h"
#include "plan/nodes.h"

#include <sys/stat.h>

static struct tv_field fields[] = {
    TV_REPORT_FIELD("batch", TV_INT),    TV_REPORT_FIELD("rows", TV_INT),
    TV_REPORT_FIELD("selected", TV_INT), TV_REPORT_FIELD("selection", TV_STR),
    TV_REPORT_FIELD("column", TV_STR),   TV_REPORT_FIELD("encoding", TV_STR),
    TV_REPORT_FIELD("width", TV_INT),    TV_REPORT_FIELD("bytes", TV_INT),
    TV_REPORT_FIELD("nulls", TV_INT),    TV_REPORT_FIELD("distinct", TV_INT),
    TV_REPORT_FIELD("min", TV_STR),      TV_REPORT_FIELD("max", TV_STR),
    TV_REPORT_FIELD("nan", TV_BOOL),     TV_REPORT_FIELD("sorted", TV_BOOL),
};
static const struct tv_schema schema = TV_REPORT_SCHEMA(fields);

struct describing {
    const struct tv_schema *input;
    uint64_t n_batches;
    bool shows_hidden;
};

/* A bound is printed only if it is a value of the type, which a damaged one need not be. */
static struct tv_value print_bound(const struct tv_field *field, const struct tv_zone *zone,
                                   const union tv_cell *bound, struct tv_bytes *text)
{
    if (!zone->has_bounds || !tv_cell_fits(&field->type, bound)) return tv_value_text(NULL);
    tv_print_cell(text, field, bound);
    return tv_value_bytes(text->data, text->size);
}

/* The batch itself stays packed. */
static tv_status copy_selected(const struct tv_batch *batch, struct tv_batch *out, struct tv_error *err)
{
    TV_NEED(tv_batch_init(out, batch->n_columns, batch->n_selected), err);
    for (size_t i = 0; i < batch->n_columns; i++) {
        TV_AUTO_VECTOR struct tv_vector *column = tv_vector_retain(batch->columns[i]);
        TV_TRY(tv_vector_unpack(&column, err));
        TV_NEED(tv_vector_replace(&column, tv_vector_take(column, batch->selection, batch->n_selected)) &&
                    (out->columns[i] = tv_vector_flatten(column)),
                err);
    }
    return TV_OK;
}

static tv_status describe_batch(void *state, struct tv_batch *batch, struct tv_error *err)
{
    struct describing *const describing = state;
    TV_AUTO_REPORT struct tv_report report = {0};
    TV_NEED(tv_report_init(&report, &schema), err);
    describing->n_batches++;
    /* A bound is a value, which may be that of a row that was dropped. */
    TV_AUTO_BATCH struct tv_batch selected = {0};
    const bool hides = batch->n_selected < batch->n_rows && !describing->shows_hidden;
    if (hides) TV_TRY(copy_selected(batch, &selected, err));
    for (size_t i = 0; i < batch->n_columns; i++) {
        const struct tv_field *const field = &describing->input->fields[i];
        struct tv_stream_column column;
        TV_TRY(tv_stream_describe_column(batch, i, &column, err));
        struct tv_stream_column shown = column;
        shown.zone.has_bounds &= !hides;
        if (hides && batch->n_selected > 0) TV_TRY(tv_stream_describe_column(&selected, i, &shown, err));
        const struct tv_zone *const zone = &column.zone, *const bounds = &shown.zone;
        TV_AUTO_BYTES struct tv_bytes min = {0};
        TV_AUTO_BYTES struct tv_bytes max = {0};
        const struct tv_value row[TV_COUNT(fields)] = {
            tv_value_count(true, describing->n_batches),
            tv_value_count(true, batch->n_rows),
            tv_value_count(true, batch->n_selected),
            tv_value_text(tv_stream_describe_selection(batch)),
            tv_value_text(field->name),
            tv_value_text(column.encoding),
            tv_value_count(column.width > 0, column.width),
            tv_value_count(true, column.n_bytes),
            tv_value_count(true, zone->n_nulls),
            tv_value_count(zone->n_distinct > 0, zone->n_distinct),
            print_bound(field, bounds, &bounds->min, &min),
            print_bound(field, bounds, &bounds->max, &max),
            tv_value_bool(zone->may_hold_nan),
            tv_value_bool(zone->sorted),
        };
        TV_NEED(!min.failed && !max.failed, err);
        TV_TRY(tv_report_add(&report, row, err));
    }
    tv_batch_release(batch);
    return tv_table_finish(&report.table, batch, err);
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_audit *const audit = node->spec;
    struct describing *const describing = TV_NEW(build->exec->arena, struct describing);
    TV_NEED(describing, err);
    *out = build->inputs[0];
    describing->input = (*out)->schema;
    describing->shows_hidden = audit->invocation->common.destination.options.keep_hidden;
    return tv_flow_visit(build->exec, out,
                         (struct tv_visit){describe_batch, describing, TV_ACCEPTS_ANY, true, &schema}, err);
}

static tv_status describe_parquet(const struct tv_audit *audit, struct tv_input *input, bool *is_parquet,
                                  struct tv_error *err)
{
    char magic[sizeof TV_PARQUET_MAGIC - 1];
    if (!tv_input_is_seekable(input) || tv_input_size(input) < sizeof magic) return TV_OK;
    TV_TRY(tv_input_read_at(input, 0, magic, sizeof magic, err));
    *is_parquet = memcmp(magic, TV_PARQUET_MAGIC, sizeof magic) == 0;
    if (!*is_parquet) return TV_OK;
    const struct tv_schema *groups_schema = NULL;
    TV_AUTO_BATCH struct tv_batch groups = {0};
    TV_TRY(tv_parquet_describe(audit->arena, input, &groups_schema, &groups, err));
    return tv_audit_write_batch(audit, groups_schema, &groups, err);
}

/* A regular file can be looked at and then opened again. */
static tv_status try_parquet(const struct tv_audit *audit, bool *is_parquet, struct tv_error *err)
{
    const char *const named = audit->invocation->common.input;
    const char *const path = named && strcmp(named, "-") != 0 ? named : "/dev/stdin";
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return TV_OK;
    struct tv_input *input = NULL;
    tv_status result = tv_input_open(audit->context, path, NULL, &input, err);
    if (result == TV_OK) result = describe_parquet(audit, input, is_parquet, err);
    tv_input_close(input);
    return result;
}

tv_status tv_audit_batches(const struct tv_audit *audit, struct tv_error *err)
{
    static const struct tv_node_class class = {.name = "batches", .build = build};
    bool is_parquet = false;
    TV_TRY(try_parquet(audit, &is_parquet, err));
    if (is_parquet) return TV_OK;
    const struct tv_node *input = NULL;
    TV_TRY(tv_audit_input(audit, &input, err));
    /* Stored batches are shown as they are, not cut to this run's size. */
    if (!tv_node_dataset(input)->reader->is_text) audit->context->settings.batch_rows = TV_MAX_BATCH_ROWS;
    return tv_audit_write_step(audit, &class, audit, input, err);
}
