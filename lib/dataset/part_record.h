/* How tv-split records its parts, so that a later run knows which files are its own to remove: by an extended
 * attribute of each or, where the file system has none, in a hidden file. An entry is hashes of a part's name
 * and content, so it names no file and gives away no key. */
#ifndef TV_DATASET_PART_RECORD_H
#define TV_DATASET_PART_RECORD_H

#include "base/bytes.h"
#include "base/output.h"

struct tv_part_entry {
    uint64_t name;
    uint64_t content;
};

/* `pattern` is the glob for a set of parts in their folder, and `name` is a part's path within that. */
uint64_t tv_part_hash_name(const char *pattern, const char *name);
TV_MUST_CHECK tv_status tv_part_hash_content(const char *path, uint64_t *out, struct tv_error *err);

/* False if the file cannot have the attribute. */
TV_MUST_CHECK bool tv_part_mark(const char *path, struct tv_part_entry entry);

/* The hidden file, in a folder that is empty or ends in a slash. NULL without memory. */
TV_MUST_CHECK const char *tv_part_record_path(struct tv_arena *arena, const char *folder,
                                              const char *pattern);
/* Gathers the entries of the hidden file, if it exists, and of these files' attributes. */
TV_MUST_CHECK tv_status tv_part_record_read(struct tv_context *context, const char *path,
                                            const char *const *files, size_t n_files,
                                            struct tv_bytes *entries, struct tv_error *err);
/* Writes the hidden file, and finishes the output. `entries` is of struct tv_part_entry. */
TV_MUST_CHECK tv_status tv_part_record_write(struct tv_output *output, const struct tv_bytes *entries,
                                             struct tv_error *err);

/* These take entries as they were read. A name has two contents after a run that was stopped halfway. */
bool tv_part_record_has_name(const struct tv_bytes *entries, uint64_t name);
bool tv_part_record_has(const struct tv_bytes *entries, struct tv_part_entry entry);

#endif
