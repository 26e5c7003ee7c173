#include "formats/instructions.hpp"

#include "formats/bytes.hpp"
#include "formats/elf.hpp"
#include "support/damage.hpp"
#include "support/support.hpp"

using namespace libsteel;
using namespace libsteel::formats;

namespace {

const InstructionStream& sample() {
  static const InstructionStream stream{
      npu1.narrowed(2),
      {Write{0x201D000, {1, 2, 3, 4, 5, 6, 7, 8}}, Patch{0x201D004, 4, 64}, Write{0x1D200, {0xF00}, 0x1F00},
       Write{0x1D204, {0x80000000}}, Sync{{1, 0}, hw::Direction::mm2s, 1}, Patch{0x1D024, 5, 0x100000010}}};
  return stream;
}

/// Where the sample's operations start.
constexpr std::size_t block_at = 16, patch_at = 64, masked_at = 112, write_at = 140, sync_at = 164, last_at = 180;

Record sample_file() { return Record().put(0, write_instructions(sample())); }

std::string error_with(std::size_t at, std::uint32_t word) {
  return test::error_of([&] { read_instructions(sample_file().word(at, word).bytes); });
}

}  // namespace

TEST_CASE("an instruction stream survives a round trip") {
  CHECK(read_instructions(write_instructions(sample())) == sample());
  CHECK(read_instructions(write_instructions({npu2, {}})) == InstructionStream{npu2, {}});
}

TEST_CASE("only the offsets of buffers from the sixth on are biased") {
  const Record file = sample_file();
  const View view(file.bytes, "the file");
  CHECK(view.get<std::uint64_t>(patch_at + 40) == 64);
  CHECK(view.get<std::uint64_t>(last_at + 40) == 0x180000010);
  CHECK_CONTAINS(error_with(patch_at + 32, 5), "uses buffer 5 without adding 0x80000000");
}

TEST_CASE("other producers' hints and padding are ignored") {
  Record file = sample_file();
  file.word(block_at + 4, 0x0001).word(write_at, 0x020100).word(masked_at + 24, 32);
  file.bytes.insert(file.bytes.begin() + write_at, 4, 0);
  CHECK(read_instructions(file.word(12, file.bytes.size()).bytes) == sample());
}

TEST_CASE("each fault of an instruction stream is named") {
  CHECK_CONTAINS(error_with(0, 0x06030001), "has version 1.0");
  CHECK_CONTAINS(error_with(0, 0x06050100), "device generation 5");
  CHECK_CONTAINS(error_with(0, 0x0B030100), "is for 11 rows");
  CHECK_CONTAINS(error_with(4, 0x105), "5 columns of npu1");
  CHECK_CONTAINS(error_with(4, 0x101), "writes to tile (1,0), outside its 1 by 6 tiles");
  CHECK_CONTAINS(error_with(8, 7), "has 6 operations, but its header says 7");
  CHECK_CONTAINS(error_with(block_at, 0x42), "operation 0x42 at byte 16");
  CHECK_CONTAINS(error_with(block_at + 8, 0xFFFF0), "runs past its tile");
  CHECK_CONTAINS(error_with(block_at + 12, 0), "has a size of 0");
  CHECK_CONTAINS(error_with(block_at + 12, 4000), "an operation takes 4000");
  CHECK_CONTAINS(error_with(patch_at + 24, 0x1D008), "not the address of a shim descriptor");
  CHECK_CONTAINS(error_with(patch_at + 32, 16), "uses buffer 16, but a call has at most 16");
  CHECK_CONTAINS(error_with(patch_at + 44, 0x10000), "does not fit in 48 bits");
  CHECK_CONTAINS(error_with(write_at + 8, 0x1D202), "not a multiple of 4");
  CHECK_CONTAINS(error_with(write_at + 12, 1), "over 32 bits");
  CHECK_CONTAINS(error_with(sync_at + 8, 2), "unknown direction 2");
  CHECK_CONTAINS(error_with(sync_at + 12, 0x00020100), "waits for 2 by 1 tiles from (1,0)");
  CHECK_CONTAINS(error_with(sync_at + 12, 0x02010100), "channel 2 of a shim tile");
  CHECK_ERROR(read_instructions(std::vector<std::uint8_t>(max_file_bytes + 1)), "over the limit of 64 MiB");
}

TEST_CASE("a stream that could not be read is not written") {
  CHECK_ERROR(write_instructions({npu1.narrowed(5), {}}), "5 columns of npu1");
  CHECK_ERROR(write_instructions({npu1, {Write{0, {1, 2}, 0xFF}}}), "masked write of 2 words");
  CHECK_ERROR(write_instructions({npu1, {Write{0, {}}}}), "write of no words");
  CHECK_ERROR(write_instructions({npu1, {Sync{{256, 0}}}}), "from (256,0)");
}

TEST_CASE("every truncation of an instruction stream is refused") {
  const Record file = sample_file();
  for (auto end = file.bytes.begin(); end != file.bytes.end(); ++end)
    CHECK_ERROR(read_instructions(std::vector(file.bytes.begin(), end)), "truncated");
}

TEST_CASE("a damaged instruction stream is refused, or is another sound stream") {
  std::mt19937 random(1);
  const Record file = sample_file();
  for (int trial = 0; trial < 3000; ++trial) {
    InstructionStream stream;
    const std::string error = test::error_of([&] { stream = read_instructions(test::damaged(file.bytes, random)); });
    if (error.empty())
      CHECK(read_instructions(write_instructions(stream)) == stream);
    else
      CHECK(error.starts_with("the instruction stream "));
  }
}

TEST_CASE("the ELF flavour leaves addresses and their bias to XRT") {
  const std::vector<std::uint32_t> descriptor = {16, 0x100, 0x40000001, 0, 0, 0, 0, 0};
  InstructionStream stream{npu2, {Write{0x1D020, descriptor}, Patch{0x1D024, 6, 0x100}}};
  const auto file = write_instructions_elf(stream);
  const Elf elf = read_elf(file);
  const auto words = [&](const char* section) {
    const View view(elf.section(section)->content, section);
    return view.words(0, view.size() / 4);
  };
  using Words = std::vector<std::uint32_t>;
  const Words text = words(".ctrltext");
  CHECK(Words(&text[8], &text[11]) == Words{16, 0, 0x40000000});
  CHECK(text.at(26) == 0x100);
  CHECK(words(".rela.dyn") == Words{32, 0x105, 0x100});
  CHECK(words(".dynsym") == Words{0, 0, 0, 0, 1, 0, 64, 0x20011});
  CHECK(elf.section(".dynstr")->content[1] == '9');
  stream.instructions.erase(stream.instructions.begin());
  CHECK_ERROR(write_instructions_elf(stream), "without first writing that whole descriptor");
}
