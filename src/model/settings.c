#include "model/settings.h"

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
