module {
  aie.device(npu2) {
    %shim_0_0 = aie.tile(0, 0)
    %tile_0_2 = aie.tile(0, 2) {allocation_scheme = "basic-sequential"}
    aie.flow(%shim_0_0, DMA : 0, %tile_0_2, DMA : 0)
    aie.flow(%tile_0_2, DMA : 0, %shim_0_0, DMA : 0)
    aie.shim_dma_allocation @"source_0_fill0"(%shim_0_0, MM2S, 0)
    aie.shim_dma_allocation @"sink_0_drain0"(%shim_0_0, S2MM, 0)
    %source_0_2_buf0 = aie.buffer(%tile_0_2) {address = 31744 : i32, sym_name = "source_0_2_buf0"} : memref<256xi32>
    %source_0_2_buf1 = aie.buffer(%tile_0_2) {address = 32768 : i32, sym_name = "source_0_2_buf1"} : memref<256xi32>
    %sink_0_2_buf0 = aie.buffer(%tile_0_2) {address = 33792 : i32, sym_name = "sink_0_2_buf0"} : memref<256xi32>
    %sink_0_2_buf1 = aie.buffer(%tile_0_2) {address = 34816 : i32, sym_name = "sink_0_2_buf1"} : memref<256xi32>
    %source_0_2_free0 = aie.lock(%tile_0_2, 0) {init = 2 : i32, sym_name = "source_0_2_free0"}
    %source_0_2_full1 = aie.lock(%tile_0_2, 1) {init = 0 : i32, sym_name = "source_0_2_full1"}
    %sink_0_2_free2 = aie.lock(%tile_0_2, 2) {init = 2 : i32, sym_name = "sink_0_2_free2"}
    %sink_0_2_full3 = aie.lock(%tile_0_2, 3) {init = 0 : i32, sym_name = "sink_0_2_full3"}
    %dma_0_2 = aie.mem(%tile_0_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%source_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_0_2_buf0 : memref<256xi32>, 0, 256)
      aie.use_lock(%source_0_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%source_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_0_2_buf1 : memref<256xi32>, 0, 256)
      aie.use_lock(%source_0_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(MM2S, 0, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%sink_0_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_0_2_buf0 : memref<256xi32>, 0, 256)
      aie.use_lock(%sink_0_2_free2, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%sink_0_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_0_2_buf1 : memref<256xi32>, 0, 256)
      aie.use_lock(%sink_0_2_free2, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      aie.end
    }
    %core_0_2 = aie.core(%tile_0_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c256_i32 = arith.constant 256 : i32
      %c2_i32 = arith.constant 2 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3 = scf.for %4 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%5 = %c0_i32, %6 = %c0_i32, %7 = %c0_i32, %8 = %c0_i32) -> (i32, i32, i32, i32) {
        scf.for %9 = %5 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%source_0_2_full1, AcquireGreaterEqual, 1)
        }
        %10 = arith.cmpi slt, %5, %c1_i32 : i32
        %11 = arith.select %10, %c1_i32, %5 : i32
        %12 = arith.index_cast %7 : i32 to index
        %13 = scf.index_switch %12 -> memref<256xi32>
        case 0 { scf.yield %source_0_2_buf0 : memref<256xi32> }
        default { scf.yield %source_0_2_buf1 : memref<256xi32> }
        scf.for %14 = %6 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%sink_0_2_free2, AcquireGreaterEqual, 1)
        }
        %15 = arith.cmpi slt, %6, %c1_i32 : i32
        %16 = arith.select %15, %c1_i32, %6 : i32
        %17 = arith.index_cast %8 : i32 to index
        %18 = scf.index_switch %17 -> memref<256xi32>
        case 0 { scf.yield %sink_0_2_buf0 : memref<256xi32> }
        default { scf.yield %sink_0_2_buf1 : memref<256xi32> }
        scf.for %19 = %c0_i32 to %c256_i32 step %c1_i32 : i32 {
          %20 = arith.index_cast %19 : i32 to index
          %21 = memref.load %13[%20] : memref<256xi32>
          %22 = arith.index_cast %19 : i32 to index
          memref.store %21, %18[%22] : memref<256xi32>
        }
        aie.use_lock(%source_0_2_free0, Release, 1)
        %23 = arith.subi %11, %c1_i32 : i32
        %24 = arith.addi %7, %c1_i32 : i32
        %25 = arith.cmpi slt, %24, %c2_i32 : i32
        %26 = arith.subi %24, %c2_i32 : i32
        %27 = arith.select %25, %24, %26 : i32
        aie.use_lock(%sink_0_2_full3, Release, 1)
        %28 = arith.subi %16, %c1_i32 : i32
        %29 = arith.addi %8, %c1_i32 : i32
        %30 = arith.cmpi slt, %29, %c2_i32 : i32
        %31 = arith.subi %29, %c2_i32 : i32
        %32 = arith.select %30, %29, %31 : i32
        scf.yield %23, %28, %27, %32 : i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 31744 : i32} loc("copy")
    aie.runtime_sequence @"main"(%arg0 : memref<1024xi32>, %arg1 : memref<1024xi32>) {
      %task0 = aiex.dma_configure_task_for @"source_0_fill0" {
        aie.dma_bd(%arg0 : memref<1024xi32>, 0, 1024) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task0)
      %task1 = aiex.dma_configure_task_for @"sink_0_drain0" {
        aie.dma_bd(%arg1 : memref<1024xi32>, 0, 1024) {bd_id = 0 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task1)
      aiex.dma_await_task(%task1)
    }
  }
}
