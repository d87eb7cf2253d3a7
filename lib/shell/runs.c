#include "shell/runs.h"

#include "base/list.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct tv_edit {
    struct tv_edit *next;
    struct tv_text_span span;
    const char *text;
};

static const char *doubt_command(const struct tv_shell_command *command)
{
    static const char *const definers[] = {"alias", "source", ".", "eval", "enable", "hash"};
    for (size_t i = 0; i < TV_COUNT(definers); i++)
        if (strcmp(tv_shell_command_name(command), definers[i]) == 0)
            return "it could give a tool's name another meaning";
    return NULL;
}

/* Some reports of tv-audit read no table, but run a pipeline of their own. */
static bool watches_stages(const struct tv_shell_command *command)
{
    static const char *const reports[] = {"verify", "why", "why-not", "graph"};
    if (strcmp(tv_shell_command_name(command), "tv-audit") != 0) return false;
    const struct tv_shell_word *const report = command->words->next;
    for (size_t i = 0; report && report->literal && i < TV_COUNT(reports); i++)
        if (strcmp(report->literal, reports[i]) == 0) return false;
    return true;
}

const char *tv_script_doubt(const struct tv_script *script)
{
    static const char exported[] = "BASH_FUNC_tv-";
    if (script->defines_tool) return "it has a function named like a tool";
    for (char *const *variable = environ; *variable; variable++)
        if (strncmp(*variable, exported, sizeof exported - 1) == 0) return "a function is named like a tool";
    if (getenv("BASH_ENV")) return "BASH_ENV could give a tool's name another meaning";
    if (strstr(script->text, "PIPESTATUS")) return "it looks at the status of each stage";
    for (const struct tv_shell_pipeline *pipeline = script->pipelines; pipeline; pipeline = pipeline->next)
        for (const struct tv_shell_command *command = pipeline->commands; command; command = command->next) {
            if (watches_stages(command)) return "tv-audit reports on the stages as they are written";
            if (doubt_command(command)) return doubt_command(command);
        }
    return NULL;
}

static bool has_span(struct tv_text_span span)
{
    return span.end > span.start;
}

static bool is_verb(const struct tv_script *script, const struct tv_shell_command *command)
{
    return command->simple && (script->keeps_receipts || !has_span(command->messages)) &&
           tv_verb_named(tv_shell_command_name(command));
}

static bool is_all_verbs(const struct tv_script *script, const struct tv_shell_pipeline *side)
{
    for (const struct tv_shell_command *command = side->commands; command; command = command->next)
        if (!is_verb(script, command) || command->input || command->output || has_span(command->messages))
            return false;
    return true;
}

static bool absorb_sides(const struct tv_script *script, const struct tv_shell_command *command)
{
    bool any = false;
    for (const struct tv_shell_word *word = command->words; word; word = word->next) {
        if (!word->side || !is_all_verbs(script, word->side)) continue;
        word->side->absorbed = any = true;
        for (const struct tv_shell_command *inner = word->side->commands; inner; inner = inner->next)
            absorb_sides(script, inner);
    }
    return any;
}

/* Whether one redirection of standard error can stand for both. Either may be empty. */
static bool messages_agree(const char *text, struct tv_text_span a, struct tv_text_span b)
{
    return !has_span(a) || !has_span(b) ||
           (a.end - a.start == b.end - b.start &&
            memcmp(text + a.start, text + b.start, a.end - a.start) == 0);
}

/* Returns the command after the run. */
static const struct tv_shell_command *extend_run(const struct tv_script *script, struct tv_run *run)
{
    struct tv_text_span messages = {0};
    for (const struct tv_shell_command *command = run->first;; command = command->next) {
        run->n_commands++;
        run->span = (struct tv_text_span){run->first->span.start, command->span.end};
        run->has_sides |= absorb_sides(script, command);
        if (has_span(command->messages)) messages = command->messages;
        const bool pipes_messages = has_span(messages) && script->text[messages.start + 2] == '&';
        const struct tv_shell_command *const next = command->next;
        if (!next || command->output || pipes_messages || next->input || !is_verb(script, next) ||
            !messages_agree(script->text, messages, next->messages))
            return next;
    }
}

/* A `tee` whose one file can be written first and read back afterwards. */
static bool is_plain_tee(const struct tv_shell_command *command)
{
    if (!command || !command->simple || command->input || strcmp(tv_shell_command_name(command), "tee") != 0)
        return false;
    const struct tv_shell_word *const file = command->words->next;
    struct stat info;
    return command->words->span.start == command->span.start && file && !file->next && file->literal &&
           *file->literal != '-' && strncmp(file->literal, "/dev/", strlen("/dev/")) != 0 &&
           (stat(file->literal, &info) != 0 || S_ISREG(info.st_mode));
}

