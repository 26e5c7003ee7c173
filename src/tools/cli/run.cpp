#include "formats/package.hpp"
#include "formats/xclbin.hpp"
#include "runtime/xrt/npu.hpp"
#include "sim/simulator.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/run_package.hpp"

#include <steel/target/registers.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <map>
#include <set>

namespace libsteel::cli {
namespace {

Buffer parse_buffer(std::string_view argument) {
  if (argument.starts_with("in:") && argument.size() > 3) return {std::string(argument.substr(3)), {}};
  if (const std::size_t colon = argument.find(':', 6); argument.starts_with("inout:") && colon != std::string::npos) {
    if (const auto index = parse_number<std::size_t>(argument.substr(6, colon - 6)))
      return {std::string(argument.substr(colon + 1)), fmt::format("out{}.bin", *index)};
  }
  if (const std::size_t colon = argument.find(':', 4); argument.starts_with("out:") && colon != std::string::npos) {
    const auto index = parse_number<std::size_t>(argument.substr(4, colon - 4));
    const auto bytes = parse_number<std::size_t>(argument.substr(colon + 1));
    if (bytes > max_file_bytes) fail<UsageError>("'{}' is over the limit of {} bytes", argument, max_file_bytes);
    if (index && bytes) return {{}, fmt::format("out{}.bin", *index), *bytes};
  }
  fail<UsageError>("'{}' is neither in:FILE nor out:INDEX:BYTES nor inout:INDEX:FILE", argument);
}

/// `files` knows the design's own.
std::vector<Buffer> parse_buffers(const std::vector<std::string>& arguments, const Arguments& options, Files files) {
  std::vector<Buffer> buffers;
  std::ranges::transform(arguments, std::back_inserter(buffers), parse_buffer);
  for (const Buffer& buffer : buffers)
    if (!buffer.from.empty()) files.reads(buffer.from);
  for (const Buffer& buffer : buffers)
    if (!buffer.to.empty()) files.writes(buffer.to);
  for (const std::string& trace : options.at("--trace")) files.writes(trace);
  return buffers;
}

/// Bare instructions declare no roles, but show them: each descriptor that is given a buffer is then queued on a
/// channel.
void check_roles(const std::vector<Buffer>& buffers, const formats::InstructionStream& stream) {
  constexpr hw::TileKind shim = hw::TileKind::shim;
  std::map<std::pair<int, int>, std::size_t> buffer_of;  // by column and descriptor
  std::set<std::size_t> read, written;
  for (const formats::Instruction& instruction : stream.instructions) {
    if (const auto* patch = std::get_if<formats::Patch>(&instruction))
      buffer_of[{hw::address::tile(patch->address).col,
                 hw::registers(shim).descriptors.find(hw::address::offset.get(patch->address))}] = patch->buffer;
    const auto* write = std::get_if<formats::Write>(&instruction);
    if (write == nullptr || hw::kind_of(hw::address::tile(write->address)) != shim) continue;
    for (const hw::Direction direction : {hw::Direction::mm2s, hw::Direction::s2mm}) {
      for (int channel = 0; channel < hw::resources(shim).channels; ++channel) {
        if (hw::address::offset.get(write->address) != hw::start_queue::at(shim, direction, channel)) continue;
        const auto descriptor = static_cast<int>(hw::start_queue::first_descriptor(shim).get(write->words[0]));
        if (const auto found = buffer_of.find({hw::address::tile(write->address).col, descriptor});
            found != buffer_of.end())
          (direction == hw::Direction::mm2s ? read : written).insert(found->second);
      }
    }
  }
  for (std::size_t index = 0; index < buffers.size(); ++index)
    if (read.contains(index) || written.contains(index))
      check_role(index, buffers[index], read.contains(index) && !written.contains(index), written.contains(index));
}

void fill(std::vector<Buffer>& buffers) {
  for (Buffer& buffer : buffers)
    buffer.content = buffer.from.empty() ? std::string(buffer.zeros, '\0') : read_file(buffer.from);
}

void check_buffer_count(std::size_t given, const formats::Xclbin& xclbin, const formats::InstructionStream& stream) {
  std::size_t used = 0;
  for (const formats::Instruction& instruction : stream.instructions)
    if (const auto* patch = std::get_if<formats::Patch>(&instruction))
      used = std::max<std::size_t>(used, patch->buffer + 1);
  if (given < used) fail<UsageError>("too few buffers: the instructions use {}, not {}", used, given);
  if (std::cmp_greater(given, xclbin.buffers))
    fail<UsageError>("too many buffers: the xclbin declares {}, not {}", xclbin.buffers, given);
}

void refuse_cores(const formats::Configuration& configuration) {
  for (const formats::Write& write : configuration) {
    const Coord tile = hw::address::tile(write.address);
    if (hw::kind_of(tile) == hw::TileKind::compute && hw::address::offset.get(write.address) == hw::core_control::at &&
        hw::core_control::enable.get(write.words[0] & write.mask) != 0)
      fail(
          "the xclbin starts the core of tile {}, whose machine code the simulator cannot run; "
          "load the design's image with steel::Device instead",
          tile);
  }
}

std::optional<Timeline> simulate(formats::Xclbin xclbin, const formats::InstructionStream& stream,
                                 std::vector<Buffer>& buffers, const std::optional<Machine>& machine) {
  std::vector<std::span<std::uint8_t>> memory;
  memory.reserve(buffers.size());
  for (Buffer& buffer : buffers)
    memory.emplace_back(reinterpret_cast<std::uint8_t*>(buffer.content.data()), buffer.content.size());
  sim::Setup setup;
  setup.target = stream.target;
  setup.configuration = std::move(xclbin.configuration);
  setup.machine = machine;
  sim::Simulator simulator(std::move(setup));
  simulator.run(stream, memory);
  return machine ? std::optional(simulator.timeline()) : std::nullopt;
}

void write_results(const std::vector<Buffer>& buffers, const std::optional<Timeline>& timeline,
                   const Arguments& arguments) {
  for (const Buffer& buffer : buffers)
    if (!buffer.to.empty()) replace_file(buffer.to, buffer.content, Durability::power);
  if (!timeline) return;
  replace_file(arguments.at("--trace")[0], timeline->json(), Durability::power);
  fmt::print("{}", timeline->report());
}

void run_on_npu(Bytes xclbin, const formats::InstructionStream& stream, std::vector<Buffer>& buffers) {
  const host::Handle device = npu::open();
  auto& engine = device.as<npu::Engine>();
  if (const Target target = engine.targets().front(); target.generation != stream.target.generation)
    fail("the instructions are for {}, but the device is {}; STEEL_DEVICE=simulator runs them on the simulator",
         stream.target, target);
  std::vector<std::unique_ptr<host::Allocation>> allocations;
  std::vector<host::Memory> memory;
  for (const Buffer& buffer : buffers) {
    memory.push_back(allocations.emplace_back(engine.allocate(buffer.content.size()))->bytes);
    std::ranges::copy(as_bytes(buffer.content), memory.back().begin());
  }
  const std::vector accesses(buffers.size(), ir::Access::in_out);
  const std::unique_ptr<host::Context> context = engine.configure_xclbin(xclbin);
  const host::Run call{context->prepare(stream), memory, accesses};
  context->run({&call, 1});
  for (std::size_t index = 0; index < buffers.size(); ++index) buffers[index].content = as_text(memory[index]);
}

void run(const Arguments& arguments) {
  Files files;
  files.reads(arguments.at("XCLBIN")[0]);
  files.reads(arguments.at("INSTS")[0]);
  std::vector<Buffer> buffers = parse_buffers(arguments.at("ARG"), arguments, files);
  std::vector<std::uint8_t> file;
  formats::Xclbin xclbin = read_as(arguments.at("XCLBIN")[0], [&](Bytes bytes) {
    file.assign(bytes.begin(), bytes.end());
    return formats::read_xclbin(bytes);
  });
  const formats::InstructionStream stream = read_as(arguments.at("INSTS")[0], formats::read_instructions);
  if (stream.target.columns != xclbin.columns)
    fail("the xclbin's partition has a width of {}, but the instructions are for a width of {}", xclbin.columns,
         stream.target.columns);
  // An xclbin does not say which routes are free for a trace, so its time is predicted.
  const std::optional<Machine> machine = machine_to_time(arguments, stream.target.generation);
  const bool simulated = machine || Device::open().is_simulator();
  simulated ? refuse_cores(xclbin.configuration) : backend::check_cores_are_real(xclbin);
  check_buffer_count(buffers.size(), xclbin, stream);
  check_roles(buffers, stream);

  fill(buffers);
  std::optional<Timeline> timeline;
  if (simulated)
    timeline = simulate(std::move(xclbin), stream, buffers, machine);
  else
    run_on_npu(file, stream, buffers);
  write_results(buffers, timeline, arguments);
}

void run_either(const Arguments& arguments) {
  const std::string& first = arguments.at("XCLBIN")[0];
  std::vector<std::string> rest = arguments.at("INSTS");
  // A pipe can be read only once, and is taken for an xclbin.
  if (std::error_code ignored;
      !std::filesystem::is_regular_file(first, ignored) || !read_as(first, formats::looks_like_package)) {
    if (rest.empty()) fail<UsageError>("INSTS is required, unless the file is a package");
    if (!arguments.at("--sequence").empty() || !arguments.at("--extents").empty())
      fail<UsageError>("--sequence and --extents go with a package");
    return run(arguments);
  }
  rest.insert(rest.end(), arguments.at("ARG").begin(), arguments.at("ARG").end());
  Files files;
  files.reads(first);
  std::vector<Buffer> buffers = parse_buffers(rest, arguments, files);
  fill(buffers);
  write_results(buffers, run_package(first, arguments, buffers), arguments);
}

}  // namespace

Command run_command() {
  return {"run",
          "Run a design on the NPU, or one without cores on the simulator",
          {{"XCLBIN", "The array's configuration"},
           {"INSTS", "The instruction stream; a package, given in place of the xclbin, needs none", Arity::optional},
           {"ARG", "Each buffer, in order: in:FILE, or out:INDEX:BYTES or inout:INDEX:FILE, which go to out<INDEX>.bin",
            Arity::many},
           {"--sequence", "Of a package: the name of a Runtime; by default the first", Arity::optional},
           {"--extents", "Of a package: the value of each dynamic extent and scalar argument, in order", Arity::many},
           {"--trace", "Print where the time goes, and write the timeline to this file, for Perfetto", Arity::optional},
           {"--clock", "With --trace: the array's clock in GHz", Arity::optional},
           {"--dram", "With --trace: the bandwidth of DRAM in GB/s, each way", Arity::optional}},
          run_either};
}

}  // namespace libsteel::cli
