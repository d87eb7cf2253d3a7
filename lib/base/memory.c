#include "base/memory.h"

#include "base/fault.h"
#include "base/machine.h"
#include "base/pages.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>

/* The sanitizers see only what malloc hands out. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define MAP_FROM_BYTES SIZE_MAX
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define MAP_FROM_BYTES SIZE_MAX
#endif
#endif
#ifndef MAP_FROM_BYTES
#define MAP_FROM_BYTES TV_HUGE_PAGE_BYTES
#endif

#define MAX_BLOCK_BYTES ((size_t)1 << 46)
#define SAMPLE_FROM_BYTES ((size_t)32 << 10)
#define TRIM_FROM_BYTES ((size_t)24 << 20)
#define SPARE_SLACK_BYTES ((size_t)12 << 20)
#define KEPT_TOP_BYTES ((size_t)32 << 20)
#define LEAST_LIMIT_BYTES ((size_t)16 << 20)
#define RESIDENT_SLACK_BYTES ((size_t)8 << 20)
#define SCARCE_ADDRESS_BYTES ((size_t)16 << 30)
#define CACHE_LINE_BYTES 64
#define N_TALLIES 16

/* Stands just before every block. */
struct header {
    size_t n_bytes;
    size_t mapped_bytes; /* 0 for a block from malloc */
};

#define OVERHEAD_BYTES (sizeof(struct header) + TV_PADDING)

/* Threads count on separate cache lines. A tally may wrap below zero; only the sum has a meaning. */
static struct tally {
    _Alignas(CACHE_LINE_BYTES) atomic_size_t n_bytes;
} tallies[N_TALLIES];
static atomic_size_t peak_bytes;
static atomic_size_t mapped_total;
static bool tuned;
static atomic_size_t resident_limit = SIZE_MAX;

size_t tv_memory_used(void)
{
    size_t sum = 0;
    for (size_t i = 0; i < N_TALLIES; i++)
        sum += atomic_load_explicit(&tallies[i].n_bytes, memory_order_relaxed);
    /* A block that changed hands during the loop can be seen freed but not taken. */
    return sum > SIZE_MAX / 2 ? 0 : sum;
}

static size_t raise_peak(size_t used)
{
    size_t peak = peak_bytes;
    while (used > peak && !atomic_compare_exchange_weak(&peak_bytes, &peak, used)) {
    }
    return TV_MAX(peak, used);
}

size_t tv_memory_peak(void)
{
    return raise_peak(tv_memory_used());
}

/* Memory that malloc has freed stays resident, and cannot serve mapped blocks. Taking it anew is slow, so it
 * is given back only once it exceeds the headroom, which is the distance to the peak. Returns what is
 * kept. */
static size_t trim_heap(size_t used, size_t headroom)
{
    static atomic_size_t heap_peak;
    const size_t heap = used - TV_MIN(used, mapped_total);
    const size_t highest = heap_peak, n_freed = TV_MAX(highest, heap) - heap;
    const bool too_much = n_freed > headroom + TRIM_FROM_BYTES;
    if (too_much || n_freed == 0) heap_peak = heap;
    if (too_much && tuned) malloc_trim(0);
    return too_much ? 0 : n_freed;
}

/* What one thread has freed cannot serve another, so the count says too little of the resident size. That is
 * looked at whenever a part of the limit has been allocated. */
static void watch_resident_size(size_t used, size_t n_grown)
{
    static atomic_size_t n_unwatched;
    static atomic_size_t n_stuck; /* in gaps that the last trim could not give back */
    const size_t limit = resident_limit;
    if (atomic_fetch_add(&n_unwatched, n_grown) + n_grown < limit / 8) return;
    n_unwatched = 0;
    if (tv_machine_resident_bytes() <= TV_MAX(limit + limit / 4, used + n_stuck) + RESIDENT_SLACK_BYTES)
        return;
    malloc_trim(0);
    tv_pages_limit_spares(0);
    n_stuck = TV_MAX(tv_machine_resident_bytes(), used) - used;
}

static void count_change(size_t old_bytes, size_t new_bytes)
{
    static atomic_size_t n_threads_seen;
    static _Thread_local struct tally *own;
    if (TV_UNLIKELY(!own)) own = &tallies[n_threads_seen++ % N_TALLIES];
    atomic_fetch_add_explicit(&own->n_bytes, new_bytes - old_bytes, memory_order_relaxed);
    if (new_bytes < SAMPLE_FROM_BYTES) return;
    /* What is freed may fill the headroom below the peak, so it adds next to nothing to the resident size. */
    const size_t used = tv_memory_used(), headroom = raise_peak(used) - used;
    const size_t n_kept = trim_heap(used, headroom);
    tv_pages_limit_spares(headroom - TV_MIN(headroom, n_kept) + SPARE_SLACK_BYTES);
    if (new_bytes > old_bytes) watch_resident_size(used, new_bytes - old_bytes);
}

void tv_memory_tune(void)
{
    mallopt(M_MMAP_THRESHOLD, 2 * TV_HUGE_PAGE_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_TOP_BYTES);
    mallopt(M_TOP_PAD, 1 << 20);
    /* Each further arena of malloc's reserves 64 MB of addresses, which a limit on them counts. */
    struct rlimit addresses;
    if (!getrlimit(RLIMIT_AS, &addresses) && addresses.rlim_cur < SCARCE_ADDRESS_BYTES)
        mallopt(M_ARENA_MAX, 1);
    tv_pages_keep_spares();
    tuned = true;
}

void tv_memory_tune_for(size_t limit_bytes)
{
    if (!tuned) return;
    resident_limit = TV_MAX(limit_bytes, LEAST_LIMIT_BYTES);
    /* A trim does not reach the top of a further thread's heap. */
    mallopt(M_TRIM_THRESHOLD, (int)TV_MIN(KEPT_TOP_BYTES, resident_limit / 8));
}

