#include "target/alter.h"

#include "base/log.h"
#include "sql/literal.h"
#include "sql/quote.h"
#include "target/ddl.h"
#include "target/dialect.h"
#include "target/lock.h"
#include "target/readback.h"
#include "target/shown.h"
#include "zipper/types.h"

struct alterer {
    struct zt_job *job;
    const struct zt_carry *carry;
    struct zt_shown_table model; /* a new main table; empty if no column is redefined */
};

/* Lists of clauses, for a statement each: together they would not be instant. */
struct steps {
    struct zt_buf modified, added, cleared;
    struct zt_buf filled; /* conditions, on added columns that the table has already */
};

static void steps_free(struct steps *steps)
{
    zt_buf_free(&steps->modified);
    zt_buf_free(&steps->added);
    zt_buf_free(&steps->cleared);
    zt_buf_free(&steps->filled);
}

static bool is_backfilled(const struct zt_carried_column *carried)
{
    return carried->constant.kind != ZT_VALUE_NULL;
}

static void add_clause(const struct alterer *alterer, struct zt_buf *out, const char *verb,
                       size_t index, bool with_constant)
{
    const struct zt_job *job = alterer->job;
    const struct zt_schema *form = &job->layout.forms[ZT_PLACE_MAIN];
    const struct zt_carried_column *carried = &alterer->carry->columns[index];
    zt_sql_format(out, "%s%s ", out->size ? ", " : "", verb);
    zt_form_add_column(out, zt_sql_server(job->target->sql), form, index);
    if (!with_constant || !is_backfilled(carried)) {
        return;
    }
    zt_buf_add_text(out, " DEFAULT ");
    if (zt_type_has_labels(&form->columns[index]) && carried->constant.kind == ZT_VALUE_BYTES) {
        (zt_column_is_utf8(&form->columns[index]) ? zt_sql_add_string
                                                  : zt_sql_add_hex)(out, carried->constant.bytes);
    } else {
        zt_buf_add_text(out, carried->expression);
    }
}

static bool compare_defaults(void *context, const struct zt_target_row *row, struct zt_error *err)
{
    const struct alterer *alterer = context;
    const struct zt_server *server = zt_sql_server(alterer->job->target->sql);
    for (size_t i = 0; i < alterer->job->shape.column_count; i++) {
        const struct zt_carried_column *carried = &alterer->carry->columns[i];
        const struct zt_column *column = &row->form->columns[i];
        ZT_LOCAL_BUF(wanted);
        ZT_LOCAL_BUF(found);
        zt_readback_add_comparable(&wanted, server, column, &carried->constant);
        zt_readback_add_comparable(&found, server, column, &row->values[i]);
        if (is_backfilled(carried) &&
            !zt_bytes_equal(zt_buf_bytes(&wanted), zt_buf_bytes(&found))) {
            return ZT_FAIL(err, ZT_FAILED, "'%s' cannot have that default", column->name);
        }
    }
    return true;
}

/* A server can drop a default, or take it for another label, so a row has to show what it gives. */
static bool try_defaults(struct alterer *alterer, const char *model, struct zt_error *err)
{
    const struct zt_job *job = alterer->job;
    const struct zt_target *target = job->target;
    ZT_LOCAL_BUF(clauses);
    for (size_t i = 0; i < job->shape.column_count; i++) {
        if (is_backfilled(&alterer->carry->columns[i])) {
            add_clause(alterer, &clauses, "MODIFY", i, true);
        }
    }
    return clauses.size == 0 ||
           (zt_lock_runf(target, err, "ALTER TABLE %N.%N %s", target->database, model,
                         zt_buf_text(&clauses)) &&
            zt_lock_runf(target, err, "INSERT INTO %N.%N VALUES ()", target->database, model) &&
            zt_readback(target, &(struct zt_item){.name = model}, &job->layout.forms[ZT_PLACE_MAIN],
                        compare_defaults, alterer, err));
}

/* It shows how the server prints each column, and that a rebuild could make such a table. */
static bool read_model(struct alterer *alterer, struct zt_error *err)
{
    struct zt_job *job = alterer->job;
    const struct zt_target *target = job->target;
    const char *name = zt_ddl_work_name(job);
    return zt_ddl_create_table(job, name, (struct zt_place){0}, err) &&
           zt_shown_read(target, &job->arena, name, &alterer->model, err) &&
           try_defaults(alterer, name, err) &&
           zt_lock_runf(target, err, "DROP TABLE %N.%N", target->database, name);
}

static void plan_addition(const struct alterer *alterer, size_t index, struct steps *steps)
{
    const struct zt_column *columns = alterer->job->layout.forms[ZT_PLACE_MAIN].columns;
    add_clause(alterer, &steps->added, "ADD", index, true);
    zt_sql_format(&steps->added, index ? " AFTER %N" : " FIRST", columns[index - !!index].name);
    if (is_backfilled(&alterer->carry->columns[index])) {
        add_clause(alterer, &steps->cleared, "MODIFY", index, false);
    }
}

