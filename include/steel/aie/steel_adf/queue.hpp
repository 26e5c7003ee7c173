// How a kernel's ports use their queues.
#pragma once

#include "layout.hpp"

/// Lets data move, and may return before the queue has any, or room.
extern "C" void steel_adf_wait(const steel_adf::Queue* queue);

// From a core's generated source.
extern "C" const uint32_t* steel_locks(uint32_t slot);
extern "C" void steel_take(uint32_t lock, uint32_t count);
extern "C" void steel_give(uint32_t lock, uint32_t count);

namespace steel_adf {

template <class Whole, class Part, int WholeBytes = sizeof(Whole)>
inline constexpr int parts_in = WholeBytes / int{sizeof(Part)};

constexpr uint32_t least(uint32_t a, uint32_t b) { return a < b ? a : b; }

[[gnu::noinline]] inline void read_in_pieces(Queue& queue, uint8_t* to, uint32_t bytes) {
  while (bytes > 0) {
    while (queue.size() == 0) steel_adf_wait(&queue);
    const uint32_t piece = least(bytes, queue.size());
    __builtin_memcpy(to, queue.bytes() + queue.head, piece);
    queue.head += piece, to += piece, bytes -= piece;
  }
}

[[gnu::noinline]] inline void write_in_pieces(Queue& queue, const uint8_t* from, uint32_t bytes) {
  while (bytes > 0) {
    while (queue.last != 0 || queue.tail == queue.capacity) steel_adf_wait(&queue);
    const uint32_t piece = least(bytes, queue.capacity - queue.tail);
    __builtin_memcpy(queue.bytes() + queue.tail, from, piece);
    queue.tail += piece, from += piece, bytes -= piece;
  }
}

template <class T>
T get(Queue& queue) {
  T value;
  if (queue.size() >= sizeof value) {
    __builtin_memcpy(static_cast<void*>(&value), queue.bytes() + queue.head, sizeof value);
    queue.head += sizeof value;
  } else {
    read_in_pieces(queue, reinterpret_cast<uint8_t*>(&value), sizeof value);
  }
  return value;
}

template <class T>
T get(Queue& queue, bool& last) {
  const T value = get<T>(queue);
  last = queue.last != 0 && queue.size() == 0;
  if (last) queue.saw_last = 1;
  return value;
}

template <class T>
void put(Queue& queue, const T& value, bool last = false) {
  if (queue.last == 0 && queue.capacity - queue.tail >= sizeof value) {
    __builtin_memcpy(queue.bytes() + queue.tail, &value, sizeof value);
    queue.tail += sizeof value;
  } else {
    write_in_pieces(queue, reinterpret_cast<const uint8_t*>(&value), sizeof value);
  }
  queue.last = last ? 1 : 0;
}

inline bool has_block(const Queue& queue) {
  return queue.output != 0 ? queue.tail == 0 : queue.tail >= queue.margin + queue.block;
}

inline void acquire_block(Queue& queue) {
  while (!has_block(queue)) steel_adf_wait(&queue);
}

/// An input keeps its last bytes, which are the next block's margin.
inline void release_block(Queue& queue) {
  acquire_block(queue);
  if (queue.output != 0) {
    queue.tail = queue.block;
  } else {
    queue.tail -= queue.block;
    __builtin_memmove(queue.bytes(), queue.bytes() + queue.block, queue.tail);
  }
}

}  // namespace steel_adf
