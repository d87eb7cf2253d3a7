#include "base/output.h"

#include "base/backchannel.h"
#include "base/compressor.h"
#include "base/draft.h"
#include "base/file.h"
#include "base/kin.h"
#include "base/list.h"
#include "base/loan.h"
#include "base/member.h"
#include "base/memory.h"
#include "base/output_log.h"
#include "base/progress.h"
#include "base/receipt_place.h"
#include "base/relay.h"
#include "base/sync.h"
#include "base/target.h"
#include "base/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long a reader may take to show itself before a relay is worth starting. No result depends on it. */
#define PROMPT_READER_MILLISECONDS 40
/* The same for a reader that may have a demand. Even on a busy machine, a tool starts sooner. */
#define ASKING_READER_MILLISECONDS 2000
#define USUAL_COLUMNS 80
#define USUAL_LINES 24

struct tv_output {
    struct tv_arena arena;
    const struct tv_context *context;
    const char *path; /* as given; NULL for standard output */
    const char *member;
    struct tv_target target;
    struct tv_draft *draft;
    int fd;
    bool is_file;
    bool starts_file;
    bool marks_pipe; /* as unfinished */
    uint64_t size;
    struct tv_compressor compressor;

    enum tv_durability durability;
    uint64_t n_stored; /* after compression */
    struct tv_writeback *writeback;

    bool is_dry;
    bool stands_for_draft;     /* a dry one, whose path is no device or descriptor */
    struct tv_output_log *log; /* NULL unless it is to be listed there */
    struct sha256_ctx hash;
    bool varies;

    enum tv_peer peer; /* unknown if a relay has the pipe */
    bool lends;        /* its pages to the pipe */
    pid_t relay;
    struct tv_output *feeds; /* the relay's, by peer */
};

static tv_status fail(const struct tv_output *output, struct tv_error *err)
{
    if (errno == EPIPE) return tv_signal(err, TV_OUTPUT_CLOSED);
    if (errno == ENOMEM) return tv_fail_memory(err);
    if (!output->path) return tv_fail_errno(err, "cannot write to standard output");
    return tv_fail_errno(err, "cannot write \"%s\"", output->path);
}

static bool take_path(struct tv_output *output, const char *path)
{
    const char *const kept = tv_arena_text(&output->arena, path, strlen(path));
    if (!kept || !(output->path = tv_path_file(&output->arena, kept))) return false;
    output->member = tv_path_member(kept);
    const char *const name = basename(output->path), *const dot = strrchr(name, '.');
    struct tv_compressor *const compressor = &output->compressor;
    if (dot) compressor->kind = tv_compression_of_extension(dot + 1, strlen(dot + 1));
    if (compressor->kind != TV_ZIP) return true;
    compressor->member =
        output->member ? output->member : tv_arena_text(&output->arena, name, (size_t)(dot - name));
    return compressor->member != NULL;
}

const char *tv_output_sheet(const struct tv_output *output)
{
    return output->compressor.kind == TV_ZIP ? NULL : output->member;
}

bool tv_output_extend_member(struct tv_output *output, const char *extension)
{
    const char **const member = &output->compressor.member;
    if (!*member || output->member || !extension || strchr(*member, '.')) return true;
    return (*member = tv_arena_printf(&output->arena, "%s.%s", *member, extension)) != NULL;
}

/* A copy shares the offset and the append mode, and the commit can close it to hear of a delayed write
 * error. */
static tv_status copy_descriptor(struct tv_output *output, int fd, struct tv_error *err)
{
    /* No descriptor that was inherited has this flag, and all that this process has opened do. */
    errno = EBADF;
    if (fcntl(fd, F_GETFD) & FD_CLOEXEC) return fail(output, err);
    output->fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (fd == STDOUT_FILENO) tv_watch_stdout();
    return output->fd < 0 ? fail(output, err) : TV_OK;
}

static tv_status create_draft(struct tv_output *output, const struct stat *old, struct tv_error *err)
{
    const char *const target = output->target.path;
    /* A rename would replace a file that its owner has protected from writing. */
    if (old && faccessat(AT_FDCWD, target, W_OK, AT_EACCESS)) return fail(output, err);
    output->draft = tv_draft_create(target, old ? S_IRUSR | S_IWUSR : DEFFILEMODE, &output->fd);
    if (!output->draft && errno == EEXIST) {
        tv_fail(err, TV_ERR_USAGE, "two outputs would share the file \"%s\"", output->path);
        return tv_hint(err, "names can meet through a link, or on a file system that ignores letter case");
    }
    if (!output->draft) return fail(output, err);
    if (!old || tv_target_copy_permissions(target, old, output->fd)) return TV_OK;
    return tv_fail_errno(err, "cannot keep the ACL of \"%s\"", output->path);
}

