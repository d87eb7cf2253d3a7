/* The types that the user gives with --type and --schema. */
#ifndef TV_FORMAT_TEXT_DECLARE_H
#define TV_FORMAT_TEXT_DECLARE_H

#include "format/reader.h"
#include "value/layout.h"

/* A zeroed one declares nothing. */
struct tv_declaration {
    bool given;
    enum tv_type_id id;
    bool has_scale;
    uint8_t scale;
    bool never_null;
    bool is_list;       /* and not `given`: the values say what a list holds */
    bool is_live;       /* what it leaves open is to be as wide as is safe */
    const char *layout; /* or NULL */
    struct tv_layout_parts parts;
    struct tv_spelling spelling; /* of a number or a bool; a zeroed one is left to the values */
};

/* With --schema, this many rows decide what it leaves open. */
#define TV_SCHEMA_GAP_ROWS 1000

/* The table that --schema names. */
struct tv_schema_file {
    const struct tv_schema *names;
    const struct tv_declaration *declarations;
};

/* Takes a type as users write it: int, dec:2, date:%d/%m/%Y. The text outlives the declaration. */
TV_MUST_CHECK tv_status tv_declaration_parse(const char *text, struct tv_declaration *out,
                                             struct tv_error *err);

/* Gives a declaration for each of these columns, in the arena. --type overrides --schema. */
TV_MUST_CHECK tv_status tv_declare(struct tv_arena *arena, const struct tv_read_options *options,
                                   const struct tv_schema *names, const struct tv_declaration **out,
                                   struct tv_error *err);

/* Fails unless each name in --type is a column of one of these tables. */
TV_MUST_CHECK tv_status tv_declare_check_names(const struct tv_read_options *options,
                                               const struct tv_schema *const *tables, size_t n_tables,
                                               struct tv_error *err);

/* The error for a column that --schema calls a list, and that is none. */
tv_status tv_declare_fail_list(const char *column, const char *input, struct tv_error *err);

/* Whether it settles the column without a look at any value. */
bool tv_declaration_is_complete(const struct tv_declaration *declaration);

#endif
