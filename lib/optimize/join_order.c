/* Turns a join of many tables into joins of two: which come in which order, and where each part of the
 * condition goes. An equality becomes a key, and any other part is tested as soon as its tables are there. */
#include "base/list.h"
#include "optimize/join_keys.h"

/* A bit for each table. */
typedef uint64_t table_set;

struct condition {
    const struct tv_expr *tree;
    table_set reads;
    table_set sides[2]; /* of an equality; else empty */
    bool placed;
};

struct joiner {
    struct tv_optimizer *optimizer;
    const struct tv_node *all;
    size_t n_tables;
    struct condition *conditions;
    size_t n_conditions;
    bool *is_joined; /* by input, for those of one row */
    uint64_t sizes[TV_MAX_JOINED_TABLES];
    size_t parents[TV_MAX_JOINED_TABLES]; /* in any order: the table that each is joined to */
};

/* Some of the tables, joined. */
struct part {
    const struct tv_node *node;
    table_set tables;
};

static table_set only(size_t table)
{
    return (table_set)1 << table;
}

static bool lies_in(table_set some, table_set all)
{
    return (some & ~all) == 0;
}

static table_set tables_read(const struct joiner *joiner, const struct tv_expr *tree)
{
    table_set found = 0;
    for (size_t t = 0; t < joiner->n_tables; t++)
        if (tv_expr_reads_any(tree, joiner->all->inputs[t]->schema)) found |= only(t);
    return found;
}

/* What a condition implies of one table's columns alone, or NULL. It will meet more rows, so it must not
 * fail. */
static tv_status find_implied(const struct joiner *joiner, const struct tv_expr *tree, size_t table,
                              const struct tv_expr **out)
{
    const struct tv_schema *const columns = joiner->all->inputs[table]->schema;
    const bool is_and = tv_expr_is_call(tree, "&&");
    *out = NULL;
    if (!is_and && !tv_expr_is_call(tree, "||")) {
        if (tv_expr_reads_any(tree, columns) && tv_expr_reads_only(tree, columns) && !tv_expr_can_fail(tree))
            *out = tree;
        return TV_OK;
    }
    const struct tv_expr *sides[2];
    TV_TRY(find_implied(joiner, tree->args[0], table, &sides[0]));
    TV_TRY(find_implied(joiner, tree->args[1], table, &sides[1]));
    if (sides[0] && sides[1])
        return tv_expr_call(joiner->optimizer->arena, tree->text, sides, 2, out, joiner->optimizer->err);
    if (is_and) *out = sides[0] ? sides[0] : sides[1];
    return TV_OK;
}

/* An OR over several tables can be tested only after their join, but each branch may rule out rows of one
 * before it. */
static tv_status add_implied(const struct joiner *joiner, struct tv_exprs *parts)
{
    for (size_t i = 0, n_given = parts->count; i < n_given; i++) {
        const table_set reads = tv_expr_is_call(parts->at[i], "||") ? tables_read(joiner, parts->at[i]) : 0;
        for (size_t t = 0; t < joiner->n_tables; t++) {
            const struct tv_expr *implied = NULL;
            if (reads & only(t) && reads != only(t)) TV_TRY(find_implied(joiner, parts->at[i], t, &implied));
            if (implied) TV_NEED(TV_PUSH(joiner->optimizer->arena, *parts, implied), joiner->optimizer->err);
        }
    }
    return TV_OK;
}

static tv_status list_conditions(struct joiner *joiner)
{
    struct tv_arena *const arena = joiner->optimizer->arena;
    struct tv_exprs parts = {0};
    TV_NEED(tv_join_condition_split(arena, joiner->all->condition, &parts), joiner->optimizer->err);
    TV_TRY(add_implied(joiner, &parts));
    TV_NEED(joiner->conditions = tv_arena_array(arena, parts.count, sizeof *joiner->conditions),
            joiner->optimizer->err);
    joiner->n_conditions = parts.count;
    for (size_t i = 0; i < parts.count; i++) {
        struct condition *const condition = &joiner->conditions[i];
        *condition = (struct condition){parts.at[i], .reads = tables_read(joiner, parts.at[i])};
        for (size_t side = 0; side < 2 && tv_expr_is_call(condition->tree, "=="); side++)
            condition->sides[side] = tables_read(joiner, condition->tree->args[side]);
    }
    return TV_OK;
}

