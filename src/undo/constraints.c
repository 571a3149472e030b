#include "undo/constraints.h"

#include "schema/ancestry.h"
#include "undo/phrases.h"

/* How far MySQL 5.7, which has no recursive query, follows what rows need. */
#define ROUNDS 8

/* Some columns of a table that the undo changes. */
struct columns {
    const struct zt_undo_table *table;
    const struct zt_key_part *parts;
    size_t count;
    bool is_unique;
    const char *going;  /* a temporary table: the rows that give up their values, by key */
    const char *coming; /* another: those that get values, by these */
};

struct link {
    const struct zt_undo_table *child_table;
    const struct zt_foreign_key *key;
    const struct columns *child, *parent; /* either is NULL if the undo does not change it */
};

struct zt_constraints {
    struct zt_script *script;
    struct zt_undo_plan *plan;
    struct columns **sets;
    size_t set_count;
    struct link *links;
    size_t link_count;
    /* Temporary tables; NULL if no row can need another. Row 0 stands for what is not undone. */
    const char *needs, *passed, *next;
};

static const char *name_of(const struct columns *set, size_t part)
{
    return set->table->columns[set->parts[part].column].today->name;
}

static bool is_same_set(const struct columns *a, const struct columns *b)
{
    bool is_same = a->table == b->table && a->count == b->count;
    for (size_t i = 0; is_same && i < a->count; i++) {
        is_same =
            a->parts[i].column == b->parts[i].column && a->parts[i].prefix == b->parts[i].prefix;
    }
    return is_same;
}

/* NULL if the undo changes none of them. */
static const struct columns *add_set(struct zt_constraints *all, struct zt_undo_table *table,
                                     const struct zt_key_part *parts, size_t count, bool is_unique)
{
    struct columns set = {table, parts, count, .is_unique = is_unique};
    bool changes = table->rows[ZT_UNDO_INSERT] + table->rows[ZT_UNDO_DELETE] > 0;
    for (size_t i = 0; i < count; i++) {
        changes |= table->columns[parts[i].column].is_updated;
    }
    if (!changes) {
        return NULL;
    }
    for (size_t i = 0; i < all->set_count; i++) {
        if (is_same_set(all->sets[i], &set)) {
            return all->sets[i];
        }
    }
    for (size_t i = 0; i < count; i++) {
        table->columns[parts[i].column].is_constrained = true;
    }
    struct columns *added = zt_arena_alloc(&all->script->arena, 1, sizeof *added);
    *added = set;
    *ZT_APPEND(&all->script->arena, all->sets, all->set_count) = added;
    return added;
}

static void add_unique_sets(struct zt_constraints *all, struct zt_undo_table *table)
{
    add_set(all, table, table->key, table->key_count, true);
    const struct zt_table_index *index;
    for (size_t i = 0; (index = zt_definition_index(&table->record->definition, i)); i++) {
        if (index->is_unique && !index->has_expression) {
            add_set(all, table, index->parts, index->part_count, true);
        }
    }
}

static struct zt_undo_table *find_parent(struct zt_undo_plan *plan,
                                         const struct zt_foreign_key *key)
{
    for (int folds_names = 0; folds_names <= 1; folds_names++) {
        for (size_t t = 0; t < plan->table_count; t++) {
            const struct zt_table *record = plan->tables[t].record;
            if (zt_foreign_key_is_to(key, record->database, record->name, folds_names)) {
                return &plan->tables[t];
            }
        }
    }
    return NULL;
}

static void add_link(struct zt_constraints *all, struct zt_undo_table *table,
                     const struct zt_foreign_key *key)
{
    struct zt_arena *arena = &all->script->arena;
    size_t count = key->reference_count;
    struct zt_undo_table *parent = find_parent(all->plan, key);
    struct zt_key_part *own = zt_arena_alloc(arena, count, sizeof *own);
    struct zt_key_part *parents = zt_arena_alloc(arena, count, sizeof *parents);
    for (size_t i = 0; i < count; i++) {
        own[i].column = key->references[i].column;
        parents[i].column = parent ? zt_schema_find_name(&parent->record->definition.schema,
                                                         key->references[i].parent_column)
                                   : ZT_NOT_FOUND;
        parent = parents[i].column == ZT_NOT_FOUND ? NULL : parent;
    }
    *ZT_APPEND(arena, all->links, all->link_count) =
        (struct link){table, key, add_set(all, table, own, count, false),
                      parent ? add_set(all, parent, parents, count, false) : NULL};
}

