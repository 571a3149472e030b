/* The partial JSON updates of binlog_row_value_options=PARTIAL_JSON. */
#ifndef ZT_BINLOG_JSON_DIFF_H
#define ZT_BINLOG_JSON_DIFF_H

#include "base/buffer.h"

/* Memory that is used again for each diff. {0} is ready for use; the owner frees it. */
struct zt_json_diff_workspace {
    struct zt_buf key, edited, scratch;
};

void zt_json_diff_workspace_free(struct zt_json_diff_workspace *workspace);

/* Edits a document in the encoding of model/json/document.h. False if a diff is damaged or does
 * not fit the document. */
ZT_MUST_CHECK bool zt_json_diffs_apply(struct zt_buf *document, struct zt_bytes diffs,
                                       unsigned server_major,
                                       struct zt_json_diff_workspace *workspace);

#endif
