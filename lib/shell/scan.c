/* Commands, pipelines and lists. Compound commands are not matched up: a keyword such as `do` only starts a
 * new pipeline, and one such as `done` is a command that is not simple. */
#include "shell/scanner.h"

struct tv_here_document {
    struct tv_here_document *next;
    const char *delimiter;
    bool strips_tabs;
};

bool tv_scan_take(struct tv_scanner *scanner, const char *token)
{
    const size_t length = strlen(token);
    if (strncmp(scanner->at, token, length) != 0) return false;
    scanner->at += length;
    return true;
}

tv_status tv_scan_fail(const struct tv_scanner *scanner, const char *problem)
{
    size_t line = 1;
    for (const char *c = scanner->script->text; c < scanner->at; c++)
        line += *c == '\n';
    return tv_fail(scanner->err, TV_ERR_SYNTAX, "%s on line %zu of the commands", problem, line);
}

tv_status tv_scan_descend(struct tv_scanner *scanner)
{
    return ++scanner->depth > TV_SHELL_MAX_DEPTH ? tv_scan_fail(scanner, "brackets nest too deeply") : TV_OK;
}

static void skip_blanks(struct tv_scanner *scanner)
{
    while (tv_scan_take(scanner, " ") || tv_scan_take(scanner, "\t") || tv_scan_take(scanner, "\\\n")) {
    }
    if (*scanner->at == '#') scanner->at += strcspn(scanner->at, "\n");
}

static tv_status skip_here_document(struct tv_scanner *scanner, const struct tv_here_document *document)
{
    for (bool continued = false; *scanner->at;) {
        const char *const line = scanner->at + (document->strips_tabs ? strspn(scanner->at, "\t") : 0);
        const size_t length = strcspn(line, "\n");
        scanner->at = line + length + (line[length] == '\n');
        if (length == strlen(document->delimiter) && memcmp(line, document->delimiter, length) == 0)
            return continued ? tv_scan_fail(scanner, "the end of a here-document is in doubt") : TV_OK;
        continued = length > 0 && line[length - 1] == '\\';
    }
    return tv_scan_fail(scanner, "a here-document never ends");
}

static tv_status skip_lines(struct tv_scanner *scanner)
{
    for (skip_blanks(scanner); tv_scan_take(scanner, "\n"); skip_blanks(scanner))
        for (; scanner->pending; scanner->pending = scanner->pending->next)
            TV_TRY(skip_here_document(scanner, scanner->pending));
    return TV_OK;
}

static bool take_keyword(struct tv_scanner *scanner, const char *keyword)
{
    const char *const start = scanner->at;
    if (tv_scan_take(scanner, keyword) && !tv_scan_at_word(scanner)) return true;
    scanner->at = start;
    return false;
}

/* A keyword that a command follows. */
static bool take_opening_keyword(struct tv_scanner *scanner)
{
    static const char *const keywords[] = {"if", "then", "elif", "else",    "while", "until",
                                           "do", "{",    "!",    "time -p", "time"};
    for (size_t i = 0; i < TV_COUNT(keywords); i++)
        if (take_keyword(scanner, keywords[i])) return true;
    return false;
}

static tv_status expect_here_document(struct tv_scanner *scanner, const char *delimiter, bool strips_tabs)
{
    if (!delimiter) return tv_scan_fail(scanner, "the end of a here-document is in doubt");
    struct tv_here_document **last = &scanner->pending;
    while (*last)
        last = &(*last)->next;
    *last = TV_NEW(scanner->arena, struct tv_here_document);
    TV_NEED(*last, scanner->err);
    **last = (struct tv_here_document){.delimiter = delimiter, .strips_tabs = strips_tabs};
    return TV_OK;
}

/* The operator of the redirection that comes next, or NULL. */
static const char *take_redirection(struct tv_scanner *scanner, bool *numbered)
{
    static const char *const operators[] = {"<<<", "<<-", "<<", "<>", "<&",  "<",
                                            ">>",  ">|",  ">&", ">",  "&>>", "&>"};
    const char *const start = scanner->at;
    scanner->at += strspn(start, "0123456789");
    *numbered = scanner->at != start;
    for (size_t i = 0; i < TV_COUNT(operators) && !tv_scan_at_word(scanner); i++)
        if (tv_scan_take(scanner, operators[i])) return operators[i];
    scanner->at = start;
    return NULL;
}

