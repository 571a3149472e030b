#include "source/scan_plan.h"

#include "source/scan_query.h"
#include "sql/codes.h"
#include "sql/quote.h"

enum {
    ENGINE_LACKS_FEATURE = 1031,
};

enum {
    INDEX_NAME,
    INDEX_COLUMN,
    INDEX_PREFIX,
    INDEX_ORDER
};
static const char ordered_indexes_query[] =
    "SELECT index_name, column_name, sub_part, collation FROM information_schema.statistics "
    "WHERE table_schema = %Q AND table_name = %Q AND index_name IN (%Q, 'PRIMARY') "
    "AND index_type <> 'HASH' /*M! AND ignored = 'NO' */ ORDER BY seq_in_index";

/* Makes that index the key of `order`. False if it has no order, or a column that is not stored. */
static bool order_by(struct zt_arena *arena, const struct zt_result *indexes, const char *name,
                     struct zt_schema *order)
{
    order->key_index = name;
    order->key = NULL;
    order->key_count = 0;
    for (size_t row = 0; row < indexes->row_count; row++) {
        if (strcmp(zt_result_text(indexes, row, INDEX_NAME), name) != 0) {
            continue;
        }
        size_t column = zt_schema_find_name(order, zt_result_text(indexes, row, INDEX_COLUMN));
        if (column == ZT_NOT_FOUND || order->columns[column].is_excluded) {
            return false;
        }
        *ZT_APPEND(arena, order->key, order->key_count) = (struct zt_key_part){
            .column = column,
            .prefix = (uint32_t)zt_result_number(indexes, row, INDEX_PREFIX),
            .is_descending = strcmp(zt_result_text(indexes, row, INDEX_ORDER), "D") == 0,
        };
    }
    return order->key_count > 0;
}

static bool has_ranges(const struct zt_schema *order)
{
    for (size_t i = 0; i < order->key_count; i++) {
        if (order->key[i].prefix || order->columns[order->key[i].column].type == ZT_TYPE_SET) {
            return false;
        }
    }
    return true;
}

static bool are_all_printed_exactly(const struct zt_schema *schema)
{
    for (size_t i = 0; i < schema->column_count; i++) {
        if (!schema->columns[i].is_excluded && !zt_is_printed_exactly(&schema->columns[i])) {
            return false;
        }
    }
    return true;
}

static bool read_by_handler(struct zt_sql *sql, const struct zt_scan_plan *plan,
                            struct zt_bytes key, uint64_t limit, zt_row_visitor *visit,
                            void *context, struct zt_error *err)
{
    ZT_LOCAL_BUF(read);
    struct zt_error later;
    if (!zt_sql_runf(sql, err, "HANDLER %s OPEN AS scan", plan->table.data)) {
        return false;
    }
    zt_scan_add_handler_read(&read, "scan", &plan->order, key, limit);
    bool ok = zt_sql_each_row_by_name(sql, zt_buf_bytes(&read), plan->names, plan->name_count,
                                      visit, context, err);
    return zt_sql_runf(sql, ok ? err : &later, "HANDLER scan CLOSE") && ok;
}

bool zt_scan_read_chunk(struct zt_sql *sql, const struct zt_scan_plan *plan, struct zt_bytes key,
                        uint64_t limit, zt_row_visitor *visit, void *context, struct zt_error *err)
{
    if (plan->method == ZT_SCAN_BY_HANDLER) {
        return read_by_handler(sql, plan, key, limit, visit, context, err);
    }
    ZT_LOCAL_BUF(query);
    zt_scan_add_select(&query, plan->table, &plan->order);
    zt_scan_add_range(&query, &plan->order, key, limit);
    return zt_sql_each_row(sql, zt_buf_bytes(&query), visit, context, err);
}

/* The partitions' rows are merged in another order than that of their prefixes, and MyISAM pads a
 * CHAR's prefix otherwise in a search than in its index. Either would skip rows. */
static bool handler_seeks_rightly(const struct zt_schema *schema, bool is_partitioned,
                                  bool locks_tables)
{
    for (size_t i = 0; i < schema->key_count; i++) {
        bool is_char = schema->columns[schema->key[i].column].type == ZT_TYPE_CHAR;
        if (schema->key[i].prefix && (is_partitioned || (is_char && locks_tables))) {
            return false;
        }
    }
    return true;
}

static bool plan_without_ranges(struct zt_sql *sql, const char *database, const char *table,
                                bool key_has_order, struct zt_scan_plan *plan, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result storage;
    if (!zt_sql_queryf(sql, &arena, &storage, err,
                       "SELECT create_options LIKE '%%partitioned%%', engine IN ('MEMORY', "
                       "'MyISAM', 'MRG_MyISAM', 'Aria') FROM information_schema.tables "
                       "WHERE table_schema = %Q AND table_name = %Q",
                       database, table)) {
        return false;
    }
    bool is_partitioned = zt_result_number(&storage, 0, 0);
    bool locks_tables = zt_result_number(&storage, 0, 1);
    if (key_has_order && are_all_printed_exactly(&plan->order) &&
        handler_seeks_rightly(&plan->order, is_partitioned, locks_tables)) {
        plan->method = ZT_SCAN_BY_HANDLER;
        if (read_by_handler(sql, plan, (struct zt_bytes){0}, 1, NULL, NULL, err)) {
            return true;
        }
        /* HANDLER leaves out invisible columns. */
        if (err->sql_code != ENGINE_LACKS_FEATURE && err->sql_code != ZT_SQL_UNKNOWN_COLUMN) {
            return false;
        }
    }
    plan->method = ZT_SCAN_IN_ONE_PASS;
    plan->blocks_writers = locks_tables;
    return true;
}

bool zt_scan_plan(struct zt_sql *sql, struct zt_arena *arena, const char *database,
                  const char *table, const struct zt_schema *schema, struct zt_scan_plan *plan,
                  struct zt_error *err)
{
    ZT_LOCAL_BUF(name);
    zt_sql_format(&name, "%N.%N", database, table);
    *plan = (struct zt_scan_plan){
        .table = zt_bytes_text(zt_arena_text(arena, zt_buf_text(&name))),
        .order = *schema,
    };
    for (size_t i = 0; i < schema->column_count; i++) {
        if (!schema->columns[i].is_excluded) {
            *ZT_APPEND(arena, plan->names, plan->name_count) = schema->columns[i].name;
        }
    }
    struct zt_result indexes;
    if (!zt_sql_queryf(sql, arena, &indexes, err, ordered_indexes_query, database, table,
                       schema->key_index)) {
        return false;
    }
    struct zt_schema other = *schema;
    bool key_has_order = order_by(arena, &indexes, schema->key_index, &other);
    if (key_has_order && has_ranges(schema)) {
        plan->method = ZT_SCAN_BY_KEY;
        return true;
    }
    if (order_by(arena, &indexes, "PRIMARY", &other) && has_ranges(&other)) {
        plan->method = ZT_SCAN_BY_PRIMARY_KEY;
        plan->order = other;
        return true;
    }
    return plan_without_ranges(sql, database, table, key_has_order, plan, err);
}
