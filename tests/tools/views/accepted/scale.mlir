module {
  aie.device(npu2) {
    %shim_0_0 = aie.tile(0, 0)
    %tile_0_2 = aie.tile(0, 2) {allocation_scheme = "basic-sequential"}
    aie.flow(%shim_0_0, DMA : 0, %tile_0_2, DMA : 0)
    aie.flow(%shim_0_0, DMA : 1, %tile_0_2, DMA : 1)
    aie.flow(%tile_0_2, DMA : 0, %shim_0_0, DMA : 0)
    aie.shim_dma_allocation @"source_0_fill0"(%shim_0_0, MM2S, 0)
    aie.shim_dma_allocation @"factors_0_fill1"(%shim_0_0, MM2S, 1)
    aie.shim_dma_allocation @"sink_0_drain0"(%shim_0_0, S2MM, 0)
    %source_0_2_buf0 = aie.buffer(%tile_0_2) {address = 47488 : i32, sym_name = "source_0_2_buf0"} : memref<256xbf16>
    %source_0_2_buf1 = aie.buffer(%tile_0_2) {address = 48000 : i32, sym_name = "source_0_2_buf1"} : memref<256xbf16>
    %sink_0_2_buf0 = aie.buffer(%tile_0_2) {address = 48512 : i32, sym_name = "sink_0_2_buf0"} : memref<256xbf16>
    %sink_0_2_buf1 = aie.buffer(%tile_0_2) {address = 49024 : i32, sym_name = "sink_0_2_buf1"} : memref<256xbf16>
    %factors_0_2_buf0 = aie.buffer(%tile_0_2) {address = 49536 : i32, sym_name = "factors_0_2_buf0"} : memref<1xi32>
    %source_0_2_free0 = aie.lock(%tile_0_2, 0) {init = 2 : i32, sym_name = "source_0_2_free0"}
    %source_0_2_full1 = aie.lock(%tile_0_2, 1) {init = 0 : i32, sym_name = "source_0_2_full1"}
    %sink_0_2_free2 = aie.lock(%tile_0_2, 2) {init = 2 : i32, sym_name = "sink_0_2_free2"}
    %sink_0_2_full3 = aie.lock(%tile_0_2, 3) {init = 0 : i32, sym_name = "sink_0_2_full3"}
    %factors_0_2_free4 = aie.lock(%tile_0_2, 4) {init = 1 : i32, sym_name = "factors_0_2_free4"}
    %factors_0_2_full5 = aie.lock(%tile_0_2, 5) {init = 0 : i32, sym_name = "factors_0_2_full5"}
    %dma_0_2 = aie.mem(%tile_0_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%source_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_0_2_buf0 : memref<256xbf16>, 0, 256)
      aie.use_lock(%source_0_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%source_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_0_2_buf1 : memref<256xbf16>, 0, 256)
      aie.use_lock(%source_0_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(MM2S, 0, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%sink_0_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_0_2_buf0 : memref<256xbf16>, 0, 256)
      aie.use_lock(%sink_0_2_free2, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%sink_0_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_0_2_buf1 : memref<256xbf16>, 0, 256)
      aie.use_lock(%sink_0_2_free2, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      %ch2 = aie.dma_start(S2MM, 1, ^ch2_0, ^next2)
    ^ch2_0:
      aie.use_lock(%factors_0_2_free4, AcquireGreaterEqual, 1)
      aie.dma_bd(%factors_0_2_buf0 : memref<1xi32>, 0, 1)
      aie.use_lock(%factors_0_2_full5, Release, 1)
      aie.next_bd ^ch2_0
    ^next2:
      aie.end
    }
    func.func private @times_integer(memref<256xbf16>, memref<256xbf16>, memref<1xi32>, i32) attributes {link_with = "times_integer.o"}
    %core_0_2 = aie.core(%tile_0_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c256_i32 = arith.constant 256 : i32
      %c2_i32 = arith.constant 2 : i32
      %c4_i32 = arith.constant 4 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3, %4, %5 = scf.for %6 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%7 = %c0_i32, %8 = %c0_i32, %9 = %c0_i32, %10 = %c0_i32, %11 = %c0_i32, %12 = %c0_i32) -> (i32, i32, i32, i32, i32, i32) {
        scf.for %13 = %8 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%factors_0_2_full5, AcquireGreaterEqual, 1)
        }
        %14 = arith.cmpi slt, %8, %c1_i32 : i32
        %15 = arith.select %14, %c1_i32, %8 : i32
        %16, %17, %18, %19 = scf.for %20 = %c0_i32 to %c4_i32 step %c1_i32 iter_args(%21 = %7, %22 = %9, %23 = %10, %24 = %12) -> (i32, i32, i32, i32) : i32 {
          scf.for %25 = %21 to %c1_i32 step %c1_i32 : i32 {
            aie.use_lock(%source_0_2_full1, AcquireGreaterEqual, 1)
          }
          %26 = arith.cmpi slt, %21, %c1_i32 : i32
          %27 = arith.select %26, %c1_i32, %21 : i32
          %28 = arith.index_cast %23 : i32 to index
          %29 = scf.index_switch %28 -> memref<256xbf16>
          case 0 { scf.yield %source_0_2_buf0 : memref<256xbf16> }
          default { scf.yield %source_0_2_buf1 : memref<256xbf16> }
          scf.for %30 = %22 to %c1_i32 step %c1_i32 : i32 {
            aie.use_lock(%sink_0_2_free2, AcquireGreaterEqual, 1)
          }
          %31 = arith.cmpi slt, %22, %c1_i32 : i32
          %32 = arith.select %31, %c1_i32, %22 : i32
          %33 = arith.index_cast %24 : i32 to index
          %34 = scf.index_switch %33 -> memref<256xbf16>
          case 0 { scf.yield %sink_0_2_buf0 : memref<256xbf16> }
          default { scf.yield %sink_0_2_buf1 : memref<256xbf16> }
          func.call @times_integer(%29, %34, %factors_0_2_buf0, %c256_i32) : (memref<256xbf16>, memref<256xbf16>, memref<1xi32>, i32) -> ()
          aie.use_lock(%source_0_2_free0, Release, 1)
          %35 = arith.subi %27, %c1_i32 : i32
          %36 = arith.addi %23, %c1_i32 : i32
          %37 = arith.cmpi slt, %36, %c2_i32 : i32
          %38 = arith.subi %36, %c2_i32 : i32
          %39 = arith.select %37, %36, %38 : i32
          aie.use_lock(%sink_0_2_full3, Release, 1)
          %40 = arith.subi %32, %c1_i32 : i32
          %41 = arith.addi %24, %c1_i32 : i32
          %42 = arith.cmpi slt, %41, %c2_i32 : i32
          %43 = arith.subi %41, %c2_i32 : i32
          %44 = arith.select %42, %41, %43 : i32
          scf.yield %35, %40, %39, %44 : i32, i32, i32, i32
        }
        aie.use_lock(%factors_0_2_free4, Release, 1)
        %45 = arith.subi %15, %c1_i32 : i32
        scf.yield %16, %45, %17, %18, %11, %19 : i32, i32, i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 47488 : i32} loc("scale")
    aie.runtime_sequence @"main"(%arg0 : memref<512xi32>, %arg1 : memref<1xi32>, %arg2 : memref<512xi32>) {
      %task0 = aiex.dma_configure_task_for @"factors_0_fill1" {
        aie.dma_bd(%arg1 : memref<1xi32>, 0, 1) {bd_id = 12 : i32}
        aie.end
      }
      aiex.dma_start_task(%task0)
      %task1 = aiex.dma_configure_task_for @"source_0_fill0" {
        aie.dma_bd(%arg0 : memref<512xi32>, 0, 512) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task1)
      %task2 = aiex.dma_configure_task_for @"sink_0_drain0" {
        aie.dma_bd(%arg2 : memref<512xi32>, 0, 512) {bd_id = 0 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task2)
      aiex.dma_await_task(%task2)
    }
  }
}
