/* One value of a row image to the encoding of model/value.h. */
#ifndef ZT_BINLOG_CELL_H
#define ZT_BINLOG_CELL_H

#include "binlog/inflate.h"
#include "binlog/logged_column.h"

/* Memory that is used again for each value. {0} is ready for use; the owner frees it. */
struct zt_cell_workspace {
    struct zt_buf scratch;
    struct zt_inflater inflater;
};

void zt_cell_workspace_free(struct zt_cell_workspace *workspace);

/* Appends a stored field's value, from its bytes without their prefix. Any type but JSON. False
 * if the column cannot hold it. */
ZT_MUST_CHECK bool zt_cell_put(struct zt_buf *row, const struct zt_logged_column *field,
                               struct zt_bytes image, struct zt_cell_workspace *workspace);

#endif
