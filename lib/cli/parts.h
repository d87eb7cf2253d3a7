/* Which file a row belongs in under a template, and whether a file that is there already holds such rows. */
#ifndef TV_CLI_PARTS_H
#define TV_CLI_PARTS_H

#include "cli/verb.h"
#include "dataset/template.h"

/* What names a row's file. It lasts as long as its flow. */
struct tv_part_namer {
    struct tv_columns keys;
    struct tv_columns typed_keys; /* among the columns of the table */
    struct tv_template template;
};

/* The template is the first operand. Adds the keys of `by` that are computed to the flow. */
TV_MUST_CHECK tv_status tv_part_namer_init(const struct tv_lowering *lowering, const char *by,
                                           const struct tv_exec *exec, struct tv_flow **flow,
                                           struct tv_part_namer *out, struct tv_error *err);
/* `batch` is read only for keys, and `number` only without them. NULL without memory. */
const char *tv_part_name(const struct tv_part_namer *namer, struct tv_arena *arena,
                         const struct tv_batch *batch, size_t row, size_t number);

/* What the parts of one run have in common. */
struct tv_part_likeness {
    const struct tv_lowering *lowering;
    const char *by;
    const struct tv_format *format;
    bool leaves_keys_out;  /* of the files, since the names of their folders give them */
    const char *header;    /* from tv_part_header */
    const char *next_path; /* with --rows, that of the part after the last */
};

/* The columns' names, for comparing. NULL without memory. */
const char *tv_part_header(struct tv_arena *arena, const struct tv_schema *schema);
/* A part has the table's columns. One that is not known to have been written also has the name that its first
 * row's key gives or, with --rows, the next number. The state is a tv_part_likeness. */
tv_status tv_looks_like_part(void *state, const char *path, bool was_part, bool *out, struct tv_error *err);

#endif
