#include "target/state.h"

#include <stdlib.h>

#include "base/index.h"
#include "sql/codes.h"
#include "sql/quote.h"
#include "target/lock.h"

/* More than a stamp takes, in a statement or in the binlog, unless the GTID set is long. */
#define STAMP_BYTES 2048
#define FEW_STAMPS 10
#define TIME_ALONE "exported_at = NOW(6)"
/* In `history_id`, after the history: the number of its first retained day, and its last repair. */
#define RETAINED " from "
#define REPAIRED " repaired "
/* In `last_transaction`, between the label and any shards. */
#define OF_SHARDS " of shards "

static const char columns[] =
    "complete_through, pinned_to, revision, store_id, store_epoch, "
    "SUBSTRING_INDEX(history_id, ' ', 1), store_sequence, "
    "SUBSTRING_INDEX(last_transaction, '" OF_SHARDS "', 1), "
    "log_file, log_offset, gtid_set, gtid_set IS NOT NULL, last_gap_end, "
    "is_rebuilding, schema_count, form_digest, tables_digest, ties, columns_digest, "
    "revision_digest, IF(is_rebuilding, 0, TIMESTAMPDIFF(MICROSECOND, exported_at, NOW(6))), "
    "target_table, source_table, "
    "IF(LOCATE('" REPAIRED "', history_id), SUBSTRING_INDEX(history_id, ' ', -1), 0), history_id, "
    "IF(LOCATE('" OF_SHARDS "', last_transaction), SUBSTRING_INDEX(last_transaction, ' ', -1), '')";

static int64_t read_day(const struct zt_result *rows, size_t row, size_t column)
{
    struct zt_civil date;
    return zt_civil_parse(zt_bytes_text(zt_result_text(rows, row, column)), &date) &&
                   zt_civil_is_real(&date)
               ? zt_whole_days(zt_civil_to_micros(&date))
               : ZT_NO_DAY;
}

static int64_t read_retained_from(const char *history_id)
{
    const char *word = strstr(history_id, RETAINED);
    return word ? strtoll(word + strlen(RETAINED), NULL, 10) : ZT_NO_DAY;
}

/* Past the last row, it is a state that does not exist. */
static struct zt_target_state read_row(const struct zt_result *rows, size_t row)
{
    return (struct zt_target_state){
        .exists = row < rows->row_count,
        .complete_through = read_day(rows, row, 0),
        .pinned_to = read_day(rows, row, 1),
        .revision = zt_result_number(rows, row, 2),
        .store_id = zt_result_text(rows, row, 3),
        .store_epoch = zt_result_number(rows, row, 4),
        .history = zt_result_text(rows, row, 5),
        .sequence = zt_result_number(rows, row, 6),
        .transaction = zt_result_text(rows, row, 7),
        .log_file = zt_result_text(rows, row, 8),
        .log_offset = zt_result_number(rows, row, 9),
        .gtids = zt_result_number(rows, row, 11) ? zt_result_text(rows, row, 10) : NULL,
        .last_gap_end = zt_result_number(rows, row, 12),
        .is_rebuilding = zt_result_number(rows, row, 13),
        .schema_count = zt_result_number(rows, row, 14),
        .form_digest = zt_result_text(rows, row, 15),
        .inventory_digest = zt_result_text(rows, row, 16),
        .ties = zt_result_text(rows, row, 17),
        .columns_digest = zt_result_text(rows, row, 18),
        .revision_digest = zt_result_text(rows, row, 19),
        .source = zt_result_text(rows, row, 22),
        .last_repair = (int64_t)zt_result_number(rows, row, 23),
        .retained_from = read_retained_from(zt_result_text(rows, row, 24)),
        .shards = zt_result_text(rows, row, 25),
        .age = (int64_t)zt_result_number(rows, row, 20),
    };
}

bool zt_state_read(const struct zt_target *target, const struct zt_inventory *inventory,
                   struct zt_arena *arena, struct zt_target_state *state, struct zt_error *err)
{
    struct zt_result rows = {0};
    bool ok = !inventory->has_state_table ||
              zt_sql_queryf(target->sql, arena, &rows, err,
                            "SELECT %s FROM %N.%N WHERE target_table = %Q", columns,
                            target->database, ZT_STATE_TABLE, target->mapping->target);
    *state = read_row(&rows, 0);
    return ok;
}

