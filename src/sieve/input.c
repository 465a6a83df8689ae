#include "sieve/input.h"

#include "base/mask.h"
#include "base/structs.h"

#include <string.h>

LSV_HOT_FIRST lsv_status lsv_check_logit_type(int32_t type, lsv_error *error) {
    if (type >= LSV_F32 && type <= LSV_BF16)
        return LSV_OK;
    return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                    "the logits' type is %d; it must be LSV_F32, LSV_F16 or LSV_BF16", type);
}

LSV_HOT_FIRST lsv_status lsv_check_mask_words(size_t n_words, int32_t n_vocab, lsv_error *error) {
    if (n_words >= LSV_MASK_WORDS(n_vocab))
        return LSV_OK;
    return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                    "the mask is too short: it has %zu words, and %d tokens need %zu", n_words,
                    n_vocab, LSV_MASK_WORDS(n_vocab));
}

LSV_HOT_FIRST lsv_status lsv_input_adopt(const lsv_input *given, lsv_workspace *work,
                                         lsv_input *input) {
    lsv_error *error = &work->error;
    LSV_TRY(LSV_READ_STRUCT(lsv_input, edits_applied, input, given, error));
    LSV_TRY(lsv_check_reserved(input->reserved, "lsv_input", error));
    if (!input->logits)
        return LSV_FAIL_NULL(error, "logits");
    LSV_TRY(lsv_check_logit_type(input->type, error));
    if (input->mask)
        LSV_TRY(lsv_check_mask_words(input->n_mask_words, work->n_vocab, error));
    if (input->ids && (input->n_ids == 0 || input->n_ids > (size_t)work->n_vocab))
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                        "the shortlist has %zu tokens; it must have from 1 to %d", input->n_ids,
                        work->n_vocab);
    return lsv_check_tokens(input->ids, input->n_ids, work->n_vocab, "the shortlist", error);
}

LSV_HOT_FIRST bool lsv_input_omits(const lsv_input *input, int32_t n_vocab) {
    return input->ids && input->n_ids < (size_t)n_vocab && !(input->omitted_max < LSV_LOWEST);
}

lsv_status lsv_input_list(const lsv_input *input, lsv_workspace *work) {
    const lsv_logits values = {input->logits, NULL, (int32_t)input->n_ids, input->type};
    LSV_TRY(lsv_logits_check(&values, input->ids, &work->error));
    const float bound = lsv_input_omits(input, work->n_vocab) ? input->omitted_max : -INFINITY;
    memset(work->listed, 0, LSV_MASK_WORDS(work->n_vocab) * sizeof *work->listed);

    float greatest = -INFINITY;
    for (int32_t i = 0; i < values.n; i++) {
        const lsv_token token = input->ids[i];
        if (lsv_mask_has(work->listed, token))
            return LSV_FAIL(&work->error, LSV_ERROR_ARGUMENT,
                            "the shortlist repeats token %d at index %d", token, i);
        lsv_mask_add(work->listed, token);
        const float z = lsv_logits_read(&values, i);
        greatest = z > greatest ? z : greatest;
    }
    if (!(bound <= greatest))
        return LSV_FAIL(&work->error, LSV_ERROR_ARGUMENT,
                        "omitted_max is %s, which contradicts a shortlist whose greatest logit is "
                        "%s",
                        lsv_show_number(bound).text, lsv_show_number(greatest).text);
    return LSV_OK;
}

LSV_APART static lsv_status read_shortlist(const lsv_input *input, const uint32_t *mask,
                                           lsv_workspace *work, lsv_row *row) {
    LSV_TRY(lsv_input_list(input, work));
    const lsv_logits values = {input->logits, NULL, (int32_t)input->n_ids, input->type};
    lsv_row_fill(row, work->kernels, &work->row, work->n_vocab, mask, -INFINITY);
    for (int32_t i = 0; i < values.n; i++)
        if (!mask || lsv_mask_has(mask, input->ids[i]))
            *lsv_row_edit(row, input->ids[i]) = lsv_logits_read(&values, i);
    lsv_row_refresh(row);
    return LSV_OK;
}

LSV_HOT_FIRST lsv_status lsv_input_read(const lsv_input *input, const uint32_t *mask,
                                        lsv_workspace *work, lsv_row *row, lsv_scan *scan) {
    if (input->ids)
        return read_shortlist(input, mask, work, row);
    const lsv_logits source = {input->logits, mask, work->n_vocab, input->type};
    return lsv_row_read(row, work->kernels, &work->row, source, scan, &work->error);
}
