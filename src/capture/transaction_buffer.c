#include "capture/transaction_buffer.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/stop.h"
#include "base/temp_file.h"

#define PART_BYTES ZT_MIB

struct zt_transaction_buffer {
    const char *folder;
    struct zt_temp_file file;
    bool has_file;
    uint64_t *ends; /* of each part in the file */
    size_t part_count;
    struct zt_buf tail, part;
};

struct zt_transaction_buffer *zt_transaction_buffer_new(const char *folder)
{
    struct zt_transaction_buffer *buffer = zt_alloc(1, sizeof *buffer);
    *buffer = (struct zt_transaction_buffer){.folder = folder};
    return buffer;
}

static void close_file(struct zt_transaction_buffer *buffer)
{
    if (buffer->has_file) {
        zt_temp_file_close(&buffer->file);
    }
    buffer->has_file = false;
    zt_buf_free(&buffer->tail);
    zt_buf_free(&buffer->part);
}

void zt_transaction_buffer_free(struct zt_transaction_buffer *buffer)
{
    close_file(buffer);
    free(buffer->ends);
    free(buffer);
}

static uint64_t start_of(const struct zt_transaction_buffer *buffer, size_t part)
{
    return part > 0 ? buffer->ends[part - 1] : 0;
}

uint64_t zt_transaction_buffer_length(const struct zt_transaction_buffer *buffer)
{
    return start_of(buffer, buffer->part_count) + buffer->tail.size;
}

static bool fail_on_file(const struct zt_transaction_buffer *buffer, struct zt_error *err)
{
    return zt_fail_on_file(err, "hold a large transaction in", buffer->folder);
}

static bool spill(struct zt_transaction_buffer *buffer, struct zt_error *err)
{
    bool is_open = buffer->has_file || zt_temp_file_open(&buffer->file, buffer->folder);
    uint64_t start = start_of(buffer, buffer->part_count);
    buffer->has_file = true;
    if (!is_open || lseek(buffer->file.fd, (off_t)start, SEEK_SET) < 0 ||
        !zt_write_all(buffer->file.fd, zt_buf_bytes(&buffer->tail))) {
        return fail_on_file(buffer, err);
    }
    buffer->ends = zt_realloc(buffer->ends, buffer->part_count + 1, sizeof *buffer->ends);
    buffer->ends[buffer->part_count++] = start + buffer->tail.size;
    buffer->tail.size = 0;
    return true;
}

bool zt_transaction_buffer_add(struct zt_transaction_buffer *buffer, const struct zt_entry *entry,
                               struct zt_error *err)
{
    zt_entry_write(&buffer->tail, entry);
    return buffer->tail.size < PART_BYTES || spill(buffer, err);
}

static bool read_back(struct zt_transaction_buffer *buffer, uint64_t start, uint64_t end,
                      struct zt_buf *out, struct zt_error *err)
{
    size_t size = end - start;
    out->size = 0;
    if (size > 0 && !zt_read_at(buffer->file.fd, (off_t)start, zt_buf_reserve(out, size), size)) {
        return fail_on_file(buffer, err);
    }
    out->size = size;
    return true;
}

bool zt_transaction_buffer_cut(struct zt_transaction_buffer *buffer, uint64_t length,
                               struct zt_error *err)
{
    if (length >= start_of(buffer, buffer->part_count)) {
        buffer->tail.size = length - start_of(buffer, buffer->part_count);
        return true;
    }
    while (length < start_of(buffer, buffer->part_count)) {
        buffer->part_count--;
    }
    if (length == 0) {
        close_file(buffer);
    }
    return read_back(buffer, start_of(buffer, buffer->part_count), length, &buffer->tail, err);
}

bool zt_transaction_buffer_visit(struct zt_transaction_buffer *buffer, zt_entries_visitor *visit,
                                 void *context, struct zt_error *err)
{
    for (size_t i = 0; i < buffer->part_count; i++) {
        if (!zt_keep_going(err) ||
            !read_back(buffer, start_of(buffer, i), buffer->ends[i], &buffer->part, err) ||
            !visit(context, zt_buf_bytes(&buffer->part), err)) {
            return false;
        }
    }
    return visit(context, zt_buf_bytes(&buffer->tail), err);
}
