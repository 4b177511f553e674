/* The time of day, for log entries. */
#pragma once

/* The present, in UTC, as logs spell it. */
const char *timestamp(void);
