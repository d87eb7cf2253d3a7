#include "exec/split.h"
#include "base/member.h"
#include "cli/verb.h"
#include "column/text_facts.h"
#include "dataset/naming.h"
#include "dataset/part_set.h"
#include "dataset/template.h"
#include "exec/visit.h"
#include "format/xlsx/package.h"
#include "plan/bind.h"
#include "plan/compute.h"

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

/* What names a row's file. It lasts as long as its flow. */
struct namer {
    struct tv_columns keys;
    struct tv_template template;
};

struct splitting {
    struct tv_drain drain;
    const struct tv_lowering *lowering;
    const struct tv_format *format;
    struct tv_write_options write;
    size_t n_sheets;
    struct namer namer;
    struct tv_part_set parts;
    struct tv_part_place place;
    bool leaves_keys_out;  /* of the files, since the names of their folders give them */
    const char *header;    /* the columns' names, for comparing */
    const char *next_path; /* with --rows, that of the part after the last */
};

/* `batch` is read only for keys, and `number` only without them. NULL without memory. */
static const char *name_file(const struct namer *namer, struct tv_arena *arena, const struct tv_batch *batch,
                             size_t row, size_t number)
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

static tv_status open_file(void *state, const struct tv_batch *batch, size_t row, struct tv_output **out,
                           struct tv_error *err)
{
    struct splitting *const splitting = state;
    if (splitting->parts.n_parts == MAX_FILES) {
        tv_fail(err, TV_ERR_CAPACITY, "the table would make more than %zu files", MAX_FILES);
        return tv_hint(err, "split by a coarser key, or into longer parts");
    }
    TV_AUTO_ARENA struct tv_arena arena = {0};
    const char *const path =
        name_file(&splitting->namer, &arena, batch, row, splitting->parts.n_parts + splitting->n_sheets + 1);
    TV_NEED(path, err);
    if (splitting->write.workbook) {
        const char *const template = splitting->lowering->invocation->operands.at[0];
        splitting->n_sheets++;
        return tv_xlsx_package_add_sheet(splitting->write.workbook,
                                         path + (tv_path_member(template) - template), err);
    }
    return tv_part_set_add(&splitting->parts, path, out, err);
}

/* Adds the keys that are computed to the flow. */
static tv_status make_namer(const struct tv_lowering *lowering, const struct tv_exec *exec,
                            struct tv_flow **flow, struct namer *out, struct tv_error *err)
{
    const struct split_args *const args = lowering->invocation->args;
    struct tv_schema *const columns = tv_plan_columns(lowering->plan, (*flow)->schema);
    struct tv_terms terms;
    TV_NEED(columns, err);
    TV_TRY(tv_lower_keys(lowering, args->by, &terms, err));
    TV_TRY(tv_bind_keys(lowering->plan, &terms, columns, err));
    TV_TRY(tv_flow_relabel(exec, flow, columns, err));
    TV_TRY(tv_terms_compute_keys(exec, flow, terms, &out->keys, err));
    struct tv_schema *const fields = tv_schema_new(exec->arena, terms.count + 1);
    TV_NEED(fields, err);
    for (size_t i = 0; i < terms.count; i++)
        tv_schema_add(fields, &(*flow)->schema->fields[out->keys.at[i]])->name = terms.at[i].name;
    if (!args->by) tv_schema_add(fields, &(struct tv_field){.name = "part", .type = {.id = TV_INT}});
    return tv_template_parse(exec->arena, lowering->invocation->operands.at[0], fields, &out->template, err);
}

static const char *header_of(struct tv_arena *arena, const struct tv_schema *schema)
{
    TV_AUTO_BYTES struct tv_bytes names = {0};
    for (size_t i = 0; i < schema->n_fields; i++)
        tv_bytes_printf(&names, "%s\n", schema->fields[i].name);
    return tv_bytes_keep(&names, arena);
}

/* Whether a column is a key that its folder's name gives back. */
static bool is_in_folder_name(const struct namer *namer, size_t column)
{
    for (size_t k = 0; k < namer->keys.count; k++)
        if (namer->keys.at[k] == column && tv_template_has_hive_key(&namer->template, k)) return true;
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
    splitting->leaves_keys_out = schema->n_fields < all->n_fields;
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
    TV_TRY(make_namer(splitting->lowering, exec, &flow, &splitting->namer, err));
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

    TV_NEED(splitting->header = header_of(arena, request.schema), err);
    if (!args->by)
        TV_NEED(splitting->next_path =
                    name_file(&splitting->namer, arena, NULL, 0, splitting->parts.n_parts + 1),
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

/* A look at the first row of a file that may be an old part. */
struct probe {
    struct tv_drain drain;
    const struct splitting *splitting;
    const char *path; /* which its key must give, or NULL */
    bool is_part;
};

static tv_status probe_flow(struct tv_drain *drain, const struct tv_exec *exec, struct tv_flow *flow,
                            const struct tv_history *history, struct tv_error *err)
{
    (void)history;
    struct probe *const probe = (struct probe *)drain;
    const char *const header = header_of(exec->arena, flow->schema);
    TV_NEED(header, err);
    probe->is_part = strcmp(header, probe->splitting->header) == 0;
    if (!probe->is_part || !probe->path) return TV_OK;

    struct namer namer;
    TV_AUTO_BATCH struct tv_batch first = {0};
    TV_TRY(tv_flow_slice(exec, &flow, 0, 1, err));
    TV_TRY(make_namer(probe->splitting->lowering, exec, &flow, &namer, err));
    TV_TRY(tv_flow_collect(exec, flow, "a look at an old part", &first, err));
    const char *const name = first.n_rows > 0 ? name_file(&namer, exec->arena, &first, 0, 0) : "";
    TV_NEED(name, err);
    probe->is_part = strcmp(name, probe->path) == 0;
    return TV_OK;
}

/* A part has the table's columns. One that is not known to have been written also has the name that its first
 * row's key gives or, with --rows, the next number. */
static tv_status looks_like_part(void *state, const char *path, bool was_part, bool *out,
                                 struct tv_error *err)
{
    const struct splitting *const splitting = state;
    const bool has_next_number = splitting->next_path && strcmp(path, splitting->next_path) == 0;
    *out = was_part || has_next_number;
    /* Any text could be lines, so their content shows nothing. */
    if (!splitting->format->open_reader || splitting->format->open_writer == tv_lines_open_writer ||
        (splitting->next_path && !*out))
        return TV_OK;

    /* Its own context keeps the notes about the file from the user. */
    struct tv_context context;
    tv_status status = tv_context_init(&context, err);
    struct tv_arena arena = {0};
    const struct tv_read_options first_row = {.from = splitting->format->name, .rows = {true, 1}};
    const struct tv_node *scan = NULL;
    struct probe probe = {.drain.run = probe_flow,
                          .splitting = splitting,
                          .path = *out || splitting->leaves_keys_out ? NULL : path};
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
                                            .looks_like_part = looks_like_part,
                                            .state = &splitting}};
    const tv_status status = split_plan(&splitting, root, err);
    tv_part_set_release(&splitting.parts);
    tv_xlsx_package_free(splitting.write.workbook);
    if (status != TV_OK && err->stage == 0) err->stage = lowering->stage;
    return status;
}

struct placing {
    struct namer namer;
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
            name_file(&placing->namer, &arena, batch, tv_batch_row(batch, i), number + 1);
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
    TV_TRY(make_namer(lowering, exec, flow, &placing->namer, err));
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
