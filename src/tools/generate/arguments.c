#include "arguments.h"

#include <logitsieve/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/fatal.h"
#include "settings.h"

static const char usage[] =
    "usage: generate [FLAG...] PROMPT\n"
    "       generate [FLAG...] --request FILE\n\n"
    "  --request FILE   an OpenAI chat request, with any response_format and tools; flags beat it\n"
    "  --model FILE     a GGUF model; by default, a small one that is fetched once\n"
    "  --settings FILE  a request or a generation config, as JSON; flags beat it\n"
    "  --grammar FILE   GBNF that the reply must match, or the GBNF itself\n"
    "  --schema FILE    a JSON Schema that the reply must satisfy\n"
    "  --seed N         repeat an earlier run\n"
    "  --OPTION VALUE   any option, such as --temp 1.2 --top-k 0 --logit-bias '{\"42\": -5}'\n"
    "  --options        list the options\n"
    "  --dialect NAME   llama.cpp (the default), neutral, transformers or vllm\n"
    "  --max-tokens N   the most tokens in the reply; 256 by default\n"
    "  --system TEXT    a system message for the chat template\n"
    "  --raw            continue the prompt as it is, with no chat template\n"
    "  --threads N      for the model; 2 by default\n\n"
    "The reply goes to standard output, and all else to standard error.\n";

typedef struct flag {
    char name[64]; /* with underscores for dashes */
    const char *value;
} flag;

/* What must wait until the dialect is known. */
typedef struct pending {
    const char *dialect, *settings, *request, *schema;
    flag *options;
    size_t n_options;
} pending;

static bool is(const flag *f, const char *name) {
    return strcmp(f->name, name) == 0;
}

static void list_options(void) {
    lsv_option_info info = LSV_OPTION_INFO_INIT;
    for (size_t i = 0; lsv_option_at(i, &info) == LSV_OK; i++)
        if (info.type != LSV_OPTION_LACKING)
            printf("--%s\n    %s\n", info.name, info.help);
}

/* Takes --name or --name=value apart. The synonyms are llama.cpp's spellings. */
static flag split(const char *word) {
    static const char *const synonyms[][2] = {
        {"-h", "help"},
        {"-m", "model"},
        {"-n", "max_tokens"},
        {"-t", "threads"},
        {"-s", "seed"},
        {"--n-predict", "max_tokens"},
        {"--grammar-file", "grammar"},
    };
    const int length = (int)strcspn(word, "=");
    flag f = {.value = word[length] ? word + length + 1 : NULL};
    const int dashes = word[1] == '-' ? 2 : 0;
    snprintf(f.name, sizeof f.name, "%.*s", length - dashes, word + dashes);
    for (char *dash = f.name; dashes && (dash = strchr(dash, '-'));)
        *dash = '_';
    for (size_t i = 0; i < COUNT(synonyms); i++)
        if (strncmp(word, synonyms[i][0], (size_t)length) == 0 && !synonyms[i][0][length])
            snprintf(f.name, sizeof f.name, "%s", synonyms[i][1]);
    return f;
}

static bool is_truth(const char *word) {
    return word && (!strcmp(word, "true") || !strcmp(word, "false") || !strcmp(word, "1") ||
                    !strcmp(word, "0"));
}

/* The flag's value, which may be the next word: then `words` moves on. */
static const char *take_value(const flag *f, char ***words) {
    if (f->value)
        return f->value;
    if (!(*words)[1])
        die("%s needs a value", **words);
    return *++*words;
}

static int32_t take_count(const flag *f, char ***words, long most) {
    const char *word = **words, *value = take_value(f, words);
    char *end;
    const long count = strtol(value, &end, 10);
    if (*end || count < 1 || count > most)
        die("%.*s takes a whole number from 1 to %ld, not \"%s\"", (int)strcspn(word, "="), word,
            most, value);
    return (int32_t)count;
}

static void take_file(const flag *f, char ***words, const char **path) {
    if (*path)
        die("give only one %s file", f->name);
    *path = take_value(f, words);
}

