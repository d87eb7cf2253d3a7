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
};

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

/* A struct, or a column. Nodes are in depth-first order. */
struct tv_arrow_node {
    const char *name;
    size_t parent;
    size_t depth;
    size_t column; /* TV_NO_COLUMN for a struct */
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
    struct tv_stored *columns;
    size_t node_capacity;
    size_t column_capacity;
};

/* Adds the last node. If that is a struct, add its members next; the children of other types are left out. */
TV_MUST_CHECK tv_status tv_arrow_fields_add(struct tv_arena *arena, struct tv_arrow_fields *fields,
                                            const struct tv_arrow_declaration *field, struct tv_error *err);
void tv_arrow_fields_release(struct tv_arrow_fields *fields);

/* Sets a flag for each node: whether it is a column that the schema gives a type, or a struct around one. */
void tv_arrow_fields_needed(const struct tv_arrow_fields *fields, const struct tv_schema *schema,
                            bool *needed);

#endif
