/* Tells whether a symbolic link leads a file out of a folder. It is the core's one use of POSIX. */
#if defined(__unix__) || defined(__APPLE__)
#ifndef _XOPEN_SOURCE
#define _XOPEN_SOURCE 700 /* NOLINT: POSIX reserves the name for this use */
#endif
#include <stdlib.h>
#define HAS_REALPATH
#endif

#include "../include/stackfsm.h"

bool sfsm_leads_out_of(const char *folder, const char *path) {
#ifdef HAS_REALPATH
    char *file = realpath(path, NULL), *root = file ? realpath(*folder ? folder : ".", NULL) : NULL;
    size_t length = root ? strlen(root) : 0;
    bool inside = !file || (root && strncmp(file, root, length) == 0 && (file[length] == '/' || length == 1));
    free(file);
    free(root);
    return !inside;
#else
    (void)folder, (void)path;
    return false;
#endif
}
