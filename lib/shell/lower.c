/* From stages to one plan, with the places where only a pipe would do. */
#include "dataset/options.h"
#include "shell/pipeline.h"

struct lowerer {
    struct tv_plan *plan;
    struct tv_pipeline *top;
    const struct tv_node *standard_input;
    bool is_survey;
    struct tv_error *err;
};

static tv_status lower_stages(const struct lowerer *lowerer, struct tv_pipeline *pipeline, const char *owner);

static size_t count_stages(const struct tv_pipeline *pipeline)
{
    size_t count = pipeline->n_stages;
    for (size_t i = 0; i < pipeline->n_stages; i++)
        for (size_t w = 0; w < pipeline->stages[i].words.count; w++)
            if (pipeline->stages[i].sides[w]) count += count_stages(pipeline->stages[i].sides[w]);
    return count;
}

/* How often the nodes of one stage read this node of another. */
static size_t count_uses(const struct tv_node *node, size_t stage, const struct tv_node *used)
{
    if (node == used) return 1;
    size_t count = 0;
    for (size_t i = 0; node->stage == stage && i < node->n_inputs; i++)
        count += count_uses(node->inputs[i], stage, used);
    return count;
}

static bool reads_standard_input(const struct tv_node *node, size_t stage)
{
    if (node->stage != stage) return false;
    if (tv_node_dataset(node)) return tv_dataset_reads_standard_input(tv_node_dataset(node));
    for (size_t i = 0; i < node->n_inputs; i++)
        if (reads_standard_input(node->inputs[i], stage)) return true;
    return false;
}

static bool gives_stream(const struct tv_stage *stage)
{
    const struct tv_destination *const to = &stage->lowering.invocation->common.destination;
    return stage->node && !stage->verb->run && !to->path && !to->options.keep_hidden &&
           (to->format ? strcmp(to->format, "tv") == 0 : !to->default_format);
}

/* Whether the stage takes this node's table once and as it is, so that the node can stand in for a pipe. */
static bool takes_table(const struct tv_stage *stage, const struct tv_node *node)
{
    const struct tv_read_options *const read = &stage->lowering.invocation->common.read;
    return !read->from && !read->source_column && !tv_read_option_unused(read, 0) &&
           count_uses(stage->node, stage->lowering.stage, node) == 1;
}

const struct tv_stage *tv_pipeline_barrier(const struct tv_pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->n_stages; i++)
        if (pipeline->stages[i].why_not_fused || pipeline->stages[i].why_not_connected)
            return &pipeline->stages[i];
    return NULL;
}

struct tv_pipeline tv_pipeline_fusable_part(const struct tv_pipeline *pipeline, size_t first)
{
    const struct tv_pipeline rest = tv_pipeline_part(pipeline, first + 1, pipeline->n_stages - first - 1);
    const struct tv_stage *const barrier = tv_pipeline_barrier(&rest);
    return tv_pipeline_part(pipeline, first, 1 + (barrier ? (size_t)(barrier - rest.stages) : rest.n_stages));
}

static const char *why_not_fused(const struct tv_stage *stage)
{
    for (size_t w = 0; w < stage->words.count; w++) {
        const struct tv_pipeline *const side = stage->sides[w];
        if (!side) continue;
        if (tv_pipeline_barrier(side) || !gives_stream(tv_pipeline_last(side)))
            return "its side does not pass one table from stage to stage";
        if (reads_standard_input(side->stages[0].node, side->stages[0].lowering.stage))
            return "its side reads standard input";
        if (!takes_table(stage, tv_pipeline_last(side)->node)) return "it reads its side as a file";
    }
    return NULL;
}

/* Lowers the sides, and gives each a word that stands for it. */
static tv_status lower_sides(const struct lowerer *lowerer, struct tv_stage *stage)
{
    struct tv_arena *const arena = lowerer->plan->arena;
    struct tv_side *const sides = tv_arena_array(arena, stage->words.count, sizeof *sides);
    TV_NEED(sides, lowerer->err);
    stage->lowering.sides = sides;
    for (size_t w = 0; w < stage->words.count; w++) {
        if (!stage->sides[w]) continue;
        TV_TRY(lower_stages(lowerer, stage->sides[w], stage->label));
        stage->words.at[w] = tv_arena_printf(arena, "<(side %zu)", stage->lowering.n_sides + 1);
        TV_NEED(stage->words.at[w], lowerer->err);
        sides[stage->lowering.n_sides++] =
            (struct tv_side){.path = stage->words.at[w], .node = tv_pipeline_last(stage->sides[w])->node};
    }
    return TV_OK;
}

static void redirect_input(struct tv_invocation *invocation, const char *path)
{
    struct tv_common *const common = &invocation->common;
    bool in_operands = false;
    for (size_t i = 0; invocation->command->operands == TV_FILE_OPERANDS && i < invocation->operands.count;
         i++)
        if (strcmp(invocation->operands.at[i], "-") == 0) {
            invocation->operands.at[i] = path;
            in_operands = true;
        }
    if (common->input ? strcmp(common->input, "-") == 0 : !in_operands) common->input = path;
}

