/* Logging, and new trees from old. */
#include "optimize/rule.h"

#include "plan/explain.h"

static tv_status log_event(const struct tv_attempt *attempt, bool fired, const struct tv_node *subject,
                           const char *text)
{
    TV_AUTO_BYTES struct tv_bytes line = {0};
    tv_node_describe(&line, subject);
    tv_bytes_printf(&line, ": %s", text);
    struct tv_rule_event *const event = TV_NEW(attempt->arena, struct tv_rule_event);
    TV_NEED(event, attempt->err);
    *event = (struct tv_rule_event){
        .rule = attempt->rule, .fired = fired, .text = tv_bytes_keep(&line, attempt->arena)};
    TV_NEED(event->text, attempt->err);
    struct tv_rule_event **last = &attempt->rewrite->events;
    while (*last)
        last = &(*last)->next;
    *last = event;
    attempt->rewrite->n_fired += fired;
    return TV_OK;
}

tv_status tv_rule_fired(const struct tv_attempt *attempt, const struct tv_node *subject, const char *text)
{
    return log_event(attempt, true, subject, text);
}

tv_status tv_rule_blocked(const struct tv_attempt *attempt, const struct tv_node *subject, const char *text)
{
    return attempt->settled ? log_event(attempt, false, subject, text) : TV_OK;
}

tv_status tv_rule_step(const struct tv_attempt *attempt, const struct tv_node_class *class, const void *spec,
                       size_t spec_size, size_t stage, const struct tv_node **node)
{
    const void *const copy = tv_arena_copy(attempt->arena, spec, 1, spec_size);
    TV_NEED(copy, attempt->err);
    *node = tv_node_new(attempt->arena, class, copy, stage, node, 1);
    TV_NEED(*node, attempt->err);
    return TV_OK;
}

tv_status tv_rule_set_input(const struct tv_attempt *attempt, const struct tv_node **node, size_t which,
                            const struct tv_node *input)
{
    const struct tv_node *const old = *node;
    if (old->inputs[which] == input) return TV_OK;
    const struct tv_node **const inputs =
        tv_arena_copy(attempt->arena, old->inputs, old->n_inputs, sizeof(struct tv_node *));
    TV_NEED(inputs, attempt->err);
    inputs[which] = input;
    *node = tv_node_new(attempt->arena, old->class, old->spec, old->stage, inputs, old->n_inputs);
    TV_NEED(*node, attempt->err);
    return TV_OK;
}

tv_status tv_rule_graft(const struct tv_attempt *attempt, const struct tv_node **node,
                        const struct tv_node *old, const struct tv_node *with)
{
    if (*node == old) {
        *node = with;
        return TV_OK;
    }
    const struct tv_node *input = (*node)->inputs[0];
    TV_TRY(tv_rule_graft(attempt, &input, old, with));
    return tv_rule_set_input(attempt, node, 0, input);
}
