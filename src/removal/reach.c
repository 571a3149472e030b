#include "removal/reach.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "model/renaming.h"
#include "model/table_state.h"
#include "schema/identity.h"
#include "store/labels.h"
#include "zipper/shape.h"

struct zt_erasure_reach {
    const struct zt_table_erasure *entry;
    struct zt_position position;
    struct zt_labels *labels;
    struct zt_buf label;
    bool is_same_history, has_load;
    /* A gap may part two logs, whose places say nothing of each other. Between these, none does. */
    int64_t same_log_from, same_log_until;
    /* The erasure's time; or if that lies in a gap, its end: only the rescan there knows what the
     * source did to the rows before the erasure. */
    int64_t rescans_until;
};

static bool read_position(const struct zt_erasure *erasure, struct zt_position *position)
{
    struct zt_error ignored;
    position->place.offset = erasure->log_offset;
    position->has_gtids = erasure->gtids != NULL;
    snprintf(position->place.file, sizeof position->place.file, "%s", erasure->log_file);
    return !erasure->gtids || zt_gtid_set_parse(&position->gtids, erasure->gtids, &ignored);
}

/* A replay stores a column that was excluded since, until the table has been reviewed. */
static bool awaits_exclusion(const struct zt_removal *removal, const struct zt_erasure *erasure)
{
    const struct zt_settings *settings = removal->settings;
    const struct zt_capture_rules *rules = zt_rules_of(settings, removal->table);
    const struct zt_mapping *mapping = settings->mappings;
    while (rules && !zt_same_source(&mapping->source, rules)) {
        mapping++;
    }
    ZT_LOCAL_ARENA(arena);
    struct zt_shape shape;
    struct zt_error ignored;
    if (!rules || !zt_shape_make(&arena, removal->table, mapping, INT64_MAX, &shape, &ignored)) {
        return false;
    }
    for (size_t i = 0; i < erasure->column_count; i++) {
        uint32_t id = zt_table_resolve(removal->table, erasure->columns[i].name);
        if (zt_table_stores_column(removal->table, id) && !zt_shape_has_column(&shape, id)) {
            return true;
        }
    }
    return false;
}

/* Until the log has shown the rename, the erasure may be of quite another table. */
static bool awaits_name(const struct zt_removal *removal, const struct zt_erasure *erasure)
{
    ZT_LOCAL_ARENA(arena);
    const struct zt_table *table = removal->table;
    return zt_table_awaits_rename(table) &&
           zt_table_name_equal(table->renaming.to, erasure->source, false) &&
           strcmp(erasure->history,
                  zt_erasure_history(&arena, zt_writer_state(removal->writer)->id, table)) != 0;
}

bool zt_erasure_is_ripe(const struct zt_removal *removal, const struct zt_table_erasure *entry)
{
    const struct zt_progress *progress = &zt_writer_state(removal->writer)->progress;
    ZT_SCOPED(zt_position_free) struct zt_position goal = {0};
    return entry->sequence > 0 ||
           (!zt_table_awaits_scan(removal->table) && !removal->table->cascaded_since &&
            !removal->table->is_misfiled && !removal->table->key_change.since &&
            !awaits_name(removal, &entry->erasure) &&
            !(entry->erasure.is_of_columns && awaits_exclusion(removal, &entry->erasure)) &&
            (progress->complete_until > entry->erasure.time ||
             (read_position(&entry->erasure, &goal) &&
              zt_position_reached(&progress->position, &goal))));
}

/* A label is GTIDs, or else a file and an offset, where something of at least `size` bytes begins.
 * `is_known` is false if it cannot be placed. */
static bool lies_before(const struct zt_position *position, const char *label, uint64_t size,
                        bool *is_known)
{
    struct zt_gtid_set gtids = {0};
    struct zt_error ignored;
    bool has_gtids = label[0] && zt_gtid_set_parse(&gtids, label, &ignored);
    bool is_covered = has_gtids && zt_gtid_set_covers(&position->gtids, &gtids);
    zt_gtid_set_free(&gtids);
    if (has_gtids) {
        *is_known = position->has_gtids;
        return is_covered;
    }
    struct zt_log_place place = {0};
    const char *colon = strrchr(label, ':');
    *is_known = colon && zt_text_to_number(zt_bytes_text(colon + 1), &place.offset);
    snprintf(place.file, sizeof place.file, "%.*s", colon ? (int)(colon - label) : 0, label);
    place.offset += size;
    return *is_known && zt_log_place_compare(&place, &position->place) <= 0;
}

