/* Notes that arise while a chain is configured. */
#include "base/memory.h"
#include "chain/chain.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_NOTES = 256
};

lsv_status lsv_chain_add_note(lsv_chain *chain, const char *format, ...) {
    lsv_notes *notes = &chain->notes;
    const size_t n = notes->count - chain->replacement.n_old_notes;
    if (n >= MOST_NOTES)
        return LSV_OK;
    if (!LSV_GROW(&chain->work.allocator, notes->texts, notes->capacity, notes->count,
                  notes->count + 1))
        return LSV_FAIL_MEMORY(&chain->work.error);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(notes->texts[notes->count++], LSV_NOTE_SIZE,
                    n + 1 < MOST_NOTES ? format : "more notes are left out", arguments);
    va_end(arguments);
    return LSV_OK;
}

bool lsv_chain_note(const lsv_chain *chain, size_t index, char text[LSV_NOTE_SIZE]) {
    if (!chain || !text)
        return false;
    const bool exists =
        index < (chain->replacement.is_open ? chain->replacement.n_old_notes : chain->notes.count);
    (void)snprintf(text, LSV_NOTE_SIZE, "%s", exists ? chain->notes.texts[index] : "");
    return exists;
}
