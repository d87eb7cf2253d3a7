/* Failures on demand, for tests. TV_FAULT=alloc:N, read:N or write:N fails the Nth call of that kind, and
 * creates the file that TV_FAULT_FIRED names, if any. TV_FAULT=short makes every read and write a short
 * one. */
#ifndef TV_BASE_FAULT_H
#define TV_BASE_FAULT_H

#include "base/compiler.h"

enum tv_fault { TV_FAULT_NONE, TV_FAULT_ALLOC, TV_FAULT_READ, TV_FAULT_WRITE, TV_FAULT_SHORT };

/* Does what TV_FAULT does, and counts from zero again. No other thread may be running. */
void tv_fault_arm(enum tv_fault kind, uint64_t nth_call);
bool tv_fault_fired(void);

/* Counts a call, and says whether it must fail. */
bool tv_fault_strikes(enum tv_fault kind);
/* How many of n_bytes one read or write may move. */
size_t tv_fault_portion(size_t n_bytes);

#endif
