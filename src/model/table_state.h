/* Every state that a table can be in, and every way from one to another.
 *
 *   WAITING -> LOADING -> CATCHING_UP -> FOLLOWING <-> DROPPED
 *                 |          ^    |          |            |
 *                 v          |    v          v            |
 *                HELD <----> RESCANNING <----+------------+
 *
 * status       the stream                       readers                    after a crash
 * WAITING      does not know it                 see no table               -
 * LOADING      leaves it behind for a worker    see no rows                goes on from a bookmark
 * CATCHING_UP  is a worker's, up to the main    see it at its own position goes on from there
 * FOLLOWING    stores its row events            see it at the main one     goes on from there
 * DROPPED      waits for a CREATE               see every chain closed     the same
 * RESCANNING   leaves it behind for a worker    see it up to the cause     the scan starts over
 * HELD         has left it behind               see it where it stopped    it is tried again
 *
 * A table is scanned where it stands, and a stream never waits for that: the table leaves for a
 * cohort of its own, and catches up afterwards. Where it is to be scanned depends on the cause.
 *
 * - A suspension with a cause in the log (other DDL, a text statement, rows that do not fit):
 *   right after that transaction, so that all later ones are captured exactly. If the log then has
 *   something else that a scan cannot take back, the rescan is put off past that, with a gap. The
 *   row events in between are captured all the same, as long as the definition is known.
 * - A first load, a cascade that cannot be worked out, or a table that is detached from the log
 * (imported, resynced, mapped again, or found changed): at the end of the log. Until then it stays
 * in the main cohort.
 *
 * A pattern's table that the log creates needs no load, and one that it renames in has its scan
 * right there.
 *
 * DDL that provably keeps every value needs no scan. The table then leaves for a moment, at the end
 * of the log, to have its new definition confirmed by the catalog.
 *
 * A change of the key lies over the state too. The table leaves right after it, shows as RESCANNING
 * while a worker refiles its chains, and only then is suspended, if the statement calls for that.
 *
 * A scan that finds the table unusable holds it. The hold lies over the state that it had, and that
 * state goes on once a worker finds the cause mended. The record keeps all of this, and each
 * function here edits it, with any text copied into `arena`. */
#ifndef ZT_MODEL_TABLE_STATE_H
#define ZT_MODEL_TABLE_STATE_H

#include "model/table.h"

/* Stored as a suspension's cause, by which rescans for it are told from others. */
#define ZT_CAUSE_TEXT "a statement that was logged as text, not as rows"
#define ZT_CAUSE_DDL "DDL on the table"
#define ZT_CAUSE_KEY_INDEX "DDL on the key's index"
#define ZT_CAUSE_REVIEW "a changed definition or setting"

enum zt_table_status {
    ZT_STATUS_WAITING,
    ZT_STATUS_LOADING,
    ZT_STATUS_CATCHING_UP,
    ZT_STATUS_FOLLOWING,
    ZT_STATUS_DROPPED,
    ZT_STATUS_RESCANNING,
    ZT_STATUS_HELD,
};

/* NULL is a table that the store has not heard of. */
enum zt_table_status zt_table_status(const struct zt_table *table);
/* That of two shards together: the one that needs more attention. */
enum zt_table_status zt_table_status_of_both(enum zt_table_status a, enum zt_table_status b);

/* Whether a first load, a rescan or a refile has yet to finish. */
bool zt_table_awaits_scan(const struct zt_table *table);
bool zt_table_awaits_refile(const struct zt_table *table);
/* Whether its definition is to be held against the catalog, at the end of the log. */
bool zt_table_awaits_confirmation(const struct zt_table *table);
/* Whether its row events become operations. */
bool zt_table_takes_rows(const struct zt_table *table);
/* The two kinds of suspension. */
bool zt_table_has_cause_in_log(const struct zt_table *table);
bool zt_table_is_detached(const struct zt_table *table);
/* Whether its first load is to stand right after the statement that brought it. */
bool zt_table_loads_in_place(const struct zt_table *table);
/* Whether nothing would be lost if it were put at any other position. */
bool zt_table_needs_no_log(const struct zt_table *table);

void zt_table_finish_load(struct zt_table *table);
void zt_table_note_drop(struct zt_table *table);
/* DDL has made its newest schema the source's, so that its rows can be read again. */
void zt_table_note_definition(struct zt_table *table);
void zt_table_note_cascade(struct zt_table *table, int64_t time);

/* Makes it wait for a rescan. One that waits already keeps its first cause, unless that changed no
 * row. */
void zt_table_suspend(struct zt_arena *arena, struct zt_table *table, struct zt_suspension cause);
/* Makes it wait for a rescan at the end of the log, with a gap from `since`. */
void zt_table_detach(struct zt_arena *arena, struct zt_table *table, int64_t since,
                     const char *cause);
/* Its rescan cannot stand where it is now. */
void zt_table_put_off(struct zt_table *table);
/* `cascaded_since` is for the differences that the rescan has left to a later one; or 0. */
void zt_table_finish_rescan(struct zt_table *table, bool exists, int64_t cascaded_since);

/* Its definition must be the new one already. */
void zt_table_note_key_change(struct zt_arena *arena, struct zt_table *table,
                              struct zt_key_change change);
/* Ends its history for good. The caller closes the chains, and gives it another name. */
void zt_table_retire(struct zt_table *table);

void zt_table_hold(struct zt_arena *arena, struct zt_table *table, struct zt_hold hold);
void zt_table_release(struct zt_table *table);

/* Joins the last gap only if that has the same cause, and no time lies between the two. */
void zt_table_add_gap(struct zt_arena *arena, struct zt_table *table, struct zt_gap gap);

#endif
