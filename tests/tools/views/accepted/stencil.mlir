module {
  aie.device(npu2) {
    %shim_0_0 = aie.tile(0, 0)
    %tile_0_2 = aie.tile(0, 2) {allocation_scheme = "basic-sequential"}
    aie.flow(%shim_0_0, DMA : 0, %tile_0_2, DMA : 0)
    aie.flow(%tile_0_2, DMA : 0, %shim_0_0, DMA : 0)
    aie.shim_dma_allocation @"rows_0_fill0"(%shim_0_0, MM2S, 0)
    aie.shim_dma_allocation @"smooth_0_drain0"(%shim_0_0, S2MM, 0)
    %height_0_2_buf0 = aie.buffer(%tile_0_2) {address = 32128 : i32, sym_name = "height_0_2_buf0"} : memref<16xi32>
    %rows_0_2_buf0 = aie.buffer(%tile_0_2) {address = 32192 : i32, sym_name = "rows_0_2_buf0"} : memref<160xi16>
    %rows_0_2_buf1 = aie.buffer(%tile_0_2) {address = 32512 : i32, sym_name = "rows_0_2_buf1"} : memref<160xi16>
    %rows_0_2_buf2 = aie.buffer(%tile_0_2) {address = 32832 : i32, sym_name = "rows_0_2_buf2"} : memref<160xi16>
    %rows_0_2_buf3 = aie.buffer(%tile_0_2) {address = 33152 : i32, sym_name = "rows_0_2_buf3"} : memref<160xi16>
    %smooth_0_2_buf2 = aie.buffer(%tile_0_2) {address = 33472 : i32, sym_name = "smooth_0_2_buf2"} : memref<160xi16>
    %smooth_0_2_buf3 = aie.buffer(%tile_0_2) {address = 33792 : i32, sym_name = "smooth_0_2_buf3"} : memref<160xi16>
    %rows_0_2_free0 = aie.lock(%tile_0_2, 0) {init = 4 : i32, sym_name = "rows_0_2_free0"}
    %rows_0_2_full1 = aie.lock(%tile_0_2, 1) {init = 0 : i32, sym_name = "rows_0_2_full1"}
    %smooth_0_2_free2 = aie.lock(%tile_0_2, 2) {init = 2 : i32, sym_name = "smooth_0_2_free2"}
    %smooth_0_2_full3 = aie.lock(%tile_0_2, 3) {init = 0 : i32, sym_name = "smooth_0_2_full3"}
    %dma_0_2 = aie.mem(%tile_0_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%rows_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%rows_0_2_buf0 : memref<160xi16>, 0, 160)
      aie.use_lock(%rows_0_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%rows_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%rows_0_2_buf1 : memref<160xi16>, 0, 160)
      aie.use_lock(%rows_0_2_full1, Release, 1)
      aie.next_bd ^ch0_2
    ^ch0_2:
      aie.use_lock(%rows_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%rows_0_2_buf2 : memref<160xi16>, 0, 160)
      aie.use_lock(%rows_0_2_full1, Release, 1)
      aie.next_bd ^ch0_3
    ^ch0_3:
      aie.use_lock(%rows_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%rows_0_2_buf3 : memref<160xi16>, 0, 160)
      aie.use_lock(%rows_0_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(MM2S, 0, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%smooth_0_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%smooth_0_2_buf2 : memref<160xi16>, 0, 160)
      aie.use_lock(%smooth_0_2_free2, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%smooth_0_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%smooth_0_2_buf3 : memref<160xi16>, 0, 160)
      aie.use_lock(%smooth_0_2_free2, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      aie.end
    }
    %core_0_2 = aie.core(%tile_0_2) {
      %c0_i32 = arith.constant 0 : i32
      %c0_index = arith.constant 0 : index
      %c160_i32 = arith.constant 160 : i32
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c2_i32 = arith.constant 2 : i32
      %c3_i32 = arith.constant 3 : i32
      %c4_i32 = arith.constant 4 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %0, %1, %2, %3 = scf.for %4 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%5 = %c0_i32, %6 = %c0_i32, %7 = %c0_i32, %8 = %c0_i32) -> (i32, i32, i32, i32) {
        scf.for %9 = %5 to %c2_i32 step %c1_i32 : i32 {
          aie.use_lock(%rows_0_2_full1, AcquireGreaterEqual, 1)
        }
        %10 = arith.cmpi slt, %5, %c2_i32 : i32
        %11 = arith.select %10, %c2_i32, %5 : i32
        %12 = memref.load %height_0_2_buf0[%c0_index] : memref<16xi32>
        %13 = arith.addi %7, %c1_i32 : i32
        %14 = arith.cmpi slt, %13, %c4_i32 : i32
        %15 = arith.subi %13, %c4_i32 : i32
        %16 = arith.select %14, %13, %15 : i32
        %17 = arith.index_cast %16 : i32 to index
        %18 = scf.index_switch %17 -> memref<160xi16>
        case 0 { scf.yield %rows_0_2_buf0 : memref<160xi16> }
        case 1 { scf.yield %rows_0_2_buf1 : memref<160xi16> }
        case 2 { scf.yield %rows_0_2_buf2 : memref<160xi16> }
        default { scf.yield %rows_0_2_buf3 : memref<160xi16> }
        %19 = arith.index_cast %7 : i32 to index
        %20 = scf.index_switch %19 -> memref<160xi16>
        case 0 { scf.yield %rows_0_2_buf0 : memref<160xi16> }
        case 1 { scf.yield %rows_0_2_buf1 : memref<160xi16> }
        case 2 { scf.yield %rows_0_2_buf2 : memref<160xi16> }
        default { scf.yield %rows_0_2_buf3 : memref<160xi16> }
        scf.for %21 = %6 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%smooth_0_2_free2, AcquireGreaterEqual, 1)
        }
        %22 = arith.cmpi slt, %6, %c1_i32 : i32
        %23 = arith.select %22, %c1_i32, %6 : i32
        %24 = arith.index_cast %8 : i32 to index
        %25 = scf.index_switch %24 -> memref<160xi16>
        case 0 { scf.yield %smooth_0_2_buf2 : memref<160xi16> }
        default { scf.yield %smooth_0_2_buf3 : memref<160xi16> }
        scf.for %26 = %c0_i32 to %c160_i32 step %c1_i32 : i32 {
          %27 = arith.index_cast %26 : i32 to index
          %28 = memref.load %18[%27] : memref<160xi16>
          %29 = arith.extsi %28 : i16 to i32
          %30 = arith.index_cast %26 : i32 to index
          %31 = memref.load %20[%30] : memref<160xi16>
          %32 = arith.extsi %31 : i16 to i32
          %33 = arith.muli %32, %c2_i32 : i32
          %34 = arith.index_cast %26 : i32 to index
          %35 = memref.load %20[%34] : memref<160xi16>
          %36 = arith.extsi %35 : i16 to i32
          %37 = arith.addi %33, %36 : i32
          %38 = arith.addi %29, %37 : i32
          %39 = arith.trunci %38 : i32 to i16
          %40 = arith.index_cast %26 : i32 to index
          memref.store %39, %25[%40] : memref<160xi16>
        }
        aie.use_lock(%smooth_0_2_full3, Release, 1)
        %41 = arith.subi %23, %c1_i32 : i32
        %42 = arith.addi %8, %c1_i32 : i32
        %43 = arith.cmpi slt, %42, %c2_i32 : i32
        %44 = arith.subi %42, %c2_i32 : i32
        %45 = arith.select %43, %42, %44 : i32
        %46 = arith.subi %12, %c2_i32 : i32
        %47, %48, %49, %50 = scf.for %51 = %c0_i32 to %46 step %c1_i32 iter_args(%52 = %11, %53 = %41, %54 = %7, %55 = %45) -> (i32, i32, i32, i32) : i32 {
          scf.for %56 = %52 to %c3_i32 step %c1_i32 : i32 {
            aie.use_lock(%rows_0_2_full1, AcquireGreaterEqual, 1)
          }
          %57 = arith.cmpi slt, %52, %c3_i32 : i32
          %58 = arith.select %57, %c3_i32, %52 : i32
          %59 = arith.addi %54, %c2_i32 : i32
          %60 = arith.cmpi slt, %59, %c4_i32 : i32
          %61 = arith.subi %59, %c4_i32 : i32
          %62 = arith.select %60, %59, %61 : i32
          %63 = arith.index_cast %62 : i32 to index
          %64 = scf.index_switch %63 -> memref<160xi16>
          case 0 { scf.yield %rows_0_2_buf0 : memref<160xi16> }
          case 1 { scf.yield %rows_0_2_buf1 : memref<160xi16> }
          case 2 { scf.yield %rows_0_2_buf2 : memref<160xi16> }
          default { scf.yield %rows_0_2_buf3 : memref<160xi16> }
          %65 = arith.addi %54, %c1_i32 : i32
          %66 = arith.cmpi slt, %65, %c4_i32 : i32
          %67 = arith.subi %65, %c4_i32 : i32
          %68 = arith.select %66, %65, %67 : i32
          %69 = arith.index_cast %68 : i32 to index
          %70 = scf.index_switch %69 -> memref<160xi16>
          case 0 { scf.yield %rows_0_2_buf0 : memref<160xi16> }
          case 1 { scf.yield %rows_0_2_buf1 : memref<160xi16> }
          case 2 { scf.yield %rows_0_2_buf2 : memref<160xi16> }
          default { scf.yield %rows_0_2_buf3 : memref<160xi16> }
          %71 = arith.index_cast %54 : i32 to index
          %72 = scf.index_switch %71 -> memref<160xi16>
          case 0 { scf.yield %rows_0_2_buf0 : memref<160xi16> }
          case 1 { scf.yield %rows_0_2_buf1 : memref<160xi16> }
          case 2 { scf.yield %rows_0_2_buf2 : memref<160xi16> }
          default { scf.yield %rows_0_2_buf3 : memref<160xi16> }
          scf.for %73 = %53 to %c1_i32 step %c1_i32 : i32 {
            aie.use_lock(%smooth_0_2_free2, AcquireGreaterEqual, 1)
          }
          %74 = arith.cmpi slt, %53, %c1_i32 : i32
          %75 = arith.select %74, %c1_i32, %53 : i32
          %76 = arith.index_cast %55 : i32 to index
          %77 = scf.index_switch %76 -> memref<160xi16>
          case 0 { scf.yield %smooth_0_2_buf2 : memref<160xi16> }
          default { scf.yield %smooth_0_2_buf3 : memref<160xi16> }
          scf.for %78 = %c0_i32 to %c160_i32 step %c1_i32 : i32 {
            %79 = arith.index_cast %78 : i32 to index
            %80 = memref.load %64[%79] : memref<160xi16>
            %81 = arith.extsi %80 : i16 to i32
            %82 = arith.index_cast %78 : i32 to index
            %83 = memref.load %70[%82] : memref<160xi16>
            %84 = arith.extsi %83 : i16 to i32
            %85 = arith.muli %c2_i32, %84 : i32
            %86 = arith.index_cast %78 : i32 to index
            %87 = memref.load %72[%86] : memref<160xi16>
            %88 = arith.extsi %87 : i16 to i32
            %89 = arith.addi %85, %88 : i32
            %90 = arith.addi %81, %89 : i32
            %91 = arith.trunci %90 : i32 to i16
            %92 = arith.index_cast %78 : i32 to index
            memref.store %91, %77[%92] : memref<160xi16>
          }
          aie.use_lock(%smooth_0_2_full3, Release, 1)
          %93 = arith.subi %75, %c1_i32 : i32
          %94 = arith.addi %55, %c1_i32 : i32
          %95 = arith.cmpi slt, %94, %c2_i32 : i32
          %96 = arith.subi %94, %c2_i32 : i32
          %97 = arith.select %95, %94, %96 : i32
          aie.use_lock(%rows_0_2_free0, Release, 1)
          %98 = arith.subi %58, %c1_i32 : i32
          %99 = arith.addi %54, %c1_i32 : i32
          %100 = arith.cmpi slt, %99, %c4_i32 : i32
          %101 = arith.subi %99, %c4_i32 : i32
          %102 = arith.select %100, %99, %101 : i32
          scf.yield %98, %93, %102, %97 : i32, i32, i32, i32
        }
        scf.for %103 = %47 to %c2_i32 step %c1_i32 : i32 {
          aie.use_lock(%rows_0_2_full1, AcquireGreaterEqual, 1)
        }
        %104 = arith.cmpi slt, %47, %c2_i32 : i32
        %105 = arith.select %104, %c2_i32, %47 : i32
        %106 = arith.addi %49, %c1_i32 : i32
        %107 = arith.cmpi slt, %106, %c4_i32 : i32
        %108 = arith.subi %106, %c4_i32 : i32
        %109 = arith.select %107, %106, %108 : i32
        %110 = arith.index_cast %109 : i32 to index
        %111 = scf.index_switch %110 -> memref<160xi16>
        case 0 { scf.yield %rows_0_2_buf0 : memref<160xi16> }
        case 1 { scf.yield %rows_0_2_buf1 : memref<160xi16> }
        case 2 { scf.yield %rows_0_2_buf2 : memref<160xi16> }
        default { scf.yield %rows_0_2_buf3 : memref<160xi16> }
        %112 = arith.index_cast %49 : i32 to index
        %113 = scf.index_switch %112 -> memref<160xi16>
        case 0 { scf.yield %rows_0_2_buf0 : memref<160xi16> }
        case 1 { scf.yield %rows_0_2_buf1 : memref<160xi16> }
        case 2 { scf.yield %rows_0_2_buf2 : memref<160xi16> }
        default { scf.yield %rows_0_2_buf3 : memref<160xi16> }
        scf.for %114 = %48 to %c1_i32 step %c1_i32 : i32 {
          aie.use_lock(%smooth_0_2_free2, AcquireGreaterEqual, 1)
        }
        %115 = arith.cmpi slt, %48, %c1_i32 : i32
        %116 = arith.select %115, %c1_i32, %48 : i32
        %117 = arith.index_cast %50 : i32 to index
        %118 = scf.index_switch %117 -> memref<160xi16>
        case 0 { scf.yield %smooth_0_2_buf2 : memref<160xi16> }
        default { scf.yield %smooth_0_2_buf3 : memref<160xi16> }
        scf.for %119 = %c0_i32 to %c160_i32 step %c1_i32 : i32 {
          %120 = arith.index_cast %119 : i32 to index
          %121 = memref.load %111[%120] : memref<160xi16>
          %122 = arith.extsi %121 : i16 to i32
          %123 = arith.index_cast %119 : i32 to index
          %124 = memref.load %111[%123] : memref<160xi16>
          %125 = arith.extsi %124 : i16 to i32
          %126 = arith.muli %c2_i32, %125 : i32
          %127 = arith.index_cast %119 : i32 to index
          %128 = memref.load %113[%127] : memref<160xi16>
          %129 = arith.extsi %128 : i16 to i32
          %130 = arith.addi %126, %129 : i32
          %131 = arith.addi %122, %130 : i32
          %132 = arith.trunci %131 : i32 to i16
          %133 = arith.index_cast %119 : i32 to index
          memref.store %132, %118[%133] : memref<160xi16>
        }
        aie.use_lock(%smooth_0_2_full3, Release, 1)
        %134 = arith.subi %116, %c1_i32 : i32
        %135 = arith.addi %50, %c1_i32 : i32
        %136 = arith.cmpi slt, %135, %c2_i32 : i32
        %137 = arith.subi %135, %c2_i32 : i32
        %138 = arith.select %136, %135, %137 : i32
        aie.use_lock(%rows_0_2_free0, Release, 2)
        %139 = arith.subi %105, %c2_i32 : i32
        %140 = arith.addi %49, %c2_i32 : i32
        %141 = arith.cmpi slt, %140, %c4_i32 : i32
        %142 = arith.subi %140, %c4_i32 : i32
        %143 = arith.select %141, %140, %142 : i32
        scf.yield %139, %134, %143, %138 : i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 32128 : i32} loc("smooth")
    aie.runtime_sequence @"main"(%arg0 : memref<640xi32>, %arg1 : memref<640xi32>) {
      aiex.npu.rtp_write(@height_0_2_buf0, 0, 8)
      %task0 = aiex.dma_configure_task_for @"rows_0_fill0" {
        aie.dma_bd(%arg0 : memref<640xi32>, 0, 640) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task0)
      %task1 = aiex.dma_configure_task_for @"smooth_0_drain0" {
        aie.dma_bd(%arg1 : memref<640xi32>, 0, 640) {bd_id = 0 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task1)
      aiex.dma_await_task(%task1)
    }
  }
}
