#include "store/state_fields.h"

#include "model/definition.h"
#include "store/erasures.h"

/* clang-format off */
#define FIELD(type, member, how) {ZT_FIELD_AT(type, member), .kind = ZT_FIELD_##how}
#define ENUM(type, member, names) \
    {ZT_FIELD_AT(type, member), .kind = ZT_FIELD_ENUM, .choices = (names)}
#define STRUCT(type, member, fields) \
    {ZT_FIELD_AT(type, member), .kind = ZT_FIELD_STRUCT, .inner = (fields)}
#define LIST_OF(type, member, count, how, fields) \
    {ZT_FIELD_AT(type, member), .kind = ZT_FIELD_LIST, \
     .count_offset = offsetof(struct type, count), \
     .inner = &(const struct zt_field){.name = #member, .kind = ZT_FIELD_##how, \
                                       .size = sizeof(*((struct type *)0)->member), \
                                       .inner = (fields)}}
#define LIST(type, member, count, fields) LIST_OF(type, member, count, STRUCT, fields)
/* clang-format on */

const struct zt_field zt_identity_fields[] = {
    FIELD(zt_store_state, id, TEXT),
    FIELD(zt_store_state, server_id, NUMBER),
    FIELD(zt_store_state, epoch, NUMBER),
    {0},
};

static const struct zt_field place_fields[] = {
    FIELD(zt_log_place, file, CHARS),
    FIELD(zt_log_place, offset, NUMBER),
    FIELD(zt_log_place, proof_offset, NUMBER),
    FIELD(zt_log_place, proof_hash, NUMBER),
    {0},
};

static const struct zt_field position_fields[] = {
    FIELD(zt_position, server, CHARS),
    STRUCT(zt_position, place, place_fields),
    FIELD(zt_position, has_gtids, BOOL),
    FIELD(zt_position, gtids, GTIDS),
    {0},
};

static const struct zt_field progress_fields[] = {
    FIELD(zt_progress, sequence, NUMBER),
    FIELD(zt_progress, has_position, BOOL),
    STRUCT(zt_progress, position, position_fields),
    FIELD(zt_progress, position_time, NUMBER),
    FIELD(zt_progress, complete_until, NUMBER),
    FIELD(zt_progress, caught_up_at, NUMBER),
    {0},
};

static const struct zt_field counter_fields[] = {
    FIELD(zt_counters, commits, NUMBER),
    FIELD(zt_counters, last_table, NUMBER),
    FIELD(zt_counters, last_parking, NUMBER),
    {0},
};

const struct zt_field zt_head_fields[] = {
    FIELD(zt_head, cohort, NUMBER),
    STRUCT(zt_head, counters, counter_fields),
    STRUCT(zt_head, progress, progress_fields),
    {0},
};

static const struct zt_field parked_fields[] = {
    FIELD(zt_parked, xid, TEXT),       FIELD(zt_parked, table, NUMBER),
    FIELD(zt_parked, is_missed, BOOL), FIELD(zt_parked, number, NUMBER),
    FIELD(zt_parked, parts, NUMBER),   {0},
};

const struct zt_field zt_parked_list_fields[] = {
    LIST(zt_parked_list, transactions, count, parked_fields),
    {0},
};

static const char *const type_names[] = {
    [ZT_TYPE_INT] = "int",           [ZT_TYPE_DECIMAL] = "decimal",
    [ZT_TYPE_FLOAT] = "float",       [ZT_TYPE_BIT] = "bit",
    [ZT_TYPE_YEAR] = "year",         [ZT_TYPE_DATE] = "date",
    [ZT_TYPE_DATETIME] = "datetime", [ZT_TYPE_TIMESTAMP] = "timestamp",
    [ZT_TYPE_TIME] = "time",         [ZT_TYPE_CHAR] = "char",
    [ZT_TYPE_VARCHAR] = "varchar",   [ZT_TYPE_TEXT] = "text",
    [ZT_TYPE_BINARY] = "binary",     [ZT_TYPE_VARBINARY] = "varbinary",
    [ZT_TYPE_BLOB] = "blob",         [ZT_TYPE_ENUM] = "enum",
    [ZT_TYPE_SET] = "set",           [ZT_TYPE_JSON] = "json",
    [ZT_TYPE_GEOMETRY] = "geometry", [ZT_TYPE_VECTOR] = "vector",
    [ZT_TYPE_UUID] = "uuid",         [ZT_TYPE_INET] = "inet",
    [ZT_TYPE_COUNT] = NULL,
};

