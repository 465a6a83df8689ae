/* The input is the records of saved state. It gets the header and the checksum that it needs. */
#include "base/bytes.h"
#include "chain/format.h"
#include "fuzz.h"

enum {
    HEADER_SIZE = LSV_FORMAT_MAGIC_SIZE + sizeof(uint32_t) + sizeof(uint64_t)
};

static snapshot seal(const uint8_t *records, size_t size, uint32_t version) {
    const size_t total = HEADER_SIZE + size + LSV_FORMAT_CHECKSUM_SIZE;
    const snapshot state = {malloc(total), total};
    REQUIRE(state.bytes);
    lsv_writer writer = {state.bytes, total, 0};
    lsv_write_bytes(&writer, LSV_FORMAT_MAGIC, LSV_FORMAT_MAGIC_SIZE);
    lsv_write_u32(&writer, version);
    lsv_write_u64(&writer, total);
    lsv_write_bytes(&writer, records, size);
    lsv_write_u64(&writer, lsv_hash_bytes(LSV_HASH_START, state.bytes, writer.size));
    return state;
}

static int raise_first(void *user, float *logits, int32_t n_vocab, const lsv_token *history,
                       size_t n_history, size_t n_prompt) {
    (void)n_prompt;
    (void)user, (void)n_vocab, (void)history, (void)n_history;
    logits[0] += 1;
    return 0;
}

static void load(snapshot state) {
    lsv_chain *chain = toy_chain();
    REQUIRE_OK(lsv_chain_add_callback(chain, raise_first, NULL));
    REQUIRE_OK(lsv_chain_accept(chain, 'a'));
    const snapshot before = snapshot_of(chain);
    if (lsv_chain_load(chain, state.bytes, state.size) == LSV_OK)
        exercise_chain(chain);
    else
        REQUIRE(lsv_chain_error(chain)[0] && chain_matches(chain, before));
    free(before.bytes);
    lsv_chain_free(chain);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* An input with a header of its own tries the checks of the header. */
    if (size > 0 && data[0] == LSV_FORMAT_MAGIC[0]) {
        load((snapshot){(uint8_t *)data, size});
        return 0;
    }
    for (uint32_t version = 1; version <= LSV_FORMAT_VERSION; version++) {
        const snapshot state = seal(data, size, version);
        load(state);
        free(state.bytes);
    }
    return 0;
}
