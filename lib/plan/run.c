/* Builds a plan's nodes from the readers up, and runs the result into a drain. */
#include "plan/run.h"

#include "exec/retype.h"
#include "plan/nodes.h"
#include "plan/story.h"

#define MAX_ZONE_TESTS 16

/* One try at a run. A try with guessed types may be followed by one without. */
struct attempt {
    struct tv_plan *plan;
    struct tv_drain *drain;
    struct tv_arena arena;
    struct tv_history history;
    size_t n_inputs_started;
    bool may_guess;
    bool guessed;
    bool lacks_origins; /* a reader was free to guess, so an error cannot name its row */
    bool names_rows;    /* carry origins wherever possible, so that an error can name its row */
    bool draining;
};

/* What the nodes above ask of a node. */
struct demand {
    const bool *wanted;
    bool origins;
    bool repeatable;                 /* it is read to its end while the run can still start again */
    bool held;                       /* some node above holds its rows */
    const struct tv_expr *predicate; /* rows that fail it will be dropped at once */
};

static tv_status push_zone_tests(const struct tv_exec *exec, const struct tv_expr *predicate,
                                 const struct tv_schema *schema, struct tv_read_hints *hints,
                                 struct tv_error *err)
{
    const struct tv_bound *bound = NULL;
    /* The filter reports its own mistakes. */
    if (tv_filter_predicate(exec->arena, &(struct tv_filter_spec){.predicate = predicate}, schema, &predicate,
                            err) != TV_OK ||
        tv_bind_predicate(exec->context, exec->arena, predicate, schema, &bound, err) != TV_OK)
        return err->status == TV_ERR_MEMORY ? TV_ERR_MEMORY : TV_OK;
    struct tv_zone_test *const tests = tv_arena_array(exec->arena, MAX_ZONE_TESTS, sizeof *tests);
    TV_NEED(tests, err);
    hints->n_tests = tv_bound_zone_tests(bound, tests, MAX_ZONE_TESTS);
    hints->tests = tests;
    return TV_OK;
}

static tv_status start_reader(struct attempt *attempt, const struct tv_node *node, const struct tv_exec *exec,
                              const struct demand *demand, struct tv_flow **out, struct tv_error *err)
{
    struct tv_reader *reader = NULL;
    TV_TRY(tv_plan_reader(attempt->plan, node, &reader, err));
    /* The hints and the source belong to the reader, which outlives the attempt. */
    struct tv_read_hints *const hints = TV_NEW(attempt->plan->arena, struct tv_read_hints);
    TV_NEED(hints, err);
    const bool may_guess =
        attempt->may_guess && demand->repeatable && !demand->origins && reader->is_text && !reader->retyping;
    *hints = (struct tv_read_hints){.wanted = demand->wanted,
                                    .origins = demand->origins ||
                                               (!may_guess && (attempt->names_rows || !demand->held)),
                                    .first_input = attempt->n_inputs_started,
                                    .may_guess = may_guess,
                                    .ignores_nullable = attempt->drain->ignores_nullable,
                                    .meter = exec->meter};
    attempt->n_inputs_started += reader->history.n_inputs;

    struct tv_source *source = NULL;
    const tv_status status = reader->class->start(reader, hints, &source, err);
    attempt->lacks_origins |= may_guess;
    attempt->guessed |= may_guess && (status != TV_OK || reader->guessed);
    TV_TRY(status);
    if (demand->predicate && !reader->retyping)
        TV_TRY(push_zone_tests(exec, demand->predicate, reader->schema, hints, err));
    TV_NEED(*out = TV_NEW(exec->arena, struct tv_flow), err);
    **out =
        (struct tv_flow){.schema = reader->schema, .kind = TV_FLOW_SOURCE, .exec = exec, .source = source};
    return reader->retyping ? tv_flow_retype(exec, out, reader->retyping, err) : TV_OK;
}

