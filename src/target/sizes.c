#include "target/sizes.h"

#include <unictype.h>
#include <unistr.h>

#include "base/index.h"
#include "base/text.h"
#include "sql/codes.h"
#include "target/dialect.h"
#include "target/widths.h"
#include "zipper/types.h"

#define MAX_COLUMNS 1017
#define MAX_KEY_SIZE 3072

#define MAX_FILE_NAME_SIZE 255
#define MAX_PATH_SIZE 512
#define FILE_SUFFIX ".ibd"

/* Of the .frm file in which MySQL 5.7 and MariaDB define a table. */
#define MAX_FRM_SIZE 65535
#define MAX_FRM_LABEL_LISTS 255
#define FRM_HEADER_SIZE 288

#define NARROWING "list some columns under `exclude`, or export to files"
#define OTHER_KEY                                                                                  \
    "name a shorter unique index under `key`, list its long column under `mask`, or export to "    \
    "files"

/* A name as the server spells it in a file's: a letter of these blocks takes three bytes, and all
 * else five, but for ASCII letters, digits and the underscore. */
static size_t file_name_size(const char *name)
{
    static const struct {
        ucs4_t first, last;
    } blocks[] = {{0xC0, 0x2AF},    {0x370, 0x58F},   {0x1E00, 0x1FFF},
                  {0x2160, 0x217F}, {0x24B6, 0x24E9}, {0xFF21, 0xFF5A}};
    size_t size = 0;
    ucs4_t code = 0;
    for (const uint8_t *at = (const uint8_t *)name; (at = u8_next(&code, at));) {
        bool is_listed = false;
        for (size_t i = 0; i < ZT_COUNT(blocks); i++) {
            is_listed |= code >= blocks[i].first && code <= blocks[i].last;
        }
        bool is_plain = code < 0x80 && (uc_is_alnum(code) || code == '_');
        size += is_plain ? 1 : is_listed && uc_is_property_cased(code) ? 3 : 5;
    }
    return size;
}

static void check_name(const struct zt_target *target, enum zt_place_kind kind,
                       struct zt_findings *findings)
{
    ZT_LOCAL_ARENA(arena);
    const struct zt_mapping *mapping = target->mapping;
    const char *name = zt_place_name(&arena, mapping, (struct zt_place){kind, 0});
    const char *stem = kind == ZT_PLACE_CHANGES ? mapping->changes : mapping->target;
    const char *setting = kind == ZT_PLACE_CHANGES ? "changes" : "target";
    size_t length = zt_text_length(name);
    size_t size = file_name_size(name) + strlen(FILE_SUFFIX);
    size_t room = ZT_MIN(MAX_FILE_NAME_SIZE,
                         MAX_PATH_SIZE - strlen(".//") - file_name_size(target->database));
    if (length > ZT_MAX_NAME_LENGTH) {
        zt_findings_problem(findings,
                            "the tables named after '%s' would have names of %zu characters, and "
                            "MySQL allows %d; set a `%s` that is %zu shorter",
                            stem, length, ZT_MAX_NAME_LENGTH, setting, length - ZT_MAX_NAME_LENGTH);
    } else if (size > room) {
        zt_findings_problem(
            findings,
            "the tables named after '%s' would be files with names of %zu bytes, "
            "where %zu fit, since most characters outside ASCII take 5 there; set a "
            "shorter `%s`",
            stem, size, room, setting);
    }
}

/* MariaDB makes such a column unique by its hash, but not in a primary key. A prefix of our own
 * would take different keys for one. */
static bool check_key_types(const struct zt_mapping *mapping, const struct zt_schema *form,
                            struct zt_findings *findings)
{
    for (size_t i = 0; i < form->key_count; i++) {
        const struct zt_column *column = &form->columns[form->key[i].column];
        if (zt_type_is_large(column) && !form->key[i].prefix) {
            zt_findings_problem(findings,
                                "%s: the key of %s.%s has all of '%s', which is or has been TEXT "
                                "or BLOB, and no primary key can; " OTHER_KEY,
                                mapping->target, mapping->source.database, mapping->source.table,
                                column->name);
            return false;
        }
    }
    return true;
}

