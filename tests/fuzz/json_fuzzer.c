/* The input is read as JSON text, as binary JSON, as diffs to a small document and as a stored
 * document. Whatever prints must parse, and then print the same for good. */
#include <stdlib.h>

#include "binlog/json_binary.h"
#include "binlog/json_diff.h"
#include "model/json/parse.h"
#include "model/json/print.h"
#include "sql/json_literal.h"

static void print_and_quote(struct zt_buf *text, struct zt_bytes document)
{
    ZT_LOCAL_BUF(literal);
    zt_sql_add_json(&literal, document);
    zt_json_print(text, document);
}

static void check(const struct zt_buf *document)
{
    ZT_LOCAL_BUF(text);
    ZT_LOCAL_BUF(parsed);
    ZT_LOCAL_BUF(again);
    struct zt_error err;
    /* Binary keys may be out of order, which the first parse mends. */
    print_and_quote(&text, zt_buf_bytes(document));
    bool ok = zt_json_parse(&parsed, zt_buf_bytes(&text), &err);
    text.size = 0;
    zt_json_print(&text, zt_buf_bytes(&parsed));
    if (!ok || !zt_json_parse(&again, zt_buf_bytes(&text), &err)) {
        abort();
    }
    parsed.size = 0;
    zt_json_print(&parsed, zt_buf_bytes(&again));
    if (!zt_bytes_equal(zt_buf_bytes(&parsed), zt_buf_bytes(&text))) {
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct zt_bytes input = zt_bytes_of(data, size);
    struct zt_error err;
    ZT_LOCAL_BUF(document);
    ZT_LOCAL_BUF(scratch);
    if (zt_json_parse(&document, input, &err)) {
        check(&document);
    }

    document.size = 0;
    if (zt_json_binary_read(&document, input, 8, 0, &scratch)) {
        check(&document);
    }

    struct zt_json_diff_workspace workspace = {0};
    document.size = 0;
    if (!zt_json_parse(&document, zt_bytes_text("{\"bb\": [1, [2], {}], \"a b\": 3}"), &err)) {
        abort();
    }
    if (zt_json_diffs_apply(&document, input, 8, &workspace)) {
        check(&document);
    }
    zt_json_diff_workspace_free(&workspace);

    print_and_quote(&scratch, input);
    return 0;
}
