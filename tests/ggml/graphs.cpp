// The plug-in, as a program of ggml's loads it, beside ggml's back end for the CPU.
#include "ggml/decoder.hpp"
#include "support/setting.hpp"
#include "support/support.hpp"

#include <filesystem>

namespace libsteel::test {
namespace {

std::string log;

ggml_backend_dev_t device() {
  static auto* const loaded = [] {
    ggml_backend_load_all();
    ggml_log_set([](ggml_log_level /*level*/, const char* text, void* /*data*/) { log += text; }, nullptr);
    return ggml_backend_dev_by_name("STEEL");
  }();
  REQUIRE(loaded != nullptr);
  return loaded;
}

ggml_backend_buffer_type_t weights_type() {
  void* const extra =
      ggml_backend_reg_get_proc_address(ggml_backend_dev_backend_reg(device()), "ggml_backend_dev_get_extra_bufts");
  return reinterpret_cast<ggml_backend_dev_get_extra_bufts_t>(extra)(device())[0];
}

double distance(const std::vector<float>& got, const std::vector<float>& want) {
  REQUIRE(got.size() == want.size());
  double off = 0, size = 0;
  for (std::size_t i = 0; i < got.size(); ++i) off += std::pow(got[i] - want[i], 2), size += std::pow(want[i], 2);
  return std::sqrt(off / size);
}

std::vector<std::int64_t> run_of(std::int64_t first, int count) {
  std::vector<std::int64_t> all(count);
  std::iota(all.begin(), all.end(), first);
  return all;
}

struct Backends {
  ggml_backend_ptr steel{ggml_backend_dev_init(device(), nullptr)};
  ggml_backend_ptr cpu{ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, nullptr)};
};

struct Decoders : Backends {
  TemporaryFolder images;
  Setting saving{"STEEL_SAVE", images.path()};
  Decoder ours{{steel.get(), cpu.get()}, weights_type()}, theirs{{cpu.get()}, ggml_backend_cpu_buffer_type()};

