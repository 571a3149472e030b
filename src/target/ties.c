#include "target/ties.h"

#include "sql/quote.h"
#include "target/ddl.h"
#include "target/digest.h"
#include "target/outbox.h"

/* The work table's first columns. The key's follow. */
enum {
    SERIAL,
    KIND,
    DAY,
    SLOT,
    END,
    SEQUENCE,
    ID,
    FIXED_COLUMNS
};

struct finder {
    struct zt_job *job;
    const char *table;
    struct zt_schema form;
    struct zt_value *values;
    struct zt_row_batch row;
    struct zt_outbox outbox;
};

static const char *row_id(struct zt_arena *arena, const struct zt_target_row *row)
{
    ZT_LOCAL_BUF(subject);
    zt_write_signed(&subject, row->place.kind);
    zt_write_signed(&subject, row->place.day);
    zt_write_signed(&subject, row->slot);
    zt_buf_add_bytes(&subject, row->key);
    return zt_digest_text(arena, &subject);
}

static struct zt_schema make_form(struct zt_job *job)
{
    static const char *const names[] = {"serial", "kind", "day", "slot", "end", "sequence", "id"};
    const struct zt_schema *main = &job->layout.forms[ZT_PLACE_MAIN];
    struct zt_schema form = {.column_count = FIXED_COLUMNS + job->shape.key_count, .key_count = 1};
    form.columns = zt_arena_alloc(&job->arena, form.column_count, sizeof *form.columns);
    form.key = zt_arena_alloc(&job->arena, 1, sizeof *form.key);
    for (size_t i = 0; i < FIXED_COLUMNS; i++) {
        form.columns[i] = i == ID ? zt_form_column(names[i], ZT_TYPE_BINARY, ZT_DIGEST_LENGTH)
                                  : zt_form_column(names[i], ZT_TYPE_INT, sizeof(int64_t));
    }
    for (size_t i = 0; i < job->shape.key_count; i++) {
        form.columns[FIXED_COLUMNS + i] = main->columns[main->key[i].column];
        form.columns[FIXED_COLUMNS + i].name = zt_arena_printf(&job->arena, "key%zu", i);
    }
    return form;
}

static bool add_row(void *context, const struct zt_target_row *row, struct zt_error *err)
{
    struct finder *finder = context;
    ZT_LOCAL_ARENA(arena);
    const int64_t numbers[] = {(int64_t)finder->outbox.row_count,
                               row->place.kind,
                               row->place.day,
                               row->slot,
                               row->end,
                               (int64_t)row->sequence};
    for (size_t i = 0; i < ZT_COUNT(numbers); i++) {
        finder->values[i] = (struct zt_value){
            numbers[i] < 0 ? ZT_VALUE_NEGATIVE : ZT_VALUE_UNSIGNED, .integer = numbers[i]};
    }
    finder->values[ID] =
        (struct zt_value){ZT_VALUE_BYTES, .bytes = zt_bytes_text(row_id(&arena, row))};
    for (size_t i = 0; i < finder->job->shape.key_count; i++) {
        finder->values[FIXED_COLUMNS + i] = row->values[row->form->key[i].column];
    }
    zt_row_batch_set_row(&finder->row, finder->values);
    return zt_job_advance(finder->job, true, finder->row.text.size, err) &&
           zt_outbox_add(&finder->outbox, &finder->row, err);
}

static bool send_batch(void *context, struct zt_row_batch *batch, struct zt_error *err)
{
    const struct finder *finder = context;
    const struct zt_target *target = finder->job->target;
    return zt_row_batch_send(target->sql, target->database, finder->table, batch, err);
}

