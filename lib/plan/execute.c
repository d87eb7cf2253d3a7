#include "plan/execute.h"

#include "base/list.h"
#include "column/shape.h"
#include "column/text_facts.h"
#include "dataset/pipe.h"
#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/history.h"
#include "plan/nodes.h"

/* One try at a run. A try with guessed types may be followed by one without. */
struct attempt {
    struct tv_plan *plan;
    tv_plan_preparer *prepare;
    struct tv_drain *drain;
    struct tv_nodes nodes;
    size_t n_pipes; /* inputs that can be read only once */
    bool may_guess;
    bool names_rows; /* carry origins wherever possible, so that an error can name its row */

    struct tv_arena arena;
    struct tv_arena *round; /* in its place while an input is built again, or NULL */
    struct tv_history history;
    bool guessed;
    bool lacks_origins; /* a reader was free to guess, so an error cannot name its row */
    bool draining;
};

/* What the nodes above ask of a node. */
struct needs {
    bool origins;
    bool repeatable;     /* it is read to its end while the run can still start again */
    bool held;           /* some node above holds its rows */
    size_t n_idle_pipes; /* those that are sure to stay unread until it has been read to its end */
};

/* A leaf for a flow that is built already. Its spec is that flow. */
static const struct tv_node_class built_node = {.name = "built"};

static tv_status build_node(struct attempt *attempt, const struct tv_node *node, struct needs needs,
                            struct tv_flow **out, struct tv_error *err);

static struct needs needs_of_input(const struct tv_node *node, size_t input, struct needs needs)
{
    const struct tv_traits traits = tv_node_traits(node);
    const bool is_read_first = tv_has_bit(traits.reads_first, input);
    const bool keeps_origins = traits.lineage == TV_LINEAGE_STACKED ||
                               (input == 0 && traits.lineage != TV_LINEAGE_KEYS &&
                                traits.lineage != TV_LINEAGE_LEVELS && traits.lineage != TV_LINEAGE_ALL_ROWS);
    return (struct needs){.origins = needs.origins && keeps_origins,
                          .repeatable = is_read_first || (needs.repeatable && !traits.stops_early),
                          .held = is_read_first || needs.held,
                          .n_idle_pipes = needs.n_idle_pipes};
}

/* Tells the writer of each pipe what is needed. All are told before any is waited for, so that they work side
 * by side. */
static tv_status send_demands(const struct attempt *attempt, const struct tv_node *node, struct needs needs,
                              struct tv_error *err)
{
    for (size_t i = 0; i < node->n_inputs; i++)
        TV_TRY(send_demands(attempt, node->inputs[i], needs_of_input(node, i, needs), err));
    struct tv_dataset *const dataset = tv_node_dataset(node);
    if (!dataset || dataset->backchannel < 0) return TV_OK;
    bool names_rows = false;
    for (size_t i = 0; i < attempt->nodes.count && !needs.held; i++)
        names_rows |= attempt->nodes.at[i]->stage != TV_DEMANDED && tv_node_can_fail(attempt->nodes.at[i]);
    const struct tv_scan_spec *const scan = node->spec;
    const struct tv_demand demand = {.columns = node->schema,
                                     .rows = scan->demand,
                                     .ignores_history = attempt->plan->optimizing.ignores_history,
                                     .ignores_origins = !needs.origins && !names_rows,
                                     .ignores_nullable = attempt->drain->ignores_nullable,
                                     /* A restart of one pipe would need the rows of any other again. */
                                     .can_restart = needs.repeatable && attempt->n_pipes == 1};
    TV_AUTO_BYTES struct tv_bytes message = {0};
    TV_TRY(tv_demand_print(&message, &demand, scan->all, err));
    dataset->options.may_restart = demand.can_restart;
    tv_dataset_send_demand(dataset, &message);
    return TV_OK;
}

static struct needs needs_of_drain(const struct tv_drain *drain)
{
    return (struct needs){.origins = drain->origins, .repeatable = drain->restart != NULL};
}

static size_t count_idle_pipes(const struct tv_plan *plan)
{
    size_t count = 0;
    for (size_t i = 0; i < plan->reports.count; i++) {
        const struct tv_dataset *const dataset = tv_node_dataset(plan->reports.at[i]->node);
        count += dataset && !dataset->reader->rewindable && dataset->reader->is_unread;
    }
    return count;
}

