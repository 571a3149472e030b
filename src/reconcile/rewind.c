/* The rows go through a scratch store: a scanned one as its key's first load, and each
 * before-image as a transaction of its own, so that a chain has them in the log's order. A key
 * there starts with its table's index. */
#include "reconcile/rewind.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/index.h"
#include "base/log.h"
#include "base/stop.h"
#include "capture/assembler.h"
#include "capture/changes.h"
#include "capture/relatives.h"
#include "model/key.h"
#include "source/ddl_settings.h"
#include "source/visibility.h"
#include "store/scratch.h"

#define RETRY_PAUSE (ZT_SECOND / 50)
#define INDEX_BYTES 4

struct rewound_table {
    uint32_t id;
    const struct zt_schema *schema;
    struct zt_drift *drift;
    bool is_keyless, has_moved_keys;
    int64_t cascade_time;
    struct zt_disruption disruption;
    bool is_disrupted, has_drifted; /* by the current transaction */
};

struct zt_rewind {
    struct zt_rewind_setup setup;
    struct zt_watch watch;
    struct rewound_table *tables;
    size_t table_count;
    struct zt_changes *changes;
    struct zt_settings_cache server;
    struct zt_position position;
    uint64_t transactions;
    int64_t earliest_time, current_time;
    struct zt_index prepared; /* the XA transactions whose rows have been read */
    bool is_disrupting;       /* the current transaction */

    struct zt_scratch scratch; /* opened for the first row */
    struct zt_bytes next_key;  /* of a later table's first chain, where the cursor waits */
    bool is_exhausted;
    struct zt_buf row_key, key, other_key, row;
    struct zt_arena arena;
};

static bool open_scratch(struct zt_rewind *rewind, struct zt_error *err)
{
    return zt_scratch_open(&rewind->scratch, rewind->setup.source->settings->store_path, err);
}

/* In the position's schema, until the next call. */
static struct zt_bytes take_back(struct zt_rewind *rewind, size_t table, struct zt_bytes row)
{
    struct zt_drift *drift = rewind->tables[table].drift;
    return drift ? zt_drift_take_back(drift, row) : row;
}

static struct zt_bytes make_key(struct zt_rewind *rewind, size_t table, struct zt_bytes row,
                                struct zt_buf *key)
{
    uint32_t index = htobe32((uint32_t)table);
    zt_key_of_row(&rewind->row_key, rewind->tables[table].schema, row);
    zt_buf_set(key, zt_bytes_of(&index, INDEX_BYTES));
    zt_buf_add_bytes(key, zt_buf_bytes(&rewind->row_key));
    return zt_buf_bytes(key);
}

static struct zt_operation image_of(struct zt_rewind *rewind, size_t table, struct zt_bytes row)
{
    const struct zt_drift *drift = rewind->tables[table].drift;
    return (struct zt_operation){.kind = row.size ? ZT_OP_OPEN : ZT_OP_CLOSE,
                                 .schema = drift ? zt_drift_stage(drift) : 0,
                                 .row = row};
}

static bool put_image(struct zt_rewind *rewind, size_t table, struct zt_bytes key,
                      struct zt_bytes row, struct zt_error *err)
{
    struct zt_operation operation = image_of(rewind, table, row);
    return zt_writer_put(rewind->scratch.writer, rewind->scratch.table, key, &operation, err);
}

static bool take_row(void *context, size_t table, struct zt_bytes before, struct zt_bytes after,
                     struct zt_error *err)
{
    struct zt_rewind *rewind = context;
    const struct zt_disruption *disruption = &rewind->tables[table].disruption;
    if (disruption->has_ddl || disruption->has_misfit) {
        return true; /* nobody will ask for the rows */
    }
    if (!open_scratch(rewind, err)) {
        return false;
    }
    rewind->key.size = 0;
    if (before.size) {
        before = take_back(rewind, table, before);
        if (!put_image(rewind, table, make_key(rewind, table, before, &rewind->key), before, err)) {
            return false;
        }
    }
    if (after.size) {
        struct zt_bytes key =
            make_key(rewind, table, take_back(rewind, table, after), &rewind->other_key);
        if (!zt_bytes_equal(key, zt_buf_bytes(&rewind->key)) &&
            !put_image(rewind, table, key, (struct zt_bytes){0}, err)) {
            return false;
        }
    }
    zt_writer_end(rewind->scratch.writer, (struct zt_bytes){0});
    return true;
}