/* Each tie is its rows' ids, the shown one first, with commas between them and ';' after. */
static bool read_ties(struct finder *finder, struct zt_error *err)
{
    struct zt_job *job = finder->job;
    const struct zt_target *target = job->target;
    ZT_LOCAL_BUF(key);
    for (size_t i = 0; i < job->shape.key_count; i++) {
        uint64_t prefix = job->layout.forms[ZT_PLACE_MAIN].key[i].prefix;
        zt_sql_format(&key, prefix ? ", LEFT(key%U, %U)" : ", key%U", (uint64_t)i, prefix);
    }
    struct zt_result groups;
    if (!zt_sql_runf(target->sql, err,
                     "SET group_concat_max_len = 1048576, sort_buffer_size = 8388608") ||
        !zt_sql_queryf(target->sql, &job->arena, &groups, err,
                       "SELECT GROUP_CONCAT(id ORDER BY `end` DESC, sequence DESC, serial DESC), "
                       "SUM(`end` = %U) FROM %N.%N GROUP BY kind, day, slot%s HAVING COUNT(*) > 1",
                       (uint64_t)INT64_MAX, target->database, finder->table, zt_buf_text(&key))) {
        return false;
    }
    ZT_LOCAL_BUF(ties);
    for (size_t i = 0; i < groups.row_count; i++) {
        /* Under a pin, commits that were stamped out of order can leave two open. */
        if (zt_result_number(&groups, i, 1) > 1 && job->next.pinned_to == ZT_NO_DAY) {
            return ZT_FAIL(err, ZT_NEEDS_FIX,
                           "two live rows have keys that the target's collations take for one, as "
                           "MySQL 5.7's do 'a' and 'a '; publish to a newer server, name another "
                           "unique index under `key`, or export to files");
        }
        zt_buf_printf(&ties, "%s;", zt_result_text(&groups, i, 0));
    }
    job->next.ties = zt_arena_text(&job->arena, zt_buf_text(&ties));
    return true;
}

bool zt_ties_find(struct zt_job *job, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    struct finder finder = {
        .job = job,
        .table = zt_ddl_work_name(job),
        .form = make_form(job),
        .row.form = &finder.form,
        .outbox = {zt_sql_server(target->sql), ZT_BATCH_BYTES, send_batch, .context = &finder},
    };
    finder.values = zt_arena_alloc(&job->arena, finder.form.column_count, sizeof *finder.values);
    struct zt_target_rows rows = {job->view, &job->shape, &job->layout, add_row, &finder};
    ZT_LOCAL_BUF(definition);
    zt_form_add_definition(&definition, zt_sql_server(target->sql), &finder.form);
    bool ok = zt_sql_runf(target->sql, err, "CREATE TABLE %N.%N %s", target->database, finder.table,
                          zt_buf_text(&definition)) &&
              zt_row_batch_choose_kind(target->sql, &finder.form, &finder.row.kind, err) &&
              zt_target_rows_of_all(&rows, UINT64_MAX, err) &&
              zt_outbox_flush(&finder.outbox, err) && read_ties(&finder, err);
    zt_outbox_free(&finder.outbox);
    zt_buf_free(&finder.row.text);
    return ok;
}

void zt_ties_index(struct zt_index *index, const char *ties)
{
    static enum zt_tie shown = ZT_TIE_SHOWN;
    static enum zt_tie hidden = ZT_TIE_HIDDEN;
    bool is_first = true;
    for (size_t left = strlen(ties); left > ZT_DIGEST_LENGTH; left -= ZT_DIGEST_LENGTH + 1) {
        char id[ZT_DIGEST_LENGTH + 1] = "";
        memcpy(id, ties, ZT_DIGEST_LENGTH);
        zt_index_put(index, id, is_first ? &shown : &hidden);
        is_first = ties[ZT_DIGEST_LENGTH] == ';';
        ties += ZT_DIGEST_LENGTH + 1;
    }
}

enum zt_tie zt_tie_of(const struct zt_index *index, const struct zt_target_row *row)
{
    if (!index->root) {
        return ZT_TIE_NONE;
    }
    ZT_LOCAL_ARENA(arena);
    const enum zt_tie *tie = zt_index_get(index, row_id(&arena, row));
    return tie ? *tie : ZT_TIE_NONE;
}
