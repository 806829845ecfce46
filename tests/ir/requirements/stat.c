#include <stdio.h>
#include <sys/stat.h>
int main() {
    struct stat s;
    stat("/", &s);
    printf("%d\n", S_ISDIR(s.st_mode));
    return 0;
}
