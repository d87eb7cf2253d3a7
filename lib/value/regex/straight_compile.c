/* Turns a pattern into steps. What a class of characters holds is asked of PCRE2. */
#include "base/memory.h"
#include "value/regex/regex.h"
#include "value/regex/straight.h"

#include <ctype.h>
#include <stdlib.h>

#define MAX_STEPS 512

/* Its functions give TV_ENOUGH where the pattern is beyond the steps. */
struct compiler {
    const char *at;
    struct tv_straight_step *steps;
    size_t n_steps;
    size_t n_groups;
    struct tv_error *err;
};

static tv_status give_up(const struct compiler *compiler)
{
    return tv_signal(compiler->err, TV_ENOUGH);
}

static tv_status add_step(struct compiler *compiler, enum tv_straight_kind kind, size_t target)
{
    if (compiler->n_steps == MAX_STEPS) return give_up(compiler);
    compiler->steps[compiler->n_steps++] = (struct tv_straight_step){.kind = kind, .target = target};
    return TV_OK;
}

/* A jump to the next step, which holds a place, and is left out unless it becomes something else. */
static tv_status add_spare_step(struct compiler *compiler)
{
    return add_step(compiler, TV_STEP_JUMP, compiler->n_steps + 1);
}

static bool take(struct compiler *compiler, const char *text)
{
    const bool is_next = strncmp(compiler->at, text, strlen(text)) == 0;
    if (is_next) compiler->at += strlen(text);
    return is_next;
}

/* The length of a part that takes one character, or 0. */
static size_t measure_atom(const char *at)
{
    if (*at == '\\') return at[1] && (ispunct((uint8_t)at[1]) || strchr("dDsSwWht ", at[1])) ? 2 : 0;
    if (*at != '[') return (uint8_t)*at < TV_STRAIGHT_END && !strchr("?*+{", *at);
    size_t size = 1 + (at[1] == '^');
    for (bool is_first = true; is_first || at[size] != ']'; is_first = false) {
        const size_t length = at[size] == '\\' ? measure_atom(at + size) : at[size] && at[size] != '[';
        if (length == 0) return 0;
        size += length;
    }
    return size + 1;
}

static tv_status find_members(struct tv_span atom, bool *members, struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    const struct tv_regex *regex = NULL;
    struct tv_matcher *matcher = NULL;
    TV_TRY(tv_regex_compile(&arena, atom, TV_AT_BOTH, false, &regex, err));
    TV_TRY(tv_matcher_new(&arena, regex, &matcher, err));
    for (size_t byte = 0; byte < TV_STRAIGHT_END; byte++) {
        const char text[2 * sizeof(tv_str)] = {(char)byte};
        tv_matcher_start(matcher, (struct tv_span){text, 1});
        const int verdict = tv_matcher_find(matcher, 0);
        TV_NEED(verdict >= 0, err);
        members[byte] = verdict > 0;
    }
    return TV_OK;
}

static size_t take_count(struct compiler *compiler, size_t otherwise)
{
    if (!isdigit((uint8_t)*compiler->at)) return otherwise;
    char *end = NULL;
    const size_t count = strtoul(compiler->at, &end, 10);
    compiler->at = end;
    return count;
}

static tv_status take_repeat(struct compiler *compiler, struct tv_straight_step *run)
{
    const char sign = *compiler->at;
    run->min = sign != '*' && sign != '?';
    run->max = sign == '*' || sign == '+' ? SIZE_MAX : 1;
    if (!sign || !strchr("?*+{", sign)) return TV_OK;
    compiler->at++;
    if (sign == '{') {
        run->min = take_count(compiler, SIZE_MAX);
        run->max = take(compiler, ",") ? take_count(compiler, SIZE_MAX) : run->min;
        if (run->min == SIZE_MAX || !take(compiler, "}")) return give_up(compiler);
    }
    run->greed = take(compiler, "?") ? TV_LAZY : take(compiler, "+") ? TV_POSSESSIVE : TV_GREEDY;
    return TV_OK;
}

static tv_status add_atom(struct compiler *compiler)
{
    const struct tv_span atom = {compiler->at, measure_atom(compiler->at)};
    if (atom.size == 0) return give_up(compiler);
    compiler->at += atom.size;
    const bool is_literal =
        atom.data[0] == '\\' ? !isalpha((uint8_t)atom.data[1]) : !strchr(".[", atom.data[0]);
    if (!is_literal || (*compiler->at && strchr("?*+{", *compiler->at))) {
        TV_TRY(add_step(compiler, TV_STEP_RUN, 0));
        struct tv_straight_step *const run = &compiler->steps[compiler->n_steps - 1];
        TV_TRY(take_repeat(compiler, run));
        return find_members(atom, run->takes, compiler->err);
    }
    const struct tv_straight_step *const last = &compiler->steps[compiler->n_steps - 1];
    if (last->kind != TV_STEP_LITERAL || last->min == sizeof last->literal)
        TV_TRY(add_step(compiler, TV_STEP_LITERAL, 0));
    struct tv_straight_step *const step = &compiler->steps[compiler->n_steps - 1];
    step->literal |= (uint64_t)(uint8_t)atom.data[atom.size - 1] << 8 * step->min++;
    return TV_OK;
}

static tv_status add_choice(struct compiler *compiler);

