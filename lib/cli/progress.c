#include "cli/progress.h"

#include "base/meter.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "render/terminal/display.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define TICK_NANOSECONDS 200000000
#define NANOSECONDS_PER_SECOND 1000000000
/* A stage that reads files knows the time left, so it gets the line before one that reads a pipe. */
#define FILE_DELAY_SECONDS 1.0
#define PIPE_DELAY_SECONDS 1.5
/* A pipe brings its bytes in bursts, and a shorter pause is no sign that reading is over. */
#define IDLE_SECONDS 1.0
/* The weight of the last tick in the rate. */
#define RATE_SMOOTHING 0.25

static struct {
    const char *tool_name;
    struct tv_crew crew;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool stopping;
} watcher = {.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};

struct reading {
    struct tv_bytes_read bytes;
    double seconds;
    double bytes_per_second;
    double moved_at; /* in seconds */
};

struct phrase {
    char text[32];
};

static struct phrase size_phrase(double n_bytes)
{
    static const char units[] = "kMGT";
    size_t unit = 0;
    double amount = n_bytes / 1000;
    for (; amount >= 999.5 && units[unit + 1]; unit++)
        amount /= 1000;
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*f %cB", amount < 9.95, amount, units[unit]);
    return phrase;
}

static struct phrase time_phrase(double seconds)
{
    const bool in_hours = seconds >= 100 * 60;
    const bool in_minutes = seconds >= 100;
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.0f %s",
             in_hours     ? seconds / 3600
             : in_minutes ? seconds / 60
                          : seconds,
             in_hours     ? "h"
             : in_minutes ? "min"
                          : "s");
    return phrase;
}

static void describe(char *line, size_t capacity, const struct reading *now)
{
    const uint64_t n_stored = now->bytes.n_stored;
    const uint64_t n_read = now->bytes.n_read;
    const char *const name = watcher.tool_name;
    const struct phrase rate = size_phrase(now->bytes_per_second);
    if (now->seconds - now->moved_at >= IDLE_SECONDS && n_read >= n_stored) {
        snprintf(line, capacity, "%s: working for %s", name, time_phrase(now->seconds).text);
    } else if (n_stored == 0) {
        snprintf(line, capacity, "%s: %s read, %s/s", name, size_phrase((double)n_read).text, rate.text);
    } else {
        /* Text is read twice where its types must be settled first. */
        const uint64_t n_of_pass = (n_read - 1) % n_stored + 1;
        const double seconds_left = (double)(n_stored - n_of_pass) / fmax(now->bytes_per_second, 1);
        snprintf(line, capacity, "%s: %s%.0f%% of %s, %s/s, %s left", name,
                 n_read > n_stored ? "reading again, " : "",
                 floor(100 * (double)n_of_pass / (double)n_stored), size_phrase((double)n_stored).text,
                 rate.text, time_phrase(ceil(seconds_left)).text);
    }
}

static void show(const struct reading *now)
{
    const bool reads_files = now->bytes.n_stored > 0;
    if (now->bytes.n_read == 0 || now->seconds < (reads_files ? FILE_DELAY_SECONDS : PIPE_DELAY_SECONDS))
        return;
    if (!reads_files && isatty(STDIN_FILENO)) return; /* Someone is typing the input. */
    char line[160];
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    /* A line that wrapped could not be erased. */
    describe(line, window.ws_col > 0 ? TV_MIN(sizeof line, window.ws_col) : sizeof line, now);
    tv_progress_draw(STDERR_FILENO, line);
}

static struct reading next_reading(const struct reading *last, double seconds)
{
    struct reading now = {.bytes = tv_progress_so_far(), .seconds = seconds};
    const double rate = (double)(now.bytes.n_read - last->bytes.n_read) / (seconds - last->seconds);
    const double weight = last->bytes_per_second > 0 ? RATE_SMOOTHING : 1;
    now.bytes_per_second = last->bytes_per_second + weight * (rate - last->bytes_per_second);
    now.moved_at = rate > 0 ? seconds : last->moved_at;
    return now;
}

/* Waits for the next tick, and says false if the stop came first. */
static bool tick(void)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += TICK_NANOSECONDS;
    until.tv_sec += until.tv_nsec / NANOSECONDS_PER_SECOND;
    until.tv_nsec %= NANOSECONDS_PER_SECOND;
    pthread_mutex_lock(&watcher.lock);
    while (!watcher.stopping &&
           pthread_cond_clockwait(&watcher.wake, &watcher.lock, CLOCK_MONOTONIC, &until) == 0) {
    }
    const bool goes_on = !watcher.stopping;
    pthread_mutex_unlock(&watcher.lock);
    return goes_on;
}

static void watch(void *argument, size_t worker)
{
    (void)argument;
    (void)worker;
    const uint64_t start = tv_clock_nanoseconds();
    struct reading reading = {0};
    while (tick()) {
        reading = next_reading(&reading, (double)(tv_clock_nanoseconds() - start) / NANOSECONDS_PER_SECOND);
        show(&reading);
    }
}

void tv_progress_start(const char *tool_name)
{
    if (!isatty(STDERR_FILENO) || tv_terminal_is_dumb()) return;
    watcher.tool_name = tool_name;
    watcher.stopping = false;
    tv_crew_start(&watcher.crew, 2, watch, NULL);
}

void tv_progress_stop(void)
{
    pthread_mutex_lock(&watcher.lock);
    watcher.stopping = true;
    pthread_cond_signal(&watcher.wake);
    pthread_mutex_unlock(&watcher.lock);
    tv_crew_join(&watcher.crew);
    tv_progress_erase(STDERR_FILENO);
}
