#include "grammar/parser/distinct.h"

#include "base/utf8.h"

#include <string.h>

/* A text's record is two items with no frames: its last character, the text before that and its
 * terminal; then the cursor after it. The empty text is LSV_NO_REF. The bytes of a character that
 * is not yet whole are records too, with no cursor. An entry in the list of used texts is one item:
 * its terminal, its text, and the entry before. */
enum {
    PART = 1 << 24,       /* with a byte, in place of a character */
    SPENT = 1 << 24,      /* with a terminal: not just this text, but all that start with it */
    LONGEST_SPELLING = 12 /* a surrogate pair's escapes */
};

typedef struct spelling {
    char bytes[LONGEST_SPELLING];
    size_t n;
} spelling;

typedef struct history {
    lsv_automaton *automaton;
    const lsv_terminal *terminal;
    uint32_t index; /* the terminal's */
    lsv_ref text;
    lsv_ref used;
} history;

static const lsv_parse_item *items_at(const lsv_automaton *automaton, lsv_ref ref) {
    return lsv_record_items(lsv_record_at(&automaton->store, ref));
}

static history history_of(lsv_automaton *automaton, lsv_parse_item item) {
    const lsv_parse_item *back = items_at(automaton, item.frame);
    return (history){automaton, lsv_item_terminal(automaton->program, item),
                     item.op - LSV_IN_TERMINAL, back->min, back->max};
}

static lsv_ref keep_items(const history *h, const lsv_parse_item *items, size_t n) {
    lsv_worklist *list = h->automaton->list;
    lsv_ref ref = LSV_NO_REF;
    if (list->status == LSV_OK)
        list->status =
            lsv_store_keep(&h->automaton->store, lsv_key_of(LSV_RECORD_TEXT, items, n), &ref);
    return ref;
}

static bool keep_history(const history *h, lsv_parse_item *item) {
    lsv_worklist *list = h->automaton->list;
    const lsv_record *before = lsv_record_at(&h->automaton->store, item->frame);
    const size_t n_words = lsv_record_n_words(before);
    const lsv_parse_item back = {LSV_THE_RETURN, lsv_record_items(before)->frame, h->text, h->used};
    memcpy(list->tally, before->words, n_words * sizeof *list->tally);
    if (list->status == LSV_OK)
        list->status = lsv_store_keep(&h->automaton->store,
                                      lsv_key_of_tally(&back, list->tally, n_words), &item->frame);
    return list->status == LSV_OK;
}

/* An entry is newer than its text, so the search can stop at the first that is not. */
static bool is_used(const history *h, lsv_ref text, uint32_t kind) {
    for (lsv_ref ref = h->used; ref > text; h->automaton->list->work++) {
        const lsv_parse_item *entry = items_at(h->automaton, ref);
        if (entry->op == (h->index | kind) && entry->min == text)
            return true;
        ref = entry->max;
    }
    return false;
}

static void add_used(history *h, lsv_ref text, uint32_t kind) {
    h->used = keep_items(h, &(lsv_parse_item){h->index | kind, LSV_NO_REF, text, h->used}, 1);
}

static uint32_t hex_value(const char *digits) {
    uint32_t value = 0;
    for (int i = 0; i < 4; i++)
        value = value << 4 | (uint32_t)((digits[i] & 15) + (digits[i] > '9' ? 9 : 0));
    return value;
}

/* The language has taken it, so it is well formed. */
static uint32_t decode_spelling(const spelling *s) {
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    uint32_t code;
    if (lsv_utf8_decode(s->bytes, s->n, &code) == s->n)
        return code;
    if (s->n == 2)
        return (uint32_t)meanings[strchr(letters, s->bytes[1]) - letters];
    code = hex_value(s->bytes + 2);
    return s->n < LONGEST_SPELLING
               ? code
               : 0x10000 + ((code & 0x3FF) << 10 | (hex_value(s->bytes + 8) & 0x3FF));
}

static void describe_text(const history *h, lsv_ref before, uint32_t last, lsv_cursor cursor,
                          lsv_parse_item items[2]) {
    items[0] = (lsv_parse_item){last, LSV_NO_REF, before, h->index};
    items[1] = (lsv_parse_item){0, LSV_NO_REF, cursor.place, cursor.count};
}

/* Whether `begun` can become a character after which some text is unused. */
static bool can_go_on(const history *h, lsv_ref text, spelling begun, lsv_cursor cursor) {
    const lsv_terminal *terminal = h->terminal;
    uint32_t bytes[LSV_BYTE_SET_WORDS] = {0};
    lsv_language_next_bytes(terminal->language, terminal->encoding, cursor, bytes);
    begun.n++;
    for (uint32_t byte = 0; (byte = lsv_byte_set_seek(bytes, byte + 1, true)) < 256;) {
        lsv_cursor next = cursor;
        lsv_language_step(terminal->language, terminal->encoding, &next, (uint8_t)byte);
        begun.bytes[begun.n - 1] = (char)byte;
        if (!lsv_cursor_is_between(next)) {
            if (can_go_on(h, text, begun, next))
                return true;
            continue;
        }
        lsv_parse_item items[2];
        describe_text(h, text, decode_spelling(&begun), next, items);
        const lsv_ref longer =
            lsv_store_find(&h->automaton->store, lsv_key_of(LSV_RECORD_TEXT, items, 2));
        if (longer == LSV_NO_REF || !is_used(h, longer, SPENT))
            return true;
    }
    return false;
}

