#include "cli/run.h"

#include "cli/neighbour.h"
#include "dataset/archive.h"
#include "dataset/naming.h"
#include "exec/as_typed.h"
#include "exec/ops.h"
#include "format/csv/separator.h"
#include "format/stream/stream.h"
#include "plan/bind.h"

tv_status tv_plan_run(struct tv_plan *plan, const struct tv_node *root, struct tv_drain *drain,
                      struct tv_error *err)
{
    if (drain->keep_hidden) plan->optimizing = (struct tv_optimizing){.reads_all_rows = true};
    TV_TRY(tv_plan_prepare(plan, root, &root, err));
    return tv_plan_execute(plan, root, tv_plan_prepare, drain, err);
}

static const char *path_of(const struct tv_destination *destination)
{
    return destination->path && strcmp(destination->path, "-") != 0 ? destination->path : NULL;
}

bool tv_destination_names_stream(const struct tv_destination *destination)
{
    struct tv_error ignored;
    const struct tv_format *format = path_of(destination) ? tv_format_of_path(destination->path) : NULL;
    if (destination->format && tv_format_named(destination->format, &format, &ignored) != TV_OK) return false;
    return format && format->open_writer == tv_stream_open_writer;
}

/* Chooses the format for an open output as the manual describes. */
static tv_status choose_format(const struct tv_destination *destination, const struct tv_output *output,
                               const struct tv_format **out, struct tv_error *err)
{
    const char *const path = path_of(destination);
    if (destination->format) return tv_format_named(destination->format, out, err);
    *out = path ? tv_format_of_path(path) : NULL;
    if (*out) return TV_OK;
    if (destination->default_format) return tv_format_named(destination->default_format, out, err);
    size_t n_columns = 0;
    size_t n_lines = 0;
    if (!tv_output_is_private(output))
        return tv_format_named(tv_output_terminal(output, &n_columns, &n_lines) ? "table" : "tv", out, err);
    tv_fail(err, TV_ERR_USAGE, "the name \"%s\" does not show a format", path);
    return tv_hint(err, "end it in .csv, .parquet, .tv or the like, or add --to FORMAT");
}

static bool is_delimited(const struct tv_format *format)
{
    return format->open_writer == tv_csv_open_writer || format->open_writer == tv_tsv_open_writer;
}

/* Those of tv-write that the format would ignore are refused. */
static tv_status check_options(const struct tv_write_options *options, const struct tv_format *format,
                               struct tv_error *err)
{
    const bool has_cells =
        is_delimited(format) || !format->open_reader || format->open_writer == tv_lines_open_writer;
    const char *unused = NULL;
    if (options->null_text && !has_cells) unused = "--null";
    if (options->no_header && !has_cells) unused = "--no-header";
    if (options->separator && !is_delimited(format)) unused = "--sep";
    if (options->decimal_mark && !is_delimited(format)) unused = "--decimal";
    if (options->spreadsheet && !is_delimited(format)) unused = "--spreadsheet";
    if (!unused) return tv_format_check_compression(format, options->compression, err);
    tv_fail(err, TV_ERR_USAGE, "%s has no meaning for writing %s", unused, format->name);
    return tv_hint(err, "leave it out or, if it describes the input, give it to tv-read");
}

/* A .csv file may have any separator, but a .tsv file has tabs. */
static tv_status check_name(const struct tv_destination *destination, const struct tv_format *format,
                            const struct tv_output *output, struct tv_arena *arena, struct tv_error *err)
{
    const char *const path = path_of(destination);
    const char *written = format->name;
    const bool is_stream = format->open_writer == tv_stream_open_writer;
    /* Text that follows other bytes is a part of some larger document. */
    const char *const redirected =
        is_stream || tv_output_starts_file(output) ? tv_output_redirected_name(output, arena) : NULL;
    if (is_delimited(format) && destination->options.separator) {
        const struct tv_format *const named = tv_format_of_path(redirected ? redirected : path ? path : "");
        char separator = 0;
        TV_TRY(tv_separator_parse(destination->options.separator, &separator, err));
        written = separator == '\t' && named && named->open_writer == tv_tsv_open_writer ? "tsv" : "csv";
    }
    if (path) TV_TRY(tv_check_file_name(path, written, false, err));
    return redirected ? tv_check_file_name(redirected, written, true, err) : TV_OK;
}

struct writing {
    struct tv_drain drain;
    const struct tv_destination *destination;
    const struct tv_format *format;
    struct tv_output *output;
    const struct tv_schema *table; /* all its columns, if the next tool needs only some */
    bool reader_restarts;
    bool packs_lists;
};

