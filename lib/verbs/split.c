#include "ops/split.h"
#include "format/template.h"
#include "verbs/verb.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILES ((size_t)100000)

struct split_args {
    const char *by;
    struct tv_count n_rows;
    const char *format;
};

static const struct tv_option options[] = {
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct split_args, by), "COLS", "write a file for each key"},
    {'n', "rows", TV_OPT_COUNT, offsetof(struct split_args, n_rows), "N", "write a file for every N rows"},
    {0, "to", TV_OPT_TEXT, offsetof(struct split_args, format), "FORMAT",
     "write this format, whatever the extension"},
    {0},
};

struct file {
    const char *path;
    struct tv_output *output;
};

struct splitting {
    struct tv_drain drain;
    const struct tv_lowering *lowering;
    const struct tv_format *format;
    struct tv_columns keys;
    struct tv_template template;
    /* Releasing the arena takes back every file that is not committed, and the folders made for those. */
    struct tv_arena arena;
    struct file *files;
    size_t n_files;
    size_t capacity;
};

static void remove_folder_if_empty(void *path)
{
    rmdir(path);
}

static tv_status make_folders(struct tv_arena *arena, const char *path, struct tv_error *err)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char *const folder = tv_arena_text(arena, path, (size_t)(slash - path));
        TV_NEED(folder, err);
        if (mkdir(folder, ACCESSPERMS) == 0)
            TV_NEED(tv_arena_defer(arena, remove_folder_if_empty, folder), err);
        else if (errno != EEXIST)
            return tv_fail_errno(err, "cannot make the folder \"%s\"", folder);
    }
    return TV_OK;
}

static const char *name_file(struct splitting *splitting, const struct tv_batch *batch, size_t row)
{
    const size_t n_fields = splitting->template.fields->n_fields;
    TV_AUTO_FREE union tv_cell *cells = tv_alloc(n_fields, sizeof *cells);
    TV_AUTO_FREE const union tv_cell **values = tv_alloc(n_fields, sizeof(union tv_cell *));
    if (!cells || !values) return NULL;
    cells[0].i64 = (int64_t)splitting->n_files + 1;
    values[0] = cells;
    for (size_t i = 0; i < splitting->keys.count; i++)
        values[i] = tv_vector_get(batch->columns[splitting->keys.at[i]], row, &cells[i]) ? &cells[i] : NULL;
    TV_AUTO_BYTES struct tv_bytes path = {0};
    tv_template_fill(&splitting->template, values, &path);
    return tv_bytes_keep(&path, &splitting->arena);
}

static void close_output(void *output)
{
    tv_output_close(output);
}

static tv_status open_file(void *state, const struct tv_batch *batch, size_t row, struct tv_output **out,
                           struct tv_error *err)
{
    struct splitting *const splitting = state;
    if (splitting->n_files == MAX_FILES) {
        tv_fail(err, TV_ERR_CAPACITY, "the table would make more than %zu files", MAX_FILES);
        return tv_hint(err, "split by a coarser key, or into longer parts");
    }
    const char *const path = name_file(splitting, batch, row);
    TV_NEED(path && tv_reserve(&splitting->files, &splitting->capacity, splitting->n_files + 1,
                               sizeof(struct file)),
            err);
    TV_TRY(make_folders(&splitting->arena, path, err));
    TV_TRY(tv_output_open(splitting->lowering->plan->context, path, out, err));
    TV_NEED(tv_arena_defer(&splitting->arena, close_output, *out), err);
    splitting->files[splitting->n_files++] = (struct file){path, *out};
    return TV_OK;
}

/* Computes the keys, and gives the fields that the template may name. */
static tv_status find_keys(struct splitting *splitting, const struct tv_exec *exec, struct tv_flow **flow,
                           struct tv_schema **fields, struct tv_error *err)
{
    const struct split_args *const args = splitting->lowering->invocation->args;
    struct tv_items items;
    struct tv_terms terms;
    TV_TRY(tv_lower_keys(splitting->lowering, args->by, &items, err));
    TV_TRY(tv_items_resolve(exec->arena, items, (*flow)->schema, &terms, err));
    TV_TRY(tv_terms_compute(exec, flow, terms, (struct tv_columns){0}, &splitting->keys, err));
    TV_NEED(*fields = tv_schema_new(exec->arena, terms.count + 1), err);
    for (size_t i = 0; i < terms.count; i++)
        tv_schema_add(*fields, &(*flow)->schema->fields[splitting->keys.at[i]])->name = terms.at[i].name;
    if (!args->by) tv_schema_add(*fields, &(struct tv_field){.name = "part", .type = {.id = TV_INT}});
    return TV_OK;
}

