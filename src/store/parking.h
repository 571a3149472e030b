/* Prepared transactions. Their parts are written ahead, and one committed list says which of the
 * parts count. */
#ifndef ZT_STORE_PARKING_H
#define ZT_STORE_PARKING_H

#include "store/state.h"

/* The writer's list. It owns each xid. */
struct zt_parking {
    struct zt_parked_list list;
    struct zt_buf released; /* zt_parked structs whose parts the next commit deletes */
    bool has_changed;
};

/* Fills a zeroed one, which the caller frees. */
ZT_MUST_CHECK bool zt_parking_read(struct zt_parking *parking, struct zt_db *db,
                                   struct zt_error *err);
void zt_parking_free(struct zt_parking *parking);

/* The batch may be written ahead of the commit. */
void zt_parking_add(struct zt_parking *parking, struct zt_counters *counters, const char *xid,
                    struct zt_bytes part, struct zt_batch *batch);
/* NULL: all of them. */
void zt_parking_release(struct zt_parking *parking, const char *xid);
/* The batch is the commit's. */
void zt_parking_save(struct zt_parking *parking, struct zt_batch *batch);

/* As zt_writer_read_parked(). The list may change during a visit. */
ZT_MUST_CHECK bool zt_parked_visit(struct zt_db *db, const struct zt_parked_list *list,
                                   const char *xid, zt_part_visitor *visit, void *context,
                                   bool *is_parked, struct zt_error *err);

#endif
