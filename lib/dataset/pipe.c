#include "dataset/pipe.h"

#include "base/backchannel.h"
#include "base/handshake.h"
#include "base/parallel.h"
#include "column/shape.h"
#include "dataset/options.h"
#include "format/stream/records.h"
#include "value/calendar.h"
#include "value/parse.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* The columns that an unnest makes depend on the shape, so no step above it could be bound without that. */
static void add_lists(struct tv_bytes *out, const struct tv_schema *schema)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_schema *const lists = tv_schema_new(&arena, schema->n_fields);
    out->failed |= !lists;
    for (size_t i = 0; lists && i < schema->n_fields; i++)
        if (tv_field_list(&schema->fields[i]))
            tv_schema_add(lists, &(struct tv_field){schema->fields[i].name,
                                                    {.id = TV_STR},
                                                    .nullable = true,
                                                    .text.list = schema->fields[i].text.list});
    if (lists && lists->n_fields > 0) tv_schema_frame_add(out, lists, false, &(struct tv_history){0});
}

void tv_names_message(struct tv_bytes *out, const struct tv_context *context, const struct tv_schema *schema)
{
    TV_AUTO_BYTES struct tv_bytes lists = {0};
    add_lists(&lists, schema);
    out->failed |= lists.failed;
    tv_bytes_printf(out, "%" PRId64 " %zu%c", context->clock_seconds, lists.size, '\0');
    for (size_t i = 0; i < schema->n_fields; i++)
        tv_bytes_add(out, schema->fields[i].name, strlen(schema->fields[i].name) + 1);
    if (lists.size > 0) tv_bytes_add(out, lists.data, lists.size);
}

static void adopt_clock(struct tv_context *context, const char *word)
{
    int64_t seconds = 0;
    if (context->is_clock_given || !tv_parse_int(word, strcspn(word, " "), &seconds) || seconds < 0 ||
        seconds / TV_SECONDS_PER_DAY > TV_LAST_DAY)
        return;
    context->clock_seconds = seconds;
    context->is_clock_given = true;
}

/* The size of the frame at the end of a message, or 0. */
static size_t count_list_bytes(const char *message, size_t n_bytes)
{
    const size_t n_first = strnlen(message, n_bytes);
    const char *const space = memchr(message, ' ', n_first);
    int64_t count = 0;
    const bool is_sound = space && tv_parse_int(space + 1, (size_t)(message + n_first - space) - 1, &count) &&
                          count > (int64_t)sizeof(struct tv_frame_header) &&
                          (uint64_t)count < n_bytes - n_first;
    return is_sound ? (size_t)count : 0;
}

static tv_status read_lists(struct tv_arena *arena, char *frame, size_t n_bytes, struct tv_schema *schema,
                            struct tv_error *err)
{
    const struct tv_bytes head = {.data = frame + sizeof(struct tv_frame_header),
                                  .size = n_bytes - sizeof(struct tv_frame_header)};
    const struct tv_schema *lists = NULL;
    TV_TRY(tv_schema_frame_read(arena, &head, "the pipe", &lists, &(struct tv_history){0}, err));
    for (size_t i = 0, next = 0; i < schema->n_fields && next < lists->n_fields; i++)
        if (strcmp(schema->fields[i].name, lists->fields[next].name) == 0)
            schema->fields[i] = lists->fields[next++];
    return TV_OK;
}

static tv_status read_names(struct tv_context *context, struct tv_arena *arena,
                            const struct tv_bytes *message, struct tv_dataset *dataset, struct tv_error *err)
{
    char *const words = tv_arena_copy(arena, message->data, message->size, 1);
    TV_NEED(words, err);
    const size_t n_list_bytes = count_list_bytes(words, message->size),
                 n_word_bytes = message->size - n_list_bytes;
    size_t count = 0;
    for (size_t i = 0; i < n_word_bytes; i++)
        count += words[i] == '\0';
    struct tv_schema *const schema = tv_schema_new(arena, count);
    TV_NEED(dataset->schema = schema, err);
    if (count > 0) adopt_clock(context, words);
    for (const char *name = words; schema->n_fields + 1 < count;) {
        name += strlen(name) + 1;
        tv_schema_add(schema, &(struct tv_field){.name = name, .nullable = true});
    }
    if (n_list_bytes > 0 && !tv_read_options_retype(&dataset->options))
        TV_TRY(read_lists(arena, words + n_word_bytes, n_list_bytes, schema, err));
    return tv_schema_check_names(schema, err);
}

/* Whether it is a pipe, and would give the columns of a stream in it under their own names. */
static bool is_plain_pipe(const struct tv_dataset *dataset)
{
    const struct tv_read_options *const options = &dataset->options;
    if (dataset->paths.count != 1 || options->source_column || options->share || options->encoding ||
        options->from)
        return false;
    struct stat info;
    const char *const path = dataset->paths.at[0];
    return !(strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &info) : stat(path, &info)) &&
           S_ISFIFO(info.st_mode);
}

static void hang_up(struct tv_dataset *dataset)
{
    if (dataset->backchannel >= 0) close(dataset->backchannel);
    dataset->backchannel = -1;
}

static void close_pipe(void *argument)
{
    struct tv_dataset *const dataset = argument;
    tv_input_close(dataset->options.input);
    hang_up(dataset);
}

tv_status tv_dataset_hear_names(struct tv_context *context, struct tv_arena *arena,
                                struct tv_dataset *dataset, struct tv_error *err)
{
    if (dataset->reader || dataset->options.input || !is_plain_pipe(dataset)) return TV_OK;
    TV_NEED(tv_arena_defer(arena, close_pipe, dataset), err);
    TV_TRY(tv_input_open(context, dataset->paths.at[0], NULL, &dataset->options.input, err));
    TV_TRY(tv_input_greet(dataset->options.input, &dataset->backchannel, err));
    if (dataset->backchannel < 0) return TV_OK;
    TV_AUTO_BYTES struct tv_bytes message = {0};
    if (tv_backchannel_receive(dataset->backchannel, &message, TV_WAIT_FOREVER) == TV_DELIVERED)
        return read_names(context, arena, &message, dataset, err);
    TV_NEED(!message.failed, err);
    hang_up(dataset);
    return TV_OK;
}

void tv_dataset_send_demand(struct tv_dataset *dataset, const struct tv_bytes *demand)
{
    (void)tv_backchannel_send(dataset->backchannel, demand, TV_WAIT_FOREVER);
    hang_up(dataset);
    tv_share_cores();
}
