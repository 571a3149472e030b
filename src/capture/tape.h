/* One transaction's entries, in order: in memory, or in a nameless file once they are many. */
#ifndef ZT_CAPTURE_TAPE_H
#define ZT_CAPTURE_TAPE_H

#include "capture/entry.h"
#include "store/store.h"

struct zt_tape;

/* The file goes in `folder`, which is borrowed. The caller frees the tape. */
struct zt_tape *zt_tape_new(const char *folder);
void zt_tape_free(struct zt_tape *tape);

ZT_MUST_CHECK bool zt_tape_add(struct zt_tape *tape, const struct zt_entry *entry,
                               struct zt_error *err);
uint64_t zt_tape_length(const struct zt_tape *tape);
/* Goes back to a length that it has had. */
ZT_MUST_CHECK bool zt_tape_cut(struct zt_tape *tape, uint64_t length, struct zt_error *err);

/* Visits it in parts, each a run of whole entries. */
ZT_MUST_CHECK bool zt_tape_play(struct zt_tape *tape, zt_part_visitor *visit, void *context,
                                struct zt_error *err);

#endif
