#include "formats/xclbin.hpp"

#include "formats/container.hpp"
#include "formats/pdi.hpp"

#include <steel/target/tile.hpp>

namespace libsteel::formats {
namespace {

/// Ties the kernel to its PDI: the metadata, the IP layout and the partition all hold it.
constexpr std::uint32_t kernel_id = 0x901;
constexpr std::string_view instance = "MLIRAIE";

/// The kernel's arguments are an opcode, the instructions, their count, and then the buffers.
constexpr std::uint32_t instructions_argument = 1, first_buffer_argument = 3;
constexpr std::uint32_t host_memory = 0, instruction_memory = 1;

namespace ip {
constexpr std::size_t first = 8, type = 0, properties = 4, base = 8, name = 16, name_bytes = 64, bytes = 80;
constexpr std::uint32_t software_kernel = 7, dpu_subtype = 1;
}  // namespace ip
constexpr std::size_t connection_bytes = 12;
constexpr std::size_t longest_kernel_name = ip::name_bytes - instance.size() - 2;

// The records of AIE_PARTITION. A list is a count and then an offset from the section's start.
namespace partition {
constexpr std::size_t name = 0x04, operations_per_cycle = 0x08, fingerprints = 0x10, columns = 0x20,
                      start_columns = 0x28, pdis = 0x78, commit_id = 0x80, bytes = 184;
}
namespace pdi {
constexpr std::size_t uuid = 0x00, image = 0x10, groups = 0x18, bytes = 96;
}
namespace group {
constexpr std::size_t name = 0x00, type = 0x04, pdi_id = 0x08, kernel_ids = 0x10, earlier_groups = 0x18, bytes = 96;
}

Record memory_topology() {
  Record section(8);
  for (const auto& [tag, kibibytes] : {std::pair{"HOST", 0x10000U}, std::pair{"SRAM", 0xC000U}}) {
    Record memory(40);
    memory.set<std::uint8_t>(0, 2).set<std::uint8_t>(1, 1);  // DRAM, in use
    section.append_aligned(memory.word(8, kibibytes).word(16, 0x4000000).put(24, tag));
  }
  return section.word(0, 2);
}

Record ip_layout(const Xclbin& xclbin) {
  Record entry(ip::bytes);
  entry.word(ip::type, ip::software_kernel).word(ip::properties, kernel_id << 16 | ip::dpu_subtype);
  entry.set<std::uint64_t>(ip::base, ~std::uint64_t{0}).put(ip::name, fmt::format("{}:{}", xclbin.kernel, instance));
  return Record().word(0, 1).put(ip::first, entry.bytes);
}

/// xclbinutil's group connectivity holds every connection twice.
Record connectivity(const Xclbin& xclbin, int copies) {
  Record section(4);
  for (int copy = 0; copy < copies; ++copy) {
    section.append_words({instructions_argument, 0, instruction_memory});
    for (int buffer = 0; buffer < xclbin.buffers; ++buffer)
      section.append_words({first_buffer_argument + static_cast<std::uint32_t>(buffer), 0, host_memory});
  }
  return section.word(0, section.bytes.size() / connection_bytes);
}

Record metadata(const Xclbin& xclbin) {
  std::string arguments;
  int id = 0, offset = 0;
  const auto argument = [&](std::string_view name, std::string_view type, int size) {
    arguments +=
        fmt::format(R"(          <arg name="{0}" addressQualifier="{1:d}" id="{2}" size="{3:#x}" offset="0x{4:02X}" )"
                    R"(hostOffset="0x0" hostSize="{3:#x}" type="{5}"/>)"
                    "\n",
                    name, type.ends_with('*'), id++, size, offset, type);
    offset += size;
  };
  argument("opcode", "uint64_t", 8);
  argument("instr", "char *", 8);
  argument("ninstr", "uint32_t", 4);
  for (int buffer = 0; buffer < xclbin.buffers; ++buffer) argument(fmt::format("bo{}", buffer), "void*", 8);
  return Record().put(0, fmt::format(R"(<?xml version="1.0" encoding="utf-8"?>
<project>
  <platform>
    <device>
      <core>
        <kernel name="{}" language="c" type="dpu">
          <extended-data subtype="1" functional="0" dpu_kernel_id="{:#x}"/>
{}          <instance name="{}"/>
        </kernel>
      </core>
    </device>
  </platform>
</project>
)",
                                     xclbin.kernel, kernel_id, arguments, instance));
}

Record aie_partition(const Xclbin& xclbin) {
  Record section(partition::bytes);
  const auto add_string = [&](std::string_view text) {
    return section.append_aligned(Record(text.size() + 1).put(0, text));
  };
  const auto add_list = [&](Record& owner, std::size_t at, std::size_t count, const Record& items) {
    owner.word(at, count).word(at + 4, section.append_aligned(items));
  };

  section.word(partition::name, add_string("")).word(partition::commit_id, add_string(""));
  section.word(partition::operations_per_cycle, 2048);
  section.word(partition::fingerprints, 23423).word(partition::fingerprints + 8, 12345);
  section.set<std::uint16_t>(partition::columns, static_cast<unsigned>(xclbin.columns));
  Record starts;
  for (const int column : xclbin.start_columns)
    starts.set<std::uint16_t>(starts.bytes.size(), static_cast<unsigned>(column));
  add_list(section, partition::start_columns, xclbin.start_columns.size(), starts);

  Record image, pdi_record(pdi::bytes), group_record(group::bytes);
  image.bytes = write_pdi(write_cdo(xclbin.configuration));
  pdi_record.put(pdi::uuid, uuid_of(image.bytes).bytes);
  add_list(pdi_record, pdi::image, image.bytes.size(), image);
  group_record.word(group::name, add_string("DPU")).word(group::type, 1).word(group::pdi_id, 1);  // the primary group
  add_list(group_record, group::kernel_ids, 1, Record(8).word(0, kernel_id));
  add_list(group_record, group::earlier_groups, 1, Record(8).word(0, 0xC1));
  add_list(pdi_record, pdi::groups, 1, group_record);
  add_list(section, partition::pdis, 1, pdi_record);
  return section;
}

View list_at(const View& section, const View& owner, std::size_t at, std::uint64_t item_bytes, const char* name) {
  return section.part(owner.word(at + 4), item_bytes * owner.word(at), name);
}

void read_partition(const View& section, Xclbin& xclbin) {
  xclbin.columns = section.get<std::uint16_t>(partition::columns);
  const View starts = list_at(section, section, partition::start_columns, 2, "its list of start columns");
  for (std::size_t at = 0; at < starts.size(); at += 2) xclbin.start_columns.push_back(starts.get<std::uint16_t>(at));
  if (const std::uint32_t count = section.word(partition::pdis); count != 1)
    fail("the xclbin has {} PDIs, and steel reads files with one", count);
  const View record = list_at(section, section, partition::pdis, pdi::bytes, "the PDI's record");
  list_at(section, record, pdi::groups, group::bytes, "the PDI's list of groups");
  xclbin.configuration = read_cdo(read_pdi(list_at(section, record, pdi::image, 1, "the PDI").bytes()));
}

/// Returns the kernel's index. Files made from a template also list the template's kernels, which are of other types.
std::uint32_t read_kernel(const View& section, Xclbin& xclbin) {
  const View entries = section.part(ip::first, std::uint64_t{ip::bytes} * section.word(0), "its list");
  std::vector<std::size_t> found;
  for (std::size_t at = 0; at < entries.size(); at += ip::bytes)
    if (entries.word(at + ip::type) == ip::software_kernel) found.push_back(at);
  if (found.size() != 1) fail("the xclbin has {} kernels for an NPU, and steel reads files with one", found.size());
  const auto field = entries.part(found[0] + ip::name, ip::name_bytes, "the kernel's name").bytes();
  const std::string name(field.begin(), field.end());
  xclbin.kernel = name.substr(0, name.find(':'));
  return static_cast<std::uint32_t>(found[0] / ip::bytes);
}

int read_buffer_count(const View& section, std::uint32_t kernel) {
  const View connections = section.part(4, std::uint64_t{connection_bytes} * section.word(0), "its list");
  int pointers = 0;
  for (std::size_t at = 0; at < connections.size(); at += connection_bytes)
    pointers += connections.word(at + 4) == kernel;
  return pointers - 1;  // all but the instructions
}

void check(const Xclbin& xclbin) {
  constexpr std::string_view name_characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  if (xclbin.kernel.empty() || xclbin.kernel.size() > longest_kernel_name ||
      xclbin.kernel.find_first_not_of(name_characters) != std::string::npos)
    fail("the name of the xclbin's kernel must be 1 to {} letters, digits and underscores", longest_kernel_name);
  if (xclbin.columns < 1 || xclbin.columns > Target::max_columns)
    fail("the xclbin is for {} columns, but a partition has 1 to {}", xclbin.columns, Target::max_columns);
  for (const int column : xclbin.start_columns)
    if (column < 0 || column >= Target::max_columns)
      fail("the xclbin has the start column {}, but an NPU has at most {} columns", column, Target::max_columns);
  if (xclbin.buffers < 0 || xclbin.buffers > hw::max_host_buffers)
    fail("the xclbin declares {} buffers, but a call has 0 to {}", xclbin.buffers, hw::max_host_buffers);
  for (const Write& write : xclbin.configuration) check_write(write, xclbin.columns, "the xclbin");
}

}  // namespace

std::vector<std::uint8_t> write_xclbin(const Xclbin& xclbin) {
  check(xclbin);
  const Section sections[] = {
      {SectionKind::memory_topology, memory_topology()},
      {SectionKind::partition, aie_partition(xclbin)},
      {SectionKind::metadata, metadata(xclbin)},
      {SectionKind::ip_layout, ip_layout(xclbin)},
      {SectionKind::connectivity, connectivity(xclbin, 1)},
      {SectionKind::group_connectivity, connectivity(xclbin, 2)},
      {SectionKind::group_topology, memory_topology()},
  };
  return write_container(sections);
}

Xclbin read_xclbin(std::span<const std::uint8_t> bytes) {
  const Container file(bytes);
  Xclbin xclbin;
  read_partition(file.section(SectionKind::partition), xclbin);
  const std::uint32_t kernel = read_kernel(file.section(SectionKind::ip_layout), xclbin);
  xclbin.buffers = read_buffer_count(file.section(SectionKind::connectivity), kernel);
  for (const SectionKind needed : {SectionKind::memory_topology, SectionKind::metadata}) (void)file.section(needed);
  check(xclbin);
  return xclbin;
}

}  // namespace libsteel::formats
