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

struct zt_labelled {
    struct zt_bytes label; /* in any letter case */
    uint64_t *sequences;   /* that have it, in order */
    size_t count;
};

/* Gives each its sequences, in `arena`. Unless there are none to find, it reads every label. */
ZT_MUST_CHECK bool zt_labels_find(struct zt_view *view, struct zt_arena *arena,
                                  struct zt_labelled *wanted, size_t count, struct zt_error *err);

#endif
