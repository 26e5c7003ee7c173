module {
  aie.device(npu2) {
    %shim_0_0 = aie.tile(0, 0)
    %tile_0_2 = aie.tile(0, 2) {allocation_scheme = "basic-sequential"}
    aie.flow(%shim_0_0, DMA : 0, %tile_0_2, DMA : 0)
    aie.flow(%tile_0_2, DMA : 0, %shim_0_0, DMA : 0)
    aie.shim_dma_allocation @"xs_0_fill0"(%shim_0_0, MM2S, 0)
    aie.shim_dma_allocation @"ys_0_drain0"(%shim_0_0, S2MM, 0)
    %xs_0_2_buf0 = aie.buffer(%tile_0_2) {address = 47616 : i32, sym_name = "xs_0_2_buf0"} : memref<256xbf16>
    %xs_0_2_buf1 = aie.buffer(%tile_0_2) {address = 48128 : i32, sym_name = "xs_0_2_buf1"} : memref<256xbf16>
    %ys_0_2_buf0 = aie.buffer(%tile_0_2) {address = 48640 : i32, sym_name = "ys_0_2_buf0"} : memref<256xbf16>
    %ys_0_2_buf1 = aie.buffer(%tile_0_2) {address = 49152 : i32, sym_name = "ys_0_2_buf1"} : memref<256xbf16>
    %xs_0_2_free0 = aie.lock(%tile_0_2, 0) {init = 2 : i32, sym_name = "xs_0_2_free0"}
    %xs_0_2_full1 = aie.lock(%tile_0_2, 1) {init = 0 : i32, sym_name = "xs_0_2_full1"}
    %ys_0_2_free2 = aie.lock(%tile_0_2, 2) {init = 2 : i32, sym_name = "ys_0_2_free2"}
    %ys_0_2_full3 = aie.lock(%tile_0_2, 3) {init = 0 : i32, sym_name = "ys_0_2_full3"}
    %dma_0_2 = aie.mem(%tile_0_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%xs_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%xs_0_2_buf0 : memref<256xbf16>, 0, 256)
      aie.use_lock(%xs_0_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%xs_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%xs_0_2_buf1 : memref<256xbf16>, 0, 256)
      aie.use_lock(%xs_0_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(MM2S, 0, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%ys_0_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%ys_0_2_buf0 : memref<256xbf16>, 0, 256)
      aie.use_lock(%ys_0_2_free2, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%ys_0_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%ys_0_2_buf1 : memref<256xbf16>, 0, 256)
      aie.use_lock(%ys_0_2_free2, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      aie.end
    }
    func.func private @relu(memref<256xbf16>, memref<256xbf16>) attributes {link_with = "relu.o"}
    %core_0_2 = aie.core(%tile_0_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c2_i32 = arith.constant 2 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3 = scf.for %4 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%5 = %c0_i32, %6 = %c0_i32, %7 = %c0_i32, %8 = %c0_i32) -> (i32, i32, i32, i32) {
        scf.for %9 = %5 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%xs_0_2_full1, AcquireGreaterEqual, 1)
        }
        %10 = arith.cmpi slt, %5, %c1_i32 : i32
        %11 = arith.select %10, %c1_i32, %5 : i32
        %12 = arith.index_cast %7 : i32 to index
        %13 = scf.index_switch %12 -> memref<256xbf16>
        case 0 { scf.yield %xs_0_2_buf0 : memref<256xbf16> }
        default { scf.yield %xs_0_2_buf1 : memref<256xbf16> }
        scf.for %14 = %6 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%ys_0_2_free2, AcquireGreaterEqual, 1)
        }
        %15 = arith.cmpi slt, %6, %c1_i32 : i32
        %16 = arith.select %15, %c1_i32, %6 : i32
        %17 = arith.index_cast %8 : i32 to index
        %18 = scf.index_switch %17 -> memref<256xbf16>
        case 0 { scf.yield %ys_0_2_buf0 : memref<256xbf16> }
        default { scf.yield %ys_0_2_buf1 : memref<256xbf16> }
        func.call @relu(%13, %18) : (memref<256xbf16>, memref<256xbf16>) -> ()
        aie.use_lock(%xs_0_2_free0, Release, 1)
        %19 = arith.subi %11, %c1_i32 : i32
        %20 = arith.addi %7, %c1_i32 : i32
        %21 = arith.cmpi slt, %20, %c2_i32 : i32
        %22 = arith.subi %20, %c2_i32 : i32
        %23 = arith.select %21, %20, %22 : i32
        aie.use_lock(%ys_0_2_full3, Release, 1)
        %24 = arith.subi %16, %c1_i32 : i32
        %25 = arith.addi %8, %c1_i32 : i32
        %26 = arith.cmpi slt, %25, %c2_i32 : i32
        %27 = arith.subi %25, %c2_i32 : i32
        %28 = arith.select %26, %25, %27 : i32
        scf.yield %19, %24, %23, %28 : i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 47616 : i32} loc("relu")
    aie.runtime_sequence @"main"(%arg0 : memref<1024xi32>, %arg1 : memref<1024xi32>) {
      %task0 = aiex.dma_configure_task_for @"xs_0_fill0" {
        aie.dma_bd(%arg0 : memref<1024xi32>, 0, 1024) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task0)
      %task1 = aiex.dma_configure_task_for @"ys_0_drain0" {
        aie.dma_bd(%arg1 : memref<1024xi32>, 0, 1024) {bd_id = 0 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task1)
      aiex.dma_await_task(%task1)
    }
  }
}
