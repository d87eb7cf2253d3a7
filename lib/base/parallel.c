#include "base/parallel.h"

#include <locale.h>
#include <sched.h>

/* Fixed, so that the depth of recursion that a thread can bear does not depend on ulimit. */
#define STACK_BYTES ((size_t)8 << 20)

static void *run_member(void *argument)
{
    const struct tv_crew_member *member = argument;
    /* A program that calls the library may have set a locale, which must not change a result. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    locale_t before = uselocale(plain);
    member->work(member->argument, member->worker);
    uselocale(before);
    if (plain) freelocale(plain);
    return NULL;
}

static bool shares_cores;

void tv_share_cores(void)
{
    shares_cores = true;
}

void tv_crew_start(struct tv_crew *crew, size_t n_threads, void (*work)(void *, size_t), void *argument)
{
    crew->n_started = 0;
    pthread_attr_t attributes;
    if (n_threads < 2 || pthread_attr_init(&attributes)) return;
    /* Only now, since it would slow down a short run. The new threads inherit it. */
    if (shares_cores && sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (size_t worker = 1; worker < TV_MIN(n_threads, TV_MAX_THREADS); worker++) {
        struct tv_crew_member *member = &crew->members[crew->n_started];
        *member = (struct tv_crew_member){.work = work, .argument = argument, .worker = worker};
        if (pthread_create(&member->thread, &attributes, run_member, member)) break;
        crew->n_started++;
    }
    pthread_attr_destroy(&attributes);
}

void tv_crew_join(struct tv_crew *crew)
{
    for (; crew->n_started > 0; crew->n_started--)
        pthread_join(crew->members[crew->n_started - 1].thread, NULL);
}

struct loop {
    tv_task *task;
    void *argument;
    size_t n_tasks;
    atomic_size_t next_task;
    pthread_mutex_t failure_lock;
    size_t failed_task;
    tv_status status;
    struct tv_error *err;
};

static void run_tasks(void *argument, size_t worker)
{
    struct loop *loop = argument;
    struct tv_error err = {.row = TV_NO_ROW};
    for (size_t task = loop->next_task++; task < loop->n_tasks; task = loop->next_task++) {
        const tv_status status = loop->task(loop->argument, task, worker, &err);
        if (status == TV_OK) continue;
        loop->next_task = loop->n_tasks;
        pthread_mutex_lock(&loop->failure_lock);
        if (task < loop->failed_task) {
            loop->failed_task = task;
            loop->status = status;
            *loop->err = err;
        }
        pthread_mutex_unlock(&loop->failure_lock);
    }
}

tv_status tv_parallel_for(const struct tv_context *context, size_t n_tasks, tv_task *task, void *argument,
                          struct tv_error *err)
{
    /* Without a cap across calls, nested loops would start the square of the thread count. */
    static atomic_size_t n_helpers_running;
    const size_t n_threads = context->settings.n_threads, cap = 2 * n_threads;
    const size_t running = n_helpers_running, n_wanted = TV_MIN(n_threads, n_tasks);
    const size_t n_helpers = n_wanted < 2 || running >= cap ? 0 : TV_MIN(n_wanted - 1, cap - running);

    struct loop loop = {task, argument, n_tasks, 0, PTHREAD_MUTEX_INITIALIZER, SIZE_MAX, TV_OK, err};
    struct tv_crew crew;
    n_helpers_running += n_helpers;
    tv_crew_start(&crew, n_helpers + 1, run_tasks, &loop);
    run_tasks(&loop, 0);
    tv_crew_join(&crew);
    n_helpers_running -= n_helpers;
    pthread_mutex_destroy(&loop.failure_lock);
    return loop.status;
}
