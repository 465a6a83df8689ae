#include "support/model.h"

double *plain_logprobs(const float *row, int32_t n) {
    double greatest = ABSENT;
    for (int32_t t = 0; t < n; t++)
        greatest = row[t] > greatest ? row[t] : greatest;
    double total = 0;
    for (int32_t t = 0; t < n; t++)
        total += exp(row[t] - greatest);
    const double log_total = log(total);
    double *logprobs = NEW_ARRAY(double, (size_t)n);
    for (int32_t t = 0; t < n; t++)
        logprobs[t] = row[t] - greatest - log_total;
    return logprobs;
}

double plain_entropy(const double *logprobs, int32_t n) {
    double entropy = 0;
    for (int32_t t = 0; t < n; t++)
        if (logprobs[t] != ABSENT)
            entropy -= exp(logprobs[t]) * logprobs[t];
    return entropy;
}

double plain_deviation(const float *row, int32_t n) {
    double sum = 0;
    double count = 0;
    for (int32_t t = 0; t < n; t++)
        if (row[t] != ABSENT) {
            sum += row[t];
            count++;
        }
    double squares = 0;
    for (int32_t t = 0; t < n; t++)
        if (row[t] != ABSENT)
            squares += (row[t] - sum / count) * (row[t] - sum / count);
    return sqrt(squares / count);
}
