/* The type of a list. A list column has type str: each value is its JSON, without white space, so operators
 * carry it as they do text. Its shape, in the field's text facts, says what the JSON holds. */
#ifndef TV_COLUMN_SHAPE_H
#define TV_COLUMN_SHAPE_H

#include "base/bytes.h"
#include "column/schema.h"

/* How many lists and structs may lie around a value. */
#define TV_MAX_NESTING 64

/* The stream stores these numbers. */
enum tv_shape_kind { TV_SHAPE_VALUE, TV_SHAPE_LIST, TV_SHAPE_STRUCT };

/* A tree, as nodes in depth-first order: a list's item, or a struct's first member, is the next node. */
struct tv_shape {
    enum tv_shape_kind kind;
    bool is_map;           /* a list of structs that have a key and a value, neither struct nor key null */
    size_t n_nodes;        /* it and all below it */
    struct tv_field field; /* its name as a member, and `nullable`; for a value, also its type */
};

#define TV_EACH_CHILD(child, parent)                                                            \
    for (const struct tv_shape *(child) = (parent) + 1; (child) < (parent) + (parent)->n_nodes; \
         (child) += (child)->n_nodes)

/* A shape being built, as a list of base/list.h. */
struct tv_shape_nodes {
    size_t count;
    struct tv_shape *at;
};

/* Lists with no item but null, and lists of any JSON, whose items are taken as text. */
extern const struct tv_shape tv_list_of_nulls[2], tv_list_of_text[2];

/* NULL if the column is no list. */
static inline const struct tv_shape *tv_field_list(const struct tv_field *field)
{
    return field->type.id == TV_STR ? field->text.list : NULL;
}

/* The shape by which a column is taken apart. Any text may be the JSON of lists. NULL for another type. */
const struct tv_shape *tv_field_items(const struct tv_field *field);

size_t tv_shape_count_children(const struct tv_shape *shape);
/* Whether the values below two nodes are read and printed alike. */
bool tv_shape_equal(const struct tv_shape *a, const struct tv_shape *b);
/* Appends a node as users see it: list<{sku: str, qty: int}>. */
void tv_shape_print(struct tv_bytes *out, const struct tv_shape *shape);

TV_MUST_CHECK tv_status tv_check_nesting(size_t depth, struct tv_error *err);

/* The node for values of a column that is no list. It is spelled so that its JSON reads back. */
struct tv_shape tv_shape_of_value(const struct tv_field *field);
/* The column that holds a node's values. That of a struct is their JSON. */
struct tv_field tv_shape_column(const struct tv_shape *shape);
/* For a list of structs with two members. They are named key and value, whatever a file calls them. */
void tv_shape_make_map(struct tv_shape *list);
/* A copy in which verbatim text is read as its values. NULL without memory. */
TV_MUST_CHECK const struct tv_shape *tv_shape_shown(struct tv_arena *arena, const struct tv_shape *shape);
/* The field of lists with these items. */
TV_MUST_CHECK tv_status tv_field_list_of(struct tv_arena *arena, const struct tv_shape *item,
                                         struct tv_field *out, struct tv_error *err);

/* Whether every value of `other` is one of `shape` too. */
bool tv_shape_covers(const struct tv_shape *shape, const struct tv_shape *other);
/* If both columns are lists, makes the first one's shape cover the other's. False without memory. */
TV_MUST_CHECK bool tv_field_cover_list(struct tv_arena *arena, struct tv_field *into,
                                       const struct tv_field *other);

#endif
