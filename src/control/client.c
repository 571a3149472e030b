#include "control/client.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/stop.h"
#include "control/socket.h"

/* A writer does not answer while it starts or stops, and `import` never does. */
#define PATIENCE (60 * ZT_SECOND)
#define RETRY_PAUSE (ZT_SECOND / 20)

/* The open connection, or -1 if no daemon answered. */
static int ask(const char *folder, struct zt_request request, struct zt_reply *reply)
{
    int fd = zt_socket_connect(folder);
    if (fd >= 0 && (send(fd, &request, sizeof request, MSG_NOSIGNAL) != sizeof request ||
                    recv(fd, reply, sizeof *reply, 0) != sizeof *reply)) {
        close(fd);
        return -1;
    }
    reply->text[sizeof reply->text - 1] = '\0';
    return fd;
}

/* *store is NULL, with no error, if it is worth trying again. */
static bool open_checkpoint(const char *folder, struct zt_store **store, struct zt_error *err)
{
    struct zt_reply reply = {0};
    int fd = ask(folder, (struct zt_request){.kind = ZT_REQUEST_CHECKPOINT}, &reply);
    if (fd < 0) {
        return true;
    }
    bool ok = zt_reply_accept(&reply, err);
    if (ok) {
        *store = zt_store_open_checkpoint(folder, reply.text, err);
        /* A daemon that stops meanwhile hangs up, and takes its checkpoint along. */
        ok = *store || recv(fd, &reply, sizeof reply, MSG_DONTWAIT) == 0;
    }
    close(fd);
    return ok;
}

static bool check_exists(const char *folder, struct zt_error *err)
{
    return zt_store_exists(folder) ||
           ZT_FAIL(err, ZT_NEEDS_FIX,
                   "there is no store in %s that this user can read: start `ziptail run` first, "
                   "or check store.path",
                   folder);
}

static bool wait_for_writer(const char *folder, int64_t since, struct zt_error *err)
{
    return zt_monotonic_now() < since + PATIENCE
               ? zt_pause(RETRY_PAUSE, err)
               : ZT_FAIL(err, ZT_FAILED,
                         "another ziptail process is writing the store in %s and does not answer; "
                         "try again when it has finished",
                         folder);
}

struct zt_store *zt_client_open_store(const char *folder, bool *is_running, struct zt_error *err)
{
    int64_t since = zt_monotonic_now();
    struct zt_store *store = NULL;
    while (check_exists(folder, err) && zt_store_open_idle(folder, &store, err)) {
        if (is_running) {
            *is_running = !store;
        }
        if ((!store && !open_checkpoint(folder, &store, err)) || store ||
            !wait_for_writer(folder, since, err)) {
            break;
        }
    }
    return store;
}

bool zt_client_take_store(const char *folder, struct zt_store **store, int *daemon,
                          struct zt_error *err)
{
    int64_t since = zt_monotonic_now();
    *daemon = -1;
    while (check_exists(folder, err) && zt_store_open_idle(folder, store, err)) {
        if (*store) {
            zt_store_close(*store);
            *store = zt_store_open(folder, err);
            return *store;
        }
        struct zt_reply reply = {0};
        *daemon = ask(folder, (struct zt_request){.kind = ZT_REQUEST_REMOVE}, &reply);
        if (*daemon >= 0) {
            return zt_reply_accept(&reply, err);
        }
        if (!wait_for_writer(folder, since, err)) {
            break;
        }
    }
    return false;
}

bool zt_client_repair(const char *folder, uint32_t table_id, bool *is_running, struct zt_error *err)
{
    struct zt_reply reply = {0};
    int fd =
        ask(folder, (struct zt_request){.kind = ZT_REQUEST_REPAIR, .table_id = table_id}, &reply);
    *is_running = fd >= 0;
    if (fd < 0) {
        return true;
    }
    close(fd);
    return zt_reply_accept(&reply, err);
}

struct zt_daemon_answer zt_client_ask_about(const char *folder, const struct zt_mapping *mapping,
                                            struct zt_arena *arena)
{
    struct zt_request request = {.kind = ZT_REQUEST_PROBLEM};
    struct zt_reply reply = {0};
    snprintf(request.target, sizeof request.target, "%s", mapping->target);
    snprintf(request.database, sizeof request.database, "%s", mapping->source.database);
    snprintf(request.table, sizeof request.table, "%s", mapping->source.table);
    int fd = ask(folder, request, &reply);
    if (fd < 0) {
        return (struct zt_daemon_answer){0};
    }
    close(fd);
    return (struct zt_daemon_answer){
        reply.failure == ZT_INCOMPLETE,
        !reply.failure && reply.text[0] ? zt_arena_text(arena, reply.text) : NULL};
}
