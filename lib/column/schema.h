/* The columns of a table. Schemas and their strings live in an arena and never change once shared. */
#ifndef TV_COLUMN_SCHEMA_H
#define TV_COLUMN_SCHEMA_H

#include "base/error.h"
#include "value/type.h"

#define TV_MAX_COLUMNS ((size_t)1000000)
#define TV_NO_COLUMN SIZE_MAX

/* How the input wrote a column's values. A zeroed spelling is the default one, which computed columns get. */
struct tv_spelling {
    bool kept;              /* dec, float, time: trim trailing zeros down to min_decimals */
    uint8_t min_decimals;   /* equal to the scale for fixed decimals, 0 for `2` beside `2.5` */
    int16_t offset_minutes; /* a UTC time: the offset that its layout shows */
    const char *layout;     /* date, time: as in value/layout.h; bool: the word for true, as "TRUE" */
    bool float_like;        /* dec: its scale says nothing, so decs computed from it are trimmed too */
    bool has_exponents;     /* a kept float: very small and very large values have one, as by default */
    bool is_single;         /* a float that came in 32 bits, and prints as such a float does */
    bool is_fixed_point; /* float_like, and its scale was not known: products are rounded to TV_FIXED_SCALE */
};

/* For a dec that prints as short as a float would: 0.19 and 5.0. */
#define TV_FLOAT_LIKE_SPELLING ((struct tv_spelling){.kept = true, .min_decimals = 1, .float_like = true})

#define TV_FIXED_SCALE 18

/* Makes the spelling of a computed dec float-like if that of an operand is. */
void tv_spelling_inherit(struct tv_spelling *into, const struct tv_spelling *operand);
bool tv_spelling_equal(const struct tv_spelling *a, const struct tv_spelling *b);

/* What a column of type str stands for. The stream, Parquet and Arrow store these numbers. */
enum tv_text_kind {
    TV_TEXT_PLAIN,
    TV_TEXT_ALIGNED,      /* mostly numbers with `scale` digits before the point, so that bytes order them */
    TV_TEXT_UNORDERED,    /* mostly numbers or dates, which bytes would put in another order */
    TV_TEXT_UNSETTLED,    /* has two readings: 03/04/2022, or 1,234 */
    TV_TEXT_RANKED,       /* percentages or times of day: ordered by value, but no use in arithmetic */
    TV_TEXT_OPEN,         /* numbers that may as well be codes or lists: each use decides */
    TV_TEXT_VERBATIM,     /* values of another type with no one spelling, held as they were typed */
    TV_TEXT_VERBATIM_KEY, /* the same, where a key must not be spelled two ways: 3.1 and 3.10 may differ */
    TV_N_TEXT_KINDS
};

/* What the reader learnt of a text column. A zeroed one is plain text. */
struct tv_text_facts {
    enum tv_text_kind kind;
    /* From TV_TEXT_RANKED on, how the text is read as values. These then have the field's spelling. */
    enum tv_type_id id;
    uint8_t scale;
    bool wide;
    bool utc;
    bool has_decimal_comma;
    uint8_t date_order; /* of enum tv_date_order */
    int32_t unit;       /* of amounts, as in format/text/amount.h */
    /* Why it is text, or NULL: a phrase such as `"n/a" on line 7 of t.csv is not a number`. It quotes a row,
     * so only a copy of all rows stores it. Only a column that came close to being numbers or dates has a
     * hint. */
    const char *cause;
    const char *hint;
    const struct tv_shape *list; /* if each value is the JSON of a list: see column/shape.h */
    bool is_binary;              /* it stands for bytes: see format/columnar/binary.h */
    bool is_cut; /* plain text that was cut out of other text, so no reader has seen whether it is numbers */
};

/* Tells a column from all others of a plan, whatever its name or place. 0 is none. */
typedef uint32_t tv_column_id;

struct tv_field {
    const char *name;
    struct tv_type type;
    bool nullable; /* a statement for users and file formats; operators go by each vector's validity */
    struct tv_spelling spelling;
    const char *origin; /* the file or the expression that the column came from, or NULL */
    struct tv_text_facts text;
    tv_column_id id;
    /* In a plan that is bound during the run: the type that users know, which no longer is open. */
    bool has_run_type;
    enum tv_type_id run_type;
    const char *path; /* of the objects that it came from, or NULL: see column/objects.h */
};

struct tv_schema {
    size_t n_fields;
    struct tv_field *fields;
    size_t capacity;
};

/* Both return NULL without memory. A new schema has no fields yet. */
TV_MUST_CHECK struct tv_schema *tv_schema_new(struct tv_arena *arena, size_t capacity);
TV_MUST_CHECK struct tv_schema *tv_schema_copy(struct tv_arena *arena, const struct tv_schema *schema,
                                               size_t extra_capacity);
/* Appends within the capacity, and returns the copy. */
struct tv_field *tv_schema_add(struct tv_schema *schema, const struct tv_field *field);

/* The first column with this id, or TV_NO_COLUMN. */
size_t tv_schema_place(const struct tv_schema *schema, tv_column_id id);
/* The same for each column of `wanted`, in linear time. NULL without memory. */
TV_MUST_CHECK size_t *tv_schema_places(struct tv_arena *arena, const struct tv_schema *schema,
                                       const struct tv_schema *wanted);
/* The column of exactly this name, or TV_NO_COLUMN. */
size_t tv_schema_index(const struct tv_schema *schema, const char *name);
/* The column of this name, else the only one in another letter case, else TV_NO_COLUMN. */
size_t tv_schema_match(const struct tv_schema *schema, const char *name);
/* As tv_schema_match, but a miss is column-not-found with a suggestion. */
TV_MUST_CHECK tv_status tv_schema_find(const struct tv_schema *schema, const char *name, size_t *column,
                                       struct tv_error *err);
/* Fails with duplicate-column if two fields share a name. Takes O(n log n). */
TV_MUST_CHECK tv_status tv_schema_check_names(const struct tv_schema *schema, struct tv_error *err);

/* Fails with duplicate-column if a name that a user gave differs from a column's only in letter case. */
TV_MUST_CHECK tv_status tv_schema_check_new_name(const struct tv_schema *schema, const char *name,
                                                 struct tv_error *err);

/* For many look-ups in one schema: each takes O(log n). */
struct tv_name_index {
    struct tv_schema schema; /* borrowed if it has no capacity */
    uint32_t *sorted;
    size_t capacity;
};

/* Release the index even if this fails. */
TV_MUST_CHECK bool tv_name_index_init(struct tv_name_index *index, const struct tv_schema *schema);
/* Appends a column to an index that began zeroed, which so has a schema of its own. False without memory. */
TV_MUST_CHECK bool tv_name_index_add(struct tv_name_index *index, const struct tv_field *field);
void tv_name_index_release(struct tv_name_index *index);
#define TV_AUTO_NAME_INDEX __attribute__((cleanup(tv_name_index_release)))
/* As tv_schema_index and tv_schema_match. */
size_t tv_name_index_exact(const struct tv_name_index *index, const char *name);
size_t tv_name_index_match(const struct tv_name_index *index, const char *name);
/* Whether a column has this name in another letter case. */
bool tv_name_index_has_other_case(const struct tv_name_index *index, const char *name);
/* Matches each column of another table, and none of the index twice. False without memory. */
TV_MUST_CHECK bool tv_name_index_match_all(const struct tv_name_index *index, const struct tv_schema *other,
                                           size_t *columns);

/* Columns by index. */
struct tv_columns {
    size_t count;
    const size_t *at;
};

#endif
