#include "format/xlsx/xml.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "value/str.h"

#include <expat.h>
#include <stdio.h>
#include <strings.h>
#include <utf8proc.h>

#define BLOCK_BYTES ((size_t)2 << 20)
#define MAX_DEPTH 256
/* Far above any tag, and any text of Excel's 32,767 characters. */
#define MAX_TOKEN_BYTES ((size_t)16 << 20)
/* Sheets pack to a tenth, or if all rows are alike to a fiftieth. */
#define MAX_RATIO 250
#define HARMLESS_BYTES ((uint64_t)32 << 20)
#define ESCAPE_BYTES 7

struct parse {
    struct tv_xml *xml;
    XML_Parser parser;
    struct tv_error error;
    bool is_utf8;
    XML_Index n_fed;
    XML_Index last_event;
    XML_Index unit_end; /* of the latest, or -1 */

    /* One block is unpacked while the other is parsed. */
    struct tv_producer *member;
    char *blocks[2];
    size_t sizes[2];
    size_t capacity;
    size_t current;
};

static const char *local_name(const char *name)
{
    const char *const colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

const char *tv_xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(local_name(attributes[0]), name) == 0 && strncmp(attributes[0], "xmlns", 5) != 0)
            return attributes[1];
    return NULL;
}

static void settle(struct parse *parse, tv_status status)
{
    parse->error.status = status;
    parse->last_event = XML_GetCurrentByteIndex(parse->parser);
    if (status != TV_OK) XML_StopParser(parse->parser, XML_FALSE);
}

static void on_start(void *state, const char *name, const char **attributes)
{
    struct parse *const parse = state;
    struct tv_xml *const xml = parse->xml;
    if (parse->error.status != TV_OK) return;
    if (++xml->depth > MAX_DEPTH)
        settle(parse, tv_fail(&parse->error, TV_ERR_CAPACITY, "elements are nested over %d deep", MAX_DEPTH));
    else
        settle(parse, xml->start(xml, local_name(name), attributes, &parse->error));
}

static void on_end(void *state, const char *name)
{
    struct parse *const parse = state;
    struct tv_xml *const xml = parse->xml;
    if (parse->error.status != TV_OK) return;
    settle(parse, xml->end ? xml->end(xml, local_name(name), &parse->error) : TV_OK);
    xml->depth--;
    if (xml->unit && strcmp(name, xml->unit) == 0)
        parse->unit_end = parse->last_event + XML_GetCurrentByteCount(parse->parser);
}

static void on_text(void *state, const char *bytes, int n_bytes)
{
    struct parse *const parse = state;
    struct tv_bytes *const text = parse->xml->text;
    if (parse->error.status != TV_OK) return;
    if (text) tv_bytes_add(text, bytes, (size_t)n_bytes);
    if (text && text->size > MAX_TOKEN_BYTES)
        settle(parse, tv_fail(&parse->error, TV_ERR_CAPACITY, "a text is longer than %zu MiB",
                              MAX_TOKEN_BYTES >> 20));
    else
        settle(parse, text && text->failed ? tv_fail_memory(&parse->error) : TV_OK);
}

static void on_doctype(void *state, const char *name, const char *system, const char *public, int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    struct parse *const parse = state;
    settle(parse, tv_fail(&parse->error, TV_ERR_BAD_INPUT, "it has a DOCTYPE, which no workbook may have"));
}

static void on_declaration(void *state, const char *version, const char *encoding, int is_standalone)
{
    (void)version, (void)is_standalone;
    ((struct parse *)state)->is_utf8 = !encoding || strcasecmp(encoding, "utf-8") == 0;
}

static tv_status feed(struct parse *parse, const char *bytes, size_t n_bytes, struct tv_error *err)
{
    const enum XML_Status status = XML_Parse(parse->parser, bytes, (int)n_bytes, n_bytes == 0);
    parse->n_fed += (XML_Index)n_bytes;
    if (parse->error.status != TV_OK) return (*err = parse->error).status;
    TV_NEED(XML_GetErrorCode(parse->parser) != XML_ERROR_NO_MEMORY, err);
    if (status != XML_STATUS_OK)
        return tv_fail(err, TV_ERR_BAD_INPUT, "damaged XML: %s",
                       XML_ErrorString(XML_GetErrorCode(parse->parser)));
    if ((size_t)(parse->n_fed - parse->last_event) <= MAX_TOKEN_BYTES) return TV_OK;
    return tv_fail(err, TV_ERR_CAPACITY, "a tag is longer than %zu MiB", MAX_TOKEN_BYTES >> 20);
}

