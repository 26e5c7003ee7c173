#include "adf/registry.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <exception>
#include <mutex>

namespace steel_adf {
namespace {

struct GraphRecord {
  const void* graph;
  std::size_t first_kernel;
  const void* top = nullptr;  ///< the graph whose `init` took it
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

/// A base class cannot tell how large its object is, but the symbol table knows that of a global one.
bool is_outside(const void* later, const void* graph) {
  Dl_info own{}, other{};
  dladdr(graph, &own);
  return dladdr(later, &other) != 0 && other.dli_saddr != own.dli_saddr;
}

}  // namespace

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
  for (PortType port : ports) {
    port.async = port.async || port.direction == Direction::inout;
    const auto number = static_cast<int>(count_ports(kernel, port.direction));
    kernel->ports.push_back(registry().add(registry().ports, {port, kernel, nullptr, number}));
  }
  return kernel;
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
  registry();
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

void note_graph(const void* graph) { registry().add(registry().graphs, {graph, registry().kernels.size()}); }

std::vector<const KernelRecord*> claim_kernels(const void* graph) {
  Registry& all = registry();
  const std::scoped_lock lock{all.mutex};
  auto own = all.graphs.end() - 1;
  while (own->graph != graph) --own;
  if (own->top != nullptr && own->top != graph)
    fail("init is called on a graph that counts as part of another; declare each graph at namespace scope");
  auto next = own;
  for (; next != all.graphs.end() && (next->top == nullptr || next->top == graph) && !is_outside(next->graph, graph);
       ++next)
    next->top = graph;

  std::vector<const KernelRecord*> kernels;
  for (std::size_t i = own->first_kernel; i < (next == all.graphs.end() ? all.kernels.size() : next->first_kernel); ++i)
    kernels.push_back(&all.kernels[i]);
  return kernels;
}

}  // namespace steel_adf