/* Whether the undo may take a value away that a foreign key refers to. */
static bool may_be_referred_to(const struct zt_undo_table *table)
{
    bool may = table->rows[ZT_UNDO_DELETE] > 0;
    for (size_t i = 0; i < table->column_count; i++) {
        may |= table->columns[i].is_updated && table->columns[i].is_indexed;
    }
    return may;
}

static void add_prefix(struct zt_script *script, struct zt_key_part part)
{
    if (part.prefix) {
        zt_script_add(script, "(%U)", (uint64_t)part.prefix);
    }
}

static void create_set(struct zt_script *script, struct columns *set)
{
    const struct zt_undo_table *table = set->table;
    set->going = zt_script_create(script, table->record->database, "going");
    zt_script_add(script, "(ziptail_row BIGINT DEFAULT 0 PRIMARY KEY, KEY (");
    for (size_t i = 0; i < table->key_count; i++) {
        zt_script_add(script, "%sziptail_key_%U", i ? ", " : "", (uint64_t)i);
        add_prefix(script, table->key[i]);
    }
    zt_script_add(script, "))");
    zt_undo_end_create(script, table, true, NULL);

    bool *is_part = zt_arena_alloc(&script->arena, table->column_count, sizeof *is_part);
    set->coming = zt_script_create(script, table->record->database, "coming");
    zt_script_add(script, "(ziptail_row BIGINT DEFAULT 0 PRIMARY KEY, ziptail_is_update BOOL, %s (",
                  set->is_unique ? "UNIQUE" : "KEY");
    for (size_t i = 0; i < set->count; i++) {
        zt_script_add(script, "%s%N", i ? ", " : "", name_of(set, i));
        add_prefix(script, set->parts[i]);
        is_part[set->parts[i].column] = true;
    }
    zt_script_add(script, "))");
    zt_undo_end_create(script, table, false, is_part);
}

static void create_moved(struct zt_constraints *all, struct zt_undo_table *table)
{
    bool may_move = false;
    for (size_t s = 0; s < all->set_count; s++) {
        const struct columns *set = all->sets[s];
        for (size_t i = 0; set->table == table && set->is_unique && i < set->count; i++) {
            may_move |= table->columns[set->parts[i].column].is_updated;
        }
    }
    if (may_move) {
        bool *is_kept = zt_arena_alloc(&all->script->arena, table->column_count, sizeof *is_kept);
        for (size_t i = 0; i < table->column_count; i++) {
            is_kept[i] = !table->columns[i].traits.is_generated;
        }
        table->moved = zt_script_create(all->script, table->record->database, "moved");
        zt_script_add(all->script, "(ziptail_row BIGINT DEFAULT 0 PRIMARY KEY)");
        zt_undo_end_create(all->script, table, false, is_kept);
    }
}

struct zt_constraints *zt_constraints_create(struct zt_script *script, struct zt_undo_plan *plan)
{
    struct zt_constraints *all = zt_arena_alloc(&script->arena, 1, sizeof *all);
    *all = (struct zt_constraints){script, .plan = plan};
    bool has_needs = false;
    for (size_t t = 0; t < plan->table_count; t++) {
        add_unique_sets(all, &plan->tables[t]);
        has_needs |= may_be_referred_to(&plan->tables[t]);
    }
    for (size_t t = 0; t < plan->table_count; t++) {
        const struct zt_definition *definition = &plan->tables[t].record->definition;
        for (size_t i = 0; i < definition->foreign_key_count; i++) {
            add_link(all, &plan->tables[t], &definition->foreign_keys[i]);
        }
        create_moved(all, &plan->tables[t]);
    }
    for (size_t i = 0; i < all->set_count; i++) {
        create_set(script, all->sets[i]);
    }
    if (has_needs || all->set_count > 0) {
        const char *database = plan->tables[0].record->database;
        all->needs = zt_script_create(script, database, "needs");
        zt_script_run(script, "(n BIGINT, other BIGINT, is_in_way BOOL,\n"
                              "  PRIMARY KEY (other, n, is_in_way)) ENGINE = InnoDB");
        all->passed = zt_script_create(script, database, "passed");
        zt_script_run(script, "(n BIGINT PRIMARY KEY) ENGINE = InnoDB");
        all->next = zt_script_create(script, database, "next");
        zt_script_run(script, "(n BIGINT PRIMARY KEY) ENGINE = InnoDB");
    }
    return all;
}

