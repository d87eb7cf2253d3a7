#include "cli/verb.h"
#include "dataset/naming.h"
#include "exec/as_typed.h"
#include "exec/collect.h"
#include "plan/bind.h"
#include "plan/compute.h"
#include "render/plot/draw.h"

#include <strings.h>

#define USUAL_TEXT_BINS 20
#define USUAL_SVG_BINS 50

struct plot_args {
    const char *by;
    const char *title;
    struct tv_count bins;
    const char *path;
    const char *format;
};

static const struct tv_option options[] = {
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct plot_args, by), "COL", "draw a series for each value of COL"},
    {0, "title", TV_OPT_TEXT, offsetof(struct plot_args, title), "TEXT", "put TEXT above the plot"},
    {0, "bins", TV_OPT_COUNT, offsetof(struct plot_args, bins), "N", "give a histogram at most N bins"},
    {'o', "output", TV_OPT_FILE, offsetof(struct plot_args, path), "FILE",
     "write FILE, which ends in .svg or .txt"},
    {0, "to", TV_OPT_TEXT, offsetof(struct plot_args, format), "svg|text", "draw in this format"},
    {0},
};

/* The node gives the columns of a chart, in the order of their roles. Its list for each has one term, or
 * none. */
struct plot_spec {
    enum tv_chart_kind kind;
    bool has_role[TV_N_CHART_ROLES];
};
_Static_assert((size_t)TV_N_CHART_ROLES < TV_N_TERM_LISTS, "no role is taken for a result");

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    for (size_t role = 0; role < TV_N_CHART_ROLES; role++) {
        TV_TRY(tv_bind_keys(plan, &node->lists[role], node->inputs[0]->schema, err));
        if (node->lists[role].count <= 1) continue;
        tv_fail(err, TV_ERR_USAGE, "an axis or --by takes one column, not %zu", node->lists[role].count);
        return tv_hint(err, "tv-longer turns several columns into one, with a column of names for --by");
    }
    return TV_OK;
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.uses_named_columns = true, .lineage = TV_LINEAGE_SAME_ROW};
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct plot_spec *const spec = node->spec;
    struct tv_arena *const arena = build->exec->arena;
    size_t *const picked = tv_arena_array(arena, TV_N_CHART_ROLES, sizeof *picked);
    struct tv_schema *const schema = tv_schema_new(arena, TV_N_CHART_ROLES);
    TV_NEED(picked && schema, err);
    *out = build->inputs[0];
    for (size_t role = 0; role < TV_N_CHART_ROLES; role++) {
        const struct tv_terms terms = node->lists[role];
        struct tv_columns columns;
        TV_TRY(tv_terms_compute(build->exec, out, terms, (struct tv_columns){0}, &columns, err));
        if (role != TV_CHART_BY)
            TV_TRY(tv_flow_add_values(build->exec, out,
                                      role == TV_CHART_X && spec->kind == TV_CHART_BAR ? TV_USE_VALUE
                                                                                       : TV_USE_NUMBER,
                                      &columns, err));
        picked[role] = terms.count > 0 ? columns.at[0] : TV_NO_COLUMN;
        if (terms.count > 0)
            tv_schema_add(schema, &(*out)->schema->fields[picked[role]])->name = terms.at[0].name;
        else
            tv_schema_add(schema, &(struct tv_field){.name = "", .nullable = true});
    }
    return tv_flow_pick(build->exec, out, (struct tv_columns){TV_N_CHART_ROLES, picked}, schema, err);
}

static const struct tv_node_class plot_node = {
    .name = "plot", .bind = bind, .traits = traits, .build = build};

