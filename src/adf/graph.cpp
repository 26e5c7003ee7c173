// The calls of <adf.h> on a graph and its GMIOs.
#include "adf/registry.hpp"
#include "adf/run.hpp"
#include "adf/sources.hpp"
#include "base/disk.hpp"

#include <adf.h>

#include <algorithm>
#include <cstdio>
#include <memory>

// The program has a copy of each kernel too, which names these.
extern "C" const uint32_t* steel_locks(uint32_t /*slot*/) {
  steel_adf::fail("a kernel's ports work only when its graph calls it");
}
extern "C" void steel_take(uint32_t lock, uint32_t /*count*/) { steel_locks(lock); }
extern "C" void steel_give(uint32_t lock, uint32_t /*count*/) { steel_locks(lock); }

namespace steel_adf {
namespace {

std::optional<steel::Device>& chosen_device() {
  static std::optional<steel::Device> device;
  return device;
}

Run& run_of(const IoRecord* io, const char* call) {
  if (io == nullptr || io->run == nullptr) fail("{} needs a GMIO that is connected, in a graph after its init", call);
  return *io->run;
}

/// The bytes of the value, if it has the parameter's type. A sign makes no difference to them.
std::size_t checked_size(const char* call, const PortType& type, Sample sample, std::size_t count) {
  const auto is_float = [](Sample which) { return which.kind == Sample::Kind::floating; };
  if (count != type.samples || sample.number_bytes != type.sample.number_bytes ||
      sample.numbers != type.sample.numbers || is_float(sample) != is_float(type.sample))
    fail("{} is given {} {}, but the run-time parameter is {} {}", call, count, name_of(sample), type.samples,
         name_of(type.sample));
  return count * sample.bytes();
}

/// Gives up double buffers, and then cascades, until the graph fits.
Run* load(const Network& placed, const CompilationDatabase& database, const Location& init, const steel::Device& device,
          steel::Target target) {
  for (int attempt = 0;; ++attempt) {
    Network network = placed;
    choose_carriers(network, target, {attempt < 2, attempt % 2 == 0});
    if (!device.is_simulator() && !network.why_dynamic.empty())
      fail("an NPU cannot run this graph, because {}; the simulator can, with STEEL_DEVICE=simulator",
           network.why_dynamic);
    const Sources sources = sources_of(network, database, init);
    std::optional<steel::Image> image;
    try {
      image = compile_network(network, sources, target);
      return new Run(network, {*image, target}, device);
    } catch (const steel::Error& error) {
      const auto is_cascade = [](const Port& port) { return port.spec.carrier == Carrier::cascade; };
      if (!image && (attempt % 2 == 0 || std::ranges::any_of(network.ports, is_cascade))) continue;
      const std::string_view why = error.what();
      const auto takes_channel = [](const Port& port) { return port.is_parameter() && port.depth > 0; };
      if (!image && why.find("channel") != why.npos && std::ranges::any_of(network.ports, takes_channel))
        fail("{}\nA synchronous or inout parameter takes a channel too; put several in one array, or make inputs async",
             why);
      if (!why.starts_with("cannot compile") || std::ranges::all_of(sources.units, &Unit::has_all_flags)) throw;
      fail("{}\nIf the kernel needs a -D or a -I of the program's, give it in STEEL_ADF_FLAGS", why);
    }
  }
}

}  // namespace

void use(const steel::Device& device) { chosen_device() = device; }

steel::Timeline timeline(const adf::graph& graph, const steel::Machine& machine) {
  return graph.recording().timeline(machine);
}

steel::Timeline timeline(const adf::graph& graph) {
  return timeline(graph, steel::typical_machine(graph.recording().target.generation));
}

}  // namespace steel_adf