bool zt_state_read_all(const struct zt_round *round, struct zt_arena *arena,
                       struct zt_target_state **states, struct zt_error *err)
{
    ZT_LOCAL_BUF(filter);
    if (round->count == 1) {
        zt_sql_format(&filter, " WHERE target_table = %Q", round->items[0].mapping->target);
    }
    struct zt_result rows;
    bool ok = zt_sql_queryf(round->sql, arena, &rows, err, "SELECT %s FROM %N.%N%s", columns,
                            round->database, ZT_STATE_TABLE, zt_buf_text(&filter));
    *states = zt_arena_alloc(arena, round->count + 1, sizeof **states);
    ZT_LOCAL_INDEX(by_name);
    for (size_t i = 0; i < round->count; i++) {
        (*states)[i] = read_row(&rows, rows.row_count);
        zt_index_put(&by_name, round->items[i].mapping->target, &(*states)[i]);
    }
    for (size_t row = 0; ok && row < rows.row_count; row++) {
        struct zt_target_state *state = zt_index_get(&by_name, zt_result_text(&rows, row, 21));
        if (state) {
            *state = read_row(&rows, row);
        }
    }
    return ok;
}

bool zt_state_create_table(const struct zt_target *target, struct zt_error *err)
{
    /* Without IF NOT EXISTS, which is logged even when it does nothing. */
    return (zt_sql_runf(target->sql, err, "CREATE DATABASE %N CHARACTER SET utf8mb4",
                        target->database) ||
            err->sql_code == ZT_SQL_DATABASE_EXISTS) &&
           zt_sql_runf(target->sql, err,
                       "CREATE TABLE IF NOT EXISTS %N.%N ("
                       "target_table varchar(64) NOT NULL PRIMARY KEY, "
                       "exported_at timestamp(6) NULL, complete_through date, "
                       "expired_through date, revision bigint unsigned, pinned_to date, "
                       "source_table varchar(129), store_id varchar(64), "
                       "store_epoch bigint unsigned, history_id varchar(64), "
                       "store_sequence bigint unsigned, last_transaction text, log_file text, "
                       "log_offset bigint unsigned, gtid_set mediumtext, "
                       "last_gap_end bigint unsigned, is_rebuilding bool, schema_count int, "
                       "revision_digest char(32), columns_digest char(32), "
                       "form_digest char(32), tables_digest char(32), ties longtext) "
                       "ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin COMMENT %Q",
                       target->database, ZT_STATE_TABLE, ZT_STATE_COMMENT);
}

static void add_day(struct zt_buf *out, const char *column, int64_t day)
{
    struct zt_time_text text = zt_day_text(day == ZT_NO_DAY ? 0 : day);
    zt_sql_format(out, ", %s = %Q", column, day == ZT_NO_DAY ? NULL : text.text);
}

static void add_days(struct zt_buf *out, const struct zt_mapping *mapping, int64_t complete)
{
    add_day(out, "complete_through", complete);
    add_day(out, "expired_through",
            complete == ZT_NO_DAY ? complete : complete - mapping->is_closed);
}

static void add_position(struct zt_buf *out, const struct zt_target_state *state)
{
    zt_sql_format(out, ", log_file = %Q, log_offset = %U, gtid_set = %Q", state->log_file,
                  state->log_offset, state->gtids);
}

void zt_state_add_write(struct zt_buf *out, const struct zt_target *target,
                        const struct zt_target_state *state)
{
    const struct zt_mapping *mapping = target->mapping;
    ZT_LOCAL_BUF(history);
    zt_buf_add_text(&history, state->history);
    if (state->retained_from != ZT_NO_DAY) {
        zt_buf_printf(&history, RETAINED "%lld", (long long)state->retained_from);
    }
    if (state->last_repair) {
        zt_sql_format(&history, REPAIRED "%U", (uint64_t)state->last_repair);
    }
    ZT_LOCAL_BUF(transaction);
    zt_buf_printf(&transaction, "%s%s%s", state->transaction, state->shards[0] ? OF_SHARDS : "",
                  state->shards);
    ZT_LOCAL_BUF(values);
    zt_sql_format(&values,
                  "source_table = LEFT(CONCAT(%Q, '.', %Q), 129), store_id = %Q, store_epoch = %U, "
                  "history_id = %Q, store_sequence = %U, last_transaction = %Q, "
                  "last_gap_end = %U, is_rebuilding = %U, schema_count = %U, form_digest = %Q, "
                  "tables_digest = %Q, ties = %Q, columns_digest = %Q",
                  zt_mapping_source(mapping).database, zt_mapping_source(mapping).table,
                  state->store_id, state->store_epoch, zt_buf_text(&history), state->sequence,
                  zt_buf_text(&transaction), state->last_gap_end, (uint64_t)state->is_rebuilding,
                  state->schema_count, state->form_digest, state->inventory_digest, state->ties,
                  state->columns_digest);
    add_position(&values, state);
    if (!state->is_rebuilding) {
        zt_sql_format(&values, ", exported_at = NOW(6), revision = %U, revision_digest = %Q",
                      state->revision, state->revision_digest);
        add_days(&values, mapping, state->complete_through);
        add_day(&values, "pinned_to", state->pinned_to);
    }
    const char *assignments = zt_buf_text(&values);
    zt_sql_format(out, "INSERT INTO %N.%N SET target_table = %Q, %s ON DUPLICATE KEY UPDATE %s",
                  target->database, ZT_STATE_TABLE, mapping->target, assignments, assignments);
}

