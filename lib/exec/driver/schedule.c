#include "exec/driver/schedule.h"

#include "column/size.h"

#define DELIVERY SIZE_MAX
#define MAX_QUEUED_BYTES ((size_t)16 << 20)
/* A live run sooner or later meets the worst case, and keeps that memory. */
#define MAX_LIVE_QUEUED_BYTES ((size_t)256 << 10)
#define MAX_QUEUED_OUTPUTS 1024

bool tv_schedule_init(struct tv_schedule *schedule, struct tv_context *context, struct tv_sink *sink,
                      bool is_live)
{
    *schedule = (struct tv_schedule){.context = context,
                                     .sink = sink,
                                     .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .changed = PTHREAD_COND_INITIALIZER,
                                     .failed_piece = TV_NO_PIECE};
    schedule->max_queued_bytes =
        TV_MIN(is_live ? MAX_LIVE_QUEUED_BYTES : MAX_QUEUED_BYTES, tv_memory_grant(context, TV_MEMORY_QUEUE));
    schedule->places = tv_alloc(context->settings.n_threads, sizeof *schedule->places);
    if (!schedule->places) return false;
    for (size_t i = 0; i < context->settings.n_threads; i++)
        schedule->places[i] = (struct tv_place){TV_NO_PIECE, 0};
    return true;
}

static void free_outputs(struct tv_queued_output *queued)
{
    while (queued) {
        struct tv_queued_output *const next = queued->next;
        tv_bytes_release(&queued->output.bytes);
        tv_batch_release(&queued->output.batch);
        tv_free(queued);
        queued = next;
    }
}

void tv_schedule_release(struct tv_schedule *schedule)
{
    free_outputs(schedule->queue);
    free_outputs(schedule->spare);
    tv_free(schedule->places);
    pthread_cond_destroy(&schedule->changed);
    pthread_mutex_destroy(&schedule->lock);
}

static void record_failure(struct tv_schedule *schedule, struct tv_place place, const struct tv_error *err)
{
    if (place.piece > schedule->failed_piece) return;
    if (place.piece == schedule->failed_piece && place.step < schedule->failed_step) return;
    schedule->failed_piece = place.piece;
    schedule->failed_step = place.step;
    schedule->failure = *err;
    schedule->context->stop_reading = true;
    pthread_cond_broadcast(&schedule->changed);
}

void tv_schedule_fail(struct tv_schedule *schedule, struct tv_place place, const struct tv_error *err)
{
    pthread_mutex_lock(&schedule->lock);
    record_failure(schedule, place, err);
    pthread_mutex_unlock(&schedule->lock);
}

void tv_schedule_move(struct tv_schedule *schedule, size_t worker, struct tv_place place)
{
    pthread_mutex_lock(&schedule->lock);
    schedule->places[worker] = place;
    if (place.step > 0) pthread_cond_broadcast(&schedule->changed);
    pthread_mutex_unlock(&schedule->lock);
}

static bool earlier_piece_before(const struct tv_schedule *schedule, uint64_t piece, size_t step)
{
    for (size_t i = 0; i < schedule->context->settings.n_threads; i++)
        if (schedule->places[i].piece < piece && schedule->places[i].step <= step) return true;
    return false;
}

bool tv_schedule_await_turn(struct tv_schedule *schedule, size_t worker, size_t step)
{
    pthread_mutex_lock(&schedule->lock);
    const uint64_t piece = schedule->places[worker].piece;
    while (piece <= schedule->failed_piece && earlier_piece_before(schedule, piece, step))
        pthread_cond_wait(&schedule->changed, &schedule->lock);
    const bool wanted = piece <= schedule->failed_piece;
    pthread_mutex_unlock(&schedule->lock);
    return wanted;
}

static bool is_wanted(const struct tv_schedule *schedule, uint64_t piece)
{
    return piece < schedule->failed_piece ||
           (piece == schedule->failed_piece && schedule->failed_step != DELIVERY);
}

