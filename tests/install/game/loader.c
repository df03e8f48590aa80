/* A game that reads JSON through the installed library. */
#include <stackfsm_json.h>
#include <stdio.h>

int main(void) {
    const char *text = "{\"chart\": \"door\"}";
    sfsm_value save = sfsm_from_json(text, strlen(text), NULL, NULL);
    puts(sfsm_get(save, "chart").as.text);
    sfsm_release(save);
    return 0;
}
