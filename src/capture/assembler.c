#include "capture/assembler.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/time.h"
#include "model/expansion.h"
#include "schema/statement/syntax.h"

struct mapped_table {
    uint64_t id;
    const struct zt_watched *watched; /* NULL if it does not matter */
};

struct savepoint {
    const char *name;
    uint64_t length; /* of the buffer */
};

struct zt_assembler {
    struct zt_source *source;
    const struct zt_watch *watch;
    struct zt_stream *stream;
    struct zt_transaction transaction;
    enum {
        BETWEEN,
        STARTED,
        IN_BLOCK,
        DONE
    } stage;

    /* Of the current transaction: */
    enum zt_alter_phase alter_phase;
    const char *unlogged; /* why rows may have changed without events; no rollback clears it */
    struct zt_buf tables; /* each a struct mapped_table, for the current statement */
    struct savepoint *savepoints;
    size_t savepoint_count;
    struct zt_arena arena;

    unsigned collation; /* of the last statement, with its character set */
    const char *charset;
};

void zt_transaction_add_label(struct zt_buf *out, const struct zt_transaction *transaction)
{
    if (transaction->gtid.number != 0) {
        zt_gtid_add_text(out, &transaction->gtid);
    } else {
        zt_buf_add_text(out, transaction->start->place.file);
        zt_buf_add_byte(out, ':');
        zt_buf_add_digits(out, transaction->start->place.offset, 1);
    }
}

struct zt_assembler *zt_assembler_open(struct zt_source *source, const struct zt_watch *watch,
                                       const struct zt_position *from, uint32_t server_id,
                                       struct zt_error *err)
{
    struct zt_stream *stream = zt_stream_open(source, from, server_id, err);
    if (!stream) {
        return NULL;
    }
    struct zt_assembler *assembler = zt_alloc(1, sizeof *assembler);
    *assembler = (struct zt_assembler){
        .source = source,
        .watch = watch,
        .stream = stream,
        .transaction.start = zt_stream_position(stream),
        .transaction.buffer = zt_transaction_buffer_new(source->settings->store_path),
        .stage = DONE,
        .charset = zt_source_charset(source, 0),
    };
    return assembler;
}

void zt_assembler_close(struct zt_assembler *assembler)
{
    if (assembler) {
        zt_stream_close(assembler->stream);
        zt_transaction_buffer_free(assembler->transaction.buffer);
        zt_buf_free(&assembler->transaction.announcements);
        zt_buf_free(&assembler->tables);
        zt_arena_free(&assembler->arena);
        free(assembler);
    }
}

const struct zt_position *zt_assembler_position(const struct zt_assembler *assembler)
{
    return assembler->transaction.start;
}

bool zt_assembler_has_reached(const struct zt_assembler *assembler,
                              const struct zt_log_place *place)
{
    return zt_stream_is_proven(assembler->stream) &&
           zt_log_place_compare(&assembler->transaction.start->place, place) >= 0;
}

bool zt_assembler_is_between(const struct zt_assembler *assembler)
{
    return assembler->stage == BETWEEN || assembler->stage == DONE;
}

void zt_assembler_accept(struct zt_assembler *assembler)
{
    const struct zt_transaction *transaction = &assembler->transaction;
    zt_stream_mark(assembler->stream,
                   transaction->ending == ZT_ENDING_NONE ? NULL : &transaction->gtid);
}

void zt_assembler_adopt_gtids(struct zt_assembler *assembler, const struct zt_gtid_set *gtids)
{
    zt_stream_adopt_gtids(assembler->stream, gtids);
}

static bool clear(struct zt_assembler *assembler, struct zt_error *err)
{
    struct zt_transaction *transaction = &assembler->transaction;
    transaction->ending = ZT_ENDING_NONE;
    transaction->gtid.number = 0;
    transaction->time = 0;
    transaction->has_ddl = false;
    transaction->announcements.size = 0;
    transaction->is_housekeeping = true;
    transaction->reach = (struct zt_text_reach){0};
    assembler->stage = BETWEEN;
    assembler->alter_phase = ZT_ALTER_WHOLE;
    assembler->unlogged = NULL;
    assembler->tables.size = 0;
    assembler->savepoints = NULL;
    assembler->savepoint_count = 0;
    zt_arena_free(&assembler->arena);
    return zt_transaction_buffer_cut(transaction->buffer, 0, err);
}

