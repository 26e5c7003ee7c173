module {
  aie.device(npu2) {
    %shim_0_0 = aie.tile(0, 0)
    %mem_0_1 = aie.tile(0, 1) {allocation_scheme = "basic-sequential"}
    aie.flow(%shim_0_0, DMA : 0, %mem_0_1, DMA : 1)
    aie.flow(%mem_0_1, DMA : 0, %shim_0_0, DMA : 0)
    aie.shim_dma_allocation @"tiles_0_fill0"(%shim_0_0, MM2S, 0)
    aie.shim_dma_allocation @"turned_0_drain0"(%shim_0_0, S2MM, 0)
    %tiles_0_1_buf0 = aie.buffer(%mem_0_1) {address = 523264 : i32, sym_name = "tiles_0_1_buf0"} : memref<256xi32>
    %tiles_0_1_buf1 = aie.buffer(%mem_0_1) {address = 522240 : i32, sym_name = "tiles_0_1_buf1"} : memref<256xi32>
    %tiles_0_1_free0 = aie.lock(%mem_0_1, 0) {init = 2 : i32, sym_name = "tiles_0_1_free0"}
    %tiles_0_1_full1 = aie.lock(%mem_0_1, 1) {init = 0 : i32, sym_name = "tiles_0_1_full1"}
    %dma_0_1 = aie.memtile_dma(%mem_0_1) {
      %ch0 = aie.dma_start(MM2S, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%tiles_0_1_full1, AcquireGreaterEqual, 1)
      aie.dma_bd(%tiles_0_1_buf0 : memref<256xi32>, 0, 256, [<size = 16, stride = 1>, <size = 16, stride = 16>])
      aie.use_lock(%tiles_0_1_free0, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%tiles_0_1_full1, AcquireGreaterEqual, 1)
      aie.dma_bd(%tiles_0_1_buf1 : memref<256xi32>, 0, 256, [<size = 16, stride = 1>, <size = 16, stride = 16>])
      aie.use_lock(%tiles_0_1_free0, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(S2MM, 1, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%tiles_0_1_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%tiles_0_1_buf0 : memref<256xi32>, 0, 256)
      aie.use_lock(%tiles_0_1_full1, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%tiles_0_1_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%tiles_0_1_buf1 : memref<256xi32>, 0, 256)
      aie.use_lock(%tiles_0_1_full1, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      aie.end
    }
    aie.runtime_sequence @"main"(%arg0 : memref<3840xi32>, %arg1 : memref<3840xi32>) {
      %task0 = aiex.dma_configure_task_for @"tiles_0_fill0" {
        aie.dma_bd(%arg0 : memref<3840xi32>, 0, 768, [<size = 5, stride = 768>, <size = 3, stride = 16>, <size = 16, stride = 48>, <size = 16, stride = 1>]) {bd_id = 8 : i32}
        aie.end
      } {repeat_count = 4 : i32}
      aiex.dma_start_task(%task0)
      %task1 = aiex.dma_configure_task_for @"turned_0_drain0" {
        aie.dma_bd(%arg1 : memref<3840xi32>, 0, 3840, [<size = 1, stride = 0>, <size = 5, stride = 16>, <size = 48, stride = 80>, <size = 16, stride = 1>]) {bd_id = 0 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task1)
      aiex.dma_await_task(%task1)
    }
  }
}