/* Only a run that comes to an end can go first: one that reads no other program, and is not live. */
static const struct tv_shell_command *find_tee(const struct tv_script *script, const struct tv_run *run)
{
    const struct tv_shell_command *last = run->first;
    for (size_t i = 1; i < run->n_commands; i++)
        last = last->next;
    const bool ends =
        (run->n_before == 0 || run->teed_from) &&
        !memmem(script->text + run->span.start, run->span.end - run->span.start, "--live", strlen("--live"));
    return script->keeps_receipts && ends && !last->output && is_plain_tee(last->next) ? last->next : NULL;
}

tv_status tv_script_runs(struct tv_arena *arena, struct tv_script *script, struct tv_run **out,
                         struct tv_error *err)
{
    *out = NULL;
    bool comes_first = true;
    for (const struct tv_shell_pipeline *pipeline = script->pipelines; pipeline; pipeline = pipeline->next) {
        if (pipeline->absorbed) continue;
        size_t n_before = 0;
        struct tv_run *previous = NULL;
        for (const struct tv_shell_command *command = pipeline->commands; command;) {
            if (!is_verb(script, command)) {
                command = command->next;
                n_before++;
                continue;
            }
            struct tv_run *const run = *out = TV_NEW(arena, struct tv_run);
            TV_NEED(run, err);
            *run = (struct tv_run){.first = command, .n_before = n_before, .comes_first = comes_first};
            const struct tv_shell_command *const tee = previous ? previous->tee : NULL;
            if (tee && tee->next == command && tee->span.end == tee->words->next->span.end && !tee->output &&
                !command->input) {
                run->teed_from = tee;
                previous->is_read_back = true;
            }
            command = extend_run(script, run);
            run->tee = find_tee(script, run);
            previous = run;
            n_before += run->n_commands;
            out = &run->next;
        }
        comes_first &= strcmp(tv_shell_command_name(pipeline->commands), "set") == 0;
    }
    return TV_OK;
}

/* The list is kept with the last edit first, since most come in the order of the text. */
tv_status tv_edits_add(struct tv_arena *arena, struct tv_edits *edits, struct tv_text_span span,
                       const char *text, struct tv_error *err)
{
    struct tv_edit *const edit = TV_NEW(arena, struct tv_edit), **place = &edits->first;
    TV_NEED(edit && text, err);
    while (*place && (*place)->span.start > span.start)
        place = &(*place)->next;
    *edit = (struct tv_edit){.next = *place, .span = span, .text = text};
    *place = edit;
    return TV_OK;
}

void tv_edits_apply(struct tv_bytes *out, const char *text, const struct tv_edits *edits)
{
    size_t end = strlen(text), size = end;
    for (const struct tv_edit *edit = edits->first; edit; edit = edit->next)
        size += strlen(edit->text) - (edit->span.end - edit->span.start);
    char *const space = tv_bytes_reserve(out, size);
    if (!space) return;
    out->size += size;
    for (const struct tv_edit *edit = edits->first; edit; end = edit->span.start, edit = edit->next) {
        const size_t n_kept = end - edit->span.end, n_new = strlen(edit->text);
        size -= n_new + n_kept;
        memcpy(mempcpy(space + size, edit->text, n_new), text + edit->span.end, n_kept);
    }
    memcpy(space, text, end);
}

struct fuser {
    struct tv_arena *arena;
    const char *text;
    const char *mark;
    struct tv_edits *edits;
    struct tv_error *err;
};

static const char pipe_suffix[] = "", open_suffix[] = "-open", close_suffix[] = "-close",
                  globs_suffix[] = "-globs";

static tv_status put_mark(const struct fuser *fuser, size_t start, size_t end, const char *suffix)
{
    TV_AUTO_BYTES struct tv_bytes word = {0};
    tv_bytes_printf(&word, " %s%s ", fuser->mark, suffix);
    for (size_t i = start; i < end; i++)
        if (fuser->text[i] == '\n') tv_bytes_add_text(&word, "\\\n");
    return tv_edits_add(fuser->arena, fuser->edits, (struct tv_text_span){start, end},
                        tv_bytes_keep(&word, fuser->arena), fuser->err);
}

