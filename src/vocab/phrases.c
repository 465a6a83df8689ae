#include "vocab/phrases.h"

#include "base/memory.h"
#include "kernels/hot.h"

/* ---- Memory ---- */

/* The text's length with its NULs, rounded up past a whole word. No trie has more states. */
static size_t room_for(size_t n_bytes) {
    return (n_bytes / sizeof(uint32_t) + 1) * sizeof(uint32_t);
}

static size_t size_of(size_t count, size_t n_bytes, size_t n_states) {
    return sizeof(lsv_phrases) + (2 * count + 1) * sizeof(uint32_t) + 2 * room_for(n_bytes) +
           n_states * sizeof(lsv_phrase_state);
}

/* The states come last, so that a clone can leave out the room that they did not use. */
static void lay_out(lsv_phrases *phrases, size_t n_bytes) {
    phrases->starts = (uint32_t *)(phrases + 1);
    phrases->sorted = phrases->starts + phrases->count + 1;
    phrases->text = (char *)(phrases->sorted + phrases->count);
    phrases->last_bytes = (uint8_t *)phrases->text + room_for(n_bytes);
    phrases->states = (lsv_phrase_state *)(void *)(phrases->last_bytes + room_for(n_bytes));
}

lsv_phrases *lsv_phrases_clone(const lsv_phrases *phrases, const lsv_allocator *allocator) {
    const size_t n_bytes = phrases->starts[phrases->count];
    const size_t size = size_of(phrases->count, n_bytes, phrases->n_states);
    lsv_phrases *clone = lsv_allocate(allocator, size, 1);
    if (clone)
        lay_out(memcpy(clone, phrases, size), n_bytes);
    return clone;
}

bool lsv_phrases_equal(const lsv_phrases *a, const lsv_phrases *b) {
    return a->ignores_case == b->ignores_case && a->count == b->count &&
           memcmp(a->starts, b->starts, (a->count + 1) * sizeof *a->starts) == 0 &&
           memcmp(a->text, b->text, a->starts[a->count]) == 0;
}

/* ---- Building ---- */

enum {
    N_KEYS = 257,
    FEW = 24,  /* phrases, which sort faster by insertion than by counting */
    AHEAD = 16 /* states */
};

/* 0 if the phrase ends at that depth, or else one more than its byte there. */
static unsigned key_of(const lsv_phrases *phrases, uint32_t phrase, size_t depth) {
    const lsv_text text = lsv_phrase_at(phrases, phrase);
    if (depth == text.length)
        return 0;
    const char byte = text.bytes[depth];
    return 1U + (uint8_t)(phrases->ignores_case ? lsv_lower_ascii(byte) : byte);
}

/* Sorts a state's phrases by their next byte, and keeps the order of equals. */
static void sort_by_next_byte(const lsv_phrases *phrases, const lsv_phrase_state *state,
                              uint32_t *spare) {
    uint32_t *items = phrases->sorted + state->low;
    const uint32_t n = state->high - state->low;
    if (n <= FEW) {
        for (uint32_t i = 1; i < n; i++) {
            const uint32_t item = items[i];
            const unsigned key = key_of(phrases, item, state->depth);
            uint32_t j = i;
            for (; j > 0 && key_of(phrases, items[j - 1], state->depth) > key; j--)
                items[j] = items[j - 1];
            items[j] = item;
        }
        return;
    }
    uint32_t places[N_KEYS + 1] = {0};
    for (uint32_t i = 0; i < n; i++)
        places[key_of(phrases, items[i], state->depth) + 1]++;
    for (unsigned key = 0; key < N_KEYS; key++)
        places[key + 1] += places[key];
    for (uint32_t i = 0; i < n; i++)
        spare[places[key_of(phrases, items[i], state->depth)]++] = items[i];
    memcpy(items, spare, n * sizeof *items);
}

static void add_children(lsv_phrases *phrases, uint32_t parent, uint32_t *spare) {
    lsv_phrase_state *state = &phrases->states[parent];
    sort_by_next_byte(phrases, state, spare);
    state->match = LSV_NO_PHRASE;
    state->first_child = phrases->n_states;
    for (uint32_t low = state->low, high; low < state->high; low = high) {
        const unsigned key = key_of(phrases, phrases->sorted[low], state->depth);
        high = low + 1;
        while (high < state->high && key_of(phrases, phrases->sorted[high], state->depth) == key)
            high++;
        if (key == 0) {
            state->match = phrases->sorted[low];
            continue;
        }
        const uint8_t byte = (uint8_t)(key - 1);
        const uint32_t child = phrases->n_states++;
        phrases->states[child] =
            (lsv_phrase_state){.low = low, .high = high, .depth = (uint16_t)(state->depth + 1)};
        phrases->last_bytes[child] = byte;
        state->n_children++;
        if (parent == 0)
            phrases->first_states[byte] = child;
    }
}

