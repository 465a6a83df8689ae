/* Samples rows of logits, and gives an account of each step. Run it with `./run demo`. */
#include <errno.h>
#include <getopt.h>
#include <logitsieve/json.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/fatal.h"
#include "common/files.h"
#include "common/timing.h"
#include "demo_vocab.h"

#define DATA SOURCE_ROOT "/src/tools/demo/data/"

enum {
    N_SHOWN = 5
};

static const char usage[] =
    "usage: demo [FLAG...] [ROWS.npy] [SETTINGS.json]\n\n"
    "  ROWS.npy         logits, rows x vocabulary, taken as the steps of one sequence\n"
    "  SETTINGS.json    a request or a generation config, such as {\"temperature\": 1.2}\n"
    "  --settings FILE  the same, for a file of any name\n"
    "  --dialect NAME   llama.cpp (the default), neutral, transformers or vllm\n"
    "  --seed N         repeat an earlier run; it beats a seed in the settings\n"
    "  --kernels NAME   scalar, avx2, avx512 or neon; the default is the best\n";

typedef struct arguments {
    const char *rows, *settings, *dialect, *seed, *kernels;
} arguments;

static void set_once(const char **slot, const char *path) {
    if (*slot)
        die("give only one of %s and %s", *slot, path);
    *slot = path;
}

static arguments read_arguments(int argc, char **argv) {
    static const struct option flags[] = {
        {"settings", required_argument, NULL, 'f'}, {"dialect", required_argument, NULL, 'd'},
        {"seed", required_argument, NULL, 's'},     {"kernels", required_argument, NULL, 'k'},
        {"help", no_argument, NULL, 'h'},           {NULL, 0, NULL, 0},
    };
    arguments given = {.dialect = "llama.cpp"};
    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        if (flag == 'f')
            set_once(&given.settings, optarg);
        else if (flag == 'd')
            given.dialect = optarg;
        else if (flag == 's')
            given.seed = optarg;
        else if (flag == 'k')
            given.kernels = optarg;
        else {
            fputs(usage, flag == 'h' ? stdout : stderr);
            exit(flag == 'h' ? EXIT_SUCCESS : EXIT_FAILURE);
        }
    }
    for (int i = optind; i < argc; i++) {
        const char *extension = strrchr(argv[i], '.');
        const bool is_json = extension && strcasecmp(extension, ".json") == 0;
        set_once(is_json ? &given.settings : &given.rows, argv[i]);
    }
    return given;
}

/* ---- From settings to a chain ---- */

static void read_settings(lsv_options *options, const char *path) {
    char *text;
    size_t length;
    file_error error;
    if (!file_read(path, &text, &length, &error))
        die("%s: %s", path, error.text);
    if (lsv_options_read_json(options, LSV_LAYER_REQUEST, text, length) != LSV_OK)
        die("%s: %s", path, lsv_options_error(options));
    free(text);
}

static uint64_t parse_seed(const char *text) {
    errno = 0;
    const uint64_t seed = strtoull(text, NULL, 10);
    if (errno || !*text || text[strspn(text, "0123456789")])
        die("--seed takes a whole number from 0 to 2^64 - 1, not \"%s\"", text);
    return seed;
}

/* A user's rows come with no vocabulary, and a breaker that is text needs one. */
static void drop_text_breakers(lsv_options *options) {
    static const char name[] = "dry_sequence_breakers";
    double multiplier;
    size_t n, n_kept = 0;
    must(lsv_options_get(options, "dry_multiplier", &multiplier));
    must(lsv_options_count_items(options, name, &n));
    if (multiplier == 0 || n == 0)
        return;
    lsv_item *kept = NEW_ARRAY(lsv_item, n);
    for (size_t i = 0; i < n; i++) {
        kept[n_kept] = (lsv_item)LSV_ITEM_INIT;
        must(lsv_options_get_item(options, name, i, &kept[n_kept]));
        n_kept += !kept[n_kept].text;
    }
    if (n_kept < n)
        puts("note: your rows come with no vocabulary, so DRY has only breakers that are ids");
    must(lsv_options_set_items(options, LSV_LAYER_REQUEST, name, kept, n_kept));
    free(kept);
}

static void configure(lsv_chain *chain, lsv_options *options) {
    if (!lsv_chain_vocab(chain))
        drop_text_breakers(options);
    const lsv_status status = lsv_chain_configure(chain, options);
    if (status == LSV_ERROR_VOCAB && !lsv_chain_vocab(chain))
        die("%s\nYour rows come with no vocabulary: give token ids, or use the demo's own rows.",
            lsv_chain_error(chain));
    chain_must(chain, status);

    char note[LSV_NOTE_SIZE];
    for (size_t i = 0; lsv_options_note(options, i, note); i++)
        printf("note: %s\n", note);
    for (size_t i = 0; lsv_chain_note(chain, i, note); i++)
        printf("note: %s\n", note);
}

static lsv_chain *make_chain(const arguments *given, int32_t n_vocab, const lsv_vocab *vocab) {
    lsv_options *options;
    if (lsv_options_new(given->dialect, &options) != LSV_OK)
        die("there is no dialect named %s; --help lists them", given->dialect);
    if (given->settings)
        read_settings(options, given->settings);

    lsv_chain *chain;
    must(lsv_chain_new(n_vocab, &chain));
    if (given->kernels)
        chain_must(chain, lsv_chain_set_kernels(chain, given->kernels));
    if (vocab)
        chain_must(chain, lsv_chain_set_vocab(chain, vocab));
    configure(chain, options);
    if (given->seed)
        chain_must(chain, lsv_chain_seed(chain, parse_seed(given->seed), 0));
    lsv_options_free(options);
    return chain;
}

