/* Each overflow writes one run: a chunk for each day that has lines in memory, in order of day.
 * So reading needs only a place in each run. */
#include "files/spool.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/temp_file.h"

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
    struct zt_buf *lines;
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
        zt_buf_free(&spool->lines[i]);
    }
    zt_temp_file_close(&spool->file);
    free(spool->days);
    free(spool->lines);
    free(spool->runs);
    free(spool);
}

static struct zt_buf *lines_of(struct zt_spool *spool, int64_t day)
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
        spool->lines = zt_realloc(spool->lines, spool->day_count, sizeof *spool->lines);
        memmove(&spool->days[low + 1], &spool->days[low], later * sizeof *spool->days);
        memmove(&spool->lines[low + 1], &spool->lines[low], later * sizeof *spool->lines);
        spool->days[low] = day;
        spool->lines[low] = (struct zt_buf){0};
    }
    return &spool->lines[low];
}

static bool write_run(struct zt_spool *spool)
{
    if (spool->run_count == 0 && !zt_temp_file_open(&spool->file, spool->folder)) {
        return false;
    }
    off_t start = spool->file_size;
    for (size_t i = 0; i < spool->day_count; i++) {
        struct zt_buf *lines = &spool->lines[i];
        struct chunk_header header = {spool->days[i], lines->size};
        if (lines->size == 0) {
            continue;
        }
        if (!zt_write_all(spool->file.fd, zt_bytes_of(&header, sizeof header)) ||
            !zt_write_all(spool->file.fd, zt_buf_bytes(lines))) {
            return false;
        }
        spool->file_size += (off_t)(sizeof header + lines->size);
        zt_buf_free(lines);
    }
    spool->runs = zt_realloc(spool->runs, spool->run_count + 1, sizeof *spool->runs);
    spool->runs[spool->run_count++] = (struct run){start, spool->file_size};
    spool->held_bytes = 0;
    return true;
}

bool zt_spool_add(struct zt_spool *spool, int64_t day, struct zt_bytes line, struct zt_error *err)
{
    zt_buf_add_bytes(lines_of(spool, day), line);
    spool->held_bytes += line.size;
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

static bool copy_chunk(const struct zt_spool *spool, struct run *run, int64_t day,
                       struct zt_output *output, struct zt_error *err)
{
    struct chunk_header header;
    if (!read_at(spool, run->next, &header, sizeof header, err)) {
        return false;
    }
    if (header.day != day) {
        return true;
    }
    run->next += sizeof header;
    struct zt_buf *out = zt_output_buffer(output);
    while (header.size > 0) {
        size_t size = ZT_MIN(header.size, READ_SIZE);
        if (!read_at(spool, run->next, zt_buf_reserve(out, size), size, err)) {
            return false;
        }
        out->size += size;
        run->next += (off_t)size;
        header.size -= size;
        if (!zt_output_drain(output, err)) {
            return false;
        }
    }
    return true;
}

bool zt_spool_copy(struct zt_spool *spool, size_t index, struct zt_output *output,
                   struct zt_error *err)
{
    for (size_t i = 0; i < spool->run_count; i++) {
        struct run *run = &spool->runs[i];
        if (run->next < run->end && !copy_chunk(spool, run, spool->days[index], output, err)) {
            return false;
        }
    }
    zt_buf_add_bytes(zt_output_buffer(output), zt_buf_bytes(&spool->lines[index]));
    zt_buf_free(&spool->lines[index]);
    return zt_output_drain(output, err);
}
