/* All in which the client libraries differ. A build has mysql.c, for libmysqlclient, or mariadb.c,
 * for MariaDB Connector/C. A failure is left in the handle. */
#ifndef ZT_SQL_LIBRARY_LIBRARY_H
#define ZT_SQL_LIBRARY_LIBRARY_H

#include <mysql.h>

#include "base/error.h"
#include "model/settings.h"

/* The type of an authentication plugin, which only libmysqlclient's mysql.h has a name for. */
#define ZT_LIBRARY_LOGIN_PLUGIN 2

void zt_library_init(void);

/* Logs in, with TLS as the mysql client would use it. `password` is never NULL. */
ZT_MUST_CHECK bool zt_library_connect(MYSQL *mysql, const struct zt_endpoint *endpoint,
                                      const char *password);
int zt_library_socket(MYSQL *mysql);

/* Whether one of the library's own error numbers means that the link is lost. */
bool zt_library_lost_link(unsigned code);

struct zt_library_dump {
    uint32_t server_id;
    const char *file;
    uint32_t offset;
    struct zt_bytes gtids; /* MySQL's set, in its wire form; empty to go by file */
};
ZT_MUST_CHECK bool zt_library_start_dump(MYSQL *mysql, const struct zt_library_dump *dump);
/* A status byte and an event, borrowed until the next call. Empty at the dump's end. */
ZT_MUST_CHECK bool zt_library_read_dump(MYSQL *mysql, struct zt_bytes *packet);

#endif
