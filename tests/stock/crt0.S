// Stands for Peano's start-up code and libraries. It is linked and measured, but never run.
  .section .text.start, "ax"
  .globl __start
__start:
  .ascii "steel:not-an-aie"
  mov $_sp_start_value_DM_stack, %esp
  call main
  hlt

  .section .text.library, "ax"
  .irp name, abort, fprintf, stderr, vsnprintf, __assert_fail, memcmp, memcpy, memmove, memset, __truncsfbf2, \
      __truncdfbf2, ceilf, cosf, erff, exp, exp2, exp2f, expf, floorf, fmaf, fmaxf, fminf, fmodf, frexpf, ldexp, ldexpf, \
      log, log2f, logf, pow, powf, roundf, sinf, sqrt, sqrtf, tanh, tanhf
  .weak \name
  .type \name, @function
  .size \name, 2
\name:
  .endr
  ud2
