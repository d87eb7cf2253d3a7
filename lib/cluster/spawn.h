/* Runs a runner's program, and keeps what it prints. */
#ifndef TV_CLUSTER_SPAWN_H
#define TV_CLUSTER_SPAWN_H

#include "cluster/cluster.h"

#define TV_SPAWN_MAX_WORDS (TV_MAX_SHARDS + 16)

struct tv_spawn {
    size_t n_words;
    const char *words[TV_SPAWN_MAX_WORDS + 1];
    bool lacks_memory;
    /* NULL, or a list that ends in NULL: variables that start with one of these are not passed on. */
    const char *const *withheld;

    int status;             /* as waitpid gives it */
    struct tv_bytes answer; /* its standard output, followed by a NUL */
};

/* A NULL word means no memory. */
void tv_spawn_add(struct tv_spawn *command, const char *word);
/* Waits for it, with its messages appended to `log`. */
TV_MUST_CHECK tv_status tv_spawn_run(struct tv_spawn *command, const char *log, struct tv_error *err);
void tv_spawn_release(struct tv_spawn *command);
#define TV_AUTO_SPAWN __attribute__((cleanup(tv_spawn_release)))

#endif
