#include "parquet/packing.h"

#include "parquet/row.h"

/* Packed numbers come in groups, so a run can begin only between two. */
#define GROUP 8

#define BLOCK 128
#define MINIBLOCK 32
#define MOST_WIDTH 56

/* Packs from the lowest bit up. */
struct packer {
    uint8_t *at;
    uint64_t bits;
    unsigned held, width;
};

/* For exactly `count` numbers, which fill whole groups. */
static struct packer begin_packing(struct zt_buf *out, size_t count, unsigned width)
{
    size_t size = count / GROUP * width;
    struct packer packer = {zt_buf_reserve(out, size), .width = width};
    out->size += size;
    return packer;
}

static inline void pack(struct packer *packer, uint64_t number)
{
    packer->bits |= number << packer->held;
    for (packer->held += packer->width; packer->held >= 8; packer->held -= 8) {
        *packer->at++ = (uint8_t)packer->bits;
        packer->bits >>= 8;
    }
}

static void add_packed(struct zt_buf *out, const uint32_t *numbers, size_t count, unsigned width)
{
    size_t groups = (count + GROUP - 1) / GROUP;
    if (groups == 0) {
        return;
    }
    zt_write_varint(out, groups << 1 | 1);
    struct packer packer = begin_packing(out, groups * GROUP, width);
    for (size_t i = 0; i < groups * GROUP; i++) {
        pack(&packer, i < count ? numbers[i] : 0);
    }
}

void zt_runs_add(struct zt_buf *out, const uint32_t *numbers, size_t count, unsigned width)
{
    /* A shorter run would save less than its own header and the next one cost. */
    size_t shortest = ZT_MAX(GROUP, 32 / width);
    size_t written = 0;
    for (size_t at = 0; at < count;) {
        size_t end = at + 1;
        while (end < count && numbers[end] == numbers[at]) {
            end++;
        }
        if (end - at < shortest) {
            at += GROUP;
            continue;
        }
        add_packed(out, numbers + written, at - written, width);
        zt_write_varint(out, (end - at) << 1);
        zt_write_le(out, numbers[at], (width + 7) / 8);
        written = at = end;
    }
    add_packed(out, numbers + written, count - written, width);
}

/* The steps from `values[0]` to `values[count]`. Readers have erred on steps that overflow, so it
 * takes none that is near to that. */
static bool add_block(struct zt_buf *out, const struct zt_bytes *values, size_t count)
{
    int64_t limit = INT64_C(1) << (values->size == sizeof(int32_t) ? 30 : MOST_WIDTH - 1);
    int64_t steps[BLOCK] = {0};
    int64_t least = limit;
    int64_t last = zt_parquet_integer_of(values[0]);
    for (size_t i = 0; i < count; i++) {
        int64_t next = zt_parquet_integer_of(values[i + 1]);
        if (__builtin_sub_overflow(next, last, &steps[i]) || steps[i] >= limit ||
            steps[i] <= -limit) {
            return false;
        }
        least = ZT_MIN(least, steps[i]);
        last = next;
    }
    zt_write_signed(out, least);
    size_t widths = out->size;
    zt_write_le(out, 0, BLOCK / MINIBLOCK);
    for (size_t first = 0; first < count; first += MINIBLOCK) {
        uint64_t used = 0;
        for (size_t i = first; i < ZT_MIN(first + MINIBLOCK, count); i++) {
            steps[i] -= least;
            used |= (uint64_t)steps[i];
        }
        if (used) {
            struct packer packer =
                begin_packing(out, MINIBLOCK, 64 - (unsigned)__builtin_clzll(used));
            out->data[widths + first / MINIBLOCK] = (uint8_t)packer.width;
            for (size_t i = first; i < first + MINIBLOCK; i++) {
                pack(&packer, (uint64_t)steps[i]);
            }
        }
    }
    return true;
}

bool zt_deltas_add(struct zt_buf *out, const struct zt_bytes *values, size_t count)
{
    size_t most = out->size + count * values->size / 2;
    zt_write_varint(out, BLOCK);
    zt_write_varint(out, BLOCK / MINIBLOCK);
    zt_write_varint(out, count);
    zt_write_signed(out, zt_parquet_integer_of(values[0]));
    for (size_t at = 0; at + 1 < count && out->size <= most; at += BLOCK) {
        if (!add_block(out, values + at, ZT_MIN(BLOCK, count - 1 - at))) {
            return false;
        }
    }
    return out->size <= most;
}
