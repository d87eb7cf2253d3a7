/* The targets for text in which each line is a row. The length chooses further options. */
#include "fuzz.h"

static void read_lines(struct tv_arena *arena, const char *format, const char *input, size_t size)
{
    static const char *const options[] = {"", "--ragged", "", "--comment '#' --skip 1", "--infer 2"};
    save_input(input, size);
    run_both_ways(
        plan_of_pipeline,
        tv_arena_printf(arena, "tv-read %s %s " INPUT_FILE, format, options[size % TV_COUNT(options)]),
        false);
}

void fuzz_spaced(struct tv_arena *arena, char *input, size_t size)
{
    read_lines(arena, size % 7 ? "--sep space" : "--sep space --no-header", input, size);
}

void fuzz_logfmt(struct tv_arena *arena, char *input, size_t size)
{
    read_lines(arena, size % 7 ? "--from logfmt" : "--from lines", input, size);
}

/* The first line is the option's value. */
static void read_with(struct tv_arena *arena, const char *option, char *input, size_t size)
{
    char *const end = strchr(input, '\n');
    if (!end) return;
    *end = '\0';
    TV_AUTO_BYTES struct tv_bytes format = {0};
    tv_shell_option(&format, option, input);
    read_lines(arena, tv_bytes_keep(&format, arena), end + 1, size - (size_t)(end + 1 - input));
}

void fuzz_widths(struct tv_arena *arena, char *input, size_t size)
{
    read_with(arena, "--widths", input, size);
}

void fuzz_pattern(struct tv_arena *arena, char *input, size_t size)
{
    read_with(arena, "--pattern", input, size);
}
