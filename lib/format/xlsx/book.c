#include "format/xlsx/book.h"

#include "base/glob.h"
#include "base/list.h"
#include "base/memory.h"
#include "format/text/profile.h"
#include "value/parse.h"

#include <stdlib.h>
#include <strings.h>

#define ROOT_RELATIONS "_rels/.rels"

static bool is_named(const char *name, const char *wanted)
{
    return name && strcmp(name, wanted) == 0;
}

/* Names of parts ignore letter case, and some writers leave backslashes in them. */
static const struct tv_zip_entry *find_part(const struct tv_zip *zip, const char *name)
{
    const struct tv_zip_entry *const exact = tv_zip_find(zip, name);
    for (size_t i = 0; !exact && i < zip->count; i++) {
        const char *a = zip->at[i].name, *b = name;
        for (; *a && (strncasecmp(a, b, 1) == 0 || (*a == '\\' && *b == '/')); a++)
            b++;
        if (!*a && !*b) return &zip->at[i];
    }
    return exact;
}

bool tv_zip_is_document(const struct tv_zip *zip)
{
    return find_part(zip, ROOT_RELATIONS) ||
           (tv_zip_find(zip, "mimetype") && tv_zip_find(zip, "content.xml"));
}

static const char *keep(struct tv_arena *arena, const char *text)
{
    return tv_arena_text(arena, text, strlen(text));
}

/* Relationships */

struct relation {
    const char *id;
    const char *type; /* its last word */
    const char *target;
};

struct relations {
    struct tv_xml xml;
    struct tv_arena *arena;
    const char *folder;
    size_t count;
    struct relation *at;
};

static tv_status start_relation(struct tv_xml *xml, const char *name, const char **attributes,
                                struct tv_error *err)
{
    struct relations *const all = (struct relations *)xml;
    const char *const id = tv_xml_attribute(attributes, "Id"), *const type =
                                                                   tv_xml_attribute(attributes, "Type");
    const char *target = tv_xml_attribute(attributes, "Target");
    if (!is_named(name, "Relationship") || !id || !type || !target) return TV_OK;
    const bool is_from_root = target[0] == '/' || strncmp(target, "../", 3) == 0;
    target += strspn(target, "./");
    const struct relation relation = {
        keep(all->arena, id), keep(all->arena, basename(type)),
        tv_arena_printf(all->arena, "%s%s", is_from_root ? "" : all->folder, target)};
    TV_NEED(relation.id && relation.type && relation.target && TV_PUSH(all->arena, *all, relation), err);
    return TV_OK;
}

static tv_status fail_missing(const struct tv_xlsx_book *book, const char *part, struct tv_error *err)
{
    return tv_fail(err, TV_ERR_BAD_INPUT, "%s is no whole workbook: it lacks the part %s",
                   tv_input_name(book->input), tv_quote_text(part).text);
}

static tv_status parse_part(const struct tv_xlsx_book *book, const char *name, struct tv_xml *xml,
                            struct tv_error *err)
{
    const struct tv_zip_entry *const part = find_part(&book->zip, name);
    return part ? tv_xml_parse(book->context, book->input, part, xml, err) : fail_missing(book, name, err);
}

/* Those of a part, or with an empty name, of the package. They are sorted by id. */
static tv_status read_relations(const struct tv_xlsx_book *book, const char *part, struct relations *out,
                                struct tv_error *err)
{
    const char *const folder = tv_arena_text(book->arena, part, (size_t)(basename(part) - part));
    const char *const name =
        folder ? tv_arena_printf(book->arena, "%s_rels/%s.rels", folder, basename(part)) : NULL;
    TV_NEED(name, err);
    *out = (struct relations){.xml.start = start_relation, .arena = book->arena, .folder = folder};
    TV_TRY(parse_part(book, name, &out->xml, err));
    if (out->count > 1) qsort(out->at, out->count, sizeof *out->at, tv_compare_paths);
    return TV_OK;
}

static const char *target_of(const struct relations *relations, const char *type)
{
    for (size_t i = 0; i < relations->count; i++)
        if (is_named(relations->at[i].type, type)) return relations->at[i].target;
    return NULL;
}

/* The list of sheets */

struct listing {
    struct tv_xml xml;
    struct tv_xlsx_book *book;
    const struct relations *relations;
};

