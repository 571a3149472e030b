#include "files/export.h"

#include <zlib.h>

#include "base/log.h"
#include "base/text.h"
#include "files/create_table.h"
#include "files/folder.h"
#include "files/heading.h"
#include "files/output.h"
#include "model/retention.h"
#include "rows/merged_table.h"

struct export
{
    struct zt_arena *arena;
    struct zt_view *view;
    const struct zt_file_request *request;
    struct zt_shape shape;
    struct zt_selection selection;
    struct zt_listing listing;
};

static int64_t last_complete_day(const struct zt_view *view, const struct zt_table *table)
{
    return zt_table_complete_through(table,
                                     zt_table_progress(zt_view_state(view), table)->complete_until);
}

bool zt_files_check_complete(const struct zt_view *view, const struct zt_table *table,
                             const struct zt_file_request *request, struct zt_error *err)
{
    int64_t needed = request->through;
    /* A closed period that ends on a day was replaced on the next. */
    bool needs_next =
        needed == ZT_NO_DAY && request->part == ZT_PART_EXPIRED && request->mapping->is_closed;
    if (needed == ZT_NO_DAY && request->day != ZT_NO_DAY) {
        needed = request->day + needs_next;
    }
    int64_t complete = last_complete_day(view, table);
    if (needed <= complete) {
        return true;
    }
    bool is_loaded = table && table->state != ZT_TABLE_UNLOADED;
    return ZT_FAIL(err, ZT_INCOMPLETE, "%s%s is not complete yet for %s: %s%s",
                   zt_day_text(needed).text,
                   needs_next ? ", which ends the closed periods of the day before," : "",
                   request->mapping->target,
                   complete != ZT_NO_DAY ? "the last complete day is "
                   : is_loaded           ? "ziptail has not caught up with the source"
                                         : "its first load is not done",
                   complete != ZT_NO_DAY ? zt_day_text(complete).text : "");
}

static struct zt_selection select_rows(const struct zt_file_request *request)
{
    if (request->day != ZT_NO_DAY) {
        return (struct zt_selection){request->part == ZT_PART_CHANGES, request->day,
                                     ZT_MIN(request->day, ZT_OPEN_PARTITION - 1)};
    }
    return (struct zt_selection){
        .first_day = request->part == ZT_PART_OPEN ? ZT_OPEN_PARTITION : INT64_MIN,
        .last_day = ZT_OPEN_PARTITION - (request->part == ZT_PART_EXPIRED),
    };
}

static bool has_heading(const struct zt_listing *listing, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (zt_text_same_name(listing->headings[i].name, name)) {
            return true;
        }
    }
    return false;
}

static bool check_names(const struct export *export, struct zt_error *err)
{
    const struct zt_table *table = export->shape.table;
    const struct zt_listing *listing = &export->listing;
    const char *partition_column = export->request->partition_column;
    if (export->selection.is_changes &&
        has_heading(listing, export->shape.column_count, ZT_CHANGE_TYPE_COLUMN)) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "%s.%s has a column '%s', and changes add one of that name; list the "
                       "column under `exclude`, or export another --part",
                       table->database, table->name, ZT_CHANGE_TYPE_COLUMN);
    }
    return !partition_column || !has_heading(listing, listing->heading_count, partition_column) ||
           ZT_FAIL(err, ZT_USAGE,
                   "the rows of %s have a column '%s' already; give the partitions another name "
                   "with --partition-column",
                   export->request->mapping->target, partition_column);
}

/* Differs after each restore. */
static const char *describe_epoch(const struct export *export)
{
    return zt_arena_printf(export->arena, "-%08x-", zt_view_state(export->view)->epoch);
}