bool zt_state_write(const struct zt_target *target, const struct zt_target_state *state,
                    struct zt_error *err)
{
    ZT_LOCAL_BUF(statement);
    zt_state_add_write(&statement, target, state);
    return zt_lock_run(target, zt_buf_bytes(&statement), err);
}

bool zt_state_write_inventory(const struct zt_target *target, const char *digest,
                              struct zt_error *err)
{
    return zt_lock_runf(target, err, "UPDATE %N.%N SET tables_digest = %Q WHERE target_table = %Q",
                        target->database, ZT_STATE_TABLE, digest, target->mapping->target);
}

const char *zt_state_describe_stamp(struct zt_arena *arena, const struct zt_mapping *mapping,
                                    const struct zt_target_state *published,
                                    const struct zt_target_state *next)
{
    ZT_LOCAL_BUF(values);
    zt_buf_add_text(&values, TIME_ALONE);
    /* A restored store must come this far again, or the day would be taken back. */
    if (next->complete_through != published->complete_through) {
        add_days(&values, mapping, next->complete_through);
        add_position(&values, next);
    }
    return zt_arena_text(arena, zt_buf_text(&values));
}

static int compare_stamps(const void *a, const void *b)
{
    return strcmp(((const struct zt_state_stamp *)a)->assignments,
                  ((const struct zt_state_stamp *)b)->assignments);
}

/* A new day is for the rows as they were read, not for those that a rollback has pinned since. */
static void add_guard(struct zt_buf *out, const struct zt_state_stamp *stamps, size_t count)
{
    zt_buf_add_text(out, " AND CONCAT_WS(' ', target_table, store_epoch, store_sequence, "
                         "form_digest, complete_through) IN ");
    for (size_t i = 0; i < count; i++) {
        const struct zt_target_state *was = stamps[i].published;
        ZT_LOCAL_BUF(version);
        zt_sql_format(&version, "%s %U %U %s", stamps[i].mapping->target, was->store_epoch,
                      was->sequence, was->form_digest);
        if (was->complete_through != ZT_NO_DAY) {
            zt_buf_printf(&version, " %s", zt_day_text(was->complete_through).text);
        }
        zt_sql_format(out, "%s%Q%s", i ? ", " : "(", zt_buf_text(&version),
                      i + 1 == count ? ")" : "");
    }
}

/* By the primary key, so that a lock on another mapping's row is not in the way. */
static bool stamp_alike(const struct zt_round *round, const struct zt_state_stamp *stamps,
                        size_t count, struct zt_error *err)
{
    ZT_LOCAL_BUF(statement);
    zt_sql_format(
        &statement,
        "UPDATE %N.%N FORCE INDEX (PRIMARY) SET %s WHERE NOT is_rebuilding AND target_table IN ",
        round->database, ZT_STATE_TABLE, stamps->assignments);
    for (size_t i = 0; i < count; i++) {
        zt_sql_format(&statement, "%s%Q%s", i ? ", " : "(", stamps[i].mapping->target,
                      i + 1 == count ? ")" : "");
    }
    if (strcmp(stamps->assignments, TIME_ALONE) != 0) {
        add_guard(&statement, stamps, count);
    }
    return zt_sql_run(round->sql, zt_buf_bytes(&statement), err);
}

bool zt_state_stamp(const struct zt_round *round, struct zt_state_stamp *stamps, size_t count,
                    struct zt_error *err)
{
    const struct zt_server *server = zt_sql_server(round->sql);
    size_t most = ZT_MIN(server->max_packet, server->max_transaction) / STAMP_BYTES + 1;
    qsort(stamps, count, sizeof *stamps, compare_stamps);
    /* The binlog then has each row's key and time, not all of it twice. This takes a privilege,
     * but on MySQL 5.7. */
    struct zt_error ignored;
    bool is_minimal = count > FEW_STAMPS &&
                      zt_sql_runf(round->sql, &ignored, "SET SESSION binlog_row_image = MINIMAL");
    bool ok = true;
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        while (end < count && end - first < most &&
               compare_stamps(&stamps[first], &stamps[end]) == 0) {
            end++;
        }
        ok = stamp_alike(round, &stamps[first], end - first, err);
    }
    return (!is_minimal || zt_sql_runf(round->sql, ok ? err : &ignored,
                                       "SET SESSION binlog_row_image = DEFAULT")) &&
           ok;
}