static tv_status parse_kind(const char *word, enum tv_chart_kind *kind, struct tv_error *err)
{
    static const char *const names[] = {[TV_CHART_HIST] = "hist",
                                        [TV_CHART_BAR] = "bar",
                                        [TV_CHART_LINE] = "line",
                                        [TV_CHART_SCATTER] = "scatter"};
    for (*kind = TV_CHART_HIST; *kind < TV_COUNT(names); ++*kind)
        if (strcmp(word, names[*kind]) == 0) return TV_OK;
    tv_fail(err, TV_ERR_USAGE, "no kind of plot is called %s", tv_quote_text(word).text);
    return tv_hint(err, "use hist X, bar X Y, line X Y or scatter X Y");
}

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct tv_invocation *const invocation = lowering->invocation;
    const struct plot_args *const args = invocation->args;
    struct plot_spec spec = {0};
    lowering->invocation->common.destination.path = args->path;
    TV_TRY(tv_lower_operands(lowering, 1, SIZE_MAX, "a kind of plot", err));
    TV_TRY(parse_kind(invocation->operands.at[0], &spec.kind, err));
    const size_t n_axes = spec.kind == TV_CHART_HIST ? 1 : 2;
    TV_TRY(tv_lower_operands(lowering, 1 + n_axes, 1 + n_axes,
                             n_axes == 1 ? "a column" : "columns for X and Y", err));
    if (args->bins.given &&
        (spec.kind != TV_CHART_HIST || args->bins.value < 2 || args->bins.value > TV_MAX_BARS))
        return tv_fail(err, TV_ERR_USAGE, "--bins is for hist, and takes 2 to %d", TV_MAX_BARS);

    const char *const texts[TV_N_CHART_ROLES] = {invocation->operands.at[1],
                                                 n_axes > 1 ? invocation->operands.at[2] : NULL, args->by};
    struct tv_term *const terms = tv_arena_array(lowering->arena, TV_N_CHART_ROLES, sizeof *terms);
    struct tv_node plot = {.class = &plot_node, .spec = &spec};
    TV_NEED(terms, err);
    for (size_t role = 0; role < TV_N_CHART_ROLES; role++) {
        if (texts[role])
            TV_TRY(
                tv_term_parse_key(lowering->arena, texts[role], &invocation->arguments, &terms[role], err));
        spec.has_role[role] = texts[role] != NULL;
        plot.lists[role] = (struct tv_terms){spec.has_role[role], &terms[role]};
    }
    return tv_lower_step(lowering, plot, sizeof spec, out, err);
}

struct plotting {
    struct tv_drain drain;
    const struct plot_args *args;
    const struct plot_spec *spec;
    struct tv_output *output;
    bool is_svg;
    struct tv_bytes picture;
};

struct chart_sink {
    struct tv_sink base;
    struct tv_chart chart;
};

static tv_status add_in_order(struct tv_sink *sink, struct tv_sink_output *output, struct tv_error *err)
{
    return tv_chart_add(&((struct chart_sink *)sink)->chart, &output->batch, err);
}

static tv_status draw_flow(struct plotting *plotting, const struct tv_exec *exec, struct tv_flow *flow,
                           struct chart_sink *sink, struct tv_error *err)
{
    struct tv_chart *const chart = &sink->chart;
    TV_TRY(tv_chart_init(chart, err));
    TV_TRY(tv_flow_run(exec, flow, &sink->base, err));
    TV_TRY(tv_chart_finish(chart, err));
    TV_TRY(plotting->is_svg
               ? tv_chart_draw_svg(chart, &plotting->picture, err)
               : tv_chart_draw_text(chart, tv_window_of(plotting->output), &plotting->picture, err));
    TV_NEED(!plotting->picture.failed, err);
    return TV_OK;
}

