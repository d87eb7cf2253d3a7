#include "base/output.h"

#include "base/compressor.h"
#include "base/draft.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINKS 40
#define USUAL_COLUMNS 80
#define USUAL_LINES 24

struct tv_output {
    struct tv_arena arena;
    const char *path;   /* as given; NULL for standard output */
    const char *target; /* after links */
    struct tv_draft *draft;
    int fd;
    bool is_file;
    uint64_t size;
    struct tv_compressor compressor;
};

static tv_status fail(const struct tv_output *output, struct tv_error *err)
{
    if (errno == EPIPE) return tv_signal(err, TV_OUTPUT_CLOSED);
    if (errno == ENOMEM) return tv_fail_memory(err);
    if (!output->path) return tv_fail_errno(err, "cannot write to standard output");
    return tv_fail_errno(err, "cannot write \"%s\"", output->path);
}

static enum tv_compression compression_for(const char *path)
{
    const char *extension = strrchr(path, '.');
    if (extension && !strcasecmp(extension, ".gz")) return TV_GZIP;
    return extension && !strcasecmp(extension, ".zst") ? TV_ZSTD : TV_UNCOMPRESSED;
}

/* Such a link stands for a descriptor that a shell opened, perhaps to append, and not for a name. */
static bool names_descriptor(const char *path)
{
    return !strncmp(path, "/proc/", strlen("/proc/")) || !strncmp(path, "/dev/fd/", strlen("/dev/fd/"));
}

/* Not realpath, which fails on a link to a file that does not exist yet. */
static tv_status follow_links(struct tv_output *output, struct tv_error *err)
{
    output->target = output->path;
    for (size_t n_links = 0; n_links < MAX_LINKS && !names_descriptor(output->target); n_links++) {
        char link[PATH_MAX];
        const ssize_t length = readlink(output->target, link, sizeof link);
        if (length <= 0) break;
        const char *slash = link[0] == '/' ? NULL : strrchr(output->target, '/');
        const int folder_bytes = slash ? (int)(slash + 1 - output->target) : 0;
        output->target =
            tv_arena_printf(&output->arena, "%.*s%.*s", folder_bytes, output->target, (int)length, link);
        TV_NEED(output->target, err);
    }
    return TV_OK;
}

/* As far as it goes: only root can keep another's ownership, and some file systems have no modes. */
static void copy_permissions(int fd, const struct stat *old)
{
    const bool same_group = !fchown(fd, old->st_uid, old->st_gid) || !fchown(fd, (uid_t)-1, old->st_gid);
    const mode_t as_for_everyone = S_IRWXU | (old->st_mode & S_IRWXO) << 3 | S_IRWXO;
    fchmod(fd, old->st_mode & (same_group ? ALLPERMS : as_for_everyone));
}

static tv_status open_path(struct tv_output *output, struct tv_error *err)
{
    struct stat old;
    const bool exists = !stat(output->path, &old);
    if (!exists && (errno != ENOENT || !*output->path)) return fail(output, err);
    TV_TRY(follow_links(output, err));
    if (exists && (!S_ISREG(old.st_mode) || names_descriptor(output->target))) {
        output->fd = tv_file_open(output->path, O_WRONLY | O_APPEND, 0);
        return output->fd < 0 ? fail(output, err) : TV_OK;
    }
    /* A rename would replace a file that its owner has protected from writing. */
    if (exists && faccessat(AT_FDCWD, output->target, W_OK, AT_EACCESS)) return fail(output, err);
    output->draft = tv_draft_create(output->target, exists ? S_IRUSR | S_IWUSR : DEFFILEMODE, &output->fd);
    if (!output->draft) return fail(output, err);
    if (exists) copy_permissions(output->fd, &old);
    return TV_OK;
}

static tv_status attach(struct tv_output *output, const char *path, struct tv_error *err)
{
    if (path && strcmp(path, "-") != 0) {
        output->path = tv_arena_text(&output->arena, path, strlen(path));
        TV_NEED(output->path, err);
        output->compressor.kind = compression_for(path);
        TV_TRY(open_path(output, err));
    } else {
        /* A copy, which the commit can close to hear of a delayed write error. */
        output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        tv_watch_stdout();
    }
    struct stat info;
    if (output->fd < 0 || fstat(output->fd, &info)) return fail(output, err);
    output->is_file = S_ISREG(info.st_mode);
    return TV_OK;
}

tv_status tv_output_open(const struct tv_context *context, const char *path, struct tv_output **out,
                         struct tv_error *err)
{
    *out = NULL;
    struct tv_output *output = tv_alloc(1, sizeof *output);
    TV_NEED(output, err);
    *output = (struct tv_output){.fd = -1, .compressor.context = context};
    const tv_status status = attach(output, path, err);
    if (status == TV_OK)
        *out = output;
    else
        tv_output_close(output);
    return status;
}

static tv_status write_plain(struct tv_output *output, const void *bytes, size_t n_bytes,
                             struct tv_error *err)
{
    return tv_file_write(output->fd, TV_FILE_IN_SEQUENCE, bytes, n_bytes) ? TV_OK : fail(output, err);
}