static tv_status open_path(struct tv_output *output, struct tv_error *err)
{
    TV_NEED(tv_target_find(&output->arena, output->path, &output->target), err);
    if (output->target.fd >= 0) return copy_descriptor(output, output->target.fd, err);
    struct stat old;
    const bool exists = !stat(output->path, &old);
    if (!exists && (errno != ENOENT || !*output->path)) return fail(output, err);
    if (!output->target.is_descriptor && (!exists || S_ISREG(old.st_mode)))
        return create_draft(output, exists ? &old : NULL, err);
    output->fd = tv_file_open(output->path, O_WRONLY | O_APPEND, 0);
    return output->fd < 0 ? fail(output, err) : TV_OK;
}

static tv_status attach(struct tv_output *output, const char *path, struct tv_error *err)
{
    if (path && strcmp(path, "-") != 0) TV_NEED(take_path(output, path), err);
    struct stat info;
    if (output->is_dry) {
        TV_NEED(!output->path || tv_target_find(&output->arena, output->path, &output->target), err);
        output->stands_for_draft = output->path && !output->target.is_descriptor &&
                                   (stat(output->path, &info) != 0 || S_ISREG(info.st_mode));
        output->is_file = output->starts_file = true;
        output->fd = tv_file_open("/dev/null", O_WRONLY, 0);
        return output->fd < 0 ? fail(output, err) : TV_OK;
    }
    TV_TRY(output->path ? open_path(output, err) : copy_descriptor(output, STDOUT_FILENO, err));
    if (fstat(output->fd, &info)) return fail(output, err);
    output->is_file = S_ISREG(info.st_mode);
    output->starts_file = output->is_file && info.st_size == 0;
    if (!output->starts_file) output->log = NULL;
    return TV_OK;
}

tv_status tv_output_open(const struct tv_context *context, const char *path, struct tv_output **out,
                         struct tv_error *err)
{
    *out = NULL;
    struct tv_output *output = tv_alloc(1, sizeof *output);
    TV_NEED(output, err);
    *output = (struct tv_output){.context = context,
                                 .fd = -1,
                                 .compressor.context = context,
                                 .is_dry = tv_outputs_are_dry(context),
                                 .log = context->output_log,
                                 .peer = TV_PEER_FOREIGN};
    sha256_init(&output->hash);
    const tv_status status = attach(output, path, err);
    if (status == TV_OK)
        *out = output;
    else
        tv_output_close(output);
    return status;
}

void tv_output_set_durability(struct tv_output *output, enum tv_durability durability)
{
    output->durability = durability;
    if (durability == TV_NOT_SYNCED) tv_output_skip_log(output);
}

bool tv_outputs_are_dry(const struct tv_context *context)
{
    return context->output_log && context->output_log->is_dry;
}

void tv_output_skip_log(struct tv_output *output)
{
    output->log = NULL;
}

void tv_output_set_varying(struct tv_output *output)
{
    output->varies = true;
}

static tv_status write_plain(struct tv_output *output, const void *bytes, size_t n_bytes,
                             struct tv_error *err)
{
    const bool for_ours = output->peer == TV_PEER_OURS;
    if (for_ours && !tv_handshake_begin_write(output->fd)) return fail(output, err);
    const bool written = tv_file_write(output->fd, TV_FILE_IN_SEQUENCE, bytes, n_bytes);
    if (for_ours) tv_handshake_end_write(output->fd);
    if (!written) return fail(output, err);
    output->n_stored += n_bytes;
    if (output->log && n_bytes > 0) sha256_update(&output->hash, n_bytes, bytes);
    if (output->draft && output->durability != TV_NOT_SYNCED)
        tv_writeback_advance(&output->writeback, output->fd, output->n_stored);
    return TV_OK;
}

static tv_status write_compressed(struct tv_output *output, struct tv_error *err)
{
    struct tv_bytes *ready = &output->compressor.ready;
    TV_TRY(write_plain(output, ready->data, ready->size, err));
    ready->size = 0;
    return TV_OK;
}

/* Text has no end marker, so the pipe says whether it is whole. An earlier output that broke off keeps its
 * mark. */
static void begin_writing(struct tv_output *output)
{
    tv_progress_give_way(output->fd);
    if (output->feeds || tv_file_mark(output->fd).is_unfinished) return;
    output->marks_pipe = tv_file_set_mark(output->fd, (struct tv_pipe_mark){.is_unfinished = true});
}

