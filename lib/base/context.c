#include "base/context.h"

#include "base/machine.h"
#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#define DEFAULT_BATCH_ROWS 8192
#define DIGITS "0123456789"

static tv_status parse_count(const char *from, const char *text, size_t largest, size_t *count,
                             struct tv_error *err)
{
    const unsigned long long value = text[strspn(text, DIGITS)] ? 0 : strtoull(text, NULL, 10);
    if (value < 1 || value > largest)
        return tv_fail(err, TV_ERR_USAGE, "%s needs a whole number from 1 to %zu, not %s", from, largest,
                       tv_quote_text(text).text);
    *count = value;
    return TV_OK;
}

tv_status tv_settings_threads(struct tv_settings *settings, const char *from, const char *text,
                              struct tv_error *err)
{
    return parse_count(from, text, TV_MAX_THREADS, &settings->n_threads, err);
}

/* The bytes in a unit such as "", "M", "gb" or "KiB"; 0 for anything else. */
static double unit_bytes(const char *unit)
{
    static const char letters[] = "kKmMgGtT";
    if (!*unit || !strcasecmp(unit, "b")) return 1;
    const char *letter = strchr(letters, *unit);
    if (!letter || (unit[1] && strcasecmp(unit + 1, "b") != 0 && strcasecmp(unit + 1, "ib") != 0)) return 0;
    return (double)((uint64_t)1024 << 10 * ((letter - letters) / 2));
}

tv_status tv_settings_memory(struct tv_settings *settings, const char *from, const char *text,
                             struct tv_error *err)
{
    /* Not strtod, which follows the locale and takes "0x10" and "inf". */
    double digits = 0, divisor = 1;
    const char *at = text;
    for (bool in_fraction = false; (*at >= '0' && *at <= '9') || (*at == '.' && !in_fraction); at++) {
        if (in_fraction) divisor *= 10;
        if (*at == '.')
            in_fraction = true;
        else
            digits = digits * 10 + (*at - '0');
    }
    const double n_bytes = digits / divisor * unit_bytes(at);
    if (!(n_bytes >= 1 && n_bytes <= 0x1p60))
        return tv_fail(err, TV_ERR_USAGE, "%s needs a size such as 512M or 1.5G, not %s", from,
                       tv_quote_text(text).text);
    settings->memory_limit_bytes = (size_t)n_bytes;
    return TV_OK;
}

void tv_settings_tune_allocator(const struct tv_settings *settings)
{
    tv_memory_tune_for(settings->memory_limit_bytes);
}

enum tv_simd_level tv_simd_best(void)
{
#if defined(__x86_64__)
    const bool has_all = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                         __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt") &&
                         __builtin_cpu_supports("pclmul");
    return has_all ? TV_SIMD_AVX2 : TV_SIMD_SCALAR;
#elif defined(__aarch64__)
    return TV_SIMD_NEON;
#else
    return TV_SIMD_SCALAR;
#endif
}

/* An empty variable counts as unset. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static tv_status read_environment(struct tv_settings *settings, struct tv_error *err)
{
    const char *temp_dir = variable("TMPDIR"), *threads = variable("TV_THREADS"),
               *memory = variable("TV_MEMORY");
    const char *batch_rows = variable("TV_BATCH_ROWS"), *simd = variable("TV_SIMD");
    if (temp_dir) settings->temp_dir = temp_dir;
    settings->receipts_dir = variable("TV_RECEIPTS");
    settings->receipts_start = variable("TV_RECEIPTS_START");
    if (threads) TV_TRY(tv_settings_threads(settings, "TV_THREADS", threads, err));
    if (memory) TV_TRY(tv_settings_memory(settings, "TV_MEMORY", memory, err));
    if (batch_rows)
        TV_TRY(parse_count("TV_BATCH_ROWS", batch_rows, TV_MAX_BATCH_ROWS, &settings->batch_rows, err));
    const char *const demand = variable("TV_DEMAND");
    settings->without_demand = demand && !strcmp(demand, "off");
    if (demand && !settings->without_demand && strcmp(demand, "on") != 0)
        return tv_fail(err, TV_ERR_USAGE, "TV_DEMAND needs \"on\" or \"off\", not %s",
                       tv_quote_text(demand).text);
    if (!simd || !strcmp(simd, "auto")) return TV_OK;
    if (strcmp(simd, "scalar") != 0)
        return tv_fail(err, TV_ERR_USAGE, "TV_SIMD needs \"scalar\" or \"auto\", not %s",
                       tv_quote_text(simd).text);
    settings->simd = TV_SIMD_SCALAR;
    return TV_OK;
}

static int64_t read_clock(void)
{
    enum { MAX_DIGITS = 11 }; /* which end before the year 9999 */
    const char *const given = variable("SOURCE_DATE_EPOCH");
    if (!given) return time(NULL);
    return given[strspn(given, DIGITS)] || strlen(given) > MAX_DIGITS ? -1 : strtoll(given, NULL, 10);
}

tv_status tv_context_clock(struct tv_context *context, int64_t *seconds, struct tv_error *err)
{
    context->has_read_clock = true;
    *seconds = context->clock_seconds;
    return *seconds >= 0
               ? TV_OK
               : tv_fail(err, TV_ERR_USAGE, "SOURCE_DATE_EPOCH needs a whole number of seconds since 1970");
}

tv_status tv_context_init(struct tv_context *context, struct tv_error *err)
{
    const struct tv_allowance allowance = tv_machine_allowance();
    *context = (struct tv_context){
        .settings = {.n_threads = TV_MIN(allowance.n_cpus, TV_MAX_THREADS),
                     .memory_limit_bytes = allowance.memory_bytes / 4,
                     .batch_rows = DEFAULT_BATCH_ROWS,
                     .simd = tv_simd_best(),
                     .temp_dir = "/tmp"},
        .inputs.lock = PTHREAD_MUTEX_INITIALIZER,
        .clock_seconds = read_clock(),
        .is_clock_given = variable("SOURCE_DATE_EPOCH") != NULL,
        .notes_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    return read_environment(&context->settings, err);
}

void tv_context_release(struct tv_context *context)
{
    tv_file_ids_release(&context->inputs);
    context->notes = NULL;
    tv_arena_release(&context->notes_arena);
    pthread_mutex_destroy(&context->notes_lock);
}

/* A note is advice, so one that finds no memory is dropped. */
static void append_note(struct tv_context *context, const char *text)
{
    const struct tv_note **link = &context->notes;
    for (; *link; link = (const struct tv_note **)&(*link)->next)
        if (!strcmp((*link)->text, text)) return;
    struct tv_note *note = TV_NEW(&context->notes_arena, struct tv_note);
    if (note) note->text = tv_arena_text(&context->notes_arena, text, strlen(text));
    if (note && note->text) *link = note;
}

void tv_note(struct tv_context *context, const char *format, ...)
{
    struct tv_error escaped;
    char raw[sizeof escaped.message + 8];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    tv_fail(&escaped, TV_OK, "%s", raw);
    pthread_mutex_lock(&context->notes_lock);
    append_note(context, escaped.message);
    pthread_mutex_unlock(&context->notes_lock);
}
