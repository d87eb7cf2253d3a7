/* Opens each input in its format, and puts on top what the options ask for. */
#include "base/pages.h"
#include "base/parallel.h"
#include "dataset/archive.h"
#include "dataset/detect.h"
#include "dataset/levels.h"
#include "dataset/listing.h"
#include "dataset/options.h"
#include "dataset/schema_file.h"
#include "dataset/stack.h"
#include "format/csv/reader.h"
#include "format/csv/sheet.h"
#include "format/json/reader.h"

/* Else the memory of each later stage would follow the largest burst so far. */
#define LIVE_BATCH_ROWS ((size_t)1024)
#define FILES_PER_HUGE_PAGE 400

struct inputs {
    struct tv_context *context;
    const struct tv_strings *paths; /* only while opening */
    size_t count;
    struct tv_read_options options;
    struct tv_opened *opened;
    bool *is_empty;
    atomic_bool can_be_live; /* some input can give rows before its end */
    struct tv_arena *arenas; /* one each, so that threads can open them at once */
    struct tv_archive_cache archives;
    /* Parquet, which may come in thousands of files, takes nothing from its arena in parallel once it is
     * open. */
    struct tv_arena *worker_arenas;
};

static void close_inputs(void *argument)
{
    struct inputs *const inputs = argument;
    tv_archive_cache_release(&inputs->archives);
    for (size_t i = 0; i < inputs->count; i++) {
        struct tv_reader *const reader = inputs->opened[i].reader;
        if (reader) reader->class->close(reader);
        tv_arena_release(&inputs->arenas[i]);
        if (inputs->opened[i].input != inputs->options.input) tv_input_close(inputs->opened[i].input);
    }
    for (size_t i = 0; i < inputs->context->settings.n_threads; i++)
        tv_arena_release(&inputs->worker_arenas[i]);
}

static bool are_many(const struct inputs *inputs)
{
    return inputs->count > 1 || inputs->options.is_one_of_many;
}

/* Text that will be held anyway is held at once if there are several inputs, so that they unpack side by side
 * and give back their descriptors. A schema spares an input that, unless the levels of a factor must be
 * found. */
static bool must_hold(const struct inputs *inputs, const struct tv_format *format)
{
    const struct tv_schema_file *const file = inputs->options.schema_file;
    if (format->typed || inputs->options.infer.given || inputs->options.rows.given) return false;
    for (size_t i = 0; file && i < file->names->n_fields; i++)
        if (file->declarations[i].id == TV_FACTOR) return true;
    return !file && are_many(inputs) && !inputs->context->settings.unpacks_late;
}

static tv_status open_input(void *argument, size_t index, size_t worker, struct tv_error *err)
{
    struct inputs *const inputs = argument;
    const struct tv_read_options *const options = &inputs->options;
    struct tv_opened *const opened = &inputs->opened[index];
    const struct tv_format *format = NULL;
    struct tv_reader *reader = NULL;
    opened->input = options->input;
    if (!opened->input && tv_input_open(inputs->context, inputs->paths->at[index], options->encoding,
                                        &opened->input, err) != TV_OK)
        return tv_explain_unlisted(inputs->paths->at[index], err);
    const char *name = NULL;
    TV_TRY(tv_archive_enter(inputs->context, &inputs->archives, options, &opened->input, &name, err));
    if (inputs->count > 1 && !tv_input_is_live(opened->input)) {
        const char *bytes = NULL;
        size_t n_bytes = 0;
        TV_TRY(tv_input_peek(opened->input, 1, &bytes, &n_bytes, err));
        inputs->is_empty[index] = n_bytes == 0;
    }
    TV_TRY(inputs->is_empty[index] ? tv_format_named("json", &format, err)
                                   : tv_detect_format(opened->input, name, options, &format, err));
    if (!format->needs_end) inputs->can_be_live = true;
    if (must_hold(inputs, format)) TV_TRY(tv_input_hold(opened->input, err));
    struct tv_arena *const arena = format->open_reader == tv_parquet_open_reader
                                       ? &inputs->worker_arenas[worker]
                                       : &inputs->arenas[index];
    /* Huge pages spare a large folder most of its page faults. */
    if (arena != &inputs->arenas[index] &&
        inputs->count / inputs->context->settings.n_threads >= FILES_PER_HUGE_PAGE)
        TV_NEED(tv_arena_expect(arena, TV_HUGE_PAGE_BYTES * 3 / 2), err);
    TV_TRY(format->open_reader(inputs->context, arena, opened->input, options, &reader, err));
    opened->reader = reader;
    if (are_many(inputs)) tv_input_rest(opened->input);
    return TV_OK;
}

