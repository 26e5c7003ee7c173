#include "adf/samples.hpp"

#include "support/support.hpp"

namespace {

using steel_adf::Sample;
using Kind = Sample::Kind;

constexpr Sample int8{Kind::signed_integer, 1}, uint16{Kind::unsigned_integer, 2}, int32{Kind::signed_integer, 4},
    int64{Kind::signed_integer, 8}, uint64{Kind::unsigned_integer, 8}, cint16{Kind::signed_integer, 2, 2},
    cint32{Kind::signed_integer, 4, 2}, bfloat16{Kind::floating, 2}, cfloat{Kind::floating, 4, 2};

std::string rewritten(std::string_view text, Sample sample, unsigned from = 32, unsigned to = 32) {
  return format_plio(steel_adf::parse_plio(text, "in.txt", sample, from), sample, to);
}

}  // namespace

TEST_CASE("a line is one beat") {
  CHECK(steel_adf::parse_plio("1 -2\n", "in.txt", cint16, 32).bytes == std::string("\x01\x00\xFE\xFF", 4));
  CHECK(rewritten("-128 127 0 1\n2 3 4 5\n6\n", int8, 32, 64) == "-128 127 0 1 2 3 4 5\n6\n");
  CHECK(rewritten("1\n2\n3\n4\n", cint32, 32, 128) == "1 2 3 4\n");
  CHECK(rewritten("1 2 3 4\nTLAST\n5\n6 7\n", int32, 128, 64) == "1 2\n3 4\nTLAST\n5\n6 7\n");
  CHECK(rewritten("-9223372036854775808 +7\n", int64, 128, 64) == "-9223372036854775808\n7\n");
  CHECK(rewritten("18446744073709551615\n", uint64, 64, 64) == "18446744073709551615\n");
  CHECK(rewritten("0.1 -2E3\n", cfloat, 64, 64) == "1.000000015e-01 -2.000000000e+03\n");
  CHECK(rewritten("3.14159 -inf\n", bfloat16) == "3.140625000e+00 -inf\n");
}

TEST_CASE("files as people save them read like clean ones") {
  for (const char* text : {"1 2\r\n3 4\r\n", "1 2\r3 4\r", "\uFEFF1 2\n3 4\n", "\t1\t2\n3   4 \n", "\n1 2\n \n\n3 4",
                           "T 1672 ns\n1 2 \nT 1675200 ps\n3 4 \n"})
    CHECK(rewritten(text, cint16) == "1 2\n3 4\n");
}

TEST_CASE("a bad file gets its name, line and cause") {
  CHECK_ERROR(rewritten("1\r\n\r\n2.5\r\n", int32), "in.txt:3: '2.5' is not a decimal integer");
  CHECK_ERROR(rewritten("1,5\n", cfloat), "in.txt:1: '1,5' is not a number");
  CHECK_ERROR(rewritten("+\n", int32), "'+' is not a decimal integer");
  CHECK_ERROR(rewritten("1\xC2\xA0\n", int32), "'1\\xc2\\xa0' is not");
  CHECK_ERROR(rewritten("1 128\n", int8), "in.txt:1: 128 is out of range for int8");
  CHECK_ERROR(rewritten("-1\n", uint16), "-1 is out of range for uint16");
  CHECK_ERROR(rewritten("99999999999999999999\n", int64), "out of range for int64");
  CHECK_ERROR(rewritten("1e39 0\n", cfloat), "1e39 is out of range for cfloat");
  CHECK_ERROR(rewritten("1 234\n", int32), "the line has 2 numbers, but a line of int32 at 32 bits has 1");
  CHECK_ERROR(rewritten("1\n2 3\n", cint16), "in.txt:1: the line's last sample has no imaginary part");
  CHECK_ERROR(rewritten("1\n2\n3\n\n", cint32), "in.txt:3: the last sample has no imaginary part");
  CHECK_ERROR(rewritten("1\nTLAST\n", int32), "in.txt:2: TLAST marks the next line");
  CHECK_ERROR(rewritten("\xFF\xFE"
                        "1",
                        int32),
              "UTF-16");
}
