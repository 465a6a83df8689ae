/* State that 1.1 saved still loads, whole. Beside each file is what the chain that wrote it went on
 * to do, so the test holds however requests are compiled later.
 * `test-json-released_state FOLDER` writes the files, for a new version of the format. */
#include <logitsieve/json.h>

#include "support/text_fixture.h"

static const char server[] =
    "{\"seed\": 11, \"tool_call_format\": \"hermes\", \"eos_token_id\": 4,"
    " \"generation_prompt\": \"A:\", \"reasoning_budget_start_tag\": \"<think>\","
    " \"reasoning_budget_end_tags\": [\"</think>\"], \"reasoning_budget_message\": \" so\"}";

#define SCHEMA                                                                                     \
    "{\"type\": \"object\", \"required\": [\"id\", \"n\", \"tags\"], \"properties\": {"            \
    "\"id\": {\"type\": \"string\", \"pattern\": \"^[a-c]+$\", \"maxLength\": 6},"                 \
    "\"n\": {\"type\": \"integer\", \"minimum\": 7, \"maximum\": 300},"                            \
    "\"on\": {\"type\": \"string\", \"format\": \"date\"},"                                        \
    "\"tags\": {\"type\": \"array\", \"items\": {\"enum\": [1, 2, 3]}, \"uniqueItems\": true}}}"

/* Each is saved after its output, in the middle of something. */
static const struct {
    const char *name;
    const char *request;
    const char *output;
    bool masks;    /* banned phrases, and does not backtrack */
    bool is_ended; /* by the engine */
} fixtures[] = {
    {"stages",
     "{\"top_a\": 0.1, \"tfs_z\": 0.99, \"top_h\": 0.9, \"smoothing_factor\": 0.2,"
     " \"smoothing_curve\": 1.5, \"repeat_penalty\": 1.2, \"penalize_nl\": false,"
     " \"exponential_decay_length_penalty\": [40, 1.05], \"forced_bos_token_id\": 97,"
     " \"begin_suppress_tokens\": [98], \"forced_eos_token_id\": 4, \"max_new_tokens\": 50}",
     .output = "a\nb\n"},
    {"infill", "{\"infill\": true, \"top_k\": 3, \"min_tokens\": 50}", .output = "ab"},
    {"held_text", "{\"stop\": [\"cab\", \"1]}\"], \"banned_strings\": [\"ab\", \"2b\", \"11\"]}",
     .output = "x \xc3\xa9 Ab ca"},
    {"stopped", "{\"stop\": \"END\"}", .output = "the END"},
    {"thinking", "{\"reasoning_budget_tokens\": 30, \"json_schema\": " SCHEMA "}",
     .output = "<think>hm</th"},
    {"schema", "{\"schema_any_key_order\": true, \"json_schema\": " SCHEMA "}",
     .output = "{\"tags\": [2, 1], \"id\": \"ab"},
    {"tools",
     "{\"tools\": [{\"type\": \"function\", \"function\": {\"name\": \"f\", \"parameters\": " SCHEMA
     "}}]}",
     .output = "Yes. <tool_call>\n{\"name\": \"f\", \"argu"},
    {"pattern", "{\"regex\": \"(?:[a-c]{2,9}:\\\\d+,){3,}\"}", .output = "abc:1"},
    {"repeats",
     "{\"samplers\": [\"dry\", \"temperature\", \"dry\"], \"dry_multiplier\": 2, \"dry_allowed_length\": 1,"
     " \"dry_sequence_breakers\": [\",\", \"a:\"]}",
     .output = "abcabc"},
    {"start_rule",
     "{\"grammar\": \"root ::= [x]\\nshort ::= [a-c]{5,30}\", \"grammar_start_rule\": \"short\"}",
     .output = "abc"},
    {"masked_phrases", "{\"banned_strings\": [\"ab\", \"a1\", \"2b\", \"cc\"]}", .output = "xyz a",
     .masks = true},
    {"ended", "{\"stop\": \"END\"}", .output = "in the EN", .is_ended = true},
};

