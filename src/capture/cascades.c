#include "capture/cascades.h"

#include <stdlib.h>

#include "binlog/rows.h"
#include "model/value.h"
#include "schema/ancestry.h"
#include "store/references.h"

/* InnoDB refuses a cascade that is deeper than 15. */
#define MOST_DEPTH 32
/* To index while other tables wait: a fraction of a second. */
#define MOST_KEYS_IN_PASSING 100000

/* A parent's rows, as one foreign key sees them. */
struct parent_form {
    const struct zt_schema *schema; /* NULL if they cannot be had */
    struct zt_column_list referred;
};

/* A foreign key that acts. */
struct link {
    struct child *child;
    const struct zt_foreign_key *key;
    bool can_match, can_set, is_to_itself;
    size_t list; /* among the child's, if it can match */

    struct parent_form logged; /* has just the referred columns */
    struct zt_row_format *format;
    struct zt_buf map; /* that it was made for */

    /* If the parent is followed: what cascades do to it goes on from its stored rows. */
    struct child *middle;
    struct parent_form stored;
};

struct links {
    struct link **items;
    size_t count;
};

struct child {
    size_t index;
    const struct zt_table *table;
    bool is_traced, is_deferred;
    struct zt_column_list *lists;
    size_t list_count;
    struct zt_references *references; /* from the first lookup to the next commit */
    struct links below;               /* those whose middle it is */
    uint64_t distrusted_in, lost_in;  /* a transaction's number */
};

/* The links that a watched table's row events bear on. */
struct reach {
    struct links direct;
    struct links beyond[2]; /* through their parents: of an update, and of a delete */
};

struct zt_cascades {
    const struct zt_watch *watch;
    struct zt_writer *writer;
    struct child *children; /* by their index in the watch */
    struct reach *reaches;  /* by the watched name's number */
    struct links all;
    bool has_references, may_defer, defers_any;
    uint64_t number;
    int64_t time;
    const struct zt_change_sink *sink;
    struct zt_arena arena;
};

static void add_link(struct zt_cascades *cascades, struct links *links, struct link *link)
{
    if (links->count == 0 || links->items[links->count - 1] != link) {
        *ZT_APPEND(&cascades->arena, links->items, links->count) = link;
    }
}

static struct parent_form form_of(struct zt_arena *arena, const struct zt_foreign_key *key,
                                  const struct zt_schema *schema)
{
    size_t *columns = zt_arena_alloc(arena, key->reference_count, sizeof *columns);
    for (size_t i = 0; i < key->reference_count; i++) {
        columns[i] = zt_schema_find_name(schema, key->references[i].parent_column);
        if (columns[i] == ZT_NOT_FOUND || schema->columns[columns[i]].is_excluded) {
            return (struct parent_form){0};
        }
    }
    return (struct parent_form){schema, {columns, key->reference_count}};
}

static struct parent_form logged_form(struct zt_arena *arena, const struct zt_route *route)
{
    const struct zt_schema *whole = &route->parent->schema;
    struct zt_schema *schema = (void *)zt_arena_copy(arena, whole, sizeof *whole);
    struct parent_form form = form_of(arena, route->key, schema);
    schema->columns =
        (void *)zt_arena_copy(arena, whole->columns, whole->column_count * sizeof *whole->columns);
    for (size_t i = 0; i < schema->column_count; i++) {
        schema->columns[i].is_excluded = true;
    }
    for (size_t i = 0; i < form.referred.count; i++) {
        schema->columns[form.referred.columns[i]].is_excluded = false;
    }
    return form;
}

static const struct zt_watched *watched_parent(const struct zt_cascades *cascades,
                                               const struct zt_foreign_key *key)
{
    return zt_watch_find(cascades->watch, zt_bytes_text(key->parent_database),
                         zt_bytes_text(key->parent_table));
}

static void index_link(struct zt_arena *arena, struct link *link)
{
    struct child *child = link->child;
    size_t count = link->key->reference_count;
    size_t *columns = zt_arena_alloc(arena, count, sizeof *columns);
    for (size_t i = 0; i < count; i++) {
        columns[i] = link->key->references[i].column;
    }
    link->list = child->list_count;
    *ZT_APPEND(arena, child->lists, child->list_count) = (struct zt_column_list){columns, count};
}

