/* What stop strings and banned phrases add to the default chain, as its output follows
 * real text. */
#include <ctype.h>
#include <logitsieve/text.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

enum {
    N_PHRASES = 2000,
    N_WORDS = 3000,
    LONGEST_WORD = 15,
    MOST_WORDS = 5,
    N_STEPS = 600
};

static const char *const stop_strings[] = {
    "\nUser:",       "\nHuman:", "\nAssistant:", "\n###",     "</s>", "<|im_end|>",
    "<|endoftext|>", "[INST]",   "\n\n\n",       "```\n\n",   "\nQ:", "Observation:",
    "\nSystem:",     "The End.", "</answer>",    " said User"};

typedef struct corpus {
    lsv_vocab *vocab;
    token_list text; /* with no end token */
    char *phrases[N_PHRASES];
} corpus;

/* ---- The phrases ---- */

/* The text twice over, since the output repeats it, in lower case. */
static char *spell_out(const corpus *self) {
    char *spelt = NEW_ARRAY(char, 2 * self->text.n * 256 + 1);
    char *next = spelt;
    for (size_t i = 0; i < 2 * self->text.n; i++) {
        size_t length;
        const char *piece = lsv_vocab_piece(self->vocab, self->text.ids[i % self->text.n], &length);
        for (size_t j = 0; j < length && j < 256; j++)
            *next++ = (char)(piece[j] ? tolower((unsigned char)piece[j]) : ' ');
    }
    return spelt;
}

/* The tokens that are a space and a word. Those with low ids are the commonest. */
static void list_words(const lsv_vocab *vocab, char (*words)[LONGEST_WORD + 1]) {
    size_t n = 0;
    for (lsv_token token = 0; token < lsv_vocab_size(vocab) && n < N_WORDS; token++) {
        size_t length;
        const char *piece = lsv_vocab_piece(vocab, token, &length);
        snprintf(words[n], sizeof *words, "%.*s", (int)length, piece);
        n += length > 2 && piece[0] == ' ' &&
             strspn(words[n] + 1, "abcdefghijklmnopqrstuvwxyz") == length - 1;
    }
}

/* One to five words, the common ones more often, so that the text keeps starting phrases. It
 * completes none, or it could not be followed. */
static void make_phrases(corpus *self) {
    char(*words)[LONGEST_WORD + 1] = allocate_or_die(N_WORDS, sizeof *words);
    list_words(self->vocab, words);
    char *spelt = spell_out(self);
    uint64_t position = 0;
    for (size_t i = 0; i < N_PHRASES; i++) {
        char *phrase = self->phrases[i] = NEW_ARRAY(char, MOST_WORDS *LONGEST_WORD + 1);
        do {
            int length = 0;
            for (size_t word = 0; word <= i % MOST_WORDS; word++) {
                const double rank = pow(N_WORDS, lsv_coin(lsv_noise(SEED, 0, position++), 0));
                length +=
                    snprintf(phrase + length, LONGEST_WORD + 1, "%s", words[(size_t)rank - 1]);
            }
        } while (strstr(spelt, phrase));
    }
    free(spelt);
    free(words);
}

/* ---- Timing ---- */

typedef enum watching {
    NOTHING,
    MASKING,
    BACKTRACKING
} watching;

typedef struct writer {
    const corpus *source;
    watching watched;
    size_t n_before; /* tokens of output before the first timed step */
    lsv_chain *chain;
} writer;

static void configure(void *opened, void *row) {
    (void)row;
    const writer *self = opened;
    lsv_chain *chain = self->chain;
    chain_must(chain, lsv_chain_begin_stages(chain));
    const recipe *plan = &scenario_named("default")->plan;
    for (size_t i = 0; i < plan->n_stages; i++)
        chain_must(chain, stage_add(chain, &plan->stages[i]));
    if (self->watched != NOTHING) {
        chain_must(chain, lsv_chain_add_stop_strings(chain, stop_strings, COUNT(stop_strings)));
        chain_must(chain,
                   lsv_chain_add_banned_strings(chain, (const char *const *)self->source->phrases,
                                                N_PHRASES, self->watched == BACKTRACKING));
    }
    chain_must(chain, lsv_chain_commit_stages(chain));
}

