#include "backend/cores/build.hpp"
#include "backend/cores/archive.hpp"

#include "backend/cores/generate.hpp"
#include "backend/cores/isolate.hpp"
#include "backend/cores/kernels.hpp"
#include "backend/cores/npu_fit.hpp"
#include "backend/cores/prototypes.hpp"
#include "base/disk.hpp"
#include "base/messages.hpp"

#include <steel/base/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace libsteel::backend {
namespace {

std::string worker_of(const ir::Design& design, int program) {
  for (const ir::CoreConfig& core : design.cores)
    if (core.program == program) return std::string(design.names(core.name_id).view());
  return "a worker";
}

Job compile_job(const Toolchain& toolchain, const std::string& what, const char* file, Unit unit) {
  Job job{std::move(unit.headers), toolchain.compile_flags, true, {}, std::move(unit.folders)};
  job.files[file] = std::move(unit.text);
  job.arguments.insert(job.arguments.begin(), "-I.");  // the image's headers hide the installed ones
  job.arguments.insert(job.arguments.end(), unit.flags.begin(), unit.flags.end());
  job.arguments.insert(job.arguments.end(), {"-c", file});
  job.blame = [sentence = fmt::format("cannot compile {} for {}", what, toolchain.name),
               advice = toolchain.without_api](std::string_view complaint) {
    if (complaint.find("?:") != std::string_view::npos && complaint.find("different types") != std::string_view::npos &&
        complaint.find("bfloat16") != std::string_view::npos)
      return sentence + ", where bfloat16 is a built-in type only under Clang 19 or later; install that, or cast";
    if (advice.empty() || complaint.find("'aie_api/") == std::string_view::npos) return sentence;
    return fmt::format("{}, as AMD's AIE API was not found; {}", sentence, advice);
  };
  return job;
}

std::string read_prebuilt(const ir::Design& design, int source, const Toolchain& toolchain) {
  const base::Text& path = design.sources[source].*toolchain.prebuilt;
  if (path.empty()) fail("there is no prebuilt object of {} for {}", kernels_in(design, source), toolchain.name);
  const std::string file = locate(design, source, path.view());
  std::string object = read_file(file);
  if (object.starts_with("!<thin>\n")) object = inflate_thin_archive(object, file);
  // A linker would take any other file for a script.
  if (!object.starts_with("\177ELF") && !object.starts_with("!<arch>\n"))
    fail("'{}', given for {}, is neither an object nor an archive", path.view(), kernels_in(design, source));
  return object;
}

/// The symbols that a linker has missed, as GNU ld, gold and lld say it.
std::vector<std::string> missing_symbols(std::string_view complaint) {
  std::vector<std::string> symbols;
  for (const std::string_view phrase :
       {"undefined reference to `", "undefined reference to '", "undefined symbol: ", "undefined hidden symbol: "}) {
    for (std::size_t at = 0; (at = complaint.find(phrase, at)) != std::string_view::npos;) {
      at += phrase.size();
      const std::string symbol(complaint.substr(at, complaint.find_first_of("'\n", at) - at));
      if (std::ranges::count(symbols, symbol) == 0) symbols.push_back(symbol);
    }
  }
  return symbols;
}

std::string explain_link(const ir::Design& design, int program, std::string_view complaint) {
  const std::vector<std::string> missing = missing_symbols(complaint);
  if (missing.empty()) return {};
  for (const int index : kernels_called(design.programs[program])) {
    const ir::Kernel& kernel = design.kernels[index];
    if (std::ranges::count(missing, kernel.symbol.view()) > 0)
      return fmt::format("the {} of kernel '{}' defines no extern \"C\" function of that name",
                         design.sources[kernel.source].kind == ir::SourceKind::prebuilt ? "object" : "source",
                         kernel.symbol.view());
  }
  return fmt::format("cannot link {}, as its kernels use '{}'{}, which none of their sources defines",
                     worker_of(design, program), missing[0],
                     missing.size() > 1 ? fmt::format(" and {} more", missing.size() - 1) : "");
}

Job link_job(const ir::Design& design, int program, std::string core, const std::map<int, Product>& objects) {
  std::vector<KernelObjects> linked;
  for (const int index : kernels_called(design.programs[program])) {
    const ir::Kernel& kernel = design.kernels[index];
    std::vector files{objects.at(kernel.source).bytes};
    for (const int companion : design.sources[kernel.source].companions) files.push_back(objects.at(companion).bytes);
    // Several declarations may name one source.
    auto source = std::ranges::find(linked, files, &KernelObjects::files);
    if (source == linked.end()) source = linked.insert(source, {files, {}});
    source->kernels.insert(kernel.symbol.view());
  }
  isolate(linked);

  Job job{{{"core.o", std::move(core)}}, {"core.o", "-Wl,--start-group"}, false, {}};
  for (KernelObjects& source : linked) {
    for (std::string& bytes : source.files) {
      job.arguments.push_back(fmt::format("kernel{}.o", job.files.size()));
      job.files[job.arguments.back()] = std::move(bytes);
    }
  }
  job.arguments.emplace_back("-Wl,--end-group");
  job.blame = [&design, program](std::string_view) {
    return fmt::format("cannot link {}", worker_of(design, program));
  };
  job.explain = [&design, program](std::string_view complaint) { return explain_link(design, program, complaint); };
  return job;
}

Job kernel_job(const ir::Design& design, int source, const Toolchain& toolchain) {
  return compile_job(toolchain, kernels_in(design, source), "steel_kernel.cpp", make_unit(design, source));
}

/// The objects that the jobs compile.
std::vector<Product> compile_all(const Toolchain& toolchain, std::vector<Job> jobs) {
  std::vector<Product> products = run_jobs(toolchain, jobs);
  if (!toolchain.rewrite) return products;
  for (std::size_t index = 0; index < jobs.size(); ++index)
    jobs[index] = {{{"rewritten.ll", toolchain.rewrite(products[index].bytes)}},
                   {"-O2", "-fPIC", "-w", "-c", "rewritten.ll"},
                   false,
                   jobs[index].blame};
  return run_jobs(toolchain, jobs);
}

/// Where only some files of a source have fallen to Clang, the rest follow, as the two compilers name `bfloat16` apart.
void use_one_compiler(const ir::Design& design, const Toolchain& toolchain, std::map<int, Product>& objects) {
  const auto is_by_clang = [&](int source) {
    return objects.at(source).bytes.find("clang version") != std::string::npos;
  };
  for (const auto& [source, object] : objects) {
    if (design.sources[source].companions.empty() || !toolchain.second_compiler) continue;
    std::vector<int> files(design.sources[source].companions.begin(), design.sources[source].companions.end());
    files.push_back(source);
    if (std::ranges::none_of(files, is_by_clang) || std::ranges::all_of(files, is_by_clang)) continue;
    Toolchain clang = toolchain;
    clang.compiler = toolchain.second_compiler("bfloat16").value_or(toolchain.compiler);
    clang.identity += clang.compiler;
    for (const int file : files)
      if (!is_by_clang(file)) objects.at(file) = run_jobs(clang, {kernel_job(design, file, clang)}).front();
  }
}

/// `with_rounding_decided`. If `strict`, a kernel that the host cannot build is an `Error`.
ir::Design decide_rounding(ir::Design design, bool strict) {
  std::set<int> sources;
  std::vector<ir::Kernel*> undecided;
  for (ir::Kernel& kernel : design.kernels) {
    if (kernel.rounding != ir::Rounding::automatic) continue;
    kernel.rounding = ir::Rounding::floor;
    if (design.sources[kernel.source].kind != ir::SourceKind::prebuilt) undecided.push_back(&kernel);
  }
  if (undecided.empty()) return design;
  // A kernel may call a function of another source.
  for (const ir::Kernel& kernel : design.kernels) {
    const ir::Source& source = design.sources[kernel.source];
    if (source.kind != ir::SourceKind::prebuilt) sources.insert(kernel.source);
    sources.insert(source.companions.begin(), source.companions.end());
  }

  std::vector<Product> objects;
  try {
    const Toolchain host = host_toolchain(design.target.generation);
    std::vector<Job> jobs;
    jobs.reserve(sources.size());
    for (const int source : sources) jobs.push_back(kernel_job(design, source, host));
    objects = run_jobs(host, jobs);
  } catch (const Error&) {
    if (strict) throw;
    return design;
  }
  KernelCode all;
  for (const Product& object : objects) all.add(object);
  for (ir::Kernel* kernel : undecided) {
    all.prefer(static_cast<std::size_t>(std::distance(sources.begin(), sources.find(kernel->source))));
    if (!all.uses_of({kernel->symbol.view()}).rounds_integers) kernel->rounding = ir::Rounding::conv_even;
  }
  return design;
}

}  // namespace

