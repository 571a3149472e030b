/* Reads the labels that zt_writer_end() gave transactions. */
#ifndef ZT_STORE_LABELS_H
#define ZT_STORE_LABELS_H

#include "store/view.h"

struct zt_labels;

/* The caller closes it before the view. */
struct zt_labels *zt_labels_open(struct zt_view *view);
void zt_labels_close(struct zt_labels *labels);

/* Appends the label of this sequence, or nothing if no transaction has it. Sequences in rising
 * order cost one pass over the records that hold them. */
ZT_MUST_CHECK bool zt_labels_add(struct zt_labels *labels, uint64_t sequence, struct zt_buf *out,
                                 struct zt_error *err);

#endif
