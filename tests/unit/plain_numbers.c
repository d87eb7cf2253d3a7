/* Every way of reading many numbers at once, against the C library and a count of the digits. */
#include "check.h"

#include "format/text/plain.h"

#include <math.h>

#define N_ROUNDS 1500
#define MAX_CELL_BYTES 48

static uint64_t seed = 1;

static size_t below(size_t limit)
{
    return next_random(&seed) % limit;
}

static char *add_digits(char *out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *out++ = "0123456789009"[below(13)];
    return out;
}

/* Some lie next to the point halfway between two floats, where rounding is hardest. */
static size_t make_cell(char *cell, size_t most_whole, size_t most_decimals)
{
    char *out = cell;
    if (below(4) == 0) *out++ = '-';
    if (most_decimals > 15 && below(4) == 0) {
        out += sprintf(out, "%.*g", 16 + (int)below(2),
                       ldexp(1 + (double)below((size_t)1 << 52) * 0x1p-52, (int)below(30) - 12));
    } else if (most_decimals > 15 && below(2)) {
        const double value =
            ldexp(below(8) ? 1 + (double)below((size_t)1 << 52) * 0x1p-52 : 1, (int)below(30) - 12);
        out += sprintf(out, "%.*Lg", 16 + (int)below(4),
                       ((long double)value + nextafter(value, below(2) ? 0 : INFINITY)) / 2);
    } else {
        out = add_digits(out, 1 + below(most_whole));
        const size_t n_decimals = below(most_decimals + 1);
        if (n_decimals > 0) *out++ = '.';
        out = add_digits(out, n_decimals);
    }
    if (below(10) == 0) cell[below((size_t)(out - cell))] = "-.,e +/:\x80"[below(9)];
    return below(20) ? (size_t)(out - cell) : below(2);
}

/* Whether the fewest digits that read back as the same float are those of the text. */
static bool is_shortest(const char *number)
{
    char written[MAX_CELL_BYTES + 1], shortest[32];
    size_t size = 0;
    for (const char *at = number + strspn(number, "-0."); *at; at++)
        if (*at != '.') written[size++] = *at;
    while (size > 0 && written[size - 1] == '0')
        size--;
    const double value = fabs(strtod(number, NULL));
    for (int n_digits = 1; size > 0; n_digits++) {
        sprintf(shortest, "%.*e", n_digits - 1, value);
        if (strtod(shortest, NULL) != value) continue;
        return (size_t)n_digits == size && shortest[0] == written[0] &&
               memcmp(shortest + 2, written + 1, size - 1) == 0;
    }
    return true;
}

/* Checks a cell that was read, and adds it to `digits`. */
static void check_cell(struct tv_text text, const struct tv_plain_request *request, int64_t value,
                       struct tv_digits *digits)
{
    char cell[MAX_CELL_BYTES + 1] = {0};
    memcpy(cell, text.bytes, text.size);
    const char *const whole = cell + (cell[0] == '-');
    const size_t n_whole = strspn(whole, "0123456789");
    const size_t n_decimals = whole[n_whole] == '.' ? strspn(whole + n_whole + 1, "0123456789") : 0;
    CHECK(n_whole > 0 && (whole[0] != '0' || n_whole == 1));
    CHECK(whole + n_whole + n_decimals + (n_decimals > 0) == cell + text.size);
    tv_digits_merge(
        digits, &(struct tv_digits){.any = true,
                                    .fewest_decimals = (uint8_t)n_decimals,
                                    .most_decimals = (uint8_t)n_decimals,
                                    .padded_decimals = cell[text.size - 1] == '0' ? (uint8_t)n_decimals : 0,
                                    .fewest_whole = (uint8_t)n_whole,
                                    .most_whole = (uint8_t)n_whole,
                                    .signs = TV_HAS_QUANTITY | (whole > cell ? TV_HAS_MINUS : 0) |
                                             (strncmp(whole, "0.0000", 6) == 0 ? TV_HAS_TINY : 0)});
    CHECK(whole == cell || strtod(cell, NULL) != 0);
    CHECK(!request->checks_digits || n_whole + n_decimals < 16 || is_shortest(cell));
    if (request->type == TV_FLOAT) {
        const double expected = strtod(cell, NULL);
        CHECK(tv_load_u64(&expected) == (uint64_t)value);
    } else if (request->type != TV_NULL) {
        CHECK(n_decimals <= request->scale);
        tv_i128 units = 0;
        for (const char *at = whole; *at; at++)
            if (*at != '.') units = units * 10 + (*at - '0');
        for (size_t i = n_decimals; i < request->scale; i++)
            units *= 10;
        CHECK(value == (cell[0] == '-' ? -units : units));
    }
}

static void read_scalar(const struct tv_cells *cells, const struct tv_plain_request *request,
                        struct tv_plain_result *out)
{
    tv_plain_read(TV_SIMD_SCALAR, cells, request, out);
}

/* Returns how many cells it read. */
static size_t check_kernel(tv_plain_kernel *kernel, const struct tv_cells *cells,
                           struct tv_plain_request request)
{
    int64_t values[TV_MAX_CELLS] = {0};
    struct tv_plain_result result = {.left = tv_cell_set_all(cells->count)};
    request.values = values;
    kernel(cells, &request, &result);