static tv_status split_flow(struct tv_drain *drain, const struct tv_exec *exec, struct tv_flow *flow,
                            const struct tv_history *history, struct tv_error *err)
{
    (void)history;
    struct splitting *const splitting = (struct splitting *)drain;
    const struct tv_invocation *const invocation = splitting->lowering->invocation;
    const struct split_args *const args = invocation->args;
    struct tv_split_request request = {.rows_per_part = args->by ? TV_ALL_ROWS : args->n_rows.value,
                                       .schema = flow->schema,
                                       .open_writer = splitting->format->open_writer,
                                       .open_output = open_file,
                                       .state = splitting};
    struct tv_schema *fields;
    TV_TRY(find_keys(splitting, exec, &flow, &fields, err));
    TV_TRY(tv_template_parse(exec->arena, invocation->operands.at[0], fields, &splitting->template, err));
    request.keys = splitting->keys;
    return tv_flow_split(exec, flow, &request, err);
}

static tv_status restart(struct tv_drain *drain, struct tv_error *err)
{
    (void)err;
    struct splitting *const splitting = (struct splitting *)drain;
    tv_arena_release(&splitting->arena);
    splitting->n_files = 0;
    return TV_OK;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct file *)a)->path, ((const struct file *)b)->path);
}

static tv_status commit_files(struct splitting *splitting, struct tv_error *err)
{
    struct file *const files = splitting->files;
    if (splitting->n_files == 0) {
        tv_note(splitting->lowering->plan->context, "the table has no rows, so no file was written");
        return TV_OK;
    }
    qsort(files, splitting->n_files, sizeof *files, compare_paths);
    for (size_t i = 1; i < splitting->n_files; i++) {
        if (compare_paths(&files[i - 1], &files[i]) != 0) continue;
        tv_fail(err, TV_ERR_USAGE, "two keys would share the file \"%s\"", files[i].path);
        return tv_hint(err, "put a / between the keys in the template");
    }
    for (size_t i = 0; i < splitting->n_files; i++)
        TV_TRY(tv_output_commit(files[i].output, err));
    return TV_OK;
}

static tv_status choose_format(const struct tv_invocation *invocation, const struct tv_format **out,
                               struct tv_error *err)
{
    const struct split_args *const args = invocation->args;
    if (args->format) return tv_format_named(args->format, out, err);
    *out = tv_format_of_path(invocation->operands.at[0]);
    if (*out) return TV_OK;
    tv_fail(err, TV_ERR_USAGE, "the template \"%s\" does not show a format", invocation->operands.at[0]);
    return tv_hint(err, "end it in .csv, .parquet, .tv or the like, or add --to FORMAT");
}

static tv_status run(const struct tv_lowering *lowering, const struct tv_node *root, struct tv_error *err)
{
    struct splitting splitting = {.drain = {.run = split_flow, .restart = restart}, .lowering = lowering};
    tv_status status = choose_format(lowering->invocation, &splitting.format, err);
    splitting.drain.ignores_nullable = status == TV_OK && !splitting.format->typed;
    if (status == TV_OK) status = tv_plan_run(lowering->plan, root, &splitting.drain, err);
    if (status == TV_OK) status = commit_files(&splitting, err);
    tv_arena_release(&splitting.arena);
    tv_free(splitting.files);
    if (status != TV_OK && err->stage == 0) err->stage = lowering->stage;
    return status;
}

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct split_args *const args = lowering->invocation->args;
    TV_TRY(tv_lower_operands(lowering, 1, 1, "a template for the files' names", err));
    if (args->n_rows.given == (args->by != NULL))
        return tv_fail(err, TV_ERR_USAGE, "give either --by COLS or --rows N");
    if (args->n_rows.given && args->n_rows.value == 0)
        return tv_fail(err, TV_ERR_USAGE, "--rows must be at least 1");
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
};