static void plan_link(struct zt_cascades *cascades, struct child *child,
                      const struct zt_foreign_key *key)
{
    ZT_LOCAL_ARENA(scratch);
    struct zt_arena *arena = &cascades->arena;
    const struct zt_table *table = child->table;
    struct zt_routes routes = zt_routes_find(&scratch, table, key, cascades->watch->folds_names);
    const struct zt_definition *definition = routes.items->parent;
    const struct zt_watched *parent = watched_parent(cascades, key);
    struct link *link = zt_arena_alloc(arena, 1, sizeof *link);
    *link = (struct link){
        child,
        key,
        .can_match = !zt_obstacle_to_matching(&scratch, table, key, &definition->schema),
        .can_set = !zt_obstacle_to_setting(&scratch, table, key) &&
                   !(cascades->watch->is_mysql_5 &&
                     zt_obstacle_in_mysql_5(table, key, cascades->watch->folds_names)),
        .is_to_itself = definition == &table->definition,
        .logged = logged_form(arena, routes.items),
    };
    if (link->can_match) {
        index_link(arena, link);
    }
    add_link(cascades, &cascades->all, link);
    add_link(cascades, &cascades->reaches[parent->number].direct, link);
    if (parent->is_followed && !parent->twin && cascades->children[parent->index].is_traced) {
        link->middle = &cascades->children[parent->index];
        link->stored = form_of(arena, key, zt_table_schema(link->middle->table));
        add_link(cascades, &link->middle->below, link);
    }
    /* The first route lies beyond the parent too if the keys form a cycle. */
    bool is_in_cycle = false;
    for (size_t i = routes.count; i-- > 0;) {
        const struct zt_route *route = &routes.items[i];
        struct reach *reach = &cascades->reaches[watched_parent(cascades, route->key)->number];
        is_in_cycle |= route->parent == &table->definition;
        if (route->on_update && (i > 0 || (is_in_cycle && !link->is_to_itself))) {
            add_link(cascades, &reach->beyond[false], link);
        }
        if (route->on_delete && (i > 0 || is_in_cycle)) {
            add_link(cascades, &reach->beyond[true], link);
        }
    }
}

struct zt_cascades *zt_cascades_new(const struct zt_watch *watch, struct zt_writer *writer,
                                    struct zt_table *const *tables)
{
    struct zt_cascades *cascades = zt_alloc(1, sizeof *cascades);
    struct zt_arena *arena = &cascades->arena;
    cascades->watch = watch;
    cascades->writer = writer;
    cascades->children = zt_arena_alloc(arena, watch->followed_count, sizeof(struct child));
    cascades->reaches = zt_arena_alloc(arena, watch->name_count, sizeof(struct reach));
    for (size_t i = 0; i < watch->name_count; i++) {
        const struct zt_watched *watched = watch->names[i];
        if (watched->is_followed) {
            cascades->children[watched->index] = (struct child){
                watched->index, tables[watched->index], .is_traced = watched->is_traced};
        }
    }
    for (size_t i = 0; i < watch->followed_count; i++) {
        const struct zt_definition *definition = &tables[i]->definition;
        for (size_t k = 0; cascades->children[i].is_traced && k < definition->foreign_key_count;
             k++) {
            if (zt_foreign_key_acts(&definition->foreign_keys[k])) {
                plan_link(cascades, &cascades->children[i], &definition->foreign_keys[k]);
            }
        }
    }
    return cascades;
}

void zt_cascades_rest(struct zt_cascades *cascades)
{
    for (size_t i = 0; cascades->has_references && i < cascades->all.count; i++) {
        struct child *child = cascades->all.items[i]->child;
        zt_references_free(child->references);
        child->references = NULL;
    }
    cascades->has_references = false;
}

void zt_cascades_free(struct zt_cascades *cascades)
{
    if (!cascades) {
        return;
    }
    zt_cascades_rest(cascades);
    for (size_t i = 0; i < cascades->all.count; i++) {
        zt_row_format_free(cascades->all.items[i]->format);
        zt_buf_free(&cascades->all.items[i]->map);
    }
    zt_arena_free(&cascades->arena);
    free(cascades);
}

void zt_cascades_begin(struct zt_cascades *cascades, int64_t time)
{
    cascades->number++;
    cascades->time = time;
}

bool zt_cascades_reads(const struct zt_cascades *cascades, size_t table)
{
    return cascades->children[table].list_count > 0;
}

void zt_cascades_distrust(struct zt_cascades *cascades, size_t table)
{
    cascades->children[table].distrusted_in = cascades->number;
}

void zt_cascades_allow_deferring(struct zt_cascades *cascades, bool is_allowed)
{
    cascades->may_defer = is_allowed;
}

