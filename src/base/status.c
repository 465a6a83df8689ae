#include <logitsieve/base.h>

const char *lsv_status_text(lsv_status status) {
    static const char *const texts[] = {
        [LSV_OK] = "success",
        [LSV_ERROR_NULL] = "a required pointer is null",
        [LSV_ERROR_ARGUMENT] = "an argument is out of range, not finite or of the wrong kind",
        [LSV_ERROR_TOKEN] = "a token is outside the vocabulary",
        [LSV_ERROR_LOGIT] = "a logit is NaN or +infinity",
        [LSV_ERROR_EMPTY] = "no candidate token is left",
        [LSV_ERROR_ORDER] = "the call is not valid at this point",
        [LSV_ERROR_MEMORY] = "out of memory",
        [LSV_ERROR_LIMIT] = "a limit is exceeded, such as 4194304 tokens in a vocabulary",
        [LSV_ERROR_UNSUPPORTED] = "not supported by this build, CPU or version",
        [LSV_ERROR_VOCAB] = "the vocabulary is missing, is another one, or lacks that text",
        [LSV_ERROR_INEXACT] = "the shortlist is too short to prove the answer",
        [LSV_ERROR_CALLBACK] = "a callback failed",
        [LSV_ERROR_CORRUPT] = "the saved state is truncated or damaged",
        [LSV_ERROR_SYNTAX] = "the text is malformed",
        [LSV_ERROR_FORBIDDEN] = "the grammar does not allow this token here",
        [LSV_ERROR_NAME] = "no option, stage, dialect or kernel set has this name",
        [LSV_ERROR_BUFFER] = "the output buffer is too small",
        [LSV_ERROR_SYSTEM] = "the system gave no random seed",
    };
    return (size_t)status < sizeof texts / sizeof *texts ? texts[status] : "unknown status";
}

const char *lsv_version(void) {
    return LSV_VERSION;
}
