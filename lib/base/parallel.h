/* Fork and join. This is the only place that starts threads. */
#ifndef TV_BASE_PARALLEL_H
#define TV_BASE_PARALLEL_H

#include "base/context.h"

/* `worker` is below settings.n_threads, and no two running tasks share one. */
typedef tv_status tv_task(void *argument, size_t task, size_t worker, struct tv_error *err);

/* Runs tasks 0 to n_tasks - 1, handed out in order. After a failure no later task starts, and the error
 * is that of the lowest failed task. One task runs on the calling thread alone. Calls may nest. */
TV_MUST_CHECK tv_status tv_parallel_for(const struct tv_context *context, size_t n_tasks, tv_task *task,
                                        void *argument, struct tv_error *err);

/* Threads that each run work(argument, worker), for workers 1 to n_threads - 1. The system may grant fewer,
 * so the caller, as worker 0, must be able to do everything itself. A zeroed crew can be joined. */
struct tv_crew {
    size_t n_started;
    struct tv_crew_member {
        pthread_t thread;
        void (*work)(void *argument, size_t worker);
        void *argument;
        size_t worker;
    } members[TV_MAX_THREADS];
};

void tv_crew_start(struct tv_crew *crew, size_t n_threads, void (*work)(void *, size_t), void *argument);
void tv_crew_join(struct tv_crew *crew);

/* For a tool in a busy pipeline: its threads no longer push a neighbour's off a core each time that they
 * wake. */
void tv_share_cores(void);

#endif
