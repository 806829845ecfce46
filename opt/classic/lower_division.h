/* The two textbook strategies for division, which the table in opt/division also uses. */
#pragma once

#include "opt/utilities/division_strategy.h"

/* x / 10  =>  (x * 1717986919 >> 34) - (x >> 31) */
DivisionStrategy divide_by_constant;

/* q = x / y; r = x % y;  =>  q = x / y; r = x - q * y; */
DivisionStrategy reuse_quotient;
