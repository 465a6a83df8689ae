/* The input is a .npy file. */
#include "common/files.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    npy_rows rows = {0};
    file_error error = {""};
    if (!npy_parse(data, size, &rows, &error)) {
        REQUIRE(!rows.values && error.text[0]);
        return 0;
    }
    REQUIRE(rows.n_vocab >= 1 && rows.n_vocab <= LSV_MAX_VOCAB);
    REQUIRE(rows.n_rows >= 1 && rows.n_rows < size);
    const size_t n_bytes = rows.n_rows * (size_t)rows.n_vocab * sizeof(float);
    REQUIRE(n_bytes < size && memcmp(rows.values, data + size - n_bytes, n_bytes) == 0);
    free(rows.values);
    return 0;
}
