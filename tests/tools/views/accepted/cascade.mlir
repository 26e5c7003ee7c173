module {
  aie.device(npu2) {
    %shim_0_0 = aie.tile(0, 0)
    %tile_0_2 = aie.tile(0, 2) {allocation_scheme = "basic-sequential"}
    %shim_1_0 = aie.tile(1, 0)
    %tile_1_2 = aie.tile(1, 2) {allocation_scheme = "basic-sequential"}
    %shim_2_0 = aie.tile(2, 0)
    %tile_2_2 = aie.tile(2, 2) {allocation_scheme = "basic-sequential"}
    aie.flow(%shim_0_0, DMA : 0, %tile_0_2, DMA : 0)
    aie.flow(%shim_1_0, DMA : 0, %tile_1_2, DMA : 0)
    aie.flow(%shim_2_0, DMA : 0, %tile_2_2, DMA : 0)
    aie.flow(%tile_2_2, DMA : 0, %shim_2_0, DMA : 0)
    aie.cascade_flow(%tile_0_2, %tile_1_2)
    aie.cascade_flow(%tile_1_2, %tile_2_2)
    aie.shim_dma_allocation @"terms0_0_fill0"(%shim_0_0, MM2S, 0)
    aie.shim_dma_allocation @"terms1_1_fill0"(%shim_1_0, MM2S, 0)
    aie.shim_dma_allocation @"terms2_2_fill0"(%shim_2_0, MM2S, 0)
    aie.shim_dma_allocation @"sums_2_drain0"(%shim_2_0, S2MM, 0)
    %terms0_0_2_buf0 = aie.buffer(%tile_0_2) {address = 48000 : i32, sym_name = "terms0_0_2_buf0"} : memref<192xi32>
    %terms0_0_2_buf1 = aie.buffer(%tile_0_2) {address = 48768 : i32, sym_name = "terms0_0_2_buf1"} : memref<192xi32>
    %terms1_1_2_buf0 = aie.buffer(%tile_1_2) {address = 48000 : i32, sym_name = "terms1_1_2_buf0"} : memref<192xi32>
    %terms1_1_2_buf1 = aie.buffer(%tile_1_2) {address = 48768 : i32, sym_name = "terms1_1_2_buf1"} : memref<192xi32>
    %terms2_2_2_buf0 = aie.buffer(%tile_2_2) {address = 46848 : i32, sym_name = "terms2_2_2_buf0"} : memref<192xi32>
    %terms2_2_2_buf1 = aie.buffer(%tile_2_2) {address = 47616 : i32, sym_name = "terms2_2_2_buf1"} : memref<192xi32>
    %sums_2_2_buf0 = aie.buffer(%tile_2_2) {address = 48384 : i32, sym_name = "sums_2_2_buf0"} : memref<192xi32>
    %sums_2_2_buf1 = aie.buffer(%tile_2_2) {address = 49152 : i32, sym_name = "sums_2_2_buf1"} : memref<192xi32>
    %terms0_0_2_free0 = aie.lock(%tile_0_2, 0) {init = 2 : i32, sym_name = "terms0_0_2_free0"}
    %terms0_0_2_full1 = aie.lock(%tile_0_2, 1) {init = 0 : i32, sym_name = "terms0_0_2_full1"}
    %terms1_1_2_free0 = aie.lock(%tile_1_2, 0) {init = 2 : i32, sym_name = "terms1_1_2_free0"}
    %terms1_1_2_full1 = aie.lock(%tile_1_2, 1) {init = 0 : i32, sym_name = "terms1_1_2_full1"}
    %terms2_2_2_free0 = aie.lock(%tile_2_2, 0) {init = 2 : i32, sym_name = "terms2_2_2_free0"}
    %terms2_2_2_full1 = aie.lock(%tile_2_2, 1) {init = 0 : i32, sym_name = "terms2_2_2_full1"}
    %sums_2_2_free2 = aie.lock(%tile_2_2, 2) {init = 2 : i32, sym_name = "sums_2_2_free2"}
    %sums_2_2_full3 = aie.lock(%tile_2_2, 3) {init = 0 : i32, sym_name = "sums_2_2_full3"}
    %dma_0_2 = aie.mem(%tile_0_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%terms0_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%terms0_0_2_buf0 : memref<192xi32>, 0, 192)
      aie.use_lock(%terms0_0_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%terms0_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%terms0_0_2_buf1 : memref<192xi32>, 0, 192)
      aie.use_lock(%terms0_0_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      aie.end
    }
    %dma_1_2 = aie.mem(%tile_1_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%terms1_1_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%terms1_1_2_buf0 : memref<192xi32>, 0, 192)
      aie.use_lock(%terms1_1_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%terms1_1_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%terms1_1_2_buf1 : memref<192xi32>, 0, 192)
      aie.use_lock(%terms1_1_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      aie.end
    }
    %dma_2_2 = aie.mem(%tile_2_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%terms2_2_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%terms2_2_2_buf0 : memref<192xi32>, 0, 192)
      aie.use_lock(%terms2_2_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%terms2_2_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%terms2_2_2_buf1 : memref<192xi32>, 0, 192)
      aie.use_lock(%terms2_2_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(MM2S, 0, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%sums_2_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%sums_2_2_buf0 : memref<192xi32>, 0, 192)
      aie.use_lock(%sums_2_2_free2, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%sums_2_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%sums_2_2_buf1 : memref<192xi32>, 0, 192)
      aie.use_lock(%sums_2_2_free2, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      aie.end
    }
    func.func private @first(memref<192xi32>) attributes {link_with = "first.o"}
    func.func private @middle(memref<192xi32>) attributes {link_with = "first.o"}
    func.func private @last(memref<192xi32>, memref<192xi32>) attributes {link_with = "first.o"}
    %core_0_2 = aie.core(%tile_0_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c2_i32 = arith.constant 2 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1 = scf.for %2 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%3 = %c0_i32, %4 = %c0_i32) -> (i32, i32) {
        scf.for %5 = %3 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%terms0_0_2_full1, AcquireGreaterEqual, 1)
        }
        %6 = arith.cmpi slt, %3, %c1_i32 : i32
        %7 = arith.select %6, %c1_i32, %3 : i32
        %8 = arith.index_cast %4 : i32 to index
        %9 = scf.index_switch %8 -> memref<192xi32>
        case 0 { scf.yield %terms0_0_2_buf0 : memref<192xi32> }
        default { scf.yield %terms0_0_2_buf1 : memref<192xi32> }
        func.call @first(%9) : (memref<192xi32>) -> ()
        aie.use_lock(%terms0_0_2_free0, Release, 1)
        %10 = arith.subi %7, %c1_i32 : i32
        %11 = arith.addi %4, %c1_i32 : i32
        %12 = arith.cmpi slt, %11, %c2_i32 : i32
        %13 = arith.subi %11, %c2_i32 : i32
        %14 = arith.select %12, %11, %13 : i32
        scf.yield %10, %14 : i32, i32
      }
      aie.end
    } {stack_size = 48000 : i32} loc("first")
    %core_1_2 = aie.core(%tile_1_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c2_i32 = arith.constant 2 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1 = scf.for %2 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%3 = %c0_i32, %4 = %c0_i32) -> (i32, i32) {
        scf.for %5 = %3 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%terms1_1_2_full1, AcquireGreaterEqual, 1)
        }
        %6 = arith.cmpi slt, %3, %c1_i32 : i32
        %7 = arith.select %6, %c1_i32, %3 : i32
        %8 = arith.index_cast %4 : i32 to index
        %9 = scf.index_switch %8 -> memref<192xi32>
        case 0 { scf.yield %terms1_1_2_buf0 : memref<192xi32> }
        default { scf.yield %terms1_1_2_buf1 : memref<192xi32> }
        func.call @middle(%9) : (memref<192xi32>) -> ()
        aie.use_lock(%terms1_1_2_free0, Release, 1)
        %10 = arith.subi %7, %c1_i32 : i32
        %11 = arith.addi %4, %c1_i32 : i32
        %12 = arith.cmpi slt, %11, %c2_i32 : i32
        %13 = arith.subi %11, %c2_i32 : i32
        %14 = arith.select %12, %11, %13 : i32
        scf.yield %10, %14 : i32, i32
      }
      aie.end
    } {stack_size = 48000 : i32} loc("middle")
    %core_2_2 = aie.core(%tile_2_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c2_i32 = arith.constant 2 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3 = scf.for %4 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%5 = %c0_i32, %6 = %c0_i32, %7 = %c0_i32, %8 = %c0_i32) -> (i32, i32, i32, i32) {
        scf.for %9 = %5 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%terms2_2_2_full1, AcquireGreaterEqual, 1)
        }
        %10 = arith.cmpi slt, %5, %c1_i32 : i32
        %11 = arith.select %10, %c1_i32, %5 : i32
        %12 = arith.index_cast %7 : i32 to index
        %13 = scf.index_switch %12 -> memref<192xi32>
        case 0 { scf.yield %terms2_2_2_buf0 : memref<192xi32> }
        default { scf.yield %terms2_2_2_buf1 : memref<192xi32> }
        scf.for %14 = %6 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%sums_2_2_free2, AcquireGreaterEqual, 1)
        }
        %15 = arith.cmpi slt, %6, %c1_i32 : i32
        %16 = arith.select %15, %c1_i32, %6 : i32
        %17 = arith.index_cast %8 : i32 to index
        %18 = scf.index_switch %17 -> memref<192xi32>
        case 0 { scf.yield %sums_2_2_buf0 : memref<192xi32> }
        default { scf.yield %sums_2_2_buf1 : memref<192xi32> }
        func.call @last(%13, %18) : (memref<192xi32>, memref<192xi32>) -> ()
        aie.use_lock(%terms2_2_2_free0, Release, 1)
        %19 = arith.subi %11, %c1_i32 : i32
        %20 = arith.addi %7, %c1_i32 : i32
        %21 = arith.cmpi slt, %20, %c2_i32 : i32
        %22 = arith.subi %20, %c2_i32 : i32
        %23 = arith.select %21, %20, %22 : i32
        aie.use_lock(%sums_2_2_full3, Release, 1)
        %24 = arith.subi %16, %c1_i32 : i32
        %25 = arith.addi %8, %c1_i32 : i32
        %26 = arith.cmpi slt, %25, %c2_i32 : i32
        %27 = arith.subi %25, %c2_i32 : i32
        %28 = arith.select %26, %25, %27 : i32
        scf.yield %19, %24, %23, %28 : i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 46848 : i32} loc("last")
    aie.runtime_sequence @"main"(%arg0 : memref<3456xi32>, %arg1 : memref<1152xi32>) {
      %task0 = aiex.dma_configure_task_for @"terms0_0_fill0" {
        aie.dma_bd(%arg0 : memref<3456xi32>, 0, 1152) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task0)
      %task1 = aiex.dma_configure_task_for @"terms1_1_fill0" {
        aie.dma_bd(%arg0 : memref<3456xi32>, 1152, 1152) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task1)
      %task2 = aiex.dma_configure_task_for @"terms2_2_fill0" {
        aie.dma_bd(%arg0 : memref<3456xi32>, 2304, 1152) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task2)
      %task3 = aiex.dma_configure_task_for @"sums_2_drain0" {
        aie.dma_bd(%arg1 : memref<1152xi32>, 0, 1152) {bd_id = 0 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task3)
      aiex.dma_await_task(%task3)
    }
  }
}