/* Expat gets one unit at a time, so that skimming can resume after it. */
static tv_status parse_block(struct parse *parse, char *bytes, size_t n_bytes, struct tv_error *err)
{
    struct tv_xml *const xml = parse->xml;
    char end_tag[32];
    const size_t tag_size = (size_t)snprintf(end_tag, sizeof end_tag, "</%s>", xml->skim ? xml->unit : "");
    char *const end = bytes + n_bytes;
    for (char *valid_end = bytes; bytes < end;) {
        if (xml->skim && parse->is_utf8 && parse->unit_end == parse->n_fed) {
            if (valid_end <= bytes) valid_end = bytes + tv_utf8_valid_prefix(bytes, (size_t)(end - bytes));
            const char kept = *valid_end;
            size_t n_taken = 0;
            *valid_end = '\0';
            TV_TRY(xml->skim(xml, bytes, &n_taken, err));
            *valid_end = kept;
            bytes += n_taken;
        }
        const char *const tag = xml->skim ? memmem(bytes, (size_t)(end - bytes), end_tag, tag_size) : NULL;
        const size_t size = (size_t)((tag ? tag + tag_size : end) - bytes);
        if (size > 0) TV_TRY(feed(parse, bytes, size, err));
        bytes += size;
    }
    return TV_OK;
}

static tv_status unpack(struct parse *parse, size_t block, struct tv_error *err)
{
    return parse->member->read(parse->member, parse->blocks[block], parse->capacity, &parse->sizes[block],
                               err);
}

struct step {
    struct parse *parse;
    const char *file;
    const char *part;
};

static tv_status name_place(const struct step *step, tv_status status, struct tv_error *err)
{
    return status == TV_OK || status == TV_ERR_MEMORY || status == TV_ERR_IO
               ? status
               : tv_error_prefix(err, "%s, in %s: ", step->file, step->part);
}

static tv_status run_step(void *argument, size_t task, size_t worker, struct tv_error *err)
{
    (void)worker;
    const struct step *const step = argument;
    struct parse *const parse = step->parse;
    if (task > 0) return unpack(parse, !parse->current, err);
    return name_place(
        step, parse_block(parse, parse->blocks[parse->current], parse->sizes[parse->current], err), err);
}

static void release_parse(struct parse *parse)
{
    if (parse->member) parse->member->close(parse->member);
    XML_ParserFree(parse->parser);
    tv_free(parse->blocks[0]);
    tv_free(parse->blocks[1]);
}

static void *allocate(size_t n_bytes)
{
    return tv_alloc(n_bytes, 1);
}

static void *reallocate(void *block, size_t n_bytes)
{
    return tv_realloc(block, n_bytes, 1);
}

tv_status tv_xml_parse(const struct tv_context *context, struct tv_input *input,
                       const struct tv_zip_entry *entry, struct tv_xml *xml, struct tv_error *err)
{
    static const XML_Memory_Handling_Suite memory = {allocate, reallocate, tv_free};
    const uint64_t n_packed = TV_MIN(entry->n_packed_bytes, tv_input_size(input));
    if (entry->n_bytes > HARMLESS_BYTES && entry->n_bytes / MAX_RATIO > n_packed)
        return tv_fail(err, TV_ERR_CAPACITY,
                       "%s: the part %s unpacks to over %d times its size, as a zip bomb does",
                       tv_input_name(input), entry->name, MAX_RATIO);
    const size_t capacity = TV_MIN(entry->n_bytes, BLOCK_BYTES) + 1;
    __attribute__((cleanup(release_parse))) struct parse parse = {
        .xml = xml,
        .parser = XML_ParserCreate_MM(NULL, &memory, NULL),
        .is_utf8 = true,
        .unit_end = -1,
        .blocks = {tv_alloc_zeroed(capacity + 1, 1), tv_alloc_zeroed(capacity + 1, 1)},
        .capacity = capacity};
    TV_NEED(parse.parser && parse.blocks[0] && parse.blocks[1], err);
    XML_SetUserData(parse.parser, &parse);
    XML_SetElementHandler(parse.parser, on_start, on_end);
    XML_SetCharacterDataHandler(parse.parser, on_text);
    XML_SetStartDoctypeDeclHandler(parse.parser, on_doctype);
    XML_SetXmlDeclHandler(parse.parser, on_declaration);
    TV_TRY(tv_zip_open_member(input, entry, &parse.member, err));
    TV_TRY(unpack(&parse, 0, err));
    struct step step = {&parse, tv_input_name(input), entry->name};
    for (bool has_more = true; has_more; parse.current = !parse.current) {
        has_more = parse.sizes[parse.current] == capacity;
        TV_TRY(tv_parallel_for(context, 1 + has_more, run_step, &step, err));
    }
    return name_place(&step, feed(&parse, "", 0, err), err);
}

