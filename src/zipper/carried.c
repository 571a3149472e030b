#include "zipper/carried.h"

#include <stdlib.h>

#include "base/wire.h"
#include "model/value.h"

enum {
    IS_INSTANT = 1,
    BACKFILLS = 2
};

struct column {
    bool is_published, is_tracked;
    size_t stored_from;            /* the first schema to store it, or SIZE_MAX */
    const struct zt_image *holder; /* the image from which a row shows it */
    struct zt_bytes value;         /* in the operation's row */
};

struct zt_carrier {
    const struct zt_shape *shape;
    struct zt_image live;
    struct zt_buf entry, list;
    size_t id_limit;
    struct column by_id[];
};

struct zt_carrier *zt_carrier_new(const struct zt_shape *shape)
{
    size_t id_limit = zt_column_id_limit(shape->table);
    struct zt_carrier *carrier = zt_alloc(1, sizeof *carrier + id_limit * sizeof(struct column));
    carrier->shape = shape;
    carrier->id_limit = id_limit;
    for (size_t id = 0; id < id_limit; id++) {
        carrier->by_id[id].stored_from = SIZE_MAX;
    }
    for (size_t s = shape->table->schema_count; s-- > 0;) {
        for (size_t i = 0; i < shape->placements[s].count; i++) {
            carrier->by_id[shape->placements[s].sources[i]->id].stored_from = s;
        }
    }
    for (size_t i = 0; i < shape->column_count; i++) {
        struct column *column = &carrier->by_id[shape->columns[i].id];
        column->is_published = true;
        column->is_tracked = !shape->columns[i].is_ignored;
    }
    return carrier;
}

void zt_carrier_free(struct zt_carrier *carrier)
{
    if (carrier) {
        zt_buf_free(&carrier->live.row);
        zt_buf_free(&carrier->entry);
        zt_buf_free(&carrier->list);
        free(carrier);
    }
}

static uint8_t flags_of(const struct zt_mapping *mapping)
{
    return (mapping->is_instant ? IS_INSTANT : 0) | (mapping->backfills ? BACKFILLS : 0);
}

static void split_operation(struct zt_carrier *carrier, const struct zt_operation *operation)
{
    const struct zt_placement *placement = &carrier->shape->placements[operation->schema];
    struct zt_reader in = zt_reader_of(operation->row);
    for (size_t id = 0; id < carrier->id_limit; id++) {
        carrier->by_id[id].value = zt_null_encoding();
    }
    for (size_t i = 0; i < placement->count; i++) {
        carrier->by_id[placement->sources[i]->id].value = zt_value_skip(&in);
    }
}

static void note_holder(struct zt_carrier *carrier, const struct zt_image *image, bool is_first)
{
    const struct zt_placement *placement = &carrier->shape->placements[image->schema];
    for (size_t i = 0; i < placement->count; i++) {
        struct column *column = &carrier->by_id[placement->sources[i]->id];
        if (column->is_published && (is_first || !column->is_tracked)) {
            column->holder = image;
        }
    }
}

/* Of the values that rows show from it, or of all. False if there is none. */
static bool write_image(struct zt_carrier *carrier, const struct zt_image *image, bool is_whole)
{
    const struct zt_placement *placement = &carrier->shape->placements[image->schema];
    struct zt_reader in = zt_reader_of(zt_buf_bytes(&image->row));
    bool is_shown = false;
    carrier->list.size = 0;
    for (size_t i = 0; i < placement->count; i++) {
        uint32_t id = placement->sources[i]->id;
        const struct column *column = &carrier->by_id[id];
        struct zt_bytes value = zt_value_skip(&in);
        bool is_needed = is_whole ? column->is_published : column->holder == image;
        is_shown |= is_needed;
        if (is_needed && !zt_bytes_equal(value, column->value)) {
            zt_write_varint(&carrier->list, id);
            zt_write_sized(&carrier->list, value);
        }
    }
    zt_write_varint(&carrier->entry, image->schema);
    zt_write_sized(&carrier->entry, zt_buf_bytes(&carrier->list));
    return is_shown;
}

void zt_carrier_write(struct zt_carrier *carrier, const struct zt_operation *operation,
                      const struct zt_tick_run *run, const struct zt_image *live,
                      struct zt_buf *out)
{
    struct zt_buf *entry = &carrier->entry;
    entry->size = carrier->list.size = 0;
    for (size_t id = 1; id < carrier->id_limit; id++) {
        struct column *column = &carrier->by_id[id];
        column->holder = NULL;
        if (!column->is_tracked && column->stored_from <= operation->schema) {
            zt_write_varint(&carrier->list, id);
        }
    }
    zt_buf_add_byte(entry, flags_of(carrier->shape->mapping));
    zt_write_sized(entry, zt_buf_bytes(&carrier->list));
    zt_write_signed(entry, run->start);

