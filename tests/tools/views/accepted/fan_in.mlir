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
    aie.packet_flow(0) {
      aie.packet_source<%tile_0_2, DMA : 0>
      aie.packet_dest<%shim_0_0, DMA : 0>
    }
    aie.packet_flow(1) {
      aie.packet_source<%tile_1_2, DMA : 0>
      aie.packet_dest<%shim_0_0, DMA : 0>
    }
    aie.packet_flow(2) {
      aie.packet_source<%tile_2_2, DMA : 0>
      aie.packet_dest<%shim_0_0, DMA : 0>
    }
    aie.packet_flow(3) {
      aie.packet_source<%tile_3_2, DMA : 0>
      aie.packet_dest<%shim_0_0, DMA : 0>
    }
    aie.shim_dma_allocation @"rows0_0_fill0"(%shim_0_0, MM2S, 0)
    aie.shim_dma_allocation @"rows1_1_fill0"(%shim_1_0, MM2S, 0)
    aie.shim_dma_allocation @"rows2_2_fill0"(%shim_2_0, MM2S, 0)
    aie.shim_dma_allocation @"rows3_3_fill0"(%shim_3_0, MM2S, 0)
    aie.shim_dma_allocation @"results_0_drain0"(%shim_0_0, S2MM, 0)
    %rows0_0_2_buf0 = aie.buffer(%tile_0_2) {address = 32512 : i32, sym_name = "rows0_0_2_buf0"} : memref<64xi32>
    %rows0_0_2_buf1 = aie.buffer(%tile_0_2) {address = 32768 : i32, sym_name = "rows0_0_2_buf1"} : memref<64xi32>
    %results_0_2_buf0 = aie.buffer(%tile_0_2) {address = 33024 : i32, sym_name = "results_0_2_buf0"} : memref<2xi32>
    %results_0_2_buf1 = aie.buffer(%tile_0_2) {address = 33088 : i32, sym_name = "results_0_2_buf1"} : memref<2xi32>
    %rows1_1_2_buf0 = aie.buffer(%tile_1_2) {address = 32512 : i32, sym_name = "rows1_1_2_buf0"} : memref<64xi32>
    %rows1_1_2_buf1 = aie.buffer(%tile_1_2) {address = 32768 : i32, sym_name = "rows1_1_2_buf1"} : memref<64xi32>
    %results_1_2_buf0 = aie.buffer(%tile_1_2) {address = 33024 : i32, sym_name = "results_1_2_buf0"} : memref<2xi32>
    %results_1_2_buf1 = aie.buffer(%tile_1_2) {address = 33088 : i32, sym_name = "results_1_2_buf1"} : memref<2xi32>
    %rows2_2_2_buf0 = aie.buffer(%tile_2_2) {address = 32512 : i32, sym_name = "rows2_2_2_buf0"} : memref<64xi32>
    %rows2_2_2_buf1 = aie.buffer(%tile_2_2) {address = 32768 : i32, sym_name = "rows2_2_2_buf1"} : memref<64xi32>
    %results_2_2_buf0 = aie.buffer(%tile_2_2) {address = 33024 : i32, sym_name = "results_2_2_buf0"} : memref<2xi32>
    %results_2_2_buf1 = aie.buffer(%tile_2_2) {address = 33088 : i32, sym_name = "results_2_2_buf1"} : memref<2xi32>
    %rows3_3_2_buf0 = aie.buffer(%tile_3_2) {address = 32512 : i32, sym_name = "rows3_3_2_buf0"} : memref<64xi32>
    %rows3_3_2_buf1 = aie.buffer(%tile_3_2) {address = 32768 : i32, sym_name = "rows3_3_2_buf1"} : memref<64xi32>
    %results_3_2_buf0 = aie.buffer(%tile_3_2) {address = 33024 : i32, sym_name = "results_3_2_buf0"} : memref<2xi32>
    %results_3_2_buf1 = aie.buffer(%tile_3_2) {address = 33088 : i32, sym_name = "results_3_2_buf1"} : memref<2xi32>
    %rows0_0_2_free0 = aie.lock(%tile_0_2, 0) {init = 2 : i32, sym_name = "rows0_0_2_free0"}
    %rows0_0_2_full1 = aie.lock(%tile_0_2, 1) {init = 0 : i32, sym_name = "rows0_0_2_full1"}
    %results_0_2_free2 = aie.lock(%tile_0_2, 2) {init = 2 : i32, sym_name = "results_0_2_free2"}
    %results_0_2_full3 = aie.lock(%tile_0_2, 3) {init = 0 : i32, sym_name = "results_0_2_full3"}
    %rows1_1_2_free0 = aie.lock(%tile_1_2, 0) {init = 2 : i32, sym_name = "rows1_1_2_free0"}
    %rows1_1_2_full1 = aie.lock(%tile_1_2, 1) {init = 0 : i32, sym_name = "rows1_1_2_full1"}
    %results_1_2_free2 = aie.lock(%tile_1_2, 2) {init = 2 : i32, sym_name = "results_1_2_free2"}
    %results_1_2_full3 = aie.lock(%tile_1_2, 3) {init = 0 : i32, sym_name = "results_1_2_full3"}
    %rows2_2_2_free0 = aie.lock(%tile_2_2, 0) {init = 2 : i32, sym_name = "rows2_2_2_free0"}
    %rows2_2_2_full1 = aie.lock(%tile_2_2, 1) {init = 0 : i32, sym_name = "rows2_2_2_full1"}
    %results_2_2_free2 = aie.lock(%tile_2_2, 2) {init = 2 : i32, sym_name = "results_2_2_free2"}
    %results_2_2_full3 = aie.lock(%tile_2_2, 3) {init = 0 : i32, sym_name = "results_2_2_full3"}
    %rows3_3_2_free0 = aie.lock(%tile_3_2, 0) {init = 2 : i32, sym_name = "rows3_3_2_free0"}
    %rows3_3_2_full1 = aie.lock(%tile_3_2, 1) {init = 0 : i32, sym_name = "rows3_3_2_full1"}
    %results_3_2_free2 = aie.lock(%tile_3_2, 2) {init = 2 : i32, sym_name = "results_3_2_free2"}
    %results_3_2_full3 = aie.lock(%tile_3_2, 3) {init = 0 : i32, sym_name = "results_3_2_full3"}
    %dma_0_2 = aie.mem(%tile_0_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%rows0_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%rows0_0_2_buf0 : memref<64xi32>, 0, 64)
      aie.use_lock(%rows0_0_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%rows0_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%rows0_0_2_buf1 : memref<64xi32>, 0, 64)
      aie.use_lock(%rows0_0_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(MM2S, 0, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%results_0_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%results_0_2_buf0 : memref<2xi32>, 0, 2) {packet = #aie.packet_info<pkt_type = 0, pkt_id = 0>}
      aie.use_lock(%results_0_2_free2, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%results_0_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%results_0_2_buf1 : memref<2xi32>, 0, 2) {packet = #aie.packet_info<pkt_type = 0, pkt_id = 0>}
      aie.use_lock(%results_0_2_free2, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      aie.end
    }
    %dma_1_2 = aie.mem(%tile_1_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%rows1_1_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%rows1_1_2_buf0 : memref<64xi32>, 0, 64)
      aie.use_lock(%rows1_1_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%rows1_1_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%rows1_1_2_buf1 : memref<64xi32>, 0, 64)
      aie.use_lock(%rows1_1_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(MM2S, 0, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%results_1_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%results_1_2_buf0 : memref<2xi32>, 0, 2) {packet = #aie.packet_info<pkt_type = 0, pkt_id = 1>}
      aie.use_lock(%results_1_2_free2, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%results_1_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%results_1_2_buf1 : memref<2xi32>, 0, 2) {packet = #aie.packet_info<pkt_type = 0, pkt_id = 1>}
      aie.use_lock(%results_1_2_free2, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      aie.end
    }
    %dma_2_2 = aie.mem(%tile_2_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%rows2_2_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%rows2_2_2_buf0 : memref<64xi32>, 0, 64)
      aie.use_lock(%rows2_2_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%rows2_2_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%rows2_2_2_buf1 : memref<64xi32>, 0, 64)
      aie.use_lock(%rows2_2_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(MM2S, 0, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%results_2_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%results_2_2_buf0 : memref<2xi32>, 0, 2) {packet = #aie.packet_info<pkt_type = 0, pkt_id = 2>}
      aie.use_lock(%results_2_2_free2, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%results_2_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%results_2_2_buf1 : memref<2xi32>, 0, 2) {packet = #aie.packet_info<pkt_type = 0, pkt_id = 2>}
      aie.use_lock(%results_2_2_free2, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      aie.end
    }
    %dma_3_2 = aie.mem(%tile_3_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%rows3_3_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%rows3_3_2_buf0 : memref<64xi32>, 0, 64)
      aie.use_lock(%rows3_3_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%rows3_3_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%rows3_3_2_buf1 : memref<64xi32>, 0, 64)
      aie.use_lock(%rows3_3_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(MM2S, 0, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%results_3_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%results_3_2_buf0 : memref<2xi32>, 0, 2) {packet = #aie.packet_info<pkt_type = 0, pkt_id = 3>}
      aie.use_lock(%results_3_2_free2, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%results_3_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%results_3_2_buf1 : memref<2xi32>, 0, 2) {packet = #aie.packet_info<pkt_type = 0, pkt_id = 3>}
      aie.use_lock(%results_3_2_free2, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      aie.end
    }
    %core_0_2 = aie.core(%tile_0_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c2_i32 = arith.constant 2 : i32
      %c64_i32 = arith.constant 64 : i32
      %c8_i32 = arith.constant 8 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3 = scf.for %4 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%5 = %c0_i32, %6 = %c0_i32, %7 = %c0_i32, %8 = %c0_i32) -> (i32, i32, i32, i32) {
        %9, %10, %11, %12 = scf.for %13 = %c0_i32 to %c8_i32 step %c1_i32 iter_args(%14 = %5, %15 = %6, %16 = %7, %17 = %8) -> (i32, i32, i32, i32) : i32 {
          scf.for %18 = %14 to %c1_i32 step %c1_i32 : i32 {
            aie.use_lock(%rows0_0_2_full1, AcquireGreaterEqual, 1)
          }
          %19 = arith.cmpi slt, %14, %c1_i32 : i32
          %20 = arith.select %19, %c1_i32, %14 : i32
          %21 = arith.index_cast %16 : i32 to index
          %22 = scf.index_switch %21 -> memref<64xi32>
          case 0 { scf.yield %rows0_0_2_buf0 : memref<64xi32> }
          default { scf.yield %rows0_0_2_buf1 : memref<64xi32> }
          %23 = scf.for %24 = %c0_i32 to %c64_i32 step %c1_i32 iter_args(%25 = %c0_i32) -> (i32) : i32 {
            %26 = arith.index_cast %24 : i32 to index
            %27 = memref.load %22[%26] : memref<64xi32>
            %28 = arith.addi %27, %25 : i32
            scf.yield %28 : i32
          }
          aie.use_lock(%rows0_0_2_free0, Release, 1)
          %29 = arith.subi %20, %c1_i32 : i32
          %30 = arith.addi %16, %c1_i32 : i32
          %31 = arith.cmpi slt, %30, %c2_i32 : i32
          %32 = arith.subi %30, %c2_i32 : i32
          %33 = arith.select %31, %30, %32 : i32
          scf.for %34 = %15 to %c1_i32 step %c1_i32 : i32 {
            aie.use_lock(%results_0_2_free2, AcquireGreaterEqual, 1)
          }
          %35 = arith.cmpi slt, %15, %c1_i32 : i32
          %36 = arith.select %35, %c1_i32, %15 : i32
          %37 = arith.addi %13, %c0_i32 : i32
          %38 = arith.index_cast %17 : i32 to index
          %39 = scf.index_switch %38 -> memref<2xi32>
          case 0 { scf.yield %results_0_2_buf0 : memref<2xi32> }
          default { scf.yield %results_0_2_buf1 : memref<2xi32> }
          %40 = arith.index_cast %c0_i32 : i32 to index
          memref.store %37, %39[%40] : memref<2xi32>
          %41 = arith.index_cast %c1_i32 : i32 to index
          memref.store %23, %39[%41] : memref<2xi32>
          aie.use_lock(%results_0_2_full3, Release, 1)
          %42 = arith.subi %36, %c1_i32 : i32
          %43 = arith.addi %17, %c1_i32 : i32
          %44 = arith.cmpi slt, %43, %c2_i32 : i32
          %45 = arith.subi %43, %c2_i32 : i32
          %46 = arith.select %44, %43, %45 : i32
          scf.yield %29, %42, %33, %46 : i32, i32, i32, i32
        }
        scf.yield %9, %10, %11, %12 : i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 32512 : i32} loc("sum0")
    %core_1_2 = aie.core(%tile_1_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c2_i32 = arith.constant 2 : i32
      %c64_i32 = arith.constant 64 : i32
      %c8_i32 = arith.constant 8 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3 = scf.for %4 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%5 = %c0_i32, %6 = %c0_i32, %7 = %c0_i32, %8 = %c0_i32) -> (i32, i32, i32, i32) {
        %9, %10, %11, %12 = scf.for %13 = %c0_i32 to %c8_i32 step %c1_i32 iter_args(%14 = %5, %15 = %6, %16 = %7, %17 = %8) -> (i32, i32, i32, i32) : i32 {
          scf.for %18 = %14 to %c1_i32 step %c1_i32 : i32 {
            aie.use_lock(%rows1_1_2_full1, AcquireGreaterEqual, 1)
          }
          %19 = arith.cmpi slt, %14, %c1_i32 : i32
          %20 = arith.select %19, %c1_i32, %14 : i32
          %21 = arith.index_cast %16 : i32 to index
          %22 = scf.index_switch %21 -> memref<64xi32>
          case 0 { scf.yield %rows1_1_2_buf0 : memref<64xi32> }
          default { scf.yield %rows1_1_2_buf1 : memref<64xi32> }
          %23 = scf.for %24 = %c0_i32 to %c64_i32 step %c1_i32 iter_args(%25 = %c0_i32) -> (i32) : i32 {
            %26 = arith.index_cast %24 : i32 to index
            %27 = memref.load %22[%26] : memref<64xi32>
            %28 = arith.addi %27, %25 : i32
            scf.yield %28 : i32
          }
          aie.use_lock(%rows1_1_2_free0, Release, 1)
          %29 = arith.subi %20, %c1_i32 : i32
          %30 = arith.addi %16, %c1_i32 : i32
          %31 = arith.cmpi slt, %30, %c2_i32 : i32
          %32 = arith.subi %30, %c2_i32 : i32
          %33 = arith.select %31, %30, %32 : i32
          scf.for %34 = %15 to %c1_i32 step %c1_i32 : i32 {
            aie.use_lock(%results_1_2_free2, AcquireGreaterEqual, 1)
          }
          %35 = arith.cmpi slt, %15, %c1_i32 : i32
          %36 = arith.select %35, %c1_i32, %15 : i32
          %37 = arith.addi %c8_i32, %13 : i32
          %38 = arith.index_cast %17 : i32 to index
          %39 = scf.index_switch %38 -> memref<2xi32>
          case 0 { scf.yield %results_1_2_buf0 : memref<2xi32> }
          default { scf.yield %results_1_2_buf1 : memref<2xi32> }
          %40 = arith.index_cast %c0_i32 : i32 to index
          memref.store %37, %39[%40] : memref<2xi32>
          %41 = arith.index_cast %c1_i32 : i32 to index
          memref.store %23, %39[%41] : memref<2xi32>
          aie.use_lock(%results_1_2_full3, Release, 1)
          %42 = arith.subi %36, %c1_i32 : i32
          %43 = arith.addi %17, %c1_i32 : i32
          %44 = arith.cmpi slt, %43, %c2_i32 : i32
          %45 = arith.subi %43, %c2_i32 : i32
          %46 = arith.select %44, %43, %45 : i32
          scf.yield %29, %42, %33, %46 : i32, i32, i32, i32
        }
        scf.yield %9, %10, %11, %12 : i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 32512 : i32} loc("sum1")
    %core_2_2 = aie.core(%tile_2_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c16_i32 = arith.constant 16 : i32
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c2_i32 = arith.constant 2 : i32
      %c64_i32 = arith.constant 64 : i32
      %c8_i32 = arith.constant 8 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3 = scf.for %4 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%5 = %c0_i32, %6 = %c0_i32, %7 = %c0_i32, %8 = %c0_i32) -> (i32, i32, i32, i32) {
        %9, %10, %11, %12 = scf.for %13 = %c0_i32 to %c8_i32 step %c1_i32 iter_args(%14 = %5, %15 = %6, %16 = %7, %17 = %8) -> (i32, i32, i32, i32) : i32 {
          scf.for %18 = %14 to %c1_i32 step %c1_i32 : i32 {
            aie.use_lock(%rows2_2_2_full1, AcquireGreaterEqual, 1)
          }
          %19 = arith.cmpi slt, %14, %c1_i32 : i32
          %20 = arith.select %19, %c1_i32, %14 : i32
          %21 = arith.index_cast %16 : i32 to index
          %22 = scf.index_switch %21 -> memref<64xi32>
          case 0 { scf.yield %rows2_2_2_buf0 : memref<64xi32> }
          default { scf.yield %rows2_2_2_buf1 : memref<64xi32> }
          %23 = scf.for %24 = %c0_i32 to %c64_i32 step %c1_i32 iter_args(%25 = %c0_i32) -> (i32) : i32 {
            %26 = arith.index_cast %24 : i32 to index
            %27 = memref.load %22[%26] : memref<64xi32>
            %28 = arith.addi %27, %25 : i32
            scf.yield %28 : i32
          }
          aie.use_lock(%rows2_2_2_free0, Release, 1)
          %29 = arith.subi %20, %c1_i32 : i32
          %30 = arith.addi %16, %c1_i32 : i32
          %31 = arith.cmpi slt, %30, %c2_i32 : i32
          %32 = arith.subi %30, %c2_i32 : i32
          %33 = arith.select %31, %30, %32 : i32
          scf.for %34 = %15 to %c1_i32 step %c1_i32 : i32 {
            aie.use_lock(%results_2_2_free2, AcquireGreaterEqual, 1)
          }
          %35 = arith.cmpi slt, %15, %c1_i32 : i32
          %36 = arith.select %35, %c1_i32, %15 : i32
          %37 = arith.addi %13, %c16_i32 : i32
          %38 = arith.index_cast %17 : i32 to index
          %39 = scf.index_switch %38 -> memref<2xi32>
          case 0 { scf.yield %results_2_2_buf0 : memref<2xi32> }
          default { scf.yield %results_2_2_buf1 : memref<2xi32> }
          %40 = arith.index_cast %c0_i32 : i32 to index
          memref.store %37, %39[%40] : memref<2xi32>
          %41 = arith.index_cast %c1_i32 : i32 to index
          memref.store %23, %39[%41] : memref<2xi32>
          aie.use_lock(%results_2_2_full3, Release, 1)
          %42 = arith.subi %36, %c1_i32 : i32
          %43 = arith.addi %17, %c1_i32 : i32
          %44 = arith.cmpi slt, %43, %c2_i32 : i32
          %45 = arith.subi %43, %c2_i32 : i32
          %46 = arith.select %44, %43, %45 : i32
          scf.yield %29, %42, %33, %46 : i32, i32, i32, i32
        }
        scf.yield %9, %10, %11, %12 : i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 32512 : i32} loc("sum2")
    %core_3_2 = aie.core(%tile_3_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c24_i32 = arith.constant 24 : i32
      %c2_i32 = arith.constant 2 : i32
      %c64_i32 = arith.constant 64 : i32
      %c8_i32 = arith.constant 8 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3 = scf.for %4 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%5 = %c0_i32, %6 = %c0_i32, %7 = %c0_i32, %8 = %c0_i32) -> (i32, i32, i32, i32) {
        %9, %10, %11, %12 = scf.for %13 = %c0_i32 to %c8_i32 step %c1_i32 iter_args(%14 = %5, %15 = %6, %16 = %7, %17 = %8) -> (i32, i32, i32, i32) : i32 {
          scf.for %18 = %14 to %c1_i32 step %c1_i32 : i32 {
            aie.use_lock(%rows3_3_2_full1, AcquireGreaterEqual, 1)
          }
          %19 = arith.cmpi slt, %14, %c1_i32 : i32
          %20 = arith.select %19, %c1_i32, %14 : i32
          %21 = arith.index_cast %16 : i32 to index
          %22 = scf.index_switch %21 -> memref<64xi32>
          case 0 { scf.yield %rows3_3_2_buf0 : memref<64xi32> }
          default { scf.yield %rows3_3_2_buf1 : memref<64xi32> }
          %23 = scf.for %24 = %c0_i32 to %c64_i32 step %c1_i32 iter_args(%25 = %c0_i32) -> (i32) : i32 {
            %26 = arith.index_cast %24 : i32 to index
            %27 = memref.load %22[%26] : memref<64xi32>
            %28 = arith.addi %27, %25 : i32
            scf.yield %28 : i32
          }
          aie.use_lock(%rows3_3_2_free0, Release, 1)
          %29 = arith.subi %20, %c1_i32 : i32
          %30 = arith.addi %16, %c1_i32 : i32
          %31 = arith.cmpi slt, %30, %c2_i32 : i32
          %32 = arith.subi %30, %c2_i32 : i32
          %33 = arith.select %31, %30, %32 : i32
          scf.for %34 = %15 to %c1_i32 step %c1_i32 : i32 {
            aie.use_lock(%results_3_2_free2, AcquireGreaterEqual, 1)
          }
          %35 = arith.cmpi slt, %15, %c1_i32 : i32
          %36 = arith.select %35, %c1_i32, %15 : i32
          %37 = arith.addi %13, %c24_i32 : i32
          %38 = arith.index_cast %17 : i32 to index
          %39 = scf.index_switch %38 -> memref<2xi32>
          case 0 { scf.yield %results_3_2_buf0 : memref<2xi32> }
          default { scf.yield %results_3_2_buf1 : memref<2xi32> }
          %40 = arith.index_cast %c0_i32 : i32 to index
          memref.store %37, %39[%40] : memref<2xi32>
          %41 = arith.index_cast %c1_i32 : i32 to index
          memref.store %23, %39[%41] : memref<2xi32>
          aie.use_lock(%results_3_2_full3, Release, 1)
          %42 = arith.subi %36, %c1_i32 : i32
          %43 = arith.addi %17, %c1_i32 : i32
          %44 = arith.cmpi slt, %43, %c2_i32 : i32
          %45 = arith.subi %43, %c2_i32 : i32
          %46 = arith.select %44, %43, %45 : i32
          scf.yield %29, %42, %33, %46 : i32, i32, i32, i32
        }
        scf.yield %9, %10, %11, %12 : i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 32512 : i32} loc("sum3")
    aie.runtime_sequence @"main"(%arg0 : memref<2048xi32>, %arg1 : memref<64xi32>) {
      %task0 = aiex.dma_configure_task_for @"rows0_0_fill0" {
        aie.dma_bd(%arg0 : memref<2048xi32>, 0, 512) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task0)
      %task1 = aiex.dma_configure_task_for @"rows1_1_fill0" {
        aie.dma_bd(%arg0 : memref<2048xi32>, 512, 512) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task1)
      %task2 = aiex.dma_configure_task_for @"rows2_2_fill0" {
        aie.dma_bd(%arg0 : memref<2048xi32>, 1024, 512) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task2)
      %task3 = aiex.dma_configure_task_for @"rows3_3_fill0" {
        aie.dma_bd(%arg0 : memref<2048xi32>, 1536, 512) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task3)
      %task4 = aiex.dma_configure_task_for @"results_0_drain0" {
        aie.dma_bd(%arg1 : memref<64xi32>, 0, 64) {bd_id = 0 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task4)
      aiex.dma_await_task(%task4)
    }
  }
}