/* ---- The account of one step ---- */

static void print_stages(lsv_chain *chain, const float *row) {
    int32_t left[LSV_MAX_STAGES];
    const size_t n_stages = lsv_chain_n_stages(chain);
    chain_must(chain, lsv_chain_explain(chain, row, left, n_stages, 0, NULL));
    printf("  tokens left  %d", lsv_chain_n_vocab(chain));
    for (size_t i = 0; i < n_stages; i++)
        printf(" > %s %d", lsv_chain_stage_name(chain, i), left[i]);
    putchar('\n');
}

static void print_likeliest(const lsv_chain *chain, const float *probs) {
    const int32_t n_vocab = lsv_chain_n_vocab(chain);
    lsv_token tokens[N_SHOWN];
    float top[N_SHOWN];
    int32_t n_found;
    lsv_workspace *work;
    must(lsv_workspace_new(n_vocab, &work));
    must(lsv_top_n(work, probs, n_vocab, n_vocab < N_SHOWN ? n_vocab : N_SHOWN, tokens, top,
                   &n_found));
    lsv_workspace_free(work);

    fputs("  likeliest  ", stdout);
    for (int32_t i = 0; i < n_found && top[i] > 0; i++) {
        fputs("  ", stdout);
        print_tokens(lsv_chain_vocab(chain), &tokens[i], 1);
        printf(" %.3g%%", 100 * top[i]);
    }
    putchar('\n');
}

/* The model's favourite among the tokens that cannot be drawn, and the stage that removed it. */
static void print_best_removed(lsv_chain *chain, const float *row, const float *probs) {
    lsv_token best = -1;
    for (lsv_token token = 0; token < lsv_chain_n_vocab(chain); token++)
        if (probs[token] == 0 && row[token] > (best < 0 ? -INFINITY : row[best]))
            best = token;
    int32_t stage = LSV_NOT_REMOVED;
    if (best >= 0)
        chain_must(chain, lsv_chain_explain(chain, row, NULL, 0, best, &stage));
    if (stage == LSV_NOT_REMOVED)
        return;
    fputs("  best removed ", stdout);
    print_tokens(lsv_chain_vocab(chain), &best, 1);
    printf(", by %s\n", stage >= 0 ? lsv_chain_stage_name(chain, (size_t)stage) : "the grammar");
}

static void sample_once(void *chain, void *row) {
    lsv_token token;
    chain_must(chain, lsv_chain_sample(chain, row, &token));
}

static void show_step(lsv_chain *chain, const float *row) {
    const size_t size = (size_t)lsv_chain_n_vocab(chain) * sizeof(float);
    float *probs = NEW_ARRAY(float, lsv_chain_n_vocab(chain));
    print_stages(chain, row);
    chain_must(chain, lsv_chain_probs(chain, row, probs));
    print_likeliest(chain, probs);
    print_best_removed(chain, row, probs);
    free(probs);

    /* Sampling moves no state, so it can be timed over and over before the real step. */
    const double time = time_task(&(timed_task){.self = chain, .run = sample_once}, row, size, 8);
    lsv_token token;
    chain_must(chain, lsv_chain_next(chain, row, &token));
    fputs("  sampled      ", stdout);
    print_tokens(lsv_chain_vocab(chain), &token, 1);
    printf(" in %.1f us; just reading the row takes %.1f us\n", time, time_read(row, size).time);
}

/* Each recorded row follows a prompt of its own. */
static void start_prompt(lsv_chain *chain, size_t index) {
    token_list prompt;
    file_error error;
    if (!tokens_read(DATA "rows.tokens", index, &prompt, &error))
        die("%s: %s", DATA "rows.tokens", error.text);
    chain_must(chain, lsv_chain_prompt(chain, prompt.ids, prompt.n));
    print_tokens(lsv_chain_vocab(chain), prompt.ids, prompt.n);
    free(prompt.ids);
}

int main(int argc, char **argv) {
    const arguments given = read_arguments(argc, argv);
    const char *path = given.rows ? given.rows : DATA "rows.npy";
    npy_rows rows;
    file_error error;
    if (!npy_read(path, &rows, &error))
        die("%s: %s", path, error.text);
    lsv_vocab *vocab = given.rows ? NULL : demo_vocab_load(DATA "vocab.bin", rows.n_vocab);
    lsv_chain *chain = make_chain(&given, rows.n_vocab, vocab);

    printf("logitsieve %s: %s kernels, %s dialect, seed %llu\n", lsv_version(),
           lsv_chain_kernels(chain), given.dialect,
           (unsigned long long)lsv_chain_current_seed(chain));
    printf("%zu x %d logits from %s\n", rows.n_rows, rows.n_vocab,
           given.rows ? given.rows : "SmolLM2-135M-Instruct");
    for (size_t i = 0; i < rows.n_rows; i++) {
        putchar('\n');
        if (given.rows)
            printf("row %zu", i);
        else
            start_prompt(chain, i);
        putchar('\n');
        show_step(chain, npy_row(&rows, i));
    }

    lsv_chain_free(chain);
    lsv_vocab_free(vocab);
    free(rows.values);
    return EXIT_SUCCESS;
}