/* A log that was just rotated has no records, and neither JSON nor lines have a header to show for them. */
static tv_status check_empty_files(const struct inputs *inputs, struct tv_error *err)
{
    bool has_log = false;
    for (size_t i = 0; i < inputs->count; i++)
        has_log |= !inputs->is_empty[i] && (tv_reader_is_json(inputs->opened[i].reader) ||
                                            tv_reader_has_layout(inputs->opened[i].reader));
    for (size_t i = 0; i < inputs->count; i++) {
        if (!inputs->is_empty[i]) continue;
        if (!has_log) return tv_refuse_empty(inputs->opened[i].input, err);
        tv_note(inputs->context, "%s is empty, and adds no rows", tv_input_name(inputs->opened[i].input));
    }
    return TV_OK;
}

static tv_status check_options(const struct inputs *inputs, struct tv_error *err)
{
    unsigned kinds = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct tv_reader *const reader = inputs->opened[i].reader;
        kinds |= tv_reader_is_sheet(reader)     ? TV_SHEET_INPUT
                 : tv_reader_has_layout(reader) ? TV_LAID_OUT_INPUT
                 : tv_reader_is_csv(reader)     ? TV_DELIMITED_INPUT
                 : reader->is_text              ? TV_JSON_INPUT
                                                : 0;
    }
    if (inputs->options.live && !inputs->can_be_live) {
        tv_fail(err, TV_ERR_USAGE, "--live does not apply to %s, which has no rows before it is whole",
                tv_input_name(inputs->opened[0].input));
        return tv_hint(err, "leave it out for Parquet and workbooks");
    }
    const char *const option = tv_read_option_unused(&inputs->options, kinds);
    if (!option) return TV_OK;
    tv_fail(err, TV_ERR_USAGE, "%s does not apply to %s, which is %s", option,
            tv_input_name(inputs->opened[0].input),
            kinds & TV_DELIMITED_INPUT  ? "delimited text"
            : kinds & TV_LAID_OUT_INPUT ? "read line by line"
            : kinds & TV_SHEET_INPUT    ? "a workbook"
            : kinds                     ? "JSON"
                                        : "a table with types");
    return tv_hint(err, "give it to the tool that reads that file, as in <(tv-read %s ... FILE)", option);
}

/* Text shows its lists on opening. Those of other inputs are checked as they are retyped. */
static tv_status check_lists(struct tv_arena *arena, const struct inputs *inputs, struct tv_error *err)
{
    const struct tv_schema_file *const file = inputs->options.schema_file;
    bool has_list = false;
    for (size_t i = 0; file && i < file->names->n_fields; i++)
        has_list |= file->declarations[i].is_list;
    for (size_t i = 0; has_list && i < inputs->count; i++) {
        const struct tv_reader *const reader = inputs->opened[i].reader;
        if (!reader->is_text) continue;
        const struct tv_declaration *declarations = NULL;
        TV_TRY(tv_declare(arena, &inputs->options, reader->schema, &declarations, err));
        for (size_t c = 0; c < reader->schema->n_fields; c++) {
            const struct tv_field *const field = &reader->schema->fields[c];
            if (declarations[c].is_list && !field->text.list &&
                !(reader->is_all_null && reader->is_all_null[c]))
                return tv_declare_fail_list(field->name, tv_input_name(inputs->opened[i].input), err);
        }
    }
    return TV_OK;
}

