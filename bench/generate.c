/* Writes a seeded CSV table to standard output. A value depends only on the seed, its column and its row.
 *
 *     generate SEED ROWS plain|quoted NAME,DRAW,STREAM,COUNT,FIRST,PREFIX,WIDTH,NULL_PERCENT...
 *
 * A column draws one of COUNT numbers from FIRST on, and prints it after PREFIX, padded with zeros to WIDTH.
 * Columns with the same STREAM draw alike. `quoted` quotes every field and ends lines with CRLF. */
#include "base/compiler.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_COLUMNS 32
#define MAX_AFFIX_BYTES 100
#define MAX_ROW_BYTES (MAX_COLUMNS * 3 * MAX_AFFIX_BYTES)
#define MILLION 1000000

enum draw { UNIFORM, ZIPF, RISING, CYCLE, SHUFFLED, DECIMAL, FLOAT, N_DRAWS };
static const char *const draw_names[N_DRAWS] = {"uniform",  "zipf",    "rising", "cycle",
                                                "shuffled", "decimal", "float"};

struct column {
    const char *name, *prefix;
    enum draw draw;
    uint64_t key, count, first, width, null_percent;
};

struct table {
    uint64_t n_rows;
    bool quoted;
    size_t n_columns;
    struct column columns[MAX_COLUMNS];
};

/* The finaliser of SplitMix64. */
static uint64_t mix(uint64_t key, uint64_t counter)
{
    uint64_t bits = key + counter * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static uint64_t below(uint64_t bits, uint64_t count)
{
    return (uint64_t)((tv_u128)bits * count >> 64);
}

static double fraction(uint64_t bits)
{
    return (double)(bits >> 11) * 0x1p-53;
}

/* A Feistel network permutes a power of four; repeating it until the result is in range permutes the rest. */
static uint64_t permute(uint64_t key, uint64_t index, uint64_t count)
{
    const int half_bits = (65 - __builtin_clzll(count)) / 2;
    const uint64_t mask = ((uint64_t)1 << half_bits) - 1;
    do {
        for (uint64_t round = 0; round < 4; round++)
            index =
                (index & mask) << half_bits | (index >> half_bits ^ (mix(key + round, index & mask) & mask));
    } while (index >= count);
    return index;
}

static uint64_t draw_index(const struct column *column, uint64_t row, uint64_t n_rows)
{
    switch (column->draw) {
    case ZIPF: /* a uniform logarithm gives rank k a weight of about 1/k */
        return (uint64_t)pow((double)column->count + 1, fraction(mix(column->key, row))) - 1;
    case RISING:
        return (uint64_t)((tv_u128)row * column->count / n_rows);
    case CYCLE:
        return row % column->count;
    case SHUFFLED:
        return permute(column->key, row % column->count, column->count);
    default:
        return below(mix(column->key, row), column->count);
    }
}

static char *put_number(char *out, uint64_t number, size_t width)
{
    size_t n_digits = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        n_digits++;
    n_digits = TV_MAX(n_digits, width);
    for (size_t i = n_digits; i-- > 0; number /= 10)
        out[i] = (char)('0' + number % 10);
    return out + n_digits;
}

static char *put_value(char *out, const struct column *column, uint64_t row, uint64_t n_rows)
{
    if (column->null_percent && below(mix(~column->key, row), 100) < column->null_percent) return out;
    if (column->draw == FLOAT)
        return out + sprintf(out, "%.17g", fraction(mix(column->key, row)) * (double)column->count);
    out = put_number(stpcpy(out, column->prefix), column->first + draw_index(column, row, n_rows),
                     column->width);
    if (column->draw != DECIMAL) return out;
    *out++ = '.';
    return put_number(out, below(mix(column->key + 1, row), MILLION), 6);
}

/* Line 0 is the header. */
static char *put_line(char *out, const struct table *table, uint64_t line)
{
    for (size_t i = 0; i < table->n_columns; i++) {
        if (i) *out++ = ',';
        if (table->quoted) *out++ = '"';
        out = line ? put_value(out, &table->columns[i], line - 1, table->n_rows)
                   : stpcpy(out, table->columns[i].name);
        if (table->quoted) *out++ = '"';
    }
    return stpcpy(out, table->quoted ? "\r\n" : "\n");
}

static bool write_table(const struct table *table)
{
    static char buffer[1 << 20];
    char *out = buffer;
    for (uint64_t line = 0; line <= table->n_rows; line++) {
        out = put_line(out, table, line);
        const size_t size = (size_t)(out - buffer);
        if (size < sizeof buffer - MAX_ROW_BYTES && line < table->n_rows) continue;
        if (fwrite(buffer, 1, size, stdout) != size) return false;
        out = buffer;
    }
    return !fflush(stdout);
}

static bool parse_number(const char *text, uint64_t *number)
{
    char *end = NULL;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end;
}

static bool parse_column(char *spec, uint64_t seed, struct column *column)
{
    const char *fields[8];
    for (size_t i = 0; i < TV_COUNT(fields); i++) {
        fields[i] = strsep(&spec, ",");
        if (!fields[i] || strlen(fields[i]) > MAX_AFFIX_BYTES) return false;
    }
    *column = (struct column){.name = fields[0], .prefix = fields[5], .key = mix(seed, 1)};
    while (column->draw < N_DRAWS && strcmp(draw_names[column->draw], fields[1]) != 0)
        column->draw++;
    for (const char *letter = fields[2]; *letter; letter++)
        column->key = mix(column->key, (unsigned char)*letter);
    return !spec && column->draw < N_DRAWS && parse_number(fields[3], &column->count) && column->count > 0 &&
           parse_number(fields[4], &column->first) && parse_number(fields[6], &column->width) &&
           column->width <= MAX_AFFIX_BYTES && parse_number(fields[7], &column->null_percent);
}

static bool parse_table(int argc, char **argv, struct table *table)
{
    uint64_t seed = 0;
    if (argc < 5 || argc - 4 > MAX_COLUMNS || !parse_number(argv[1], &seed) ||
        !parse_number(argv[2], &table->n_rows))
        return false;
    table->quoted = !strcmp(argv[3], "quoted");
    for (int i = 4; i < argc; i++)
        if (!parse_column(argv[i], seed, &table->columns[table->n_columns++])) return false;
    return table->quoted || !strcmp(argv[3], "plain");
}

int main(int argc, char **argv)
{
    struct table table = {0};
    if (!parse_table(argc, argv, &table)) {
        fputs("usage: generate SEED ROWS plain|quoted "
              "NAME,DRAW,STREAM,COUNT,FIRST,PREFIX,WIDTH,NULL_PERCENT...\n",
              stderr);
        return 2;
    }
    if (write_table(&table)) return 0;
    perror("generate");
    return 2;
}
