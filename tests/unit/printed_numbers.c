/* Numbers that are printed many at once, against the C library. */
#include "check.h"

#include "format/rows/cells.h"

#include <inttypes.h>
#include <math.h>

#define N_VALUES 64
#define MAX_TEXT_BYTES 64

static uint64_t seed = 1;

static uint64_t below(uint64_t limit)
{
    return next_random(&seed) % limit;
}

static void print_all(const struct tv_field *field, const void *values, struct tv_pad *pad, tv_str *cells)
{
    struct tv_dialect dialect = {.plain_numbers = true, .simd = tv_simd_best()};
#if defined(__x86_64__)
    dialect.has_avx512 = dialect.simd == TV_SIMD_AVX2 && tv_simd_has_avx512() && below(4) > 0;
#endif
    tv_pad_reset(pad);
    CHECK(tv_cells_print(&dialect, field, values, N_VALUES, pad, cells));
}

/* Drops zeros at the end of a number with a point, or adds them, and then compares. */
static void check_text(const tv_str *cell, char *expected, unsigned min_decimals)
{
    char *const point = strchr(expected, '.'), *end = point + strlen(point);
    while (end < point + 1 + min_decimals)
        *end++ = '0';
    while (end > point + 1 + min_decimals && end[-1] == '0')
        end--;
    end -= end == point + 1;
    const size_t size = (size_t)(end - expected);
    if (tv_str_size(cell) == size && memcmp(tv_str_data(cell), expected, size) == 0) return;
    fprintf(stderr, "%.*s, not %.*s\n", (int)tv_str_size(cell), tv_str_data(cell), (int)size, expected);
    exit(1);
}

static void check_decs(struct tv_pad *pad)
{
    const unsigned scale = (unsigned)below(8), min_decimals = (unsigned)below(scale + 1);
    const struct tv_field field = {.type = {.id = scale > 0 ? TV_DEC : TV_INT, .scale = (uint8_t)scale},
                                   .spelling = {.kept = true, .min_decimals = (uint8_t)min_decimals}};
    const uint64_t most_digits = 1 + below(15), n_signs = 1 + below(2), one = (uint64_t)pow(10, scale);
    int64_t values[N_VALUES];
    tv_str cells[N_VALUES + 1];
    for (size_t i = 0; i < N_VALUES; i++) {
        const uint64_t limit = (uint64_t)pow(10, (double)below(most_digits + 1)),
                       step = (uint64_t)pow(10, (double)below(9));
        const uint64_t units = below(4)   ? below(limit)
                               : below(2) ? limit - below(2)
                                          : below(limit) / step * step;
        values[i] = below(n_signs) ? -(int64_t)units : (int64_t)units;
    }
    print_all(&field, values, pad, cells);
    for (size_t i = 0; i < N_VALUES; i++) {
        char expected[MAX_TEXT_BYTES];
        const uint64_t units = (uint64_t)llabs(values[i]);
        sprintf(expected, "%s%" PRIu64 ".%0*" PRIu64, values[i] < 0 ? "-" : "", units / one, (int)scale,
                units % one);
        check_text(&cells[i], expected, min_decimals);
    }
}

/* Any bits, short decimals, powers of two and ten, and the neighbours of those. */
static double make_float(void)
{
    double value = ldexp(1 + (double)below(UINT64_C(1) << 52) * 0x1p-52, (int)below(62) - 13);
    const uint64_t kind = below(8);
    if (kind == 0) value = ldexp(1, (int)below(62) - 13);
    if (kind == 1) value = pow(10, (double)below(18) - 3);
    if (kind == 2) value = (double)(1000 + below(100000000)) / pow(10, (double)below(7));
    if (kind == 3) value = (double)(1 + below(1000000)) / (double)(1 + below(1000));
    if (below(4) == 0) value = nextafter(value, below(2) ? 0 : INFINITY);
    return below(4) ? value : -value;
}

static void check_floats(struct tv_pad *pad)
{
    const unsigned min_decimals = (unsigned)below(10);
    const struct tv_field field = {.type.id = TV_FLOAT,
                                   .spelling = {.kept = true, .min_decimals = (uint8_t)min_decimals}};
    double values[N_VALUES];
    tv_str cells[N_VALUES + 1];
    for (size_t i = 0; i < N_VALUES; i++)
        values[i] = make_float();
    print_all(&field, values, pad, cells);
    for (size_t i = 0; i < N_VALUES; i++) {
        char expected[MAX_TEXT_BYTES];
        /* Up to 15 digits, the shortest text is that of 15 without its zeros. */
        int n_decimals = TV_MAX(13 - (int)floor(log10(fabs(values[i]))), 0);
        do
            sprintf(expected, "%#.*f", n_decimals++, values[i]);
        while (strtod(expected, NULL) != values[i]);
        check_text(&cells[i], expected, min_decimals);
    }
}

int main(int argc, char **argv)
{
    struct tv_pad pad = {0};
    for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 2000; round > 0; round--) {
        check_decs(&pad);
        check_floats(&pad);
    }
    tv_pad_release(&pad);
    return 0;
}