    split_operation(carrier, operation);
    note_holder(carrier, &run->first.image, true);
    for (size_t i = 0; i < run->later_count; i++) {
        note_holder(carrier, &run->later[i].image, false);
    }
    note_holder(carrier, live, false);
    write_image(carrier, live, true);
    write_image(carrier, &run->first.image, false);
    for (size_t i = 0; i < run->later_count; i++) {
        size_t size = entry->size;
        entry->size = write_image(carrier, &run->later[i].image, false) ? entry->size : size;
    }
    zt_write_sized(out, zt_buf_bytes(entry));
}

/* Reads the entry's settings. The higher the rank, the nearer to the shape's; 0 does not serve. */
static size_t rank(const struct zt_carrier *carrier, struct zt_reader *entry)
{
    uint8_t own = flags_of(carrier->shape->mapping);
    uint8_t flags = zt_read_byte(entry);
    struct zt_reader untracked = zt_reader_of(zt_read_sized(entry));
    /* What has not changed at any commit has not changed from day to day. */
    if (flags != own && flags != (own | IS_INSTANT)) {
        return 0;
    }
    size_t count = 1;
    for (; untracked.left > 0; count++) {
        uint64_t id = zt_read_varint(&untracked);
        if (id >= carrier->id_limit || carrier->by_id[id].is_tracked) {
            return 0;
        }
    }
    return flags == own ? count + carrier->id_limit : count;
}

static void read_image(struct zt_carrier *carrier, const struct zt_operation *operation,
                       struct zt_reader *entry, struct zt_image *image)
{
    uint64_t schema = zt_read_varint(entry);
    struct zt_reader values = zt_reader_of(zt_read_sized(entry));
    zt_image_set(image, operation->schema, operation->row);
    if (schema >= carrier->shape->table->schema_count ||
        (schema == operation->schema && values.left == 0)) {
        return;
    }
    split_operation(carrier, operation);
    while (values.left > 0) {
        uint64_t id = zt_read_varint(&values);
        carrier->by_id[id < carrier->id_limit ? id : 0].value = zt_read_sized(&values);
    }
    const struct zt_placement *placement = &carrier->shape->placements[schema];
    image->schema = (uint32_t)schema;
    image->row.size = 0;
    for (size_t i = 0; i < placement->count; i++) {
        zt_buf_add_bytes(&image->row, carrier->by_id[placement->sources[i]->id].value);
    }
}

void zt_carrier_read(struct zt_carrier *carrier, const struct zt_operation *operation,
                     struct zt_tick_run *run, struct zt_link *link)
{
    const struct zt_shape *shape = carrier->shape;
    struct zt_reader entry = {0};
    size_t best = 0;
    for (struct zt_reader in = zt_reader_of(operation->carried); in.left > 0;) {
        struct zt_reader candidate = zt_reader_of(zt_read_sized(&in));
        size_t its_rank = rank(carrier, &candidate);
        if (its_rank > best) {
            best = its_rank;
            entry = candidate;
        }
    }
    run->first.image.is_present = false;
    run->later_count = 0;
    if (best == 0) {
        return;
    }
    run->start = zt_read_signed(&entry);
    if (best <= carrier->id_limit) {
        run->start = zt_day_of(run->start);
    }
    read_image(carrier, operation, &entry, &carrier->live);
    link->schema = carrier->live.schema;
    link->row = zt_buf_bytes(&carrier->live.row);
    read_image(carrier, operation, &entry, &run->first.image);
    run->first.sequence = operation->sequence;
    while (entry.left > 0 && run->later_count < shape->table->schema_count) {
        struct zt_link_row *later = &run->later[run->later_count++];
        read_image(carrier, operation, &entry, &later->image);
        later->sequence = operation->sequence;
    }
}

static void filter_image(struct zt_reader *entry, zt_carried_test *keeps, void *context,
                         struct zt_buf *out)
{
    ZT_LOCAL_BUF(list);
    uint64_t schema = zt_read_varint(entry);
    for (struct zt_reader values = zt_reader_of(zt_read_sized(entry)); values.left > 0;) {
        uint64_t id = zt_read_varint(&values);
        struct zt_bytes value = zt_read_sized(&values);
        if (keeps(context, schema, id, value)) {
            zt_write_varint(&list, id);
            zt_write_sized(&list, value);
        }
    }
    zt_write_varint(out, schema);
    zt_write_sized(out, zt_buf_bytes(&list));
}

void zt_carried_filter(struct zt_bytes carried, zt_carried_test *keeps, void *context,
                       struct zt_buf *out)
{
    out->size = 0;
    for (struct zt_reader in = zt_reader_of(carried); in.left > 0;) {
        struct zt_reader entry = zt_reader_of(zt_read_sized(&in));
        ZT_LOCAL_BUF(kept);
        zt_buf_add_byte(&kept, zt_read_byte(&entry));
        zt_write_sized(&kept, zt_read_sized(&entry));
        zt_write_signed(&kept, zt_read_signed(&entry));
        while (entry.left > 0) {
            filter_image(&entry, keeps, context, &kept);
        }
        zt_write_sized(out, zt_buf_bytes(&kept));
    }
}
