#include "base/meter.h"

#include <time.h>

void tv_meter_add(struct tv_meter *meter, enum tv_counter counter, uint64_t amount)
{
    if (meter) atomic_fetch_add_explicit(&meter->counters[counter], amount, memory_order_relaxed);
}

void tv_meter_raise(struct tv_meter *meter, enum tv_counter counter, uint64_t at_least)
{
    if (!meter) return;
    uint64_t seen = meter->counters[counter];
    while (seen < at_least && !atomic_compare_exchange_weak(&meter->counters[counter], &seen, at_least)) {
    }
}

void tv_meter_strategy(struct tv_meter *meter, const char *name)
{
    for (size_t i = 0; meter && i < TV_MAX_STRATEGIES; i++) {
        const char *seen = meter->strategies[i];
        if (!seen && atomic_compare_exchange_strong(&meter->strategies[i], &seen, name)) return;
        if (seen == name || !strcmp(seen, name)) return;
    }
}

uint64_t tv_clock_nanoseconds(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