/* The whole characters of a text. The bytes after them go to `begun`. */
static lsv_ref whole_part(const lsv_automaton *automaton, lsv_ref text, spelling *begun) {
    for (begun->n = 0; text != LSV_NO_REF && items_at(automaton, text)->op & PART; begun->n++) {
        memmove(begun->bytes + 1, begun->bytes, begun->n);
        begun->bytes[0] = (char)(uint8_t)items_at(automaton, text)->op;
        text = items_at(automaton, text)->min;
    }
    return text;
}

static bool refuse_text(lsv_automaton *automaton) {
    automaton->list->n_refusals++;
    return false;
}

static lsv_ref keep_part(const history *h, lsv_ref before, uint32_t byte) {
    return keep_items(h, &(lsv_parse_item){PART | byte, LSV_NO_REF, before, h->index}, 1);
}

/* Every start of a used text is older than the list, down to the bytes of its UTF-8. */
static bool may_start_used(const lsv_automaton *automaton, lsv_ref text, lsv_ref used) {
    spelling begun;
    const lsv_ref whole = whole_part(automaton, text, &begun);
    return (begun.n > 0 && begun.bytes[0] == '\\' ? whole : text) < used;
}

bool lsv_distinct_read(lsv_automaton *automaton, lsv_parse_item *item, uint8_t byte) {
    history h = history_of(automaton, *item);
    const lsv_cursor cursor = lsv_item_cursor(*item);
    spelling begun;
    const lsv_ref whole = whole_part(automaton, h.text, &begun);
    begun.bytes[begun.n++] = (char)byte;
    bool is_spent;
    if (lsv_cursor_is_between(cursor)) {
        const uint32_t code = decode_spelling(&begun);
        h.text = whole;
        for (size_t following = lsv_utf8_length(code);
             --following > 0;) /* even if it was escaped */
            h.text = keep_part(&h, h.text, lsv_byte_of_character(code, following));
        lsv_parse_item items[2];
        describe_text(&h, whole, code, cursor, items);
        h.text = keep_items(&h, items, 2);
        is_spent = is_used(&h, h.text, SPENT);
    } else {
        h.text = keep_part(&h, h.text, byte);
        is_spent =
            may_start_used(automaton, h.text, h.used) && !can_go_on(&h, whole, begun, cursor);
    }
    return is_spent ? refuse_text(automaton) : keep_history(&h, item);
}

/* The empty text is never spent: a member occurs no more often than its language has texts. */
bool lsv_distinct_end(lsv_automaton *automaton, lsv_parse_item *item) {
    history h = history_of(automaton, *item);
    if (is_used(&h, h.text, 0))
        return refuse_text(automaton);
    add_used(&h, h.text, 0);
    for (; h.text != LSV_NO_REF; h.text = items_at(automaton, h.text)->min) {
        const lsv_cursor cursor = lsv_item_cursor(items_at(automaton, h.text)[1]);
        if ((lsv_language_accepts(h.terminal->language, cursor) && !is_used(&h, h.text, 0)) ||
            can_go_on(&h, h.text, (spelling){{0}, 0}, cursor))
            break;
        add_used(&h, h.text, SPENT);
    }
    h.text = LSV_NO_REF;
    return keep_history(&h, item);
}

bool lsv_distinct_may_repeat(const lsv_automaton *automaton, lsv_ref state, bool empty_too) {
    const lsv_parse_item *items = items_at(automaton, state);
    for (uint32_t i = lsv_record_at(&automaton->store, state)->n_items;
         i-- > 0 && lsv_item_is_in_terminal(items[i]);) {
        if (!lsv_item_terminal(automaton->program, items[i])->is_distinct)
            continue;
        const lsv_parse_item *back = items_at(automaton, items[i].frame);
        if ((empty_too || back->min != LSV_NO_REF) &&
            may_start_used(automaton, back->min, back->max))
            return true;
    }
    return false;
}

bool lsv_distinct_needs_quote(const lsv_automaton *automaton, lsv_ref state) {
    const lsv_parse_item *items = items_at(automaton, state);
    for (uint32_t i = lsv_record_at(&automaton->store, state)->n_items;
         i-- > 0 && lsv_item_is_in_terminal(items[i]);) {
        const lsv_terminal *terminal = lsv_item_terminal(automaton->program, items[i]);
        if (!terminal->is_distinct)
            continue;
        lsv_ref entry = items_at(automaton, items[i].frame)->max;
        while (entry != LSV_NO_REF && !(items_at(automaton, entry)->op & SPENT))
            entry = items_at(automaton, entry)->max;
        if (entry != LSV_NO_REF || terminal->encoding != LSV_ENCODING_JSON)
            return false;
    }
    return true;
}