static bool end(struct zt_assembler *assembler, enum zt_ending ending, const struct zt_event *event,
                struct zt_error *err)
{
    struct zt_transaction *transaction = &assembler->transaction;
    assembler->stage = DONE;
    transaction->ending = ending;
    transaction->is_housekeeping &= event->server_id == assembler->source->server_id;
    if (transaction->time == 0) {
        transaction->time = event->timestamp * ZT_SECOND +
                            (event->kind == ZT_EVENT_QUERY ? event->query.microseconds : 0);
    }
    for (size_t i = 0; transaction->reach.tables && i < assembler->watch->followed_count; i++) {
        if (transaction->reach.tables[i] &&
            !zt_transaction_buffer_add(transaction->buffer,
                                       &(struct zt_entry){ZT_ENTRY_REACHED, .table = i}, err)) {
            return false;
        }
    }
    struct zt_entry entry = {ZT_ENTRY_UNLOGGED, .cause = assembler->unlogged};
    return !assembler->unlogged || zt_transaction_buffer_add(transaction->buffer, &entry, err);
}

/* Outside a block, a statement is a transaction by itself. */
static bool end_if_alone(struct zt_assembler *assembler, const struct zt_event *event,
                         struct zt_error *err)
{
    return assembler->stage == IN_BLOCK || end(assembler, ZT_ENDING_COMMIT, event, err);
}

static bool reject(const struct zt_assembler *assembler, const char *cause, struct zt_error *err)
{
    zt_error_set(err, ZT_FAILED, "%s", cause);
    return zt_stream_reject(assembler->stream, err);
}

static bool roll_back_to(struct zt_assembler *assembler, const char *name, struct zt_error *err)
{
    for (size_t i = assembler->savepoint_count; i > 0; i--) {
        if (zt_text_same_name(assembler->savepoints[i - 1].name, name)) {
            /* The later ones are gone, but the array cannot shrink. */
            for (size_t later = i; later < assembler->savepoint_count; later++) {
                assembler->savepoints[later].name = "";
            }
            return zt_transaction_buffer_cut(assembler->transaction.buffer,
                                             assembler->savepoints[i - 1].length, err);
        }
    }
    assembler->unlogged = "a rollback to a savepoint that the log does not show";
    return true;
}

/* Any table there may be a copy that is renamed into a watched one's place later. */
static bool touches_watched_database(const struct zt_watch *watch,
                                     const struct zt_statement *statement)
{
    for (size_t t = 0; t < statement->touch_count; t++) {
        if (zt_watch_has_database(watch, statement->touches[t].database)) {
            return true;
        }
    }
    return false;
}

static bool concerns_patterns(const struct zt_watch *watch, const struct zt_statement *statement)
{
    for (size_t i = 0; watch->awaits_newcomers && i < statement->action_count; i++) {
        const struct zt_action *action = &statement->actions[i];
        const char *databases[] = {action->name.database, action->other.database};
        for (size_t d = 0; d < ZT_COUNT(databases); d++) {
            if (databases[d] &&
                zt_settings_match_database(watch->settings, databases[d], watch->folds_names)) {
                return true;
            }
        }
    }
    return false;
}

/* The server rewrites a DROP, and says TEMPORARY where that is what it dropped. */
static bool only_drops(const struct zt_statement *statement)
{
    for (size_t i = 0; i < statement->touch_count; i++) {
        if (statement->touches[i].effect != ZT_EFFECT_DROPPED) {
            return false;
        }
    }
    return true;
}

static struct zt_statement_input input_of(struct zt_assembler *assembler,
                                          const struct zt_query_event *query)
{
    if (query->client_collation != assembler->collation) {
        assembler->collation = query->client_collation;
        assembler->charset = zt_source_charset(assembler->source, query->client_collation);
    }
    return (struct zt_statement_input){
        .text = query->text,
        .database = query->database,
        .charset = assembler->charset,
        .ansi_quotes = query->ansi_quotes,
        .no_backslash_escapes = query->no_backslash_escapes,
        .is_mysql = !assembler->source->server.is_mariadb,
    };
}

