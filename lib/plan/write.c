/* Runs a plan into a file, a pipe or the terminal. */
#include "format/stream/stream.h"
#include "ops/ops.h"
#include "plan/run.h"

static tv_status format_of_stdout(const struct tv_output *output, struct tv_arena *arena,
                                  const struct tv_format **out, struct tv_error *err)
{
    size_t n_columns = 0;
    size_t n_lines = 0;
    TV_TRY(tv_format_named(tv_output_terminal(output, &n_columns, &n_lines) ? "table" : "tv", out, err));
    const char *const name = tv_output_redirected_name(output, arena);
    const struct tv_format *const named = name ? tv_format_of_path(name) : NULL;
    if (!named || named == *out) return TV_OK;
    const char *const base = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    tv_fail(err, TV_ERR_USAGE, "the output is the binary stream, but \"%s\" is named like %s", base,
            named->name);
    return tv_hint(err, "use -o %s in place of >, or add --to %s", base, named->name);
}

/* Chooses the format for an open output as the manual describes. */
static tv_status choose_format(const struct tv_destination *destination, const struct tv_output *output,
                               struct tv_arena *arena, const struct tv_format **out, struct tv_error *err)
{
    const char *const path =
        destination->path && strcmp(destination->path, "-") != 0 ? destination->path : NULL;
    if (destination->format) return tv_format_named(destination->format, out, err);
    *out = path ? tv_format_of_path(path) : NULL;
    if (*out) return TV_OK;
    if (destination->default_format) return tv_format_named(destination->default_format, out, err);
    if (!path) return format_of_stdout(output, arena, out, err);
    if (!tv_output_is_file(output)) return tv_format_named("tv", out, err);
    tv_fail(err, TV_ERR_USAGE, "the name \"%s\" does not show a format", path);
    return tv_hint(err, "end it in .csv, .parquet, .tv or the like, or add --to FORMAT");
}

struct writing {
    struct tv_drain drain;
    const struct tv_destination *destination;
    const struct tv_format *format;
    struct tv_output *output;
};

static tv_status write_flow(struct tv_drain *drain, const struct tv_exec *exec, struct tv_flow *flow,
                            const struct tv_history *history, struct tv_error *err)
{
    const struct writing *const writing = (const struct writing *)drain;
    const struct tv_destination *const destination = writing->destination;
    const struct tv_write_request request = {.context = exec->context,
                                             .arena = exec->arena,
                                             .schema = flow->schema,
                                             .options = &destination->options,
                                             .history = history,
                                             .output = writing->output,
                                             .stored =
                                                 destination->format || tv_output_is_file(writing->output),
                                             .trusted = destination->options.keep_hidden};
    /* The table counts the rows that it does not show. */
    if (destination->options.max_rows.given && writing->format->open_writer != tv_terminal_open_writer)
        TV_TRY(tv_flow_slice(exec, &flow, 0, destination->options.max_rows.value, err));
    return tv_flow_write(exec, flow, writing->format->open_writer, &request, err);
}

static tv_status restart(struct tv_drain *drain, struct tv_error *err)
{
    return tv_output_restart(((struct writing *)drain)->output, err);
}

static tv_status write_plan(struct tv_plan *plan, const struct tv_node *root, struct writing *writing,
                            struct tv_error *err)
{
    TV_TRY(choose_format(writing->destination, writing->output, plan->arena, &writing->format, err));
    const bool is_stream = writing->format->open_writer == tv_stream_open_writer;
    const bool is_private = tv_output_is_private(writing->output);
    writing->drain = (struct tv_drain){.run = write_flow,
                                       .restart = is_private ? restart : NULL,
                                       .origins = is_stream,
                                       .ignores_nullable = !writing->format->typed,
                                       .keep_hidden = is_stream && writing->destination->options.keep_hidden};
    const tv_status status = tv_plan_run(plan, root, &writing->drain, err);
    if (status == TV_OK) return tv_output_commit(writing->output, err);
    if (is_stream && !is_private && status != TV_OUTPUT_CLOSED && tv_output_size(writing->output) > 0)
        tv_stream_write_abort(writing->output, err);
    return status;
}

tv_status tv_plan_write(struct tv_plan *plan, const struct tv_node *root,
                        const struct tv_destination *destination, struct tv_error *err)
{
    struct writing writing = {.destination = destination};
    tv_status status = tv_output_open(plan->context, destination->path, &writing.output, err);
    if (status == TV_OK) status = write_plan(plan, root, &writing, err);
    tv_output_close(writing.output);
    if (status != TV_OK && err->stage == 0) err->stage = plan->commands.count;
    return status;
}