/* The library's message suggests the option that a near miss meant. */
static void refuse_flag(const flag *f, const char *word) {
    lsv_options *options;
    must(lsv_options_new("neutral", &options));
    const bool is_near = lsv_options_skip(options, LSV_LAYER_REQUEST, f->name) != LSV_OK;
    die("%s: %s", word, is_near ? lsv_options_error(options) : "no such flag; see --help");
}

static void take_option(flag f, char ***words, pending *later) {
    lsv_option_info info = LSV_OPTION_INFO_INIT;
    if (lsv_option_named(f.name, &info) != LSV_OK)
        refuse_flag(&f, **words);
    const bool stands_alone = info.type == LSV_OPTION_FLAG && !f.value && !is_truth((*words)[1]);
    f.value = stands_alone ? "true" : take_value(&f, words);
    for (size_t i = 0; i < later->n_options && info.type == LSV_OPTION_STRINGS; i++)
        if (is(&later->options[i], f.name))
            fprintf(stderr, "note: %s: only the last counts; give several as a JSON list\n",
                    f.name);
    later->options[later->n_options++] = f;
}

static void take_flag(char ***words, arguments *given, pending *later) {
    const flag f = split(**words);
    if (is(&f, "help")) {
        fputs(usage, stdout);
        exit(EXIT_SUCCESS);
    }
    if (is(&f, "options")) {
        list_options();
        exit(EXIT_SUCCESS);
    }
    if (is(&f, "raw") && !f.value)
        given->raw = true;
    else if (is(&f, "model"))
        given->model = take_value(&f, words);
    else if (is(&f, "system"))
        given->system = take_value(&f, words);
    else if (is(&f, "max_tokens"))
        given->max_tokens = take_count(&f, words, LSV_MAX_HISTORY);
    else if (is(&f, "threads"))
        given->n_threads = take_count(&f, words, 512);
    else if (is(&f, "dialect"))
        later->dialect = take_value(&f, words);
    else if (is(&f, "settings"))
        take_file(&f, words, &later->settings);
    else if (is(&f, "request"))
        take_file(&f, words, &later->request);
    else if (is(&f, "schema"))
        take_file(&f, words, &later->schema);
    else
        take_option(f, words, later);
}

/* Each source beats those before it, wherever it stood on the command line. */
static void read_sources(const pending *later, arguments *given) {
    if (lsv_options_new(later->dialect, &given->options) != LSV_OK)
        die("there is no dialect named %s; --help lists them", later->dialect);
    /* Reading any JSON gives the options their compiler of schemas. */
    must(lsv_options_read_json(given->options, LSV_LAYER_MODEL, "{}", 2));
    if (later->settings)
        free(read_options_file(given->options, LSV_LAYER_SERVER, later->settings));
    if (later->request)
        given->request = read_request(later->request, given->options);
    if (later->schema)
        read_schema_file(given->options, later->schema);
    for (size_t i = 0; i < later->n_options; i++)
        set_option(given->options, later->options[i].name, later->options[i].value);
    if (!given->max_tokens)
        given->max_tokens = given->request.max_tokens ? given->request.max_tokens : 256;
}

/* A prompt may start with a dash, as a list does. No flag's name holds a space. */
static bool looks_like_flag(const char *word) {
    return word[0] == '-' && word[1] && strcspn(word, " \n") >= strcspn(word, "=");
}

arguments read_arguments(int argc, char **argv) {
    arguments given = {.n_threads = 2};
    pending later = {.dialect = "llama.cpp", .options = NEW_ARRAY(flag, argc)};
    bool flags_ended = false;
    for (char **words = argv + 1; *words; words++) {
        if (!flags_ended && strcmp(*words, "--") == 0)
            flags_ended = true;
        else if (!flags_ended && looks_like_flag(*words))
            take_flag(&words, &given, &later);
        else if (given.prompt)
            die("\"%s\" would be a second prompt: put the prompt in quotes", *words);
        else
            given.prompt = *words;
    }
    if (later.request && (given.prompt || given.system || given.raw))
        die("--request has its own messages, so it takes no prompt, --system or --raw");
    read_sources(&later, &given);
    free(later.options);
    if (!given.prompt && !later.request)
        die("give a prompt\n\n%s", usage);
    return given;
}
