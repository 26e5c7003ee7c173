// ADF graphs on the kernels of the examples, against plain loops.
#include "../examples/adf/kernels.hpp"
#include "table.hpp"

#include <steel/host/timeline.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <numeric>

namespace libsteel::bench {
namespace {

template <class In, class Out>
struct Addition : adf::graph {
  adf::kernel adder;
  In left, right;
  Out sums;

  template <class Function>
  Addition(Function* function, const In& a, const In& b, const Out& c)
      : adder(adf::kernel::create(function)), left(a), right(b), sums(c) {
    adf::source(adder) = "../examples/adf/kernels.cpp";
    adf::runtime<adf::ratio>(adder) = 0.9;
    adf::connect(left.out[0], adder.in[0]);
    adf::connect(right.out[0], adder.in[1]);
    adf::connect(adder.out[0], sums.in[0]);
    if constexpr (std::same_as<Function, decltype(add_buffers)>)
      adf::dimensions(adder.in[0]) = adf::dimensions(adder.in[1]) = adf::dimensions(adder.out[0]) = {block};
    else
      adf::repetition_count(adder) = block / piece;
    steel_adf::use(device());
  }
};

template <class Function>
void add_in_memory(const std::string& name, Function* function, std::size_t count, unsigned rate = 0) {
  add("adf/" + name + "/" + std::to_string(count), {}, [=](Row& row) {
    Addition graph{function, adf::input_gmio::create("left", 64, 1000), adf::input_gmio::create("right", 64, 1000),
                   adf::output_gmio::create("sums", 64, 1000)};
    std::vector<int32> a(count), b(count), ours(count, 1), theirs(count, 2);
    std::iota(a.begin(), a.end(), 0);
    std::iota(b.begin(), b.end(), -7);
    for (const adf::port_base& port :
         std::initializer_list<adf::port_base>{graph.adder.in[0], graph.adder.in[1], graph.adder.out[0]})
      adf::samples_per_iteration(port) = rate;
    graph.init();
    const auto run = [&] {
      graph.left.gm2aie_nb(a.data(), 4 * count);
      graph.right.gm2aie_nb(b.data(), 4 * count);
      graph.run(static_cast<int>(count / block));
      graph.sums.aie2gm(ours.data(), 4 * count);
    };
    run();
    row.note(fmt::format("predicted {:.0f} us", steel_adf::timeline(graph).seconds() * 1e6));
    row.moves(12 * count);
    row.time(run, "a loop", [&] { std::transform(a.begin(), a.end(), b.begin(), theirs.begin(), std::plus{}); });
    row.check(ours == theirs);
  });
}

/// From `init` to `end`.
void add_in_files(int count) {
  add("adf/files/" + std::to_string(count), {}, [=](Row& row) {
    const std::string numbers = folder() + "/numbers.txt", ours = folder() + "/ours.txt",
                      theirs = folder() + "/theirs.txt";
    {
      std::ofstream file{numbers};
      for (int i = 0; i < count; ++i) file << 7 * i << '\n';
    }
    Addition graph{add_buffers, adf::input_plio::create("left", adf::plio_32_bits, numbers),
                   adf::input_plio::create("right", adf::plio_32_bits, numbers),
                   adf::output_plio::create("sums", adf::plio_32_bits, ours)};
    const auto run = [&] {
      graph.init();
      graph.run(count / static_cast<int>(block));
      graph.end();
    };
    row.time(run, "iostreams", [&] {
      std::ifstream left{numbers}, right{numbers};
      std::ofstream sums{theirs};
      for (int a = 0, b = 0; left >> a && right >> b;) sums << a + b << '\n';
    });
    std::ifstream got{ours}, want{theirs};
    using Numbers = std::istream_iterator<int>;
    row.check(std::equal(Numbers{got}, Numbers{}, Numbers{want}, Numbers{}));
  });
}

void add_rows() {
  for (const int count : {1 << 8, 1 << 20}) {
    add_in_memory("buffers", add_buffers, count);
    add_in_memory("streams", add_streams, count, piece);
    add_in_memory("streams_of_unknown_rate", add_streams, count);
    add_in_files(count);
  }
}

const Section section{5, add_rows};

}  // namespace
}  // namespace libsteel::bench
