/* How a table's history goes on under another name, by `renamed_from`.
 *
 * A record's `database` and `name` are always the table's at the record's position, since the log
 * goes by those. Mappings find it by its mapped name. The two differ from when a mapping claims the
 * record until the log brings the rename. If capture has passed the rename by then, the record
 * first goes back to its departure. Each function that edits a record replaces its arrays. */
#ifndef ZT_MODEL_RENAMING_H
#define ZT_MODEL_RENAMING_H

#include "model/table.h"

struct zt_table_name zt_table_own_name(const struct zt_table *table);
struct zt_table_name zt_table_mapped_name(const struct zt_table *table);
bool zt_table_awaits_rename(const struct zt_table *table);
/* Whether it has given up its name to another record. It then goes by NAME~NUMBER, or after a
 * change of the key by this in place of the tilde. */
#define ZT_RETIRED_MARK "$old"
bool zt_table_is_set_aside(const struct zt_table *table);

/* Whether the record is the one that `renamed_from` means, or that is not set. */
bool zt_renaming_is_applied(const struct zt_table *table, const struct zt_capture_rules *rules);
/* Gives the record to a mapping, once it has been taken back to the departure, if there is one. */
void zt_renaming_claim(struct zt_arena *arena, struct zt_table *table,
                       const struct zt_capture_rules *rules, const struct zt_departure *departure,
                       bool folds_names);
/* It awaits no rename any more. */
void zt_renaming_drop_claim(struct zt_table *table);
/* Whether the record goes along with a rename of its table, rather than stay with the name. It
 * `makes_way` if the settings show that its history is not to stay there. */
bool zt_renaming_follows(const struct zt_table *table, struct zt_table_name successor,
                         bool makes_way, bool folds_names);
/* The table has that name from here on. */
void zt_renaming_move(struct zt_arena *arena, struct zt_table *table, struct zt_table_name name,
                      bool folds_names);

void zt_departures_add(struct zt_arena *arena, struct zt_table *table,
                       struct zt_departure departure);
/* The table that left is now called that, or is gone if the name has no table. */
void zt_departures_move(struct zt_arena *arena, struct zt_table *table, size_t index,
                        struct zt_table_name successor);
/* A scan has found a table under the name, so the history has gone on with that one. */
void zt_departures_note_replacement(struct zt_arena *arena, struct zt_table *table);
/* The oldest since the name last had a table; or NULL. */
const struct zt_departure *zt_departures_unreplaced(const struct zt_table *table);
/* Where a record goes back to if its claim is dropped; NULL if it stays where it is. */
const struct zt_departure *zt_departures_first_followed(const struct zt_table *table);
/* Where a record goes back to that a mapping of `name` claims; NULL if it stays where it is. */
const struct zt_departure *zt_departures_choose(const struct zt_table *table,
                                                struct zt_table_name name, bool folds_names);
/* Whether the record stayed with its name, and the table that left has got the awaited one since.
 * It must then be claimed again. */
bool zt_departures_has_stray(const struct zt_table *table, bool folds_names);

/* What to tell a person of a table that has been renamed away. In `arena`. */
const char *zt_renaming_advice(struct zt_arena *arena, const struct zt_settings *settings,
                               const struct zt_table *table, struct zt_table_name successor);

#endif
