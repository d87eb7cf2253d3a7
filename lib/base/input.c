#include "base/input.h"

#include "base/backchannel.h"
#include "base/bytes.h"
#include "base/decoder.h"
#include "base/file.h"
#include "base/handshake.h"
#include "base/member.h"
#include "base/memory.h"
#include "base/memory_manager.h"
#include "base/progress.h"
#include "base/snapshot.h"
#include "base/spool.h"
#include "base/watch.h"
#include "base/zip.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define SMALL_READ_BYTES ((size_t)4 << 10)
#define BUFFER_BYTES ((size_t)128 << 10)
#define LARGEST_STEP_BYTES ((size_t)1 << 30)
#define HELD_IN_MEMORY_BYTES ((size_t)16 << 20)
#define LONGEST_WAIT_MILLISECONDS 32

/* Bytes flow up through the levels: as stored, then decompressed, then in UTF-8. */
enum { MAX_LEVELS = 3 };

struct level {
    struct tv_decoder *decoder; /* makes this level from the one below; NULL for the lowest */
    struct tv_bytes ahead;      /* produced, of which the first n_taken are consumed */
    size_t n_taken;
    bool ended;
};

struct tv_input {
    struct tv_context *context;
    struct tv_arena arena;
    const char *name;
    const char *path;             /* of its file */
    struct tv_producer *producer; /* in place of a file */
    struct tv_input *source;      /* of the producer */
    bool is_stdin;
    atomic_int fd; /* -1 while resting, and once held */
    pthread_mutex_t wake_lock;
    struct stat info;
    int failure_mark;
    bool announced; /* to the writer of a pipe, which has not ended since */
    bool is_patient;
    int *backchannel; /* where to put one, while the caller waits for it */

    /* A regular file and a held input are stored: their size is known, and they are read by offset. */
    bool stored;
    struct tv_snapshot snapshot; /* of a regular file; zeroed for others */
    struct tv_spool *spool;
    uint64_t first_byte; /* standard input may start in the middle of a file */
    uint64_t size;
    uint64_t position;
    bool has_failed_hold;        /* which has lost bytes, so a second try must fail too */
    struct tv_error *hold_error; /* NULL if there was no memory to keep it */

    bool sniffed;
    struct tv_decoder *recoder;
    struct level levels[MAX_LEVELS];
    size_t top;
};

static tv_status fail_read(const struct tv_input *input, struct tv_error *err)
{
    return tv_fail_errno(err, "cannot read \"%s\"", input->name);
}

static tv_status reopen(struct tv_input *input, struct tv_error *err)
{
    const int fd = tv_file_open(input->path, O_RDONLY, 0);
    if (fd < 0) return fail_read(input, err);
    struct stat info;
    if (fstat(fd, &info) || info.st_dev != input->info.st_dev || info.st_ino != input->info.st_ino) {
        close(fd);
        return tv_fail(err, TV_ERR_IO, "\"%s\" was replaced while it was being read", input->name);
    }
    input->fd = fd;
    return TV_OK;
}

static tv_status wake(struct tv_input *input, struct tv_error *err)
{
    if (input->fd >= 0) return TV_OK;
    pthread_mutex_lock(&input->wake_lock);
    const tv_status status = input->fd >= 0 ? TV_OK : reopen(input, err);
    pthread_mutex_unlock(&input->wake_lock);
    return status;
}

tv_status tv_input_read_at(struct tv_input *input, uint64_t offset, void *buffer, size_t n_bytes,
                           struct tv_error *err)
{
    if (offset > input->size || n_bytes > input->size - offset)
        return tv_fail(err, TV_ERR_TRUNCATED, "\"%s\" ends too soon", input->name);
    if (n_bytes == 0) return TV_OK;
    if (input->spool) return tv_spool_read_at(input->spool, offset, buffer, n_bytes, err);
    TV_TRY(wake(input, err));
    TV_TRY(tv_snapshot_read(&input->snapshot, input->fd, input->first_byte + offset, buffer, n_bytes, err));
    tv_progress_advance(n_bytes);
    return TV_OK;
}

