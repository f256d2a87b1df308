// PTX's arithmetic in C. Every register is a u64 that holds its value's bits.
#include <math.h>
#include <string.h>

#include "thread.h"

typedef _Float16 f16;
typedef float f32;
typedef double f64;

#define BITS(real, word)                                                                  \
  static inline real to_##real(u64 x) { union { word i; real v; } u = {x}; return u.v; }  \
  static inline u64 of_##real(real x) { union { real v; word i; } u = {x}; return u.i; }
BITS(f16, u16)
BITS(f32, u32)
BITS(f64, u64)

static f32 round_down(f64 x) { f32 r = x; return r > x ? nextafterf(r, -INFINITY) : r; }
static f32 round_to_zero(f64 x) { f32 r = x; return fabs(r) > fabs(x) ? nextafterf(r, 0) : r; }
static f32 flush_to_zero(f32 x) { return fabsf(x) < 0x1p-126f ? 0 : x; }

// Each four bits of `choice` pick one of eight bytes, or else that byte's sign.
static u32 permute(u32 low, u32 high, u32 choice) {
  u32 result = 0;
  for (int i = 0; i < 4; i++, choice >>= 4) {
    u32 byte = ((u64)high << 32 | low) >> 8 * (choice & 7) & 255;
    result |= (choice & 8 ? (byte & 128 ? 255 : 0) : byte) << 8 * i;
  }
  return result;
}
