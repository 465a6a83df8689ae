#include "grammar/misfires.h"

#include "base/mask.h"
#include "base/memory.h"
#include "grammar/suspects.h"
#include "grammar/trials.h"
#include "vocab/completions.h"

#include <string.h>

enum {
    MOST_KEPT = 8,
    WORK_FACTOR = 4 /* over the limit on a step's work, for a mask that may try every token */
};

/* What the tokens do from one outlook of the patterns and one state of the words. */
typedef struct verdicts {
    uint64_t last_use; /* 0 if there are none yet */
    lsv_outlook outlook;
    uint32_t word_state;
    uint32_t *allowed; /* all but the tokens that misfire whatever came before */
    bool bars_any;
    uint32_t *open; /* the tokens whose replay starts before them */
    size_t n_open;
} verdicts;

struct lsv_misfires {
    lsv_waiting *waiting;
    lsv_trials trials;
    lsv_suspects *suspects; /* null if there is no scanner */
    size_t n_words;

    verdicts kept[MOST_KEPT];
    size_t n_kept;
    uint64_t n_uses;
    lsv_outlook outlook;  /* the present one */
    uint64_t work_before; /* the present mask */

    uint32_t *masks;             /* one for a step's own result, then those of `kept` */
    lsv_outlook_thread *threads; /* of all the outlooks */
};

lsv_status lsv_misfires_new(lsv_waiting *waiting, lsv_misfires **out) {
    const lsv_allocator *allocator = waiting->allocator;
    const lsv_patterns *patterns = &waiting->grammar->triggers.patterns;
    const lsv_pieces *pieces = lsv_vocab_pieces(waiting->grammar->vocab);
    lsv_misfires *m = *out = lsv_allocate(allocator, 1, sizeof *m);
    if (!m)
        return LSV_ERROR_MEMORY;
    *m = (lsv_misfires){.waiting = waiting,
                        .n_words = LSV_MASK_WORDS(pieces->n),
                        .n_kept = lsv_waiting_reads_text(waiting) ? MOST_KEPT : 1};
    m->masks = lsv_allocate(allocator, (1 + 2 * m->n_kept) * m->n_words, sizeof *m->masks);
    m->threads = lsv_allocate(allocator, (1 + m->n_kept) * patterns->n_steps, sizeof *m->threads);
    m->suspects = waiting->scanner ? lsv_suspects_new(patterns, pieces, allocator) : NULL;
    if (!m->masks || !m->threads || (waiting->scanner && !m->suspects))
        return LSV_ERROR_MEMORY;

    m->outlook.threads = m->threads;
    for (size_t i = 0; i < m->n_kept; i++) {
        m->kept[i].outlook.threads = m->threads + (1 + i) * patterns->n_steps;
        m->kept[i].allowed = m->masks + (1 + 2 * i) * m->n_words;
        m->kept[i].open = m->kept[i].allowed + m->n_words;
    }
    return lsv_trials_init(&m->trials, waiting);
}

void lsv_misfires_free(lsv_misfires *m) {
    if (!m)
        return;
    lsv_trials_release(&m->trials);
    lsv_suspects_free(m->suspects);
    lsv_release(m->waiting->allocator, m->masks);
    lsv_release(m->waiting->allocator, m->threads);
    lsv_release(m->waiting->allocator, m);
}

void lsv_misfires_truncate(lsv_misfires *m, size_t n) {
    lsv_trials_truncate(&m->trials, n);
}

void lsv_misfires_shrink(lsv_misfires *m) {
    lsv_trials_shrink(&m->trials);
}

/* The first token of the mask from `token` on, or -1. */
static lsv_token next_in(const uint32_t *mask, size_t n_words, lsv_token token) {
    size_t word = (size_t)token / 32;
    if (word < n_words && mask[word] >> token % 32 == 0) {
        while (++word < n_words && mask[word] == 0) {
        }
        token = (lsv_token)(word * 32);
    }
    while (word < n_words && !lsv_mask_has(mask, token))
        token++;
    return word < n_words ? token : -1;
}

/* All the pattern steps and the parsers' work so far. */
static uint64_t work_done(const lsv_misfires *m) {
    return m->trials.work + (m->waiting->scanner ? lsv_scanner_work(m->waiting->scanner) : 0);
}

