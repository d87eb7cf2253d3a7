/* The pass over JSON that finds its columns and their types. */
#ifndef TV_FORMAT_JSON_SURVEY_H
#define TV_FORMAT_JSON_SURVEY_H

#include "format/json/scan.h"
#include "format/text/reading.h"

struct tv_json_survey {
    struct tv_json_keys keys; /* all of them, with their columns and facts */
    uint64_t n_rows;
    struct tv_schema *schema;                  /* the names and origins */
    const struct tv_declaration *declarations; /* by column */
    struct tv_reading *readings;               /* likewise */
    const struct tv_shape **lists;             /* likewise; NULL for one that is no list */
};

/* Reads the listed pieces and sets their counts; is_partial says that more rows will follow. The caller
 * releases the keys either way, and the rest is in the arena. */
TV_MUST_CHECK tv_status tv_json_survey(struct tv_context *context, struct tv_arena *arena,
                                       struct tv_json_cutter *cutter, const struct tv_read_options *options,
                                       bool is_partial, struct tv_json_survey *out, struct tv_error *err);

/* The kinds of value that a column so read can take. */
unsigned tv_json_allowed_kinds(const struct tv_reading *reading);

#endif
