/* How a table drifts away from what it was at one position, through the DDL after it, so that a
 * rescan there can use rows that were seen later.
 *
 * Each statement that changes the schema or may change rows begins a stage. What it may have
 * changed is blurred from then on: a column's values, or which rows are left. The stored row stands
 * in for that, as far as the rescan's own cause cannot have changed it too. */
#ifndef ZT_RECONCILE_DRIFT_H
#define ZT_RECONCILE_DRIFT_H

#include "capture/redefine.h"
#include "zipper/image.h"

struct zt_drift;

/* For a suspended table whose definition is known. Borrows it. The caller frees the result. */
struct zt_drift *zt_drift_new(const struct zt_table *table);
void zt_drift_free(struct zt_drift *drift); /* accepts NULL */

enum zt_drift_step {
    ZT_DRIFT_UNREAD, /* the statement has to be judged by its touch */
    ZT_DRIFT_STAYS,
    ZT_DRIFT_MOVES,
    ZT_DRIFT_BLURS,
    ZT_DRIFT_LOST, /* it may have done anything */
};

enum zt_drift_step zt_drift_follow(struct zt_drift *drift, struct zt_redefinition how);

/* From 0, at the position. */
uint32_t zt_drift_stage(const struct zt_drift *drift);
/* The record as it would be at the present stage. */
const struct zt_table *zt_drift_table(const struct zt_drift *drift);

/* A row of the present stage, in the position's schema. It is borrowed until the next call. */
struct zt_bytes zt_drift_take_back(struct zt_drift *drift, struct zt_bytes row);

enum zt_sighting {
    ZT_SIGHTING_CLEAR,     /* the row is the one that the key had at the position */
    ZT_SIGHTING_AS_STORED, /* whatever differs happened later */
    ZT_SIGHTING_BLURRED,
};

/* Judges a key's row that was taken back from that stage, or its absence, and may replace it with
 * one that is borrowed until the next call. `stored` is NULL if the key is not live. */
enum zt_sighting zt_drift_judge(struct zt_drift *drift, uint32_t stage,
                                const struct zt_image *stored, struct zt_bytes *row);
/* Whether rows may have come at the position and gone since, so that nothing shows them. */
bool zt_drift_hides_rows(const struct zt_drift *drift);

#endif