static struct tv_arena *arena_of(struct attempt *attempt)
{
    return attempt->round ? attempt->round : &attempt->arena;
}

static struct tv_exec *new_exec(struct attempt *attempt, size_t stage, struct tv_meter *meter)
{
    const struct tv_exec exec = {.context = attempt->plan->context,
                                 .arena = arena_of(attempt),
                                 .meter = meter,
                                 .stage = stage == TV_DEMANDED ? attempt->plan->commands.count : stage,
                                 .keep_hidden = attempt->drain->keep_hidden,
                                 .said_no = &attempt->plan->said_no,
                                 .profile = attempt->plan->profile,
                                 .history = &attempt->history};
    return tv_arena_copy(exec.arena, &exec, 1, sizeof exec);
}

/* The hints belong to the reader, which outlives the attempt. NULL without memory. */
static struct tv_read_hints *new_hints(struct attempt *attempt, const struct tv_dataset *dataset,
                                       struct needs needs, struct tv_meter *meter)
{
    const struct tv_reader *const reader = dataset->reader;
    /* Only a survey finds the first row of a share. */
    const bool may_guess = attempt->may_guess && needs.repeatable && needs.n_idle_pipes == attempt->n_pipes &&
                           !(needs.origins && dataset->options.share) && reader->is_text && !reader->retyping;
    const struct tv_read_hints hints = {.origins = needs.origins ||
                                                   (!may_guess && (attempt->names_rows || !needs.held)),
                                        .first_input = dataset->first_input,
                                        .may_guess = may_guess,
                                        .ignores_nullable = attempt->drain->ignores_nullable,
                                        .meter = meter};
    attempt->lacks_origins |= may_guess;
    return tv_arena_copy(attempt->plan->arena, &hints, 1, sizeof hints);
}

struct repetition {
    struct tv_repeater repeater;
    struct attempt *attempt;
    const struct tv_node *node;
    struct needs needs;
};

/* What an observer records must outlast the round. */
static tv_status build_again(struct tv_repeater *repeater, size_t input, struct tv_arena *arena,
                             struct tv_flow **out, struct tv_error *err)
{
    const struct repetition *const again = (const struct repetition *)repeater;
    struct attempt *const attempt = again->attempt;
    struct tv_arena *const outside = attempt->round;
    attempt->round = attempt->plan->observer ? &attempt->arena : arena;
    const tv_status status = build_node(attempt, again->node->inputs[input],
                                        needs_of_input(again->node, input, again->needs), out, err);
    attempt->round = outside;
    return status;
}

/* All rounds of a node add to one report. NULL if it has none yet. */
static struct tv_node_report *find_report(const struct attempt *attempt, const struct tv_node *node)
{
    for (size_t i = attempt->plan->reports.count; attempt->round && i-- > 0;)
        if (attempt->plan->reports.at[i]->node == node) return attempt->plan->reports.at[i];
    return NULL;
}

static tv_status build_bound(struct attempt *attempt, const struct tv_node *node, struct needs needs,
                             struct tv_flow **inputs, struct tv_flow **out, struct tv_error *err)
{
    struct tv_plan *const plan = attempt->plan;
    const struct tv_dataset *const dataset = tv_node_dataset(node);
    struct tv_node_report *const known = find_report(attempt, node);
    struct tv_node_report *const report = known ? known : TV_NEW(plan->arena, struct tv_node_report);
    TV_NEED(report, err);
    struct repetition again = {{build_again}, attempt, node, needs};
    report->node = node;
    struct tv_build build = {new_exec(attempt, node->stage, &report->meter), inputs, plan->last_id, NULL,
                             &again.repeater};
    TV_NEED(build.exec, err);
    if (dataset) TV_NEED(build.hints = new_hints(attempt, dataset, needs, &report->meter), err);

    const uint64_t start = tv_clock_nanoseconds();
    if (node->n_inputs > 0) TV_TRY(tv_flow_count(build.exec, &inputs[0], TV_ROWS_IN, err));
    TV_TRY(plan->observer ? plan->observer->build(plan->observer, node, &build, out, err)
                          : node->class->build(node, &build, out, err));
    if (!known) TV_NEED(TV_PUSH(plan->arena, plan->reports, report), err);
    attempt->guessed |=
        dataset && (build.hints->may_guess || dataset->options.may_restart) && dataset->reader->guessed;
    if (node->schema) TV_TRY(tv_flow_select(build.exec, out, node->schema, err));
    if (plan->profile) {
        tv_meter_add(&report->meter, TV_NANOSECONDS, tv_clock_nanoseconds() - start);
        tv_meter_raise(&report->meter, TV_PEAK_BYTES, tv_memory_used());
    }
    return tv_flow_count(build.exec, out, TV_ROWS_OUT, err);
}

