/* What the daemon's threads tell each other. */
#ifndef ZT_DAEMON_ACTIVITY_H
#define ZT_DAEMON_ACTIVITY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct zt_activity {
    /* From the follower: */
    atomic_bool is_connected;
    atomic_uint_least64_t operations, late_commits;
    int export_now; /* an eventfd, written when there is something new that should not wait */

    /* The id of a table to repair. The follower sets `is_repaired`, and then clears this. */
    atomic_uint_least32_t repair_table;
    atomic_bool is_repaired;

    int closing; /* an eventfd, readable once the store is about to be closed */
};

#endif
