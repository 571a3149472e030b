#include "model/gtid.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/wire.h"

#define TAGGED_FORMAT UINT64_C(1)

/* The numbers from `first` to `last.number`. A set's ranges are in order, and never touch.
 * MariaDB has one range for each domain, from 1. */
struct zt_gtid_range {
    uint64_t first;
    struct zt_gtid last;
};

/* Orders the series within which numbers count. */
static int compare_series(const struct zt_gtid *a, const struct zt_gtid *b)
{
    if (a->is_mariadb != b->is_mariadb) {
        return a->is_mariadb ? 1 : -1;
    }
    if (a->is_mariadb) {
        return (a->domain > b->domain) - (a->domain < b->domain);
    }
    int order = memcmp(a->uuid, b->uuid, sizeof a->uuid);
    return order ? order : strcmp(a->tag, b->tag);
}

static int compare_ranges(const void *left, const void *right)
{
    const struct zt_gtid_range *a = left;
    const struct zt_gtid_range *b = right;
    int order = compare_series(&a->last, &b->last);
    return order ? order : (a->first > b->first) - (a->first < b->first);
}

static void add_uuid(struct zt_buf *out, const struct zt_gtid *gtid)
{
    static const uint8_t starts[] = {0, 4, 6, 8, 10, sizeof gtid->uuid};
    for (size_t i = 0; i + 1 < ZT_COUNT(starts); i++) {
        zt_buf_add(out, "-", i > 0);
        zt_buf_add_hex(out, zt_bytes_of(gtid->uuid + starts[i], starts[i + 1] - starts[i]));
    }
}

static void add_tag(struct zt_buf *out, const struct zt_gtid *gtid)
{
    zt_buf_add(out, ":", gtid->tag[0] != 0);
    zt_buf_add_text(out, gtid->tag);
}

void zt_gtid_add_text(struct zt_buf *out, const struct zt_gtid *gtid)
{
    if (gtid->is_mariadb) {
        zt_buf_add_digits(out, gtid->domain, 1);
        zt_buf_add_byte(out, '-');
        zt_buf_add_digits(out, gtid->server_id, 1);
        zt_buf_add_byte(out, '-');
    } else {
        add_uuid(out, gtid);
        add_tag(out, gtid);
        zt_buf_add_byte(out, ':');
    }
    zt_buf_add_digits(out, gtid->number, 1);
}

bool zt_gtid_take_tag(struct zt_gtid *gtid, struct zt_bytes tag)
{
    memset(gtid->tag, 0, sizeof gtid->tag);
    if (tag.size >= sizeof gtid->tag) {
        return false;
    }
    for (size_t i = 0; i < tag.size; i++) {
        if (tag.data[i] != '_' && !(i == 0 ? isalpha(tag.data[i]) : isalnum(tag.data[i]))) {
            return false;
        }
        gtid->tag[i] = (char)tolower(tag.data[i]);
    }
    return true;
}

void zt_gtid_set_free(struct zt_gtid_set *set)
{
    free(set->ranges);
    *set = (struct zt_gtid_set){0};
}

static void reserve(struct zt_gtid_set *set, size_t count)
{
    if (count > set->capacity) {
        set->capacity = count * 2;
        set->ranges = zt_realloc(set->ranges, set->capacity, sizeof *set->ranges);
    }
}

void zt_gtid_set_copy(struct zt_gtid_set *to, const struct zt_gtid_set *from)
{
    reserve(to, from->count);
    for (size_t i = 0; i < from->count; i++) {
        to->ranges[i] = from->ranges[i];
    }
    to->count = from->count;
}

static void insert_range(struct zt_gtid_set *set, size_t at, uint64_t first,
                         const struct zt_gtid *last)
{
    reserve(set, set->count + 1);
    memmove(set->ranges + at + 1, set->ranges + at, (set->count - at) * sizeof *set->ranges);
    set->ranges[at] = (struct zt_gtid_range){first, *last};
    set->count++;
}

/* The text up to the next separator, without the space around it. */
static struct zt_bytes next_part(struct zt_reader *in, char separator)
{
    const uint8_t *end = in->left ? memchr(in->at, separator, in->left) : NULL;
    struct zt_bytes part = zt_read_bytes(in, end ? (size_t)(end - in->at) : in->left);
    zt_read_bytes(in, end != NULL);
    while (part.size > 0 && isspace(part.data[0])) {
        part = zt_bytes_of(part.data + 1, part.size - 1);
    }
    while (part.size > 0 && isspace(part.data[part.size - 1])) {
        part.size--;
    }
    return part;
}

