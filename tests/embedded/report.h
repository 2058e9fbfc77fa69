#pragma once

/* All that a program under test knows of where it runs: board.c or host.c defines `report` and calls `run`. */

#ifdef __cplusplus
extern "C" {
#endif

/* Returns 0 if the program's own checks pass. */
int run(void);

/* Prints a line with a name and a value. */
void report(const char* name, float value);

#ifdef __cplusplus
}
#endif