/* False if the table has other columns than an earlier call could have left. */
static bool plan_steps(const struct alterer *alterer, const struct zt_shown_table *shown,
                       const struct zt_schema *form, struct steps *steps)
{
    size_t at = 0;
    for (size_t i = 0; i < form->column_count; i++) {
        static const struct zt_carried_column ours = {0};
        const struct zt_carried_column *carried =
            i < alterer->job->shape.column_count ? &alterer->carry->columns[i] : &ours;
        const char *name = form->columns[i].name;
        bool is_added = carried->is_redefined && !carried->from;
        if (at == shown->names.count || strcmp(shown->names.items[at], name) != 0) {
            if (!is_added) {
                return false;
            }
            plan_addition(alterer, i, steps);
            continue;
        }
        /* The server prints '?' for some characters of labels and comments. */
        const char *line = shown->columns.items[at++];
        if (carried->is_redefined &&
            (strchr(line, '?') || strcmp(line, alterer->model.columns.items[i]) != 0)) {
            add_clause(alterer, &steps->modified, "MODIFY", i, false);
        }
        if (is_backfilled(carried)) {
            return false;
        }
        if (is_added) {
            zt_sql_format(&steps->filled, " OR %N IS NOT NULL", name);
        }
    }
    return at == shown->names.count;
}

/* Someone else may have added a column of that name. */
static bool check_unfilled(struct zt_job *job, const char *table, struct zt_buf *conditions,
                           struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result rows;
    return conditions->size == 0 ||
           (zt_ddl_announce_copy(job, table, err) &&
            zt_sql_queryf(job->target->sql, &arena, &rows, err,
                          "SELECT 1 FROM %N.%N WHERE FALSE%s LIMIT 1", job->target->database, table,
                          zt_buf_text(conditions)) &&
            (rows.row_count == 0 || ZT_FAIL(err, ZT_FAILED, "%s has been written to", table)));
}

static bool alter(struct zt_job *job, const char *table, struct zt_buf *clauses,
                  const char *algorithm, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    return clauses->size == 0 ||
           (zt_job_advance(job, true, ZT_COST_OF_A_TABLE, err) &&
            zt_lock_runf(target, err, "ALTER TABLE %N.%N %s, ALGORITHM = %s", target->database,
                         table, zt_buf_text(clauses), algorithm));
}

static bool add_columns(struct zt_job *job, const char *table, struct zt_buf *clauses,
                        struct zt_error *err)
{
    if (clauses->size == 0) {
        return true;
    }
    if (!zt_dialect_is_mysql_57(zt_sql_server(job->target->sql))) {
        bool is_done = alter(job, table, clauses, "INSTANT", err);
        if (is_done || err->kind != ZT_FAILED) {
            return is_done;
        }
    }
    return zt_ddl_announce_copy(job, table, err) && alter(job, table, clauses, "DEFAULT", err);
}

static bool alter_table(const struct alterer *alterer, const struct zt_item *table,
                        struct zt_error *err)
{
    struct zt_job *job = alterer->job;
    ZT_LOCAL_ARENA(arena);
    ZT_SCOPED(steps_free) struct steps steps = {0};
    if (alterer->model.names.count > 0) {
        struct zt_shown_table shown;
        zt_log_progress("%s: altering %s", job->target->mapping->target, table->name);
        if (!zt_shown_read(job->target, &arena, table->name, &shown, err)) {
            return false;
        }
        if (!plan_steps(alterer, &shown, &job->layout.forms[table->place.kind], &steps)) {
            return ZT_FAIL(err, ZT_FAILED, "%s has been altered", table->name);
        }
    }
    const char *comment = zt_ddl_comment(job, &arena, table->place);
    if (table->naming_schema != job->naming_schema) {
        zt_sql_format(&steps.modified, "%sCOMMENT %Q", steps.modified.size ? ", " : "", comment);
    }
    /* With INPLACE, the server refuses what would make it convert values. */
    return check_unfilled(job, table->name, &steps.filled, err) &&
           alter(job, table->name, &steps.modified, "INPLACE", err) &&
           add_columns(job, table->name, &steps.added, err) &&
           alter(job, table->name, &steps.cleared, "INPLACE", err);
}

bool zt_alter_tables(struct zt_job *job, const struct zt_carry *carry, struct zt_error *err)
{
    struct alterer alterer = {.job = job, .carry = carry};
    bool redefines = false;
    for (size_t i = 0; i < job->shape.column_count; i++) {
        redefines |= carry->columns[i].is_redefined;
    }
    bool ok = !redefines || read_model(&alterer, err);
    for (size_t i = 0; ok && i < job->inventory.count; i++) {
        const struct zt_item *table = &job->inventory.entries[i];
        ok = !zt_item_is_published(table) || alter_table(&alterer, table, err);
    }
    return ok && (!redefines || zt_ddl_renew_view(job, &job->layout.forms[ZT_PLACE_MAIN], err));
}
