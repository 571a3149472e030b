/* Only this process reads the file, so it holds structs as they lie in memory. */
#include "target/staging.h"

#include <errno.h>
#include <zstd.h>

#define PART_BYTES ZT_MIB

struct part_head {
    size_t packed_size, size;
};

static bool fail(const struct zt_staging *staging, const char *reason, struct zt_error *err)
{
    return ZT_FAIL(err, ZT_FAILED,
                   "cannot hold the changed rows in %s: %s; check that folder and its disk",
                   staging->folder, reason);
}

static bool write_part(struct zt_staging *staging, struct zt_error *err)
{
    if (!staging->has_file) {
        staging->has_file = true;
        if (!zt_temp_file_open(&staging->file, staging->folder)) {
            return fail(staging, strerror(errno), err);
        }
    }
    ZT_LOCAL_BUF(packed);
    struct part_head head = {.size = staging->tail.size};
    size_t room = ZSTD_compressBound(head.size);
    head.packed_size =
        ZSTD_compress(zt_buf_reserve(&packed, room), room, staging->tail.data, head.size, 1);
    if (ZSTD_isError(head.packed_size)) {
        return fail(staging, ZSTD_getErrorName(head.packed_size), err);
    }
    staging->file_size += (off_t)(sizeof head + head.packed_size);
    staging->tail.size = 0;
    return (zt_write_all(staging->file.fd, zt_bytes_of(&head, sizeof head)) &&
            zt_write_all(staging->file.fd, zt_bytes_of(packed.data, head.packed_size))) ||
           fail(staging, strerror(errno), err);
}

bool zt_staging_add(void *context, struct zt_row_batch *batch, struct zt_error *err)
{
    struct zt_staging *staging = context;
    zt_buf_add(&staging->tail, batch, sizeof *batch);
    zt_buf_add_bytes(&staging->tail, zt_buf_bytes(&batch->text));
    return staging->tail.size < PART_BYTES || write_part(staging, err);
}

static bool read_part(const struct zt_staging *staging, off_t *at, struct zt_buf *part,
                      struct zt_error *err)
{
    ZT_LOCAL_BUF(packed);
    struct part_head head;
    if (!zt_read_at(staging->file.fd, *at, &head, sizeof head) ||
        !zt_read_at(staging->file.fd, *at + (off_t)sizeof head,
                    zt_buf_reserve(&packed, head.packed_size), head.packed_size)) {
        return fail(staging, strerror(errno), err);
    }
    *at += (off_t)(sizeof head + head.packed_size);
    part->size =
        ZSTD_decompress(zt_buf_reserve(part, head.size), head.size, packed.data, head.packed_size);
    return part->size == head.size || fail(staging, ZSTD_getErrorName(part->size), err);
}

static bool visit_part(const struct zt_buf *part, zt_row_batch_visitor *visit, void *context,
                       struct zt_error *err)
{
    bool ok = true;
    for (size_t at = 0; ok && at < part->size;) {
        struct zt_row_batch batch;
        memcpy(&batch, part->data + at, sizeof batch);
        batch.text.data = part->data + at + sizeof batch;
        at += sizeof batch + batch.text.size;
        ok = visit(context, &batch, err);
    }
    return ok;
}

bool zt_staging_visit(struct zt_staging *staging, zt_row_batch_visitor *visit, void *context,
                      struct zt_error *err)
{
    for (off_t at = 0; at < staging->file_size;) {
        ZT_LOCAL_BUF(part);
        if (!read_part(staging, &at, &part, err) || !visit_part(&part, visit, context, err)) {
            return false;
        }
    }
    return visit_part(&staging->tail, visit, context, err);
}

void zt_staging_free(struct zt_staging *staging)
{
    if (staging->has_file) {
        zt_temp_file_close(&staging->file);
    }
    zt_buf_free(&staging->tail);
}