/* The UTF-16 unit of an _xHHHH at the start that has a further byte, or -1. */
static int32_t opened_unit(const char *text, const char *end)
{
    if (end - text < ESCAPE_BYTES || text[0] != '_' || text[1] != 'x') return -1;
    int32_t unit = 0;
    for (size_t i = 2; i + 1 < ESCAPE_BYTES; i++) {
        const char small = (char)(text[i] | ' ');
        if (!tv_is_digit(text[i]) && (small < 'a' || small > 'f')) return -1;
        unit = unit * 16 + (tv_is_digit(text[i]) ? text[i] - '0' : small - 'a' + 10);
    }
    return unit;
}

static int32_t escaped_unit(const char *text, const char *end)
{
    const int32_t unit = opened_unit(text, end);
    return unit >= 0 && text[ESCAPE_BYTES - 1] == '_' ? unit : -1;
}

size_t tv_xml_unescape(char *text, size_t n_bytes)
{
    const char *const end = text + n_bytes;
    char *to = n_bytes > 0 ? memchr(text, '_', n_bytes) : NULL;
    if (!to) return n_bytes;
    for (const char *from = to; from < end;) {
        int32_t point = escaped_unit(from, end);
        const int32_t low = point >> 10 == 0xd800 >> 10 ? escaped_unit(from + ESCAPE_BYTES, end) : -1;
        if (low >> 10 == 0xdc00 >> 10) {
            point = 0x10000 + (point & 0x3ff) * 0x400 + (low & 0x3ff);
            from += ESCAPE_BYTES;
        }
        if (!utf8proc_codepoint_valid(point)) {
            *to++ = *from++;
            continue;
        }
        to += utf8proc_encode_char(point, (utf8proc_uint8_t *)to);
        from += ESCAPE_BYTES;
    }
    return (size_t)(to - text);
}

void tv_xml_add_text(struct tv_bytes *out, struct tv_text text)
{
    const char *const end = text.bytes + text.size, *plain = text.bytes;
    for (const char *at = plain; at < end; at++) {
        const uint8_t byte = (uint8_t)*at;
        const char *const entity = byte == '<'    ? "&lt;"
                                   : byte == '>'  ? "&gt;"
                                   : byte == '&'  ? "&amp;"
                                   : byte == '"'  ? "&quot;"
                                   : byte == '\r' ? "&#13;"
                                                  : NULL;
        /* U+FFFE and U+FFFF are no characters of XML. */
        const bool is_last = byte == 0xef && end - at > 2 && at[1] == '\xbf' && (at[2] | 1) == '\xbf';
        /* The closing underscore may be that of the next escape. */
        const bool is_ambiguous = byte == '_' && opened_unit(at, end) >= 0 &&
                                  (at[ESCAPE_BYTES - 1] == '_' || (uint8_t)at[ESCAPE_BYTES - 1] < ' ' ||
                                   at[ESCAPE_BYTES - 1] == '\xef');
        if (!entity && !is_last && !is_ambiguous && (byte >= ' ' || byte == '\n' || byte == '\t')) continue;
        tv_bytes_add(out, plain, (size_t)(at - plain));
        if (entity)
            tv_bytes_add_text(out, entity);
        else
            tv_bytes_printf(out, "_x%04X_", is_last ? 0xfffeU + (at[2] & 1) : byte);
        at += is_last ? 2 : 0;
        plain = at + 1;
    }
    tv_bytes_add(out, plain, (size_t)(end - plain));
}
