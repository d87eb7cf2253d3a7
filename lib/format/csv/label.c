#include "format/csv/label.h"

#include "format/text/stamp.h"

#include <utf8proc.h>

#define MAX_LABEL_BYTES 80
#define GAPS " :*()\"_-/"

/* Each word has a space on both sides. */
static const char totals[] =
    " total totals subtotal sum overall summe gesamt gesamtsumme gesamtergebnis insgesamt totale totaal "
    "eindtotaal totalt totaux totales somme suma summa soma razem celkem toplam итого всего 合计 合計 总计 "
    "総計 합계 ";
static const char qualifiers[] =
    " all grand net gross general général geral generale complessivo genel общий of "
    "for in the amount sales ytd q1 q2 q3 q4 h1 h2 % $ € £ usd eur gbp chf ";

/* Writes the words in small letters, as such a list. `out` has room for twice the text, and three more. */
static void list_words(struct tv_text text, char *out)
{
    *out++ = ' ';
    for (size_t at = 0; at < text.size;) {
        utf8proc_int32_t c = 0;
        const utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)text.bytes + at,
                                                       (utf8proc_ssize_t)(text.size - at), &c);
        if (size < 1) break;
        out += utf8proc_encode_char(strchr(GAPS, text.bytes[at]) ? ' ' : utf8proc_tolower(c),
                                    (utf8proc_uint8_t *)out);
        at += (size_t)size;
    }
    memcpy(out, " ", 2);
}

static bool lists(const char *list, struct tv_text word)
{
    for (const char *at = list; (at = memmem(at, strlen(at), word.bytes, word.size)); at++)
        if (at[-1] == ' ' && at[word.size] == ' ') return true;
    return false;
}

static bool is_in_names(struct tv_text word, const struct tv_schema *names)
{
    const bool is_plural = word.size > 1 && word.bytes[word.size - 1] == 's';
    for (size_t i = 0; names && i < names->n_fields; i++) {
        const char *const name = names->fields[i].name;
        char list[2 * MAX_LABEL_BYTES + 3];
        list_words((struct tv_text){name, strnlen(name, MAX_LABEL_BYTES)}, list);
        if (lists(list, word) || (is_plural && lists(list, (struct tv_text){word.bytes, word.size - 1})))
            return true;
    }
    return false;
}

static bool qualifies(struct tv_text word, const struct tv_schema *names)
{
    const bool is_year =
        word.size >= 4 && strspn(word.bytes + word.size - 4, "0123456789") == 4; /* or fy2024 */
    return is_year || lists(qualifiers, word) || tv_is_month(word) || is_in_names(word, names);
}

enum tv_label tv_csv_label_of(struct tv_text field, const struct tv_schema *names)
{
    /* What follows a colon or a bracket is a remark or a unit. */
    size_t size = 0;
    while (size < field.size && (size == 0 || !strchr(":(", field.bytes[size])))
        size++;
    if (size > MAX_LABEL_BYTES) return TV_NO_LABEL;
    char list[2 * MAX_LABEL_BYTES + 3];
    list_words((struct tv_text){field.bytes, size}, list);
    const char *at = list + strspn(list, " ");
    const bool says_all = strncmp(at, "all ", strlen("all ")) == 0;
    bool says_total = false, says_more = false;
    for (; *at; at += strspn(at, " ")) {
        const struct tv_text word = {at, strcspn(at, " ")};
        if (lists(totals, word))
            says_total = true;
        else
            says_more = says_more || !qualifies(word, names);
        at += word.size;
    }
    if (says_more) return says_total ? TV_LOOSE_LABEL : TV_NO_LABEL;
    return says_total || says_all ? TV_CLEAR_LABEL : TV_NO_LABEL;
}