/* A renamed column, say, raises no revision, and yet no older partition reads right after it. */
static const char *describe_form(const struct export *export)
{
    ZT_LOCAL_BUF(columns);
    for (size_t i = 0; i < export->listing.heading_count; i++) {
        const struct zt_column *column = &export->listing.headings[i];
        enum zt_family family = zt_family_of(column);
        bool has_digits = family != ZT_FAMILY_TEXT && family != ZT_FAMILY_BINARY;
        zt_buf_printf(&columns, "%u %s %u %u %u %u\n", column->id, column->name, family,
                      has_digits ? column->type : 0, has_digits ? column->scale : 0,
                      family == ZT_FAMILY_REAL ? column->length : 0);
        if (export->request->format == ZT_FORMAT_PARQUET) {
            struct zt_parquet_column stored = zt_warehouse_column(column);
            zt_buf_printf(&columns, "%u %u %u\n", stored.type, stored.precision,
                          column->type == ZT_TYPE_GEOMETRY);
        }
    }
    const struct zt_shards *shards = export->shape.table->shards;
    zt_buf_add_text(&columns, shards ? shards->matching : "");
    return zt_arena_printf(export->arena, "%s%s%08lx",
                           zt_table_fingerprint(export->shape.table, export->request->mapping).text,
                           describe_epoch(export), crc32_z(0, columns.data, columns.size));
}

static struct zt_manifest describe(const struct export *export)
{
    const struct zt_file_request *request = export->request;
    const struct zt_table *table = export->shape.table;
    int64_t complete = last_complete_day(export->view, table);
    if (request->through != ZT_NO_DAY) {
        complete = ZT_MIN(complete, request->through);
    }
    return (struct zt_manifest){
        .store = zt_view_state(export->view)->id,
        .source = zt_arena_printf(export->arena, "%s.%s", table->database, table->name),
        .rows = export->selection.is_changes ? "changes" : "versions",
        .partition_column = request->partition_column,
        .format = zt_folder_format_name(request->format),
        .table_id = zt_table_history_id(table),
        .revision = (int64_t)zt_table_revision(table, request->mapping),
        .form = describe_form(export),
        .complete_through = request->part == ZT_PART_ALL ? complete : ZT_NO_DAY,
        .last_gap_end = table->gap_count ? table->gaps[table->gap_count - 1].to : 0,
        .last_repair = zt_table_last_repair(table),
        .retained_from = zt_retained_from(table),
        .shards = table->shards ? table->shards->ids : NULL,
    };
}

/* An export removes partitions, so it must never take over history that it cannot write again. */
static bool check_owner(const struct zt_folder *folder, const struct zt_manifest *old,
                        const struct zt_manifest *new, struct zt_error *err)
{
    static const char fix[] = "give --output another folder, or move this one away";
    if (!folder->has_partitions) {
        return true;
    }
    if (!old->store) {
        return ZT_FAIL(err, ZT_NEEDS_FIX, "%s holds partitions that ziptail did not write; %s",
                       folder->path, fix);
    }
    if (strcmp(old->format, new->format) != 0) {
        return ZT_FAIL(err, ZT_NEEDS_FIX, "%s holds %s files, and a folder has one format; %s",
                       folder->path, old->format, fix);
    }
    bool is_same_history = strcmp(old->store, new->store) == 0 && old->table_id == new->table_id;
    if ((!is_same_history && strcmp(old->source, new->source) != 0) ||
        strcmp(old->rows, new->rows) != 0 ||
        strcmp(old->partition_column, folder->partition_column) != 0) {
        return ZT_FAIL(err, ZT_NEEDS_FIX, "%s holds the %s of %s, partitioned by %s; %s",
                       folder->path, old->rows, old->source, old->partition_column, fix);
    }
    return is_same_history ||
           ZT_FAIL(err, ZT_NEEDS_FIX,
                   "%s holds a history of %s that this store does not, from another store or "
                   "from before `forget`; %s",
                   folder->path, old->source, fix);
}

