#include "capture/changes.h"

#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "binlog/rows.h"
#include "capture/prepared.h"
#include "model/table_state.h"
#include "source/labels.h"

#define MISSED_PREPARE "the commit of an XA transaction that was prepared before ziptail looked"

struct reader {
    const struct zt_schema *schema;
    bool checks_labels, is_keyless;
    struct zt_table_map_event map; /* the table's last, without its names */
    struct zt_buf columns;         /* what that borrows */
    struct zt_row_format *format;  /* for it; made when it is needed */
};

struct mapped_table {
    uint64_t id;
    const struct zt_watched *watched;
    bool is_mariadb;
    unsigned server_major;
};

struct zt_changes {
    const struct zt_watch *watch;
    struct zt_cascades *cascades;
    struct zt_change_sink sink;
    struct zt_buf *maps; /* the columns in each ancestor's last table map, by its number */
    size_t map_count;
    struct zt_buf tables; /* each a struct mapped_table, one for each id in the transaction */
    struct zt_buf before, after;
    size_t count;
    struct reader readers[];
};

struct zt_changes *zt_changes_new(const struct zt_watch *watch, struct zt_cascades *cascades)
{
    struct zt_changes *changes =
        zt_alloc(1, sizeof *changes + watch->followed_count * sizeof(struct reader));
    changes->watch = watch;
    changes->cascades = cascades;
    changes->map_count = watch->name_count;
    changes->maps = zt_alloc(watch->name_count, sizeof *changes->maps);
    changes->count = watch->followed_count;
    return changes;
}

static void drop_format(struct reader *reader)
{
    zt_row_format_free(reader->format);
    reader->format = NULL;
}

void zt_changes_free(struct zt_changes *changes)
{
    if (!changes) {
        return;
    }
    for (size_t i = 0; i < changes->count; i++) {
        drop_format(&changes->readers[i]);
        zt_buf_free(&changes->readers[i].columns);
    }
    for (size_t i = 0; i < changes->map_count; i++) {
        zt_buf_free(&changes->maps[i]);
    }
    free(changes->maps);
    zt_buf_free(&changes->tables);
    zt_buf_free(&changes->before);
    zt_buf_free(&changes->after);
    free(changes);
}

void zt_changes_set_schema(struct zt_changes *changes, size_t table, const struct zt_schema *schema,
                           bool is_keyless)
{
    struct reader *reader = &changes->readers[table];
    reader->is_keyless = is_keyless;
    drop_format(reader);
    reader->schema = schema;
    reader->checks_labels = schema && zt_schema_has_unconfirmed_label(schema);
}

void zt_changes_begin(struct zt_changes *changes, struct zt_change_sink sink)
{
    changes->sink = sink;
    changes->tables.size = 0;
}

static struct mapped_table *find_mapped(struct zt_changes *changes, uint64_t id)
{
    struct mapped_table *tables = (void *)changes->tables.data;
    for (size_t i = 0; i < changes->tables.size / sizeof *tables; i++) {
        if (tables[i].id == id) {
            return &tables[i];
        }
    }
    return NULL;
}

static void take_table_map(struct zt_changes *changes, const struct zt_table_map_event *map)
{
    struct mapped_table table = {map->table_id,
                                 zt_watch_find(changes->watch, map->database, map->table),
                                 map->is_mariadb, map->server_major};
    struct mapped_table *known = find_mapped(changes, table.id);
    if (known) {
        *known = table;
    } else {
        zt_buf_add(&changes->tables, &table, sizeof table);
    }
    if (table.watched && table.watched->has_traced_descendant) {
        zt_buf_set(&changes->maps[table.watched->number], map->columns);
    }
    for (const struct zt_watched *each = table.watched; each && each->is_followed;
         each = each->twin) {
        struct reader *reader = &changes->readers[each->index];
        if (!zt_bytes_equal(zt_buf_bytes(&reader->columns), map->columns) ||
            reader->map.is_mariadb != map->is_mariadb ||
            reader->map.server_major != map->server_major) {
            zt_buf_set(&reader->columns, map->columns);
            drop_format(reader);
        }
        reader->map = (struct zt_table_map_event){.columns = zt_buf_bytes(&reader->columns),
                                                  .is_mariadb = map->is_mariadb,
                                                  .server_major = map->server_major};
    }
}

static bool report(struct zt_changes *changes, size_t table, bool rows_still_fit, const char *cause)
{
    if (changes->cascades) {
        zt_cascades_distrust(changes->cascades, table);
    }
    changes->sink.unclear(changes->sink.context, table, rows_still_fit, cause);
    return true;
}

