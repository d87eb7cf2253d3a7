/* Sideways information passing. The small side of a join is computed first, and rows of the other side that
 * have none of its keys are dropped as far down as can be: before other joins and groups, and before their
 * other columns are decoded. The sides stay as they are, and so does the order of the rows. */
#include "base/list.h"
#include "optimize/cardinality.h"
#include "optimize/rule.h"

/* A side is stored to note its keys, which pays only against many more rows. */
#define LEAST_ROWS 20000
#define LEAST_ROWS_PER_KEY 3
#define SHARP_SHARE 0.25
/* Estimates cost time for each join, so a very long plan is not improved to the end. */
#define MAX_FILTERS 200

struct placing {
    struct tv_optimizer *optimizer;
    struct tv_key_filter *filter;
    double n_keys;
    size_t stage;
    bool is_used;
};

static bool is_key_type(const struct tv_field *column)
{
    return column->type.id == TV_INT || column->type.id == TV_DATE || column->type.id == TV_NULL;
}

/* The column of an input that may be tested in the place of this one of the node, or NULL. */
static const struct tv_field *find_below(const struct tv_node *node, const struct tv_field *column,
                                         size_t input)
{
    const struct tv_traits traits = tv_node_traits(node);
    for (size_t k = 0; k < node->keys.count; k++) {
        if (traits.keeps_groups_apart && node->keys.at[k].column->id == column->id)
            return node->keys.at[k].expr->column;
        /* The matches of a row that is dropped can go too. */
        if (tv_has_bit(traits.needs_matches, input) && tv_has_bit(traits.passes_filters, !input) &&
            tv_expr_id(node->lists[!input].at[k].expr) == column->id)
            return node->lists[input].at[k].expr->column;
    }
    if (!tv_has_bit(traits.passes_filters, input) && !traits.comes_first &&
        !(traits.only_drops_rows && input == 0))
        return NULL;
    for (size_t i = node->results.count; i-- > 0;)
        if (column && node->results.at[i].column->id == column->id) column = node->results.at[i].expr->column;
    const struct tv_schema *const below = node->inputs[input]->schema;
    const size_t place = column ? tv_schema_place(below, column->id) : TV_NO_COLUMN;
    return place == TV_NO_COLUMN ? NULL : &below->fields[place];
}

/* Filters on a scan come first, and of the tests of keys, the one that leaves the fewest rows. */
static bool stays_above(const struct placing *placing, const struct tv_node *node)
{
    const double share = tv_node_traits(node).kept_share;
    return share > 0 ? share <= placing->filter->share : tv_below_filters(node)->n_inputs == 0;
}

static tv_status place(struct placing *placing, const struct tv_node **node, const struct tv_field *column)
{
    struct tv_optimizer *const optimizer = placing->optimizer;
    const struct tv_node *const original = *node;
    bool goes_on = false;
    for (size_t i = 0; original->is_bound && !stays_above(placing, original) && i < original->n_inputs; i++) {
        const struct tv_node *input = original->inputs[i];
        const struct tv_field *const below = input->schema ? find_below(original, column, i) : NULL;
        if (!below || !is_key_type(below)) continue;
        goes_on = true;
        TV_TRY(place(placing, &input, below));
        TV_TRY(tv_node_set_input(optimizer->arena, node, i, input, optimizer->err));
    }
    const struct tv_cardinality rows = tv_node_cardinality(original);
    const double least_per_key = placing->filter->share <= SHARP_SHARE ? 1 : LEAST_ROWS_PER_KEY;
    if (goes_on || rows.n_rows / rows.share < TV_MAX(LEAST_ROWS, least_per_key * placing->n_keys))
        return TV_OK;
    struct tv_node keep = {&tv_keep_keys_node, placing->filter, placing->stage, 1, .inputs = &original};
    TV_TRY(tv_terms_add_key(optimizer->plan, &keep.keys, column->name,
                            tv_expr_column(optimizer->arena, column), optimizer->err));
    placing->is_used = true;
    return tv_plan_make(optimizer->plan, keep, 0, node, optimizer->err);
}

static tv_status filter_by_side(struct tv_optimizer *optimizer, const struct tv_node **node, size_t side,
                                struct tv_cardinality keys)
{
    const struct tv_node *const join = *node, *const source = join->inputs[side],
                                *target = join->inputs[!side], *noted = NULL;
    struct tv_key_filter *const filters = tv_arena_array(optimizer->arena, join->keys.count, sizeof *filters);
    struct tv_node note = {&tv_note_keys_node, filters, join->stage, 1, .inputs = &source};
    TV_NEED(filters, optimizer->err);
    for (size_t k = 0; k < join->keys.count; k++) {
        const struct tv_expr *const own = join->lists[side].at[k].expr, *const other =
                                                                            join->lists[!side].at[k].expr;
        if (!own->column || !other->column || !is_key_type(own->column) || !is_key_type(other->column))
            continue;
        struct placing placing = {optimizer, &filters[note.keys.count], keys.n_rows, .stage = join->stage};
        *placing.filter = (struct tv_key_filter){own->text, .share = keys.share};
        TV_TRY(place(&placing, &target, other->column));
        if (placing.is_used)
            TV_TRY(tv_terms_add_key(optimizer->plan, &note.keys, own->text, own, optimizer->err));
    }
    if (note.keys.count == 0) return TV_OK;
    TV_TRY(tv_plan_make(optimizer->plan, note, 0, &noted, optimizer->err));
    TV_TRY(tv_node_set_input(optimizer->arena, node, side, noted, optimizer->err));
    TV_TRY(tv_node_set_input(optimizer->arena, node, !side, target, optimizer->err));
    return tv_rule_fired(optimizer, join,
                         side == 0 ? "the right side keeps only the keys of the left"
                                   : "the left side keeps only the keys of the right");
}

/* Unless the right side is filtered, most left rows will have a match. */
static tv_status filter_join(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    const struct tv_node *const join = *node;
    const unsigned needs_matches = tv_node_traits(join).needs_matches;
    if (!needs_matches || !join->is_bound || join->keys.count == 0 || !tv_node_reads_files(join))
        return TV_OK;
    const struct tv_cardinality left = tv_node_cardinality(join->inputs[0]),
                                right = tv_node_cardinality(join->inputs[1]);
    const bool left_may_filter = tv_has_bit(needs_matches, 1),
               right_may_filter = tv_has_bit(needs_matches, 0) && right.share < 1;
    if (right_may_filter && right.n_rows <= left.n_rows) TV_TRY(filter_by_side(optimizer, node, 1, right));
    if (*node == join && left_may_filter) TV_TRY(filter_by_side(optimizer, node, 0, left));
    return *node == join && right_may_filter ? filter_by_side(optimizer, node, 1, right) : TV_OK;
}

tv_status tv_add_key_filters(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    if (optimizer->n_fired >= MAX_FILTERS) return TV_OK;
    TV_TRY(filter_join(optimizer, node));
    const struct tv_node *const original = *node;
    for (size_t i = 0; i < original->n_inputs; i++) {
        const struct tv_node *input = original->inputs[i];
        if (!tv_has_bit(tv_node_traits(original).repeats, i)) TV_TRY(tv_add_key_filters(optimizer, &input));
        TV_TRY(tv_node_edit_input(optimizer->arena, original, node, i, input, optimizer->err));
    }
    return TV_OK;
}
