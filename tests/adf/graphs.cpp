#include "adf/bench.hpp"
#include "support/process.hpp"
#include "support/setting.hpp"
#include "support/support.hpp"

#include <steel/host/timeline.hpp>

#include <malloc.h>

#include <cstdlib>
#include <filesystem>
#include <memory>

void tuned(input_stream<int32>* in, output_stream<int32>* out);

namespace {

using namespace adf_test;
using namespace libsteel::test;

/// A whole graph, which adds 1.
template <int Kind>
struct Whole : graph {
  Whole() {
    connect(in.out[0], step.in);
    connect(step.out, out.in[0]);
  }
  int32 result_for(int32 given) const {
    in.gm2aie(&given, sizeof given);
    out.aie2gm(&given, sizeof given);
    return given;
  }

  Increase step{1};
  input_gmio in = input_gmio::create("in");
  output_gmio out = output_gmio::create("out");
};

}  // namespace

TEST_CASE("graphs side by side run apart, and those in one graph together") {
  struct Both : graph {
    Whole<0> parts[2];
  };
  steel_adf::use(steel::Device::simulator(steel::npu1));
  Whole<0> array[2];
  Whole<1> local;
  Both both[2];
  const std::vector<graph*> tops{array, array + 1, &local, both, both + 1};
  for (graph* top : tops) top->init(), top->run(1);
  CHECK(array[0].result_for(1) == 2);
  CHECK(array[1].result_for(2) == 3);
  CHECK(local.result_for(3) == 4);
  for (const Both& each : both) CHECK(each.parts[0].result_for(each.parts[1].result_for(5)) == 7);
  for (graph* top : tops) top->end();
  CHECK_ERROR(both[0].parts[1].init(), "counts as part of an earlier one");
}

