#include "daemon/service/purger.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/queue.h"
#include "base/stop.h"
#include "base/thread.h"
#include "control/socket.h"
#include "store/purge.h"
#include "store/view.h"

#define POLL_MS 20
#define WAITING_BYTES ZT_MIB /* more than a process has descriptors for, so a put never waits */
/* So that the removals of many tables share one purge. */
#define PURGE_EVERY (5 * ZT_SECOND)
#define RETRY_AFTER (60 * ZT_SECOND)
#define LONGEST_DISCONNECTION (15 * ZT_SECOND)

struct zt_purger {
    struct zt_store *store;
    struct zt_activity *activity;
    pthread_t thread;
    atomic_bool is_stopping;
    struct zt_queue *waiting; /* connections, as int */
    struct zt_inbox inbox;
};

static bool is_readable(int connection, int milliseconds)
{
    return poll(&(struct pollfd){connection, POLLIN, 0}, 1, milliseconds) > 0;
}

/* A command is silent until it has its reply. */
static bool is_awaited(void *connection)
{
    return !is_readable(*(int *)connection, 0);
}

static bool has_no_command(void *context)
{
    struct zt_purger *purger = context;
    return zt_inbox_is_empty(&purger->inbox) && !zt_queue_await(purger->waiting, 1, 0);
}

static bool check_table(struct zt_purger *purger, const struct zt_order *order,
                        struct zt_error *err)
{
    struct zt_view *view = zt_view_open(purger->store, err);
    bool ok = view && (zt_store_find_table(zt_view_state(view), order->database, order->table) ||
                       ZT_FAIL(err, ZT_FAILED, "the store has no history of %s.%s", order->database,
                               order->table));
    zt_view_close(view);
    return ok;
}

static bool pass_on(struct zt_purger *purger, int connection, const struct zt_order *order,
                    struct zt_error *err)
{
    struct zt_orders *orders = &purger->activity->orders;
    if (!check_table(purger, order, err)) {
        return false;
    }
    zt_orders_post(orders, order);
    for (int64_t connected_at = zt_monotonic_now(); !zt_orders_take_answer(orders, err);) {
        int64_t now = zt_monotonic_now();
        if (atomic_load(&purger->activity->phase) == ZT_PHASE_CONNECTED) {
            connected_at = now;
        }
        if (now - connected_at > LONGEST_DISCONNECTION && zt_orders_withdraw(orders)) {
            return ZT_FAIL(err, ZT_FAILED,
                           "the daemon has lost the source, and works on no table meanwhile: try "
                           "again when it is back, or stop the daemon first");
        }
        if ((zt_stop_requested() || !is_awaited(&connection)) && zt_orders_withdraw(orders)) {
            return ZT_FAIL(err, ZT_STOPPED, "it was withdrawn");
        }
        poll(NULL, 0, POLL_MS);
    }
    return !err->kind;
}

/* False once the command has gone. */
static bool serve_request(struct zt_purger *purger, int connection)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_order order;
    struct zt_error err;
    while (!is_readable(connection, POLL_MS)) {
        if (zt_stop_requested()) {
            return false;
        }
    }
    if (!zt_socket_receive_order(connection, &arena, &order)) {
        return false;
    }
    bool ok = order.kind == ZT_ORDER_NONE
                  ? zt_store_purge(purger->store, is_awaited, &connection, &err)
                  : pass_on(purger, connection, &order, &err);
    if (!ok && (err.kind == ZT_STOPPED || zt_stop_requested())) {
        return false;
    }
    zt_socket_reply(connection, ok ? 0 : err.kind, ok ? "" : err.message);
    return true;
}

/* -1 if none comes before the deadline. */
static int next_connection(struct zt_purger *purger, int64_t deadline)
{
    int connection = -1;
    struct zt_error unused;
    bool has_any = !zt_inbox_is_empty(&purger->inbox) ||
                   zt_queue_await(purger->waiting, 1, ZT_MAX(deadline - zt_monotonic_now(), 0));
    return has_any && zt_queue_take_item(purger->waiting, &purger->inbox, &connection,
                                         sizeof connection, &unused) == ZT_STEP_ITEM
               ? connection
               : -1;
}

static void *work(void *context)
{
    struct zt_purger *purger = context;
    zt_stop_also_on(&purger->is_stopping);
    for (int64_t purge_at = zt_monotonic_now() + PURGE_EVERY; !zt_stop_requested();) {
        ZT_SCOPED(zt_file_close) int connection = next_connection(purger, purge_at);
        if (connection >= 0) {
            zt_socket_reply(connection, 0, "");
            while (serve_request(purger, connection)) {
            }
        } else if (zt_monotonic_now() >= purge_at) {
            struct zt_error err;
            bool ok = zt_store_purge(purger->store, has_no_command, purger, &err) ||
                      err.kind == ZT_STOPPED || zt_stop_requested();
            if (!ok) {
                zt_log_error("removed history is still in the store's files: %s", err.message);
            }
            purge_at = zt_monotonic_now() + (ok ? PURGE_EVERY : RETRY_AFTER);
        }
    }
    return NULL;
}

struct zt_purger *zt_purger_start(struct zt_store *store, struct zt_activity *activity)
{
    struct zt_purger *purger = zt_alloc(1, sizeof *purger);
    purger->store = store;
    purger->activity = activity;
    purger->waiting = zt_queue_new(WAITING_BYTES);
    purger->thread = zt_thread_start("purge", work, purger);
    return purger;
}

void zt_purger_serve(struct zt_purger *purger, int connection)
{
    struct zt_error unused;
    if (!zt_queue_put(purger->waiting, zt_bytes_of(&connection, sizeof connection), &unused)) {
        close(connection);
    }
}

void zt_purger_stop(struct zt_purger *purger)
{
    atomic_store(&purger->is_stopping, true);
    zt_queue_close(purger->waiting, NULL);
    zt_store_interrupt_purges(purger->store, true);
    pthread_join(purger->thread, NULL);
    for (int connection; (connection = next_connection(purger, 0)) >= 0;) {
        close(connection);
    }
    zt_store_interrupt_purges(purger->store, false);
    zt_inbox_free(&purger->inbox);
    zt_queue_free(purger->waiting);
    free(purger);
}
