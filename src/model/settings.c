#include "model/settings.h"

#include <openssl/sha.h>

#include "base/wire.h"

bool zt_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_names(struct zt_names a, struct zt_names b)
{
    bool is_same = a.count == b.count;
    for (size_t i = 0; is_same && i < a.count; i++) {
        is_same = strcmp(a.items[i], b.items[i]) == 0;
    }
    return is_same;
}

bool zt_same_rules(const struct zt_capture_rules *a, const struct zt_capture_rules *b)
{
    return zt_same_source(a, b) && same_names(a->key, b->key) &&
           same_names(a->exclude, b->exclude) && a->has_include == b->has_include &&
           same_names(a->include, b->include) &&
           zt_same_text(a->soft_delete_column, b->soft_delete_column) &&
           zt_same_text(a->soft_delete_value, b->soft_delete_value) &&
           a->from_oldest_binlog == b->from_oldest_binlog && a->has_load_day == b->has_load_day &&
           a->load_day == b->load_day && zt_same_text(a->start_from, b->start_from) &&
           zt_same_text(a->deleted_at, b->deleted_at);
}

bool zt_same_connection(const struct zt_endpoint *a, const struct zt_endpoint *b)
{
    return zt_same_text(a->host, b->host) && a->port == b->port &&
           zt_same_text(a->socket, b->socket) && zt_same_text(a->user, b->user) &&
           a->tls_mode == b->tls_mode && zt_same_text(a->tls_ca, b->tls_ca) &&
           zt_same_text(a->tls_cert, b->tls_cert) && zt_same_text(a->tls_key, b->tls_key);
}

struct zt_fingerprint zt_mapping_fingerprint(const struct zt_mapping *mapping,
                                             struct zt_table_name source)
{
    ZT_LOCAL_BUF(text);
    zt_write_sized(&text, zt_bytes_text(source.database));
    zt_write_sized(&text, zt_bytes_text(source.table));
    zt_buf_add_bytes(&text, mapping->terms);
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256(text.data, text.size, digest);
    text.size = 0;
    zt_buf_add_hex(&text, zt_bytes_of(digest, sizeof digest));
    struct zt_fingerprint fingerprint = {0};
    memcpy(fingerprint.text, text.data, text.size);
    return fingerprint;
}
