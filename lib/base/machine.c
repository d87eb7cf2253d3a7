#include "base/machine.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Four times a thread's stack, which the resource limits count in full. */
#define BYTES_PER_THREAD ((uint64_t)32 << 20)

static void read_small_file(const char *path, char *text, size_t capacity)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t n_read = fd < 0 ? 0 : read(fd, text, capacity - 1);
    text[TV_MAX(n_read, 0)] = '\0';
    if (fd >= 0) close(fd);
}

/* The first two numbers in a group's file. "max", -1 and a missing file all mean no limit, and give zeros. */
struct numbers {
    uint64_t first, second;
};

static struct numbers read_numbers(const char *group, const char *name)
{
    char path[PATH_MAX + 32], text[64], *rest = NULL;
    snprintf(path, sizeof path, "%s/%s", group, name);
    read_small_file(path, text, sizeof text);
    if (text[0] < '0' || text[0] > '9') return (struct numbers){0};
    const uint64_t first = strtoull(text, &rest, 10);
    return (struct numbers){first, strtoull(rest, NULL, 10)};
}

static void lower(uint64_t *value, uint64_t limit)
{
    if (limit > 0 && limit < *value) *value = limit;
}

static void lower_to_quota(struct tv_allowance *allowance, uint64_t quota, uint64_t period)
{
    if (period > 0) lower(&allowance->n_cpus, (quota + period - 1) / period);
}

static void apply_unified(struct tv_allowance *allowance, const char *group)
{
    const struct numbers cpu = read_numbers(group, "cpu.max");
    lower_to_quota(allowance, cpu.first, cpu.second);
    lower(&allowance->memory_bytes, read_numbers(group, "memory.max").first);
}

static void apply_v1_memory(struct tv_allowance *allowance, const char *group)
{
    lower(&allowance->memory_bytes, read_numbers(group, "memory.limit_in_bytes").first);
}

static void apply_v1_cpu(struct tv_allowance *allowance, const char *group)
{
    const uint64_t quota = read_numbers(group, "cpu.cfs_quota_us").first;
    if (quota) lower_to_quota(allowance, quota, read_numbers(group, "cpu.cfs_period_us").first);
}

/* A container often sees its own group mounted as the root, which the walk upwards reaches too. */
static void apply_with_ancestors(struct tv_allowance *allowance, const char *root, const char *hierarchy,
                                 const char *path, void (*apply)(struct tv_allowance *, const char *))
{
    size_t length = strcspn(path, "\n");
    for (;;) {
        while (length > 0 && path[length - 1] == '/')
            length--;
        char group[PATH_MAX];
        snprintf(group, sizeof group, "%s/%s%.*s", root, hierarchy, (int)length, path);
        apply(allowance, group);
        if (length == 0) return;
        while (length > 0 && path[length - 1] != '/')
            length--;
    }
}

static bool lists(const char *controllers, const char *name)
{
    for (const char *at = controllers;; at++) {
        const size_t length = strcspn(at, ",:");
        if (length == strlen(name) && !strncmp(at, name, length)) return true;
        at += length;
        if (*at != ',') return false;
    }
}

void tv_machine_apply_cgroups(struct tv_allowance *allowance, const char *membership, const char *root)
{
    /* Each line is ID:CONTROLLERS:PATH, and version 2 names no controllers. */
    for (const char *line = membership; line; line = strchr(line + 1, '\n')) {
        const char *controllers = strchr(line, ':');
        const char *path = controllers ? strchr(++controllers, ':') : NULL;
        if (!path) return;
        path++;
        if (lists(controllers, "")) apply_with_ancestors(allowance, root, "", path, apply_unified);
        if (lists(controllers, "memory"))
            apply_with_ancestors(allowance, root, "memory", path, apply_v1_memory);
        if (lists(controllers, "cpu")) apply_with_ancestors(allowance, root, "cpu", path, apply_v1_cpu);
    }
}

struct tv_allowance tv_machine_allowance(void)
{
    cpu_set_t mask;
    const long n_cpus =
        sched_getaffinity(0, sizeof mask, &mask) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&mask);
    struct tv_allowance allowance = {(uint64_t)TV_MAX(n_cpus, 1),
                                     (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE)};
    struct rlimit limit;
    if (!getrlimit(RLIMIT_AS, &limit)) lower(&allowance.memory_bytes, limit.rlim_cur);
    if (!getrlimit(RLIMIT_DATA, &limit)) lower(&allowance.memory_bytes, limit.rlim_cur);
    lower(&allowance.n_cpus, TV_MAX(allowance.memory_bytes / BYTES_PER_THREAD, 1));
    char membership[4096];
    read_small_file("/proc/self/cgroup", membership, sizeof membership);
    tv_machine_apply_cgroups(&allowance, membership, "/sys/fs/cgroup");
    return allowance;
}

uint64_t tv_machine_resident_bytes(void)
{
    enum { ALL, RESIDENT, SHARED, N_COUNTS };
    char text[160], *rest = text;
    uint64_t n_pages[N_COUNTS];
    read_small_file("/proc/self/statm", text, sizeof text);
    for (size_t i = 0; i < N_COUNTS; i++)
        n_pages[i] = strtoull(rest, &rest, 10);
    return (n_pages[RESIDENT] - TV_MIN(n_pages[RESIDENT], n_pages[SHARED])) * (uint64_t)sysconf(_SC_PAGESIZE);
}
