#include "dataset/dataset.h"

#include "base/member.h"
#include "dataset/listing.h"

struct tv_dataset *tv_dataset_new(struct tv_arena *arena, struct tv_strings paths,
                                  const struct tv_read_options *options)
{
    paths.at = tv_arena_copy(arena, paths.at, paths.count, sizeof *paths.at);
    const struct tv_dataset dataset = {
        .paths = paths, .options = *options, .backchannel = -1, .n_bytes = UINT64_MAX};
    return paths.at ? tv_arena_copy(arena, &dataset, 1, sizeof dataset) : NULL;
}

tv_status tv_dataset_list(const struct tv_context *context, struct tv_arena *arena,
                          struct tv_strings operands, const struct tv_read_options *options,
                          struct tv_dataset **out, struct tv_error *err)
{
    struct tv_strings paths;
    bool expanded = false;
    TV_TRY(tv_list_files(context, arena, operands, &paths, &expanded, err));
    TV_NEED(*out = tv_dataset_new(arena, paths, options), err);
    if (!expanded && operands.count == 1) return TV_OK;
    TV_NEED(operands.at = tv_arena_copy(arena, operands.at, operands.count, sizeof *operands.at), err);
    (*out)->options.operands = operands;
    return TV_OK;
}

struct tv_strings tv_dataset_operands(const struct tv_dataset *dataset)
{
    return dataset->options.operands.count > 0 ? dataset->options.operands : dataset->paths;
}

static bool is_regular_file(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && tv_path_stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

tv_status tv_dataset_open(struct tv_context *context, struct tv_arena *arena, struct tv_dataset *dataset,
                          struct tv_error *err)
{
    if (dataset->reader) return TV_OK;
    struct tv_reader *reader = NULL;
    TV_TRY(tv_reader_open(context, arena, &dataset->paths, &dataset->options, &reader, err));
    dataset->n_bytes = reader->n_file_bytes;
    dataset->reader = reader;
    const char *const schema_path = dataset->options.schema_path;
    if (schema_path && !is_regular_file(schema_path)) dataset->n_bytes = UINT64_MAX;
    return TV_OK;
}

bool tv_dataset_is_files(const struct tv_dataset *dataset)
{
    if (dataset->n_bytes != UINT64_MAX) return true;
    for (size_t i = 0; i < dataset->paths.count; i++)
        if (!is_regular_file(dataset->paths.at[i])) return false;
    return !dataset->options.schema_path || is_regular_file(dataset->options.schema_path);
}

bool tv_dataset_reads_standard_input(const struct tv_dataset *dataset)
{
    for (size_t i = 0; i < dataset->paths.count; i++)
        if (strcmp(dataset->paths.at[i], "-") == 0) return true;
    return false;
}

uint64_t tv_path_bytes(const char *path)
{
    struct stat status;
    return tv_path_stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

struct tv_dataset_abilities tv_dataset_abilities(const struct tv_dataset *dataset)
{
    const struct tv_reader *const reader = dataset->reader;
    if (!reader || reader->retyping) return (struct tv_dataset_abilities){0};
    return (struct tv_dataset_abilities){.knows_types = !reader->is_text,
                                         .skips_rows = reader->has_zones,
                                         .fetches_rows = reader->fetches_rows && !dataset->options.share,
                                         .stops_early = !reader->is_text || dataset->options.rows.given};
}

bool tv_dataset_skips_files_by(const struct tv_dataset *dataset, size_t column)
{
    const struct tv_reader *const reader = dataset->reader;
    return reader && !reader->retyping && reader->by_input && reader->by_input[column];
}

struct tv_count tv_dataset_rows(const struct tv_dataset *dataset)
{
    return dataset->reader && !dataset->reader->is_text ? dataset->reader->n_rows : (struct tv_count){0};
}

uint64_t tv_dataset_estimate(const struct tv_dataset *dataset)
{
    if (!dataset->reader || dataset->n_bytes == UINT64_MAX) return UINT64_MAX;
    enum { BYTES_PER_VALUE = 6 };
    const struct tv_count n_rows = tv_dataset_rows(dataset);
    return n_rows.given ? n_rows.value
                        : dataset->n_bytes / (BYTES_PER_VALUE * TV_MAX(dataset->reader->schema->n_fields, 1));
}
