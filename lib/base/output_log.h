/* What a run has written to files, for its receipt. While a context has a log, its outputs hash their bytes.
 */
#ifndef TV_BASE_OUTPUT_LOG_H
#define TV_BASE_OUTPUT_LOG_H

#include "base/arena.h"
#include "base/sha256.h"

struct tv_written_file {
    const char *path; /* as given; NULL for standard output */
    uint64_t n_bytes;
    struct tv_hex sha256;
    bool varies; /* another run may give the same table in other bytes */
};

/* Only one thread commits outputs, so it needs no lock. */
struct tv_output_log {
    struct tv_arena *arena;
    bool is_dry; /* the bytes go nowhere, and no file or folder is touched */
    size_t count;
    struct tv_written_file *at;
};

#endif