static tv_status write_flow(struct tv_drain *drain, const struct tv_exec *exec, struct tv_flow *flow,
                            const struct tv_history *history, struct tv_error *err)
{
    const struct writing *const writing = (const struct writing *)drain;
    const struct tv_destination *const destination = writing->destination;
    if (writing->table) TV_TRY(tv_flow_pad(exec, &flow, writing->table, err));
    if (writing->reader_restarts && drain->types_are_guessed)
        TV_TRY(tv_stream_write_guess(writing->output, err));
    if (tv_format_takes_values(writing->format)) TV_TRY(tv_flow_read_values(exec, &flow, TV_USE_VALUE, err));
    const bool is_live = tv_flow_is_live(flow);
    const struct tv_write_request request = {.context = exec->context,
                                             .arena = exec->arena,
                                             .schema = flow->schema,
                                             .options = &destination->options,
                                             .history = history,
                                             .output = writing->output,
                                             .is_live = is_live,
                                             .stored = (destination->format && !is_live) ||
                                                       tv_output_is_file(writing->output),
                                             .trusted = destination->options.keep_hidden};
    /* The table counts the rows that it does not show. */
    if (destination->options.max_rows.given && writing->format->open_writer != tv_terminal_open_writer)
        TV_TRY(tv_flow_slice(exec, &flow, 0, destination->options.max_rows.value, err));
    if (writing->packs_lists) TV_TRY(tv_flow_pack_lists(exec, &flow, err));
    return tv_flow_write(exec, flow, writing->format->open_writer, &request, err);
}

static tv_status restart(struct tv_drain *drain, struct tv_error *err)
{
    const struct writing *const writing = (const struct writing *)drain;
    return (writing->reader_restarts ? tv_stream_write_restart : tv_output_restart)(writing->output, err);
}

/* Cuts the plan down to what the reader of the stream needs, if it says so. */
static tv_status meet_demand(struct tv_plan *plan, const struct tv_node **root, struct writing *writing,
                             struct tv_error *err)
{
    const struct tv_destination *const destination = writing->destination;
    if (!plan->takes_demand || destination->format || destination->options.keep_hidden ||
        destination->options.max_rows.given || !tv_output_can_greet(writing->output))
        return TV_OK;
    TV_TRY(tv_plan_bind(plan, *root, root, err));
    if (!(*root)->schema || tv_output_has_foreign_reader(writing->output)) return TV_OK;
    struct tv_demand demand;
    TV_TRY(tv_hear_demand(plan, writing->output, (*root)->schema, &demand, err));
    writing->table = demand.columns ? (*root)->schema : NULL;
    writing->reader_restarts = demand.can_restart;
    writing->packs_lists = demand.ignores_history; /* since that drops the hidden rows */
    writing->drain.restart = demand.can_restart ? restart : NULL;
    writing->drain.origins = !demand.ignores_origins;
    writing->drain.ignores_nullable = demand.ignores_nullable;
    plan->optimizing.ignores_history = demand.ignores_history;
    plan->optimizing.rewrites |= demand.rows.conditions.count > 0 || demand.rows.n_kept.given;
    return tv_demand_apply(plan, &demand, root, err);
}

static tv_status write_plan(struct tv_plan *plan, const struct tv_node *root, struct writing *writing,
                            struct tv_error *err)
{
    TV_TRY(choose_format(writing->destination, writing->output, &writing->format, err));
    if (writing->destination->default_format)
        TV_TRY(check_options(&writing->destination->options, writing->format, err));
    TV_TRY(check_name(writing->destination, writing->format, writing->output, plan->arena, err));
    if (path_of(writing->destination))
        TV_TRY(tv_archive_check_output(plan->context, writing->destination->path, err));
    TV_NEED(tv_output_extend_member(writing->output, writing->format->extensions[0]), err);
    const bool is_stream = writing->format->open_writer == tv_stream_open_writer;
    const bool is_private = tv_output_is_private(writing->output);
    writing->drain = (struct tv_drain){.run = write_flow,
                                       .restart = is_private ? restart : NULL,
                                       .origins = is_stream,
                                       .ignores_nullable = !writing->format->typed,
                                       .keep_hidden = is_stream && writing->destination->options.keep_hidden};
    plan->optimizing.ignores_history = !is_stream;
    tv_status status = is_stream ? meet_demand(plan, &root, writing, err) : TV_OK;
    if (status == TV_OK) status = tv_plan_run(plan, root, &writing->drain, err);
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