static lsv_status search(lsv_misfires *m, lsv_token token, size_t *from, lsv_error *error) {
    *from = lsv_waiting_try(m->waiting, token);
    const uint64_t most = (uint64_t)WORK_FACTOR * lsv_step_work_limit(m->waiting->grammar->limits);
    if (work_done(m) - m->work_before > most)
        return LSV_FAIL(error, LSV_ERROR_LIMIT,
                        "the triggers can match in too many ways here: one mask passes the limit "
                        "of %s units of work (work_limit)",
                        lsv_show_digits((double)most, 15).text);
    return LSV_OK;
}

static void list_suspects(lsv_misfires *m, uint32_t *mask) {
    const lsv_grammar *grammar = m->waiting->grammar;
    const lsv_pieces *pieces = lsv_vocab_pieces(grammar->vocab);
    const lsv_phrases *words = grammar->triggers.words;
    memcpy(mask, grammar->triggers.usual_suspects, m->n_words * sizeof *mask);
    if (m->suspects)
        lsv_suspects_add_present(m->suspects, &m->outlook, mask);
    for (uint32_t state = lsv_waiting_word_state(m->waiting); state != 0;
         state = words->states[state].shorter) {
        for (uint32_t rank = words->states[state].low; rank < words->states[state].high; rank++) {
            const lsv_piece_range range = lsv_tokens_finishing_phrase(pieces, words, state, rank);
            for (int32_t i = range.low; i < range.high; i++)
                lsv_mask_add(mask, pieces->caseless[i]);
        }
    }
}

static lsv_status judge(lsv_misfires *m, verdicts *v, lsv_error *error) {
    const size_t offset = lsv_waiting_offset(m->waiting, m->waiting->n);
    memset(v->allowed, 0xff, m->n_words * sizeof *v->allowed);
    v->allowed[m->n_words - 1] >>=
        m->n_words * 32 - (size_t)lsv_vocab_size(m->waiting->grammar->vocab);
    list_suspects(m, v->open);
    v->bars_any = false;
    v->n_open = 0;

    for (lsv_token token = -1; (token = next_in(v->open, m->n_words, token + 1)) >= 0;) {
        size_t from = LSV_NO_MATCH;
        LSV_TRY(search(m, token, &from, error));
        if (from < offset) {
            v->n_open++;
            continue;
        }
        lsv_mask_remove(v->open, token);
        const lsv_status status =
            from == LSV_NO_MATCH ? LSV_OK : lsv_trials_run(&m->trials, from, token, error);
        if (status == LSV_ERROR_FORBIDDEN) {
            lsv_mask_remove(v->allowed, token);
            v->bars_any = true;
        } else if (status != LSV_OK) {
            return status;
        }
    }
    return LSV_OK;
}

static lsv_status find_verdicts(lsv_misfires *m, const verdicts **out, lsv_error *error) {
    const uint32_t word_state = lsv_waiting_word_state(m->waiting);
    verdicts *oldest = &m->kept[0];
    for (verdicts *v = m->kept; v < m->kept + m->n_kept; v++) {
        if (v->last_use > 0 && v->word_state == word_state &&
            lsv_outlook_equal(&v->outlook, &m->outlook)) {
            v->last_use = ++m->n_uses;
            *out = v;
            return LSV_OK;
        }
        oldest = v->last_use < oldest->last_use ? v : oldest;
    }
    oldest->last_use = 0;
    LSV_TRY(judge(m, oldest, error));
    if (m->waiting->scanner)
        lsv_scanner_outlook(m->waiting->scanner, &oldest->outlook);
    oldest->word_state = word_state;
    oldest->last_use = ++m->n_uses;
    *out = oldest;
    return LSV_OK;
}

lsv_status lsv_misfires_mask(lsv_misfires *m, const uint32_t **mask, lsv_error *error) {
    if (m->waiting->scanner)
        lsv_scanner_outlook(m->waiting->scanner, &m->outlook);
    m->work_before = work_done(m);
    const verdicts *v = NULL;
    LSV_TRY(find_verdicts(m, &v, error));

    bool bars_more = false;
    lsv_token token = -1;
    for (size_t i = 0; i < v->n_open; i++) {
        token = next_in(v->open, m->n_words, token + 1);
        size_t from = LSV_NO_MATCH;
        LSV_TRY(search(m, token, &from, error));
        const lsv_status status = lsv_trials_run(&m->trials, from, token, error);
        if (status == LSV_OK)
            continue;
        if (status != LSV_ERROR_FORBIDDEN)
            return status;
        if (!bars_more)
            memcpy(m->masks, v->allowed, m->n_words * sizeof *m->masks);
        bars_more = true;
        lsv_mask_remove(m->masks, token);
    }
    *mask = bars_more ? m->masks : v->bars_any ? v->allowed : NULL;
    return LSV_OK;
}
