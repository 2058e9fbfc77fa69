#include <stdio.h>

#include "report.h"

void report(const char* name, float value) { printf("%s %.6f\n", name, (double)value); }

int main(void) { return run(); }
