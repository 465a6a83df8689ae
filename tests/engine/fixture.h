/* What the tests on a real model share. */
#ifndef TESTS_ENGINE_FIXTURE_H
#define TESTS_ENGINE_FIXTURE_H

#include "support/support.h"

#include "generate/twin.h"

/* With no model, the program says so and exits as skipped. */
model load_test_model(void);

/* As a chat if the model has a template, and else as plain text. */
token_list tokenize_request(const model *m, const char *text);

/* Settings are JSON, over the neutral dialect. */
lsv_options *options_of(const char *settings);
lsv_chain *chain_of(const model *m, const char *settings, token_list prompt);

#endif
