#include "control/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/buffer.h"

#define SOCKET_NAME "control.sock"
#define PACKET_BYTES (32 * ZT_KIB)

/* The details follow, in packets. */
struct order_head {
    uint64_t kind, details_size;
    char database[ZT_REQUEST_NAME_SIZE], table[ZT_REQUEST_NAME_SIZE];
};

/* An address holds only 107 bytes, so it names the folder by a descriptor. */
static int attach(const char *folder, bool is_listener)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int directory = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0) {
        return -1;
    }
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_NAME, directory);
    const struct sockaddr *generic = (const struct sockaddr *)&address;
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    bool ok = fd >= 0 &&
              (is_listener ? bind(fd, generic, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0
                           : connect(fd, generic, sizeof address) == 0);
    int cause = errno;
    close(directory);
    if (!ok && fd >= 0) {
        close(fd);
    }
    errno = cause;
    return ok ? fd : -1;
}

int zt_socket_listen(const char *folder, struct zt_error *err)
{
    zt_socket_remove(folder);
    int fd = attach(folder, true);
    if (fd < 0) {
        zt_error_set(err, errno == ENOSPC ? ZT_DISK_FULL : ZT_FAILED,
                     "cannot create %s/" SOCKET_NAME ": %s", folder, strerror(errno));
    }
    return fd;
}

int zt_socket_connect(const char *folder)
{
    return attach(folder, false);
}

void zt_socket_remove(const char *folder)
{
    ZT_LOCAL_BUF(path);
    zt_buf_printf(&path, "%s/" SOCKET_NAME, folder);
    unlink(zt_buf_text(&path));
}

void zt_socket_reply(int connection, enum zt_failure failure, const char *text)
{
    struct zt_reply answer = {.failure = failure};
    snprintf(answer.text, sizeof answer.text, "%s", text);
    send(connection, &answer, sizeof answer, MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool zt_reply_accept(struct zt_reply *reply, struct zt_error *err)
{
    reply->text[sizeof reply->text - 1] = '\0';
    return reply->failure == 0 || ZT_FAIL(err, (enum zt_failure)reply->failure, "%s", reply->text);
}

bool zt_socket_send_order(int connection, const struct zt_order *order)
{
    struct order_head head = {.kind = order->kind, .details_size = order->details.size};
    snprintf(head.database, sizeof head.database, "%s", order->database);
    snprintf(head.table, sizeof head.table, "%s", order->table);
    bool ok = send(connection, &head, sizeof head, MSG_NOSIGNAL) > 0;
    for (size_t at = 0; ok && at < order->details.size; at += PACKET_BYTES) {
        ok = send(connection, order->details.data + at,
                  ZT_MIN(PACKET_BYTES, order->details.size - at), MSG_NOSIGNAL) > 0;
    }
    return ok;
}

bool zt_socket_receive_order(int connection, struct zt_arena *arena, struct zt_order *order)
{
    struct order_head head;
    if (recv(connection, &head, sizeof head, 0) != sizeof head) {
        return false;
    }
    uint8_t *details = zt_arena_alloc(arena, head.details_size + 1, 1);
    *order = (struct zt_order){(enum zt_order_kind)head.kind,
                               zt_arena_copy(arena, head.database, sizeof head.database),
                               zt_arena_copy(arena, head.table, sizeof head.table),
                               {details, head.details_size}};
    for (size_t at = 0; at < head.details_size; at += PACKET_BYTES) {
        size_t size = ZT_MIN(PACKET_BYTES, head.details_size - at);
        if (recv(connection, details + at, size, 0) != (ssize_t)size) {
            return false;
        }
    }
    return true;
}
