#include "store/state.h"

#include <errno.h>
#include <unistd.h>

#include "model/renaming.h"
#include "store/shards.h"

/* Clear of the small server ids that people choose by hand. */
#define LOWEST_RANDOM (UINT32_C(1) << 24)

struct zt_table *zt_store_find_table(const struct zt_store_state *state, const char *database,
                                     const char *name)
{
    for (size_t i = 0; i < state->table_count; i++) {
        struct zt_table *table = state->tables[i];
        if (zt_table_name_equal(zt_table_mapped_name(table), (struct zt_table_name){database, name},
                                false)) {
            return table;
        }
    }
    return NULL;
}

struct zt_table *zt_store_find_mapped(const struct zt_store_state *state,
                                      const struct zt_capture_rules *rules)
{
    struct zt_table *table = zt_store_find_table(state, rules->database, rules->table);
    return table && zt_renaming_is_applied(table, rules) ? table : NULL;
}

const struct zt_progress *zt_table_progress(const struct zt_store_state *state,
                                            const struct zt_table *table)
{
    if (table && table->shards) {
        return &table->shards->progress;
    }
    for (size_t i = 0; table && table->cohort != ZT_MAIN_COHORT && i < state->other_count; i++) {
        if (state->others[i].cohort == table->cohort) {
            return &state->others[i].progress;
        }
    }
    return &state->progress;
}

/* RocksDB's checksums held, so a record that we cannot read is most likely a newer release's. */
static bool decode(struct zt_bytes text, const struct zt_field *fields, void *object,
                   struct zt_arena *arena, struct zt_error *err)
{
    return zt_fields_read(text, fields, object, arena, err) ||
           ZT_FAIL(err, ZT_NEEDS_FIX,
                   "a record in the store cannot be read: %s; use the release of ziptail that "
                   "last wrote the store, or restore a backup",
                   err->message);
}

static bool read_record(struct zt_db *db, struct zt_name name, const struct zt_field *fields,
                        void *object, struct zt_arena *arena, struct zt_error *err)
{
    ZT_LOCAL_BUF(text);
    enum zt_step step = zt_db_get(db, zt_name_bytes(&name), &text, err);
    if (step == ZT_STEP_END) {
        return zt_db_bad_record(db, "the record of its state", err);
    }
    return step == ZT_STEP_ITEM && decode(zt_buf_bytes(&text), fields, object, arena, err);
}

static bool read_tables(struct zt_db *db, uint32_t only, struct zt_store_state *state,
                        struct zt_error *err)
{
    struct zt_name end = only ? zt_table_record_name(only + 1) : zt_state_name(ZT_RECORD_TABLE + 1);
    ZT_SCOPED(zt_range_close) struct zt_range *range = zt_range_open(db, zt_name_bytes(&end));
    zt_range_seek(range, ZT_NAME(zt_table_record_name(only)));
    struct zt_record record;
    enum zt_step step;
    while ((step = zt_range_peek(range, &record, err)) == ZT_STEP_ITEM) {
        struct zt_table *table = zt_arena_alloc(&state->arena, 1, sizeof *table);
        if (!decode(record.value, zt_table_fields, table, &state->arena, err)) {
            return false;
        }
        *ZT_APPEND(&state->arena, state->tables, state->table_count) = table;
        zt_range_advance(range);
    }
    return step == ZT_STEP_END;
}

static void keep_highest(struct zt_counters *counters, const struct zt_counters *found)
{
    counters->commits = ZT_MAX(counters->commits, found->commits);
    counters->last_table = ZT_MAX(counters->last_table, found->last_table);
    counters->last_parking = ZT_MAX(counters->last_parking, found->last_parking);
}

/* The main cohort's, and those with a name in [from, end). */
static bool read_heads(struct zt_db *db, struct zt_name from, struct zt_name end,
                       struct zt_store_state *state, struct zt_counters *counters,
                       struct zt_error *err)
{
    struct zt_head head = {0};
    bool ok =
        read_record(db, zt_head_name(ZT_MAIN_COHORT), zt_head_fields, &head, &state->arena, err);
    state->progress = head.progress;
    *counters = head.counters;

    ZT_SCOPED(zt_range_close) struct zt_range *range = zt_range_open(db, zt_name_bytes(&end));
    zt_range_seek(range, zt_name_bytes(&from));
    struct zt_record record;
    enum zt_step step = ZT_STEP_ERROR;
    while (ok && (step = zt_range_peek(range, &record, err)) == ZT_STEP_ITEM) {
        head = (struct zt_head){0};
        ok = decode(record.value, zt_head_fields, &head, &state->arena, err);
        *ZT_APPEND(&state->arena, state->others, state->other_count) =
            (struct zt_cohort_progress){head.cohort, head.progress};
        keep_highest(counters, &head.counters);
        zt_range_advance(range);
    }
    return ok && step == ZT_STEP_END;
}

static bool read_all_heads(struct zt_db *db, struct zt_store_state *state,
                           struct zt_counters *counters, struct zt_error *err)
{
    return read_heads(db, zt_state_name(ZT_RECORD_COHORT_HEAD),
                      zt_state_name(ZT_RECORD_COHORT_HEAD + 1), state, counters, err);
}

