/* Which tables are joined in which order, and where each condition goes: an equality becomes a key, and any
 * other is tested as soon as its tables are there. */
#include "sql/lower.h"

/* A bit for each table of a product. */
typedef uint64_t table_set;

struct condition {
    const struct tv_expr *tree;
    table_set reads;
    table_set sides[2]; /* of an equality; else empty */
    bool placed;
};

struct joiner {
    struct tv_sql_block *block;
    const struct tv_sql_product *product;
    struct condition *conditions;
    size_t n_conditions;
    size_t parents[TV_SQL_MAX_TABLES]; /* for TV_SQL_FASTEST: the table that each is joined to */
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
    const struct tv_sql_pending *const pending = tv_sql_pending_of(joiner->block, tree);
    for (size_t i = 0; pending && i < pending->inputs.count; i++)
        found |= tables_read(joiner, pending->inputs.at[i]);
    for (size_t i = 0; i < tree->n_args; i++)
        found |= tables_read(joiner, tree->args[i]);
    for (size_t t = 0; tree->kind == TV_EXPR_COLUMN && t < joiner->product->tables.count; t++) {
        const struct tv_sql_names ids = joiner->product->tables.at[t].names;
        for (size_t i = 0; i < ids.count; i++)
            if (strcmp(ids.at[i], tree->text) == 0) return only(t);
    }
    return found;
}

