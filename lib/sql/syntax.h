/* A query as written. Each `at` points into its text, for a caret. */
#ifndef TV_SQL_SYNTAX_H
#define TV_SQL_SYNTAX_H

#include "expr/frame.h"
#include "plan/nodes.h"

#define TV_SQL_MAX_DEPTH 200

struct tv_sql_exprs {
    size_t count;
    const struct tv_sql_expr **at;
};

struct tv_sql_names {
    size_t count;
    const char **at;
};

struct tv_sql_key {
    const struct tv_sql_expr *expr;
    bool descending;
    bool nulls_first;
};

struct tv_sql_keys {
    size_t count;
    struct tv_sql_key *at;
};

/* Where a frame starts or ends. A zeroed one is CURRENT ROW. */
struct tv_sql_edge {
    bool is_unbounded;
    const struct tv_sql_expr *distance;
    bool precedes;
};

struct tv_sql_over {
    struct tv_sql_exprs partition;
    struct tv_sql_keys order;
    bool has_frame; /* otherwise the rest is SQL's default */
    enum tv_frame_unit unit;
    struct tv_sql_edge edges[2];
    enum tv_exclusion exclusion;
};

enum tv_sql_expr_kind {
    TV_SQL_COLUMN,   /* `name`, of `table` if that is given */
    TV_SQL_STAR,     /* all columns, of `table` if that is given */
    TV_SQL_VALUE,    /* `value` */
    TV_SQL_OPERATOR, /* `name` is a function of the engine */
    TV_SQL_CALL,     /* `name` is a function of SQL, in small letters */
    TV_SQL_INTERVAL, /* so many of the unit `name` */
    TV_SQL_SCALAR,   /* `query` */
    TV_SQL_IN_QUERY, /* the argument IN `query` */
};

struct tv_sql_expr {
    enum tv_sql_expr_kind kind;
    const char *at;
    const char *table;
    const char *name;
    const struct tv_expr *value;
    struct tv_sql_exprs args;
    /* Of an aggregate or a window. */
    bool distinct;
    bool ignores_nulls;
    struct tv_sql_keys order;
    const struct tv_sql_expr *filter;
    const struct tv_sql_over *over;

    const struct tv_sql_query *query;
    size_t depth;
};

enum tv_sql_from_kind { TV_SQL_NAMED, TV_SQL_FILE, TV_SQL_DERIVED, TV_SQL_JOINED };

struct tv_sql_from {
    enum tv_sql_from_kind kind;
    const char *at;
    const char *name;
    const struct tv_sql_query *query;
    const char *alias;
    struct tv_sql_names columns;    /* new names for the first columns */
    const struct tv_sql_from *with; /* the table of a WITH that it names, or NULL */
    size_t input;                   /* otherwise, which input of the query's node it names */

    enum tv_join_kind join;
    const struct tv_sql_from *sides[2];
    const struct tv_sql_expr *on;
    struct tv_sql_exprs shared; /* the columns of USING */
};

struct tv_sql_item {
    const struct tv_sql_expr *expr;
    const char *alias;
    const char *text; /* the expression as written */
};

struct tv_sql_select {
    bool distinct;
    struct {
        size_t count;
        struct tv_sql_item *at;
    } items;
    const struct tv_sql_from *from;
    bool has_commas; /* between its tables */
    const struct tv_sql_expr *where;
    struct tv_sql_exprs group;
    bool group_all;
    const struct tv_sql_expr *having;
};

enum tv_sql_set_operator { TV_SQL_UNION_ALL, TV_SQL_UNION, TV_SQL_EXCEPT, TV_SQL_INTERSECT };

/* A SELECT or a query, and how it combines with the parts before it. */
struct tv_sql_part {
    enum tv_sql_set_operator combination;
    const char *at;
    const struct tv_sql_select *select;
    const struct tv_sql_query *query;
};

struct tv_sql_query {
    struct {
        size_t count;
        const struct tv_sql_from **at; /* each is derived, and has an alias */
    } with;
    struct {
        size_t count;
        struct tv_sql_part *at;
    } parts;
    struct tv_sql_keys order;
    uint64_t offset;
    uint64_t limit; /* or TV_ALL_ROWS */
};

struct tv_sql_statement {
    const char *text;
    const struct tv_sql_query *query;
    struct {
        size_t count;
        struct tv_sql_from **at;
    } mentions; /* of tables and files that are not of a WITH; their `input` is left to the caller */
};

/* The tree points into the text. `arguments` may be NULL. */
TV_MUST_CHECK tv_status tv_sql_parse(struct tv_arena *arena, const char *text,
                                     const struct tv_arguments *arguments, struct tv_sql_statement *out,
                                     struct tv_error *err);

#endif