static tv_status start_in_listing(struct tv_xml *xml, const char *name, const char **attributes,
                                  struct tv_error *err)
{
    const struct listing *const listing = (struct listing *)xml;
    struct tv_xlsx_book *const book = listing->book;
    if (xml->depth == 1 && !is_named(name, "workbook"))
        return tv_fail(err, TV_ERR_UNSUPPORTED, "it is an Office file, but no workbook");
    const char *const system = tv_xml_attribute(attributes, "date1904");
    if (xml->depth == 2 && is_named(name, "workbookPr"))
        book->counts_from_1904 = is_named(system, "1") || is_named(system, "true");
    const char *const title = tv_xml_attribute(attributes, "name"), *const id =
                                                                        tv_xml_attribute(attributes, "id");
    if (!is_named(name, "sheet") || !title || !id || listing->relations->count == 0) return TV_OK;
    const struct relation *const relation =
        bsearch((const void *)&id, listing->relations->at, listing->relations->count, sizeof *relation,
                tv_compare_paths);
    if (relation && !is_named(relation->type, "worksheet")) return TV_OK;
    const char *const state = tv_xml_attribute(attributes, "state");
    char *const kept = tv_arena_copy(book->arena, title, strlen(title) + 1, 1);
    TV_NEED(kept, err);
    kept[tv_xml_unescape(kept, strlen(kept))] = '\0';
    const struct tv_xlsx_sheet sheet = {kept, relation ? find_part(&book->zip, relation->target) : NULL,
                                        state && !is_named(state, "visible")};
    if (!sheet.part && !id[0]) return TV_OK; /* a module of macros */
    if (!sheet.part)
        return tv_fail(err, TV_ERR_BAD_INPUT, "the sheet %s has no part", tv_quote_text(kept).text);
    TV_NEED(TV_PUSH(book->arena, book->sheets, sheet), err);
    return TV_OK;
}

static tv_status fail_other_kind(const struct tv_xlsx_book *book, const char *kind, struct tv_error *err)
{
    tv_fail(err, TV_ERR_UNSUPPORTED, "%s is %s, which is not read", tv_input_name(book->input), kind);
    return tv_hint(err, "save it as .xlsx");
}

static tv_status find_related(const struct tv_xlsx_book *book, const struct relations *relations,
                              const char *type, const struct tv_zip_entry **out, struct tv_error *err)
{
    const char *const name = target_of(relations, type);
    *out = name ? find_part(&book->zip, name) : NULL;
    /* Without its styles, a date would be read as a number. A missing string is noticed where it is used. */
    return name && !*out && is_named(type, "styles") ? fail_missing(book, name, err) : TV_OK;
}

tv_status tv_xlsx_book_open(struct tv_xlsx_book *book, const struct tv_context *context,
                            struct tv_arena *arena, struct tv_input *input, struct tv_error *err)
{
    *book = (struct tv_xlsx_book){.context = context, .arena = arena, .input = input};
    TV_TRY(tv_zip_list(arena, input, &book->zip, err));
    if (tv_zip_find(&book->zip, "content.xml"))
        return fail_other_kind(book, "an OpenDocument file (.ods)", err);
    struct relations relations;
    TV_TRY(read_relations(book, "", &relations, err));
    const char *const main_part = target_of(&relations, "officeDocument");
    if (!main_part) return fail_missing(book, "xl/workbook.xml", err);
    if (is_named(strrchr(main_part, '.'), ".bin"))
        return fail_other_kind(book, "a binary workbook (.xlsb)", err);
    TV_TRY(read_relations(book, main_part, &relations, err));
    TV_TRY(parse_part(book, main_part, &(struct listing){{.start = start_in_listing}, book, &relations}.xml,
                      err));
    if (book->sheets.count == 0)
        return tv_fail(err, TV_ERR_BAD_INPUT, "%s has no sheet of cells", tv_input_name(input));
    TV_TRY(find_related(book, &relations, "styles", &book->styles_part, err));
    return find_related(book, &relations, "sharedStrings", &book->strings_part, err);
}

/* Styles */

struct styles {
    struct tv_xml xml;
    struct tv_xlsx_book *book;
    enum { ELSEWHERE, IN_FORMATS, IN_CELL_STYLES } section;
    size_t count;
    struct custom_format {
        int64_t id;
        struct tv_xlsx_format format;
    } * at;
};

static int compare_formats(const void *a, const void *b)
{
    const int64_t x = ((const struct custom_format *)a)->id, y = ((const struct custom_format *)b)->id;
    return (x > y) - (x < y);
}

static tv_status start_in_styles(struct tv_xml *xml, const char *name, const char **attributes,
                                 struct tv_error *err)
{
    struct styles *const styles = (struct styles *)xml;
    struct tv_xlsx_book *const book = styles->book;
    if (xml->depth == 2) {
        if (styles->section == IN_FORMATS && styles->count > 1)
            qsort(styles->at, styles->count, sizeof *styles->at, compare_formats);
        styles->section = is_named(name, "numFmts")   ? IN_FORMATS
                          : is_named(name, "cellXfs") ? IN_CELL_STYLES
                                                      : ELSEWHERE;
    }
    const char *const id = tv_xml_attribute(attributes, "numFmtId"), *const code = tv_xml_attribute(
                                                                         attributes, "formatCode");
    struct custom_format custom = {0};
    if (id && !tv_parse_int(id, strlen(id), &custom.id)) custom.id = 0;
    if (styles->section == IN_FORMATS && code) {
        custom.format = tv_xlsx_format_of_code(code);
        TV_NEED(TV_PUSH(book->arena, *styles, custom), err);
    }
    if (styles->section != IN_CELL_STYLES || !is_named(name, "xf")) return TV_OK;
    const struct custom_format *const found =
        styles->count ? bsearch(&custom, styles->at, styles->count, sizeof custom, compare_formats) : NULL;
    TV_NEED(TV_PUSH(book->arena, book->formats, found ? found->format : tv_xlsx_builtin_format(custom.id)),
            err);
    return TV_OK;
}

