#include "adf/run.hpp"

#include "adf/registry.hpp"
#include "adf/sources.hpp"
#include "base/disk.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace steel_adf {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_output_bytes = std::size_t{256} << 20;
constexpr int max_free_rounds = 20'000;

bool is_file(const PortRecord* port) { return port->io != nullptr && port->io->bits > 0; }

PlioFile file_of(const IoRecord& io, Sample sample) { return {io.file, sample, io.bits, io.hexadecimal}; }

char* bytes_at(steel::Tensor<std::uint32_t>& tensor, std::size_t offset) {
  return reinterpret_cast<char*>(tensor.data()) + offset;
}

std::uint32_t room_in(const Queue& queue) {
  return queue.last != 0 && queue.size() > 0 ? 0 : queue.capacity - queue.size();
}

/// Overwrites `known` with the next part of a report, and tells whether that changed it.
template <class T>
bool refresh(T& known, const char*& report) {
  const bool changed = std::memcmp(&known, report, sizeof known) != 0;
  std::memcpy(&known, report, sizeof known);
  report += sizeof known;
  return changed;
}

}  // namespace

Run::Run(Network network, Sources sources, const steel::Device& device, steel::Target target)
    : network_(std::move(network)),
      tasks_(network_.nodes.size()),
      sent_(network_.ports.size()),
      recording_{target, std::move(sources), std::vector<Recording::Traffic>(network_.ports.size())},
      from_host_(device.tensor<std::uint32_t>(network_.from_host_bytes / 4)),
      to_host_(device.tensor<std::uint32_t>(network_.to_host_bytes / 4)) {
  for (const Net& net : network_.nets) {
    if (net.producer < 0) inlets_[net.source];
    for (const PortRecord* outlet : net.outlets) outlets_[outlet];
  }
  open_files();
  try {
    design_ = device.load(compile_network(network_, recording_.sources, target));
  } catch (const steel::Error& error) {
    if (!std::string_view(error.what()).starts_with("cannot compile") ||
        std::ranges::all_of(recording_.sources.units, &Unit::has_all_flags))
      throw;
    fail("{}\nIf the kernel needs a -D or a -I of the program's, give it in STEEL_ADF_FLAGS", error.what());
  }
  serve_ios(this);
}

Run::~Run() { serve_ios(nullptr); }

void Run::serve_ios(Run* run) const {
  for (const auto& [port, inlet] : inlets_)
    if (port->io != nullptr) port->io->run = run;
  for (const auto& [port, outlet] : outlets_)
    if (port->io != nullptr) port->io->run = run;
}

void Run::open_files() {
  std::map<fs::path, const IoRecord*> users;
  std::error_code ignored;
  const auto real = [&](const IoRecord& io) { return fs::weakly_canonical(fs::absolute(io.file, ignored), ignored); };
  for (const Net& net : network_.nets) {
    if (!is_file(net.source)) continue;
    const IoRecord& io = *net.source->io;
    inlets_[net.source] = parse_plio(libsteel::read_file(io.file), file_of(io, net.sample));
    users[real(io)] = &io;
  }
  for (const auto& [port, outlet] : outlets_) {
    if (!is_file(port) || fs::is_other(port->io->file, ignored)) continue;
    if (!users.emplace(real(*port->io), port->io).second)
      fail("the output '{}' would overwrite '{}', which another PLIO uses", port->io->name, port->io->file);
  }
}

void Run::write_files() const {
  std::string failures;
  for (const auto& [port, outlet] : outlets_) {
    if (!is_file(port)) continue;
    std::error_code ignored;
    fs::create_directories(fs::path(port->io->file).parent_path(), ignored);
    try {
      libsteel::replace_file(port->io->file, format_plio(outlet.samples, file_of(*port->io, net_of(port)->sample)),
                             libsteel::Durability::process);
    } catch (const steel::Error& error) {
      failures += fmt::format("{}{}", failures.empty() ? "" : "; ", error.what());
    }
  }
  if (!failures.empty()) fail("{}", failures);
}

void Run::start(int iterations) {
  if (command_.endless != 0) give_up("run is called on a graph that already runs without end");
  command_.endless = iterations < 0 ? 1 : 0;
  command_.iterations += static_cast<std::uint32_t>(std::max(iterations, 0));
  advance();
}

