/* The members of zip archives and the sheets of workbooks, as inputs. base/member.h says how paths name them.
 */
#ifndef TV_DATASET_ARCHIVE_H
#define TV_DATASET_ARCHIVE_H

#include "base/zip.h"
#include "format/reader.h"

/* The archive that was listed last, so that its members do not each list it again. Set the lock and zero the
 * rest. Threads may use it at once. */
struct tv_archive_cache {
    pthread_mutex_t lock;
    struct tv_arena arena;
    const char *path;
    struct tv_zip zip;
};

void tv_archive_cache_release(struct tv_archive_cache *cache);

/* Replaces an archive by the member that its path names, or by its only one, and sets *name to the member's.
 * Any other input stays, a workbook too. Close *input either way, unless it is still that of the options. */
TV_MUST_CHECK tv_status tv_archive_enter(struct tv_context *context, struct tv_archive_cache *cache,
                                         const struct tv_read_options *options, struct tv_input **input,
                                         const char **name, struct tv_error *err);

/* Appends FILE#NAME for each member or sheet of a file that the pattern names. One without wildcards is taken
 * as it is, and so is one whose file is not there. */
TV_MUST_CHECK tv_status tv_archive_match(const struct tv_context *context, struct tv_arena *arena,
                                         const char *file, const char *pattern, struct tv_strings *paths,
                                         struct tv_error *err);

/* An output replaces its whole file. Fails if its path names one member of a file that has others. */
TV_MUST_CHECK tv_status tv_archive_check_output(const struct tv_context *context, const char *path,
                                                struct tv_error *err);

#endif
