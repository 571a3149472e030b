#include "target/balance.h"

#include "base/wire.h"
#include "target/readback.h"

void zt_balance_enter(struct zt_balance *balance, const struct zt_server *server,
                      const struct zt_target_row *row, bool is_read_back, struct zt_buf *scratch)
{
    scratch->size = 0;
    zt_write_signed(scratch, row->place.kind);
    zt_write_signed(scratch, row->place.day);
    for (size_t i = 0; i < row->form->column_count; i++) {
        zt_readback_add_comparable(scratch, server, &row->form->columns[i], &row->values[i]);
    }
    struct zt_balance digest;
    SHA256(scratch->data, scratch->size, (uint8_t *)digest.words);
    for (size_t i = 0; i < ZT_COUNT(digest.words); i++) {
        balance->words[i] += is_read_back ? 0 - digest.words[i] : digest.words[i];
    }
}

bool zt_balance_is_zero(const struct zt_balance *balance)
{
    return memcmp(balance, &(struct zt_balance){0}, sizeof *balance) == 0;
}
