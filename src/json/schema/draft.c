#include "builder.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 1000,
    MOST_BYTES = 4 << 20 /* the core's limit on a grammar's source */
};

static bool make_room(lsv_draft *draft, size_t length) {
    if (draft->rules->status != LSV_OK)
        return false;
    if (length < draft->capacity - draft->length)
        return true;
    if (length > MOST_BYTES || draft->length + length > MOST_BYTES) {
        lsv_rules_fail(draft->rules, LSV_ERROR_LIMIT, LSV_GRAMMAR_TOO_LONG);
        return false;
    }
    size_t capacity = 2 * (draft->length + length) + FIRST_CAPACITY;
    capacity = capacity > MOST_BYTES ? MOST_BYTES + 1 : capacity;
    char *bytes = realloc(draft->bytes, capacity);
    if (!bytes) {
        lsv_rules_fail(draft->rules, LSV_ERROR_MEMORY, "out of memory");
        return false;
    }
    draft->bytes = bytes;
    draft->capacity = capacity;
    return true;
}

void lsv_draft_add(lsv_draft *draft, const char *bytes, size_t length) {
    if (length == 0 || !make_room(draft, length))
        return;
    memcpy(draft->bytes + draft->length, bytes, length);
    draft->length += length;
    draft->bytes[draft->length] = '\0';
}

void lsv_draft_text(lsv_draft *draft, const char *text) {
    lsv_draft_add(draft, text, strlen(text));
}

/* Writes backwards from `end`, and returns the first digit. */
static char *write_digits(char *end, uint32_t count) {
    do
        *--end = (char)('0' + count % 10);
    while (count /= 10);
    return end;
}

void lsv_draft_count(lsv_draft *draft, uint32_t count) {
    char digits[12] = "";
    lsv_draft_text(draft, write_digits(digits + sizeof digits - 1, count));
}

lsv_rule_name lsv_rule_numbered(uint32_t number) {
    char digits[12] = "";
    const char *first = write_digits(digits + sizeof digits - 1, number);
    lsv_rule_name name = {"r"};
    memcpy(name.text + 1, first, (size_t)(digits + sizeof digits - first));
    return name;
}

void lsv_draft_bounds(lsv_draft *draft, uint32_t min, uint32_t max) {
    lsv_draft_text(draft, "{");
    lsv_draft_count(draft, min);
    lsv_draft_text(draft, ",");
    if (max != UINT32_MAX)
        lsv_draft_count(draft, max);
    lsv_draft_text(draft, "}");
}

static void escape_for_gbnf(lsv_draft *draft, unsigned char byte) {
    static const char hex[] = "0123456789abcdef";
    if (byte >= ' ')
        lsv_draft_add(draft, (const char[]){'\\', (char)byte}, 2);
    else if (byte == '\n')
        lsv_draft_text(draft, "\\n");
    else
        lsv_draft_add(draft, (const char[]){'\\', 'x', hex[byte >> 4], hex[byte & 15]}, 4);
}

/* JSON's shortest escape, itself escaped for GBNF. */
static void escape_for_json(lsv_draft *draft, unsigned char byte) {
    static const char hex[] = "0123456789abcdef";
    static const char letters[] = "btn\0fr";
    lsv_draft_text(draft, "\\\\");
    if (byte >= ' ')
        escape_for_gbnf(draft, byte);
    else if (byte >= '\b' && byte <= '\r' && letters[byte - '\b'])
        lsv_draft_add(draft, &letters[byte - '\b'], 1);
    else
        lsv_draft_add(draft, (const char[]){'u', '0', '0', hex[byte >> 4], hex[byte & 15]}, 5);
}

/* GBNF and JSON need the same bytes escaped. */
static void add_escaped(lsv_draft *draft, const char *bytes, size_t length,
                        void (*escape)(lsv_draft *, unsigned char)) {
    size_t start = 0;
    for (size_t i = 0; i < length; i++) {
        const unsigned char byte = (unsigned char)bytes[i];
        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        lsv_draft_add(draft, bytes + start, i - start);
        escape(draft, byte);
        start = i + 1;
    }
    if (start < length)
        lsv_draft_add(draft, bytes + start, length - start);
}

void lsv_draft_literal(lsv_draft *draft, const char *bytes, size_t length) {
    lsv_draft_text(draft, "\"");
    add_escaped(draft, bytes, length, escape_for_gbnf);
    lsv_draft_text(draft, "\"");
}

void lsv_draft_json_literal(lsv_draft *draft, const char *bytes, size_t length) {
    lsv_draft_text(draft, "\"\\\"");
    add_escaped(draft, bytes, length, escape_for_json);
    lsv_draft_text(draft, "\\\"\"");
}
