#include "base/memory_manager.h"

#include "base/memory.h"

#define LEAST_BATCH_BYTES ((size_t)512 << 10)
#define MOST_BATCH_BYTES ((size_t)16 << 20)
/* With less, a vector would cost more than its values. */
#define LEAST_COLUMN_BYTES 256

/* In sixteenths of the limit. */
static const struct policy {
    uint8_t minimum;       /* a holder may have this, whatever the others use */
    uint8_t ceiling;       /* it may have more while all together stay within this */
    uint8_t largest_grant; /* which leaves space for the batches that pass meanwhile */
} policies[] = {
    [TV_MEMORY_WORK] = {2, 16, 12},
    /* Growing leaves gaps in the heap, which the count does not see. */
    [TV_MEMORY_HASH_TABLE] = {2, 14, 12},
    /* Half is left for whatever works on the bytes later. */
    [TV_MEMORY_CACHE] = {0, 8, 4},
    [TV_MEMORY_BUFFER] = {2, 8, 4},
    [TV_MEMORY_QUEUE] = {1, 1, 1},
    [TV_MEMORY_WHOLE] = {16, 16, 16},
};

/* Of the whole process, as the count of allocated bytes is. */
static _Atomic uint64_t all_planned_bytes;

static size_t share(const struct tv_context *context, size_t n_sixteenths)
{
    const size_t limit = context->settings.memory_limit_bytes;
    return limit / 16 * n_sixteenths + limit % 16 * n_sixteenths / 16;
}

static uint64_t committed_bytes(void)
{
    return tv_memory_used() + all_planned_bytes;
}

bool tv_memory_allows(const struct tv_context *context, enum tv_memory_use use, uint64_t held_bytes,
                      uint64_t planned_bytes)
{
    return held_bytes + planned_bytes <= share(context, policies[use].minimum) ||
           committed_bytes() + planned_bytes <= share(context, policies[use].ceiling);
}

size_t tv_memory_grant(const struct tv_context *context, enum tv_memory_use use)
{
    const struct policy policy = policies[use];
    const size_t least = TV_MAX(share(context, policy.minimum), 1);
    if (policy.minimum == policy.largest_grant) return least;
    const uint64_t ceiling = share(context, policy.ceiling), committed = committed_bytes();
    const uint64_t free_bytes = ceiling - TV_MIN(ceiling, committed);
    return TV_MAX(least, TV_MIN(free_bytes, share(context, policy.largest_grant)));
}

size_t tv_memory_batch_bytes(const struct tv_context *context, size_t n_columns)
{
    const size_t of_thread = tv_memory_grant(context, TV_MEMORY_QUEUE) / context->settings.n_threads;
    return TV_MAX(TV_MIN(of_thread, MOST_BATCH_BYTES),
                  TV_MAX(LEAST_BATCH_BYTES, n_columns * LEAST_COLUMN_BYTES));
}

size_t tv_memory_batch_rows(const struct tv_context *context, size_t n_columns, size_t row_bytes)
{
    return TV_MIN(context->settings.batch_rows,
                  tv_memory_batch_bytes(context, n_columns) / TV_MAX(row_bytes, 1) + 1);
}

bool tv_reservation_resize(struct tv_reservation *reservation, const struct tv_context *context,
                           enum tv_memory_use use, uint64_t held_bytes, uint64_t planned_bytes)
{
    /* Booking before asking keeps two threads from being promised the same bytes. */
    all_planned_bytes += planned_bytes - reservation->planned_bytes;
    reservation->planned_bytes = planned_bytes;
    if (tv_memory_allows(context, use, held_bytes + planned_bytes, 0)) return true;
    tv_reservation_release(reservation);
    return false;
}

void tv_reservation_release(struct tv_reservation *reservation)
{
    all_planned_bytes -= reservation->planned_bytes;
    reservation->planned_bytes = 0;
}

tv_status tv_fail_limit(const struct tv_context *context, const char *work, struct tv_error *err)
{
    static const char *const units[] = {" bytes", "K", "M", "G", "T"};
    double amount = (double)context->settings.memory_limit_bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < TV_COUNT(units); unit++)
        amount /= 1024;
    tv_fail(err, TV_ERR_CAPACITY, "%s needs more than the memory limit of %.4g%s", work, amount, units[unit]);
    return tv_hint(err, "raise the limit with --memory or TV_MEMORY");
}