static struct zt_disruption *disrupt(struct zt_rewind *rewind, size_t index, const char *cause)
{
    struct rewound_table *table = &rewind->tables[index];
    if (!table->drift || !table->disruption.has_ddl) {
        table->is_disrupted = rewind->is_disrupting = true;
        snprintf(table->disruption.cause, sizeof table->disruption.cause, "%s", cause);
    }
    return &table->disruption;
}

static bool take_ddl(void *context, size_t table, const struct zt_touch *touch,
                     struct zt_error *err)
{
    (void)touch, (void)err;
    disrupt(context, table, "DDL on the table")->has_ddl = true;
    return true;
}

static bool evolve(void *context, size_t index, const struct zt_table_ddl *ddl, bool *is_read,
                   struct zt_error *err)
{
    struct zt_rewind *rewind = context;
    struct zt_source *source = rewind->setup.source;
    struct rewound_table *table = &rewind->tables[index];
    table->has_moved_keys |= ddl->may_move_foreign_keys;
    if (!table->drift || table->disruption.has_ddl ||
        !(ddl->touch || zt_family_is_touched(zt_drift_table(table->drift), ddl->statement,
                                             source->server.folds_names))) {
        return true;
    }
    const struct zt_server_settings *server =
        zt_server_settings_get(&rewind->server, source->sql, err);
    if (!server) {
        return false;
    }
    enum zt_drift_step step =
        zt_drift_follow(table->drift, (struct zt_redefinition){source->settings, server, ddl,
                                                               .time = rewind->current_time});
    *is_read = step != ZT_DRIFT_UNREAD;
    if (*is_read && ddl->may_move_foreign_keys) {
        table->cascade_time = ZT_MAX(table->cascade_time, rewind->current_time);
    }
    if (step == ZT_DRIFT_BLURS || step == ZT_DRIFT_LOST) {
        disrupt(rewind, index, "DDL on the table")->has_ddl = step == ZT_DRIFT_LOST;
    }
    if (step == ZT_DRIFT_BLURS || step == ZT_DRIFT_MOVES) {
        table->has_drifted = rewind->is_disrupting = true;
        zt_changes_set_schema(rewind->changes, index, zt_table_schema(zt_drift_table(table->drift)),
                              false);
    }
    return true;
}

static void take_unclear(void *context, size_t index, bool rows_still_fit, const char *cause)
{
    struct zt_rewind *rewind = context;
    const struct rewound_table *table = &rewind->tables[index];
    /* Rows after DDL may well fit the schema that it made, so they need not be waited out. */
    if (table->schema && (rows_still_fit || !table->disruption.has_ddl)) {
        struct zt_disruption *disruption = disrupt(rewind, index, cause);
        *(rows_still_fit ? &disruption->has_unlogged_rows : &disruption->has_misfit) = true;
    }
}

static void take_cascade(void *context, size_t table)
{
    struct zt_rewind *rewind = context;
    int64_t *latest = &rewind->tables[table].cascade_time;
    *latest = ZT_MAX(*latest, rewind->current_time);
    if (rewind->setup.minds_cascades) {
        take_unclear(context, table, true, "a change that foreign keys may have cascaded");
    }
}

struct zt_rewind *zt_rewind_new(struct zt_rewind_setup setup)
{
    struct zt_rewind *rewind = zt_alloc(1, sizeof *rewind);
    rewind->setup = setup;
    rewind->watch = zt_watch_new(setup.source, setup.source->settings);
    rewind->earliest_time = INT64_MAX;
    zt_position_copy(&rewind->position, setup.position);
    return rewind;
}

void zt_rewind_free(struct zt_rewind *rewind)
{
    if (!rewind) {
        return;
    }
    zt_scratch_close(&rewind->scratch);
    zt_changes_free(rewind->changes);
    zt_watch_free(&rewind->watch);
    zt_index_free(&rewind->prepared);
    zt_position_free(&rewind->position);
    for (size_t i = 0; i < rewind->table_count; i++) {
        zt_position_free(&rewind->tables[i].disruption.after);
    }
    zt_buf_free(&rewind->row_key);
    zt_buf_free(&rewind->key);
    zt_buf_free(&rewind->other_key);
    zt_buf_free(&rewind->row);
    zt_arena_free(&rewind->server.arena);
    zt_arena_free(&rewind->arena);
    free(rewind);
}

