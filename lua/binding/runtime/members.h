/* The Lua objects of a crowd's members. In each function, the core call is one of the crowd or of a member. */
#ifndef SFL_MEMBERS_H
#define SFL_MEMBERS_H

#include "runtime.h"

/* A member's box, with what it is known by once it has been closed. */
typedef struct MemberBox {
    Box box;
    uint64_t key, serial;
} MemberBox;

/* Pops a context, and pushes a box and a table for a member that has yet to be spawned. */
Box *sfl_new_member(CoreCall *core_call);
/* Gives the box and table on top of the stack their machine. If memory runs out, it pushes the error. */
bool sfl_register_member(CoreCall *core_call, sfsm_machine *machine);
/* Pushes a member's table, which is made now if C or a restore spawned it. */
void sfl_push_member(CoreCall *core_call, sfsm_machine *machine);
/* Pushes a member's table or nil, and returns which. It cannot raise. */
bool sfl_push_known_member(CoreCall *core_call, const sfsm_machine *machine);
/* For a member that is being freed. */
void sfl_forget_member(Owner *owner, const sfsm_machine *machine);
/* Frees the members that the core closed: those that failed to start, or that a save did not have. */
void sfl_free_closed_members(CoreCall *core_call);

#endif
