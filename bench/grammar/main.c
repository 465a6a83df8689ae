#include "subject.h"

#include <logitsieve/logitsieve.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    N_VOCAB = 151936,
    N_WORDS = N_VOCAB / 32,
    N_REPEATS = 5
};

void emit(const char *name, const char *what, double value) {
    printf("%s %s %.3f\n", name, what, value);
}

typedef struct path {
    char text[4096];
} path;

static path path_of(const char *folder, const char *between, const char *name, const char *ending) {
    path joined;
    (void)snprintf(joined.text, sizeof joined.text, "%s%s%s%s", folder, between, name, ending);
    return joined;
}

static char *read_or_die(path file, size_t *size) {
    char *bytes;
    file_error error;
    if (!file_read(file.text, &bytes, size, &error))
        die("%s %s", file.text, error.text);
    return bytes;
}

/* ---- The vocabulary ---- */

static lsv_status count_breaker(void *count, const lsv_token *tokens, size_t n) {
    (void)tokens;
    *(size_t *)count += n;
    return LSV_OK;
}

static void time_breakers(const lsv_vocab *vocab) {
    size_t count = 0;
    const double start = clock_now();
    for (const char *breaker = "\n:\"*"; *breaker; breaker++)
        must(lsv_vocab_breakers(vocab, breaker, 1, count_breaker, &count));
    emit("vocabulary", "breakers", clock_since(start));
}

static lsv_vocab *time_vocabulary(const char *folder) {
    size_t size;
    char *bytes = read_or_die(path_of(folder, "/", "pieces", ""), &size);
    const char **pieces = NEW_ARRAY(const char *, N_VOCAB);
    size_t *lengths = NEW_ARRAY(size_t, N_VOCAB);
    lsv_token end = -1;
    for (size_t token = 0, at = 0; token < N_VOCAB && at < size; at += 1 + lengths[token++]) {
        lengths[token] = (unsigned char)bytes[at];
        pieces[token] = bytes + at + 1;
        if (end < 0 && lengths[token] == 0)
            end = (lsv_token)token;
    }
    lsv_vocab *vocab = NULL;
    for (int i = 0; i < N_REPEATS; i++) {
        lsv_vocab_free(vocab);
        const double start = clock_now();
        must(lsv_vocab_new(pieces, lengths, N_VOCAB, &vocab));
        must(lsv_vocab_set_eog(vocab, &end, 1));
        emit("vocabulary", "prepare", clock_since(start) / 1000);
        time_breakers(vocab);
    }
    free(lengths);
    free(pieces);
    free(bytes);
    return vocab;
}

/* ---- Matchers ---- */

static subject read_subject(const char *shared, const char *folder, const char *name) {
    subject s = {.name = name};
    s.source = read_or_die(path_of(shared, "/grammars/", name, ".gbnf"), &s.length);
    const path file = path_of(folder, "/", name, ".tokens");
    file_error error;
    for (size_t i = 0; i < N_TEXTS; i++) {
        if (!tokens_read(file.text, i, &s.texts[i], &error))
            die("%s %s", file.text, error.text);
        if (s.texts[i].n >= MOST_MASKS)
            die("%s has a text that is too long", file.text);
    }
    return s;
}

static lsv_grammar *time_compiling(const lsv_vocab *vocab, const subject *s) {
    lsv_grammar *grammar = NULL;
    char message[LSV_MESSAGE_SIZE];
    for (int i = 0; i < N_REPEATS; i++) {
        lsv_grammar_free(grammar);
        const double start = clock_now();
        if (lsv_grammar_new(vocab, s->source, s->length, NULL, &grammar, message, sizeof message))
            die("%s: %s", s->name, message);
        emit(s->name, "compile", clock_since(start));
    }
    return grammar;
}

/* Lowers best[i] to the time of the mask after i tokens, and checks that the text is valid. */
static void follow(lsv_matcher *matcher, const subject *s, const token_list *text, double *best) {
    uint32_t mask[N_WORDS];
    must(lsv_matcher_reset(matcher));
    for (size_t i = 0; i <= text->n; i++) {
        const double start = clock_now();
        must(lsv_matcher_mask(matcher, mask, N_WORDS));
        best[i] = fmin(best[i], clock_since(start));
        if (i == text->n)
            break;
        const lsv_token token = text->ids[i];
        if (!(mask[token / 32] >> token % 32 & 1) || lsv_matcher_accept(matcher, token))
            die("%s refuses token %zu of text %d", s->name, i, (int)(text - s->texts));
    }
    if (!lsv_matcher_is_complete(matcher))
        die("text %d of %s is not complete", (int)(text - s->texts), s->name);
}

/* Matchers share masks through the vocabulary, so without this a pass would replay the last. */
static void empty_cache(lsv_vocab *vocab) {
    must(lsv_vocab_set_cache_limit(vocab, (size_t)32 << 20));
}

/* A new matcher has seen nothing. A warm one has seen the other nine texts, and never this one. */
static void time_masks(lsv_vocab *vocab, const lsv_grammar *grammar, const subject *s, size_t index,
                       bool warm) {
    double best[MOST_MASKS];
    double unused[MOST_MASKS] = {0};
    for (size_t i = 0; i < MOST_MASKS; i++)
        best[i] = INFINITY;
    for (int pass = 0; pass < N_PASSES; pass++) {
        lsv_matcher *matcher;
        empty_cache(vocab);
        must(lsv_matcher_new(grammar, &matcher));
        for (size_t other = 0; warm && other < N_TEXTS; other++)
            if (other != index)
                follow(matcher, s, &s->texts[other], unused);
        follow(matcher, s, &s->texts[index], best);
        lsv_matcher_free(matcher);
    }
    for (size_t i = 0; i <= s->texts[index].n; i++)
        emit(s->name, warm ? "warm" : "cold", best[i]);
}

