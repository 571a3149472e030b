/* A GTID set's text. What parses must come back the same from being printed and parsed again. */
#include <stdlib.h>

#include "model/gtid.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ZT_LOCAL_BUF(input);
    ZT_LOCAL_BUF(text);
    ZT_LOCAL_BUF(text_again);
    ZT_LOCAL_BUF(wire);
    ZT_SCOPED(zt_gtid_set_free) struct zt_gtid_set set = {0};
    ZT_SCOPED(zt_gtid_set_free) struct zt_gtid_set again = {0};
    struct zt_error err;
    zt_buf_add(&input, data, size);
    if (!zt_gtid_set_parse(&set, zt_buf_text(&input), &err)) {
        return 0;
    }
    zt_gtid_set_add_wire(&wire, &set);
    zt_gtid_set_add_text(&text, &set);
    bool parses = zt_gtid_set_parse(&again, zt_buf_text(&text), &err);
    zt_gtid_set_add_text(&text_again, &again);
    if (!parses || !zt_bytes_equal(zt_buf_bytes(&text), zt_buf_bytes(&text_again)) ||
        !zt_gtid_set_covers(&set, &again) || !zt_gtid_set_covers(&again, &set)) {
        abort();
    }
    return 0;
}