    struct tv_digits digits = {0};
    size_t n_read = 0;
    for (size_t i = 0; i < cells->count; i++) {
        if (tv_cell_set_next(&result.left, i) == i) continue;
        check_cell(tv_cells_text(cells, i), &request, values[i], &digits);
        n_read++;
    }
    const struct tv_digits *const got = &result.digits;
    CHECK(got->any == digits.any);
    CHECK(!digits.any ||
          (got->fewest_decimals == digits.fewest_decimals && got->most_decimals == digits.most_decimals &&
           got->padded_decimals == digits.padded_decimals && got->most_whole == digits.most_whole &&
           got->fewest_whole == digits.fewest_whole && got->signs == digits.signs));
    return n_read;
}

/* A number with just these decimals, as a program prints it, or now and then nothing. */
static size_t make_uniform_cell(char *cell, size_t most_whole, size_t n_decimals, bool has_signs)
{
    char *out = cell;
    if (has_signs && below(2)) *out++ = '-';
    const size_t n_whole = below(most_whole + 1);
    *out++ = (char)(n_whole == 0 ? '0' : '1' + below(9));
    out = add_digits(out, n_whole - (n_whole > 0));
    if (n_decimals > 0) *out++ = '.';
    out = add_digits(out, n_decimals);
    return below(30) ? (size_t)(out - cell) : 0;
}

static void read_best(const struct tv_cells *cells, const struct tv_plain_request *request,
                      struct tv_plain_result *out)
{
    struct tv_plain_result singly;
    read_scalar(cells, request, &singly);
    tv_plain_read(tv_simd_best(), cells, request, out);
    CHECK(out->mark_is_decimal == singly.mark_is_decimal ||
          memcmp(&out->left, &singly.left, sizeof singly.left) != 0);
}

/* Runs that are alike but for at most one byte, which have a kernel of their own. */
static void check_uniform_runs(char *text)
{
    size_t n_read = 0, n_made = 0;
    for (size_t round = 0; round < (size_t)4 * N_ROUNDS; round++) {
        const size_t most_whole = 1 + below(below(2) ? 3 : 15), n_decimals = below(3) ? below(9) : 0;
        const bool has_signs = below(3) == 0;
        struct tv_cells cells = {.text = text, .count = 8 * (1 + below(below(8) ? 3 : TV_MAX_CELLS / 8))};
        uint32_t at = 0;
        for (size_t i = 0; i < cells.count; i++) {
            cells.spans[i] = (struct tv_span){
                at, at + (uint32_t)make_uniform_cell(text + at, most_whole, n_decimals, has_signs)};
            at = cells.spans[i].end;
            text[at++] = ",.-7"[below(4)];
        }
        if (below(2)) text[below(at)] = "-.,e +/:0\x80"[below(10)];
        n_made += cells.count;
        n_read +=
            check_kernel(read_best, &cells, (struct tv_plain_request){.decimal_mark = '.', .type = TV_FLOAT});
        check_kernel(read_best, &cells,
                     (struct tv_plain_request){.decimal_mark = '.',
                                               .type = TV_DEC,
                                               .scale = (unsigned)(below(2) ? n_decimals : below(19))});
        check_kernel(read_best, &cells, (struct tv_plain_request){.decimal_mark = '.', .type = TV_INT});
        check_kernel(read_best, &cells, (struct tv_plain_request){.decimal_mark = '.'});
        check_kernel(read_best, &cells, (struct tv_plain_request){0});
    }
    CHECK(n_read > n_made / 2);
}

int main(void)
{
    tv_plain_kernel *kernels[3] = {read_scalar};
    size_t n_kernels = 1, n_read[TV_COUNT(kernels)] = {0}, n_made = 0;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2")) kernels[n_kernels++] = tv_plain_read_avx2;
    if (tv_simd_has_avx512()) kernels[n_kernels++] = tv_plain_read_avx512;
#endif
    static char text[TV_MAX_CELLS * MAX_CELL_BYTES + 64];
    for (size_t round = 0; round < N_ROUNDS; round++) {
        const size_t most_whole = 1 + below(below(2) ? 4 : 20), most_decimals = below(below(2) ? 5 : 25);
        struct tv_cells cells = {.text = text, .count = 1 + below(below(2) ? 16 : TV_MAX_CELLS)};
        for (uint32_t i = 0, at = 0; i < cells.count; i++) {
            cells.spans[i] =
                (struct tv_span){at, at + (uint32_t)make_cell(text + at, most_whole, most_decimals)};
            at = cells.spans[i].end;
            text[at++] = ",.-7"[below(4)];
        }
        n_made += cells.count;
        for (size_t k = 0; k < n_kernels; k++) {
            n_read[k] += check_kernel(kernels[k], &cells,
                                      (struct tv_plain_request){.decimal_mark = '.', .type = TV_FLOAT});
            check_kernel(kernels[k], &cells,
                         (struct tv_plain_request){.decimal_mark = '.', .type = TV_DEC, .scale = round % 19});
            check_kernel(kernels[k], &cells, (struct tv_plain_request){.decimal_mark = '.', .type = TV_INT});
            check_kernel(kernels[k], &cells, (struct tv_plain_request){.decimal_mark = '.'});
            check_kernel(kernels[k], &cells, (struct tv_plain_request){0});
            if (round % 8 == 0)
                check_kernel(kernels[k], &cells,
                             (struct tv_plain_request){.decimal_mark = '.', .checks_digits = true});
        }
    }
    for (size_t k = 0; k < n_kernels; k++)
        CHECK(n_read[k] > n_made / 2);
    check_uniform_runs(text);
    return 0;
}
