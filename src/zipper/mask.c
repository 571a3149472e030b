#include "zipper/mask.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdlib.h>

#include "base/charset.h"
#include "base/log.h"
#include "model/value_text.h"

struct zt_mask {
    EVP_MAC_CTX *hmac;
    struct zt_buf text;
};

/* Like a failed allocation, this leaves nothing that could be published. */
static void require(bool has_worked)
{
    if (!has_worked) {
        zt_log_error("OpenSSL cannot compute the HMAC-SHA-256 that `mask` needs");
        abort();
    }
}

struct zt_mask *zt_mask_new(struct zt_bytes key)
{
    char digest[] = "SHA256";
    OSSL_PARAM settings[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest, 0),
        OSSL_PARAM_construct_end(),
    };
    EVP_MAC *algorithm = EVP_MAC_fetch(NULL, "HMAC", NULL);
    struct zt_mask *mask = zt_alloc(1, sizeof *mask);
    mask->hmac = algorithm ? EVP_MAC_CTX_new(algorithm) : NULL;
    EVP_MAC_free(algorithm);
    require(mask->hmac && EVP_MAC_init(mask->hmac, key.data, key.size, settings));
    return mask;
}

void zt_mask_free(struct zt_mask *mask)
{
    if (mask) {
        EVP_MAC_CTX_free(mask->hmac);
        zt_buf_free(&mask->text);
        free(mask);
    }
}

void zt_mask_put(struct zt_mask *mask, struct zt_buf *row, const struct zt_column *column,
                 const struct zt_value *value)
{
    if (value->kind == ZT_VALUE_NULL) {
        zt_put_null(row);
        return;
    }
    struct zt_buf *text = &mask->text;
    text->size = 0;
    /* Text with no Unicode form is hashed as it is stored, so that it stays distinct. */
    if (!zt_column_is_text(column) || zt_column_is_utf8(column) ||
        !zt_charset_to_utf8(text, column->charset, value->bytes)) {
        text->size = 0;
        zt_value_add_text(text, column, value);
    }
    uint8_t digest[SHA256_DIGEST_LENGTH];
    size_t size = 0;
    require(EVP_MAC_init(mask->hmac, NULL, 0, NULL) &&
            EVP_MAC_update(mask->hmac, text->data, text->size) &&
            EVP_MAC_final(mask->hmac, digest, &size, sizeof digest));
    text->size = 0;
    zt_buf_add_hex(text, zt_bytes_of(digest, size));
    zt_put_bytes(row, zt_buf_bytes(text));
}