static tv_status check_paths(const struct tv_strings *paths, struct tv_error *err)
{
    size_t n_standard = 0;
    for (size_t i = 0; i < paths->count; i++)
        n_standard += strcmp(paths->at[i], "-") == 0;
    return n_standard > 1 ? tv_fail(err, TV_ERR_USAGE, "standard input can be read only once") : TV_OK;
}

static uint64_t count_file_bytes(const struct inputs *inputs)
{
    uint64_t n_bytes = 0;
    for (size_t i = 0; i < inputs->count; i++)
        if (__builtin_add_overflow(n_bytes, tv_input_file_bytes(inputs->opened[i].input), &n_bytes))
            return UINT64_MAX;
    return n_bytes;
}

tv_status tv_reader_open(struct tv_context *context, struct tv_arena *arena, const struct tv_strings *paths,
                         const struct tv_read_options *options, struct tv_reader **out, struct tv_error *err)
{
    TV_TRY(check_paths(paths, err));
    struct inputs *const inputs = TV_NEW(arena, struct inputs);
    TV_NEED(inputs, err);
    *inputs = (struct inputs){.context = context,
                              .paths = paths,
                              .count = paths->count,
                              .options = *options,
                              .archives.lock = PTHREAD_MUTEX_INITIALIZER,
                              .opened = tv_arena_array(arena, paths->count, sizeof *inputs->opened),
                              .is_empty = tv_arena_array(arena, paths->count, sizeof *inputs->is_empty),
                              .arenas = tv_arena_array(arena, paths->count, sizeof *inputs->arenas),
                              .worker_arenas =
                                  tv_arena_array(arena, context->settings.n_threads, sizeof *inputs->arenas)};
    TV_NEED(inputs->opened && inputs->is_empty && inputs->arenas && inputs->worker_arenas &&
                tv_arena_defer(arena, close_inputs, inputs),
            err);
    if (options->schema_path)
        TV_TRY(tv_schema_file_read(context, arena, options->schema_path, &inputs->options.schema_file, err));
    TV_TRY(tv_read_options_settle_nulls(arena, &inputs->options.nulls, err));
    if (options->live) context->settings.batch_rows = TV_MIN(context->settings.batch_rows, LIVE_BATCH_ROWS);
    if (options->live && !options->infer.given) inputs->options.infer = (struct tv_count){true, 1};
    const struct tv_read_options of_all = inputs->options;
    struct tv_hive_keys keys = {0};
    if (options->operands.count > 0) TV_TRY(tv_hive_keys_find(arena, *paths, &keys, err));
    inputs->options.types_are_shared |= paths->count > 1 || keys.count > 0;
    TV_TRY(tv_parallel_for(context, paths->count, open_input, inputs, err));
    TV_TRY(check_empty_files(inputs, err));
    TV_TRY(check_options(inputs, err));
    TV_TRY(check_lists(arena, inputs, err));

    *out = inputs->opened[0].reader;
    const bool is_stack = are_many(inputs) || keys.count > 0 || options->source_column || options->share;
    if (is_stack) TV_TRY(tv_stack_open(context, arena, inputs->opened, *paths, keys, &of_all, out, err));
    (*out)->is_live |= options->live;
    (*out)->n_file_bytes = count_file_bytes(inputs);
    if (!tv_read_options_retype(options) || (is_stack && tv_stack_types_only_keys(*out))) return TV_OK;
    struct tv_retyping *const retyping = TV_NEW(arena, struct tv_retyping);
    TV_NEED(retyping, err);
    retyping->nulls = of_all.nulls;
    TV_TRY(tv_declare(arena, &of_all, (*out)->schema, &retyping->declarations, err));
    for (size_t i = 0; i < paths->count; i++)
        if (!inputs->opened[i].reader->is_text) (*out)->retyping = retyping;
    (*out)->resists_sharing |= (*out)->retyping != NULL;
    return (*out)->retyping ? TV_OK : tv_levels_open(arena, retyping->declarations, out, err);
}
