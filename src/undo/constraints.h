/* Keeps an undo within the unique indexes and foreign keys.
 *
 * The script runs with foreign_key_checks off, so that nothing cascades and no order matters, and
 * does the checking itself. A row may *need* another to be undone too: the one that holds its
 * unique value, its parent, or its children. A row that needs what the undo does not do is passed
 * over, and so is every row that needs such a one. */
#ifndef ZT_UNDO_CONSTRAINTS_H
#define ZT_UNDO_CONSTRAINTS_H

#include "undo/plan.h"
#include "undo/script.h"

struct zt_constraints;

/* Marks the constrained columns, and creates its temporary tables, each table's `moved` among them.
 * The result lives as long as the script. */
struct zt_constraints *zt_constraints_create(struct zt_script *script, struct zt_undo_plan *plan);

/* Takes the rows to pass over out of each `restored`, which must be resolved. An update that stands
 * in the way of another gets the action 'move': it is to be deleted and inserted. */
void zt_constraints_check(const struct zt_constraints *all);

#endif
