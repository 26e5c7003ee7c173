// The host's ends of a graph: files, GMIOs and run-time parameters.
#include "adf/run.hpp"

#include "adf/registry.hpp"
#include "base/disk.hpp"

#include <steel/base/numbers.hpp>

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace steel_adf {
namespace {

namespace fs = std::filesystem;

PlioFile file_of(const IoRecord& io, Sample sample) { return {io.file, sample, io.bits, io.hexadecimal}; }

}  // namespace

Run::Run(Network network, Recording recording, const steel::Device& device)
    : network_(std::move(network)),
      recording_(std::move(recording)),
      design_(device.load(recording_.image)),
      traffic_(network_.nets.size()),
      started_(network_.cores.size()),
      calls_(network_.nodes.size()),
      awaited_(network_.cores.size()),
      may_rest_(device.is_simulator() && !network_.shares_channels),
      rests_(!network_.why_dynamic.empty()) {
  for (const Net& net : network_.nets)
    for (const PortRecord* outlet : net.outlets) outlets_[outlet];
  open_files();
  serve_ios(this);
}

Run::~Run() { serve_ios(nullptr); }

void Run::serve_ios(Run* run) const {
  for (const Net& net : network_.nets)
    if (net.source->io != nullptr) net.source->io->run = run;
  for (const auto& [port, outlet] : outlets_)
    if (port->io != nullptr) port->io->run = run;
}

void Run::open_files() {
  std::map<fs::path, const IoRecord*> users;
  std::error_code ignored;
  const auto real = [&](const IoRecord& io) { return fs::weakly_canonical(fs::absolute(io.file, ignored), ignored); };
  for (int index = 0; index < std::ssize(network_.nets); ++index) {
    const Net& net = network_.nets[index];
    if (!is_file(net.source)) continue;
    const IoRecord& io = *net.source->io;
    const Samples samples = parse_plio(libsteel::read_file(io.file), file_of(io, net.sample));
    for (const int end : net.consumers)
      if (const PortSpec& spec = network_.ports[end].spec;
          !samples.packet_ends.empty() && !spec.coded && spec.locking == Locking::stream)
        fail("'{}' has TLAST, which cannot reach {}, as that has samples_per_iteration", io.file,
             network_.name_of(network_.ports[end]));
    queue(index, samples);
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

void Run::queue(int index, const Samples& samples) {
  const Port& port = network_.first_of(network_.nets[index]);
  Traffic& traffic = traffic_[index];
  std::string& waiting = traffic.waiting;
  waiting.erase(0, port.spec.locking == Locking::latest ? waiting.size() : std::exchange(traffic.sent, 0));
  traffic.bytes += std::ssize(samples.bytes);
  traffic.last_line = samples.last_line;
  traffic.window = INT32_MAX;
  has_news_ = true;
  if (!port.spec.coded) {
    waiting += samples.bytes;
    if (port.is_parameter()) waiting.resize(libsteel::base::round_up(waiting.size(), std::size_t{4}));
    return;
  }
  std::vector<std::uint32_t> words;
  words.reserve((samples.bytes.size() + stream_object_bytes) / 4);
  const auto send = [&](std::uint32_t word) { words.push_back(word); };
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(samples.bytes.data());
  std::size_t first = 0;
  for (const std::size_t end : samples.packet_ends) Piece::encode(bytes + first, end - first, true, send), first = end;
  Piece::encode(bytes + first, samples.bytes.size() - first, false, send);
  while (4 * words.size() % stream_object_bytes != 0) send(Piece::padding);
  waiting.append(reinterpret_cast<const char*>(words.data()), 4 * words.size());
}

void Run::receive(const Net& net, std::span<const std::uint32_t> words) {
  const Port& port = network_.ports[net.producer];
  for (const PortRecord* const place : net.outlets) {
    Outlet& outlet = outlets_.at(place);
    std::string& bytes = outlet.samples.bytes;
    if (port.spec.coded) {
      std::size_t size = bytes.size();
      bytes.resize(size + words.size_bytes());
      for (const std::uint32_t word : words) {
        const Piece piece = Piece::of(word);
        std::memcpy(&bytes[std::exchange(size, size + piece.bytes)], &piece.bits, sizeof piece.bits);
        if (piece.last != 0 && is_file(place)) outlet.samples.packet_ends.push_back(size);
      }
      bytes.resize(size);
    } else {
      bytes.append(reinterpret_cast<const char*>(words.data()), words.size_bytes());
    }
    const std::size_t value = std::size_t{4} * port.words();
    if (port.is_parameter() && port.record->type.async && bytes.size() >= value)
      bytes.erase(0, (bytes.size() / value - 1) * value);
    outlet.deliver();
    if (std::ssize(bytes) > max_output_bytes)
      give_up(fmt::format("{} has sent more than {} MiB to the host", network_.name_of(port), max_output_bytes >> 20));
  }
}

std::int64_t Run::Outlet::missing() const {
  std::int64_t bytes = wanted - static_cast<std::int64_t>(samples.bytes.size() - delivered);
  for (const std::span<char> request : requests) bytes += std::ssize(request);
  return bytes;
}

void Run::Outlet::deliver() {
  for (; !requests.empty(); requests.pop_front()) {
    std::span<char>& to = requests.front();
    const std::size_t count = samples.bytes.copy(to.data(), to.size(), delivered);
    delivered += count;
    to = to.subspan(count);
    if (!to.empty()) break;
  }
  if (delivered > samples.bytes.size() / 2) samples.bytes.erase(0, std::exchange(delivered, 0));
}

const Net* Run::net_of(const PortRecord* port) const {
  const auto found = std::ranges::find(network_.nets, source_of(port), &Net::source);
  return found == network_.nets.end() ? nullptr : &*found;
}

const PortType& Run::parameter(const PortRecord* port, Direction direction) const {
  const Net* net = net_of(port);
  if (net != nullptr && (direction == Direction::in ? net->producer < 0 : outlets_.contains(port)))
    if (const Port& first = network_.first_of(*net); first.is_parameter()) return first.record->type;
  fail("{} is given a port that is not a run-time parameter of this graph",
       direction == Direction::in ? "update" : "read");
}

void Run::feed(const PortRecord* port, std::string_view bytes) {
  const auto is_fed = [source = source_of(port)](const Net& net) { return net.source == source; };
  // What could be done by now is done with the old value.
  if (std::ranges::any_of(network_.nets, [&](const Net& net) { return is_fed(net) && network_.is_latest(net); }))
    advance(true);
  const Samples samples{std::string(bytes), {}};
  for (int index = 0; index < std::ssize(network_.nets); ++index)
    if (is_fed(network_.nets[index])) queue(index, samples);
}

void Run::read_parameter(const PortRecord* port, std::span<char> to) {
  const Port& producer = network_.ports[net_of(port)->producer];
  Outlet& outlet = outlets_.at(port);
  if (!await(outlet, std::int64_t{4} * producer.words()))
    give_up(fmt::format("read would wait for ever for a value of {}: {}", network_.name_of(producer), why_stalled()));
  outlet.samples.bytes.copy(to.data(), to.size(), outlet.delivered);
  if (!producer.record->type.async) outlet.delivered += std::size_t{4} * producer.words();
}

bool Run::await(Outlet& outlet, std::int64_t more) {
  outlet.wanted = more;
  has_news_ = has_news_ || outlet.missing() > 0;
  advance();
  if (outlet.missing() > 0) advance(true);
  const bool came = outlet.missing() <= 0;
  outlet.wanted = 0;
  return came;
}

void Run::request(const PortRecord* port, std::span<char> to) {
  outlets_.at(port).requests.push_back(to);
  outlets_.at(port).deliver();
  has_news_ = true;
}

void Run::require_delivered(const PortRecord* port) {
  Outlet& outlet = outlets_.at(port);
  if (await(outlet, 0)) return;
  const std::int64_t missing = outlet.missing();
  outlet.requests.clear();
  give_up(fmt::format("GMIO '{}' would wait for ever for {} more bytes: {}", port->io->name, missing, why_stalled()));
}

void Run::give_up(const std::string& sentence) {
  failed_ = true;
  fail("{}", sentence);
}

}  // namespace steel_adf