/* States are in order of depth, so every shorter one that a link can name is complete. */
static void link_children(lsv_phrases *phrases, uint32_t parent) {
    lsv_phrase_state *state = &phrases->states[parent];
    if (state->match == LSV_NO_PHRASE)
        state->match = phrases->states[state->shorter].match;
    for (uint32_t child = state->first_child; child < state->first_child + state->n_children;
         child++)
        phrases->states[child].shorter =
            lsv_phrases_next(phrases, state->shorter, (char)phrases->last_bytes[child]);
}

/* One pass jumps about the texts and the other about the states. A long list outgrows the cache,
 * so each fetches ahead, and its cost stays in proportion. */
static void add_states(lsv_phrases *phrases, uint32_t *spare) {
    lsv_phrase_state *states = phrases->states;
    states[0] = (lsv_phrase_state){.high = phrases->count};
    for (uint32_t state = 0; state < phrases->n_states; state++) {
        if (state + AHEAD < phrases->n_states) {
            const lsv_phrase_state *later = &states[state + AHEAD];
            lsv_prefetch(lsv_phrase_at(phrases, phrases->sorted[later->low]).bytes + later->depth,
                         1);
        }
        add_children(phrases, state, spare);
    }
    for (uint32_t state = 1; state < phrases->n_states; state++) {
        if (state + AHEAD < phrases->n_states)
            lsv_prefetch(&states[states[state + AHEAD].shorter], 1);
        link_children(phrases, state);
    }
}

static void copy_texts(lsv_phrases *phrases, const lsv_text *texts) {
    uint32_t used = 0;
    for (uint32_t i = 0; i < phrases->count; i++) {
        const uint32_t length = (uint32_t)texts[i].length;
        phrases->starts[i] = used;
        phrases->sorted[i] = i;
        memcpy(phrases->text + used, texts[i].bytes, length);
        phrases->text[used + length] = '\0';
        used += length + 1;
        phrases->longest = length > phrases->longest ? length : phrases->longest;
    }
    phrases->starts[phrases->count] = used;
}

lsv_phrases *lsv_phrases_new(const lsv_text *texts, size_t count, bool ignores_case,
                             const lsv_allocator *allocator) {
    size_t n_bytes = count;
    for (size_t i = 0; i < count; i++)
        n_bytes += texts[i].length;
    lsv_phrases *phrases = lsv_allocate(allocator, size_of(count, n_bytes, n_bytes + 1), 1);
    uint32_t *spare = phrases ? lsv_allocate(allocator, count, sizeof *spare) : NULL;
    if (!spare) {
        lsv_release(allocator, phrases);
        return NULL;
    }
    *phrases = (lsv_phrases){.ignores_case = ignores_case, .count = (uint32_t)count, .n_states = 1};
    lay_out(phrases, n_bytes);
    copy_texts(phrases, texts);
    add_states(phrases, spare);
    lsv_release(allocator, spare);
    return phrases;
}

/* ---- Searching ---- */

uint32_t lsv_phrases_find(const lsv_phrases *phrases, uint32_t *state, lsv_text *text) {
    uint32_t match = LSV_NO_PHRASE;
    size_t n_read = 0;
    while (n_read < text->length && match == LSV_NO_PHRASE) {
        *state = lsv_phrases_next(phrases, *state, text->bytes[n_read++]);
        match = phrases->states[*state].match;
    }
    *text = lsv_text_after(*text, n_read);
    return match;
}

/* ---- Saved state ---- */

void lsv_phrases_save(const lsv_phrases *phrases, lsv_writer *writer) {
    lsv_write_u32(writer, phrases->count);
    for (uint32_t i = 0; i < phrases->count; i++)
        lsv_write_text(writer, lsv_phrase_at(phrases, i));
}

void lsv_phrases_save_state(const lsv_phrases *phrases, uint32_t state, lsv_writer *writer) {
    lsv_write_u32(writer, state > 0 ? phrases->sorted[phrases->states[state].low] : 0);
    lsv_write_u32(writer, phrases->states[state].depth);
}

uint32_t lsv_phrases_load_state(const lsv_phrases *phrases, lsv_reader *reader) {
    const uint32_t phrase = lsv_read_u32(reader);
    const uint32_t depth = lsv_read_u32(reader);
    if (phrase >= phrases->count || depth > lsv_phrase_at(phrases, phrase).length) {
        reader->overrun = true;
        return 0;
    }
    uint32_t state = 0;
    for (uint32_t i = 0; i < depth; i++)
        state = lsv_phrases_child(phrases, state, lsv_phrase_at(phrases, phrase).bytes[i]);
    return state;
}
