// The program of each core of a graph that is wired directly. It runs only in the timed simulator.
//
// A kernel works on its queues, as in rounds. The copies between those and a ring take no time: a queue and a ring of
// one object stand for the two halves of a ping-pong buffer.
#pragma once

#include <steel/aie/steel_intrinsics.h>

#include "queue.hpp"
#include "wire.hpp"

namespace steel_adf {

class Wired {
 public:
  void open(uint32_t* memory) {
    memory_ = memory;
    header_ = reinterpret_cast<const WiredHeader*>(memory);
    queues_ = reinterpret_cast<Queue*>(memory + sizeof(WiredHeader) / 4);
    wires_ = reinterpret_cast<Wire*>(queues_ + header_->ports);
  }
  void install(void (*call)(Queue*)) { call_ = call; }

  [[noreturn]] void run() {
    for (uint32_t done = 0; done < header_->calls; ++done) call(done);
    finish();
  }

  /// The kernel has filled an output, or emptied an input. If it stopped here in the recorded run, it does again.
  void wait(const Queue* queue) {
    const auto port = queue - queues_;
    if (wires_[port].bytes == 0) finish();
    send_all();
    if (queue->output == 0) receive(queues_[port], wires_[port]);
  }

 private:
  [[nodiscard]] bool is_held(uint32_t port) const {
    return queues_[port].locking == Locking::call && wires_[port].carrier != Carrier::table;
  }

  void call(uint32_t number) {
    for (uint32_t port = 0; port < header_->ports; ++port) {
      if (wires_[port].carrier == Carrier::table) update(queues_[port], wires_[port], number);
      if (is_held(port)) acquire_block(queues_[port]);
    }
    call_(queues_);
    for (uint32_t port = 0; port < header_->ports; ++port)
      if (is_held(port)) release_block(queues_[port]);
    send_all();
  }

  void update(Queue& queue, Wire& wire, uint32_t call) const {
    for (; wire.units > 0 && memory_[wire.next] <= call; --wire.units, wire.next += wire.unit / 4)
      __builtin_memcpy(queue.bytes(), memory_ + wire.next + 1, queue.block);
  }

  /// One unit. Without `data`, it is padding.
  static void move(Wire& wire, bool sends, uint8_t* data) {
    const SteelCoreServices& core = *steel_services;
    alignas(64) uint8_t padding[steel_aie::cascade_bytes] = {};
    auto* const word = reinterpret_cast<uint32_t*>(data != nullptr ? data : padding);
    --wire.units;
    if (wire.carrier == Carrier::cascade)
      return sends ? core.put_cascade(core.core, word) : core.get_cascade(core.core, word);
    if (wire.carrier == Carrier::port) return sends ? put_ms(static_cast<int>(*word)) : void(*word = get_ss_uint());

    const uint32_t* const ring = steel_locks(wire.slot);  // its two locks, its depth, and its objects
    steel_take(ring[0], 1);
    void* const object = core.memory(core.core, ring[3 + wire.next]);
    if (data != nullptr) __builtin_memcpy(sends ? object : data, sends ? data : object, wire.unit);
    steel_give(ring[1], 1);
    wire.next = (wire.next + 1) % ring[2];
  }

  /// Returns how many of the unit's bytes count.
  static uint32_t transfer(Wire& wire, bool sends, uint8_t* data) {
    const uint32_t bytes = least(wire.unit, wire.bytes);
    move(wire, sends, data);
    wire.bytes -= bytes;
    while (wire.bytes == 0 && wire.units > 0) move(wire, sends, nullptr);
    return bytes;
  }

  static void receive(Queue& queue, Wire& wire) {
    if (queue.locking == Locking::stream) queue.head = queue.tail = 0;
    queue.tail += transfer(wire, false, queue.bytes() + queue.tail);
  }

  void send_all() {
    for (uint32_t port = 0; port < header_->ports; ++port) {
      Queue& queue = queues_[port];
      Wire& wire = wires_[port];
      if (queue.output == 0) continue;
      queue.last = 0;
      if (queue.tail < least(wire.unit, wire.bytes)) continue;
      if (wire.bytes > 0) transfer(wire, true, queue.bytes());
      queue.tail = 0;
    }
  }

  /// Takes what the kernel has left unread, since a call must end clean, and then waits for a word that never comes.
  [[noreturn]] void finish() {
    send_all();
    for (uint32_t port = 0; port < header_->ports; ++port) {
      Wire& wire = wires_[port];
      while (wire.carrier != Carrier::table && wire.units > 0) move(wire, queues_[port].output != 0, nullptr);
    }
    for (;;) get_ss();
  }

  const uint32_t* memory_;
  const WiredHeader* header_;
  Queue* queues_;
  Wire* wires_;
  void (*call_)(Queue*);
};

/// All zeros at first: a core runs no constructors.
inline Wired wired;

}  // namespace steel_adf
