/* All heap memory comes from here, so that it is counted and a test can fail the Nth call. */
#ifndef TV_BASE_MEMORY_H
#define TV_BASE_MEMORY_H

#include "base/compiler.h"

#include <stdatomic.h>

/* Every block may be read and written this far past its end, so that loops can move whole words. */
#define TV_PADDING ((size_t)64)

/* Blocks are aligned to 16. NULL means no memory, or that count * size overflows; a count of 0 is fine.
 * Passing the memory limit does not fail here: operators ask base/memory_manager.h, and spill or refuse. */
TV_MUST_CHECK void *tv_alloc(size_t count, size_t size);
TV_MUST_CHECK void *tv_alloc_zeroed(size_t count, size_t size);
/* On failure the old block stays valid. */
TV_MUST_CHECK void *tv_realloc(void *block, size_t count, size_t size);
void tv_free(void *block);

/* Grows the array whose pointer is at array_address to hold `needed` items, in amortised constant time. */
TV_MUST_CHECK bool tv_reserve(void *array_address, size_t *capacity, size_t needed, size_t size);

size_t tv_memory_used(void);
size_t tv_memory_peak(void); /* sampled whenever a block of 32 kB or more is taken */

/* For programs, not for the library's callers: keeps freed memory for reuse, which saves page faults.
 * Call it before any thread starts. */
void tv_memory_tune(void);
/* After that: freed memory is kept only so far that the resident size stays near this limit. */
void tv_memory_tune_for(size_t limit_bytes);

/* Frees a local pointer at the end of its scope: TV_AUTO_FREE uint32_t *rows = tv_alloc(...); */
void tv_free_at(void *pointer_address);
#define TV_AUTO_FREE __attribute__((cleanup(tv_free_at), unused))

/* The first member of a reference-counted object. One without `destroy` is static and never counted. */
struct tv_shared {
    atomic_size_t references;
    void (*destroy)(struct tv_shared *shared);
};

void tv_shared_init(struct tv_shared *shared, void (*destroy)(struct tv_shared *));
void tv_shared_retain(struct tv_shared *shared);
void tv_shared_release(struct tv_shared *shared); /* takes NULL */

/* Counted raw bytes, such as a piece of a file that vectors point into. */
struct tv_buffer {
    struct tv_shared shared;
    _Alignas(16) char bytes[];
};

TV_MUST_CHECK struct tv_buffer *tv_buffer_new(size_t n_bytes);

#endif