static void write_token(const writer *self) {
    lsv_chain *chain = self->chain;
    const token_list *text = &self->source->text;
    chain_must(chain, lsv_chain_accept(chain, text->ids[lsv_chain_position(chain) % text->n]));
    size_t n_tokens = 0;
    if (self->watched == BACKTRACKING)
        chain_must(chain, lsv_chain_backtrack(chain, &n_tokens));
    char piece[512];
    size_t length;
    chain_must(chain, lsv_chain_take_text(chain, piece, sizeof piece, &length));
    if (n_tokens > 0 || lsv_chain_finish(chain) != LSV_FINISH_NONE)
        die("the text holds a banned phrase or a stop string");
}

static void restart(void *opened) {
    const writer *self = opened;
    chain_must(self->chain, lsv_chain_reset(self->chain));
    for (size_t i = 0; i < self->n_before; i++)
        write_token(self);
}

static void sample_and_write(void *opened, void *row) {
    const writer *self = opened;
    lsv_token token;
    chain_must(self->chain, lsv_chain_sample(self->chain, row, &token));
    write_token(self);
}

static writer writer_open(const workload *work, const char *kernels) {
    writer self = *(const writer *)work->detail;
    self.chain = chain_of(work->settings, work->n_vocab, kernels);
    chain_must(self.chain, lsv_chain_set_vocab(self.chain, self.source->vocab));
    chain_must(self.chain, lsv_chain_reserve(self.chain, self.n_before + N_STEPS));
    configure(&self, NULL);
    return self;
}

static double time_median_step(const workload *work, const char *kernels) {
    writer self = writer_open(work, kernels);
    double times[N_STEPS];
    const timed_task task = {.self = &self, .restart = restart, .run = sample_and_write};
    time_positions(&task, work->row, row_size(work), 0, N_STEPS, times);
    lsv_chain_free(self.chain);
    sort_times(times, N_STEPS);
    return times[N_STEPS / 2];
}

static double time_configuring(const workload *work, const char *kernels) {
    writer self = writer_open(work, kernels);
    const double time = time_task(&(timed_task){.self = &self, .run = configure}, NULL, 0, 2);
    lsv_chain_free(self.chain);
    return time;
}

static void show_step(bench *run, workload work, const char *label, writer watched) {
    char name[64];
    snprintf(name, sizeof name, "%s, after %zu", label, watched.n_before);
    if (!begin_case(run, name))
        return;
    writer plain = watched;
    plain.watched = NOTHING;
    work.detail = &plain;
    const figure without = measure(run, &work, time_median_step, false);
    work.detail = &watched;
    const figure times = measure(run, &work, time_median_step, false);
    const double target = without.ours[run->n_kernels - 1] + 0.5 * times.read;
    report(run, (report_line){name, times, IN_R, watched.watched == NOTHING ? 0 : target, NULL});
}

void suite_text(bench *run) {
    static const char *const labels[] = {"no phrases", "phrases masked", "phrases backtracked"};
    lsv_vocab *qwen = qwen_vocab();
    corpus source = {.vocab = qwen ? qwen : demo_vocab()};
    workload work = workload_of(run, scenario_named("plain"));
    work.n_vocab = lsv_vocab_size(source.vocab);
    float *row = row_of_size(run, work.n_vocab);
    work.row = row;
    source.text = history_of(&work);
    for (size_t i = 0; i < source.text.n; i++)
        while (lsv_vocab_is_eog(source.vocab, source.text.ids[i]))
            source.text.ids[i]++;
    make_phrases(&source);

    for (watching watched = NOTHING; watched <= BACKTRACKING; watched++) {
        const writer soon = {&source, watched, 100, NULL};
        show_step(run, work, labels[watched], soon);
        show_step(run, work, labels[watched], (writer){&source, watched, 100000, NULL});
        char name[64];
        snprintf(name, sizeof name, "%s, configuring", labels[watched]);
        work.detail = &soon;
        if (watched != NOTHING && begin_case(run, name))
            report(run, (report_line){name, measure(run, &work, time_configuring, false),
                                      IN_MICROSECONDS, 5000, NULL});
    }
    for (size_t i = 0; i < N_PHRASES; i++)
        free(source.phrases[i]);
    free(source.text.ids);
    free(row);
    lsv_vocab_free(source.vocab);
}
