/* Planning without running: the rewritten text, or its explanation. */
#include "plan/bind.h"
#include "plan/explain.h"
#include "plan/spell.h"
#include "tv-plan/planner.h"

struct previewer {
    struct tv_tool *tool;
    const struct tv_script *script;
    struct tv_edits edits;
    struct tv_bytes *out;
    struct tv_error *err;
};

/* Neighbours in a run whose words need no shell. */
struct stretch {
    struct tv_pipeline pipeline; /* without its redirections */
    const struct tv_shell_command *first;
    enum tv_access access;
};

static const struct tv_shell_command *command_at(const struct tv_shell_command *command, size_t index)
{
    while (index-- > 0)
        command = command->next;
    return command;
}

static void add_span(struct tv_bytes *out, const struct tv_script *script, struct tv_text_span span)
{
    tv_bytes_add(out, script->text + span.start, span.end - span.start);
}

/* Some stages as a plan of their own. */
struct part_plan {
    struct tv_plan *plan;
    const struct tv_node *bound;
    const struct tv_node *optimized;
};

/* `piped` has the columns that an earlier stage gives, if there is one and they are known. */
static tv_status bind_part(const struct previewer *previewer, struct tv_pipeline *part, enum tv_access access,
                           const struct tv_node *piped, struct part_plan *out)
{
    struct tv_tool *const tool = previewer->tool;
    struct tv_rule_log *const log = TV_NEW(&tool->arena, struct tv_rule_log);
    TV_NEED(log && (out->plan = TV_NEW(&tool->arena, struct tv_plan)), previewer->err);
    *out->plan =
        (struct tv_plan){.context = &tool->context, .arena = &tool->arena, .access = access, .log = log};
    TV_TRY(tv_pipeline_lower(out->plan, part, piped, previewer->err));
    tv_planner_allow_rewrites(out->plan, part);
    const struct tv_planner_args *const args = previewer->tool->invocation.args;
    out->plan->optimizing.for_jobs = args->cluster.on != NULL;
    if (tv_plan_bind(out->plan, tv_pipeline_last(part)->node, &out->bound, previewer->err) == TV_OK)
        return TV_OK;
    return tv_pipeline_blame(part, previewer->err);
}

static tv_status optimize_part(const struct previewer *previewer, const struct tv_pipeline *part,
                               struct part_plan *plan)
{
    if (tv_plan_optimize(plan->plan, plan->bound, &plan->optimized, previewer->err) == TV_OK) return TV_OK;
    return tv_pipeline_blame(part, previewer->err);
}

static tv_status explain_part(const struct previewer *previewer, const struct tv_pipeline *part,
                              struct part_plan *plan)
{
    const struct tv_planner_args *const args = previewer->tool->invocation.args;
    plan->plan->optimizing.ignores_history =
        !args->cluster.on &&
        !tv_destination_names_stream(&tv_pipeline_last(part)->lowering.invocation->common.destination);
    TV_TRY(optimize_part(previewer, part, plan));
    tv_plan_explain(previewer->out, plan->bound, plan->optimized, plan->plan->log);
    if (!args->cluster.on || plan->plan->access == TV_OPENS_NOTHING) return TV_OK;
    const struct tv_cluster cluster = tv_planner_cluster(previewer->tool, plan->plan, part, plan->optimized);
    return tv_cluster_explain(&cluster, previewer->out, previewer->err);
}

static tv_status print_jobs(const struct previewer *previewer, const char *text)
{
    struct tv_pipeline pipeline;
    TV_TRY(tv_pipeline_parse(&previewer->tool->arena, text, &pipeline, previewer->err));
    if (pipeline.input || pipeline.output)
        return tv_fail(previewer->err, TV_ERR_USAGE,
                       "jobs are printed only with -i and -o in place of < and >");
    struct part_plan plan;
    TV_TRY(bind_part(previewer, &pipeline, TV_OPENS_FILES, NULL, &plan));
    TV_TRY(optimize_part(previewer, &pipeline, &plan));
    const struct tv_cluster cluster =
        tv_planner_cluster(previewer->tool, plan.plan, &pipeline, plan.optimized);
    return tv_cluster_print(&cluster, previewer->out, previewer->err);
}

/* For each stage, the settings that its commands are to keep. */
static tv_status list_settings(struct tv_arena *arena, const struct tv_pipeline *part, const char ***out,
                               struct tv_error *err)
{
    TV_NEED(*out = tv_arena_array(arena, part->n_numbered, sizeof(char *)), err);
    for (size_t i = 0; i < part->n_numbered; i++) {
        const struct tv_common *const common = &part->numbered[i]->lowering.invocation->common;
        TV_AUTO_BYTES struct tv_bytes words = {0};
        tv_shell_option(&words, "-j", common->threads);
        tv_shell_option(&words, "--memory", common->memory);
        if (common->quiet) tv_bytes_add_text(&words, " -q");
        TV_NEED((*out)[i] = tv_bytes_keep(&words, arena), err);
    }
    return TV_OK;
}

