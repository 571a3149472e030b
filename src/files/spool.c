/* Each overflow writes one run: a chunk for each day that has rows in memory, in order of day.
 * So reading needs only a place in each run. */
#include "files/spool.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/temp_file.h"
#include "base/wire.h"

#define READ_SIZE (256 * ZT_KIB)

struct chunk_header {
    int64_t day;
    uint64_t size;
};

struct run {
    off_t next, end;
};

struct zt_spool {
    const char *folder;
    size_t max_bytes, held_bytes;
    int64_t *days; /* sorted */
    struct zt_buf *rows;
    size_t day_count;
    struct zt_temp_file file;
    off_t file_size;
    struct run *runs;
    size_t run_count;
};

struct zt_spool *zt_spool_new(const char *folder, size_t max_bytes)
{
    struct zt_spool *spool = zt_alloc(1, sizeof *spool);
    *spool = (struct zt_spool){.folder = folder, .max_bytes = max_bytes, .file.fd = -1};
    return spool;
}

void zt_spool_free(struct zt_spool *spool)
{
    for (size_t i = 0; i < spool->day_count; i++) {
        zt_buf_free(&spool->rows[i]);
    }
    zt_temp_file_close(&spool->file);
    free(spool->days);
    free(spool->rows);
    free(spool->runs);
    free(spool);
}

static struct zt_buf *rows_of(struct zt_spool *spool, int64_t day)
{
    size_t low = 0;
    for (size_t high = spool->day_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (spool->days[middle] < day) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low == spool->day_count || spool->days[low] != day) {
        size_t later = spool->day_count++ - low;
        spool->days = zt_realloc(spool->days, spool->day_count, sizeof *spool->days);
        spool->rows = zt_realloc(spool->rows, spool->day_count, sizeof *spool->rows);
        memmove(&spool->days[low + 1], &spool->days[low], later * sizeof *spool->days);
        memmove(&spool->rows[low + 1], &spool->rows[low], later * sizeof *spool->rows);
        spool->days[low] = day;
        spool->rows[low] = (struct zt_buf){0};
    }
    return &spool->rows[low];
}

static bool write_run(struct zt_spool *spool)
{
    if (spool->run_count == 0 && !zt_temp_file_open(&spool->file, spool->folder)) {
        return false;
    }
    off_t start = spool->file_size;
    for (size_t i = 0; i < spool->day_count; i++) {
        struct zt_buf *rows = &spool->rows[i];
        struct chunk_header header = {spool->days[i], rows->size};
        if (rows->size == 0) {
            continue;
        }
        if (!zt_write_all(spool->file.fd, zt_bytes_of(&header, sizeof header)) ||
            !zt_write_all(spool->file.fd, zt_buf_bytes(rows))) {
            return false;
        }
        spool->file_size += (off_t)(sizeof header + rows->size);
        zt_buf_free(rows);
    }
    spool->runs = zt_realloc(spool->runs, spool->run_count + 1, sizeof *spool->runs);
    spool->runs[spool->run_count++] = (struct run){start, spool->file_size};
    spool->held_bytes = 0;
    return true;
}

bool zt_spool_add(struct zt_spool *spool, int64_t day, struct zt_bytes row, struct zt_error *err)
{
    zt_write_sized(rows_of(spool, day), row);
    spool->held_bytes += 1 + row.size;
    return spool->held_bytes < spool->max_bytes || write_run(spool) ||
           zt_fail_on_file(err, "write in", spool->folder);
}

size_t zt_spool_days(const struct zt_spool *spool, const int64_t **days)
{
    *days = spool->days;
    return spool->day_count;
}

static bool read_at(const struct zt_spool *spool, off_t offset, void *to, size_t size,
                    struct zt_error *err)
{
    return zt_read_at(spool->file.fd, offset, to, size) ||
           zt_fail_on_file(err, "read back a file in", spool->folder);
}

/* Leaves a row that is cut short in the buffer. */
static bool visit_rows(struct zt_buf *rows, zt_spooled_row_visitor *visit, void *context,
                       struct zt_error *err)
{
    struct zt_reader in = zt_reader_of(zt_buf_bytes(rows));
    while (in.left > 0) {
        struct zt_reader rest = in;
        struct zt_bytes row = zt_read_sized(&in);
        if (in.overrun) {
            memmove(rows->data, rest.at, rest.left);
            rows->size = rest.left;
            return true;
        }
        if (!visit(context, row, err)) {
            return false;
        }
    }
    rows->size = 0;
    return true;
}

static bool read_chunk(const struct zt_spool *spool, struct run *run, int64_t day,
                       zt_spooled_row_visitor *visit, void *context, struct zt_error *err)
{
    struct chunk_header header;
    if (!read_at(spool, run->next, &header, sizeof header, err)) {
        return false;
    }
    if (header.day != day) {
        return true;
    }
    run->next += sizeof header;
    ZT_LOCAL_BUF(rows);
    while (header.size > 0) {
        size_t size = ZT_MIN(header.size, ZT_MAX(READ_SIZE, rows.size));
        if (!read_at(spool, run->next, zt_buf_reserve(&rows, size), size, err)) {
            return false;
        }
        rows.size += size;
        run->next += (off_t)size;
        header.size -= size;
        if (!visit_rows(&rows, visit, context, err)) {
            return false;
        }
    }
    return true;
}

bool zt_spool_read(struct zt_spool *spool, size_t index, zt_spooled_row_visitor *visit,
                   void *context, struct zt_error *err)
{
    for (size_t i = 0; i < spool->run_count; i++) {
        struct run *run = &spool->runs[i];
        if (run->next < run->end &&
            !read_chunk(spool, run, spool->days[index], visit, context, err)) {
            return false;
        }
    }
    bool ok = visit_rows(&spool->rows[index], visit, context, err);
    zt_buf_free(&spool->rows[index]);
    return ok;
}