/* False if it has a problem. */
static bool check_key(const struct zt_target *target, const struct zt_schema *form, size_t max_size,
                      struct zt_findings *findings)
{
    const struct zt_mapping *mapping = target->mapping;
    const char *last = form->columns[form->key[form->key_count - 1].column].name;
    size_t max_parts = zt_sql_server(target->sql)->is_mariadb ? 32 : 16;
    if (zt_width_of_key(form) <= max_size && form->key_count <= max_parts) {
        return true;
    }
    zt_findings_problem(findings,
                        "%s: the key of %s.%s together with '%s' is too long: %zu bytes in %zu "
                        "columns, where MySQL allows %zu in %zu; " OTHER_KEY,
                        mapping->target, mapping->source.database, mapping->source.table, last,
                        zt_width_of_key(form), form->key_count, max_size, max_parts);
    return false;
}

static bool check_row(const struct zt_mapping *mapping, const struct zt_schema *form,
                      struct zt_findings *findings)
{
    if (zt_width_of_row(form) <= ZT_MAX_ROW_WIDTH && form->column_count <= MAX_COLUMNS) {
        return true;
    }
    zt_findings_problem(findings,
                        "%s: a row of %s.%s with the columns that ziptail adds is too large: %zu "
                        "bytes in %zu columns, where MySQL allows %d in %d; " NARROWING,
                        mapping->target, mapping->source.database, mapping->source.table,
                        zt_width_of_row(form), form->column_count, ZT_MAX_ROW_WIDTH, MAX_COLUMNS);
    return false;
}

static bool is_reserved(const struct zt_schema *form, size_t index)
{
    const struct zt_column *column = &form->columns[index];
    if (zt_text_same_name(column->name, "FTS_DOC_ID")) {
        return strcmp(column->name, "FTS_DOC_ID") != 0 || column->type != ZT_TYPE_INT ||
               column->length != sizeof(int64_t) || !zt_schema_is_key(form, index);
    }
    return zt_text_same_name(column->name, "DB_ROW_ID") ||
           zt_text_same_name(column->name, "DB_TRX_ID") ||
           zt_text_same_name(column->name, "DB_ROLL_PTR");
}

static void check_column_names(const struct zt_mapping *mapping, const struct zt_schema *form,
                               struct zt_findings *findings)
{
    for (size_t i = 0; i < form->column_count; i++) {
        if (is_reserved(form, i)) {
            zt_findings_problem(
                findings,
                "%s: InnoDB keeps the column name '%s' for itself; list that column "
                "under `exclude`, or export to files",
                mapping->target, form->columns[i].name);
        }
    }
}

void zt_sizes_check(const struct zt_target *target, const struct zt_layout *layout,
                    struct zt_findings *findings)
{
    const struct zt_mapping *mapping = target->mapping;
    if (file_name_size(target->database) > MAX_FILE_NAME_SIZE) {
        zt_findings_problem(findings,
                            "'%s' would be a folder with a name of %zu bytes, where %d fit; set a "
                            "shorter `target.database`",
                            target->database, file_name_size(target->database), MAX_FILE_NAME_SIZE);
    }
    check_name(target, mapping->is_single ? ZT_PLACE_MAIN : ZT_PLACE_EXPIRED, findings);
    if (mapping->changes) {
        check_name(target, ZT_PLACE_CHANGES, findings);
    }
    check_column_names(mapping, &layout->forms[ZT_PLACE_MAIN], findings);
    bool is_legal = check_key_types(mapping, &layout->forms[ZT_PLACE_MAIN], findings);
    for (size_t i = 0; is_legal && i < layout->form_count; i++) {
        is_legal = check_key(target, &layout->forms[i], MAX_KEY_SIZE, findings);
        is_legal &= check_row(mapping, &layout->forms[i], findings);
    }
}

