/* Counted memory, arenas and byte strings. */
#include "base/memory.h"
#include "base/bytes.h"
#include "base/fault.h"
#include "base/memory_manager.h"
#include "base/parallel.h"
#include "check.h"

#define MEGABYTE ((size_t)1 << 20)

static bool all_equal(const unsigned char *bytes, size_t n_bytes, unsigned char value)
{
    return n_bytes == 0 || (bytes[0] == value && !memcmp(bytes, bytes + 1, n_bytes - 1));
}

/* Sizes fall on both sides of the switch to mappings, so blocks cross it and dirty spares are reused. */
static tv_status churn(void *argument, size_t task, size_t worker, struct tv_error *err)
{
    (void)argument, (void)worker, (void)err;
    uint64_t seed = task;
    unsigned char *blocks[4] = {0};
    size_t sizes[4] = {0};
    for (int round = 0; round < 60; round++) {
        const size_t slot = next_random(&seed) % 4,
                     size = next_random(&seed) % (round % 3 ? 6 * MEGABYTE : 99);
        if (next_random(&seed) % 2) {
            blocks[slot] = tv_realloc(blocks[slot], size, 1);
            CHECK(blocks[slot] &&
                  all_equal(blocks[slot], TV_MIN(size, sizes[slot]), (unsigned char)(slot + 1)));
        } else {
            tv_free(blocks[slot]);
            blocks[slot] = tv_alloc_zeroed(size, 1);
            CHECK(blocks[slot] && all_equal(blocks[slot], size, 0));
        }
        CHECK((uintptr_t)blocks[slot] % 16 == 0);
        memset(blocks[slot], (int)slot + 1, size + TV_PADDING);
        sizes[slot] = size;
    }
    for (size_t slot = 0; slot < 4; slot++)
        tv_free(blocks[slot]);
    return TV_OK;
}

static void counts_and_limits(void)
{
    struct tv_context context = {.settings = {.n_threads = 3, .memory_limit_bytes = MEGABYTE}};
    struct tv_error err;
    void *block = tv_alloc(3, MEGABYTE);
    CHECK(block && !tv_memory_allows(&context, TV_MEMORY_WORK, 3 * MEGABYTE, 0) &&
          tv_memory_used() - 3 * MEGABYTE < 256);
    tv_free(block);
    CHECK(tv_memory_allows(&context, TV_MEMORY_WORK, TV_UNKNOWN_BYTES, 0) &&
          tv_memory_peak() >= 3 * MEGABYTE);
    CHECK(!tv_alloc(SIZE_MAX / 2, 4) && !tv_alloc(1, SIZE_MAX - 8) && !tv_buffer_new(SIZE_MAX));
    CHECK(tv_parallel_for(&context, 3, churn, NULL, &err) == TV_OK);
}

static void reservations_share_the_limit(void)
{
    const struct tv_context context = {.settings = {.memory_limit_bytes = 16 * MEGABYTE}};
    struct tv_reservation first = {0}, second = {0};
    CHECK(tv_memory_grant(&context, TV_MEMORY_WORK) == 12 * MEGABYTE);
    CHECK(tv_reservation_resize(&first, &context, TV_MEMORY_WORK, 0, 9 * MEGABYTE));
    CHECK(tv_reservation_resize(&first, &context, TV_MEMORY_WORK, 0, 15 * MEGABYTE));
    CHECK(!tv_reservation_resize(&second, &context, TV_MEMORY_WORK, 0, 3 * MEGABYTE));
    CHECK(tv_reservation_resize(&second, &context, TV_MEMORY_WORK, MEGABYTE / 2, 3 * MEGABYTE / 2));
    CHECK(!tv_memory_allows(&context, TV_MEMORY_CACHE, 0, 1));
    CHECK(tv_memory_grant(&context, TV_MEMORY_WORK) == 2 * MEGABYTE);
    tv_reservation_release(&first);
    tv_reservation_release(&first);
    CHECK(tv_reservation_resize(&second, &context, TV_MEMORY_WORK, 0, 15 * MEGABYTE));
    tv_reservation_release(&second);
    CHECK(tv_memory_allows(&context, TV_MEMORY_CACHE, 0, 7 * MEGABYTE));
}

static char cleaned[4];

static void note_cleanup(void *name)
{
    cleaned[strlen(cleaned)] = *(const char *)name;
}

static void arenas(void)
{
    static char names[] = "abc";
    struct tv_arena arena = {0};
    unsigned char *pieces[500];
    CHECK(tv_arena_array(&arena, 0, 8) && !tv_arena_array(&arena, SIZE_MAX / 2, 4));
    for (size_t i = 0; i < TV_COUNT(pieces); i++) {
        pieces[i] = tv_arena_array(&arena, i * i % 3001, 1);
        CHECK(pieces[i] && (uintptr_t)pieces[i] % 16 == 0 && all_equal(pieces[i], i * i % 3001, 0));
        memset(pieces[i], (int)i, i * i % 3001);
        CHECK(!strcmp(tv_arena_printf(&arena, "%s-%d", "x", 12), "x-12"));
    }
    for (size_t i = 0; i < TV_COUNT(pieces); i++)
        CHECK(all_equal(pieces[i], i * i % 3001, (unsigned char)i));
    CHECK(tv_arena_defer(&arena, note_cleanup, &names[0]) && tv_arena_defer(&arena, note_cleanup, &names[1]));
    tv_arena_release(&arena);
    tv_fault_arm(TV_FAULT_ALLOC, 1);
    CHECK(!tv_arena_defer(&arena, note_cleanup, &names[2]) && tv_fault_fired());
    CHECK(!strcmp(cleaned, "bac"));
}

static void byte_strings(void)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    TV_AUTO_BYTES struct tv_bytes bytes = {0};
    for (int i = 0; i < 1000; i++)
        tv_bytes_printf(&bytes, "%03d", i);
    CHECK(bytes.size == 3000 && !strcmp(tv_bytes_keep(&bytes, &arena) + 2994, "998999"));
    tv_fault_arm(TV_FAULT_ALLOC, 1);
    CHECK(!tv_bytes_reserve(&bytes, MEGABYTE));
    tv_bytes_add_char(&bytes, 'x');
    CHECK(bytes.failed && bytes.size == 3000 && !tv_bytes_keep(&bytes, &arena));
}

int main(void)
{
    tv_memory_tune();
    counts_and_limits();
    reservations_share_the_limit();
    arenas();
    byte_strings();
    CHECK(tv_memory_used() == 0);
    return 0;
}