static const struct zt_field column_fields[] = {
    FIELD(zt_column, id, NUMBER),
    FIELD(zt_column, name, TEXT),
    ENUM(zt_column, type, type_names),
    FIELD(zt_column, sql_type, TEXT),
    FIELD(zt_column, length, NUMBER),
    FIELD(zt_column, scale, NUMBER),
    FIELD(zt_column, octets, NUMBER),
    FIELD(zt_column, is_unsigned, BOOL),
    FIELD(zt_column, is_nullable, BOOL),
    FIELD(zt_column, is_excluded, BOOL),
    FIELD(zt_column, is_converted, BOOL),
    FIELD(zt_column, charset, TEXT),
    FIELD(zt_column, collation, TEXT),
    FIELD(zt_column, comment, TEXT),
    FIELD(zt_column, has_srid, BOOL),
    FIELD(zt_column, srid, NUMBER),
    LIST_OF(zt_column, labels, label_count, BYTES, NULL),
    {0},
};

static const struct zt_field key_part_fields[] = {
    FIELD(zt_key_part, column, NUMBER),
    FIELD(zt_key_part, prefix, NUMBER),
    FIELD(zt_key_part, is_descending, BOOL),
    {0},
};

static const struct zt_field default_fields[] = {
    FIELD(zt_default, column_id, NUMBER),
    FIELD(zt_default, value, BYTES),
    {0},
};

static const struct zt_field schema_fields[] = {
    LIST(zt_schema, columns, column_count, column_fields),
    LIST(zt_schema, key, key_count, key_part_fields),
    FIELD(zt_schema, key_index, TEXT),
    FIELD(zt_schema, since, NUMBER),
    LIST(zt_schema, defaults, default_count, default_fields),
    FIELD(zt_schema, fill_sequence, NUMBER),
    {0},
};

static const struct zt_field impact_fields[] = {
    FIELD(zt_impact, adds_no_row, BOOL),
    FIELD(zt_impact, removes_no_row, BOOL),
    LIST_OF(zt_impact, kept_columns, kept_count, NUMBER, NULL),
    {0},
};

static const struct zt_field suspension_fields[] = {
    FIELD(zt_suspension, since, NUMBER),
    FIELD(zt_suspension, cause, TEXT_OR_NULL),
    FIELD(zt_suspension, transaction, TEXT_OR_NULL),
    FIELD(zt_suspension, has_gap, BOOL),
    FIELD(zt_suspension, rows_still_fit, BOOL),
    FIELD(zt_suspension, is_keyless, BOOL),
    FIELD(zt_suspension, changed_no_row, BOOL),
    FIELD(zt_suspension, doubts_definition, BOOL),
    STRUCT(zt_suspension, impact, impact_fields),
    {0},
};

static const struct zt_field hold_fields[] = {
    FIELD(zt_hold, problem, TEXT_OR_NULL),
    FIELD(zt_hold, is_log_lost, BOOL),
    {0},
};

static const struct zt_field column_name_fields[] = {
    FIELD(zt_column_name, name, TEXT_OR_NULL),
    FIELD(zt_column_name, is_dropped, BOOL),
    {0},
};

static const struct zt_field alias_fields[] = {
    FIELD(zt_alias, name, TEXT),
    FIELD(zt_alias, column_id, NUMBER),
    {0},
};

static const struct zt_field moment_fields[] = {
    FIELD(zt_moment, micros, NUMBER),
    FIELD(zt_moment, is_wall, BOOL),
    {0},
};

static const struct zt_field publication_fields[] = {
    FIELD(zt_publication, target, TEXT),
    FIELD(zt_publication, fingerprint, TEXT),
    FIELD(zt_publication, changes, NUMBER),
    {0},
};

const struct zt_field zt_gap_fields[] = {
    FIELD(zt_gap, from, NUMBER),
    FIELD(zt_gap, to, NUMBER),
    FIELD(zt_gap, cause, TEXT),
    {0},
};

static const char *const state_names[] = {
    [ZT_TABLE_UNLOADED] = "unloaded",
    [ZT_TABLE_FOLLOWED] = "followed",
    [ZT_TABLE_DROPPED] = "dropped",
    [ZT_TABLE_SUSPENDED] = "suspended",
    NULL,
};

static const struct zt_field traits_fields[] = {
    FIELD(zt_column_traits, is_generated, BOOL),
    FIELD(zt_column_traits, is_auto_increment, BOOL),
    FIELD(zt_column_traits, has_on_update, BOOL),
    FIELD(zt_column_traits, is_invisible, BOOL),
    {0},
};

static const struct zt_field index_fields[] = {
    FIELD(zt_table_index, name, TEXT),
    LIST(zt_table_index, parts, part_count, key_part_fields),
    FIELD(zt_table_index, is_unique, BOOL),
    FIELD(zt_table_index, has_expression, BOOL),
    FIELD(zt_table_index, is_in_doubt, BOOL),
    {0},
};