/* Binds a node now that its inputs are built, and so have their columns. */
static tv_status bind_late(struct attempt *attempt, const struct tv_node **node, struct tv_flow **inputs,
                           struct tv_error *err)
{
    struct tv_plan *const plan = attempt->plan;
    const struct tv_node *const unbound = *node;
    const struct tv_exec *const exec = new_exec(attempt, (*node)->stage, NULL);
    TV_NEED(exec, err);
    for (size_t i = 0; i < (*node)->n_inputs; i++) {
        struct tv_schema *const schema = tv_schema_new(plan->arena, inputs[i]->schema->n_fields);
        TV_NEED(schema, err);
        /* Reports keep the node for longer than the flow's names last. */
        for (size_t c = 0; c < inputs[i]->schema->n_fields; c++) {
            const struct tv_field field = {
                tv_arena_printf(plan->arena, "%s", inputs[i]->schema->fields[c].name),
                .nullable = true,
                .id = ++plan->last_id,
                .has_run_type = true,
                .text.list = inputs[i]->schema->fields[c].text.list ? tv_list_of_nulls : NULL,
                .run_type = tv_field_shown(&inputs[i]->schema->fields[c]).type.id};
            TV_NEED(tv_schema_add(schema, &field)->name, err);
        }
        TV_TRY(tv_flow_label(exec, &inputs[i], 0, schema, err));
        const struct tv_node leaf = {&built_node, inputs[i], (*node)->stage, .is_bound = true,
                                     .schema = schema};
        const struct tv_node *built = NULL;
        TV_TRY(tv_node_new(plan->arena, leaf, 0, &built, err));
        TV_TRY(tv_node_edit_input(plan->arena, unbound, node, i, built, err));
    }
    return attempt->prepare(plan, *node, node, err);
}

static tv_status build_node(struct attempt *attempt, const struct tv_node *node, struct needs needs,
                            struct tv_flow **out, struct tv_error *err)
{
    if (node->class == &built_node) {
        *out = (struct tv_flow *)node->spec;
        return TV_OK;
    }
    struct tv_flow **const inputs =
        tv_arena_array(arena_of(attempt), node->n_inputs, sizeof(struct tv_flow *));
    TV_NEED(inputs, err);
    const struct tv_traits traits = tv_node_traits(node);
    const size_t first = node->n_inputs == 2 && tv_node_traits(node->inputs[1]).comes_first;
    for (size_t n_built = 0; n_built < node->n_inputs; n_built++) {
        const size_t i = (first + n_built) % node->n_inputs;
        struct needs of_input = needs_of_input(node, i, needs);
        if (attempt->n_pipes > 0 && tv_has_bit(traits.reads_first, i))
            of_input.n_idle_pipes = count_idle_pipes(attempt->plan);
        if (!tv_has_bit(traits.repeats, i))
            TV_TRY(build_node(attempt, node->inputs[i], of_input, &inputs[i], err));
    }
    if (!node->is_bound) {
        TV_TRY(bind_late(attempt, &node, inputs, err));
        return build_node(attempt, node, needs, out, err);
    }
    const tv_status status = build_bound(attempt, node, needs, inputs, out, err);
    if (status != TV_OK && err->stage == 0 && node->stage != TV_DEMANDED) err->stage = node->stage;
    return status;
}

static tv_status build_and_drain(struct attempt *attempt, const struct tv_node *root, struct tv_error *err)
{
    struct tv_plan *const plan = attempt->plan;
    struct tv_drain *const drain = attempt->drain;
    plan->reports.count = 0;
    plan->said_no = false;
    if (plan->observer) plan->observer->begin(plan->observer);
    TV_TRY(tv_history_begin(plan, attempt->nodes, &attempt->history, err));
    struct tv_flow *flow = NULL;
    TV_TRY(build_node(attempt, root, needs_of_drain(drain), &flow, err));

    const struct tv_exec *const exec =
        new_exec(attempt, TV_MAX(plan->commands.count, root->stage), &plan->drain_meter);
    TV_NEED(exec, err);
    TV_TRY(tv_history_count(plan, attempt->nodes, exec, &flow, &attempt->history, err));
    attempt->draining = true;
    drain->types_are_guessed = attempt->guessed;
    const uint64_t start = tv_clock_nanoseconds();
    const tv_status status = drain->run(drain, exec, flow, &attempt->history, err);
    if (plan->profile) tv_meter_add(exec->meter, TV_NANOSECONDS, tv_clock_nanoseconds() - start);
    if (status != TV_OK && err->stage == 0) err->stage = exec->stage;
    return status;
}