/* Why a store from a backup lacks what the folder's store had, with the way on; or NULL. */
static const char *find_lack(const struct export *export, const struct zt_manifest *old,
                             const struct zt_manifest *new)
{
    if (!zt_table_has_repair(export->shape.table, old->last_repair)) {
        return "is older than a `verify --repair`: restore a later one";
    }
    if (strstr(old->form, describe_epoch(export))) {
        return NULL;
    }
    if (new->last_gap_end > old->last_gap_end) {
        return "has a gap where the log was gone: restore a later one";
    }
    return last_complete_day(export->view, export->shape.table) < old->complete_through
               ? "has not replayed the log that far yet: let `ziptail run` catch up"
               : NULL;
}

static bool check_restored(const struct export *export, const struct zt_folder *folder,
                           const struct zt_manifest *old, const struct zt_manifest *new,
                           struct zt_error *err)
{
    if (folder->has_partitions && old->shards &&
        zt_merge_has_lost(zt_view_state(export->view), export->shape.table, old->shards,
                          !strstr(old->form, describe_epoch(export)))) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "%s holds the history of a shard that the store lacks; restore a backup "
                       "that has it, or give --output another folder, or move this one away",
                       folder->path);
    }
    const char *lack = folder->has_partitions ? find_lack(export, old, new) : NULL;
    return !lack ||
           ZT_FAIL(
               err, ZT_NEEDS_FIX,
               "%s holds history that the store lacks, since the store is from a backup, and %s; "
               "or give --output another folder, or move this one away",
               folder->path, lack);
}

/* The last day whose changes need no writing, or ZT_NO_DAY. A night that was missed, or exported
 * before it was complete, is made up for. */
static int64_t last_kept_day(const struct export *export, const struct zt_folder *folder,
                             const struct zt_manifest *old, const struct zt_manifest *new)
{
    int64_t since = export->request->since;
    if (since == ZT_NO_DAY || !old->store || !folder->has_partitions) {
        return ZT_NO_DAY;
    }
    if (old->revision != new->revision || strcmp(old->form, new->form) != 0 ||
        old->retained_from > new->retained_from ||
        (old->shards && !zt_merge_has_all(export->shape.table, old->shards))) {
        zt_log_info("writing every partition: %s since %s was written",
                    old->revision != new->revision ? "the revision has changed"
                                                   : "columns, settings or the store have changed",
                    folder->path);
        return ZT_NO_DAY;
    }
    return ZT_MIN(since, ZT_MIN(old->complete_through, new->complete_through));
}

static bool write_statements(const struct export *export, struct zt_folder *folder,
                             enum zt_dialect dialect, struct zt_error *err)
{
    const struct zt_mapping *mapping = export->request->mapping;
    struct zt_external_table table = {
        mapping->target, &export->listing,           folder->partition_column,
        folder->path,    export->request->time_zone, folder->format};
    int64_t offset = 0;
    if (zt_offset_parse(table.time_zone, &offset)) {
        /* Java reads only two digits for the hour. */
        int64_t minutes = (offset < 0 ? -offset : offset) / ZT_SECOND / 60;
        table.time_zone = zt_arena_printf(export->arena, "%c%02d:%02d", offset < 0 ? '-' : '+',
                                          (int)(minutes / 60), (int)(minutes % 60));
    }
    if (export->selection.is_changes) {
        table.name = mapping->changes ? mapping->changes
                                      : zt_arena_printf(export->arena, "%s_changes", table.name);
    }
    ZT_LOCAL_BUF(text);
    zt_create_table_add(&text, &table, dialect);
    const char *name = dialect == ZT_DIALECT_SPARK ? "_create_table.sql" : "_create_table.hql";
    return zt_output_write_file(zt_folder_path(folder, name), zt_buf_bytes(&text), err);
}

/* Rows that the first load found deleted are filed under its day, whenever they ended. */
static bool expire(const struct export *export, struct zt_folder *folder,
                   const struct zt_manifest *old, const struct zt_manifest *new,
                   struct zt_error *err)
{
    struct zt_selection selection = export->selection;
    if (new->retained_from <= old->retained_from) {
        return true;
    }
    bool is_closed = export->request->mapping->is_closed && !selection.is_changes;
    if (!zt_folder_remove_before(folder, new->retained_from - is_closed, err)) {
        return false;
    }
    int64_t day = zt_day_of(zt_moment_instant(export->shape.table->load_time));
    if (selection.is_changes || !zt_folder_has_day(folder, day) ||
        (selection.first_day <= day && day <= selection.last_day)) {
        return true;
    }
    selection.first_day = selection.last_day = day;
    struct zt_listing listing =
        zt_listing_of_rows(export->arena, export->view, &export->shape, selection);
    return zt_folder_fill(folder, &listing, selection, err);
}

