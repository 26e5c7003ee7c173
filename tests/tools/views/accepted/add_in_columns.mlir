module {
  aie.device(npu2) {
    %shim_0_0 = aie.tile(0, 0)
    %tile_0_2 = aie.tile(0, 2) {allocation_scheme = "basic-sequential"}
    %shim_1_0 = aie.tile(1, 0)
    %tile_1_2 = aie.tile(1, 2) {allocation_scheme = "basic-sequential"}
    %shim_2_0 = aie.tile(2, 0)
    %tile_2_2 = aie.tile(2, 2) {allocation_scheme = "basic-sequential"}
    %shim_3_0 = aie.tile(3, 0)
    %tile_3_2 = aie.tile(3, 2) {allocation_scheme = "basic-sequential"}
    aie.flow(%shim_0_0, DMA : 0, %tile_0_2, DMA : 0)
    aie.flow(%shim_1_0, DMA : 0, %tile_1_2, DMA : 0)
    aie.flow(%shim_2_0, DMA : 0, %tile_2_2, DMA : 0)
    aie.flow(%shim_3_0, DMA : 0, %tile_3_2, DMA : 0)
    aie.flow(%shim_0_0, DMA : 1, %tile_0_2, DMA : 1)
    aie.flow(%shim_1_0, DMA : 1, %tile_1_2, DMA : 1)
    aie.flow(%shim_2_0, DMA : 1, %tile_2_2, DMA : 1)
    aie.flow(%shim_3_0, DMA : 1, %tile_3_2, DMA : 1)
    aie.flow(%tile_0_2, DMA : 0, %shim_0_0, DMA : 0)
    aie.flow(%tile_1_2, DMA : 0, %shim_1_0, DMA : 0)
    aie.flow(%tile_2_2, DMA : 0, %shim_2_0, DMA : 0)
    aie.flow(%tile_3_2, DMA : 0, %shim_3_0, DMA : 0)
    aie.shim_dma_allocation @"left0_0_fill0"(%shim_0_0, MM2S, 0)
    aie.shim_dma_allocation @"left1_1_fill0"(%shim_1_0, MM2S, 0)
    aie.shim_dma_allocation @"left2_2_fill0"(%shim_2_0, MM2S, 0)
    aie.shim_dma_allocation @"left3_3_fill0"(%shim_3_0, MM2S, 0)
    aie.shim_dma_allocation @"right0_0_fill1"(%shim_0_0, MM2S, 1)
    aie.shim_dma_allocation @"right1_1_fill1"(%shim_1_0, MM2S, 1)
    aie.shim_dma_allocation @"right2_2_fill1"(%shim_2_0, MM2S, 1)
    aie.shim_dma_allocation @"right3_3_fill1"(%shim_3_0, MM2S, 1)
    aie.shim_dma_allocation @"sums0_0_drain0"(%shim_0_0, S2MM, 0)
    aie.shim_dma_allocation @"sums1_1_drain0"(%shim_1_0, S2MM, 0)
    aie.shim_dma_allocation @"sums2_2_drain0"(%shim_2_0, S2MM, 0)
    aie.shim_dma_allocation @"sums3_3_drain0"(%shim_3_0, S2MM, 0)
    %left0_0_2_buf0 = aie.buffer(%tile_0_2) {address = 46784 : i32, sym_name = "left0_0_2_buf0"} : memref<256xbf16>
    %left0_0_2_buf1 = aie.buffer(%tile_0_2) {address = 47296 : i32, sym_name = "left0_0_2_buf1"} : memref<256xbf16>
    %right0_0_2_buf0 = aie.buffer(%tile_0_2) {address = 47808 : i32, sym_name = "right0_0_2_buf0"} : memref<256xbf16>
    %right0_0_2_buf1 = aie.buffer(%tile_0_2) {address = 48320 : i32, sym_name = "right0_0_2_buf1"} : memref<256xbf16>
    %sums0_0_2_buf0 = aie.buffer(%tile_0_2) {address = 48832 : i32, sym_name = "sums0_0_2_buf0"} : memref<256xbf16>
    %sums0_0_2_buf1 = aie.buffer(%tile_0_2) {address = 49344 : i32, sym_name = "sums0_0_2_buf1"} : memref<256xbf16>
    %left1_1_2_buf0 = aie.buffer(%tile_1_2) {address = 46784 : i32, sym_name = "left1_1_2_buf0"} : memref<256xbf16>
    %left1_1_2_buf1 = aie.buffer(%tile_1_2) {address = 47296 : i32, sym_name = "left1_1_2_buf1"} : memref<256xbf16>
    %right1_1_2_buf0 = aie.buffer(%tile_1_2) {address = 47808 : i32, sym_name = "right1_1_2_buf0"} : memref<256xbf16>
    %right1_1_2_buf1 = aie.buffer(%tile_1_2) {address = 48320 : i32, sym_name = "right1_1_2_buf1"} : memref<256xbf16>
    %sums1_1_2_buf0 = aie.buffer(%tile_1_2) {address = 48832 : i32, sym_name = "sums1_1_2_buf0"} : memref<256xbf16>
    %sums1_1_2_buf1 = aie.buffer(%tile_1_2) {address = 49344 : i32, sym_name = "sums1_1_2_buf1"} : memref<256xbf16>
    %left2_2_2_buf0 = aie.buffer(%tile_2_2) {address = 46784 : i32, sym_name = "left2_2_2_buf0"} : memref<256xbf16>
    %left2_2_2_buf1 = aie.buffer(%tile_2_2) {address = 47296 : i32, sym_name = "left2_2_2_buf1"} : memref<256xbf16>
    %right2_2_2_buf0 = aie.buffer(%tile_2_2) {address = 47808 : i32, sym_name = "right2_2_2_buf0"} : memref<256xbf16>
    %right2_2_2_buf1 = aie.buffer(%tile_2_2) {address = 48320 : i32, sym_name = "right2_2_2_buf1"} : memref<256xbf16>
    %sums2_2_2_buf0 = aie.buffer(%tile_2_2) {address = 48832 : i32, sym_name = "sums2_2_2_buf0"} : memref<256xbf16>
    %sums2_2_2_buf1 = aie.buffer(%tile_2_2) {address = 49344 : i32, sym_name = "sums2_2_2_buf1"} : memref<256xbf16>
    %left3_3_2_buf0 = aie.buffer(%tile_3_2) {address = 46784 : i32, sym_name = "left3_3_2_buf0"} : memref<256xbf16>
    %left3_3_2_buf1 = aie.buffer(%tile_3_2) {address = 47296 : i32, sym_name = "left3_3_2_buf1"} : memref<256xbf16>
    %right3_3_2_buf0 = aie.buffer(%tile_3_2) {address = 47808 : i32, sym_name = "right3_3_2_buf0"} : memref<256xbf16>
    %right3_3_2_buf1 = aie.buffer(%tile_3_2) {address = 48320 : i32, sym_name = "right3_3_2_buf1"} : memref<256xbf16>
    %sums3_3_2_buf0 = aie.buffer(%tile_3_2) {address = 48832 : i32, sym_name = "sums3_3_2_buf0"} : memref<256xbf16>
    %sums3_3_2_buf1 = aie.buffer(%tile_3_2) {address = 49344 : i32, sym_name = "sums3_3_2_buf1"} : memref<256xbf16>
    %left0_0_2_free0 = aie.lock(%tile_0_2, 0) {init = 2 : i32, sym_name = "left0_0_2_free0"}
    %left0_0_2_full1 = aie.lock(%tile_0_2, 1) {init = 0 : i32, sym_name = "left0_0_2_full1"}
    %right0_0_2_free2 = aie.lock(%tile_0_2, 2) {init = 2 : i32, sym_name = "right0_0_2_free2"}
    %right0_0_2_full3 = aie.lock(%tile_0_2, 3) {init = 0 : i32, sym_name = "right0_0_2_full3"}
    %sums0_0_2_free4 = aie.lock(%tile_0_2, 4) {init = 2 : i32, sym_name = "sums0_0_2_free4"}
    %sums0_0_2_full5 = aie.lock(%tile_0_2, 5) {init = 0 : i32, sym_name = "sums0_0_2_full5"}
    %left1_1_2_free0 = aie.lock(%tile_1_2, 0) {init = 2 : i32, sym_name = "left1_1_2_free0"}
    %left1_1_2_full1 = aie.lock(%tile_1_2, 1) {init = 0 : i32, sym_name = "left1_1_2_full1"}
    %right1_1_2_free2 = aie.lock(%tile_1_2, 2) {init = 2 : i32, sym_name = "right1_1_2_free2"}
    %right1_1_2_full3 = aie.lock(%tile_1_2, 3) {init = 0 : i32, sym_name = "right1_1_2_full3"}
    %sums1_1_2_free4 = aie.lock(%tile_1_2, 4) {init = 2 : i32, sym_name = "sums1_1_2_free4"}
    %sums1_1_2_full5 = aie.lock(%tile_1_2, 5) {init = 0 : i32, sym_name = "sums1_1_2_full5"}
    %left2_2_2_free0 = aie.lock(%tile_2_2, 0) {init = 2 : i32, sym_name = "left2_2_2_free0"}
    %left2_2_2_full1 = aie.lock(%tile_2_2, 1) {init = 0 : i32, sym_name = "left2_2_2_full1"}
    %right2_2_2_free2 = aie.lock(%tile_2_2, 2) {init = 2 : i32, sym_name = "right2_2_2_free2"}
    %right2_2_2_full3 = aie.lock(%tile_2_2, 3) {init = 0 : i32, sym_name = "right2_2_2_full3"}
    %sums2_2_2_free4 = aie.lock(%tile_2_2, 4) {init = 2 : i32, sym_name = "sums2_2_2_free4"}
    %sums2_2_2_full5 = aie.lock(%tile_2_2, 5) {init = 0 : i32, sym_name = "sums2_2_2_full5"}
    %left3_3_2_free0 = aie.lock(%tile_3_2, 0) {init = 2 : i32, sym_name = "left3_3_2_free0"}
    %left3_3_2_full1 = aie.lock(%tile_3_2, 1) {init = 0 : i32, sym_name = "left3_3_2_full1"}
    %right3_3_2_free2 = aie.lock(%tile_3_2, 2) {init = 2 : i32, sym_name = "right3_3_2_free2"}
    %right3_3_2_full3 = aie.lock(%tile_3_2, 3) {init = 0 : i32, sym_name = "right3_3_2_full3"}
    %sums3_3_2_free4 = aie.lock(%tile_3_2, 4) {init = 2 : i32, sym_name = "sums3_3_2_free4"}
    %sums3_3_2_full5 = aie.lock(%tile_3_2, 5) {init = 0 : i32, sym_name = "sums3_3_2_full5"}
    %dma_0_2 = aie.mem(%tile_0_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%left0_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%left0_0_2_buf0 : memref<256xbf16>, 0, 256)
      aie.use_lock(%left0_0_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%left0_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%left0_0_2_buf1 : memref<256xbf16>, 0, 256)
      aie.use_lock(%left0_0_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(S2MM, 1, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%right0_0_2_free2, AcquireGreaterEqual, 1)
      aie.dma_bd(%right0_0_2_buf0 : memref<256xbf16>, 0, 256)
      aie.use_lock(%right0_0_2_full3, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%right0_0_2_free2, AcquireGreaterEqual, 1)
      aie.dma_bd(%right0_0_2_buf1 : memref<256xbf16>, 0, 256)
      aie.use_lock(%right0_0_2_full3, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      %ch2 = aie.dma_start(MM2S, 0, ^ch2_0, ^next2)
    ^ch2_0:
      aie.use_lock(%sums0_0_2_full5, AcquireGreaterEqual, 1)
      aie.dma_bd(%sums0_0_2_buf0 : memref<256xbf16>, 0, 256)
      aie.use_lock(%sums0_0_2_free4, Release, 1)
      aie.next_bd ^ch2_1
    ^ch2_1:
      aie.use_lock(%sums0_0_2_full5, AcquireGreaterEqual, 1)
      aie.dma_bd(%sums0_0_2_buf1 : memref<256xbf16>, 0, 256)
      aie.use_lock(%sums0_0_2_free4, Release, 1)
      aie.next_bd ^ch2_0
    ^next2:
      aie.end
    }
    %dma_1_2 = aie.mem(%tile_1_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%left1_1_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%left1_1_2_buf0 : memref<256xbf16>, 0, 256)
      aie.use_lock(%left1_1_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%left1_1_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%left1_1_2_buf1 : memref<256xbf16>, 0, 256)
      aie.use_lock(%left1_1_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(S2MM, 1, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%right1_1_2_free2, AcquireGreaterEqual, 1)
      aie.dma_bd(%right1_1_2_buf0 : memref<256xbf16>, 0, 256)
      aie.use_lock(%right1_1_2_full3, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%right1_1_2_free2, AcquireGreaterEqual, 1)
      aie.dma_bd(%right1_1_2_buf1 : memref<256xbf16>, 0, 256)
      aie.use_lock(%right1_1_2_full3, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      %ch2 = aie.dma_start(MM2S, 0, ^ch2_0, ^next2)
    ^ch2_0:
      aie.use_lock(%sums1_1_2_full5, AcquireGreaterEqual, 1)
      aie.dma_bd(%sums1_1_2_buf0 : memref<256xbf16>, 0, 256)
      aie.use_lock(%sums1_1_2_free4, Release, 1)
      aie.next_bd ^ch2_1
    ^ch2_1:
      aie.use_lock(%sums1_1_2_full5, AcquireGreaterEqual, 1)
      aie.dma_bd(%sums1_1_2_buf1 : memref<256xbf16>, 0, 256)
      aie.use_lock(%sums1_1_2_free4, Release, 1)
      aie.next_bd ^ch2_0
    ^next2:
      aie.end
    }
    %dma_2_2 = aie.mem(%tile_2_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%left2_2_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%left2_2_2_buf0 : memref<256xbf16>, 0, 256)
      aie.use_lock(%left2_2_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%left2_2_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%left2_2_2_buf1 : memref<256xbf16>, 0, 256)
      aie.use_lock(%left2_2_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(S2MM, 1, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%right2_2_2_free2, AcquireGreaterEqual, 1)
      aie.dma_bd(%right2_2_2_buf0 : memref<256xbf16>, 0, 256)
      aie.use_lock(%right2_2_2_full3, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%right2_2_2_free2, AcquireGreaterEqual, 1)
      aie.dma_bd(%right2_2_2_buf1 : memref<256xbf16>, 0, 256)
      aie.use_lock(%right2_2_2_full3, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      %ch2 = aie.dma_start(MM2S, 0, ^ch2_0, ^next2)
    ^ch2_0:
      aie.use_lock(%sums2_2_2_full5, AcquireGreaterEqual, 1)
      aie.dma_bd(%sums2_2_2_buf0 : memref<256xbf16>, 0, 256)
      aie.use_lock(%sums2_2_2_free4, Release, 1)
      aie.next_bd ^ch2_1
    ^ch2_1:
      aie.use_lock(%sums2_2_2_full5, AcquireGreaterEqual, 1)
      aie.dma_bd(%sums2_2_2_buf1 : memref<256xbf16>, 0, 256)
      aie.use_lock(%sums2_2_2_free4, Release, 1)
      aie.next_bd ^ch2_0
    ^next2:
      aie.end
    }
    %dma_3_2 = aie.mem(%tile_3_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%left3_3_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%left3_3_2_buf0 : memref<256xbf16>, 0, 256)
      aie.use_lock(%left3_3_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%left3_3_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%left3_3_2_buf1 : memref<256xbf16>, 0, 256)
      aie.use_lock(%left3_3_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(S2MM, 1, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%right3_3_2_free2, AcquireGreaterEqual, 1)
      aie.dma_bd(%right3_3_2_buf0 : memref<256xbf16>, 0, 256)
      aie.use_lock(%right3_3_2_full3, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%right3_3_2_free2, AcquireGreaterEqual, 1)
      aie.dma_bd(%right3_3_2_buf1 : memref<256xbf16>, 0, 256)
      aie.use_lock(%right3_3_2_full3, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      %ch2 = aie.dma_start(MM2S, 0, ^ch2_0, ^next2)
    ^ch2_0:
      aie.use_lock(%sums3_3_2_full5, AcquireGreaterEqual, 1)
      aie.dma_bd(%sums3_3_2_buf0 : memref<256xbf16>, 0, 256)
      aie.use_lock(%sums3_3_2_free4, Release, 1)
      aie.next_bd ^ch2_1
    ^ch2_1:
      aie.use_lock(%sums3_3_2_full5, AcquireGreaterEqual, 1)
      aie.dma_bd(%sums3_3_2_buf1 : memref<256xbf16>, 0, 256)
      aie.use_lock(%sums3_3_2_free4, Release, 1)
      aie.next_bd ^ch2_0
    ^next2:
      aie.end
    }
    func.func private @add_vectors(memref<256xbf16>, memref<256xbf16>, memref<256xbf16>, i32) attributes {link_with = "add_vectors.o"}
    %core_0_2 = aie.core(%tile_0_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c256_i32 = arith.constant 256 : i32
      %c2_i32 = arith.constant 2 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3, %4, %5 = scf.for %6 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%7 = %c0_i32, %8 = %c0_i32, %9 = %c0_i32, %10 = %c0_i32, %11 = %c0_i32, %12 = %c0_i32) -> (i32, i32, i32, i32, i32, i32) {
        scf.for %13 = %7 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%left0_0_2_full1, AcquireGreaterEqual, 1)
        }
        %14 = arith.cmpi slt, %7, %c1_i32 : i32
        %15 = arith.select %14, %c1_i32, %7 : i32
        %16 = arith.index_cast %10 : i32 to index
        %17 = scf.index_switch %16 -> memref<256xbf16>
        case 0 { scf.yield %left0_0_2_buf0 : memref<256xbf16> }
        default { scf.yield %left0_0_2_buf1 : memref<256xbf16> }
        scf.for %18 = %8 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%right0_0_2_full3, AcquireGreaterEqual, 1)
        }
        %19 = arith.cmpi slt, %8, %c1_i32 : i32
        %20 = arith.select %19, %c1_i32, %8 : i32
        %21 = arith.index_cast %11 : i32 to index
        %22 = scf.index_switch %21 -> memref<256xbf16>
        case 0 { scf.yield %right0_0_2_buf0 : memref<256xbf16> }
        default { scf.yield %right0_0_2_buf1 : memref<256xbf16> }
        scf.for %23 = %9 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%sums0_0_2_free4, AcquireGreaterEqual, 1)
        }
        %24 = arith.cmpi slt, %9, %c1_i32 : i32
        %25 = arith.select %24, %c1_i32, %9 : i32
        %26 = arith.index_cast %12 : i32 to index
        %27 = scf.index_switch %26 -> memref<256xbf16>
        case 0 { scf.yield %sums0_0_2_buf0 : memref<256xbf16> }
        default { scf.yield %sums0_0_2_buf1 : memref<256xbf16> }
        func.call @add_vectors(%17, %22, %27, %c256_i32) : (memref<256xbf16>, memref<256xbf16>, memref<256xbf16>, i32) -> ()
        aie.use_lock(%left0_0_2_free0, Release, 1)
        %28 = arith.subi %15, %c1_i32 : i32
        %29 = arith.addi %10, %c1_i32 : i32
        %30 = arith.cmpi slt, %29, %c2_i32 : i32
        %31 = arith.subi %29, %c2_i32 : i32
        %32 = arith.select %30, %29, %31 : i32
        aie.use_lock(%right0_0_2_free2, Release, 1)
        %33 = arith.subi %20, %c1_i32 : i32
        %34 = arith.addi %11, %c1_i32 : i32
        %35 = arith.cmpi slt, %34, %c2_i32 : i32
        %36 = arith.subi %34, %c2_i32 : i32
        %37 = arith.select %35, %34, %36 : i32
        aie.use_lock(%sums0_0_2_full5, Release, 1)
        %38 = arith.subi %25, %c1_i32 : i32
        %39 = arith.addi %12, %c1_i32 : i32
        %40 = arith.cmpi slt, %39, %c2_i32 : i32
        %41 = arith.subi %39, %c2_i32 : i32
        %42 = arith.select %40, %39, %41 : i32
        scf.yield %28, %33, %38, %32, %37, %42 : i32, i32, i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 46784 : i32} loc("add0")
    %core_1_2 = aie.core(%tile_1_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c256_i32 = arith.constant 256 : i32
      %c2_i32 = arith.constant 2 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3, %4, %5 = scf.for %6 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%7 = %c0_i32, %8 = %c0_i32, %9 = %c0_i32, %10 = %c0_i32, %11 = %c0_i32, %12 = %c0_i32) -> (i32, i32, i32, i32, i32, i32) {
        scf.for %13 = %7 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%left1_1_2_full1, AcquireGreaterEqual, 1)
        }
        %14 = arith.cmpi slt, %7, %c1_i32 : i32
        %15 = arith.select %14, %c1_i32, %7 : i32
        %16 = arith.index_cast %10 : i32 to index
        %17 = scf.index_switch %16 -> memref<256xbf16>
        case 0 { scf.yield %left1_1_2_buf0 : memref<256xbf16> }
        default { scf.yield %left1_1_2_buf1 : memref<256xbf16> }
        scf.for %18 = %8 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%right1_1_2_full3, AcquireGreaterEqual, 1)
        }
        %19 = arith.cmpi slt, %8, %c1_i32 : i32
        %20 = arith.select %19, %c1_i32, %8 : i32
        %21 = arith.index_cast %11 : i32 to index
        %22 = scf.index_switch %21 -> memref<256xbf16>
        case 0 { scf.yield %right1_1_2_buf0 : memref<256xbf16> }
        default { scf.yield %right1_1_2_buf1 : memref<256xbf16> }
        scf.for %23 = %9 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%sums1_1_2_free4, AcquireGreaterEqual, 1)
        }
        %24 = arith.cmpi slt, %9, %c1_i32 : i32
        %25 = arith.select %24, %c1_i32, %9 : i32
        %26 = arith.index_cast %12 : i32 to index
        %27 = scf.index_switch %26 -> memref<256xbf16>
        case 0 { scf.yield %sums1_1_2_buf0 : memref<256xbf16> }
        default { scf.yield %sums1_1_2_buf1 : memref<256xbf16> }
        func.call @add_vectors(%17, %22, %27, %c256_i32) : (memref<256xbf16>, memref<256xbf16>, memref<256xbf16>, i32) -> ()
        aie.use_lock(%left1_1_2_free0, Release, 1)
        %28 = arith.subi %15, %c1_i32 : i32
        %29 = arith.addi %10, %c1_i32 : i32
        %30 = arith.cmpi slt, %29, %c2_i32 : i32
        %31 = arith.subi %29, %c2_i32 : i32
        %32 = arith.select %30, %29, %31 : i32
        aie.use_lock(%right1_1_2_free2, Release, 1)
        %33 = arith.subi %20, %c1_i32 : i32
        %34 = arith.addi %11, %c1_i32 : i32
        %35 = arith.cmpi slt, %34, %c2_i32 : i32
        %36 = arith.subi %34, %c2_i32 : i32
        %37 = arith.select %35, %34, %36 : i32
        aie.use_lock(%sums1_1_2_full5, Release, 1)
        %38 = arith.subi %25, %c1_i32 : i32
        %39 = arith.addi %12, %c1_i32 : i32
        %40 = arith.cmpi slt, %39, %c2_i32 : i32
        %41 = arith.subi %39, %c2_i32 : i32
        %42 = arith.select %40, %39, %41 : i32
        scf.yield %28, %33, %38, %32, %37, %42 : i32, i32, i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 46784 : i32} loc("add1")
    %core_2_2 = aie.core(%tile_2_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c256_i32 = arith.constant 256 : i32
      %c2_i32 = arith.constant 2 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3, %4, %5 = scf.for %6 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%7 = %c0_i32, %8 = %c0_i32, %9 = %c0_i32, %10 = %c0_i32, %11 = %c0_i32, %12 = %c0_i32) -> (i32, i32, i32, i32, i32, i32) {
        scf.for %13 = %7 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%left2_2_2_full1, AcquireGreaterEqual, 1)
        }
        %14 = arith.cmpi slt, %7, %c1_i32 : i32
        %15 = arith.select %14, %c1_i32, %7 : i32
        %16 = arith.index_cast %10 : i32 to index
        %17 = scf.index_switch %16 -> memref<256xbf16>
        case 0 { scf.yield %left2_2_2_buf0 : memref<256xbf16> }
        default { scf.yield %left2_2_2_buf1 : memref<256xbf16> }
        scf.for %18 = %8 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%right2_2_2_full3, AcquireGreaterEqual, 1)
        }
        %19 = arith.cmpi slt, %8, %c1_i32 : i32
        %20 = arith.select %19, %c1_i32, %8 : i32
        %21 = arith.index_cast %11 : i32 to index
        %22 = scf.index_switch %21 -> memref<256xbf16>
        case 0 { scf.yield %right2_2_2_buf0 : memref<256xbf16> }
        default { scf.yield %right2_2_2_buf1 : memref<256xbf16> }
        scf.for %23 = %9 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%sums2_2_2_free4, AcquireGreaterEqual, 1)
        }
        %24 = arith.cmpi slt, %9, %c1_i32 : i32
        %25 = arith.select %24, %c1_i32, %9 : i32
        %26 = arith.index_cast %12 : i32 to index
        %27 = scf.index_switch %26 -> memref<256xbf16>
        case 0 { scf.yield %sums2_2_2_buf0 : memref<256xbf16> }
        default { scf.yield %sums2_2_2_buf1 : memref<256xbf16> }
        func.call @add_vectors(%17, %22, %27, %c256_i32) : (memref<256xbf16>, memref<256xbf16>, memref<256xbf16>, i32) -> ()
        aie.use_lock(%left2_2_2_free0, Release, 1)
        %28 = arith.subi %15, %c1_i32 : i32
        %29 = arith.addi %10, %c1_i32 : i32
        %30 = arith.cmpi slt, %29, %c2_i32 : i32
        %31 = arith.subi %29, %c2_i32 : i32
        %32 = arith.select %30, %29, %31 : i32
        aie.use_lock(%right2_2_2_free2, Release, 1)
        %33 = arith.subi %20, %c1_i32 : i32
        %34 = arith.addi %11, %c1_i32 : i32
        %35 = arith.cmpi slt, %34, %c2_i32 : i32
        %36 = arith.subi %34, %c2_i32 : i32
        %37 = arith.select %35, %34, %36 : i32
        aie.use_lock(%sums2_2_2_full5, Release, 1)
        %38 = arith.subi %25, %c1_i32 : i32
        %39 = arith.addi %12, %c1_i32 : i32
        %40 = arith.cmpi slt, %39, %c2_i32 : i32
        %41 = arith.subi %39, %c2_i32 : i32
        %42 = arith.select %40, %39, %41 : i32
        scf.yield %28, %33, %38, %32, %37, %42 : i32, i32, i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 46784 : i32} loc("add2")
    %core_3_2 = aie.core(%tile_3_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c256_i32 = arith.constant 256 : i32
      %c2_i32 = arith.constant 2 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3, %4, %5 = scf.for %6 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%7 = %c0_i32, %8 = %c0_i32, %9 = %c0_i32, %10 = %c0_i32, %11 = %c0_i32, %12 = %c0_i32) -> (i32, i32, i32, i32, i32, i32) {
        scf.for %13 = %7 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%left3_3_2_full1, AcquireGreaterEqual, 1)
        }
        %14 = arith.cmpi slt, %7, %c1_i32 : i32
        %15 = arith.select %14, %c1_i32, %7 : i32
        %16 = arith.index_cast %10 : i32 to index
        %17 = scf.index_switch %16 -> memref<256xbf16>
        case 0 { scf.yield %left3_3_2_buf0 : memref<256xbf16> }
        default { scf.yield %left3_3_2_buf1 : memref<256xbf16> }
        scf.for %18 = %8 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%right3_3_2_full3, AcquireGreaterEqual, 1)
        }
        %19 = arith.cmpi slt, %8, %c1_i32 : i32
        %20 = arith.select %19, %c1_i32, %8 : i32
        %21 = arith.index_cast %11 : i32 to index
        %22 = scf.index_switch %21 -> memref<256xbf16>
        case 0 { scf.yield %right3_3_2_buf0 : memref<256xbf16> }
        default { scf.yield %right3_3_2_buf1 : memref<256xbf16> }
        scf.for %23 = %9 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%sums3_3_2_free4, AcquireGreaterEqual, 1)
        }
        %24 = arith.cmpi slt, %9, %c1_i32 : i32
        %25 = arith.select %24, %c1_i32, %9 : i32
        %26 = arith.index_cast %12 : i32 to index
        %27 = scf.index_switch %26 -> memref<256xbf16>
        case 0 { scf.yield %sums3_3_2_buf0 : memref<256xbf16> }
        default { scf.yield %sums3_3_2_buf1 : memref<256xbf16> }
        func.call @add_vectors(%17, %22, %27, %c256_i32) : (memref<256xbf16>, memref<256xbf16>, memref<256xbf16>, i32) -> ()
        aie.use_lock(%left3_3_2_free0, Release, 1)
        %28 = arith.subi %15, %c1_i32 : i32
        %29 = arith.addi %10, %c1_i32 : i32
        %30 = arith.cmpi slt, %29, %c2_i32 : i32
        %31 = arith.subi %29, %c2_i32 : i32
        %32 = arith.select %30, %29, %31 : i32
        aie.use_lock(%right3_3_2_free2, Release, 1)
        %33 = arith.subi %20, %c1_i32 : i32
        %34 = arith.addi %11, %c1_i32 : i32
        %35 = arith.cmpi slt, %34, %c2_i32 : i32
        %36 = arith.subi %34, %c2_i32 : i32
        %37 = arith.select %35, %34, %36 : i32
        aie.use_lock(%sums3_3_2_full5, Release, 1)
        %38 = arith.subi %25, %c1_i32 : i32
        %39 = arith.addi %12, %c1_i32 : i32
        %40 = arith.cmpi slt, %39, %c2_i32 : i32
        %41 = arith.subi %39, %c2_i32 : i32
        %42 = arith.select %40, %39, %41 : i32
        scf.yield %28, %33, %38, %32, %37, %42 : i32, i32, i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 46784 : i32} loc("add3")
    aie.runtime_sequence @"main"(%arg0 : memref<2048xi32>, %arg1 : memref<2048xi32>, %arg2 : memref<2048xi32>) {
      %task0 = aiex.dma_configure_task_for @"left0_0_fill0" {
        aie.dma_bd(%arg0 : memref<2048xi32>, 0, 512) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task0)
      %task1 = aiex.dma_configure_task_for @"right0_0_fill1" {
        aie.dma_bd(%arg1 : memref<2048xi32>, 0, 512) {bd_id = 12 : i32}
        aie.end
      }
      aiex.dma_start_task(%task1)
      %task2 = aiex.dma_configure_task_for @"sums0_0_drain0" {
        aie.dma_bd(%arg2 : memref<2048xi32>, 0, 512) {bd_id = 0 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task2)
      %task3 = aiex.dma_configure_task_for @"left1_1_fill0" {
        aie.dma_bd(%arg0 : memref<2048xi32>, 512, 512) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task3)
      %task4 = aiex.dma_configure_task_for @"right1_1_fill1" {
        aie.dma_bd(%arg1 : memref<2048xi32>, 512, 512) {bd_id = 12 : i32}
        aie.end
      }
      aiex.dma_start_task(%task4)
      %task5 = aiex.dma_configure_task_for @"sums1_1_drain0" {
        aie.dma_bd(%arg2 : memref<2048xi32>, 512, 512) {bd_id = 0 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task5)
      %task6 = aiex.dma_configure_task_for @"left2_2_fill0" {
        aie.dma_bd(%arg0 : memref<2048xi32>, 1024, 512) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task6)
      %task7 = aiex.dma_configure_task_for @"right2_2_fill1" {
        aie.dma_bd(%arg1 : memref<2048xi32>, 1024, 512) {bd_id = 12 : i32}
        aie.end
      }
      aiex.dma_start_task(%task7)
      %task8 = aiex.dma_configure_task_for @"sums2_2_drain0" {
        aie.dma_bd(%arg2 : memref<2048xi32>, 1024, 512) {bd_id = 0 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task8)
      %task9 = aiex.dma_configure_task_for @"left3_3_fill0" {
        aie.dma_bd(%arg0 : memref<2048xi32>, 1536, 512) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task9)
      %task10 = aiex.dma_configure_task_for @"right3_3_fill1" {
        aie.dma_bd(%arg1 : memref<2048xi32>, 1536, 512) {bd_id = 12 : i32}
        aie.end
      }
      aiex.dma_start_task(%task10)
      %task11 = aiex.dma_configure_task_for @"sums3_3_drain0" {
        aie.dma_bd(%arg2 : memref<2048xi32>, 1536, 512) {bd_id = 0 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task11)
      aiex.dma_await_task(%task2)
      aiex.dma_await_task(%task5)
      aiex.dma_await_task(%task8)
      aiex.dma_await_task(%task11)
    }
  }
}
