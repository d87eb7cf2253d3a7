#include "dataset/pipe.h"

#include "base/backchannel.h"
#include "base/handshake.h"
#include "base/parallel.h"
#include "value/calendar.h"
#include "value/parse.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

void tv_names_message(struct tv_bytes *out, const struct tv_context *context, const struct tv_schema *schema)
{
    tv_bytes_printf(out, "%" PRId64 "%c", context->clock_seconds, '\0');
    for (size_t i = 0; i < schema->n_fields; i++)
        tv_bytes_add(out, schema->fields[i].name, strlen(schema->fields[i].name) + 1);
}

static void adopt_clock(struct tv_context *context, const char *word)
{
    int64_t seconds = 0;
    if (context->is_clock_given || !tv_parse_int(word, strlen(word), &seconds) || seconds < 0 ||
        seconds / TV_SECONDS_PER_DAY > TV_LAST_DAY)
        return;
    context->clock_seconds = seconds;
    context->is_clock_given = true;
}

static tv_status read_names(struct tv_context *context, struct tv_arena *arena,
                            const struct tv_bytes *message, const struct tv_schema **out,
                            struct tv_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < message->size; i++)
        count += message->data[i] == '\0';
    const char *name = tv_arena_copy(arena, message->data, message->size, 1);
    struct tv_schema *const schema = tv_schema_new(arena, count);
    TV_NEED(name && (*out = schema), err);
    if (count > 0) adopt_clock(context, name);
    while (schema->n_fields + 1 < count) {
        name += strlen(name) + 1;
        tv_schema_add(schema, &(struct tv_field){.name = name, .nullable = true});
    }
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
        return read_names(context, arena, &message, &dataset->schema, err);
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