/* Shared strings, and the name of the program */

void tv_xlsx_add_field(struct tv_bytes *out, struct tv_text text)
{
    const struct tv_text word = tv_text_trim(text);
    struct tv_number number;
    bool truth = false;
    /* Excel has no NaN and no Inf, so as text they are as good as numbers. */
    const bool is_like_value = word.size > 0 && word.bytes[word.size - 1] <= '9'
                                   ? tv_number_scan(word, '.', &number) != TV_NOT_A_NUMBER ||
                                         tv_number_scan(word, ',', &number) != TV_NOT_A_NUMBER
                                   : word.size > 0 && tv_parse_bool(word.bytes, word.size, &truth);
    bool needs_quotes = text.size == 0 || word.size < text.size;
    for (size_t i = 0; i < text.size; i++)
        needs_quotes |= (text.bytes[i] == ',') | (text.bytes[i] == '"') | (text.bytes[i] == '\n') |
                        (text.bytes[i] == '\r');
    char *to = tv_bytes_reserve(out, 2 * text.size + 3);
    if (!to) return;
    *to++ = (char)is_like_value;
    if (needs_quotes) *to++ = '"';
    if (!needs_quotes) to = mempcpy(to, text.bytes, text.size);
    for (size_t i = 0; needs_quotes && i < text.size; i++)
        if ((*to++ = text.bytes[i]) == '"') *to++ = '"';
    if (needs_quotes) *to++ = '"';
    out->size = (size_t)(to - out->data);
}

struct texts {
    struct tv_xml xml;
    struct tv_xlsx_book *book;
    struct tv_bytes text;
    bool is_phonetic;
};

static tv_status start_in_texts(struct tv_xml *xml, const char *name, const char **attributes,
                                struct tv_error *err)
{
    (void)attributes, (void)err;
    struct texts *const texts = (struct texts *)xml;
    texts->is_phonetic |= is_named(name, "rPh");
    if ((is_named(name, "t") && !texts->is_phonetic) || is_named(name, "Application"))
        xml->text = &texts->text;
    return TV_OK;
}

static tv_status add_string(struct tv_xlsx_book *book, struct tv_text text, struct tv_error *err)
{
    tv_xlsx_add_field(&book->strings, text);
    tv_bytes_add(&book->ends, &book->strings.size, sizeof book->strings.size);
    TV_NEED(!book->strings.failed && !book->ends.failed, err);
    return TV_OK;
}

static tv_status end_in_texts(struct tv_xml *xml, const char *name, struct tv_error *err)
{
    struct texts *const texts = (struct texts *)xml;
    xml->text = NULL;
    texts->is_phonetic &= !is_named(name, "rPh");
    if (xml->depth != 2) return TV_OK;
    TV_NEED(tv_bytes_reserve(&texts->text, 0), err);
    const struct tv_text text = {texts->text.data, tv_xml_unescape(texts->text.data, texts->text.size)};
    texts->text.size = 0;
    if (is_named(name, "Application")) texts->book->is_ours = tv_text_is(text, TV_XLSX_APPLICATION);
    return is_named(name, "si") ? add_string(texts->book, text, err) : TV_OK;
}

static tv_status read_texts(struct tv_xlsx_book *book, const struct tv_zip_entry *part, struct tv_error *err)
{
    struct texts texts = {{.start = start_in_texts, .end = end_in_texts}, .book = book};
    const tv_status status = part ? tv_xml_parse(book->context, book->input, part, &texts.xml, err) : TV_OK;
    tv_bytes_release(&texts.text);
    return status;
}

tv_status tv_xlsx_book_load(struct tv_xlsx_book *book, struct tv_error *err)
{
    struct styles styles = {{.start = start_in_styles}, .book = book};
    if (book->styles_part)
        TV_TRY(tv_xml_parse(book->context, book->input, book->styles_part, &styles.xml, err));
    TV_TRY(read_texts(book, tv_zip_find(&book->zip, "docProps/app.xml"), err));
    return read_texts(book, book->strings_part, err);
}

void tv_xlsx_book_release(struct tv_xlsx_book *book)
{
    tv_bytes_release(&book->strings);
    tv_bytes_release(&book->ends);
}