static bool take_ddl(struct zt_assembler *assembler, const struct zt_event *event,
                     const struct zt_statement *statement, struct zt_entry *entry,
                     struct zt_error *err)
{
    struct zt_transaction *transaction = &assembler->transaction;
    if (assembler->alter_phase == ZT_ALTER_START || assembler->alter_phase == ZT_ALTER_ROLLBACK) {
        return true;
    }
    entry->ddl.status = event->query.status;
    entry->ddl.is_strict = event->query.is_strict;
    entry->ddl.is_in_doubt |= event->is_session_bound && !only_drops(statement);
    bool is_announced = concerns_patterns(assembler->watch, statement);
    if (is_announced) {
        zt_entry_write(&transaction->announcements, entry);
    }
    if (statement->kind != ZT_STATEMENT_DDL ||
        (!is_announced && !touches_watched_database(assembler->watch, statement))) {
        return true;
    }
    transaction->has_ddl = true;
    return zt_transaction_buffer_add(transaction->buffer, entry, err);
}

static bool take_query(struct zt_assembler *assembler, const struct zt_event *event,
                       struct zt_error *err)
{
    struct zt_transaction *transaction = &assembler->transaction;
    struct zt_entry entry = {ZT_ENTRY_DDL, .ddl = {.input = input_of(assembler, &event->query),
                                                   .is_in_doubt = event->query.error_code != 0}};
    ZT_LOCAL_ARENA(arena);
    struct zt_statement statement = zt_statement_read(&arena, &entry.ddl.input);
    const char *name = statement.name ? zt_arena_text(&assembler->arena, statement.name) : NULL;
    if (statement.kind == ZT_STATEMENT_OPAQUE || statement.has_side_effects) {
        zt_text_reach_add(&transaction->reach, &assembler->arena, assembler->watch, &event->query,
                          &entry.ddl.input);
    }
    switch (statement.kind) {
    case ZT_STATEMENT_BEGIN:
        assembler->stage = IN_BLOCK;
        return true;
    case ZT_STATEMENT_COMMIT:
        return end(assembler, ZT_ENDING_COMMIT, event, err);
    case ZT_STATEMENT_ROLLBACK:
        return zt_transaction_buffer_cut(transaction->buffer, 0, err) &&
               end(assembler, ZT_ENDING_COMMIT, event, err);
    case ZT_STATEMENT_SAVEPOINT:
        *ZT_APPEND(&assembler->arena, assembler->savepoints, assembler->savepoint_count) =
            (struct savepoint){name, zt_transaction_buffer_length(transaction->buffer)};
        break;
    case ZT_STATEMENT_ROLLBACK_TO:
        return roll_back_to(assembler, name, err) && end_if_alone(assembler, event, err);
    case ZT_STATEMENT_XA_COMMIT:
        transaction->xid = name;
        return end(assembler, ZT_ENDING_XA_COMMIT, event, err);
    case ZT_STATEMENT_XA_ROLLBACK:
        transaction->xid = name;
        return end(assembler, ZT_ENDING_XA_ROLLBACK, event, err);
    case ZT_STATEMENT_DDL:
    case ZT_STATEMENT_HARMLESS:
        return take_ddl(assembler, event, &statement, &entry, err) &&
               end_if_alone(assembler, event, err);
    case ZT_STATEMENT_OPAQUE:
        break;
    }
    return end_if_alone(assembler, event, err);
}

/* Whether a watched table is in it, and exports do not go there. */
static bool is_applications_database(const struct zt_assembler *assembler, struct zt_bytes name)
{
    ZT_LOCAL_BUF(text);
    zt_buf_set(&text, name);
    const char *target = assembler->source->settings->target_database;
    return zt_watch_has_database(assembler->watch, zt_buf_text(&text)) &&
           (!target || !zt_bytes_equal(name, zt_bytes_text(target)));
}