void Run::advance() {
  if (broken_) give_up("the graph has failed, and needs a new init");
  const bool had_failed = std::exchange(failed_, true);
  broken_ = true;
  for (int free_rounds = 0;;) {
    bool paced = send_round();
    (*design_)(from_host_, to_host_);
    const bool changed = receive_round();
    for (auto& [port, outlet] : outlets_) paced = deliver(outlet) || paced;
    if (!changed && !paced) break;
    free_rounds = paced || command_.endless == 0 ? 0 : free_rounds + 1;
    if (free_rounds > max_free_rounds)
      give_up("run() would never stop, as no input holds the graph back; give it a count");
  }
  broken_ = false;
  failed_ = had_failed;
}

std::uint32_t Run::credit(const Port& producer) const {
  const Net& net = network_.nets[producer.net];
  std::uint32_t bytes = frame_bytes(producer.queue);
  for (const int consumer : net.consumers) bytes = std::min(bytes, room_in(network_.ports[consumer].queue));
  // An endless graph is held back by a port that nobody reads.
  for (const PortRecord* port : net.outlets) {
    const Outlet& outlet = outlets_.at(port);
    const bool drains = port->io != nullptr ? is_file(port) : producer.record->type.async;
    if (command_.endless != 0 && !drains && outlet.samples.bytes.size() - outlet.delivered >= producer.queue.capacity)
      return 0;
  }
  return bytes;
}

bool Run::send_frame(int port) {
  const Queue& queue = network_.ports[port].queue;
  const Samples& inlet = inlets_.at(network_.nets[network_.ports[port].net].source);
  const std::size_t first = sent_[port];
  std::size_t end = std::min(inlet.bytes.size(), first + std::min(frame_bytes(queue), room_in(queue)));
  const auto packet_end = std::ranges::upper_bound(inlet.packet_ends, first);
  const bool last = queue.locking == Locking::stream && packet_end != inlet.packet_ends.end() && *packet_end <= end;
  if (last) end = *packet_end;

  const Frame frame{static_cast<std::uint32_t>(end - first), last ? 1U : 0U};
  char* place = bytes_at(from_host_, network_.cores[network_.core_of(port)].from_host + queue.offset);
  std::memcpy(place, &frame, sizeof frame);
  std::memcpy(place + sizeof frame, inlet.bytes.data() + first, frame.bytes);
  sent_[port] = end;
  record(port, {place + sizeof frame, frame.bytes});
  return frame.bytes > 0;
}

void Run::record(int index, std::string_view bytes) {
  recording_.bytes += bytes.size();
  if (recording_.bytes > Recording::max_bytes) return recording_.traffic.clear();
  Recording::Traffic& traffic = recording_.traffic[index];
  traffic.bytes += bytes;
  const Port& port = network_.ports[index];
  while (port.is_parameter() && traffic.first_calls.size() < traffic.bytes.size() / port.queue.block) {
    traffic.first_calls.push_back(port.queue.locking == Locking::latest
                                      ? calls_begun(network_, port.node, tasks_[port.node])
                                      : static_cast<std::uint32_t>(traffic.first_calls.size()));
  }
}

Recording& Run::recording() {
  if (broken_) give_up("the graph has failed, and needs a new init");
  recording_.network = network_;
  recording_.tasks = tasks_;
  return recording_;
}

/// Whether the host sends any data.
bool Run::send_round() {
  bool sends = false;
  for (const CoreAssignment& core : network_.cores) {
    std::memcpy(bytes_at(from_host_, core.from_host), &command_, sizeof command_);
    for (const int index : core.ports) {
      const Port& port = network_.ports[index];
      if (port.queue.output != 0)
        from_host_.data()[(core.from_host + sizeof command_) / 4 + port.index] = credit(port);
      else if (port.queue.slot == from_host)
        sends = send_frame(index) || sends;
    }
  }
  return sends;
}

