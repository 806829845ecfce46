/* A module's hash tables. They have a header of their own so that the public headers need not
 * declare the names of support/map.h. */
#pragma once

#include "support/map.h"

typedef struct ModuleTables {
    NameMap symbols;
    Map types, constants; /* interned, by the hash of their structure */
} ModuleTables;