/* The bytes keep their room, which saves the page faults of fresh memory. */
static void empty_output(const struct tv_schedule *schedule, struct tv_queued_output *queued)
{
    if (!tv_memory_allows(schedule->context, TV_MEMORY_BUFFER, queued->output.bytes.capacity, 0)) {
        tv_bytes_release(&queued->output.bytes);
        queued->output.bytes = (struct tv_bytes){0};
    }
    tv_batch_release(&queued->output.batch);
    queued->output.batch = (struct tv_batch){0};
    queued->output.bytes.size = 0;
}

static void keep_spare(struct tv_schedule *schedule, struct tv_queued_output *queued)
{
    queued->next = schedule->spare;
    schedule->spare = queued;
}

/* Called with the lock, which it gives up during each delivery. */
static void deliver_ready(struct tv_schedule *schedule)
{
    while (!schedule->delivering && schedule->queue && is_wanted(schedule, schedule->queue->piece) &&
           !earlier_piece_before(schedule, schedule->queue->piece, DELIVERY)) {
        struct tv_queued_output *const queued = schedule->queue;
        schedule->queue = queued->next;
        schedule->n_queued--;
        schedule->queued_bytes -= queued->n_bytes;
        schedule->delivering = true;
        pthread_cond_broadcast(&schedule->changed);
        pthread_mutex_unlock(&schedule->lock);

        struct tv_error err;
        const tv_status status = schedule->sink->class->deliver(schedule->sink, &queued->output, &err);
        empty_output(schedule, queued);

        pthread_mutex_lock(&schedule->lock);
        if (status != TV_OK) record_failure(schedule, (struct tv_place){queued->piece, DELIVERY}, &err);
        keep_spare(schedule, queued);
        schedule->delivering = false;
    }
    pthread_cond_broadcast(&schedule->changed);
}

void tv_schedule_leave(struct tv_schedule *schedule, size_t worker)
{
    pthread_mutex_lock(&schedule->lock);
    schedule->places[worker].piece = TV_NO_PIECE;
    deliver_ready(schedule);
    pthread_mutex_unlock(&schedule->lock);
}

struct tv_queued_output *tv_schedule_new_output(struct tv_schedule *schedule)
{
    pthread_mutex_lock(&schedule->lock);
    struct tv_queued_output *const queued = schedule->spare;
    if (queued) schedule->spare = queued->next;
    pthread_mutex_unlock(&schedule->lock);
    return queued ? queued : tv_alloc_zeroed(1, sizeof *queued);
}

void tv_schedule_discard(struct tv_schedule *schedule, struct tv_queued_output *queued)
{
    empty_output(schedule, queued);
    pthread_mutex_lock(&schedule->lock);
    keep_spare(schedule, queued);
    pthread_mutex_unlock(&schedule->lock);
}

/* Running ahead of a slow piece pays; running ahead of a slow delivery only fills memory. */
static bool must_wait(const struct tv_schedule *schedule, uint64_t piece)
{
    if (!is_wanted(schedule, piece)) return false;
    const bool full =
        schedule->n_queued > MAX_QUEUED_OUTPUTS || schedule->queued_bytes > schedule->max_queued_bytes;
    if (schedule->delivering) return full || schedule->n_queued > 4 * schedule->context->settings.n_threads;
    return full && earlier_piece_before(schedule, piece, DELIVERY);
}

bool tv_schedule_post(struct tv_schedule *schedule, size_t worker, struct tv_queued_output *queued)
{
    const struct tv_batch *const batch = &queued->output.batch;
    queued->n_bytes = queued->output.bytes.capacity + tv_batch_flat_bytes(batch);

    pthread_mutex_lock(&schedule->lock);
    const uint64_t piece = queued->piece = schedule->places[worker].piece;
    struct tv_queued_output **slot = &schedule->queue;
    while (*slot && (*slot)->piece <= piece)
        slot = &(*slot)->next;
    queued->next = *slot;
    *slot = queued;
    schedule->n_queued++;
    schedule->queued_bytes += queued->n_bytes;

    deliver_ready(schedule);
    while (must_wait(schedule, piece))
        pthread_cond_wait(&schedule->changed, &schedule->lock);
    const bool wanted = is_wanted(schedule, piece);
    pthread_mutex_unlock(&schedule->lock);
    return wanted;
}
