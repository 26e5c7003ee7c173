// usage: save_stock FOLDER
// Writes the image of each stock design as FOLDER/NAME/TARGET/1.steel, as STEEL_SAVE would.
#include "stock_designs.hpp"

#include <steel/format.hpp>
#include <steel/host/files.hpp>

#include <filesystem>

using namespace libsteel;

int main(int argc, char** argv) try {
  if (argc != 2) throw Error{"name one folder"};
  for (const Target target : {npu1, npu2})
    for (const auto& list : {bench::stock_kernels(target), bench::stock_operators(target)})
      for (const bench::StockDesign& design : list) {
        if (!bench::is_chosen(design)) continue;
        const auto folder = std::filesystem::path(argv[1]) / design.name / fmt::format("{}", target);
        std::filesystem::create_directories(folder);
        save(design.compile(target), folder / "1.steel");
      }
} catch (const std::exception& error) {
  (void)std::fprintf(stderr, "save_stock: %s\n", error.what());
  return 1;
}
