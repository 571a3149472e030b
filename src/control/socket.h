/* The control socket in a store's folder. A connection carries one request and its reply. */
#ifndef ZT_CONTROL_SOCKET_H
#define ZT_CONTROL_SOCKET_H

#include <stdint.h>

#include "removal/removal.h"

/* Room for 64 characters. */
#define ZT_REQUEST_NAME_SIZE 260

enum zt_request_kind {
    ZT_REQUEST_CHECKPOINT = 1, /* it lasts until the connection is closed */
    ZT_REQUEST_REPAIR,
    /* Fails as ZT_INCOMPLETE if the daemon lacks the mapping. The reply is its problem, or "". */
    ZT_REQUEST_PROBLEM,
    /* After the reply, any number of orders may follow, each with a reply of its own. One of no
     * kind purges the store's files. */
    ZT_REQUEST_REMOVE,
};

/* Both travel as they lie in memory: the two ends are on one machine. An earlier release sends and
 * reads no names. */
struct zt_request {
    uint32_t kind;
    uint32_t table_id;
    char target[ZT_REQUEST_NAME_SIZE], database[ZT_REQUEST_NAME_SIZE], table[ZT_REQUEST_NAME_SIZE];
};

struct zt_reply {
    uint32_t failure; /* an enum zt_failure, or 0 */
    char text[2048];  /* the error, or the checkpoint's name */
};

/* Each returns a descriptor, which the caller closes, or -1. Only the process that has the store
 * open for writing may listen. */
int zt_socket_listen(const char *folder, struct zt_error *err);
int zt_socket_connect(const char *folder);
void zt_socket_remove(const char *folder);

void zt_socket_reply(int connection, enum zt_failure failure, const char *text);
/* Fails as the reply says. */
ZT_MUST_CHECK bool zt_reply_accept(struct zt_reply *reply, struct zt_error *err);

/* Each is false if the other end has gone. The order that is received lives in `arena`. */
ZT_MUST_CHECK bool zt_socket_send_order(int connection, const struct zt_order *order);
ZT_MUST_CHECK bool zt_socket_receive_order(int connection, struct zt_arena *arena,
                                           struct zt_order *order);

#endif
