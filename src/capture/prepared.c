/* docs/store-format.md describes a part's bytes. */
#include "capture/prepared.h"

#include <openssl/sha.h>
#include <stdlib.h>

#include "capture/entry.h"
#include "model/key.h"

#define MOST_HELD_BYTES ZT_MIB

enum item {
    ITEM_ROW = 1,
    ITEM_UNCLEAR,
    ITEM_MISFIT,
    ITEM_CASCADE,
    ITEM_CASCADED_ROW,
};

/* Appends a digest of all that the reading of a row depends on. */
static void add_form(struct zt_buf *digest, const struct zt_schema *schema)
{
    ZT_LOCAL_BUF(form);
    for (size_t i = 0; schema && i < schema->column_count; i++) {
        const struct zt_column *column = &schema->columns[i];
        zt_buf_add_byte(&form, column->is_excluded ? 0 : (uint8_t)(column->type + 1));
        zt_write_sized(&form, zt_bytes_text(column->sql_type));
        zt_write_sized(&form, zt_bytes_text(column->charset));
        zt_write_varint(&form, column->label_count);
        for (size_t label = 0; label < column->label_count; label++) {
            zt_write_sized(&form, column->labels[label]);
        }
    }
    SHA256(form.data, form.size, zt_buf_reserve(digest, SHA256_DIGEST_LENGTH));
    digest->size += SHA256_DIGEST_LENGTH;
}

static struct zt_buf *start_item(struct zt_prepared *prepared, size_t index, enum item item)
{
    const struct zt_table *table = prepared->tables[index];
    struct zt_buf *part = &prepared->parts[index];
    if (part->size == 0) {
        add_form(part, table->schema_count ? zt_table_schema(table) : NULL);
    }
    zt_buf_add_byte(part, item);
    return part;
}

static bool park_all(struct zt_prepared *prepared, struct zt_error *err)
{
    for (size_t i = 0; i < prepared->table_count; i++) {
        struct zt_buf *part = &prepared->parts[i];
        if (part->size > 0 && !zt_writer_park(prepared->writer, prepared->xid,
                                              prepared->tables[i]->id, zt_buf_bytes(part), err)) {
            return false;
        }
        zt_buf_free(part);
    }
    prepared->size = 0;
    return true;
}

static bool rehearse(struct zt_prepared *prepared, size_t index, struct zt_bytes row,
                     enum zt_operation_kind kind, struct zt_error *err)
{
    const struct zt_table *table = prepared->tables[index];
    if (row.size == 0 || !zt_cascades_reads(prepared->cascades, index)) {
        return true;
    }
    struct zt_operation operation = {.kind = kind,
                                     .schema = (uint32_t)table->schema_count - 1,
                                     .row = kind == ZT_OP_OPEN ? row : (struct zt_bytes){0}};
    ZT_LOCAL_BUF(key);
    zt_key_of_row(&key, zt_table_schema(table), row);
    return zt_writer_put(prepared->writer, table, zt_buf_bytes(&key), &operation, err);
}

static bool add_row(struct zt_prepared *prepared, size_t table, enum item item,
                    struct zt_bytes before, struct zt_bytes after, struct zt_error *err)
{
    struct zt_buf *part = start_item(prepared, table, item);
    zt_write_sized(part, before);
    zt_write_sized(part, after);
    prepared->size += before.size + after.size;
    return rehearse(prepared, table, before, ZT_OP_CLOSE, err) &&
           rehearse(prepared, table, after, ZT_OP_OPEN, err) &&
           (prepared->size < MOST_HELD_BYTES || park_all(prepared, err));
}

static bool take_row(void *context, size_t table, struct zt_bytes before, struct zt_bytes after,
                     struct zt_error *err)
{
    return add_row(context, table, ITEM_ROW, before, after, err);
}

static bool take_cascaded_row(void *context, size_t table, struct zt_bytes before,
                              struct zt_bytes after, struct zt_error *err)
{
    return add_row(context, table, ITEM_CASCADED_ROW, before, after, err);
}

static void take_unclear(void *context, size_t table, bool rows_still_fit, const char *cause)
{
    zt_write_sized(start_item(context, table, rows_still_fit ? ITEM_UNCLEAR : ITEM_MISFIT),
                   zt_bytes_text(cause));
}

static bool take_ddl(void *context, size_t table, const struct zt_touch *touch,
                     struct zt_error *err)
{
    (void)touch, (void)err;
    take_unclear(context, table, false, "DDL inside an XA transaction");
    return true;
}

static void take_cascade(void *context, size_t table)
{
    start_item(context, table, ITEM_CASCADE);
}

struct zt_change_sink zt_prepared_sink(struct zt_prepared *prepared)
{
    prepared->parts = zt_alloc(prepared->table_count, sizeof *prepared->parts);
    return (struct zt_change_sink){.row = take_row,
                                   .cascaded_row = take_cascaded_row,
                                   .ddl = take_ddl,
                                   .unclear = take_unclear,
                                   .cascade = take_cascade,
                                   .context = prepared};
}

bool zt_prepared_finish(struct zt_prepared *prepared, bool is_whole, struct zt_error *err)
{
    bool ok = is_whole && park_all(prepared, err) && zt_writer_rollback(prepared->writer, err);
    for (size_t i = 0; i < prepared->table_count; i++) {
        zt_buf_free(&prepared->parts[i]);
    }
    free(prepared->parts);
    return ok;
}

bool zt_prepared_read(struct zt_bytes part, const struct zt_schema *schema,
                      const struct zt_change_sink *sink, size_t table, struct zt_error *err)
{
    struct zt_reader in = zt_reader_of(part);
    ZT_LOCAL_BUF(text);
    add_form(&text, schema);
    bool fits = zt_bytes_equal(zt_read_bytes(&in, text.size), zt_buf_bytes(&text)) && schema;
    while (in.left > 0 && !in.overrun) {
        uint8_t item = zt_read_byte(&in);
        struct zt_bytes first = item == ITEM_CASCADE ? (struct zt_bytes){0} : zt_read_sized(&in);
        bool is_row = item == ITEM_ROW || item == ITEM_CASCADED_ROW;
        struct zt_bytes second = is_row ? zt_read_sized(&in) : (struct zt_bytes){0};
        if (in.overrun || item < ITEM_ROW || item > ITEM_CASCADED_ROW) {
            return zt_fail_as_damaged_transaction(err);
        }
        if (item == ITEM_CASCADE) {
            sink->cascade(sink->context, table);
        } else if (is_row && fits) {
            if (!(item == ITEM_ROW ? sink->row : sink->cascaded_row)(sink->context, table, first,
                                                                     second, err)) {
                return false;
            }
        } else if (is_row || !fits) {
            sink->unclear(sink->context, table, true,
                          "the commit of an XA transaction that was prepared before ziptail knew "
                          "the table's columns");
        } else {
            zt_buf_set(&text, first);
            sink->unclear(sink->context, table, item == ITEM_UNCLEAR, zt_buf_text(&text));
        }
    }
    return !in.overrun || zt_fail_as_damaged_transaction(err);
}
