/* Streams text from a model in libllama, sampled by logitsieve. Run it with `./run generate`.
 * reply.c has the decode loop. */
#include <stdio.h>
#include <stdlib.h>

#include "arguments.h"
#include "common/fatal.h"
#include "reply.h"

#define DEFAULT_MODEL SOURCE_ROOT "/.deps/model.gguf"

static void print_notes(const lsv_options *options, const lsv_chain *chain) {
    char note[LSV_NOTE_SIZE];
    for (size_t i = 0; lsv_options_note(options, i, note); i++)
        fprintf(stderr, "note: %s\n", note);
    for (size_t i = 0; lsv_chain_note(chain, i, note); i++)
        fprintf(stderr, "note: %s\n", note);

    static const char *const unused[] = {"n", "n_probs", "post_sampling_probs"};
    for (size_t i = 0; i < COUNT(unused); i++) {
        int32_t layer;
        must(lsv_options_get_layer(options, unused[i], &layer));
        if (layer != LSV_FROM_DIALECT)
            fprintf(stderr, "note: %s: this program does not use it\n", unused[i]);
    }
}

/* What the engine knows of its model goes in the lowest layer, where any setting beats it. */
static token_list make_chat_prompt(const model *m, chat c, lsv_options *options) {
    char *opening = model_generation_prompt(m, c);
    must(lsv_options_set_string(options, LSV_LAYER_MODEL, "generation_prompt", opening));
    free(opening);
    return model_tokenize_chat(m, c);
}

static token_list make_prompt(const model *m, const arguments *given) {
    if (!given->prompt && !model_has_chat_template(m))
        die("--request needs a chat template, and this model has none");
    if (!given->prompt)
        return make_chat_prompt(m, given->request.chat, given->options);
    const bool is_chat = !given->raw && model_has_chat_template(m);
    if (given->system && !is_chat)
        die("--system needs a chat template, and %s",
            given->raw ? "--raw turns it off" : "this model has none");
    llama_chat_message both[] = {{"system", given->system}, {"user", given->prompt}};
    const chat c = given->system ? (chat){both, 2} : (chat){both + 1, 1};
    const token_list prompt =
        is_chat ? make_chat_prompt(m, c, given->options) : model_tokenize(m, given->prompt);
    if (prompt.n == 0)
        die("the prompt is empty");
    return prompt;
}

/* The most tokens that the reply can have. */
static size_t room_after(const model *m, size_t n_prompt, size_t wanted) {
    const size_t context = (size_t)llama_model_n_ctx_train(m->weights);
    if (n_prompt >= context)
        die("the prompt has %zu tokens, and the model's context holds %zu", n_prompt, context);
    return wanted < context - n_prompt ? wanted : context - n_prompt;
}

int main(int argc, char **argv) {
    arguments given = read_arguments(argc, argv);
    model m = model_load(given.model ? given.model : DEFAULT_MODEL);
    must(lsv_options_set(given.options, LSV_LAYER_MODEL, "backtrack", model_can_truncate(&m)));
    const token_list prompt = make_prompt(&m, &given);
    const size_t room = room_after(&m, prompt.n, (size_t)given.max_tokens);
    reply r = reply_new(&m, given.options, prompt, room);
    print_notes(given.options, r.chain);

    model_start(&m, prompt.n + room, given.n_threads);
    reply_stream(&r, stdout);
    putchar('\n');
    fflush(stdout);
    reply_report(&r);

    reply_free(&r);
    free(prompt.ids);
    model_unload(&m);
    request_free(&given.request);
    lsv_options_free(given.options);
    return EXIT_SUCCESS;
}
