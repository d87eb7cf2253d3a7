/* What a file's name promises about its content. */
#ifndef TV_DATASET_NAMING_H
#define TV_DATASET_NAMING_H

#include "base/error.h"

/* Fails if the name's extensions stand for another format than this, or for a compression that the file will
 * not have. `format` is as for --to, or "svg" or "text". A file that is `redirected` is never compressed. */
TV_MUST_CHECK tv_status tv_check_file_name(const char *path, const char *format, bool redirected,
                                           struct tv_error *err);

#endif