/* Sets *end to the end of the last of so many commands, or of all if there are fewer. */
static tv_status mark_commands(const struct fuser *fuser, const struct tv_shell_command *command,
                               size_t n_commands, size_t *end)
{
    for (size_t i = 0; command && i < n_commands; i++, command = command->next) {
        if (i > 0) TV_TRY(put_mark(fuser, *end, command->span.start, pipe_suffix));
        for (const struct tv_shell_word *word = command->words; word; word = word->next) {
            if (!word->side || !word->side->absorbed) continue;
            TV_TRY(put_mark(fuser, word->span.start, word->side->commands->span.start, open_suffix));
            TV_TRY(mark_commands(fuser, word->side->commands, SIZE_MAX, end));
            TV_TRY(put_mark(fuser, *end, word->span.end, close_suffix));
        }
        *end = command->span.end;
    }
    return TV_OK;
}

static void add_span(struct tv_bytes *out, const char *text, struct tv_text_span span)
{
    tv_bytes_add(out, text + span.start, span.end - span.start);
}

/* Appends the words that hold a glob, but for any that a second expansion would run a command for. */
static void add_globs(struct tv_bytes *out, const char *text, const struct tv_shell_command *command,
                      size_t n_commands)
{
    for (size_t i = 0; command && i < n_commands; i++, command = command->next)
        for (const struct tv_shell_word *word = command->words; word; word = word->next) {
            if (word->side && word->side->absorbed) add_globs(out, text, word->side->commands, SIZE_MAX);
            if (!word->has_wildcard ||
                strcspn(text + word->span.start, "(`\n") < word->span.end - word->span.start)
                continue;
            tv_bytes_add_char(out, ' ');
            add_span(out, text, word->span);
        }
}

/* In place of `RUN | tee FILE | NEXT`, RUN writes the file and holds the pipe open until it ends, and NEXT
 * then reads the file. Both so have files for their receipts, and the pipeline keeps its statuses. */
#define HOLD_PIPE " 9>&1 > "
#define AWAIT_FILE "{ read -r _ || :; "

static tv_status replace_tee(const struct fuser *fuser, const struct tv_run *run)
{
    const struct tv_text_span file = run->tee->words->next->span;
    TV_AUTO_BYTES struct tv_bytes text = {0};
    if (!run->is_read_back) {
        tv_bytes_add_text(&text, AWAIT_FILE "cat < ");
        tv_shell_quote(&text, run->tee->words->next->literal);
        tv_bytes_add_text(&text, "; } ");
        add_span(&text, fuser->text, (struct tv_text_span){run->tee->words->span.end, file.start});
    }
    const size_t end = run->is_read_back ? run->tee->next->span.start : file.end;
    for (size_t i = run->is_read_back ? run->tee->span.start : file.start; i < end; i++)
        if (fuser->text[i] == '\n') tv_bytes_add_text(&text, "\\\n");
    return tv_edits_add(fuser->arena, fuser->edits, (struct tv_text_span){run->tee->span.start, end},
                        tv_bytes_keep(&text, fuser->arena), fuser->err);
}

static void add_ending(struct tv_bytes *out, const struct tv_script *script, const struct tv_run *run,
                       const char *mark, bool subshell)
{
    TV_AUTO_BYTES struct tv_bytes globs = {0};
    if (script->keeps_receipts) add_globs(&globs, script->text, run->first, run->n_commands);
    out->failed |= globs.failed;
    if (globs.size > 0)
        tv_bytes_printf(out, " %s%s \"$(set -f +x; builtin printf '%%s\\n'%.*s)\"", mark, globs_suffix,
                        (int)globs.size, globs.data);
    if (subshell) tv_bytes_add_text(out, " )");
    if (run->teed_from) {
        tv_bytes_add_text(out, " < ");
        tv_shell_quote(out, run->teed_from->words->next->literal);
    }
    if (run->tee) {
        tv_bytes_add_text(out, HOLD_PIPE);
        tv_shell_quote(out, run->tee->words->next->literal);
    }
    if (run->teed_from) tv_bytes_add_text(out, "; }");
}

tv_status tv_run_fuse(struct tv_arena *arena, const struct tv_script *script, const struct tv_run *run,
                      const char *opening, const char *mark, struct tv_edits *edits, struct tv_error *err)
{
    const struct fuser fuser = {arena, script->text, mark, edits, err};
    /* The stages of a pipeline are expanded in subshells, where $((i++)) leaves no trace. */
    const bool subshell = run->n_before > 0 || run->first->next;
    size_t end = run->span.start;
    TV_TRY(tv_edits_add(
        arena, edits, (struct tv_text_span){end, end},
        tv_arena_printf(arena, "%s%s%s ", run->teed_from ? AWAIT_FILE : "", subshell ? " ( " : "", opening),
        err));
    TV_TRY(mark_commands(&fuser, run->first, run->n_commands, &end));
    TV_AUTO_BYTES struct tv_bytes ending = {0};
    add_ending(&ending, script, run, mark, subshell);
    TV_TRY(tv_edits_add(arena, edits, (struct tv_text_span){end, end}, tv_bytes_keep(&ending, arena), err));
    return run->tee ? replace_tee(&fuser, run) : TV_OK;
}

