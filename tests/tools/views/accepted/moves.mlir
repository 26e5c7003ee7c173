module {
  aie.device(npu2) {
    %shim_0_0 = aie.tile(0, 0)
    %mem_0_1 = aie.tile(0, 1) {allocation_scheme = "basic-sequential"}
    %tile_0_3 = aie.tile(0, 3) {allocation_scheme = "basic-sequential"}
    aie.flow(%shim_0_0, DMA : 0, %mem_0_1, DMA : 1)
    aie.flow(%shim_0_0, DMA : 1, %mem_0_1, DMA : 0)
    aie.flow(%mem_0_1, DMA : 0, %shim_0_0, DMA : 0)
    aie.flow(%tile_0_3, DMA : 0, %shim_0_0, DMA : 1)
    aie.flow(%mem_0_1, DMA : 1, %tile_0_3, DMA : 0)
    aie.shim_dma_allocation @"9 <a href=\22x\22>&\5C '\0A\FF \C3\A9_0_fill0"(%shim_0_0, MM2S, 0)
    aie.shim_dma_allocation @"small_0_fill1"(%shim_0_0, MM2S, 1)
    aie.shim_dma_allocation @"turned_0_drain0"(%shim_0_0, S2MM, 0)
    aie.shim_dma_allocation @"relayed_0_drain1"(%shim_0_0, S2MM, 1)
    %_9__a_href__x____________0_1_buf0 = aie.buffer(%mem_0_1) {address = 516096 : i32, sym_name = "_9__a_href__x____________0_1_buf0"} : memref<2048xi32> loc("9 <a href=\22x\22>&\5C '\0A\FF \C3\A9")
    %small_0_1_buf0 = aie.buffer(%mem_0_1) {address = 516032 : i32, sym_name = "small_0_1_buf0"} : memref<8xi32>
    %padded_0_3_buf0 = aie.buffer(%tile_0_3) {address = 65472 : i32, sym_name = "padded_0_3_buf0"} : memref<12xi32>
    %_9__a_href__x____________0_1_free0 = aie.lock(%mem_0_1, 0) {init = 1 : i32, sym_name = "9 <a href=\22x\22>&\5C '\0A\FF \C3\A9_0_1_free0"}
    %_9__a_href__x____________0_1_full1 = aie.lock(%mem_0_1, 1) {init = 0 : i32, sym_name = "9 <a href=\22x\22>&\5C '\0A\FF \C3\A9_0_1_full1"}
    %small_0_1_free2 = aie.lock(%mem_0_1, 2) {init = 1 : i32, sym_name = "small_0_1_free2"}
    %small_0_1_full3 = aie.lock(%mem_0_1, 3) {init = 0 : i32, sym_name = "small_0_1_full3"}
    %padded_0_3_free0 = aie.lock(%tile_0_3, 0) {init = 1 : i32, sym_name = "padded_0_3_free0"}
    %padded_0_3_full1 = aie.lock(%tile_0_3, 1) {init = 0 : i32, sym_name = "padded_0_3_full1"}
    %dma_0_1 = aie.memtile_dma(%mem_0_1) {
      %ch0 = aie.dma_start(MM2S, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%_9__a_href__x____________0_1_full1, AcquireGreaterEqual, 1)
      aie.dma_bd(%_9__a_href__x____________0_1_buf0 : memref<2048xi32>, 0, 2048, [<size = 2, stride = 1>, <size = 2, stride = 1024>, <size = 512, stride = 2>])
      aie.use_lock(%_9__a_href__x____________0_1_free0, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(S2MM, 1, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%_9__a_href__x____________0_1_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%_9__a_href__x____________0_1_buf0 : memref<2048xi32>, 0, 2048)
      aie.use_lock(%_9__a_href__x____________0_1_full1, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      %ch2 = aie.dma_start(MM2S, 1, ^ch2_0, ^next2)
    ^ch2_0:
      aie.use_lock(%small_0_1_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%small_0_1_buf0 : memref<8xi32>, 0, 12, [<size = 8, stride = 1>], [<const_pad_before = 1, const_pad_after = 3>])
      aie.use_lock(%small_0_1_free2, Release, 1)
      aie.next_bd ^ch2_0
    ^next2:
      %ch3 = aie.dma_start(S2MM, 0, ^ch3_0, ^next3)
    ^ch3_0:
      aie.use_lock(%small_0_1_free2, AcquireGreaterEqual, 1)
      aie.dma_bd(%small_0_1_buf0 : memref<8xi32>, 0, 8)
      aie.use_lock(%small_0_1_full3, Release, 1)
      aie.next_bd ^ch3_0
    ^next3:
      aie.end
    }
    %dma_0_3 = aie.mem(%tile_0_3) {
      %ch0 = aie.dma_start(MM2S, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%padded_0_3_full1, AcquireGreaterEqual, 1)
      aie.dma_bd(%padded_0_3_buf0 : memref<12xi32>, 0, 12)
      aie.use_lock(%padded_0_3_free0, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(S2MM, 0, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%padded_0_3_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%padded_0_3_buf0 : memref<12xi32>, 0, 12)
      aie.use_lock(%padded_0_3_full1, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      aie.end
    }
    aie.runtime_sequence @"main"(%arg0 : memref<8192xi32>, %arg1 : memref<8192xi32>, %arg2 : memref<864xi32>) {
      %task0 = aiex.dma_configure_task_for @"9 <a href=\22x\22>&\5C '\0A\FF \C3\A9_0_fill0" {
        aie.dma_bd(%arg0 : memref<8192xi32>, 0, 8192, [<size = 1, stride = 0>, <size = 4, stride = 1>, <size = 4, stride = 1536>, <size = 512, stride = 3>]) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task0)
      %task1 = aiex.dma_configure_task_for @"turned_0_drain0" {
        aie.dma_bd(%arg1 : memref<8192xi32>, 0, 8192) {bd_id = 0 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task1)
      %task2 = aiex.dma_configure_task_for @"small_0_fill1" {
        aie.dma_bd(%arg0 : memref<8192xi32>, 0, 16, [<size = 2, stride = 1000>, <size = 2, stride = 100>, <size = 2, stride = 10>, <size = 4, stride = 2>]) {bd_id = 12 : i32}
        aie.end
      } {issue_token = true, repeat_count = 3 : i32}
      aiex.dma_start_task(%task2)
      %task3 = aiex.dma_configure_task_for @"relayed_0_drain1" {
        aie.dma_bd(%arg2 : memref<864xi32>, 0, 96) {bd_id = 4 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task3)
      aiex.dma_await_task(%task3)
      %task4 = aiex.dma_configure_task_for @"small_0_fill1" {
        aie.dma_bd(%arg0 : memref<8192xi32>, 1, 16, [<size = 2, stride = 1000>, <size = 2, stride = 100>, <size = 2, stride = 10>, <size = 4, stride = 2>]) {bd_id = 13 : i32}
        aie.end
      } {issue_token = true, repeat_count = 3 : i32}
      aiex.dma_start_task(%task4)
      %task5 = aiex.dma_configure_task_for @"relayed_0_drain1" {
        aie.dma_bd(%arg2 : memref<864xi32>, 96, 96) {bd_id = 5 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task5)
      aiex.dma_await_task(%task5)
      %task6 = aiex.dma_configure_task_for @"small_0_fill1" {
        aie.dma_bd(%arg0 : memref<8192xi32>, 2, 16, [<size = 2, stride = 1000>, <size = 2, stride = 100>, <size = 2, stride = 10>, <size = 4, stride = 2>]) {bd_id = 14 : i32}
        aie.end
      } {issue_token = true, repeat_count = 3 : i32}
      aiex.dma_start_task(%task6)
      %task7 = aiex.dma_configure_task_for @"relayed_0_drain1" {
        aie.dma_bd(%arg2 : memref<864xi32>, 192, 96) {bd_id = 6 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task7)
      aiex.dma_await_task(%task7)
      %task8 = aiex.dma_configure_task_for @"small_0_fill1" {
        aie.dma_bd(%arg0 : memref<8192xi32>, 3, 16, [<size = 2, stride = 1000>, <size = 2, stride = 100>, <size = 2, stride = 10>, <size = 4, stride = 2>]) {bd_id = 15 : i32}
        aie.end
      } {issue_token = true, repeat_count = 3 : i32}
      aiex.dma_start_task(%task8)
      %task9 = aiex.dma_configure_task_for @"relayed_0_drain1" {
        aie.dma_bd(%arg2 : memref<864xi32>, 288, 96) {bd_id = 7 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task9)
      aiex.dma_await_task(%task9)
      %task10 = aiex.dma_configure_task_for @"relayed_0_drain1" {
        aie.dma_bd(%arg2 : memref<864xi32>, 384, 96) {bd_id = 4 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task10)
      aiex.dma_await_task(%task2)
      %task11 = aiex.dma_configure_task_for @"small_0_fill1" {
        aie.dma_bd(%arg0 : memref<8192xi32>, 4, 16, [<size = 2, stride = 1000>, <size = 2, stride = 100>, <size = 2, stride = 10>, <size = 4, stride = 2>]) {bd_id = 12 : i32}
        aie.end
      } {issue_token = true, repeat_count = 3 : i32}
      aiex.dma_start_task(%task11)
      aiex.dma_await_task(%task10)
      %task12 = aiex.dma_configure_task_for @"relayed_0_drain1" {
        aie.dma_bd(%arg2 : memref<864xi32>, 480, 96) {bd_id = 5 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task12)
      aiex.dma_await_task(%task4)
      %task13 = aiex.dma_configure_task_for @"small_0_fill1" {
        aie.dma_bd(%arg0 : memref<8192xi32>, 5, 16, [<size = 2, stride = 1000>, <size = 2, stride = 100>, <size = 2, stride = 10>, <size = 4, stride = 2>]) {bd_id = 13 : i32}
        aie.end
      } {repeat_count = 3 : i32}
      aiex.dma_start_task(%task13)
      aiex.dma_await_task(%task12)
      %task14 = aiex.dma_configure_task_for @"relayed_0_drain1" {
        aie.dma_bd(%arg2 : memref<864xi32>, 576, 96) {bd_id = 6 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task14)
      aiex.dma_await_task(%task6)
      %task15 = aiex.dma_configure_task_for @"small_0_fill1" {
        aie.dma_bd(%arg0 : memref<8192xi32>, 6, 16, [<size = 2, stride = 1000>, <size = 2, stride = 100>, <size = 2, stride = 10>, <size = 4, stride = 2>]) {bd_id = 14 : i32}
        aie.end
      } {repeat_count = 3 : i32}
      aiex.dma_start_task(%task15)
      aiex.dma_await_task(%task14)
      %task16 = aiex.dma_configure_task_for @"relayed_0_drain1" {
        aie.dma_bd(%arg2 : memref<864xi32>, 672, 96) {bd_id = 7 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task16)
      aiex.dma_await_task(%task8)
      %task17 = aiex.dma_configure_task_for @"small_0_fill1" {
        aie.dma_bd(%arg0 : memref<8192xi32>, 7, 16, [<size = 2, stride = 1000>, <size = 2, stride = 100>, <size = 2, stride = 10>, <size = 4, stride = 2>]) {bd_id = 15 : i32}
        aie.end
      } {repeat_count = 3 : i32}
      aiex.dma_start_task(%task17)
      aiex.dma_await_task(%task16)
      %task18 = aiex.dma_configure_task_for @"relayed_0_drain1" {
        aie.dma_bd(%arg2 : memref<864xi32>, 768, 96) {bd_id = 4 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task18)
      aiex.dma_await_task(%task11)
      %task19 = aiex.dma_configure_task_for @"small_0_fill1" {
        aie.dma_bd(%arg0 : memref<8192xi32>, 8, 16, [<size = 2, stride = 1000>, <size = 2, stride = 100>, <size = 2, stride = 10>, <size = 4, stride = 2>]) {bd_id = 12 : i32}
        aie.end
      } {repeat_count = 3 : i32}
      aiex.dma_start_task(%task19)
      aiex.dma_await_task(%task18)
      aiex.dma_await_task(%task1)
    }
  }
}