/* The rows with that action, and the updates that change these columns. */
static void add_changing(struct zt_script *script, const struct columns *set, const char *action)
{
    zt_script_add(script, " FROM ");
    zt_undo_add_rows(script, set->table, "LEFT JOIN");
    zt_script_add(script,
                  "\n  WHERE (r.ziptail_action = %Q OR r.ziptail_action = 'update' AND NOT (",
                  action);
    for (size_t i = 0; i < set->count; i++) {
        zt_script_add(script, i ? " AND " : "");
        zt_undo_add_same(script, set->table->columns[set->parts[i].column].today, "r", "t");
    }
    zt_script_add(script, "))");
}

static void add_coming(struct zt_script *script, const struct columns *set)
{
    add_changing(script, set, "insert");
    for (size_t i = 0; i < set->count; i++) {
        zt_script_add(script, " AND r.%N IS NOT NULL", name_of(set, i));
    }
}

static void fill_set(struct zt_script *script, const struct columns *set)
{
    zt_script_add(script, "INSERT INTO %s SELECT r.ziptail_row", set->going);
    for (size_t i = 0; i < set->table->key_count; i++) {
        zt_script_add(script, ", r.ziptail_key_%U", (uint64_t)i);
    }
    add_changing(script, set, "delete");
    zt_script_run(script, "");

    zt_script_add(script, "INSERT IGNORE INTO %s (ziptail_row, ziptail_is_update", set->coming);
    for (size_t i = 0; i < set->count; i++) {
        zt_script_add(script, ", %N", name_of(set, i));
    }
    zt_script_add(script, ")\n  SELECT r.ziptail_row, r.ziptail_action = 'update'");
    for (size_t i = 0; i < set->count; i++) {
        zt_script_add(script, ", r.%N", name_of(set, i));
    }
    add_coming(script, set);
    zt_script_run(script, "");
}

static void begin_needs(const struct zt_constraints *all, const char *selected)
{
    zt_script_add(all->script, "INSERT IGNORE INTO %s SELECT %s", all->needs, selected);
}

/* Joins as g the row of `going` that `source` is, if any. */
static void join_going(struct zt_script *script, const struct columns *set, const char *source)
{
    zt_script_add(script, "\n  LEFT JOIN %s g ON ", set->going);
    zt_undo_add_key_match(script, set->table, source, "g");
}

static void check_unique(const struct zt_constraints *all, const struct columns *set)
{
    struct zt_script *script = all->script;
    /* Of several that want one value, `coming` has taken the first. */
    begin_needs(all, "r.ziptail_row, 0, 0");
    add_coming(script, set);
    zt_script_run(script,
                  "\n  AND NOT EXISTS (SELECT 1 FROM %s c WHERE c.ziptail_row = r.ziptail_row)",
                  set->coming);

    begin_needs(all, "c.ziptail_row, COALESCE(g.ziptail_row, 0), c.ziptail_is_update");
    zt_script_add(script, "\n  FROM %s c STRAIGHT_JOIN %s t ON ", set->coming, set->table->name);
    for (size_t i = 0; i < set->count; i++) {
        const char *name = name_of(set, i);
        uint64_t prefix = set->parts[i].prefix;
        zt_script_add(script, i ? " AND " : "");
        if (prefix) {
            zt_script_add(script, "LEFT(t.%N, %U) = LEFT(c.%N, %U)", name, prefix, name, prefix);
        } else {
            zt_script_add(script, "t.%N = c.%N", name, name);
        }
    }
    join_going(script, set, "t");
    zt_script_run(script, "\n  WHERE NOT (g.ziptail_row <=> c.ziptail_row)");
}

static void add_refers(struct zt_script *script, const struct link *link, const char *child,
                       const char *parent)
{
    for (size_t i = 0; i < link->key->reference_count; i++) {
        const struct zt_reference *reference = &link->key->references[i];
        zt_script_add(script, "%s%s.%N = %s.%N", i ? " AND " : "", child,
                      link->child_table->columns[reference->column].today->name, parent,
                      reference->parent_column);
    }
}

