/* Nothing interrupts the library's blocking call, so it gets a thread, which a process that is
 * ending can leave behind. */
#include "sql/login.h"

#include <stdlib.h>
#include <time.h>

#include "base/memory.h"
#include "base/stop.h"
#include "base/thread.h"

/* Each library loads a plugin at its first use, and fails all but one of the threads that then want
 * it at once. One that is not installed is missed only by the accounts that need it. */
void zt_sql_load_login_plugins(void)
{
    static const char *const names[] = {"mysql_native_password", "caching_sha2_password",
                                        "sha256_password", "client_ed25519"};
    MYSQL *mysql = mysql_init(NULL);
    for (size_t i = 0; i < ZT_COUNT(names); i++) {
        mysql_client_find_plugin(mysql, names[i], ZT_LIBRARY_LOGIN_PLUGIN);
    }
    mysql_close(mysql);
}

/* It owns copies of the texts, since it may outlive the settings. */
struct attempt {
    MYSQL *mysql;
    const struct zt_endpoint *endpoint;
    struct zt_arena arena;
};

static struct attempt *new_attempt(MYSQL *mysql, const struct zt_endpoint *endpoint)
{
    struct attempt *attempt = zt_alloc(1, sizeof *attempt);
    attempt->mysql = mysql;
    attempt->endpoint = zt_endpoint_copy(&attempt->arena, endpoint);
    return attempt;
}

static void *connect_and_free(void *context)
{
    struct attempt *attempt = context;
    MYSQL *mysql = attempt->mysql;
    const char *password = attempt->endpoint->password;
    /* An empty password, not NULL, which would make the library read MYSQL_PWD. */
    bool ok = zt_library_connect(mysql, attempt->endpoint, password ? password : "");
    zt_arena_free(&attempt->arena);
    free(attempt);
    return ok ? mysql : NULL;
}

enum zt_login zt_sql_log_in(MYSQL *mysql, const struct zt_endpoint *endpoint)
{
    pthread_t thread = zt_thread_start("login", connect_and_free, new_attempt(mysql, endpoint));
    /* A login that is under way gets time to end, so that the exit does not cut into it. */
    do {
        struct timespec deadline;
        void *connected = NULL;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec++;
        if (pthread_timedjoin_np(thread, &connected, &deadline) == 0) {
            return connected ? ZT_LOGIN_DONE : ZT_LOGIN_FAILED;
        }
    } while (!zt_stop_requested());
    pthread_detach(thread);
    return ZT_LOGIN_ABANDONED;
}
