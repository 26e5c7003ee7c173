#include "adf/samples.hpp"

#include "support/support.hpp"

namespace {

using steel_adf::Sample;
using Kind = Sample::Kind;

constexpr Sample int8{Kind::signed_integer, 1}, int16{Kind::signed_integer, 2}, uint16{Kind::unsigned_integer, 2},
    int32{Kind::signed_integer, 4}, int64{Kind::signed_integer, 8}, uint64{Kind::unsigned_integer, 8},
    cint16{Kind::signed_integer, 2, 2}, cint32{Kind::signed_integer, 4, 2}, bfloat16{Kind::floating, 2},
    cfloat{Kind::floating, 4, 2};

std::string rewritten(std::string_view text, Sample sample, unsigned from = 32, unsigned to = 32) {
  return format_plio(steel_adf::parse_plio(text, {"in.txt", sample, from}), {"out.txt", sample, to});
}

std::string from_hexadecimal(std::string_view text, Sample sample) {
  return format_plio(steel_adf::parse_plio(text, {"in.txt", sample, 32, true}), {"out.txt", sample});
}

}  // namespace

TEST_CASE("a line is one beat") {
  CHECK(steel_adf::parse_plio("1 -2\n", {"in.txt", cint16}).bytes == std::string("\x01\x00\xFE\xFF", 4));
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

TEST_CASE("a line that has lost a value is refused") {
  CHECK_ERROR(rewritten("1 -1\n2\n3 -3\n", int16), "in.txt:2: the line has 1 number, but line 1 has 2");
  CHECK_ERROR(rewritten("\n1\n2 -2\n", int16), "in.txt:2: the line has 1 number, but line 3 has 2");
  CHECK_ERROR(rewritten("1 -1\n2\nTLAST\n3\n", int16), "in.txt:2: the line has 1 number");
  CHECK(rewritten("1\n2\n3\n", int16) == "1 2\n3\n");
  CHECK(rewritten("TLAST\n1\n2 3\n4\n\n", int16) == "TLAST\n1\n2 3\n4\n");
}

TEST_CASE("a hexadecimal number is a sample's bits") {
  CHECK(from_hexadecimal("0xFFfe 0X10\n7fff 8000\n", int16) == "-2 16\n32767 -32768\n");
  CHECK(from_hexadecimal("0x3fc0 0xc000\n", bfloat16) == "1.500000000e+00 -2.000000000e+00\n");
  CHECK(format_plio(steel_adf::parse_plio("-2 16\n", {"in.txt", int16}), {"out.txt", int16, 32, true}) ==
        "0xfffe 0x0010\n");
  CHECK_ERROR(from_hexadecimal("1 2\n10000 0\n", int16), "in.txt:2: 10000 is out of range for int16");
  CHECK_ERROR(from_hexadecimal("-1\n", int32), "'-1' is not a hexadecimal number");
  CHECK_ERROR(rewritten("0x10\n", int32), "create the PLIO as hexadecimal");
}

TEST_CASE("CSV files") {
  const std::string clean = "CMD, D, D, TLAST, TKEEP\nDATA, 1, 2, 0, -1\nDATA, 1, 2, 0, -1\nDATA, 3,, 1, 0x3\n";
  for (const char* text :
       {clean.c_str(), "\uFEFF\r\ncmd;d;d;tkeep;tlast;\r\nDATA:2;1;2;;;\r\n;;;;;\r\nSTALL:9\r\ndata;3;9;3;1;\r\n",
        "\"CMD\",\"D\",\"D\",TLAST,TKEEP,TIME_NS\nCOMMENT, \"a, b\nDATA:2,\"1\",2,0,0xF,5.5\nDATA:1,3,,1,3,7"})
    CHECK(format_plio(steel_adf::parse_plio(text, {"in.csv", int16}), {"out.CSV", int16}) == clean);
  CHECK(rewritten("CMD\tD\nDATA\t7\n", int32) == "7\n");

  const auto row = [](const std::string& text) { return rewritten("CMD,D,D,TLAST,TKEEP\n" + text, int16); };
  CHECK_ERROR(row("DATA,1,0,-1"), "in.txt:2: the line has 4 cells, fewer than the header");
  CHECK_ERROR(row("DATA,1,,0,-1"), "a cell under D is empty");
  CHECK_ERROR(row("DATA,1,2,0,-1,3"), "'3' is under no column");
  CHECK_ERROR(row("DATA,1,2,3,-1"), "TLAST is '3'");
  CHECK_ERROR(row("DATA,1,2,1,0xC"), "TKEEP is '0xC'");
  CHECK_ERROR(row("DATA:x,1,2,0,-1"), "'DATA:x' is not a command");
  CHECK_ERROR(row("DATA:4000000000,1,2,0,-1"), "more than 1024 MiB");
  CHECK_ERROR(steel_adf::parse_plio("Samples,,\nCMD,D\n", {"in.csv", int32}),
              "in.csv:1: a CSV file starts with its header");
  CHECK(steel_adf::parse_plio("7\n", {"in.csv", int8}).bytes == "\7");
  CHECK_ERROR(rewritten("CMD,VALUE\n", int32), "'VALUE' is not a column");
}