tv_status tv_output_write(struct tv_output *output, const void *bytes, size_t n_bytes, struct tv_error *err)
{
    if (!output->is_file && output->size == 0) begin_writing(output);
    if (!output->is_file) tv_file_grow_pipe(output->fd, output->size, output->size + n_bytes);
    output->size += n_bytes;
    if (output->compressor.kind == TV_UNCOMPRESSED) return write_plain(output, bytes, n_bytes, err);
    TV_TRY(tv_compressor_add(&output->compressor, bytes, n_bytes, err));
    return write_compressed(output, err);
}

tv_status tv_output_give(struct tv_output *output, struct tv_bytes *bytes, struct tv_error *err)
{
    if (!output->lends || output->size < TV_LARGE_PIPE_BYTES)
        return tv_output_write(output, bytes->data, bytes->size, err);
    output->size += bytes->size;
    if (!tv_handshake_begin_write(output->fd)) return fail(output, err);
    const bool written = tv_pipe_lend(output->fd, bytes);
    tv_handshake_end_write(output->fd);
    return written ? TV_OK : fail(output, err);
}

bool tv_output_can_greet(const struct tv_output *output)
{
    return output->feeds ||
           (!output->is_file && output->size == 0 && output->compressor.kind == TV_UNCOMPRESSED &&
            tv_handshake_is_possible(output->fd));
}

bool tv_output_has_foreign_reader(const struct tv_output *output)
{
    return tv_pipe_has_foreign_reader(output->fd);
}

tv_status tv_output_greet(struct tv_output *output, const void *greeting, int *backchannel,
                          struct tv_error *err)
{
    if (output->feeds) return TV_OK;
    TV_NEED(output->feeds = tv_arena_array(&output->arena, TV_PEER_UNKNOWN, sizeof *output->feeds), err);
    const int listener = backchannel ? tv_backchannel_listen(output->fd) : -1;
    const tv_status status = tv_output_write(output, greeting, TV_GREETING_BYTES, err);
    if (status == TV_OK)
        output->peer = tv_handshake_wait(output->fd, listener < 0 ? PROMPT_READER_MILLISECONDS
                                                                  : ASKING_READER_MILLISECONDS);
    if (output->peer == TV_PEER_OURS && backchannel)
        *backchannel = tv_backchannel_accept(output->fd, listener);
    else if (listener >= 0)
        close(listener);
    output->lends = backchannel && *backchannel >= 0;
    TV_TRY(status);
    if (output->peer != TV_PEER_UNKNOWN) return TV_OK;
    int fds[TV_PEER_UNKNOWN];
    output->relay = tv_relay_start(output->fd, fds);
    if (!output->relay) output->peer = tv_handshake_wait(output->fd, TV_WAIT_FOREVER);
    for (size_t i = 0; output->relay && i < TV_COUNT(fds); i++)
        output->feeds[i] = (struct tv_output){
            .path = output->path, .fd = fds[i], .size = output->size, .peer = TV_PEER_FOREIGN};
    return TV_OK;
}

static bool has_reader(int fd)
{
    return poll(&(struct pollfd){.fd = fd}, 1, 0) <= 0;
}

struct tv_output *tv_output_for_peer(struct tv_output *output, enum tv_peer peer)
{
    if (!output->relay) return output->peer == peer ? output : NULL;
    return has_reader(output->feeds[peer].fd) ? &output->feeds[peer] : NULL;
}

/* A relay that has met its reader is waited for, so that the writer's end is also that of its output. */
static void leave_relay(struct tv_output *output)
{
    if (!output->relay) return;
    bool has_chosen = false;
    for (size_t i = 0; i < TV_PEER_UNKNOWN; i++) {
        has_chosen |= !has_reader(output->feeds[i].fd);
        close(output->feeds[i].fd);
    }
    if (has_chosen) waitpid(output->relay, NULL, 0);
    output->relay = 0;
}

tv_status tv_output_finish(struct tv_output *output, struct tv_error *err)
{
    if (output->compressor.kind != TV_UNCOMPRESSED) {
        TV_TRY(tv_compressor_finish(&output->compressor, err));
        TV_TRY(write_compressed(output, err));
        tv_compressor_reset(&output->compressor);
    }
    leave_relay(output);
    if (output->marks_pipe && !tv_file_mark(output->fd).exit_status)
        tv_file_set_mark(output->fd, (struct tv_pipe_mark){0});
    if (!tv_writeback_stop(&output->writeback)) return fail(output, err);
    if (output->draft && output->durability == TV_SYNCED && !tv_sync_descriptor(output->fd))
        return fail(output, err);
    if (output->draft && output->durability == TV_SYNCED_BY_CALLER)
        tv_writeback_rest(output->fd, output->n_stored);
    const int fd = output->fd;
    output->fd = -1;
    return close(fd) && errno != EINTR ? fail(output, err) : TV_OK;
}

