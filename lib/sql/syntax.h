/* A query as written. Each `at` points into its text, for a caret. */
#ifndef TV_SQL_SYNTAX_H
#define TV_SQL_SYNTAX_H

#include "expr/frame.h"
#include "expr/token.h"
#include "plan/nodes.h"

#define TV_SQL_MAX_DEPTH 200
#define TV_SQL_MAX_GROUPING_SETS 1024

struct tv_sql_exprs {
    size_t count;
    const struct tv_sql_expr **at;
};

/* The rows of VALUES, or the sets of GROUP BY. */
struct tv_sql_lists {
    size_t count;
    struct tv_sql_exprs *at;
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
    TV_SQL_EXISTS,   /* `query` */
    TV_SQL_IN_QUERY, /* the arguments, as one row, IN `query` */
    TV_SQL_ANY,      /* the argument and the comparison `name` with ANY row of `query` */
    TV_SQL_ROW,      /* several values in parentheses */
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

enum tv_sql_from_kind {
    TV_SQL_NAMED,
    TV_SQL_FILE,
    TV_SQL_DERIVED,
    TV_SQL_SERIES,
    TV_SQL_UNNEST,
    TV_SQL_JOINED
};

struct tv_sql_from {
    enum tv_sql_from_kind kind;
    const char *at;
    const char *name;
    const struct tv_sql_query *query;
    const struct tv_read_options *options; /* of a file, or NULL */
    const char *alias;
    struct tv_sql_names columns;    /* new names for the first columns */
    const struct tv_sql_from *with; /* the table of a WITH that it names, or NULL */
    size_t input;                   /* otherwise, which input of the query's node it names */
    bool is_recursive;              /* a table of WITH whose query names it */
    struct tv_sql_exprs bounds;     /* the arguments of range, generate_series or unnest */

    enum tv_join_kind join;
    bool is_natural;
    bool is_asof;
    const struct tv_sql_from *sides[2];
    const struct tv_sql_expr *on;
    struct tv_sql_exprs shared; /* the columns of USING */
};

/* What EXCLUDE, REPLACE or RENAME does to one column of a star. With neither of the last two, it is left
 * out. */
struct tv_sql_change {
    const struct tv_sql_expr *column;
    const struct tv_sql_expr *value;
    const char *name;
};

struct tv_sql_item {
    const struct tv_sql_expr *expr;
    const char *alias;
    const char *text; /* the expression as written */
    struct {
        size_t count;
        struct tv_sql_change *at;
    } changes;
};

struct tv_sql_select {
    bool distinct;
    struct tv_sql_exprs distinct_on;
    struct {
        size_t count;
        struct tv_sql_item *at;
    } items;
    const struct tv_sql_from *from;
    bool has_commas; /* between its tables */
    const struct tv_sql_expr *where;
    struct tv_sql_lists group; /* ROLLUP and CUBE are spelled out as sets; a plain list is one */
    bool group_all;
    const struct tv_sql_expr *having;
    const struct tv_sql_expr *qualify;
};

enum tv_sql_set_operator { TV_SQL_UNION, TV_SQL_EXCEPT, TV_SQL_INTERSECT };

struct tv_sql_combination {
    enum tv_sql_set_operator operation;
    bool keeps_all; /* rows that repeat */
    bool by_name;
};

/* A SELECT, a query or VALUES, and how it combines with the parts before it. */
struct tv_sql_part {
    struct tv_sql_combination combination;
    const char *at;
    const struct tv_sql_select *select;
    const struct tv_sql_query *query;
    struct tv_sql_lists rows;
};

struct tv_sql_query {
    struct {
        size_t count;
        struct tv_sql_from **at; /* each is derived, and has an alias */
    } with;
    struct {
        size_t count;
        struct tv_sql_part *at;
    } parts;
    struct tv_sql_keys order;      /* ALL is a star */
    const struct tv_token *tokens; /* of one in parentheses */
    size_t n_tokens;
    uint64_t offset;
    uint64_t limit; /* or TV_ALL_ROWS */
    bool is_set;    /* the order of its result cannot show, as after IN; the binder sets this in a copy */
};

struct tv_sql_statement {
    const char *text;
    const struct tv_sql_query *query;
    struct {
        size_t count;
        struct tv_sql_from **at;
    } mentions; /* of tables and files that are not of a WITH; their `input` is left to the caller */
};

/* Whether two queries in parentheses differ only in spaces, comments and the letter case of keywords. */
bool tv_sql_same_words(const struct tv_sql_query *a, const struct tv_sql_query *b);

/* The tree points into the text. `arguments` may be NULL. */
TV_MUST_CHECK tv_status tv_sql_parse(struct tv_arena *arena, const char *text,
                                     const struct tv_arguments *arguments, struct tv_sql_statement *out,
                                     struct tv_error *err);

#endif
