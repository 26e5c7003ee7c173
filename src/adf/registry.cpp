#include "adf/registry.hpp"

#include <adf.h>
#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <exception>
#include <mutex>
#include <set>

namespace steel_adf {
namespace {

struct GraphRecord {
  const adf::graph* graph;       ///< null once it is destroyed
  std::string_view constructor;  ///< of the class that derives from `adf::graph`
  std::size_t first_kernel, first_link;
  const adf::graph* top = nullptr;  ///< the graph whose `init` took it
};

/// A graph's `main` is written for an API that throws nothing, so an error that ends it should read as a message.
void report_uncaught_errors() {
  static const std::terminate_handler earlier = std::set_terminate([] {
    try {
      if (std::current_exception()) throw;
    } catch (const steel::Error& error) {
      (void)std::fflush(nullptr);
      (void)std::fprintf(stderr, "steel: %s\n", error.what());
      std::_Exit(1);
    } catch (...) {
      earlier();
    }
    earlier();
  });
}

std::atomic<bool> has_unthrown_error;

/// Graphs are destroyed before this runs, so each of the others still writes its outputs.
void exit_on_unthrown_error() {
  if (!has_unthrown_error) return;
  (void)std::fflush(nullptr);
  std::_Exit(1);
}

struct Registry {
  std::mutex mutex;
  std::deque<KernelRecord> kernels;
  std::deque<PortRecord> ports;
  std::deque<IoRecord> ios;
  std::deque<LinkRecord> links;
  std::deque<GraphRecord> graphs;
  std::size_t leases = 0;

  template <class T>
  T* add(std::deque<T>& all, T record) {
    const std::scoped_lock lock{mutex};
    return &all.emplace_back(std::move(record));
  }
};

/// Graphs are global objects, which use this before and after `main`.
Registry& registry() {
  static Registry* const only = (report_uncaught_errors(), (void)std::atexit(exit_on_unthrown_error), new Registry);
  return *only;
}

void add_ports(KernelRecord* kernel, std::initializer_list<PortType> ports) {
  for (PortType port : ports) {
    port.async = port.async || port.direction == Direction::inout;
    const auto number = static_cast<int>(count_ports(kernel, port.direction));
    kernel->ports.push_back(registry().add(registry().ports, {port, kernel, nullptr, number}));
  }
}

/// The object whose `registerKernelClass` is running.
thread_local KernelRecord* registering = nullptr;

/// Tells the graphs that are nested in one from those that were only constructed after it. A base class cannot know
/// where its object ends, or when its constructor does, so this goes by what they leave behind.
class Nesting {
 public:
  using Graphs = std::deque<GraphRecord>::iterator;

  Nesting(const Registry& all, const Graphs& own) : all_(all), own_(*own) {
    const auto twin = std::find_if(own + 1, own + (all.graphs.end() - own),
                                   [&](const GraphRecord& other) { return other.constructor == own_.constructor; });
    for (std::size_t i = own_.first_link; i < (twin == all.graphs.end() ? all.links.size() : twin->first_link); ++i)
      if (all.links[i].where.function_name() == own_.constructor) links_end_ = i + 1;
    has_parts_ = links_end_ > 0 || (own + 1 != all.graphs.end() && own[1].first_kernel > own_.first_kernel);
  }

  /// For each later graph in turn, until one is not.
  [[nodiscard]] bool holds(const GraphRecord& later) const {
    if (later.top != nullptr) return later.top == own_.graph;
    // The symbol table knows the extent of an exported variable.
    Dl_info own{}, other{};
    dladdr(own_.graph, &own);
    if (dladdr(later.graph, &other) != 0 && other.dli_saddr != own.dli_saddr) return false;
    if (later.first_kernel == own_.first_kernel || is_connected_across(later.first_kernel)) return true;
    if (later.graph != nullptr && typeid(*later.graph) == typeid(*own_.graph)) return false;
    // A constructor's body comes after the members, and a graph with no parts of its own is there for its members.
    return other.dli_saddr != nullptr || later.first_link < links_end_ || !has_parts_;
  }

 private:
  /// Whether the graph's kernels before this one share a connection with any from it on.
  [[nodiscard]] bool is_connected_across(std::size_t boundary) const {
    std::set<const PortRecord*> sources;
    for (std::size_t i = own_.first_kernel; i < all_.kernels.size(); ++i)
      for (const PortRecord* port : all_.kernels[i].ports) {
        if (i < boundary) sources.insert(source_of(port));
        if (i >= boundary && sources.contains(source_of(port))) return true;
      }
    return false;
  }

