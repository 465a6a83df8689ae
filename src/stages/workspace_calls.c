/* The public calls on the workspace that the plain functions take. */
#include "candidates/workspace.h"

#include <logitsieve/stages.h>

lsv_status lsv_workspace_new_with(int32_t n_vocab, const lsv_allocator *allocator,
                                  lsv_workspace **out) {
    if (!out)
        return LSV_ERROR_NULL;
    *out = NULL;
    return lsv_workspace_create(n_vocab, allocator, sizeof **out, out);
}

lsv_status lsv_workspace_new(int32_t n_vocab, lsv_workspace **out) {
    return lsv_workspace_new_with(n_vocab, NULL, out);
}

void lsv_workspace_free(lsv_workspace *work) {
    if (work)
        lsv_workspace_destroy(work);
}

lsv_status lsv_workspace_set_kernels(lsv_workspace *work, const char *name) {
    return work ? lsv_kernels_by_name(name, &work->kernels, &work->error) : LSV_ERROR_NULL;
}

const char *lsv_workspace_kernels(const lsv_workspace *work) {
    return work ? work->kernels->name : "";
}

const char *lsv_workspace_error(const lsv_workspace *work) {
    return work ? work->error.text : "the handle is null";
}