bool zt_rewind_add_table(struct zt_rewind *rewind, const struct zt_table *table,
                         const struct zt_schema *schema, struct zt_drift *drift,
                         struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_ancestors ancestors = {0};
    /* Another key is not unique before the statement that makes its index. */
    bool has_new_key = schema && table->state != ZT_TABLE_UNLOADED &&
                       !zt_key_has_same_columns(zt_table_schema(table), schema);
    *ZT_APPEND(&rewind->arena, rewind->tables, rewind->table_count) =
        (struct rewound_table){.id = table->id,
                               .schema = schema,
                               .drift = drift,
                               .is_keyless = table->suspension.is_keyless || has_new_key};
    bool ok = !schema || zt_ancestors_read(rewind->setup.source, &arena, table->database,
                                           table->name, &ancestors, err);
    zt_watch_add(&rewind->watch, table->database, table->name, &ancestors);
    return ok;
}

static bool read_parked(void *context, const struct zt_parked_part *part, struct zt_error *err)
{
    struct zt_rewind *rewind = context;
    for (size_t i = 0; part->table != 0 && i < rewind->table_count; i++) {
        if (rewind->tables[i].id == part->table) {
            return zt_changes_read_parked(rewind->changes, i, part, err);
        }
    }
    return part->table != 0 || zt_changes_read(rewind->changes, part->bytes, err);
}

/* A prepared transaction holds its rows' locks, so its before-images are true whatever its fate. */
static bool take_transaction(struct zt_rewind *rewind, const struct zt_transaction *transaction,
                             struct zt_error *err)
{
    enum zt_ending ending = transaction->ending;
    if (ending == ZT_ENDING_NONE) {
        return true;
    }
    rewind->transactions++;
    rewind->current_time = transaction->time;
    rewind->earliest_time = ZT_MIN(rewind->earliest_time, transaction->time);
    zt_changes_begin(rewind->changes, (struct zt_change_sink){.row = take_row,
                                                              .cascaded_row = take_row,
                                                              .ddl = take_ddl,
                                                              .unclear = take_unclear,
                                                              .cascade = take_cascade,
                                                              .evolve = evolve,
                                                              .context = rewind});
    bool is_known =
        ending == ZT_ENDING_COMMIT || zt_index_put(&rewind->prepared, transaction->xid,
                                                   ending == ZT_ENDING_XA_PREPARE ? rewind : NULL);
    if (ending == ZT_ENDING_XA_COMMIT && !is_known) {
        if (rewind->setup.view &&
            !zt_view_read_parked(rewind->setup.view, rewind->setup.cohort, transaction->xid,
                                 read_parked, rewind, &is_known, err)) {
            return false;
        }
        if (!is_known) {
            zt_changes_miss_prepare(rewind->changes);
        }
    }
    return zt_transaction_buffer_visit(transaction->buffer, zt_changes_read, rewind->changes, err);
}

/* ZT_READ_ITEM once it is there. */
static enum zt_read read_up_to(struct zt_rewind *rewind, struct zt_assembler *assembler,
                               const struct zt_log_place *goal, struct zt_error *err)
{
    while (!zt_assembler_has_reached(assembler, goal)) {
        const struct zt_transaction *transaction = NULL;
        enum zt_read read = zt_assembler_next(assembler, &transaction, err);
        if (read == ZT_READ_IDLE) {
            continue;
        }
        if (read != ZT_READ_ITEM) {
            return zt_assembler_has_reached(assembler, goal) ? ZT_READ_ITEM : read;
        }
        if (!take_transaction(rewind, transaction, err)) {
            return ZT_READ_ERROR;
        }
        zt_assembler_accept(assembler);
        for (size_t i = 0; rewind->is_disrupting && i < rewind->table_count; i++) {
            struct rewound_table *table = &rewind->tables[i];
            if (table->is_disrupted) {
                table->is_disrupted = false;
                table->disruption.time = transaction->time;
                zt_position_copy(&table->disruption.after, zt_assembler_position(assembler));
            }
            if (table->has_drifted) {
                table->has_drifted = false;
                table->disruption.after_drift = zt_assembler_position(assembler)->place;
            }
        }
        rewind->is_disrupting = false;
    }
    return ZT_READ_ITEM;
}

static void start_reading(struct zt_rewind *rewind)
{
    rewind->changes = zt_changes_new(&rewind->watch, NULL);
    for (size_t i = 0; i < rewind->table_count; i++) {
        zt_changes_set_schema(rewind->changes, i, rewind->tables[i].schema,
                              rewind->tables[i].is_keyless);
    }
}

