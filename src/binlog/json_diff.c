#include "binlog/json_diff.h"

#include "base/text.h"
#include "binlog/json_binary.h"
#include "binlog/packed.h"
#include "model/json/document.h"
#include "model/json/parse.h"

enum {
    OPERATION_REPLACE,
    OPERATION_INSERT,
    OPERATION_REMOVE,
};

/* Where a path leads. */
struct spot {
    struct zt_reader entry; /* at the member's key or the element, or where it would stand */
    struct zt_reader value;
    bool exists;
    bool is_member; /* of an object; the workspace has its key */
    unsigned depth;
};

void zt_json_diff_workspace_free(struct zt_json_diff_workspace *workspace)
{
    zt_buf_free(&workspace->key);
    zt_buf_free(&workspace->edited);
    zt_buf_free(&workspace->scratch);
}

static struct zt_bytes read_until(struct zt_reader *path, const char *ends)
{
    size_t size = 0;
    while (size < path->left && !strchr(ends, path->at[size])) {
        size++;
    }
    return zt_read_bytes(path, size);
}

/* After the dot: a name, or a JSON string. */
static bool step_to_member(struct spot *spot, struct zt_reader *path, struct zt_buf *key)
{
    key->size = 0;
    if (path->left > 0 && *path->at == '"') {
        if (!zt_json_parse_string(key, path)) {
            return false;
        }
    } else {
        zt_buf_add_bytes(key, read_until(path, ".["));
    }
    struct zt_reader in = spot->value;
    if (zt_json_read(&in).kind != ZT_JSON_OBJECT) {
        return false;
    }
    int order = 1;
    for (spot->entry = in; zt_json_has_more(&in); spot->entry = in) {
        order = zt_json_key_compare(zt_json_read(&in).text, zt_buf_bytes(key));
        if (order >= 0) {
            break;
        }
        zt_json_skip(&in);
    }
    spot->value = in;
    spot->exists = order == 0;
    spot->is_member = true;
    return true;
}

/* After the bracket: "3]", "last]" or "last-2]". */
static bool step_to_element(struct spot *spot, struct zt_reader *path)
{
    struct zt_reader in = spot->value;
    bool is_from_end = zt_read_if(path, "last");
    uint64_t index = 0;
    bool has_number = !is_from_end || zt_read_if(path, "-");
    if ((has_number && !zt_text_to_number(read_until(path, "]"), &index)) ||
        !zt_read_if(path, "]") || zt_json_read(&in).kind != ZT_JSON_ARRAY) {
        return false;
    }
    bool is_before_first = false;
    if (is_from_end) {
        uint64_t count = 0;
        for (struct zt_reader rest = in; zt_json_has_more(&rest); zt_json_skip(&rest)) {
            count++;
        }
        is_before_first = index >= count;
        index = is_before_first ? 0 : count - 1 - index;
    }
    for (; index > 0 && zt_json_has_more(&in); index--) {
        zt_json_skip(&in);
    }
    spot->entry = spot->value = in;
    spot->exists = !is_before_first && zt_json_has_more(&in);
    spot->is_member = false;
    return true;
}

/* All but the last step must exist. */
static bool find(struct spot *spot, struct zt_bytes document, struct zt_reader path,
                 struct zt_buf *key)
{
    *spot = (struct spot){zt_reader_of(document), zt_reader_of(document), .exists = true};
    bool ok = zt_read_if(&path, "$");
    for (; ok && path.left > 0; spot->depth++) {
        ok = spot->exists &&
             (zt_read_if(&path, ".") ? step_to_member(spot, &path, key)
                                     : zt_read_if(&path, "[") && step_to_element(spot, &path));
    }
    return ok;
}

static bool apply(struct zt_buf *document, struct zt_reader *diffs, unsigned server_major,
                  struct zt_json_diff_workspace *workspace)
{
    uint8_t operation = zt_read_byte(diffs);
    struct zt_reader path = zt_reader_of(zt_read_packed_bytes(diffs));
    struct spot spot;
    if (operation > OPERATION_REMOVE ||
        !find(&spot, zt_buf_bytes(document), path, &workspace->key) ||
        (operation != OPERATION_REPLACE && spot.depth == 0) ||
        (operation == OPERATION_INSERT ? spot.is_member && spot.exists : !spot.exists)) {
        return false;
    }

    struct zt_buf *edited = &workspace->edited;
    struct zt_reader rest = spot.entry;
    if (operation != OPERATION_INSERT) {
        rest = spot.value;
        zt_json_skip(&rest);
    }
    zt_buf_set(edited, zt_bytes_of(document->data, document->size - spot.entry.left));
    if (operation != OPERATION_REMOVE) {
        if (spot.is_member) {
            zt_json_put_text(edited, ZT_JSON_STRING, zt_buf_bytes(&workspace->key));
        }
        if (!zt_json_binary_read(edited, zt_read_packed_bytes(diffs), server_major, spot.depth,
                                 &workspace->scratch)) {
            return false;
        }
    }
    zt_buf_add_bytes(edited, zt_read_rest(&rest));
    zt_buf_swap(document, edited);
    return true;
}

bool zt_json_diffs_apply(struct zt_buf *document, struct zt_bytes diffs, unsigned server_major,
                         struct zt_json_diff_workspace *workspace)
{
    struct zt_reader in = zt_reader_of(diffs);
    bool ok = true;
    while (ok && in.left > 0) {
        ok = apply(document, &in, server_major, workspace);
    }
    return ok && !in.overrun;
}