void tv_pipeline_print_marked(struct tv_bytes *out, const struct tv_pipeline *pipeline, const char *mark)
{
    for (size_t i = 0; i < pipeline->n_stages; i++) {
        const struct tv_stage *const stage = &pipeline->stages[i];
        if (i > 0) tv_bytes_printf(out, " %s%s ", mark, pipe_suffix);
        tv_bytes_add_text(out, stage->verb->command.name);
        for (size_t w = 0; w < stage->words.count; w++) {
            tv_bytes_add_char(out, ' ');
            if (!stage->sides[w]) {
                tv_shell_quote(out, stage->words.at[w]);
                continue;
            }
            tv_bytes_printf(out, "%s%s ", mark, open_suffix);
            tv_pipeline_print_marked(out, stage->sides[w], mark);
            tv_bytes_printf(out, " %s%s", mark, close_suffix);
        }
    }
}

struct word_reader {
    struct tv_arena *arena;
    const char *mark;
    const char **at;
    const char **end;
    struct tv_error *err;
};

static bool is_mark(const struct word_reader *reader, const char *word, const char *suffix)
{
    const size_t length = strlen(reader->mark);
    return strncmp(word, reader->mark, length) == 0 && strcmp(word + length, suffix) == 0;
}

/* Counts up to the mark that closes the pipeline, or to a pipe if that is not the thing counted. A side
 * counts as one word. */
static size_t count_ahead(const struct word_reader *reader, bool pipes)
{
    size_t count = 0, depth = 0;
    for (const char **word = reader->at; word < reader->end; word++) {
        const bool closes = is_mark(reader, *word, close_suffix),
                   is_pipe = is_mark(reader, *word, pipe_suffix);
        if (depth == 0 && (closes || (is_pipe && !pipes))) break;
        count += depth == 0 && is_pipe == pipes;
        depth = depth + is_mark(reader, *word, open_suffix) - closes;
    }
    return count;
}

static tv_status read_stages(struct word_reader *reader, size_t depth, struct tv_pipeline *out)
{
    *out = (struct tv_pipeline){.n_stages = count_ahead(reader, true) + 1};
    out->stages = tv_arena_array(reader->arena, out->n_stages, sizeof *out->stages);
    TV_NEED(out->stages, reader->err);
    for (struct tv_stage *stage = out->stages; stage < out->stages + out->n_stages; stage++) {
        stage->verb = reader->at < reader->end ? tv_verb_named(*reader->at++) : NULL;
        if (!stage->verb || depth > TV_SHELL_MAX_DEPTH)
            return tv_fail(reader->err, TV_ERR_USAGE, "the words after --stages are not a pipeline of verbs");
        stage->words.count = count_ahead(reader, false);
        stage->words.at = tv_arena_array(reader->arena, stage->words.count, sizeof(char *));
        stage->sides = tv_arena_array(reader->arena, stage->words.count, sizeof(struct tv_pipeline *));
        TV_NEED(stage->words.at && stage->sides, reader->err);
        for (size_t w = 0; w < stage->words.count; w++) {
            stage->words.at[w] = *reader->at++;
            if (!is_mark(reader, stage->words.at[w], open_suffix)) continue;
            stage->sides[w] = TV_NEW(reader->arena, struct tv_pipeline);
            TV_NEED(stage->sides[w], reader->err);
            TV_TRY(read_stages(reader, depth + 1, stage->sides[w]));
        }
        if (reader->at < reader->end) reader->at++;
    }
    return TV_OK;
}

tv_status tv_pipeline_from_words(struct tv_arena *arena, struct tv_strings words, const char *mark,
                                 struct tv_pipeline *out, struct tv_error *err)
{
    struct word_reader reader = {arena, mark, words.at, TV_END(words), err};
    const bool has_globs = words.count >= 2 && is_mark(&reader, words.at[words.count - 2], globs_suffix);
    if (has_globs) reader.end -= 2;
    TV_TRY(read_stages(&reader, 0, out));
    if (has_globs) out->globs = words.at[words.count - 1];
    return TV_OK;
}
