#include "tools/cli/command.hpp"
#include "tools/cli/listing.hpp"

#include <steel/image/image.hpp>

namespace libsteel::cli {
namespace {

Listing listing_of(Bytes bytes) {
  Listing out;
  if (formats::looks_like_xclbin(bytes))
    list(out, formats::read_xclbin(bytes));
  else if (formats::looks_like_instructions(bytes))
    list(out, formats::read_instructions(bytes));
  else
    list(out, backend::Contents(bytes));
  return out;
}

void inspect(const Arguments& arguments) { fmt::print("{}", read_as(arguments.at("FILE")[0], listing_of).text()); }

}  // namespace

void Listing::add(int depth, std::string_view content) {
  text_.append(2 * static_cast<std::size_t>(depth), ' ');
  for (const char character : content)
    text_ += static_cast<unsigned char>(character) < ' ' || character == '\x7F' ? '?' : character;
  text_ += '\n';
}

Command inspect_command() {
  return {"inspect",
          "Print an image, a package, an xclbin or an instruction stream as text",
          {{"FILE", "The file; its content tells its kind"}},
          inspect};
}

}  // namespace libsteel::cli