bool zt_cascades_defers_any(const struct zt_cascades *cascades)
{
    return cascades->defers_any;
}

bool zt_cascades_defers(const struct zt_cascades *cascades, size_t table)
{
    return cascades->children[table].is_deferred;
}

/* A child and its middle must stand at one position. */
static void defer(struct zt_cascades *cascades, struct child *child)
{
    cascades->defers_any = child->is_deferred = true;
    for (bool has_more = true; has_more;) {
        has_more = false;
        for (size_t i = 0; i < cascades->all.count; i++) {
            const struct link *link = cascades->all.items[i];
            if (link->middle && link->middle->is_deferred != link->child->is_deferred &&
                zt_definition_has_acting_key(&link->middle->table->definition)) {
                has_more = link->middle->is_deferred = link->child->is_deferred = true;
            }
        }
    }
}

static bool open_references(struct zt_cascades *cascades, struct child *child, struct zt_error *err)
{
    child->references =
        zt_references_new(cascades->writer, child->table, child->lists, child->list_count);
    cascades->has_references = true;
    bool is_ready = true;
    if (cascades->may_defer &&
        !zt_references_prepare(child->references, MOST_KEYS_IN_PASSING, &is_ready, err)) {
        return false;
    }
    if (!is_ready) {
        defer(cascades, child);
    }
    return is_ready;
}

static bool is_exact(const struct zt_cascades *cascades, const struct child *child)
{
    return child->table->state == ZT_TABLE_FOLLOWED && !child->table->cascaded_since &&
           child->distrusted_in != cascades->number;
}

/* Its rows may show cascades that are yet to be read. Deletes and NULLs still end in the right
 * rows then, but new values do not, and its own children would never hear of them. */
static bool is_ahead(const struct zt_cascades *cascades, const struct child *child)
{
    return cascades->time <= child->table->scanned_ahead_until;
}

/* Whether we see all that cascades do to the link's parent. */
static bool has_middle(const struct zt_cascades *cascades, const struct link *link)
{
    return link->stored.schema && is_exact(cascades, link->middle) &&
           !is_ahead(cascades, link->middle) && !link->middle->table->soft_delete_column;
}

/* Leaves the table to a rescan. False if the transaction has done so before. */
static bool give_up(struct zt_cascades *cascades, struct child *child)
{
    if (child->lost_in == cascades->number) {
        return false;
    }
    child->lost_in = child->distrusted_in = cascades->number;
    cascades->sink->cascade(cascades->sink->context, child->index);
    return true;
}

/* One parent row's change, on its way through one link. */
struct change {
    struct zt_cascades *cascades;
    const struct link *link;
    const struct parent_form *form;
    struct zt_bytes before, after;
    unsigned depth;
    enum zt_referential_action action;
};

static bool pass_on(struct change change, struct zt_error *err);

static struct zt_bytes referred_cell(const struct change *change, struct zt_bytes row, size_t part)
{
    return zt_row_cell(change->form->schema, row, change->form->referred.columns[part]);
}

static bool changes_part(const struct change *change, size_t part)
{
    return !zt_bytes_equal(referred_cell(change, change->before, part),
                           referred_cell(change, change->after, part));
}

static bool deletes_rows(const struct change *change)
{
    return change->action == ZT_FK_CASCADE && change->after.size == 0;
}

static void set_columns(const struct change *change, struct zt_bytes row, struct zt_buf *out)
{
    const struct zt_foreign_key *key = change->link->key;
    const struct zt_schema *schema = zt_table_schema(change->link->child->table);
    struct zt_reader in = zt_reader_of(row);
    for (size_t i = 0; i < schema->column_count; i++) {
        if (schema->columns[i].is_excluded) {
            continue;
        }
        struct zt_bytes cell = zt_value_skip(&in);
        for (size_t part = 0; part < key->reference_count; part++) {
            if (key->references[part].column == i) {
                cell = change->action == ZT_FK_SET_NULL ? zt_null_encoding()
                       : changes_part(change, part)     ? referred_cell(change, change->after, part)
                                                        : cell;
            }
        }
        zt_buf_add_bytes(out, cell);
    }
}