static lsv_chain *chain_in_mid_reply(size_t index) {
    lsv_chain *chain = new_chain();
    lsv_options *options = NULL;
    const char *request = fixtures[index].request;
    assert_ok(lsv_options_new("neutral", &options));
    assert_ok(lsv_options_read_json(options, LSV_LAYER_SERVER, server, strlen(server)));
    assert_ok(lsv_options_set(options, LSV_LAYER_SERVER, "backtrack", !fixtures[index].masks));
    assert_ok(lsv_options_read_json(options, LSV_LAYER_REQUEST, request, strlen(request)));
    assert_ok(lsv_chain_configure(chain, options));
    lsv_options_free(options);
    assert_ok(lsv_chain_prompt(chain, TOKENS_N('Q', '?', '\n', 'A', ':')));
    for (const char *c = fixtures[index].output; *c; c++) {
        assert_ok(lsv_chain_accept(chain, (unsigned char)*c));
        assert_ok(lsv_chain_backtrack(chain, &(size_t){0}));
    }
    if (fixtures[index].is_ended)
        assert_ok(lsv_chain_end_output(chain));
    assert_ok(lsv_chain_take_text(chain, (char[4]){0}, 4, &(size_t){0}));
    assert_ok(lsv_chain_drop_oldest(chain, 2));
    return chain;
}

/* ---- What a chain goes on to do ---- */

typedef struct transcript {
    char text[8192];
    size_t length;
} transcript;

static void record_step(lsv_chain *chain, transcript *out) {
    float row[N_VOCAB];
    rng r = {lsv_chain_position(chain)};
    for (lsv_token t = 0; t < N_VOCAB; t++)
        row[t] = (float)rng_below(&r, 16) / 8 +
                 (t > 0 && t < 128 && strchr("abc12\",:]}\n", t) ? 7.0f : 0.0f);
    lsv_token token = -1;
    size_t n_back = 0, n_taken = 0;
    assert_ok(lsv_chain_next(chain, row, &token));
    assert_ok(lsv_chain_backtrack(chain, &n_back));
    assert_ok(lsv_chain_take_text(chain, (char[64]){0}, 64, &n_taken));
    out->length += (size_t)snprintf(out->text + out->length, sizeof out->text - out->length,
                                    "token %d, back %zu, text %zu, finish %d\n", token, n_back,
                                    n_taken, (int)lsv_chain_finish(chain));
}

/* Frees the chain. The second half starts from before where it was saved. */
static void record_future(lsv_chain *chain, transcript *out) {
    const uint64_t saved_at = lsv_chain_position(chain);
    out->length = 0;
    for (int i = 0; i < 60; i++)
        record_step(chain, out);
    assert_ok(lsv_chain_rewind(chain, (size_t)(lsv_chain_position(chain) - saved_at + 2)));
    for (int i = 0; i < 20; i++)
        record_step(chain, out);
    lsv_chain_free(chain);
}

/* ---- The files ---- */

static const char *path_of(const char *folder, size_t index, const char *extension) {
    static char path[4096];
    (void)snprintf(path, sizeof path, "%s/%s.%s", folder, fixtures[index].name, extension);
    return path;
}

static void version_2_fixtures_go_on_as_they_did(void **state) {
    (void)state;
    const char *folder = getenv("LSV_VERSION_2_FIXTURES");
    assert_non_null(folder);
    for (size_t i = 0; i < COUNT(fixtures); i++) {
        size_t size = 0;
        char *bytes = read_file(path_of(folder, i, "lsv"), &size);
        char *expected = read_file(path_of(folder, i, "txt"), NULL);
        lsv_chain *chain = new_chain();
        assert_ok(lsv_chain_load(chain, bytes, size));
        transcript got;
        record_future(chain, &got);
        assert_string_equal(got.text, expected);
        free(bytes);
        free(expected);
    }
}

static void write_whole(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static int write_fixtures(const char *folder) {
    make_toy_vocab(NULL);
    for (size_t i = 0; i < COUNT(fixtures); i++) {
        lsv_chain *chain = chain_in_mid_reply(i);
        size_t size = 0;
        unsigned char *bytes = save_chain(chain, &size);
        write_whole(path_of(folder, i, "lsv"), bytes, size);
        free(bytes);
        transcript future;
        record_future(chain, &future);
        write_whole(path_of(folder, i, "txt"), future.text, future.length);
    }
    return free_toy_vocab(NULL);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(version_2_fixtures_go_on_as_they_did)};
    return argc == 2 ? write_fixtures(argv[1])
                     : cmocka_run_group_tests(tests, make_toy_vocab, free_toy_vocab);
}
