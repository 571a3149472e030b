#include "rows/matching.h"

#include "base/index.h"
#include "base/text.h"
#include "zipper/image.h"

/* One column of one shard. Names are in lower case. */
struct life {
    const char *first, *last; /* NULL if no column has this id */
    const char *spelling;     /* of the last */
    size_t last_schema;
};

struct lives {
    struct life *by_id;
    size_t id_limit;
};

struct rename {
    const char *from, *to, *spelling;
    bool is_doubtful;
};

struct matcher {
    struct zt_arena *arena;
    struct zt_arena scratch;
    struct zt_index renames; /* by the old name */
    struct rename **listed;
    size_t rename_count;
    struct zt_index merged; /* by name and generation: a size_t */
    struct zt_matching matching;
    struct zt_buf digest;
};

static struct rename *note_rename(struct matcher *matcher, const char *from, const char *spelling)
{
    const char *to = zt_text_lower(&matcher->scratch, spelling);
    struct rename *rename = zt_index_get(&matcher->renames, from);
    if (!rename) {
        rename = zt_arena_alloc(&matcher->scratch, 1, sizeof *rename);
        *rename = (struct rename){from, to, spelling, false};
        zt_index_put(&matcher->renames, from, rename);
        *ZT_APPEND(&matcher->scratch, matcher->listed, matcher->rename_count) = rename;
    }
    rename->is_doubtful |= strcmp(rename->to, to) != 0;
    return rename;
}

static struct lives trace(struct matcher *matcher, const struct zt_table *table)
{
    struct lives lives = {.id_limit = zt_column_id_limit(table)};
    lives.by_id = zt_arena_alloc(&matcher->scratch, lives.id_limit, sizeof *lives.by_id);
    for (size_t s = 0; s < table->schema_count; s++) {
        for (size_t i = 0; i < table->schemas[s].column_count; i++) {
            const struct zt_column *column = &table->schemas[s].columns[i];
            struct life *life = &lives.by_id[column->id];
            life->last_schema = s;
            if (life->last && strcmp(life->spelling, column->name) == 0) {
                continue;
            }
            const char *name = zt_text_lower(&matcher->scratch, column->name);
            if (life->last && strcmp(life->last, name) != 0) {
                struct rename *rename = note_rename(matcher, life->last, column->name);
                rename->is_doubtful |=
                    zt_schema_find_name(zt_table_schema(table), life->last) != ZT_NOT_FOUND;
            }
            *life = (struct life){life->first ? life->first : name, name, column->name, s};
        }
    }
    return lives;
}

/* The last of the renames that lead on from that name; or one that leads to the name itself. */
static struct rename follow(const struct matcher *matcher, const char *name, const char *spelling)
{
    struct rename last = {name, name, spelling, false};
    for (size_t steps = 0; steps < matcher->rename_count; steps++) {
        const struct rename *next = zt_index_get(&matcher->renames, last.to);
        if (!next || next->is_doubtful) {
            break;
        }
        last = *next;
    }
    return last;
}

static size_t find_merged(struct matcher *matcher, const char *label, const char *spelling)
{
    size_t *index = zt_index_get(&matcher->merged, label);
    if (!index) {
        index = zt_arena_alloc(&matcher->scratch, 1, sizeof *index);
        *index = matcher->matching.count;
        *ZT_APPEND(matcher->arena, matcher->matching.names, matcher->matching.count) = spelling;
        zt_index_put(&matcher->merged, label, index);
    }
    return *index;
}

/* A rename is not followed to a name that another of the shard's columns has, or would get. */
static struct rename *choose_names(struct matcher *matcher, struct lives lives)
{
    struct rename *names = zt_arena_alloc(&matcher->scratch, lives.id_limit, sizeof *names);
    for (size_t id = 0; id < lives.id_limit; id++) {
        const struct life *life = &lives.by_id[id];
        if (!life->last) {
            continue;
        }
        names[id] = follow(matcher, life->last, life->spelling);
        for (size_t other = 0; names[id].to != life->last && other < lives.id_limit; other++) {
            const char *its = lives.by_id[other].last;
            if (its && other != id && strcmp(follow(matcher, its, its).to, names[id].to) == 0) {
                names[id] = (struct rename){life->last, life->last, life->spelling, false};
            }
        }
    }
    return names;
}

static size_t *bind(struct matcher *matcher, const struct zt_table *table, struct lives lives)
{
    const struct rename *names = choose_names(matcher, lives);
    size_t *by_id = zt_arena_alloc(matcher->arena, lives.id_limit, sizeof *by_id);
    for (size_t id = 0; id < lives.id_limit; id++) {
        const struct life *life = &lives.by_id[id];
        if (!life->last) {
            continue;
        }
        unsigned successors = 0;
        for (size_t other = 0;
             life->last_schema + 1 < table->schema_count && other < lives.id_limit; other++) {
            successors += lives.by_id[other].last_schema > life->last_schema &&
                          strcmp(names[other].to, names[id].to) == 0;
        }
        /* No column's name ends with a space. */
        const char *label =
            successors ? zt_arena_printf(&matcher->scratch, "%s %u ", names[id].to, successors)
                       : names[id].to;
        by_id[id] = find_merged(matcher, label, names[id].spelling);
        if (strcmp(label, follow(matcher, life->first, "").to) != 0) {
            zt_buf_printf(&matcher->digest, "%u %zu %s\n", zt_table_history_id(table), id, label);
        }
    }
    return by_id;
}

struct zt_matching zt_match_columns(struct zt_arena *arena, const struct zt_shards *shards)
{
    struct matcher matcher = {.arena = arena};
    struct lives *lives = zt_arena_alloc(&matcher.scratch, shards->count, sizeof *lives);
    for (size_t i = 0; i < shards->count; i++) {
        lives[i] = trace(&matcher, shards->items[i].table);
    }
    size_t **by_id = zt_arena_alloc(arena, shards->count, sizeof *by_id);
    for (size_t i = 0; i < shards->count; i++) {
        by_id[i] = bind(&matcher, shards->items[i].table, lives[i]);
    }
    for (size_t i = 0; i < matcher.rename_count; i++) {
        const char *from = matcher.listed[i]->from;
        zt_buf_printf(&matcher.digest, "%s\n%s\n", from, follow(&matcher, from, from).to);
    }
    matcher.matching.by_id = by_id;
    matcher.matching.digest = zt_arena_text(arena, zt_buf_text(&matcher.digest));
    zt_buf_free(&matcher.digest);
    zt_index_free(&matcher.renames);
    zt_index_free(&matcher.merged);
    zt_arena_free(&matcher.scratch);
    return matcher.matching;
}
