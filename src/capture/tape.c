#include "capture/tape.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/stop.h"

#define PART_BYTES ZT_MIB

struct zt_tape {
    const char *folder;
    int fd;
    uint64_t *ends; /* of each part in the file */
    size_t part_count;
    struct zt_buf tail, part;
};

struct zt_tape *zt_tape_new(const char *folder)
{
    struct zt_tape *tape = zt_alloc(1, sizeof *tape);
    *tape = (struct zt_tape){.folder = folder, .fd = -1};
    return tape;
}

static void close_file(struct zt_tape *tape)
{
    if (tape->fd >= 0) {
        close(tape->fd);
    }
    tape->fd = -1;
    zt_buf_free(&tape->tail);
    zt_buf_free(&tape->part);
}

void zt_tape_free(struct zt_tape *tape)
{
    close_file(tape);
    free(tape->ends);
    free(tape);
}

static uint64_t start_of(const struct zt_tape *tape, size_t part)
{
    return part > 0 ? tape->ends[part - 1] : 0;
}

uint64_t zt_tape_length(const struct zt_tape *tape)
{
    return start_of(tape, tape->part_count) + tape->tail.size;
}

static bool fail_on_file(const struct zt_tape *tape, struct zt_error *err)
{
    bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return ZT_FAIL(err, is_full ? ZT_DISK_FULL : ZT_FAILED,
                   "cannot hold a large transaction in %s: %s", tape->folder, strerror(errno));
}

static bool spill(struct zt_tape *tape, struct zt_error *err)
{
    if (tape->fd < 0) {
        ZT_LOCAL_BUF(path);
        zt_buf_printf(&path, "%s/transaction-XXXXXX", tape->folder);
        tape->fd = mkostemp((char *)zt_buf_text(&path), O_CLOEXEC);
        if (tape->fd < 0) {
            return fail_on_file(tape, err);
        }
        unlink(zt_buf_text(&path));
    }
    uint64_t start = start_of(tape, tape->part_count);
    for (size_t done = 0; done < tape->tail.size;) {
        ssize_t written =
            pwrite(tape->fd, tape->tail.data + done, tape->tail.size - done, (off_t)(start + done));
        if (written < 0) {
            return fail_on_file(tape, err);
        }
        done += (size_t)written;
    }
    tape->ends = zt_realloc(tape->ends, tape->part_count + 1, sizeof *tape->ends);
    tape->ends[tape->part_count++] = start + tape->tail.size;
    tape->tail.size = 0;
    return true;
}

bool zt_tape_add(struct zt_tape *tape, const struct zt_entry *entry, struct zt_error *err)
{
    zt_entry_write(&tape->tail, entry);
    return tape->tail.size < PART_BYTES || spill(tape, err);
}

static bool read_back(struct zt_tape *tape, uint64_t start, uint64_t end, struct zt_buf *out,
                      struct zt_error *err)
{
    size_t size = end - start;
    out->size = 0;
    if (size > 0 &&
        pread(tape->fd, zt_buf_reserve(out, size), size, (off_t)start) != (ssize_t)size) {
        return fail_on_file(tape, err);
    }
    out->size = size;
    return true;
}

bool zt_tape_cut(struct zt_tape *tape, uint64_t length, struct zt_error *err)
{
    if (length >= start_of(tape, tape->part_count)) {
        tape->tail.size = length - start_of(tape, tape->part_count);
        return true;
    }
    while (length < start_of(tape, tape->part_count)) {
        tape->part_count--;
    }
    if (length == 0) {
        close_file(tape);
    }
    return read_back(tape, start_of(tape, tape->part_count), length, &tape->tail, err);
}

bool zt_tape_play(struct zt_tape *tape, zt_part_visitor *visit, void *context, struct zt_error *err)
{
    for (size_t i = 0; i < tape->part_count; i++) {
        if (!zt_keep_going(err) ||
            !read_back(tape, start_of(tape, i), tape->ends[i], &tape->part, err) ||
            !visit(context, zt_buf_bytes(&tape->part), err)) {
            return false;
        }
    }
    return visit(context, zt_buf_bytes(&tape->tail), err);
}
