/* Hashes what a Lua function does, leaving out where it was written. */
#ifndef SFL_BYTECODE_H
#define SFL_BYTECODE_H

#include "compat.h"

/* FNV-1a. Saves hold these hashes, so it cannot change. */
static inline uint32_t sfl_hash(uint32_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) hash = (hash ^ ((const unsigned char *)bytes)[i]) * 16777619U;
    return hash;
}

#define SFL_HASH_START 2166136261U

/* Of the Lua function on top: its instructions, its constants and the functions inside it. It may raise. */
uint32_t sfl_hash_bytecode(lua_State *L);

#endif