static tv_status add_group(struct compiler *compiler)
{
    const bool captures = !take(compiler, "?:");
    if (captures && (take(compiler, "?<") || take(compiler, "?P<"))) {
        if (strchr("=!*", *compiler->at)) return give_up(compiler);
        compiler->at = strchr(compiler->at, '>') + 1;
    }
    const size_t start = compiler->n_steps, group = compiler->n_groups += captures;
    TV_TRY(add_spare_step(compiler));
    if (captures) TV_TRY(add_step(compiler, TV_STEP_MARK, 2 * group));
    TV_TRY(add_choice(compiler));
    compiler->at++;
    if (captures) TV_TRY(add_step(compiler, TV_STEP_MARK, 2 * group + 1));
    if (take(compiler, "?"))
        compiler->steps[start] =
            (struct tv_straight_step){.kind = TV_STEP_BRANCH, .target = compiler->n_steps};
    return add_spare_step(compiler);
}

/* Any other kind of group, and any other repeat of one, starts with a sign that is no atom. */
static tv_status add_choice(struct compiler *compiler)
{
    const size_t start = compiler->n_steps;
    TV_TRY(add_spare_step(compiler));
    while (*compiler->at && !strchr("|)", *compiler->at))
        TV_TRY(take(compiler, "(")   ? add_group(compiler)
               : take(compiler, "^") ? add_step(compiler, TV_STEP_AT_START, 0)
               : take(compiler, "$") ? add_step(compiler, TV_STEP_AT_END, 0)
                                     : add_atom(compiler));
    if (!take(compiler, "|")) return TV_OK;
    const size_t jump = compiler->n_steps;
    TV_TRY(add_spare_step(compiler));
    compiler->steps[start] = (struct tv_straight_step){.kind = TV_STEP_BRANCH, .target = compiler->n_steps};
    TV_TRY(add_choice(compiler));
    compiler->steps[jump].target = compiler->n_steps;
    return TV_OK;
}

static void drop_spare_steps(struct compiler *compiler)
{
    struct tv_straight_step *const steps = compiler->steps;
    size_t places[MAX_STEPS], count = 0;
    for (size_t i = 0; i < compiler->n_steps; i++) {
        places[i] = count;
        if (steps[i].kind != TV_STEP_JUMP || steps[i].target != i + 1) steps[count++] = steps[i];
    }
    for (size_t i = 0; i < count; i++)
        if (steps[i].kind == TV_STEP_JUMP || steps[i].kind == TV_STEP_BRANCH)
            steps[i].target = places[steps[i].target];
    compiler->n_steps = count;
}

/* The later steps have theirs. */
static bool may_start(const struct tv_straight_step *steps, const struct tv_straight_step *step, size_t byte)
{
    switch (step->kind) {
    case TV_STEP_LITERAL:
        return byte == (uint8_t)step->literal;
    case TV_STEP_RUN:
        return (byte < TV_STRAIGHT_END && step->takes[byte]) || (step->min == 0 && step[1].may_start[byte]);
    case TV_STEP_BRANCH:
        return step[1].may_start[byte] || steps[step->target].may_start[byte];
    case TV_STEP_JUMP:
        return steps[step->target].may_start[byte];
    case TV_STEP_AT_END:
        return byte == TV_STRAIGHT_END || byte == '\r' || byte == '\n';
    case TV_STEP_MARK:
    case TV_STEP_AT_START:
        return step[1].may_start[byte];
    case TV_STEP_MATCH:
        break;
    }
    return true;
}

/* A lazy run ends where the rest may start. */
static void find_ranges(struct tv_straight_step *run)
{
    for (size_t byte = 0; byte < TV_STRAIGHT_END; byte++)
        run->takes_more[byte] = run->takes[byte] && !(run->greed == TV_LAZY && run[1].may_start[byte]);
    size_t firsts[2] = {0}, spans[2] = {0};
    for (size_t first = 0, end = 0; first < TV_STRAIGHT_END; first = ++end) {
        while (end < TV_STRAIGHT_END && run->takes_more[end])
            end++;
        const size_t shorter = spans[1] < spans[0];
        if (end - first <= spans[shorter]) continue;
        firsts[shorter] = first;
        spans[shorter] = end - first;
    }
    for (size_t i = 0; i < TV_COUNT(spans); i++) {
        run->shifts[i] += (uint8_t)(0x80 - firsts[i]);
        run->limits[i] += (int8_t)((int)spans[i] + INT8_MIN);
    }
}

tv_status tv_straight_compile(struct tv_arena *arena, const char *pattern,
                              const struct tv_straight_step **out, struct tv_error *err)
{
    TV_AUTO_FREE struct tv_straight_step *steps = tv_alloc(MAX_STEPS, sizeof *steps);
    TV_NEED(steps, err);
    struct compiler compiler = {.at = pattern, .steps = steps, .err = err};
    tv_status status = add_choice(&compiler);
    if (status == TV_OK) status = add_step(&compiler, TV_STEP_MATCH, 0);
    *out = NULL;
    if (status != TV_OK) return status == TV_ERR_MEMORY ? status : TV_OK;
    drop_spare_steps(&compiler);
    for (size_t i = compiler.n_steps; i-- > 0;) {
        for (size_t byte = 0; byte <= TV_STRAIGHT_END; byte++)
            steps[i].may_start[byte] = may_start(steps, &steps[i], byte);
        if (steps[i].kind == TV_STEP_RUN) find_ranges(&steps[i]);
    }
    TV_NEED(*out = tv_arena_copy(arena, steps, compiler.n_steps, sizeof *steps), err);
    return TV_OK;
}
