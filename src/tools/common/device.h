/* A device's part in a step, done on the CPU in plain floats, for the tests and the benchmark. It
 * follows docs/devices.md, and shares no code with the library. */
#ifndef LSV_TOOLS_COMMON_DEVICE_H
#define LSV_TOOLS_COMMON_DEVICE_H

#include <logitsieve/chain.h>

typedef struct ranked_token {
    float key;
    lsv_token token;
} ranked_token;

typedef struct mock_device {
    int32_t n_vocab;
    lsv_device_plan plan;
    lsv_device_record record;
    float *z; /* the row after the plan's mask and edits */
    int64_t *ids;
    float *logits;
    float *log_ahead;
    float *scratch;
    ranked_token *ranked;
} mock_device;

/* With `n_named` above 0 it cannot hash, like ggml, and has the host name that many ids. False if
 * memory ran out. */
bool mock_device_init(mock_device *device, int32_t n_vocab, size_t n_named);
void mock_device_free(mock_device *device);

/* Makes the record that the plan, whose length is not 0, asks for. */
void mock_device_follow(mock_device *device, const float *row);

/* What the plan and the record would take on the bus, with ids of 4 bytes and logits of
 * `logit_size`. The ids that the host named need not come back. */
size_t mock_device_bytes_up(const mock_device *device);
size_t mock_device_bytes_down(const mock_device *device, size_t logit_size);

#endif
