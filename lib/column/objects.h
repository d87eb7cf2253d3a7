/* Columns that came from nested objects. A member of an object is a column with a dotted name, and its
 * field's `path` says which of the dots are nesting, so that a writer can put the objects together again. */
#ifndef TV_COLUMN_OBJECTS_H
#define TV_COLUMN_OBJECTS_H

#include "column/arrays.h"

/* A path is the start of a name, with one of these in place of the dot after each object. UTF-8 has neither.
 * Members do not show whether their object was null, so one that may be is taken to be if they all are. */
#define TV_PATH_OBJECT '\xff'
#define TV_PATH_NULLABLE_OBJECT '\xfe'

/* How much of a path, or of NULL, still holds for a name, which may have changed. */
size_t tv_path_holding_bytes(const char *path, const char *name);
/* The path of the members of an object, given its own name and path. NULL without memory. */
TV_MUST_CHECK const char *tv_path_below(struct tv_arena *arena, const char *name, const char *path,
                                        bool is_nullable);

/* Whether the column came from an object of this name, at any depth. */
bool tv_field_is_member(const struct tv_field *field, const char *object);
/* Sets the flag of each of the names that is the start of a column's name, up to a dot. With `by_path`, that
 * dot must be nesting. False without memory. */
TV_MUST_CHECK bool tv_objects_find(const struct tv_schema *columns, bool by_path,
                                   const struct tv_name_index *names, bool *is_object);
/* Lets those objects around a column be null that are among the names. False without memory. */
TV_MUST_CHECK bool tv_path_allow_nulls(struct tv_arena *arena, struct tv_field *field,
                                       const struct tv_name_index *names);

/* A table as one struct. */
struct tv_nesting {
    const struct tv_shape *shape; /* each column is a value, with its field under its name as a member */
    const size_t *columns;        /* by node; TV_NO_COLUMN for an object */
};

/* An object takes the place of its first member. One that has the name of a column stays flat. */
TV_MUST_CHECK tv_status tv_nesting_of(struct tv_arena *arena, const struct tv_schema *schema,
                                      struct tv_nesting *out, struct tv_error *err);

/* Sets `valid` for an object whose members have their arrays. False without memory. */
TV_MUST_CHECK bool tv_object_find_nulls(const struct tv_shape *object, struct tv_array *arrays);

#endif