/* Puts a rewritten plan in the place of its commands, unless no commands can say it. */
static tv_status replace_commands(struct previewer *previewer, const struct tv_shell_command *first,
                                  const struct tv_pipeline *part, const struct part_plan *plan)
{
    struct tv_arena *const arena = &previewer->tool->arena;
    const struct tv_shell_command *const last = command_at(first, part->n_stages - 1);
    const char **settings = NULL;
    TV_TRY(list_settings(arena, part, &settings, previewer->err));
    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_shell_option(&text, "<", first->input ? first->input->literal : NULL);
    tv_bytes_add_char(&text, ' ');
    const tv_status status = tv_plan_spell(&text, plan->plan, plan->optimized, settings, previewer->err);
    if (status != TV_OK) return status == TV_ERR_UNSUPPORTED ? TV_OK : status;
    const struct tv_destination *const to = &tv_pipeline_last(part)->lowering.invocation->common.destination;
    tv_shell_option(&text, "--to", to->format);
    tv_shell_option(&text, "-o", to->path);
    tv_shell_option(&text, ">", last->output ? last->output->literal : NULL);
    const char *const kept = tv_bytes_keep(&text, arena);
    TV_NEED(kept, previewer->err);
    return tv_edits_add(arena, &previewer->edits, (struct tv_text_span){first->span.start, last->span.end},
                        kept + 1, previewer->err);
}

static bool can_be_spelled(const struct tv_stage *stage, struct tv_nodes nodes)
{
    for (size_t w = 0; w < stage->words.count; w++)
        for (size_t i = 0; stage->sides[w] && i < stage->sides[w]->n_stages; i++)
            if (!can_be_spelled(&stage->sides[w]->stages[i], nodes)) return false;
    for (size_t i = 0; i < nodes.count; i++)
        if (nodes.at[i]->stage == stage->lowering.stage && !tv_node_has_spelling(nodes.at[i])) return false;
    return !stage->verb->run && !stage->lowering.invocation->common.destination.default_format;
}

/* A scan for what a stage that stays as typed pipes on. */
static tv_status pipe_from(struct tv_arena *arena, const struct tv_stage *stage, struct tv_nodes nodes,
                           const struct tv_node **out, struct tv_error *err)
{
    const char *path = "-";
    struct tv_dataset *const dataset =
        tv_dataset_new(arena, (struct tv_strings){1, &path}, &(struct tv_read_options){0});
    for (size_t i = 0; dataset && i < nodes.count; i++)
        if (nodes.at[i]->stage == stage->node->stage) dataset->schema = nodes.at[i]->schema;
    return tv_scan_new(arena, dataset, 0, out, err);
}

static bool any_fired(const struct tv_rule_log *log)
{
    for (size_t i = 0; i < log->count; i++)
        if (log->at[i].fired) return true;
    return false;
}

/* A stage that only its own verb can say stays as typed, and the stages on each side of it are rewritten. */
static tv_status rewrite_part(struct previewer *previewer, const struct tv_shell_command *commands,
                              const struct tv_pipeline *part, const struct part_plan *whole)
{
    struct tv_arena *const arena = &previewer->tool->arena;
    struct tv_nodes nodes = {0};
    TV_NEED(tv_node_list(arena, whole->bound, &nodes), previewer->err);
    for (size_t first = 0, end = 0; first < part->n_stages && whole->plan->optimizing.rewrites;
         first = ++end) {
        while (end < part->n_stages && can_be_spelled(&part->stages[end], nodes))
            end++;
        if (end == first) continue;
        const struct tv_node *piped = NULL;
        if (first > 0) TV_TRY(pipe_from(arena, &part->stages[first - 1], nodes, &piped, previewer->err));
        struct tv_pipeline piece = tv_pipeline_part(part, first, end - first);
        struct part_plan plan;
        TV_TRY(bind_part(previewer, &piece, whole->plan->access, piped, &plan));
        plan.plan->optimizing.for_commands = true;
        plan.plan->optimizing.for_plain_sh = !strstr(previewer->script->text, "<(");
        TV_TRY(optimize_part(previewer, &piece, &plan));
        if (any_fired(plan.plan->log))
            TV_TRY(replace_commands(previewer, command_at(commands, first), &piece, &plan));
    }
    return TV_OK;
}