/* A guess holds only once the reader has seen every row. */
static bool left_rows_unread(const struct tv_plan *plan)
{
    for (size_t i = 0; i < plan->reports.count; i++)
        if (tv_node_dataset(plan->reports.at[i]->node) && plan->reports.at[i]->meter.cut_short) return true;
    return false;
}

/* Wrong types can cause any error about values. Once a drain that cannot restart has begun, they are right.
 */
static bool may_be_misled(const struct attempt *attempt, tv_status status)
{
    return (!attempt->draining || attempt->drain->restart) && status != TV_OUTPUT_CLOSED &&
           status != TV_UPSTREAM_FAILED && status != TV_ERR_IO && status != TV_ERR_MEMORY &&
           status != TV_ENOUGH;
}

/* Whether to try again without guessing. */
static bool must_survey(const struct attempt *attempt, tv_status status)
{
    for (size_t i = 0; i < attempt->nodes.count; i++) {
        const struct tv_dataset *const dataset = tv_node_dataset(attempt->nodes.at[i]);
        if (dataset && !dataset->reader->rewindable && !dataset->reader->is_unread) return false;
    }
    return attempt->lacks_origins &&
           (status != TV_OK || (attempt->guessed && left_rows_unread(attempt->plan)));
}

/* TV_WRONG_GUESS if the writer of a pipe has started again. */
static tv_status confirm_pipes(struct tv_nodes nodes, struct tv_error *err)
{
    for (size_t i = 0; i < nodes.count; i++) {
        const struct tv_dataset *const dataset = tv_node_dataset(nodes.at[i]);
        if (dataset && dataset->options.may_restart && dataset->reader->class->confirm)
            TV_TRY(dataset->reader->class->confirm(dataset->reader, err));
    }
    return TV_OK;
}

static tv_status open_datasets(struct attempt *attempt, const struct tv_node *root, struct tv_error *err)
{
    struct tv_plan *const plan = attempt->plan;
    for (size_t i = 0; i < attempt->nodes.count; i++) {
        struct tv_dataset *const dataset = tv_node_dataset(attempt->nodes.at[i]);
        if (!dataset) continue;
        if (dataset->backchannel < 0) TV_TRY(tv_dataset_open(plan->context, plan->arena, dataset, err));
        attempt->n_pipes += !dataset->reader || !dataset->reader->rewindable;
    }
    TV_TRY(send_demands(attempt, root, needs_of_drain(attempt->drain), err));
    for (size_t i = 0; i < attempt->nodes.count; i++) {
        struct tv_dataset *const dataset = tv_node_dataset(attempt->nodes.at[i]);
        if (dataset) TV_TRY(tv_dataset_open(plan->context, plan->arena, dataset, err));
    }
    return TV_OK;
}

tv_status tv_plan_execute(struct tv_plan *plan, const struct tv_node *root, tv_plan_preparer *prepare,
                          struct tv_drain *drain, struct tv_error *err)
{
    struct attempt next = {plan, prepare, drain, .may_guess = true};
    TV_NEED(tv_node_list(plan->arena, root, &next.nodes), err);
    TV_TRY(open_datasets(&next, root, err));
    for (;;) {
        struct attempt attempt = next;
        const tv_status status = build_and_drain(&attempt, root, err);
        tv_arena_release(&attempt.arena);
        if (!may_be_misled(&attempt, status)) return status;
        if (must_survey(&attempt, status)) {
            next.may_guess = false;
            next.names_rows = status != TV_OK && status != TV_WRONG_GUESS;
        } else {
            struct tv_error of_pipe;
            const tv_status confirmed = confirm_pipes(attempt.nodes, &of_pipe);
            if (confirmed == TV_OK) return status;
            if (confirmed != TV_WRONG_GUESS) return (*err = of_pipe).status;
        }
        if (attempt.draining) TV_TRY(drain->restart(drain, err));
    }
}
