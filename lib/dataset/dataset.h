/* One or more files as one table: its columns, its size, and what its reader can leave unread. */
#ifndef TV_DATASET_DATASET_H
#define TV_DATASET_DATASET_H

#include "format/reader.h"

struct tv_dataset {
    struct tv_strings paths;
    struct tv_read_options options;
    /* Its columns, if the plan knows them without a look. It can then be opened as late as the run. */
    const struct tv_schema *schema;
    struct tv_reader *reader; /* once it is open */
    int backchannel;          /* to the writer of its pipe, while that waits for a demand; else -1 */
    size_t first_input;       /* the place of its files among those of the whole plan */

    /* Found by tv_dataset_open. */
    uint64_t n_bytes; /* UINT64_MAX for a pipe, which may be endless */
};

/* Copies the list of paths. NULL without memory. */
TV_MUST_CHECK struct tv_dataset *tv_dataset_new(struct tv_arena *arena, struct tv_strings paths,
                                                const struct tv_read_options *options);
/* The same from what a user named: files, folders and globs. */
TV_MUST_CHECK tv_status tv_dataset_list(const struct tv_context *context, struct tv_arena *arena,
                                        struct tv_strings operands, const struct tv_read_options *options,
                                        struct tv_dataset **out, struct tv_error *err);
/* What the user named, for commands and reports. */
struct tv_strings tv_dataset_operands(const struct tv_dataset *dataset);
/* Reads no more than headers, and does nothing a second time. The reader is closed with the arena. */
TV_MUST_CHECK tv_status tv_dataset_open(struct tv_context *context, struct tv_arena *arena,
                                        struct tv_dataset *dataset, struct tv_error *err);

/* Whether all that it reads are regular files, which a look takes nothing from. */
bool tv_dataset_is_files(const struct tv_dataset *dataset);
bool tv_dataset_reads_standard_input(const struct tv_dataset *dataset);
uint64_t tv_path_bytes(const char *path); /* 0 if there is no such file */

/* What an open dataset can do for a scan, beside leaving columns unparsed, which all can. */
struct tv_dataset_abilities {
    bool knows_types;  /* before any row is read */
    bool skips_rows;   /* by tests of a column against a constant */
    bool fetches_rows; /* by their origins, and it skips those past the bound of a top-k sort */
    bool stops_early;  /* it need not see the rows after those that are wanted */
};

struct tv_dataset_abilities tv_dataset_abilities(const struct tv_dataset *dataset);
/* Whether a column, by its place, is constant within each file, so that a test on it can skip files. */
bool tv_dataset_skips_files_by(const struct tv_dataset *dataset, size_t column);

/* Its number of rows, if it is open and its files state that. */
struct tv_count tv_dataset_rows(const struct tv_dataset *dataset);
/* A guess at its number of rows; UINT64_MAX for a pipe. */
uint64_t tv_dataset_estimate(const struct tv_dataset *dataset);

#endif
