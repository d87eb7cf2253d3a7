#include "base/list.h"
#include "plan/bind.h"
#include "plan/frames.h"
#include "plan/nodes/projection.h"
#include "plan/spell.h"

struct reading {
    const bool *is_replaced; /* by id */
    const char *name;        /* of the first such column that is read */
};

static void find_replaced(void *state, const struct tv_expr *node)
{
    struct reading *const reading = state;
    if (!reading->name && reading->is_replaced[tv_expr_id(node)]) reading->name = node->text;
}

static tv_status place_results(struct tv_plan *plan, const struct tv_node *node, struct tv_schema *schema,
                               struct tv_error *err)
{
    const struct tv_schema *const input = node->inputs[0]->schema;
    TV_AUTO_FREE bool *is_replaced = tv_plan_id_flags(plan);
    TV_AUTO_NAME_INDEX struct tv_name_index names = {0};
    TV_NEED(is_replaced && tv_name_index_init(&names, input), err);
    for (const struct tv_term *term = node->results.at; term != TV_END(node->results); term++) {
        /* In dplyr an expression sees a column as an earlier one replaced it. */
        struct reading reading = {is_replaced, NULL};
        tv_expr_walk(term->expr, find_replaced, &reading);
        if (reading.name)
            tv_note(plan->context,
                    "\"%s\" reads the old values of \"%s\": a name of the input means its column", term->name,
                    reading.name);
        /* A name that is assigned twice goes to the end, where it is found to be a duplicate. */
        const size_t place = node->is_bound ? TV_NO_COLUMN : tv_name_index_exact(&names, term->name);
        if (place == TV_NO_COLUMN || is_replaced[input->fields[place].id]) {
            tv_schema_add(schema, term->column);
            continue;
        }
        is_replaced[input->fields[place].id] = true;
        schema->fields[place] = *term->column;
    }
    return TV_OK;
}

tv_status tv_mutate_bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    const struct tv_schema *const input = node->inputs[0]->schema;
    TV_TRY(tv_bind_terms(plan, &node->results, input, (struct tv_terms){0}, TV_BIND_AS_RESULTS, err));
    struct tv_schema *const schema = tv_schema_copy(plan->arena, input, node->results.count);
    TV_NEED(node->schema = schema, err);
    TV_TRY(place_results(plan, node, schema, err));
    const struct tv_terms keys = node->keys;
    node->keys = (struct tv_terms){0}; /* their names are in no table */
    TV_TRY(tv_bind_check_names(node, err));
    node->keys = keys;
    return tv_bind_keys(plan, &node->keys, input, err);
}

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    TV_TRY(tv_mutate_bind(plan, node, err));
    if (node->keys.count == 0 && tv_node_is_row_local(node)) return TV_OK;
    node->class = &tv_window_node;
    TV_NEED(node->spec = tv_frames_of(plan->arena, node->results), err);
    return TV_OK;
}

void tv_mutate_spell(struct tv_speller *speller, const struct tv_node *node)
{
    if (node->results.count == 0) {
        tv_spell_node(speller, node->inputs[0]);
        return;
    }
    tv_spell_command(speller, node, "tv-mutate", TV_BY_OPTION);
    if (speller->problem) return;
    tv_spell_keys(speller, node->keys);
    const struct tv_schema *const input = speller->stream;
    struct tv_schema *const stream = tv_spell_schema(speller, input->n_fields + node->results.count);
    for (size_t i = 0; i < input->n_fields; i++)
        tv_spell_add(stream, &input->fields[i]);
    for (size_t i = 0; i < node->results.count && !speller->out->failed; i++) {
        const struct tv_term *const term = &node->results.at[i];
        const bool is_read = tv_terms_read(node->results, i + 1, term->column->id);
        /* It may take the place of a namesake that the plan no longer needs. */
        const size_t place = tv_schema_index(input, term->name);
        const bool replaces = !is_read && place != TV_NO_COLUMN &&
                              stream->fields[place].id == input->fields[place].id &&
                              tv_schema_place(node->schema, input->fields[place].id) == TV_NO_COLUMN;
        struct tv_field field = {0};
        tv_spell_term(speller, term, is_read, false, replaces ? &(struct tv_schema){0, &field, 1} : stream);
        if (replaces && field.name && strcmp(field.name, term->name) != 0)
            speller->problem = "a column named as a constant";
        if (replaces && field.name) stream->fields[place] = field;
        tv_spell_word(speller, NULL);
    }
    speller->stream = stream;
}

const struct tv_node_class tv_mutate_node = {.name = "mutate",
                                             .bind = bind,
                                             .traits = tv_projection_traits,
                                             .build = tv_projection_build,
                                             .spell = tv_mutate_spell};