/* Whether it is an equality whose side `first` reads only tables of `left`, and whose other side only of
 * `right`. */
static bool equates(const struct condition *condition, size_t first, table_set left, table_set right)
{
    return condition->sides[0] && condition->sides[1] && lies_in(condition->sides[first], left) &&
           lies_in(condition->sides[1 - first], right);
}

static bool is_key(const struct condition *condition, table_set left, table_set right)
{
    return equates(condition, 0, left, right) || equates(condition, 1, left, right);
}

static bool are_tied(const struct joiner *joiner, table_set left, table_set right)
{
    for (size_t i = 0; i < joiner->n_conditions; i++)
        if (is_key(&joiner->conditions[i], left, right)) return true;
    return false;
}

static bool are_in_range(const struct joiner *joiner, table_set left, table_set right)
{
    for (const struct condition *c = joiner->conditions; c < joiner->conditions + joiner->n_conditions; c++)
        if (c->reads & left && c->reads & right && lies_in(c->reads, left | right) &&
            tv_join_part_may_be_range(c->tree))
            return true;
    return false;
}

/* Makes a join whose keys are set. */
static tv_status finish_join(const struct joiner *joiner, struct tv_node join, const struct tv_node **out)
{
    static const struct tv_join_spec inner = {.kind = TV_JOIN_INNER};
    join.class = &tv_join_node;
    join.spec = &inner;
    join.stage = joiner->all->stage;
    join.n_inputs = 2;
    return tv_plan_make(joiner->optimizer->plan, join, 0, out, joiner->optimizer->err);
}

/* Joins in the inputs of one row that the tree reads, which changes no order. */
static tv_status provide(struct joiner *joiner, const struct tv_expr *tree, const struct tv_node **node)
{
    for (size_t i = joiner->n_tables; i < joiner->all->n_inputs; i++) {
        const struct tv_node *const sides[] = {*node, joiner->all->inputs[i]};
        if (joiner->is_joined[i] || (tree && !tv_expr_reads_any(tree, sides[1]->schema))) continue;
        joiner->is_joined[i] = true;
        TV_TRY(finish_join(joiner, (struct tv_node){.inputs = sides}, node));
    }
    return TV_OK;
}

static tv_status place_filters(struct joiner *joiner, struct part *part)
{
    struct tv_exprs filters = {0};
    for (struct condition *condition = joiner->conditions;
         condition < joiner->conditions + joiner->n_conditions; condition++) {
        if (condition->placed || !lies_in(condition->reads, part->tables)) continue;
        condition->placed = true;
        if (!tv_expr_reads_only(condition->tree, part->node->schema)) {
            TV_TRY(tv_rule_filter(joiner->optimizer, filters, joiner->all->stage, &part->node));
            filters = (struct tv_exprs){0};
            TV_TRY(provide(joiner, condition->tree, &part->node));
        }
        TV_NEED(TV_PUSH(joiner->optimizer->arena, filters, condition->tree), joiner->optimizer->err);
    }
    return tv_rule_filter(joiner->optimizer, filters, joiner->all->stage, &part->node);
}

static struct part part_of(const struct joiner *joiner, size_t table)
{
    return (struct part){joiner->all->inputs[table], only(table)};
}

static tv_status join_parts(struct joiner *joiner, struct part *left, struct part right)
{
    const struct tv_node *sides[] = {left->node, right.node};
    struct tv_node join = {.inputs = sides};
    for (struct condition *condition = joiner->conditions;
         condition < joiner->conditions + joiner->n_conditions; condition++) {
        if (!is_key(condition, left->tables, right.tables)) continue;
        const size_t first = !equates(condition, 0, left->tables, right.tables);
        TV_TRY(provide(joiner, condition->tree->args[first], &sides[0]));
        TV_TRY(provide(joiner, condition->tree->args[1 - first], &sides[1]));
        TV_TRY(tv_join_take_key(joiner->optimizer, &join, condition->tree, &condition->placed));
    }
    left->tables |= right.tables;
    TV_TRY(finish_join(joiner, join, &left->node));
    return place_filters(joiner, left);
}

