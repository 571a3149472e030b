/* What a capture is made of, and the state that it keeps for each table. For capture/ alone. A
 * table is given by its index in the watch, and `context` is the capture. */
#ifndef ZT_CAPTURE_TRACKING_H
#define ZT_CAPTURE_TRACKING_H

#include "base/multimap.h"
#include "capture/capture.h"
#include "capture/changes.h"
#include "capture/key_audit.h"
#include "schema/soft_delete.h"
#include "source/ddl_settings.h"
#include "store/references.h"

struct zt_tracked {
    struct zt_table *table;
    const struct zt_schema *schema;
    struct zt_soft_delete soft_delete;
    struct zt_key_audit *audit;   /* while it is keyless; opened for the first row after a commit */
    struct zt_references *stored; /* likewise, while a cascade awaits its rescan */
    uint64_t written_in, unclear_in; /* the last such transaction, by its number here */
};

struct zt_capture {
    struct zt_capture_setup setup;
    struct zt_changes *changes;
    struct zt_cascades *cascades;
    int64_t complete_until, late_before; /* the second is worked out from the first */
    uint64_t late_in;                    /* the last late transaction, by its number */
    struct zt_buf key, old_key, label;

    /* Of the current transaction: */
    const struct zt_transaction *transaction;
    struct zt_capture_tally *tally;
    uint64_t number, operations;
    bool must_repeat, has_fill;
    enum zt_origin origin;           /* of the row at hand */
    struct zt_multimap predecessors; /* by table and key */
    bool has_forgotten_move;         /* of a soft-deleted row, since that map was full */

    bool has_audits;
    struct zt_settings_cache server;
    size_t table_count;
    struct zt_tracked tables[];
};

static inline bool zt_tracked_is_loaded(const struct zt_tracked *tracked)
{
    return tracked->table->state != ZT_TABLE_UNLOADED;
}

/* Call once the table's state or schemas have changed. */
void zt_capture_choose_schema(struct zt_capture *capture, size_t index);
/* The current transaction's, borrowed until the next call. */
const char *zt_capture_label(struct zt_capture *capture);

/* Leaves the current transaction's changes of the table to a rescan. */
void zt_capture_suspend(struct zt_capture *capture, size_t index, struct zt_suspension cause);
/* A foreign key may have changed its rows since that time. */
void zt_capture_note_cascade(struct zt_capture *capture, size_t index, int64_t since);
/* Call where the log overwrites what such a cascade may have left. */
void zt_capture_cover_cascade(struct zt_capture *capture, struct zt_table *table);

/* For capture/sink.h. */
void zt_capture_take_unclear(void *context, size_t index, bool rows_still_fit, const char *cause);
void zt_capture_take_cascade(void *context, size_t index);

#endif