bool zt_rewind_advance(struct zt_rewind *rewind, struct zt_error *err)
{
    struct zt_probe probe;
    bool is_proven = rewind->changes;
    if (!is_proven) {
        start_reading(rewind);
    }
    if (!zt_source_probe(rewind->setup.source, &probe, err)) {
        return false;
    }
    if (is_proven && zt_log_place_compare(&rewind->position.place, &probe.end) == 0) {
        return true;
    }
    /* The server sends only what it has synced, which can be less than it has written. */
    enum zt_read read = ZT_READ_END;
    do {
        struct zt_assembler *assembler =
            zt_assembler_open(rewind->setup.source, &rewind->watch, &rewind->position, 0, err);
        if (!assembler) {
            return false;
        }
        read = read_up_to(rewind, assembler, &probe.end, err);
        zt_position_copy(&rewind->position, zt_assembler_position(assembler));
        zt_assembler_close(assembler);
    } while (read == ZT_READ_END && zt_pause(RETRY_PAUSE, err));
    return read == ZT_READ_ITEM;
}

bool zt_rewind_settle(struct zt_rewind *rewind, struct zt_error *err)
{
    for (bool is_visible = false;;) {
        if (!zt_rewind_advance(rewind, err) ||
            !zt_position_is_visible(rewind->setup.source, rewind->setup.position,
                                    rewind->transactions, &is_visible, err)) {
            return false;
        }
        if (is_visible) {
            return true;
        }
        zt_log_progress("waiting for the source to finish commits that it has logged");
        if (!zt_pause(5 * RETRY_PAUSE, err)) {
            return false;
        }
    }
}

const struct zt_disruption *zt_rewind_disruption(const struct zt_rewind *rewind, size_t table)
{
    return &rewind->tables[table].disruption;
}

int64_t zt_rewind_earliest_time(const struct zt_rewind *rewind)
{
    return rewind->earliest_time;
}

int64_t zt_rewind_cascade_time(const struct zt_rewind *rewind, size_t table)
{
    return rewind->tables[table].cascade_time;
}

bool zt_rewind_has_moved_keys(const struct zt_rewind *rewind, size_t table)
{
    return rewind->tables[table].has_moved_keys;
}

bool zt_rewind_add_scanned(struct zt_rewind *rewind, size_t table, struct zt_bytes row,
                           struct zt_error *err)
{
    row = take_back(rewind, table, row);
    struct zt_operation operation = image_of(rewind, table, row);
    return open_scratch(rewind, err) &&
           zt_writer_put_loaded(rewind->scratch.writer, rewind->scratch.table,
                                make_key(rewind, table, row, &rewind->key), &operation, err);
}

static enum zt_step next_key_of(struct zt_rewind *rewind, size_t table, struct zt_bytes *key,
                                struct zt_error *err)
{
    while (!rewind->is_exhausted) {
        enum zt_step step = rewind->next_key.size > 0
                                ? ZT_STEP_ITEM
                                : zt_scratch_next_key(&rewind->scratch, &rewind->next_key, err);
        if (step != ZT_STEP_ITEM) {
            rewind->is_exhausted = step == ZT_STEP_END;
            return step;
        }
        struct zt_reader in = zt_reader_of(rewind->next_key);
        uint64_t index = zt_read_be(&in, INDEX_BYTES);
        if (index > table) {
            break;
        }
        rewind->next_key.size = 0;
        if (index == table) {
            *key = zt_read_rest(&in);
            return ZT_STEP_ITEM;
        }
    }
    return ZT_STEP_END;
}

enum zt_step zt_rewind_next(struct zt_rewind *rewind, size_t table, struct zt_rewound_row *found,
                            struct zt_error *err)
{
    enum zt_step step = next_key_of(rewind, table, &found->key, err);
    if (step != ZT_STEP_ITEM) {
        return step;
    }
    struct zt_operation operation = {0};
    rewind->row.size = 0;
    while (operation.sequence == 0 &&
           (step = zt_cursor_next(rewind->scratch.cursor, &operation, err)) == ZT_STEP_ITEM) {
        zt_buf_set(&rewind->row, operation.row);
        found->stage = operation.schema;
    }
    found->row = zt_buf_bytes(&rewind->row);
    return step == ZT_STEP_ERROR ? step : ZT_STEP_ITEM;
}
