#include "exec/split.h"
#include "base/member.h"
#include "cli/parts.h"
#include "column/text_facts.h"
#include "dataset/naming.h"
#include "dataset/part_set.h"
#include "exec/visit.h"
#include "format/xlsx/package.h"

#define MAX_FILES ((size_t)100000)

struct split_args {
    const char *by;
    struct tv_count n_rows;
    const char *format;
    struct tv_write_options write;
};

static const struct tv_option options[] = {
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct split_args, by), "COLS", "write a file for each key"},
    {'n', "rows", TV_OPT_COUNT, offsetof(struct split_args, n_rows), "N", "write a file for every N rows"},
    {0, "to", TV_OPT_TEXT, offsetof(struct split_args, format), "FORMAT",
     "write this format, where the extension shows none"},
    {0, "compression", TV_OPT_TEXT, offsetof(struct split_args, write.compression), "NAME",
     "compress Parquet or Arrow with NAME, such as zstd"},
    {0},
};

struct splitting {
    struct tv_drain drain;
    const struct tv_lowering *lowering;
    const struct tv_format *format;
    struct tv_write_options write;
    size_t n_sheets;
    struct tv_part_namer namer;
    struct tv_part_set parts;
    struct tv_part_place place;
    struct tv_part_likeness likeness;
};

static tv_status open_file(void *state, const struct tv_batch *batch, size_t row, struct tv_output **out,
                           struct tv_error *err)
{
    struct splitting *const splitting = state;
    if (splitting->parts.n_parts == MAX_FILES) {
        tv_fail(err, TV_ERR_CAPACITY, "the table would make more than %zu files", MAX_FILES);
        return tv_hint(err, "split by a coarser key, or into longer parts");
    }
    TV_AUTO_ARENA struct tv_arena arena = {0};
    const char *const path = tv_part_name(&splitting->namer, &arena, batch, row,
                                          splitting->parts.n_parts + splitting->n_sheets + 1);
    TV_NEED(path, err);
    if (splitting->write.workbook) {
        const char *const template = splitting->lowering->invocation->operands.at[0];
        splitting->n_sheets++;
        return tv_xlsx_package_add_sheet(splitting->write.workbook,
                                         path + (tv_path_member(template) - template), err);
    }
    return tv_part_set_add(&splitting->parts, path, out, err);
}

/* Whether a column is a key that its folder's name gives back. */
static bool is_in_folder_name(const struct tv_part_namer *namer, size_t column)
{
    for (size_t k = 0; k < namer->keys.count; k++)
        if (namer->typed_keys.at[k] == column && tv_template_has_hive_key(&namer->template, k)) return true;
    return false;
}

/* Leaves the columns of the files, and then copies of the keys as typed, for their names. A file needs a
 * column, so a table of nothing but keys keeps them. */
static tv_status choose_columns(const struct tv_exec *exec, struct tv_flow **flow,
                                struct splitting *splitting, struct tv_split_request *request,
                                struct tv_error *err)
{
    const struct tv_schema *const all = request->schema;
    struct tv_columns *const keys = &splitting->namer.keys;
    struct tv_schema *const schema = tv_schema_new(exec->arena, all->n_fields + keys->count);
    size_t *const picked = tv_first_columns(exec->arena, all->n_fields, keys->count);
    const size_t *const places = tv_first_columns(exec->arena, all->n_fields + keys->count, 0);
    TV_NEED(schema && picked && places, err);
    size_t n_left_out = 0;
    for (size_t i = 0; i < all->n_fields; i++)
        n_left_out += is_in_folder_name(&splitting->namer, i);
    for (size_t i = 0; i < all->n_fields; i++) {
        if (n_left_out < all->n_fields && is_in_folder_name(&splitting->namer, i)) continue;
        const struct tv_field shown = tv_field_shown(&all->fields[i]);
        picked[schema->n_fields] = i;
        tv_schema_add(schema, tv_format_takes_values(splitting->format) ? &shown : &all->fields[i]);
    }
    splitting->likeness.leaves_keys_out = schema->n_fields < all->n_fields;
    const size_t n_columns = schema->n_fields;
    TV_NEED(request->schema = tv_schema_copy(exec->arena, schema, 0), err);
    for (size_t k = 0; k < keys->count; k++)
        tv_schema_add(schema, &(*flow)->schema->fields[picked[n_columns + k] = keys->at[k]]);
    keys->at = places + n_columns;
    return tv_flow_pick(exec, flow, (struct tv_columns){schema->n_fields, picked}, schema, err);
}