static tv_status begin(struct joiner *joiner, struct tv_sql_block *block,
                       const struct tv_sql_product *product, struct tv_sql_table *out)
{
    struct tv_sql *const sql = block->sql;
    *joiner = (struct joiner){.block = block, .product = product, .n_conditions = product->conditions.count};
    joiner->conditions = tv_arena_array(sql->arena, joiner->n_conditions, sizeof *joiner->conditions);
    TV_NEED(joiner->conditions, sql->err);
    for (size_t i = 0; i < joiner->n_conditions; i++) {
        struct condition *const condition = &joiner->conditions[i];
        condition->tree = product->conditions.at[i];
        condition->reads = tables_read(joiner, condition->tree);
        for (size_t side = 0; side < 2 && tv_expr_is_call(condition->tree, "=="); side++)
            condition->sides[side] = tables_read(joiner, condition->tree->args[side]);
    }
    *out = (struct tv_sql_table){0};
    for (const struct tv_sql_table *table = product->tables.at;
         table < product->tables.at + product->tables.count; table++) {
        out->size = TV_MAX(out->size, table->size);
        for (size_t i = 0; i < table->names.count; i++)
            TV_NEED(TV_PUSH(sql->arena, out->names, table->names.at[i]), sql->err);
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

static tv_status place_filters(struct joiner *joiner, struct part *part)
{
    struct tv_sql *const sql = joiner->block->sql;
    struct tv_sql_trees filters = {0};
    for (struct condition *condition = joiner->conditions;
         condition < joiner->conditions + joiner->n_conditions; condition++) {
        if (condition->placed || !lies_in(condition->reads, part->tables)) continue;
        condition->placed = true;
        TV_NEED(TV_PUSH(sql->arena, filters, condition->tree), sql->err);
    }
    return tv_sql_restrict(joiner->block, filters, &part->node);
}

static struct part part_of(const struct joiner *joiner, size_t table)
{
    return (struct part){joiner->product->tables.at[table].node, only(table)};
}

static tv_status add_key_pair(const struct joiner *joiner, const struct tv_expr *const values[2],
                              struct part sides[2], struct tv_sql_terms keys[2])
{
    for (size_t side = 0; side < 2; side++) {
        TV_TRY(tv_sql_provide(joiner->block, values[side], &sides[side].node));
        TV_TRY(tv_sql_add_term(joiner->block->sql, &keys[side], values[side]->text, values[side]));
    }
    return TV_OK;
}

static tv_status place_keys(struct joiner *joiner, struct part sides[2], struct tv_sql_terms keys[2])
{
    for (struct condition *condition = joiner->conditions;
         condition < joiner->conditions + joiner->n_conditions; condition++) {
        if (!is_key(condition, sides[0].tables, sides[1].tables)) continue;
        const size_t first = !equates(condition, 0, sides[0].tables, sides[1].tables);
        const struct tv_expr *const values[] = {condition->tree->args[first],
                                                condition->tree->args[1 - first]};
        condition->placed = true;
        TV_TRY(add_key_pair(joiner, values, sides, keys));
    }
    return TV_OK;
}

static tv_status join_parts(struct joiner *joiner, struct part *left, struct part right)
{
    struct part sides[] = {*left, right};
    struct tv_sql_terms keys[2] = {{0}, {0}};
    TV_TRY(place_keys(joiner, sides, keys));
    *left = (struct part){sides[0].node, left->tables | right.tables};
    TV_TRY(tv_sql_join(joiner->block->sql, (struct tv_join_spec){.kind = TV_JOIN_INNER, .keep_keys = true},
                       keys, sides[1].node, &left->node));
    return place_filters(joiner, left);
}

static tv_status join_in_turn(struct joiner *joiner, bool tied_first, struct part *out)
{
    const size_t n_tables = joiner->product->tables.count;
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
    const struct tv_sql_table *const tables = joiner->product->tables.at;
    const size_t n_tables = joiner->product->tables.count;
    size_t root = 0;
    for (size_t t = 1; t < n_tables; t++)
        if (tables[t].size > tables[root].size) root = t;
    table_set neighbours[TV_SQL_MAX_TABLES] = {0};
    for (size_t t = 0; t < n_tables; t++) {
        joiner->parents[t] = t == root ? n_tables : root;
        for (size_t other = 0; other < n_tables; other++)
            if (are_tied(joiner, only(t), only(other))) neighbours[t] |= only(other);
    }
    for (table_set grown = only(root), done = 0; grown != done;) {
        size_t parent = n_tables;
        for (size_t t = 0; t < n_tables; t++)
            if (grown & ~done & only(t) && (parent == n_tables || tables[t].size > tables[parent].size))
                parent = t;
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

/* The branches with the most filters come first, as they leave the fewest rows, and those without a key last.
 */
static tv_status join_branches(struct joiner *joiner, size_t table, struct part *out)
{
    struct part branches[TV_SQL_MAX_TABLES];
    size_t n_branches = 0;
    *out = part_of(joiner, table);
    TV_TRY(place_filters(joiner, out));
    for (size_t t = 0; t < joiner->product->tables.count; t++)
        if (joiner->parents[t] == table) TV_TRY(join_branches(joiner, t, &branches[n_branches++]));
    while (n_branches > 0) {
        size_t best = 0, best_score = 0;
        for (size_t i = 0; i < n_branches; i++) {
            const table_set tables = branches[i].tables;
            const size_t score =
                are_tied(joiner, out->tables, tables) ? 1 + count_filters(joiner, tables) : 0;
            if (score <= best_score) continue;
            best = i;
            best_score = score;
        }
        TV_TRY(join_parts(joiner, out, branches[best]));
        branches[best] = branches[--n_branches];
    }
    return TV_OK;
}

tv_status tv_sql_join_inner(struct tv_sql_block *block, const struct tv_sql_product *product,
                            enum tv_sql_join_order order, struct tv_sql_table *out)
{
    struct joiner joiner;
    struct part all;
    TV_TRY(begin(&joiner, block, product, out));
    TV_TRY(order == TV_SQL_FASTEST ? join_branches(&joiner, grow_tree(&joiner), &all)
                                   : join_in_turn(&joiner, order == TV_SQL_TIED_FIRST, &all));
    out->node = all.node;
    return TV_OK;
}

/* For a condition on both sides that is no key: the inner join gives the numbers of the rows that match, and
 * each side is joined to those pairs. */
static tv_status join_by_pairs(struct joiner *joiner, enum tv_join_kind kind, const struct tv_node **out)
{
    struct tv_sql *const sql = joiner->block->sql;
    struct tv_sql_table tables[] = {joiner->product->tables.at[0], joiner->product->tables.at[1]};
    struct tv_sql_terms numbers = {0};
    for (size_t side = 0; side < 2; side++) {
        const char *id = NULL;
        TV_TRY(tv_sql_number_rows(joiner->block, &tables[side].node, &id));
        TV_TRY(tv_sql_add_column(sql, &numbers, id));
    }
    const struct tv_sql_product numbered = {{2, tables}, joiner->product->conditions};
    struct tv_sql_table pairs;
    TV_TRY(tv_sql_join_inner(joiner->block, &numbered, TV_SQL_AS_WRITTEN, &pairs));
    TV_TRY(tv_sql_select(sql, numbers, &pairs.node));

    const struct tv_sql_terms left[] = {{1, numbers.at}, {1, numbers.at}},
                              right[] = {{1, numbers.at + 1}, {1, numbers.at + 1}};
    *out = tables[0].node;
    TV_TRY(tv_sql_join(sql, (struct tv_join_spec){.kind = TV_JOIN_LEFT}, left, pairs.node, out));
    return tv_sql_join(sql, (struct tv_join_spec){.kind = kind}, right, tables[1].node, out);
}

tv_status tv_sql_join_outer(struct tv_sql_block *block, const struct tv_sql_product *product,
                            enum tv_join_kind kind, struct tv_sql_table *out)
{
    static const struct tv_expr truth = {.kind = TV_EXPR_BOOL, .text = "true", .depth = 1};
    struct joiner joiner;
    TV_TRY(begin(&joiner, block, product, out));
    for (size_t i = 0; i < joiner.n_conditions; i++)
        if (joiner.conditions[i].reads == (only(0) | only(1)) &&
            !is_key(&joiner.conditions[i], only(0), only(1)))
            return join_by_pairs(&joiner, kind, &out->node);

    struct part sides[] = {part_of(&joiner, 0), part_of(&joiner, 1)};
    struct tv_sql_terms keys[2] = {{0}, {0}};
    if (kind != TV_JOIN_FULL) TV_TRY(place_filters(&joiner, &sides[kind == TV_JOIN_LEFT]));
    TV_TRY(place_keys(&joiner, sides, keys));
    /* A row that is kept either way matches only if its condition does, so that is one more key. */
    for (size_t i = 0; i < joiner.n_conditions; i++) {
        if (joiner.conditions[i].placed) continue;
        const struct tv_expr *values[] = {&truth, &truth};
        values[joiner.conditions[i].reads == only(1)] = joiner.conditions[i].tree;
        TV_TRY(add_key_pair(&joiner, values, sides, keys));
    }
    if (keys[0].count == 0)
        TV_TRY(add_key_pair(&joiner, (const struct tv_expr *[]){&truth, &truth}, sides, keys));
    out->node = sides[0].node;
    return tv_sql_join(block->sql, (struct tv_join_spec){.kind = kind, .keep_keys = true}, keys,
                       sides[1].node, &out->node);
}
