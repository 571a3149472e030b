/* One transaction's entries, in order: in memory, or in a nameless file once they are many. */
#ifndef ZT_CAPTURE_TRANSACTION_BUFFER_H
#define ZT_CAPTURE_TRANSACTION_BUFFER_H

#include "capture/entry.h"

struct zt_transaction_buffer;

/* The file goes in `folder`, which is borrowed. The caller frees the buffer. */
struct zt_transaction_buffer *zt_transaction_buffer_new(const char *folder);
void zt_transaction_buffer_free(struct zt_transaction_buffer *buffer);

ZT_MUST_CHECK bool zt_transaction_buffer_add(struct zt_transaction_buffer *buffer,
                                             const struct zt_entry *entry, struct zt_error *err);
uint64_t zt_transaction_buffer_length(const struct zt_transaction_buffer *buffer);
/* Goes back to a length that it has had. */
ZT_MUST_CHECK bool zt_transaction_buffer_cut(struct zt_transaction_buffer *buffer, uint64_t length,
                                             struct zt_error *err);

/* Sees a run of whole entries, borrowed for the call. */
typedef bool zt_entries_visitor(void *context, struct zt_bytes entries, struct zt_error *err);

ZT_MUST_CHECK bool zt_transaction_buffer_visit(struct zt_transaction_buffer *buffer,
                                               zt_entries_visitor *visit, void *context,
                                               struct zt_error *err);

#endif