static tv_status split_flow(struct tv_drain *drain, const struct tv_exec *exec, struct tv_flow *flow,
                            const struct tv_history *history, struct tv_error *err)
{
    (void)history;
    struct splitting *const splitting = (struct splitting *)drain;
    struct tv_arena *const arena = splitting->lowering->arena;
    const struct split_args *const args = splitting->lowering->invocation->args;
    struct tv_split_request request = {.rows_per_part = args->by ? TV_ALL_ROWS : args->n_rows.value,
                                       .schema = flow->schema,
                                       .open_writer = splitting->format->open_writer,
                                       .options = &splitting->write,
                                       .sizes_decimals =
                                           splitting->format->open_writer == tv_parquet_open_writer,
                                       .open_output = open_file,
                                       .state = splitting};
    splitting->likeness =
        (struct tv_part_likeness){splitting->lowering, args->by, .format = splitting->format};
    TV_TRY(tv_part_namer_init(splitting->lowering, args->by, exec, &flow, &splitting->namer, err));
    TV_TRY(choose_columns(exec, &flow, splitting, &request, err));
    request.keys = splitting->namer.keys;
    TV_TRY(tv_flow_split(exec, flow, &request, err));
    /* A workbook needs a sheet, and no earlier one may stay. */
    if (splitting->write.workbook && splitting->n_sheets == 0) {
        const struct tv_write_request header = {exec->context, exec->arena, request.schema,
                                                .options = request.options};
        TV_TRY(tv_xlsx_package_add_sheet(splitting->write.workbook, "Sheet1", err));
        TV_TRY(tv_flow_concat(exec, NULL, 0, request.schema, &flow, err));
        return tv_flow_write(exec, flow, request.open_writer, &header, err);
    }

    TV_NEED(splitting->likeness.header = tv_part_header(arena, request.schema), err);
    if (!args->by)
        TV_NEED(splitting->likeness.next_path =
                    tv_part_name(&splitting->namer, arena, NULL, 0, splitting->parts.n_parts + 1),
                err);
    TV_NEED(tv_template_glob(&splitting->namer.template, arena, &splitting->place.folder,
                             &splitting->place.pattern),
            err);
    return TV_OK;
}

static tv_status restart(struct tv_drain *drain, struct tv_error *err)
{
    struct splitting *const splitting = (struct splitting *)drain;
    tv_part_set_release(&splitting->parts);
    if (!splitting->write.workbook) return TV_OK;
    tv_xlsx_package_free(splitting->write.workbook);
    splitting->n_sheets = 0;
    TV_NEED(splitting->write.workbook = tv_xlsx_package_new(splitting->parts.context), err);
    return TV_OK;
}

static tv_status choose_format(const struct tv_invocation *invocation, const struct tv_format **out,
                               struct tv_error *err)
{
    const struct split_args *const args = invocation->args;
    const char *const template = invocation->operands.at[0];
    *out = tv_format_of_path(template);
    if (args->format) TV_TRY(tv_format_named(args->format, out, err));
    if (*out) TV_TRY(tv_format_check_compression(*out, args->write.compression, err));
    if (*out) return tv_check_file_name(template, (*out)->name, false, err);
    tv_fail(err, TV_ERR_USAGE, "the template \"%s\" does not show a format", template);
    return tv_hint(err, "end it in .csv, .parquet, .tv or the like, or add --to FORMAT");
}

static tv_status check_sheets(const char *template, struct tv_error *err)
{
    if (!tv_path_is_zip(template) && strchr(template, '{') >= tv_path_member(template)) return TV_OK;
    tv_fail(err, TV_ERR_UNSUPPORTED, "the parts can share a file only as the sheets of one workbook");
    return tv_hint(err, "write 'book.xlsx#{key}', or a file for each part, as in '{key}.csv.zip'");
}

static bool is_input(struct tv_context *context, const char *path, struct tv_bytes *inputs)
{
    struct stat info;
    tv_file_ids_copy(&context->inputs, 0, inputs);
    if (tv_path_stat(path, &info) != 0) return false;
    const struct tv_file_id id = tv_file_id_of(&info);
    for (size_t at = 0; at < inputs->size; at += sizeof id)
        if (tv_file_id_compare(inputs->data + at, &id) == 0) return true;
    return false;
}

static tv_status save_workbook(const struct splitting *splitting, const char *template, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes inputs = {0};
    struct tv_context *const context = splitting->lowering->plan->context;
    if (!tv_outputs_are_dry(context) && is_input(context, template, &inputs)) {
        tv_fail(err, TV_ERR_USAGE, "the workbook of \"%s\" is an input, and the parts would overwrite it",
                template);
        return tv_hint(err, "write them to another workbook");
    }
    TV_NEED(!inputs.failed, err);
    struct tv_output *output = NULL;
    tv_status status = tv_output_open(splitting->parts.context, template, &output, err);
    if (status == TV_OK) status = tv_xlsx_package_write(splitting->write.workbook, output, err);
    if (status == TV_OK) status = tv_output_commit(output, err);
    tv_output_close(output);
    return status;
}

