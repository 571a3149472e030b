/* Reaching a store from another process, whether or not a daemon has it open. */
#ifndef ZT_CONTROL_CLIENT_H
#define ZT_CONTROL_CLIENT_H

#include "store/store.h"

/* The store as it stands now, for reading. *is_running, unless it is NULL, says whether a `run`
 * has it open. Fails with ZT_NEEDS_FIX if there is no store. The caller closes the result. */
struct zt_store *zt_client_open_store(const char *folder, bool *is_running, struct zt_error *err);

/* Opens it for writing; or, if a daemon has it, waits for a turn at ZT_REQUEST_REMOVE, and gives
 * that connection. The caller closes whichever is not NULL or -1, also after a failure. */
ZT_MUST_CHECK bool zt_client_take_store(const char *folder, struct zt_store **store, int *daemon,
                                        struct zt_error *err);

/* Has the running daemon repair a table by a rescan, and waits for it. *is_running comes back
 * false, with no error, if no daemon answers. */
ZT_MUST_CHECK bool zt_client_repair(const char *folder, uint32_t table_id, bool *is_running,
                                    struct zt_error *err);

/* What only the running daemon knows of a mapping; {0} if none answers. */
struct zt_daemon_answer {
    bool is_unread;      /* it runs on a configuration without that mapping */
    const char *problem; /* in the arena; NULL if there is none */
};

struct zt_daemon_answer zt_client_ask_about(const char *folder, const struct zt_mapping *mapping,
                                            struct zt_arena *arena);

#endif