static tv_status write_compressed(struct tv_output *output, struct tv_error *err)
{
    struct tv_bytes *ready = &output->compressor.ready;
    TV_TRY(write_plain(output, ready->data, ready->size, err));
    ready->size = 0;
    return TV_OK;
}

tv_status tv_output_write(struct tv_output *output, const void *bytes, size_t n_bytes, struct tv_error *err)
{
    if (!output->is_file && output->size == 0) tv_progress_give_way(output->fd);
    if (!output->is_file) tv_file_grow_pipe(output->fd, output->size, output->size + n_bytes);
    output->size += n_bytes;
    if (output->compressor.kind == TV_UNCOMPRESSED) return write_plain(output, bytes, n_bytes, err);
    TV_TRY(tv_compressor_add(&output->compressor, bytes, n_bytes, err));
    return write_compressed(output, err);
}

tv_status tv_output_finish(struct tv_output *output, struct tv_error *err)
{
    if (output->compressor.kind != TV_UNCOMPRESSED) {
        TV_TRY(tv_compressor_finish(&output->compressor, err));
        TV_TRY(write_compressed(output, err));
        tv_compressor_reset(&output->compressor);
    }
    const int fd = output->fd;
    output->fd = -1;
    return close(fd) && errno != EINTR ? fail(output, err) : TV_OK;
}

tv_status tv_output_commit(struct tv_output *output, struct tv_error *err)
{
    if (output->fd >= 0) TV_TRY(tv_output_finish(output, err));
    return !output->draft || tv_draft_publish(output->draft, output->target) ? TV_OK : fail(output, err);
}

void tv_output_close(struct tv_output *output)
{
    if (!output) return;
    if (output->fd >= 0) close(output->fd);
    tv_draft_free(output->draft);
    tv_compressor_reset(&output->compressor);
    tv_arena_release(&output->arena);
    tv_free(output);
}

tv_status tv_output_save(const struct tv_context *context, const char *path, const void *bytes,
                         size_t n_bytes, struct tv_error *err)
{
    struct tv_output *output = NULL;
    tv_status status = tv_output_open(context, path, &output, err);
    if (status == TV_OK && n_bytes > 0) status = tv_output_write(output, bytes, n_bytes, err);
    if (status == TV_OK) status = tv_output_commit(output, err);
    tv_output_close(output);
    return status;
}

uint64_t tv_output_size(const struct tv_output *output)
{
    return output->size;
}

bool tv_output_is_private(const struct tv_output *output)
{
    return output->draft != NULL;
}

tv_status tv_output_restart(struct tv_output *output, struct tv_error *err)
{
    if (output->size == 0) return TV_OK;
    if (!output->draft) return tv_fail(err, TV_ERR_IO, "cannot take back what was already written");
    tv_compressor_reset(&output->compressor);
    output->size = 0;
    return ftruncate(output->fd, 0) || lseek(output->fd, 0, SEEK_SET) ? fail(output, err) : TV_OK;
}

bool tv_output_is_file(const struct tv_output *output)
{
    return output->is_file;
}

bool tv_output_terminal(const struct tv_output *output, size_t *n_columns, size_t *n_lines)
{
    struct winsize size;
    if (ioctl(output->fd, TIOCGWINSZ, &size)) return false;
    *n_columns = size.ws_col ? size.ws_col : USUAL_COLUMNS;
    *n_lines = size.ws_row ? size.ws_row : USUAL_LINES;
    return true;
}

const char *tv_output_redirected_name(struct tv_arena *arena)
{
    struct stat info;
    if (fstat(STDOUT_FILENO, &info) || !S_ISREG(info.st_mode) || info.st_nlink == 0) return NULL;
    char name[PATH_MAX];
    const ssize_t length = readlink("/proc/self/fd/1", name, sizeof name);
    return length > 0 ? tv_arena_text(arena, name, (size_t)length) : NULL;
}

bool tv_output_mark_failure(int exit_status)
{
    return tv_file_set_mark(STDOUT_FILENO, exit_status);
}

static void die_cleanly(int number)
{
    tv_draft_remove_all();
    signal(number, SIG_DFL);
    raise(number);
}

static sighandler_t inherited_pipe_action, inherited_size_action;

void tv_output_restore_signals(void)
{
    signal(SIGPIPE, inherited_pipe_action);
    signal(SIGXFSZ, inherited_size_action);
}

void tv_output_handle_signals(void)
{
    inherited_pipe_action = signal(SIGPIPE, SIG_IGN);
    inherited_size_action = signal(SIGXFSZ, SIG_IGN);
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = die_cleanly}, before;
    sigfillset(&action.sa_mask);
    /* A signal that nohup or a shell has switched off stays off. */
    for (size_t i = 0; i < TV_COUNT(fatal); i++)
        if (!sigaction(fatal[i], NULL, &before) && before.sa_handler != SIG_IGN)
            sigaction(fatal[i], &action, NULL);
}