static tv_status scan_redirection(struct tv_scanner *scanner, const char *arrow, bool numbered,
                                  struct tv_shell_command *command)
{
    const size_t start = command->span.end + strspn(scanner->script->text + command->span.end, " \t");
    const bool moves_messages = strncmp(scanner->script->text + start, "2>", 2) == 0;
    struct tv_shell_word *target;
    skip_blanks(scanner);
    TV_TRY(tv_scan_word(scanner, &target));
    const bool appends = strcmp(arrow, ">>") == 0;
    if (!numbered && !command->input && strcmp(arrow, "<") == 0) {
        command->input = target;
    } else if (!numbered && !command->output && (appends || strcmp(arrow, ">") == 0)) {
        command->output = target;
        command->appends = appends;
    } else if (moves_messages && command->messages.end == 0) {
        command->messages = (struct tv_text_span){start, target->span.end};
    } else {
        command->simple = false;
    }
    if (strncmp(arrow, "<<", 2) != 0 || arrow[2] == '<') return TV_OK;
    return expect_here_document(scanner, target->literal, arrow[2] == '-');
}

/* Words and operators that are no commands, as in `[[ a && b ]]`, through the keyword that ends them. */
static tv_status skip_through(struct tv_scanner *scanner, const char *keyword)
{
    for (;;) {
        struct tv_shell_word *word;
        TV_TRY(skip_lines(scanner));
        if (take_keyword(scanner, keyword)) return TV_OK;
        if (!*scanner->at) return tv_scan_fail(scanner, "a compound command never ends");
        if (tv_scan_at_word(scanner))
            TV_TRY(tv_scan_word(scanner, &word));
        else
            scanner->at++;
    }
}

/* The patterns of one branch of a `case`, unless `esac` comes first. */
static tv_status skip_patterns(struct tv_scanner *scanner)
{
    TV_TRY(skip_lines(scanner));
    struct tv_scanner ahead = *scanner;
    if (take_keyword(&ahead, "esac")) return TV_OK;
    (void)tv_scan_take(scanner, "(");
    do {
        struct tv_shell_word *pattern;
        skip_blanks(scanner);
        TV_TRY(tv_scan_word(scanner, &pattern));
        skip_blanks(scanner);
    } while (tv_scan_take(scanner, "|"));
    return tv_scan_take(scanner, ")") ? TV_OK : tv_scan_fail(scanner, "a pattern of a case is not closed");
}

static void note_function(struct tv_scanner *scanner, const struct tv_shell_word *name)
{
    if (name && name->literal && strncmp(name->literal, "tv-", 3) == 0) scanner->script->defines_tool = true;
}

/* After a `(`: a subshell, arithmetic, or the brackets that define a function. */
static tv_status scan_parenthesis(struct tv_scanner *scanner, struct tv_shell_command *command)
{
    struct tv_shell_pipeline *only;
    command->simple = false;
    note_function(scanner, command->words);
    return *scanner->at == '(' ? tv_scan_brackets(scanner, '(', ')') : tv_scan_nested(scanner, &only);
}

/* Sets *opened if the command is the head of a compound one, whose body follows without a separator. */
static tv_status scan_compound_head(struct tv_scanner *scanner, struct tv_shell_command *command,
                                    bool *opened)
{
    *opened = true;
    if (take_opening_keyword(scanner)) return TV_OK;
    if (take_keyword(scanner, "case")) {
        TV_TRY(skip_through(scanner, "in"));
        return skip_patterns(scanner);
    }
    if (take_keyword(scanner, "function")) {
        struct tv_shell_word *name;
        skip_blanks(scanner);
        TV_TRY(tv_scan_word(scanner, &name));
        note_function(scanner, name);
        return TV_OK;
    }
    *opened = false;
    command->simple = !take_keyword(scanner, "[[");
    return command->simple ? TV_OK : skip_through(scanner, "]]");
}