static bool report_misfit(struct zt_changes *changes, size_t table, struct zt_error *why)
{
    zt_error_prefix(why, "rows that do not fit the known schema");
    return report(changes, table, false, why->message);
}

static bool read_rows(struct zt_changes *changes, size_t table, const struct zt_rows_event *rows,
                      struct zt_error *err)
{
    struct reader *reader = &changes->readers[table];
    struct zt_error why;
    if (!reader->schema) {
        return report(changes, table, false, "rows under a schema that ziptail has not seen");
    }
    if (!reader->format) {
        reader->format = zt_row_format_new(&reader->map, reader->schema, &why);
    }
    if (!reader->format) {
        return report_misfit(changes, table, &why);
    }
    if (!zt_row_format_open(reader->format, rows, &why)) {
        zt_error_prefix(&why, "rows that cannot be read");
        return report(changes, table, true, why.message);
    }
    enum zt_step step;
    while ((step = zt_row_format_next(reader->format, &changes->before, &changes->after, &why)) ==
           ZT_STEP_ITEM) {
        struct zt_bytes before = zt_buf_bytes(&changes->before);
        struct zt_bytes after = zt_buf_bytes(&changes->after);
        if (reader->checks_labels && (zt_row_has_unconfirmed_label(reader->schema, before) ||
                                      zt_row_has_unconfirmed_label(reader->schema, after))) {
            return report(changes, table, true, "an ENUM or SET label that the catalog hides");
        }
        if (!changes->sink.row(changes->sink.context, table, before, after, err)) {
            return false;
        }
        if (!reader->format) {
            return true; /* the sink has given up on the schema */
        }
    }
    return step == ZT_STEP_END || report_misfit(changes, table, &why);
}

static bool take_cascades(struct zt_changes *changes, const struct mapped_table *table,
                          const struct zt_rows_event *rows, struct zt_error *err)
{
    const struct zt_watched *watched = table->watched;
    for (size_t i = 0; i < watched->descendant_count; i++) {
        const struct zt_descendant *descendant = &watched->descendants[i];
        if (!descendant->is_traced &&
            (rows->kind == ZT_ROWS_DELETE ? descendant->on_delete : descendant->on_update)) {
            changes->sink.cascade(changes->sink.context, descendant->table);
        }
    }
    struct zt_table_map_event map = {.columns = zt_buf_bytes(&changes->maps[watched->number]),
                                     .is_mariadb = table->is_mariadb,
                                     .server_major = table->server_major};
    return !watched->has_traced_descendant ||
           zt_cascades_take(changes->cascades, watched, &map, rows, &changes->sink, err);
}

static bool take_rows(struct zt_changes *changes, const struct zt_rows_event *rows,
                      struct zt_error *err)
{
    const struct mapped_table *table = find_mapped(changes, rows->table_id);
    const struct zt_watched *watched = table ? table->watched : NULL;
    if (!watched) {
        return true; /* parked for a mapping that has been removed since */
    }
    bool ok = true;
    for (; ok && watched && watched->is_followed; watched = watched->twin) {
        ok = read_rows(changes, watched->index, rows, err);
    }
    return ok && (!zt_rows_may_cascade(rows) || take_cascades(changes, table, rows, err));
}

static bool mentions(struct zt_bytes text, const char *word)
{
    size_t size = strlen(word);
    for (size_t i = 0; i + size <= text.size; i++) {
        if (strncasecmp((const char *)text.data + i, word, size) == 0) {
            return true;
        }
    }
    return false;
}

/* Scans need the key's index, and only a rescan finds out what has become of it. */
static bool drops_key_index(const struct zt_touch *touch, const struct zt_schema *schema)
{
    for (size_t i = 0; schema && i < touch->dropped_index_count; i++) {
        if (zt_text_same_name(touch->dropped_indexes[i], schema->key_index)) {
            return true;
        }
    }
    return false;
}

static bool has_dates(const struct zt_schema *schema)
{
    for (size_t i = 0; schema && i < schema->column_count; i++) {
        if (schema->columns[i].type == ZT_TYPE_DATE ||
            schema->columns[i].type == ZT_TYPE_DATETIME) {
            return true;
        }
    }
    return false;
}