/* A later load holds only rows that were live by then, unless it went back in the log. */
static bool reaches_load(const struct zt_removal *removal, const struct zt_erasure_reach *reach)
{
    const struct zt_table *table = removal->table;
    const struct zt_capture_rules *rules = zt_rules_of(removal->settings, table);
    bool is_known = false;
    return reach->is_same_history || table->first_run < reach->entry->erasure.time ||
           (rules && rules->from_oldest_binlog && table->load_position &&
            lies_before(&reach->position, table->load_position, 0, &is_known));
}

struct zt_erasure_reach *zt_erasure_reach_new(const struct zt_removal *removal,
                                              const struct zt_table_erasure *entry,
                                              struct zt_view *view, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_gap *gaps = NULL;
    size_t gap_count = 0;
    if (!zt_view_read_gaps(view, removal->table, &arena, &gaps, &gap_count, err)) {
        return NULL;
    }
    const char *history = zt_erasure_history(&arena, zt_view_state(view)->id, removal->table);
    struct zt_erasure_reach *reach = zt_alloc(1, sizeof *reach);
    reach->entry = entry;
    reach->labels = zt_labels_open(view);
    reach->is_same_history = strcmp(history, entry->erasure.history) == 0;
    reach->same_log_from = INT64_MIN;
    reach->rescans_until = entry->erasure.time;
    reach->same_log_until = reach->is_same_history ? INT64_MAX : entry->erasure.time + 1;
    for (size_t i = 0; i < gap_count; i++) {
        if (gaps[i].to <= entry->erasure.time) {
            reach->same_log_from = ZT_MAX(reach->same_log_from, gaps[i].to);
        } else {
            reach->same_log_until = ZT_MIN(reach->same_log_until, gaps[i].to);
        }
        if (gaps[i].from <= entry->erasure.time) {
            reach->rescans_until = ZT_MAX(reach->rescans_until, gaps[i].to);
        }
    }
    reach->position.has_gtids =
        read_position(&entry->erasure, &reach->position) && reach->position.has_gtids;
    reach->has_load = reaches_load(removal, reach);
    return reach;
}

void zt_erasure_reach_free(struct zt_erasure_reach **reach)
{
    if (*reach) {
        zt_position_free(&(*reach)->position);
        zt_labels_close((*reach)->labels);
        zt_buf_free(&(*reach)->label);
        free(*reach);
    }
}

bool zt_erasure_reach_is_same_history(const struct zt_erasure_reach *reach)
{
    return reach->is_same_history;
}

static bool judge(struct zt_erasure_reach *reach, const struct zt_operation *operation,
                  bool *is_reached, struct zt_error *err)
{
    const struct zt_table_erasure *entry = reach->entry;
    int64_t time = zt_moment_instant(operation->time);
    if (entry->sequence > 0 || operation->origin == ZT_ORIGIN_LOAD) {
        *is_reached = entry->sequence > 0 ? operation->sequence < entry->sequence : reach->has_load;
        return true;
    }
    bool is_rescanned =
        operation->origin == ZT_ORIGIN_RESCAN || operation->origin == ZT_ORIGIN_ERASURE;
    *is_reached = time <= (is_rescanned ? reach->rescans_until : entry->erasure.time);
    if (operation->origin == ZT_ORIGIN_IMPORT || operation->origin == ZT_ORIGIN_ERASURE ||
        time >= reach->same_log_until) {
        return true;
    }
    reach->label.size = 0;
    if (!zt_labels_add(reach->labels, operation->sequence, &reach->label, err)) {
        return false;
    }
    bool is_known = false;
    bool is_before = lies_before(&reach->position, zt_buf_text(&reach->label), 1, &is_known);
    *is_reached = is_known ? is_before || time < reach->same_log_from : *is_reached;
    return true;
}

bool zt_erasure_reach_in(struct zt_erasure_reach *reach, struct zt_cursor *cursor,
                         struct zt_bytes key, uint64_t *end, struct zt_error *err)
{
    struct zt_operation operation;
    enum zt_step step;
    bool is_reached = false;
    *end = 0;
    zt_cursor_seek(cursor, key);
    while ((step = zt_cursor_next(cursor, &operation, err)) == ZT_STEP_ITEM &&
           judge(reach, &operation, &is_reached, err)) {
        *end = is_reached ? operation.sequence + 1 : *end;
    }
    return step == ZT_STEP_END;
}
