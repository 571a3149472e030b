/* A record holds consecutive sequences, and is named by its last. There may be holes between
 * records. */
#include "store/labels.h"

#include <stdlib.h>
#include <strings.h>

#include "store/handle.h"
#include "store/records.h"

struct zt_labels {
    struct zt_db *db;
    struct zt_range *range;
    struct zt_reader unread; /* of the record that the range stands on */
    uint64_t next, last;     /* the sequences in that; none if `last` is 0 */
    struct zt_buf label;     /* the one before them */
};

struct zt_labels *zt_labels_open(struct zt_view *view)
{
    struct zt_labels *labels = zt_alloc(1, sizeof *labels);
    labels->db = view->db;
    labels->range = zt_range_open(view->db, ZT_NAME(zt_family_name(ZT_LABELS + 1)));
    return labels;
}

void zt_labels_close(struct zt_labels *labels)
{
    zt_range_close(&labels->range);
    zt_buf_free(&labels->label);
    free(labels);
}

/* Moves to the first record that ends at `sequence` or later. */
static enum zt_step seek(struct zt_labels *labels, uint64_t sequence, struct zt_error *err)
{
    struct zt_record record;
    labels->last = 0;
    zt_range_seek(labels->range, ZT_NAME(zt_labels_name(sequence)));
    enum zt_step step = zt_range_peek(labels->range, &record, err);
    if (step == ZT_STEP_ITEM) {
        struct zt_reader name = zt_reader_of(record.key);
        zt_read_byte(&name);
        labels->last = zt_read_be(&name, sizeof labels->last);
        labels->unread = zt_reader_of(record.value);
        labels->next = zt_read_varint(&labels->unread);
        labels->label.size = 0;
    }
    return step;
}

bool zt_labels_add(struct zt_labels *labels, uint64_t sequence, struct zt_buf *out,
                   struct zt_error *err)
{
    if (sequence == 0) {
        return true;
    }
    if (sequence < labels->next || sequence > labels->last) {
        enum zt_step step = seek(labels, sequence, err);
        if (step != ZT_STEP_ITEM || sequence < labels->next) {
            return step != ZT_STEP_ERROR;
        }
    }
    for (; labels->next <= sequence; labels->next++) {
        if (zt_list_read(&labels->unread, &labels->label) != ZT_STEP_ITEM) {
            return zt_db_bad_record(labels->db, "a transaction's label", err);
        }
    }
    zt_buf_add_bytes(out, zt_buf_bytes(&labels->label));
    return true;
}

/* Neighbours differ in their last digit, so that is looked at first. */
static bool is_same_label(struct zt_bytes a, struct zt_bytes b)
{
    return a.size == b.size && a.size > 0 && a.data[a.size - 1] == b.data[a.size - 1] &&
           strncasecmp((const char *)a.data, (const char *)b.data, a.size) == 0;
}

bool zt_labels_find(struct zt_view *view, struct zt_arena *arena, struct zt_labelled *wanted,
                    size_t count, struct zt_error *err)
{
    struct zt_labels *labels = zt_labels_open(view);
    enum zt_step step = count > 0 ? seek(labels, 1, err) : ZT_STEP_END;
    for (; step == ZT_STEP_ITEM; step = seek(labels, labels->last + 1, err)) {
        for (; labels->next <= labels->last; labels->next++) {
            if (zt_list_read(&labels->unread, &labels->label) != ZT_STEP_ITEM) {
                zt_labels_close(labels);
                return zt_db_bad_record(view->db, "a transaction's label", err);
            }
            for (size_t i = 0; i < count; i++) {
                if (is_same_label(wanted[i].label, zt_buf_bytes(&labels->label))) {
                    *ZT_APPEND(arena, wanted[i].sequences, wanted[i].count) = labels->next;
                }
            }
        }
    }
    zt_labels_close(labels);
    return step == ZT_STEP_END;
}