static tv_status join_in_turn(struct joiner *joiner, bool tied_first, struct part *out)
{
    const size_t n_tables = joiner->n_tables;
    *out = part_of(joiner, 0);
    TV_TRY(place_filters(joiner, out));
    for (size_t n_joined = 1; n_joined < n_tables; n_joined++) {
        size_t next = n_tables, next_tied = n_tables;
        for (size_t t = n_tables; t-- > 0;) {
            if (out->tables & only(t)) continue;
            next = t;
            if (tied_first && are_tied(joiner, out->tables, only(t))) next_tied = t;
        }
        struct part right = part_of(joiner, next_tied < n_tables ? next_tied : next);
        TV_TRY(place_filters(joiner, &right));
        TV_TRY(join_parts(joiner, out, right));
    }
    return TV_OK;
}

/* Grows a tree from the largest table, which alone is never held. Each other hangs from the largest one that
 * an equality ties it to, as that is the likeliest to hold its foreign key; or else from the root. */
static size_t grow_tree(struct joiner *joiner)
{
    const uint64_t *const sizes = joiner->sizes;
    const size_t n_tables = joiner->n_tables;
    size_t root = 0;
    for (size_t t = 1; t < n_tables; t++)
        if (sizes[t] > sizes[root]) root = t;
    table_set neighbours[TV_MAX_JOINED_TABLES] = {0};
    for (size_t t = 0; t < n_tables; t++) {
        joiner->parents[t] = t == root ? n_tables : root;
        for (size_t other = 0; other < n_tables; other++)
            if (are_tied(joiner, only(t), only(other))) neighbours[t] |= only(other);
    }
    for (table_set grown = only(root), done = 0; grown != done;) {
        size_t parent = n_tables;
        for (size_t t = 0; t < n_tables; t++)
            if (grown & ~done & only(t) && (parent == n_tables || sizes[t] > sizes[parent])) parent = t;
        for (size_t t = 0; t < n_tables; t++)
            if (neighbours[parent] & ~grown & only(t)) joiner->parents[t] = parent;
        grown |= neighbours[parent];
        done |= only(parent);
    }
    return root;
}

static size_t count_filters(const struct joiner *joiner, table_set tables)
{
    size_t count = 0;
    for (size_t i = 0; i < joiner->n_conditions; i++) {
        const table_set reads = joiner->conditions[i].reads;
        count += lies_in(reads, tables) && (reads & (reads - 1)) == 0;
    }
    return count;
}

/* The branches with the most filters come first, as they leave the fewest rows, and those without a key
 * last. */
static tv_status join_branches(struct joiner *joiner, size_t table, struct part *out)
{
    struct part branches[TV_MAX_JOINED_TABLES];
    size_t n_branches = 0;
    *out = part_of(joiner, table);
    TV_TRY(place_filters(joiner, out));
    for (size_t t = 0; t < joiner->n_tables; t++)
        if (joiner->parents[t] == table) TV_TRY(join_branches(joiner, t, &branches[n_branches++]));
    while (n_branches > 0) {
        size_t best = 0, best_score = 0;
        for (size_t i = 0; i < n_branches; i++) {
            const table_set tables = branches[i].tables;
            const size_t score = are_tied(joiner, out->tables, tables)
                                     ? 2 + count_filters(joiner, tables)
                                     : are_in_range(joiner, out->tables, tables);
            if (score <= best_score) continue;
            best = i;
            best_score = score;
        }
        TV_TRY(join_parts(joiner, out, branches[best]));
        branches[best] = branches[--n_branches];
    }
    return TV_OK;
}

tv_status tv_order_joins(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    if ((*node)->class != &tv_multi_join_node) return TV_OK;
    const struct tv_multi_join_spec *const spec = (*node)->spec;
    struct joiner joiner = {optimizer, *node, spec->n_tables,
                            .is_joined = tv_arena_array(optimizer->arena, (*node)->n_inputs, sizeof(bool))};
    TV_NEED(joiner.is_joined, optimizer->err);
    for (size_t t = 0; t < spec->n_tables; t++)
        joiner.sizes[t] = tv_node_estimate((*node)->inputs[t]);
    struct part all;
    TV_TRY(list_conditions(&joiner));
    TV_TRY(spec->order == TV_ANY_JOIN_ORDER ? join_branches(&joiner, grow_tree(&joiner), &all)
                                            : join_in_turn(&joiner, spec->order == TV_TIED_FIRST, &all));
    TV_TRY(provide(&joiner, NULL, &all.node));
    TV_TRY(tv_rule_fired(optimizer, *node,
                         spec->order == TV_ANY_JOIN_ORDER ? "the largest table streams past the others"
                                                          : "joined in the order that its rows must have"));
    *node = all.node;
    return TV_OK;
}
