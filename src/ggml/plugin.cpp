// What ggml loads: a registry with one device.
#include "ggml/backend.hpp"
#include "ggml/guard.hpp"
#include "ggml/support.hpp"
#include "ggml/weights_buffer.hpp"

#include <steel/target/tile.hpp>

#include <unistd.h>

#include <cstdlib>
#include <string>
#include <string_view>

static_assert(GGML_BACKEND_API_VERSION == 2 || GGML_BACKEND_API_VERSION == 3,
              "steel knows versions 2 and 3 of ggml's interface for back ends");

namespace libsteel::ggml {
namespace {

using api::Device, api::Error;

constexpr const char* name = "STEEL";

std::string_view variable(const char* key) {
  const char* const value = std::getenv(key);
  return value != nullptr ? value : "";
}

/// ggml changes its structures and renumbers its operations without changing the version of its interface.
void check_version() {
  const std::string_view version = ggml_version();
  const auto is_named = [](ggml_op op, std::string_view expected) { return ggml_op_name(op) == expected; };
  if (version.starts_with(STEEL_GGML_VERSION ".") && is_named(GGML_OP_MUL_MAT, "MUL_MAT") &&
      is_named(GGML_OP_FLASH_ATTN_EXT, "FLASH_ATTN_EXT") && is_named(GGML_OP_GLU, "GLU"))
    return;
  throw Error("this plug-in was built for another ggml, " STEEL_GGML_VERSION ", than this program's " +
              std::string(version) + "; build it again with the source of the program's own");
}

/// Gives `Settings`, and whether the device may take a model that nobody has sent to it.
std::pair<Settings, bool> read_settings() {
  const std::string_view precision = variable("GGML_STEEL_PRECISION"), predict = variable("GGML_STEEL_PREDICT");
  if (!precision.empty() && precision != "full" && precision != "bfp16")
    throw Error("GGML_STEEL_PRECISION is '" + std::string(precision) + "', but must be full or bfp16");
  if (!predict.empty() && predict != "0" && predict != "1")
    throw Error("GGML_STEEL_PREDICT is '" + std::string(predict) + "', but must be 0 or 1");

  bool volunteers = true;
  Settings settings{[&] {
                      if (!variable("STEEL_DEVICE").empty()) return Device::open();
                      try {
                        return Device::npu();
                      } catch (const Error& reason) {
                        GGML_LOG_DEBUG("steel: the device is the simulator: %s\n", reason.what());
                        volunteers = false;
                        return Device::simulator();
                      }
                    }(),
                    {precision == "bfp16" ? api::Precision::bfp16 : api::Precision::full},
                    predict == "1"};
  if (!settings.predicts) return {settings, volunteers};
  settings.device = Device::timed(settings.device.target());
  settings.options.program_bytes = hw::program_bytes;
  return {settings, !variable("STEEL_DEVICE").empty()};
}

/// The objects that ggml holds pointers to.
class Plugin {
 public:
  ggml_backend_reg registry{GGML_BACKEND_API_VERSION, registry_interface(), this};

  Plugin(Settings settings, bool volunteers)
      : settings_(std::move(settings)),
        volunteers_(volunteers),
        description_(std::string("AMD Ryzen AI NPU: ") + std::string(settings_.device.name())) {}

 private:
  static Plugin& self(const auto* handle) { return *static_cast<Plugin*>(handle->context); }

  static ggml_backend_reg_i registry_interface() {
    ggml_backend_reg_i all{};
    all.get_name = [](ggml_backend_reg_t) { return name; };
    all.get_device_count = [](ggml_backend_reg_t) { return std::size_t{1}; };
    all.get_device = [](ggml_backend_reg_t own, std::size_t) { return &self(own).device_; };
    all.get_proc_address = [](ggml_backend_reg_t, const char* wanted) -> void* {
      const ggml_backend_dev_get_extra_bufts_t extra = [](ggml_backend_dev_t own) {
        // llama.cpp asks only a device that it gives layers. If that stayed an accelerator, it would get a second back
        // end, and graphs would be split between the two.
        self(own).tenancy_.has_model = true;
        return +self(own).extra_types_;
      };
      return wanted == std::string_view{"ggml_backend_dev_get_extra_bufts"} ? reinterpret_cast<void*>(extra) : nullptr;
    };
    return all;
  }

