/* Requests and replies are written with ' for ", so that they can be read. */
#ifndef TESTS_JSON_TOOLS_FIXTURE_H
#define TESTS_JSON_TOOLS_FIXTURE_H

#include "support/support.h"
#include "json/tools/tools.h"

/* Tokens 0 to 255 are the bytes. The control tokens follow, and then some pieces of text. */
enum {
    END = 256,
    TOOL_CALL,
    END_TOOL_CALL,
    PYTHON_TAG,
    TOOL_CALLS,
    CALL_ID,
    ARGS,
    ARG_KEY,
    THINK,
    END_THINK,
    TURN,
    N_TOKENS = TURN + 20
};
extern lsv_vocab *vocab;
int make_vocab(void **state);
int free_vocab(void **state);

/* The longest piece at each place, or else single bytes. Returns how many. */
size_t split(const char *text, bool into_bytes, lsv_token tokens[1024]);

/* What the next grammars are made with. Each test starts from the defaults. */
extern lsv_schema_params params;
#define TOOL_TEST(name) cmocka_unit_test_setup(name, reset_params)
int reset_params(void **state);

/* Of the last grammar: its notes, one to a line, or its failure; and what it took. */
extern char messages[4096];
extern size_t source_bytes, schema_work, core_bytes;

/* Valid until the fourth call after. */
const char *printed(const char *format, ...);

/* To be freed. */
char *with_quotes(const char *text);
json_object *parsed(const char *text);

/* `request` is a structural tag, or has `tools` and the keys that go with it. Its `answer` is a
 * schema. *grammar is null if the tools add nothing. */
lsv_status compile(const char *request, lsv_grammar **grammar);
lsv_matcher *matcher_for(const char *request);

/* Whether the masks allow these tokens, and then the end. */
bool takes(lsv_matcher *matcher, const lsv_token *tokens, size_t n);

/* The replies are separated by " | ", and a null list has none. Each is tried as whole tokens
 * and as bytes. */
void check(const char *request, const char *valid, const char *invalid);
void check_refused(const char *request, lsv_status status, const char *message_part);
void check_noted(const char *part);

#endif
