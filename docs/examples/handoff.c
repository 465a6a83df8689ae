/* One process samples the first token, and another goes on from there:
 *   handoff prefill FILE && handoff decode FILE */
#include "toy_model.h"

static unsigned char state[1 << 16];

static bool prefill(FILE *file) {
    lsv_chain *chain = new_chain();
    float logits[N_VOCAB];
    lsv_token token = 0;
    forward(last_token(chain), logits);
    check(chain, lsv_chain_next(chain, logits, &token));

    size_t size = 0;
    check(chain, lsv_chain_save(chain, state, sizeof state, &size));
    lsv_chain_free(chain);
    return fwrite(state, 1, size, file) == size;
}

/* This side knows nothing of the request: the stages, seed and history all come from the file. */
static bool decode(FILE *file) {
    const size_t size = fread(state, 1, sizeof state, file);
    lsv_chain *chain = NULL;
    check(NULL, lsv_chain_new(N_VOCAB, &chain));
    check(chain, lsv_chain_load(chain, state, size));
    generate(chain);
    compare_with_plain_loop(chain);
    lsv_chain_free(chain);
    return true;
}

int main(int argc, char **argv) {
    const bool writing = argc == 3 && strcmp(argv[1], "prefill") == 0;
    if (!writing && (argc != 3 || strcmp(argv[1], "decode") != 0)) {
        (void)fprintf(stderr, "usage: handoff prefill|decode FILE\n");
        return EXIT_FAILURE;
    }
    FILE *file = fopen(argv[2], writing ? "wb" : "rb");
    const bool done = file && (writing ? prefill(file) : decode(file));
    if (!file || fclose(file) != 0 || !done) {
        perror(argv[2]);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