/* A child needs a parent that comes, unless it has one that stays. */
static void check_parents(const struct zt_constraints *all, const struct link *link)
{
    struct zt_script *script = all->script;
    begin_needs(all, link->parent ? "c.ziptail_row, COALESCE(a.ziptail_row, 0), 0"
                                  : "c.ziptail_row, 0, 0");
    zt_script_add(script, " FROM %s c", link->child->coming);
    if (link->parent) {
        zt_script_add(script, "\n  LEFT JOIN %s a ON ", link->parent->coming);
        add_refers(script, link, "c", "a");
    }
    zt_script_add(script, "\n  WHERE NOT EXISTS (SELECT 1 FROM %N.%N p", link->key->parent_database,
                  link->key->parent_table);
    if (link->parent) {
        join_going(script, link->parent, "p");
    }
    zt_script_add(script, "\n  WHERE ");
    add_refers(script, link, "c", "p");
    zt_script_run(script, link->parent ? " AND g.ziptail_row IS NULL)" : ")");
}

/* A parent that goes needs each of its children to go. */
static void check_children(const struct zt_constraints *all, const struct link *link)
{
    struct zt_script *script = all->script;
    begin_needs(all, link->child ? "a.ziptail_row, COALESCE(g.ziptail_row, 0), 0"
                                 : "a.ziptail_row, 0, 0");
    zt_script_add(script, " FROM %s a\n  STRAIGHT_JOIN %s p ON ", link->parent->going,
                  link->parent->table->name);
    zt_undo_add_key_match(script, link->parent->table, "p", "a");
    zt_script_add(script, "\n  STRAIGHT_JOIN %s c ON ", link->child_table->name);
    add_refers(script, link, "c", "p");
    if (link->child) {
        join_going(script, link->child, "c");
    }
    zt_script_run(script, "");
}

static const char *quoted(struct zt_script *script, const char *name)
{
    return zt_script_text(script, "'`', REPLACE(%s, '`', '``'), '`'", name);
}

/* What the statement so far has come to, which starts afresh. */
static const char *take_text(struct zt_script *script)
{
    const char *text = zt_arena_text(&script->arena, zt_buf_text(&script->sql));
    script->sql.size = 0;
    return text;
}

/* Any table may refer to this one, so the script looks for those that the undo leaves alone. */
static void check_other_children(const struct zt_constraints *all,
                                 const struct zt_undo_table *table)
{
    struct zt_script *script = all->script;
    const char *cases = "";
    for (size_t i = 0; i < table->column_count; i++) {
        const struct zt_undo_column *column = &table->columns[i];
        if (column->is_updated && column->is_indexed) {
            zt_script_add(script, " OR NOT ");
            zt_undo_add_same(script, column->today, "r", "t");
            cases = zt_script_text(script, "%s\n      WHEN LOWER(%Q) THEN %Q", cases,
                                   column->today->name, take_text(script));
        }
    }
    begin_needs(all, "r.ziptail_row, 0, 0 FROM ");
    zt_undo_add_rows(script, table, "STRAIGHT_JOIN");
    zt_script_add(script, " WHERE FALSE");
    const char *head = take_text(script);
    zt_script_add(
        script,
        "SET @ziptail_sql = CONCAT(%Q,\n"
        "  (SELECT COALESCE(GROUP_CONCAT(test SEPARATOR ''), '') FROM (SELECT CONVERT(CONCAT(\n"
        "    ' OR (r.ziptail_action = ''delete''',\n"
        "    GROUP_CONCAT(CASE LOWER(CONVERT(referenced_column_name USING utf8mb4)) "
        "COLLATE utf8mb4_bin%s\n      WHEN '' THEN '' ELSE '' END SEPARATOR ''),\n"
        "    ') AND EXISTS (SELECT 1 FROM ', %s,\n    '.', %s, ' c WHERE ',\n"
        "    GROUP_CONCAT('c.', %s,\n      ' = t.', %s SEPARATOR ' AND '), ')') USING utf8mb4) "
        "test\n"
        "  FROM information_schema.key_column_usage\n"
        "  WHERE referenced_table_schema = %Q AND referenced_table_name = %Q",
        head, cases, quoted(script, "table_schema"), quoted(script, "table_name"),
        quoted(script, "column_name"), quoted(script, "referenced_column_name"),
        table->record->database, table->record->name);
    for (size_t i = 0; i < all->link_count; i++) {
        const struct link *link = &all->links[i];
        if (link->parent && link->parent->table == table) {
            zt_script_add(script, "\n    AND NOT (table_schema = %Q AND table_name = %Q)",
                          link->child_table->record->database, link->child_table->record->name);
        }
    }
    zt_script_run(script, "\n  GROUP BY table_schema, table_name, constraint_name) tests))");
    zt_script_execute(script);
}

