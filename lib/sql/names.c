/* Naming the columns of a result, and finding the columns that a query names. */
#include "base/suggest.h"
#include "sql/binder.h"

#include <strings.h>

struct tv_sql_name_entry {
    struct tv_sql_name_entry *next;
    const char *name;
    size_t n_namesakes;
};

/* The link that leads to the name's entry, or the NULL at which it would go. */
static struct tv_sql_name_entry **link_to(struct tv_sql_name_set *set, const char *name)
{
    size_t hash = 0;
    for (const char *at = name; *at; at++)
        hash = hash * 31 + (unsigned char)*at;
    struct tv_sql_name_entry **link = &set->buckets[hash % TV_COUNT(set->buckets)];
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

const char *tv_sql_claim(struct tv_arena *arena, struct tv_sql_name_set *set, const char *name)
{
    if (!name) return NULL;
    struct tv_sql_name_entry **link = link_to(set, name);
    for (struct tv_sql_name_entry *const first = *link; *link; link = link_to(set, name)) {
        name = tv_arena_printf(arena, "%s_%zu", first->name, ++first->n_namesakes);
        if (!name) return NULL;
    }
    *link = tv_arena_copy(arena, &(struct tv_sql_name_entry){.name = name}, 1, sizeof **link);
    return *link ? name : NULL;
}

bool tv_sql_is_of_table(const struct tv_sql_column *column, const char *table)
{
    return table ? column->table && strcasecmp(column->table, table) == 0 : !column->needs_table;
}

tv_status tv_sql_find_column(const struct tv_sql *sql, struct tv_sql_scope scope,
                             const struct tv_sql_expr *reference, const struct tv_sql_column **out)
{
    int (*const comparisons[])(const char *, const char *) = {strcmp, strcasecmp};
    *out = NULL;
    for (size_t i = 0; i < TV_COUNT(comparisons) && !*out; i++) {
        for (size_t at = 0; at < scope.count; at++) {
            const struct tv_sql_column *const column = &scope.at[at];
            if (comparisons[i](column->name, reference->name) != 0 ||
                !tv_sql_is_of_table(column, reference->table))
                continue;
            if (*out) {
                tv_fail(sql->err, TV_ERR_DUPLICATE_COLUMN, "more than one column is called \"%s\"",
                        reference->name);
                if (column->table)
                    tv_hint(sql->err, "name its table, as in %s.%s", column->table, column->name);
                return tv_sql_point(sql, reference->at);
            }
            *out = column;
        }
    }
    if (*out || !reference->table) return TV_OK;
    /* JSON's objects flatten to names such as user.id. */
    const struct tv_sql_expr dotted = {
        .at = reference->at, .name = tv_arena_printf(sql->arena, "%s.%s", reference->table, reference->name)};
    TV_NEED(dotted.name, sql->err);
    return tv_sql_find_column(sql, scope, &dotted, out);
}

/* Whether there are any. */
static bool offer_columns(struct tv_sql_scope scope, const char *table, struct tv_suggestion *suggestion)
{
    bool has_any = false;
    for (size_t i = 0; i < scope.count; i++) {
        if (!tv_sql_is_of_table(&scope.at[i], table)) continue;
        has_any = true;
        tv_suggestion_offer(suggestion, scope.at[i].name);
    }
    return has_any;
}

tv_status tv_sql_fail_column(const struct tv_sql_block *block, struct tv_sql_scope scope,
                             const struct tv_sql_expr *reference)
{
    const struct tv_sql *const sql = block->sql;
    struct tv_suggestion suggestion = {.typed = reference->name};
    bool knows_table = offer_columns(scope, reference->table, &suggestion);
    for (const struct tv_sql_outer *outer = block->outer; outer; outer = outer->block->outer)
        knows_table |= offer_columns(outer->block->scope, reference->table, &suggestion);
    if (reference->table && !knows_table) {
        tv_fail(sql->err, TV_ERR_COLUMN_NOT_FOUND, "no table \"%s\" is in sight here", reference->table);
        return tv_sql_point(sql, reference->at);
    }
    tv_fail(sql->err, TV_ERR_COLUMN_NOT_FOUND, "no column %s", tv_quote_text(reference->name).text);
    if (suggestion.best)
        tv_hint(sql->err, "did you mean \"%s\"?", suggestion.best);
    else if (*reference->at == '"')
        tv_hint(sql->err, "double quotes make a name; put text in single quotes");
    return tv_sql_point(sql, reference->at);
}

tv_status tv_sql_mention(struct tv_sql_block *block, const struct tv_sql_column *column, const char *at,
                         const struct tv_expr **out)
{
    struct tv_arena *const arena = block->sql->arena;
    *out = tv_arena_copy(arena, column->value, 1, sizeof **out);
    TV_NEED(*out && TV_PUSH(arena, block->mentions, (struct tv_sql_mention){*out, at}), block->sql->err);
    return TV_OK;
}
