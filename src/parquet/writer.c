/* A row group's rows gather in one buffer, so that no mix of wide and narrow columns takes more
 * memory than another. Once it is full, a thread takes them apart column by column while the next
 * group gathers. A file's last group, which is often its only one, needs no thread. */
#include "parquet/writer.h"

#include <stdlib.h>

#include "base/queue.h"
#include "base/temp_file.h"
#include "base/thread.h"
#include "base/wire.h"

#define MAGIC "PAR1"
#define HELD_FOOTER_BYTES (256 * ZT_KIB)

struct group {
    struct zt_buf rows;
    uint32_t *starts; /* of each row, and of the next */
    size_t row_count;
};

struct zt_parquet_writer {
    /* The groups take turns, and go to the encoder and back by their addresses. */
    struct group *gathering, both[2];
    struct zt_queue *full, *written; /* NULL unless the encoder runs */
    struct zt_inbox inbox;           /* for those written */
    pthread_t encoder;

    /* While the encoder runs, the rest is its own. */
    const struct zt_parquet_column *columns;
    size_t column_count;
    struct zt_parquet_sink sink;
    const char *folder;
    /* These are made for the largest row group so far, since many files have few rows. */
    struct zt_chunk_writer *chunks;
    const uint8_t **cursors;
    size_t most_rows;

    int64_t total_rows;
    size_t group_count;
    /* The footer's RowGroups: first those in the file, then those in memory. */
    struct zt_temp_file spill;
    off_t spilled_size;
    struct zt_buf groups;
};

static void begin_group(struct group *group)
{
    if (!group->starts) {
        group->starts = zt_realloc(NULL, ZT_ROW_GROUP_ROWS + 1, sizeof *group->starts);
        /* At once, since each step of growing would leave its old memory in use. */
        zt_buf_grow(&group->rows, ZT_ROW_GROUP_BYTES + ZT_MIB);
    }
    group->rows.size = group->row_count = group->starts[0] = 0;
}

static void free_group(struct group *group)
{
    zt_buf_free(&group->rows);
    free(group->starts);
}

struct zt_parquet_writer *zt_parquet_writer_new(const struct zt_parquet_column *columns,
                                                size_t count, struct zt_parquet_sink sink,
                                                const char *folder)
{
    struct zt_parquet_writer *writer = zt_alloc(1, sizeof *writer);
    *writer = (struct zt_parquet_writer){
        .columns = columns, .column_count = count, .folder = folder, .sink = sink, .spill.fd = -1};
    writer->gathering = &writer->both[0];
    begin_group(writer->gathering);
    return writer;
}

/* Lets it write what it has. */
static bool end_encoder(struct zt_parquet_writer *writer, struct zt_error *err)
{
    if (!writer->full) {
        return true;
    }
    zt_queue_close(writer->full, NULL);
    pthread_join(writer->encoder, NULL);
    bool ok = zt_queue_went_well(writer->written, err);
    zt_queue_free(writer->full);
    zt_queue_free(writer->written);
    writer->full = writer->written = NULL;
    return ok;
}

void zt_parquet_writer_free(struct zt_parquet_writer *writer)
{
    if (writer) {
        struct zt_error ignored;
        end_encoder(writer, &ignored);
        zt_inbox_free(&writer->inbox);
        free_group(&writer->both[0]);
        free_group(&writer->both[1]);
        zt_chunk_writer_free(writer->chunks);
        zt_temp_file_close(&writer->spill);
        zt_buf_free(&writer->groups);
        free(writer->cursors);
        free(writer);
    }
}

struct zt_buf *zt_parquet_writer_buffer(struct zt_parquet_writer *writer)
{
    return &writer->gathering->rows;
}

static bool begin_file(struct zt_parquet_writer *writer, struct zt_error *err)
{
    return writer->sink.offset > 0 ||
           zt_parquet_sink_write(&writer->sink, zt_bytes_text(MAGIC), err);
}