static const struct zt_field reference_fields[] = {
    FIELD(zt_reference, column, NUMBER),
    FIELD(zt_reference, parent_column, TEXT),
    {0},
};

static const char *const referential_action_names[] = {
    [ZT_FK_RESTRICT] = "restrict",
    [ZT_FK_CASCADE] = "cascade",
    [ZT_FK_SET_NULL] = "set null",
    [ZT_FK_SET_DEFAULT] = "set default",
    NULL,
};

static const struct zt_field foreign_key_fields[] = {
    FIELD(zt_foreign_key, name, TEXT),
    FIELD(zt_foreign_key, parent_database, TEXT),
    FIELD(zt_foreign_key, parent_table, TEXT),
    LIST(zt_foreign_key, references, reference_count, reference_fields),
    ENUM(zt_foreign_key, on_delete, referential_action_names),
    ENUM(zt_foreign_key, on_update, referential_action_names),
    {0},
};

const struct zt_field zt_definition_fields[] = {
    FIELD(zt_definition, exists, BOOL),
    STRUCT(zt_definition, schema, schema_fields),
    LIST(zt_definition, traits, trait_count, traits_fields),
    LIST(zt_definition, indexes, index_count, index_fields),
    LIST(zt_definition, other_indexes, other_index_count, index_fields),
    LIST(zt_definition, foreign_keys, foreign_key_count, foreign_key_fields),
    FIELD(zt_definition, collation, TEXT),
    FIELD(zt_definition, engine, TEXT),
    FIELD(zt_definition, is_partitioned, BOOL),
    {0},
};

static const struct zt_field lineage_fields[] = {
    FIELD(zt_lineage, column_id, NUMBER),
    FIELD(zt_lineage, is_kept, BOOL),
    FIELD(zt_lineage, constant, BYTES),
    {0},
};

static const struct zt_field relative_fields[] = {
    FIELD(zt_relative, database, TEXT),
    FIELD(zt_relative, name, TEXT),
    STRUCT(zt_relative, definition, zt_definition_fields),
    LIST(zt_relative, lineages, lineage_count, lineage_fields),
    FIELD(zt_relative, presumed_since, NUMBER),
    STRUCT(zt_relative, read_at, place_fields),
    {0},
};

static const struct zt_field table_name_fields[] = {
    FIELD(zt_table_name, database, TEXT_OR_NULL),
    FIELD(zt_table_name, table, TEXT_OR_NULL),
    {0},
};

static const struct zt_field skipped_fields[] = {
    STRUCT(zt_skipped, name, table_name_fields),
    FIELD(zt_skipped, reason, TEXT),
    {0},
};

static const struct zt_field database_fields[] = {
    FIELD(zt_database, name, TEXT),
    FIELD(zt_database, collation, TEXT_OR_NULL),
    {0},
};

const struct zt_field zt_discovery_fields[] = {
    FIELD(zt_discovery, folds_names, BOOL),
    LIST_OF(zt_discovery, patterns, pattern_count, TEXT, NULL),
    LIST(zt_discovery, skipped, skipped_count, skipped_fields),
    LIST(zt_discovery, databases, database_count, database_fields),
    {0},
};

static const struct zt_field arrival_fields[] = {
    FIELD(zt_arrival, rank, NUMBER),
    FIELD(zt_arrival, is_late, BOOL),
    FIELD(zt_arrival, time, NUMBER),
    FIELD(zt_arrival, transaction, TEXT_OR_NULL),
    {0},
};

static const struct zt_field renaming_fields[] = {
    STRUCT(zt_renaming, from, table_name_fields),
    STRUCT(zt_renaming, to, table_name_fields),
    STRUCT(zt_renaming, earlier_from, table_name_fields),
    FIELD(zt_renaming, is_proven, BOOL),
    {0},
};

static const struct zt_field departure_fields[] = {
    STRUCT(zt_departure, successor, table_name_fields),
    FIELD(zt_departure, savepoint, TEXT),
    FIELD(zt_departure, is_replaced, BOOL),
    FIELD(zt_departure, is_followed, BOOL),
    {0},
};

const struct zt_field zt_savepoint_fields[] = {
    STRUCT(zt_savepoint, progress, progress_fields),
    STRUCT(zt_savepoint, table, zt_table_fields),
    {0},
};

static const struct zt_field key_change_fields[] = {
    FIELD(zt_key_change, since, NUMBER),
    FIELD(zt_key_change, transaction, TEXT_OR_NULL),
    LIST(zt_key_change, lineages, lineage_count, lineage_fields),
    FIELD(zt_key_change, adds_no_row, BOOL),
    FIELD(zt_key_change, removes_no_row, BOOL),
    FIELD(zt_key_change, old_publications, NUMBER),
    {0},
};