static bool parse_domain(struct zt_gtid_set *set, struct zt_bytes text)
{
    struct zt_reader in = zt_reader_of(text);
    uint64_t domain = 0;
    uint64_t server_id = 0;
    struct zt_gtid gtid = {.is_mariadb = true};
    if (!zt_text_to_number(next_part(&in, '-'), &domain) || domain > UINT32_MAX ||
        !zt_text_to_number(next_part(&in, '-'), &server_id) || server_id > UINT32_MAX ||
        !zt_text_to_number(zt_read_rest(&in), &gtid.number)) {
        return false;
    }
    gtid.domain = (uint32_t)domain;
    gtid.server_id = (uint32_t)server_id;
    if (gtid.number > 0) {
        insert_range(set, set->count, 1, &gtid);
    }
    return true;
}

static bool parse_uuid(struct zt_gtid *gtid, struct zt_bytes text)
{
    ZT_LOCAL_BUF(uuid);
    for (struct zt_reader in = zt_reader_of(text); in.left > 0;) {
        if (!zt_buf_add_unhex(&uuid, next_part(&in, '-'))) {
            return false;
        }
    }
    if (uuid.size != sizeof gtid->uuid) {
        return false;
    }
    memcpy(gtid->uuid, uuid.data, uuid.size);
    return true;
}

static bool parse_range(struct zt_gtid_set *set, struct zt_gtid *gtid, struct zt_bytes text)
{
    struct zt_reader in = zt_reader_of(text);
    struct zt_bytes from = next_part(&in, '-');
    struct zt_bytes to = from.size == text.size ? from : zt_read_rest(&in);
    uint64_t first = 0;
    if (!zt_text_to_number(from, &first) || !zt_text_to_number(to, &gtid->number) || first == 0 ||
        first > gtid->number || gtid->number > INT64_MAX) {
        return false;
    }
    insert_range(set, set->count, first, gtid);
    return true;
}

/* "uuid:1-5:7:tag:1". A tag holds for the ranges after it. */
static bool parse_server(struct zt_gtid_set *set, struct zt_bytes text)
{
    struct zt_reader in = zt_reader_of(text);
    struct zt_gtid gtid = {0};
    bool is_valid = parse_uuid(&gtid, next_part(&in, ':'));
    bool ends_in_range = false;
    while (is_valid && in.left > 0) {
        struct zt_bytes part = next_part(&in, ':');
        ends_in_range = part.size == 0 || isdigit(part.data[0]);
        is_valid = ends_in_range ? parse_range(set, &gtid, part) : zt_gtid_take_tag(&gtid, part);
    }
    return is_valid && ends_in_range;
}

static void put_in_order(struct zt_gtid_set *set)
{
    if (set->count == 0) {
        return;
    }
    qsort(set->ranges, set->count, sizeof *set->ranges, compare_ranges);
    struct zt_gtid_range *kept = set->ranges;
    for (const struct zt_gtid_range *next = kept + 1; next < set->ranges + set->count; next++) {
        if (compare_series(&kept->last, &next->last) != 0 || next->first - 1 > kept->last.number) {
            *++kept = *next;
        } else if (next->last.number > kept->last.number) {
            kept->last = next->last;
        }
    }
    set->count = (size_t)(kept - set->ranges) + 1;
}

bool zt_gtid_set_parse(struct zt_gtid_set *set, const char *text, struct zt_error *err)
{
    set->count = 0;
    bool is_mysql = strchr(text, ':') != NULL;
    for (struct zt_reader in = zt_reader_of(zt_bytes_text(text)); in.left > 0;) {
        struct zt_bytes part = next_part(&in, ',');
        if (part.size > 0 && !(is_mysql ? parse_server(set, part) : parse_domain(set, part))) {
            set->count = 0;
            ZT_LOCAL_BUF(shown);
            zt_text_add_printable(&shown, zt_bytes_of(part.data, ZT_MIN(part.size, 200)));
            return ZT_FAIL(err, ZT_FAILED, "'%s' is not a set of GTIDs", zt_buf_text(&shown));
        }
    }
    put_in_order(set);
    return true;
}

void zt_gtid_set_add_text(struct zt_buf *out, const struct zt_gtid_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        const struct zt_gtid *last = &set->ranges[i].last;
        const struct zt_gtid *before = i > 0 ? &set->ranges[i - 1].last : NULL;
        bool is_same_server =
            before && !last->is_mariadb && memcmp(before->uuid, last->uuid, sizeof last->uuid) == 0;
        zt_buf_add(out, ",", before && !is_same_server);
        if (last->is_mariadb) {
            zt_gtid_add_text(out, last);
            continue;
        }
        if (!is_same_server) {
            add_uuid(out, last);
        }
        if (!is_same_server || strcmp(before->tag, last->tag) != 0) {
            add_tag(out, last);
        }
        zt_buf_add_byte(out, ':');
        if (set->ranges[i].first < last->number) {
            zt_buf_add_digits(out, set->ranges[i].first, 1);
            zt_buf_add_byte(out, '-');
        }
        zt_buf_add_digits(out, last->number, 1);
    }
}

