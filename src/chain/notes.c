/* Notes that arise while a chain is configured. */
#include "base/memory.h"
#include "chain/chain.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_NOTES = 256
};

static lsv_status add_note(lsv_chain *chain, bool is_warning, const char *format,
                           va_list arguments) {
    lsv_notes *notes = &chain->notes;
    const size_t n = notes->count - chain->replacement.n_old_notes;
    if (n >= MOST_NOTES)
        return LSV_OK;
    if (!LSV_GROW(&chain->work.allocator, notes->items, notes->capacity, notes->count,
                  notes->count + 1))
        return LSV_FAIL_MEMORY(&chain->work.error);
    const bool is_last = n + 1 == MOST_NOTES;
    lsv_note *note = &notes->items[notes->count++];
    note->is_warning = is_warning || is_last;
    (void)vsnprintf(note->text, LSV_NOTE_SIZE, is_last ? "more notes are left out" : format,
                    arguments);
    return LSV_OK;
}

lsv_status lsv_chain_add_note(lsv_chain *chain, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const lsv_status status = add_note(chain, true, format, arguments);
    va_end(arguments);
    return status;
}

lsv_status lsv_chain_add_harmless_note(lsv_chain *chain, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const lsv_status status = add_note(chain, false, format, arguments);
    va_end(arguments);
    return status;
}

static bool read_note(const lsv_chain *chain, bool only_warnings, size_t index, char *text) {
    if (!chain || !text)
        return false;
    const size_t n =
        chain->replacement.is_open ? chain->replacement.n_old_notes : chain->notes.count;
    text[0] = '\0';
    for (size_t i = 0; i < n; i++) {
        const lsv_note *note = &chain->notes.items[i];
        if ((note->is_warning || !only_warnings) && index-- == 0) {
            (void)snprintf(text, LSV_NOTE_SIZE, "%s", note->text);
            return true;
        }
    }
    return false;
}

bool lsv_chain_note(const lsv_chain *chain, size_t index, char text[LSV_NOTE_SIZE]) {
    return read_note(chain, false, index, text);
}

bool lsv_chain_warning(const lsv_chain *chain, size_t index, char text[LSV_NOTE_SIZE]) {
    return read_note(chain, true, index, text);
}
