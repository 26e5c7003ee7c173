module {
  aie.device(npu2) {
    %shim_0_0 = aie.tile(0, 0)
    %tile_0_2 = aie.tile(0, 2) {allocation_scheme = "basic-sequential"}
    %shim_1_0 = aie.tile(1, 0)
    %tile_1_2 = aie.tile(1, 2) {allocation_scheme = "basic-sequential"}
    aie.flow(%shim_0_0, DMA : 0, %tile_0_2, DMA : 0)
    aie.flow(%tile_1_2, Core : 0, %shim_1_0, DMA : 0)
    aie.flow(%tile_0_2, Core : 0, %tile_1_2, Core : 0)
    aie.shim_dma_allocation @"in_0_fill0"(%shim_0_0, MM2S, 0)
    aie.shim_dma_allocation @"out_1_drain0"(%shim_1_0, S2MM, 0)
    %in_0_2_buf0 = aie.buffer(%tile_0_2) {address = 48960 : i32, sym_name = "in_0_2_buf0"} : memref<16xbf16>
    %in_0_2_buf1 = aie.buffer(%tile_0_2) {address = 49024 : i32, sym_name = "in_0_2_buf1"} : memref<16xbf16>
    %sums_0_2_buf0 = aie.buffer(%tile_0_2) {address = 49088 : i32, sym_name = "sums_0_2_buf0"} : memref<4xi32>
    %in_0_2_free0 = aie.lock(%tile_0_2, 0) {init = 2 : i32, sym_name = "in_0_2_free0"}
    %in_0_2_full1 = aie.lock(%tile_0_2, 1) {init = 0 : i32, sym_name = "in_0_2_full1"}
    %dma_0_2 = aie.mem(%tile_0_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%in_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%in_0_2_buf0 : memref<16xbf16>, 0, 16, [<size = 2, stride = 2>, <size = 4, stride = 4>, <size = 2, stride = 1>])
      aie.use_lock(%in_0_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%in_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%in_0_2_buf1 : memref<16xbf16>, 0, 16, [<size = 2, stride = 2>, <size = 4, stride = 4>, <size = 2, stride = 1>])
      aie.use_lock(%in_0_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      aie.end
    }
    func.func private @sum_rows(memref<16xbf16>, memref<4xi32>, i32) attributes {link_with = "sum_rows.o"}
    %core_0_2 = aie.core(%tile_0_2) {
      %c0_i32 = arith.constant 0 : i32
      %c1_i1 = arith.constant 1 : i1
      %c1_i32 = arith.constant 1 : i32
      %c2_i32 = arith.constant 2 : i32
      %c4_i32 = arith.constant 4 : i32
      cf.br ^test0(%c0_i32, %c0_i32 : i32, i32)
    ^test0(%3: i32, %4: i32):
      cf.cond_br %c1_i1, ^body0, ^after0(%3, %4 : i32, i32)
    ^body0:
      scf.for %5 = %3 to %c1_i32 step %c1_i32 : i32 {
        aie.use_lock(%in_0_2_full1, AcquireGreaterEqual, 1)
      }
      %6 = arith.cmpi slt, %3, %c1_i32 : i32
      %7 = arith.select %6, %c1_i32, %3 : i32
      %8 = arith.index_cast %4 : i32 to index
      %9 = scf.index_switch %8 -> memref<16xbf16>
      case 0 { scf.yield %in_0_2_buf0 : memref<16xbf16> }
      default { scf.yield %in_0_2_buf1 : memref<16xbf16> }
      func.call @sum_rows(%9, %sums_0_2_buf0, %c4_i32) : (memref<16xbf16>, memref<4xi32>, i32) -> ()
      cf.br ^test6(%c0_i32 : i32)
    ^test6(%10: i32):
      %11 = arith.cmpi slt, %10, %c4_i32 : i32
      cf.cond_br %11, ^body6, ^after6
    ^body6:
      %12 = arith.index_cast %10 : i32 to index
      %13 = memref.load %sums_0_2_buf0[%12] : memref<4xi32>
      aie.put_stream(%c0_i32 : i32, %13 : i32)
      %14 = arith.addi %10, %c1_i32 : i32
      cf.br ^test6(%14 : i32)
    ^after6:
      aie.use_lock(%in_0_2_free0, Release, 1)
      %15 = arith.subi %7, %c1_i32 : i32
      %16 = arith.addi %4, %c1_i32 : i32
      %17 = arith.cmpi slt, %16, %c2_i32 : i32
      %18 = arith.subi %16, %c2_i32 : i32
      %19 = arith.select %17, %16, %18 : i32
      cf.br ^test0(%15, %19 : i32, i32)
    ^after0(%0: i32, %1: i32):
      aie.end
    } {stack_size = 48960 : i32} loc("sum")
    %core_1_2 = aie.core(%tile_1_2) {
      %c0_i32 = arith.constant 0 : i32
      %c1_i1 = arith.constant 1 : i1
      %c1_i32 = arith.constant 1 : i32
      cf.br ^test0
    ^test0:
      cf.cond_br %c1_i1, ^body0, ^after0
    ^body0:
      %1 = aie.get_stream(%c0_i32 : i32) : i32
      %2 = arith.addi %1, %c1_i32 : i32
      aie.put_stream(%c0_i32 : i32, %2 : i32)
      cf.br ^test0
    ^after0:
      aie.end
    } {stack_size = 65472 : i32} loc("add")
    aie.runtime_sequence @"main"(%arg0 : memref<8xi32>, %arg1 : memref<4xi32>) {
      %task0 = aiex.dma_configure_task_for @"in_0_fill0" {
        aie.dma_bd(%arg0 : memref<8xi32>, 0, 8) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task0)
      %task1 = aiex.dma_configure_task_for @"out_1_drain0" {
        aie.dma_bd(%arg1 : memref<4xi32>, 0, 4) {bd_id = 0 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task1)
      aiex.dma_await_task(%task1)
    }
  }
}