ir::Design with_rounding_decided(ir::Design design) { return decide_rounding(std::move(design), false); }

KernelCode CompiledPrograms::kernels_of(const ir::Design& design, int program) const {
  KernelCode code;
  for (const int source : sources_linked(design, design.programs[program])) code.add(objects.at(source));
  return code;
}

bool CompiledPrograms::keep_state(const ir::Design& design) const {
  std::set<int> programs;
  for (const ir::CoreConfig& core : design.cores)
    if (!core.stateless) programs.insert(core.program);
  return std::ranges::any_of(programs, [&](int program) {
    std::set<std::string_view> kernels;
    for (const int kernel : kernels_called(design.programs[program]))
      kernels.insert(design.kernels[kernel].symbol.view());
    return kernels_of(design, program).uses_of(kernels).keeps_state;
  });
}

CompiledPrograms compile_programs(const ir::Design& design, const Toolchain& toolchain) {
  CompiledPrograms compiled;
  for (const ir::Code& program : design.programs)
    for (const int source : sources_linked(design, program)) compiled.objects[source];

  // Kernels take longest, so they start first.
  std::vector<Job> jobs;
  for (auto& [source, object] : compiled.objects) {
    if (design.sources[source].kind == ir::SourceKind::prebuilt)
      object = {read_prebuilt(design, source, toolchain)};
    else
      jobs.push_back(kernel_job(design, source, toolchain));
  }
  for (int program = 0; program < design.programs.size(); ++program)
    jobs.push_back(compile_job(toolchain, worker_of(design, program), "steel_core.cpp",
                               {generate_core(design, program), toolchain.program_flags}));
  std::vector<Product> products = compile_all(toolchain, std::move(jobs));

  auto product = products.begin();
  for (auto& [source, object] : compiled.objects)
    if (design.sources[source].kind != ir::SourceKind::prebuilt) object = std::move(*product++);
  use_one_compiler(design, toolchain, compiled.objects);
  for (const ir::Kernel& kernel : design.kernels)
    if (compiled.objects.contains(kernel.source)) check_prototype(kernel, compiled.objects.at(kernel.source).bytes);
  for (int program = 0; program < design.programs.size(); ++program)
    compiled.links.push_back(link_job(design, program, std::move(product++->bytes), compiled.objects));
  return compiled;
}

