#include "config/url.h"

#include <unistr.h>

#include "base/file.h"
#include "base/text.h"
#include "config/endpoint.h"
#include "config/values.h"

static bool refuse(struct zt_error *err, const char *cause)
{
    return ZT_FAIL(err, ZT_USAGE, "the URL %s; write it like mysql://user:password@host:3306",
                   cause);
}

/* Ends `text` at a separator that was found in it, and returns what follows. */
static char *cut(char *separator)
{
    if (!separator) {
        return NULL;
    }
    *separator = 0;
    return separator + 1;
}

/* An absent or empty part becomes NULL. */
static bool decode(struct zt_arena *arena, const char *part, const char **text,
                   struct zt_error *err)
{
    ZT_LOCAL_BUF(decoded);
    for (const char *at = part; at && *at; at += *at == '%' ? 3 : 1) {
        if (*at != '%') {
            zt_buf_add_byte(&decoded, (uint8_t)*at);
        } else if (strnlen(at, 3) < 3 || !zt_buf_add_unhex(&decoded, zt_bytes_of(at + 1, 2))) {
            return refuse(err, "has a % that starts no escape (a % itself is %25)");
        }
    }
    if (strlen(zt_buf_text(&decoded)) != decoded.size || u8_check(decoded.data, decoded.size)) {
        return refuse(err, "is not UTF-8 text once its escapes are read (a % itself is %25)");
    }
    *text = decoded.size ? zt_arena_copy(arena, decoded.data, decoded.size) : NULL;
    return true;
}

static bool read_parameter(struct zt_arena *arena, char *name, struct zt_endpoint *endpoint,
                           struct zt_error *err)
{
    const char *value = NULL;
    if (!decode(arena, cut(strchr(name, '=')), &value, err)) {
        return false;
    }
    const char **paths[] = {&endpoint->socket, &endpoint->tls_ca, &endpoint->tls_cert,
                            &endpoint->tls_key};
    int path = zt_config_find_word("socket, ssl_ca, ssl_cert, ssl_key", name);
    int mode = value ? zt_config_find_word(ZT_TLS_MODES, value) : -1;
    if (value && path >= 0) {
        return zt_path_absolute(arena, value, paths[path], err);
    }
    if (mode < 0 || zt_config_find_word("ssl_mode", name) < 0) {
        return ZT_FAIL(err, ZT_USAGE,
                       "the URL takes only the parameters socket, ssl-ca, ssl-cert and ssl-key, "
                       "with a path, and ssl-mode, with one of: " ZT_TLS_MODES);
    }
    endpoint->tls_mode = (enum zt_tls_mode)mode;
    return true;
}

static bool read_address(char *address, struct zt_endpoint *endpoint, struct zt_error *err)
{
    char *rest = *address == '[' ? cut(strchr(address, ']')) : address;
    char *port = rest ? cut(strchr(rest, ':')) : NULL;
    bool is_bracketed = rest != address;
    const char *host = address + is_bracketed;
    uint64_t number = ZT_DEFAULT_PORT;
    if (!rest || (is_bracketed && *rest) || strpbrk(host, "[] ")) {
        return refuse(err, "has a malformed host");
    }
    if (port &&
        (!zt_text_to_number(zt_bytes_text(port), &number) || number == 0 || number > UINT16_MAX)) {
        return refuse(err, "has a port that is no number from 1 to 65535");
    }
    endpoint->port = (unsigned)number;
    endpoint->host = endpoint->socket ? NULL : host;
    return endpoint->socket || *host || refuse(err, "has no host");
}

bool zt_url_read(struct zt_arena *arena, const char *url, struct zt_endpoint *endpoint,
                 const char **database, struct zt_error *err)
{
    char *user = zt_arena_text(arena, url);
    char *scheme_end = strchr(user, ':');
    if (scheme_end && strncmp(scheme_end, "://", 3) == 0) {
        cut(scheme_end);
        if (zt_config_find_word("mysql, mariadb", user) < 0) {
            return refuse(err, "is not one of a MySQL server");
        }
        user = scheme_end + 3;
    }
    /* The last @, so that a password needs no escape but that of %. */
    char *address = cut(strrchr(user, '@'));
    char *password = cut(strchr(user, ':'));
    if (!address || !*user || strchr(user, '/')) {
        return refuse(err, "has no user");
    }
    char *parameters = cut(strchr(address, '?'));
    char *path = cut(strchr(address, '/'));

    *endpoint = (struct zt_endpoint){.section = "source"};
    bool has_mode = false;
    while (parameters && *parameters) {
        char *parameter = strsep(&parameters, "&");
        if (!read_parameter(arena, parameter, endpoint, err)) {
            return false;
        }
        has_mode |= zt_config_find_word("ssl_mode", parameter) == 0;
    }
    if (endpoint->tls_ca && !has_mode) {
        endpoint->tls_mode = ZT_TLS_VERIFY_CA;
    }
    return read_address(address, endpoint, err) && decode(arena, user, &endpoint->user, err) &&
           decode(arena, password, &endpoint->password, err) && decode(arena, path, database, err);
}
