#include "config/endpoint.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/secret.h"
#include "config/names.h"
#include "config/patterns.h"
#include "config/values.h"

/* Reports it if the section has more than one of the keys. */
static bool has_at_most_one(struct zt_config_reader *reader, const struct zt_node *section,
                            const char *const *keys)
{
    const char *found = NULL;
    for (; *keys; keys++) {
        const struct zt_node_entry *entry = zt_config_entry(section, *keys);
        if (entry && found) {
            zt_config_problem(reader, entry->key, "'%s' and '%s' are both set; keep one", found,
                              *keys);
            return false;
        }
        found = entry ? *keys : found;
    }
    return true;
}

static void read_password_file(struct zt_config_reader *reader, const struct zt_node *section,
                               struct zt_endpoint *endpoint)
{
    const char *path = zt_config_path(reader, section, "password_file");
    if (!path) {
        return;
    }
    struct zt_error err;
    if (!zt_password_read(reader->arena, path, &endpoint->password, &err) &&
        reader->needs_passwords) {
        zt_config_problem(reader, zt_config_entry(section, "password_file")->value,
                          "password_file: %s", err.message);
    }
    /* A pipe can be read only once. */
    struct stat status;
    endpoint->password_file = stat(path, &status) != 0 || S_ISREG(status.st_mode) ? path : NULL;
}

static void read_password(struct zt_config_reader *reader, const struct zt_node *section,
                          struct zt_endpoint *endpoint)
{
    if (!has_at_most_one(reader, section,
                         (const char *[]){"password", "password_file", "password_env", NULL})) {
        return;
    }
    struct zt_node *variable = zt_config_text(reader, section, "password_env");
    if (variable) {
        const char *password = getenv(variable->text);
        if (!password && reader->needs_passwords) {
            /* Not named, in case it is the password itself. */
            zt_config_problem(reader, variable,
                              "the environment variable that 'password_env' "
                              "names is not set; set it, and give its name without a $");
        }
        endpoint->password = password ? zt_arena_text(reader->arena, password) : NULL;
        return;
    }
    struct zt_node *password = zt_config_secret(reader, section, "password");
    if (password) {
        endpoint->password = password->text;
    } else {
        read_password_file(reader, section, endpoint);
    }
}

static void read_tls(struct zt_config_reader *reader, const struct zt_node *section,
                     struct zt_endpoint *endpoint)
{
    const struct zt_node *tls = zt_config_section(reader, section, "tls");
    endpoint->tls_mode = zt_config_choice(reader, tls, "mode", ZT_TLS_MODES);
    endpoint->tls_ca = zt_config_path(reader, tls, "ca");
    endpoint->tls_cert = zt_config_path(reader, tls, "cert");
    endpoint->tls_key = zt_config_path(reader, tls, "key");
    if (endpoint->tls_ca && !zt_config_entry(tls, "mode")) {
        endpoint->tls_mode = ZT_TLS_VERIFY_CA; /* as the mysql client does */
    }
    if (endpoint->tls_mode >= ZT_TLS_VERIFY_CA) {
        zt_config_require(reader, tls, "ca",
                          "this mode needs the certificate of the authority "
                          "that signed the server's");
    }
    if (endpoint->tls_key) {
        zt_config_require(reader, tls, "cert", "give the client certificate that goes with 'key'");
    }
}

static const char *read_host(struct zt_config_reader *reader, const struct zt_node *section)
{
    struct zt_node *host = zt_config_text(reader, section, "host");
    if (!host) {
        return NULL;
    }
    const char *text = host->text;
    size_t size = strlen(text);
    if (text[0] == '[' && text[size - 1] == ']' && size > 2) {
        text = zt_arena_copy(reader->arena, text + 1, size - 2);
    }
    const char *colon = strchr(text, ':');
    /* An IPv6 address has two colons or more. A URL may hold a password, so it is not quoted. */
    if (strpbrk(text, "/@[] ") || (colon && colon == strrchr(text, ':'))) {
        zt_config_problem(reader, host,
                          "'host' takes a name or address alone; the rest goes "
                          "under 'port', 'user' and 'password_file', and a path under 'socket'");
        return NULL;
    }
    return text;
}

