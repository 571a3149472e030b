/* One key's chain to its zipper rows and daily changes: the rules of docs/zipper-rules.md as a
 * pure fold, in constant memory. Every way of publishing goes through it, so none can disagree.
 *
 * Feed a chain oldest first. Rows go to the sink as soon as no later operation can alter them.
 * zt_zipper_tail() sends the rest as if the chain ended there, and changes nothing, so the
 * difference between two tails is what an incremental export has to write.
 *
 * Rows and changes from before the table's horizon are not sent. If the shape's `until` is before
 * it too, that leaves the rows that were open both then and at the horizon. */
#ifndef ZT_ZIPPER_ZIPPER_H
#define ZT_ZIPPER_ZIPPER_H

#include "zipper/shape.h"

/* One zipper row. Start and end are as published, with `interval` and `open_end` applied: days,
 * or at grain instant wall times at the mapping's offset. */
struct zt_period {
    const struct zt_cell *cells; /* one for each of the shape's columns */
    int64_t start, end;
    bool is_open;
    int64_t filed_under; /* unless it is open: the day of its expired table */
};

enum zt_change_type {
    ZT_CHANGE_INSERT,
    ZT_CHANGE_UPDATE,
    ZT_CHANGE_DELETE,
};

/* The column that follows the source's in a changes table. */
#define ZT_CHANGE_TYPE_COLUMN "change_type"
const char *zt_change_type_name(enum zt_change_type type);

struct zt_change {
    const struct zt_cell *cells;
    int64_t day;
    enum zt_change_type type;
};

/* Each gets a key's rows in order of time, borrowed for the call. Any may be NULL. */
struct zt_zipper_sink {
    void (*period)(void *context, const struct zt_period *period);
    void (*change)(void *context, const struct zt_change *change);
    /* From the tail alone: the source's row, if the key is live. */
    void (*live)(void *context, const struct zt_cell *cells);
    void *context;
};

struct zt_zipper;

/* Borrows the shape. The caller frees the result. */
struct zt_zipper *zt_zipper_new(const struct zt_shape *shape);
void zt_zipper_free(struct zt_zipper *zipper); /* accepts NULL */

/* Starts on another key. */
void zt_zipper_reset(struct zt_zipper *zipper);
void zt_zipper_feed(struct zt_zipper *zipper, const struct zt_operation *operation,
                    const struct zt_zipper_sink *sink);
void zt_zipper_tail(struct zt_zipper *zipper, const struct zt_zipper_sink *sink);

/* The instant at which the operation would count if it were fed next, or INT64_MIN. */
int64_t zt_zipper_time_of(struct zt_zipper *zipper, const struct zt_operation *operation);
/* For a live key: appends what lets `last`, of those fed, stand for them all. Reset it afterwards.
 */
void zt_zipper_carry(struct zt_zipper *zipper, const struct zt_operation *last, struct zt_buf *out);

/* Whether it has come to the shape's `until`, so that no more operations count. */
bool zt_zipper_has_ended(const struct zt_zipper *zipper);

/* Appends the state of a fold that has not ended. It holds no value, only rows' sequences. */
void zt_zipper_save(struct zt_zipper *zipper, struct zt_buf *out);

/* Gives the chain's operation with that sequence, or ZT_STEP_END. Its row is borrowed until the
 * next call. */
typedef enum zt_step zt_operation_finder(void *context, uint64_t sequence,
                                         struct zt_operation *operation, struct zt_error *err);

/* Puts the fold where it was saved, under a shape that differs at most in its `until`. On
 * ZT_STEP_END the fold is as it was: that place is past `until`, or its rows have changed. */
ZT_MUST_CHECK enum zt_step zt_zipper_restore(struct zt_zipper *zipper, struct zt_bytes saved,
                                             zt_operation_finder *find, void *context,
                                             struct zt_error *err);

#endif