static struct tv_pages pages_of(struct header *header)
{
    return (struct tv_pages){(char *)header - (uintptr_t)header % TV_HUGE_PAGE_BYTES, header->mapped_bytes};
}

static struct header *map_block(size_t n_bytes, bool zeroed)
{
    /* Arrays that all began on a huge page's boundary would compete for the same cache sets. */
    static atomic_size_t n_mapped;
    const size_t lead = (1 + n_mapped++ * 37 % 256) * CACHE_LINE_BYTES;
    size_t n_dirty = 0;
    const struct tv_pages pages = tv_pages_take(lead + n_bytes + TV_PADDING, &n_dirty);
    if (!pages.start) return NULL;
    if (zeroed) memset(pages.start, 0, TV_MIN(n_dirty, pages.n_bytes));
    struct header *header = (struct header *)(pages.start + lead) - 1;
    header->mapped_bytes = pages.n_bytes;
    return header;
}

static struct header *remap_block(struct header *header, size_t n_bytes)
{
    const struct tv_pages old = pages_of(header);
    const size_t offset = (size_t)((char *)header - old.start);
    const struct tv_pages pages = tv_pages_resize(old, offset + n_bytes + OVERHEAD_BYTES);
    if (!pages.start) return NULL;
    header = (struct header *)(pages.start + offset);
    header->mapped_bytes = pages.n_bytes;
    return header;
}

static struct header *new_block(size_t n_bytes, bool zeroed)
{
    if (n_bytes >= MAP_FROM_BYTES) return map_block(n_bytes, zeroed);
    struct header *header = zeroed ? calloc(1, n_bytes + OVERHEAD_BYTES) : malloc(n_bytes + OVERHEAD_BYTES);
    if (header) header->mapped_bytes = 0;
    return header;
}

static struct header *resize_block(struct header *header, size_t n_bytes)
{
    if (header->mapped_bytes) return remap_block(header, n_bytes);
    if (n_bytes < MAP_FROM_BYTES) return realloc(header, n_bytes + OVERHEAD_BYTES);
    struct header *mapped = map_block(n_bytes, false);
    if (!mapped) return NULL;
    memcpy(mapped + 1, header + 1, header->n_bytes);
    free(header);
    return mapped;
}

static void *allocate(void *block, size_t count, size_t size, bool zeroed)
{
    size_t n_bytes = 0;
    if (__builtin_mul_overflow(count, size, &n_bytes) || n_bytes > MAX_BLOCK_BYTES) return NULL;
    if (tv_fault_strikes(TV_FAULT_ALLOC)) return NULL;
    struct header *old = block ? (struct header *)block - 1 : NULL;
    const size_t old_bytes = old ? old->n_bytes + OVERHEAD_BYTES : 0;
    const size_t old_mapped = old && old->mapped_bytes ? old_bytes : 0;
    struct header *header = old ? resize_block(old, n_bytes) : new_block(n_bytes, zeroed);
    if (!header) return NULL;
    header->n_bytes = n_bytes;
    if (header->mapped_bytes) mapped_total += n_bytes + OVERHEAD_BYTES - old_mapped;
    count_change(old_bytes, n_bytes + OVERHEAD_BYTES);
    return header + 1;
}

void *tv_alloc(size_t count, size_t size)
{
    return allocate(NULL, count, size, false);
}

void *tv_alloc_zeroed(size_t count, size_t size)
{
    return allocate(NULL, count, size, true);
}

void *tv_realloc(void *block, size_t count, size_t size)
{
    return allocate(block, count, size, false);
}

void tv_free(void *block)
{
    if (!block) return;
    struct header *header = (struct header *)block - 1;
    count_change(header->n_bytes + OVERHEAD_BYTES, 0);
    if (header->mapped_bytes) mapped_total -= header->n_bytes + OVERHEAD_BYTES;
    if (header->mapped_bytes)
        tv_pages_give(pages_of(header));
    else
        free(header);
}

void tv_free_at(void *pointer_address)
{
    tv_free(*(void **)pointer_address);
}

bool tv_reserve(void *array_address, size_t *capacity, size_t needed, size_t size)
{
    void **array = (void **)array_address;
    if (needed <= *capacity && *array) return true;
    /* Mapped arrays grow without a copy, so smaller steps cost little and keep the count near the truth. */
    const size_t step = *capacity * size >= TV_HUGE_PAGE_BYTES ? *capacity / 2 : TV_MAX(*capacity, 8);
    const size_t wanted = TV_MAX(needed, *capacity + step);
    void *grown = tv_realloc(*array, wanted, size);
    if (!grown) return false;
    *array = grown;
    *capacity = wanted;
    return true;
}

void tv_shared_init(struct tv_shared *shared, void (*destroy)(struct tv_shared *))
{
    atomic_init(&shared->references, 1);
    shared->destroy = destroy;
}

void tv_shared_retain(struct tv_shared *shared)
{
    if (shared && shared->destroy) atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
}

void tv_shared_release(struct tv_shared *shared)
{
    if (!shared || !shared->destroy) return;
    if (atomic_fetch_sub_explicit(&shared->references, 1, memory_order_acq_rel) == 1) shared->destroy(shared);
}

static void destroy_buffer(struct tv_shared *shared)
{
    tv_free(shared);
}

struct tv_buffer *tv_buffer_new(size_t n_bytes)
{
    struct tv_buffer *buffer = n_bytes <= MAX_BLOCK_BYTES ? tv_alloc(1, sizeof *buffer + n_bytes) : NULL;
    if (buffer) tv_shared_init(&buffer->shared, destroy_buffer);
    return buffer;
}
