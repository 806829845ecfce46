/* The symbolic checker: proves that an allocation gives every instruction the values it named. */
#pragma once

#include "backend/mir/machine.h"

typedef struct Checker Checker;

/* Copies the function in SSA form, just before allocation. */
Checker *checker_create(MachineFunction *function);

/* After allocation: nullptr if it is valid, or else an error message. */
[[nodiscard]] const char *checker_find_error(Checker *checker);
