#include "base/pages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* A multiple of the page size on every supported system. */
#define GRAIN_BYTES ((size_t)64 << 10)
#define MAX_SPARES 16

static pthread_mutex_t spares_lock = PTHREAD_MUTEX_INITIALIZER;
static struct tv_pages spares[MAX_SPARES]; /* oldest first */
static size_t n_spares;
static atomic_size_t spare_bytes;
static bool keeping_spares;

static size_t round_up(size_t n, size_t unit)
{
    return (n + unit - 1) & ~(unit - 1);
}

static char *map_aligned(size_t n_bytes)
{
    char *wide =
        mmap(NULL, n_bytes + TV_HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED) return NULL;
    const size_t lead = round_up((uintptr_t)wide, TV_HUGE_PAGE_BYTES) - (uintptr_t)wide;
    if (lead) munmap(wide, lead);
    munmap(wide + lead + n_bytes, TV_HUGE_PAGE_BYTES - lead);
    madvise(wide + lead, n_bytes, MADV_HUGEPAGE);
    return wide + lead;
}

static struct tv_pages remove_spare(size_t at)
{
    const struct tv_pages spare = spares[at];
    memmove(&spares[at], &spares[at + 1], (--n_spares - at) * sizeof *spares);
    spare_bytes -= spare.n_bytes;
    return spare;
}

/* The spare nearest in size, unless more than half of it would be thrown away. */
static struct tv_pages take_spare(size_t n_bytes)
{
    pthread_mutex_lock(&spares_lock);
    size_t best = MAX_SPARES, best_gap = SIZE_MAX;
    for (size_t i = 0; i < n_spares; i++) {
        const size_t size = spares[i].n_bytes, gap = TV_MAX(size, n_bytes) - TV_MIN(size, n_bytes);
        if (gap > n_bytes || gap > best_gap) continue;
        best = i;
        best_gap = gap;
    }
    const struct tv_pages spare = best < MAX_SPARES ? remove_spare(best) : (struct tv_pages){0};
    pthread_mutex_unlock(&spares_lock);
    return spare;
}

struct tv_pages tv_pages_take(size_t n_bytes, size_t *n_dirty)
{
    n_bytes = round_up(n_bytes, GRAIN_BYTES);
    const struct tv_pages spare = take_spare(n_bytes);
    *n_dirty = spare.n_bytes;
    if (!spare.start) return (struct tv_pages){map_aligned(n_bytes), n_bytes};
    if (spare.n_bytes >= n_bytes && spare.n_bytes - n_bytes <= n_bytes / 8) return spare;
    const struct tv_pages fitted = tv_pages_resize(spare, n_bytes);
    if (!fitted.start) munmap(spare.start, spare.n_bytes);
    return fitted;
}

struct tv_pages tv_pages_resize(struct tv_pages pages, size_t n_bytes)
{
    n_bytes = round_up(n_bytes, GRAIN_BYTES);
    if (mremap(pages.start, pages.n_bytes, n_bytes, 0) != MAP_FAILED)
        return (struct tv_pages){pages.start, n_bytes};
    /* Left to choose, the kernel may move the pages off the boundary, which splits every huge one. */
    char *target = map_aligned(n_bytes);
    if (target &&
        mremap(pages.start, pages.n_bytes, n_bytes, MREMAP_MAYMOVE | MREMAP_FIXED, target) == MAP_FAILED)
        target = NULL; /* the kernel may have unmapped the target, and another thread may own it by now */
    return (struct tv_pages){target, n_bytes};
}

void tv_pages_give(struct tv_pages pages)
{
    struct tv_pages unwanted = pages;
    if (keeping_spares) {
        pthread_mutex_lock(&spares_lock);
        unwanted = n_spares == MAX_SPARES ? remove_spare(0) : (struct tv_pages){0};
        spares[n_spares++] = pages;
        spare_bytes += pages.n_bytes;
        pthread_mutex_unlock(&spares_lock);
    }
    if (unwanted.start) munmap(unwanted.start, unwanted.n_bytes);
}

void tv_pages_keep_spares(void)
{
    keeping_spares = true;
}

void tv_pages_limit_spares(size_t n_bytes)
{
    while (spare_bytes > n_bytes) {
        pthread_mutex_lock(&spares_lock);
        const struct tv_pages oldest = n_spares ? remove_spare(0) : (struct tv_pages){0};
        pthread_mutex_unlock(&spares_lock);
        if (oldest.start) munmap(oldest.start, oldest.n_bytes);
    }
}