static tv_status wait_for_bytes(const struct tv_input *input, struct tv_error *err)
{
    for (int milliseconds = 1;; milliseconds = TV_MIN(2 * milliseconds, LONGEST_WAIT_MILLISECONDS)) {
        const bool stopping = input->context->stop_reading && !input->is_patient;
        const int n_ready =
            poll(&(struct pollfd){.fd = input->fd, .events = POLLIN}, 1, stopping ? 0 : milliseconds);
        if (n_ready > 0) return TV_OK;
        if (n_ready < 0 && errno != EINTR) return fail_read(input, err);
        if (stopping) return tv_signal(err, TV_ENOUGH);
        if (tv_stdout_is_closed()) return tv_signal(err, TV_OUTPUT_CLOSED);
    }
}

static tv_status check_end(struct tv_input *input, struct tv_error *err)
{
    const struct tv_pipe_mark mark = tv_file_mark(input->fd);
    input->failure_mark = mark.exit_status;
    if (!mark.is_unfinished) return TV_OK;
    if (mark.exit_status == 0)
        return tv_fail(err, TV_ERR_TRUNCATED, "%s is cut short: the tool that wrote it did not finish",
                       input->name);
    tv_signal(err, TV_UPSTREAM_FAILED);
    err->exit_status = mark.exit_status;
    return TV_UPSTREAM_FAILED;
}

static tv_status read_lowest(struct tv_input *input, char *buffer, size_t capacity, size_t *n_read,
                             struct tv_error *err)
{
    if (input->producer) {
        TV_TRY(input->producer->read(input->producer, buffer, capacity, n_read, err));
    } else if (input->stored) {
        const size_t n_bytes = TV_MIN(capacity, input->size - input->position);
        TV_TRY(tv_input_read_at(input, input->position, buffer, n_bytes, err));
        *n_read = n_bytes;
    } else {
        TV_TRY(wait_for_bytes(input, err));
        if (input->position == 0 && S_ISFIFO(input->info.st_mode))
            input->announced = tv_handshake_announce(input->fd);
        if (input->position == 0 && input->announced && input->backchannel)
            *input->backchannel = tv_backchannel_connect(input->fd);
        const ssize_t n_bytes = tv_file_read_some(input->fd, buffer, capacity);
        if (n_bytes < 0) return fail_read(input, err);
        input->announced &= n_bytes > 0;
        if (n_bytes == 0) TV_TRY(check_end(input, err));
        *n_read = (size_t)n_bytes;
        tv_progress_advance(*n_read);
        tv_file_grow_pipe(input->fd, input->position, input->position + *n_read);
    }
    input->position += *n_read;
    return TV_OK;
}

static size_t n_ahead(const struct level *level)
{
    return level->ahead.size - level->n_taken;
}

static tv_status read_ahead(struct tv_input *input, struct level *level, size_t n_wanted,
                            struct tv_error *err);

static tv_status decode(struct tv_input *input, struct level *level, char *buffer, size_t capacity,
                        size_t *n_read, struct tv_error *err)
{
    struct level *below = level - 1;
    struct tv_decoder *decoder = level->decoder;
    for (size_t n_wanted = 1;;) {
        TV_TRY(read_ahead(input, below, n_wanted, err));
        const size_t n_offered = n_ahead(below);
        struct tv_transfer transfer = {below->ahead.data + below->n_taken, n_offered, buffer,
                                       TV_MIN(capacity, LARGEST_STEP_BYTES)};
        if (decoder->step(decoder, &transfer, err) != TV_OK)
            return tv_error_prefix(err, "\"%s\": ", input->name);
        below->n_taken += n_offered - transfer.n_in;
        *n_read = (size_t)(transfer.out - buffer);
        const bool stuck = transfer.n_in == n_offered;
        if (*n_read) return TV_OK;
        if (stuck && below->ended) break;
        n_wanted = stuck ? n_offered + 1 : 1;
    }
    if (decoder->inside_unit || n_ahead(below))
        return tv_fail(err, TV_ERR_TRUNCATED, "\"%s\" ends in the middle of %s", input->name, decoder->unit);
    if (!decoder->awaited) return TV_OK;
    tv_fail(err, TV_ERR_TRUNCATED, "\"%s\" ends without %s", input->name, decoder->awaited);
    return tv_hint(err, "it was not written or copied whole; if it is known to be, pipe it through gzip -dc");
}