static bool change_referrer(void *context, struct zt_bytes row, struct zt_error *err)
{
    const struct change *change = context;
    struct zt_cascades *cascades = change->cascades;
    struct child *child = change->link->child;
    ZT_LOCAL_BUF(after);
    if (!deletes_rows(change)) {
        set_columns(change, row, &after);
    }
    bool ok = cascades->sink->cascaded_row(cascades->sink->context, child->index, row,
                                           zt_buf_bytes(&after), err);
    for (size_t i = 0; ok && i < child->below.count; i++) {
        const struct link *link = child->below.items[i];
        ok = !has_middle(cascades, link) ||
             pass_on((struct change){cascades, link, &link->stored, row, zt_buf_bytes(&after),
                                     .depth = change->depth + 1},
                     err);
    }
    return ok;
}

static enum zt_referential_action action_of(const struct change *change)
{
    const struct link *link = change->link;
    if (change->after.size == 0) {
        return link->key->on_delete;
    }
    /* InnoDB refuses an update that would cascade into its own table. */
    for (size_t part = 0; !link->is_to_itself && part < link->key->reference_count; part++) {
        if (changes_part(change, part)) {
            return link->key->on_update;
        }
    }
    return ZT_FK_RESTRICT;
}

static bool can_work_out(const struct change *change)
{
    const struct link *link = change->link;
    if (!link->can_match || !is_exact(change->cascades, link->child) ||
        change->depth > MOST_DEPTH || change->action == ZT_FK_SET_DEFAULT) {
        return false;
    }
    return deletes_rows(change) || (link->can_set && (change->action == ZT_FK_SET_NULL ||
                                                      !is_ahead(change->cascades, link->child)));
}

static bool pass_on(struct change change, struct zt_error *err)
{
    struct zt_cascades *cascades = change.cascades;
    struct child *child = change.link->child;
    ZT_LOCAL_BUF(value);
    change.action = action_of(&change);
    if (change.action == ZT_FK_RESTRICT ||
        !zt_reference_of_row(&value, change.form->schema, change.form->referred, change.before)) {
        return true;
    }
    if (!can_work_out(&change)) {
        give_up(cascades, child);
        return true;
    }
    return (child->references || open_references(cascades, child, err)) &&
           zt_references_visit(child->references, change.link->list, zt_buf_bytes(&value),
                               change_referrer, &change, err);
}

static bool open_rows(struct link *link, const struct zt_table_map_event *map,
                      const struct zt_rows_event *rows)
{
    struct zt_error ignored;
    if (link->logged.schema && !zt_bytes_equal(zt_buf_bytes(&link->map), map->columns)) {
        zt_buf_set(&link->map, map->columns);
        zt_row_format_free(link->format);
        link->format = zt_row_format_new(map, link->logged.schema, &ignored);
    }
    return link->format && zt_row_format_open(link->format, rows, &ignored);
}

static bool take_rows(struct zt_cascades *cascades, struct link *link,
                      const struct zt_table_map_event *map, const struct zt_rows_event *rows,
                      struct zt_error *err)
{
    ZT_LOCAL_BUF(before);
    ZT_LOCAL_BUF(after);
    struct zt_error ignored;
    enum zt_step step = open_rows(link, map, rows) ? ZT_STEP_ITEM : ZT_STEP_ERROR;
    while (step == ZT_STEP_ITEM &&
           (step = zt_row_format_next(link->format, &before, &after, &ignored)) == ZT_STEP_ITEM) {
        if (!pass_on((struct change){cascades, link, &link->logged, zt_buf_bytes(&before),
                                     .after = zt_buf_bytes(&after)},
                     err)) {
            return false;
        }
    }
    if (step == ZT_STEP_ERROR) {
        give_up(cascades, link->child);
    }
    return true;
}

bool zt_cascades_take(struct zt_cascades *cascades, const struct zt_watched *parent,
                      const struct zt_table_map_event *map, const struct zt_rows_event *rows,
                      const struct zt_change_sink *sink, struct zt_error *err)
{
    const struct reach *reach = &cascades->reaches[parent->number];
    bool is_delete = rows->kind == ZT_ROWS_DELETE;
    cascades->sink = sink;
    for (size_t i = 0; i < reach->direct.count; i++) {
        struct link *link = reach->direct.items[i];
        if ((is_delete ? link->key->on_delete : link->key->on_update) != ZT_FK_RESTRICT &&
            !take_rows(cascades, link, map, rows, err)) {
            return false;
        }
    }
    /* A table that is given up may be another's middle. */
    const struct links *beyond = &reach->beyond[is_delete];
    for (bool has_more = true; has_more;) {
        has_more = false;
        for (size_t i = 0; i < beyond->count; i++) {
            const struct link *link = beyond->items[i];
            has_more |= !has_middle(cascades, link) && give_up(cascades, link->child);
        }
    }
    return true;
}