CoreBinaries build_stand_ins(const ir::Design& undecided, std::string_view cpu, const std::optional<Machine>& timed) {
  if (undecided.programs.empty()) return {};
  const ir::Design design = decide_rounding(undecided, true);
  Toolchain toolchain = host_toolchain(design.target.generation, cpu);
  CompiledPrograms compiled = compile_programs(design, toolchain);
  // The checks read the ordinary objects, so that a timed simulator refuses what any other does.
  if (timed) {
    toolchain = timed_toolchain(design.target.generation, *timed);
    compiled.links = compile_programs(design, toolchain).links;
  }
  for (Job& link : compiled.links) {
    // An exported global, as a prebuilt object may have, would be shared by the cores' copies.
    link.files["exports"] = "{ global: steel_core_entry; local: *; };\n";
    link.arguments.insert(link.arguments.end(), {"-shared", "-Wl,--version-script=exports,-z,defs,--as-needed"});
    // Line tables are most of the file, of which each core gets a copy at every load.
    link.arguments.emplace_back("-Wl,--compress-debug-sections=zlib");
  }
  CoreBinaries built{{}, compiled.keep_state(design)};
  for (Product& linked : run_jobs(toolchain, compiled.links)) built.files.push_back(std::move(linked.bytes));
  for (int program = 0; program < design.programs.size(); ++program)
    check_fits_npu(design, program, compiled.kernels_of(design, program));
  return built;
}

}  // namespace libsteel::backend
