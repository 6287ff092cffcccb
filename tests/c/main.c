#include <stdio.h>

#include "check.h"

static long passed_checks, failed_checks;

void check(bool passed, const char *text, const char *file, int line) {
    if (passed) passed_checks++;
    else if (failed_checks++ < 20) printf("%s:%d: on %s, not %s\n", file, line, tnn_isa(), text);
}

/* EXPECT_ISA names the path that must be chosen. ONLY_THREADS skips what runs on one thread. */
int main(void) {
    tnn_isa_select(0);
    if (getenv("EXPECT_ISA")) CHECK(!strcmp(tnn_isa(), getenv("EXPECT_ISA")));
    test_threads();
    test_failed_allocations();
    for (int n = 0; tnn_isa_available(n) && !getenv("ONLY_THREADS"); n++) {
        tnn_isa_select(n);
        test_neuron();
        test_network();
        printf("%s: ", tnn_isa());
    }
    printf("%ld checks, of which %ld failed\n", passed_checks + failed_checks, failed_checks);
    return failed_checks != 0;
}