static tv_status scan_command(struct tv_scanner *scanner, struct tv_shell_command *command)
{
    bool opened;
    command->span.start = tv_scan_offset(scanner);
    TV_TRY(scan_compound_head(scanner, command, &opened));
    for (struct tv_shell_word **next = &command->words; !opened;) {
        bool numbered;
        command->span.end = tv_scan_offset(scanner);
        skip_blanks(scanner);
        const char *const arrow = take_redirection(scanner, &numbered);
        if (arrow) {
            TV_TRY(scan_redirection(scanner, arrow, numbered, command));
        } else if (tv_scan_take(scanner, "(")) {
            TV_TRY(scan_parenthesis(scanner, command));
            opened = command->words != NULL;
        } else if (tv_scan_at_word(scanner)) {
            TV_TRY(tv_scan_word(scanner, next));
            next = &(*next)->next;
        } else {
            break;
        }
    }
    if (opened) command->span.end = tv_scan_offset(scanner);
    return command->span.end > command->span.start ? TV_OK : tv_scan_fail(scanner, "a command is missing");
}

static tv_status scan_pipeline(struct tv_scanner *scanner, struct tv_shell_pipeline **out)
{
    *out = TV_NEW(scanner->arena, struct tv_shell_pipeline);
    TV_NEED(*out, scanner->err);
    *scanner->next_pipeline = *out;
    scanner->next_pipeline = &(*out)->next;
    for (struct tv_shell_command **next = &(*out)->commands;; next = &(*next)->next) {
        struct tv_shell_command *const command = *next = TV_NEW(scanner->arena, struct tv_shell_command);
        TV_NEED(command, scanner->err);
        TV_TRY(scan_command(scanner, command));
        if (strncmp(scanner->at, "||", 2) == 0 || !tv_scan_take(scanner, "|")) return TV_OK;
        const struct tv_here_document *const pending = scanner->pending;
        if (tv_scan_take(scanner, "&")) command->simple = false;
        TV_TRY(skip_lines(scanner));
        if (scanner->pending != pending) command->simple = false; /* a body lies between it and the next */
    }
}

static tv_status scan_list(struct tv_scanner *scanner, struct tv_shell_pipeline **only)
{
    *only = NULL;
    for (bool first = true;; first = false) {
        TV_TRY(skip_lines(scanner));
        if (!*scanner->at || *scanner->at == ')') return TV_OK;
        struct tv_shell_pipeline *pipeline = NULL;
        if (tv_scan_take(scanner, ";;&") || tv_scan_take(scanner, ";;") || tv_scan_take(scanner, ";&"))
            TV_TRY(skip_patterns(scanner));
        else if (!tv_scan_take(scanner, ";") && !tv_scan_take(scanner, "||") &&
                 (scanner->at[1] == '>' || !tv_scan_take(scanner, "&")))
            TV_TRY(scan_pipeline(scanner, &pipeline));
        *only = first ? pipeline : NULL;
    }
}

tv_status tv_scan_nested(struct tv_scanner *scanner, struct tv_shell_pipeline **only)
{
    struct tv_here_document *const outer = scanner->pending;
    scanner->pending = NULL;
    TV_TRY(tv_scan_descend(scanner));
    TV_TRY(scan_list(scanner, only));
    if (scanner->pending) return tv_scan_fail(scanner, "the end of a here-document is in doubt");
    scanner->depth--;
    scanner->pending = outer;
    return tv_scan_take(scanner, ")") ? TV_OK : tv_scan_fail(scanner, "a bracket is never closed");
}

tv_status tv_script_scan(struct tv_arena *arena, const char *text, struct tv_script *out,
                         struct tv_error *err)
{
    *out = (struct tv_script){.text = text};
    struct tv_scanner scanner = {
        .arena = arena, .err = err, .script = out, .at = text, .next_pipeline = &out->pipelines};
    TV_TRY(scan_list(&scanner, &out->only));
    return *scanner.at ? tv_scan_fail(&scanner, "a bracket closes nothing") : TV_OK;
}

const char *tv_shell_command_name(const struct tv_shell_command *command)
{
    return command->words && command->words->literal ? command->words->literal : "";
}
