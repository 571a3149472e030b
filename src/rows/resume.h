/* Lets the fold of a long chain start near its end.
 *
 * Where a run began, and whether an early commit was stamped later than all since, can only be
 * known from the whole chain. So a walk leaves bookmarks: the fold's state after some operation, in
 * which rows are named by their sequences. A later walk goes on from the last bookmark before which
 * it wants no row. A bookmark is used only if the store, the settings, the schemas and the
 * operations that it names are as they were; otherwise the chain is folded from its start. */
#ifndef ZT_ROWS_RESUME_H
#define ZT_ROWS_RESUME_H

#include "store/view.h"
#include "zipper/zipper.h"

/* A bookmark can stand after every so many operations, from the second such place on. */
#define ZT_BOOKMARK_SPACING 64

/* How far into a chain something reaches. */
struct zt_reach {
    uint64_t sequence; /* operations up to this one, */
    int64_t day;       /* and settled rows that are filed up to this day */
};

struct zt_fold_place {
    uint64_t count; /* of the operations before it */
    struct zt_reach reach;
};

struct zt_resuming {
    const char *reader;     /* walks share bookmarks if this and their mapping are the same */
    struct zt_reach passed; /* this walk wants no row from within it */
    struct zt_reach next;   /* nor, as far as we can tell, will the next walk */
};

struct zt_resumer;

/* Costs next to nothing until a chain is long. Borrows everything. The caller frees the result. */
struct zt_resumer *zt_resumer_new(struct zt_view *view, const struct zt_shape *shape,
                                  struct zt_zipper *zipper, struct zt_resuming resuming);
void zt_resumer_free(struct zt_resumer *resumer);

/* Call it whenever the place's count reaches a multiple of the spacing, with the operation that
 * was fed last. The first time for a chain, it may move the zipper and the place far ahead. */
ZT_MUST_CHECK bool zt_resumer_pass(struct zt_resumer *resumer, struct zt_bytes key,
                                   const struct zt_operation *operation,
                                   struct zt_fold_place *place, struct zt_error *err);
/* Stores the chain's bookmarks, if it has new ones. */
void zt_resumer_end_chain(struct zt_resumer *resumer);

#endif
