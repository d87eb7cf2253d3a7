/* Reading a table in any format, in two steps: open to learn the names, then start to get types and rows. */
#ifndef TV_FORMAT_READER_H
#define TV_FORMAT_READER_H

#include "base/input.h"
#include "column/top_bound.h"
#include "column/zone.h"
#include "format/history.h"
#include "format/share.h"
#include "format/source.h"

struct tv_strings {
    size_t count;
    const char **at;
};

/* A count that an option may give. */
struct tv_count {
    bool given;
    uint64_t value;
};

/* The options of tv-read, as typed. A zeroed one reads a clean file. */
struct tv_read_options {
    const char *from;
    const char *separator;
    const char *decimal_mark;
    const char *quote;
    const char *escape;
    const char *comment;
    const char *names;
    const char *pattern;
    const char *widths;
    const char *sheet;
    const char *range;
    const char *records;
    const char *encoding;
    const char *schema_path;
    const char *source_column;
    bool header; /* the first line is one, whatever it looks like */
    bool no_header;
    bool ragged;
    bool live; /* tv_reader_open then sets `infer`, unless that is given */
    struct tv_count skip;
    struct tv_count skip_after_header;
    struct tv_count skip_footer;
    struct tv_count infer;
    struct tv_count rows; /* text is typed by these rows alone; the plan cuts off any others */
    struct tv_strings nulls;
    struct tv_strings types;      /* each COLS=TYPE */
    const struct tv_share *share; /* or NULL for all the rows */
    /* What the user named, unless that is one file. The paths' folders then give Hive keys. */
    struct tv_strings operands;
    bool is_one_of_many;   /* datasets in a plan, so it may keep a descriptor only while it is read */
    bool types_are_shared; /* with other inputs, so `types` and the schema may name columns that this lacks */
    const struct tv_schema_file *schema_file; /* what schema_path holds; set by tv_reader_open */
    struct tv_input *input; /* the one path, if the caller has opened it and will close it */
    bool may_restart;       /* its writer was told that it may guess types, and take its rows back */
};

/* What the plan will do with the rows. */
struct tv_read_hints {
    /* For each column, or NULL for all. One that is not wanted is never parsed or checked: it keeps its place
     * and name, with type null and the null vector. */
    const bool *wanted;
    /* Rows that fail one of these may be left out. They are filled in after `start`, which settles the types,
     * and before the first piece. */
    const struct tv_zone_test *tests;
    size_t n_tests;
    const bool
        *skips_input; /* for each input, or NULL: whether its rows may all be left out; filled in likewise */
    /* For a reader that fetches rows. Rows that sort past `top`, if that is not NULL, may be left out. */
    struct tv_top_bound *top;
    size_t top_key;
    const int64_t *only_rows; /* or NULL: the origins, rising, of the only rows to select */
    size_t n_only_rows;
    bool defers;        /* batches go straight to the driver, so their columns may be deferred */
    bool origins;       /* give each batch origins */
    size_t first_input; /* added to their input numbers */
    /* The run can be repeated, so text types may be guessed from the first rows. A value that would change
     * a field, and any other fault in the input, is then TV_WRONG_GUESS. */
    bool may_guess;
    bool ignores_nullable;        /* no one will see `nullable`, so a null does not make a guess wrong */
    const struct tv_share *share; /* of this one file, for a reader that is divisible; else NULL */
    struct tv_meter *meter;
};

/* What --null, --type and --schema ask of a table that came with types. */
struct tv_retyping {
    struct tv_strings nulls;
    const struct tv_declaration *declarations; /* for each column */
};

struct tv_reader;

struct tv_reader_class {
    /* Sets `schema` to its final types and gives the rows from the top. The hints outlive the source, and the
     * source lasts until the next start or the close. A rewindable reader can be started again. */
    tv_status (*start)(struct tv_reader *reader, const struct tv_read_hints *hints, struct tv_source **out,
                       struct tv_error *err);
    /* Optional, for types that another process has guessed: waits until they prove right, or TV_WRONG_GUESS.
     */
    tv_status (*confirm)(struct tv_reader *reader, struct tv_error *err);
    void (*close)(struct tv_reader *reader);
    /* Optional: what its statistics say of a whole column, in the type that it has on opening. Long text in
     * the bounds lives in the arena. `n_distinct` is an estimate. */
    tv_status (*measure)(const struct tv_reader *reader, size_t column, struct tv_arena *arena,
                         struct tv_zone *out, struct tv_error *err);
};

/* The first member of each kind of reader. */
struct tv_reader {
    const struct tv_reader_class *class;
    const struct tv_schema *schema;     /* after opening, the names; of text, only lists have types yet */
    struct tv_history history;          /* its inputs, and for the stream the stages so far */
    const struct tv_retyping *retyping; /* left for the plan to do, or NULL */
    struct tv_count n_rows;             /* where it is known without another pass */
    uint64_t n_file_bytes; /* set by tv_reader_open: UINT64_MAX unless all its paths are regular files */
    /* For each column, or NULL. For one that is constant within each input, as a Hive key is, a flat vector
     * of those values. */
    struct tv_vector *const *by_input;
    const bool *is_all_null; /* or NULL: for each column of text, whether that is known on opening */
    bool is_text;
    bool is_live;      /* by --live, here or in the tool that writes its pipe */
    bool has_zones;    /* it skips rows that fail the hints' tests */
    bool fetches_rows; /* it follows the hints `top` and `only_rows` */
    bool rewindable;
    bool is_unread;       /* no row has been taken from its pipe, so for now it can be started again too */
    bool is_divisible;    /* it can give a share of its file */
    bool resists_sharing; /* every share would have to read all of it to know the types */
    bool guessed;         /* the last start guessed its types */
};

/* Opens a reader on one input. The caller closes the input after the reader; options and arena outlive
 * both. */
typedef tv_status tv_reader_opener(struct tv_context *context, struct tv_arena *arena, struct tv_input *input,
                                   const struct tv_read_options *options, struct tv_reader **out,
                                   struct tv_error *err);

/* Opens one or more paths, each in the format that its content or name shows, as one table stacked by column
 * name. The reader is closed when the arena is released. */
TV_MUST_CHECK tv_status tv_reader_open(struct tv_context *context, struct tv_arena *arena,
                                       const struct tv_strings *paths, const struct tv_read_options *options,
                                       struct tv_reader **out, struct tv_error *err);

#endif
