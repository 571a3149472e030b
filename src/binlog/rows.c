#include "binlog/rows.h"

#include <stdlib.h>

#include "binlog/cell.h"
#include "binlog/damage.h"
#include "binlog/json_binary.h"
#include "binlog/json_diff.h"
#include "binlog/packed.h"
#include "binlog/table_map.h"
#include "model/value.h"

#define OPTION_JSON_DIFFS 1

/* Which fields one side of the event's changes has. */
struct image {
    struct zt_bytes present;
    size_t count;
};

struct zt_row_format {
    const struct zt_schema *schema;
    struct zt_logged_column *fields;
    size_t field_count, json_count;
    unsigned server_major;

    /* The open event. */
    enum zt_rows_kind kind;
    bool has_json_diffs;
    struct image first, second; /* only an update has a second */
    struct zt_reader rows;

    struct zt_inflater inflater;
    struct zt_cell_workspace cells;
    struct zt_buf document;
    struct zt_json_diff_workspace diffs;
};

struct zt_row_format *zt_row_format_new(const struct zt_table_map_event *map,
                                        const struct zt_schema *schema, struct zt_error *err)
{
    size_t count = 0;
    struct zt_logged_column *fields = zt_table_map_fields(map, schema, &count, err);
    if (!fields) {
        return NULL;
    }
    struct zt_row_format *format = zt_alloc(1, sizeof *format);
    format->schema = schema;
    format->fields = fields;
    format->field_count = count;
    format->server_major = map->server_major;
    for (size_t i = 0; i < count; i++) {
        format->json_count += fields[i].code == ZT_CODE_JSON;
    }
    return format;
}

void zt_row_format_free(struct zt_row_format *format)
{
    if (format) {
        zt_inflater_free(&format->inflater);
        zt_cell_workspace_free(&format->cells);
        zt_buf_free(&format->document);
        zt_json_diff_workspace_free(&format->diffs);
        free(format->fields);
        free(format);
    }
}

static bool open_image(const struct zt_row_format *format, struct zt_reader *in,
                       struct image *image, struct zt_error *err)
{
    *image = (struct image){zt_read_bitmap(in, format->field_count), 0};
    for (size_t i = 0; i < format->field_count && !in->overrun; i++) {
        if (zt_bitmap_has(image->present, i)) {
            image->count++;
        } else if (format->fields[i].is_stored) {
            return ZT_FAIL(err, ZT_NEEDS_FIX,
                           "a row in the binlog lacks column `%s`; every session that writes the "
                           "table needs binlog_row_image=FULL",
                           format->fields[i].column->name);
        }
    }
    return image->count > 0 || zt_fail_damaged("row event", err);
}

bool zt_row_format_open(struct zt_row_format *format, const struct zt_rows_event *event,
                        struct zt_error *err)
{
    struct zt_reader in = zt_reader_of(event->body);
    format->rows = (struct zt_reader){0};
    format->kind = event->kind;
    format->has_json_diffs = event->has_json_diffs;
    if (zt_read_packed(&in) != format->field_count) {
        return zt_fail_damaged("row event", err);
    }
    if (!open_image(format, &in, &format->first, err) ||
        (event->kind == ZT_ROWS_UPDATE && !open_image(format, &in, &format->second, err))) {
        return false;
    }
    struct zt_bytes rows = zt_read_rest(&in);
    if (event->is_compressed && !zt_inflate(&format->inflater, &rows)) {
        return zt_fail_damaged("compressed row event", err);
    }
    format->rows = zt_reader_of(rows);
    return true;
}

/* `before` is the row that the value is a diff against, or NULL if it is whole. */
static bool put_json(struct zt_row_format *format, size_t field, struct zt_bytes value,
                     const struct zt_buf *before, struct zt_buf *row)
{
    struct zt_buf *document = &format->document;
    bool ok = false;
    document->size = 0;
    if (before) {
        struct zt_value old = zt_value_of(zt_row_cell(format->schema, zt_buf_bytes(before), field));
        if (old.kind == ZT_VALUE_JSON) {
            zt_buf_set(document, old.bytes);
            ok = zt_json_diffs_apply(document, value, format->server_major, &format->diffs);
        }
    } else {
        ok = zt_json_binary_read(document, value, format->server_major, 0, &format->cells.scratch);
    }
    zt_put_json(row, zt_buf_bytes(document));
    return ok;
}

/* `is_diff` has a bit for each JSON column of the table, in the image or not. */
static bool read_image(struct zt_row_format *format, const struct image *image,
                       struct zt_bytes is_diff, const struct zt_buf *before, struct zt_buf *row,
                       struct zt_error *err)
{
    struct zt_reader in = format->rows;
    struct zt_bytes nulls = zt_read_bitmap(&in, image->count);
    bool is_whole = image->count == format->field_count;
    for (size_t i = 0, present = 0, json_seen = 0; i < format->field_count; i++) {
        const struct zt_logged_column *field = &format->fields[i];
        bool is_json = field->code == ZT_CODE_JSON;
        json_seen += is_json;
        if (!is_whole && !zt_bitmap_has(image->present, i)) {
            continue;
        }
        if (zt_bitmap_has(nulls, present++)) {
            if (field->is_stored) {
                zt_put_null(row);
            }
            continue;
        }
        struct zt_bytes value =
            zt_read_bytes(&in, field->prefix ? zt_read_le(&in, field->prefix) : field->size);
        if (in.overrun || !field->is_stored) {
            continue;
        }
        if (is_json ? !put_json(format, i, value,
                                zt_bitmap_has(is_diff, json_seen - 1) ? before : NULL, row)
                    : !zt_cell_put(row, field, value, &format->cells)) {
            return ZT_FAIL(err, ZT_NEEDS_FIX,
                           "a row in the binlog has a value that column `%s` (%s) cannot hold",
                           field->column->name, field->column->sql_type);
        }
    }
    format->rows = in;
    return !in.overrun || zt_fail_damaged("row event", err);
}

static bool read_change(struct zt_row_format *format, struct zt_buf *before, struct zt_buf *after,
                        struct zt_error *err)
{
    struct zt_bytes is_diff = {0};
    if (!read_image(format, &format->first, is_diff, NULL,
                    format->kind == ZT_ROWS_INSERT ? after : before, err)) {
        return false;
    }
    if (format->kind != ZT_ROWS_UPDATE) {
        return true;
    }
    uint64_t options = format->has_json_diffs ? zt_read_packed(&format->rows) : 0;
    if (options == OPTION_JSON_DIFFS) {
        is_diff = zt_read_bitmap(&format->rows, format->json_count);
    } else if (options != 0) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "a row in the binlog has binlog_row_value_options that this ziptail does "
                       "not know; upgrade ziptail, or clear that setting");
    }
    return read_image(format, &format->second, is_diff, before, after, err);
}

enum zt_step zt_row_format_next(struct zt_row_format *format, struct zt_buf *before,
                                struct zt_buf *after, struct zt_error *err)
{
    before->size = after->size = 0;
    if (format->rows.left == 0) {
        return ZT_STEP_END;
    }
    return read_change(format, before, after, err) ? ZT_STEP_ITEM : ZT_STEP_ERROR;
}
