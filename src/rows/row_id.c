#include "rows/row_id.h"

#include <openssl/evp.h>
#include <stdlib.h>

#include "base/charset.h"
#include "base/log.h"
#include "model/value_text.h"

struct zt_row_hasher {
    const struct zt_shape *shape;
    EVP_MD *sha256; /* fetched once: that takes longer than a hash */
    struct zt_buf part, subject;
};

struct zt_row_hasher *zt_row_hasher_new(const struct zt_shape *shape)
{
    struct zt_row_hasher *hasher = zt_alloc(1, sizeof *hasher);
    hasher->shape = shape;
    hasher->sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
    return hasher;
}

void zt_row_hasher_free(struct zt_row_hasher *hasher)
{
    if (hasher) {
        EVP_MD_free(hasher->sha256);
        zt_buf_free(&hasher->part);
        zt_buf_free(&hasher->subject);
        free(hasher);
    }
}

/* The text does not depend on the column's width or character set, which can change. */
static void add_part(struct zt_row_hasher *hasher, const struct zt_typed_value *typed)
{
    static const struct zt_column widest = {.type = ZT_TYPE_DATETIME, .scale = 6};
    const struct zt_column *column = typed->column;
    struct zt_buf *part = &hasher->part;
    part->size = 0;
    if (typed->value.kind != ZT_VALUE_BYTES || !zt_column_is_text(column) ||
        zt_column_is_utf8(column) ||
        !zt_charset_to_utf8(part, column->charset, typed->value.bytes)) {
        part->size = 0;
        zt_value_add_text(part, &widest, &typed->value);
    }
    zt_buf_add_digits(&hasher->subject, part->size, 1);
    zt_buf_add_byte(&hasher->subject, ':');
    zt_buf_add_bytes(&hasher->subject, zt_buf_bytes(part));
}

struct zt_bytes zt_row_id(struct zt_row_hasher *hasher, const struct zt_typed_value *values)
{
    const struct zt_shape *shape = hasher->shape;
    struct zt_buf *subject = &hasher->subject;
    subject->size = 0;
    for (size_t i = 0; i < shape->key_count; i++) {
        add_part(hasher, &values[shape->key[i]]);
    }
    add_part(hasher, &values[shape->column_count]);
    uint8_t digest[EVP_MAX_MD_SIZE];
    if (!hasher->sha256 ||
        !EVP_Digest(subject->data, subject->size, digest, NULL, hasher->sha256, NULL)) {
        zt_log_error("OpenSSL cannot compute the SHA-256 that `id_column` needs");
        abort();
    }
    subject->size = 0;
    zt_buf_add_hex(subject, zt_bytes_of(digest, ZT_ROW_ID_LENGTH / 2));
    return zt_buf_bytes(subject);
}