/* Gathers a chain of filters. A skipped row raises no error, so one that can fail ends the chain. */
static const struct tv_expr *pushed_predicate(struct attempt *attempt, const struct tv_node *node,
                                              const struct tv_expr *above)
{
    if (node->class != &tv_filter_node || attempt->plan->observe || attempt->drain->keep_hidden) return NULL;
    const struct tv_expr *const predicate = ((const struct tv_filter_spec *)node->spec)->predicate;
    if (!predicate || !tv_expr_is_row_local(predicate) || tv_expr_can_fail(predicate)) return NULL;
    const struct tv_expr *const args[] = {predicate, above};
    const struct tv_expr *both = NULL;
    struct tv_error ignored;
    return above && tv_expr_call(&attempt->arena, "&&", args, 2, &both, &ignored) == TV_OK ? both : predicate;
}

static bool has_bit(unsigned mask, size_t input)
{
    return input < 32 && (mask >> input & 1);
}

static bool may_stop_early(const struct tv_node *node)
{
    return node->class == &tv_slice_node && ((const struct tv_slice_spec *)node->spec)->by.count == 0;
}

static tv_status build_node(struct attempt *attempt, const struct tv_node *node, const struct demand *demand,
                            struct tv_flow **out, struct tv_error *err);

static tv_status build_inputs(struct attempt *attempt, const struct tv_node *node,
                              const struct demand *demand, struct tv_flow **inputs, struct tv_error *err)
{
    bool **needed = NULL;
    const struct tv_schema *names = NULL;
    if (!attempt->plan->observe && tv_plan_names(attempt->plan, node, &names, err) == TV_OK)
        TV_TRY(tv_plan_needs(attempt->plan, node, demand->wanted, &needed, err));
    for (size_t i = 0; i < node->n_inputs; i++) {
        const bool read_first = has_bit(node->class->reads_first, i);
        const struct demand of_input = {.wanted = needed ? needed[i] : NULL,
                                        .origins = demand->origins && !has_bit(node->class->drops_origins, i),
                                        .repeatable =
                                            read_first || (demand->repeatable && !may_stop_early(node)),
                                        .held = read_first || demand->held,
                                        .predicate = pushed_predicate(attempt, node, demand->predicate)};
        TV_TRY(build_node(attempt, node->inputs[i], &of_input, &inputs[i], err));
    }
    return TV_OK;
}

static struct tv_exec *new_exec(struct attempt *attempt, size_t stage, struct tv_meter *meter)
{
    const struct tv_exec exec = {.context = attempt->plan->context,
                                 .arena = &attempt->arena,
                                 .meter = meter,
                                 .stage = stage,
                                 .keep_hidden = attempt->drain->keep_hidden,
                                 .said_no = &attempt->plan->said_no,
                                 .profile = attempt->plan->profile,
                                 .history = &attempt->history};
    return tv_arena_copy(&attempt->arena, &exec, 1, sizeof exec);
}

static tv_status build_one(struct attempt *attempt, const struct tv_node *node, const struct demand *demand,
                           struct tv_flow **inputs, struct tv_flow **out, struct tv_error *err)
{
    struct tv_plan *const plan = attempt->plan;
    struct tv_node_report *const report = TV_NEW(plan->arena, struct tv_node_report);
    TV_NEED(report, err);
    report->node = node;
    plan->reports[plan->n_reports++] = report;
    const struct tv_exec *const exec = new_exec(attempt, node->stage, &report->meter);
    TV_NEED(exec, err);

    const uint64_t start = tv_clock_nanoseconds();
    if (node->n_inputs > 0) TV_TRY(tv_flow_count(exec, &inputs[0], TV_ROWS_IN, err));
    TV_TRY(node->class == &tv_read_node
               ? start_reader(attempt, node, exec, demand, out, err)
               : node->class->build(node, &(struct tv_build){exec, inputs, demand->wanted}, out, err));
    if (plan->profile) {
        tv_meter_add(exec->meter, TV_NANOSECONDS, tv_clock_nanoseconds() - start);
        tv_meter_raise(exec->meter, TV_PEAK_BYTES, tv_memory_used());
    }
    TV_TRY(tv_flow_count(exec, out, TV_ROWS_OUT, err));
    return plan->observe ? plan->observe(plan->observer, node, exec, out, err) : TV_OK;
}