static tv_status plot_flow(struct tv_drain *drain, const struct tv_exec *exec, struct tv_flow *flow,
                           const struct tv_history *history, struct tv_error *err)
{
    static const struct tv_sink_class sink_class = {.consume = tv_consume_unchanged, .deliver = add_in_order};
    struct plotting *const plotting = (struct plotting *)drain;
    const struct plot_args *const args = plotting->args;
    const size_t usual_bins = plotting->is_svg ? USUAL_SVG_BINS : USUAL_TEXT_BINS;
    (void)history;
    struct chart_sink sink = {
        .base.class = &sink_class,
        .chart = {.context = exec->context,
                  .kind = plotting->spec->kind,
                  .fields = flow->schema->fields,
                  .title = args->title,
                  .max_bins = args->bins.given ? args->bins.value : usual_bins},
    };
    for (size_t role = 0; role < TV_N_CHART_ROLES; role++)
        if (plotting->spec->has_role[role]) sink.chart.names[role] = flow->schema->fields[role].name;
    const tv_status status = draw_flow(plotting, exec, flow, &sink, err);
    tv_chart_release(&sink.chart);
    return status;
}

static tv_status restart(struct tv_drain *drain, struct tv_error *err)
{
    (void)err;
    ((struct plotting *)drain)->picture.size = 0;
    return TV_OK;
}

static bool has_extension(const char *path, const char *extension)
{
    const char *const dot = path ? strrchr(path, '.') : NULL;
    return dot && strcasecmp(dot + 1, extension) == 0;
}

static tv_status choose_format(struct plotting *plotting, struct tv_arena *arena, struct tv_error *err)
{
    const char *const format = plotting->args->format;
    const char *const path = plotting->args->path;
    if (format && strcmp(format, "svg") != 0 && strcmp(format, "text") != 0)
        return tv_fail(err, TV_ERR_USAGE, "--to takes svg or text, not %s", tv_quote_text(format).text);
    const char *const redirected = tv_output_redirected_name(plotting->output, arena);
    const char *const name = redirected ? redirected : path;
    plotting->is_svg = format ? strcmp(format, "svg") == 0 : has_extension(name, "svg");
    if (!format && !plotting->is_svg && !has_extension(path, "txt") &&
        tv_output_is_private(plotting->output)) {
        tv_fail(err, TV_ERR_USAGE, "the name \"%s\" does not show a format for a plot", path);
        return tv_hint(err, "end it in .svg or .txt, or add --to");
    }
    if (!name || (redirected && !tv_output_starts_file(plotting->output))) return TV_OK;
    return tv_check_file_name(name, plotting->is_svg ? "svg" : "text", redirected != NULL, err);
}

static tv_status plot_plan(struct plotting *plotting, const struct tv_lowering *lowering,
                           const struct tv_node *root, struct tv_error *err)
{
    TV_TRY(tv_output_open(lowering->plan->context, plotting->args->path, &plotting->output, err));
    TV_TRY(choose_format(plotting, lowering->arena, err));
    lowering->plan->optimizing.ignores_history = true;
    TV_TRY(tv_plan_run(lowering->plan, root, &plotting->drain, err));
    TV_TRY(tv_output_write(plotting->output, plotting->picture.data, plotting->picture.size, err));
    return tv_output_commit(plotting->output, err);
}

static tv_status run(const struct tv_lowering *lowering, const struct tv_node *root, struct tv_error *err)
{
    struct plotting plotting = {
        .drain = {.run = plot_flow, .restart = restart, .ignores_nullable = true},
        .args = lowering->invocation->args,
        .spec = root->spec,
    };
    const tv_status status = plot_plan(&plotting, lowering, root, err);
    tv_output_close(plotting.output);
    tv_bytes_release(&plotting.picture);
    if (status != TV_OK && err->stage == 0) err->stage = lowering->stage;
    return status;
}

const struct tv_verb tv_verb_plot = {
    .command = {.name = "tv-plot",
                .summary = "draw a histogram, bars, lines or points",
                .usage = "hist X|bar X Y|line X Y|scatter X Y [--by COL]",
                .example = "tv-plot bar region units -i sales.csv",
                .options = options,
                .args_size = sizeof(struct plot_args),
                .shared = TV_TAKES_INPUT | TV_TAKES_TYPES | TV_TAKES_ARGS,
                .operands = TV_COLUMN_OPERANDS},
    .lower = lower,
    .run = run,
};
