#include "base/draft.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/meter.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

struct tv_draft {
    struct tv_draft *next;
    struct tv_draft **link; /* what points here */
    bool published;
    char path[];
};

static struct tv_draft *drafts;
/* A handler cannot take a mutex. It can spin, because whoever holds this flag has blocked signals. */
static atomic_flag busy = ATOMIC_FLAG_INIT;

static sigset_t lock(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    while (atomic_flag_test_and_set(&busy))
        sched_yield();
    return before;
}

static void unlock(const sigset_t *before)
{
    atomic_flag_clear(&busy);
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

/* The name holds the target's, so that the file system itself says which two names are one. */
static int create_file(char *path, const char *target, size_t folder_bytes, mode_t mode)
{
    static uint64_t first_time;
    if (first_time == 0) first_time = tv_clock_nanoseconds();
    sprintf(path + folder_bytes, ".tv-%d-%" PRIx64 "-%s.tmp", getpid(), first_time, target + folder_bytes);
    const int fd = tv_file_open(path, O_RDWR | O_CREAT | O_EXCL, mode);
    return fd < 0 && errno == ENAMETOOLONG ? tv_file_create_unique(path, folder_bytes, mode) : fd;
}

struct tv_draft *tv_draft_create(const char *target, mode_t mode, int *fd)
{
    const char *slash = strrchr(target, '/');
    const size_t folder_bytes = slash ? (size_t)(slash + 1 - target) : 0;
    struct tv_draft *draft = tv_alloc_zeroed(1, sizeof *draft + strlen(target) + TV_FILE_NAME_BYTES);
    if (!draft) {
        errno = ENOMEM;
        return NULL;
    }
    memcpy(draft->path, target, folder_bytes);
    const sigset_t before = lock();
    *fd = create_file(draft->path, target, folder_bytes, mode);
    const int cause = errno;
    if (*fd >= 0) {
        draft->next = drafts;
        draft->link = &drafts;
        if (drafts) drafts->link = &draft->next;
        drafts = draft;
    }
    unlock(&before);
    if (*fd >= 0) return draft;
    tv_free(draft);
    errno = cause;
    return NULL;
}

bool tv_draft_publish(struct tv_draft *draft, const char *target)
{
    draft->published = !rename(draft->path, target);
    return draft->published;
}

const char *tv_draft_path(const struct tv_draft *draft)
{
    return draft->path;
}

void tv_draft_free(struct tv_draft *draft)
{
    if (!draft) return;
    if (!draft->published) unlink(draft->path);
    const sigset_t before = lock();
    *draft->link = draft->next;
    if (draft->next) draft->next->link = draft->link;
    unlock(&before);
    tv_free(draft);
}

void tv_draft_defer_signals(void (*work)(void *), void *argument)
{
    const sigset_t before = lock();
    work(argument);
    unlock(&before);
}

void tv_draft_remove_all(void)
{
    while (atomic_flag_test_and_set(&busy)) {
    }
    for (const struct tv_draft *draft = drafts; draft; draft = draft->next)
        unlink(draft->path);
}
