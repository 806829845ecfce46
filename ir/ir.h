/* The intermediate representation. Including this header gives all of its core.
 *
 * A module holds globals and functions; a function, blocks; a block, instructions, of which the
 * phis come first and one terminator comes last. Every operand is a Value, and a value has a list
 * of its uses.
 *
 * Any code may read these structures, but only the functions declared here change them. Those keep
 * use lists and phis consistent, and advance the version that invalidates cached analyses.
 * Everything is in the module's arena, so a pointer stays readable even after its object has
 * been erased. A pass keeps its own data in scratch arrays indexed by id. */
#pragma once

#include "ir/block.h"
#include "ir/instr.h"
#include "ir/module.h"
#include "ir/value.h"