/* Gives at least one byte, or ends the level. The capacity is at least SMALL_READ_BYTES. */
static tv_status produce(struct tv_input *input, struct level *level, char *buffer, size_t capacity,
                         size_t *n_read, struct tv_error *err)
{
    *n_read = 0;
    TV_TRY(level->decoder ? decode(input, level, buffer, capacity, n_read, err)
                          : read_lowest(input, buffer, capacity, n_read, err));
    level->ended = *n_read == 0;
    return TV_OK;
}

static tv_status read_ahead(struct tv_input *input, struct level *level, size_t n_wanted,
                            struct tv_error *err)
{
    struct tv_bytes *ahead = &level->ahead;
    const size_t usual = level < &input->levels[input->top] ? BUFFER_BYTES : SMALL_READ_BYTES;
    while (n_ahead(level) < n_wanted && !level->ended) {
        if (level->n_taken) memmove(ahead->data, ahead->data + level->n_taken, n_ahead(level));
        ahead->size = n_ahead(level);
        level->n_taken = 0;
        /* The buffer at most doubles, so that a huge request costs no more than the input holds. */
        const size_t n_missing = TV_MIN(n_wanted - ahead->size, TV_MAX(ahead->size, BUFFER_BYTES));
        const size_t capacity = TV_MAX(n_missing, usual);
        char *space = tv_bytes_reserve(ahead, capacity);
        TV_NEED(space, err);
        size_t n_read = 0;
        TV_TRY(produce(input, level, space, capacity, &n_read, err));
        ahead->size += n_read;
    }
    return TV_OK;
}

/* Stacks the decoders. For a pipe this waits for the first read, so that opening it does not block. */
static tv_status sniff(struct tv_input *input, struct tv_error *err)
{
    if (input->sniffed) return TV_OK;
    struct level *lowest = &input->levels[0];
    const struct tv_bytes *first = &lowest->ahead;
    while (!lowest->ended && first->size < TV_MAGIC_BYTES &&
           tv_decoder_may_be_compressed(first->data, first->size))
        TV_TRY(read_ahead(input, lowest, first->size + 1, err));
    struct tv_decoder *decompressor = NULL;
    TV_TRY(tv_decoder_for_magic(&input->arena, first->data, first->size, &decompressor, err));
    if (decompressor) input->levels[++input->top].decoder = decompressor;
    const bool is_zip =
        first->size >= strlen(TV_ZIP_MAGIC) && !memcmp(first->data, TV_ZIP_MAGIC, strlen(TV_ZIP_MAGIC));
    if (input->recoder && !is_zip) input->levels[++input->top].decoder = input->recoder;
    input->sniffed = true;
    return TV_OK;
}

tv_status tv_input_peek(struct tv_input *input, size_t n_wanted, const char **bytes, size_t *n_bytes,
                        struct tv_error *err)
{
    TV_TRY(sniff(input, err));
    struct level *top = &input->levels[input->top];
    TV_NEED(tv_bytes_reserve(&top->ahead, 0), err);
    TV_TRY(read_ahead(input, top, n_wanted, err));
    *bytes = top->ahead.data + top->n_taken;
    *n_bytes = n_ahead(top);
    return TV_OK;
}

tv_status tv_input_greet(struct tv_input *input, int *backchannel, struct tv_error *err)
{
    const char *bytes = NULL;
    size_t n_bytes = 0;
    input->backchannel = backchannel;
    tv_handshake_await(input->fd);
    const tv_status status = tv_input_peek(input, 1, &bytes, &n_bytes, err);
    input->backchannel = NULL;
    return status;
}

void tv_input_set_patience(struct tv_input *input, bool is_patient)
{
    input->is_patient = is_patient;
}

tv_status tv_input_read(struct tv_input *input, void *buffer, size_t n_wanted, size_t capacity,
                        size_t *n_read, struct tv_error *err)
{
    *n_read = 0;
    TV_TRY(sniff(input, err));
    struct level *top = &input->levels[input->top];
    while (*n_read < TV_MIN(n_wanted, capacity) && (n_ahead(top) || !top->ended)) {
        char *space = (char *)buffer + *n_read;
        size_t n_free = capacity - *n_read, n_given = 0;
        if (!n_ahead(top) && n_free >= SMALL_READ_BYTES) {
            TV_TRY(produce(input, top, space, n_free, &n_given, err));
        } else {
            TV_TRY(read_ahead(input, top, 1, err));
            n_given = TV_MIN(n_free, n_ahead(top));
            memcpy(space, top->ahead.data + top->n_taken, n_given);
            top->n_taken += n_given;
        }
        *n_read += n_given;
    }
    return TV_OK;
}

