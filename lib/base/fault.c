#include "base/fault.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static enum tv_fault armed;
static uint64_t failing_call;
static _Atomic uint64_t n_calls;

void tv_fault_arm(enum tv_fault kind, uint64_t nth_call)
{
    armed = kind;
    failing_call = nth_call;
    n_calls = 0;
}

__attribute__((constructor)) static void arm_from_environment(void)
{
    static const char *const prefixes[] = {[TV_FAULT_ALLOC] = "alloc:",
                                           [TV_FAULT_READ] = "read:",
                                           [TV_FAULT_WRITE] = "write:",
                                           [TV_FAULT_SHORT] = "short"};
    const char *request = getenv("TV_FAULT");
    for (enum tv_fault kind = TV_FAULT_ALLOC; request && kind <= TV_FAULT_SHORT; kind++) {
        const size_t length = strlen(prefixes[kind]);
        if (!strncmp(request, prefixes[kind], length))
            tv_fault_arm(kind, strtoull(request + length, NULL, 10));
    }
}

bool tv_fault_fired(void)
{
    return failing_call > 0 && n_calls >= failing_call;
}

bool tv_fault_strikes(enum tv_fault kind)
{
    if (TV_LIKELY(kind != armed) || ++n_calls != failing_call) return false;
    const char *marker_path = getenv("TV_FAULT_FIRED");
    const int fd = marker_path ? open(marker_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (fd >= 0) close(fd);
    return true;
}

size_t tv_fault_portion(size_t n_bytes)
{
    if (TV_LIKELY(armed != TV_FAULT_SHORT) || n_bytes == 0) return n_bytes;
    /* One byte, a few, and about half, in turn: tiny pieces alone would make large tests crawl. */
    const uint64_t call = n_calls++;
    const size_t portions[] = {1, 1 + call % 13, n_bytes / 2 + 1};
    return TV_MIN(n_bytes, portions[call % TV_COUNT(portions)]);
}
