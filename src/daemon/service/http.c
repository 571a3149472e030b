#include "daemon/service/http.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdlib.h>

#include "daemon/service/metrics.h"

#define MAX_CONNECTIONS 64U
#define IDLE_SECONDS 10U

struct zt_http {
    struct MHD_Daemon *server;
};

static unsigned add_page(struct zt_buf *out, struct zt_activity *activity, const char *path)
{
    if (strcmp(path, "/metrics") == 0) {
        zt_metrics_add(out, activity);
        return MHD_HTTP_OK;
    }
    if (strcmp(path, "/healthz") == 0) {
        const char *trouble = zt_activity_trouble(activity);
        zt_buf_printf(out, "%s\n", trouble ? trouble : "ok");
        return trouble ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK;
    }
    zt_buf_add_text(out, "ziptail serves /metrics and /healthz\n");
    return MHD_HTTP_NOT_FOUND;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, /* NOLINT(readability-non-const-parameter) */
                              void **request)
{
    (void)version, (void)upload, (void)upload_size, (void)request;
    ZT_LOCAL_BUF(body);
    bool reads = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    unsigned status = reads ? add_page(&body, context, path) : MHD_HTTP_METHOD_NOT_ALLOWED;
    struct MHD_Response *response =
        MHD_create_response_from_buffer(body.size, body.data, MHD_RESPMEM_MUST_COPY);
    if (!response) {
        return MHD_NO;
    }
    MHD_add_response_header(response, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    MHD_add_response_header(response, "Allow", "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

struct zt_http *zt_http_start(const struct zt_settings *settings, struct zt_activity *activity,
                              struct zt_error *err)
{
    ZT_LOCAL_BUF(port);
    zt_buf_add_digits(&port, settings->metrics_port, 1);
    struct addrinfo *address = NULL;
    int failure = getaddrinfo(settings->metrics_host, zt_buf_text(&port),
                              &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &address);
    struct MHD_Daemon *server = NULL;
    const char *cause = gai_strerror(failure);
    if (failure == 0) {
        server = MHD_start_daemon(
            MHD_USE_AUTO_INTERNAL_THREAD | (address->ai_family == AF_INET6 ? MHD_USE_IPv6 : 0),
            (uint16_t)settings->metrics_port, NULL, NULL, answer, activity, MHD_OPTION_SOCK_ADDR,
            address->ai_addr, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
            MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
        cause = strerror(errno);
        freeaddrinfo(address);
    }
    if (!server) {
        zt_error_set(err, ZT_NEEDS_FIX, "cannot listen on port %u of %s: %s; check metrics.listen",
                     settings->metrics_port, settings->metrics_host, cause);
        return NULL;
    }
    struct zt_http *http = zt_alloc(1, sizeof *http);
    http->server = server;
    return http;
}

void zt_http_stop(struct zt_http *http)
{
    if (http) {
        MHD_stop_daemon(http->server);
        free(http);
    }
}
