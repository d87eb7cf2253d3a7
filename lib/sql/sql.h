/* A SELECT as a node. Binding replaces it by the same nodes and expression trees as the verbs make. */
#ifndef TV_SQL_SQL_H
#define TV_SQL_SQL_H

#include "plan/nodes.h"

struct tv_sql_request {
    struct tv_arena *arena;
    size_t stage;
    const char *text;
    const struct tv_arguments *arguments; /* may be NULL */
    /* Gives the node for a table's name or, if `is_file`, a file's. It is the same node each time for the
     * same input, unless the file has `options` of its own. An unknown name is TV_ERR_USAGE with a hint of
     * one line. */
    tv_status (*find_table)(void *state, const char *name, bool is_file,
                            const struct tv_read_options *options, const struct tv_node **out,
                            struct tv_error *err);
    void *state;
};

/* Parses the query, and gives a node whose inputs are its tables. */
TV_MUST_CHECK tv_status tv_sql_lower(const struct tv_sql_request *request, const struct tv_node **out,
                                     struct tv_error *err);

#endif
