#include "plan/history.h"

#include "base/list.h"
#include "plan/nodes.h"

/* The stages so far are those of the leftmost input. */
static const struct tv_history *earlier_history(struct tv_nodes nodes)
{
    static const struct tv_history none = {0};
    const struct tv_dataset *const dataset = tv_node_dataset(nodes.at[0]);
    return dataset ? &dataset->reader->history : &none;
}

tv_status tv_history_begin(struct tv_plan *plan, struct tv_nodes nodes, struct tv_history *history,
                           struct tv_error *err)
{
    struct tv_strings inputs = {0};
    for (size_t n = 0; n < nodes.count; n++) {
        struct tv_dataset *const dataset = tv_node_dataset(nodes.at[n]);
        if (dataset) dataset->first_input = inputs.count;
        for (size_t i = 0; dataset && i < dataset->reader->history.n_inputs; i++)
            TV_NEED(TV_PUSH(plan->arena, inputs, dataset->reader->history.inputs[i]), err);
    }
    const struct tv_history *const earlier = earlier_history(nodes);
    *history = (struct tv_history){
        .n_inputs = inputs.count, .inputs = inputs.at, .n_stages = earlier->n_stages + plan->commands.count};
    TV_NEED(history->stages = tv_arena_array(plan->arena, history->n_stages, sizeof *history->stages), err);
    for (size_t i = 0; i < history->n_stages; i++)
        history->stages[i].command =
            i < earlier->n_stages ? earlier->stages[i].command : plan->commands.at[i - earlier->n_stages];
    return TV_OK;
}

/* A stage's rows come in at its first node and go out at its last; one that only reads has the same in
 * both. */
static void count_stage(const struct tv_plan *plan, size_t stage, struct tv_stage_record *record)
{
    bool has_step = false;
    bool cut_short = false;
    for (size_t i = 0; i < plan->reports.count; i++) {
        const struct tv_node_report *const report = plan->reports.at[i];
        if (report->node->stage != stage) continue;
        const bool reads = report->node->n_inputs == 0;
        if (!has_step)
            record->counters[TV_ROWS_IN] = report->meter.counters[reads ? TV_ROWS_OUT : TV_ROWS_IN];
        record->counters[TV_ROWS_OUT] = report->meter.counters[TV_ROWS_OUT];
        for (size_t c = TV_ROWS_OUT + 1; c < TV_N_ROW_COUNTERS; c++)
            record->counters[c] += report->meter.counters[c];
        has_step |= !reads;
        cut_short |= report->meter.cut_short;
        record->counted = !cut_short;
    }
    record->counters[TV_ROWS_IN] += record->counters[TV_ROWS_SKIPPED];
    if (cut_short) memset(record->counters, 0, sizeof record->counters);
}

struct ending {
    struct tv_op op;
    const struct tv_plan *plan;
    const struct tv_history *earlier;
    struct tv_history *history;
};

static tv_status pass(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                      struct tv_error *err)
{
    (void)op, (void)local;
    return next->push(next, batch, err);
}

static tv_status fill_counts(struct tv_op *op, struct tv_flow **out, struct tv_error *err)
{
    (void)out, (void)err;
    const struct ending *const ending = (const struct ending *)op;
    const size_t n_earlier = ending->history->n_stages - ending->plan->commands.count;
    struct tv_stage_record *const stages = ending->history->stages;
    for (size_t i = 0; i < n_earlier; i++)
        stages[i] = ending->earlier->stages[i];
    for (size_t i = 0; i < ending->plan->commands.count; i++)
        count_stage(ending->plan, i + 1, &stages[n_earlier + i]);
    return TV_OK;
}

tv_status tv_history_count(struct tv_plan *plan, struct tv_nodes nodes, const struct tv_exec *exec,
                           struct tv_flow **flow, struct tv_history *history, struct tv_error *err)
{
    static const struct tv_op_class class = {
        .accepts = TV_ACCEPTS_ANY, .defers = true, .process = pass, .rest = fill_counts};
    struct ending *const ending = TV_NEW(exec->arena, struct ending);
    TV_NEED(ending, err);
    *ending =
        (struct ending){.op = {&class}, .plan = plan, .earlier = earlier_history(nodes), .history = history};
    return tv_flow_step(exec, flow, &ending->op, (*flow)->schema, err);
}