  static ggml_backend_device_i device_interface() {
    ggml_backend_device_i all{};
    all.get_name = [](ggml_backend_dev_t) { return name; };
    all.get_description = [](ggml_backend_dev_t own) { return self(own).description_.c_str(); };
    all.get_memory = [](ggml_backend_dev_t, std::size_t* free, std::size_t* total) {
      *free = *total = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    };
    // llama.cpp sends layers to a GPU unasked, and to an accelerator only if it is named.
    all.get_type = [](ggml_backend_dev_t own) {
      return self(own).volunteers_ || self(own).tenancy_.has_model ? GGML_BACKEND_DEVICE_TYPE_IGPU
                                                                   : GGML_BACKEND_DEVICE_TYPE_ACCEL;
    };
    all.get_props = [](ggml_backend_dev_t own, ggml_backend_dev_props* properties) {
      *properties = {};
      properties->name = name;
      properties->description = ggml_backend_dev_description(own);
      properties->type = ggml_backend_dev_type(own);
      ggml_backend_dev_memory(own, &properties->memory_free, &properties->memory_total);
      [](auto& abilities) {
        if constexpr (requires { abilities.mmap_support; }) abilities.mmap_support = true;
      }(properties->caps);
    };
    all.init_backend = [](ggml_backend_dev_t own, const char*) {
      static ggml_guid identity = {0x73, 0x74, 0x65, 0x65, 0x6c, 0x9d, 0x41, 0xe7,
                                   0xb2, 0x58, 0x0c, 0xa6, 0x3f, 0xd1, 0x84, 0x2b};
      ggml_backend_t backend = nullptr;
      guarded(
          [&] { backend = new ggml_backend{&identity, backend_interface(), own, new Backend{self(own).settings_}}; });
      return backend;
    };
    all.get_buffer_type = [](ggml_backend_dev_t own) { return &self(own).shared_type_; };
    all.supports_op = [](ggml_backend_dev_t own, const ggml_tensor* node) { return self(own).claims(node); };
    all.supports_buft = [](ggml_backend_dev_t own, ggml_backend_buffer_type_t type) { return type->device == own; };
    return all;
  }

  static ggml_backend_i backend_interface() {
    ggml_backend_i all{};
    all.get_name = [](ggml_backend_t) { return name; };
    all.free = [](ggml_backend_t own) {
      delete static_cast<Backend*>(own->context);
      delete own;
    };
    all.graph_compute = [](ggml_backend_t own, ggml_cgraph* graph) {
      return guarded([&] { static_cast<Backend*>(own->context)->compute(*graph); });
    };
    return all;
  }

  bool claims(const ggml_tensor* node) const {
    // llama.cpp asks where weights may go by putting them into an empty buffer. They belong in the extra type, which it
    // offers only to a device that has been given layers.
    for (const ggml_tensor* const source : node->src)
      if (source != nullptr && source->buffer != nullptr && source->buffer->buft == &shared_type_ &&
          source->buffer->size == 0 && !ggml_is_empty(source) && !SharedBuffer::is_kv_cache(root_of(source)))
        return false;
    if (is_supported(node)) return true;
    if (SharedBuffer* const written = SharedBuffer::of(node)) written->share_with_writer();
    return false;
  }

  Settings settings_;
  bool volunteers_;
  WeightsBuffer::Tenancy tenancy_;
  std::string description_;
  ggml_backend_device device_{device_interface(), &registry, this};
  ggml_backend_buffer_type shared_type_{SharedBuffer::type_interface(), &device_, &settings_.device};
  ggml_backend_buffer_type weights_type_{WeightsBuffer::type_interface(), &device_, &tenancy_};
  ggml_backend_buffer_type_t extra_types_[2] = {&weights_type_, nullptr};
};

}  // namespace
}  // namespace libsteel::ggml

/// Gives null, and logs why, if the plug-in cannot be used.
extern "C" [[gnu::visibility("default")]] ggml_backend_reg_t ggml_backend_init() {
  using namespace libsteel::ggml;
  // It is never destroyed, as ggml may free its buffers while the process exits.
  static Plugin* const plugin = [] {
    Plugin* made = nullptr;
    guarded([&] {
      check_version();
      const auto [settings, volunteers] = read_settings();
      made = new Plugin{settings, volunteers};
    });
    return made;
  }();
  return plugin != nullptr ? &plugin->registry : nullptr;
}
