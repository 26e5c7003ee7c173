// The C library lists here what it leaves out of its x32 build. The stock toolchain uses only its declarations.
