/* Plans as tv-* commands that a person can read and paste. Commands know columns by name, so the speller
 * follows what the stream between them holds, and chooses names that do not clash. */
#ifndef TV_PLAN_SPELL_H
#define TV_PLAN_SPELL_H

#include "base/shell_word.h"
#include "plan/plan.h"

bool tv_node_has_spelling(const struct tv_node *node);

/* Appends a pipeline, without a newline, whose stream is the plan's table. If `settings` is not NULL, each
 * command ends with settings[stage - 1] of its node. A scan of stage 0 is what an earlier command pipes in.
 * What no command can say is TV_ERR_UNSUPPORTED. */
TV_MUST_CHECK tv_status tv_plan_spell(struct tv_bytes *out, struct tv_plan *plan, const struct tv_node *root,
                                      const char *const *settings, struct tv_error *err);

/* The rest is for the `spell` of a class. A lack of memory sets out->failed. */

struct tv_speller {
    struct tv_bytes *out;
    struct tv_plan *plan;
    const struct tv_schema *stream; /* its columns so far, which may be more than the plan needs; or NULL */
    const char *problem;            /* what no command can say */

    const char *const *settings;
    struct tv_bytes word;            /* the one being written */
    const struct tv_node *command;   /* the node whose command is being written */
    struct tv_strings arguments;     /* that it needs, each as NAME=VALUE */
    struct tv_schema made;           /* the columns that it has named */
    const struct tv_node *scan;      /* whose tv-read is not written yet, since it may take on more */
    const struct tv_expr *where;     /* for that */
    const struct tv_schema *columns; /* likewise */
    bool is_piped;                   /* a command comes before the next one */
    bool is_side;
};

/* How a command may get a file that its own stage reads. */
enum tv_spell_input {
    TV_BY_PIPE,
    TV_BY_OPTION,      /* by -i, if it needs every column */
    TV_BY_OPTION_ONLY, /* by -i in any case, since it parses only the columns that it names */
};

void tv_spell_node(struct tv_speller *speller, const struct tv_node *node);
/* Spells the node's first input, and starts its command. */
void tv_spell_command(struct tv_speller *speller, const struct tv_node *node, const char *name,
                      enum tv_spell_input how);
/* Starts a command on the stream as it is. */
void tv_spell_next(struct tv_speller *speller, const struct tv_node *node, const char *name);
/* Adds whatever command leaves exactly these columns, under these names. */
void tv_spell_columns(struct tv_speller *speller, const struct tv_node *node, const struct tv_schema *wanted);
/* Adds an operand for another input, and gives its stream. */
const struct tv_schema *tv_spell_side(struct tv_speller *speller, const struct tv_node *node, size_t input);

/* These append to the word. */
/* NAME=EXPR, or a bare name where that says the same. `beside` has the columns that it must differ from, and
 * gains its own. With `is_read`, later terms name it, so it differs from the stream's too. */
void tv_spell_term(struct tv_speller *speller, const struct tv_term *term, bool is_read, bool may_be_bare,
                   struct tv_schema *beside);
/* Ends the word, as an operand or as the value of an option. */
void tv_spell_word(struct tv_speller *speller, const char *option);

void tv_spell_operand(struct tv_speller *speller, const char *text);
void tv_spell_condition(struct tv_speller *speller, const char *option, const struct tv_expr *condition);
/* --by, if there are keys. */
void tv_spell_keys(struct tv_speller *speller, struct tv_terms keys);
/* A key to sort or join by. */
void tv_spell_key(struct tv_speller *speller, const struct tv_term *key);
void tv_spell_flag(struct tv_speller *speller, const char *option, bool is_set);
void tv_spell_count(struct tv_speller *speller, const char *option, struct tv_count count);
/* An empty schema that is never NULL, though without memory it has no capacity and the spelling has
 * failed. */
struct tv_schema *tv_spell_schema(struct tv_speller *speller, size_t capacity);
void tv_spell_add(struct tv_schema *schema, const struct tv_field *field);

/* spell_scan.c */

void tv_spell_scan(struct tv_speller *speller, const struct tv_node *scan);
/* Writes the tv-read that is still open, if any. */
void tv_spell_end_scan(struct tv_speller *speller);
/* The path of the open scan, if -i can stand for its whole command, which is then not written; else NULL. */
const char *tv_spell_take_scan(struct tv_speller *speller, const struct tv_node *node,
                               enum tv_spell_input how);
/* Adds the open scan as a file operand, if it is no more than that. */
bool tv_spell_scan_as_operand(struct tv_speller *speller);

#endif
