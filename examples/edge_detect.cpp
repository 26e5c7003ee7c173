// edge_detect IN.png OUT.png draws a picture's edges in white over a dim, gray copy of it. Transparency is ignored.
// Without arguments it checks itself.
#include "edge_pipeline.hpp"
#include "verdict.hpp"

#include <steel/eigen.hpp>

#include <fmt/core.h>
#include <png.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

using namespace steel;

namespace {

constexpr unsigned longest_side = 16384;

/// A row of bytes for each row of pixels.
using Picture = Eigen::Array<std::uint8_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct Png : png_image {
  Png() : png_image{} { version = PNG_IMAGE_VERSION; }
  Png(const Png&) = delete;
  Png& operator=(const Png&) = delete;
  ~Png() { png_image_free(this); }
};

Picture read_png(const std::string& path, unsigned format) {
  Png png;
  const auto expect = [&](int succeeded) {
    if (succeeded == 0) throw Error{fmt::format("cannot read '{}' as a PNG: {}", path, png.message)};
  };
  expect(png_image_begin_read_from_file(&png, path.c_str()));
  if (png.width > longest_side || png.height > longest_side)
    throw Error{
        fmt::format("'{}' is {} x {} pixels, and a side may have {}", path, png.width, png.height, longest_side)};
  png.format = format;
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  Picture picture(png.height, PNG_IMAGE_ROW_STRIDE(png));
  expect(png_image_finish_read(&png, nullptr, picture.data(), 0, nullptr));
  return picture;
}

void write_png(const std::string& path, const Picture& picture, unsigned format, const Picture& palette = {}) {
  Png png;
  png.format = format;
  png.width = picture.cols() / PNG_IMAGE_PIXEL_SIZE(format);
  png.height = picture.rows();
  png.colormap_entries = palette.rows();
  // libpng's own writer of files would remove the path after a failure, even if it is a device.
  std::string bytes(PNG_IMAGE_PNG_SIZE_MAX(png), '\0');
  png_alloc_size_t size = bytes.size();
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, picture.data(), 0, palette.data()) == 0)
    throw Error{fmt::format("cannot make a PNG for '{}': {}", path, png.message)};
  if (!std::ofstream(path, std::ios::binary).write(bytes.data(), static_cast<std::streamsize>(size)).flush())
    throw Error{fmt::format("cannot write '{}'", path)};
}

/// Strip by strip. Each has a pixel of its neighbours on every side; at the picture's border, the border's own.
Picture detect(const LoadedDesign& run, const Picture& rgba) {
  constexpr Eigen::Index inner = edges::strip - 2;
  const Eigen::Index height = rgba.rows(), width = rgba.cols() / 4;
  Picture result(height, width), x(height + 2, 4 * edges::strip), y(height, edges::strip);
  for (Eigen::Index left = 0; left < width; left += inner) {
    for (Eigen::Index row = 0; row < height + 2; ++row)
      for (Eigen::Index column = 0; column < edges::strip; ++column)
        x.row(row).segment<4>(4 * column) =
            rgba.row(std::clamp<Eigen::Index>(row - 1, 0, height - 1))
                .segment<4>(4 * std::clamp<Eigen::Index>(left + column - 1, 0, width - 1));
    run(x, y);
    const Eigen::Index count = std::min(inner, width - left);
    result.middleCols(left, count) = y.middleCols(1, count);
  }
  return result;
}

LoadedDesign load() { return Device::open().load(compile<edges::pipeline, npu1, npu2>()); }

Picture expected(const Picture& gray) {
  const Eigen::ArrayXXi centre = gray.cast<int>();
  const auto moved = [&](int down, int right) {
    const auto nearest = [](Eigen::Index count, int by) {
      return (Eigen::ArrayXi::LinSpaced(count, 0, static_cast<int>(count) - 1) + by)
          .max(0)
          .min(static_cast<int>(count) - 1)
          .eval();
    };
    return centre(nearest(gray.rows(), down), nearest(gray.cols(), right)).eval();
  };
  const Eigen::ArrayXXi sum = moved(-1, 0) + moved(1, 0) + moved(0, -1) + moved(0, 1) - 4 * centre;
  return (sum > edges::level).select(255, (centre.cast<float>() * edges::dimming).rint()).cast<std::uint8_t>();
}

/// The same gray picture, in each of PNG's colour types, through files.
bool check(const std::string& path) {
  const LoadedDesign run = load();
  const Picture ramp = Eigen::ArrayXi::LinSpaced(256, 0, 255).cast<std::uint8_t>().replicate(1, 3);
  bool right = true;
  for (const auto& [height, width] : {std::pair{1, 1}, {2, 510}, {40, 1023}}) {
    const Picture gray = Eigen::ArrayXXi::Random(height, width).cast<std::uint8_t>();
    for (const unsigned format : {0U, +PNG_FORMAT_GA, +PNG_FORMAT_RGB, +PNG_FORMAT_RGBA, +PNG_FORMAT_RGB_COLORMAP}) {
      const int size = PNG_IMAGE_PIXEL_SIZE(format);
      write_png(path,
                Picture::NullaryExpr(height, width * size,
                                     [&](Eigen::Index row, Eigen::Index column) { return gray(row, column / size); }),
                format, ramp);
      write_png(path, detect(run, read_png(path, PNG_FORMAT_RGBA)), PNG_FORMAT_GRAY);
      right = right && (read_png(path, PNG_FORMAT_GRAY) == expected(gray)).all();
    }
  }

  const auto refused = [&](const char* words) {
    try {
      read_png(path, PNG_FORMAT_RGBA);
      return false;
    } catch (const Error& error) {
      return std::string(error.what()).find(words) != std::string::npos;
    }
  };
  std::filesystem::resize_file(path, 1000);
  right = right && refused("cannot read");
  write_png(path, Picture::Zero(1, longest_side + 1), PNG_FORMAT_GRAY);
  return right && refused("a side may have 16384");
}

}  // namespace

int main(int count, char** arguments) try {
  if (count == 1) {
    std::string path = std::filesystem::temp_directory_path() / "edges-XXXXXX";
    close(mkstemp(path.data()));
    const bool right = check(path);
    std::filesystem::remove(path);
    return verdict("edge_detect", right);
  }
  if (count != 3) {
    fmt::print(stderr, "usage: edge_detect IN.png OUT.png\n");
    return 2;
  }
  const Picture rgba = read_png(arguments[1], PNG_FORMAT_RGBA);
  write_png(arguments[2], detect(load(), rgba), PNG_FORMAT_GRAY);
} catch (const std::exception& error) {
  fmt::print(stderr, "edge_detect: {}\n", error.what());
  return 1;
}
