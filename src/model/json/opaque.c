#include "model/json/opaque.h"

#include <openssl/evp.h>

#include "base/text.h"
#include "base/wire.h"

#define LINE_BYTES 57
#define LINE_CHARACTERS 76

void zt_json_opaque_add_text(struct zt_buf *out, uint8_t code, struct zt_bytes bytes)
{
    zt_buf_printf(out, ZT_JSON_OPAQUE_PREFIX "%u:", code);
    for (struct zt_reader in = zt_reader_of(bytes); in.left > 0;) {
        struct zt_bytes line = zt_read_bytes(&in, ZT_MIN(in.left, LINE_BYTES));
        uint8_t *end = zt_buf_reserve(out, LINE_CHARACTERS + 1);
        out->size += (size_t)EVP_EncodeBlock(end, line.data, (int)line.size);
        zt_buf_add(out, "\n", in.left > 0);
    }
}

bool zt_json_opaque_parse(struct zt_buf *bytes, uint8_t *code, struct zt_bytes text)
{
    struct zt_reader in = zt_reader_of(text);
    uint64_t number = 0;
    if (!zt_read_if(&in, ZT_JSON_OPAQUE_PREFIX) ||
        !zt_text_to_number(zt_read_digits(&in), &number) || number > UINT8_MAX ||
        !zt_read_if(&in, ":")) {
        return false;
    }
    *code = (uint8_t)number;
    for (; in.left > 0; zt_read_if(&in, "\n")) {
        struct zt_bytes line = zt_read_bytes(&in, ZT_MIN(in.left, LINE_CHARACTERS));
        int size = EVP_DecodeBlock(zt_buf_reserve(bytes, LINE_BYTES), line.data, (int)line.size);
        if (size < 3) {
            return false;
        }
        /* It counts the padding too. */
        bytes->size +=
            (size_t)size - (line.data[line.size - 1] == '=') - (line.data[line.size - 2] == '=');
    }
    return true;
}
