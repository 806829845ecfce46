/* The C23 keywords that Weft uses, for the contest's judge, which compiles with Clang's --std=c11.
 * `make submission` includes this header first in every source file. It includes no libc header,
 * because some files define feature macros before their own includes. */
#pragma once

#if __STDC_VERSION__ < 202311L
#pragma clang diagnostic ignored "-Wc23-extensions"
#pragma clang diagnostic ignored "-Wfixed-enum-extension"
#pragma clang diagnostic ignored "-Wgnu-folding-constant"

#define bool _Bool
#define true 1
#define false 0
#define nullptr ((void *)0)
#define auto __auto_type
#define typeof __typeof__
#define static_assert _Static_assert
#define constexpr const
#endif