namespace adf {

using libsteel::fail;
using steel_adf::Direction;

graph::graph(steel_adf::Location constructor) { steel_adf::note_graph(this, constructor); }

graph::~graph() {
  steel_adf::forget_graph(this);
  try {
    if (run_ != nullptr && !run_->failed() && std::uncaught_exceptions() == 0) end();
  } catch (const steel::Error& error) {
    steel_adf::report_unthrown(error);
  }
  delete run_;
}

return_code graph::init_for(int architecture, const char* build_folder, const steel_adf::Location& where) {
  if (run_ != nullptr && !run_->failed()) fail("init is called twice on a graph, with no end between");
  delete std::exchange(run_, nullptr);
  ended_ = nullptr;
  steel_adf::Network network = steel_adf::flatten(steel_adf::claim_kernels(this));

  const std::optional<steel::Device>& chosen = steel_adf::chosen_device();
  const steel::Device device = chosen ? *chosen : steel::Device::open();
  // That simulator runs either generation, and the program's own copy of the kernels is known to compile for this one.
  const steel::Target own = architecture == 21 ? steel::npu2 : steel::npu1;
  const steel::Target target = !chosen && device.is_simulator() ? own : device.target();
  steel_adf::assign_cores(network, target);
  run_ = steel_adf::load(network, steel_adf::CompilationDatabase(build_folder), where, device, target);
  return ok;
}

steel_adf::Run& graph::running(const char* call) const {
  if (run_ == nullptr) fail("{} is called on a graph before its init, or after its end", call);
  return *run_;
}

const steel_adf::Recording& graph::recording() const {
  if (run_ == nullptr && ended_ == nullptr) fail("timeline is called on a graph before its init, or after it failed");
  return run_ != nullptr ? run_->recording() : *ended_;
}

return_code graph::run(int iterations) {
  if (iterations < -1) fail("run is given {} iterations", iterations);
  running("run").start(iterations);
  return ok;
}

return_code graph::wait() { return running("wait").require_finished(), ok; }

return_code graph::wait(unsigned cycles) { return cycles == 0 ? wait() : (running("wait").advance(), ok); }

return_code graph::resume() { return running("resume"), ok; }

return_code graph::end() { return end(0); }

return_code graph::end(unsigned cycles) {
  running("end");
  const std::unique_ptr<steel_adf::Run> run(std::exchange(run_, nullptr));
  cycles == 0 || run->failed() ? run->require_finished() : run->advance(true);
  run->write_files();
  run->report_partial_blocks();
  ended_ = std::make_shared<steel_adf::Recording>(std::move(run->recording()));
  if (const std::string file(libsteel::setting("STEEL_ADF_TRACE")); !file.empty()) {
    const steel::Timeline timeline = steel_adf::timeline(*this);
    libsteel::replace_file(file, timeline.json(), libsteel::Durability::process);
    (void)std::fputs(timeline.report().c_str(), stderr);
  }
  return ok;
}

return_code graph::set_number(const port_base& which, long double value) {
  const steel_adf::Sample sample = running("update").parameter(which.record, Direction::in).sample;
  std::string bytes;
  if (sample.numbers != 1 || !append_number(bytes, sample, value))
    fail("update is given {}, which a run-time parameter of {} cannot hold", static_cast<double>(value),
         name_of(sample));
  return set(which, sample, bytes.data(), 1);
}

return_code graph::set(const port_base& which, steel_adf::Sample sample, const void* values, size_t count) {
  const steel_adf::PortType& type = running("update").parameter(which.record, Direction::in);
  run_->feed(which.record, {static_cast<const char*>(values), steel_adf::checked_size("update", type, sample, count)});
  return ok;
}

return_code graph::get(const port_base& which, steel_adf::Sample sample, void* values, size_t count) {
  const steel_adf::PortType& type = running("read").parameter(which.record, Direction::inout);
  run_->read_parameter(which.record,
                       {static_cast<char*>(values), steel_adf::checked_size("read", type, sample, count)});
  return ok;
}

return_code input_gmio::gm2aie_nb(const void* from, size_t bytes) const {
  steel_adf::run_of(out.record, "gm2aie").feed(out.record->port, {static_cast<const char*>(from), bytes});
  return ok;
}

return_code output_gmio::aie2gm_nb(void* to, size_t bytes) const {
  steel_adf::run_of(in.record, "aie2gm").request(in.record->port, {static_cast<char*>(to), bytes});
  return ok;
}

return_code output_gmio::wait() const {
  steel_adf::run_of(in.record, "wait").require_delivered(in.record->port);
  return ok;
}

}  // namespace adf