static void drop_levels(struct tv_input *input)
{
    for (size_t i = 0; i <= input->top; i++) {
        tv_bytes_release(&input->levels[i].ahead);
        input->levels[i] = (struct level){0};
    }
    input->top = 0;
}

static void close_producer(struct tv_input *input)
{
    if (input->producer) input->producer->close(input->producer);
    tv_input_close(input->source);
    input->producer = NULL;
    input->source = NULL;
}

static void close_descriptor(struct tv_input *input)
{
    if (input->is_stdin || input->fd < 0) return;
    close(input->fd);
    input->fd = -1;
}

static tv_status drain(struct tv_input *input, struct tv_spool *spool, struct tv_error *err)
{
    const size_t capacity = 2 * BUFFER_BYTES;
    TV_AUTO_FREE char *buffer = tv_alloc(capacity, 1);
    TV_NEED(spool && buffer, err);
    for (;;) {
        size_t n_read = 0;
        TV_TRY(tv_input_read(input, buffer, BUFFER_BYTES, capacity, &n_read, err));
        TV_TRY(tv_spool_append(spool, buffer, n_read, NULL, err));
        if (n_read < BUFFER_BYTES) return TV_OK;
    }
}

tv_status tv_input_hold(struct tv_input *input, struct tv_error *err)
{
    if (tv_input_is_seekable(input)) return TV_OK;
    TV_NEED(!input->has_failed_hold || input->hold_error, err);
    if (input->has_failed_hold) return (*err = *input->hold_error).status;
    /* As a cache, so that many held files together stay within the limit. */
    const size_t granted = tv_memory_grant(input->context, TV_MEMORY_CACHE);
    struct tv_spool *spool = tv_spool_new(input->context, TV_MIN(granted, HELD_IN_MEMORY_BYTES));
    const tv_status status = drain(input, spool, err);
    if (status != TV_OK) {
        tv_spool_free(spool);
        input->has_failed_hold = true;
        input->hold_error = tv_arena_copy(&input->arena, err, 1, sizeof *err);
        return status;
    }
    drop_levels(input);
    close_descriptor(input);
    close_producer(input);
    tv_arena_release(&input->arena);
    input->spool = spool;
    input->stored = true;
    input->size = tv_spool_size(spool);
    input->position = 0;
    return TV_OK;
}

void tv_input_rest(struct tv_input *input)
{
    if (!tv_input_is_seekable(input)) return;
    input->position -= n_ahead(&input->levels[0]);
    drop_levels(input);
    close_descriptor(input);
    tv_snapshot_drop_tail(&input->snapshot);
}

static tv_status attach(struct tv_input *input, const char *encoding, struct tv_error *err)
{
    if (encoding) TV_TRY(tv_decoder_for_encoding(&input->arena, encoding, &input->recoder, err));
    input->fd = input->is_stdin ? STDIN_FILENO : tv_file_open(input->path, O_RDONLY, 0);
    if (input->fd < 0) return tv_fail_errno(err, "cannot open \"%s\"", input->path);
    if (fstat(input->fd, &input->info)) return fail_read(input, err);
    if (S_ISDIR(input->info.st_mode)) {
        errno = EISDIR;
        return fail_read(input, err);
    }
    if (!S_ISREG(input->info.st_mode)) return TV_OK;
    const struct tv_file_id id = tv_file_id_of(&input->info);
    TV_NEED(tv_file_ids_add(&input->context->inputs, &id, 1), err);

    const off_t start = input->is_stdin ? lseek(input->fd, 0, SEEK_CUR) : 0;
    /* Files under /proc claim a size of zero, so only a read shows whether a file is empty. */
    input->stored = start >= 0 && start < input->info.st_size;
    if (input->stored) {
        input->first_byte = (uint64_t)start;
        input->size = (uint64_t)(input->info.st_size - start);
        tv_progress_expect(input->size);
        TV_TRY(tv_snapshot_init(&input->snapshot, input->path, input->fd, &input->info, err));
    }
    TV_TRY(sniff(input, err));
    input->stored |= input->position == 0;
    return TV_OK;
}