static bool take_touch(struct zt_changes *changes, const struct zt_watched *watched,
                       struct zt_table_ddl *whole, struct zt_error *err)
{
    const struct zt_ddl_entry *ddl = whole->entry;
    struct zt_touch touch = *whole->touch;
    const struct zt_change_sink *sink = &changes->sink;
    /* Unless it traces a table, the watch has its foreign keys as they are now, and not as they
     * were around this. */
    bool moves_keys = !changes->watch->logs_cascades && (mentions(ddl->input.text, "foreign") ||
                                                         mentions(ddl->input.text, "constraint") ||
                                                         mentions(ddl->input.text, "references"));
    for (size_t i = 0; i < watched->descendant_count; i++) {
        if (!watched->descendants[i].is_traced &&
            (moves_keys ||
             (!changes->watch->logs_cascades && touch.effect != ZT_EFFECT_COSMETIC))) {
            sink->cascade(sink->context, watched->descendants[i].table);
        }
    }
    if (!watched->is_followed) {
        return true;
    }
    const struct zt_schema *schema = changes->readers[watched->index].schema;
    if (ddl->is_in_doubt) {
        touch = (struct zt_touch){.effect = ZT_EFFECT_CHANGED};
    } else if (touch.is_conditional && schema) {
        return true;
    }
    bool is_read = false;
    whole->may_move_foreign_keys = moves_keys;
    if (sink->evolve && !sink->evolve(sink->context, watched->index, whole, &is_read, err)) {
        return false;
    }
    if (is_read) {
        return true;
    }
    if (moves_keys && touch.effect == ZT_EFFECT_COSMETIC) {
        sink->cascade(sink->context, watched->index);
    }
    if (touch.effect != ZT_EFFECT_COSMETIC) {
        return sink->ddl(sink->context, watched->index, &touch, err);
    }
    if ((changes->readers[watched->index].is_keyless || drops_key_index(&touch, schema)) &&
        !sink->ddl(sink->context, watched->index, &touch, err)) {
        return false;
    }
    /* The log does not say whether the server copied the table for it. */
    return ddl->is_strict || !has_dates(schema) ||
           report(changes, watched->index, true,
                  "an ALTER outside strict mode, which may have zeroed invalid dates");
}

static bool take_ddl(struct zt_changes *changes, const struct zt_ddl_entry *ddl,
                     struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const struct zt_watch *watch = changes->watch;
    struct zt_statement statement = zt_statement_read(&arena, &ddl->input);
    for (size_t i = 0; i < watch->name_count; i++) {
        const struct zt_touch *last = NULL;
        for (size_t t = 0; t < statement.touch_count; t++) {
            const struct zt_touch *touch = &statement.touches[t];
            if (zt_watched_is_named(watch, watch->names[i], touch->database, touch->table)) {
                last = touch;
            }
        }
        const struct zt_watched *watched = watch->names[i];
        const struct zt_change_sink *sink = &changes->sink;
        struct zt_table_ddl whole = {ddl, &statement, last, false};
        bool is_read = false;
        if (last ? !take_touch(changes, watched, &whole, err)
                 : watched->is_followed && sink->evolve &&
                       !sink->evolve(sink->context, watched->index, &whole, &is_read, err)) {
            return false;
        }
    }
    return true;
}

static void report_all(struct zt_changes *changes, const char *cause)
{
    for (size_t i = 0; i < changes->count; i++) {
        report(changes, i, true, cause);
    }
}

void zt_changes_miss_prepare(struct zt_changes *changes)
{
    report_all(changes, MISSED_PREPARE);
}

bool zt_changes_read_parked(struct zt_changes *changes, size_t table,
                            const struct zt_parked_part *part, struct zt_error *err)
{
    return part->is_missed ? report(changes, table, true, MISSED_PREPARE)
                           : zt_prepared_read(part->bytes, changes->readers[table].schema,
                                              &changes->sink, table, err);
}

bool zt_changes_read(void *context, struct zt_bytes entries, struct zt_error *err)
{
    struct zt_changes *changes = context;
    struct zt_reader in = zt_reader_of(entries);
    bool ok = true;
    while (ok && in.left > 0) {
        struct zt_entry entry;
        if (!zt_entry_read(&in, &entry)) {
            return zt_fail_as_damaged_transaction(err);
        }
        switch (entry.kind) {
        case ZT_ENTRY_TABLE_MAP:
            take_table_map(changes, &entry.table_map);
            break;
        case ZT_ENTRY_ROWS:
            ok = take_rows(changes, &entry.rows, err);
            break;
        case ZT_ENTRY_DDL:
            ok = take_ddl(changes, &entry.ddl, err);
            break;
        case ZT_ENTRY_UNLOGGED:
            report_all(changes, entry.cause);
            break;
        case ZT_ENTRY_REACHED:
            ok = entry.table < changes->count ? report(changes, entry.table, true, ZT_CAUSE_TEXT)
                                              : zt_fail_as_damaged_transaction(err);
            break;
        }
    }
    return ok;
}