/* Each block keeps its size in front of it, and `live` has their total. */
typedef union block_head {
    size_t bytes;
    max_align_t alignment;
} block_head;

static void *counted_allocate(void *live, size_t bytes) {
    block_head *head = allocate_or_die(1, sizeof *head + bytes);
    head->bytes = bytes;
    *(size_t *)live += bytes;
    return head + 1;
}

static void counted_release(void *live, void *memory) {
    block_head *head = (block_head *)memory - 1;
    *(size_t *)live -= head->bytes;
    free(head);
}

static void measure_memory(const lsv_grammar *grammar, const subject *s) {
    size_t live = 0;
    const lsv_allocator counter = {sizeof counter, counted_allocate, counted_release, &live};
    double unused[MOST_MASKS] = {0};
    lsv_matcher *matcher;
    must(lsv_matcher_new_with(grammar, &counter, &matcher));
    for (size_t i = 0; i < N_TEXTS; i++)
        follow(matcher, s, &s->texts[i], unused);
    emit(s->name, "memory", (double)live / (1 << 20));
    lsv_matcher_free(matcher);
}

/* ---- The default chain ---- */

typedef struct decoder {
    lsv_vocab *vocab;
    const lsv_grammar *grammar;
    const subject *s;
    const token_list *text;
    const float *row;
    bool warm;
    lsv_chain *chain;
    const lsv_token *next;
} decoder;

/* The rows come from other prompts, so the chain samples and then takes the text's own token. */
static void decode_step(void *self, void *row) {
    decoder *d = self;
    lsv_token sampled;
    chain_must(d->chain, lsv_chain_sample(d->chain, row, &sampled));
    chain_must(d->chain, lsv_chain_accept(d->chain, *d->next++));
}

static void decode_restart(void *self) {
    decoder *d = self;
    lsv_chain_free(d->chain);
    empty_cache(d->vocab);
    must(lsv_chain_new(N_VOCAB, &d->chain));
    chain_must(d->chain, lsv_chain_set_vocab(d->chain, d->vocab));
    chain_must(d->chain, lsv_chain_add_grammar(d->chain, d->grammar));
    chain_must(d->chain, lsv_chain_add_top_k(d->chain, 40));
    chain_must(d->chain, lsv_chain_add_top_p(d->chain, 0.95F, 0));
    chain_must(d->chain, lsv_chain_add_min_p(d->chain, 0.05F, 0));
    chain_must(d->chain, lsv_chain_add_temperature(d->chain, 0.8F));
    for (const token_list *other = d->s->texts; d->warm && other < d->s->texts + N_TEXTS; other++) {
        for (d->next = other->ids; other != d->text && d->next < other->ids + other->n;)
            decode_step(d, (void *)d->row);
        chain_must(d->chain, lsv_chain_prompt(d->chain, NULL, 0));
    }
    d->next = d->text->ids;
}

static void time_chain(const char *shared, decoder d) {
    const path file = path_of(shared, "/logits/", "qwen2.5-1.5b-151936", ".npy");
    npy_rows rows;
    file_error error;
    if (!npy_read(file.text, &rows, &error))
        die("%s %s", file.text, error.text);
    const timed_task task = {&d, decode_restart, decode_step, NULL};
    for (size_t i = 0; i < N_TEXTS; i++) {
        double best[MOST_MASKS];
        d.text = &d.s->texts[i];
        d.row = npy_row(&rows, i % rows.n_rows);
        const double read = time_read(d.row, N_VOCAB * sizeof(float)).time;
        time_positions(&task, d.row, N_VOCAB * sizeof(float), 0, d.text->n, best);
        for (size_t j = 0; j < d.text->n; j++)
            emit(d.s->name, d.warm ? "warm-step" : "cold-step", best[j] / read);
    }
    lsv_chain_free(d.chain);
    free(rows.values);
}

static void time_subject(const char *shared, lsv_vocab *vocab, const subject *s) {
    lsv_grammar *grammar = time_compiling(vocab, s);
    for (int warm = 0; warm < 2; warm++) {
        for (size_t i = 0; i < N_TEXTS; i++)
            time_masks(vocab, grammar, s, i, warm);
        if (strcmp(s->name, "llamacpp-json") == 0)
            time_chain(shared, (decoder){.vocab = vocab, .grammar = grammar, .s = s, .warm = warm});
    }
    measure_memory(grammar, s);
    lsv_grammar_free(grammar);
}

int main(int argc, char **argv) {
    if (argc < 5)
        die("this program is started by ./run bench-grammar");
    const char *shared = argv[2];
    const char *folder = argv[3];
    lsv_vocab *vocab = time_vocabulary(folder);
    struct llama_model *peer = NULL;
    if (strcmp(argv[1], "peers") == 0)
        peer = peer_open(path_of(folder, "/", "vocab", ".gguf").text);
    for (int i = 4; i < argc; i++) {
        (void)fprintf(stderr, "[%d/%d] logitsieve%s: %s\n", i - 3, argc - 4,
                      peer ? " and llama.cpp" : "", argv[i]);
        const subject s = read_subject(shared, folder, argv[i]);
        time_subject(shared, vocab, &s);
        if (peer)
            peer_time_masks(peer, &s);
        for (size_t j = 0; j < N_TEXTS; j++)
            free(s.texts[j].ids);
        free(s.source);
    }
    peer_close(peer);
    lsv_vocab_free(vocab);
    return 0;
}
