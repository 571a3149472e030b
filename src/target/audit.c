/* zt_round_audit() of target/round.h. There may be a table for each mapping and day, so it keeps no
 * more of the listing than the names. */
#include "base/index.h"
#include "sql/quote.h"
#include "target/digest.h"
#include "target/lock.h"
#include "target/state.h"

/* For more, one listing of everything is cheaper. */
#define MOST_LISTED_BY_NAME 8
#define DAY_SUFFIX (sizeof "_YYYYMMDD" - 1)

struct holding {
    struct zt_target target;
    struct zt_buf names;
    bool has_view, has_work;
};

struct audit {
    const struct zt_round *round;
    struct zt_arena arena;
    /* Of holdings, by their names as the server compares them. */
    struct zt_index by_target, by_view, by_expired, by_changes, by_work_prefix;
    size_t work_prefix_size;
};

static void enter(struct audit *audit, struct holding *holding)
{
    struct zt_arena *arena = &audit->arena;
    const struct zt_target *target = &holding->target;
    const struct zt_mapping *mapping = target->mapping;
    const char *name = zt_inventory_fold(arena, target->sql, mapping->target);
    const char *work_prefix = zt_inventory_work_prefix(arena, target);
    audit->work_prefix_size = strlen(work_prefix);
    zt_index_put(&audit->by_target, name, holding);
    zt_index_put(&audit->by_view,
                 zt_inventory_fold(arena, target->sql, zt_union_name(arena, mapping)), holding);
    zt_index_put(&audit->by_expired, zt_arena_printf(arena, "%s_expire", name), holding);
    zt_index_put(&audit->by_work_prefix, work_prefix, holding);
    if (mapping->changes) {
        zt_index_put(&audit->by_changes, zt_inventory_fold(arena, target->sql, mapping->changes),
                     holding);
    }
}

static const char *text_of(struct zt_arena *arena, struct zt_bytes cell)
{
    return cell.data ? zt_arena_copy(arena, cell.data, cell.size) : "";
}

static bool take_view(void *context, const struct zt_bytes *cells, struct zt_error *err)
{
    (void)err;
    struct audit *audit = context;
    ZT_LOCAL_ARENA(arena);
    struct holding *holding = zt_index_get(
        &audit->by_view, zt_inventory_fold(&arena, audit->round->sql, text_of(&arena, cells[0])));
    if (holding) {
        holding->has_view = zt_bytes_equal(
            cells[1], zt_bytes_text(zt_inventory_view_rights(holding->target.mapping)));
    }
    return true;
}

static bool take_table(void *context, const struct zt_bytes *cells, struct zt_error *err)
{
    (void)err;
    struct audit *audit = context;
    ZT_LOCAL_ARENA(arena);
    const char *name = text_of(&arena, cells[0]);
    const char *folded = zt_inventory_fold(&arena, audit->round->sql, name);
    size_t size = strlen(folded);
    struct holding *worked =
        zt_index_get(&audit->by_work_prefix,
                     zt_arena_copy(&arena, folded, ZT_MIN(size, audit->work_prefix_size)));
    if (worked) {
        worked->has_work = true;
    }
    struct holding *viewed = zt_index_get(&audit->by_view, folded);
    if (viewed && viewed->has_view) {
        zt_item_add_to_digest(&viewed->names,
                              &(struct zt_item){name, ZT_OWNER_MAPPING, .is_view = true});
    }
    const char *stem = zt_arena_copy(&arena, folded, size - ZT_MIN(size, DAY_SUFFIX));
    struct holding *holdings[] = {zt_index_get(&audit->by_target, folded),
                                  zt_index_get(&audit->by_expired, stem),
                                  zt_index_get(&audit->by_changes, stem)};
    for (size_t i = 0; i < ZT_COUNT(holdings); i++) {
        if (holdings[i]) {
            struct zt_item item =
                zt_item_read(&holdings[i]->target, &arena, name, text_of(&arena, cells[1]));
            zt_item_add_to_digest(&holdings[i]->names, &item);
        }
    }
    return true;
}

static bool list(struct audit *audit, const struct holding *holdings, struct zt_error *err)
{
    const struct zt_round *round = audit->round;
    ZT_LOCAL_BUF(filter);
    zt_sql_format(&filter, "table_schema = %Q",
                  zt_inventory_fold(&audit->arena, round->sql, round->database));
    for (size_t i = 0; round->count <= MOST_LISTED_BY_NAME && i < round->count; i++) {
        zt_buf_add_text(&filter, i ? " OR " : " AND (");
        zt_inventory_add_filter(&filter, &holdings[i].target, "table_name");
        zt_buf_add(&filter, ")", i + 1 == round->count);
    }
    ZT_LOCAL_BUF(views);
    zt_sql_format(&views,
                  "SELECT table_name, " ZT_VIEW_RIGHTS
                  " FROM information_schema.views WHERE %s AND LOCATE(%Q, view_definition)",
                  zt_buf_text(&filter), ZT_VIEW_MARK);
    ZT_LOCAL_BUF(tables);
    zt_sql_format(&tables,
                  "SELECT table_name, table_comment FROM information_schema.tables WHERE %s "
                  "ORDER BY CAST(table_name AS BINARY)",
                  zt_buf_text(&filter));
    return zt_sql_each_row(round->sql, zt_buf_bytes(&views), take_view, audit, err) &&
           zt_sql_each_row(round->sql, zt_buf_bytes(&tables), take_table, audit, err);
}

bool zt_round_audit(const struct zt_round *round, struct zt_error *err)
{
    struct audit audit = {.round = round};
    struct holding *holdings = zt_arena_alloc(&audit.arena, round->count, sizeof *holdings);
    for (size_t i = 0; i < round->count; i++) {
        holdings[i].target =
            (struct zt_target){round->sql, round->database, round->items[i].mapping, NULL};
        enter(&audit, &holdings[i]);
    }
    struct zt_target_state *states = NULL;
    bool ok = zt_state_read_all(round, &audit.arena, &states, err) && list(&audit, holdings, err);
    for (size_t i = 0; i < round->count; i++) {
        const char *digest = zt_digest_text(&audit.arena, &holdings[i].names);
        round->items[i].must_export |=
            states[i].exists &&
            (!ok || holdings[i].has_work || strcmp(digest, states[i].inventory_digest) != 0);
        zt_buf_free(&holdings[i].names);
    }
    struct zt_index *indexes[] = {&audit.by_target, &audit.by_view, &audit.by_expired,
                                  &audit.by_changes, &audit.by_work_prefix};
    for (size_t i = 0; i < ZT_COUNT(indexes); i++) {
        zt_index_free(indexes[i]);
    }
    zt_arena_free(&audit.arena);
    return ok || zt_lock_is_link_up(err);
}