/* A table without its cohort would be read as far as the main one has come. */
static bool check_cohorts(struct zt_db *db, const struct zt_store_state *state,
                          struct zt_error *err)
{
    for (size_t i = 0; i < state->table_count; i++) {
        const struct zt_table *table = state->tables[i];
        if (table->cohort != ZT_MAIN_COHORT &&
            zt_table_progress(state, table) == &state->progress) {
            return zt_db_bad_record(db, "the position of a table", err);
        }
    }
    return true;
}

bool zt_stored_state_read_discovery(struct zt_db *db, struct zt_store_state *state,
                                    struct zt_error *err)
{
    ZT_LOCAL_BUF(text);
    enum zt_step step = zt_db_get(db, ZT_NAME(zt_state_name(ZT_RECORD_DISCOVERY)), &text, err);
    return step == ZT_STEP_END ||
           (step == ZT_STEP_ITEM && decode(zt_buf_bytes(&text), zt_discovery_fields,
                                           &state->discovery, &state->arena, err));
}

bool zt_stored_state_read(struct zt_db *db, uint32_t only, struct zt_store_state *state,
                          struct zt_counters *counters, struct zt_error *err)
{
    if (!read_record(db, zt_state_name(ZT_RECORD_IDENTITY), zt_identity_fields, state,
                     &state->arena, err) ||
        !read_tables(db, only, state, err) ||
        (!only && !zt_stored_state_read_discovery(db, state, err))) {
        return false;
    }
    uint32_t cohort = only && state->table_count ? state->tables[0]->cohort : ZT_MAIN_COHORT;
    struct zt_name end = zt_head_name(cohort + 1);
    return (only ? read_heads(db, cohort ? zt_head_name(cohort) : end, end, state, counters, err)
                 : read_all_heads(db, state, counters, err)) &&
           check_cohorts(db, state, err);
}

void zt_stored_state_free(struct zt_store_state *state)
{
    zt_position_free(&state->progress.position);
    for (size_t i = 0; i < state->other_count; i++) {
        zt_position_free(&state->others[i].progress.position);
    }
    zt_arena_free(&state->arena);
}

bool zt_stored_state_count_commits(struct zt_db *db, uint64_t *commits, struct zt_error *err)
{
    ZT_SCOPED(zt_stored_state_free) struct zt_store_state state = {0};
    struct zt_counters counters;
    bool ok = read_all_heads(db, &state, &counters, err);
    *commits = counters.commits;
    return ok;
}

bool zt_stored_state_read_parked(struct zt_db *db, uint32_t cohort, struct zt_parked_list *list,
                                 struct zt_arena *arena, struct zt_error *err)
{
    return read_record(db, zt_parked_name(cohort), zt_parked_list_fields, list, arena, err);
}

bool zt_stored_state_read_gap(struct zt_db *db, uint32_t table, uint64_t number, struct zt_gap *gap,
                              struct zt_arena *arena, struct zt_error *err)
{
    return read_record(db, zt_gap_name(table, number), zt_gap_fields, gap, arena, err);
}

void zt_stored_state_put(struct zt_batch *batch, struct zt_name name, const struct zt_field *fields,
                         const void *object)
{
    ZT_LOCAL_BUF(text);
    zt_fields_write(&text, fields, object);
    zt_batch_put(batch, zt_name_bytes(&name), zt_buf_bytes(&text));
}

static bool draw_bytes(void *bytes, size_t size, struct zt_error *err)
{
    return getentropy(bytes, size) == 0 ||
           ZT_FAIL(err, ZT_FAILED, "cannot get random bytes: %s", strerror(errno));
}

/* Replaces it with another, which also fits a signed column. */
static bool draw_number(uint32_t *number, struct zt_error *err)
{
    for (uint32_t old = *number; *number == old || *number < LOWEST_RANDOM;) {
        if (!draw_bytes(number, sizeof *number, err)) {
            return false;
        }
        *number &= INT32_MAX;
    }
    return true;
}

bool zt_stored_state_create(struct zt_db *db, struct zt_error *err)
{
    uint8_t random[16];
    struct zt_store_state state = {0};
    if (!draw_bytes(random, sizeof random, err) || !draw_number(&state.server_id, err) ||
        !draw_number(&state.epoch, err)) {
        return false;
    }
    ZT_LOCAL_BUF(id);
    zt_buf_add_hex(&id, zt_bytes_of(random, sizeof random));
    state.id = zt_buf_text(&id);

    ZT_SCOPED(zt_batch_close) struct zt_batch *batch = zt_batch_open();
    zt_stored_state_put(batch, zt_state_name(ZT_RECORD_IDENTITY), zt_identity_fields, &state);
    zt_stored_state_put(batch, zt_state_name(ZT_RECORD_HEAD), zt_head_fields, &(struct zt_head){0});
    zt_stored_state_put(batch, zt_state_name(ZT_RECORD_PARKED), zt_parked_list_fields,
                        &(struct zt_parked_list){0});
    return zt_db_write(db, batch, err);
}

bool zt_stored_state_renew_epoch(struct zt_db *db, struct zt_error *err)
{
    ZT_SCOPED(zt_stored_state_free) struct zt_store_state state = {0};
    if (!read_record(db, zt_state_name(ZT_RECORD_IDENTITY), zt_identity_fields, &state,
                     &state.arena, err) ||
        !draw_number(&state.epoch, err)) {
        return false;
    }
    ZT_SCOPED(zt_batch_close) struct zt_batch *batch = zt_batch_open();
    zt_stored_state_put(batch, zt_state_name(ZT_RECORD_IDENTITY), zt_identity_fields, &state);
    return zt_db_write(db, batch, err);
}
