#include "capture/entry.h"

static void write_text(struct zt_buf *out, const char *text)
{
    zt_write_sized(out, zt_bytes_of(text, strlen(text) + 1));
}

static const char *read_text(struct zt_reader *in)
{
    struct zt_bytes text = zt_read_sized(in);
    in->overrun |= text.size == 0 || text.data[text.size - 1] != 0;
    return (const char *)text.data;
}

static void write_flags(struct zt_buf *out, bool a, bool b, bool c, bool d)
{
    zt_buf_add_byte(out, (uint8_t)(a | b << 1 | c << 2 | d << 3));
}

static void read_flags(struct zt_reader *in, bool *a, bool *b, bool *c, bool *d)
{
    uint8_t flags = zt_read_byte(in);
    *a = flags & 1;
    *b = flags & 2;
    *c = flags & 4;
    *d = flags & 8;
}

void zt_entry_write(struct zt_buf *out, const struct zt_entry *entry)
{
    const struct zt_rows_event *rows = &entry->rows;
    const struct zt_statement_input *input = &entry->ddl.input;
    zt_buf_add_byte(out, (uint8_t)entry->kind);
    switch (entry->kind) {
    case ZT_ENTRY_TABLE_MAP:
        zt_write_varint(out, entry->table_map.table_id);
        zt_write_sized(out, entry->table_map.database);
        zt_write_sized(out, entry->table_map.table);
        zt_write_sized(out, entry->table_map.columns);
        zt_buf_add_byte(out, entry->table_map.is_mariadb);
        zt_write_varint(out, entry->table_map.server_major);
        break;
    case ZT_ENTRY_ROWS:
        zt_write_varint(out, rows->table_id);
        zt_buf_add_byte(out, (uint8_t)rows->kind);
        write_flags(out, rows->ends_statement, rows->hides_no_cascade, rows->has_json_diffs,
                    rows->is_compressed);
        zt_write_sized(out, rows->body);
        break;
    case ZT_ENTRY_DDL:
        write_flags(out, entry->ddl.is_in_doubt, input->ansi_quotes, input->no_backslash_escapes,
                    input->is_mysql);
        zt_buf_add_byte(out, entry->ddl.is_strict);
        write_text(out, input->charset);
        zt_write_sized(out, input->database);
        zt_write_sized(out, input->text);
        zt_write_sized(out, entry->ddl.status);
        break;
    case ZT_ENTRY_UNLOGGED:
        write_text(out, entry->cause);
        break;
    case ZT_ENTRY_REACHED:
        zt_write_varint(out, entry->table);
        break;
    }
}

bool zt_entry_read(struct zt_reader *in, struct zt_entry *entry)
{
    struct zt_rows_event *rows = &entry->rows;
    struct zt_statement_input *input = &entry->ddl.input;
    entry->kind = zt_read_byte(in);
    switch (entry->kind) {
    case ZT_ENTRY_TABLE_MAP:
        entry->table_map.table_id = zt_read_varint(in);
        entry->table_map.database = zt_read_sized(in);
        entry->table_map.table = zt_read_sized(in);
        entry->table_map.columns = zt_read_sized(in);
        entry->table_map.is_mariadb = zt_read_byte(in) != 0;
        entry->table_map.server_major = (unsigned)zt_read_varint(in);
        return !in->overrun;
    case ZT_ENTRY_ROWS:
        rows->table_id = zt_read_varint(in);
        rows->kind = zt_read_byte(in);
        read_flags(in, &rows->ends_statement, &rows->hides_no_cascade, &rows->has_json_diffs,
                   &rows->is_compressed);
        rows->body = zt_read_sized(in);
        return !in->overrun && rows->kind <= ZT_ROWS_DELETE;
    case ZT_ENTRY_DDL:
        read_flags(in, &entry->ddl.is_in_doubt, &input->ansi_quotes, &input->no_backslash_escapes,
                   &input->is_mysql);
        entry->ddl.is_strict = zt_read_byte(in) != 0;
        input->charset = read_text(in);
        input->database = zt_read_sized(in);
        input->text = zt_read_sized(in);
        entry->ddl.status = zt_read_sized(in);
        return !in->overrun;
    case ZT_ENTRY_UNLOGGED:
        entry->cause = read_text(in);
        return !in->overrun;
    case ZT_ENTRY_REACHED:
        entry->table = zt_read_varint(in);
        return !in->overrun;
    }
    return false;
}

bool zt_fail_as_damaged_transaction(struct zt_error *err)
{
    return ZT_FAIL(err, ZT_NEEDS_FIX,
                   "a transaction that waited on disk is damaged: check the disk, and restore the "
                   "store from a backup if this comes again");
}
