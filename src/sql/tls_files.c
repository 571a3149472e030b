#include "sql/tls_files.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

static bool blame(const struct zt_endpoint *endpoint, const char *key, const char *path,
                  struct zt_error *err)
{
    unsigned long code = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    return ZT_FAIL(err, ZT_NEEDS_FIX,
                   "%s.tls.%s: cannot use %s: %s; it must be a whole PEM file, with no passphrase, "
                   "that this user can read",
                   endpoint->section, key, path, reason ? reason : "OpenSSL refuses it");
}

bool zt_tls_files_check(const struct zt_endpoint *endpoint, struct zt_error *err)
{
    const char *ca = endpoint->tls_mode >= ZT_TLS_VERIFY_CA ? endpoint->tls_ca : NULL;
    const char *cert = endpoint->tls_cert;
    const char *key = endpoint->tls_key ? endpoint->tls_key : cert;
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (!context) {
        return true;
    }
    /* Or OpenSSL would ask the terminal for a key's passphrase. */
    SSL_CTX_set_default_passwd_cb_userdata(context, (char[]){""});
    ERR_clear_error();
    bool ok = (!ca || SSL_CTX_load_verify_file(context, ca) || blame(endpoint, "ca", ca, err)) &&
              (!cert || SSL_CTX_use_certificate_chain_file(context, cert) ||
               blame(endpoint, "cert", cert, err)) &&
              (!key || SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) ||
               blame(endpoint, "key", key, err));
    ERR_clear_error();
    SSL_CTX_free(context);
    return ok;
}