static tv_status build_node(struct attempt *attempt, const struct tv_node *node, const struct demand *demand,
                            struct tv_flow **out, struct tv_error *err)
{
    struct tv_flow **const inputs = tv_arena_array(&attempt->arena, node->n_inputs, sizeof(struct tv_flow *));
    TV_NEED(inputs, err);
    TV_TRY(build_inputs(attempt, node, demand, inputs, err));
    const tv_status status = build_one(attempt, node, demand, inputs, out, err);
    if (status != TV_OK && err->stage == 0) err->stage = node->stage;
    return status;
}

static tv_status build_and_drain(struct attempt *attempt, const struct tv_node *root, struct tv_error *err)
{
    struct tv_plan *const plan = attempt->plan;
    struct tv_drain *const drain = attempt->drain;
    plan->n_reports = 0;
    plan->said_no = false;
    TV_TRY(tv_story_begin(plan, root, &attempt->history, err));
    struct tv_flow *flow = NULL;
    const struct demand demand = {.origins = drain->origins, .repeatable = drain->restart != NULL};
    TV_TRY(build_node(attempt, root, &demand, &flow, err));

    const struct tv_exec *const exec =
        new_exec(attempt, TV_MAX(plan->commands.count, root->stage), &plan->drain_meter);
    TV_NEED(exec, err);
    TV_TRY(tv_story_count(plan, root, exec, &flow, &attempt->history, err));
    attempt->draining = true;
    const uint64_t start = tv_clock_nanoseconds();
    const tv_status status = drain->run(drain, exec, flow, &attempt->history, err);
    if (plan->profile) tv_meter_add(exec->meter, TV_NANOSECONDS, tv_clock_nanoseconds() - start);
    if (status != TV_OK && err->stage == 0) err->stage = exec->stage;
    return status;
}

/* Counts the nodes, and clears *rewindable unless every reader is. */
static tv_status survey_nodes(struct tv_plan *plan, const struct tv_node *node, size_t *n_nodes,
                              bool *rewindable, struct tv_error *err)
{
    ++*n_nodes;
    for (size_t i = 0; i < node->n_inputs; i++)
        TV_TRY(survey_nodes(plan, node->inputs[i], n_nodes, rewindable, err));
    if (node->class != &tv_read_node) return TV_OK;
    struct tv_reader *reader = NULL;
    TV_TRY(tv_plan_reader(plan, node, &reader, err));
    *rewindable &= reader->rewindable;
    return TV_OK;
}

/* A guess holds only once the reader has seen every row. */
static bool left_rows_unread(const struct tv_plan *plan)
{
    for (size_t i = 0; i < plan->n_reports; i++)
        if (plan->reports[i]->node->class == &tv_read_node && plan->reports[i]->meter.cut_short) return true;
    return false;
}

/* Wrong types can cause any error about values. Once a drain that cannot restart has begun, they are right.
 */
static bool must_repeat(const struct attempt *attempt, tv_status status)
{
    if (!attempt->lacks_origins || (attempt->draining && !attempt->drain->restart)) return false;
    if (status == TV_OK) return attempt->guessed && left_rows_unread(attempt->plan);
    return status != TV_OUTPUT_CLOSED && status != TV_UPSTREAM_FAILED && status != TV_ERR_IO &&
           status != TV_ENOUGH;
}

tv_status tv_plan_run(struct tv_plan *plan, const struct tv_node *root, struct tv_drain *drain,
                      struct tv_error *err)
{
    const struct tv_schema *names = NULL;
    if (tv_plan_names(plan, root, &names, err) != TV_OK && err->status != TV_SCHEMA_UNKNOWN)
        return err->status;
    struct attempt attempt = {.plan = plan, .drain = drain, .may_guess = true};
    size_t n_nodes = 0;
    TV_TRY(survey_nodes(plan, root, &n_nodes, &attempt.may_guess, err));
    TV_NEED(plan->reports = tv_arena_array(plan->arena, n_nodes, sizeof(struct tv_node_report *)), err);

    tv_status status = build_and_drain(&attempt, root, err);
    tv_arena_release(&attempt.arena);
    if (!must_repeat(&attempt, status)) return status;

    if (attempt.draining) TV_TRY(drain->restart(drain, err));
    attempt = (struct attempt){
        .plan = plan, .drain = drain, .names_rows = status != TV_OK && status != TV_WRONG_GUESS};
    status = build_and_drain(&attempt, root, err);
    tv_arena_release(&attempt.arena);
    return status;
}