static struct tv_input *new_input(struct tv_context *context, const char *name)
{
    const size_t name_bytes = strlen(name) + 1;
    struct tv_input *input = tv_alloc(1, sizeof *input + 2 * name_bytes);
    if (!input) return NULL;
    char *const path = memcpy((char *)(input + 1) + name_bytes, name, name_bytes);
    const char *const member = tv_path_member(name);
    if (member) path[member - 1 - name] = '\0';
    *input = (struct tv_input){.context = context,
                               .name = memcpy(input + 1, name, name_bytes),
                               .path = path,
                               .fd = -1,
                               .wake_lock = PTHREAD_MUTEX_INITIALIZER};
    return input;
}

tv_status tv_input_from_producer(struct tv_context *context, const char *name, struct tv_producer *producer,
                                 const char *encoding, struct tv_input **out, struct tv_error *err)
{
    struct tv_input *const input = new_input(context, name);
    if (!input) producer->close(producer);
    TV_NEED(input, err);
    input->producer = producer;
    const tv_status status =
        encoding ? tv_decoder_for_encoding(&input->arena, encoding, &input->recoder, err) : TV_OK;
    if (status == TV_OK)
        *out = input;
    else
        tv_input_close(input);
    return status;
}

void tv_input_set_source(struct tv_input *input, struct tv_input *source, bool is_lent)
{
    input->source = is_lent ? NULL : source;
    input->info = source->info;
    input->is_stdin = source->is_stdin;
}

tv_status tv_input_open(struct tv_context *context, const char *path, const char *encoding,
                        struct tv_input **out, struct tv_error *err)
{
    *out = NULL;
    const bool is_stdin = !strcmp(path, "-");
    struct tv_input *const input = new_input(context, is_stdin ? "stdin" : path);
    TV_NEED(input, err);
    input->is_stdin = is_stdin;
    const tv_status status = attach(input, encoding, err);
    if (status == TV_OK)
        *out = input;
    else
        tv_input_close(input);
    return status;
}

void tv_input_close(struct tv_input *input)
{
    if (!input) return;
    if (input->announced) tv_handshake_withdraw(input->fd);
    drop_levels(input);
    close_descriptor(input);
    close_producer(input);
    if (input->snapshot.name) tv_snapshot_release(&input->snapshot);
    tv_spool_free(input->spool);
    tv_arena_release(&input->arena);
    pthread_mutex_destroy(&input->wake_lock);
    tv_free(input);
}

const char *tv_input_name(const struct tv_input *input)
{
    return input->name;
}

bool tv_input_is_live(const struct tv_input *input)
{
    return !S_ISREG(input->info.st_mode);
}

uint64_t tv_input_file_bytes(const struct tv_input *input)
{
    return input->is_stdin || tv_input_is_live(input) ? UINT64_MAX : (uint64_t)input->info.st_size;
}

int tv_input_failure_mark(const struct tv_input *input)
{
    return input->failure_mark;
}

bool tv_input_is_seekable(const struct tv_input *input)
{
    return input->stored && input->top == 0;
}

uint64_t tv_input_size(const struct tv_input *input)
{
    return input->size;
}

static tv_status read_all(struct tv_input *input, struct tv_bytes *out, struct tv_error *err)
{
    enum { PIECE_BYTES = 1 << 16 };
    for (size_t n_read = PIECE_BYTES; n_read == PIECE_BYTES; out->size += n_read) {
        char *const space = tv_bytes_reserve(out, PIECE_BYTES);
        TV_NEED(space, err);
        TV_TRY(tv_input_read(input, space, PIECE_BYTES, PIECE_BYTES, &n_read, err));
    }
    return TV_OK;
}

tv_status tv_input_read_file(struct tv_context *context, const char *path, struct tv_bytes *out,
                             struct tv_error *err)
{
    struct tv_input *input = NULL;
    TV_TRY(tv_input_open(context, path, NULL, &input, err));
    const tv_status status = read_all(input, out, err);
    tv_input_close(input);
    return status;
}
