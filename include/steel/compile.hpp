#pragma once

#include <steel/base/error.hpp>
#include <steel/base/refuse.hpp>
#include <steel/compiler/pipeline.hpp>
#include <steel/dsl/program.hpp>
#include <steel/image/image.hpp>
#include <steel/image/writer.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <type_traits>

namespace libsteel::api {

/// The largest image that `compile<design, targets...>()` makes. Compiling at run time has no such limit.
inline constexpr int max_static_image_bytes = 1 << 20;

}  // namespace libsteel::api

namespace libsteel::detail {

constexpr bool check_targets(std::initializer_list<Target> targets, base::Failure& failure) {
  if (targets.size() == 0) return failure("compile needs a target: npu1, npu2 or both");
  for (const Target* target = targets.begin(); target != targets.end(); ++target) {
    if (!target->valid())
      return failure("a partition of ", target->columns, " columns does not exist: npu1 has 1 to 4, and npu2 1 to 8");
    for (const Target* earlier = targets.begin(); earlier != target; ++earlier)
      if (earlier->generation == target->generation)
        return failure("an image holds one design for each generation of NPU, but ", *target, " is a second");
  }
  return true;
}

/// From the graph of each target to the image.
constexpr base::Vec<std::uint8_t> build_image(base::Vec<ir::Graph>& graphs, base::Failure& failure) {
  if (failure) return {};
  codec::Writer writer;
  for (ir::Graph& graph : graphs) {
    const ir::Design design = passes::compile_graph(graph, failure);
    if (failure) {
      if (graphs.size() > 1) failure.message = base::text("for ", graph.target, ", ", failure.message);
      return {};
    }
    writer.add(design);
  }
  return writer.finish();
}

/// Refers to a design function of any type, so that the library can run it.
struct AnyDesign {
  template <DesignFunction Design>
  explicit AnyDesign(const Design& design)
      : object(static_cast<const void*>(&design)),
        call([](const void* self, Program& program) { (*static_cast<const Design*>(self))(program); }),
        is_noexcept(std::is_nothrow_invocable_v<const Design&, Program&>) {}