static bool add_to_log(struct tv_output *output)
{
    struct tv_output_log *const log = output->log;
    struct tv_written_file file = {NULL, output->n_stored, tv_hash_finish(&output->hash), output->varies};
    if (output->path && output->target.fd != STDOUT_FILENO &&
        !(file.path = tv_arena_text(log->arena, output->path, strlen(output->path))))
        return false;
    return TV_PUSH(log->arena, *log, file);
}

tv_status tv_output_commit(struct tv_output *output, struct tv_error *err)
{
    if (output->fd >= 0) TV_TRY(tv_output_finish(output, err));
    TV_NEED(!output->log || add_to_log(output), err);
    if (!output->draft) return TV_OK;
    const char *folder = NULL;
    if (output->durability == TV_SYNCED)
        TV_NEED(folder = tv_path_folder(&output->arena, output->target.path), err);
    TV_TRY(tv_receipt_remove(output->context, output->path, err));
    if (!tv_draft_publish(output->draft, output->target.path)) return fail(output, err);
    if (!folder || !tv_sync_paths(&folder, 1)) return TV_OK;
    return tv_fail_errno(err, "\"%s\" is written, but its folder cannot be synced", output->path);
}

void tv_output_close(struct tv_output *output)
{
    if (!output) return;
    leave_relay(output);
    tv_writeback_stop(&output->writeback);
    if (output->fd >= 0) close(output->fd);
    tv_draft_free(output->draft);
    tv_compressor_reset(&output->compressor);
    tv_arena_release(&output->arena);
    tv_free(output);
}

tv_status tv_output_save(const struct tv_context *context, const char *path, enum tv_durability durability,
                         const void *bytes, size_t n_bytes, struct tv_error *err)
{
    struct tv_output *output = NULL;
    tv_status status = tv_output_open(context, path, &output, err);
    if (status == TV_OK) tv_output_set_durability(output, durability);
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
    return output->draft || output->stands_for_draft;
}

tv_status tv_output_restart(struct tv_output *output, struct tv_error *err)
{
    if (output->size == 0) return TV_OK;
    if (!tv_output_is_private(output))
        return tv_fail(err, TV_ERR_IO, "cannot take back what was already written");
    tv_compressor_reset(&output->compressor);
    tv_writeback_stop(&output->writeback);
    output->size = output->n_stored = 0;
    sha256_init(&output->hash);
    if (output->is_dry) return TV_OK;
    return ftruncate(output->fd, 0) || lseek(output->fd, 0, SEEK_SET) ? fail(output, err) : TV_OK;
}

const char *tv_output_draft_path(const struct tv_output *output)
{
    return tv_draft_path(output->draft);
}

const char *tv_output_target_path(const struct tv_output *output)
{
    return output->target.path;
}

bool tv_output_is_file(const struct tv_output *output)
{
    return output->is_file;
}

bool tv_output_starts_file(const struct tv_output *output)
{
    return output->starts_file;
}

bool tv_output_terminal(const struct tv_output *output, size_t *n_columns, size_t *n_lines)
{
    struct winsize size;
    if (ioctl(output->fd, TIOCGWINSZ, &size)) return false;
    *n_columns = size.ws_col ? size.ws_col : USUAL_COLUMNS;
    *n_lines = size.ws_row ? size.ws_row : USUAL_LINES;
    return true;
}

const char *tv_output_redirected_name(const struct tv_output *output, struct tv_arena *arena)
{
    const int fd = output ? output->fd : STDOUT_FILENO;
    struct stat info;
    if ((output && output->draft) || fstat(fd, &info) || !S_ISREG(info.st_mode) || info.st_nlink == 0)
        return NULL;
    char link[32], name[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    const ssize_t length = readlink(link, name, sizeof name);
    return length > 0 ? tv_arena_text(arena, name, (size_t)length) : NULL;
}

bool tv_output_mark_failure(int exit_status)
{
    return tv_file_set_mark(STDOUT_FILENO,
                            (struct tv_pipe_mark){exit_status, tv_file_mark(STDOUT_FILENO).is_unfinished});
}
