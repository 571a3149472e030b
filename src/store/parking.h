/* A cohort's prepared transactions. Their parts are written ahead, and one committed list says
 * which of the parts count. */
#ifndef ZT_STORE_PARKING_H
#define ZT_STORE_PARKING_H

#include "store/handle.h"
#include "store/state.h"

/* A writer's list. It owns each xid. */
struct zt_parking {
    struct zt_parked_list list;
    struct zt_buf released; /* zt_parked structs whose parts the next commit deletes */
    bool has_changed;
};

/* Fills a zeroed one, which the caller frees. */
ZT_MUST_CHECK bool zt_parking_read(struct zt_parking *parking, struct zt_db *db, uint32_t cohort,
                                   struct zt_error *err);
void zt_parking_free(struct zt_parking *parking);

/* As zt_writer_park(). The batch may be written ahead of the commit. */
void zt_parking_add(struct zt_parking *parking, struct zt_numbering *numbering, const char *xid,
                    uint32_t table, struct zt_bytes part, struct zt_batch *batch);
/* NULL: all of them. */
void zt_parking_release(struct zt_parking *parking, const char *xid);
/* Notes that none of the transactions has this table's share. */
void zt_parking_miss(struct zt_parking *parking, uint32_t table);
/* Releases the table's shares, and notes that they are missed. */
void zt_parking_give_up(struct zt_parking *parking, uint32_t table);
/* Gives the table's shares another id; 0 releases them. */
void zt_parking_renumber(struct zt_parking *parking, uint32_t table, uint32_t new_id);

/* Fills a zeroed list, for a cohort that starts from this one. */
void zt_parking_branch(const struct zt_parking *parking, struct zt_parking *branch);
/* Moves one table's shares between cohorts that stand at one position. */
void zt_parking_move(struct zt_parking *from, struct zt_parking *to, uint32_t table);

/* The batch is the commit's. */
void zt_parking_save(struct zt_parking *parking, uint32_t cohort, struct zt_batch *batch);

/* As zt_writer_read_parked(). The list must not change during a visit. */
ZT_MUST_CHECK bool zt_parked_visit(struct zt_db *db, const struct zt_parked_list *list,
                                   const char *xid, zt_part_visitor *visit, void *context,
                                   bool *is_parked, struct zt_error *err);

#endif