static tv_status parse_stage(const struct lowerer *lowerer, struct tv_stage *stage)
{
    struct tv_arena *const arena = lowerer->plan->arena;
    struct tv_invocation *const invocation = stage->lowering.invocation = TV_NEW(arena, struct tv_invocation);
    TV_NEED(invocation, lowerer->err);
    TV_TRY(tv_invocation_parse(arena, &stage->verb->command, stage->words, invocation, lowerer->err));

    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_pipeline_print(&text, &(struct tv_pipeline){.n_stages = 1, .stages = stage});
    invocation->text = tv_bytes_keep(&text, arena);
    TV_NEED(invocation->text, lowerer->err);
    lowerer->plan->commands.at[stage->lowering.stage - 1] = invocation->text;
    if (stage == lowerer->top->stages && lowerer->top->input) redirect_input(invocation, lowerer->top->input);
    return TV_OK;
}

static tv_status lower_stage(const struct lowerer *lowerer, struct tv_stage *stage)
{
    TV_TRY(parse_stage(lowerer, stage));
    struct tv_common *const common = &stage->lowering.invocation->common;
    if (common->help || common->version) {
        stage->why_not_fused = "it only prints help";
        return TV_OK;
    }
    for (size_t i = 0; i < stage->lowering.n_sides; i++)
        if (!stage->lowering.sides[i].node) {
            stage->why_not_fused = "its side gives no table";
            return TV_OK;
        }
    const tv_status status = tv_verb_lower(stage->verb, &stage->lowering, &stage->node, lowerer->err);
    if (status == TV_SCHEMA_UNKNOWN) {
        stage->why_not_fused = "it must see its tables before it can make a plan";
        return TV_OK;
    }
    TV_TRY(status);
    stage->why_not_fused = why_not_fused(stage);
    if (stage == tv_pipeline_last(lowerer->top) && !common->destination.path)
        common->destination.path = lowerer->top->output;
    return TV_OK;
}

static const char *why_not_connected(const struct tv_stage *stage)
{
    if (!stage->lowering.upstream) return "the stage before it does not pass on its table as a stream";
    if (stage->node && !takes_table(stage, stage->lowering.upstream))
        return "it does not take the table of the stage before it as it is";
    return NULL;
}

static tv_status lower_stages(const struct lowerer *lowerer, struct tv_pipeline *pipeline, const char *owner)
{
    struct tv_plan *const plan = lowerer->plan;
    const struct tv_node *upstream = owner || pipeline->input ? NULL : lowerer->standard_input;
    for (size_t i = 0; i < pipeline->n_stages; i++) {
        struct tv_stage *const stage = &pipeline->stages[i];
        *stage = (struct tv_stage){
            .verb = stage->verb,
            .words = stage->words,
            .sides = stage->sides,
            .label =
                tv_arena_printf(plan->arena, "%s%sstage %zu (%s)", owner ? owner : "", owner ? ", side " : "",
                                pipeline->n_before + i + 1, stage->verb->command.name),
            .lowering = {.plan = plan,
                         .arena = plan->arena,
                         .upstream = upstream,
                         .is_survey = lowerer->is_survey},
        };
        TV_NEED(stage->label, lowerer->err);
        TV_TRY(lower_sides(lowerer, stage));
        lowerer->top->numbered[lowerer->top->n_numbered++] = stage;
        stage->lowering.stage = lowerer->top->n_numbered;
        if (lower_stage(lowerer, stage) != TV_OK) {
            lowerer->err->stage = stage->lowering.stage;
            return tv_pipeline_blame(lowerer->top, lowerer->err);
        }
        if (i > 0) stage->why_not_connected = why_not_connected(stage);
        upstream = gives_stream(stage) && !stage->why_not_fused ? stage->node : NULL;
    }
    return TV_OK;
}

static tv_status lower_top(struct tv_plan *plan, struct tv_pipeline *pipeline,
                           const struct tv_node *standard_input, bool is_survey, struct tv_error *err)
{
    const size_t n_stages = count_stages(pipeline);
    if (n_stages > TV_MAX_STAGES)
        return tv_fail(err, TV_ERR_CAPACITY, "the pipeline has %zu stages, and the limit is %d", n_stages,
                       TV_MAX_STAGES);
    pipeline->n_numbered = 0;
    pipeline->numbered = tv_arena_array(plan->arena, n_stages, sizeof(struct tv_stage *));
    plan->commands = (struct tv_strings){n_stages, tv_arena_array(plan->arena, n_stages, sizeof(char *))};
    TV_NEED(pipeline->numbered && plan->commands.at, err);
    return lower_stages(&(struct lowerer){plan, pipeline, standard_input, is_survey, err}, pipeline, NULL);
}

tv_status tv_pipeline_survey(struct tv_plan *plan, struct tv_pipeline *pipeline,
                             const struct tv_node *standard_input, struct tv_error *err)
{
    return lower_top(plan, pipeline, standard_input, true, err);
}

tv_status tv_pipeline_lower(struct tv_plan *plan, struct tv_pipeline *pipeline,
                            const struct tv_node *standard_input, struct tv_error *err)
{
    TV_TRY(lower_top(plan, pipeline, standard_input, false, err));
    const struct tv_stage *const stage = tv_pipeline_barrier(pipeline);
    if (!stage) return TV_OK;
    return tv_fail(err, TV_ERR_UNSUPPORTED, "%s cannot run in one plan with the others: %s", stage->label,
                   stage->why_not_fused ? stage->why_not_fused : stage->why_not_connected);
}

tv_status tv_pipeline_blame(const struct tv_pipeline *pipeline, struct tv_error *err)
{
    const size_t stage = err->stage;
    if (stage == 0 || stage > pipeline->n_numbered || !tv_status_tag(err->status)) return err->status;
    err->stage = 0;
    return tv_error_prefix(err, "%s: ", pipeline->numbered[stage - 1]->label);
}
