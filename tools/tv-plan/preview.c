/* Planning without running: the rewritten text, or its explanation. */
#include "plan/explain.h"
#include "tv-plan/planner.h"
#include "verbs/spell.h"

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
    enum tv_sight sight;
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

/* Lowers some stages to a plan of their own, and finds the mistakes in their names. */
static tv_status lower_part(const struct previewer *previewer, struct tv_pipeline *part,
                            const struct tv_node *standard_input, struct tv_rewrite *rewrite)
{
    struct tv_tool *const tool = previewer->tool;
    TV_NEED(rewrite->plan = TV_NEW(&tool->arena, struct tv_plan), previewer->err);
    *rewrite->plan = (struct tv_plan){.context = &tool->context, .arena = &tool->arena};
    TV_TRY(tv_pipeline_lower(rewrite->plan, part, standard_input, previewer->err));
    const struct tv_schema *names = NULL;
    if (tv_rewrite_names(rewrite, tv_pipeline_last(part)->node, &names, previewer->err) == TV_OK)
        return TV_OK;
    return tv_pipeline_blame(part, previewer->err);
}

static bool keeps_hidden(const struct tv_pipeline *part)
{
    return tv_pipeline_last(part)->lowering.invocation->common.destination.options.keep_hidden;
}

static tv_status explain_part(const struct previewer *previewer, const struct tv_pipeline *part,
                              struct tv_rewrite *rewrite)
{
    const struct tv_planner_args *const args = previewer->tool->invocation.args;
    const struct tv_node *root = NULL;
    if (tv_planner_rewrite(rewrite, part, &root, previewer->err) != TV_OK)
        return tv_pipeline_blame(part, previewer->err);
    TV_TRY(tv_plan_explain(previewer->out, rewrite, tv_pipeline_last(part)->node, root, previewer->err));
    if (!args->cluster.on || rewrite->sight == TV_SEES_NOTHING) return TV_OK;
    const struct tv_cluster cluster = tv_planner_cluster(previewer->tool, rewrite->plan, part, root);
    return tv_cluster_explain(&cluster, previewer->out, previewer->err);
}

static tv_status print_jobs(const struct previewer *previewer, const char *text)
{
    struct tv_pipeline pipeline;
    TV_TRY(tv_pipeline_parse(&previewer->tool->arena, text, &pipeline, previewer->err));
    if (pipeline.input || pipeline.output)
        return tv_fail(previewer->err, TV_ERR_USAGE,
                       "jobs are printed only with -i and -o in place of < and >");
    struct tv_rewrite rewrite = {.sight = TV_SEES_FILES};
    const struct tv_node *root = NULL;
    TV_TRY(lower_part(previewer, &pipeline, NULL, &rewrite));
    TV_TRY(tv_planner_rewrite(&rewrite, &pipeline, &root, previewer->err));
    const struct tv_cluster cluster = tv_planner_cluster(previewer->tool, rewrite.plan, &pipeline, root);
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
                                  const struct tv_pipeline *part, const struct tv_node *root)
{
    struct tv_arena *const arena = &previewer->tool->arena;
    const struct tv_shell_command *const last = command_at(first, part->n_stages - 1);
    const char **settings = NULL;
    TV_TRY(list_settings(arena, part, &settings, previewer->err));
    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_shell_option(&text, "<", first->input ? first->input->literal : NULL);
    tv_bytes_add_char(&text, ' ');
    const tv_status status = tv_plan_spell(&text, root, settings, previewer->err);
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

static bool stage_can_be_spelled(const struct tv_stage *stage)
{
    for (size_t w = 0; w < stage->words.count; w++)
        for (size_t i = 0; stage->sides[w] && i < stage->sides[w]->n_stages; i++)
            if (!stage_can_be_spelled(&stage->sides[w]->stages[i])) return false;
    return !stage->verb->run && !stage->lowering.invocation->common.destination.default_format &&
           tv_stage_has_spelling(stage->node, stage->lowering.stage);
}

/* A stage that only its own verb can say stays as typed, and the stages on each side of it are rewritten. */
static tv_status rewrite_part(struct previewer *previewer, const struct tv_shell_command *commands,
                              const struct tv_pipeline *part, const struct tv_rewrite *whole)
{
    for (size_t first = 0, end = 0; first < part->n_stages && !keeps_hidden(part); first = ++end) {
        while (end < part->n_stages && stage_can_be_spelled(&part->stages[end]))
            end++;
        if (end == first) continue;
        const struct tv_node *piped = NULL;
        if (first > 0) {
            const struct tv_schema *names = NULL;
            TV_TRY(tv_rewrite_names(whole, part->stages[first - 1].node, &names, previewer->err));
            TV_NEED(piped = tv_node_new(whole->plan->arena, &tv_piped_node, names, 0, NULL, 0),
                    previewer->err);
        }
        struct tv_pipeline piece = tv_pipeline_part(part, first, end - first);
        struct tv_rewrite rewrite = {
            .sight = whole->sight, .for_pipes = true, .for_plain_sh = !strstr(previewer->script->text, "<(")};
        TV_TRY(lower_part(previewer, &piece, piped, &rewrite));
        const struct tv_node *root = tv_pipeline_last(&piece)->node;
        if (tv_plan_rewrite(&rewrite, root, &root, previewer->err) != TV_OK)
            return tv_pipeline_blame(&piece, previewer->err);
        if (root != tv_pipeline_last(&piece)->node)
            TV_TRY(replace_commands(previewer, command_at(commands, first), &piece, root));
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
        struct tv_rewrite rewrite = {.sight = stretch->sight};
        TV_TRY(lower_part(previewer, &part, NULL, &rewrite));
        TV_TRY(args->explain ? explain_part(previewer, &part, &rewrite)
                             : rewrite_part(previewer, commands, &part, &rewrite));
    }
    return TV_OK;
}

static tv_status preview_run(struct previewer *previewer, const struct tv_run *run)
{
    struct tv_arena *const arena = &previewer->tool->arena;
    const struct tv_planner_args *const args = previewer->tool->invocation.args;
    for (size_t first = 0, end = 0; first < run->n_commands; first = ++end) {
        struct stretch stretch = {.first = command_at(run->first, first),
                                  .sight = run->comes_first ? TV_SEES_FILES : TV_SEES_NOTHING};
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