static bool check_frm(const struct zt_target *target, const struct zt_schema *form,
                      struct zt_findings *findings)
{
    const struct zt_server *server = zt_sql_server(target->sql);
    if (!server->is_mariadb && !zt_dialect_is_mysql_57(server)) {
        return true;
    }
    ZT_LOCAL_INDEX(lists);
    size_t list_count = 0;
    size_t size = FRM_HEADER_SIZE;
    for (size_t i = 0; i < form->column_count; i++) {
        const struct zt_column *column = &form->columns[i];
        size += (server->is_mariadb ? 18 : 21) + strlen(column->name) + strlen(column->comment);
        ZT_LOCAL_BUF(labels);
        for (size_t l = 0; l < column->label_count; l++) {
            zt_buf_add_hex(&labels, column->labels[l]);
            zt_buf_add_text(&labels, "  ");
        }
        if (labels.size > 0 && !zt_index_put(&lists, zt_buf_text(&labels), &lists)) {
            list_count++;
            size += labels.size / 2 + 2;
        }
    }
    if (size <= MAX_FRM_SIZE && list_count <= MAX_FRM_LABEL_LISTS) {
        return true;
    }
    zt_findings_problem(
        findings,
        "%s: its columns' names, comments and labels take %zu bytes, with %zu lists "
        "of labels, where this target allows %d and %d; " NARROWING,
        target->mapping->target, size, list_count, MAX_FRM_SIZE, MAX_FRM_LABEL_LISTS);
    return false;
}

static void check_page(const struct zt_target *target, const struct zt_innodb *innodb,
                       const struct zt_layout *layout, struct zt_findings *findings)
{
    const struct zt_mapping *mapping = target->mapping;
    size_t room = zt_width_allowed_in_page(innodb->page_size);
    size_t presumed = 0;
    size_t most = 0;
    for (size_t i = 0; i < layout->form_count; i++) {
        const struct zt_schema *form = &layout->forms[i];
        presumed = ZT_MAX(presumed, zt_width_presumed_in_page(zt_sql_server(target->sql), form));
        most = ZT_MAX(most, zt_width_in_page(form));
    }
    if (innodb->is_strict && presumed > room) {
        zt_findings_problem(
            findings,
            "%s: a row of %s.%s is too large for InnoDB, even with TEXT and BLOB for "
            "its long columns: %zu bytes in a page, where %zu fit; " NARROWING,
            mapping->target, mapping->source.database, mapping->source.table, presumed, room);
    } else if (most > room) {
        zt_findings_warning(
            findings,
            "%s: a row of %s.%s can need %zu bytes in InnoDB's page, where %zu fit, "
            "and exports would stop at such a row; " NARROWING,
            mapping->target, mapping->source.database, mapping->source.table, most, room);
    }
}

void zt_sizes_check_server(const struct zt_target *target, struct zt_layout *layout,
                           struct zt_findings *findings)
{
    struct zt_innodb innodb;
    struct zt_error err;
    if (!zt_dialect_read_innodb(target->sql, &innodb, &err)) {
        zt_findings_add(findings, &err);
        return;
    }
    zt_layout_fit_page(layout, innodb.page_size);
    for (size_t i = 0; i < layout->form_count; i++) {
        const struct zt_schema *form = &layout->forms[i];
        if (!check_key(target, form, innodb.max_key_size, findings) ||
            !check_frm(target, form, findings)) {
            return;
        }
    }
    check_page(target, &innodb, layout, findings);
}

void zt_sizes_explain(const struct zt_target *target, struct zt_layout *layout,
                      struct zt_error *err)
{
    if (err->sql_code != ZT_SQL_KEY_TOO_LONG && err->sql_code != ZT_SQL_DEFINITION_TOO_LARGE &&
        err->sql_code != ZT_SQL_ROW_TOO_LARGE) {
        return;
    }
    struct zt_findings findings = {0};
    zt_sizes_check_server(target, layout, &findings);
    if (findings.problems > 0) {
        *err = findings.first;
    } else {
        zt_error_set(err, ZT_NEEDS_FIX, "%s; " NARROWING, err->message);
    }
}
