module {
  aie.device(npu2) {
    %tile_0_2 = aie.tile(0, 2) {allocation_scheme = "basic-sequential"}
    %shim_1_0 = aie.tile(1, 0)
    %mem_1_1 = aie.tile(1, 1) {allocation_scheme = "basic-sequential"}
    %tile_1_2 = aie.tile(1, 2) {allocation_scheme = "basic-sequential"}
    %shim_2_0 = aie.tile(2, 0)
    %mem_2_1 = aie.tile(2, 1) {allocation_scheme = "basic-sequential"}
    %tile_2_2 = aie.tile(2, 2) {allocation_scheme = "basic-sequential"}
    %tile_3_2 = aie.tile(3, 2) {allocation_scheme = "basic-sequential"}
    aie.flow(%shim_1_0, DMA : 0, %mem_1_1, DMA : 0)
    aie.flow(%mem_2_1, DMA : 0, %shim_2_0, DMA : 0)
    aie.flow(%mem_1_1, DMA : 1, %tile_0_2, DMA : 0)
    aie.flow(%mem_1_1, DMA : 3, %tile_1_2, DMA : 0)
    aie.flow(%mem_1_1, DMA : 5, %tile_2_2, DMA : 0)
    aie.flow(%mem_1_1, DMA : 0, %tile_3_2, DMA : 0)
    aie.flow(%tile_0_2, DMA : 0, %mem_2_1, DMA : 1)
    aie.flow(%tile_1_2, DMA : 0, %mem_2_1, DMA : 3)
    aie.flow(%tile_2_2, DMA : 0, %mem_2_1, DMA : 5)
    aie.flow(%tile_3_2, DMA : 0, %mem_2_1, DMA : 0)
    aie.shim_dma_allocation @"source_1_fill0"(%shim_1_0, MM2S, 0)
    aie.shim_dma_allocation @"sink_2_drain0"(%shim_2_0, S2MM, 0)
    %source_1_1_buf0 = aie.buffer(%mem_1_1) {address = 516096 : i32, sym_name = "source_1_1_buf0"} : memref<2048xi32>
    %source_1_1_buf1 = aie.buffer(%mem_1_1) {address = 507904 : i32, sym_name = "source_1_1_buf1"} : memref<2048xi32>
    %sink_2_1_buf0 = aie.buffer(%mem_2_1) {address = 516096 : i32, sym_name = "sink_2_1_buf0"} : memref<2048xi32>
    %sink_2_1_buf1 = aie.buffer(%mem_2_1) {address = 507904 : i32, sym_name = "sink_2_1_buf1"} : memref<2048xi32>
    %source_0_0_2_buf0 = aie.buffer(%tile_0_2) {address = 43008 : i32, sym_name = "source_0_0_2_buf0"} : memref<1024xbf16> loc("source.0")
    %source_0_0_2_buf1 = aie.buffer(%tile_0_2) {address = 45056 : i32, sym_name = "source_0_0_2_buf1"} : memref<1024xbf16> loc("source.0")
    %sink_0_0_2_buf0 = aie.buffer(%tile_0_2) {address = 47104 : i32, sym_name = "sink_0_0_2_buf0"} : memref<1024xbf16> loc("sink.0")
    %sink_0_0_2_buf1 = aie.buffer(%tile_0_2) {address = 49152 : i32, sym_name = "sink_0_0_2_buf1"} : memref<1024xbf16> loc("sink.0")
    %source_1_1_2_buf0 = aie.buffer(%tile_1_2) {address = 43008 : i32, sym_name = "source_1_1_2_buf0"} : memref<1024xbf16> loc("source.1")
    %source_1_1_2_buf1 = aie.buffer(%tile_1_2) {address = 45056 : i32, sym_name = "source_1_1_2_buf1"} : memref<1024xbf16> loc("source.1")
    %sink_1_1_2_buf0 = aie.buffer(%tile_1_2) {address = 47104 : i32, sym_name = "sink_1_1_2_buf0"} : memref<1024xbf16> loc("sink.1")
    %sink_1_1_2_buf1 = aie.buffer(%tile_1_2) {address = 49152 : i32, sym_name = "sink_1_1_2_buf1"} : memref<1024xbf16> loc("sink.1")
    %source_2_2_2_buf0 = aie.buffer(%tile_2_2) {address = 43008 : i32, sym_name = "source_2_2_2_buf0"} : memref<1024xbf16> loc("source.2")
    %source_2_2_2_buf1 = aie.buffer(%tile_2_2) {address = 45056 : i32, sym_name = "source_2_2_2_buf1"} : memref<1024xbf16> loc("source.2")
    %sink_2_2_2_buf0 = aie.buffer(%tile_2_2) {address = 47104 : i32, sym_name = "sink_2_2_2_buf0"} : memref<1024xbf16> loc("sink.2")
    %sink_2_2_2_buf1 = aie.buffer(%tile_2_2) {address = 49152 : i32, sym_name = "sink_2_2_2_buf1"} : memref<1024xbf16> loc("sink.2")
    %source_3_3_2_buf0 = aie.buffer(%tile_3_2) {address = 43008 : i32, sym_name = "source_3_3_2_buf0"} : memref<1024xbf16> loc("source.3")
    %source_3_3_2_buf1 = aie.buffer(%tile_3_2) {address = 45056 : i32, sym_name = "source_3_3_2_buf1"} : memref<1024xbf16> loc("source.3")
    %sink_3_3_2_buf0 = aie.buffer(%tile_3_2) {address = 47104 : i32, sym_name = "sink_3_3_2_buf0"} : memref<1024xbf16> loc("sink.3")
    %sink_3_3_2_buf1 = aie.buffer(%tile_3_2) {address = 49152 : i32, sym_name = "sink_3_3_2_buf1"} : memref<1024xbf16> loc("sink.3")
    %source_0_1_1_free0 = aie.lock(%mem_1_1, 0) {init = 2 : i32, sym_name = "source.0_1_1_free0"}
    %source_0_1_1_full1 = aie.lock(%mem_1_1, 1) {init = 0 : i32, sym_name = "source.0_1_1_full1"}
    %source_1_1_1_free2 = aie.lock(%mem_1_1, 2) {init = 2 : i32, sym_name = "source.1_1_1_free2"}
    %source_1_1_1_full3 = aie.lock(%mem_1_1, 3) {init = 0 : i32, sym_name = "source.1_1_1_full3"}
    %source_2_1_1_free4 = aie.lock(%mem_1_1, 4) {init = 2 : i32, sym_name = "source.2_1_1_free4"}
    %source_2_1_1_full5 = aie.lock(%mem_1_1, 5) {init = 0 : i32, sym_name = "source.2_1_1_full5"}
    %source_3_1_1_free6 = aie.lock(%mem_1_1, 6) {init = 2 : i32, sym_name = "source.3_1_1_free6"}
    %source_3_1_1_full7 = aie.lock(%mem_1_1, 7) {init = 0 : i32, sym_name = "source.3_1_1_full7"}
    %sink_0_2_1_free0 = aie.lock(%mem_2_1, 0) {init = 2 : i32, sym_name = "sink.0_2_1_free0"}
    %sink_0_2_1_full1 = aie.lock(%mem_2_1, 1) {init = 0 : i32, sym_name = "sink.0_2_1_full1"}
    %sink_1_2_1_free2 = aie.lock(%mem_2_1, 2) {init = 2 : i32, sym_name = "sink.1_2_1_free2"}
    %sink_1_2_1_full3 = aie.lock(%mem_2_1, 3) {init = 0 : i32, sym_name = "sink.1_2_1_full3"}
    %sink_2_2_1_free4 = aie.lock(%mem_2_1, 4) {init = 2 : i32, sym_name = "sink.2_2_1_free4"}
    %sink_2_2_1_full5 = aie.lock(%mem_2_1, 5) {init = 0 : i32, sym_name = "sink.2_2_1_full5"}
    %sink_3_2_1_free6 = aie.lock(%mem_2_1, 6) {init = 2 : i32, sym_name = "sink.3_2_1_free6"}
    %sink_3_2_1_full7 = aie.lock(%mem_2_1, 7) {init = 0 : i32, sym_name = "sink.3_2_1_full7"}
    %source_0_0_2_free0 = aie.lock(%tile_0_2, 0) {init = 2 : i32, sym_name = "source.0_0_2_free0"}
    %source_0_0_2_full1 = aie.lock(%tile_0_2, 1) {init = 0 : i32, sym_name = "source.0_0_2_full1"}
    %sink_0_0_2_free2 = aie.lock(%tile_0_2, 2) {init = 2 : i32, sym_name = "sink.0_0_2_free2"}
    %sink_0_0_2_full3 = aie.lock(%tile_0_2, 3) {init = 0 : i32, sym_name = "sink.0_0_2_full3"}
    %source_1_1_2_free0 = aie.lock(%tile_1_2, 0) {init = 2 : i32, sym_name = "source.1_1_2_free0"}
    %source_1_1_2_full1 = aie.lock(%tile_1_2, 1) {init = 0 : i32, sym_name = "source.1_1_2_full1"}
    %sink_1_1_2_free2 = aie.lock(%tile_1_2, 2) {init = 2 : i32, sym_name = "sink.1_1_2_free2"}
    %sink_1_1_2_full3 = aie.lock(%tile_1_2, 3) {init = 0 : i32, sym_name = "sink.1_1_2_full3"}
    %source_2_2_2_free0 = aie.lock(%tile_2_2, 0) {init = 2 : i32, sym_name = "source.2_2_2_free0"}
    %source_2_2_2_full1 = aie.lock(%tile_2_2, 1) {init = 0 : i32, sym_name = "source.2_2_2_full1"}
    %sink_2_2_2_free2 = aie.lock(%tile_2_2, 2) {init = 2 : i32, sym_name = "sink.2_2_2_free2"}
    %sink_2_2_2_full3 = aie.lock(%tile_2_2, 3) {init = 0 : i32, sym_name = "sink.2_2_2_full3"}
    %source_3_3_2_free0 = aie.lock(%tile_3_2, 0) {init = 2 : i32, sym_name = "source.3_3_2_free0"}
    %source_3_3_2_full1 = aie.lock(%tile_3_2, 1) {init = 0 : i32, sym_name = "source.3_3_2_full1"}
    %sink_3_3_2_free2 = aie.lock(%tile_3_2, 2) {init = 2 : i32, sym_name = "sink.3_3_2_free2"}
    %sink_3_3_2_full3 = aie.lock(%tile_3_2, 3) {init = 0 : i32, sym_name = "sink.3_3_2_full3"}
    %dma_0_2 = aie.mem(%tile_0_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%source_0_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_0_0_2_buf0 : memref<1024xbf16>, 0, 1024)
      aie.use_lock(%source_0_0_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%source_0_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_0_0_2_buf1 : memref<1024xbf16>, 0, 1024)
      aie.use_lock(%source_0_0_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(MM2S, 0, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%sink_0_0_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_0_0_2_buf0 : memref<1024xbf16>, 0, 1024)
      aie.use_lock(%sink_0_0_2_free2, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%sink_0_0_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_0_0_2_buf1 : memref<1024xbf16>, 0, 1024)
      aie.use_lock(%sink_0_0_2_free2, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      aie.end
    }
    %dma_1_1 = aie.memtile_dma(%mem_1_1) {
      %ch0 = aie.dma_start(MM2S, 1, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%source_0_1_1_full1, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_buf0 : memref<2048xi32>, 0, 512)
      aie.use_lock(%source_0_1_1_free0, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%source_0_1_1_full1, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_buf1 : memref<2048xi32>, 0, 512)
      aie.use_lock(%source_0_1_1_free0, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(MM2S, 3, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%source_1_1_1_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_buf0 : memref<2048xi32>, 512, 512)
      aie.use_lock(%source_1_1_1_free2, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%source_1_1_1_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_buf1 : memref<2048xi32>, 512, 512)
      aie.use_lock(%source_1_1_1_free2, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      %ch2 = aie.dma_start(MM2S, 5, ^ch2_0, ^next2)
    ^ch2_0:
      aie.use_lock(%source_2_1_1_full5, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_buf0 : memref<2048xi32>, 1024, 512)
      aie.use_lock(%source_2_1_1_free4, Release, 1)
      aie.next_bd ^ch2_1
    ^ch2_1:
      aie.use_lock(%source_2_1_1_full5, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_buf1 : memref<2048xi32>, 1024, 512)
      aie.use_lock(%source_2_1_1_free4, Release, 1)
      aie.next_bd ^ch2_0
    ^next2:
      %ch3 = aie.dma_start(MM2S, 0, ^ch3_0, ^next3)
    ^ch3_0:
      aie.use_lock(%source_3_1_1_full7, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_buf0 : memref<2048xi32>, 1536, 512)
      aie.use_lock(%source_3_1_1_free6, Release, 1)
      aie.next_bd ^ch3_1
    ^ch3_1:
      aie.use_lock(%source_3_1_1_full7, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_buf1 : memref<2048xi32>, 1536, 512)
      aie.use_lock(%source_3_1_1_free6, Release, 1)
      aie.next_bd ^ch3_0
    ^next3:
      %ch4 = aie.dma_start(S2MM, 0, ^ch4_0, ^next4)
    ^ch4_0:
      aie.use_lock(%source_0_1_1_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_buf0 : memref<2048xi32>, 0, 512)
      aie.use_lock(%source_0_1_1_full1, Release, 1)
      aie.next_bd ^ch4_1
    ^ch4_1:
      aie.use_lock(%source_1_1_1_free2, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_buf0 : memref<2048xi32>, 512, 512)
      aie.use_lock(%source_1_1_1_full3, Release, 1)
      aie.next_bd ^ch4_2
    ^ch4_2:
      aie.use_lock(%source_2_1_1_free4, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_buf0 : memref<2048xi32>, 1024, 512)
      aie.use_lock(%source_2_1_1_full5, Release, 1)
      aie.next_bd ^ch4_3
    ^ch4_3:
      aie.use_lock(%source_3_1_1_free6, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_buf0 : memref<2048xi32>, 1536, 512)
      aie.use_lock(%source_3_1_1_full7, Release, 1)
      aie.next_bd ^ch4_4
    ^ch4_4:
      aie.use_lock(%source_0_1_1_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_buf1 : memref<2048xi32>, 0, 512)
      aie.use_lock(%source_0_1_1_full1, Release, 1)
      aie.next_bd ^ch4_5
    ^ch4_5:
      aie.use_lock(%source_1_1_1_free2, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_buf1 : memref<2048xi32>, 512, 512)
      aie.use_lock(%source_1_1_1_full3, Release, 1)
      aie.next_bd ^ch4_6
    ^ch4_6:
      aie.use_lock(%source_2_1_1_free4, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_buf1 : memref<2048xi32>, 1024, 512)
      aie.use_lock(%source_2_1_1_full5, Release, 1)
      aie.next_bd ^ch4_7
    ^ch4_7:
      aie.use_lock(%source_3_1_1_free6, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_buf1 : memref<2048xi32>, 1536, 512)
      aie.use_lock(%source_3_1_1_full7, Release, 1)
      aie.next_bd ^ch4_0
    ^next4:
      aie.end
    }
    %dma_1_2 = aie.mem(%tile_1_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%source_1_1_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_2_buf0 : memref<1024xbf16>, 0, 1024)
      aie.use_lock(%source_1_1_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%source_1_1_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_1_1_2_buf1 : memref<1024xbf16>, 0, 1024)
      aie.use_lock(%source_1_1_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(MM2S, 0, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%sink_1_1_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_1_1_2_buf0 : memref<1024xbf16>, 0, 1024)
      aie.use_lock(%sink_1_1_2_free2, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%sink_1_1_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_1_1_2_buf1 : memref<1024xbf16>, 0, 1024)
      aie.use_lock(%sink_1_1_2_free2, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      aie.end
    }
    %dma_2_1 = aie.memtile_dma(%mem_2_1) {
      %ch0 = aie.dma_start(S2MM, 1, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%sink_0_2_1_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_1_buf0 : memref<2048xi32>, 0, 512)
      aie.use_lock(%sink_0_2_1_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%sink_0_2_1_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_1_buf1 : memref<2048xi32>, 0, 512)
      aie.use_lock(%sink_0_2_1_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(S2MM, 3, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%sink_1_2_1_free2, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_1_buf0 : memref<2048xi32>, 512, 512)
      aie.use_lock(%sink_1_2_1_full3, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%sink_1_2_1_free2, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_1_buf1 : memref<2048xi32>, 512, 512)
      aie.use_lock(%sink_1_2_1_full3, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      %ch2 = aie.dma_start(S2MM, 5, ^ch2_0, ^next2)
    ^ch2_0:
      aie.use_lock(%sink_2_2_1_free4, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_1_buf0 : memref<2048xi32>, 1024, 512)
      aie.use_lock(%sink_2_2_1_full5, Release, 1)
      aie.next_bd ^ch2_1
    ^ch2_1:
      aie.use_lock(%sink_2_2_1_free4, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_1_buf1 : memref<2048xi32>, 1024, 512)
      aie.use_lock(%sink_2_2_1_full5, Release, 1)
      aie.next_bd ^ch2_0
    ^next2:
      %ch3 = aie.dma_start(S2MM, 0, ^ch3_0, ^next3)
    ^ch3_0:
      aie.use_lock(%sink_3_2_1_free6, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_1_buf0 : memref<2048xi32>, 1536, 512)
      aie.use_lock(%sink_3_2_1_full7, Release, 1)
      aie.next_bd ^ch3_1
    ^ch3_1:
      aie.use_lock(%sink_3_2_1_free6, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_1_buf1 : memref<2048xi32>, 1536, 512)
      aie.use_lock(%sink_3_2_1_full7, Release, 1)
      aie.next_bd ^ch3_0
    ^next3:
      %ch4 = aie.dma_start(MM2S, 0, ^ch4_0, ^next4)
    ^ch4_0:
      aie.use_lock(%sink_0_2_1_full1, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_1_buf0 : memref<2048xi32>, 0, 512)
      aie.use_lock(%sink_0_2_1_free0, Release, 1)
      aie.next_bd ^ch4_1
    ^ch4_1:
      aie.use_lock(%sink_1_2_1_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_1_buf0 : memref<2048xi32>, 512, 512)
      aie.use_lock(%sink_1_2_1_free2, Release, 1)
      aie.next_bd ^ch4_2
    ^ch4_2:
      aie.use_lock(%sink_2_2_1_full5, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_1_buf0 : memref<2048xi32>, 1024, 512)
      aie.use_lock(%sink_2_2_1_free4, Release, 1)
      aie.next_bd ^ch4_3
    ^ch4_3:
      aie.use_lock(%sink_3_2_1_full7, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_1_buf0 : memref<2048xi32>, 1536, 512)
      aie.use_lock(%sink_3_2_1_free6, Release, 1)
      aie.next_bd ^ch4_4
    ^ch4_4:
      aie.use_lock(%sink_0_2_1_full1, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_1_buf1 : memref<2048xi32>, 0, 512)
      aie.use_lock(%sink_0_2_1_free0, Release, 1)
      aie.next_bd ^ch4_5
    ^ch4_5:
      aie.use_lock(%sink_1_2_1_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_1_buf1 : memref<2048xi32>, 512, 512)
      aie.use_lock(%sink_1_2_1_free2, Release, 1)
      aie.next_bd ^ch4_6
    ^ch4_6:
      aie.use_lock(%sink_2_2_1_full5, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_1_buf1 : memref<2048xi32>, 1024, 512)
      aie.use_lock(%sink_2_2_1_free4, Release, 1)
      aie.next_bd ^ch4_7
    ^ch4_7:
      aie.use_lock(%sink_3_2_1_full7, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_1_buf1 : memref<2048xi32>, 1536, 512)
      aie.use_lock(%sink_3_2_1_free6, Release, 1)
      aie.next_bd ^ch4_0
    ^next4:
      aie.end
    }
    %dma_2_2 = aie.mem(%tile_2_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%source_2_2_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_2_2_2_buf0 : memref<1024xbf16>, 0, 1024)
      aie.use_lock(%source_2_2_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%source_2_2_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_2_2_2_buf1 : memref<1024xbf16>, 0, 1024)
      aie.use_lock(%source_2_2_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(MM2S, 0, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%sink_2_2_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_2_2_buf0 : memref<1024xbf16>, 0, 1024)
      aie.use_lock(%sink_2_2_2_free2, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%sink_2_2_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_2_2_2_buf1 : memref<1024xbf16>, 0, 1024)
      aie.use_lock(%sink_2_2_2_free2, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      aie.end
    }
    %dma_3_2 = aie.mem(%tile_3_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%source_3_3_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_3_3_2_buf0 : memref<1024xbf16>, 0, 1024)
      aie.use_lock(%source_3_3_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%source_3_3_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%source_3_3_2_buf1 : memref<1024xbf16>, 0, 1024)
      aie.use_lock(%source_3_3_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(MM2S, 0, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%sink_3_3_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_3_3_2_buf0 : memref<1024xbf16>, 0, 1024)
      aie.use_lock(%sink_3_3_2_free2, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%sink_3_3_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%sink_3_3_2_buf1 : memref<1024xbf16>, 0, 1024)
      aie.use_lock(%sink_3_3_2_free2, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      aie.end
    }
    func.func private @rectify_vector(memref<1024xbf16>, memref<1024xbf16>, i32) attributes {link_with = "rectify_vector.o"}
    %core_0_2 = aie.core(%tile_0_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1024_i32 = arith.constant 1024 : i32
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c2_i32 = arith.constant 2 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3 = scf.for %4 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%5 = %c0_i32, %6 = %c0_i32, %7 = %c0_i32, %8 = %c0_i32) -> (i32, i32, i32, i32) {
        scf.for %9 = %5 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%source_0_0_2_full1, AcquireGreaterEqual, 1)
        }
        %10 = arith.cmpi slt, %5, %c1_i32 : i32
        %11 = arith.select %10, %c1_i32, %5 : i32
        %12 = arith.index_cast %7 : i32 to index
        %13 = scf.index_switch %12 -> memref<1024xbf16>
        case 0 { scf.yield %source_0_0_2_buf0 : memref<1024xbf16> }
        default { scf.yield %source_0_0_2_buf1 : memref<1024xbf16> }
        scf.for %14 = %6 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%sink_0_0_2_free2, AcquireGreaterEqual, 1)
        }
        %15 = arith.cmpi slt, %6, %c1_i32 : i32
        %16 = arith.select %15, %c1_i32, %6 : i32
        %17 = arith.index_cast %8 : i32 to index
        %18 = scf.index_switch %17 -> memref<1024xbf16>
        case 0 { scf.yield %sink_0_0_2_buf0 : memref<1024xbf16> }
        default { scf.yield %sink_0_0_2_buf1 : memref<1024xbf16> }
        func.call @rectify_vector(%13, %18, %c1024_i32) : (memref<1024xbf16>, memref<1024xbf16>, i32) -> ()
        aie.use_lock(%source_0_0_2_free0, Release, 1)
        %19 = arith.subi %11, %c1_i32 : i32
        %20 = arith.addi %7, %c1_i32 : i32
        %21 = arith.cmpi slt, %20, %c2_i32 : i32
        %22 = arith.subi %20, %c2_i32 : i32
        %23 = arith.select %21, %20, %22 : i32
        aie.use_lock(%sink_0_0_2_full3, Release, 1)
        %24 = arith.subi %16, %c1_i32 : i32
        %25 = arith.addi %8, %c1_i32 : i32
        %26 = arith.cmpi slt, %25, %c2_i32 : i32
        %27 = arith.subi %25, %c2_i32 : i32
        %28 = arith.select %26, %25, %27 : i32
        scf.yield %19, %24, %23, %28 : i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 43008 : i32} loc("rectify0")
    %core_1_2 = aie.core(%tile_1_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1024_i32 = arith.constant 1024 : i32
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c2_i32 = arith.constant 2 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3 = scf.for %4 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%5 = %c0_i32, %6 = %c0_i32, %7 = %c0_i32, %8 = %c0_i32) -> (i32, i32, i32, i32) {
        scf.for %9 = %5 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%source_1_1_2_full1, AcquireGreaterEqual, 1)
        }
        %10 = arith.cmpi slt, %5, %c1_i32 : i32
        %11 = arith.select %10, %c1_i32, %5 : i32
        %12 = arith.index_cast %7 : i32 to index
        %13 = scf.index_switch %12 -> memref<1024xbf16>
        case 0 { scf.yield %source_1_1_2_buf0 : memref<1024xbf16> }
        default { scf.yield %source_1_1_2_buf1 : memref<1024xbf16> }
        scf.for %14 = %6 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%sink_1_1_2_free2, AcquireGreaterEqual, 1)
        }
        %15 = arith.cmpi slt, %6, %c1_i32 : i32
        %16 = arith.select %15, %c1_i32, %6 : i32
        %17 = arith.index_cast %8 : i32 to index
        %18 = scf.index_switch %17 -> memref<1024xbf16>
        case 0 { scf.yield %sink_1_1_2_buf0 : memref<1024xbf16> }
        default { scf.yield %sink_1_1_2_buf1 : memref<1024xbf16> }
        func.call @rectify_vector(%13, %18, %c1024_i32) : (memref<1024xbf16>, memref<1024xbf16>, i32) -> ()
        aie.use_lock(%source_1_1_2_free0, Release, 1)
        %19 = arith.subi %11, %c1_i32 : i32
        %20 = arith.addi %7, %c1_i32 : i32
        %21 = arith.cmpi slt, %20, %c2_i32 : i32
        %22 = arith.subi %20, %c2_i32 : i32
        %23 = arith.select %21, %20, %22 : i32
        aie.use_lock(%sink_1_1_2_full3, Release, 1)
        %24 = arith.subi %16, %c1_i32 : i32
        %25 = arith.addi %8, %c1_i32 : i32
        %26 = arith.cmpi slt, %25, %c2_i32 : i32
        %27 = arith.subi %25, %c2_i32 : i32
        %28 = arith.select %26, %25, %27 : i32
        scf.yield %19, %24, %23, %28 : i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 43008 : i32} loc("rectify1")
    %core_2_2 = aie.core(%tile_2_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1024_i32 = arith.constant 1024 : i32
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c2_i32 = arith.constant 2 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3 = scf.for %4 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%5 = %c0_i32, %6 = %c0_i32, %7 = %c0_i32, %8 = %c0_i32) -> (i32, i32, i32, i32) {
        scf.for %9 = %5 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%source_2_2_2_full1, AcquireGreaterEqual, 1)
        }
        %10 = arith.cmpi slt, %5, %c1_i32 : i32
        %11 = arith.select %10, %c1_i32, %5 : i32
        %12 = arith.index_cast %7 : i32 to index
        %13 = scf.index_switch %12 -> memref<1024xbf16>
        case 0 { scf.yield %source_2_2_2_buf0 : memref<1024xbf16> }
        default { scf.yield %source_2_2_2_buf1 : memref<1024xbf16> }
        scf.for %14 = %6 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%sink_2_2_2_free2, AcquireGreaterEqual, 1)
        }
        %15 = arith.cmpi slt, %6, %c1_i32 : i32
        %16 = arith.select %15, %c1_i32, %6 : i32
        %17 = arith.index_cast %8 : i32 to index
        %18 = scf.index_switch %17 -> memref<1024xbf16>
        case 0 { scf.yield %sink_2_2_2_buf0 : memref<1024xbf16> }
        default { scf.yield %sink_2_2_2_buf1 : memref<1024xbf16> }
        func.call @rectify_vector(%13, %18, %c1024_i32) : (memref<1024xbf16>, memref<1024xbf16>, i32) -> ()
        aie.use_lock(%source_2_2_2_free0, Release, 1)
        %19 = arith.subi %11, %c1_i32 : i32
        %20 = arith.addi %7, %c1_i32 : i32
        %21 = arith.cmpi slt, %20, %c2_i32 : i32
        %22 = arith.subi %20, %c2_i32 : i32
        %23 = arith.select %21, %20, %22 : i32
        aie.use_lock(%sink_2_2_2_full3, Release, 1)
        %24 = arith.subi %16, %c1_i32 : i32
        %25 = arith.addi %8, %c1_i32 : i32
        %26 = arith.cmpi slt, %25, %c2_i32 : i32
        %27 = arith.subi %25, %c2_i32 : i32
        %28 = arith.select %26, %25, %27 : i32
        scf.yield %19, %24, %23, %28 : i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 43008 : i32} loc("rectify2")
    %core_3_2 = aie.core(%tile_3_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c1024_i32 = arith.constant 1024 : i32
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c2_i32 = arith.constant 2 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3 = scf.for %4 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%5 = %c0_i32, %6 = %c0_i32, %7 = %c0_i32, %8 = %c0_i32) -> (i32, i32, i32, i32) {
        scf.for %9 = %5 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%source_3_3_2_full1, AcquireGreaterEqual, 1)
        }
        %10 = arith.cmpi slt, %5, %c1_i32 : i32
        %11 = arith.select %10, %c1_i32, %5 : i32
        %12 = arith.index_cast %7 : i32 to index
        %13 = scf.index_switch %12 -> memref<1024xbf16>
        case 0 { scf.yield %source_3_3_2_buf0 : memref<1024xbf16> }
        default { scf.yield %source_3_3_2_buf1 : memref<1024xbf16> }
        scf.for %14 = %6 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%sink_3_3_2_free2, AcquireGreaterEqual, 1)
        }
        %15 = arith.cmpi slt, %6, %c1_i32 : i32
        %16 = arith.select %15, %c1_i32, %6 : i32
        %17 = arith.index_cast %8 : i32 to index
        %18 = scf.index_switch %17 -> memref<1024xbf16>
        case 0 { scf.yield %sink_3_3_2_buf0 : memref<1024xbf16> }
        default { scf.yield %sink_3_3_2_buf1 : memref<1024xbf16> }
        func.call @rectify_vector(%13, %18, %c1024_i32) : (memref<1024xbf16>, memref<1024xbf16>, i32) -> ()
        aie.use_lock(%source_3_3_2_free0, Release, 1)
        %19 = arith.subi %11, %c1_i32 : i32
        %20 = arith.addi %7, %c1_i32 : i32
        %21 = arith.cmpi slt, %20, %c2_i32 : i32
        %22 = arith.subi %20, %c2_i32 : i32
        %23 = arith.select %21, %20, %22 : i32
        aie.use_lock(%sink_3_3_2_full3, Release, 1)
        %24 = arith.subi %16, %c1_i32 : i32
        %25 = arith.addi %8, %c1_i32 : i32
        %26 = arith.cmpi slt, %25, %c2_i32 : i32
        %27 = arith.subi %25, %c2_i32 : i32
        %28 = arith.select %26, %25, %27 : i32
        scf.yield %19, %24, %23, %28 : i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 43008 : i32} loc("rectify3")
    aie.runtime_sequence @"main"(%arg0 : memref<2048xi32>, %arg1 : memref<2048xi32>) {
      %task0 = aiex.dma_configure_task_for @"source_1_fill0" {
        aie.dma_bd(%arg0 : memref<2048xi32>, 0, 2048) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task0)
      %task1 = aiex.dma_configure_task_for @"sink_2_drain0" {
        aie.dma_bd(%arg1 : memref<2048xi32>, 0, 2048) {bd_id = 0 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task1)
      aiex.dma_await_task(%task1)
    }
  }
}