  const Registry& all_;
  const GraphRecord& own_;
  std::size_t links_end_ = 0;  ///< just after the last that its constructor made
  bool has_parts_ = false;
};

Nesting::Graphs find_graph(Registry& all, const adf::graph* graph) {
  return std::ranges::find(all.graphs.rbegin(), all.graphs.rend(), graph, &GraphRecord::graph).base() - 1;
}

}  // namespace

Lease::Lease() {
  const std::scoped_lock lock{registry().mutex};
  ++registry().leases;
}

Lease::~Lease() {
  Registry& all = registry();
  const std::scoped_lock lock{all.mutex};
  if (--all.leases == 0) all.kernels = {}, all.ports = {}, all.ios = {}, all.links = {}, all.graphs = {};
}

void report_unthrown(const steel::Error& error) {
  (void)std::fprintf(stderr, "steel: %s\n", error.what());
  has_unthrown_error = true;
}

std::string at(const Location& where) {
  const std::string_view path = where.file_name();
  return fmt::format(" ({}:{})", path.substr(path.rfind('/') + 1), where.line());
}

KernelRecord* new_kernel(void (*function)(), const char* type, std::initializer_list<PortType> ports, Location where) {
  KernelRecord* kernel = registry().add(registry().kernels, {function, type, where});
  add_ports(kernel, ports);
  return kernel;
}

KernelRecord* new_object(const char* type, void (*register_class)(), std::vector<ConstructorArgument> arguments,
                         Location where) {
  KernelRecord* kernel = registering = new_kernel(nullptr, type, {}, where);
  kernel->arguments = std::move(arguments);
  register_class();
  registering = nullptr;
  if (kernel->method.empty()) fail("registerKernelClass of a kernel's class has no REGISTER_FUNCTION{}", at(where));
  for (const ConstructorArgument& argument : kernel->arguments)
    if (argument.bytes.empty()) fail("create_object is given an empty vector; give it the array's size{}", at(where));
  return kernel;
}

void register_method(const char* name, std::initializer_list<PortType> ports) {
  if (registering == nullptr) return;
  if (!registering->method.empty())
    fail("registerKernelClass of a kernel's class has a second REGISTER_FUNCTION{}", at(registering->where));
  const std::string_view qualified = name;
  registering->method = qualified.substr(qualified.rfind(':') + 1);
  add_ports(registering, ports);
}

IoRecord* new_io(Direction direction, const IoRecord& described, bool binary) {
  IoRecord* io = registry().add(registry().ios, described);
  if (binary) fail("steel does not support binary PLIO files, and '{}' is one", io->file);
  io->port = new_port();
  io->port->io = io;
  io->port->type.direction = direction;
  return io;
}

PortRecord* new_port() { return registry().add(registry().ports, {}); }

LinkRecord* new_link(const LinkRecord& link) {
  const auto is_sink = [](const PortRecord& port) { return (port.type.direction == Direction::in) == !port.io; };
  const auto is_bound = [](const PortRecord& port) { return port.io != nullptr || port.kernel != nullptr; };
  if ((is_bound(*link.from) && is_sink(*link.from)) || (is_bound(*link.to) && !is_sink(*link.to)))
    fail("a connection must lead from a port that sends to one that receives{}", at(link.where));
  if (!link.to->from.empty())
    fail("the port that a connection leads to{} has a source already{}", at(link.where), at(link.to->from[0]->where));
  for (const PortRecord* port = link.from; port != nullptr; port = port->from.empty() ? nullptr : port->from[0]->from)
    if (port == link.to) fail("a connection leads a graph's port back to itself{}", at(link.where));
  LinkRecord* kept = registry().add(registry().links, link);
  link.from->to.push_back(kept);
  link.to->from.push_back(kept);
  return kept;
}

KernelRecord& created(KernelRecord* kernel) {
  if (kernel == nullptr) fail("a kernel is used before it is given the result of kernel::create");
  return *kernel;
}

PortRecord* port_of(KernelRecord* kernel, Direction direction, long long number) {
  for (PortRecord* port : created(kernel).ports)
    if (port->type.direction == direction && port->number == number) return port;
  fail("a kernel has no port {}[{}]: its function has {} of that direction{}", spelled(direction), number,
       count_ports(kernel, direction), at(kernel->where));
}

PortRecord* port_of(IoRecord* io, long long number) {
  if (io == nullptr) fail("a PLIO or GMIO is used before it is given the result of create");
  if (number != 0) fail("'{}' has no port {}: a PLIO or GMIO has only port 0", io->name, number);
  return io->port;
}

unsigned count_ports(const KernelRecord* kernel, Direction direction) {
  if (kernel == nullptr) return 0;
  return static_cast<unsigned>(
      std::ranges::count(kernel->ports, direction, [](const PortRecord* port) { return port->type.direction; }));
}

const PortRecord* source_of(const PortRecord* port) {
  while (!port->from.empty()) port = port->from[0]->from;
  return port;
}

void note_graph(const adf::graph* graph, const Location& constructor) {
  Registry& all = registry();
  const std::scoped_lock lock{all.mutex};
  all.graphs.push_back({graph, constructor.function_name(), all.kernels.size(), all.links.size()});
}

void forget_graph(const adf::graph* graph) {
  const std::scoped_lock lock{registry().mutex};
  find_graph(registry(), graph)->graph = nullptr;
}

std::vector<const KernelRecord*> claim_kernels(const adf::graph* graph) {
  Registry& all = registry();
  const std::scoped_lock lock{all.mutex};
  const auto own = find_graph(all, graph);
  if (own->top != nullptr && own->top != graph)
    fail("init is called on a graph that counts as part of an earlier one; if it is not, call its init first");
  own->top = graph;
  const Nesting nesting(all, own);
  auto next = own + 1;
  for (; next != all.graphs.end() && nesting.holds(*next); ++next) next->top = graph;

  std::vector<const KernelRecord*> kernels;
  for (std::size_t i = own->first_kernel; i < (next == all.graphs.end() ? all.kernels.size() : next->first_kernel); ++i)
    kernels.push_back(&all.kernels[i]);
  return kernels;
}

}  // namespace steel_adf
