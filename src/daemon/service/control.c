#include "daemon/service/control.h"

#include <poll.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/stop.h"
#include "control/socket.h"
#include "daemon/service/purger.h"
#include "sql/connection.h"

#define MAX_CLIENTS 64
#define REPAIR_POLL_MS 100

enum {
    CLOSING,
    STOP,
    LISTENER,
    FIRST_CLIENT
};

struct client {
    struct zt_buf checkpoint;
    uint32_t repair_table;
    bool is_posted; /* the follower has the repair */
};

struct server {
    struct zt_store *store;
    struct zt_activity *activity;
    struct zt_purger *purger;
    struct pollfd events[FIRST_CLIENT + MAX_CLIENTS];
    struct client clients[FIRST_CLIENT + MAX_CLIENTS]; /* by the same index */
    size_t count;
};

static void hang_up(struct server *server, size_t index)
{
    struct client *client = &server->clients[index];
    zt_file_close(&server->events[index].fd);
    if (client->checkpoint.size > 0) {
        zt_store_remove_checkpoint(server->store, zt_buf_text(&client->checkpoint));
    }
    zt_buf_free(&client->checkpoint);
    server->count--;
    server->events[index] = server->events[server->count];
    *client = server->clients[server->count];
}

static void tell_problem(struct zt_activity *activity, int fd, struct zt_request *request)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_mapping_report report;
    request->target[sizeof request->target - 1] = '\0';
    request->database[sizeof request->database - 1] = '\0';
    request->table[sizeof request->table - 1] = '\0';
    struct zt_mapping mapping = {.source = {.database = request->database, .table = request->table},
                                 .target = request->target};
    bool is_known = zt_activity_report_mapping(activity, &mapping, &arena, &report);
    zt_socket_reply(fd, is_known ? 0 : ZT_INCOMPLETE,
                    is_known && report.problem ? report.problem : "");
}

static void serve(struct server *server, size_t index)
{
    struct client *client = &server->clients[index];
    int fd = server->events[index].fd;
    struct zt_request request = {0};
    struct zt_error err;
    if (recv(fd, &request, sizeof request, MSG_DONTWAIT) <
            (ssize_t)offsetof(struct zt_request, target) ||
        client->checkpoint.size > 0 || client->repair_table != 0) {
        hang_up(server, index);
    } else if (request.kind == ZT_REQUEST_REPAIR && request.table_id != 0) {
        client->repair_table = request.table_id;
    } else if (request.kind == ZT_REQUEST_PROBLEM) {
        tell_problem(server->activity, fd, &request);
    } else if (request.kind == ZT_REQUEST_REMOVE) {
        zt_purger_serve(server->purger, fd);
        server->events[index].fd = -1;
        hang_up(server, index);
    } else if (request.kind != ZT_REQUEST_CHECKPOINT) {
        zt_socket_reply(fd, ZT_FAILED, "the daemon is of another version: restart it");
    } else if (zt_store_checkpoint(server->store, &client->checkpoint, &err)) {
        zt_socket_reply(fd, 0, zt_buf_text(&client->checkpoint));
    } else {
        client->checkpoint.size = 0;
        zt_socket_reply(fd, err.kind, err.message);
    }
}

/* The follower takes one repair at a time. True while any is outstanding. */
static bool tend_repairs(struct server *server)
{
    struct zt_activity *activity = server->activity;
    struct client *waiting = NULL;
    if (atomic_load(&activity->repair_table) != 0) {
        return true;
    }
    for (size_t i = FIRST_CLIENT; i < server->count; i++) {
        struct client *client = &server->clients[i];
        if (client->is_posted) {
            zt_socket_reply(server->events[i].fd,
                            atomic_load(&activity->is_repaired) ? 0 : ZT_NEEDS_FIX,
                            "the daemon does not follow that table: `ziptail status` says why");
            *client = (struct client){0};
        } else if (client->repair_table != 0) {
            waiting = client;
        }
    }
    if (waiting) {
        waiting->is_posted = true;
        atomic_store(&activity->repair_table, waiting->repair_table);
    }
    return waiting;
}

void zt_control_serve(int listener, struct zt_store *store, struct zt_activity *activity)
{
    struct server server = {
        .store = store,
        .activity = activity,
        .purger = zt_purger_start(store, activity),
        .events = {{activity->closing, POLLIN, 0},
                   {zt_stop_fd(), POLLIN, 0},
                   {listener, POLLIN, 0}},
        .count = FIRST_CLIENT,
    };
    while (!server.events[CLOSING].revents) {
        server.events[LISTENER].events = server.count < ZT_COUNT(server.events) ? POLLIN : 0;
        if (poll(server.events, server.count, tend_repairs(&server) ? REPAIR_POLL_MS : -1) <= 0) {
            continue;
        }
        if (server.events[STOP].revents) {
            server.events[STOP].fd = -1;
            zt_sql_interrupt_all();
        }
        for (size_t i = server.count; i > FIRST_CLIENT; i--) {
            if (server.events[i - 1].revents) {
                serve(&server, i - 1);
            }
        }
        int fd = server.events[LISTENER].revents ? accept4(listener, NULL, NULL, SOCK_CLOEXEC) : -1;
        if (fd >= 0) {
            server.clients[server.count] = (struct client){0};
            server.events[server.count++] = (struct pollfd){fd, POLLIN, 0};
        }
    }
    while (server.count > FIRST_CLIENT) {
        hang_up(&server, server.count - 1);
    }
    zt_purger_stop(server.purger);
}