/// Whether anything has happened on a core.
bool Run::receive_round() {
  bool changed = false;
  for (const CoreAssignment& core : network_.cores) {
    const char* report = bytes_at(to_host_, core.to_host);
    for (const int node : core.nodes) changed = refresh(tasks_[node], report) || changed;
    for (const int index : core.ports) {
      Port& port = network_.ports[index];
      Queue now = port.queue;
      changed = refresh(now, report) || changed;
      // A kernel that writes outside its buffers may have changed any of this.
      Queue& known = port.queue;
      known.head = now.head, known.tail = now.tail, known.last = now.last, known.moved = now.moved;
      known.saw_last = now.saw_last;
      Frame frame{};
      const char* place = bytes_at(to_host_, core.to_host + (known.host_offset == none ? 0 : known.host_offset));
      if (known.host_offset != none) std::memcpy(&frame, place, sizeof frame);
      if (std::memcmp(&known, &now, sizeof now) != 0 || now.size() > now.capacity || frame.bytes > frame_bytes(known))
        give_up(fmt::format("kernel '{}' has written outside its buffers", core.name));
      if (frame.bytes == 0) continue;
      if (!port.is_parameter() && !network_.nets[port.net].outlets.empty())
        record(index, {place + sizeof frame, frame.bytes});
      for (const PortRecord* outlet : network_.nets[port.net].outlets) {
        Samples& samples = outlets_.at(outlet).samples;
        samples.bytes.append(place + sizeof frame, frame.bytes);
        if (frame.last != 0 && is_file(outlet)) samples.packet_ends.push_back(samples.bytes.size());
        if (outlet->io == nullptr && port.record->type.async && samples.bytes.size() >= std::size_t{2} * known.block)
          samples.bytes.erase(0, known.block);
        if (samples.bytes.size() > max_output_bytes)
          give_up(
              fmt::format("{} has sent more than {} MiB to the host", network_.name_of(port), max_output_bytes >> 20));
      }
    }
  }
  return changed;
}

bool Run::deliver(Outlet& outlet) {
  std::string& bytes = outlet.samples.bytes;
  const std::size_t before = outlet.delivered;
  while (!outlet.requests.empty()) {
    std::span<char>& to = outlet.requests.front();
    const std::size_t count = bytes.copy(to.data(), to.size(), outlet.delivered);
    outlet.delivered += count;
    to = to.subspan(count);
    if (!to.empty()) break;
    outlet.requests.pop_front();
  }
  const bool any = outlet.delivered > before;
  if (outlet.delivered > bytes.size() / 2) bytes.erase(0, std::exchange(outlet.delivered, 0));
  return any;
}

const Net* Run::net_of(const PortRecord* port) const {
  const auto found = std::ranges::find(network_.nets, source_of(port), &Net::source);
  return found == network_.nets.end() ? nullptr : &*found;
}

const PortType& Run::parameter(const PortRecord* port, Direction direction) const {
  const Net* net = net_of(port);
  if (net != nullptr && (direction == Direction::in ? net->producer < 0 : outlets_.contains(port))) {
    const PortType& type = network_.ports[net->producer < 0 ? net->consumers[0] : net->producer].record->type;
    if (type.form == Form::parameter) return type;
  }
  fail("{} is given a port that is not a run-time parameter of this graph",
       direction == Direction::in ? "update" : "read");
}

void Run::feed(const PortRecord* port, std::string_view bytes) {
  const Net& net = *net_of(port);
  std::string& waiting = inlets_.at(net.source).bytes;
  if (std::ranges::all_of(net.consumers, [&](int consumer) { return sent_[consumer] == waiting.size(); })) {
    waiting.clear();
    for (const int consumer : net.consumers) sent_[consumer] = 0;
  }
  waiting += bytes;
  advance();
}

void Run::read_parameter(const PortRecord* port, std::span<char> to) {
  const Port& producer = network_.ports[net_of(port)->producer];
  const Outlet& outlet = outlets_.at(port);
  if (outlet.samples.bytes.size() - outlet.delivered < to.size())
    give_up(fmt::format("read would wait for ever for a value of {}: {}", network_.name_of(producer), why_stalled()));
  if (!producer.record->type.async) return request(port, to);
  outlet.samples.bytes.copy(to.data(), to.size());
}

void Run::request(const PortRecord* port, std::span<char> to) {
  outlets_.at(port).requests.push_back(to);
  advance();
}

void Run::require_delivered(const PortRecord* port) {
  std::size_t missing = 0;
  for (const std::span<char> request : std::exchange(outlets_.at(port).requests, {})) missing += request.size();
  if (missing > 0)
    give_up(fmt::format("GMIO '{}' would wait for ever for {} more bytes: {}", port->io->name, missing, why_stalled()));
}

void Run::give_up(const std::string& sentence) {
  failed_ = true;
  fail("{}", sentence);
}

}  // namespace steel_adf
