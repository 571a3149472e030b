#include "model/position.h"

void zt_position_free(struct zt_position *position)
{
    zt_gtid_set_free(&position->gtids);
}

void zt_position_copy(struct zt_position *to, const struct zt_position *from)
{
    struct zt_gtid_set gtids = to->gtids;
    zt_gtid_set_copy(&gtids, &from->gtids);
    *to = *from;
    to->gtids = gtids;
}

void zt_position_add_text(struct zt_buf *out, const struct zt_position *position)
{
    size_t start = out->size;
    zt_gtid_set_add_text(out, &position->gtids);
    if (out->size == start && position->place.file[0]) {
        zt_buf_printf(out, "%s:%llu", position->place.file,
                      (unsigned long long)position->place.offset);
    }
}

int zt_log_place_compare(const struct zt_log_place *a, const struct zt_log_place *b)
{
    /* The number after the dot grows a digit past 999999. */
    size_t a_size = strlen(a->file);
    size_t b_size = strlen(b->file);
    int order = a_size == b_size ? strcmp(a->file, b->file) : (a_size < b_size ? -1 : 1);
    return order ? order : (a->offset > b->offset) - (a->offset < b->offset);
}

bool zt_position_reached(const struct zt_position *position, const struct zt_position *goal)
{
    bool is_at_place = zt_log_place_compare(&position->place, &goal->place) >= 0;
    if (!position->has_gtids || !goal->has_gtids) {
        return is_at_place;
    }
    /* GTIDs alone can say so too early: MariaDB's numbers may go down, and MySQL may have logged
     * transactions without any for a while. */
    bool is_same_log = goal->server[0] && strcmp(position->server, goal->server) == 0;
    return zt_gtid_set_covers(&position->gtids, &goal->gtids) && (is_at_place || !is_same_log);
}