  const void* object;
  void (*call)(const void* object, Program& program);
  bool is_noexcept;
};

/// Throws `Error` if a `Probe` finds frozen C++ state. steel's tests set `covers_library`, to probe its own designs.
void probe(std::initializer_list<Target> targets, const AnyDesign& design, bool covers_library = false);

/// Records, probes and compiles a design in the library, so that no program has to generate code for the passes.
Image compile_natively(std::initializer_list<Target> targets, const AnyDesign& design);

/// Stands for the image of a design that is recorded at its first use; see `Builder::defer`.
inline constexpr int deferred_size = 1;

/// What `compile<>` leaves to the first use of its image.
template <auto Design, bool Probed, Target... Targets>
static Bytes finish_once(Bytes unfinished) {
  static constexpr auto design = Design;
  // Never destroyed, for another static's destructor may load it.
  static const Image& image = [&]() -> const Image& {
    if (unfinished.size() == deferred_size) return *new Image(compile_natively({Targets...}, AnyDesign{design}));
    if constexpr (Probed) probe({Targets...}, AnyDesign{design});
    return *new Image(with_stock_headers(unfinished));
  }();
  return image.bytes();
}

/// The result of one constant evaluation, which is too large to keep: the image, or the sentence that refuses it.
struct Evaluation {
  int size = 0;
  bool refused = false;
  bool needs_probes = false;  ///< some of its bodies are the user's
  std::uint8_t bytes[max_static_image_bytes] = {};
};

template <auto Design, Target... Targets>
constexpr Evaluation evaluate() {
  base::Failure failure;
  base::Vec<ir::Graph> graphs;
  bool needs_probes = false, is_deferred = false;
  check_targets({Targets...}, failure);
  for (const Target target : std::initializer_list<Target>{Targets...}) {
    if (failure) break;
    graphs.push({});
    graphs.back().target = target;
    ir::Builder builder{graphs.back(), failure};
    Program program{builder};
    Design(program);
    needs_probes = needs_probes || builder.needs_probes();
    is_deferred = is_deferred || builder.is_deferred();
  }
  base::Vec<std::uint8_t> image(deferred_size);
  if (!is_deferred) image = build_image(graphs, failure);
  if (image.size() > max_static_image_bytes)
    failure("the image has ", image.size(), " bytes, and one made at compile time may have ", max_static_image_bytes,
            "; use compile(target, design)");
  Evaluation result{0, failure && !failure.told, needs_probes};
  std::uint8_t* out = result.bytes;
  if (failure) {
    for (const char c : failure.message.chars) *out++ = static_cast<std::uint8_t>(c);
  } else {
    for (const std::uint8_t byte : image) *out++ = byte;
  }
  result.size = static_cast<int>(out - result.bytes);
  return result;
}

// `Evaluates` finds out quietly whether a design is a constant expression, for a compiler would print a long stack of
// calls first. Neither form costs a second evaluation: GCC remembers a call's result, and Clang a reference's value.
#ifdef __clang__
template <auto Design, Target... Targets>
inline const Evaluation& evaluation = evaluate<Design, Targets...>();
template <auto Design, Target... Targets>
concept Evaluates = requires { typename std::bool_constant<evaluation<Design, Targets...>.refused>; };
#else
template <auto Design, Target... Targets>
inline constexpr Evaluation evaluation = evaluate<Design, Targets...>();
template <auto Design, Target... Targets>
concept Evaluates = requires { typename std::bool_constant<evaluate<Design, Targets...>().refused>; };
#endif

/// The sentence that refuses frozen C++ state, if the second pass of a loop or of a worker's body shows some.
struct Finding {
  int size = 0;
  char text[1024] = {};
};

template <auto Design, Target First, Target...>
constexpr Finding probe_briefly() {
  base::Failure failure;
  ir::Graph graph;
  graph.target = First;
  ir::Builder builder{graph, failure, {.passes = 2, .repeated_worker = ir::Probe::every_worker, .repeats = 2}};
  Program program{builder};
  Design(program);
  Finding finding;
  if (!builder.failed_in_replay()) return finding;
  for (const char c : failure.message.view().substr(0, sizeof finding.text)) finding.text[finding.size++] = c;
  return finding;
}

template <auto Design, Target... Targets>
concept OnlyLibraryCode = Evaluates<Design, Targets...> && !evaluation<Design, Targets...>.needs_probes;

/// Repeated bodies may lead a design function astray, so a probe that is no constant expression finds nothing.
template <auto Design, Target... Targets>
concept FreezesState = !OnlyLibraryCode<Design, Targets...> &&
                       requires { requires std::bool_constant<(probe_briefly<Design, Targets...>().size > 0)>::value; };

template <auto Design, Target... Targets>
consteval auto shrunk() {
  constexpr const Evaluation& result = evaluation<Design, Targets...>;
  StaticImage<result.size> image{};
  for (int i = 0; i < result.size; ++i) image.storage[i] = result.bytes[i];
  image.finish = finish_once<Design, result.needs_probes, Targets...>;
  return image;
}

/// Not a temporary, which Clang would fill byte by byte and then spend a minute optimising. Each file has its
/// own, in case two give one name to different designs.
template <auto Design, Target... Targets>
static constexpr auto static_image = shrunk<Design, Targets...>();

/// Empty if the design is accepted.
template <auto Design, Target... Targets>
consteval auto refusal() {
  if constexpr (FreezesState<Design, Targets...>) {
    constexpr Finding finding = probe_briefly<Design, Targets...>();
    return base::FixedString<finding.size>{finding.text};
  } else if constexpr (Evaluates<Design, Targets...>) {
    constexpr const Evaluation& result = evaluation<Design, Targets...>;
    return base::FixedString<(result.refused ? result.size : 0)>{result.bytes};
  } else {
    return base::FixedString{
        "the design uses a handle that was never assigned, or does something else that is not constexpr; the calls "
        "listed below lead to the place"};
  }
}

}  // namespace libsteel::detail

namespace libsteel::api {

/// Checks, places and routes a design while this file compiles. A mistake in it is a compile error, whose sentence is
/// a template argument so that compilers print it.
template <DesignFunction auto Design, Target... Targets,
          base::FixedString Refusal = detail::refusal<Design, Targets...>()>
consteval decltype(auto) compile() {
#if defined(__clang__) && defined(STEEL_COMPUTED_MESSAGES)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc++26-extensions"
  constexpr bool accepted = base::Accepted<Refusal>;
  static_assert(accepted, Refusal);
#pragma clang diagnostic pop
#elif defined(__clang__)
  static_assert(base::Accepted<Refusal>, "steel refuses this design, for the reason in quotes");
#else
  base::demand<Refusal, base::Accepted<Refusal> || !detail::Evaluates<Design, Targets...> >();
#endif
  if constexpr (detail::Evaluates<Design, Targets...>) {
    return (detail::static_image<Design, Targets...>);
  } else {
    static_assert(detail::evaluate<Design, Targets...>().size > 0);
    return StaticImage<1>{};
  }
}

/// The same compiler, at run time: it gives the same bytes, and a mistake is an `Error`.
template <DesignFunction Design>
Image compile(std::initializer_list<Target> targets, const Design& design) {
  // A function has no address that a `void*` could hold, but a pointer to it has.
  const std::conditional_t<std::is_function_v<Design>, Design*, const Design&> object = design;
  return detail::compile_natively(targets, detail::AnyDesign{object});
}

template <DesignFunction Design>
Image compile(Target target, const Design& design) {
  return compile({target}, design);
}

}  // namespace libsteel::api
