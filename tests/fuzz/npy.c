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
    const size_t n_values = rows.n_rows * (size_t)rows.n_vocab;
    const size_t values_at = (data[6] == 1 ? 10 : 12) + data[8] + ((size_t)data[9] << 8);
    const size_t n_bytes = size - values_at;
    REQUIRE(n_bytes == 2 * n_values || n_bytes == 8 * n_values ||
            (n_bytes == 4 * n_values && memcmp(rows.values, data + values_at, n_bytes) == 0));
    free(rows.values);
    return 0;
}