static tv_status split_into_sheets(struct splitting *splitting, const struct tv_node *root,
                                   struct tv_error *err)
{
    struct tv_plan *const plan = splitting->lowering->plan;
    const char *const template = splitting->lowering->invocation->operands.at[0];
    TV_TRY(check_sheets(template, err));
    TV_NEED(splitting->write.workbook = tv_xlsx_package_new(plan->context), err);
    TV_TRY(tv_plan_run(plan, root, &splitting->drain, err));
    return save_workbook(splitting, template, err);
}

static tv_status split_plan(struct splitting *splitting, const struct tv_node *root, struct tv_error *err)
{
    struct tv_plan *const plan = splitting->lowering->plan;
    TV_TRY(choose_format(splitting->lowering->invocation, &splitting->format, err));
    splitting->drain.ignores_nullable = !splitting->format->typed;
    plan->optimizing.ignores_history = !splitting->format->typed;
    if (tv_path_member(splitting->lowering->invocation->operands.at[0]))
        return split_into_sheets(splitting, root, err);
    TV_TRY(tv_plan_run(plan, root, &splitting->drain, err));
    if (splitting->parts.n_parts == 0)
        tv_note(plan->context, "the table has no rows, so no file was written");
    return tv_part_set_commit(&splitting->parts, &splitting->place, err);
}

static tv_status run(const struct tv_lowering *lowering, const struct tv_node *root, struct tv_error *err)
{
    struct splitting splitting = {.drain = {.run = split_flow, .restart = restart},
                                  .lowering = lowering,
                                  .write = ((const struct split_args *)lowering->invocation->args)->write,
                                  .parts.context = lowering->plan->context,
                                  .place = {.template = lowering->invocation->operands.at[0],
                                            .looks_like_part = tv_looks_like_part,
                                            .state = &splitting.likeness}};
    const tv_status status = split_plan(&splitting, root, err);
    tv_part_set_release(&splitting.parts);
    tv_xlsx_package_free(splitting.write.workbook);
    if (status != TV_OK && err->stage == 0) err->stage = lowering->stage;
    return status;
}

struct placing {
    struct tv_part_namer namer;
    struct tv_count rows_per_part;
    uint64_t n_rows;
    struct tv_row_placer *placer;
};

static tv_status place_batch(void *state, struct tv_batch *batch, struct tv_error *err)
{
    struct placing *const placing = state;
    TV_AUTO_ARENA struct tv_arena arena = {0};
    for (size_t i = 0; i < batch->n_selected; i++, placing->n_rows++) {
        const size_t number =
            placing->rows_per_part.given ? placing->n_rows / placing->rows_per_part.value : 0;
        const char *const path =
            tv_part_name(&placing->namer, &arena, batch, tv_batch_row(batch, i), number + 1);
        TV_NEED(path, err);
        TV_TRY(placing->placer->place(placing->placer, path, err));
    }
    return TV_OK;
}

static tv_status place_rows(const struct tv_lowering *lowering, const struct tv_exec *exec,
                            struct tv_flow **flow, struct tv_row_placer *placer, struct tv_error *err)
{
    const struct split_args *const args = lowering->invocation->args;
    struct placing *const placing = TV_NEW(exec->arena, struct placing);
    TV_NEED(placing, err);
    *placing = (struct placing){.rows_per_part = args->n_rows, .placer = placer};
    TV_TRY(tv_part_namer_init(lowering, args->by, exec, flow, &placing->namer, err));
    return tv_flow_visit(
        exec, flow,
        (struct tv_visit){place_batch, placing, TV_ACCEPTS_SELECTION | TV_ACCEPTS_ENCODED, .ordered = true},
        err);
}

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct split_args *const args = lowering->invocation->args;
    TV_TRY(tv_lower_operands(lowering, 1, 1, "a template for the files' names", err));
    if (args->n_rows.given == (args->by != NULL))
        return tv_fail(err, TV_ERR_USAGE, "give either --by COLS or --rows N");
    if (args->n_rows.given && args->n_rows.value == 0)
        return tv_fail(err, TV_ERR_USAGE, "--rows must be at least 1");
    lowering->invocation->common.destination.path = lowering->invocation->operands.at[0];
    return tv_lower_input(lowering, out, err);
}

const struct tv_verb tv_verb_split = {
    .command = {.name = "tv-split",
                .summary = "write a file for each key or part",
                .usage = "--by COLS|--rows N TEMPLATE",
                .example = "tv-split --by region 'out/{region}.csv' -i sales.csv",
                .options = options,
                .args_size = sizeof(struct split_args),
                .shared = TV_TAKES_INPUT | TV_TAKES_TYPES | TV_TAKES_ARGS,
                .operands = TV_FILE_OPERANDS},
    .lower = lower,
    .run = run,
    .place_rows = place_rows,
};
