/* What the command says about itself. Each function returns the exit status. */
#pragma once

#define WEFT_VERSION "1.0.0"

int help_print_usage(void);
int help_print_version(void);
int help_print_passes(void);
