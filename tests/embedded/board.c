/* Start-up for a Cortex-M4 with no operating system. It prints and exits through the debugger's semihosting calls. */

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "report.h"

extern char data_image[], data_start[], data_end[], bss_end[], heap_limit[], stack_top[];
void __libc_init_array(void);

enum { write_text = 0x04, end_run = 0x18, success = 0x20026, failure = 0x20023, unused_stack = 0xA5 };

static void semihost(int operation, uintptr_t argument) {
  register int r0 __asm__("r0") = operation;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

static void print(const char* text) { semihost(write_text, (uintptr_t)text); }

/* Without printf, which would count towards every program's size. */
static void print_digits(uint32_t number, int least) {
  if (number >= 10 || least > 1) print_digits(number / 10, least - 1);
  const char digit[] = {(char)('0' + number % 10), '\0'};
  print(digit);
}

void report(const char* name, float value) {
  const float size = value < 0 ? -value : value;
  print(name);
  print(value < 0 ? " -" : " ");
  if (size < 1e9f) {
    print_digits((uint32_t)size, 1);
    print(".");
    print_digits((uint32_t)((size - (float)(uint32_t)size) * 1e6f), 6);
  }
  print(size < 1e9f ? "\n" : "unprintable\n");
}

static char* heap_end = bss_end;

void* _sbrk(ptrdiff_t bytes) {
  if (bytes > heap_limit - heap_end) {
    errno = ENOMEM;
    return (void*)-1;
  }
  heap_end += bytes;
  return heap_end - bytes;
}

void _exit(int status) {
  for (;;) semihost(end_run, status == 0 ? success : failure);
}

static void fault(void) {
  print("the processor faulted\n");
  _exit(1);
}

void _init(void) {}

void reset(void) {
  *(volatile uint32_t*)0xE000ED88 |= 0xFu << 20; /* CPACR: turn on the floating-point unit */
  __asm__ volatile("dsb; isb" ::: "memory");
  memcpy(data_start, data_image, (size_t)(data_end - data_start));
  memset(data_end, 0, (size_t)(bss_end - data_end));
  memset(heap_limit, unused_stack, (size_t)(stack_top - heap_limit) - 128);
  __libc_init_array();

  const int status = run();

  const char* deepest = heap_limit;
  while (*deepest == (char)unused_stack) ++deepest;
  report("heap_bytes", (float)(heap_end - bss_end));
  report("stack_bytes", (float)(stack_top - deepest));
  _exit(status != 0 || deepest == heap_limit);
}

__attribute__((section(".vectors"), used)) static const struct {
  char* stack;
  void (*handlers[6])(void);
} vectors = {stack_top, {reset, fault, fault, fault, fault, fault}};
