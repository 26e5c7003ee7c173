#include "backend/binaries.hpp"
#include "backend/cores/cache.hpp"
#include "backend/lower.hpp"
#include "base/disk.hpp"
#include "formats/pdi.hpp"
#include "runtime/simulated.hpp"
#include "runtime/trace/probe.hpp"
#include "runtime/xrt/stand_in/kernel.hpp"

#include <steel/host/device.hpp>

#include <dlfcn.h>

#include <list>
#include <mutex>
#include <optional>

namespace libsteel {
namespace {

std::mutex images_mutex;
std::list<std::vector<std::uint8_t>> images;  ///< the latest first

std::optional<sim::Setup> setup_if_same(const ir::Design& design, const backend::Binaries& binaries,
                                        const formats::Configuration& configuration) {
  const std::vector<std::uint8_t> xclbin = binaries.xclbin().bytes;
  formats::Configuration whole = formats::read_xclbin(xclbin).configuration;
  if (whole != configuration) (void)backend::withhold_starts(design, whole);
  if (whole != configuration) return std::nullopt;
  stand_in::keep(xclbin, ".xclbin");
  sim::Setup setup = host::simulator_setup(design, binaries.stand_ins());
  setup.configuration = configuration;
  return setup;
}

}  // namespace

/// Takes the place of the library's own, to see the image pass.
LoadedDesign Device::load_bytes(Bytes image) const {
  {
    const std::scoped_lock lock(images_mutex);
    std::vector<std::uint8_t> copy(image.begin(), image.end());
    images.remove(copy);
    images.push_front(std::move(copy));
  }
  stand_in::keep(image, ".steel");
  const char* name = "_ZNK8libsteel3api6Device10load_bytesESt4spanIKhLm18446744073709551615EE";
  return reinterpret_cast<LoadedDesign (*)(const Device*, Bytes)>(dlsym(RTLD_NEXT, name))(this, image);
}

void stand_in::keep(std::span<const std::uint8_t> content, const char* extension) {
  const std::string_view text = as_text(content);
  if (const char* folder = std::getenv("STEEL_TEST_KEEP"))
    replace_file(folder + ("/" + backend::digest(text)) + extension, text, Durability::process);
}

sim::Setup stand_in::setup_of(std::span<const std::uint8_t> pdi, Target target) {
  sim::Setup bare;
  bare.target = target;
  bare.configuration = formats::read_cdo(formats::read_pdi(pdi));

  const std::scoped_lock lock(images_mutex);
  for (const bool traced : {false, true})
    for (const std::vector<std::uint8_t>& image : images) {
      const backend::Contents contents(image);
      for (const ir::Design& design : contents.designs) {
        if (design.target != target || (traced && design.cores.empty())) continue;
        std::optional<sim::Setup> setup;
        if (traced) {
          const backend::Probe probe{design};
          setup = setup_if_same(probe.design, backend::Binaries{probe.design}, bare.configuration);
        } else {
          setup = setup_if_same(design, contents.binaries(design), bare.configuration);
        }
        if (setup) return std::move(*setup);
      }
    }
  return bare;
}

}  // namespace libsteel