static bool spill_groups(struct zt_parquet_writer *writer, struct zt_error *err)
{
    if ((writer->spilled_size == 0 && !zt_temp_file_open(&writer->spill, writer->folder)) ||
        !zt_write_all(writer->spill.fd, zt_buf_bytes(&writer->groups))) {
        return zt_fail_on_file(err, "write in", writer->folder);
    }
    writer->spilled_size += (off_t)writer->groups.size;
    writer->groups.size = 0;
    return true;
}

/* By value, since the group that gathers meanwhile shares its cache line. */
static bool write_group(struct zt_parquet_writer *writer, struct group group, struct zt_error *err)
{
    size_t count = group.row_count;
    if (!begin_file(writer, err)) {
        return false;
    }
    if (count > writer->most_rows) {
        zt_chunk_writer_free(writer->chunks);
        writer->chunks = zt_chunk_writer_new(&writer->sink, count);
        writer->cursors = zt_realloc(writer->cursors, count, sizeof *writer->cursors);
        writer->most_rows = count;
    }
    for (size_t i = 0; i < count; i++) {
        writer->cursors[i] = group.rows.data + group.starts[i];
    }
    int64_t offset = writer->sink.offset;
    int64_t plain_size = 0;
    struct zt_thrift thrift = {.out = &writer->groups};
    zt_thrift_begin(&thrift, ZT_THRIFT_ELEMENT);
    zt_thrift_list(&thrift, 1, ZT_THRIFT_STRUCT, writer->column_count);
    for (size_t i = 0; i < writer->column_count; i++) {
        if (!zt_chunk_write(writer->chunks, &writer->columns[i], writer->cursors, count, &thrift,
                            &plain_size, err)) {
            return false;
        }
    }
    zt_thrift_i64(&thrift, 2, plain_size);
    zt_thrift_i64(&thrift, 3, (int64_t)count);
    zt_thrift_i64(&thrift, 5, offset);
    zt_thrift_i64(&thrift, 6, writer->sink.offset - offset);
    zt_thrift_end(&thrift);
    writer->total_rows += (int64_t)count;
    writer->group_count++;
    return writer->groups.size < HELD_FOOTER_BYTES || spill_groups(writer, err);
}

static bool pass_on(struct zt_queue *queue, struct group *group, struct zt_error *err)
{
    return zt_queue_put(queue, zt_bytes_of(&group, sizeof(struct group *)), err);
}

static bool receive(struct zt_queue *queue, struct zt_inbox *inbox, struct group **group,
                    struct zt_error *err)
{
    return zt_queue_take_item(queue, inbox, group, sizeof(struct group *), err) == ZT_STEP_ITEM;
}

static void *encode(void *context)
{
    struct zt_parquet_writer *writer = context;
    ZT_LOCAL_INBOX(inbox);
    struct zt_error err;
    struct group *group = &writer->both[1];
    bool ok = true;
    while (ok && pass_on(writer->written, group, &err) &&
           receive(writer->full, &inbox, &group, &err)) {
        ok = write_group(writer, *group, &err);
    }
    zt_queue_close(writer->written, ok ? NULL : &err);
    return NULL;
}

bool zt_parquet_writer_end_row(struct zt_parquet_writer *writer, struct zt_error *err)
{
    struct group *group = writer->gathering;
    group->starts[++group->row_count] = (uint32_t)group->rows.size;
    if (group->row_count < ZT_ROW_GROUP_ROWS && group->rows.size < ZT_ROW_GROUP_BYTES) {
        return true;
    }
    if (!writer->full) {
        writer->full = zt_queue_new(ZT_KIB);
        writer->written = zt_queue_new(ZT_KIB);
        writer->encoder = zt_thread_start("parquet", encode, writer);
    }
    if (!pass_on(writer->full, group, err) ||
        !receive(writer->written, &writer->inbox, &writer->gathering, err)) {
        return false;
    }
    begin_group(writer->gathering);
    return true;
}