static void mark_moves(const struct zt_constraints *all, const struct zt_undo_table *table)
{
    zt_script_run(all->script,
                  "UPDATE %s r SET ziptail_action = 'move' WHERE ziptail_action = 'update'\n"
                  "  AND EXISTS (SELECT 1 FROM %s d WHERE d.other = r.ziptail_row AND d.is_in_way)",
                  table->restored, all->needs);
    /* A move would lose a column that came after the script was made. */
    zt_script_run(all->script,
                  "SET @ziptail_columns = (SELECT COUNT(*) FROM information_schema.columns\n"
                  "  WHERE table_schema = %Q AND table_name = %Q)",
                  table->record->database, table->record->name);
    begin_needs(all, "ziptail_row, 0, 0");
    zt_script_run(all->script,
                  " FROM %s\n  WHERE ziptail_action = 'move' AND @ziptail_columns <> %U",
                  table->restored, (uint64_t)table->column_count);
}

/* Fills `passed` with row 0 and all that need it, however indirectly. */
static void follow_needs(const struct zt_constraints *all)
{
    struct zt_script *script = all->script;
    const char *recursion =
        zt_script_text(script,
                       "/*M! SET STATEMENT max_recursive_iterations = 4294967295 FOR */ "
                       "INSERT /*+ SET_VAR(cte_max_recursion_depth = 4294967295) */ IGNORE INTO %s "
                       "WITH RECURSIVE c (n) AS (SELECT n FROM %s "
                       "UNION SELECT d.n FROM c JOIN %s d ON d.other = c.n) SELECT n FROM c",
                       all->passed, all->next, all->needs);
    zt_script_run(script, "INSERT INTO %s VALUES (0)", all->passed);
    zt_script_run(script, "INSERT INTO %s VALUES (0)", all->next);
    zt_script_run(script, "SET @ziptail_sql = IF(VERSION() LIKE '5.%%', 'DO 0',\n  %Q)", recursion);
    zt_script_execute(script);
    const char *needers =
        zt_script_text(script, "%s p STRAIGHT_JOIN %s d ON d.other = p.n", all->passed, all->needs);
    for (int i = 0; i < ROUNDS; i++) {
        zt_script_run(script, "INSERT IGNORE INTO %s SELECT d.n FROM %s", all->next, needers);
        zt_script_run(script, "INSERT IGNORE INTO %s SELECT n FROM %s", all->passed, all->next);
    }
    /* If that was not the end, only rows that have nothing to do with another are safe. */
    zt_script_run(script,
                  "SET @ziptail_goes_on = EXISTS (SELECT 1 FROM %s\n"
                  "  LEFT JOIN %s x ON x.n = d.n WHERE x.n IS NULL)",
                  needers, all->next);
    for (int i = 0; i < 2; i++) {
        zt_script_run(script, "INSERT IGNORE INTO %s SELECT %s FROM %s WHERE @ziptail_goes_on",
                      all->passed, i ? "other" : "n", all->needs);
    }
}

void zt_constraints_check(const struct zt_constraints *all)
{
    struct zt_script *script = all->script;
    if (!all->needs) {
        return;
    }
    zt_script_comment(script, "Pass over what would break a unique index or a foreign key.");
    for (size_t i = 0; i < all->set_count; i++) {
        fill_set(script, all->sets[i]);
        if (all->sets[i]->is_unique) {
            check_unique(all, all->sets[i]);
        }
    }
    for (size_t i = 0; i < all->link_count; i++) {
        if (all->links[i].child) {
            check_parents(all, &all->links[i]);
        }
        if (all->links[i].parent) {
            check_children(all, &all->links[i]);
        }
    }
    for (size_t t = 0; t < all->plan->table_count; t++) {
        const struct zt_undo_table *table = &all->plan->tables[t];
        if (may_be_referred_to(table)) {
            check_other_children(all, table);
        }
        if (table->moved) {
            mark_moves(all, table);
        }
    }
    follow_needs(all);
    for (size_t t = 0; t < all->plan->table_count; t++) {
        zt_script_run(script, "DELETE FROM %s WHERE ziptail_row IN (SELECT n FROM %s)",
                      all->plan->tables[t].restored, all->passed);
    }
}