TEST_CASE("graphs that are built in a loop take no more memory than one") {
  const auto in_use_after = [](int graphs) {
    for (; graphs > 0; --graphs) const Whole<0> whole;
    return mallinfo2().uordblks;
  };
  const std::size_t before = in_use_after(1);
  CHECK(in_use_after(1000) < before + 10'000);
}

TEST_CASE("kernels on one core have their own static variables, and objects their own members") {
  Bench bench;
  const kernel chain[] = {Bench::make(kernels::count_calls), Bench::make(kernels::count_calls),
                          kernel::create_object<kernels::Weigh<2>>(std::vector<int16>{1, -1}, 0.5F),
                          kernel::create_object<kernels::Weigh<2>>(std::vector<int16>{10, 100}, -1.5F)};
  for (const kernel& object : {chain[2], chain[3]}) source(object) = "kernels.hpp", repetition_count(object) = 2;
  location<kernel>(chain[0]) = location<kernel>(chain[1]);
  connect(bench.in.out[0], chain[0].in[0]);
  for (int i = 1; i < 4; ++i) connect(chain[i - 1].out[0], chain[i].in[0]);
  connect(chain[3].out[0], bench.out.in[0]);
  bench.init();
  // The first two add 2, and then 4.
  CHECK(bench.through({0, 0, 0, 0}, 2) == std::vector<int32>{27, -103, 47, -303});
  bench.end();
  CHECK_ERROR(kernel::create_object<kernels::Weigh<2>>(std::vector<int16>(), 0), "an empty vector");
}

TEST_CASE("packets of any length go from one text file to another") {
  const TemporaryFolder folder;
  const std::string in = folder / "in.txt", out = folder / "new/out.txt";
  Bench bench;
  const kernel filter = Bench::make(kernels::keep_even);
  connect<stream>(input_plio::create(plio_64_bits, in).out[0], filter.in[0]);
  connect<stream>(filter.out[0], output_plio::create("out", plio_64_bits, out, 250).in[0]);
  CHECK_ERROR(bench.init(), "cannot read '" + in);

  std::string text = "1 2 3 4\nTLAST\n6 8 10\n", expected = "2 4 6 8\nTLAST\n10 7\n";
  for (int line = 0; line < 1000; ++line) text += "2 4 -6 8\n", expected += "2 4 -6 8\n";
  write_text(in, text + "TLAST\n5\n7 9\n");
  bench.init();
  bench.run(1);
  bench.wait();
  bench.run(1);
  bench.end();
  CHECK(read_text(out) == expected + "TLAST\n4001\n");
  CHECK(steel_adf::timeline(bench).first_output > 0);

  write_text(out, "earlier");
  bench.init();
  bench.run(3);
  CHECK_ERROR(bench.end(), in + ":1006: the file ends after 4010 samples, but in[0] of kernel 'kernels::keep_even' "
                                "needs more for iteration 3 of 3");
  CHECK(read_text(out) == "earlier");
  CHECK_ERROR(bench.run(1), "before its init, or after its end");

  bench.init();
  bench.run();
  bench.end();
  CHECK(read_text(out) == expected + "TLAST\n4001\n");
}

// The next case runs this one as a program of its own.
TEST_CASE("a graph without end" * doctest::skip()) {
  Bench bench;
  const Increase step(2);
  connect(input_plio::create(plio_32_bits, "in.txt", 0, false, true).out[0], step.in);
  for (const char* file : {"out.txt", "out.csv"}) connect(step.out, output_plio::create(plio_32_bits, file).in[0]);
  bench.init();
  bench.run();
}

TEST_CASE("a last partial block is reported, and an output that a destructor cannot write fails the program") {
  const TemporaryFolder folder;
  const std::vector<std::string> program{std::filesystem::read_symlink("/proc/self/exe"), "--no-skip",
                                         "--test-case=a graph without end"};
  write_text(folder / "in.txt", "0x10\n0x20\n0x30\n");
  std::filesystem::create_symlink("/dev/full", folder / "out.txt");
  const Outcome full = run_program(program, folder.path());
  CHECK(full.status == 1);
  CHECK_CONTAINS(full.err, "No space left");
  CHECK(read_text(folder / "out.csv") == "CMD, D, TLAST, TKEEP\nDATA, 17, 0, -1\nDATA, 33, 0, -1\n");

  std::filesystem::remove(folder / "out.txt");
  const Outcome written = run_program(program, folder.path());
  CHECK(written.status == 0);
  CHECK_CONTAINS(written.err,
                 "in.txt:3: the last block of in[0] of kernel 'kernels::increase<1>' has only 1 of its 2 samples");
  CHECK_ERROR(input_plio::create(plio_32_bits, "in.bin", 0, true), "does not support binary PLIO files");
}

TEST_CASE("a cascade keeps whole accumulators, and an input is broadcast") {
  const auto timed = [](tile one, tile other) {
    Bench bench;
    const kernel first = Bench::make(kernels::to_cascade), second = Bench::make(kernels::from_cascade);
    connect(bench.in.out[0], first.in[0]);
    connect(bench.in.out[0], second.in[1]);
    connect<cascade>(first.out[0], second.in[0]);
    connect(second.out[0], bench.out.in[0]);
    location<kernel>(first) = one, location<kernel>(second) = other;
    bench.init();
    CHECK(bench.through(counting(8000, 100'000), 1000) == counting(8000, 300'000, 3));

    bench.run(1);
    CHECK_ERROR(bench.wait(), "the data given to GMIO 'in' is used up");
    CHECK(bench.through(counting(8), 0) == counting(8, 0, 3));
    bench.end();
    return steel_adf::timeline(bench);
  };
  // No cascade can join the second pair, so a stream stands in.
  CHECK(timed({24, 0}, {25, 0}).workers[0].busy < timed({3, 0}, {0, 2}).workers[0].busy);
  CHECK(timed({1, 1}, {1, 1}).workers.size() == 1);
}

TEST_CASE("nested graphs with several rates share cores when there are too few") {
  Bench bench;
  std::vector<std::unique_ptr<Increase>> chain(20);
  for (int i = 0; i < 20; ++i) chain[i] = std::make_unique<Increase>(i == 7 ? 1024 : i == 12 ? 384 : 256);
  connect(bench.in.out[0], chain[0]->in);
  for (int i = 1; i < 20; ++i) connect(chain[i - 1]->out, chain[i]->in);
  connect(chain.back()->out, bench.out.in[0]);
  bench.init();
  CHECK(bench.through(counting(2 * 3072), 2) == counting(2 * 3072, 20));
  bench.end();

  for (const auto& each : chain) runtime<ratio>(each->step) = 0.6;
  CHECK_ERROR(bench.init(), "the graph's 20 kernels need 20 cores, and npu1 has 16");
}

TEST_CASE("one kernel gathers a margin, an asynchronous buffer and streams from four others") {
  Bench bench;
  const Increase a(64), b(64), c(64), d(64);
  const kernel sum = Bench::make(kernels::gather);
  for (const Increase* each : {&a, &b, &c, &d}) connect(bench.in.out[0], each->in);
  connect<window<256, 16>>(a.out, sum.in[0]);
  connect(b.out, sum.in[1]);
  connect<window<256>, stream>(c.out, sum.in[2]);
  connect(d.out, sum.in[3]);
  connect<window<256>>(sum.out[0], bench.out.in[0]);
  bench.init();
  std::vector<int32> expected = counting(640, 0, 4);
  for (int i = 0; i < 4; ++i) expected[i] = 3 * (i + 1);
  CHECK(bench.through(counting(640), 10) == expected);
  CHECK(steel_adf::timeline(bench).workers.size() == 5);
  bench.end();
}

TEST_CASE("a stream feeds back, and a sum that outgrows 64 bits stops the run") {
  Bench bench;
  const kernel recur = Bench::make(kernels::recur);
  connect(bench.in.out[0], recur.in[0]);
  connect(recur.out[0], recur.in[1]);
  connect(recur.out[0], bench.out.in[0]);
  bench.init();
  CHECK(bench.through({2, 1, 3, 2'000'000'000}, 4) == std::vector<int32>{2, 5, 28, 2'000'000'784});
  CHECK(steel_adf::timeline(bench).first_output > 0);
  CHECK_ERROR(bench.through({0}, 1), "needs more than 64 bits");
  CHECK_ERROR(bench.end(), "the graph has failed");
}

TEST_CASE("run-time parameters") {
  Bench bench;
  const kernel scale = Bench::make(kernels::scale);
  const input_port each, factors;
  const inout_port total;
  connect<parameter>(each, scale.in[0]);
  connect<parameter>(factors, async(scale.in[1]));
  connect<parameter>(scale.inout[0], total);
  connect(scale.out[0], bench.out.in[0]);
  bench.init();
  bench.run(3);
  bench.update(each, 10);
  CHECK_ERROR(bench.wait(), "in[1] of kernel 'kernels::scale' needs an update for iteration 1 of 3");
  const float first[] = {0.5F, 1}, unused[] = {9, 9}, second[] = {2, -1};
  bench.update(factors, first, 2);
  bench.update(each, 20);
  int32 sum = 0;
  bench.read(total, sum);
  CHECK(sum == 30);
  bench.update(factors, unused, 2);
  bench.update(factors, second, 2);
  bench.update(each, 7);
  bench.read(total, sum);
  CHECK(sum == 37);
  std::vector<float> parts(6);
  bench.out.aie2gm(parts.data(), 24);
  CHECK(parts == std::vector<float>{5, 1, 10, 1, 14, -1});
  CHECK(steel_adf::timeline(bench).first_output > 0);

  CHECK_ERROR(bench.update(each, 1LL << 40), "which a run-time parameter of int32 cannot hold");
  CHECK_ERROR(bench.update(factors, first, 1), "update is given 1 float, but the run-time parameter is 2 float");
  CHECK_ERROR(bench.out.aie2gm(parts.data(), 8), "for 8 more bytes: the graph has finished its 3 iterations");
  bench.end();
}

TEST_CASE("only asynchronous parameters need no DMA channel") {
  Bench bench;
  const kernel add = Bench::make(kernels::add_nine);
  const input_port numbers[9];
  for (int i = 0; i < 9; ++i) connect<parameter>(numbers[i], add.in[i]);
  connect(add.out[0], bench.out.in[0]);
  CHECK_ERROR(bench.init(), "more than 8 inputs or outputs, synchronous and inout parameters included");
  samples_per_iteration(add.out[0]) = 1;
  CHECK_ERROR(bench.init(), "A synchronous or inout parameter takes a channel too");
  for (int i = 0; i < 9; ++i) async(add.in[i]);
  bench.init();
  for (int i = 0; i < 9; ++i) bench.update(numbers[i], 1 << i);
  bench.run(1);
  int32 sum = 0;
  bench.out.aie2gm(&sum, sizeof sum);
  CHECK(sum == 511);
}

TEST_CASE("of two vector additions, that on streams delivers its first sum much earlier than that on buffers") {
  constexpr int count = 1024;
  const auto timed = [](auto* function, bool streams) {
    Bench bench;
    const kernel adder = Bench::make(function);
    const input_gmio more = input_gmio::create("more");
    connect(bench.in.out[0], adder.in[0]);
    connect(more.out[0], adder.in[1]);
    connect(adder.out[0], bench.out.in[0]);
    if (!streams) dimensions(adder.in[0]) = dimensions(adder.in[1]) = dimensions(adder.out[0]) = {count};
    CHECK_ERROR(steel_adf::timeline(bench), "before its init");
    bench.init();
    more.gm2aie(counting(count, 5, 2).data(), sizeof(int32) * count);
    CHECK(bench.through(counting(count), streams ? -1 : 1) == counting(count, 5, 3));

    const TemporaryFolder folder;
    setenv("STEEL_ADF_TRACE", (folder / "trace.json").c_str(), 1);
    bench.end();
    unsetenv("STEEL_ADF_TRACE");
    steel::Timeline timeline = steel_adf::timeline(bench);
    CHECK((read_text(folder / "trace.json") == timeline.json()));
    CHECK(steel_adf::timeline(bench, {.clock_ghz = 0.5, .dram_gb_per_s = 15}).seconds() > timeline.seconds());
    return timeline;
  };
  const steel::Timeline streams = timed(kernels::add_streams, true), buffers = timed(kernels::add_buffers, false);
  const auto latency = [](const steel::Timeline& timeline) { return timeline.first_output - timeline.inputs_flowing; };
  CHECK(latency(buffers) > count);
  CHECK(latency(streams) < latency(buffers) / 5);
  CHECK(streams.first_output < buffers.first_output - count);
}

TEST_CASE("a kernel has the macros and the include folders that its own file was compiled with") {
  Bench bench;
  const kernel step = Bench::make(tuned);
  source(step) = "tuned/kernel.cpp";
  connect(bench.in.out[0], step.in[0]);
  connect(step.out[0], bench.out.in[0]);
  bench.init();
  CHECK(bench.through({1, 2}, 2) == std::vector<int32>{1017, 1024});
  bench.end();

  // As for a compiler, a macro ends at a line break.
  setenv("STEEL_ADF_FLAGS", "\"-DFACTOR=2\n#error text\"", 1);
  bench.init();
  unsetenv("STEEL_ADF_FLAGS");
  CHECK(bench.through({1}, 1) == std::vector<int32>{1012});
  bench.end();

  // The build does not compile this file.
  const TemporaryFolder folder;
  source(step) = folder / "other.cpp";
  write_text(folder / "gain.h", "#ifndef GAIN\n#define GAIN 1\n#endif\n");
  write_text(folder / "other.cpp", R"(#include "gain.h"
void tuned(input_stream<int32>* in, output_stream<int32>* out) {
#if MODE == 3
  readincr(in);
#endif
  writeincr(out, GAIN * readincr(in));
}
#ifdef __AIESIM__
#if SKIPPED
#endif
#endif
)");
  CHECK_ERROR(bench.init(), "kernel 'tuned' tests the macro GAIN, which steel was not told about");
  const Setting gain("STEEL_ADF_FLAGS", "-DGAIN=5");
  CHECK_ERROR(bench.init(), "or -UMODE if the program is built without it");
  const Setting both("STEEL_ADF_FLAGS", "-DGAIN=5 -UMODE");
  bench.init();
  CHECK(bench.through({2}, 1) == std::vector<int32>{10});
  bench.end();

  write_text(folder / "gain.h", "#if defined(A) && defined(B) && !defined(C)\nint a;\n#endif\n");
  CHECK_ERROR(bench.init(), "tests the macro A,");
  write_text(folder / "gain.h", "#include <limits.h>\n#undef A\n#if CHAR_BIT == 8 && !A\nint a;\n#endif\n");
  CHECK(error_of([&] { bench.init(), bench.end(); }) == "");

  write_text(folder / "gain.h", "int table[TAPS];\n");
  CHECK_ERROR(bench.init(), "If the kernel needs a -D or a -I of the program's, give it in STEEL_ADF_FLAGS");
}

TEST_CASE("mistakes in a graph are named") {
  Bench bench;
  const Increase a(64), b(64);
  connect(a.out, b.in);
  connect(b.out, bench.out.in[0]);
  CHECK_ERROR(bench.init(), "in[0] of kernel 'kernels::increase<1>' is not connected to any source (bench.hpp:");
  CHECK_ERROR(a.step.in[1], "a kernel has no port in[1]");
  CHECK_ERROR((connect(bench.in.out[0], b.in)), "has a source already");
  CHECK_ERROR((connect(a.step.in[0], a.step.out[0])), "from a port that sends to one that receives");

  SUBCASE("a cycle") {
    connect(b.out, a.in);
    bench.init();
    bench.run(1);
    CHECK_ERROR(bench.end(), "deadlocked: in[0] of kernel 'kernels::increase<1>#2' waits for data; in[0] of");
  }
  SUBCASE("sizes and places") {
    connect(bench.in.out[0], a.in);
    dimensions(a.step.in[0]) = {};
    CHECK_ERROR(bench.init(), "has no size");
    dimensions(a.step.in[0]) = {17'000};
    CHECK_ERROR(bench.init(), "has blocks of 68000 bytes, and a core has 65536");
    dimensions(a.step.in[0]) = dimensions(a.step.out[0]) = {16'000};
    dimensions(b.step.in[0]) = dimensions(b.step.out[0]) = {16'000};
    location<kernel>(a.step) = tile(0, 0), location<kernel>(b.step) = tile(0, 0);
    CHECK_ERROR(bench.init(), "does not fit: fifo 'kernels::increase<1>.out[0]' needs 64000 bytes");
    runtime<ratio>(a.step) = 0.6;
    CHECK_ERROR(bench.init(), "ratios sum to more than 1");
  }
  SUBCASE("files") {
    const TemporaryFolder folder;
    write_text(folder / "data.txt", "1\n");
    connect(input_plio::create(plio_32_bits, folder / "data.txt").out[0], a.in);
    connect(b.out, output_plio::create("sums", plio_32_bits, folder / "./data.txt").in[0]);
    CHECK_ERROR(bench.init(), "the output 'sums' would overwrite");
  }
  SUBCASE("a missing source") {
    connect(bench.in.out[0], a.in);
    source(a.step) = "absent.cc";
    CHECK_ERROR(bench.init(), "absent.cc");
  }
  SUBCASE("types") {
    const kernel other = Bench::make(kernels::keep_even);
    connect(other.out[0], a.in);
    CHECK_ERROR(bench.init(), "is a port of int32, but is connected with out[0] of kernel 'kernels::keep_even'");
  }
}

TEST_CASE("what is not supported is a compile error that names it") {
  const TemporaryFolder folder;
  write_text(folder / "graph.cpp", R"(#include <adf.h>
adf::pktsplit<4> split;
adf::shared_buffer<int> shared;
void packets(input_pktstream*);
void pointer(int*);
struct Object { static void registerKernelClass(); };
auto a = adf::kernel::create(pointer), b = adf::kernel::create_object<Object>("text");
auto fileless = adf::input_plio::create("in", adf::plio_32_bits);
)");
  const Outcome outcome =
      run_program({"c++", "-std=c++20", "-fsyntax-only", "-I", AIE_FOLDER, "graph.cpp"}, folder.path());
  CHECK(outcome.status != 0);
  for (const std::string what : {"adf::pktsplit", "adf::shared_buffer", "packet streams", "this kernel parameter",
                                 "this argument of create_object", "a PLIO without a file"})
    CHECK_CONTAINS(outcome.err, "steel does not support " + what);
}

TEST_CASE("the ports of a kernel use only what AMD's AIE API has too") {
  for (const auto& header : std::filesystem::directory_iterator(AIE_FOLDER "/steel_adf")) {
    const std::string text = read_text(header.path());
    INFO(header.path());
    CHECK(text.find("aie::detail") == std::string::npos);
    for (std::size_t at = 0; (at = text.find("aie_api/", at)) != std::string::npos; ++at)
      CHECK(text.substr(at, 16) == "aie_api/aie.hpp>");
  }
}

TEST_CASE("complex and symmetric products") {
  aie::vector<cint16, 8> data;
  for (int16 i = 0; i < 8; ++i) data[i] = cint16{static_cast<int16>(1000 * i), static_cast<int16>(-i)};
  const cint32 product = aie::mul(data, aie::conj(aie::broadcast<cint16, 8>({30'000, 2}))).to_vector<cint32>().get(7);
  CHECK(product.real == 7000 * 30'000 - 14);
  CHECK(product.imag == -14'000 - 7 * 30'000);

  // Lane 1 is 3 * (x[1] + x[0]) + 5 * (x[2] + x[7]), as indices wrap.
  const aie::vector<int16, 8> weights(int16{3}, 5);
  const aie::accum<cacc48, 4> sum = aie::sliding_mul_sym<4, 8>(weights, 0, data, 0);
  const cint16 lane = aie::sub(sum.to_vector<cint16>(1), data.extract<4>(0)).get(1);
  CHECK(lane.real == 23'000);
  CHECK(lane.imag == -23);
  // Two points are rounded up to eight, as in AMD's headers.
  CHECK(aie::sliding_mul_sym<4, 2>(weights, 0, data, 0, 7).to_vector<cint16>().get(1).imag == -48);

  const auto most = aie::broadcast<int16, 16>(32'767);
  CHECK(aie::sliding_mul<8, 8>(most, 0, most, 0).to_vector<int32>(3).get(0) == 32'767 * 32'767);
}
