/* What this process may use of the machine. */
#ifndef TV_BASE_MACHINE_H
#define TV_BASE_MACHINE_H

#include "base/compiler.h"

struct tv_allowance {
    uint64_t n_cpus;
    uint64_t memory_bytes;
};

/* The least of what the hardware, the affinity mask, the control groups and the rlimits allow. */
struct tv_allowance tv_machine_allowance(void);

/* Lowers an allowance to the limits of the groups that `membership` lists, in the format of
 * /proc/self/cgroup, and of their ancestors. `root` is where they are mounted. */
void tv_machine_apply_cgroups(struct tv_allowance *allowance, const char *membership, const char *root);

/* What the process has in RAM now, apart from files; 0 if the system does not say. */
uint64_t tv_machine_resident_bytes(void);

#endif
