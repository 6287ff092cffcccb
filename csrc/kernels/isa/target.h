/* Lets the code from here to END_OF_TARGET use the instructions that TARGET lists, if any. */
#define PRAGMA_TEXT(text) _Pragma(#text)
#define PRAGMA(text) PRAGMA_TEXT(text)

#if defined(TARGET) && defined(__clang__)
PRAGMA(clang attribute push(__attribute__((target(TARGET))), apply_to = function))
#define END_OF_TARGET _Pragma("clang attribute pop")
#elif defined(TARGET)
#pragma GCC push_options
PRAGMA(GCC target(TARGET))
#define END_OF_TARGET _Pragma("GCC pop_options")
#else
#define END_OF_TARGET
#endif

/* On Windows, gcc aligns the stack to only 16 bytes, yet may store wider vectors there with moves
 * that demand more (its bug 54412). These assembler macros swap in the moves that do not. */
#if defined(TARGET) && defined(_WIN64) && !defined(__clang__)
#define REPLACE_INSTRUCTION(old, new) \
    __asm__(".macro " #old " operands:vararg\n" #new " \\operands\n.endm");
REPLACE_INSTRUCTION(vmovaps, vmovups)
REPLACE_INSTRUCTION(vmovapd, vmovupd)
REPLACE_INSTRUCTION(vmovdqa, vmovdqu)
REPLACE_INSTRUCTION(vmovdqa32, vmovdqu32)
REPLACE_INSTRUCTION(vmovdqa64, vmovdqu64)
#endif
