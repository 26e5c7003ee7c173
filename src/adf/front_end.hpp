#pragma once

#include "adf/network.hpp"
#include "adf/sources.hpp"

#include <steel/ir/builder.hpp>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace steel_adf {

namespace ir = steel::ir;

/// What both lowerings of a graph record, in terms of steel's builder. All fifos and buffers hold 32-bit words, and all
/// sizes here are in bytes.
class FrontEnd {
 public:
  FrontEnd(ir::Builder& into, const Network& from, const Sources& its_sources)
      : builder_(into), network_(from), sources_(its_sources) {}

 protected:
  using Fifo = ir::Id<ir::Fifo>;
  using End = ir::Id<ir::End>;

  /// Part of one of a call's two tensors.
  struct Transfer {
    Fifo fifo;
    bool fills;
    std::uint32_t offset, bytes;
  };

  Fifo add_fifo(const std::string& name, const CoreAssignment& core, std::uint32_t bytes);
  End producer(Fifo fifo, std::uint32_t bytes) { return builder_.producer(fifo, bytes / 4); }
  End add_consumer(Fifo fifo, std::uint32_t bytes) { return builder_.add_consumer(fifo, bytes / 4); }
  /// The buffer in which a core keeps the queues of its ports.
  ir::Id<ir::Buffer> add_memory(const CoreAssignment& core, const std::vector<std::uint32_t>& content);

  /// The worker has the ends in its first slots, in order, and then the memory, whose object `body` gets.
  ir::Id<ir::Worker> add_worker(const CoreAssignment& core, const std::vector<End>& ends, ir::Id<ir::Buffer> memory,
                                const std::function<void(ir::Ref)>& body);
  /// Records what `body` does as the loop with which a worker ends.
  void forever(const std::function<void()>& body);
  ir::Ref acquire(End end);
  ir::Ref number(std::uint32_t value) { return builder_.constant(ir::Scalar::u32, value); }

  /// The parameters of the kernels of steel's own sources.
  static constexpr ir::KernelArgument word{{ir::Scalar::u32, 4}}, pointer{{ir::Scalar::u32, 4}, 1};
  ir::Id<ir::Kernel> add_kernel(std::string_view symbol, std::string_view source,
                                std::initializer_list<ir::KernelArgument> parameters);
  /// Records the call that hands one of the graph's kernels to its core's scheduler.
  void install(int node, std::uint32_t task);

  void add_runtime(std::uint32_t bytes_in, std::uint32_t bytes_out, const std::vector<Transfer>& transfers);

  ir::Builder& builder_;
  const Network& network_;
  const Sources& sources_;

 private:
  /// Messages point to the line that created the core's first kernel.
  [[nodiscard]] ir::Label label(const std::string& name, const CoreAssignment& core) const {
    return {name, network_.nodes[core.nodes[0]].record->where};
  }

  ir::Builder::LibraryCode library_{builder_};
};

}  // namespace steel_adf
