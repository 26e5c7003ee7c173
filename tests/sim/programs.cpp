#include "programs.hpp"

#include <steel/aie/steel_core_abi.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

using namespace libsteel::test;

namespace {

using Word = std::uint32_t;

void* core() { return steel_services->core; }
Word* memory(Word offset) { return static_cast<Word*>(steel_services->memory(core(), own_memory + offset)); }

struct Ring {
  Word take_lock, give_lock;
  Word* objects[2];
  Word turn = 0;

  Ring(Word at, Word take, Word give)
      : take_lock(own_locks + take), give_lock(own_locks + give), objects{memory(at), memory(at + object_spacing)} {}

  Word* acquire() {
    steel_services->acquire(core(), take_lock, -1);
    return objects[turn++ % 2];
  }
  void release() const { steel_services->release(core(), give_lock, 1); }
};

Word recurse(const volatile Word* above) {
  volatile Word frame[64] = {*above};
  return *above == 0 ? 0 : recurse(frame) + frame[1];
}

/// Returns whether to go on.
bool misbehave(const Ring& inputs, volatile Word* in, Word* out) {
  auto* const bytes = reinterpret_cast<volatile std::uint8_t*>(out);
  const auto place = static_cast<std::int32_t>(in[1]);
  volatile Word* volatile nowhere = nullptr;
  switch (static_cast<Mischief>(in[0])) {
    case Mischief::none:
      break;
    case Mischief::null_write:
      *nowhere = 1;
      break;
    case Mischief::divide_by_zero:
      (void)std::raise(SIGFPE);
      break;  // Not every processor faults on the real thing.
    case Mischief::trap:
      __builtin_trap();
    case Mischief::abort:
      std::abort();
    case Mischief::recurse:
      *out = recurse(in);
      break;
    case Mischief::spin:
      while (in[0] != 0) continue;
      break;
    case Mischief::fault:
      steel_services->fault(core(), "a misaligned load");
      break;
    case Mischief::throws:
      throw 1;
    case Mischief::leave:
      return false;
    case Mischief::south_lock:
      steel_services->acquire(core(), 0, -1);
      break;
    case Mischief::address_zero:
      steel_services->memory(core(), 0);
      break;
    case Mischief::over_release:
      steel_services->release(core(), own_locks, 63);
      break;
    case Mischief::write_at:
      bytes[place] = 1;
      break;
    case Mischief::read_at:
      *out = static_cast<Word>(bytes[place]);
      break;
    case Mischief::read_released:
      *out = *inputs.objects[inputs.turn % 2];
      break;
    case Mischief::signal_program:
      (void)std::raise(SIGUSR1);
      break;
  }
  return true;
}

void transform(const Orders& orders, const Word* in, Word* out) {
  static Word count = 0;
  std::memcpy(out, in, orders.words * sizeof(Word));
  if (orders.program == Program::add_count) out[0] += count++;

  volatile Word spent = 0;
  for (Word i = 0; orders.program == Program::misbehave && i < orders.argument; ++i) spent = spent + 1;
  if (orders.program != Program::churn) return;
  Word state = in[0];
  for (Word i = 0; i < orders.argument; ++i) state = (state ^ state >> 7) * 2654435761U + i;
  out[0] = state;
}

void use_ports(const Orders& orders, Ring& inputs, Ring& outputs) {
  if (orders.program == Program::add_to_stream) {
    bool last = false;
    const Word word = steel_services->get_stream(core(), &last);
    steel_services->put_stream(core(), word + orders.argument, last);
  } else if (orders.program == Program::into_cascade) {
    const Word* in = inputs.acquire();
    for (Word i = 0; i < orders.words; i += 16) steel_services->put_cascade(core(), in + i);
    inputs.release();
  } else if (orders.program == Program::from_cascade) {
    Word* out = outputs.acquire();
    for (Word i = 0; i < orders.words; i += 16) steel_services->get_cascade(core(), out + i);
    outputs.release();
  } else if (orders.program == Program::generate) {
    Word* out = outputs.acquire();
    for (Word i = 0; i < orders.words; ++i) out[i] = outputs.turn;
    outputs.release();
  } else {
    steel_services->release(core(), own_locks + 9, 1);
    steel_services->acquire(core(), own_locks + 9, -1);
  }
}

}  // namespace

extern "C" __attribute__((visibility("default"))) void steel_core_entry(const SteelCoreServices* services, Word table) {
  steel_services = services;
  const Orders orders = *static_cast<const Orders*>(services->memory(services->core, table));
  Ring inputs(input_at, input_locks + 1, input_locks);
  Ring outputs(output_at, output_locks, output_locks + 1);
  while (orders.program > Program::misbehave) use_ports(orders, inputs, outputs);
  for (;;) {
    Word* const in = inputs.acquire();
    Word* const out = outputs.acquire();
    transform(orders, in, out);
    if (orders.program == Program::misbehave && !misbehave(inputs, in, out)) return;
    inputs.release();
    outputs.release();
  }
}