static bool write_folder(struct export *export, struct zt_folder *folder, struct zt_error *err)
{
    struct zt_manifest old;
    struct zt_manifest new = describe(export);
    if (!zt_manifest_read(export->arena, folder->path, &old, err) ||
        !check_owner(folder, &old, &new, err) || !check_restored(export, folder, &old, &new, err)) {
        return false;
    }
    if (folder->has_partitions) {
        export->shape.table =
            zt_retention_for_output(export->arena, export->shape.table,
                                    &export->request->mapping->source, old.retained_from);
        new.retained_from = zt_retained_from(export->shape.table);
    }
    if (folder->has_partitions && export->request->part != ZT_PART_ALL &&
        strcmp(old.form, new.form) != 0) {
        zt_log_warning("columns, settings or the store have changed since %s was written: export "
                       "its other partitions again, so that all read alike",
                       folder->path);
    }
    /* What will still be true if the export is killed. */
    struct zt_manifest meanwhile = new;
    meanwhile.retained_from = ZT_MIN(old.retained_from, new.retained_from);
    meanwhile.complete_through = last_kept_day(export, folder, &old, &new);
    if (meanwhile.complete_through != ZT_NO_DAY) {
        export->selection.first_day =
            meanwhile.complete_through + 1 - export->request->mapping->is_closed;
        export->listing =
            zt_listing_of_rows(export->arena, export->view, &export->shape, export->selection);
    }
    return zt_folder_mark(folder, false, err) && zt_manifest_write(folder->path, &meanwhile, err) &&
           expire(export, folder, &old, &new, err) &&
           zt_folder_fill(folder, &export->listing, export->selection, err) &&
           write_statements(export, folder, ZT_DIALECT_SPARK, err) &&
           write_statements(export, folder, ZT_DIALECT_HIVE, err) &&
           zt_manifest_write(folder->path, &new, err) && zt_folder_mark(folder, true, err);
}

static bool check_retained(const struct zt_table *table, const struct zt_file_request *request,
                           struct zt_error *err)
{
    /* The closed periods that end on a day were replaced on the next. */
    bool is_closed = request->part == ZT_PART_EXPIRED && request->mapping->is_closed;
    return (request->day == ZT_NO_DAY ||
            zt_retention_check_day(table, request->day + is_closed, err)) &&
           (request->through == ZT_NO_DAY ||
            zt_retention_check_day(table, request->through, err)) &&
           (request->since == ZT_NO_DAY || zt_retention_check_day(table, request->since, err));
}

bool zt_files_export(struct zt_view *view, const struct zt_table *table,
                     const struct zt_file_request *request, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct export export = {&arena, view, request, .selection = select_rows(request)};
    int64_t until = request->through == ZT_NO_DAY ? INT64_MAX : zt_day_start(request->through + 1);
    if (!check_retained(table, request, err) ||
        !zt_shape_make(&arena, table, request->mapping, zt_merge_whole_until(table, until),
                       &export.shape, err)) {
        return false;
    }
    export.listing = zt_listing_of_rows(&arena, view, &export.shape, export.selection);
    if (!check_names(&export, err)) {
        return false;
    }
    if (!request->partition_column) {
        return zt_print_listing(&export.listing, request->format, request->path, err);
    }
    struct zt_folder folder;
    bool ok =
        zt_folder_open(&folder, request->path, request->partition_column, request->format, err) &&
        write_folder(&export, &folder, err);
    zt_folder_close(&folder);
    return ok;
}
