/* The tokens of a query, and what the parsers of expressions and of clauses share. */
#ifndef TV_SQL_PARSER_H
#define TV_SQL_PARSER_H

#include "base/list.h"
#include "expr/token.h"
#include "sql/syntax.h"

struct tv_sql_window {
    const char *at;
    const char *name; /* in the WINDOW clause */
    const char *base; /* the window that it builds on, or NULL */
    struct tv_sql_over *over;
};

/* Those of one SELECT. */
struct tv_sql_windows {
    struct {
        size_t count;
        struct tv_sql_window *at;
    } named, waiting;
};

struct tv_sql_parser {
    struct tv_arena *arena;
    const char *text;
    const struct tv_arguments *arguments;
    struct tv_error *err;
    const struct tv_token *next; /* in an array that finishes with TV_TOKEN_END */
    size_t depth;                /* of the parser's own calls */
    size_t deepest;              /* the greatest depth of an expression in the current subquery */
    size_t n_tables;             /* in the current FROM */
    struct tv_sql_statement *statement;
    struct tv_sql_windows windows;
    struct {
        size_t count;
        struct tv_sql_from **at;
    } with; /* the tables of the WITH clauses in sight; one that is still being read has no query yet */
};

/* Splits the text, and sets `next` to the first token. */
TV_MUST_CHECK tv_status tv_sql_tokenise(struct tv_sql_parser *p);

/* `words` are keywords in capitals or symbols, with a space between them, as "GROUP BY". */
bool tv_sql_sees(const struct tv_sql_parser *p, const char *words);
bool tv_sql_takes(struct tv_sql_parser *p, const char *words);
TV_MUST_CHECK tv_status tv_sql_expect(struct tv_sql_parser *p, const char *words);
/* Whether the next token can name a table or a column. */
bool tv_sql_sees_name(const struct tv_sql_parser *p);
/* Whether it can do so after an expression or a table, without AS. */
bool tv_sql_sees_alias(const struct tv_sql_parser *p);
/* Whether a query starts there, after any opening parentheses. */
bool tv_sql_sees_query(const struct tv_sql_parser *p);
/* Takes a name, which may be a keyword. */
TV_MUST_CHECK tv_status tv_sql_take_name(struct tv_sql_parser *p, const char **name);
/* Takes a whole number that is not negative, written out or as an @argument. */
TV_MUST_CHECK tv_status tv_sql_take_count(struct tv_sql_parser *p, uint64_t *count);

/* Counts a level of nesting. The caller takes it off `depth` again. */
TV_MUST_CHECK tv_status tv_sql_descend(struct tv_sql_parser *p);

/* Errors at the next token. The first refuses it by name if it starts a construct that is not supported. */
tv_status tv_sql_fail_expected(const struct tv_sql_parser *p, const char *wanted);
tv_status tv_sql_fail_unsupported(const struct tv_sql_parser *p, const char *construct, const char *advice);

TV_MUST_CHECK tv_status tv_sql_parse_expr(struct tv_sql_parser *p, const struct tv_sql_expr **out);
/* These append one or more, with commas between them. */
TV_MUST_CHECK tv_status tv_sql_parse_exprs(struct tv_sql_parser *p, struct tv_sql_exprs *out);
TV_MUST_CHECK tv_status tv_sql_parse_keys(struct tv_sql_parser *p, struct tv_sql_keys *out);
/* Any ASC or DESC and NULLS FIRST or LAST, as a key without an expression. */
struct tv_sql_key tv_sql_parse_direction(struct tv_sql_parser *p);
/* The name of a column, perhaps after that of its table; or `table.*`. */
TV_MUST_CHECK tv_status tv_sql_parse_column(struct tv_sql_parser *p, const struct tv_sql_expr **out);
/* An alias with or without AS, and a list of names in parentheses. Either may be absent. */
TV_MUST_CHECK tv_status tv_sql_parse_alias(struct tv_sql_parser *p, const char **alias);
TV_MUST_CHECK tv_status tv_sql_parse_names(struct tv_sql_parser *p, struct tv_sql_names *names);
/* Each reads what follows the keywords of its clause. */
TV_MUST_CHECK tv_status tv_sql_parse_from(struct tv_sql_parser *p, struct tv_sql_select *select);
TV_MUST_CHECK tv_status tv_sql_parse_group_by(struct tv_sql_parser *p, struct tv_sql_select *select);
/* A query in parentheses. */
TV_MUST_CHECK tv_status tv_sql_parse_subquery(struct tv_sql_parser *p, const struct tv_sql_query **out);

/* Copies a node into the arena, once its depth is checked. */
TV_MUST_CHECK tv_status tv_sql_keep(struct tv_sql_parser *p, struct tv_sql_expr node,
                                    const struct tv_sql_expr **out);
/* A name and its arguments, in any of SQL's spellings for them, and any OVER. */
TV_MUST_CHECK tv_status tv_sql_parse_call(struct tv_sql_parser *p, const struct tv_sql_expr **out);
/* What follows OVER, and what follows WINDOW. */
TV_MUST_CHECK tv_status tv_sql_parse_over(struct tv_sql_parser *p, const struct tv_sql_over **out);
TV_MUST_CHECK tv_status tv_sql_parse_windows(struct tv_sql_parser *p);
/* Completes each OVER that names a window, once a SELECT and any ORDER BY of it have ended. */
TV_MUST_CHECK tv_status tv_sql_resolve_windows(struct tv_sql_parser *p);
/* Reads a type, and replaces *value by its cast to that. */
TV_MUST_CHECK tv_status tv_sql_parse_type(struct tv_sql_parser *p, bool tries,
                                          const struct tv_sql_expr **value);
/* These rewrite an operator of two arguments, and a call, that make or use an INTERVAL. */
TV_MUST_CHECK tv_status tv_sql_fold_interval(struct tv_sql_parser *p, struct tv_sql_expr *node);
TV_MUST_CHECK tv_status tv_sql_fold_interval_call(struct tv_sql_parser *p, struct tv_sql_expr *call);
/* What follows the file's name in read_csv and its kin. */
TV_MUST_CHECK tv_status tv_sql_parse_read_options(struct tv_sql_parser *p,
                                                  const struct tv_read_options **out);
/* An expression without comparisons or logic. */
TV_MUST_CHECK tv_status tv_sql_parse_operand(struct tv_sql_parser *p, const struct tv_sql_expr **out);
TV_MUST_CHECK tv_status tv_sql_literal(struct tv_sql_parser *p, enum tv_expr_kind kind, const char *text,
                                       const struct tv_sql_expr **out);

#endif
