module {
  aie.device(npu2) {
    %shim_0_0 = aie.tile(0, 0)
    %tile_0_2 = aie.tile(0, 2) {allocation_scheme = "basic-sequential"}
    %shim_1_0 = aie.tile(1, 0)
    %tile_1_2 = aie.tile(1, 2) {allocation_scheme = "basic-sequential"}
    aie.flow(%shim_0_0, DMA : 0, %tile_0_2, DMA : 0)
    aie.flow(%tile_1_2, DMA : 0, %shim_1_0, DMA : 0)
    aie.shim_dma_allocation @"source_0_fill0"(%shim_0_0, MM2S, 0)
    aie.shim_dma_allocation @"sink_1_drain0"(%shim_1_0, S2MM, 0)
    %source_0_2_buf0 = aie.buffer(%tile_0_2) {address = 47616 : i32, sym_name = "source_0_2_buf0"} : memref<256xbf16>
    %source_0_2_buf1 = aie.buffer(%tile_0_2) {address = 48128 : i32, sym_name = "source_0_2_buf1"} : memref<256xbf16>
    %sink_1_2_buf0 = aie.buffer(%tile_1_2) {address = 48384 : i32, sym_name = "sink_1_2_buf0"} : memref<256xbf16>
    %sink_1_2_buf1 = aie.buffer(%tile_1_2) {address = 48896 : i32, sym_name = "sink_1_2_buf1"} : memref<256xbf16>
    %scaled_0_2_buf0 = aie.buffer(%tile_0_2) {address = 48640 : i32, sym_name = "scaled_0_2_buf0"} : memref<256xbf16>
    %scaled_0_2_buf1 = aie.buffer(%tile_0_2) {address = 49152 : i32, sym_name = "scaled_0_2_buf1"} : memref<256xbf16>
    %source_0_2_free0 = aie.lock(%tile_0_2, 0) {init = 2 : i32, sym_name = "source_0_2_free0"}
    %source_0_2_full1 = aie.lock(%tile_0_2, 1) {init = 0 : i32, sym_name = "source_0_2_full1"}
    %sink_1_2_free0 = aie.lock(%tile_1_2, 0) {init = 2 : i32, sym_name = "sink_1_2_free0"}
    %sink_1_2_full1 = aie.lock(%tile_1_2, 1) {init = 0 : i32, sym_name = "sink_1_2_full1"}
    %scaled_0_2_free2 = aie.lock(%tile_0_2, 2) {init = 2 : i32, sym_name = "scaled_0_2_free2"}
    %scaled_0_2_full3 = aie.lock(%tile_0_2, 3) {init = 0 : i32, sym_name = "scaled_0_2_full3"}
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
      aie.end
    }
    %dma_1_2 = aie.mem(%tile_1_2) {
      %ch0 = aie.dma_start(MM2S, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%sink_1_2_full1, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_1_2_buf0 : memref<256xbf16>, 0, 256)
      aie.use_lock(%sink_1_2_free0, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%sink_1_2_full1, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_1_2_buf1 : memref<256xbf16>, 0, 256)
      aie.use_lock(%sink_1_2_free0, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      aie.end
    }
    func.func private @scale_vector(memref<256xbf16>, memref<256xbf16>, f32, i32) attributes {link_with = "scale_vector.o"}
    func.func private @rectify_vector(memref<256xbf16>, memref<256xbf16>, i32) attributes {link_with = "scale_vector.o"}
    %core_0_2 = aie.core(%tile_0_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c0xBFC00000_f32 = arith.constant 0xBFC00000 : f32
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
        %13 = scf.index_switch %12 -> memref<256xbf16>
        case 0 { scf.yield %source_0_2_buf0 : memref<256xbf16> }
        default { scf.yield %source_0_2_buf1 : memref<256xbf16> }
        scf.for %14 = %6 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%scaled_0_2_free2, AcquireGreaterEqual, 1)
        }
        %15 = arith.cmpi slt, %6, %c1_i32 : i32
        %16 = arith.select %15, %c1_i32, %6 : i32
        %17 = arith.index_cast %8 : i32 to index
        %18 = scf.index_switch %17 -> memref<256xbf16>
        case 0 { scf.yield %scaled_0_2_buf0 : memref<256xbf16> }
        default { scf.yield %scaled_0_2_buf1 : memref<256xbf16> }
        func.call @scale_vector(%13, %18, %c0xBFC00000_f32, %c256_i32) : (memref<256xbf16>, memref<256xbf16>, f32, i32) -> ()
        aie.use_lock(%source_0_2_free0, Release, 1)
        %19 = arith.subi %11, %c1_i32 : i32
        %20 = arith.addi %7, %c1_i32 : i32
        %21 = arith.cmpi slt, %20, %c2_i32 : i32
        %22 = arith.subi %20, %c2_i32 : i32
        %23 = arith.select %21, %20, %22 : i32
        aie.use_lock(%scaled_0_2_full3, Release, 1)
        %24 = arith.subi %16, %c1_i32 : i32
        %25 = arith.addi %8, %c1_i32 : i32
        %26 = arith.cmpi slt, %25, %c2_i32 : i32
        %27 = arith.subi %25, %c2_i32 : i32
        %28 = arith.select %26, %25, %27 : i32
        scf.yield %19, %24, %23, %28 : i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 47616 : i32} loc("scale")
    %core_1_2 = aie.core(%tile_1_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c256_i32 = arith.constant 256 : i32
      %c2_i32 = arith.constant 2 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3 = scf.for %4 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%5 = %c0_i32, %6 = %c0_i32, %7 = %c0_i32, %8 = %c0_i32) -> (i32, i32, i32, i32) {
        scf.for %9 = %5 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%scaled_0_2_full3, AcquireGreaterEqual, 1)
        }
        %10 = arith.cmpi slt, %5, %c1_i32 : i32
        %11 = arith.select %10, %c1_i32, %5 : i32
        %12 = arith.index_cast %7 : i32 to index
        %13 = scf.index_switch %12 -> memref<256xbf16>
        case 0 { scf.yield %scaled_0_2_buf0 : memref<256xbf16> }
        default { scf.yield %scaled_0_2_buf1 : memref<256xbf16> }
        scf.for %14 = %6 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%sink_1_2_free0, AcquireGreaterEqual, 1)
        }
        %15 = arith.cmpi slt, %6, %c1_i32 : i32
        %16 = arith.select %15, %c1_i32, %6 : i32
        %17 = arith.index_cast %8 : i32 to index
        %18 = scf.index_switch %17 -> memref<256xbf16>
        case 0 { scf.yield %sink_1_2_buf0 : memref<256xbf16> }
        default { scf.yield %sink_1_2_buf1 : memref<256xbf16> }
        func.call @rectify_vector(%13, %18, %c256_i32) : (memref<256xbf16>, memref<256xbf16>, i32) -> ()
        aie.use_lock(%scaled_0_2_free2, Release, 1)
        %19 = arith.subi %11, %c1_i32 : i32
        %20 = arith.addi %7, %c1_i32 : i32
        %21 = arith.cmpi slt, %20, %c2_i32 : i32
        %22 = arith.subi %20, %c2_i32 : i32
        %23 = arith.select %21, %20, %22 : i32
        aie.use_lock(%sink_1_2_full1, Release, 1)
        %24 = arith.subi %16, %c1_i32 : i32
        %25 = arith.addi %8, %c1_i32 : i32
        %26 = arith.cmpi slt, %25, %c2_i32 : i32
        %27 = arith.subi %25, %c2_i32 : i32
        %28 = arith.select %26, %25, %27 : i32
        scf.yield %19, %24, %23, %28 : i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 48384 : i32} loc("rectify")
    aie.runtime_sequence @"main"(%arg0 : memref<512xi32>, %arg1 : memref<512xi32>) {
      %task0 = aiex.dma_configure_task_for @"source_0_fill0" {
        aie.dma_bd(%arg0 : memref<512xi32>, 0, 512) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task0)
      %task1 = aiex.dma_configure_task_for @"sink_1_drain0" {
        aie.dma_bd(%arg1 : memref<512xi32>, 0, 512) {bd_id = 0 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task1)
      aiex.dma_await_task(%task1)
    }
  }
}