static bool take_table_map(struct zt_assembler *assembler, const struct zt_table_map_event *map,
                           struct zt_error *err)
{
    struct mapped_table table = {map->table_id,
                                 zt_watch_find(assembler->watch, map->database, map->table)};
    /* CREATE ... SELECT has its rows in the very transaction that brings the table. */
    static const struct zt_watched newcomer = {.is_followed = true};
    if (assembler->transaction.announcements.size > 0) {
        table.watched = &newcomer;
    }
    zt_buf_add(&assembler->tables, &table, sizeof table);
    if (assembler->transaction.is_housekeeping &&
        (table.watched || is_applications_database(assembler, map->database))) {
        assembler->transaction.is_housekeeping = false;
    }
    return !table.watched || zt_transaction_buffer_add(
                                 assembler->transaction.buffer,
                                 &(struct zt_entry){ZT_ENTRY_TABLE_MAP, .table_map = *map}, err);
}

static bool take_rows(struct zt_assembler *assembler, const struct zt_rows_event *rows,
                      struct zt_error *err)
{
    const struct mapped_table *tables = (const void *)assembler->tables.data;
    size_t count = assembler->tables.size / sizeof *tables;
    while (count > 0 && tables[count - 1].id != rows->table_id) {
        count--;
    }
    if (count == 0) {
        return reject(assembler, "a row event names no known table", err);
    }
    const struct zt_watched *watched = tables[count - 1].watched;
    if (rows->ends_statement) {
        assembler->tables.size = 0;
    }
    if (!watched) {
        return true;
    }
    struct zt_entry entry = {ZT_ENTRY_ROWS, .rows = *rows};
    if (!watched->is_followed && !(watched->has_traced_descendant && zt_rows_may_cascade(rows))) {
        entry.rows.body.size = 0;
    }
    return zt_transaction_buffer_add(assembler->transaction.buffer, &entry, err);
}

static bool take_event(struct zt_assembler *assembler, const struct zt_event *event,
                       struct zt_error *err)
{
    struct zt_transaction *transaction = &assembler->transaction;
    ZT_LOCAL_BUF(xid);
    switch (event->kind) {
    case ZT_EVENT_GROUP:
        if (assembler->stage != BETWEEN) {
            return reject(assembler, "a transaction starts inside another", err);
        }
        transaction->gtid = event->group.gtid;
        transaction->time = event->group.commit_time;
        assembler->alter_phase = event->group.alter_phase;
        assembler->stage = event->group.implies_begin ? IN_BLOCK : STARTED;
        return true;
    case ZT_EVENT_QUERY:
        return take_query(assembler, event, err);
    case ZT_EVENT_TABLE_MAP:
        return assembler->stage == IN_BLOCK
                   ? take_table_map(assembler, &event->table_map, err)
                   : reject(assembler, "rows stand outside any transaction", err);
    case ZT_EVENT_ROWS:
        return take_rows(assembler, &event->rows, err);
    case ZT_EVENT_XID:
        return end(assembler, ZT_ENDING_COMMIT, event, err);
    case ZT_EVENT_XA_PREPARE:
        zt_xid_add_text(&xid, event->xa.format_id, event->xa.gtrid, event->xa.bqual);
        transaction->xid = zt_arena_text(&assembler->arena, zt_buf_text(&xid));
        return end(assembler, event->xa.is_one_phase ? ZT_ENDING_COMMIT : ZT_ENDING_XA_PREPARE,
                   event, err);
    case ZT_EVENT_INCIDENT:
        assembler->unlogged = "an incident: the source says that its log lacks changes";
        return end_if_alone(assembler, event, err);
    case ZT_EVENT_FORMAT:
        /* A transaction that a crash cut off at the end of a file never committed. */
        if (!clear(assembler, err)) {
            return false;
        }
        break;
    default:
        break;
    }
    assembler->stage = assembler->stage == BETWEEN ? DONE : assembler->stage;
    return true;
}

enum zt_read zt_assembler_next(struct zt_assembler *assembler,
                               const struct zt_transaction **transaction, struct zt_error *err)
{
    if (assembler->stage == DONE && !clear(assembler, err)) {
        return ZT_READ_ERROR;
    }
    while (assembler->stage != DONE) {
        struct zt_event event;
        enum zt_read read = zt_stream_next(assembler->stream, &event, err);
        if (read != ZT_READ_ITEM) {
            return read;
        }
        if (!take_event(assembler, &event, err)) {
            return ZT_READ_ERROR;
        }
    }
    *transaction = &assembler->transaction;
    return ZT_READ_ITEM;
}
