/* print-logits MODEL TEXT: a line with the model's name, a line with the text's tokens, and then
 * the float32 row that follows each token. */
#include <stdio.h>
#include <stdlib.h>

#include "common/fatal.h"
#include "generate/model.h"

int main(int argc, char **argv) {
    if (argc != 3)
        die("usage: print-logits MODEL TEXT");
    model m = model_load(argv[1]);
    char name[256];
    llama_model_meta_val_str(m.weights, "general.name", name, sizeof name);
    puts(name);
    const token_list tokens = model_tokenize(&m, argv[2]);
    for (size_t i = 0; i < tokens.n; i++)
        printf("%d ", tokens.ids[i]);
    putchar('\n');

    model_start(&m, tokens.n, 1);
    for (size_t i = 0; i < tokens.n; i++)
        fwrite(model_decode(&m, &tokens.ids[i], 1), sizeof(float), (size_t)m.n_vocab, stdout);
    free(tokens.ids);
    model_unload(&m);
    return EXIT_SUCCESS;
}