static void begin_section(struct tv_bytes *out)
{
    if (out->size > 0) tv_bytes_add_char(out, '\n');
}

static tv_status preview_stretch(struct previewer *previewer, struct stretch *stretch)
{
    struct tv_tool *const tool = previewer->tool;
    const struct tv_planner_args *const args = tool->invocation.args;
    struct tv_plan survey = {.context = &tool->context, .arena = &tool->arena};
    TV_TRY(tv_pipeline_survey(&survey, &stretch->pipeline, NULL, previewer->err));
    for (size_t first = 0; first < stretch->pipeline.n_stages;) {
        struct tv_pipeline part = tv_pipeline_fusable_part(&stretch->pipeline, first);
        const struct tv_shell_command *const commands = command_at(stretch->first, first);
        const struct tv_stage *const stage = part.stages;
        first += part.n_stages;
        if (args->explain) {
            begin_section(previewer->out);
            tv_pipeline_print(previewer->out, &part);
            tv_bytes_add_char(previewer->out, '\n');
            if (stage->why_not_fused)
                tv_bytes_printf(previewer->out, "runs as typed: %s\n", stage->why_not_fused);
            else if (stage->why_not_connected)
                tv_bytes_printf(previewer->out, "follows a pipe: %s\n", stage->why_not_connected);
        }
        if (stage->why_not_fused) continue;
        struct part_plan plan;
        TV_TRY(bind_part(previewer, &part, stretch->access, NULL, &plan));
        TV_TRY(args->explain ? explain_part(previewer, &part, &plan)
                             : rewrite_part(previewer, commands, &part, &plan));
    }
    return TV_OK;
}

static tv_status preview_run(struct previewer *previewer, const struct tv_run *run)
{
    struct tv_arena *const arena = &previewer->tool->arena;
    const struct tv_planner_args *const args = previewer->tool->invocation.args;
    for (size_t first = 0, end = 0; first < run->n_commands; first = ++end) {
        struct stretch stretch = {.first = command_at(run->first, first),
                                  .access = run->comes_first ? TV_OPENS_FILES : TV_OPENS_NOTHING};
        const struct tv_shell_command *command = stretch.first;
        for (; end < run->n_commands; end++, command = command->next) {
            const tv_status status = tv_pipeline_from_commands(arena, previewer->script, command, 1,
                                                               &stretch.pipeline, previewer->err);
            if (status == TV_ERR_UNSUPPORTED) break;
            TV_TRY(status);
        }
        TV_TRY(tv_pipeline_from_commands(arena, previewer->script, stretch.first, end - first,
                                         &stretch.pipeline, previewer->err));
        stretch.pipeline.n_before = run->n_before + first;
        stretch.pipeline.input = stretch.pipeline.output = NULL;
        if (end > first) TV_TRY(preview_stretch(previewer, &stretch));
        if (end == run->n_commands || !args->explain) continue;
        begin_section(previewer->out);
        add_span(previewer->out, previewer->script, command->span);
        tv_bytes_add_text(previewer->out,
                          "\nis planned only in a run, once the shell has expanded its words\n");
    }
    return TV_OK;
}

static tv_status name_line(const char *text, size_t offset, struct tv_error *err)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return tv_error_prefix(err, "line %zu: ", line);
}

tv_status tv_planner_preview(struct tv_tool *tool, const char *text, struct tv_bytes *out,
                             struct tv_error *err)
{
    const struct tv_planner_args *const args = tool->invocation.args;
    struct tv_script script;
    struct previewer previewer = {.tool = tool, .script = &script, .out = out, .err = err};
    if (args->cluster.on && !args->explain) return print_jobs(&previewer, text);
    const tv_status status = tv_script_scan(&tool->arena, text, &script, err);
    if (status != TV_OK && status != TV_ERR_SYNTAX) return status;
    const char *const doubt = status == TV_OK ? tv_script_doubt(&script) : err->message;
    struct tv_run *runs = NULL;
    if (doubt)
        tv_note(&tool->context, "this is left as typed: %s", doubt);
    else
        TV_TRY(tv_script_runs(&tool->arena, &script, &runs, err));
    if (!doubt && !runs) tv_note(&tool->context, "there is no tv-* verb to plan");

    for (const struct tv_run *run = runs; run; run = run->next)
        if (preview_run(&previewer, run) != TV_OK)
            return args->file ? name_line(text, run->span.start, err) : err->status;
    if (args->explain) return TV_OK;
    tv_edits_apply(out, text, &previewer.edits);
    if (!args->file) tv_bytes_add_char(out, '\n');
    return TV_OK;
}
