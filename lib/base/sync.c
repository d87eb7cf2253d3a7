#include "base/sync.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/parallel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Syncing a whole file system waits for other programs' files too, which pays only for more than this. */
#define MAX_SYNCED_SINGLY 64
#define WRITEBACK_STEP_BYTES ((uint64_t)4 << 20)
/* Smaller files reach the disk sooner all together. */
#define LEAST_WRITEBACK_BYTES ((uint64_t)256 << 10)

static bool is_done(int result)
{
    return result == 0 || errno == EINVAL || errno == ENOTSUP || errno == ENOSYS;
}

bool tv_sync_descriptor(int fd)
{
    return is_done(fsync(fd));
}

/* A folder that others drop files into may be closed to reading, and then there is no way to sync it. */
static bool sync_path(const char *path, int (*sync_call)(int fd))
{
    int fd = tv_file_open(path, O_RDONLY, 0);
    if (fd < 0 && errno == EACCES) fd = tv_file_open(path, O_WRONLY, 0);
    if (fd < 0) return errno == EACCES || errno == EISDIR;
    const bool done = is_done(sync_call(fd));
    const int cause = errno;
    close(fd);
    errno = cause;
    return done;
}

const char *tv_sync_paths(const char *const *paths, size_t n_paths)
{
    const bool singly = n_paths <= MAX_SYNCED_SINGLY;
    struct stat last = {0}, info = {0};
    for (size_t i = 0; i < n_paths; i++, last = info) {
        if (!singly && stat(paths[i], &info)) return paths[i];
        if (!singly && i > 0 && info.st_dev == last.st_dev) continue;
        if (!sync_path(paths[i], singly ? fsync : syncfs)) return paths[i];
    }
    return NULL;
}

/* A thread syncs the file again and again. Only starting the writes would leave them in the disk's own
 * cache. */
struct tv_writeback {
    int fd;
    struct tv_crew crew;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    uint64_t n_ready;
    bool stopping;
    int failure; /* an errno. The system reports a lost write only once, so the last sync would miss it. */
};

static void write_back(void *argument, size_t worker)
{
    (void)worker;
    struct tv_writeback *const writeback = argument;
    pthread_mutex_lock(&writeback->lock);
    for (uint64_t n_synced = 0; !writeback->stopping && !writeback->failure;) {
        if (writeback->n_ready == n_synced) {
            pthread_cond_wait(&writeback->changed, &writeback->lock);
            continue;
        }
        n_synced = writeback->n_ready;
        pthread_mutex_unlock(&writeback->lock);
        const int failure = is_done(fdatasync(writeback->fd)) ? 0 : errno;
        pthread_mutex_lock(&writeback->lock);
        writeback->failure = failure;
    }
    pthread_mutex_unlock(&writeback->lock);
}

void tv_writeback_advance(struct tv_writeback **writeback, int fd, uint64_t size)
{
    if (size < WRITEBACK_STEP_BYTES) return;
    if (!*writeback) {
        *writeback = tv_alloc(1, sizeof **writeback);
        if (!*writeback) return;
        **writeback = (struct tv_writeback){
            .fd = fd, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
        tv_crew_start(&(*writeback)->crew, 2, write_back, *writeback);
    }
    struct tv_writeback *const running = *writeback;
    if (size / WRITEBACK_STEP_BYTES == running->n_ready / WRITEBACK_STEP_BYTES) return;
    pthread_mutex_lock(&running->lock);
    running->n_ready = size;
    pthread_cond_signal(&running->changed);
    pthread_mutex_unlock(&running->lock);
}

bool tv_writeback_stop(struct tv_writeback **writeback)
{
    struct tv_writeback *const running = *writeback;
    if (!running) return true;
    pthread_mutex_lock(&running->lock);
    running->stopping = true;
    pthread_cond_signal(&running->changed);
    pthread_mutex_unlock(&running->lock);
    tv_crew_join(&running->crew);
    pthread_cond_destroy(&running->changed);
    pthread_mutex_destroy(&running->lock);
    const int failure = running->failure;
    tv_free(running);
    *writeback = NULL;
    if (failure) errno = failure;
    return !failure;
}

void tv_writeback_rest(int fd, uint64_t size)
{
    if (size >= LEAST_WRITEBACK_BYTES) sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}