/* The FileMetaData, up to the elements of its list of row groups. */
static void begin_footer(const struct zt_parquet_writer *writer, struct zt_thrift *thrift)
{
    zt_thrift_begin(thrift, ZT_THRIFT_ELEMENT);
    zt_thrift_i32(thrift, 1, 1); /* the format's version */
    zt_thrift_list(thrift, 2, ZT_THRIFT_STRUCT, 1 + writer->column_count);
    zt_thrift_begin(thrift, ZT_THRIFT_ELEMENT);
    zt_thrift_binary(thrift, 4, zt_bytes_text("schema"));
    zt_thrift_i32(thrift, 5, (int32_t)writer->column_count);
    zt_thrift_end(thrift);
    for (size_t i = 0; i < writer->column_count; i++) {
        zt_parquet_column_describe(thrift, &writer->columns[i]);
    }
    zt_thrift_i64(thrift, 3, writer->total_rows);
    zt_thrift_list(thrift, 4, ZT_THRIFT_STRUCT, writer->group_count);
}

static void end_footer(const struct zt_parquet_writer *writer, struct zt_thrift *thrift)
{
    /* Hive would take dates before 1582 for Julian ones. */
    zt_thrift_list(thrift, 5, ZT_THRIFT_STRUCT, 1);
    zt_thrift_begin(thrift, ZT_THRIFT_ELEMENT);
    zt_thrift_binary(thrift, 1, zt_bytes_text("writer.date.proleptic"));
    zt_thrift_binary(thrift, 2, zt_bytes_text("true"));
    zt_thrift_end(thrift);
    zt_thrift_binary(thrift, 6, zt_bytes_text(PACKAGE_NAME " version " PACKAGE_VERSION));
    /* Readers trust a column's bounds only if it says that they are in its type's order. */
    zt_thrift_list(thrift, 7, ZT_THRIFT_STRUCT, writer->column_count);
    for (size_t i = 0; i < writer->column_count; i++) {
        zt_thrift_begin(thrift, ZT_THRIFT_ELEMENT);
        zt_thrift_empty(thrift, 1);
        zt_thrift_end(thrift);
    }
    zt_thrift_end(thrift);
}

static bool write_spilled(struct zt_parquet_writer *writer, struct zt_error *err)
{
    ZT_LOCAL_BUF(block);
    for (off_t at = 0; at < writer->spilled_size; at += (off_t)HELD_FOOTER_BYTES) {
        size_t size = (size_t)ZT_MIN(writer->spilled_size - at, (off_t)HELD_FOOTER_BYTES);
        if (!zt_read_at(writer->spill.fd, at, zt_buf_reserve(&block, size), size)) {
            return zt_fail_on_file(err, "read back a file in", writer->folder);
        }
        if (!zt_parquet_sink_write(&writer->sink, zt_bytes_of(block.data, size), err)) {
            return false;
        }
    }
    return true;
}

bool zt_parquet_writer_finish(struct zt_parquet_writer *writer, struct zt_error *err)
{
    const struct group *last = writer->gathering;
    if (!end_encoder(writer, err) ||
        !(last->row_count > 0 ? write_group(writer, *last, err) : begin_file(writer, err))) {
        return false;
    }
    ZT_LOCAL_BUF(head);
    struct zt_buf *tail = &writer->groups;
    struct zt_thrift thrift = {.out = &head};
    begin_footer(writer, &thrift);
    thrift.out = tail;
    end_footer(writer, &thrift);
    uint64_t size = head.size + (uint64_t)writer->spilled_size + tail->size;
    if (size > INT32_MAX) {
        return ZT_FAIL(err, ZT_FAILED,
                       "these rows are too many for one Parquet file; use --partitioned, or "
                       "another format");
    }
    zt_write_le(tail, size, sizeof(int32_t));
    zt_buf_add_text(tail, MAGIC);
    return zt_parquet_sink_write(&writer->sink, zt_buf_bytes(&head), err) &&
           write_spilled(writer, err) &&
           zt_parquet_sink_write(&writer->sink, zt_buf_bytes(tail), err);
}