  /// Gives the number of designs so far.
  auto check(const Decoder::Batch& batch) {
    INFO(batch.cells.size(), " tokens from cell ", batch.cells[0], "; ", log);
    CHECK(distance(ours.feed(batch), theirs.feed(batch)) < 0.03);
    CHECK(ours.splits() == 1);
    return std::distance(std::filesystem::directory_iterator{images.path()}, {});
  }
};

TEST_CASE("with no NPU, it is an accelerator that takes no weights, unless it has been given layers") {
  if (std::getenv("STEEL_DEVICE") == std::string_view{"npu"}) return;
  const Setting unasked{"STEEL_DEVICE", ""};
  CHECK(ggml_backend_dev_type(device()) == GGML_BACKEND_DEVICE_TYPE_ACCEL);
  const auto takes_weights = [](ggml_backend_buffer_type_t type, ggml_type format) {
    const ggml_context_ptr context = new_context();
    const ggml_backend_buffer_ptr empty{ggml_backend_buft_alloc_buffer(type, 0)};
    ggml_tensor* const weights = ggml_new_tensor_2d(context.get(), format, 256, 256);
    weights->buffer = empty.get();
    return ggml_backend_dev_supports_op(
        device(), ggml_mul_mat(context.get(), weights, ggml_new_tensor_2d(context.get(), GGML_TYPE_F32, 256, 512)));
  };
  CHECK(!takes_weights(ggml_backend_dev_buffer_type(device()), GGML_TYPE_Q4_K));
  CHECK(takes_weights(weights_type(), GGML_TYPE_Q4_K));
  CHECK(!takes_weights(weights_type(), GGML_TYPE_Q2_K));
  CHECK(ggml_backend_dev_type(device()) == GGML_BACKEND_DEVICE_TYPE_IGPU);
  ggml_backend_buffer_free(ggml_backend_buft_alloc_buffer(weights_type(), 1024));
  CHECK(ggml_backend_dev_type(device()) == GGML_BACKEND_DEVICE_TYPE_ACCEL);
}

TEST_CASE_FIXTURE(Decoders, "positions, lengths of the cache and lengths of a prompt share designs") {
  const auto for_prompt = check({run_of(0, 130)}), designs = check({{130}});
  CHECK(designs == for_prompt + 1);
  for (const auto& cells : {run_of(131, 1), run_of(132, 249), run_of(381, 1), run_of(382, 130)})
    CHECK(check({cells}) == designs);
}

TEST_CASE_FIXTURE(Decoders, "cells may be scattered, and a mask may be a window or anything") {
  const auto window = [](std::int64_t query, std::int64_t key) { return key <= query && query - key < 9; };
  const auto alternate = [](std::int64_t query, std::int64_t key) { return key <= query && (query - key) % 2 == 0; };
  check({run_of(0, 32)});
  check({run_of(32, 3), window});
  const auto designs = check({{40, 35, 36}, alternate});
  CHECK(check({{41, 42, 50}, alternate}) == designs);
}

TEST_CASE_FIXTURE(Backends, "attention takes more sequences than a call has tensors, each with a mask of its own") {
  const auto results = [&](ggml_backend_t backend) {
    constexpr int sequences = 14;
    const ggml_context_ptr owner = new_context();
    ggml_context* const c = owner.get();
    ggml_tensor* const inputs[] = {ggml_new_tensor_4d(c, GGML_TYPE_F32, 32, 2, 2, sequences),
                                   ggml_new_tensor_4d(c, GGML_TYPE_F16, 32, 20, 2, sequences),
                                   ggml_new_tensor_4d(c, GGML_TYPE_F16, 32, 20, 2, sequences),
                                   ggml_new_tensor_4d(c, GGML_TYPE_F16, 20, 2, 1, sequences)};
    ggml_tensor* const y = ggml_flash_attn_ext(c, inputs[0], inputs[1], inputs[2], inputs[3], 0.5F, 0, 0);
    ggml_cgraph* const graph = ggml_new_graph_custom(c, 256, false);
    ggml_build_forward_expand(graph, y);
    const ggml_backend_buffer_ptr buffer{ggml_backend_alloc_ctx_tensors(c, backend)};
    for (unsigned seed = 1; ggml_tensor* const input : inputs) fill(input, seed++);
    CHECK(ggml_backend_graph_compute(backend, graph) == GGML_STATUS_SUCCESS);
    return floats_of(y);
  };
  CHECK(distance(results(steel.get()), results(cpu.get())) < 1e-2);
}

TEST_CASE_FIXTURE(Decoders, "the host and the CPU's back end read and write the cache where the device does") {
  check({{0}});
  check({{1}});
  std::vector<ggml_fp16_t> got(2 * Decoder::shared), want = got;
  ggml_backend_tensor_get(ours.keys(), got.data(), 0, 2 * got.size());
  ggml_backend_tensor_get(theirs.keys(), want.data(), 0, 2 * want.size());
  CHECK(ggml_fp16_to_fp32(got.back()) == doctest::Approx(ggml_fp16_to_fp32(want.back())).epsilon(0.05));
  for (Decoder* const each : {&ours, &theirs}) fill(each->keys(), 7, 3);
  check({{2}});
  for (Decoder* const each : {&ours, &theirs}) each->square_values();
  check({{3}});
}

TEST_CASE_FIXTURE(Decoders, "a mistake is a status and a sentence, and the next graph runs") {
  CHECK(ours.feed({{Decoder::cells}}).empty());
  CHECK_CONTAINS(log, "steel: row 512 of 'cache_k_l0' is set, but it has no such row");
  theirs.feed({{0}});
  check({{0}});
}

TEST_CASE_FIXTURE(Backends, "repacked weights read back as they were set, whole or in pieces") {
  const ggml_context_ptr context = new_context();
  ggml_tensor* const weights = ggml_new_tensor_2d(context.get(), GGML_TYPE_Q6_K, 256, 20);
  const ggml_backend_buffer_ptr buffer{ggml_backend_alloc_ctx_tensors_from_buft(context.get(), weights_type())};
  std::vector<std::uint8_t> want(ggml_nbytes(weights)), got = want;
  std::ranges::generate(want, std::minstd_rand{});
  ggml_backend_tensor_set(weights, want.data(), 0, want.size());
  std::fill_n(&want[300], 50, 7);
  ggml_backend_tensor_set(weights, &want[300], 300, 50);
  ggml_backend_tensor_get(weights, got.data(), 0, got.size());
  CHECK(got == want);
}

TEST_CASE_FIXTURE(Backends,
                  "a graph of many inputs and a transpose takes several calls, and sees a matrix that has changed") {
  const auto results = [&](ggml_backend_t backend) {
    const ggml_context_ptr owner = new_context();
    ggml_context* const c = owner.get();
    std::vector<ggml_tensor*> inputs(15);
    for (ggml_tensor*& input : inputs) input = ggml_new_tensor_2d(c, GGML_TYPE_F32, 32, 32);
    ggml_tensor* sum = ggml_mul_mat(c, inputs[0], inputs[1]);
    for (ggml_tensor* const input : inputs) sum = ggml_add(c, sum, input);
    ggml_tensor* const y = ggml_add(c, ggml_scale_inplace(c, ggml_add(c, inputs[2], ggml_transpose(c, sum)), 2), sum);
    ggml_cgraph* const graph = ggml_new_graph_custom(c, 256, false);
    ggml_build_forward_expand(graph, y);
    const ggml_backend_buffer_ptr buffer{ggml_backend_alloc_ctx_tensors(c, backend)};
    for (unsigned seed = 1; ggml_tensor* const input : inputs) fill(input, seed++);
    CHECK(ggml_backend_graph_compute(backend, graph) == GGML_STATUS_SUCCESS);
    std::fill_n(static_cast<float*>(inputs[0]->data), 32 * 16, 1.0F);
    CHECK(ggml_backend_graph_compute(backend, graph) == GGML_STATUS_SUCCESS);
    return floats_of(y);
  };
  CHECK(distance(results(steel.get()), results(cpu.get())) < 5e-3);
}

}  // namespace
}  // namespace libsteel::test
