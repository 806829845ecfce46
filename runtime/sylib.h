/* libsysy: the functions that every SysY program may call without declaring them.
 *
 * The symbols and formats are the contest's, so assembly that links with this library links with
 * the organisers' too. The library defines no other global name. */
#pragma once

/* Read a number as scanf's %d and %a do. They yield zero when there is none to read. */
int getint(void);
float getfloat(void);

/* Reads one byte, white space included; -1 at the end of the input. */
int getch(void);

/* Read a count and then that many elements, and return the count. */
int getarray(int elements[]);
int getfarray(float elements[]);

/* Print as %d, %c and %a. */
void putint(int value);
void putch(int byte);
void putfloat(float value);

/* Print "count:", each element after a space, and a newline. */
void putarray(int count, const int elements[]);
void putfarray(int count, const float elements[]);

/* Prints as printf does. */
void putf(const char *format, ...);

/* What starttime() and stoptime() call, with their source lines. A program that timed anything
 * reports each region, and then the total, on standard error as it exits. */
void _sysy_starttime(int line);
void _sysy_stoptime(int line);
