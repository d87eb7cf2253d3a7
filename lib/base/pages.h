/* The mappings behind large blocks, for memory.c. They start on a huge page's boundary. */
#ifndef TV_BASE_PAGES_H
#define TV_BASE_PAGES_H

#include "base/compiler.h"

#define TV_HUGE_PAGE_BYTES ((size_t)2 << 20)

struct tv_pages {
    char *start; /* NULL after a failure */
    size_t n_bytes;
};

/* At least n_bytes. Only the first *n_dirty can be other than zero. */
struct tv_pages tv_pages_take(size_t n_bytes, size_t *n_dirty);
/* Keeps the content without copying it. On failure the old pages stay valid. */
struct tv_pages tv_pages_resize(struct tv_pages pages, size_t n_bytes);
void tv_pages_give(struct tv_pages pages);

/* From now on, a few mappings that were given back are kept as spares, which saves their page faults. */
void tv_pages_keep_spares(void);
void tv_pages_limit_spares(size_t n_bytes);

#endif
