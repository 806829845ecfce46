/* Lets GCC and Clang compile SysY as C++, which unlike C takes a const int as an array's extent. */
#pragma once

extern "C" {
/* SysY passes arrays of any rank to the runtime, so these take untyped pointers. */
int getarray(void *elements);
int getfarray(void *elements);
void putarray(int count, const void *elements);
void putfarray(int count, const void *elements);

int getint();
int getch();
float getfloat();
void putint(int value);
void putch(int byte);
void putfloat(float value);
void putf(const char *format, ...);
void _sysy_starttime(int line);
void _sysy_stoptime(int line);
}

#define starttime() _sysy_starttime(__LINE__)
#define stoptime() _sysy_stoptime(__LINE__)