static struct zt_endpoint read_endpoint(struct zt_config_reader *reader,
                                        const struct zt_node *section, const char *name)
{
    struct zt_endpoint endpoint = {.section = name};
    if (has_at_most_one(reader, section, (const char *[]){"host", "socket", NULL})) {
        endpoint.host = read_host(reader, section);
        endpoint.socket = zt_config_path(reader, section, "socket");
    }
    if (!zt_config_entry(section, "socket")) {
        zt_config_require(
            reader, section, "host",
            zt_arena_printf(reader->arena, "give the %s's address, or its 'socket'", name));
    }
    unsigned port = (unsigned)zt_config_number(reader, section, "port", UINT16_MAX);
    endpoint.port = port ? port : ZT_DEFAULT_PORT;
    zt_config_require(reader, section, "user",
                      zt_arena_printf(reader->arena, "name ziptail's account on the %s", name));
    struct zt_node *user = zt_config_text(reader, section, "user");
    endpoint.user = user ? user->text : NULL;
    read_password(reader, section, &endpoint);
    read_tls(reader, section, &endpoint);
    return endpoint;
}

/* The first key of `target` that describes a connection. */
static const struct zt_node_entry *find_connection_key(const struct zt_node *target)
{
    for (size_t i = 0; i < target->count; i++) {
        const struct zt_node *key = target->entries[i].key;
        if (!key->is_reported &&
            zt_config_find_word("database, same_as_source, view_security", key->text) < 0) {
            return &target->entries[i];
        }
    }
    return NULL;
}

static void read_target(struct zt_config_reader *reader, const struct zt_node *target,
                        struct zt_settings *settings)
{
    zt_config_require(reader, target, "database", "name the database for the zipper tables");
    settings->target_database = zt_config_name(reader, target, "database");
    unsigned flaws = reader->flaws;
    bool is_same = zt_config_flag(reader, target, "same_as_source");
    const struct zt_node_entry *own = find_connection_key(target);
    if (is_same && own) {
        zt_config_problem(reader, own->key,
                          "'%s' has no effect beside 'same_as_source: true'; "
                          "remove one of them",
                          own->key->text);
    } else if (is_same) {
        settings->target = settings->source;
    } else if (own) {
        settings->target = read_endpoint(reader, target, "target");
    } else if (flaws == reader->flaws && zt_config_lacks(reader, target, "host") &&
               !zt_index_get(&reader->misplaced, "same_as_source")) {
        zt_config_problem_at(reader, target->line,
                             "the target has no server; write "
                             "'same_as_source: true', or give its 'host' and 'user'");
    }
}

void zt_config_read_servers(struct zt_config_reader *reader, const struct zt_node *root,
                            struct zt_settings *settings)
{
    zt_config_require(reader, root, "source", "add it, with the server's 'host' and a 'user'");
    const struct zt_node *source = zt_config_section(reader, root, "source");
    if (source) {
        settings->source = read_endpoint(reader, source, "source");
        settings->server_id = (uint32_t)zt_config_number(reader, source, "server_id", UINT32_MAX);
        settings->scan_rows_per_second =
            zt_config_number(reader, source, "scan_rows_per_second", UINT32_MAX);
        static const struct zt_pattern ignored[] = {{"mysql", "*"}, {"percona", "*"}};
        settings->ignore_statements_on =
            zt_config_patterns(reader, source, "ignore_statements_on",
                               (struct zt_patterns){ignored, ZT_COUNT(ignored)});
    }
    const struct zt_node *target = zt_config_section(reader, root, "target");
    if (target && target->kind != ZT_NODE_NULL) {
        read_target(reader, target, settings);
    }
}
