#include "target/state.h"

#include "sql/quote.h"

#define DATABASE_EXISTS 1007

static int64_t read_day(const struct zt_result *result, size_t column)
{
    struct zt_civil date;
    return zt_civil_parse(zt_bytes_text(zt_result_text(result, 0, column)), &date) &&
                   zt_civil_is_real(&date)
               ? zt_whole_days(zt_civil_to_micros(&date))
               : ZT_NO_DAY;
}

bool zt_state_read(const struct zt_target *target, const struct zt_inventory *inventory,
                   struct zt_arena *arena, struct zt_target_state *state, struct zt_error *err)
{
    struct zt_result row = {0};
    if (inventory->has_state_table &&
        !zt_sql_queryf(target->sql, arena, &row, err,
                       "SELECT complete_through, pinned_to, revision, store_id, store_epoch, "
                       "history_id, store_sequence, last_transaction, log_file, log_offset, "
                       "gtid_set, gtid_set IS NOT NULL, last_gap_end, is_rebuilding, schema_count, "
                       "form_digest, tables_digest, ties, columns_digest, revision_digest "
                       "FROM %N.%N WHERE target_table = %Q",
                       target->database, ZT_STATE_TABLE, target->mapping->target)) {
        return false;
    }
    *state = (struct zt_target_state){
        .exists = row.row_count > 0,
        .complete_through = read_day(&row, 0),
        .pinned_to = read_day(&row, 1),
        .revision = zt_result_number(&row, 0, 2),
        .store_id = zt_result_text(&row, 0, 3),
        .store_epoch = zt_result_number(&row, 0, 4),
        .history = zt_result_text(&row, 0, 5),
        .sequence = zt_result_number(&row, 0, 6),
        .transaction = zt_result_text(&row, 0, 7),
        .log_file = zt_result_text(&row, 0, 8),
        .log_offset = zt_result_number(&row, 0, 9),
        .gtids = zt_result_number(&row, 0, 11) ? zt_result_text(&row, 0, 10) : NULL,
        .last_gap_end = zt_result_number(&row, 0, 12),
        .is_rebuilding = zt_result_number(&row, 0, 13),
        .schema_count = zt_result_number(&row, 0, 14),
        .form_digest = zt_result_text(&row, 0, 15),
        .inventory_digest = zt_result_text(&row, 0, 16),
        .ties = zt_result_text(&row, 0, 17),
        .columns_digest = zt_result_text(&row, 0, 18),
        .revision_digest = zt_result_text(&row, 0, 19),
    };
    return true;
}

bool zt_state_create_table(const struct zt_target *target, struct zt_error *err)
{
    /* Without IF NOT EXISTS, which is logged even when it does nothing. */
    return (zt_sql_runf(target->sql, err, "CREATE DATABASE %N CHARACTER SET utf8mb4",
                        target->database) ||
            err->sql_code == DATABASE_EXISTS) &&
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

bool zt_state_write(const struct zt_target *target, const struct zt_target_state *state,
                    struct zt_error *err)
{
    const struct zt_mapping *mapping = target->mapping;
    ZT_LOCAL_BUF(values);
    zt_sql_format(&values,
                  "source_table = CONCAT(%Q, '.', %Q), store_id = %Q, store_epoch = %U, "
                  "history_id = %Q, store_sequence = %U, last_transaction = %Q, log_file = %Q, "
                  "log_offset = %U, gtid_set = %Q, last_gap_end = %U, is_rebuilding = %U, "
                  "schema_count = %U, form_digest = %Q, tables_digest = %Q, ties = %Q, "
                  "columns_digest = %Q",
                  mapping->source.database, mapping->source.table, state->store_id,
                  state->store_epoch, state->history, state->sequence, state->transaction,
                  state->log_file, state->log_offset, state->gtids, state->last_gap_end,
                  (uint64_t)state->is_rebuilding, state->schema_count, state->form_digest,
                  state->inventory_digest, state->ties, state->columns_digest);
    if (!state->is_rebuilding) {
        int64_t complete = state->complete_through;
        zt_sql_format(&values, ", exported_at = NOW(6), revision = %U, revision_digest = %Q",
                      state->revision, state->revision_digest);
        add_day(&values, "complete_through", complete);
        add_day(&values, "expired_through",
                complete == ZT_NO_DAY ? complete : complete - mapping->is_closed);
        add_day(&values, "pinned_to", state->pinned_to);
    }
    const char *assignments = zt_buf_text(&values);
    return zt_sql_runf(target->sql, err,
                       "INSERT INTO %N.%N SET target_table = %Q, %s ON DUPLICATE KEY UPDATE %s",
                       target->database, ZT_STATE_TABLE, mapping->target, assignments, assignments);
}
