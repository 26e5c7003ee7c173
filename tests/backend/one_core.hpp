#pragma once

#include "backend/cores/build.hpp"
#include "support/support.hpp"

#include <steel/aie/steel_core_abi.h>

#include <dlfcn.h>

#include <memory>
#include <string>

namespace libsteel::test {

/// A hand-written program that ends, run on plain memory. Slot s has locks 2s and 2s + 1, and a ring of three objects.
class OneCore {
 public:
  static constexpr int slots = 3, depth = 3, object_bytes = 16384;

  ir::Design design;
  std::string locks;  ///< the lock calls, as "id:operand "

  OneCore() {
    design.target = npu2;
    design.programs.push({});
    auto* table = reinterpret_cast<std::uint32_t*>(memory_->bytes);
    std::uint32_t next = slots;
    for (int slot = 0; slot < slots; ++slot) {
      table[slot] = next;
      for (const int word : {2 * slot, 2 * slot + 1, depth}) table[next++] = word;
      for (int index = 0; index < depth; ++index) table[next++] = address(slot, index);
    }
  }

  int emit(const ir::Op& op) { return design.programs[0].ops.push(op); }
  int constant(std::int64_t value, ir::Scalar type = ir::Scalar::i32) { return emit({.type = type, .imm = value}); }
  int object(int slot, ir::Scalar type, int index = 0) {
    return emit({.code = ir::Opcode::object, .type = type, .slot = slot, .imm = index});
  }
  int load(int from, int index) { return emit({ir::Opcode::load, design.programs[0].ops[from].type, from, index}); }
  void store(int to, int index, int value) { emit({ir::Opcode::store, {}, to, index, value}); }
  void loop(int count, const auto& body) {
    const int opener = emit({ir::Opcode::loop, ir::Scalar::i32, constant(count)});
    body(opener);
    const int end = emit({ir::Opcode::end, {}, opener});
    design.programs[0].ops[opener].set_scope_end(end);
  }
  void call(const ir::Kernel& kernel, const ir::Vec<int>& arguments) {
    ir::Vec<int>& lists = design.programs[0].lists;
    emit({.code = ir::Opcode::call, .imm = design.kernels.push(kernel), .list = {lists.size(), arguments.size()}});
    lists.append(arguments.data(), arguments.size());
  }

  template <class T>
  T* data(int slot, int index = 0) {
    return reinterpret_cast<T*>(memory_->bytes + address(slot, index));
  }

  void run() {
    const TemporaryFolder folder;
    write_text(folder / "core.so", backend::build_stand_ins(design).files.at(0));
    void* library = dlopen((folder / "core.so").c_str(), RTLD_NOW);
    REQUIRE(library != nullptr);
    SteelCoreServices services{};
    services.core = this;
    services.memory = [](void* self, std::uint32_t at) -> void* {
      return static_cast<OneCore*>(self)->memory_->bytes + at;
    };
    services.acquire = services.release = [](void* self, std::uint32_t lock, std::int32_t value) {
      static_cast<OneCore*>(self)->locks += std::to_string(lock) + ":" + std::to_string(value) + " ";
    };
    reinterpret_cast<decltype(&steel_core_entry)>(dlsym(library, "steel_core_entry"))(&services, 0);
    dlclose(library);
  }

 private:
  struct alignas(64) Memory {
    std::uint8_t bytes[(1 + slots * depth) * object_bytes];
  };

  static std::uint32_t address(int slot, int index) { return (1 + slot * depth + index) * object_bytes; }

  std::unique_ptr<Memory> memory_ = std::make_unique<Memory>();
};

}  // namespace libsteel::test
