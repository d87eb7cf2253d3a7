/* An Arrow schema as flat columns, whether it came from a file or through the C data interface. */
#ifndef TV_FORMAT_ARROW_FIELDS_H
#define TV_FORMAT_ARROW_FIELDS_H

#include "format/columnar/stored.h"

#define TV_ARROW_TOP SIZE_MAX

/* The buffers that follow an array's validity. */
enum tv_arrow_layout {
    TV_ARROW_OPAQUE, /* a null or an unsupported type: never looked at */
    TV_ARROW_STRUCT,
    TV_ARROW_BITS,
    TV_ARROW_FIXED,
    TV_ARROW_OFFSETS,
    TV_ARROW_LONG_OFFSETS,
    TV_ARROW_VIEWS,
    TV_ARROW_LIST, /* or a map */
    TV_ARROW_LONG_LIST,
    TV_ARROW_FIXED_LIST,
};

static inline bool tv_arrow_is_list(enum tv_arrow_layout layout)
{
    return layout >= TV_ARROW_LIST;
}

static inline bool tv_arrow_has_children(enum tv_arrow_layout layout)
{
    return layout == TV_ARROW_STRUCT || tv_arrow_is_list(layout);
}

/* A field as declared. Types are format strings of the C data interface. */
struct tv_arrow_declaration {
    size_t parent; /* a node, or TV_ARROW_TOP */
    const char *name;
    size_t n_name_bytes;
    const char *format;
    const char *index_format; /* NULL unless `format` is that of a dictionary's values */
    bool ordered;
    bool nullable;
    bool marked_uuid; /* by an entry of its metadata */
};

bool tv_arrow_marks_uuid(tv_str key, tv_str value);

/* A struct, a column, or a part of a list. Nodes are in depth-first order. */
struct tv_arrow_node {
    const char *name;
    size_t parent;
    size_t depth;
    size_t column;         /* or the value within a list; TV_NO_COLUMN for any other node */
    const char *path;      /* of the columns in a struct */
    bool is_item;          /* within a list, whose name it has */
    struct tv_shape shape; /* what it is in a list's shape */
    size_t list_size;      /* of a fixed list */
    bool nullable;
    enum tv_arrow_layout layout;
    bool coded;
    struct tv_wire indices;
    bool needs_levels; /* an ordered dictionary of text, until tv_arrow_set_levels */
};

/* A zeroed one is empty and ready. */
struct tv_arrow_fields {
    size_t n_nodes;
    struct tv_arrow_node *nodes;
    size_t n_columns;
    size_t n_items;
    struct tv_stored *columns; /* once finished, the values within lists follow */
    struct tv_stored *items;   /* until then */
    size_t item_capacity;
    size_t node_capacity;
    size_t column_capacity;
};

/* Adds the last node. If its layout has children, add those next; any others are left out. */
TV_MUST_CHECK tv_status tv_arrow_fields_add(struct tv_arena *arena, struct tv_arrow_fields *fields,
                                            const struct tv_arrow_declaration *field, struct tv_error *err);
/* After the last node. */
TV_MUST_CHECK tv_status tv_arrow_fields_finish(struct tv_arena *arena, struct tv_arrow_fields *fields,
                                               struct tv_error *err);
void tv_arrow_fields_release(struct tv_arrow_fields *fields);

/* Sets a flag for each node: whether it is a column that the schema gives a type, a struct around one, or
 * within one. */
void tv_arrow_fields_needed(const struct tv_arrow_fields *fields, const struct tv_schema *schema,
                            bool *needed);

#endif