/* Where the ranges of the series that starts at `at` end. */
static size_t series_end(const struct zt_gtid_set *set, size_t at)
{
    size_t end = at + 1;
    while (end < set->count && compare_series(&set->ranges[at].last, &set->ranges[end].last) == 0) {
        end++;
    }
    return end;
}

void zt_gtid_set_add_wire(struct zt_buf *out, const struct zt_gtid_set *set)
{
    uint64_t series = 0;
    bool has_tags = false;
    for (size_t i = 0; i < set->count; i = series_end(set, i)) {
        series++;
        has_tags |= set->ranges[i].last.tag[0] != 0;
    }
    /* Servers before 8.3 know only the form without tags. */
    zt_write_le(out, has_tags ? TAGGED_FORMAT << 56 | series << 8 | TAGGED_FORMAT : series, 8);
    for (size_t i = 0; i < set->count;) {
        const struct zt_gtid *gtid = &set->ranges[i].last;
        size_t end = series_end(set, i);
        zt_buf_add(out, gtid->uuid, sizeof gtid->uuid);
        if (has_tags) {
            zt_buf_add_byte(out, (uint8_t)(strlen(gtid->tag) << 1)); /* a clear low bit: one byte */
            zt_buf_add_text(out, gtid->tag);
        }
        zt_write_le(out, end - i, 8);
        for (; i < end; i++) {
            zt_write_le(out, set->ranges[i].first, 8);
            zt_write_le(out, set->ranges[i].last.number + 1, 8);
        }
    }
}

/* The first range that lies after the GTID. The one before it may hold or precede the GTID. */
static size_t find_after(const struct zt_gtid_set *set, const struct zt_gtid *gtid)
{
    size_t low = 0;
    for (size_t high = set->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = compare_series(&set->ranges[middle].last, gtid);
        if (order < 0 || (order == 0 && set->ranges[middle].first <= gtid->number)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* NULL if there is no such range, or it is of another series. */
static struct zt_gtid_range *range_of_series(const struct zt_gtid_set *set, size_t at,
                                             const struct zt_gtid *gtid)
{
    bool is_there = at < set->count && compare_series(&set->ranges[at].last, gtid) == 0;
    return is_there ? &set->ranges[at] : NULL;
}

void zt_gtid_set_insert(struct zt_gtid_set *set, const struct zt_gtid *gtid)
{
    if (gtid->number == 0) {
        return;
    }
    size_t at = find_after(set, gtid);
    struct zt_gtid_range *before = range_of_series(set, at - 1, gtid);
    if (gtid->is_mariadb) {
        /* Even a lower number: outside gtid_strict_mode they may go down. */
        if (before) {
            before->last = *gtid;
        } else {
            insert_range(set, at, 1, gtid);
        }
        return;
    }
    if (before && gtid->number <= before->last.number) {
        return;
    }
    struct zt_gtid_range *after = range_of_series(set, at, gtid);
    bool joins_before = before && before->last.number + 1 == gtid->number;
    bool joins_after = after && after->first - 1 == gtid->number;
    if (joins_before && joins_after) {
        after->first = before->first;
        memmove(before, after, (set->count - at) * sizeof *after);
        set->count--;
    } else if (joins_before) {
        before->last.number++;
    } else if (joins_after) {
        after->first--;
    } else {
        insert_range(set, at, gtid->number, gtid);
    }
}

static bool holds_range(const struct zt_gtid_set *set, uint64_t first, const struct zt_gtid *last)
{
    const struct zt_gtid_range *range = range_of_series(set, find_after(set, last) - 1, last);
    return range && range->first <= first && last->number <= range->last.number;
}

bool zt_gtid_set_contains(const struct zt_gtid_set *set, const struct zt_gtid *gtid)
{
    return holds_range(set, gtid->number, gtid);
}

bool zt_gtid_set_covers(const struct zt_gtid_set *set, const struct zt_gtid_set *part)
{
    for (size_t i = 0; i < part->count; i++) {
        if (!holds_range(set, part->ranges[i].first, &part->ranges[i].last)) {
            return false;
        }
    }
    return true;
}
