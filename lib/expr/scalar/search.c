#include "expr/scalar/search.h"

#include "base/lanes.h"
#include "value/utf8.h"

#define STEP_BYTES (4 * sizeof(tv_lanes))
/* So many bytes after a long text can be read. */
#define MAX_GAP_BYTES 16
#define SAMPLED_TEXTS ((size_t)64)
/* A single byte is found in too many texts to rule any out. */
#define LEAST_REQUIRED_BYTES 2

/* Three bytes of the wanted text, and their places in it. */
struct probe {
    size_t places[3];
    tv_lanes bytes[3];
};

/* The first byte of a longer character is the same for a whole alphabet, so it tells little. */
static struct probe probe_for(struct tv_span wanted)
{
    struct probe probe = {.places = {0, wanted.size / 2, wanted.size - 1}};
    for (size_t i = 0; i < TV_COUNT(probe.places); i++) {
        size_t *const place = &probe.places[i];
        *place += *place + 1 < wanted.size && (uint8_t)wanted.data[*place] >= 0xc0;
        probe.bytes[i] = (tv_lanes){0} + (uint8_t)wanted.data[*place];
    }
    return probe;
}

TV_INLINE tv_lanes compare(const struct probe *probe, const char *at)
{
    return (tv_lanes)((tv_lanes_load(at + probe->places[0]) == probe->bytes[0]) &
                      (tv_lanes_load(at + probe->places[1]) == probe->bytes[1]) &
                      (tv_lanes_load(at + probe->places[2]) == probe->bytes[2]));
}

/* The first match that starts from `at` to `last`, or NULL. */
TV_INLINE const char *find(const struct probe *probe, struct tv_span wanted, const char *at, const char *last)
{
    while (at <= last) {
        uint64_t candidates = 0;
        const size_t step = (size_t)(last - at) >= STEP_BYTES ? STEP_BYTES : sizeof(tv_lanes);
        if (step == STEP_BYTES) {
            for (size_t i = 0; i < STEP_BYTES; i += sizeof(tv_lanes))
                candidates |= (uint64_t)tv_lanes_bits(compare(probe, at + i)) << i;
        } else {
            candidates = tv_lanes_bits(compare(probe, at));
        }
        for (; candidates; candidates &= candidates - 1) {
            const char *const start = at + __builtin_ctzll(candidates);
            if (start <= last && memcmp(start, wanted.data, wanted.size) == 0) return start;
        }
        at += step;
    }
    return NULL;
}

static const char *end_of(const tv_str *text)
{
    return text->pointer + tv_str_size(text);
}

/* Texts that follow one another in memory, as those of a page do, are searched as one. */
static size_t count_adjacent(const tv_str *texts, size_t n_texts)
{
    size_t count = 1;
    while (count < n_texts && tv_str_is_long(&texts[count]) &&
           (uintptr_t)texts[count].pointer - (uintptr_t)end_of(&texts[count - 1]) <= MAX_GAP_BYTES)
        count++;
    return count;
}

static void search_adjacent(const struct probe *probe, struct tv_span wanted, const tv_str *texts,
                            size_t n_texts, uint8_t *found)
{
    if ((size_t)(end_of(&texts[n_texts - 1]) - texts->pointer) < wanted.size) return;
    const char *const last = end_of(&texts[n_texts - 1]) - wanted.size;
    size_t row = 0;
    for (const char *at = texts->pointer; (at = find(probe, wanted, at, last));) {
        while (end_of(&texts[row]) <= at)
            row++;
        found[row] = at >= texts[row].pointer && at + wanted.size <= end_of(&texts[row]);
        at = found[row] ? end_of(&texts[row]) : at + 1;
    }
}

void tv_search_texts(const tv_str *texts, size_t n_texts, struct tv_span wanted, uint8_t *found)
{
    const struct probe probe = probe_for(wanted);
    memset(found, 0, n_texts);
    for (size_t i = 0, count = 0; i < n_texts; i += count) {
        const size_t size = tv_str_size(&texts[i]);
        count = tv_str_is_long(&texts[i]) ? count_adjacent(texts + i, n_texts - i) : 1;
        if (tv_str_is_long(&texts[i]))
            search_adjacent(&probe, wanted, texts + i, count, found + i);
        else if (size >= wanted.size)
            found[i] = find(&probe, wanted, texts[i].bytes, texts[i].bytes + size - wanted.size) != NULL;
    }
}

const struct tv_span *tv_rarest_text(const struct tv_required_texts *required, const tv_str *texts,
                                     size_t n_texts)
{
    const struct tv_span *rarest = NULL;
    const size_t n_tried = TV_MIN(n_texts, SAMPLED_TEXTS);
    size_t fewest = n_tried * 3 / 4;
    for (const struct tv_span *piece = required->at; piece < required->at + required->count; piece++) {
        uint8_t found[SAMPLED_TEXTS];
        tv_search_texts(texts, n_tried, *piece, found);
        size_t n_found = 0;
        for (size_t i = 0; i < n_tried; i++)
            n_found += found[i];
        if (n_found > fewest) continue;
        fewest = n_found;
        rarest = piece;
    }
    return rarest;
}

static void require(struct tv_required_texts *required, const char *start, const char *end)
{
    if (end - start >= LEAST_REQUIRED_BYTES && required->count < TV_COUNT(required->at))
        required->at[required->count++] = (struct tv_span){start, (size_t)(end - start)};
}

/* Past a class without classes, escapes or a leading ] in it; NULL for any other. */
static const char *skip_class(const char *at, const char *end)
{
    const char *const first = at + 1 + (at + 1 < end && at[1] == '^');
    for (at = first; at < end && *at != '[' && *at != '\\'; at++)
        if (*at == ']') return at > first ? at + 1 : NULL;
    return NULL;
}

/* Only text outside groups counts. Options, verbs, counted repeats and all but the simplest escapes change
 * what follows them, so a pattern that has any gives nothing. */
struct tv_required_texts tv_regex_required_texts(struct tv_span pattern)
{
    const struct tv_required_texts none = {0};
    const char *const end = pattern.data + pattern.size, *start = pattern.data;
    struct tv_required_texts required = {0};
    size_t depth = 0;
    for (const char *at = start; at < end;) {
        const char sign = *at, after = (char)(at + 1 < end ? at[1] : 0);
        if (sign == '\0' || sign == '{' || (sign == '|' && depth == 0) ||
            (sign == '(' && (after == '*' || (after == '?' && (at + 2 == end || at[2] != ':')))) ||
            (sign == '\\' && (after == '\0' || !strchr("dDwWsSbB\\^$.[]|()?*+{}/-", after))))
            return none;
        if (!strchr("\\^$.[|()?*+", sign)) {
            at++;
            continue;
        }
        const char *stop = at;
        if ((sign == '?' || sign == '*' || sign == '+') && stop > start)
            while (--stop > start && tv_utf8_continues(*stop)) {
            }
        if (depth == 0) require(&required, start, stop);
        depth += (size_t)(sign == '(') - (sign == ')');
        start = at = sign == '[' ? skip_class(at, end) : at + 1 + (sign == '\\');
        if (!at) return none;
    }
    require(&required, start, end);
    return required;
}

struct tv_required_texts tv_like_required_texts(struct tv_span pattern, char escape)
{
    const char *const end = pattern.data + pattern.size, *start = pattern.data;
    struct tv_required_texts required = {0};
    for (const char *at = start; at <= end; at++) {
        if (at < end && *at != '%' && *at != '_' && *at != escape) continue;
        require(&required, start, at);
        start = at + 1;
    }
    return required;
}
