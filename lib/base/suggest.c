#include "base/suggest.h"

#define MAX_LENGTH 96

static int fold(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c == '-' || c == ' ' || c == '.' ? '_' : c;
}

/* Insertions, deletions, replacements and swaps of neighbours; case and word separators are ignored. */
static size_t edit_distance(const char *a, size_t n_a, const char *b, size_t n_b)
{
    size_t rows[3][MAX_LENGTH + 1] = {{0}};
    for (size_t j = 0; j <= n_b; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= n_a; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= n_b; j++) {
            const size_t gap = TV_MIN(above[j], row[j - 1]) + 1;
            const size_t replacement = above[j - 1] + (fold(a[i - 1]) != fold(b[j - 1]));
            row[j] = TV_MIN(gap, replacement);
            if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) && fold(a[i - 2]) == fold(b[j - 1]))
                row[j] = TV_MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[n_a % 3][n_b];
}

void tv_suggestion_offer(struct tv_suggestion *suggestion, const char *candidate)
{
    const size_t n_typed = strlen(suggestion->typed), n_candidate = strlen(candidate);
    if (n_typed > MAX_LENGTH || n_candidate > MAX_LENGTH) return;
    const size_t distance = edit_distance(suggestion->typed, n_typed, candidate, n_candidate);
    const size_t longer = TV_MAX(n_typed, n_candidate);
    const bool abbreviated = n_typed >= 3 && !strncmp(candidate, suggestion->typed, n_typed);
    if (!abbreviated && distance > (longer + 1) / 3) return;
    if (suggestion->best && distance >= suggestion->distance) return;
    suggestion->best = candidate;
    suggestion->distance = distance;
}
