/* Clocks, for deadlines and time budgets. */
#pragma once

#include <stdint.h>

uint64_t clock_ms(void);
/* The processor time that this process has used. Unlike elapsed time, it does not grow when the machine is busy. */
uint64_t clock_used_us(void);