static const struct zt_field retention_fields[] = {
    FIELD(zt_retention, configured_days, NUMBER),
    FIELD(zt_retention, confirmed_days, NUMBER),
    FIELD(zt_retention, horizon, NUMBER),
    FIELD(zt_retention, is_pending, BOOL),
    FIELD(zt_retention, last_pruned, NUMBER),
    FIELD(zt_retention, first_labelled, NUMBER),
    {0},
};

static const struct zt_field erasure_column_fields[] = {
    FIELD(zt_erasure_column, id, NUMBER),
    FIELD(zt_erasure_column, name, TEXT),
    {0},
};

static const struct zt_field erasure_fields[] = {
    FIELD(zt_erasure, id, TEXT),
    FIELD(zt_erasure, history, TEXT),
    STRUCT(zt_erasure, source, table_name_fields),
    FIELD(zt_erasure, time, NUMBER),
    FIELD(zt_erasure, log_file, TEXT),
    FIELD(zt_erasure, log_offset, NUMBER),
    FIELD(zt_erasure, gtids, TEXT_OR_NULL),
    FIELD(zt_erasure, is_of_columns, BOOL),
    LIST(zt_erasure, columns, column_count, erasure_column_fields),
    {0},
};

const struct zt_field zt_erasure_line_fields[] = {
    STRUCT(zt_erasure_line, erasure, erasure_fields),
    FIELD(zt_erasure_line, hashes, TEXT),
    {0},
};

static const struct zt_field table_erasure_fields[] = {
    STRUCT(zt_table_erasure, erasure, erasure_fields),
    FIELD(zt_table_erasure, is_done, BOOL),
    FIELD(zt_table_erasure, sequence, NUMBER),
    FIELD(zt_table_erasure, needs_rescan, BOOL),
    {0},
};

const struct zt_field zt_table_fields[] = {
    FIELD(zt_table, id, NUMBER),
    FIELD(zt_table, first_id, NUMBER),
    FIELD(zt_table, next_id, NUMBER),
    STRUCT(zt_table, key_change, key_change_fields),
    FIELD(zt_table, is_misfiled, BOOL),
    FIELD(zt_table, is_retired, BOOL),
    FIELD(zt_table, database, TEXT),
    FIELD(zt_table, name, TEXT),
    STRUCT(zt_table, first_name, table_name_fields),
    STRUCT(zt_table, arrival, arrival_fields),
    STRUCT(zt_table, renaming, renaming_fields),
    LIST(zt_table, departures, departure_count, departure_fields),
    FIELD(zt_table, withdrawals, NUMBER),
    ENUM(zt_table, state, state_names),
    STRUCT(zt_table, suspension, suspension_fields),
    FIELD(zt_table, cascaded_since, NUMBER),
    FIELD(zt_table, has_covered_cascade, BOOL),
    FIELD(zt_table, scanned_ahead_until, NUMBER),
    LIST(zt_table, schemas, schema_count, schema_fields),
    LIST(zt_table, column_names, column_name_count, column_name_fields),
    LIST(zt_table, aliases, alias_count, alias_fields),
    FIELD(zt_table, soft_delete_column, NUMBER),
    FIELD(zt_table, soft_delete_value, TEXT_OR_NULL),
    STRUCT(zt_table, load_time, moment_fields),
    FIELD(zt_table, first_run, NUMBER),
    FIELD(zt_table, load_position, TEXT_OR_NULL),
    FIELD(zt_table, load_bookmark, BYTES),
    FIELD(zt_table, loaded_rows, NUMBER),
    FIELD(zt_table, revision, NUMBER),
    LIST_OF(zt_table, repairs, repair_count, NUMBER, NULL),
    FIELD(zt_table, is_being_rewritten, BOOL),
    FIELD(zt_table, rewrites, NUMBER),
    LIST(zt_table, erasures, erasure_count, table_erasure_fields),
    LIST_OF(zt_table, other_histories, other_history_count, TEXT, NULL),
    LIST(zt_table, publications, publication_count, publication_fields),
    LIST(zt_table, gaps, gap_count, zt_gap_fields),
    FIELD(zt_table, archived_gaps, NUMBER),
    FIELD(zt_table, cohort, NUMBER),
    STRUCT(zt_table, hold, hold_fields),
    STRUCT(zt_table, retention, retention_fields),
    STRUCT(zt_table, definition, zt_definition_fields),
    FIELD(zt_table, unconfirmed_since, NUMBER),
    LIST(zt_table, relatives, relative_count, relative_fields),
    {0},
};
